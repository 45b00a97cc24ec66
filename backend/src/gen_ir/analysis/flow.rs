//! The control flow of a function in [canonical form](crate::gen_ir::rewrite::canonical).

use super::cfg::{Cfg, LoopId, Loops};
use crate::gen_ir::{BlockId, Function};

pub struct Flow {
    pub cfg: Cfg,
    pub loops: Loops,
}

impl Flow {
    pub fn new(function: &Function) -> Flow {
        let cfg = Cfg::new(function);
        Flow { loops: Loops::new(function, &cfg), cfg }
    }

    pub fn preheader(&self, id: LoopId) -> BlockId {
        self.cfg.predecessors(self.loops[id].header)[0]
    }

    pub fn end(&self, id: LoopId) -> BlockId {
        self.cfg.predecessors(self.loops[id].header)[1]
    }

    /// The loop that the block is the end of.
    pub fn ended_by(&self, block: BlockId) -> Option<LoopId> {
        self.loops.of(block).filter(|&id| self.end(id) == block)
    }
}
