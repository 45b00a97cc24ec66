//! A conversion's flags, width and precision, and the text of integers, strings and pointers.
//!
//! Each field is written in place and padded afterwards, so one with no width is never copied.

use super::digits::{append, append_decimal, append_first, append_in_bits};

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Field {
    pub left: bool,
    /// What stands before a number that is not negative: `+` or a space.
    pub plus: Option<u8>,
    pub alternate: bool,
    pub zero: bool,
    pub upper: bool,
    pub width: usize,
    pub precision: Option<usize>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Radix {
    Octal,
    Decimal,
    Hex,
}

/// The text between two conversions.
#[derive(Clone, Debug, PartialEq)]
pub enum Literal {
    Short { padded: [u8; 16], length: u8 },
    Long(Vec<u8>),
}

impl Literal {
    pub fn new(text: Vec<u8>) -> Literal {
        let mut padded = [0; 16];
        let Some(start) = padded.get_mut(..text.len()) else { return Literal::Long(text) };
        start.copy_from_slice(&text);
        Literal::Short { padded, length: text.len() as u8 }
    }

    #[inline]
    pub fn write(&self, out: &mut Vec<u8>) {
        match self {
            Literal::Short { padded, length } => append_first(out, padded, usize::from(*length)),
            Literal::Long(text) => out.extend_from_slice(text),
        }
    }
}

impl Field {
    #[inline]
    pub fn signed(&self, out: &mut Vec<u8>, value: i64) {
        let start = out.len();
        self.sign(out, value < 0);
        self.digits(out, start, value.unsigned_abs(), Radix::Decimal);
    }

    #[inline]
    pub fn unsigned(&self, out: &mut Vec<u8>, value: u64, radix: Radix) {
        let start = out.len();
        if self.alternate && radix == Radix::Hex && value != 0 {
            out.extend_from_slice(b"0x");
        }
        self.digits(out, start, value, radix);
    }

    pub fn pointer(&self, out: &mut Vec<u8>, address: u64) {
        if address == 0 {
            return self.text(out, b"(nil)");
        }
        let start = out.len();
        self.sign(out, false);
        out.extend_from_slice(b"0x");
        self.digits(out, start, address, Radix::Hex);
    }

    /// Pads the bytes, whatever the precision.
    pub fn text(&self, out: &mut Vec<u8>, bytes: &[u8]) {
        let start = out.len();
        out.extend_from_slice(bytes);
        self.finish(out, start, None);
    }

    #[inline]
    pub fn sign(&self, out: &mut Vec<u8>, negative: bool) {
        if let Some(sign) = if negative { Some(b'-') } else { self.plus } {
            out.push(sign);
        }
    }

    /// Sets the case of the field at `start..`, and pads it. The `0` flag pads at `zeros_at`, if there is such a place.
    #[inline]
    pub fn finish(&self, out: &mut Vec<u8>, start: usize, zeros_at: Option<usize>) {
        if self.upper || self.width > 0 {
            self.adjust(out, start, zeros_at);
        }
    }

    fn adjust(&self, out: &mut Vec<u8>, start: usize, zeros_at: Option<usize>) {
        if self.upper {
            out[start..].make_ascii_uppercase();
        }
        let missing = self.width.saturating_sub(out.len() - start);
        match zeros_at {
            _ if missing == 0 => {}
            _ if self.left => append(out, b' ', missing),
            Some(at) if self.zero => insert(out, at, b'0', missing),
            _ => insert(out, start, b' ', missing),
        }
    }

    /// Completes an integer whose sign or prefix is at `start..`.
    #[inline(always)]
    fn digits(&self, out: &mut Vec<u8>, start: usize, value: u64, radix: Radix) {
        let first = out.len();
        match radix {
            _ if value == 0 && self.precision == Some(0) => {}
            Radix::Decimal => append_decimal(out, value, 1),
            Radix::Octal => append_in_bits(out, value, 3, 1),
            Radix::Hex => append_in_bits(out, value, 4, 1),
        }
        if let Some(precision) = self.precision {
            insert(out, first, b'0', precision.saturating_sub(out.len() - first));
        }
        if self.alternate && radix == Radix::Octal && out.get(first) != Some(&b'0') {
            out.insert(first, b'0');
        }
        self.finish(out, start, self.precision.is_none().then_some(first));
    }
}

fn insert(out: &mut Vec<u8>, at: usize, byte: u8, count: usize) {
    let end = out.len();
    append(out, byte, count);
    out.copy_within(at..end, at + count);
    out[at..at + count].fill(byte);
}
