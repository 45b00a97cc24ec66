//! Runs the CPU target's stages on a single function, for the file tests.
//!
//! The variant is always the same: 16 lanes of AVX-512 along a work-group of 64 by 4, with no global offset.

use super::analysis::{Analysis, Premises};
use super::bundles::{Bundle, Bundles};
use super::isa::Isa;
use super::shape::Shape;
use super::variant::{Assumptions, Lanes, Variant};
use super::{compile, private};
use crate::gen_ir::{FuncId, Function, Op, Printer, simplify};

const WIDTH: u32 = 16;

fn with_premises<T>(work: impl FnOnce(Premises) -> T) -> T {
    let assumed = Assumptions {
        group_size: Some([64, 4, 1]),
        unit: [false, false, true],
        zero_offset: true,
        narrow: true,
        disjoint: true,
        ..Assumptions::default()
    };
    let variant = Variant {
        width: WIDTH,
        lanes: Lanes::Along(0),
        ragged: false,
        aligned: true,
        unrolls_walks: true,
        short_rows: false,
        assumed,
    };
    work(Premises { isa: &Isa::AVX512, variant: &variant, params: &[], lone_buffers: &[0, 8] })
}

pub fn canonicalise(function: &mut Function) {
    crate::gen_ir::canonical::canonicalise(function);
}

pub fn lay_out_slots(function: &mut Function) {
    let mut alone = [(FuncId(u32::MAX), std::mem::take(function))];
    private::lay_out_slots(&mut alone, WIDTH);
    [(_, *function)] = alone;
}

fn transformed(function: &mut Function) -> Analysis {
    lay_out_slots(function);
    with_premises(|premises| compile::transform(function, premises))
}

/// Every stage that rewrites Gen IR, and then a clean-up.
pub fn transform(function: &mut Function) {
    transformed(function);
    simplify(function, &|_, _| None);
}

/// Each value's shape, and the schedule: the blocks in the order of their visits, and where the thread goes from each.
pub fn shapes(function: &mut Function) -> String {
    let Analysis { order, uniformity, .. } = with_premises(|premises| Analysis::new(function, premises));
    let printer = Printer::new(function, true);
    let mut lines = Vec::new();
    for &block in &order.blocks {
        let visit = &uniformity.schedule[block];
        let next: Vec<String> = visit.next.iter().map(|next| format!(" b{}", next.0)).collect();
        let lanes = if visit.whole_scope {
            format!("the lanes of b{}", order.scope(block).0)
        } else {
            "a mask of its own".into()
        };
        lines.push(format!(
            "b{}: {lanes}; then{}",
            block.0,
            if next.is_empty() { " return".into() } else { next.concat() }
        ));
        let params = function[block].params.iter().map(|&param| (printer.value(param), param));
        let results =
            function[block].insts.iter().filter_map(|inst| Some((printer.inst(inst), *inst.results.first()?)));
        lines.extend(
            params.chain(results).map(|(text, value)| format!("    {text:44}{}", described(uniformity[value]))),
        );
    }
    lines.join("\n") + "\n"
}

/// How each load and store reaches memory, once the function has been transformed.
pub fn accesses(function: &mut Function) -> String {
    let analysis = transformed(function);
    let describe = |inst| {
        let (message, shape, method) = analysis.access(function, inst);
        let kind = if message.stores { "store" } else { "load" };
        format!(
            "line {}: {kind} of {} x {} bytes, {}: {method:?}\n",
            inst.loc.line,
            message.count,
            message.element,
            described(shape)
        )
    };
    function.insts().filter(|inst| matches!(inst.op, Op::Load(_) | Op::Store(_))).map(describe).collect()
}

/// The bundles that the function has when it runs one item at a time, with the instruction of each one's first value.
pub fn bundles(function: &mut Function) -> String {
    let analysis = with_premises(|premises| Analysis::new(function, premises));
    let mut found = Bundles::new(function, &analysis, Isa::AVX512.vector_bytes()).all;
    found.sort_by_key(|bundle| bundle.values.iter().min().copied());
    let printer = Printer::new(function, true);
    let describe = |Bundle { values, block, .. }: &Bundle| {
        let names: Vec<String> = values.iter().map(|&value| printer.value(value)).collect();
        let first = analysis.definitions.inst(function, values[0]).map(|inst| printer.inst(inst));
        format!("    {:20}{}\n", names.join(" "), first.unwrap_or(format!("parameters of b{}", block.0)))
    };
    format!("{}:\n{}", function.name, found.iter().map(describe).collect::<String>())
}

fn described(shape: Shape) -> String {
    match shape.stride() {
        Some(0) => "uniform".into(),
        Some(stride) => format!("stride {stride}"),
        None => format!("{shape:?}").to_lowercase(),
    }
}
