//! Cuts a module into one module for each function that it exports.
//!
//! LLVM's linker does the cutting: once every definition is `linkonce_odr`, linking into an empty module copies only
//! the one function that is made external again, and what that refers to.

use std::{iter, ptr, slice};

use llvm_sys::LLVMLinkage::{LLVMExternalLinkage, LLVMLinkOnceODRLinkage};
use llvm_sys::bit_reader::LLVMGetBitcodeModuleInContext2;
use llvm_sys::bit_writer::LLVMWriteBitcodeToMemoryBuffer;
use llvm_sys::core::*;
use llvm_sys::linker::LLVMLinkModules2;
use llvm_sys::prelude::*;

use crate::Result;

// Only this script uses the shared library; the runtime links LLVM statically.
#[link(name = "LLVM-22")]
unsafe extern "C" {}

/// Gives each exported function's symbol and bitcode.
pub fn pieces(bitcode: &[u8]) -> Result<Vec<(String, Vec<u8>)>> {
    let mut symbols = Vec::new();
    select(bitcode, |symbol| {
        symbols.push(symbol.to_owned());
        false
    })?;
    symbols.into_iter().map(|symbol| select(bitcode, |other| other == symbol).map(|piece| (symbol, piece))).collect()
}

/// Offers each exported function to `keep`, and gives a module with those that it accepts.
fn select(bitcode: &[u8], mut keep: impl FnMut(&str) -> bool) -> Result<Vec<u8>> {
    // SAFETY: every handle comes from the context made here, and is used before that ends. The lazily read module owns
    // its buffer, which borrows `bitcode`, and linking consumes the module.
    unsafe {
        let context = LLVMContextCreate();
        let input = LLVMCreateMemoryBufferWithMemoryRange(bitcode.as_ptr().cast(), bitcode.len(), c"".as_ptr(), 0);
        let mut source = ptr::null_mut();
        if LLVMGetBitcodeModuleInContext2(context, input, &mut source) != 0 {
            return Err("LLVM cannot read clang's bitcode".into());
        }
        let present = |value: LLVMValueRef| (!value.is_null()).then_some(value);
        for function in iter::successors(present(LLVMGetFirstFunction(source)), |&f| present(LLVMGetNextFunction(f))) {
            if LLVMIsDeclaration(function) == 0 && LLVMGetLinkage(function) == LLVMExternalLinkage {
                let mut length = 0;
                let name = LLVMGetValueName2(function, &mut length);
                if !keep(str::from_utf8(slice::from_raw_parts(name.cast(), length))?) {
                    LLVMSetLinkage(function, LLVMLinkOnceODRLinkage);
                }
            }
        }
        let piece = LLVMModuleCreateWithNameInContext(c"".as_ptr(), context);
        if LLVMLinkModules2(piece, source) != 0 {
            return Err("LLVM cannot copy a function".into());
        }
        let output = LLVMWriteBitcodeToMemoryBuffer(piece);
        let bytes = slice::from_raw_parts(LLVMGetBufferStart(output).cast(), LLVMGetBufferSize(output)).to_vec();
        LLVMDisposeMemoryBuffer(output);
        LLVMContextDispose(context);
        Ok(bytes)
    }
}
