//! Takes a kernel and all that it calls through the passes on Gen IR. The cost model rates what comes out.

use rustc_hash::{FxHashMap, FxHashSet};

use super::Subject;
use crate::cpu::analysis::bundles::Bundles;
use crate::cpu::analysis::families::element_sizes;
use crate::cpu::analysis::scattered::note_argument_shapes;
use crate::cpu::analysis::{Analysis, Premises};
use crate::cpu::passes::{self, Prepared};
use crate::cpu::variant::Variant;
use crate::gen_ir::{BlockId, FuncId, Function};
use crate::runner;
use crate::unit::{ArgKind, OptLevel};

/// Callees come before their callers. `is_shown` lets `CRULLER_DUMP` see the passes.
pub fn prepare(subject: Subject, variant: &Variant, is_shown: bool) -> Vec<Prepared> {
    let Subject { compiler, unit, kernel, .. } = subject;
    let lone = kernel.args.iter().filter(|arg| matches!(arg.kind, ArgKind::Buffer(_)) && variant.assumed.disjoint);
    let lone_buffers: Vec<u32> = lone.map(|arg| arg.offset).collect();
    let mut param_shapes = FxHashMap::from_iter([(kernel.function, Vec::new())]);
    let (mut prepared, mut often_called, one_lane) =
        (Vec::new(), FxHashSet::from_iter([kernel.function]), variant.one_lane());
    let callers_first = unit.reachable(kernel.function).into_iter().rev();
    let mut functions: Vec<_> = callers_first.map(|id| (id, unit.function(id).clone())).collect();
    if !unit.profiles.is_empty() && !variant.assumed.probed {
        let blocks = functions.iter_mut().flat_map(|(_, function)| &mut function.blocks);
        blocks.for_each(|block| block.insts.retain(|inst| !inst.op.is_probe()));
    }
    for (elements, (id, function)) in element_sizes(&functions, variant.width).into_iter().zip(functions) {
        let Some(params) = param_shapes.remove(&id) else { continue };
        // Vector code for a rare path takes long to compile, and seldom has many lanes to serve.
        let by_lane = variant.width > 1 && !often_called.contains(&id) && is_self_contained(&function, &elements);
        let own = if by_lane { &one_lane } else { variant };
        let premises = Premises { isa: &compiler.isa, variant: own, params: &params, lone_buffers: &lone_buffers };
        let mut work = passes::Work::new(function, premises, elements, variant.width);
        let title = format_args!("{}, {own}", unit.function(id).name);
        runner::run(&passes::pipeline(), &mut work, &compiler.dump, is_shown.then_some(&title));
        let (function, analysis) = work.finish();
        note_argument_shapes(&function, &analysis.uniformity, &mut param_shapes);
        often_called.extend(usual_callees(&function, &analysis));
        let bundles = if own.has_bundles() { find_bundles(subject, &function, &analysis) } else { Bundles::default() };
        prepared.push(Prepared { id, function, analysis, bundles, by_lane });
    }
    prepared.reverse();
    prepared
}

fn find_bundles(subject: Subject, function: &Function, analysis: &Analysis) -> Bundles {
    match subject.unit.level {
        // A yield could part the lanes of a bundle.
        OptLevel::Full if !subject.properties.spins => Bundles::new(function, analysis),
        _ => Bundles::default(),
    }
}

/// The functions that are called from outside the rare paths.
fn usual_callees(function: &Function, analysis: &Analysis) -> impl Iterator<Item = FuncId> {
    let outer = |&block: &BlockId| (block != Function::ENTRY).then(|| analysis.order.scope(block));
    let is_usual = move |&block: &BlockId| {
        function[block].callees().next().is_some()
            && !std::iter::successors(Some(block), outer).any(|scope| function[scope].rare)
    };
    function.block_ids().filter(is_usual).flat_map(|block| function[block].callees())
}

/// Whether a function does the same whichever lane of whichever SIMD thread runs it. An access to interleaved private
/// memory, for which `elements` has a size, adds its lane to the address.
fn is_self_contained(function: &Function, elements: &[Option<u32>]) -> bool {
    let is_interleaved = |pointer: crate::gen_ir::Value| elements.get(pointer.index()).is_some_and(Option::is_some);
    function.insts().all(|inst| {
        let effects = inst.op.effects();
        !(effects.reads_position || effects.accesses && is_interleaved(inst.args[0]))
    })
}
