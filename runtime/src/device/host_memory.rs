//! Host memory for buffers, images, SVM and scratch space.

use std::ops::Range;
use std::ptr::null_mut;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use opencl_sys::CL_MEM_OBJECT_ALLOCATION_FAILURE;

use super::machine::{memory_size, page_size};
use crate::plain::error::{Result, error};

/// The alignment of `long16`, the largest type.
pub const ALIGNMENT: usize = 128;
/// The smallest page of any CPU.
pub const PAGE: usize = 4096;
const HUGE_PAGE: usize = 2 << 20;
/// Memory that a GPU may copy has pages of its own past this size, so that they can be pinned.
const UNPINNED_BYTES: usize = 64 << 10;

/// Holds something of a device's until it is dropped.
pub type Keeper = Box<dyn Send + Sync>;

pub struct HostMemory {
    address: usize,
    size: usize,
    owner: Owner,
    _claim: Claim,
}

/// A share of the machine's memory. Linux grants more than it has, and later kills the process that touches it, so the
/// runtime keeps its own count.
struct Claim(usize);

static CLAIMED: AtomicUsize = AtomicUsize::new(0);

impl Claim {
    fn new(size: usize) -> Result<Self> {
        let total = memory_size() as usize;
        let add = |claimed: usize| claimed.checked_add(size).filter(|&sum| sum <= total);
        CLAIMED.fetch_update(Ordering::Relaxed, Ordering::Relaxed, add).map(|_| Self(size)).map_err(|claimed| {
            error!(CL_MEM_OBJECT_ALLOCATION_FAILURE, "{size} bytes are needed, but {claimed} of {total} are in use")
        })
    }
}

impl Drop for Claim {
    fn drop(&mut self) {
        CLAIMED.fetch_sub(self.0, Ordering::Relaxed);
    }
}

enum Owner {
    Application,
    Heap { base: usize },
    Mapping(Arc<Pages>),
    Device { _keeper: Keeper },
}

/// An anonymous mapping. A GPU that has pinned it keeps it until the pin is gone.
pub struct Pages(Range<usize>);

impl Pages {
    pub fn range(&self) -> Range<usize> {
        self.0.clone()
    }
}

impl Drop for Pages {
    fn drop(&mut self) {
        // SAFETY: the range came from `mmap`, and this is its only owner.
        unsafe { libc::munmap(self.0.start as *mut _, self.0.len()) };
    }
}

impl HostMemory {
    /// Zeroed memory. Large blocks take no room until they are touched.
    pub fn new(size: usize, alignment: usize) -> Result<Self> {
        Self::claiming(Claim::new(size)?, size, alignment, size >= HUGE_PAGE)
    }

    /// The host copy of an object that a GPU may use. Only maps touch one that `is_spare`, so it does not count against
    /// the memory limit.
    pub fn for_gpu(size: usize, is_spare: bool) -> Result<Self> {
        Self::claiming(Claim::new(if is_spare { 0 } else { size })?, size, ALIGNMENT, size > UNPINNED_BYTES)
    }

    /// SVM or USM in a context with a GPU. `allocate` takes a length, and gives an address.
    pub fn shared(
        size: usize,
        alignment: usize,
        allocate: impl FnOnce(usize) -> Result<(usize, Keeper)>,
    ) -> Result<Self> {
        let (_claim, alignment) = (Claim::new(size)?, alignment.max(ALIGNMENT));
        let (base, _keeper) = allocate(size + alignment + ALIGNMENT)?;
        Ok(Self { address: base.next_multiple_of(alignment), size, owner: Owner::Device { _keeper }, _claim })
    }

    fn claiming(claim: Claim, size: usize, alignment: usize, own_pages: bool) -> Result<Self> {
        let alignment = alignment.max(ALIGNMENT);
        let skew = skew(size).next_multiple_of(alignment);
        let boundary = if size >= HUGE_PAGE { alignment.max(HUGE_PAGE) } else { alignment };
        // The padding at the end protects the heap when a kernel's last vector access runs a little past the buffer.
        let length = size.checked_add(boundary + skew + ALIGNMENT);
        let owner = length.and_then(|length| if own_pages { Owner::map(length) } else { Owner::heap(length) });
        match owner {
            Some((base, owner)) => {
                let start = base.next_multiple_of(boundary);
                if size >= HUGE_PAGE {
                    // SAFETY: the range lies in the mapping, and the advice does not change its contents.
                    unsafe { libc::madvise(start as *mut _, skew + size, libc::MADV_HUGEPAGE) };
                }
                Ok(Self { address: start + skew, size, owner, _claim: claim })
            }
            None => Err(error!(CL_MEM_OBJECT_ALLOCATION_FAILURE, "the system refused {size} bytes of memory")),
        }
    }

    /// # Safety
    /// The bytes must stay valid for as long as the result lives.
    pub unsafe fn borrowed(address: usize, size: usize) -> Self {
        Self { address, size, owner: Owner::Application, _claim: Claim(0) }
    }

    pub fn address(&self) -> usize {
        self.address
    }

    pub fn size(&self) -> usize {
        self.size
    }

    /// `None` if it shares its pages, or they are not the runtime's.
    pub fn pages(&self) -> Option<&Arc<Pages>> {
        if let Owner::Mapping(pages) = &self.owner { Some(pages) } else { None }
    }
}

/// Large buffers start at different offsets. Otherwise element `i` of each would fall into the same cache set.
fn skew(size: usize) -> usize {
    static TURN: AtomicUsize = AtomicUsize::new(0);
    if size < 16 * PAGE {
        return 0;
    }
    let turn = TURN.fetch_add(1, Ordering::Relaxed) % 16;
    // The offset within a page selects the L1 cache set. In a huge page, the next bits select the L2 and L3 sets.
    turn * 10 * ALIGNMENT % PAGE + if size >= HUGE_PAGE { turn * PAGE } else { 0 }
}

/// Each gives the first address too.
impl Owner {
    fn heap(length: usize) -> Option<(usize, Self)> {
        // SAFETY: `calloc` has no precondition.
        let base = unsafe { libc::calloc(1, length) };
        (!base.is_null()).then_some((base as usize, Self::Heap { base: base as usize }))
    }

    fn map(length: usize) -> Option<(usize, Self)> {
        let (access, flags) = (libc::PROT_READ | libc::PROT_WRITE, libc::MAP_PRIVATE | libc::MAP_ANONYMOUS);
        // SAFETY: a new anonymous mapping touches nothing that exists.
        let base = unsafe { libc::mmap(null_mut(), length, access, flags, -1, 0) };
        let base = (base != libc::MAP_FAILED).then_some(base as usize)?;
        Some((base, Self::Mapping(Arc::new(Pages(base..base + length.next_multiple_of(page_size()))))))
    }
}

impl Drop for HostMemory {
    fn drop(&mut self) {
        if let Owner::Heap { base } = self.owner {
            // SAFETY: the block came from `calloc`, and this is its only owner.
            unsafe { libc::free(base as *mut _) };
        }
    }
}
