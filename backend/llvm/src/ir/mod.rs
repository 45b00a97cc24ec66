//! Untyped handles on LLVM IR, for passes that must take whatever a module holds.
//!
//! Inkwell's typed values suit building IR, but panic on constant expressions and target types. As with inkwell, a
//! handle must not be used once its value is erased, and a method named for one kind of value takes only that kind.

/// Calls LLVM's C API.
macro_rules! llvm {
    ($call:expr) => {
        // SAFETY: handles borrow their module, and the module's comment gives the rules that callers keep.
        unsafe { $call }
    };
}

mod edit;
mod types;
mod value;

pub use edit::*;
pub use inkwell::llvm_sys::{
    LLVMAtomicOrdering as Ordering, LLVMAtomicRMWBinOp as AtomicKind, LLVMIntPredicate as IntPredicate,
    LLVMOpcode as Opcode, LLVMRealPredicate as FloatPredicate, LLVMValueKind as ValueKind,
};
pub use types::*;
pub use value::*;

use std::borrow::Cow;
use std::ffi::c_char;

/// Bytes that LLVM owns for as long as the module lives.
fn bytes<'m>(data: *const c_char, size: usize) -> &'m [u8] {
    if data.is_null() { &[] } else { llvm!(std::slice::from_raw_parts(data.cast(), size)) }
}

/// Calls a function that gives a string and writes its length.
fn text<'m, N: Default + TryInto<usize>>(get: impl FnOnce(&mut N) -> *const c_char) -> Cow<'m, str> {
    let mut size = N::default();
    let data = get(&mut size);
    String::from_utf8_lossy(bytes(data, size.try_into().unwrap_or(0)))
}
