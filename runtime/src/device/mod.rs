//! Devices. All that differs between them sits behind `Driver`; queues, events and validation know nothing else.

pub mod channel;
pub mod cpu;
pub mod features;
pub mod gpu;
pub mod host_memory;
mod machine;

use std::any::Any;
use std::ops::Range;
use std::sync::Arc;

use cruller_backend::{Environment, Launch, Program};
use opencl_sys::*;

use self::channel::{Channel, Pipeline};
use self::cpu::Brief;
use self::features::Features;
use self::host_memory::{Keeper, Pages};
use crate::plain::error::Result;
use crate::plain::range::NdRange;
use crate::printf::Callback;
use crate::workers::pool::{Urgency, thread_count};

/// One kind of hardware. Work is done when its method returns, unless the device has a pipeline; `schedule` chooses
/// the thread that calls it.
pub trait Driver: Send + Sync {
    fn device_type(&self) -> cl_device_type;

    fn features(&self) -> Features;

    /// Called once, when first needed.
    fn limits(&self) -> Limits;

    /// What only `clGetDeviceInfo` needs, so it may be slow to find out.
    fn describe(&self) -> Description;

    /// `None` if the device works in host memory.
    fn own_memory(&self) -> Option<&dyn DeviceMemory>;

    /// `None` if the device works on the calling thread.
    fn pipeline(&self) -> Option<&dyn Pipeline> {
        None
    }

    /// Makes an executable ready to run, with program-scope variables of its own.
    fn load(&self, program: &Program, environment: &Environment) -> Result<Arc<dyn Module>>;
}

/// Memory that the host cannot address.
pub trait DeviceMemory {
    fn allocate(&self, size: usize) -> Result<Box<dyn Allocation>>;

    /// Makes transfers to and from these pages quicker while the result lives. `None` if that cannot be done.
    fn pin(&self, pages: &Arc<Pages>) -> Option<Keeper>;

    /// Memory for SVM or USM, and its address, which is the same for all that can reach it.
    fn allocate_at_home(&self, size: usize, home: Home) -> Result<(usize, Keeper)>;

    /// Brings moving memory to this device or to the host ahead of its use. It ignores other memory.
    fn move_shared(&self, range: Range<usize>, to_host: bool) -> Result;
}

/// Where the pages of SVM or USM lie.
#[derive(Clone, Copy)]
pub enum Home {
    /// Devices reach them over the bus.
    Host,
    /// Nothing but that device reaches them.
    Device,
    /// They move to the host or the device that touches them.
    Moving,
}

/// A device's copy of a memory object. Dropping it frees it.
///
/// Its transfers have ended when they return, and do not wait for any queue's work.
pub trait Allocation: Send {
    fn address(&self) -> usize;

    /// # Safety
    /// `size` bytes must lie in the allocation at `offset`, and in host memory at `from`.
    unsafe fn upload(&self, offset: usize, from: usize, size: usize) -> Result;

    /// # Safety
    /// As for `upload`.
    unsafe fn download(&self, offset: usize, to: usize, size: usize) -> Result;
}

/// An executable on one device. A kernel is its index in the Unit.
pub trait Module: Send + Sync {
    fn kernel_limits(&self, kernel: usize) -> KernelLimits;

    /// Where the program's data segment lies on the device.
    fn data_address(&self) -> u64;

    /// A group size for a launch that gave none.
    fn choose_local_size(&self, kernel: usize, global: [u64; 3]) -> [u64; 3];

    /// Called at the enqueue, so that compiling happens there and its errors reach the caller. The arguments do not
    /// yet hold the device's addresses.
    fn prepare(&self, invocation: &Invocation) -> Result<Prepared>;

    /// For an invocation that has been prepared.
    fn urgency(&self, invocation: &Invocation) -> Urgency;

    /// Whether `run` only puts the kernel into the invocation's channel.
    fn only_starts(&self, _kernel: usize) -> bool {
        false
    }

    /// A leaner way to run a prepared invocation again and again, if it is small and nothing has to watch it.
    fn brief(&self, _invocation: &Invocation) -> Option<Brief> {
        None
    }

    /// `on_print` takes printf's text in place of standard output.
    ///
    /// # Safety
    /// The arguments must be aligned to 128 bytes, and the memory that they name must be alive and on the device.
    unsafe fn run(&self, invocation: &Invocation, on_print: Option<&Callback>) -> Result;
}

/// A device's own note of the code that a launch needs, if it wants one. It comes back in each `Invocation`.
pub type Prepared = Option<Arc<dyn Any + Send + Sync>>;

/// A kernel with its range and arguments.
pub struct Invocation<'a> {
    pub kernel: usize,
    pub range: &'a NdRange,
    /// The pushed constants.
    pub args: &'a [u8],
    /// The kernel's `local` variables and arguments together.
    pub local_bytes: u64,
    /// The addresses of the buffers, images and SVM or USM allocations among the arguments, in ascending order.
    pub buffers: &'a [Range<u64>],
    /// The size of the largest of those, or of any that a stored pointer may reach.
    pub largest_buffer: u64,
    pub strays: Strays,
    /// Whether nothing can reach the arguments' memory but the launches that have it as an argument.
    pub private_buffers: bool,
    pub prepared: &'a Prepared,
    /// Where the launch goes, on a device with a pipeline. There is none yet at the enqueue.
    pub channel: Option<&'a dyn Channel>,
}

/// Where a kernel may find *strays*: pointers into memory whose extent the runtime does not know.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Strays {
    Nowhere,
    InMemory,
    /// In memory too.
    InArguments,
}

impl Invocation<'_> {
    /// The launch as the compiler sees it.
    fn launch(&self) -> Launch<'_> {
        let Invocation { range, args, local_bytes, buffers, largest_buffer, strays, .. } = *self;
        let is_known = strays != Strays::InArguments;
        Launch {
            dimensions: range.dimensions,
            global: range.global,
            offset: range.offset,
            local: range.local,
            args,
            local_bytes,
            largest_buffer: if is_known { largest_buffer } else { u64::MAX },
            stored_strays: strays != Strays::Nowhere,
            disjoint_buffers: is_known && buffers.windows(2).all(|pair| pair[0].end <= pair[1].start),
            private_buffers: self.private_buffers,
            threads: thread_count() as u32,
        }
    }
}

#[derive(Clone, Copy)]
pub struct KernelLimits {
    pub max_group_size: usize,
    pub sub_group_size: usize,
    pub private_bytes: u64,
}

/// What arguments are checked against.
pub struct Limits {
    pub global_memory: u64,
    pub max_allocation: u64,
    pub local_memory: u64,
    pub max_group_size: usize,
    pub max_item_sizes: [usize; 3],
    pub svm: cl_device_svm_capabilities,
    pub usm: UsmAccess,
    pub execution: cl_device_exec_capabilities,
}

/// What a device can do with each kind of USM.
pub struct UsmAccess {
    pub host: cl_device_unified_shared_memory_capabilities_intel,
    pub device: cl_device_unified_shared_memory_capabilities_intel,
    /// Its own shared allocations, and those of other devices.
    pub shared: cl_device_unified_shared_memory_capabilities_intel,
    pub system: cl_device_unified_shared_memory_capabilities_intel,
}

impl UsmAccess {
    const ALONE: cl_device_unified_shared_memory_capabilities_intel =
        CL_UNIFIED_SHARED_MEMORY_ACCESS_INTEL | CL_UNIFIED_SHARED_MEMORY_ATOMIC_ACCESS_INTEL;
    const CONCURRENT: cl_device_unified_shared_memory_capabilities_intel =
        Self::ALONE | CL_UNIFIED_SHARED_MEMORY_CONCURRENT_ACCESS_INTEL;
    const FULL: cl_device_unified_shared_memory_capabilities_intel =
        Self::CONCURRENT | CL_UNIFIED_SHARED_MEMORY_CONCURRENT_ATOMIC_ACCESS_INTEL;
}

#[derive(Clone)]
pub struct Description {
    pub name: String,
    pub uuid: [u8; 16],
    pub compute_units: u32,
    pub megahertz: u32,
    pub cache_size: u64,
    pub cache_line: u32,
    pub local_memory_type: cl_device_local_mem_type,
    /// The width of a vector register, or 0 if each work-item is scalar.
    pub vector_bytes: u32,
    pub has_fma: bool,
    /// The usual sub-group size.
    pub group_size_multiple: usize,
}
