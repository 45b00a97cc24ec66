//! Contexts: a fixed set of devices, the application's callbacks, and the SVM and USM that it has allocated.

use std::sync::{Arc, Weak};

use cruller_sync::Mutex;
use opencl_sys::*;

use super::destructors::Destructors;
use super::device::Device;
use super::svm::Svm;
use crate::handle::{Slot, object};
use crate::plain::error::{Result, ensure};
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
    /// Whether all of its devices work in host memory, on the calling thread, so that no buffer ever moves.
    pub is_in_host_memory: bool,
    pub settings: Settings,
    pub svm: Svm,
    queues: Mutex<Vec<Weak<dyn Finish>>>,
}

/// A queue, as its context sees it.
pub trait Finish: Send + Sync {
    /// Waits for all commands enqueued so far.
    fn finish(&self) -> Result;
}

object!(Context, "context", CL_INVALID_CONTEXT);

impl Context {
    pub fn new(devices: Vec<Arc<Device>>, settings: Settings) -> Arc<Self> {
        let (destructors, slot, svm, queues) = Default::default();
        let is_host = |device: &Arc<Device>| device.driver.own_memory().is_none() && device.driver.pipeline().is_none();
        let is_in_host_memory = devices.iter().all(is_host);
        Arc::new(Self { destructors, slot, devices, is_in_host_memory, settings, svm, queues })
    }

    /// Tells the application of an error. No lock may be held.
    pub fn report(&self, message: &str) {
        if let Some(on_error) = &self.settings.on_error {
            on_error(message.as_bytes());
        }
    }

    pub fn check_device(&self, device: &Arc<Device>) -> Result {
        let is_own = device.lineage().any(|device| self.devices.iter().any(|own| **own == *device));
        ensure!(is_own, CL_INVALID_DEVICE, "the device is not in the context");
        Ok(())
    }

    pub fn has_only_gpus(&self) -> bool {
        self.devices.iter().all(|device| device.driver.own_memory().is_some())
    }

    /// The largest memory object that some device can have.
    pub fn max_allocation(&self) -> usize {
        self.devices.iter().map(|device| device.limits().max_allocation).max().unwrap_or(0) as usize
    }

    pub fn check_svm(&self) -> Result {
        ensure!(self.svm_capabilities() != 0, CL_INVALID_OPERATION, "a device in the context has no SVM");
        Ok(())
    }

    pub fn has_system_svm(&self) -> bool {
        self.devices.iter().any(|device| device.has_system_svm())
    }

    pub fn add_queue(&self, queue: Weak<dyn Finish>) {
        let mut queues = self.queues.lock();
        if queues.len() == queues.capacity() {
            queues.retain(|queue| queue.strong_count() > 0);
            let live = queues.len();
            queues.reserve(live);
        }
        queues.push(queue);
    }

    /// Waits for all commands that its queues have been given so far.
    pub fn finish(&self) -> Result {
        let queues = self.queues.lock().clone();
        queues.iter().filter_map(Weak::upgrade).map(|queue| queue.finish()).fold(Ok(()), Result::and)
    }

    /// The kinds of SVM that all devices have.
    pub fn svm_capabilities(&self) -> cl_device_svm_capabilities {
        self.devices.iter().fold(!0, |common, device| common & device.limits().svm)
    }
}
