//! The `Unit`: everything that one compilation makes, in a form that no longer depends on LLVM.

mod print;
pub(crate) mod properties;
pub mod source;
mod verify;

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

pub use self::verify::verify;
use crate::Error;
use crate::gen_ir::{FuncId, Function, Slot, Space};
use crate::records::findings;
use crate::records::printf::Format;
use crate::records::profile::Table;

/// The alignment that every target gives to local memory, to each `local` argument and to private memory.
pub const MEMORY_ALIGN: u32 = 128;

/// The bytes that an object needs beyond its size, so that a kernel can round its address up to `align`.
pub fn spare_bytes(align: u32) -> u64 {
    align.saturating_sub(MEMORY_ALIGN).into()
}

/// The largest power of two that divides both.
pub fn common_power(a: u64, b: u64) -> u64 {
    1 << (a | b).trailing_zeros().min(63)
}

/// How hard the backend works on a program. Both levels inline.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum OptLevel {
    Light,
    #[default]
    Full,
}

/// How far a program has been built. Only an executable has a Unit.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ProgramKind {
    Object,
    Library,
    Executable,
}

/// A built program.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Unit {
    /// Kernel bodies, and the functions that the inlining budget left as calls. Indexed by `FuncId`.
    pub functions: Vec<Function>,
    pub kernels: Vec<Kernel>,
    pub data: DataSegment,
    /// Indexed by `Op::Printf`'s format number.
    pub formats: Vec<Format>,
    pub source: source::Source,
    pub level: OptLevel,
    /// By a kernel's function, the sites of its probes. Only an instrument adds any.
    #[serde(skip)]
    pub profiles: FxHashMap<FuncId, Table>,
    /// Empty unless the Unit is checked, which that of a binary never is.
    #[serde(skip)]
    pub findings: findings::Table,
}

impl Unit {
    pub fn function(&self, id: FuncId) -> &Function {
        &self.functions[id.index()]
    }

    /// Bytes of private memory for each work-item.
    pub fn private_size(&self, kernel: &Kernel) -> u64 {
        let slots = self.reachable(kernel.function).into_iter().flat_map(|id| &self.function(id).slots);
        slots.map(Slot::bytes).fold(0, u64::saturating_add)
    }

    /// `root` and every function that it can call, each callee before its callers.
    pub fn reachable(&self, root: FuncId) -> Vec<FuncId> {
        let mut seen = vec![false; self.functions.len()];
        let mut order = Vec::new();
        let mut stack = vec![(root, false)];
        while let Some((id, callees_done)) = stack.pop() {
            if callees_done {
                order.push(id);
            } else if !std::mem::replace(&mut seen[id.index()], true) {
                stack.push((id, true));
                stack.extend(self.function(id).callees().map(|callee| (callee, false)));
            }
        }
        order
    }
}

impl crate::runner::Ir for Unit {
    fn verify(&self) -> Result<(), String> {
        verify(self)
    }
}

/// All `constant` and program-scope `global` variables, string literals among them, in one block.
/// Each device keeps one copy for a program; `Region::Data` is its address.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct DataSegment {
    /// The first bytes of the block. The rest, up to `size`, are zero.
    pub bytes: Vec<u8>,
    pub size: u64,
    pub align: u32,
    /// Positions of 64-bit words that hold an offset in the block. Loading adds the block's address to each.
    pub relocations: Vec<u64>,
    /// How many of the bytes are `global` variables.
    pub variable_size: u64,
}

impl DataSegment {
    pub fn block_size(&self) -> usize {
        (self.size as usize).max(self.bytes.len())
    }

    /// The size of an allocation that holds an aligned block, wherever it starts.
    pub fn padded_size(&self) -> usize {
        self.block_size() + self.align.saturating_sub(1) as usize
    }

    /// Where the block starts in such an allocation.
    pub fn start_in(&self, allocation: u64) -> u64 {
        allocation.next_multiple_of(self.align.max(1).into())
    }

    /// Writes the contents for `address` into a block of `block_size()` zeros.
    pub fn load(&self, block: &mut [u8], address: u64) -> Result<(), Error> {
        block[..self.bytes.len()].copy_from_slice(&self.bytes);
        for &at in &self.relocations {
            let word = block
                .get_mut(at as usize..)
                .and_then(<[u8]>::first_chunk_mut)
                .ok_or_else(|| Error::Invalid("a relocation is out of range".into()))?;
            *word = u64::from_le_bytes(*word).wrapping_add(address).to_le_bytes();
        }
        Ok(())
    }
}

/// A kernel's signature and needs.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Kernel {
    pub name: String,
    pub function: FuncId,
    pub args: Vec<Arg>,
    /// Size of the block of pushed constants, which the runtime aligns to 128 bytes.
    pub args_size: u32,
    /// Bytes of `local` variables, at the start of `Region::Local`. `local` arguments follow them.
    pub local_size: u64,
    pub required_group_size: Option<[u32; 3]>,
    pub required_sub_group_size: Option<u32>,
    /// Whether the group size must divide the global size.
    pub uniform_groups: bool,
    /// Whether results that would be denormal may become zero.
    pub flushes_denormals: bool,
    /// The text of `CL_KERNEL_ATTRIBUTES`.
    pub attributes: String,
}

/// One kernel argument, and its place among the pushed constants.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Arg {
    pub kind: ArgKind,
    pub offset: u32,
    pub size: u32,
    /// The alignment of what a `local` pointer points to. Its memory must include the `spare_bytes` of this.
    pub local_align: u32,
    pub name: String,
    pub type_name: String,
    pub is_const: bool,
    pub is_restrict: bool,
    pub is_volatile: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum ArgKind {
    /// A scalar, vector or struct: its bytes.
    Value,
    /// A `global` or `constant` pointer: a 64-bit device address.
    Buffer(Space),
    /// A `local` pointer: a 64-bit byte offset in `Region::Local`, a multiple of `MEMORY_ALIGN`.
    Local,
    /// An `ImageDescriptor`.
    Image(ImageKind, Access),
    /// 32 bits: the `CLK_*` flags of OpenCL C.
    Sampler,
    /// The 64-bit device address of a `PipeShape`.
    Pipe(Access),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum ImageKind {
    D1,
    D1Array,
    D1Buffer,
    D2,
    D2Array,
    D3,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Access {
    ReadOnly,
    WriteOnly,
    ReadWrite,
}

/// An image argument among the pushed constants. In a kernel, an image is the address of one of these.
/// Unused extents are 1. Layers of both kinds of array lie `slice_pitch` apart.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct ImageDescriptor {
    pub address: u64,
    pub row_pitch: u64,
    pub slice_pitch: u64,
    pub width: u32,
    pub height: u32,
    pub depth: u32,
    pub layers: u32,
    /// A `cl_channel_order`. Targets may compile it in, as they may the channel type and samplers.
    pub channel_order: u32,
    /// A `cl_channel_type`.
    pub channel_type: u32,
}

/// How a pipe's memory starts. The counters of `builtins/cl/pipe.cl` follow, which are zero in a new pipe.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct PipeShape {
    pub packet_size: u32,
    /// In packets.
    pub capacity: u32,
}

/// Where a pipe's packets start.
pub const PIPE_HEADER_BYTES: usize = 384;
