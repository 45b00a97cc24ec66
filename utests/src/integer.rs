//! The integer types of OpenCL C, with each value held in an `i128`.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Integer {
    pub name: &'static str,
    pub bits: u32,
    pub signed: bool,
}

pub const CHAR: Integer = Integer { name: "char", bits: 8, signed: true };
pub const UCHAR: Integer = Integer { name: "uchar", bits: 8, signed: false };
pub const SHORT: Integer = Integer { name: "short", bits: 16, signed: true };
pub const USHORT: Integer = Integer { name: "ushort", bits: 16, signed: false };
pub const INT: Integer = Integer { name: "int", bits: 32, signed: true };
pub const UINT: Integer = Integer { name: "uint", bits: 32, signed: false };
pub const LONG: Integer = Integer { name: "long", bits: 64, signed: true };
pub const ULONG: Integer = Integer { name: "ulong", bits: 64, signed: false };

impl Integer {
    pub const ALL: [Self; 8] = [CHAR, UCHAR, SHORT, USHORT, INT, UINT, LONG, ULONG];

    pub fn lowest(self) -> i128 {
        -i128::from(self.signed) << (self.bits - 1)
    }

    pub fn highest(self) -> i128 {
        self.lowest() + (1 << self.bits) - 1
    }

    pub fn wrap(self, x: i128) -> i128 {
        x.wrapping_sub(self.lowest()).rem_euclid(1 << self.bits) + self.lowest()
    }

    pub fn saturate(self, x: i128) -> i128 {
        x.clamp(self.lowest(), self.highest())
    }

    /// A value of any size, often at or next to a power of two.
    pub fn sample(self, random: &mut fastrand::Rng) -> i128 {
        let size = 1i128 << random.u32(..=self.bits);
        let magnitude = if random.bool() { size + random.i128(-2..=2) } else { random.i128(0..=size) };
        self.wrap(if random.bool() { -magnitude } else { magnitude })
    }
}
