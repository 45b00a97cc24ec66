//! Hides values from LLVM behind a function that it cannot see into, and that lowers to nothing.
//!
//! OpenCL gives `x / 0` and `INT_MIN / -1` some value, but LLVM may delete the code around them, so each divisor that
//! could be one of those is hidden. So is a private array with very many uses, until their addresses are in
//! canonical form: the instruction combiner walks all uses of the array again whenever it changes one.

use cruller_llvm::ir::{self, Opcode::*, Value};
use inkwell::module::Module;

use crate::emit::Builder;

/// The start of the functions' names.
pub const OPAQUE: &str = "__gen_opaque";

const MANY_USES: usize = 512;

pub fn hide_divisors(module: &Module) {
    let is_division = |value: &Value| matches!(value.opcode(), Some(LLVMSDiv | LLVMUDiv | LLVMSRem | LLVMURem));
    for division in instructions(module, is_division).into_iter().filter(|division| !is_safe(division.operand(1))) {
        division.set_operand(1, hide(module, division.operand(1), division));
    }
}

pub fn hide_busy_arrays(module: &Module) {
    for array in instructions(module, |value| value.is(LLVMAlloca) && value.users().nth(MANY_USES).is_some()) {
        let next = array.block().instructions().skip_while(|&value| value != array).find(|value| !value.is(LLVMAlloca));
        let hidden = hide(module, array, next.expect("a block ends with a terminator"));
        array.replace_uses(hidden);
        hidden.set_operand(0, array);
    }
}

/// Shows LLVM the arrays again, and the divisors that inlining has proved safe.
pub fn reveal(module: &Module) {
    for opaque in ir::functions(module).filter(|function| function.name().starts_with(OPAQUE)) {
        let is_done = |call: &Value| call.operand(0).is(LLVMAlloca) || is_safe(call.operand(0));
        for call in opaque.users().filter(is_done).collect::<Vec<_>>() {
            call.replace_uses(call.operand(0));
            call.erase();
        }
    }
}

fn instructions<'m>(module: &'m Module, wanted: impl Fn(&Value) -> bool) -> Vec<Value<'m>> {
    ir::defined_functions(module).flat_map(Value::instructions).filter(wanted).collect()
}

pub fn hide<'m>(module: &'m Module, value: Value, before: Value) -> Value<'m> {
    call_pure(module, &format!("{OPAQUE}.{}", value.ty()), &[value], value.ty(), before)
}

/// Calls a function that LLVM may move, merge and drop.
pub fn call_pure<'m>(module: &'m Module, name: &str, args: &[Value], result: ir::Type, before: Value) -> Value<'m> {
    let opaque = ir::declare(module, name, &Vec::from_iter(args.iter().map(|arg| arg.ty())), result);
    // A function that touches no memory may still return its argument, so alias analysis stays sound.
    ["memory", "nounwind", "willreturn", "speculatable"].into_iter().for_each(|name| opaque.add_attribute(name));
    let b = Builder::before(module, before);
    b.value(b.call(opaque.into(), &Vec::from_iter(args.iter().map(|&arg| arg.into()))))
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
