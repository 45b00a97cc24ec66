//! A GPU's CUDA context, and what it keeps for reuse. It lasts as long as the process.
//!
//! The context is Cruller's own, so that a kernel's fault spares whatever else the application does with CUDA.

use std::ffi::c_int;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use cruller_sync::UninheritedMutex;
use opencl_sys::CL_OUT_OF_RESOURCES;

use super::channel::GpuChannel;
use super::cuda::{self, Api, Handle, Outcome};
use super::event::SpareEvents;
use super::memory::pool::Pool;
use super::memory::staging::Staging;
use super::texture::Textures;
use crate::device::host_memory::Pages;
use crate::plain::error::{Result, ensure};
use crate::process;

/// With this much memory to free, the context stops waiting for the GPU to become idle by itself.
const MOST_GARBAGE_BYTES: usize = 1 << 30;

/// What is no longer used. The driver's calls that free it wait until the GPU is idle, so they are put off until then.
pub enum Garbage {
    Memory { address: usize, size: usize },
    HostMemory { address: usize, size: usize },
    Pinned(Arc<Pages>),
    Module(Handle),
    Texture(Handle),
}

#[derive(Default)]
struct Bin {
    garbage: Vec<Garbage>,
    bytes: usize,
}

pub struct Context {
    api: &'static Api,
    raw: Handle,
    pub device: c_int,
    generation: u32,
    pub channels: UninheritedMutex<Vec<Arc<GpuChannel>>>,
    pub spare_events: SpareEvents,
    pub pool: Pool,
    pub staging: Staging,
    pub textures: Textures,
    /// How many `Busy` there are.
    busy: AtomicUsize,
    bin: UninheritedMutex<Bin>,
}

/// While one of these lives, the GPU may have work.
pub struct Busy(&'static Context);

/// Fails in the child of a fork, if the driver was started in the process of that `generation`.
pub fn check_process(generation: u32) -> Result {
    let cause = "the CUDA driver was started before a fork, so the child cannot use the GPU";
    ensure!(generation == process::generation(), CL_OUT_OF_RESOURCES, "{cause}");
    Ok(())
}

impl Context {
    pub fn new(api: &'static Api, device: c_int, memory_size: usize) -> Outcome<Context> {
        let mut raw = Handle::default();
        // SAFETY: the device is the driver's. A new context is current until it is popped.
        process::without_signals(|| unsafe {
            api.cuCtxCreate_v2(&mut raw, 0, device)?;
            api.cuCtxPopCurrent_v2(&mut raw)
        })?;
        let (channels, spare_events, staging, textures, busy, bin) = Default::default();
        let (generation, pool) = (process::generation(), Pool::new(memory_size));
        Ok(Context { api, raw, device, generation, channels, spare_events, pool, staging, textures, busy, bin })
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

    /// Makes a call that asks whether work has ended. `None` if it has not.
    pub fn query(&self, call: impl FnOnce(&Api) -> Outcome) -> Option<Result> {
        self.enter(|api| cuda::unless(cuda::NOT_READY, call(api))).transpose()
    }

    /// Makes a call that takes device memory. If there is none, frees all that is kept for reuse and calls again. The
    /// context must be current.
    pub fn with_room<T>(&self, mut call: impl FnMut() -> Outcome<T>) -> Outcome<T> {
        cuda::unless(cuda::OUT_OF_MEMORY, call()).transpose().unwrap_or_else(|| {
            self.make_room();
            call()
        })
    }

    /// Waits until the GPU is idle, if there is anything to free.
    pub fn make_room(&self) {
        self.bin.lock().garbage.extend(self.pool.take_all());
        self.collect();
    }

    pub fn busy(&'static self) -> Busy {
        self.busy.fetch_add(1, Ordering::SeqCst);
        Busy(self)
    }

    /// # Safety
    /// The garbage must be this context's, and no unfinished or later work may use it.
    pub unsafe fn discard(&self, garbage: Garbage) {
        if self.check_process().is_err() {
            return;
        }
        let mut bin = self.bin.lock();
        bin.bytes += match &garbage {
            Garbage::Memory { size, .. } | Garbage::HostMemory { size, .. } => *size,
            Garbage::Pinned(pages) => pages.range().len(),
            Garbage::Module(_) | Garbage::Texture(_) => 0,
        };
        bin.garbage.push(garbage);
        let is_full = bin.bytes > MOST_GARBAGE_BYTES;
        drop(bin);
        if is_full || self.busy.load(Ordering::SeqCst) == 0 {
            self.collect();
        }
    }

    fn collect(&self) {
        let Bin { garbage, .. } = std::mem::take(&mut *self.bin.lock());
        for item in garbage {
            // SAFETY: its only owner has given it up. This fails only in a context that is lost, and all in it too.
            let _ = self.enter(|api| unsafe {
                match &item {
                    Garbage::Memory { address, .. } => api.cuMemFree_v2(*address),
                    Garbage::HostMemory { address, .. } => api.cuMemFreeHost(*address),
                    Garbage::Pinned(pages) => api.cuMemHostUnregister(pages.range().start),
                    Garbage::Module(module) => api.cuModuleUnload(*module),
                    Garbage::Texture(texture) => api.cuTexObjectDestroy(*texture),
                }
            });
        }
    }
}

impl Drop for Busy {
    fn drop(&mut self) {
        if self.0.busy.fetch_sub(1, Ordering::SeqCst) == 1 && self.0.check_process().is_ok() {
            self.0.collect();
        }
    }
}
