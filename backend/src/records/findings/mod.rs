//! Findings: the tables of a checked Unit, what a launch must give its kernel, and the decoder of what comes back.
//!
//! A launch has one *record buffer* of 64-bit words: a `Header`, a `Record` for each origin of unwritten values and
//! then for each site, and the `Segment`s. Pushed constants of its own, `Pushed` and a `PushedObject` for each argument,
//! follow the kernel's.

pub mod cell;
mod decode;

use serde::Serialize;

pub use self::decode::{Decoder, Finding, Side};
use crate::Error;
use crate::gen_ir::{FuncId, Loc, Space};

/// A pointer that comes from memory belongs to an object if it lies up to this far past its end. It is a cache line, so
/// that gaps of this size keep arrays aligned.
pub const NEAR_BYTES: u64 = 64;
/// An address below this is counted from null.
pub const NULL_BYTES: u64 = 4096;

/// Which checks are on.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Checks {
    pub bounds: bool,
    pub race: bool,
    pub barrier: bool,
    pub uninit: bool,
}

impl Checks {
    pub fn any(self) -> bool {
        self != Checks::default()
    }

    /// The spare bytes that follow a variable, so that a stored pointer to its end is not taken for one to the next.
    pub fn gap(self) -> u64 {
        if self.any() { NEAR_BYTES } else { 0 }
    }
}

impl std::str::FromStr for Checks {
    type Err = Error;

    /// Takes `1` for all, `0` or nothing for none, or names with commas between them.
    fn from_str(list: &str) -> Result<Checks, Error> {
        let mut checks = Checks::default();
        for word in list.split(',').map(str::trim) {
            match word {
                "" | "0" => {}
                "1" | "all" => checks = Checks { bounds: true, race: true, barrier: true, uninit: true },
                "bounds" => checks.bounds = true,
                "race" => checks.race = true,
                "barrier" => checks.barrier = true,
                "uninit" => checks.uninit = true,
                _ => {
                    return Err(Error::Invalid(format!(
                        "'{word}' is no check: expected 1, or a list of bounds, race, barrier and uninit"
                    )));
                }
            }
        }
        Ok(checks)
    }
}

/// Empty in a Unit that is not checked.
#[derive(Clone, Debug, Default)]
pub struct Table {
    pub checks: Checks,
    /// Indexed by `Note::Object` and `Note::Unset`.
    pub variables: Vec<Variable>,
    pub sites: Vec<Site>,
    /// The calls that were not inlined: where each is, and what it calls.
    pub calls: Vec<(Loc, String)>,
    /// The functions of the library that take no pointer of the program's.
    pub builtins: Vec<FuncId>,
    /// One for each kernel.
    pub kernels: Vec<Needs>,
    /// The granule of the objects that a pointer of unknown origin may reach.
    pub finest_granule: u32,
}

impl Table {
    /// The words of a record buffer, up to its segments.
    pub fn words(&self) -> usize {
        (size_of::<Header>() + (ORIGINS + self.sites.len()) * size_of::<Record>()) / size_of::<u64>()
    }
}

#[derive(Clone, Debug)]
pub struct Variable {
    /// Empty if it is not known.
    pub name: String,
    pub space: Space,
    /// An argument's is known only at a launch.
    pub size: u64,
    pub home: Home,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Home {
    /// Private or local memory.
    Own,
    /// The memory that the kernel's argument of this index points to.
    Argument(u32),
    /// The data segment, at this offset.
    Data(u64),
}

impl Variable {
    pub fn new(name: &str, space: Space, size: u64) -> Variable {
        Variable { name: name.to_owned(), space, size, home: Home::Own }
    }
}

/// A place where a check may fail.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Site {
    pub loc: Loc,
    pub fault: Fault,
}

/// Each comment gives the `Record::values`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Fault {
    /// The offset, and the object's size.
    Bounds { touch: Touch, bytes: u32, align: u8 },
    /// x with y above it, the slice, and the image's address.
    Texel { touch: Touch },
    /// The offset, the cell, and the kinds of access in it that conflict.
    Race { touch: Touch },
    /// How many items have come to some barrier.
    Barrier,
    /// The offset of the item's last read of unwritten memory, and that read's origin.
    Unwritten(Use),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Touch {
    Read,
    Write,
    /// An atomic operation that may write.
    Update,
    AtomicRead,
}

impl Touch {
    pub fn writes(self) -> bool {
        matches!(self, Touch::Write | Touch::Update)
    }
}

/// What is done with a value, such that the outcome depends on it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Use {
    Branch,
    Address,
    Store,
    Print,
}

/// What the launches of one kernel must provide, and the kernel's own tables.
#[derive(Clone, Debug, Default)]
pub struct Needs {
    /// The offset of `Pushed`.
    pub pushed: u32,
    pub arguments: Vec<Argument>,
    /// 0 if the kernel has no local variable or argument.
    pub local_granule: u32,
    /// Whether it has global pointers that come from memory or from integers.
    pub finds_pointers: bool,
    /// Whether it may write to global memory through a pointer of unknown origin.
    pub writes_anywhere: bool,
    pub has_sub_group_barriers: bool,
    /// The places that cells name, from 1.
    pub accesses: Vec<Loc>,
    /// Indexed by origin, from 1.
    pub origins: Vec<Origin>,
}

/// What a kernel does with the memory that an argument points to.
#[derive(Clone, Copy, Debug)]
pub struct Argument {
    /// The word of its object.
    pub object: u32,
    pub granule: u32,
    pub may_be_written: bool,
}

/// Shadow memory has a byte for each byte: 0 once that is written, and `NEVER` before. A read turns `NEVER` into its
/// own number, an *origin*, which then travels with the value.
pub const NEVER: u64 = 0xff;
/// The last of these numbers stands for any read that has no number.
pub const ORIGINS: usize = 128;

/// A read that may find memory unwritten.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Origin {
    pub loc: Loc,
    /// The object's word and the offset, where the code alone tells them.
    pub object: Option<u32>,
    pub offset: Option<u64>,
}

/// The 32-bit word that names an object.
pub mod object {
    /// What null points into.
    pub const NULL: u32 = 0;
    /// What any other address outside all objects does.
    pub const NONE: u32 = 1;
    /// The builtins' own memory, which is not checked.
    pub const TRUSTED: u32 = 2;
    /// Memory of the application's that OpenCL has not been told of.
    pub const HOST: u32 = 3;
    /// An SVM or USM allocation or a buffer that is no argument, or several objects that overlap.
    pub const ALLOCATION: u32 = 4;
    /// The first of `Table::variables`.
    pub const VARIABLE: u32 = 5;
    /// A flag on any of those.
    pub const READ_ONLY: u32 = 1 << 31;
}

#[repr(C)]
#[derive(Clone, Copy, Default, bytemuck::Pod, bytemuck::Zeroable)]
pub struct Header {
    /// Not zero once any record is.
    pub has_findings: u64,
    pub stamps: cell::Fields,
    /// The address of the cells of the data segment, or 0.
    pub data_cells: u64,
    /// The index of the word at which the segments start, and their number.
    pub segments: u64,
    pub segment_count: u64,
}

/// How often a check has failed, and the details of the first time.
#[repr(C)]
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
pub struct Record {
    pub count: u64,
    pub site: u64,
    pub object: u64,
    pub values: [u64; 3],
    /// One more than an index into `Table::calls` in each `CALL_BITS`, the innermost call lowest.
    pub calls: u64,
    pub global_id: [u64; 3],
}

pub const CALL_BITS: u32 = 16;

/// The object that a global pointer belongs to, if its address lies between `from` and that of the next segment. The
/// first segment is from 0.
#[repr(C)]
#[derive(Clone, Copy, Default, bytemuck::Pod, bytemuck::Zeroable)]
pub struct Segment {
    pub from: u64,
    pub start: u64,
    pub size: u64,
    pub object: u64,
    pub cells: u64,
}

#[repr(C)]
#[derive(Clone, Copy, Default, bytemuck::Pod, bytemuck::Zeroable)]
pub struct Pushed {
    /// The address of the record buffer.
    pub records: u64,
    /// The rest are offsets in local memory, and multiples of 128. The variables and arguments end where this starts:
    /// `GROUP_BYTES` that the group's items share.
    pub group: u64,
    pub shadow: u64,
    pub cells: u64,
}

pub const GROUP_BYTES: u64 = 128;

#[repr(C)]
#[derive(Clone, Copy, Default, bytemuck::Pod, bytemuck::Zeroable)]
pub struct PushedObject {
    /// How far into the object the argument points.
    pub offset: u64,
    pub size: u64,
    pub object: u64,
    /// The address of a buffer's cells, or 0 if no race on it is possible.
    pub cells: u64,
}

impl Needs {
    /// The offset of an argument's `PushedObject`.
    pub fn pushed_object(&self, argument: usize) -> u32 {
        self.pushed + (size_of::<Pushed>() + argument * size_of::<PushedObject>()) as u32
    }
}
