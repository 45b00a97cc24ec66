//! printf: formats parsed at compile time, and the decoder of the records that kernels write.
//!
//! A record is `u32 format, u32 item, u64 words[Format::words()]`, little-endian. `item` is the linear local id, and
//! a word is an operand's bits, zero-extended. The text is what glibc gives in the C locale; it is made without libc
//! and with integer arithmetic, so neither the host's locale nor its rounding mode can change it.

mod decimal;
mod decode;
mod digits;
mod field;
mod float;
mod format;

pub use decode::{Decoder, Mapping, Record};
pub use format::{ArgType, Format, MAX_FIELD};

/// The size of a record's format number and item.
pub const RECORD_HEADER_BYTES: usize = 8;

/// Where running CPU code puts its records.
pub trait Sink {
    /// Room for the records of all active lanes of one call. The caller fills it, and then calls `commit`.
    fn reserve(&mut self, bytes: usize) -> &mut [u8];

    /// The reserved records are complete.
    fn commit(&mut self);

    /// The work-group has passed a barrier, or has ended.
    fn end_phase(&mut self);
}
