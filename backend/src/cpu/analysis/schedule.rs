//! Partial linearisation (Moll and Hack, PLDI 2018): the order in which a SIMD thread visits blocks.
//!
//! When lanes part, the thread goes to the earliest block in the `Order` that any of them needs, and the other lanes
//! *wait* at theirs. Branches on which lanes agree stay branches.

use smallvec::SmallVec;

use crate::gen_ir::analysis::flow::Flow;
use crate::gen_ir::analysis::order::Order;
use crate::gen_ir::{BlockId, Function};

/// Lanes that may be waiting for a block.
#[derive(Clone, Copy)]
struct Waiting {
    /// The block's position.
    at: u32,
    /// The position of the latest block that sent lanes there.
    since: u32,
}

/// Sorted by position.
type WaitList = SmallVec<[Waiting; 4]>;

fn add(list: &mut WaitList, waiting: Waiting) {
    match list.binary_search_by_key(&waiting.at, |other| other.at) {
        Ok(index) => list[index].since = list[index].since.max(waiting.since),
        Err(index) => list.insert(index, waiting),
    }
}

#[derive(Clone, Default)]
pub struct Visit {
    /// Whether lanes can wait for this block, so that several edges, or none, may have brought them.
    pub awaited: bool,
    /// Whether the block's lanes are always those of its scope.
    pub whole_scope: bool,
    /// Where to go when no lane needs the block. `None` if no lane can be anywhere else.
    pub skip_to: Option<BlockId>,
    /// Where the thread goes for each edge. A divergent branch has the same block for both.
    pub next: SmallVec<[BlockId; 2]>,
}

pub struct Schedule {
    visits: Vec<Visit>,
    /// For each loop, whether lanes can leave it while others stay.
    pub divergent_loops: Vec<bool>,
}

impl Schedule {
    pub fn new(function: &Function, flow: &Flow, order: &Order, diverges: impl Fn(BlockId) -> bool) -> Schedule {
        let mut schedule = Schedule { visits: Vec::new(), divergent_loops: vec![false; flow.loops.all.len()] };
        while schedule.plan(function, flow, order, &diverges) {}
        schedule
    }

    /// Returns whether it found another divergent loop, which outdates the plan.
    fn plan(&mut self, function: &Function, flow: &Flow, order: &Order, diverges: &impl Fn(BlockId) -> bool) -> bool {
        let known = self.divergent_loops.clone();
        let mut lists = vec![WaitList::new(); order.blocks.len()];
        self.visits = vec![Visit::default(); function.blocks.len()];
        for (here, &block) in (0..).zip(&order.blocks) {
            let mut waiting = std::mem::take(&mut lists[here as usize]);
            let scope = order.position(order.scope(block));
            self.visits[block.index()].whole_scope = waiting.iter().all(|other| other.since < scope);
            if let Some(id) = flow.loops.headed_by(block).filter(|id| known[id.index()]) {
                self.visits[block.index()].whole_scope = false;
                self.visits[flow.end(id).index()].awaited = true;
                add(&mut waiting, Waiting { at: order.position(flow.end(id)), since: scope });
            }
            if !waiting.is_empty() {
                self.visits[block.index()].skip_to = Some(self.go_to_first(&waiting, order, &mut lists));
            }
            if flow.ended_by(block).is_some() {
                self.visits[block.index()].next.extend(function[block].successors());
                continue;
            }
            for to in function[block].successors() {
                let mut wanted = waiting.clone();
                for other in function[block].successors().filter(|&other| other == to || diverges(block)) {
                    add(&mut wanted, Waiting { at: order.position(other), since: here });
                }
                let next = self.go_to_first(&wanted, order, &mut lists);
                for id in flow.loops.left(block, to).filter(|&id| flow.loops.contains(id, next)) {
                    self.divergent_loops[id.index()] = true;
                }
                self.visits[block.index()].next.push(next);
            }
        }
        self.divergent_loops != known
    }

    /// The earliest of the wanted blocks, which inherits the rest.
    fn go_to_first(&mut self, wanted: &[Waiting], order: &Order, lists: &mut [WaitList]) -> BlockId {
        for &later in &wanted[1..] {
            add(&mut lists[wanted[0].at as usize], later);
            self.visits[order.blocks[later.at as usize].index()].awaited = true;
        }
        order.blocks[wanted[0].at as usize]
    }

    /// Whether the edge leaves a divergent loop, so that lanes may take it at different times.
    pub fn leaves_divergent_loop(&self, flow: &Flow, from: BlockId, to: BlockId) -> bool {
        flow.loops.left(from, to).any(|id| self.divergent_loops[id.index()])
    }
}

impl std::ops::Index<BlockId> for Schedule {
    type Output = Visit;

    fn index(&self, block: BlockId) -> &Visit {
        &self.visits[block.index()]
    }
}
