//! The host API, and the runtime's behaviour in its process. This file holds what these cases share.

mod buffers;
mod checks;
mod command_buffers;
mod devices;
mod errors;
mod events;
mod forks;
mod gpu;
mod handles;
mod images;
mod kernels;
mod large_images;
mod pointers;
mod printing;
mod process;
mod stress;
mod threads;
mod thresholds;

use cruller_utests::client::Owned;
use cruller_utests::*;
use std::ffi::c_void;
use std::ptr::{null, null_mut};
use std::sync::mpsc::{Receiver, Sender, channel};
use std::time::Duration;

/// Runs a `clEnqueue*` call whose last three arguments are left out, after the listed events, and gives its event.
/// It is as unsafe as `call!`.
macro_rules! enqueue {
    ($name:ident($($argument:expr),*) $(after $($earlier:expr),+)?) => {{
        let (earlier, mut event): (&[cl_event], _) = (&[$($($earlier.raw()),+)?], std::ptr::null_mut());
        let list = if earlier.is_empty() { std::ptr::null() } else { earlier.as_ptr() };
        call!($name($($argument,)* earlier.len() as u32, list, &mut event));
        Owned::new(event, |event| raw!(clReleaseEvent(event)))
    }};
}
use enqueue;

/// A `clEnqueue*` call whose last three arguments are left out must give the status.
macro_rules! enqueue_fails {
    ($status:expr, $name:ident($($argument:expr),*)) => {
        call_fails!($status, $name($($argument,)* 0, std::ptr::null(), std::ptr::null_mut()))
    };
}
use enqueue_fails;

const OUT_OF_ORDER: cl_command_queue_properties = CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE;

fn new_context() -> Owned {
    // SAFETY: the list has one device.
    unsafe { own!(clCreateContext(null(), 1, &device(), None, null_mut()), clReleaseContext) }
}

fn new_queue(flags: cl_command_queue_properties) -> Owned {
    // SAFETY: the handles are live, and the call is given no host memory.
    unsafe { own!(clCreateCommandQueue(context(), device(), flags), clReleaseCommandQueue) }
}

fn new_buffer(flags: cl_mem_flags, size: usize) -> Owned {
    // SAFETY: the handles are live, and the call is given no host memory.
    unsafe { own!(clCreateBuffer(context(), flags, size, null_mut()), clReleaseMemObject) }
}

fn sub_buffer(parent: cl_mem, flags: cl_mem_flags, origin: usize, size: usize) -> Owned {
    let region = cl_buffer_region { origin, size };
    // SAFETY: the parent is a handle of the runtime, and the region lives for the call.
    unsafe { own!(clCreateSubBuffer(parent, flags, CL_BUFFER_CREATE_TYPE_REGION, void(&region)), clReleaseMemObject) }
}

/// It fails on drop if it is still unset, so that a case that panics does not block the shared queue.
fn user_event() -> Owned {
    fn fail_and_release(event: cl_event) -> cl_int {
        // SAFETY: the event is live until the last call gives up its reference.
        unsafe {
            if info!(i32, clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS)) > CL_COMPLETE {
                call!(clSetUserEventStatus(event, -1));
            }
            raw!(clReleaseEvent(event))
        }
    }
    // SAFETY: the handle is a new event.
    unsafe { Owned::new(create!(clCreateUserEvent(context())), fail_and_release) }
}

fn status_of(event: &Owned) -> cl_int {
    // SAFETY: the handle is live, and the query gives room for its answer.
    unsafe { info!(i32, clGetEventInfo(event.raw(), CL_EVENT_COMMAND_EXECUTION_STATUS)) }
}

fn wait(event: &Owned) {
    // SAFETY: the list has one event, which is live.
    unsafe { call!(clWaitForEvents(1, &event.raw())) };
}

fn void<T: ?Sized>(value: &T) -> *mut c_void {
    std::ptr::from_ref(value).cast_mut().cast()
}

fn void_mut<T: ?Sized>(value: &mut T) -> *mut c_void {
    std::ptr::from_mut(value).cast()
}

/// Enqueues a kernel over one dimension, after `earlier` if there is one.
fn launch(queue: cl_command_queue, kernel: &Kernel, items: usize, earlier: Option<&Owned>) -> Owned {
    // SAFETY: the handles are the runtime's, and there is one size for the one dimension.
    unsafe {
        match earlier {
            Some(earlier) => {
                enqueue!(clEnqueueNDRangeKernel(queue, kernel.raw(), 1, null(), &items, null()) after earlier)
            }
            None => enqueue!(clEnqueueNDRangeKernel(queue, kernel.raw(), 1, null(), &items, null())),
        }
    }
}

/// The kernel `p[i] = p[i] * factor + term`. Launches of it with different numbers do not commute.
fn affine(buffer: &dyn Arg, factor: u32, term: u32) -> Kernel {
    let mut affine = kernel("host", "affine");
    affine.set(&[buffer, &factor, &term]);
    affine
}

type Action = Box<dyn FnOnce(cl_event, cl_int) + Send>;

/// Has `action` called when the event reaches `trigger`.
fn on_status(event: cl_event, trigger: cl_int, action: impl FnOnce(cl_event, cl_int) + Send + 'static) {
    unsafe extern "C" fn callback(event: cl_event, status: cl_int, action: *mut c_void) {
        // SAFETY: it is the box below, and a callback is called once.
        (unsafe { Box::from_raw(action.cast::<Action>()) })(event, status);
    }
    let action: Box<Action> = Box::new(Box::new(action));
    // SAFETY: the event is the runtime's, and the callback takes over the box.
    unsafe { call!(clSetEventCallback(event, trigger, Some(callback), Box::into_raw(action).cast())) };
}

/// Messages from callbacks, which may come on any thread.
struct Inbox<T>(Sender<T>, Receiver<T>);

impl<T> Inbox<T> {
    fn new() -> Self {
        let (sender, receiver) = channel();
        Self(sender, receiver)
    }

    fn sender(&self) -> Sender<T> {
        self.0.clone()
    }

    #[track_caller]
    fn next(&self) -> T {
        self.1.recv_timeout(Duration::from_secs(300)).expect("no callback came")
    }

    /// What has come so far.
    fn drain(&self) -> Vec<T> {
        self.1.try_iter().collect()
    }
}
