//! Guesses at what instructions cost, by which the time of a section is shared among its lines.

use crate::gen_ir::{BinaryOp, Function, Inst, Op, Space, Type, UnaryOp};

/// What steps a loop or finds an address mostly runs beside the work that it serves.
pub const CONTROL: f32 = 0.25;

/// A call's weight is without its callee's.
pub fn weight(function: &Function, inst: &Inst) -> f32 {
    use BinaryOp::*;
    let is_float = inst.results.first().is_some_and(|&result| Type::is_float(function.ty(result)));
    let is_near = || matches!(function.ty(inst.args[0]).space(), Some(Space::Private | Space::Local));
    match inst.op {
        Op::Load(_) => inst.results.len() as f32 * if is_near() { 2.0 } else { 6.0 },
        Op::Store(_) => (inst.args.len() - 1) as f32 * if is_near() { 1.0 } else { 3.0 },
        Op::Atomic(..) | Op::FilterOr | Op::Clock(_) => 30.0,
        Op::Printf { .. } => 200.0,
        Op::Barrier | Op::Fence(_) | Op::SubGroup(_) | Op::Call(_) => 8.0,
        Op::Binary(SDiv | UDiv | SRem | URem) if function.bits(inst.args[1]).is_some() => 8.0,
        Op::Binary(SDiv | UDiv | SRem | URem) => 30.0,
        Op::Binary(FDiv | QuickDiv) | Op::Unary(UnaryOp::Sqrt | UnaryOp::QuickSqrt | UnaryOp::Rsqrt) => 16.0,
        Op::Binary(Mul | SMulHi | UMulHi) => 4.0,
        Op::Binary(Add | Sub) if function.bits(inst.args[1]).is_some() => CONTROL,
        Op::Unary(_) | Op::Binary(_) | Op::Ternary(_) | Op::Convert(_) if is_float => 4.0,
        Op::Unary(_) | Op::Binary(_) | Op::Ternary(_) | Op::Select => 1.0,
        _ => CONTROL,
    }
}
