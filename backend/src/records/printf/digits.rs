//! Appends digits and short texts to the output. Decoding spends most of its time here.

/// Decimal digits are made in groups of this many.
pub const GROUP_DIGITS: usize = 8;
pub const GROUP: u64 = 10u64.pow(GROUP_DIGITS as u32);
const ZEROS: u64 = u64::from_le_bytes([b'0'; GROUP_DIGITS]);

/// Appends `value` in decimal, with leading zeros if it has fewer than `least` digits.
#[inline(always)]
pub fn append_decimal(out: &mut Vec<u8>, value: u64, least: usize) {
    if value >= GROUP || least > GROUP_DIGITS {
        return append_long_decimal(out, value, least);
    }
    let text = u64::from_le_bytes(group_digits(value));
    let zeros = (text ^ ZEROS).trailing_zeros() as usize / 8;
    let count = least.max(GROUP_DIGITS - zeros);
    append_first(out, &text.unbounded_shr(8 * (GROUP_DIGITS - count) as u32).to_le_bytes(), count);
}

#[inline(never)]
fn append_long_decimal(out: &mut Vec<u8>, value: u64, least: usize) {
    append_decimal(out, value / GROUP, least.saturating_sub(GROUP_DIGITS));
    append_decimal(out, value % GROUP, GROUP_DIGITS);
}

/// The digits of a value under `GROUP`. Each step splits all parts of one word at once, dividing by a reciprocal.
#[inline]
pub fn group_digits(value: u64) -> [u8; GROUP_DIGITS] {
    let fours = (value / 10_000) | (value % 10_000) << 32;
    let hundreds = ((fours * 10_486) >> 20) & 0x7f_0000_007f;
    let twos = hundreds | (fours - 100 * hundreds) << 16;
    let tens = ((twos * 103) >> 10) & 0xf_000f_000f_000f;
    (ZEROS | tens | (twos - 10 * tens) << 8).to_le_bytes()
}

/// Appends at least `least` digits of `bits` bits each: octal or hexadecimal.
pub fn append_in_bits(out: &mut Vec<u8>, value: u64, bits: u32, least: u32) {
    let count = (u64::BITS - value.leading_zeros()).div_ceil(bits).max(least);
    let digit = |place: u32| b"0123456789abcdef"[(value >> (place * bits)) as usize & ((1 << bits) - 1)];
    out.extend((0..count).rev().map(digit));
}

/// Appends the first `count` bytes. Copying them all takes one store, where copying some would call `memcpy`.
#[inline]
pub fn append_first<const N: usize>(out: &mut Vec<u8>, bytes: &[u8; N], count: usize) {
    let end = out.len() + count;
    out.extend_from_slice(bytes);
    out.truncate(end);
}

#[inline]
pub fn append(out: &mut Vec<u8>, byte: u8, count: usize) {
    out.resize(out.len() + count, byte);
}
