//! Finds out which lanes of a sub-group are active where they work together.
//!
//! A warp's threads part at branches and need not join again, but an exchange between them must name all that take
//! part. So each block with such an exchange is a *meeting*: all lanes that are in the same trip of the loop around it,
//! its *team*, vote on whether they attend. Lanes that pass it by cast their vote on the edge by which they do, and all
//! take the meetings in one order. A loop with a meeting has two more, its preheader and its end, which give the team
//! of the next trip. Threads that have ended count as absent, and cast no vote.

use crate::gen_ir::analysis::cfg::LoopId;
use crate::gen_ir::analysis::flow::Flow;
use crate::gen_ir::analysis::order::Order;
use crate::gen_ir::rewrite::canonical::canonicalise;
use crate::gen_ir::{BlockId, Function, Inst, Terminator};

/// The lanes in one trip of a loop, or for `None` those that entered the function.
pub type Team = Option<LoopId>;

#[derive(Clone, Copy)]
pub struct Meeting {
    pub team: Team,
    /// Whether some of the team may be absent.
    pub needs_vote: bool,
    /// The loop whose next trip is made by those that attend.
    pub starts: Option<LoopId>,
}

pub struct Meetings {
    flow: Flow,
    order: Order,
    /// In order.
    blocks: Vec<BlockId>,
    by_block: Vec<Option<Meeting>>,
    /// A block in which threads do nothing but end.
    exit: Option<BlockId>,
}

impl Meetings {
    /// Puts the function in canonical form, unless no instruction `meets`.
    pub fn plan(function: &mut Function, is_kernel: bool, meets: impl Fn(&Inst) -> bool) -> Option<Meetings> {
        if !function.insts().any(&meets) {
            return None;
        }
        let flow = canonicalise(function);
        let order = Order::new(function, &flow);
        let mut by_block = vec![None; function.blocks.len()];
        let meeting = |block, starts| Meeting { team: flow.loops.of(block), needs_vote: false, starts };
        for &block in order.blocks.iter().filter(|&&block| function[block].insts.iter().any(&meets)) {
            by_block[block.index()].get_or_insert(meeting(block, None));
            for id in flow.loops.around(block) {
                for gate in [flow.preheader(id), flow.end(id)] {
                    by_block[gate.index()] = Some(meeting(gate, Some(id)));
                }
            }
        }
        let only_ends = |&block: &BlockId| {
            is_kernel && function[block].insts.is_empty() && matches!(function[block].terminator, Terminator::Return(_))
        };
        let blocks = order.blocks.iter().copied().filter(|block| by_block[block.index()].is_some()).collect();
        let mut meetings = Meetings { exit: function.block_ids().find(only_ends), flow, order, blocks, by_block };
        meetings.mark_votes(function);
        Some(meetings)
    }

    fn mark_votes(&mut self, function: &Function) {
        for from in function.block_ids() {
            let passed: Vec<BlockId> = function[from].successors().flat_map(|to| self.passed(from, to)).collect();
            for block in passed {
                self.by_block[block.index()].iter_mut().for_each(|meeting| meeting.needs_vote = true);
            }
        }
    }

    pub fn at(&self, block: BlockId) -> Option<Meeting> {
        self.by_block[block.index()]
    }

    /// The votes that a lane casts on an edge, in order: each team, and how many of its meetings the lane misses.
    pub fn absences(&self, from: BlockId, to: BlockId) -> Vec<(Team, usize)> {
        let missed = self.passed(from, to).filter(|_| Some(to) != self.exit);
        let teams: Vec<Team> = missed.map(|block| self.flow.loops.of(block)).collect();
        teams.chunk_by(|a, b| a == b).map(|run| (run[0], run.len())).collect()
    }

    /// The meetings that an edge passes by, of the teams that its lanes are in.
    fn passed(&self, from: BlockId, to: BlockId) -> impl Iterator<Item = BlockId> + '_ {
        let position = |block| self.order.position(block);
        let later = &self.blocks[self.blocks.partition_point(|&block| position(block) <= position(from))..];
        let loops = &self.flow.loops;
        let between = later.iter().copied().take_while(move |&block| position(block) < position(to));
        between.filter(move |&block| loops.of(block).is_none_or(|id| loops.contains(id, from)))
    }
}
