//! Runs the CPU target's passes and analyses on a single function, for the file tests.
//!
//! The variant is always the same: 16 lanes of AVX-512 along a work-group of 64 by 4, with no global offset, and with
//! 7 as the pushed constant at offset 100.

use super::analysis::bundles::{Bundle, Bundles};
use super::analysis::families::element_sizes;
use super::analysis::{Analysis, Premises};
use super::isa::{Gathers, Isa};
use super::variant::{Assumptions, Lanes, Plans, Variant};
use super::{masked, passes};
use crate::gen_ir::{FuncId, Function, Op, Printer};
use crate::runner::{Pass, run_named};

const WIDTH: u32 = 16;
const AVX512: Isa = Isa::WIDEST.with_gathers(Gathers::Quick);

/// The passes in order, each with whether it is optional.
pub(crate) fn listing() -> impl Iterator<Item = (&'static str, bool)> {
    passes::pipeline()
        .map(|pass| Pass::listing(&pass))
        .into_iter()
        .chain(masked::passes::pipeline().map(|pass| pass.listing()))
}

fn variant() -> Variant {
    let assumed = Assumptions {
        group_size: Some([64, 4, 1]),
        unit: [false, false, true],
        zero_offset: true,
        narrow: true,
        disjoint: true,
        local_bytes: Some(4096),
        pinned: [(100, 7)].into_iter().collect(),
        ..Assumptions::default()
    };
    Variant {
        width: WIDTH,
        lanes: Lanes::Along(0),
        ragged: false,
        aligned: true,
        plans: Plans { walks: true, flat: true, ..Plans::default() },
        short_rows: false,
        assumed,
    }
}

fn work(function: Function, variant: &Variant) -> passes::Work<'_> {
    let alone = [(FuncId(u32::MAX), function)];
    let (elements, [(_, function)]) = (element_sizes(&alone, WIDTH).remove(0), alone);
    passes::Work::new(function, Premises { isa: &AVX512, variant, params: &[], lone_buffers: &[0, 8] }, elements, WIDTH)
}

/// The code's text after the named passes: those on Gen IR, and then those on masked code. `None` if there are no such.
pub fn after_passes(names: &[&str], function: Function) -> Option<String> {
    let variant = variant();
    let mut work = work(function, &variant);
    let done = names.iter().take_while(|name| run_named(&passes::pipeline(), name, &mut work)).count();
    if done == names.len() {
        return Some(work.to_string());
    }
    let (function, analysis) = work.finish();
    let mut work = masked::passes::Work::new(function, &analysis, &AVX512, &variant);
    names[done..].iter().all(|name| run_named(&masked::passes::pipeline(), name, &mut work)).then(|| work.to_string())
}

/// Each value's shape, and the schedule: the blocks in the order of their visits, and where the thread goes from each.
pub fn shapes(function: Function) -> String {
    let (ref function, Analysis { order, uniformity, .. }) = work(function, &variant()).finish();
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
        lines.extend(params.chain(results).map(|(text, value)| format!("    {text:44}{}", uniformity[value])));
    }
    lines.join("\n") + "\n"
}

/// How each load and store reaches memory, after all passes on Gen IR.
pub fn accesses(function: Function) -> String {
    let variant = variant();
    let mut work = work(function, &variant);
    crate::runner::run(&passes::pipeline(), &mut work, &Default::default(), None);
    let (ref function, analysis) = work.finish();
    let describe = |inst| {
        let (message, shape, method) = analysis.access(function, inst);
        let kind = if message.stores { "store" } else { "load" };
        format!(
            "line {}: {kind} of {} x {} bytes, {}: {method:?}\n",
            inst.loc.line, message.count, message.element, shape
        )
    };
    function.insts().filter(|inst| matches!(inst.op, Op::Load(_) | Op::Store(_))).map(describe).collect()
}

/// The bundles that the function has when it runs one item at a time, with the instruction of each one's first value.
pub fn bundles(function: Function) -> String {
    let (ref function, analysis) = work(function, &variant().one_lane()).finish();
    let mut found = Bundles::new(function, &analysis).all;
    found.sort_by_key(|bundle| bundle.values.iter().min().copied());
    let printer = Printer::new(function, true);
    let describe = |Bundle { values, block, .. }: &Bundle| {
        let names: Vec<String> = values.iter().map(|&value| printer.value(value)).collect();
        let first = analysis.definitions.inst(function, values[0]).map(|inst| printer.inst(inst));
        format!("    {:20}{}\n", names.join(" "), first.unwrap_or(format!("parameters of b{}", block.0)))
    };
    format!("{}:\n{}", function.name, found.iter().map(describe).collect::<String>())
}
