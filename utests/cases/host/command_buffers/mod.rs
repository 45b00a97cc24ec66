//! `cl_khr_command_buffer` and its mutable dispatch.

mod errors;
mod replays;
mod updates;

use super::*;

/// Runs a `clCommand*` call with no queue, properties, sync points or handle, and gives its status. It is as unsafe as
/// `raw!`.
macro_rules! try_record {
    ($name:ident($buffer:expr $(, $argument:expr)*)) => {
        raw!($name($buffer.raw(), null_mut(), null(), $($argument,)* 0, null(), null_mut(), null_mut()))
    };
}
use try_record;

macro_rules! record {
    ($($call:tt)*) => { assert_eq!(try_record!($($call)*), CL_SUCCESS) };
}
use record;

pub(super) struct Commands(Owned);

impl Commands {
    pub(super) fn new(flags: cl_command_buffer_flags_khr) -> Self {
        Self::on(queue(), &[CL_COMMAND_BUFFER_FLAGS_KHR, flags, 0])
    }

    fn on(queue: cl_command_queue, properties: &[u64; 3]) -> Self {
        // SAFETY: there is one queue, and the list is terminated.
        Self(unsafe { own!(clCreateCommandBufferKHR(1, &queue, properties.as_ptr()), clReleaseCommandBufferKHR) })
    }

    fn raw(&self) -> cl_command_buffer_khr {
        self.0.raw()
    }

    /// `properties` must be terminated, or empty.
    fn try_launch(
        &self,
        kernel: &Kernel,
        sizes: impl Sizes,
        properties: &[u64],
    ) -> Result<cl_mutable_command_khr, cl_int> {
        let (client::Range { global, local, offset }, mut command) = (sizes.into_range(), null_mut());
        let (dimensions, [offset, global, local]) =
            (global.len() as u32, [&offset, &global, &local].map(|sizes| or_null(sizes)));
        // SAFETY: each list is as long as the call needs.
        let status = unsafe {
            raw!(clCommandNDRangeKernelKHR(
                self.raw(),
                null_mut(),
                or_null(properties),
                kernel.raw(),
                dimensions,
                offset,
                global,
                local,
                0,
                null(),
                null_mut(),
                &mut command
            ))
        };
        if status == CL_SUCCESS { Ok(command) } else { Err(status) }
    }

    pub(super) fn launch(&self, kernel: &Kernel, sizes: impl Sizes) -> cl_mutable_command_khr {
        self.try_launch(kernel, sizes, &[]).unwrap()
    }

    pub(super) fn finalize(&self) {
        // SAFETY: the handle is live.
        unsafe { call!(clFinalizeCommandBufferKHR(self.raw())) };
    }

    pub(super) fn enqueue(&self) -> Owned {
        // SAFETY: the handle is live, and the case keeps the memory that it has recorded.
        unsafe { enqueue!(clEnqueueCommandBufferKHR(0, null_mut(), self.raw())) }
    }

    fn state(&self) -> cl_command_buffer_state_khr {
        // SAFETY: the handle is live, and the query gives room for its answer.
        unsafe { info!(u32, clGetCommandBufferInfoKHR(self.raw(), CL_COMMAND_BUFFER_STATE_KHR)) }
    }
}

fn or_null<T>(list: &[T]) -> *const T {
    if list.is_empty() { null() } else { list.as_ptr() }
}
