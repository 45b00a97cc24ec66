//! The NVIDIA target: Gen IR to PTX, with a thread for each lane and a warp, or part of one, for each sub-group.
//!
//! A kernel is compiled when it is first launched, for a `Variant`, and a launch becomes one or more `Grid`s.
//! `compile` lists the stages. Nothing here needs a GPU or its driver.

mod architecture;
mod codegen;
mod compile;
mod executable;
mod grid;
mod meetings;
pub(crate) mod passes;
mod read_only;
pub mod sampling;
mod shape;
mod short_loops;
mod traits;
mod variant;

pub use architecture::Architecture;
pub use compile::{ARGS_ALIGN, Code, ENTRY};
pub use executable::{Executable, Target};
pub use grid::{Dispatch, Grid, grids};
pub use passes::textures::{Addressing, Texture};
pub use variant::Variant;

pub const MAX_GROUP_SIZE: u64 = 1024;
pub const MAX_ITEM_SIZES: [u64; 3] = [1024, 1024, 64];
pub const WARP_SIZE: u32 = 32;

/// The layout of the ring in host memory through which kernels print. All is in 64-bit words.
///
/// A thread reserves an entry by adding its length to a counter in device memory, and waits until the host has taken
/// enough for it to fit. An entry is the number of barriers that the item has passed plus one, the linear group id, and
/// then a record as `printf` describes it. The first word is written last, and the host zeroes what it takes.
///
/// An item copies a record's strings into *pieces*, which are entries that it writes ahead of the record. A string
/// that is not copied must be in the data segment. The counter is followed by a table of the memory that a string may
/// lie in: the number of ranges, and then the start and end of each, with the data segment first.
pub mod ring {
    pub const WORDS: usize = 1 << 20;
    /// After the entries: how many words the host has taken in this launch.
    pub const TAKEN: usize = WORDS;
    /// The words of an entry before its record.
    pub const HEADER_WORDS: usize = 2;
    /// The format number of a piece. A string's last piece ends with zero bytes.
    pub const PIECE: u32 = u32::MAX;
    /// The words of a piece after its format number and item.
    pub const PIECE_WORDS: usize = 4;
}
