//! The text of floating-point numbers: `%f`, `%e`, `%g` and `%a`.

use super::decimal::Decimal;
use super::digits::{append, append_decimal, append_in_bits};
use super::field::Field;
use crate::gen_ir::Type;

const FRACTION_BITS: u32 = f64::MANTISSA_DIGITS - 1;
const DEFAULT_PRECISION: usize = 6;
const POWERS_OF_TEN: [u64; 20] = {
    let (mut powers, mut n) = ([1; 20], 1);
    while n < powers.len() {
        powers[n] = powers[n - 1] * 10;
        n += 1;
    }
    powers
};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Notation {
    Fixed,
    Scientific,
    General,
    Hex,
}

/// The bits of the `double` that C would pass for this word. An integer, given by mistake, counts as signed.
#[inline]
pub fn promote(ty: Type, word: u64) -> u64 {
    let value = match ty {
        Type::F64 => return word,
        // Converting a denormal would give zero on a thread that flushes them.
        Type::F32 if word & 0x7f80_0000 == 0 => {
            const SMALLEST: f64 = f32::from_bits(1) as f64;
            return (f64::from(word as u32 & 0x007f_ffff) * SMALLEST).to_bits() | (word >> 31) << 63;
        }
        Type::F32 => f64::from(f32::from_bits(word as u32)),
        Type::F16 => half::f16::from_bits(word as u16).to_f64_const(),
        _ => ty.signed(word) as f64,
    };
    value.to_bits()
}

/// Writes the `double` that has these bits.
pub fn write(out: &mut Vec<u8>, field: &Field, notation: Notation, bits: u64) {
    let start = out.len();
    field.sign(out, bits >> 63 == 1);
    let (biased, fraction) = ((bits >> FRACTION_BITS) as i32 & 0x7ff, bits & ((1 << FRACTION_BITS) - 1));
    if biased == 0x7ff {
        out.extend_from_slice(if fraction == 0 { b"inf" } else { b"nan" });
        return field.finish(out, start, None);
    }
    let mantissa = fraction | u64::from(biased != 0) << FRACTION_BITS;
    let exponent = if mantissa == 0 { 0 } else { biased.max(1) - 1023 };
    if notation == Notation::Hex {
        out.extend_from_slice(b"0x");
    }
    let first = out.len();
    let precision = field.precision.unwrap_or(DEFAULT_PRECISION);
    // Without its trailing zeros, a `float`'s mantissa makes for less arithmetic.
    let zeros = mantissa.trailing_zeros().min(FRACTION_BITS);
    let (odd, scale) = (mantissa >> zeros, exponent + zeros as i32 - FRACTION_BITS as i32);
    match notation {
        Notation::Fixed => match split_fixed(odd, scale, precision) {
            Some((whole, fraction)) => short_fixed(out, field, whole, fraction, precision),
            None => fixed(out, field, Decimal::new(odd, scale), precision),
        },
        Notation::Scientific => scientific(out, field, Decimal::new(odd, scale), precision),
        Notation::General => general(out, field, Decimal::new(odd, scale), precision.max(1) as isize),
        Notation::Hex => hex(out, field, mantissa, exponent),
    }
    field.finish(out, start, Some(first));
}

/// The digits of `mantissa * 2^exponent` before and after the point, where each part fits a word, as most do.
#[inline]
fn split_fixed(mantissa: u64, exponent: i32, precision: usize) -> Option<(u64, u64)> {
    let one = *POWERS_OF_TEN.get(precision)?;
    let shift = exponent.unsigned_abs();
    if exponent >= 0 {
        return (shift < mantissa.leading_zeros()).then(|| (mantissa << shift, 0));
    }
    let whole = u128::from(mantissa).checked_shr(shift)? as u64;
    let scaled = u128::from(mantissa - whole.unbounded_shl(shift)) * u128::from(one);
    let is_odd = if precision == 0 { whole } else { (scaled >> shift) as u64 } & 1;
    let fraction = ((scaled + (1 << (shift - 1)) - 1 + u128::from(is_odd)) >> shift) as u64;
    Some(if fraction == one { (whole + 1, 0) } else { (whole, fraction) })
}

#[inline]
fn short_fixed(out: &mut Vec<u8>, field: &Field, whole: u64, fraction: u64, precision: usize) {
    append_decimal(out, whole, 1);
    point(out, field, precision);
    append_decimal(out, fraction, precision);
}

fn fixed(out: &mut Vec<u8>, field: &Field, mut number: Decimal, precision: usize) {
    number.round(number.point() + precision as isize);
    let whole_digits = number.point().max(1);
    number.write(out, number.point() - whole_digits, whole_digits as usize);
    point(out, field, precision);
    number.write(out, number.point(), precision);
}

fn scientific(out: &mut Vec<u8>, field: &Field, mut number: Decimal, precision: usize) {
    number.round(1 + precision as isize);
    number.write(out, 0, 1);
    point(out, field, precision);
    number.write(out, 1, precision);
    write_exponent(out, b'e', number.point() - 1, 2);
}

fn general(out: &mut Vec<u8>, field: &Field, mut number: Decimal, digits: isize) {
    let was_whole = number.point() == digits;
    number.round(digits);
    // glibc gives `%#.2g` of 99.9 as `1.e+02`: it settles on no digit after the point before it rounds.
    let shown = if field.alternate && !was_whole { digits } else { number.significant() };
    let after = |point: isize| (shown - point).max(0) as usize;
    if (-4..digits).contains(&(number.point() - 1)) {
        let precision = after(number.point());
        fixed(out, field, number, precision);
    } else {
        scientific(out, field, number, after(1));
    }
}

/// As in glibc, a denormal's first digit is 0, and rounding up may make the first digit 2.
fn hex(out: &mut Vec<u8>, field: &Field, mantissa: u64, exponent: i32) {
    const DIGITS: usize = FRACTION_BITS as usize / 4;
    let precision = field.precision.unwrap_or(DIGITS.saturating_sub(mantissa.trailing_zeros() as usize / 4));
    let kept = precision.min(DIGITS);
    let rounded = match 4 * (DIGITS - kept) {
        0 => mantissa,
        dropped => (mantissa + (1 << (dropped - 1)) - 1 + (mantissa >> dropped & 1)) >> dropped,
    };
    append_decimal(out, rounded >> (4 * kept), 1);
    point(out, field, precision);
    append_in_bits(out, rounded & ((1 << (4 * kept)) - 1), 4, kept as u32);
    append(out, b'0', precision - kept);
    write_exponent(out, b'p', exponent as isize, 1);
}

#[inline]
fn point(out: &mut Vec<u8>, field: &Field, precision: usize) {
    if precision > 0 || field.alternate {
        out.push(b'.');
    }
}

fn write_exponent(out: &mut Vec<u8>, letter: u8, exponent: isize, digits: usize) {
    out.extend([letter, if exponent < 0 { b'-' } else { b'+' }]);
    append_decimal(out, exponent.unsigned_abs() as u64, digits);
}
