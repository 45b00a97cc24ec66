//! Host memory for buffers, images, SVM and scratch space.

use std::ptr::null_mut;
use std::sync::atomic::{AtomicUsize, Ordering};

use opencl_sys::CL_MEM_OBJECT_ALLOCATION_FAILURE;

use super::machine::memory_size;
use crate::plain::error::{Result, error};

/// The alignment of `long16`, the largest type.
pub const ALIGNMENT: usize = 128;
pub const PAGE: usize = 4096;
const HUGE_PAGE: usize = 2 << 20;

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
    Mapping { base: usize, length: usize },
}

impl HostMemory {
    /// Zeroed memory. Large blocks take no room until they are touched.
    pub fn new(size: usize, alignment: usize) -> Result<Self> {
        Self::claiming(Claim::new(size)?, size, alignment)
    }

    /// The host copy of an object that lives on a GPU. Only maps touch it, so it does not count against the memory
    /// limit.
    pub fn spare(size: usize) -> Result<Self> {
        Self::claiming(Claim(0), size, ALIGNMENT)
    }

    fn claiming(claim: Claim, size: usize, alignment: usize) -> Result<Self> {
        let alignment = alignment.max(ALIGNMENT);
        let skew = skew(size).next_multiple_of(alignment);
        let boundary = if size >= HUGE_PAGE { alignment.max(HUGE_PAGE) } else { alignment };
        // The padding at the end protects the heap when a kernel's last vector access runs a little past the buffer.
        let length = size.checked_add(boundary + skew + ALIGNMENT);
        let owner = length.and_then(|length| if size >= HUGE_PAGE { Owner::map(length) } else { Owner::heap(length) });
        match owner {
            Some(owner @ (Owner::Heap { base } | Owner::Mapping { base, .. })) => {
                let start = base.next_multiple_of(boundary);
                if size >= HUGE_PAGE {
                    // SAFETY: the range lies in the mapping, and the advice does not change its contents.
                    unsafe { libc::madvise(start as *mut _, skew + size, libc::MADV_HUGEPAGE) };
                }
                Ok(Self { address: start + skew, size, owner, _claim: claim })
            }
            _ => Err(error!(CL_MEM_OBJECT_ALLOCATION_FAILURE, "the system refused {size} bytes of memory")),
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

    pub fn holds(&self, address: usize, size: usize) -> bool {
        address.checked_sub(self.address).is_some_and(|offset| offset <= self.size && size <= self.size - offset)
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

impl Owner {
    fn heap(length: usize) -> Option<Self> {
        // SAFETY: `calloc` has no precondition.
        let base = unsafe { libc::calloc(1, length) };
        (!base.is_null()).then_some(Self::Heap { base: base as usize })
    }

    fn map(length: usize) -> Option<Self> {
        let (access, flags) = (libc::PROT_READ | libc::PROT_WRITE, libc::MAP_PRIVATE | libc::MAP_ANONYMOUS);
        // SAFETY: a new anonymous mapping touches nothing that exists.
        let base = unsafe { libc::mmap(null_mut(), length, access, flags, -1, 0) };
        (base != libc::MAP_FAILED).then_some(Self::Mapping { base: base as usize, length })
    }
}

impl Drop for HostMemory {
    fn drop(&mut self) {
        match self.owner {
            Owner::Application => {}
            // SAFETY: the block came from `calloc`, and this is its only owner.
            Owner::Heap { base } => unsafe { libc::free(base as *mut _) },
            // SAFETY: the same, from `mmap`.
            Owner::Mapping { base, length } => unsafe {
                libc::munmap(base as *mut _, length);
            },
        }
    }
}
