//! Control-flow analyses: block order, predecessors, dominators and natural loops.
//!
//! Nothing here recurses, so deep nesting cannot overflow the stack.

use smallvec::SmallVec;

use crate::gen_ir::{BlockId, Function, index_type};

const UNREACHED: u32 = u32::MAX;

/// The reachable blocks' order, predecessors and dominator tree.
pub struct Cfg {
    /// Reverse post-order.
    pub order: Vec<BlockId>,
    position: Vec<u32>,
    predecessors: Vec<SmallVec<[BlockId; 2]>>,
    idom: Vec<BlockId>,
    /// The range of pre-order numbers that each block's dominator subtree takes.
    subtree: Vec<(u32, u32)>,
}

impl Cfg {
    pub fn new(function: &Function) -> Cfg {
        let count = function.blocks.len();
        let order = reverse_post_order(function);
        let mut position = vec![UNREACHED; count];
        let mut predecessors = vec![SmallVec::new(); count];
        for (index, &block) in order.iter().enumerate() {
            position[block.index()] = index as u32;
            function[block].successors().for_each(|to| predecessors[to.index()].push(block));
        }
        let mut cfg = Cfg { order, position, predecessors, idom: Vec::new(), subtree: Vec::new() };
        cfg.find_dominators();
        cfg.number_subtrees();
        cfg
    }

    pub fn is_reachable(&self, block: BlockId) -> bool {
        self.position[block.index()] != UNREACHED
    }

    /// The block's index in `order`.
    pub fn position(&self, block: BlockId) -> usize {
        self.position[block.index()] as usize
    }

    /// One entry for each reachable edge, in `order`.
    pub fn predecessors(&self, block: BlockId) -> &[BlockId] {
        &self.predecessors[block.index()]
    }

    /// The immediate dominator; the entry's is itself.
    pub fn idom(&self, block: BlockId) -> BlockId {
        self.idom[block.index()]
    }

    /// True when `a` is `b`, too.
    pub fn dominates(&self, a: BlockId, b: BlockId) -> bool {
        let (start, end) = self.subtree[a.index()];
        (start..end).contains(&self.subtree[b.index()].0)
    }

    /// Whether every cycle has a single entry.
    pub fn is_reducible(&self) -> bool {
        self.order.iter().all(|&to| {
            let goes_back = |&&from: &&BlockId| self.position(from) >= self.position(to);
            self.predecessors(to).iter().filter(goes_back).all(|&from| self.dominates(to, from))
        })
    }

    /// Cooper, Harvey and Kennedy's iteration.
    fn find_dominators(&mut self) {
        let unknown = BlockId(UNREACHED);
        let mut idom = vec![unknown; self.position.len()];
        idom[0] = Function::ENTRY;
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for &block in &self.order[1..] {
                let known = self.predecessors(block).iter().rev().copied().filter(|from| idom[from.index()] != unknown);
                let common = known.reduce(|mut a, mut b| {
                    while a != b {
                        let later = if self.position(a) > self.position(b) { &mut a } else { &mut b };
                        *later = idom[later.index()];
                    }
                    a
                });
                let common = common.expect("a predecessor comes earlier in reverse post-order");
                changed |= std::mem::replace(&mut idom[block.index()], common) != common;
            }
        }
        self.idom = idom;
    }

    fn number_subtrees(&mut self) {
        let mut sizes = vec![1; self.position.len()];
        for &block in self.order[1..].iter().rev() {
            sizes[self.idom(block).index()] += sizes[block.index()];
        }
        let mut next_free = vec![1; sizes.len()];
        self.subtree = vec![(UNREACHED, UNREACHED); sizes.len()];
        self.subtree[0] = (0, sizes[0]);
        for &block in &self.order[1..] {
            let parent = self.idom(block).index();
            let start = next_free[parent];
            next_free[parent] += sizes[block.index()];
            next_free[block.index()] = start + 1;
            self.subtree[block.index()] = (start, start + sizes[block.index()]);
        }
    }
}

/// Visits the second successor first, so that the result keeps a branch's arms in source order.
fn reverse_post_order(function: &Function) -> Vec<BlockId> {
    let mut seen = vec![false; function.blocks.len()];
    let mut order = Vec::with_capacity(seen.len());
    let mut stack = vec![(Function::ENTRY, 0)];
    seen[0] = true;
    while let Some((block, visited)) = stack.last_mut() {
        if let Some(edge) = function[*block].terminator.edges().iter().rev().nth(*visited) {
            *visited += 1;
            if !std::mem::replace(&mut seen[edge.to.index()], true) {
                stack.push((edge.to, 0));
            }
        } else {
            order.push(*block);
            stack.pop();
        }
    }
    order.reverse();
    order
}

index_type!(
    /// Outer loops have lower numbers than the loops inside them.
    LoopId
);

pub struct Loop {
    pub header: BlockId,
    pub parent: Option<LoopId>,
    /// 1 for an outermost loop.
    pub depth: u32,
}

/// The natural loops of a reducible function.
pub struct Loops {
    pub all: Vec<Loop>,
    innermost: Vec<Option<LoopId>>,
}

impl Loops {
    pub fn new(function: &Function, cfg: &Cfg) -> Loops {
        let latches =
            |header| cfg.predecessors(header).iter().copied().filter(move |&from| cfg.dominates(header, from));
        let headers = cfg.order.iter().copied().filter(|&block| latches(block).next().is_some());
        let mut all: Vec<Loop> = headers.map(|header| Loop { header, parent: None, depth: 1 }).collect();
        let mut innermost = vec![None; function.blocks.len()];
        for id in (0..all.len()).rev().map(LoopId::new) {
            let header = all[id.index()].header;
            innermost[header.index()] = Some(id);
            let mut work: Vec<BlockId> = latches(header).collect();
            while let Some(block) = work.pop() {
                let Some(mut inner) = innermost[block.index()] else {
                    innermost[block.index()] = Some(id);
                    work.extend(cfg.predecessors(block));
                    continue;
                };
                while let Some(parent) = all[inner.index()].parent {
                    inner = parent;
                }
                if inner != id {
                    all[inner.index()].parent = Some(id);
                    work.extend(cfg.predecessors(all[inner.index()].header));
                }
            }
        }
        for index in 0..all.len() {
            all[index].depth += all[index].parent.map_or(0, |parent| all[parent.index()].depth);
        }
        Loops { all, innermost }
    }

    /// The innermost loop that holds the block.
    pub fn of(&self, block: BlockId) -> Option<LoopId> {
        self.innermost[block.index()]
    }

    pub fn depth(&self, block: BlockId) -> u32 {
        self.of(block).map_or(0, |id| self[id].depth)
    }

    /// The loop that the block is the header of.
    pub fn headed_by(&self, block: BlockId) -> Option<LoopId> {
        self.of(block).filter(|&id| self[id].header == block)
    }

    /// The loops that hold the block, innermost first.
    pub fn around(&self, block: BlockId) -> impl Iterator<Item = LoopId> + '_ {
        std::iter::successors(self.of(block), |&id| self[id].parent)
    }

    pub fn contains(&self, id: LoopId, block: BlockId) -> bool {
        self.around(block).take_while(|&outer| outer >= id).any(|outer| outer == id)
    }

    /// The loops that hold `from` and not `to`, innermost first.
    pub fn left(&self, from: BlockId, to: BlockId) -> impl Iterator<Item = LoopId> + '_ {
        self.around(from).take_while(move |&id| !self.contains(id, to))
    }
}

impl std::ops::Index<LoopId> for Loops {
    type Output = Loop;

    fn index(&self, id: LoopId) -> &Loop {
        &self.all[id.index()]
    }
}
