//! Turns a scheduled function into masked code.

use rustc_hash::FxHashMap;

use super::{Exit, Mask, Masked, Node, NodeId, Step};
use crate::cpu::analysis::Analysis;
use crate::cpu::analysis::address::Address;
use crate::cpu::analysis::shape::Shape;
use crate::gen_ir::{
    BinaryOp, BlockId, Edge, Inst, Loc, Op, Probe, SubGroupOp, Terminator, Type, UnaryOp, Value, Values,
};
use crate::unit::properties::polls;

/// A block with no more vector instructions than this runs without a test for active lanes.
const UNGUARDED_COST: usize = 10;

/// With `yields`, a loop yields each time that it polls memory, as another sub-group may be what it waits for.
pub fn insert_masks(code: Masked, analysis: &Analysis, ragged: bool, yields: bool) -> Masked {
    let function = &code.function;
    let pointers = function.insts().filter(|inst| inst.op.effects().accesses).map(|inst| inst.args[0]);
    let addresses = pointers.map(|pointer| (pointer, analysis.address(function, pointer))).collect();
    let mut children = vec![Vec::new(); function.blocks.len()];
    analysis.order.blocks[1..].iter().for_each(|&block| children[analysis.order.scope(block).index()].push(block));
    let mut masker = Masker {
        analysis,
        addresses,
        yields,
        children,
        masks: vec![None; function.blocks.len()],
        occupied: vec![true; function.blocks.len()],
        entered: vec![false; function.blocks.len()],
        current: NodeId(0),
        code,
    };
    // A block's first node has the block's own number.
    for block in masker.code.function.block_ids() {
        masker.new_node();
        masker.code.function[block].params.iter().for_each(|param| masker.code.cells[param.index()] = true);
    }
    masker.code.entry_mask = ragged.then(|| masker.new_bool(Shape::Varying));
    masker.masks[0] = masker.code.entry_mask;
    analysis.order.blocks.iter().for_each(|&block| masker.block(block));
    masker.code
}

fn first_node(block: BlockId) -> NodeId {
    NodeId(block.0)
}

struct Masker<'a> {
    analysis: &'a Analysis,
    addresses: FxHashMap<Value, Address>,
    yields: bool,
    /// The blocks that each block is the scope of.
    children: Vec<Vec<BlockId>>,
    masks: Vec<Mask>,
    /// Whether a block's instructions always have an active lane.
    occupied: Vec<bool>,
    /// Whether an edge to the block has been written.
    entered: Vec<bool>,
    current: NodeId,
    code: Masked,
}

impl Masker<'_> {
    fn new_node(&mut self) -> NodeId {
        self.code.nodes.push(Node { steps: Vec::new(), exit: Exit::Return(Values::new()), rare: false });
        NodeId::new(self.code.nodes.len() - 1)
    }

    fn start(&mut self, node: NodeId) {
        self.current = node;
        self.code.order.push(node);
    }

    fn step(&mut self, step: Step) {
        self.code.nodes[self.current.index()].steps.push(step);
    }

    fn finish(&mut self, exit: Exit) {
        self.code.nodes[self.current.index()].exit = exit;
    }

    fn new_bool(&mut self, shape: Shape) -> Value {
        self.code.shapes.push(shape);
        self.code.cells.push(false);
        self.code.function.add_value(Type::Bool)
    }

    fn boolean(&mut self, value: bool) -> Value {
        let constant = self.code.function.constant(Type::Bool, value.into());
        self.code.shapes.resize(self.code.function.value_count(), Shape::UNIFORM);
        self.code.cells.resize(self.code.function.value_count(), false);
        constant
    }

    fn assign(&mut self, result: Value, op: Op, args: &[Value]) -> Value {
        self.step(Step::Inst(
            Inst { op, args: args.into(), results: Values::from_elem(result, 1), loc: Loc::default() },
            None,
        ));
        result
    }

    fn logic(&mut self, op: BinaryOp, a: Value, b: Value) -> Value {
        let result = self.new_bool(Shape::Varying);
        self.assign(result, Op::Binary(op), &[a, b])
    }

    /// Ends the node with a branch on whether any lane of `mask` is active.
    fn branch_on_any(&mut self, mask: Value, targets: [NodeId; 2]) {
        let any = self.new_bool(Shape::UNIFORM);
        self.assign(any, Op::SubGroup(SubGroupOp::Reduce(BinaryOp::Or)), &[mask]);
        self.finish(Exit::Branch(any, targets));
    }

    fn block(&mut self, block: BlockId) {
        let Analysis { flow, order, uniformity, .. } = self.analysis;
        let (visit, scope) = (&uniformity.schedule[block], order.scope(block).index());
        self.start(first_node(block));
        if visit.whole_scope {
            self.masks[block.index()] = self.masks[scope];
        }
        let skip = self.masks[block.index()].zip(visit.skip_to);
        let occupied =
            skip.is_none() || visit.whole_scope && self.occupied[scope] || flow.loops.headed_by(block).is_some();
        let guarded = !occupied && flow.ended_by(block).is_none() && self.needs_guard(block);
        self.occupied[block.index()] = occupied || guarded;
        if let Some((mask, skip_to)) = skip.filter(|_| guarded) {
            let body = self.new_node();
            self.branch_on_any(mask, [body, first_node(skip_to)]);
            self.start(body);
        }
        self.code.nodes[self.current.index()].rare = self.code.function[block].rare;
        for inst in std::mem::take(&mut self.code.function[block].insts) {
            if self.yields && flow.loops.of(block).is_some() && polls(&self.code.function, &inst) {
                self.barrier();
                self.code.after_yields.push(self.current);
            }
            self.instruction(inst, self.masks[block.index()]);
        }
        std::mem::take(&mut self.children[block.index()]).into_iter().for_each(|child| self.prepare(child));
        self.terminator(block);
    }

    fn needs_guard(&self, block: BlockId) -> bool {
        let data = &self.code.function[block];
        let is_vector = |inst: &&Inst| !self.code.shapes[inst.results[0].index()].is_affine();
        let is_slow = |inst: &Inst| {
            use BinaryOp::*;
            matches!(inst.op, Op::Binary(SDiv | UDiv | SRem | URem | FDiv) | Op::Unary(UnaryOp::Sqrt))
        };
        let only_counts = |op| matches!(op, Op::Probe(probe, _) if probe != Probe::Lap);
        let insts = || data.insts.iter().filter(|inst| !only_counts(inst.op));
        data.rare
            || !self.children[block.index()].is_empty()
            || matches!(data.terminator, Terminator::Branch(..))
            || insts().any(|inst| !inst.op.is_pure() || is_slow(inst))
            || insts().filter(is_vector).count() > UNGUARDED_COST
    }

    fn barrier(&mut self) {
        let next = self.new_node();
        self.finish(Exit::Barrier(next));
        self.start(next);
    }

    fn instruction(&mut self, inst: Inst, mask: Mask) {
        if inst.op == Op::Barrier {
            self.barrier();
        } else if inst.op.effects().accesses {
            let (address, origin) = (self.addresses[&inst.args[0]], self.analysis.origins[inst.args[0].index()]);
            self.step(Step::Access { inst, address, origin, mask });
        } else {
            let mask = mask.filter(|_| !inst.op.is_pure());
            self.step(Step::Inst(inst, mask));
        }
    }

    /// Sets up, in a block's scope, the cells that the edges to it write.
    fn prepare(&mut self, block: BlockId) {
        let visit = &self.analysis.uniformity.schedule[block];
        if visit.awaited {
            self.code.function[block].params.clone().into_iter().for_each(|param| self.step(Step::Forget(param)));
        }
        if !visit.whole_scope && !self.takes_edge_mask(block) {
            let (cell, from) = (self.new_bool(Shape::Varying), self.boolean(false));
            self.code.cells[cell.index()] = true;
            self.masks[block.index()] = Some(cell);
            self.step(Step::Copy { cell, from });
        }
    }

    /// Whether the block is one arm of its scope's divergent branch, and nothing more.
    fn takes_edge_mask(&self, block: BlockId) -> bool {
        let scope = self.analysis.order.scope(block);
        self.analysis.flow.cfg.predecessors(block) == [scope] && self.divergent_condition(scope).is_some()
    }

    fn divergent_condition(&self, block: BlockId) -> Option<Value> {
        let Terminator::Branch(condition, _) = self.code.function[block].terminator else { return None };
        (!self.code.shapes[condition.index()].is_uniform()).then_some(condition)
    }

    fn terminator(&mut self, block: BlockId) {
        let Analysis { flow, uniformity, .. } = self.analysis;
        let (visit, mask) = (&uniformity.schedule[block], self.masks[block.index()]);
        let next = |index: usize| first_node(visit.next[index]);
        match self.code.function[block].terminator.clone() {
            Terminator::Return(values) => {
                self.finish(visit.skip_to.map_or(Exit::Return(values), |to| Exit::Jump(first_node(to))))
            }
            Terminator::Jump(edge) => {
                self.take_edge(block, &edge, mask);
                let divergent = flow.ended_by(block).is_some_and(|id| uniformity.schedule.divergent_loops[id.index()]);
                match mask.zip(visit.skip_to).filter(|_| divergent) {
                    Some((mask, after)) => self.branch_on_any(mask, [next(0), first_node(after)]),
                    None => self.finish(Exit::Jump(next(0))),
                }
            }
            Terminator::Branch(condition, edges) if self.divergent_condition(block).is_some() => {
                let all = self.boolean(true);
                let conditions = [condition, self.logic(BinaryOp::Xor, condition, all)];
                for (edge, condition) in edges.iter().zip(conditions) {
                    let lanes = mask.map_or(condition, |mask| self.logic(BinaryOp::And, mask, condition));
                    self.take_edge(block, edge, Some(lanes));
                }
                self.finish(Exit::Jump(next(0)));
            }
            Terminator::Branch(condition, edges) => {
                let arms = [self.new_node(), self.new_node()];
                self.finish(Exit::Branch(condition, arms));
                for (index, edge) in edges.iter().enumerate() {
                    self.start(arms[index]);
                    self.code.nodes[self.current.index()].rare = self.code.function[edge.to].rare;
                    self.take_edge(block, edge, mask);
                    self.finish(Exit::Jump(next(index)));
                }
            }
        }
    }

    fn take_edge(&mut self, from: BlockId, edge: &Edge, lanes: Mask) {
        let schedule = &self.analysis.uniformity.schedule;
        let visit = &schedule[edge.to];
        let entered = std::mem::replace(&mut self.entered[edge.to.index()], true);
        let joins_others =
            visit.awaited && entered || schedule.leaves_divergent_loop(&self.analysis.flow, from, edge.to);
        for (cell, &from) in self.code.function[edge.to].params.clone().into_iter().zip(&edge.args) {
            match lanes.filter(|_| joins_others && !self.code.shapes[cell.index()].is_affine()) {
                Some(lanes) => _ = self.assign(cell, Op::Select, &[lanes, from, cell]),
                None => self.step(Step::Copy { cell, from }),
            }
        }
        if self.takes_edge_mask(edge.to) {
            self.masks[edge.to.index()] = lanes;
        } else if let Some(cell) = self.masks[edge.to.index()].filter(|_| !visit.whole_scope) {
            match lanes.unwrap_or_else(|| self.boolean(true)) {
                lanes if joins_others => _ = self.assign(cell, Op::Binary(BinaryOp::Or), &[cell, lanes]),
                from => self.step(Step::Copy { cell, from }),
            }
        }
    }
}
