//! NVIDIA GPUs, through the CUDA driver.
//!
//! Listing a GPU only starts the driver. Its context is made when something first needs the GPU itself.

mod batch;
mod context;
mod cuda;
mod fence;
mod launch;
mod memory;
mod printf;

use std::ffi::{CStr, c_int};
use std::sync::Arc;

use cruller_backend::ptx::{self, Target};
use cruller_backend::{Dump, Environment, Program};
use cruller_sync::{OnceLock, UninheritedMutex};
use opencl_sys::*;

use self::context::Context;
use self::cuda::{Api, Attribute, Outcome};
use self::fence::EventFence;
use self::launch::{GpuModule, Staging};
use self::memory::Block;
use super::{Allocation, Description, DeviceMemory, Driver, Fence, Limits, Module, Pipeline};
use crate::plain::error::Result;
use crate::plain::region::{Extent, Window};
use crate::process;

/// The CPU device's size, so that a kernel fits both. More would also let fewer groups run at once.
const LOCAL_MEMORY: u64 = 64 << 10;

pub struct Gpu {
    api: &'static Api,
    device: c_int,
    generation: u32,
    description: Description,
    global_memory: u64,
    local_memory: u64,
    target: Arc<Target>,
    staging: Arc<Staging>,
    context: OnceLock<&'static Context>,
    /// Held while the context is made. That may fail for want of memory, and is then tried again.
    opening: UninheritedMutex<()>,
}

impl Gpu {
    /// Each GPU, or the reason why it cannot be used. If there is none at all, the one entry says why.
    pub fn all() -> Vec<std::result::Result<Gpu, String>> {
        let api = match cuda::api() {
            Ok(api) => api,
            Err(cause) => return vec![Err(cause)],
        };
        let open = |ordinal| match Gpu::new(api, ordinal) {
            Ok(Some(gpu)) => Ok(gpu),
            Ok(None) => Err(format!("number {ordinal} is below compute capability {}.0", ptx::MIN_COMPUTE_CAPABILITY)),
            Err(failure) => Err(format!("number {ordinal}: {}", failure.to_error(api).cause)),
        };
        let mut count = 0;
        // SAFETY: the driver has been started.
        match unsafe { api.cuDeviceGetCount(&mut count) } {
            Ok(()) if count > 0 => (0..count).map(open).collect(),
            Ok(()) => vec![Err("NVIDIA's driver lists no GPU".into())],
            Err(failure) => vec![Err(failure.to_error(api).cause)],
        }
    }

    /// Queries every property now, because a forked child cannot call the driver.
    fn new(api: &'static Api, ordinal: c_int) -> Outcome<Option<Gpu>> {
        let (mut device, mut global_memory, mut name) = (0, 0, [0; 256]);
        // SAFETY: the driver has been started, and the name has the room that it is said to have.
        unsafe {
            api.cuDeviceGet(&mut device, ordinal)?;
            api.cuDeviceTotalMem_v2(&mut global_memory, device)?;
            api.cuDeviceGetName(name.as_mut_ptr(), name.len() as c_int, device)?;
        }
        let ask = |attribute| {
            let mut value = 0;
            // SAFETY: the device is the driver's.
            unsafe { api.cuDeviceGetAttribute(&mut value, attribute, device) }.map(|()| value as u32)
        };
        if ask(Attribute::ComputeCapabilityMajor)? < ptx::MIN_COMPUTE_CAPABILITY {
            return Ok(None);
        }
        let description = Description {
            name: format!("Cruller on {}", CStr::from_bytes_until_nul(&name).unwrap_or_default().to_string_lossy()),
            compute_units: ask(Attribute::Multiprocessors)?,
            megahertz: ask(Attribute::ClockKilohertz)? / 1000,
            cache_size: ask(Attribute::L2CacheSize)?.into(),
            cache_line: 128,
            local_memory_type: CL_LOCAL,
            vector_bytes: 0,
            has_fma: true,
            group_size_multiple: ptx::WARP_SIZE as usize,
        };
        Ok(Some(Gpu {
            api,
            device,
            generation: process::generation(),
            description,
            global_memory,
            local_memory: LOCAL_MEMORY.min(ask(Attribute::MaxSharedMemory)?.into()),
            target: Arc::new(Target::new(Dump::from_env())),
            staging: Arc::default(),
            context: OnceLock::new(),
            opening: UninheritedMutex::default(),
        }))
    }

    fn context(&self) -> Result<&'static Context> {
        context::check_process(self.generation)?;
        let _opening = self.context.get().is_none().then(|| self.opening.lock());
        if let Some(context) = self.context.get() {
            return Ok(context);
        }
        let context = Context::new(self.api, self.device).map_err(|failure| failure.to_error(self.api))?;
        Ok(self.context.get_or_init(|| Box::leak(Box::new(context))))
    }
}

impl Driver for Gpu {
    fn device_type(&self) -> cl_device_type {
        CL_DEVICE_TYPE_GPU
    }

    fn limits(&self) -> Limits {
        Limits {
            global_memory: self.global_memory,
            max_allocation: self.global_memory / 4,
            local_memory: self.local_memory,
            max_group_size: ptx::MAX_GROUP_SIZE as usize,
            max_item_sizes: ptx::MAX_ITEM_SIZES.map(|size| size as usize),
            svm: 0,
            execution: CL_EXEC_KERNEL,
        }
    }

    fn describe(&self) -> Description {
        self.description.clone()
    }

    fn own_memory(&self) -> Option<&dyn DeviceMemory> {
        Some(self)
    }

    fn pipeline(&self) -> Option<&dyn Pipeline> {
        Some(self)
    }

    fn load(&self, program: &Program, environment: &Environment) -> Result<Arc<dyn Module>> {
        let (context, staging) = (self.context()?, Arc::clone(&self.staging));
        Ok(Arc::new(GpuModule::new(context, staging, &self.target, self.local_memory, program, environment)?))
    }

    unsafe fn copy(&self, from: Window, to: Window, extent: Extent) -> Result {
        let context = self.context()?;
        // SAFETY: the caller's promise is the same.
        context.enter(|api| unsafe { memory::copy(api, context, from, to, extent) })
    }

    unsafe fn fill(&self, to: Window, extent: Extent, pattern: &[u8]) -> Result {
        let context = self.context()?;
        // SAFETY: the caller's promise is the same.
        context.enter(|api| unsafe { memory::fill(api, context, to, extent, pattern) })
    }
}

impl DeviceMemory for Gpu {
    fn allocate(&self, size: usize) -> Result<Box<dyn Allocation>> {
        Ok(Box::new(Block::new(self.context()?, size)?))
    }
}

impl Pipeline for Gpu {
    fn open_fence(&self, timed: bool) -> Result<Box<dyn Fence>> {
        Ok(Box::new(EventFence::open(self.context()?, timed)?))
    }

    fn settle(&self) -> Result {
        self.context()?.settle()
    }
}
