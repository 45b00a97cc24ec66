//! Unrolls loops in which each work-item walks along its own row of memory.
//!
//! One round of such a loop gathers an element from each lane's row. Several rounds together read a short vector
//! from each, which `neighbours` merges into one message. The unrolled copy runs while enough rounds are left, and
//! the original loop runs the rest.

use rustc_hash::FxHashMap;

use crate::cpu::analysis::Analysis;
use crate::cpu::analysis::access::Method;
use crate::cpu::analysis::steps::{Step, Steps};
use crate::gen_ir::analysis::cfg::LoopId;
use crate::gen_ir::{BinaryOp, BlockId, Cursor, Edge, Function, Inst, Op, Predicate, Terminator, Type, Value};

/// The most instructions in an unrolled loop.
const SIZE_LIMIT: usize = 640;
/// A cache line, and the most values in a message.
const WALK_BYTES: u32 = 64;
const WALK_VALUES: u32 = 16;

/// Returns whether any loop was unrolled, after which the function is no longer in canonical form.
pub fn unroll_walks(function: &mut Function, analysis: &Analysis) -> bool {
    let loops = (0..analysis.flow.loops.all.len()).map(LoopId::new);
    let steps = Steps::new(function, analysis);
    let walks: Vec<Walk> = loops.filter_map(|id| Walk::find(function, analysis, &steps, id)).collect();
    walks.iter().for_each(|walk| walk.unroll(function));
    !walks.is_empty()
}

/// A loop of one block that goes on while `counter + lead` compares with `bound` by `predicate`.
struct Walk {
    preheader: BlockId,
    body: BlockId,
    /// Which of the body's edges goes round again.
    again: usize,
    /// The index of a parameter that grows by `step` in each round.
    counter: usize,
    step: u64,
    lead: u64,
    predicate: Predicate,
    bound: Value,
    rounds: u32,
}

impl Walk {
    fn find(function: &Function, analysis: &Analysis, steps: &Steps, id: LoopId) -> Option<Walk> {
        use Predicate::*;
        let (body, end) = (analysis.flow.loops[id].header, analysis.flow.end(id));
        let Terminator::Branch(condition, edges) = &function[body].terminator else { return None };
        let again =
            edges.iter().position(|edge| edge.to == end).filter(|_| analysis.flow.cfg.predecessors(end) == [body])?;
        let &Inst { op: Op::Compare(predicate), ref args, .. } = analysis.definitions.inst(function, *condition)?
        else {
            return None;
        };
        let predicate = match (again, predicate) {
            (0, SLt | SLe | ULt | ULe | Ne) => predicate,
            (1, SGe) => SLt,
            (1, SGt) => SLe,
            (1, UGe) => ULt,
            (1, UGt) => ULe,
            (1, Eq) => Ne,
            _ => return None,
        };
        let (counted, lead) = analysis.plus_constant(function, args[0]).unwrap_or((args[0], 0));
        let counter = function[body]
            .params
            .iter()
            .position(|&param| param == counted && function.ty(param).bits() >= 32 && function.ty(param).is_int())?;
        let (from, step) = analysis.plus_constant(function, edges[again].args[counter])?;
        let step = Some(step).filter(|step| from == counted && (1..=1024).contains(step))?;
        let bound = Some(args[1]).filter(|&bound| analysis.definitions.block(bound) != Some(body))?;
        let walking = |inst: &Inst| {
            let (Op::Load(_) | Op::Store(_)) = inst.op else { return None };
            let (message, _, method) = analysis.access(function, inst);
            let scattered = method == Method::Scattered;
            let bytes = message.element * message.count;
            let walks = scattered && steps.of(id, inst.args[0]) == Step::Constant(bytes.into());
            walks.then(|| (WALK_BYTES / bytes).min(WALK_VALUES / message.count))
        };
        let rounds =
            function[body].insts.iter().filter_map(walking).min()?.min((SIZE_LIMIT / function[body].size()) as u32);
        let rounds = 1 << rounds.checked_ilog2().filter(|&power| power > 0)?;
        Some(Walk {
            preheader: analysis.flow.preheader(id),
            body,
            again,
            counter,
            step,
            lead,
            predicate,
            bound,
            rounds,
        })
    }

    fn unroll(&self, function: &mut Function) {
        let original = function[self.body].clone();
        let [header, unrolled] = [(); 2].map(|()| function.add_block());
        let params: Vec<Value> =
            original.params.iter().map(|&param| function.add_param(header, function.ty(param))).collect();
        function[self.preheader].terminator.edges_mut()[0].to = header;

        let mut cursor = Cursor { function, block: header, loc: original.loc };
        let compared = cursor.binary_with(BinaryOp::Add, params[self.counter], self.lead);
        let goes_on = cursor.op(Op::Compare(self.predicate), &[compared, self.bound], Type::Bool);
        let left = cursor.binary(BinaryOp::Sub, self.bound, compared);
        let needed = cursor.constant(cursor.ty(left), u64::from(self.rounds - 2) * self.step);
        let enough = cursor.op(Op::Compare(Predicate::UGt), &[left, needed], Type::Bool);
        let condition = cursor.binary(BinaryOp::And, goes_on, enough);
        let rest = cursor.function.add_block();
        cursor.function[rest].terminator = Terminator::Jump(Edge { to: self.body, args: params[..].into() });
        cursor.function[rest].rare = true;
        cursor.function[header].terminator =
            Terminator::Branch(condition, [unrolled, rest].map(|to| Edge { to, args: Default::default() }));

        cursor.block = unrolled;
        let (mut state, mut terminator) = (params.clone(), original.terminator.clone());
        for round in 1..=self.rounds {
            let mut names: FxHashMap<Value, Value> = original.params.iter().copied().zip(state).collect();
            for inst in &original.insts {
                let args: Vec<Value> = inst.args.iter().map(|arg| *names.get(arg).unwrap_or(arg)).collect();
                let types: Vec<Type> = inst.results.iter().map(|&result| cursor.ty(result)).collect();
                cursor.loc = inst.loc;
                names.extend(inst.results.iter().copied().zip(cursor.op_many(inst.op, &args, &types)));
            }
            terminator = original.terminator.clone();
            terminator.map_uses(|value| *names.get(&value).unwrap_or(&value));
            let next = &mut terminator.edges_mut()[self.again];
            next.args[self.counter] =
                cursor.binary_with(BinaryOp::Add, params[self.counter], u64::from(round) * self.step);
            next.to = header;
            state = next.args.to_vec();
        }
        function[unrolled].terminator = terminator;
    }
}
