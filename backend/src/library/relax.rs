//! Sends calls that were compiled with relaxed math to the library's quicker `__relaxed_NAME`, where it has one.
//!
//! The calls' own flags decide, not the build options, because a program may be linked from strict and relaxed parts.

use std::iter;

use cruller_builtins::Signature;
use inkwell::llvm_sys::LLVMFastMathApproxFunc;
use inkwell::llvm_sys::core::{LLVMCanValueUseFastMathFlags, LLVMGetFastMathFlags, LLVMIsACallInst};
use inkwell::module::Module;
use inkwell::values::{AsValueRef, BasicValue, BasicValueUse, FunctionValue};

use super::{is_defined, resolve::resolve};

pub fn rename(module: &Module) {
    for function in module.get_functions().filter(|&function| !is_defined(function) && is_relaxed(function)) {
        if let Some(symbol) = relaxed_symbol(&function.get_name().to_string_lossy()) {
            function.as_global_value().set_name(&symbol);
        }
    }
}

fn is_relaxed(function: FunctionValue) -> bool {
    iter::successors(function.as_global_value().get_first_use(), |usage| usage.get_next_use()).all(is_relaxed_call)
}

fn is_relaxed_call(usage: BasicValueUse) -> bool {
    let user = usage.get_user().as_value_ref();
    // SAFETY: `user` is a live value, and each call is made only once the one before has shown that it applies.
    unsafe {
        !LLVMIsACallInst(user).is_null()
            && LLVMCanValueUseFastMathFlags(user) != 0
            && LLVMGetFastMathFlags(user) & LLVMFastMathApproxFunc != 0
    }
}

fn relaxed_symbol(symbol: &str) -> Option<String> {
    let name = Signature::parse(symbol)?.name;
    let params = symbol.strip_prefix(&format!("_Z{}{name}", name.len()))?;
    let name = format!("__relaxed_{name}");
    let symbol = format!("_Z{}{name}{params}", name.len());
    resolve(&symbol).map(|_| symbol)
}
