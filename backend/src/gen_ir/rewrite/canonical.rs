//! Puts control flow in the form that scheduling needs.
//!
//! Afterwards:
//! - The function has at most one return, and a branch has two different targets.
//! - Each loop has a preheader that only jumps to the header, and an empty last block, its *end*, that takes every back
//!   edge and jumps to the header.
//! - A value leaves its loop only as an argument of an exit edge.

use rustc_hash::FxHashMap;

use crate::gen_ir::analysis::cfg::LoopId;
use crate::gen_ir::analysis::flow::Flow;
use crate::gen_ir::{Block, BlockId, Definitions, Edge, Function, Op, Terminator, Value};

/// Every block must be reachable.
pub fn canonicalise(function: &mut Function) -> Flow {
    merge_returns(function);
    merge_twin_edges(function);
    let before = Flow::new(function);
    for header in before.loops.all.iter().map(|found| found.header) {
        let predecessors = before.cfg.predecessors(header).iter().copied();
        let (back, forward): (Vec<_>, Vec<_>) = predecessors.partition(|&from| before.cfg.dominates(header, from));
        funnel(function, &forward, header);
        if !matches!(*back, [only] if only != header && only_passes_on(&function[only])) {
            funnel(function, &back, header);
        }
    }
    let flow = Flow::new(function);
    if !flow.loops.all.is_empty() {
        close_loops(function, &flow);
    }
    flow
}

fn only_passes_on(block: &Block) -> bool {
    block.insts.is_empty() && matches!(&block.terminator, Terminator::Jump(edge) if edge.args[..] == block.params[..])
}

pub fn merge_returns(function: &mut Function) {
    let returns = |block: &BlockId| matches!(function[*block].terminator, Terminator::Return(_));
    let returning: Vec<BlockId> = function.block_ids().filter(returns).collect();
    if returning.len() < 2 {
        return;
    }
    let exit = function.add_block();
    let values = function.returns.clone().into_iter().map(|ty| function.add_param(exit, ty)).collect();
    function[exit].terminator = Terminator::Return(values);
    for block in returning {
        let args = function[block].terminator.uses().collect();
        function[block].terminator = Terminator::Jump(Edge { to: exit, args });
    }
}

fn merge_twin_edges(function: &mut Function) {
    for block in function.block_ids() {
        if let Terminator::Branch(condition, [yes, no]) = function[block].terminator.clone()
            && yes.to == no.to
        {
            let select =
                |(&a, &b)| function.push(block, Op::Select, &[condition, a, b], function.ty(a), function[block].loc);
            let args = yes.args.iter().zip(&no.args).map(select).collect();
            function[block].terminator = Terminator::Jump(Edge { to: yes.to, args });
        }
    }
}

/// Sends the edges from `sources` to `to` through one new block.
fn funnel(function: &mut Function, sources: &[BlockId], to: BlockId) {
    let block = function.add_block();
    let params = function[to].params.clone();
    let args = params.into_iter().map(|param| function.add_param(block, function.ty(param))).collect();
    function[block].terminator = Terminator::Jump(Edge { to, args });
    for &source in sources {
        function[source]
            .terminator
            .edges_mut()
            .iter_mut()
            .filter(|edge| edge.to == to)
            .for_each(|edge| edge.to = block);
    }
}

fn close_loops(function: &mut Function, flow: &Flow) {
    let definitions = Definitions::new(function);
    let home = |index| definitions.block(Value::new(index)).and_then(|block| flow.loops.of(block));
    let homes = (0..function.value_count()).map(home).collect();
    let mut closer = Closer { function, flow, homes, exported: FxHashMap::default() };
    for &block in &flow.cfg.order {
        let mut insts = std::mem::take(&mut closer.function[block].insts);
        insts.iter_mut().flat_map(|inst| &mut inst.args).for_each(|arg| *arg = closer.visible(*arg, block));
        closer.function[block].insts = insts;
        // Finding a name may add arguments to this very terminator, so find them all before changing it.
        let uses: Vec<Value> = closer.function[block].terminator.uses().collect();
        let names: FxHashMap<Value, Value> = uses.into_iter().map(|used| (used, closer.visible(used, block))).collect();
        closer.function[block].terminator.map_uses(|used| names.get(&used).copied().unwrap_or(used));
    }
}

struct Closer<'a> {
    function: &'a mut Function,
    flow: &'a Flow,
    /// The innermost loop that defines each value.
    homes: Vec<Option<LoopId>>,
    exported: FxHashMap<(Value, BlockId), Value>,
}

impl Closer<'_> {
    /// The name under which `block` may use `value`.
    fn visible(&mut self, mut value: Value, block: BlockId) -> Value {
        let (cfg, loops) = (&self.flow.cfg, &self.flow.loops);
        while let Some(home) = self.homes[value.index()].filter(|&home| !loops.contains(home, block)) {
            let mut first_outside = block;
            while !loops.contains(home, cfg.idom(first_outside)) {
                first_outside = cfg.idom(first_outside);
            }
            value = self.export(value, first_outside);
        }
        value
    }

    /// A parameter of `block` that receives `value`.
    fn export(&mut self, value: Value, block: BlockId) -> Value {
        if let Some(&param) = self.exported.get(&(value, block)) {
            return param;
        }
        let sources = self.flow.cfg.predecessors(block);
        let args: Vec<Value> = sources.iter().map(|&source| self.visible(value, source)).collect();
        let param = self.function.add_param(block, self.function.ty(value));
        self.homes.push(self.flow.loops.of(block));
        self.exported.insert((value, block), param);
        for (&source, arg) in sources.iter().zip(args) {
            let edges = self.function[source].terminator.edges_mut();
            edges.iter_mut().filter(|edge| edge.to == block).for_each(|edge| edge.args.push(arg));
        }
        param
    }
}
