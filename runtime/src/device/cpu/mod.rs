//! The CPU device. It works in host memory, on the threads of the pool.

mod brief;
mod claims;
mod cross_check;
mod launch;
mod transfer;
mod workspace;

use std::sync::Arc;

use cruller_backend::cache::Key;
use cruller_backend::cpu::{MAX_GROUP_SIZE, Observer, Target};
use cruller_backend::{Environment, Program};
use cruller_sync::OnceLock;
use opencl_sys::*;

pub use self::brief::{Brief, run_briefs};
use self::launch::CpuModule;
pub use self::transfer::{copy, fill};
pub use self::workspace::Needs;
use super::features::Features;
use super::{Description, DeviceMemory, Driver, Limits, Module, UsmAccess, machine};
use crate::plain::error::{Result, error};
use crate::process::log::log;
use crate::profile::profiler;
use crate::workers::units::Units;

/// Libraries plan their kernels from this size, so it is no more than a core's second-level cache holds.
const LOCAL_MEMORY: u64 = 256 << 10;

#[derive(Default)]
pub struct Cpu {
    target: OnceLock<std::result::Result<Arc<Target>, cruller_backend::Error>>,
}

impl Cpu {
    fn target(&self) -> Result<&Arc<Target>> {
        let observer = profiler().map(|profiler| profiler as &dyn Observer);
        let on_error = |cause: &_| drop(log("the CPU device", &error!(CL_OUT_OF_RESOURCES, "{cause}")));
        let target = self.target.get_or_init(|| Ok(Arc::new(Target::from_env()?.observed_by(observer, on_error))));
        target.as_ref().map_err(|cause| error!(CL_BUILD_PROGRAM_FAILURE, "{cause}"))
    }
}

impl Driver for Cpu {
    fn device_type(&self) -> cl_device_type {
        let as_gpu = std::env::var_os("CRULLER_CPU_AS_GPU").is_some_and(|value| value == "1");
        if as_gpu { CL_DEVICE_TYPE_GPU } else { CL_DEVICE_TYPE_CPU }
    }

    fn features(&self) -> Features {
        Features::CPU
    }

    fn limits(&self) -> Limits {
        let global_memory = machine::memory_size();
        Limits {
            global_memory,
            max_allocation: global_memory / 2,
            local_memory: LOCAL_MEMORY,
            max_group_size: MAX_GROUP_SIZE as usize,
            max_item_sizes: [MAX_GROUP_SIZE as usize; 3],
            svm: CL_DEVICE_SVM_COARSE_GRAIN_BUFFER
                | CL_DEVICE_SVM_FINE_GRAIN_BUFFER
                | CL_DEVICE_SVM_FINE_GRAIN_SYSTEM
                | CL_DEVICE_SVM_ATOMICS,
            usm: UsmAccess {
                host: UsmAccess::FULL,
                device: UsmAccess::FULL,
                shared: UsmAccess::FULL,
                system: UsmAccess::FULL,
            },
            execution: CL_EXEC_KERNEL | CL_EXEC_NATIVE_KERNEL,
        }
    }

    fn describe(&self) -> Description {
        // A bad setting is reported by the first build, which has a log for it.
        let target = self.target().ok();
        let vector_bytes = target.map_or(16, |target| target.vector_bytes());
        let (model, megahertz) = machine::model_and_clock();
        Description {
            name: format!("Cruller {} on {model}", target.map_or(std::env::consts::ARCH, |target| target.isa_name())),
            // A CPU shows no serial number, and a machine has only one such device.
            uuid: Key::of(model.as_bytes()).0,
            compute_units: Units::all().count as u32,
            megahertz,
            cache_size: machine::cache_size(),
            cache_line: 64,
            local_memory_type: CL_GLOBAL,
            vector_bytes,
            has_fma: target.is_some_and(|target| target.has_fma()),
            group_size_multiple: (vector_bytes as usize / 4).max(8),
        }
    }

    fn own_memory(&self) -> Option<&dyn DeviceMemory> {
        None
    }

    fn load(&self, program: &Program, environment: &Environment) -> Result<Arc<dyn Module>> {
        Ok(Arc::new(CpuModule::new(self.target()?, program, environment)?))
    }
}
