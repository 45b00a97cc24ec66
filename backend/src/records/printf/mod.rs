//! printf: formats parsed at compile time, and the decoder of the records that kernels write.
//!
//! A record is `u32 format, u32 item, u64 words[Format::words()]`, little-endian. `item` is the linear local id, and
//! a word is an operand's bits, zero-extended. The text is what glibc gives in the C locale; it is made without libc
//! and with integer arithmetic, so neither the host's locale nor its rounding mode can change it.
//!
//! A string that is not in `constant` memory may change after the call, so it is copied at the call. Its word then is
//! `COPIES` plus its offset among the copies.

mod decimal;
mod decode;
mod digits;
mod field;
mod float;
mod format;

use std::sync::atomic::AtomicU32;

pub use decode::{Decoder, Mapping, Record};
pub use format::{ArgType, Format, MAX_FIELD, Precision, StringArg};

/// The size of a record's format number and item.
pub const RECORD_HEADER_BYTES: usize = 8;

/// No device has memory at or above this address.
pub const COPIES: u64 = 1 << 63;
/// Stands for a string whose address is not null, and is in no memory that the kernel has.
pub const INVALID_STRING: u64 = 1;

/// Where running CPU code puts its records.
pub trait Sink {
    /// Room for the records of all active lanes of one call. The caller fills it, and then calls `commit`.
    fn reserve(&mut self, bytes: usize) -> *mut u8;

    /// The reserved records are complete.
    fn commit(&mut self);

    /// The work-group has passed a barrier, or has ended.
    fn end_phase(&mut self);

    /// Where the kernel keeps a linear local id such that all items below it have finished the phase. It sets this
    /// before a phase's first call.
    fn progress(&self) -> &AtomicU32;
}
