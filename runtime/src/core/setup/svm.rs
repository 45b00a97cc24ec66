//! The memory that a context hands out as pointers, SVM and USM alike, found by any address in it.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use cruller_sync::Mutex;
use opencl_sys::*;

use super::device::Device;
use crate::device::host_memory::{ALIGNMENT, HostMemory, Keeper};
use crate::device::{DeviceMemory, Home};
use crate::plain::error::{Result, ensure};

#[derive(Default)]
pub struct Svm {
    /// By address.
    allocations: Mutex<BTreeMap<usize, Arc<Allocation>>>,
    largest: AtomicUsize,
}

/// Spare bytes follow each, so a pointer just past its end points into no other.
pub struct Allocation {
    pub range: Range<usize>,
    /// `None` for SVM.
    pub usm: Option<Usm>,
    /// Whether only the device in `usm` can reach it.
    is_private: bool,
    _memory: Keeper,
}

/// How a USM allocation was asked for.
#[derive(Clone)]
pub struct Usm {
    pub kind: cl_unified_shared_memory_type_intel,
    pub device: Option<Arc<Device>>,
    pub flags: cl_mem_alloc_flags_intel,
}

/// The GPU that makes an allocation, and of what. `None` stands for ordinary host memory.
pub type Maker<'a> = Option<(&'a dyn DeviceMemory, Home)>;

impl Allocation {
    fn addresses(&self) -> Range<u64> {
        self.range.start as u64..self.range.end as u64
    }

    pub fn holds(&self, address: usize, size: usize) -> bool {
        self.range.start <= address && self.range.end.checked_sub(address).is_some_and(|left| size <= left)
    }

    pub fn is_reached_by(&self, device: &Arc<Device>) -> bool {
        !self.is_private || self.usm.as_ref().is_some_and(|usm| usm.device.as_ref() == Some(device))
    }
}

impl Svm {
    pub fn allocate(&self, size: usize, alignment: usize, maker: Maker, usm: Option<Usm>) -> Result<usize> {
        let kept = |memory: HostMemory| (memory.address(), Box::new(memory) as Keeper);
        let (address, _memory) = match maker {
            Some((gpu, Home::Device)) => {
                let (start, memory) = gpu.allocate_at_home(size + alignment + ALIGNMENT, Home::Device)?;
                (start.next_multiple_of(alignment.max(ALIGNMENT)), memory)
            }
            Some((gpu, home)) => kept(HostMemory::shared(size, alignment, |size| gpu.allocate_at_home(size, home))?),
            None => kept(HostMemory::new(size, alignment)?),
        };
        let is_private = matches!(maker, Some((_, Home::Device)));
        let allocation = Arc::new(Allocation { range: address..address + size, usm, is_private, _memory });
        self.largest.fetch_max(size, Ordering::Relaxed);
        self.allocations.lock().insert(address, allocation);
        Ok(address)
    }

    /// Fails unless `address` is null or the start of an allocation of that kind.
    pub fn check_start(&self, address: usize, is_usm: bool) -> Result {
        let found = self.allocations.lock().get(&address).map(|allocation| allocation.usm.is_some());
        let kind = if is_usm { "USM" } else { "SVM" };
        let is_valid = address == 0 || found == Some(is_usm);
        ensure!(is_valid, CL_INVALID_VALUE, "{address:#x} is no {kind} allocation of the context");
        Ok(())
    }

    /// Null is allowed, and frees nothing.
    pub fn free(&self, address: usize, is_usm: bool) -> Result {
        self.check_start(address, is_usm)?;
        // A GPU may take long to free memory, so the lock is released first.
        let allocation = self.allocations.lock().remove(&address);
        drop(allocation);
        Ok(())
    }

    /// The allocation that `address` points into, or just past.
    pub fn find(&self, address: usize) -> Option<Arc<Allocation>> {
        let allocations = self.allocations.lock();
        let nearest = allocations.range(..=address).next_back().map(|(_, allocation)| allocation);
        nearest.filter(|allocation| allocation.holds(address, 0)).cloned()
    }

    /// The addresses of that allocation.
    pub fn range_of(&self, address: usize) -> Option<Range<u64>> {
        self.find(address).map(|allocation| allocation.addresses())
    }

    /// The addresses of every allocation.
    pub fn ranges(&self) -> Vec<Range<u64>> {
        self.allocations.lock().values().map(|allocation| allocation.addresses()).collect()
    }

    /// The size of the largest allocation that there has been.
    pub fn largest(&self) -> usize {
        self.largest.load(Ordering::Relaxed)
    }
}
