//! The addresses that an application may hold and a GPU reach: pinned pages, and what SVM and USM are made of.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use cruller_sync::Mutex;
use opencl_sys::CL_MEM_OBJECT_ALLOCATION_FAILURE;

use super::Block;
use crate::device::Allocation;
use crate::device::gpu::channel::GpuChannel;
use crate::device::gpu::context::{Context, Garbage};
use crate::device::gpu::cuda::{self, Api};
use crate::device::host_memory::Pages;
use crate::device::machine::memory_size;
use crate::plain::error::{Result, ensure, error};

/// Pinned pages cannot be swapped out, so they take at most the machine's memory divided by this.
const PINNED_DIVISOR: usize = 2;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Device,
    Managed,
    Pinned,
    Pageable,
}

struct Registry {
    /// By its start, each range's end and kind.
    ranges: BTreeMap<usize, (usize, Kind)>,
    /// By kind.
    bytes: [usize; 3],
}

static REGISTRY: Mutex<Registry> = Mutex::new(Registry { ranges: BTreeMap::new(), bytes: [0; 3] });

/// The kind of memory at addresses that the application gave.
pub fn kind_of(range: Range<usize>) -> Kind {
    let nearest = REGISTRY.lock().ranges.range(..=range.start).next_back().map(|(_, &entry)| entry);
    nearest.filter(|&(end, _)| range.start < end && range.end <= end).map_or(Kind::Pageable, |(_, kind)| kind)
}

fn bytes_of(kind: Kind) -> usize {
    REGISTRY.lock().bytes[kind as usize]
}

fn register(range: Range<usize>, kind: Kind) {
    let mut registry = REGISTRY.lock();
    registry.bytes[kind as usize] += range.len();
    registry.ranges.insert(range.start, (range.end, kind));
}

fn unregister(start: usize) {
    let mut registry = REGISTRY.lock();
    if let Some((end, kind)) = registry.ranges.remove(&start) {
        registry.bytes[kind as usize] -= end - start;
    }
}

fn may_pin(size: usize) -> bool {
    bytes_of(Kind::Pinned) + size <= memory_size() as usize / PINNED_DIVISOR
}

/// Forgets a range and its textures, and has it freed.
///
/// # Safety
/// As for `Context::discard`.
unsafe fn give_up(context: &Context, range: &Range<usize>, memory: Garbage) {
    unregister(range.start);
    if context.check_process().is_ok() {
        for garbage in context.textures.forget(range.clone()).into_iter().chain([memory]) {
            // SAFETY: the caller's promise, and the textures go with their memory.
            unsafe { context.discard(garbage) };
        }
    }
}

/// Keeps pages in place, so that GPUs copy to and from them directly.
pub struct Pin {
    context: &'static Context,
    pages: Arc<Pages>,
}

impl Pin {
    /// `None` if too much is pinned, or if the driver refuses.
    pub fn new(context: &'static Context, pages: &Arc<Pages>) -> Option<Pin> {
        let range = pages.range();
        if !may_pin(range.len()) {
            return None;
        }
        // SAFETY: the pages stay mapped until they are unregistered.
        let pin = |api: &Api| unsafe { api.cuMemHostRegister_v2(range.start, range.len(), cuda::HOST_PORTABLE) };
        context.enter(pin).ok()?;
        register(range, Kind::Pinned);
        Some(Pin { context, pages: Arc::clone(pages) })
    }
}

impl Drop for Pin {
    fn drop(&mut self) {
        unregister(self.pages.range().start);
        // SAFETY: this is the registration's only owner.
        unsafe { self.context.discard(Garbage::Pinned(Arc::clone(&self.pages))) };
    }
}

/// Memory with one address for the host and all GPUs. The driver moves each page to whichever touches it.
pub struct Managed {
    context: &'static Context,
    pub range: Range<usize>,
}

impl Managed {
    /// The driver would grant more than the GPU holds, and then thrash or hang. It does not tell how much managed
    /// memory is on the GPU already, so all of it counts as still to come.
    pub fn new(context: &'static Context, size: usize) -> Result<Managed> {
        let has_room = || {
            let (mut free, mut total) = (0, 0);
            // SAFETY: a context is current.
            context.enter(|api| unsafe { api.cuMemGetInfo_v2(&mut free, &mut total) })?;
            Ok(bytes_of(Kind::Managed).saturating_add(size) <= free)
        };
        if !has_room()? {
            context.make_room();
            ensure!(
                has_room()?,
                CL_MEM_OBJECT_ALLOCATION_FAILURE,
                "the GPU has no room for {size} more bytes of managed memory"
            );
        }
        let mut address = 0;
        // SAFETY: a context is current.
        context.enter(|api| unsafe { api.cuMemAllocManaged(&mut address, size, cuda::MEM_ATTACH_GLOBAL) })?;
        register(address..address + size, Kind::Managed);
        Ok(Managed { context, range: address..address + size })
    }
}

impl Drop for Managed {
    fn drop(&mut self) {
        let Managed { context, range } = self;
        // SAFETY: this is the memory's only owner.
        unsafe { give_up(context, range, Garbage::Memory { address: range.start, size: range.len() }) };
    }
}

/// Pinned memory that kernels reach at its host address.
pub struct OnHost {
    context: &'static Context,
    pub range: Range<usize>,
}

impl OnHost {
    pub fn new(context: &'static Context, size: usize) -> Result<OnHost> {
        let no_room = || error!(CL_MEM_OBJECT_ALLOCATION_FAILURE, "{size} more bytes of host memory cannot be pinned");
        let (mut address, flags) = (0, cuda::HOST_PORTABLE | cuda::MEMHOSTALLOC_DEVICEMAP);
        // SAFETY: a context is current.
        let allocate =
            |api: &Api| cuda::unless(cuda::OUT_OF_MEMORY, unsafe { api.cuMemHostAlloc(&mut address, size, flags) });
        may_pin(size).then(|| context.enter(allocate)).transpose()?.flatten().ok_or_else(no_room)?;
        register(address..address + size, Kind::Pinned);
        Ok(OnHost { context, range: address..address + size })
    }
}

impl Drop for OnHost {
    fn drop(&mut self) {
        let OnHost { context, range } = self;
        // SAFETY: this is the memory's only owner.
        unsafe { give_up(context, range, Garbage::HostMemory { address: range.start, size: range.len() }) };
    }
}

/// The GPU's own memory, at an address that the application holds.
pub struct OnDevice(pub Block);

impl OnDevice {
    pub fn new(context: &'static Context, size: usize) -> Result<OnDevice> {
        let block = Block::new(context, size)?;
        register(block.address()..block.address() + size, Kind::Device);
        Ok(OnDevice(block))
    }
}

impl Drop for OnDevice {
    fn drop(&mut self) {
        unregister(self.0.address());
    }
}

/// Moves managed memory in one go, which is far quicker than a fault for each page.
pub fn prefetch(context: &'static Context, range: Range<usize>, to_host: bool) -> Result {
    if range.is_empty() || kind_of(range.clone()) != Kind::Managed {
        return Ok(());
    }
    let (channel, target) = (GpuChannel::open(context)?, if to_host { cuda::DEVICE_CPU } else { context.device });
    // SAFETY: the call changes no contents, and the driver checks the range.
    context.enter(|api| unsafe { api.cuMemPrefetchAsync(range.start, range.len(), target, channel.stream) })?;
    channel.finish()
}
