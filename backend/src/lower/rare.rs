//! Marks the blocks that seldom run, from the branch weights that `__builtin_expect` leaves.

use cruller_llvm::ir;
use rustc_hash::FxHashSet;

use crate::gen_ir::analysis::cfg::{Cfg, Loops};
use crate::gen_ir::{BlockId, Function};

/// How many times likelier the other edge must be.
const ODDS: i64 = 64;

pub type Edges = FxHashSet<(BlockId, BlockId)>;

/// Which of a branch's two edges is seldom taken.
pub fn unlikely_edge(branch: ir::Value) -> Option<usize> {
    let weights = branch.metadata("prof").into_iter().filter_map(|weight| Some(i64::from(weight.integer()? as u32)));
    let weights: [i64; 2] = weights.collect::<Vec<_>>().try_into().ok()?;
    (0..2).find(|&edge| weights[edge] * ODDS < weights[1 - edge])
}

/// A block is rare if every way into it is. A loop's exit is taken in the end, however unlikely on each trip.
pub fn mark(function: &mut Function, unlikely: &Edges) {
    if unlikely.is_empty() {
        return;
    }
    let cfg = Cfg::new(function);
    let loops = Loops::new(function, &cfg);
    for &to in &cfg.order[1..] {
        let is_unlikely = |from| unlikely.contains(&(from, to)) && loops.left(from, to).next().is_none();
        let mut entries = cfg.predecessors(to).iter().filter(|&&from| !cfg.dominates(to, from));
        function[to].rare = entries.all(|&from| function[from].rare || is_unlikely(from));
    }
}
