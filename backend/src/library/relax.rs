//! Sends calls that were compiled with relaxed math to the library's quicker `__relaxed_NAME`, where it has one.
//!
//! The calls' own flags decide, not the build options, because a program may be linked from strict and relaxed parts.

use cruller_builtins::Signature;
use cruller_llvm::ir::{self, Value};
use inkwell::module::Module;

use super::resolve::{mangle, resolve};

pub fn rename(module: &Module) {
    let is_relaxed = |function: &Value| !function.is_defined() && function.users().all(Value::may_approximate);
    for function in ir::functions(module).filter(is_relaxed) {
        if let Some(symbol) = relaxed_symbol(&function.name()) {
            function.rename(&symbol);
        }
    }
}

fn relaxed_symbol(symbol: &str) -> Option<String> {
    let name = Signature::parse(symbol)?.name;
    let params = symbol.strip_prefix(&mangle(name, ""))?;
    let symbol = mangle(&format!("__relaxed_{name}"), params);
    resolve(&symbol).map(|_| symbol)
}
