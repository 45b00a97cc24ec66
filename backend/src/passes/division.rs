//! Keeps integer division from being undefined.
//!
//! OpenCL gives `x / 0` and `INT_MIN / -1` some value, but LLVM may delete the code around them. So each divisor that
//! could be one of those passes through a function that LLVM cannot see into, and that lowers to nothing.

use cruller_llvm::ir::{self, Builder, Opcode::*, Value};
use inkwell::module::Module;

/// The start of the opaque functions' names.
pub const DIVISOR: &str = "__gen_divisor";

pub fn guard(module: &Module) {
    let is_division = |value: &Value| matches!(value.opcode(), Some(LLVMSDiv | LLVMUDiv | LLVMSRem | LLVMURem));
    let divisions: Vec<_> = ir::defined_functions(module).flat_map(Value::instructions).filter(is_division).collect();
    for division in divisions.into_iter().filter(|division| !is_safe(division.operand(1))) {
        let opaque = ir::declare_unary(module, &format!("{DIVISOR}.{}", division.ty()), division.ty());
        ["memory", "nounwind", "willreturn", "speculatable"].into_iter().for_each(|name| opaque.add_attribute(name));
        division.set_operand(1, Builder::before(division).call(opaque, &[division.operand(1)]));
    }
}

/// Shows LLVM the divisors that inlining has proved safe.
pub fn release(module: &Module) {
    for opaque in ir::functions(module).filter(|function| function.name().starts_with(DIVISOR)) {
        for call in opaque.users().filter(|call| is_safe(call.operand(0))).collect::<Vec<_>>() {
            call.replace_uses(call.operand(0));
            call.erase();
        }
    }
}

fn is_safe(divisor: Value) -> bool {
    // OpenCL takes shift counts modulo the width, so `1 << n` is never zero.
    if divisor.is(LLVMShl) {
        return divisor.operand(0).integer() == Some(1);
    }
    let is_safe_scalar = |scalar: Value| scalar.integer().is_some_and(|value| value != 0 && value != -1);
    match divisor.ty().member_count() {
        Some(lanes) => divisor.is_constant() && (0..lanes).all(|i| divisor.member(i).is_some_and(is_safe_scalar)),
        None => is_safe_scalar(divisor),
    }
}
