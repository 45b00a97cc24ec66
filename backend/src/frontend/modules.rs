//! Reads and links modules of portable IR.

use cruller_llvm::bitcode;
use inkwell::context::Context;
use inkwell::module::{Linkage, Module};

/// Reads bitcode or text from another tool, and checks that it is sound and made for a 64-bit OpenCL target.
pub fn read_foreign<'ctx>(context: &'ctx Context, bytes: &[u8]) -> Result<Module<'ctx>, String> {
    if bytes.is_empty() {
        return Err("the LLVM input is empty".into());
    }
    let module = bitcode::read(context, bytes).map_err(|error| format!("cannot read the LLVM input: {error}"))?;
    module.verify().map_err(|error| format!("the LLVM input is not valid: {}", error.to_string().trim_end()))?;
    let triple = module.get_triple().as_str().to_string_lossy().into_owned();
    if !matches!(triple.split('-').next(), Some("spir64" | "spirv64")) {
        return Err(format!("the LLVM input is for the target '{triple}', and must be for 'spir64'"));
    }
    keep_inline_definitions(&module);
    Ok(module)
}

/// C lets a plain `inline` function count on a definition elsewhere. OpenCL programs never give one.
pub(super) fn keep_inline_definitions(module: &Module) {
    for function in module.get_functions().filter(|function| function.get_linkage() == Linkage::AvailableExternally) {
        function.set_linkage(Linkage::WeakODR);
    }
}

/// Joins pieces of bitcode into one module.
pub fn link<'ctx>(context: &'ctx Context, pieces: &[&[u8]]) -> Result<Module<'ctx>, String> {
    let (first, rest) = pieces.split_first().ok_or("there is nothing to link")?;
    let linked = bitcode::read(context, first)?;
    for piece in rest {
        bitcode::merge(&linked, bitcode::read(context, piece)?)?;
    }
    Ok(linked)
}
