//! Removes short branches on loaded data from code for one lane, as the CPU mispredicts many of them.
//!
//! Both arms run, and selections join their values. An arm that is not wanted makes its loads and stores in a spare slot.

use crate::cpu::analysis::Analysis;
use crate::cpu::analysis::data_flow::{Source, sources};
use crate::cpu::analysis::steps::{Step, Steps};
use crate::gen_ir::rewrite::simplify;
use crate::gen_ir::{
    BinaryOp, BlockId, Conversion, Cursor, Edge, Function, Inst, MAX_MESSAGE, Op, Slot, SlotId, Space, Terminator,
    Type, UnaryOp, Value,
};

/// How many times the pass runs. Each takes away one level of nested branches.
pub const DEEPEST_NEST: usize = 3;
/// The most instructions that one branch gives way to. They take about as long as one misprediction in four.
const MOST_INSTRUCTIONS: usize = 16;

const SPARE: Slot = Slot { element: Type::I64, count: MAX_MESSAGE as u64, align: 128 };

/// One way from a branch to where its arms meet.
struct Arm {
    insts: Vec<Inst>,
    exit: Edge,
}

/// Returns whether it has changed the function.
pub fn flatten_branches(function: &mut Function, analysis: &Analysis) -> bool {
    let (sources, steps) = (sources(function, analysis), Steps::new(function, analysis));
    // An address that may be the spare slot's has no origin, and that would rule tallies out.
    let has_atomics = function.insts().any(|inst| matches!(inst.op, Op::Atomic(..)));
    let loops = &analysis.flow.loops;
    let arm = |block: BlockId, edge: &Edge| match &function[edge.to].terminator {
        Terminator::Jump(exit)
            if analysis.flow.cfg.predecessors(edge.to) == [block]
                && edge.args.is_empty()
                && loops.of(edge.to) == loops.of(block)
                && analysis.flow.ended_by(edge.to).is_none() =>
        {
            Arm { insts: function[edge.to].insts.clone(), exit: exit.clone() }
        }
        _ => Arm { insts: Vec::new(), exit: edge.clone() },
    };
    let is_cheap = |block: BlockId, inst: &Inst| {
        use BinaryOp::*;
        match inst.op {
            // LLVM masks an access that walks along memory, when it vectorises the loop.
            Op::Load(flags) | Op::Store(flags) => {
                let walks = |id| matches!(steps.of(id, inst.args[0]), Step::Constant(1..=8));
                !flags.volatile && !has_atomics && !loops.of(block).is_some_and(walks)
            }
            Op::Binary(SDiv | UDiv | SRem | URem | FDiv | QuickDiv) => false,
            Op::Unary(UnaryOp::Sqrt | UnaryOp::QuickSqrt | UnaryOp::Rsqrt) => false,
            op => op.is_pure(),
        }
    };
    let plan = |block: BlockId| {
        let Terminator::Branch(condition, edges) = &function[block].terminator else { return None };
        if sources[condition.index()] != Source::Data || edges.iter().any(|edge| function[edge.to].rare) {
            return None;
        }
        let arms = [0, 1].map(|index| arm(block, &edges[index]));
        let insts = || arms.iter().flat_map(|arm| &arm.insts);
        let selections = arms[0].exit.args.iter().zip(&arms[1].exit.args).filter(|(a, b)| a != b).count();
        let size = insts().map(|inst| if inst.op.is_pure() { 1 } else { 1 + inst.args.len() }).sum::<usize>();
        let pays = size + selections <= MOST_INSTRUCTIONS && insts().all(|inst| is_cheap(block, inst));
        (arms[0].exit.to == arms[1].exit.to && pays).then_some((block, *condition, arms))
    };
    let planned = Vec::from_iter(function.block_ids().filter_map(plan));
    if planned.is_empty() {
        return false;
    }
    let mut spare = None;
    for (block, condition, arms) in planned {
        flatten(&mut Cursor { loc: function[block].loc, function, block }, condition, arms, &mut spare);
    }
    simplify(function, &|_, _| None);
    true
}

fn flatten(cursor: &mut Cursor, condition: Value, arms: [Arm; 2], spare: &mut Option<SlotId>) {
    let (generic, loc) = (Type::Ptr(Space::Generic), cursor.loc);
    for edge in cursor.function[cursor.block].terminator.edges().to_vec() {
        if edge.to != arms[0].exit.to {
            cursor.function[edge.to].insts.clear();
        }
    }
    for (index, arm) in arms.iter().enumerate() {
        for mut inst in arm.insts.iter().cloned() {
            cursor.loc = inst.loc;
            if !inst.op.is_pure() {
                let slot = *spare.get_or_insert_with(|| {
                    cursor.function.slots.push(SPARE);
                    SlotId::new(cursor.function.slots.len() - 1)
                });
                let unwanted = cursor.op(Op::Slot(slot), &[], Type::Ptr(Space::Private));
                let both = [inst.args[0], unwanted].map(|pointer| cursor.convert(Conversion::Space, pointer, generic));
                inst.args[0] = cursor.op(Op::Select, &[condition, both[index], both[1 - index]], generic);
            }
            // The source promises nothing of an arm that is not taken.
            inst.results.iter().for_each(|&result| cursor.function.set_exact(result, false));
            cursor.keep(inst);
        }
    }
    cursor.loc = loc;
    let select = |(&a, &b)| if a == b { a } else { cursor.op(Op::Select, &[condition, a, b], cursor.ty(a)) };
    let args = arms[0].exit.args.iter().zip(&arms[1].exit.args).map(select).collect();
    cursor.function[cursor.block].terminator = Terminator::Jump(Edge { to: arms[0].exit.to, args });
}
