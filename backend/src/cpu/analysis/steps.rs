//! How each value changes from one round of its innermost loop to the next. It only guides choices.

use super::Analysis;
use crate::gen_ir::analysis::cfg::LoopId;
use crate::gen_ir::{BinaryOp, Conversion, Function, Inst, Op, Special, Value};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Step {
    Constant(i64),
    /// The same in each round, but not known.
    Steady,
    /// A multiple of the number of work-items: the step of a *grid-stride* loop.
    Grid,
    Irregular,
}

/// The CPU's own prefetchers follow steps below this many bytes.
const FAR_BYTES: u64 = 1024;

impl Step {
    /// Whether an address with this step is likely to miss the caches in each round.
    pub fn is_far(self) -> bool {
        match self {
            Step::Constant(bytes) => bytes.unsigned_abs() >= FAR_BYTES,
            Step::Steady | Step::Grid => true,
            Step::Irregular => false,
        }
    }

    fn plus(self, other: Step) -> Step {
        match (self, other) {
            (Step::Constant(a), Step::Constant(b)) => Step::Constant(a.wrapping_add(b)),
            (Step::Irregular, _) | (_, Step::Irregular) => Step::Irregular,
            (Step::Grid, _) | (_, Step::Grid) => Step::Grid,
            _ => Step::Steady,
        }
    }

    fn times(self, factor: Step) -> Step {
        match (self, factor) {
            (Step::Constant(0), _) => self,
            (Step::Constant(a), Step::Constant(b)) => Step::Constant(a.wrapping_mul(b)),
            _ => self.plus(factor),
        }
    }
}

pub struct Steps<'a> {
    function: &'a Function,
    analysis: &'a Analysis,
    steps: Vec<Step>,
}

impl<'a> Steps<'a> {
    pub fn new(function: &'a Function, analysis: &'a Analysis) -> Self {
        let mut steps = Steps { function, analysis, steps: vec![Step::Irregular; function.value_count()] };
        for &block in &analysis.order.blocks {
            let Some(id) = analysis.flow.loops.of(block) else { continue };
            if analysis.flow.loops[id].header == block {
                for (&param, &next) in function[block].params.iter().zip(analysis.next_round(function, id)) {
                    steps.steps[param.index()] = steps.increase(id, param, next);
                }
            }
            for inst in &function[block].insts {
                let step = steps.result(id, inst);
                inst.results.iter().for_each(|result| steps.steps[result.index()] = step);
            }
        }
        steps
    }

    /// The step of a value that a loop's own blocks use.
    pub fn of(&self, id: LoopId, value: Value) -> Step {
        if self.is_inside(id, value) { self.steps[value.index()] } else { Step::Constant(0) }
    }

    fn is_inside(&self, id: LoopId, value: Value) -> bool {
        self.analysis.definitions.block(value).is_some_and(|block| self.analysis.flow.loops.contains(id, block))
    }

    /// A value as a step, if it is the same in each round.
    fn amount(&self, id: LoopId, value: Value, depth: u32) -> Step {
        let Some(inst) = self.analysis.definitions.inst(self.function, value).filter(|_| depth > 0) else {
            let unknown = if self.is_inside(id, value) { Step::Irregular } else { Step::Steady };
            return self.function.signed(value).map_or(unknown, Step::Constant);
        };
        match inst.op {
            Op::Special(Special::GlobalSize(_) | Special::GroupCount(_)) => Step::Grid,
            Op::Convert(_) | Op::Binary(BinaryOp::Mul | BinaryOp::Shl | BinaryOp::And | BinaryOp::AShr) => {
                inst.args.iter().fold(Step::Steady, |step, &arg| step.plus(self.amount(id, arg, depth - 1)))
            }
            _ => self.amount(id, value, 0),
        }
    }

    /// What a round adds to a parameter.
    fn increase(&self, id: LoopId, param: Value, mut next: Value) -> Step {
        let mut total = Step::Constant(0);
        for _ in 0..8 {
            let inst = self.analysis.definitions.inst(self.function, next).filter(|_| next != param);
            let Some(Inst { op, args, .. }) = inst else { break };
            let (from, by, scale) = match *op {
                Op::Binary(BinaryOp::Add)
                    if self.is_inside(id, args[1]) && self.amount(id, args[0], 4) != Step::Irregular =>
                {
                    (1, 0, 1)
                }
                Op::Binary(BinaryOp::Add) => (0, 1, 1),
                Op::Binary(BinaryOp::Sub) => (0, 1, -1),
                Op::Offset { scale } => (0, 1, scale),
                Op::Convert(Conversion::Trunc | Conversion::ZExt | Conversion::SExt) => {
                    next = args[0];
                    continue;
                }
                _ => break,
            };
            (total, next) = (total.plus(self.amount(id, args[by], 4).times(Step::Constant(scale))), args[from]);
        }
        if next == param { total } else { Step::Irregular }
    }

    fn result(&self, id: LoopId, inst: &Inst) -> Step {
        let step = |index: usize| self.of(id, inst.args[index]);
        match inst.op {
            _ if inst.op.is_pure() && (0..inst.args.len()).all(|index| step(index) == Step::Constant(0)) => {
                Step::Constant(0)
            }
            // Most likely a bound that a store in the loop might have changed.
            Op::Load(_) if step(0) == Step::Constant(0) => Step::Constant(0),
            Op::Binary(BinaryOp::Add) => step(0).plus(step(1)),
            Op::Binary(BinaryOp::Sub) => step(0).plus(step(1).times(Step::Constant(-1))),
            Op::Binary(BinaryOp::Mul) if step(0) == Step::Constant(0) => {
                step(1).times(self.amount(id, inst.args[0], 4))
            }
            Op::Binary(BinaryOp::Mul) => step(0).times(self.amount(id, inst.args[1], 4)),
            Op::Binary(BinaryOp::Shl) => match self.function.bits(inst.args[1]) {
                Some(shift @ ..63) => step(0).times(Step::Constant(1 << shift)),
                _ => Step::Irregular,
            },
            Op::Offset { scale } => step(0).plus(step(1).times(Step::Constant(scale))),
            Op::Convert(Conversion::Trunc | Conversion::ZExt | Conversion::SExt | Conversion::Space) => step(0),
            _ => Step::Irregular,
        }
    }

    /// The addresses of the accesses to shared memory whose step is far, each with that step.
    pub fn far_accesses(&self) -> impl Iterator<Item = (Value, Step)> {
        let in_loops = self.function.block_ids().filter_map(|block| Some((block, self.analysis.flow.loops.of(block)?)));
        let addresses = in_loops.flat_map(move |(block, id)| {
            let accesses =
                self.function[block].insts.iter().filter(|inst| matches!(inst.op, Op::Load(_) | Op::Store(_)));
            accesses.map(move |inst| (inst.args[0], self.of(id, inst.args[0])))
        });
        addresses.filter(|&(pointer, step)| {
            step.is_far() && !self.analysis.origins[pointer.index()].is_owned(self.function.ty(pointer))
        })
    }
}
