//! Turns LLVM's ways of ending the process into errors, and gives it a stack of its own.
//!
//! # The jump
//!
//! LLVM is built without exceptions, and exits if a fatal error's handler returns. So the handler in
//! `shim/process.cpp` calls `longjmp`, back to the innermost [`on_big_stack`] of its thread. The frames between, C++'s
//! and Rust's, are abandoned with no destructor run. Rust does not define that for frames that have destructors. As
//! compiled, it is a `mem::forget` of all that they own, and Cruller relies on no more than that.
//!
//! **Invariant:** nothing outside those frames waits for their destructors or points into them. So, between an
//! `on_big_stack` and a direct call of LLVM inside it, no frame may
//!
//! - hold a lock, be initialising a `OnceLock`, or be in a `fork` section;
//! - have lent a local to anything that outlives it, such as a scoped thread or a handler.
//!
//! Code that must do one of these calls `on_big_stack` again inside it, which costs one `setjmp`. The stack pool, the
//! fork section and the handler of [`checked`] lie outside the guard in this way. In this crate, clang, reading,
//! linking, passes and code generation each have a guard of their own. A module or a code generator that was in use
//! may be left half changed, so its owner only drops it.

use std::cell::Cell;
use std::ffi::{CStr, c_void};
use std::panic::{AssertUnwindSafe, catch_unwind};

use cruller_sync::{OnceLock, fork};
use inkwell::context::AsContextRef;
use inkwell::llvm_sys::LLVMDiagnosticSeverity;
use inkwell::llvm_sys::core::*;
use inkwell::llvm_sys::prelude::LLVMDiagnosticInfoRef;

use crate::ffi::{self, Ending, Sink, Task};
use crate::stack_pool::{self, STACK_BYTES};
use crate::{Error, Stack};

thread_local!(static ON_BIG_STACK: Cell<bool> = const { Cell::new(false) });

/// Runs `work` on this thread, on a large stack and in the default floating-point mode. Calls may nest.
///
/// The call may wait for a stack that another thread is using. A fork waits for the call, because LLVM has locks of its
/// own.
///
/// A panic or a fatal LLVM error gives `Err`. After the second, what `work` owned is leaked and not dropped, so `work`
/// must keep the invariant at the top of this file.
pub fn on_big_stack<T>(work: impl FnOnce() -> T) -> Result<T, Error> {
    if ON_BIG_STACK.get() {
        return guarded(work);
    }
    let (mut work, mut result) = (Some(work), None);
    let mut call = || result = work.take().map(guarded);
    let (task, data) = as_task(&mut call);
    let switch = |stack: &Stack| {
        ON_BIG_STACK.set(true);
        // SAFETY: the stack and the closure outlive the call, and `guarded` lets no panic out.
        unsafe { ffi::cruller_switch_stack(task, data, stack.base(), STACK_BYTES) };
        ON_BIG_STACK.set(false);
    };
    fork::long_section(|| stack_pool::lend(switch))
        .map_err(|error| Error::NoMemory(format!("no memory for the compiler's stack: {error}")))?;
    result.expect("the task has run")
}

/// Runs `work` as [`on_big_stack`] does, and also fails if LLVM reports an error through the context.
pub fn checked<'ctx, T>(context: impl AsContextRef<'ctx>, work: impl FnOnce() -> T) -> Result<T, Error> {
    extern "C" fn collect(diagnostic: LLVMDiagnosticInfoRef, errors: *mut c_void) {
        // SAFETY: LLVM passes a live diagnostic, and the list that `checked` keeps alive while this is the handler.
        unsafe {
            if LLVMGetDiagInfoSeverity(diagnostic) == LLVMDiagnosticSeverity::LLVMDSError {
                let text = LLVMGetDiagInfoDescription(diagnostic);
                (*errors.cast::<Vec<String>>()).push(CStr::from_ptr(text).to_string_lossy().trim_end().to_owned());
                LLVMDisposeMessage(text);
            }
        }
    }
    let context = context.as_ctx_ref();
    let mut errors = Vec::<String>::new();
    // SAFETY: the context is live, and gets its old handler back before `errors` moves.
    let result = unsafe {
        let outer = (LLVMContextGetDiagnosticHandler(context), LLVMContextGetDiagnosticContext(context));
        LLVMContextSetDiagnosticHandler(context, Some(collect), (&raw mut errors).cast());
        let result = on_big_stack(work);
        LLVMContextSetDiagnosticHandler(context, outer.0, outer.1);
        result
    };
    if errors.is_empty() { result } else { Err(Error::Refused(errors.join("\n"))) }
}

fn guarded<T>(work: impl FnOnce() -> T) -> Result<T, Error> {
    static HANDLERS: OnceLock<()> = OnceLock::new();
    // SAFETY: this has no precondition but to run once.
    HANDLERS.get_or_init(|| unsafe { ffi::cruller_install_error_handlers() });

    let (mut work, mut result, mut reason) = (Some(work), None, Vec::new());
    let mut call = || result = work.take().map(|work| catch_unwind(AssertUnwindSafe(work)));
    let (task, data) = as_task(&mut call);
    // SAFETY: the closure outlives the call and does not unwind. The frames that a fatal error skips keep this file's
    // invariant, and `result` is written only after `work` has returned.
    let ending = unsafe { ffi::cruller_guard(task, data, Sink::new(&mut reason)) };
    match result {
        Some(Ok(value)) => Ok(value),
        Some(Err(panic)) => {
            let text = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
            Err(Error::Panic(text.unwrap_or("a panic with no message").to_owned()))
        }
        None => {
            let cause = format!("LLVM failed: {}", String::from_utf8_lossy(&reason).trim_end());
            Err(if ending == Ending::NoMemory { Error::NoMemory(cause) } else { Error::Refused(cause) })
        }
    }
}

fn as_task<F: FnMut()>(closure: &mut F) -> (Task, *mut c_void) {
    unsafe extern "C" fn call<F: FnMut()>(closure: *mut c_void) {
        // SAFETY: the shim passes back the pointer that it was given with this function.
        unsafe { (*closure.cast::<F>())() }
    }
    (call::<F>, std::ptr::from_mut(closure).cast())
}
