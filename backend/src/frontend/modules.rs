//! Reads, verifies and links modules of portable IR. LLVM's passes may crash on a module that has not been verified.

use cruller_llvm::{bitcode, ir};
use inkwell::context::Context;
use inkwell::module::{Linkage, Module};

use super::marks;
use crate::Error;
use crate::diagnostics::{BuildError, place_of, source_name};

/// Reads bitcode or text from another tool, and checks that it is sound and made for a 64-bit OpenCL target.
pub fn read_foreign<'ctx>(context: &'ctx Context, bytes: &[u8]) -> Result<Module<'ctx>, Error> {
    if bytes.is_empty() {
        return Err(Error::Invalid("the LLVM input is empty".into()));
    }
    let module =
        bitcode::read(context, bytes).map_err(|error| Error::in_input(error).during("cannot read the LLVM input"))?;
    verify(&module).map_err(|cause| Error::Invalid(format!("the LLVM input is not valid: {cause}")))?;
    let triple = module.get_triple().as_str().to_string_lossy().into_owned();
    if !matches!(triple.split('-').next(), Some("spir64" | "spirv64")) {
        return Err(Error::Unsupported(format!(
            "the LLVM input is for the target '{triple}', and must be for 'spir64'"
        )));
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

/// Some of clang's builtins give invalid IR for OpenCL's types, such as its `long long` of 128 bits.
pub(super) fn verify_clangs(module: &Module) -> Result<(), BuildError> {
    verify(module).map_err(|cause| {
        let broken =
            module.get_functions().find(|function| function.count_basic_blocks() > 0 && !function.verify(false));
        let broken = broken.and_then(|function| ir::find_function(module, &function.get_name().to_string_lossy()));
        let subject = broken.map_or("the program".into(), |function| format!("'{}'", source_name(&function.name())));
        let message =
            format!("clang made invalid code for {subject}, which may use a builtin that OpenCL lacks: {cause}");
        BuildError::At(broken.and_then(place_of), Error::Unsupported(message))
    })
}

/// The error is the start of the verifier's report.
pub fn verify(module: &Module) -> Result<(), String> {
    const SHOWN_LINES: usize = 3;
    module.verify().map_err(|report| Vec::from_iter(report.to_string_lossy().lines().take(SHOWN_LINES)).join("\n"))
}

/// One input of a link.
#[derive(Clone, Copy)]
pub struct Piece<'a> {
    pub bitcode: &'a [u8],
    /// Whether the application gave it as a binary or as LLVM input.
    pub is_binary: bool,
}

/// Joins pieces of bitcode into one module.
pub fn link<'ctx>(context: &'ctx Context, pieces: &[Piece]) -> Result<Module<'ctx>, Error> {
    let read = |piece: &Piece| -> Result<Module<'ctx>, Error> {
        let module = bitcode::read(context, piece.bitcode).map_err(Error::in_input)?;
        if piece.is_binary {
            verify(&module).map_err(|cause| Error::Invalid(format!("the binary's code is not valid: {cause}")))?;
            marks::note_binary(&module);
        }
        Ok(module)
    };
    let (first, rest) = pieces.split_first().ok_or_else(|| Error::Invalid("there is nothing to link".into()))?;
    let linked = read(first)?;
    for piece in rest {
        bitcode::merge(&linked, read(piece)?).map_err(Error::in_input)?;
    }
    verify(&linked).map_err(|cause| Error::Invalid(format!("the linked code is not valid: {cause}")))?;
    Ok(linked)
}
