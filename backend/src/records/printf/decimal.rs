//! The exact decimal expansion of a binary floating-point number, rounded to nearest with ties to even.

use smallvec::SmallVec;

use super::digits::{GROUP, GROUP_DIGITS, append, group_digits};

/// A whole number in groups of decimal digits, the lowest first.
type Groups = SmallVec<[u64; 12]>;

/// The number `0.digits * 10^point`. The digits are ASCII, and neither begin nor end with a zero.
pub struct Decimal {
    digits: SmallVec<[u8; 96]>,
    point: isize,
}

impl Decimal {
    /// `mantissa * 2^exponent`, for a mantissa of at most 53 bits.
    pub fn new(mantissa: u64, exponent: i32) -> Decimal {
        if mantissa == 0 {
            return Decimal { digits: SmallVec::new(), point: 1 };
        }
        // Dividing by two is multiplying by five and moving the point. The steps keep products within 64 bits.
        let (base, step) = if exponent < 0 { (5u64, 16) } else { (2, 37) };
        let mut groups = Groups::from_slice(&[mantissa % GROUP, mantissa / GROUP]);
        let mut power = exponent.unsigned_abs();
        while power > 0 {
            multiply(&mut groups, base.pow(power.min(step)));
            power = power.saturating_sub(step);
        }
        let mut digits = SmallVec::from_elem(0, groups.len() * GROUP_DIGITS);
        for (places, &group) in digits.as_chunks_mut().0.iter_mut().zip(groups.iter().rev()) {
            *places = group_digits(group);
        }
        let zeros = digits.iter().take_while(|&&digit| digit == b'0').count();
        digits.copy_within(zeros.., 0);
        digits.truncate(digits.len() - zeros);
        let mut decimal = Decimal { point: digits.len() as isize + exponent.min(0) as isize, digits };
        decimal.trim(b'0');
        decimal
    }

    /// How many digits stand before the point; less than one for a number under 1.
    pub fn point(&self) -> isize {
        self.point
    }

    /// The number of digits up to the last that is not zero.
    pub fn significant(&self) -> isize {
        self.digits.len() as isize
    }

    /// Keeps the first `keep` digits.
    pub fn round(&mut self, keep: isize) {
        let Ok(keep) = usize::try_from(keep) else { return self.digits.clear() };
        let up = match self.digits.get(keep..) {
            None | Some([]) => return,
            Some(b"5") => self.digits[..keep].last().is_some_and(|digit| digit % 2 == 1),
            Some([next, ..]) => *next >= b'5',
        };
        self.digits.truncate(keep);
        if !up {
            return self.trim(b'0');
        }
        self.trim(b'9');
        if let Some(last) = self.digits.last_mut() {
            *last += 1;
        } else {
            self.digits.push(b'1');
            self.point += 1;
        }
    }

    /// Appends `count` digits from index `from`. There are zeros before the first digit and after the last.
    pub fn write(&self, out: &mut Vec<u8>, from: isize, count: usize) {
        let end = out.len() + count;
        append(out, b'0', from.min(0).unsigned_abs().min(count));
        let digits = self.digits.get(from.max(0) as usize..).unwrap_or_default();
        out.extend_from_slice(&digits[..digits.len().min(end - out.len())]);
        out.resize(end, b'0');
    }

    fn trim(&mut self, digit: u8) {
        let kept = self.digits.iter().rposition(|&other| other != digit).map_or(0, |last| last + 1);
        self.digits.truncate(kept);
    }
}

fn multiply(groups: &mut Groups, factor: u64) {
    let mut carry = 0;
    for group in groups.iter_mut() {
        let product = *group * factor + carry;
        (*group, carry) = (product % GROUP, product / GROUP);
    }
    while carry > 0 {
        groups.push(carry % GROUP);
        carry /= GROUP;
    }
}
