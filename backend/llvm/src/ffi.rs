//! The shim's functions, and mirrors of the types in `shim/shim.h` and `shim/process.cpp`.

use std::ffi::c_void;
use std::marker::PhantomData;

use inkwell::llvm_sys::prelude::{LLVMModuleRef, LLVMValueRef};
use inkwell::llvm_sys::target_machine::LLVMTargetMachineRef;

/// Borrowed bytes.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Span {
    data: *const u8,
    size: usize,
}

impl Span {
    pub fn new(bytes: &[u8]) -> Span {
        Span { data: bytes.as_ptr(), size: bytes.len() }
    }

    /// # Safety
    /// The bytes must stay alive and unchanged for `'a`.
    pub unsafe fn bytes<'a>(self) -> &'a [u8] {
        // SAFETY: the caller vouches for the bytes, and only an empty span can be null.
        if self.size == 0 { &[] } else { unsafe { std::slice::from_raw_parts(self.data, self.size) } }
    }
}

/// A vector that the shim appends to.
#[repr(C)]
pub struct Sink<'a> {
    vector: *mut c_void,
    append: unsafe extern "C" fn(*mut c_void, Span),
    borrow: PhantomData<&'a mut Vec<u8>>,
}

impl Sink<'_> {
    pub fn new(vector: &mut Vec<u8>) -> Sink<'_> {
        unsafe extern "C" fn append(vector: *mut c_void, bytes: Span) {
            // SAFETY: the sink borrows the vector mutably, and the shim keeps the bytes alive during the call.
            unsafe { (*vector.cast::<Vec<u8>>()).extend_from_slice(bytes.bytes()) }
        }
        Sink { vector: std::ptr::from_mut(vector).cast(), append, borrow: PhantomData }
    }
}

pub type Task = unsafe extern "C" fn(*mut c_void);
pub type Visit = unsafe extern "C" fn(*mut c_void, Span, u64, u64);

/// How a guarded task ended.
#[repr(u32)]
#[derive(Clone, Copy, PartialEq, Eq)]
#[allow(dead_code, reason = "only the shim makes them")]
pub enum Ending {
    Returned,
    FatalError,
    NoMemory,
}

unsafe extern "C" {
    pub fn cruller_install_error_handlers();
    pub fn cruller_guard(task: Task, data: *mut c_void, error: Sink) -> Ending;
    pub fn cruller_switch_stack(task: Task, data: *mut c_void, stack: *mut c_void, size: usize);

    pub fn cruller_move_to_end(function: LLVMValueRef);
    pub fn cruller_clone_function(function: LLVMValueRef) -> LLVMValueRef;
    pub fn cruller_erase_alias(alias: LLVMValueRef);
    pub fn cruller_erase_assembly(statement: LLVMValueRef);
    pub fn cruller_promote_variable(variable: LLVMValueRef);
    pub fn cruller_prepare_loops(function: LLVMValueRef, budget: u64);
    pub fn cruller_split_before(instruction: LLVMValueRef);

    pub fn cruller_emitter_new(machine: LLVMTargetMachineRef, assembly: bool) -> *mut c_void;
    pub fn cruller_emitter_run(emitter: *mut c_void, module: LLVMModuleRef, output: Sink);
    pub fn cruller_emitter_free(emitter: *mut c_void);
    pub fn cruller_read_lines(object: Span, data: *mut c_void, function: Visit, row: Visit);
}
