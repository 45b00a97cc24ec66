//! The pass `profile-lines`: puts probes into each function that has source lines, and gives each kernel their table.
//!
//! Probes have no operands and no results, so a target that drops them is left with the code that it would have had.
//! It runs that code for all but a sample of a launch.

mod sections;
mod weights;

use rustc_hash::{FxHashMap, FxHashSet};

use self::sections::Sections;
use self::weights::{CONTROL, weight};
use crate::Pass;
use crate::gen_ir::analysis::cfg::LoopId;
use crate::gen_ir::analysis::flow::Flow;
use crate::gen_ir::rewrite::canonical::merge_returns;
use crate::gen_ir::{BinaryOp, Block, BlockId, Edge, FuncId, Function, Inst, Loc, Op, Probe, Terminator, Values};
use crate::records::profile::{EMPTY, Site, Table, UNTIMED, Work};
use crate::unit::Unit;

pub const PROFILE_LINES: Pass<Unit> = Pass::required("profile-lines", profile_lines);

/// For each function that is called: `None` if it has probes, and otherwise the weight that its callers bear for it.
type Callees = FxHashMap<FuncId, Option<f32>>;

/// The functions that kernels call have the first sites of every table.
fn profile_lines(unit: &mut Unit) {
    let mut shared = Table { sites: vec![Site::Section; 2], ..Table::default() };
    let mut callees = Callees::default();
    let kernels = Vec::from_iter(unit.kernels.iter().map(|kernel| kernel.function));
    let called = kernels.iter().flat_map(|&kernel| unit.reachable(kernel).into_iter().filter(move |&id| id != kernel));
    for id in Vec::from_iter(called) {
        let function = &mut unit.functions[id.index()];
        if callees.contains_key(&id) {
            continue;
        } else if has_lines(function) {
            add_probes(id, function, false, &callees, &mut shared);
            callees.insert(id, None);
        } else {
            callees.insert(id, Some(function.insts().map(|inst| whole_weight(function, inst, &callees)).sum()));
        }
    }
    for id in kernels {
        let mut table = shared.clone();
        add_probes(id, &mut unit.functions[id.index()], true, &callees, &mut table);
        unit.profiles.insert(id, table);
    }
}

/// The built-in functions have none.
fn has_lines(function: &Function) -> bool {
    function.insts().any(|inst| inst.loc.line > 0)
}

fn whole_weight(function: &Function, inst: &Inst, callees: &Callees) -> f32 {
    weight(function, inst) + if let Op::Call(callee) = inst.op { callees[&callee].unwrap_or(0.0) } else { 0.0 }
}

fn probed_callee(inst: &Inst, callees: &Callees) -> Option<FuncId> {
    if let Op::Call(callee) = inst.op { callees[&callee].is_none().then_some(callee) } else { None }
}

fn add_probes(id: FuncId, function: &mut Function, is_kernel: bool, callees: &Callees, table: &mut Table) {
    merge_returns(function);
    split_loop_entries(function);
    let flow = Flow::new(function);
    let cuts = |inst: &Inst| inst.op == Op::Barrier || probed_callee(inst, callees).is_some();
    let sections = Sections::new(function, &flow, is_kernel, cuts, table);
    let is_timed = table.sections().nth(2).is_some();
    let outer_loops = FxHashSet::from_iter(flow.loops.all.iter().filter_map(|found| found.parent));

    let (mut counts, mut held) = (FxHashMap::default(), FxHashMap::<LoopId, Vec<Inst>>::default());
    for &block in flow.cfg.order.iter().filter(|&&block| !only_chooses(&function[block])) {
        let work = work_of(function, block, sections.of(block), callees);
        for work in work.iter().filter(|work| work.accesses) {
            if !table.accesses.contains_key(&work.loc) {
                let site = table.add(Site::Access);
                table.accesses.insert(work.loc, site);
            }
        }
        let site = table.add(Site::Block { function: id, work });
        let innermost = flow.loops.of(block).filter(|id| !outer_loops.contains(id));
        let kind = match innermost {
            Some(id) if latches(&flow, id).all(|latch| flow.cfg.dominates(block, latch)) => Probe::Trip,
            Some(_) => Probe::Hold,
            None => Probe::Visit,
        };
        let flush = if kind == Probe::Trip { Probe::FlushTrips } else { Probe::FlushHeld };
        innermost.inspect(|&id| held.entry(id).or_default().push(probe(flush, site)));
        counts.insert(block, probe(kind, site));
    }

    let laps_at_start = |block: BlockId| {
        let differs = |from: BlockId| sections.last(from) != sections.first(block);
        match flow.loops.headed_by(block) {
            Some(id) => latches(&flow, id).any(differs),
            None if block == Function::ENTRY => !is_kernel || sections.first(block) != UNTIMED,
            None => flow.cfg.predecessors(block).iter().copied().any(differs),
        }
    };
    for &block in &flow.cfg.order {
        let mut later = sections.of(block).iter().copied();
        let mut current = later.next().expect("each block is in a section");
        let mut insts = Vec::from_iter(laps_at_start(block).then(|| probe(Probe::Lap, current)));
        let mut left =
            Vec::from_iter(flow.cfg.predecessors(block).iter().flat_map(|&from| flow.loops.left(from, block)));
        left.sort_unstable();
        left.dedup();
        insts.extend(left.iter().filter_map(|id| held.get(id)).flatten().cloned());
        insts.extend(counts.remove(&block));
        for inst in std::mem::take(&mut function[block].insts) {
            let (is_cut, is_barrier) = (cuts(&inst), inst.op == Op::Barrier);
            // Waiting at a barrier is time in which other SIMD threads work, and they account for it.
            insts.extend((is_barrier && current != UNTIMED).then(|| probe(Probe::Lap, UNTIMED)));
            insts.push(inst);
            if is_cut {
                current = later.next().expect("a section starts at each cut");
                insts.extend((!is_barrier || current != UNTIMED).then(|| probe(Probe::Lap, current)));
            }
        }
        match function[block].terminator {
            Terminator::Return(_) if is_kernel && is_timed => {
                insts.extend([EMPTY, UNTIMED].map(|section| probe(Probe::Lap, section)))
            }
            Terminator::Jump(Edge { to, .. }) if !laps_at_start(to) && sections.first(to) != current => {
                insts.push(probe(Probe::Lap, sections.first(to)))
            }
            _ => {}
        }
        function[block].insts = insts;
    }
}

fn probe(kind: Probe, site: u32) -> Inst {
    Inst { op: Op::Probe(kind, site), args: Values::new(), results: Values::new(), loc: Loc::default() }
}

fn latches(flow: &Flow, id: LoopId) -> impl Iterator<Item = BlockId> {
    flow.cfg.predecessors(flow.loops[id].header).iter().copied().filter(move |&from| flow.loops.contains(id, from))
}

/// Such a block is not counted. It may be part of a `switch`, which a probe would keep from becoming a jump table.
fn only_chooses(block: &Block) -> bool {
    matches!(block.insts[..], [] | [Inst { op: Op::Compare(_), .. }])
        || matches!(
            &block.insts[..],
            [Inst { op: Op::Binary(BinaryOp::Add), results, .. }, Inst { op: Op::Compare(_), args, .. }]
                if results[0] == args[0] && block.params.is_empty() && block.terminator.uses().count() == 1
        )
}

/// Makes each edge into a loop a jump, which can have a lap before it.
fn split_loop_entries(function: &mut Function) {
    let flow = Flow::new(function);
    for &from in &flow.cfg.order {
        let Terminator::Branch(_, edges) = function[from].terminator.clone() else { continue };
        for (index, edge) in edges.into_iter().enumerate() {
            if flow.loops.headed_by(edge.to).is_some_and(|id| !flow.loops.contains(id, from)) {
                let entry = function.add_block();
                function[entry].terminator = Terminator::Jump(edge);
                function[from].terminator.edges_mut()[index] = Edge { to: entry, args: Values::new() };
            }
        }
    }
}

fn work_of(function: &Function, block: BlockId, sections: &[u32], callees: &Callees) -> Vec<Work> {
    let (mut all, mut sections) = (Vec::<Work>::new(), sections);
    let mut add = |new: Work| match all.last_mut() {
        Some(last) if (last.loc, last.section, last.callee, new.callee) == (new.loc, new.section, None, None) => {
            (last.weight, last.accesses) = (last.weight + new.weight, last.accesses | new.accesses)
        }
        _ => all.push(new),
    };
    for inst in &function[block].insts {
        let (weight, callee) = (whole_weight(function, inst, callees), probed_callee(inst, callees));
        let accesses = matches!(inst.op, Op::Load(_) | Op::Store(_));
        add(Work { loc: inst.loc, section: sections[0], weight, accesses, callee });
        sections = &sections[usize::from(inst.op == Op::Barrier || callee.is_some())..];
    }
    if let Terminator::Branch(..) = function[block].terminator {
        add(Work { loc: function[block].loc, section: sections[0], weight: CONTROL, accesses: false, callee: None });
    }
    all
}
