//! What a thread needs to run kernels: a stack, scratch memory and the default floating-point mode.
//!
//! The thread may be the application's, with a tiny stack and any rounding mode, so kernels use neither.

use std::arch::asm;
use std::cell::Cell;

use cruller_backend::cpu::{SCRATCH_ALIGN, Stack};
use opencl_sys::{CL_OUT_OF_HOST_MEMORY, CL_OUT_OF_RESOURCES};

use crate::device::host_memory::HostMemory;
use crate::error::{Result, contain, error};
use crate::process::DefaultFloatMode;

/// Large private arrays live in scratch memory instead.
const STACK_SIZE: usize = 64 << 20;
/// A thread keeps this much scratch memory between launches.
const KEPT_SCRATCH: usize = 32 << 20;

thread_local!(static WORKSPACE: Cell<Option<Box<Workspace>>> = const { Cell::new(None) });

struct Workspace {
    stack: Stack,
    scratch: Option<HostMemory>,
}

/// Calls `work` with scratch memory of at least `scratch_bytes`.
pub fn enter(scratch_bytes: usize, mut work: impl FnMut(*mut u8) -> Result) -> Result {
    // In an exit handler the thread's own is gone, and in a nested call it is in use.
    let mut workspace = match WORKSPACE.try_with(Cell::take) {
        Ok(Some(workspace)) => workspace,
        _ => Box::new(Workspace { stack: new_stack()?, scratch: None }),
    };
    let Workspace { stack, scratch } = &mut *workspace;
    scratch.take_if(|scratch| scratch.size() < scratch_bytes);
    let address = match scratch {
        Some(scratch) => scratch.address(),
        None => scratch.insert(new_scratch(scratch_bytes)?).address(),
    };
    let (mut result, _mode) = (Ok(()), DefaultFloatMode::enter());
    run_on(stack, &mut || result = contain(|| work(address as *mut u8)));
    scratch.take_if(|scratch| scratch.size() > KEPT_SCRATCH);
    let _ = WORKSPACE.try_with(|kept| kept.set(Some(workspace)));
    result
}

fn new_scratch(bytes: usize) -> Result<HostMemory> {
    HostMemory::new(bytes, SCRATCH_ALIGN)
        .map_err(|_| error!(CL_OUT_OF_RESOURCES, "no room for the {bytes} bytes of a group's private and local memory"))
}

fn new_stack() -> Result<Stack> {
    Stack::new(STACK_SIZE).map_err(|cause| error!(CL_OUT_OF_HOST_MEMORY, "no room for a kernel's stack: {cause}"))
}

/// `work` must not unwind.
fn run_on(stack: &mut Stack, mut work: &mut dyn FnMut()) {
    extern "C" fn call(work: &mut &mut dyn FnMut()) {
        work();
    }
    // SAFETY: the stack is aligned and not in use. The stack pointer is put back.
    unsafe {
        asm!(
            "mov r12, rsp",
            "mov rsp, {top}",
            "call {call}",
            "mov rsp, r12",
            top = in(reg) stack.top(),
            call = sym call,
            in("rdi") &raw mut work,
            out("r12") _,
            clobber_abi("C"),
        );
    }
}
