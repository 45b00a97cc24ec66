//! A GPU's CUDA context, and the one stream that takes all of its work. Both last as long as the process.
//!
//! The context is Cruller's own, so that a kernel's fault spares whatever else the application does with CUDA.

use std::ffi::c_int;
use std::sync::atomic::{AtomicU64, Ordering};

use cruller_sync::UninheritedMutex;
use opencl_sys::CL_OUT_OF_RESOURCES;

use super::cuda::{self, Api, Handle, Outcome};
use crate::plain::error::{Result, ensure};
use crate::process;

/// Device memory or code that is no longer used. The driver's calls that free it spin until the GPU is idle, so they
/// are put off until then.
pub enum Garbage {
    Memory(usize),
    Module(Handle),
}

/// What a context's fences share.
#[derive(Default)]
pub struct Fences {
    /// Events that no fence is using: those that do not keep time, and those that do.
    pub spare: UninheritedMutex<[Vec<Handle>; 2]>,
    /// The numbers of the last fence in the stream, which changes only under the lock, and of the last known to have
    /// passed.
    pub closed: AtomicU64,
    pub passed: AtomicU64,
}

impl Fences {
    pub fn all_passed(&self) -> bool {
        self.passed.load(Ordering::Acquire) >= self.closed.load(Ordering::Acquire)
    }
}

pub struct Context {
    api: &'static Api,
    raw: Handle,
    generation: u32,
    pub stream: Handle,
    pub fences: Fences,
    garbage: UninheritedMutex<Vec<Garbage>>,
}

/// Fails in the child of a fork, if the driver was started in the process of that `generation`.
pub fn check_process(generation: u32) -> Result {
    let cause = "the CUDA driver was started before a fork, so the child cannot use the GPU";
    ensure!(generation == process::generation(), CL_OUT_OF_RESOURCES, "{cause}");
    Ok(())
}

impl Context {
    pub fn new(api: &'static Api, device: c_int) -> Outcome<Context> {
        let (mut raw, mut stream) = Default::default();
        // SAFETY: the device is the driver's. A new context is current until it is popped.
        process::without_signals(|| unsafe {
            api.cuCtxCreate_v2(&mut raw, 0, device)?;
            api.cuStreamCreate(&mut stream, cuda::STREAM_NON_BLOCKING).and(api.cuCtxPopCurrent_v2(&mut raw))
        })?;
        let (fences, garbage) = Default::default();
        Ok(Context { api, raw, generation: process::generation(), stream, fences, garbage })
    }

    /// Call this before taking any of the context's locks, which a forked child may find held.
    pub fn check_process(&self) -> Result {
        check_process(self.generation)
    }

    /// Makes the context current for `calls`, and then restores the thread's own.
    pub fn enter<T>(&self, calls: impl FnOnce(&Api) -> Outcome<T>) -> Result<T> {
        self.check_process()?;
        // SAFETY: the context is never destroyed.
        let outcome = unsafe { self.api.cuCtxPushCurrent_v2(self.raw) }.and_then(|()| {
            let outcome = calls(self.api);
            // SAFETY: it has just been pushed.
            let popped = unsafe { self.api.cuCtxPopCurrent_v2(&mut Handle::default()) };
            outcome.and_then(|value| popped.map(|()| value))
        });
        outcome.map_err(|failure| failure.to_error(self.api))
    }

    /// # Safety
    /// The garbage must be this context's, and nothing that is queued later may use it.
    pub unsafe fn discard(&self, garbage: Garbage) {
        if self.check_process().is_ok() {
            self.garbage.lock().push(garbage);
            self.collect_if_idle();
        }
    }

    pub fn collect_if_idle(&self) {
        if self.fences.all_passed() {
            self.collect();
        }
    }

    pub fn collect(&self) {
        let garbage = std::mem::take(&mut *self.garbage.lock());
        for item in garbage {
            // SAFETY: its only owner has given it up. This fails only in a context that is lost, and all in it too.
            let _ = self.enter(|api| unsafe {
                match item {
                    Garbage::Memory(address) => api.cuMemFree_v2(address),
                    Garbage::Module(module) => api.cuModuleUnload(module),
                }
            });
        }
    }
}
