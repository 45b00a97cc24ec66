//! Keeps the bits of a NaN whose sign is changed.
//!
//! LLVM makes `FAbs` and `FNeg` out of masks of a float's bits, but a GPU does them as arithmetic, which gives one NaN
//! for all. They stay arithmetic, which costs nothing, only where the result goes on to more arithmetic.

use cruller_llvm::ir::{self, Holder};
use inkwell::module::Module;
use smallvec::smallvec;

use crate::gen_ir::{BinaryOp, Conversion, Function, Op, Type, UnaryOp};

pub fn change_signs_as_bits(function: &mut Function) {
    let mut bits_matter = vec![false; function.value_count()];
    for block in function.blocks.iter().rev() {
        block.terminator.uses().for_each(|value| bits_matter[value.index()] = true);
        for inst in block.insts.iter().rev() {
            let shows_bits = match inst.op {
                Op::Select | Op::Unary(UnaryOp::FAbs | UnaryOp::FNeg) => bits_matter[inst.results[0].index()],
                Op::Binary(BinaryOp::CopySign) | Op::Convert(Conversion::Bits) => true,
                op => !op.is_pure(),
            };
            inst.args.iter().for_each(|arg| bits_matter[arg.index()] |= shows_bits);
        }
    }
    function.rewrite(|cursor, inst| {
        let Op::Unary(op @ (UnaryOp::FAbs | UnaryOp::FNeg)) = inst.op else { return None };
        let ty = cursor.ty(inst.args[0]);
        let int = Type::int(ty.bits()).filter(|_| bits_matter[inst.results[0].index()])?;
        let (bits, sign) = (cursor.convert(Conversion::Bits, inst.args[0], int), 1 << (ty.bits() - 1));
        let (mask_op, mask) = if op == UnaryOp::FAbs { (BinaryOp::And, !sign) } else { (BinaryOp::Xor, sign) };
        let changed = cursor.binary_with(mask_op, bits, mask);
        Some(smallvec![cursor.convert(Conversion::Bits, changed, ty)])
    });
}

/// Keeps the passes that `optimise` runs from turning the masks back into arithmetic.
pub fn keeping_masks<T>(module: &Module, optimise: impl FnOnce() -> T) -> T {
    const KEEP_MASKS: &str = "noimplicitfloat";
    ir::functions(module).for_each(|function| function.add_attribute(KEEP_MASKS));
    let result = optimise();
    // In code generation it would forbid wide accesses.
    ir::functions(module).for_each(|function| function.remove_attribute(Holder::Function, KEEP_MASKS));
    result
}
