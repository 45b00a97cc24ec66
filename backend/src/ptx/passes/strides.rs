//! Unrolls loops that step by an amount known only at run time, as grid-stride loops do.
//!
//! A thread waits for each trip's loads before it starts the next, so with few threads such a loop is bound by the
//! latency of memory. LLVM and the driver leave it alone, as they cannot count its trips. Here a copy of the loop takes
//! several trips at once for as long as more than that many are left, and the loop itself takes the rest.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::gen_ir::{
    BinaryOp, Block, BlockId, Definitions, Edge, Function, Inst, Op, Predicate, Space, Terminator, Type, Value, Values,
};

const TRIPS: u32 = 8;
/// A longer body has enough to do while it waits, and its copies would need too many registers.
const MOST_INSTRUCTIONS: usize = 32;
const MOST_LOADED_VALUES: usize = 8;

/// A loop of one block that goes on while `counter + stride` is below `bound`.
struct Strided {
    block: BlockId,
    /// Which of the block's parameters it is.
    counter: usize,
    stride: Value,
    bound: Value,
    below: Predicate,
    /// What the block passes to itself.
    next: Values,
    /// What it computes anew in each trip, but always the same.
    fixed: FxHashSet<Value>,
}

pub fn unroll_strided_loops(function: &mut Function) {
    let definitions = Definitions::new(function);
    let loops = Vec::from_iter(function.block_ids().filter_map(|block| find(function, &definitions, block)));
    loops.into_iter().for_each(|strided| unroll(function, strided));
}

fn find(function: &Function, definitions: &Definitions, block: BlockId) -> Option<Strided> {
    use Predicate::*;
    let Terminator::Branch(condition, edges) = &function[block].terminator else { return None };
    let side = edges.iter().position(|edge| edge.to == block).filter(|&side| edges[1 - side].to != block)?;
    let test = definitions.inst(function, *condition)?;
    let Op::Compare(predicate) = test.op else { return None };
    let (below, stepped, bound) = match (predicate, side) {
        (SLt, 0) | (SGe, 1) => (SLt, test.args[0], test.args[1]),
        (SGt, 0) | (SLe, 1) => (SLt, test.args[1], test.args[0]),
        (ULt, 0) | (UGe, 1) => (ULt, test.args[0], test.args[1]),
        (UGt, 0) | (ULe, 1) => (ULt, test.args[1], test.args[0]),
        _ => return None,
    };
    let next = edges[side].args.clone();
    let counter = next.iter().position(|&value| value == stepped)?;
    let step = definitions.inst(function, stepped).filter(|inst| inst.op == Op::Binary(BinaryOp::Add))?;
    let stride = step.args[1 - step.args.iter().position(|&arg| arg == function[block].params[counter])?];
    let mut fixed = FxHashSet::default();
    let is_fixed = |fixed: &FxHashSet<Value>, value| definitions.block(value) != Some(block) || fixed.contains(&value);
    for inst in function[block].insts.iter().filter(|inst| inst.op.is_pure()) {
        if inst.args.iter().all(|&arg| is_fixed(&fixed, arg)) {
            fixed.insert(inst.results[0]);
        }
    }
    let suits = is_fixed(&fixed, stride) && is_fixed(&fixed, bound) && function.bits(stride).is_none();
    (suits && waits_for_loads(function, &function[block])).then_some(Strided {
        block,
        counter,
        stride,
        bound,
        below,
        next,
        fixed,
    })
}

fn waits_for_loads(function: &Function, block: &Block) -> bool {
    let body = &block.insts;
    let is_plain = |inst: &Inst| match inst.op {
        Op::Load(flags) | Op::Store(flags) => !flags.volatile,
        op => op.is_pure() || op.is_probe(),
    };
    let is_far = |inst: &&Inst| {
        matches!(inst.op, Op::Load(_))
            && matches!(function.ty(inst.args[0]).space(), Some(Space::Global | Space::Constant))
    };
    let loaded: usize = body.iter().filter(is_far).map(|inst| inst.results.len()).sum();
    block.size() <= MOST_INSTRUCTIONS && body.iter().all(is_plain) && (1..=MOST_LOADED_VALUES).contains(&loaded)
}

fn unroll(function: &mut Function, Strided { block, counter, stride, bound, below, next, fixed }: Strided) {
    let (check, copies) = (function.add_block(), function.add_block());
    let is_fixed = |inst: &mut Inst| inst.results.first().is_some_and(|result| fixed.contains(result));
    function[check].insts = function[block].insts.extract_if(.., is_fixed).collect();
    let original = function[block].clone();
    for from in function.block_ids().filter(|&from| from != block) {
        function[from]
            .terminator
            .edges_mut()
            .iter_mut()
            .filter(|edge| edge.to == block)
            .for_each(|edge| edge.to = check);
    }
    let params = Values::from_iter(original.params.iter().map(|&param| function.add_param(check, function.ty(param))));

    // More than `TRIPS` trips are left if that many strides stay below the bound. This form cannot overflow, and fails
    // for a negative stride.
    let (at, ty, loc) = (params[counter], function.ty(stride), original.loc);
    let shift = function.constant(ty, TRIPS.ilog2().into());
    let mut push = |op, args: &[Value], ty| function.push(check, op, args, ty, loc);
    let left = push(Op::Binary(BinaryOp::Sub), &[bound, at], ty);
    let share = push(Op::Binary(BinaryOp::LShr), &[left, shift], ty);
    let tests = [(below, [at, bound]), (Predicate::ULt, [stride, share])];
    let tests = tests.map(|(predicate, args)| push(Op::Compare(predicate), &args, Type::Bool));
    let has_room = push(Op::Binary(BinaryOp::And), &tests, Type::Bool);
    let edges = [Edge { to: copies, args: Values::new() }, Edge { to: block, args: params.clone() }];
    function[check].terminator = Terminator::Branch(has_room, edges);

    let args = (0..TRIPS).fold(params, |values, _| {
        let mut renamed = FxHashMap::from_iter(original.params.iter().copied().zip(values));
        let rename = |renamed: &FxHashMap<Value, Value>, values: &[Value]| {
            Values::from_iter(values.iter().map(|value| *renamed.get(value).unwrap_or(value)))
        };
        for inst in &original.insts {
            let types = Vec::from_iter(inst.results.iter().map(|&result| function.ty(result)));
            let results = function.push_many(copies, inst.op, &rename(&renamed, &inst.args), &types, inst.loc);
            renamed.extend(inst.results.iter().copied().zip(results));
        }
        rename(&renamed, &next)
    });
    function[copies].terminator = Terminator::Jump(Edge { to: check, args });
}
