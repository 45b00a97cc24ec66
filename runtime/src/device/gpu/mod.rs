//! NVIDIA GPUs, through the CUDA driver.
//!
//! Listing a GPU only starts the driver. Its context is made when something first needs the GPU itself.

mod batch;
mod channel;
mod context;
mod cuda;
mod event;
mod fence;
mod launch;
mod loaded;
mod memory;
mod printf;
mod sampler;
mod texture;

use std::ffi::{CStr, c_int};
use std::ops::Range;
use std::sync::Arc;

use cruller_backend::ptx::{self, Architecture, Target};
use cruller_backend::{Dump, Environment, Program};
use cruller_sync::{OnceLock, UninheritedMutex};
use opencl_sys::*;

use self::channel::GpuChannel;
use self::context::Context;
use self::cuda::{Api, Attribute, Outcome};
use self::launch::{GpuModule, Hardware};
use self::memory::mapped::{self, Managed, OnDevice, OnHost, Pin};
use self::memory::{Block, transfer};
use self::texture::TextureLimits;
use super::channel::{Channel, Pipeline, Place};
use super::features::Features;
use super::host_memory::{Keeper, Pages};
use super::{Allocation, Description, DeviceMemory, Driver, Home, Limits, Module, UsmAccess};
use crate::plain::error::Result;
use crate::plain::region::Extent;
use crate::process;

pub struct Gpu {
    api: &'static Api,
    device: c_int,
    generation: u32,
    description: Description,
    global_memory: u64,
    /// Whether the host may touch managed memory while kernels run.
    has_svm: bool,
    hardware: Hardware,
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
            Ok(gpu) => gpu.map_err(|cause| format!("number {ordinal} {cause}")),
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
    fn new(api: &'static Api, ordinal: c_int) -> Outcome<std::result::Result<Gpu, String>> {
        let (mut device, mut global_memory, mut name, mut uuid, mut driver) = (0, 0, [0; 256], [0; 16], 0);
        // SAFETY: the driver has been started, and the name has the room that it is said to have.
        unsafe {
            api.cuDriverGetVersion(&mut driver)?;
            api.cuDeviceGet(&mut device, ordinal)?;
            api.cuDeviceGetUuid(&mut uuid, device)?;
            api.cuDeviceTotalMem_v2(&mut global_memory, device)?;
            api.cuDeviceGetName(name.as_mut_ptr(), name.len() as c_int, device)?;
        }
        let ask = |attribute| {
            let mut value = 0;
            // SAFETY: the device is the driver's.
            unsafe { api.cuDeviceGetAttribute(&mut value, attribute, device) }.map(|()| value as u32)
        };
        let capability = 10 * ask(Attribute::ComputeCapabilityMajor)? + ask(Attribute::ComputeCapabilityMinor)?;
        let architecture = match Architecture::best(capability, driver as u32) {
            Ok(architecture) => architecture,
            Err(cause) => return Ok(Err(cause)),
        };
        let hardware = Hardware {
            target: Arc::new(Target::new(Dump::from_env()).for_architecture(architecture)),
            local_memory: u64::from(ask(Attribute::MaxSharedMemory)?)
                - if crate::profile::lists_lines() { ptx::sampling::STOPWATCH_BYTES } else { 0 },
            textures: TextureLimits {
                alignment: ask(Attribute::TextureAlignment)?.into(),
                pitch_alignment: ask(Attribute::TexturePitchAlignment)?.into(),
                largest_pitch: ask(Attribute::MaxTexturePitch)?.into(),
            },
        };
        let description = Description {
            name: format!("Cruller on {}", CStr::from_bytes_until_nul(&name).unwrap_or_default().to_string_lossy()),
            uuid,
            compute_units: ask(Attribute::Multiprocessors)?,
            megahertz: ask(Attribute::ClockKilohertz)? / 1000,
            cache_size: ask(Attribute::L2CacheSize)?.into(),
            cache_line: 128,
            local_memory_type: CL_LOCAL,
            vector_bytes: 0,
            has_fma: true,
            group_size_multiple: ptx::WARP_SIZE as usize,
        };
        Ok(Ok(Gpu {
            api,
            device,
            generation: process::generation(),
            description,
            global_memory,
            has_svm: ask(Attribute::ConcurrentManagedAccess)? != 0,
            hardware,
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
        let context = Context::new(self.api, self.device, self.global_memory as usize);
        let context = context.map_err(|failure| failure.to_error(self.api))?;
        Ok(self.context.get_or_init(|| Box::leak(Box::new(context))))
    }
}

impl Driver for Gpu {
    fn device_type(&self) -> cl_device_type {
        CL_DEVICE_TYPE_GPU
    }

    fn features(&self) -> Features {
        Features::GPU
    }

    fn limits(&self) -> Limits {
        Limits {
            global_memory: self.global_memory,
            max_allocation: self.global_memory / 4,
            local_memory: self.hardware.local_memory,
            max_group_size: ptx::MAX_GROUP_SIZE as usize,
            max_item_sizes: ptx::MAX_ITEM_SIZES.map(|size| size as usize),
            svm: if self.has_svm { CL_DEVICE_SVM_COARSE_GRAIN_BUFFER | CL_DEVICE_SVM_FINE_GRAIN_BUFFER } else { 0 },
            usm: UsmAccess {
                host: UsmAccess::CONCURRENT,
                device: UsmAccess::ALONE,
                shared: if self.has_svm { UsmAccess::CONCURRENT } else { 0 },
                system: 0,
            },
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
        Ok(Arc::new(GpuModule::new(self.context()?, &self.hardware, program, environment)?))
    }
}

impl DeviceMemory for Gpu {
    fn allocate(&self, size: usize) -> Result<Box<dyn Allocation>> {
        Ok(Box::new(Block::new(self.context()?, size)?))
    }

    fn pin(&self, pages: &Arc<Pages>) -> Option<Keeper> {
        Some(Box::new(Pin::new(self.context().ok()?, pages)?))
    }

    fn allocate_at_home(&self, size: usize, home: Home) -> Result<(usize, Keeper)> {
        let context = self.context()?;
        match home {
            Home::Host => OnHost::new(context, size).map(|memory| (memory.range.start, Box::new(memory) as _)),
            Home::Device => OnDevice::new(context, size).map(|memory| (memory.0.address(), Box::new(memory) as _)),
            Home::Moving => Managed::new(context, size).map(|memory| (memory.range.start, Box::new(memory) as _)),
        }
    }

    fn move_shared(&self, range: Range<usize>, to_host: bool) -> Result {
        mapped::prefetch(self.context()?, range, to_host)
    }
}

impl Pipeline for Gpu {
    fn open_channel(&self) -> Result<Arc<dyn Channel>> {
        Ok(GpuChannel::open(self.context()?)?)
    }

    fn only_starts_copy(&self, from: Place, to: Place, extent: Extent) -> bool {
        transfer::only_starts_copy(self.context.get().copied(), from, to, extent)
    }

    fn only_starts_fill(&self, to: Place, extent: Extent) -> bool {
        transfer::only_starts_fill(to, extent)
    }
}
