//! The bytes of a memory object: one copy in host memory, and one on each device with memory of its own that has used
//! them. A copy is brought up to date, whole, when a command is about to use it.

use std::sync::Arc;

use parking_lot::Mutex;

use crate::device::host_memory::HostMemory;
use crate::device::{Allocation, Device};
use crate::error::Result;

/// What a command will do with a copy.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Intent {
    Read,
    /// It may read too. All other copies go out of date.
    Write,
    /// The old contents no longer matter.
    Replace,
}

pub struct Storage {
    pub host: HostMemory,
    /// `None` if all of the context's devices work in host memory.
    copies: Option<Mutex<Copies>>,
}

/// If no copy is current, nothing has been written yet.
struct Copies {
    host_is_current: bool,
    on_devices: Vec<DeviceCopy>,
}

struct DeviceCopy {
    device: usize,
    allocation: Box<dyn Allocation>,
    is_current: bool,
}

impl Storage {
    pub fn new(host: HostMemory, has_contents: bool, devices: &[Arc<Device>]) -> Arc<Self> {
        let moves = devices.iter().any(|device| device.driver.own_memory().is_some());
        let copies = moves.then(|| Mutex::new(Copies { host_is_current: has_contents, on_devices: Vec::new() }));
        Arc::new(Self { host, copies })
    }

    pub fn address_on_host(&self, intent: Intent) -> Result<usize> {
        if let Some(copies) = &self.copies {
            let mut copies = copies.lock();
            if intent != Intent::Replace {
                copies.update_host(&self.host)?;
            }
            copies.note(intent);
            copies.host_is_current = true;
        }
        Ok(self.host.address())
    }

    pub fn address_on(&self, device: &Device, intent: Intent) -> Result<usize> {
        let (Some(copies), Some(memory)) = (&self.copies, device.driver.own_memory()) else {
            return self.address_on_host(intent);
        };
        let mut copies = copies.lock();
        let index = match copies.on_devices.iter().position(|copy| copy.device == device.number) {
            Some(index) => index,
            None => {
                let allocation = memory.allocate(self.host.size())?;
                copies.on_devices.push(DeviceCopy { device: device.number, allocation, is_current: false });
                copies.on_devices.len() - 1
            }
        };
        if intent != Intent::Replace && !copies.on_devices[index].is_current {
            copies.update_host(&self.host)?;
            if copies.host_is_current {
                copies.on_devices[index].allocation.upload(&self.host)?;
            }
        }
        copies.note(intent);
        copies.on_devices[index].is_current = true;
        Ok(copies.on_devices[index].allocation.address())
    }
}

impl Copies {
    fn update_host(&mut self, host: &HostMemory) -> Result {
        if !self.host_is_current
            && let Some(copy) = self.on_devices.iter().find(|copy| copy.is_current)
        {
            copy.allocation.download(host)?;
            self.host_is_current = true;
        }
        Ok(())
    }

    fn note(&mut self, intent: Intent) {
        if intent != Intent::Read {
            self.host_is_current = false;
            self.on_devices.iter_mut().for_each(|copy| copy.is_current = false);
        }
    }
}
