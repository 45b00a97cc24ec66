//! Random expressions. They have no side effects and no undefined behaviour, and mean the same in C and OpenCL C.
//!
//! Each function takes the most that its result may differ between work-items.

use super::sample::INPUT_WORDS;
use super::scope::{Bounded, INTEGERS, Place, Scope, Spread};
use cruller_utests::integer::{Integer, UINT};

/// Indices are kept far from the ends of `int`, so that plain signed arithmetic on them is defined.
const INDEX_LIMIT: i64 = 1 << 14;

impl Scope<'_> {
    pub fn integer(&mut self, ty: Integer, spread: Spread, depth: u32) -> String {
        if depth == 0 || self.one_in(5) {
            return format!("({}){}", ty.name, self.leaf(spread));
        }
        // Operands are often more uniform than the result.
        let other = self.any_spread().min(spread);
        let (first, second) = if self.rng.bool() { (spread, other) } else { (other, spread) };
        let (a, b) = (self.integer(ty, first, depth - 1), self.integer(ty, second, depth - 1));
        let (name, count_mask) = (ty.name, ty.bits.max(32) - 1);
        let unsigned = if ty.bits == 64 { "(ulong)" } else { "(uint)" };
        let text = match self.rng.u32(..20) {
            0..6 => format!("{unsigned}{a} {} {b}", self.pick(&["+", "+", "-", "*"])),
            6..9 => format!("{a} {} {b}", self.pick(&["^", "^", "&", "|"])),
            9 => format!("{unsigned}{a} << ({b} & {count_mask})"),
            10 => format!("{a} >> ({b} & {count_mask})"),
            11 => format!("{a} {} DIVISOR({name}, {b})", self.pick(&["/", "%"])),
            12 => format!("{a} {} {}", self.pick(&["/", "%", ">>"]), self.pick(&[1, 2, 3, 7, 8, 10, 31])),
            13 | 14 => format!("{} ? {a} : {b}", self.condition(spread, depth - 1)),
            15 => format!("{}({a}, {b})", self.pick(&["min", "max"])),
            16 => format!("{}((uint){a}, (uint){b})", self.pick(&["rotate", "mul_hi", "add_sat"])),
            17 => format!("{}((uint){a}) + {}", self.pick(&["popcount", "clz"]), self.condition(spread, 0)),
            18 if self.features.floats && spread == Spread::Varying => format!("(int)bounded({})", self.float(2)),
            _ => self.any_integer(spread, depth - 1),
        };
        format!("({name})({text})")
    }

    pub fn any_integer(&mut self, spread: Spread, depth: u32) -> String {
        let ty = self.pick(&INTEGERS);
        self.integer(ty, spread, depth)
    }

    fn leaf(&mut self, spread: Spread) -> String {
        match self.rng.u32(..10) {
            0 => self.constant(),
            1 | 2 => self.small(spread, 1).text,
            _ => {
                let place = self.place(|place| place.spread <= spread).expect("the input is always readable");
                self.access(&place, spread)
            }
        }
    }

    fn constant(&mut self) -> String {
        let edge = 1u64 << self.pick(&[7, 8, 15, 16, 31, 32, 63]);
        let choices = [self.rng.u64(..10), self.rng.u64(..), edge, edge - 1, edge - 3, u64::MAX];
        format!("{:#x}ul", self.pick(&choices))
    }

    pub fn place(&mut self, suits: impl Fn(&Place) -> bool) -> Option<Place> {
        let suitable: Vec<&Place> = self.places.iter().filter(|place| suits(place)).collect();
        self.rng.choice(suitable).cloned()
    }

    /// The place with its indices filled in.
    pub fn access(&mut self, place: &Place, spread: Spread) -> String {
        place.extents.iter().fold(place.path.clone(), |path, &extent| {
            let spread = if self.one_in(3) { self.any_spread().min(spread) } else { spread };
            path.replacen('#', &self.index(extent, spread), 1)
        })
    }

    /// An index below `extent`: mostly an affine function of ids and counters, or nearly one.
    pub fn index(&mut self, extent: i64, spread: Spread) -> String {
        if self.one_in(8) {
            return format!("{} % {extent}", self.integer(UINT, spread, 0));
        }
        let Bounded { text, low, high } = self.small(spread, 2);
        let fitted = match self.rng.u32(..3) {
            _ if low >= 0 && high < extent && self.rng.bool() => text,
            0 if high - low < extent => format!("{text} + {}", extent - 1 - high),
            _ if high - low < extent => format!("{text} + {}", -low),
            0 => format!("clamp({text}, 0, {})", extent - 1),
            1 => format!("{text} & {}", (1 << extent.ilog2()) - 1),
            _ => format!("(uint){text} % {extent}"),
        };
        format!("{}({fitted})", self.pick(&["", "", "(uint)", "(size_t)"]))
    }

    pub fn small(&mut self, spread: Spread, depth: u32) -> Bounded {
        let constant = self.rng.i64(0..7);
        if depth == 0 || self.one_in(4) {
            let exact = self.rng.bool();
            let suits = |of: Spread| if exact { of == spread } else { of <= spread };
            let values = self.small_values.iter().filter(|(_, of)| suits(*of)).map(|(value, _)| value.clone());
            let constant = Bounded::new(constant.to_string(), constant, constant);
            return self.rng.choice(Vec::from_iter(values)).unwrap_or(constant);
        }
        let other = self.any_spread().min(spread);
        let (a, b) = (self.small(spread, depth - 1), self.small(other, depth - 1));
        let (x, y) = (&a.text, &b.text);
        let shift = self.rng.u32(1..7);
        let power = 1 << shift;
        let hull = |ends: [i64; 4]| (ends.into_iter().min().unwrap(), ends.into_iter().max().unwrap());
        let (text, (low, high)) = match self.rng.u32(..21) {
            0..4 => (format!("({x} + {y})"), (a.low + b.low, a.high + b.high)),
            4 => (format!("({x} - {y})"), (a.low - b.high, a.high - b.low)),
            5 => (format!("({y} - {x})"), (b.low - a.high, b.high - a.low)),
            6 | 7 => (format!("({x} * {constant})"), (a.low * constant, a.high * constant)),
            8 => (format!("({x} * {y})"), hull([a.low * b.low, a.low * b.high, a.high * b.low, a.high * b.high])),
            9 => (format!("({x} >> {shift})"), (a.low >> shift, a.high >> shift)),
            10 => (format!("{}({x}, {y})", self.pick(&["min", "max"])), hull([a.low, a.high, b.low, b.high])),
            11 => (format!("(int)(uchar)({x} + {})", 249 + constant), (0, 255)),
            12 => (format!("(int)(char)({x} + {})", 121 + constant), (-128, 127)),
            13 | 15 if a.low >= 0 && b.low >= 0 => {
                let all_bits = (2 << (a.high | b.high | 1).ilog2()) - 1;
                (format!("({x} {} {y})", self.pick(&["^", "|"])), (0, all_bits))
            }
            16 => (format!("({x} & {})", power - 1), (0, power - 1)),
            17 => (format!("({x} & -{power})"), (a.low & -power, a.high & -power)),
            18 => (
                format!("({x} / {power} * {power} + {y} % {power})"),
                (a.low.min(0) - 2 * power, a.high.max(0) + power),
            ),
            19 => (format!("({x} * {power} + {y})"), (a.low * power + b.low, a.high * power + b.high)),
            14 => (format!("({} ? {x} : {y})", self.condition(spread, 0)), hull([a.low, a.high, b.low, b.high])),
            _ => (format!("({x} + {constant})"), (a.low + constant, a.high + constant)),
        };
        if low > -INDEX_LIMIT && high < INDEX_LIMIT { Bounded { text, low, high } } else { a }
    }

    /// An `int` that is 0 or 1, and tends to be each for some work-items.
    pub fn condition(&mut self, spread: Spread, depth: u32) -> String {
        let comparison = self.pick(&["<", "<=", ">", ">=", "==", "!="]);
        match self.rng.u32(if depth == 0 { 0..2 } else { 0..8 }) {
            0 | 2 => {
                let value = self.small(spread, depth.min(2));
                // A bound at the edge of a SIMD thread can make the comparison uniform.
                let bound = self.rng.i64(value.low..=value.high);
                format!(
                    "({} {comparison} {})",
                    value.text,
                    self.pick(&[bound, bound, bound & -8, bound | 15, bound & -32])
                )
            }
            1 => format!("({} % {} {comparison} 1)", self.small(spread, 0).text, self.rng.u32(2..6)),
            3 | 4 => format!("(({} & {}) == 0)", self.any_integer(spread, depth - 1), self.pick(&[1, 2, 3, 16])),
            5 => {
                let ty = self.pick(&INTEGERS);
                format!("({} {comparison} {})", self.integer(ty, spread, depth - 1), self.integer(ty, spread, 0))
            }
            _ => {
                let other = self.any_spread().min(spread);
                let mut operands = [self.condition(spread, depth - 1), self.condition(other, depth - 1)];
                self.rng.shuffle(&mut operands);
                format!("({})", operands.join(self.pick(&[" && ", " || ", " & ", " ^ ", " && !"])))
            }
        }
    }

    /// A finite float with no fraction, made by operations that every device rounds alike.
    pub fn float(&mut self, depth: u32) -> String {
        if depth == 0 {
            let spread = self.any_spread();
            let converted = format!("bounded((float){})", self.any_integer(spread, 0));
            return self.pick(&["x0".to_owned(), "x1".to_owned(), converted]);
        }
        let (a, b) = (self.float(depth - 1), self.float(0));
        match self.pick(&["+", "-", "*", "?"]) {
            "?" => format!("({a} < {b} ? {} : -{b})", self.float(0)),
            operator => format!("({a} {operator} {b})"),
        }
    }

    /// A `uint4`.
    pub fn vector(&mut self, depth: u32) -> String {
        match self.rng.u32(if depth == 0 { 0..4 } else { 3..9 }) {
            0 | 1 => format!("q{}", self.rng.u32(..2)),
            2 => {
                let spread = self.any_spread();
                format!("((global const uint4 *)in)[{}]", self.index(INPUT_WORDS as i64 / 4, spread))
            }
            3 => {
                let spreads = [(); 4].map(|()| self.any_spread());
                format!("UINT4({})", spreads.map(|spread| self.integer(UINT, spread, 0)).join(", "))
            }
            4 => format!(
                "SWIZZLE({}, {})",
                self.vector(depth - 1),
                [(); 4].map(|()| self.rng.digit(4).to_string()).join(", ")
            ),
            5 => format!("BELOW({}, {})", self.vector(depth - 1), self.vector(0)),
            _ => format!("({} {} {})", self.vector(depth - 1), self.pick(&["+", "-", "*", "^", "|"]), self.vector(0)),
        }
    }
}
