//! Numbers the blocks of a function in canonical form so that edges go forward, apart from a loop's back edge, and so
//! that each loop and each dominator subtree takes a contiguous range.

use super::flow::Flow;
use crate::gen_ir::{BlockId, Function};

pub struct Order {
    pub blocks: Vec<BlockId>,
    position: Vec<u32>,
    scope: Vec<BlockId>,
}

impl Order {
    pub fn new(function: &Function, flow: &Flow) -> Order {
        let (cfg, loops) = (&flow.cfg, &flow.loops);
        let mut scope = vec![Function::ENTRY; function.blocks.len()];
        let mut children = vec![Vec::new(); function.blocks.len()];
        for &block in &cfg.order[1..] {
            let idom = cfg.idom(block);
            let parent = match (flow.ended_by(block), loops.left(idom, block).last()) {
                (Some(ended), _) => loops[ended].header,
                (None, Some(left)) => flow.preheader(left),
                (None, None) => idom,
            };
            scope[block.index()] = parent;
            children[parent.index()].push(block);
        }
        let mut order = Order { blocks: Vec::new(), position: vec![0; scope.len()], scope };
        let mut stack = vec![Function::ENTRY];
        while let Some(block) = stack.pop() {
            order.position[block.index()] = order.blocks.len() as u32;
            order.blocks.push(block);
            children[block.index()].sort_by_key(|&child| flow.ended_by(child).is_some());
            stack.extend(children[block.index()].iter().rev());
        }
        order
    }

    pub fn position(&self, block: BlockId) -> u32 {
        self.position[block.index()]
    }

    /// A dominator that runs once before each visit to the block. For a loop's exit, that is the preheader.
    pub fn scope(&self, block: BlockId) -> BlockId {
        self.scope[block.index()]
    }
}
