//! Sends calls that were compiled with relaxed math to the library's quicker `__relaxed_NAME`, where it has one, and
//! tells square roots that need not be correctly rounded from the library's own.
//!
//! The calls' own flags decide, not the build options, because a program may be linked from strict and relaxed parts.

use cruller_builtins::Signature;
use cruller_llvm::ir::{self, Opcode, Value};
use inkwell::module::Module;

use super::resolve::{mangle, resolve};
use crate::emit::Builder;

pub fn rename(module: &Module) {
    let is_relaxed = |function: &Value| {
        let may_relax = |call: Value| call.may_approximate() && (!is_root(function) || may_be_inexact(call));
        !function.is_defined() && function.users().all(may_relax)
    };
    for function in ir::functions(module).filter(is_relaxed) {
        if let Some(symbol) = relaxed_symbol(&function.name()) {
            function.rename(&symbol);
        }
    }
}

/// Turns calls of `sqrt` that clang has marked with `fpmath` into LLVM's own instruction, which keeps the mark.
pub fn mark_roots(module: &Module) {
    for root in Vec::from_iter(ir::functions(module).filter(|function| !function.is_defined() && is_root(function))) {
        let fits = |call: &Value| {
            may_be_inexact(*call) && call.callee() == root && call.arguments().map(Value::ty).eq([call.ty()])
        };
        for call in Vec::from_iter(root.users().filter(fits)) {
            let b = Builder::before(module, call);
            let marked = b.annotate(
                b.apply("llvm.sqrt", &[call.operand(0).into()]),
                "fpmath",
                b.metadata(&[call.metadata("fpmath")[0].into()]),
            );
            call.replace_uses(b.value(marked));
            call.erase();
        }
    }
}

fn is_root(function: &Value) -> bool {
    function.name().starts_with(&mangle("sqrt", ""))
}

fn may_be_inexact(call: Value) -> bool {
    call.is(Opcode::LLVMCall) && !call.metadata("fpmath").is_empty()
}

fn relaxed_symbol(symbol: &str) -> Option<String> {
    let name = Signature::parse(symbol)?.name;
    let params = symbol.strip_prefix(&mangle(name, ""))?;
    let symbol = mangle(&format!("__relaxed_{name}"), params);
    resolve(&symbol).map(|_| symbol)
}
