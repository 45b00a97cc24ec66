//! How many rounds a loop is taken to make, and how well its rounds fill the lanes.

use super::Model;
use crate::cpu::analysis::data_flow::Source;
use crate::cpu::analysis::steps::Step;
use crate::gen_ir::analysis::cfg::LoopId;
use crate::gen_ir::{AtomicOp, BinaryOp, BlockId, Inst, Op, Terminator, Value};

const TRIPS: f32 = 24.0;
/// A loop that LLVM vectorises is soon held up by memory, so it gains no more than this.
const MOST_GAIN: u32 = 8;

impl Model<'_> {
    /// The conditions of the branches that leave each loop.
    pub fn exit_tests(&self) -> Vec<Vec<Value>> {
        let loops = &self.analysis.flow.loops;
        let mut tests = vec![Vec::new(); loops.all.len()];
        for block in self.function.block_ids() {
            if let Terminator::Branch(condition, edges) = &self.function[block].terminator {
                edges
                    .iter()
                    .flat_map(|edge| loops.left(block, edge.to))
                    .for_each(|id| tests[id.index()].push(*condition));
            }
        }
        tests
    }

    /// The two sides of a test that is a comparison.
    fn compared(&self, test: Value) -> Option<[Value; 2]> {
        match self.analysis.definitions.inst(self.function, test)? {
            Inst { op: Op::Compare(_), args, .. } => Some([args[0], args[1]]),
            _ => None,
        }
    }

    /// The counter and the bound, for a test of one against the other.
    fn counter_and_bound(&self, id: LoopId, test: Value) -> Option<(Step, Value)> {
        let args = self.compared(test)?;
        match args.map(|arg| self.steps.of(id, arg)) {
            [step, Step::Constant(0)] if step != Step::Irregular => Some((step, args[1])),
            [Step::Constant(0), step] if step != Step::Irregular => Some((step, args[0])),
            _ => None,
        }
    }

    /// A loop that counts in steps of a few has been unrolled, and makes that many times fewer rounds.
    /// One that retries a compare-and-exchange seldom has to.
    pub fn trips(&self, id: LoopId, tests: &[Value]) -> f32 {
        let inst = |value| self.analysis.definitions.inst(self.function, value);
        let is_exchange =
            |&arg: &Value| inst(arg).is_some_and(|it| matches!(it.op, Op::Atomic(AtomicOp::CompareExchange, _)));
        if tests.iter().filter_map(|&test| inst(test)).any(|test| test.args.iter().any(is_exchange)) {
            return 1.0;
        }
        let step = |&value: &Value| match self.steps.of(id, value) {
            Step::Constant(step) if step != 0 && self.function.ty(value).is_int() => Some(step.unsigned_abs()),
            _ => None,
        };
        // Only some variants have the counters that stand for pointers, so those that the tests read come first.
        let tested = tests.iter().filter_map(|&test| inst(test)).flat_map(|test| &test.args).filter_map(step).min();
        let any = || self.function[self.analysis.flow.loops[id].header].params.iter().filter_map(step).min();
        TRIPS / tested.or_else(any).filter(|&step| step <= 16).unwrap_or(1) as f32
    }

    /// Whether each lane counts to a bound that it has loaded. Such lists, as a sparse matrix's rows, tend to differ widely.
    pub fn ends_list(&self, id: LoopId, test: Value) -> bool {
        let is_loaded = |bound: Value| self.sources[bound.index()] == Source::Data;
        // A bound that is loaded again on some paths has no step.
        let ends_reloaded =
            |[counter, bound]: [Value; 2]| self.steps.of(id, counter) == Step::Constant(1) && is_loaded(bound);
        !self.shape(test).is_uniform()
            && (self.counter_and_bound(id, test).is_some_and(|(_, bound)| is_loaded(bound))
                || self.compared(test).is_some_and(ends_reloaded))
    }

    /// A divergent loop runs until its slowest lane is done. This is by how much that is later than the average one.
    pub fn stragglers(&self, id: LoopId, tests: &[Value]) -> f32 {
        let spread = |&test: &Value| match self.counter_and_bound(id, test) {
            _ if self.shape(test).is_uniform() => 0.0,
            _ if self.ends_list(id, test) => 0.8,
            Some(_) if self.sources[test.index()] < Source::Data => 0.02,
            _ => 0.12,
        };
        1.0 + tests.iter().map(spread).fold(0.0, f32::max) * self.width.ilog2() as f32
    }

    /// With one lane, how many times as fast a loop gets when LLVM vectorises it. That takes a counted loop of one block
    /// that walks along memory, and passes only counters and integer reductions from round to round.
    pub fn gain_from_vectorising(&self, id: LoopId, tests: &[Value]) -> f32 {
        let (flow, function) = (&self.analysis.flow, self.function);
        let body: BlockId = flow.loops[id].header;
        let is_counted =
            matches!(*tests, [test] if matches!(self.counter_and_bound(id, test), Some((Step::Constant(_), _))));
        if self.width > 1 || !is_counted || flow.cfg.predecessors(flow.end(id)) != [body] {
            return 1.0;
        }
        let is_reduction = |param: Value, next| {
            use BinaryOp::*;
            let combines =
                |inst: &Inst| matches!(inst.op, Op::Binary(Add | And | Or | Xor | SMin | SMax | UMin | UMax));
            let users = function[body].insts.iter().filter(|inst| inst.args.contains(&param)).count();
            users == 1
                && self
                    .analysis
                    .definitions
                    .inst(function, next)
                    .is_some_and(|inst| combines(inst) && inst.args.contains(&param))
        };
        let mut carried = function[body].params.iter().zip(self.analysis.next_round(function, id));
        let is_simple = |inst: &Inst| match inst.op {
            Op::Load(_) | Op::Store(_) => {
                let (message, ..) = self.analysis.access(function, inst);
                message.count == 1
                    && matches!(self.steps.of(id, inst.args[0]), Step::Constant(step) if step.unsigned_abs() <= message.element.into())
            }
            op => op.is_pure(),
        };
        let is_vectorised = carried
            .all(|(&param, &next)| self.steps.of(id, param) != Step::Irregular || is_reduction(param, next))
            && function[body].insts.iter().all(is_simple);
        // A short loop spends most of its time before and after the vector part.
        let is_short =
            tests.iter().filter_map(|&test| function.bits(self.counter_and_bound(id, test)?.1)).any(|bound| bound < 64)
                || self.sources[tests[0].index()] == Source::Data;
        if is_vectorised && !is_short { self.isa.native_width().min(MOST_GAIN) as f32 } else { 1.0 }
    }
}
