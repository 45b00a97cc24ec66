//! Reads, writes and links modules, with LLVM's errors as values.

use std::mem::ManuallyDrop;

use inkwell::context::Context;
use inkwell::llvm_sys::bit_writer::LLVMWriteBitcodeToMemoryBuffer;
use inkwell::llvm_sys::core::*;
use inkwell::llvm_sys::linker::LLVMLinkModules2;
use inkwell::memory_buffer::MemoryBuffer;
use inkwell::module::Module;

use crate::{Error, checked};

/// Reads bitcode or LLVM's text form.
pub fn read<'ctx>(context: &'ctx Context, bytes: &[u8]) -> Result<Module<'ctx>, Error> {
    // SAFETY: LLVM copies the bytes into a new buffer, which `MemoryBuffer` then owns.
    let buffer = unsafe {
        MemoryBuffer::new(LLVMCreateMemoryBufferWithMemoryRangeCopy(bytes.as_ptr().cast(), bytes.len(), c"".as_ptr()))
    };
    checked(context, || context.create_module_from_ir(buffer))?
        .map_err(|error| Error::refused(error.to_string().trim_end()))
}

pub fn write(module: &Module) -> Vec<u8> {
    // SAFETY: the module is live, and the buffer is copied before it is freed.
    unsafe {
        let buffer = LLVMWriteBitcodeToMemoryBuffer(module.as_mut_ptr());
        let bytes = std::slice::from_raw_parts(LLVMGetBufferStart(buffer).cast(), LLVMGetBufferSize(buffer)).to_vec();
        LLVMDisposeMemoryBuffer(buffer);
        bytes
    }
}

/// Links `from` into `into`. Inkwell's own method leaves the context with a diagnostic handler that dangles.
pub fn merge<'ctx>(into: &Module<'ctx>, from: Module<'ctx>) -> Result<(), Error> {
    let from = ManuallyDrop::new(from);
    // SAFETY: the call consumes `from`, which is not dropped. It reports failure through the context.
    checked(into.get_context(), || unsafe { LLVMLinkModules2(into.as_mut_ptr(), from.as_mut_ptr()) }).map(drop)
}
