//! Calls the functions of LLVM's C API that ask for nothing but live handles and plain numbers.
//!
//! This is private to `ir`, which passes no other function. One that takes a pointer and a length, or that frees
//! anything, is called in an `unsafe` block of its own.

use std::borrow::Cow;
use std::ffi::c_char;

use inkwell::llvm_sys::prelude::*;
use inkwell::llvm_sys::{LLVMLinkage, LLVMVisibility};
use inkwell::module::Module;

use super::{Block, Type, Value};

/// What LLVM can be given as it is: a handle that keeps the invariant of `ir`, or a number.
pub(super) trait Argument: Copy {
    type Raw;

    fn raw(self) -> Self::Raw;

    fn call<T>(self, function: unsafe extern "C" fn(Self::Raw) -> T) -> T {
        // SAFETY: the handle is live, which is all that the function asks.
        unsafe { function(self.raw()) }
    }

    fn call_with<A: Argument, T>(self, function: unsafe extern "C" fn(Self::Raw, A::Raw) -> T, second: A) -> T {
        // SAFETY: both are live handles or numbers, which is all that the function asks.
        unsafe { function(self.raw(), second.raw()) }
    }
}

macro_rules! arguments {
    ($($type:ty => $raw:ty, |$this:ident| $get:expr;)*) => {$(
        impl Argument for $type {
            type Raw = $raw;

            fn raw(self) -> $raw {
                let $this = self;
                $get
            }
        }
    )*};
}

arguments! {
    Value<'_> => LLVMValueRef, |value| value.0;
    Block<'_> => LLVMBasicBlockRef, |block| block.0;
    Type<'_> => LLVMTypeRef, |ty| ty.0;
    &Module<'_> => LLVMModuleRef, |module| module.as_mut_ptr();
    u32 => u32, |number| number;
    LLVMLinkage => LLVMLinkage, |linkage| linkage;
    LLVMVisibility => LLVMVisibility, |visibility| visibility;
}

/// Calls a function that gives bytes and writes their number.
///
/// # Safety
/// `get` must give null, or that many bytes that stay as they are for `'m`.
pub(super) unsafe fn bytes<'m, N: Default + TryInto<usize>>(get: impl FnOnce(&mut N) -> *const c_char) -> &'m [u8] {
    let mut size = N::default();
    let data = get(&mut size);
    // SAFETY: the caller's promise.
    if data.is_null() { &[] } else { unsafe { std::slice::from_raw_parts(data.cast(), size.try_into().unwrap_or(0)) } }
}

impl<'m> Value<'m> {
    /// Calls a function that gives one of the value's strings and writes its length.
    pub(super) fn text<N: Default + TryInto<usize>>(
        self,
        get: unsafe extern "C" fn(LLVMValueRef, *mut N) -> *const c_char,
    ) -> Cow<'m, str> {
        // SAFETY: the value is live, and its module owns the string.
        String::from_utf8_lossy(unsafe { bytes(|size: &mut N| get(self.0, size)) })
    }
}
