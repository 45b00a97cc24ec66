//! A context's shared virtual memory: blocks that the host and its devices reach alike, found by any address in them.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use cruller_sync::Mutex;
use opencl_sys::CL_INVALID_VALUE;

use crate::device::DeviceMemory;
use crate::device::host_memory::HostMemory;
use crate::plain::error::{Result, error};

#[derive(Default)]
pub struct Svm {
    /// By address.
    allocations: Mutex<BTreeMap<usize, Arc<HostMemory>>>,
    largest: AtomicUsize,
}

impl Svm {
    /// `gpu` is the memory of some device in the context, if any has its own.
    pub fn allocate(&self, size: usize, alignment: usize, gpu: Option<&dyn DeviceMemory>) -> Result<usize> {
        let memory = Arc::new(match gpu {
            Some(gpu) => HostMemory::shared(size, alignment, |length| gpu.allocate_shared(length))?,
            None => HostMemory::new(size, alignment)?,
        });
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
