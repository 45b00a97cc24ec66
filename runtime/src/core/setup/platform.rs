//! The one platform, and its devices.

use std::sync::Arc;

use cruller_sync::{LazyLock, OnceLock};
use opencl_sys::*;

use super::device::{Device, MAX_DEVICES};
use crate::device::cpu::Cpu;
use crate::device::gpu::Gpu;
use crate::handle::{Handle, Slot, object};
use crate::plain::error::{Result, ensure};
use crate::process::Cpus;

pub struct Platform {
    slot: Slot<Platform>,
    cpu: Arc<Device>,
    /// Looked for when first asked for, because starting their driver is slow.
    gpus: OnceLock<Gpus>,
}

#[derive(Default)]
struct Gpus {
    found: Vec<Arc<Device>>,
    /// Why each of the others, or all of them, cannot be used.
    missing: Vec<String>,
}

object!(Platform, "platform", CL_INVALID_PLATFORM);

impl Platform {
    pub fn get() -> &'static Platform {
        static PLATFORM: LazyLock<Arc<Platform>> = LazyLock::new(|| {
            // Read the CPU affinity now, before the application can pin this thread.
            Cpus::of_process();
            let cpu = Device::new(0, Box::new(Cpu::default()));
            let platform = Arc::new(Platform { slot: Slot::default(), cpu, gpus: OnceLock::new() });
            Handle::publish(Arc::clone(&platform));
            platform
        });
        &PLATFORM
    }

    /// The devices of any of `types`. The CPU is the default one.
    pub fn devices(&self, types: cl_device_type) -> Result<Vec<Arc<Device>>> {
        const KNOWN: cl_device_type = CL_DEVICE_TYPE_DEFAULT
            | CL_DEVICE_TYPE_CPU
            | CL_DEVICE_TYPE_GPU
            | CL_DEVICE_TYPE_ACCELERATOR
            | CL_DEVICE_TYPE_CUSTOM;
        let is_valid = types == CL_DEVICE_TYPE_ALL || (types != 0 && types & !KNOWN == 0);
        ensure!(is_valid, CL_INVALID_DEVICE_TYPE, "{types:#x} is no device type");
        let wants_cpu = types & (CL_DEVICE_TYPE_DEFAULT | self.cpu.driver.device_type()) != 0;
        let mut devices = Vec::from_iter(wants_cpu.then(|| Arc::clone(&self.cpu)));
        if types & CL_DEVICE_TYPE_GPU != 0 {
            devices.extend_from_slice(&self.gpus().found);
            let causes = self.missing_gpus();
            ensure!(!devices.is_empty(), CL_DEVICE_NOT_FOUND, "there is no GPU: {}", causes.join("; "));
        }
        ensure!(!devices.is_empty(), CL_DEVICE_NOT_FOUND, "there is no device of type {types:#x}");
        Ok(devices)
    }

    pub fn missing_gpus(&self) -> &[String] {
        &self.gpus().missing
    }

    fn gpus(&self) -> &Gpus {
        self.gpus.get_or_init(|| {
            let mut gpus = Gpus::default();
            for gpu in Gpu::all() {
                let number = gpus.found.len() + 1;
                match gpu {
                    Ok(gpu) if number < MAX_DEVICES => gpus.found.push(Device::new(number, Box::new(gpu))),
                    Ok(_) => gpus.missing.push(format!("the platform holds at most {MAX_DEVICES} devices")),
                    Err(cause) => gpus.missing.push(cause),
                }
            }
            gpus
        })
    }
}
