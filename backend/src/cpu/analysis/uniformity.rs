//! Finds the shape of every value in a function, together with the schedule that those shapes lead to.
//!
//! The two depend on each other, so they are iterated from the most hopeful guess. A block's parameter varies when
//! lanes can bring it values over different edges, or at different times.

use smallvec::SmallVec;

use super::schedule::Schedule;
use super::shape::{Operand, Rules, Shape};
use crate::cpu::variant::Variant;
use crate::gen_ir::analysis::flow::Flow;
use crate::gen_ir::analysis::order::Order;
use crate::gen_ir::{AtomicOp, BlockId, Function, Inst, Op, Space, Special, SubGroupOp, Terminator, Value};

/// The work-items among which values are compared.
#[derive(Clone, Copy, PartialEq)]
pub enum Among {
    Lanes,
    /// Only whether a shape is uniform means anything.
    Group,
}

pub struct Uniformity {
    pub shapes: Vec<Shape>,
    pub schedule: Schedule,
}

impl Uniformity {
    /// `params` are the shapes of the function's parameters.
    pub fn new(
        function: &Function,
        flow: &Flow,
        order: &Order,
        variant: &Variant,
        among: Among,
        params: &[Shape],
    ) -> Self {
        let constant = |index| function.bits(Value::new(index)).map(Shape::constant);
        let shapes = (0..function.value_count()).map(constant).collect();
        let mut solver = Solver { function, flow, variant, among, shapes, changed: false };
        function[Function::ENTRY].params.iter().zip(params).for_each(|(&param, &shape)| solver.lower(param, shape));
        let mut divergent = vec![false; function.blocks.len()];
        loop {
            let schedule = Schedule::new(function, flow, order, |block| divergent[block.index()]);
            loop {
                order.blocks.iter().for_each(|&block| solver.visit(block, &schedule));
                if !std::mem::take(&mut solver.changed) {
                    break;
                }
            }
            let now: Vec<bool> = function.block_ids().map(|block| solver.diverges(block)).collect();
            if now == divergent {
                let shapes = solver.shapes.into_iter().map(|shape| shape.unwrap_or(Shape::Varying)).collect();
                return Uniformity { shapes, schedule };
            }
            divergent = now;
        }
    }
}

impl std::ops::Index<Value> for Uniformity {
    type Output = Shape;

    fn index(&self, value: Value) -> &Shape {
        &self.shapes[value.index()]
    }
}

struct Solver<'a> {
    function: &'a Function,
    flow: &'a Flow,
    variant: &'a Variant,
    among: Among,
    /// `None` until a definition has been seen.
    shapes: Vec<Option<Shape>>,
    changed: bool,
}

impl Solver<'_> {
    fn shape(&self, value: Value) -> Shape {
        self.shapes[value.index()].unwrap_or(Shape::Varying)
    }

    fn lower(&mut self, value: Value, shape: Shape) {
        let single_lane = self.variant.width == 1 && self.among == Among::Lanes;
        let old = self.shapes[value.index()];
        let new = if single_lane { Shape::UNIFORM } else { old.map_or(shape, |old| old.meet(shape)) };
        self.changed |= old != Some(new);
        self.shapes[value.index()] = Some(new);
    }

    fn diverges(&self, block: BlockId) -> bool {
        matches!(self.function[block].terminator, Terminator::Branch(condition, _) if !self.shape(condition).is_uniform())
    }

    fn visit(&mut self, block: BlockId, schedule: &Schedule) {
        let function = self.function;
        for inst in &function[block].insts {
            if !inst.results.is_empty() {
                let shape = self.result(inst);
                inst.results.iter().for_each(|&result| self.lower(result, shape));
            }
        }
        for edge in function[block].terminator.edges() {
            let staggered = schedule.leaves_divergent_loop(self.flow, block, edge.to);
            let first = function[self.flow.cfg.predecessors(edge.to)[0]].terminator.edges();
            let first = first.iter().find(|other| other.to == edge.to).unwrap_or(edge);
            for (index, (&param, &arg)) in function[edge.to].params.iter().zip(&edge.args).enumerate() {
                let mixed = schedule[edge.to].awaited && first.args[index] != arg;
                let varies = mixed || staggered && function.bits(arg).is_none();
                self.lower(param, if varies { Shape::Varying } else { self.shape(arg) });
            }
        }
    }

    fn result(&self, inst: &Inst) -> Shape {
        let uniform = |index: usize| self.shape(inst.args[index]).is_uniform();
        let lanes = self.among == Among::Lanes;
        let uniform_if = |condition| if condition { Shape::UNIFORM } else { Shape::Varying };
        match inst.op {
            Op::Special(special) => self.special(special),
            Op::Slot(_) | Op::Clock(_) => uniform_if(lanes),
            // Sub-groups run one after another, so a race on memory that the group writes could make them disagree.
            Op::Load(flags) if !lanes => {
                let space = self.function.ty(inst.args[0]).space();
                uniform_if(uniform(0) && !flags.volatile && matches!(space, Some(Space::Global | Space::Constant)))
            }
            Op::Load(_) if self.shape(inst.args[0]) == Shape::Likely(0) => Shape::Likely(0),
            Op::Load(_) | Op::Atomic(AtomicOp::Load, _) => uniform_if(lanes && uniform(0)),
            Op::SubGroup(SubGroupOp::Ballot | SubGroupOp::Reduce(_)) => uniform_if(lanes),
            Op::SubGroup(SubGroupOp::Shuffle) => uniform_if(lanes && (uniform(0) || uniform(1))),
            op if op.is_pure() => {
                let operand = |&arg| Operand {
                    shape: self.shape(arg),
                    ty: self.function.ty(arg),
                    constant: self.function.bits(arg),
                };
                let args: SmallVec<[Operand; 3]> = inst.args.iter().map(operand).collect();
                Rules { width: self.variant.width }.apply(op, &args, self.function.ty(inst.results[0]))
            }
            _ => Shape::Varying,
        }
    }

    fn special(&self, special: Special) -> Shape {
        let on_axis = |dimension| self.variant.lanes.axis() == Some(usize::from(dimension));
        let counting =
            |aligned| Shape::Affine { stride: 1, zeros: if aligned { self.variant.width.ilog2() } else { 0 } };
        match (self.among, special) {
            (Among::Group, Special::GlobalId(dimension)) if self.variant.extent(dimension.into()) == Some(1) => {
                Shape::UNIFORM
            }
            (Among::Group, Special::GlobalId(_) | Special::LocalId(_) | Special::SubGroupId | Special::Lane) => {
                Shape::Varying
            }
            (_, Special::GlobalId(dimension)) if on_axis(dimension) => counting(self.variant.aligned),
            (_, Special::LocalId(dimension)) if on_axis(dimension) => counting(true),
            (_, Special::Lane) => Shape::Affine { stride: 1, zeros: 32 },
            _ => Shape::UNIFORM,
        }
    }
}
