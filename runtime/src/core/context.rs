//! Contexts, and the shared virtual memory that each owns.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use opencl_sys::*;
use parking_lot::Mutex;

use super::Destructors;
use crate::device::Device;
use crate::device::host_memory::HostMemory;
use crate::error::{Result, ensure, error};
use crate::handle::{Slot, object};
use crate::printf;

/// Hands text to one of the application's callbacks.
pub type Listener = Box<dyn Fn(&[u8]) + Send + Sync>;

/// What the application asked for, besides devices.
#[derive(Default)]
pub struct Settings {
    /// The list that it gave, if any.
    pub properties: Vec<cl_context_properties>,
    pub on_error: Option<Listener>,
    /// `cl_arm_printf`: takes kernels' output in place of standard output.
    pub on_print: Option<printf::Callback>,
}

pub struct Context {
    pub destructors: Destructors,
    slot: Slot<Context>,
    pub devices: Vec<Arc<Device>>,
    pub settings: Settings,
    pub svm: Svm,
}

object!(Context, "context", CL_INVALID_CONTEXT);

impl Context {
    pub fn new(devices: Vec<Arc<Device>>, settings: Settings) -> Arc<Self> {
        let (destructors, slot, svm) = Default::default();
        Arc::new(Self { destructors, slot, devices, settings, svm })
    }

    /// Tells the application of an error. No lock may be held.
    pub fn report(&self, message: &str) {
        if let Some(on_error) = &self.settings.on_error {
            on_error(message.as_bytes());
        }
    }

    pub fn check_device(&self, device: &Arc<Device>) -> Result {
        ensure!(self.devices.contains(device), CL_INVALID_DEVICE, "the device is not in the context");
        Ok(())
    }

    /// The largest memory object that some device can have.
    pub fn max_allocation(&self) -> usize {
        self.devices.iter().map(|device| device.limits().max_allocation).max().unwrap_or(0) as usize
    }

    /// The kinds of SVM that all devices have.
    pub fn svm_capabilities(&self) -> cl_device_svm_capabilities {
        self.devices.iter().fold(!0, |common, device| common & device.limits().svm)
    }
}

#[derive(Default)]
pub struct Svm {
    /// By address.
    allocations: Mutex<BTreeMap<usize, Arc<HostMemory>>>,
    largest: AtomicUsize,
}

impl Svm {
    pub fn allocate(&self, size: usize, alignment: usize) -> Result<usize> {
        let memory = Arc::new(HostMemory::new(size, alignment)?);
        let address = memory.address();
        self.largest.fetch_max(size, Ordering::Relaxed);
        self.allocations.lock().insert(address, memory);
        Ok(address)
    }

    /// Null is allowed, and frees nothing.
    pub fn free(&self, address: usize) -> Result {
        if address == 0 {
            return Ok(());
        }
        let memory = self.allocations.lock().remove(&address);
        memory.map(drop).ok_or_else(|| error!(CL_INVALID_VALUE, "{address:#x} is no SVM allocation of the context"))
    }

    /// The allocation that `address` points into, or just past.
    pub fn find(&self, address: usize) -> Option<Arc<HostMemory>> {
        let allocations = self.allocations.lock();
        allocations
            .range(..=address)
            .next_back()
            .map(|(_, memory)| memory)
            .filter(|memory| memory.holds(address, 0))
            .cloned()
    }

    /// The addresses of that allocation.
    pub fn range_of(&self, address: usize) -> Option<Range<u64>> {
        self.find(address).map(|memory| memory.address() as u64..(memory.address() + memory.size()) as u64)
    }

    /// The size of the largest allocation that there has been.
    pub fn largest(&self) -> usize {
        self.largest.load(Ordering::Relaxed)
    }
}
