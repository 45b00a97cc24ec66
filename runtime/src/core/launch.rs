//! A launch: a kernel's arguments as they were at the enqueue, and its range. A usual one allocates nothing.

use std::fmt;
use std::mem::offset_of;
use std::ops::Range;
use std::sync::Arc;

use cruller_backend::unit::{Access, Arg, ArgKind, ImageDescriptor};
use opencl_sys::*;
use smallvec::{SmallVec, smallvec};

use super::kernel::{Binding, Entry, Kernel};
use super::memory::Memory;
use super::queue::Queue;
use super::storage::Intent;
use crate::device::host_memory::ALIGNMENT;
use crate::device::{Invocation, Module, Prepared};
use crate::error::{Result, bail, ensure};
use crate::schedule::Urgency;

/// Unused dimensions have size 1 and offset 0.
#[derive(Clone, Copy, Debug)]
pub struct NdRange {
    pub dimensions: u32,
    pub global: [u64; 3],
    pub offset: [u64; 3],
    pub local: [u64; 3],
}

/// The pushed constants of a kernel. They are kept unaligned, because that makes a command half the size to move.
#[derive(Clone)]
pub struct Constants(SmallVec<[u8; 128]>);

impl fmt::Display for NdRange {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let size = |size: [u64; 3]| size.map(|extent| extent.to_string())[..self.dimensions as usize].join("x");
        write!(f, "global {}, local {}", size(self.global), size(self.local))
    }
}

#[derive(Clone, Copy)]
#[repr(C, align(128))]
struct Block([u8; ALIGNMENT]);

impl Constants {
    pub fn zeroed(size: usize) -> Self {
        Self(smallvec![0; size])
    }

    pub fn write(&mut self, offset: u32, value: &[u8]) {
        self.0[offset as usize..][..value.len()].copy_from_slice(value);
    }

    /// Calls `work` with a copy that is aligned for any type.
    pub fn with_aligned<T>(&self, work: impl FnOnce(&mut [u8]) -> T) -> T {
        let mut blocks = SmallVec::<[Block; 8]>::new();
        blocks.resize(self.0.len().div_ceil(ALIGNMENT), Block([0; ALIGNMENT]));
        // SAFETY: blocks are bytes with no padding, and there are enough of them.
        let bytes = unsafe { std::slice::from_raw_parts_mut(blocks.as_mut_ptr().cast(), self.0.len()) };
        bytes.copy_from_slice(&self.0);
        work(bytes)
    }
}

/// A buffer or image argument.
struct Use {
    memory: Arc<Memory>,
    /// Where its address goes among the constants.
    offset: u32,
    intent: Intent,
}

pub struct Launch {
    module: Arc<dyn Module>,
    kernel: usize,
    range: NdRange,
    constants: Constants,
    local_bytes: u64,
    uses: SmallVec<[Use; 6]>,
    svm: Vec<Range<u64>>,
    largest_buffer: u64,
    pub prepared: Prepared,
}

type Ranges = SmallVec<[Range<u64>; 6]>;

impl Launch {
    pub fn new(kernel: &Kernel, entry: &Entry, range: NdRange) -> Result<Self> {
        let (signature, arguments) = (entry.signature(), kernel.arguments());
        let needed = signature.local_size.saturating_add(arguments.local_bytes());
        let limit = entry.executable.device.limits().local_memory;
        let name = &signature.name;
        ensure!(
            needed <= limit,
            CL_OUT_OF_RESOURCES,
            "kernel '{name}' needs {needed} bytes of local memory, over {limit}"
        );

        let mut launch = Self {
            module: Arc::clone(&entry.executable.module),
            kernel: entry.index,
            range,
            constants: Constants(SmallVec::from_slice(&arguments.constants.0)),
            local_bytes: signature.local_size,
            uses: SmallVec::new(),
            svm: Vec::new(),
            largest_buffer: kernel.program().context.svm.largest() as u64,
            prepared: Prepared { urgency: Urgency::Soon, code: None },
        };
        let mut bindings = signature.args.iter().zip(&arguments.bindings).enumerate();
        let bound = bindings.try_for_each(|(index, (arg, binding))| launch.bind(name, index, arg, binding));
        // Dropping the launch may call the application's destructors, so the lock goes first.
        drop(arguments);
        bound?;
        Ok(launch)
    }

    fn bind(&mut self, kernel: &str, index: usize, arg: &Arg, binding: &Binding) -> Result {
        let name = &arg.name;
        match binding {
            Binding::Unset => {
                bail!(CL_INVALID_KERNEL_ARGS, "argument {index} ('{name}') of kernel '{kernel}' is not set")
            }
            Binding::Value => {}
            Binding::Local(size) => {
                let start = self.local_bytes.next_multiple_of(ALIGNMENT as u64);
                self.constants.write(arg.offset, &start.to_ne_bytes());
                self.local_bytes = start + size;
            }
            Binding::Svm(range) => {
                self.largest_buffer = self.largest_buffer.max(range.end - range.start);
                self.svm.push(range.clone());
            }
            Binding::Memory(memory) => {
                let Some(memory) = memory.upgrade() else {
                    bail!(CL_INVALID_MEM_OBJECT, "argument {index} ('{name}') of kernel '{kernel}' has been released")
                };
                let only_reads =
                    memory.has(CL_MEM_READ_ONLY) || matches!(arg.kind, ArgKind::Image(_, Access::ReadOnly));
                let intent = if only_reads { Intent::Read } else { Intent::Write };
                // A buffer is its address, and an image starts with its address.
                const { assert!(offset_of!(ImageDescriptor, address) == 0) };
                self.largest_buffer = self.largest_buffer.max(memory.size as u64);
                self.uses.push(Use { memory, offset: arg.offset, intent });
            }
        }
        Ok(())
    }

    /// Lets the device compile what the launch needs.
    pub fn prepare(&mut self) -> Result {
        let buffers = self.place_buffers(|used| Ok(used.memory.host_address()))?;
        self.prepared = self.module.prepare(&self.invocation(&self.constants.0, &buffers))?;
        Ok(())
    }

    /// Whether it only goes into the device's pipeline.
    pub fn only_starts(&self) -> bool {
        self.module.only_starts(self.kernel)
    }

    /// Calls `before` once the buffers are on the device.
    pub fn run(&mut self, queue: &Queue, before: impl FnOnce() -> Result) -> Result {
        let buffers = self.place_buffers(|used| used.memory.address_on(&queue.device, used.intent))?;
        before()?;
        // SAFETY: the constants are aligned, and `uses` keeps the memory alive that has just been brought to the device.
        self.constants.with_aligned(|args| unsafe { self.module.run(&self.invocation(args, &buffers), &queue.context) })
    }

    /// Writes each memory object's address among the constants, and gives `Invocation::buffers`.
    fn place_buffers(&mut self, address_of: impl Fn(&Use) -> Result<usize>) -> Result<Ranges> {
        let mut buffers = Ranges::from(&self.svm[..]);
        for used in &self.uses {
            let address = address_of(used)? as u64;
            self.constants.write(used.offset, &address.to_ne_bytes());
            buffers.push(address..address + used.memory.size as u64);
        }
        buffers.sort_unstable_by_key(|range| range.start);
        Ok(buffers)
    }

    fn invocation<'a>(&'a self, args: &'a [u8], buffers: &'a [Range<u64>]) -> Invocation<'a> {
        let Self { kernel, local_bytes, largest_buffer, .. } = *self;
        let code = self.prepared.code.as_deref();
        Invocation { kernel, range: &self.range, args, local_bytes, buffers, largest_buffer, code }
    }
}
