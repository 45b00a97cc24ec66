//! Lowers calls: of the program's own functions, and of the `__gen_*` operations that `builtins/cl/gen.h` declares.

use cruller_llvm::ir;
use smallvec::smallvec;

use crate::Error;
use crate::diagnostics::source_name;
use crate::gen_ir::{
    BinaryOp, Clock, Op, Scope, Space, Special, SubGroupOp, TernaryOp, Type, UnaryOp, Values, signature,
};
use crate::llvm_passes::notes::NOTE;
use crate::llvm_passes::opaque::OPAQUE;
use crate::lower::body::Body;
use crate::lower::{Result, parts};

/// 8 bytes for each sub-group of the largest work-group.
const GROUP_SCRATCH_BYTES: u64 = 8 * 1024;

impl<'m> Body<'_, 'm, '_> {
    pub fn call(&mut self, inst: ir::Value<'m>) -> Result<Values> {
        let callee = inst.callee();
        if !callee.is_function() {
            return Err(Error::Unsupported("calls through pointers are not supported".into()));
        }
        if let Some(&id) = self.shared.functions.get(&callee) {
            return self.apply(inst, Op::Call(id));
        }
        let symbol = callee.name();
        if symbol.starts_with("llvm.sqrt.") && super::quick::may_be_quick(inst) {
            return self.quick_root(inst);
        }
        if let Some(intrinsic) = symbol.strip_prefix("llvm.") {
            return self.intrinsic(inst, intrinsic);
        }
        if let Some(name) = symbol.strip_prefix(NOTE).filter(|_| self.is_checked()) {
            return self.note(inst, name);
        }
        let name = source_name(&symbol);
        let undefined = || match symbol == name {
            true => Error::Invalid(format!("undefined function '{name}'")),
            false => Error::Invalid(format!("undefined function '{name}', as the overload {symbol}")),
        };
        match name {
            "__gen_printf" => self.printf(inst),
            "__translate_sampler_initializer" | "__gen_sampler" | "__gen_image" => self.get(inst.operand(0)),
            "__gen_pipe_to_read" | "__gen_pipe_to_write" | "__gen_reservation" => self.get(inst.operand(0)),
            _ if name.starts_with(OPAQUE) => self.get(inst.operand(0)),
            "__gen_group_scratch" => Ok(smallvec![self.local(callee, GROUP_SCRATCH_BYTES, 8)?]),
            "__gen_is_private" => self.in_space(inst, Space::Private),
            "__gen_is_local" => self.in_space(inst, Space::Local),
            _ => {
                let is_float = parts::scalar(inst.ty()).is_some_and(Type::is_float);
                let op =
                    name.strip_prefix("__gen_").and_then(|name| operation(name, is_float)).ok_or_else(undefined)?;
                self.apply(inst, op)
            }
        }
    }

    /// One instruction, which takes the parts of all arguments.
    pub fn apply(&mut self, inst: ir::Value<'m>, op: Op) -> Result<Values> {
        let mut args = Values::new();
        for argument in inst.arguments() {
            args.extend(self.get(argument)?);
        }
        let (types, results) = (args.iter().map(|&arg| self.at.ty(arg)).collect::<Vec<_>>(), parts::types(inst.ty())?);
        // A program may declare one of the reserved names itself.
        if !signature::accepts(op, &types, &results) || op == Op::Barrier && self.locals.is_none() {
            return Err(Error::Invalid(format!("'{}' cannot be called in this way", inst.callee().name())));
        }
        Ok(self.at.op_many(op, &args, &results))
    }

    fn in_space(&mut self, inst: ir::Value<'m>, space: Space) -> Result<Values> {
        let pointer = self.scalar(inst.operand(0))?;
        match self.at.ty(pointer) {
            Type::Ptr(known) if known != Space::Generic => {
                Ok(smallvec![self.at.constant(Type::Bool, (known == space).into())])
            }
            _ => self.apply(inst, Op::InSpace(space)),
        }
    }
}

fn operation(name: &str, is_float: bool) -> Option<Op> {
    if let Some((family, combiner)) = name.split_once('_').filter(|(family, _)| matches!(*family, "reduce" | "scan")) {
        let combiner = match combiner {
            "add" if is_float => BinaryOp::FAdd,
            "add" => BinaryOp::Add,
            "mul" if is_float => BinaryOp::FMul,
            "mul" => BinaryOp::Mul,
            "and" => BinaryOp::And,
            "or" => BinaryOp::Or,
            "xor" => BinaryOp::Xor,
            "smin" => BinaryOp::SMin,
            "smax" => BinaryOp::SMax,
            "umin" => BinaryOp::UMin,
            "umax" => BinaryOp::UMax,
            "fmin" => BinaryOp::FMin,
            "fmax" => BinaryOp::FMax,
            _ => return None,
        };
        return Some(Op::SubGroup(if family == "scan" {
            SubGroupOp::Scan(combiner)
        } else {
            SubGroupOp::Reduce(combiner)
        }));
    }
    Some(match name {
        "rsqrt" => Op::Unary(UnaryOp::Rsqrt),
        "exp2_or" => Op::Binary(BinaryOp::Exp2Or),
        "log2_or" => Op::Binary(BinaryOp::Log2Or),
        "sin_or" => Op::Binary(BinaryOp::SinOr),
        "sqrt_or" => Op::Binary(BinaryOp::SqrtOr),
        "estimate_or" => Op::Binary(BinaryOp::EstimateOr),
        "filter_or" => Op::FilterOr,
        "divide_or" => Op::Ternary(TernaryOp::DivideOr),
        "smul_hi" => Op::Binary(BinaryOp::SMulHi),
        "umul_hi" => Op::Binary(BinaryOp::UMulHi),
        "dot_signed" => Op::Binary(BinaryOp::DotSigned),
        "dot_unsigned" => Op::Binary(BinaryOp::DotUnsigned),
        "dot_mixed" => Op::Binary(BinaryOp::DotMixed),
        "barrier" => Op::Barrier,
        "sub_group_barrier" => Op::SubGroup(SubGroupOp::Barrier),
        "fence_work_group" => Op::Fence(Scope::WorkGroup),
        "fence_system" => Op::Fence(Scope::System),
        "clock_work_group" => Op::Clock(Clock::WorkGroup),
        "clock_device" => Op::Clock(Clock::Device),
        "ballot" => Op::SubGroup(SubGroupOp::Ballot),
        "shuffle" => Op::SubGroup(SubGroupOp::Shuffle),
        _ => Op::Special(special(name)?),
    })
}

fn special(name: &str) -> Option<Special> {
    let stem = name.trim_end_matches(['0', '1', '2']);
    Some(match (stem, name[stem.len()..].parse().ok()) {
        ("global_id", Some(dimension)) => Special::GlobalId(dimension),
        ("local_id", Some(dimension)) => Special::LocalId(dimension),
        ("group_id", Some(dimension)) => Special::GroupId(dimension),
        ("global_size", Some(dimension)) => Special::GlobalSize(dimension),
        ("global_offset", Some(dimension)) => Special::GlobalOffset(dimension),
        ("local_size", Some(dimension)) => Special::LocalSize(dimension),
        ("enqueued_local_size", Some(dimension)) => Special::EnqueuedLocalSize(dimension),
        ("group_count", Some(dimension)) => Special::GroupCount(dimension),
        ("work_dim", None) => Special::WorkDim,
        ("sub_group_width", None) => Special::SubGroupWidth,
        ("sub_group_id", None) => Special::SubGroupId,
        ("lane", None) => Special::Lane,
        ("has_fma", None) => Special::HasFma,
        _ => return None,
    })
}
