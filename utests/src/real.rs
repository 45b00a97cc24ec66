//! The floating-point formats of OpenCL C, with each value held in an `f64`.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Real {
    pub name: &'static str,
    pub fraction_bits: i32,
    /// The exponent of the largest finite value.
    pub bias: i32,
}

impl Real {
    pub const HALF: Self = Self { name: "half", fraction_bits: 10, bias: 15 };
    pub const FLOAT: Self = Self { name: "float", fraction_bits: 23, bias: 127 };
    pub const DOUBLE: Self = Self { name: "double", fraction_bits: 52, bias: 1023 };
    pub const ALL: [Self; 3] = [Self::HALF, Self::FLOAT, Self::DOUBLE];

    pub fn largest(self) -> f64 {
        power_of_two(self.bias) * (2.0 - power_of_two(-self.fraction_bits))
    }

    pub fn smallest_normal(self) -> f64 {
        power_of_two(1 - self.bias)
    }

    /// The distance from `|x|` to the next larger value.
    pub fn ulp(self, x: f64) -> f64 {
        let exponent = (x.abs().to_bits() >> 52) as i32 - 1023;
        power_of_two(exponent.clamp(1 - self.bias, self.bias)) * power_of_two(-self.fraction_bits)
    }

    pub fn nearest(self, x: f64) -> f64 {
        let rounded = (x / self.ulp(x)).round_ties_even() * self.ulp(x);
        if rounded.abs() > self.largest() { f64::INFINITY.copysign(x) } else { rounded }
    }

    /// How far `actual` is from `exact`, in ulp. NaNs, infinities and the signs of zeros must agree.
    pub fn error(self, actual: f64, exact: f64) -> f64 {
        if actual.to_bits() == self.nearest(exact).to_bits() || (actual.is_nan() && exact.is_nan()) {
            0.0
        } else if actual.is_nan() || !exact.is_finite() || (actual == 0.0 && exact == 0.0) {
            f64::INFINITY
        } else {
            // An overflow counts as one step past the largest value.
            let finite = actual.clamp(-self.largest(), self.largest());
            (finite - exact).abs() / self.ulp(exact) + f64::from(u8::from(actual.is_infinite()))
        }
    }

    /// The values at which functions change their behaviour, with both signs.
    pub fn specials(self) -> Vec<f64> {
        let whole = power_of_two(self.fraction_bits);
        let limits = [self.ulp(0.0), self.smallest_normal(), whole + 1.0, self.largest(), f64::INFINITY, f64::NAN];
        let small = [0.0, 0.5 - self.ulp(0.25), 0.5, 1.0, 1.5, 2.0, 2.5, 3.0, 10.0];
        small.into_iter().chain(limits).flat_map(|x| [x, -x]).collect()
    }

    /// A value from anywhere in the range, or near 1, or near a multiple of pi / 2, or of moderate size.
    pub fn sample(self, random: &mut fastrand::Rng) -> f64 {
        let magnitude = match random.u8(..6) {
            0 => (1.0 + random.f64()) * f64::from(random.i32(-self.bias - self.fraction_bits..=self.bias)).exp2(),
            1 => 1.0 + (random.f64() - 0.5) * power_of_two(-random.i32(0..self.fraction_bits)),
            2 => (random.f64() * 42.0).exp2().floor() * std::f64::consts::FRAC_PI_2,
            3 => random.f64() * f64::from(self.bias),
            4 => random.f64() * 12.0,
            _ => random.f64(),
        };
        self.nearest(if random.bool() { -magnitude } else { magnitude })
    }
}

fn power_of_two(exponent: i32) -> f64 {
    f64::from_bits(((exponent + 1023) as u64) << 52)
}
