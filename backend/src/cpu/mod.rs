//! The CPU target: Gen IR to SIMD code, and that code's launch.

use std::ops::Range;
use std::sync::Arc;

use crate::cache::{Cache, Key};
use crate::printf::Sink;
use crate::unit::{Kernel, Unit};

pub const MAX_GROUP_SIZE: u64 = 1024;
pub const SUB_GROUP_SIZES: [u32; 3] = [8, 16, 32];
/// The alignment of a thread's scratch memory.
pub const SCRATCH_ALIGN: usize = 4096;

/// The host CPU, the compilers for it and the code that is loaded.
pub struct Target;

impl Target {
    pub fn from_env() -> Result<Target, String> {
        Ok(Target)
    }

    /// The width of a vector register.
    pub fn vector_bytes(&self) -> u32 {
        64
    }

    /// Whether `fma` is one instruction.
    pub fn has_fma(&self) -> bool {
        true
    }

    /// The name of the instruction set in use.
    pub fn isa_name(&self) -> &'static str {
        "avx512"
    }

    /// The sub-group size of a kernel, and the preferred multiple of its group size.
    pub fn sub_group_width(&self, _kernel: &Kernel) -> u32 {
        16
    }
}

/// One NDRange. Unused dimensions have size 1 and offset 0.
#[derive(Clone, Copy)]
pub struct Launch<'a> {
    pub dimensions: u32,
    pub global: [u64; 3],
    pub offset: [u64; 3],
    pub local: [u64; 3],
    /// The pushed constants.
    pub args: &'a [u8],
    /// `Kernel::local_size` and the `local` arguments together.
    pub local_bytes: u64,
    /// The size of the largest buffer, image or SVM allocation that the kernel may reach.
    pub largest_buffer: u64,
    /// Whether no two buffer arguments overlap (true is faster).
    pub disjoint_buffers: bool,
}

/// A Unit on the CPU: its data segment, and the variants of its kernels that have been compiled.
pub struct Executable;

impl Executable {
    pub fn new(_target: &Arc<Target>, _unit: Arc<Unit>, _cache: Option<(Arc<Cache>, Key)>) -> Result<Self, String> {
        Ok(Executable)
    }

    /// The addresses of the data segment.
    pub fn data_range(&self) -> Range<u64> {
        0..0
    }

    /// Bytes of private memory for each work-item.
    pub fn private_size(&self, _kernel: usize) -> u64 {
        0
    }

    /// A group size that divides `global`.
    pub fn choose_local_size(&self, _kernel: usize, _global: [u64; 3]) -> [u64; 3] {
        [1; 3]
    }

    /// Compiles the variant that the launch needs, unless that has been done.
    pub fn plan(&self, _kernel: usize, _launch: &Launch) -> Result<Plan, String> {
        Err("the CPU target is not built yet".into())
    }

    /// The assembly for a typical launch.
    pub fn assembly(&self, _kernel: usize) -> Result<String, String> {
        Err("the CPU target is not built yet".into())
    }
}

/// A launch cut into tasks, which may run in any order and on any threads. It keeps its code and data alive.
#[derive(Clone)]
pub struct Plan;

impl Plan {
    pub fn tasks(&self) -> u64 {
        0
    }

    pub fn items_per_task(&self) -> u64 {
        1
    }

    /// A rough guess at one task's time, from the code alone.
    pub fn task_nanoseconds(&self) -> f32 {
        0.0
    }

    /// Whether the kernel can call `printf`. If so, a task is a work-group, in linear order.
    pub fn prints(&self) -> bool {
        false
    }

    pub fn scratch_bytes(&self) -> usize {
        0
    }

    /// # Safety
    /// `args` holds the launch's pushed constants, aligned to 128 bytes, and the memory that they name is alive.
    /// `scratch` has `scratch_bytes()` bytes, aligned to `SCRATCH_ALIGN`, that nothing else uses.
    pub unsafe fn run(&self, _tasks: Range<u64>, _args: *const u8, _scratch: *mut u8, _sink: &mut dyn Sink) {}
}
