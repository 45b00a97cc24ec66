//! Finds loops of few trips that are worth unrolling at a size at which LLVM would leave them.
//!
//! In the stages of an FFT, a sort or a tree reduction, the counter doubles or halves, and once unrolled its divisions
//! and remainders are shifts and masks. In a short walk over an array, neighbouring loads become wide ones.

use crate::gen_ir::analysis::cfg::{Cfg, Loops};
use crate::gen_ir::{BinaryOp, BlockId, Definitions, Edge, Function, Op, Terminator, Value};

/// Of a loop whose counter doubles or halves, with the loops inside it.
const MOST_STAGE_INSTRUCTIONS: usize = 400;
/// Of a walk, once it is unrolled.
const MOST_WALK_INSTRUCTIONS: u64 = 640;

/// The edges that go back to the start of such loops.
pub fn back_edges(function: &Function) -> Vec<(BlockId, BlockId)> {
    let cfg = Cfg::new(function);
    if !cfg.is_reducible() {
        return Vec::new();
    }
    let (loops, definitions) = (Loops::new(function, &cfg), Definitions::new(function));
    let mut sizes = vec![0; loops.all.len()];
    for &block in &cfg.order {
        loops.around(block).for_each(|id| sizes[id.index()] += function[block].size());
    }
    let suits = |from: BlockId, edge: &Edge| {
        let size = sizes[loops.headed_by(edge.to).filter(|_| cfg.dominates(edge.to, from))?.index()];
        let Counter { index, op, step, bound } = Counter::of(function, &definitions, from, edge)?;
        if matches!(op, BinaryOp::Shl | BinaryOp::LShr | BinaryOp::AShr | BinaryOp::SDiv) {
            return Some(size <= MOST_STAGE_INSTRUCTIONS);
        }
        let &entry = cfg.predecessors(edge.to).iter().find(|&&other| other != from)?;
        let first = function[entry].terminator.edges().iter().find(|first| first.to == edge.to)?.args[index];
        let trips = bound.abs_diff(function.signed(first)?).checked_div(step.unsigned_abs())?.saturating_add(1);
        let loads = function[from].insts.iter().any(|inst| matches!(inst.op, Op::Load(_)));
        Some(
            op == BinaryOp::Add
                && from == edge.to
                && loads
                && trips.saturating_mul(size as u64) <= MOST_WALK_INSTRUCTIONS,
        )
    };
    let edges =
        cfg.order.iter().flat_map(|&from| function[from].terminator.edges().iter().map(move |edge| (from, edge)));
    edges.filter(|&(from, edge)| suits(from, edge) == Some(true)).map(|(from, edge)| (from, edge.to)).collect()
}

/// A parameter of a loop that changes by a constant, and that a back edge compares with a constant.
struct Counter {
    index: usize,
    op: BinaryOp,
    step: i64,
    bound: i64,
}

impl Counter {
    fn of(function: &Function, definitions: &Definitions, from: BlockId, edge: &Edge) -> Option<Counter> {
        let Terminator::Branch(condition, _) = function[from].terminator else { return None };
        let test = definitions.inst(function, condition).filter(|inst| matches!(inst.op, Op::Compare(_)))?;
        let bound = function.signed(test.args[1])?;
        let counter = |(index, (&param, &next)): (usize, (&Value, &Value))| {
            let change = definitions.inst(function, next).filter(|_| [param, next].contains(&test.args[0]))?;
            let Op::Binary(op) = change.op else { return None };
            (change.args[0] == param).then_some(Counter { index, op, step: function.signed(change.args[1])?, bound })
        };
        function[edge.to].params.iter().zip(&edge.args).enumerate().find_map(counter)
    }
}
