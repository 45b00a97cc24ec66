//! What a thread needs to run kernels: a stack, scratch memory and the default floating-point mode.
//!
//! The thread may be the application's, with a tiny stack and any rounding mode, so kernels use neither. An application
//! may have hundreds of such threads, so each keeps only a small workspace, and they share the large ones.

use std::cell::Cell;

use cruller_backend::cpu::{SCRATCH_ALIGN, Stack};
use cruller_sync::Mutex;
use opencl_sys::{CL_OUT_OF_HOST_MEMORY, CL_OUT_OF_RESOURCES};

use crate::device::host_memory::HostMemory;
use crate::plain::error::{Result, contain, error};
use crate::process::{DefaultFloatMode, call_on_stack};
use crate::workers::pool::thread_count;

/// Room on the stack for the runtime's frames, and for the application's signal handlers.
const HOST_STACK_BYTES: usize = 256 << 10;
/// Stacks come in multiples of this, so that most kernels fit the first one.
const STACK_STEP_BYTES: usize = 1 << 20;
const MOST_STACK_BYTES: usize = 64 << 20;
/// A thread keeps a workspace for itself if neither its stack nor its scratch memory is larger than this.
const SMALL_BYTES: usize = 4 << 20;
/// Scratch memory of more than this is freed after each launch.
const KEPT_SCRATCH_BYTES: usize = 32 << 20;

thread_local!(static OWN: Cell<Option<Box<Workspace>>> = const { Cell::new(None) });
/// Large workspaces that no thread is using: at most one for each thread of a launch.
#[expect(clippy::vec_box, reason = "a launch moves only the pointer")]
static SHARED: Mutex<Vec<Box<Workspace>>> = Mutex::new(Vec::new());

/// What a kernel needs of a workspace.
#[derive(Clone, Copy)]
pub struct Needs {
    pub stack_bytes: usize,
    pub scratch_bytes: usize,
}

impl Needs {
    pub const NONE: Needs = Needs { stack_bytes: 0, scratch_bytes: 0 };

    pub fn max(self, other: Needs) -> Needs {
        Needs {
            stack_bytes: self.stack_bytes.max(other.stack_bytes),
            scratch_bytes: self.scratch_bytes.max(other.scratch_bytes),
        }
    }
}

#[derive(Default)]
struct Workspace {
    stack: Option<(Stack, usize)>,
    scratch: Option<HostMemory>,
}

/// Calls `work` on a stack and with scratch memory that meet `needs`.
pub fn enter(needs: Needs, mut work: impl FnMut(*mut u8) -> Result) -> Result {
    let stack_bytes = (needs.stack_bytes + HOST_STACK_BYTES).next_multiple_of(STACK_STEP_BYTES).min(MOST_STACK_BYTES);
    let is_small = stack_bytes.max(needs.scratch_bytes) <= SMALL_BYTES;
    // In an exit handler the thread's own is gone, and in a nested call it is in use.
    let kept = if is_small { OWN.try_with(Cell::take).ok().flatten() } else { SHARED.lock().pop() };
    let mut workspace = kept.unwrap_or_default();
    let Workspace { stack, scratch } = &mut *workspace;
    stack.take_if(|(_, bytes)| *bytes < stack_bytes);
    let (stack, _) = match stack {
        Some(stack) => stack,
        None => stack.insert((new_stack(stack_bytes)?, stack_bytes)),
    };
    scratch.take_if(|scratch| scratch.size() < needs.scratch_bytes);
    let address = match scratch {
        Some(scratch) => scratch.address(),
        None => scratch.insert(new_scratch(needs.scratch_bytes)?).address(),
    };
    let (mut result, _mode) = (Ok(()), DefaultFloatMode::enter());
    run_on(stack, &mut || result = contain(|| work(address as *mut u8)));
    if is_small {
        let _ = OWN.try_with(|own| own.set(Some(workspace)));
    } else {
        share(workspace);
    }
    result
}

fn share(mut workspace: Box<Workspace>) {
    workspace.scratch.take_if(|scratch| scratch.size() > KEPT_SCRATCH_BYTES);
    let mut shared = SHARED.lock();
    if shared.len() < thread_count() {
        shared.push(workspace);
    }
}

fn new_scratch(bytes: usize) -> Result<HostMemory> {
    HostMemory::new(bytes, SCRATCH_ALIGN)
        .map_err(|_| error!(CL_OUT_OF_RESOURCES, "no room for the {bytes} bytes of a group's private and local memory"))
}

fn new_stack(bytes: usize) -> Result<Stack> {
    Stack::new(Stack::GUARD_BYTES + bytes)
        .map_err(|cause| error!(CL_OUT_OF_HOST_MEMORY, "no room for a kernel's stack: {cause}"))
}

/// `work` must not unwind.
fn run_on(stack: &mut Stack, mut work: &mut dyn FnMut()) {
    extern "C" fn call(work: &mut &mut dyn FnMut()) {
        work();
    }
    // SAFETY: the stack is aligned and not in use, and has room for what `Needs` gives.
    unsafe { call_on_stack(stack.top(), call, &mut work) };
}
