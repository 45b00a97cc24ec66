//! Replaces each use of an alias with what it names, so that later passes meet only functions and variables.
//!
//! An alias of a kernel becomes a copy of it, as it is a kernel that the application can ask for.

use cruller_llvm::ir;
use inkwell::module::Module;

use crate::diagnostics::KERNEL_BODY_PREFIX;

pub fn resolve(module: &Module) {
    for alias in ir::aliases(module) {
        let (name, target) = (alias.name().into_owned(), alias.aliasee());
        let kernel = Some(target).filter(|target| target.is_function() && target.is_kernel());
        let body_of = |kernel: &str| ir::find_function(module, &format!("{KERNEL_BODY_PREFIX}{kernel}"));
        // clang sends a call of a kernel to the function that holds its body, so calls of the alias go there too.
        let body = kernel.and_then(|kernel| body_of(&kernel.name()));
        if let Some((declaration, body)) = body_of(&name).zip(body) {
            declaration.replace_uses(body);
        }
        alias.replace_uses(body.unwrap_or(target));
        alias.erase_alias();
        if let Some(kernel) = kernel {
            kernel.clone_function().rename(&name);
        }
    }
}
