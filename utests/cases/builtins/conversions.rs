//! Conversions between every two types, in every rounding mode, with and without saturation.

use cruller_utests::*;

cases![from_float];
cases![once: from_half_and_double, from_integers];

const ITEMS: usize = 400;
const MODES: [&str; 5] = ["", "_rte", "_rtz", "_rtp", "_rtn"];

/// An exact source value: `nearest` plus a `rest`, which only a long can have.
#[derive(Clone, Copy, Debug)]
struct Value {
    nearest: f64,
    rest: i128,
}

impl Value {
    /// The value that this becomes in an integer type wide enough for it.
    fn to_integer(self, mode: &str) -> i128 {
        let round = match mode {
            "_rte" => f64::round_ties_even,
            "_rtp" => f64::ceil,
            "_rtn" => f64::floor,
            _ => f64::trunc,
        };
        round(self.nearest) as i128 + self.rest
    }

    fn to_real(self, real: Real, mode: &str) -> f64 {
        if !self.nearest.is_finite() {
            return self.nearest;
        }
        let (magnitude, negative) = (self.nearest.abs(), self.nearest.is_sign_negative());
        let rest = if negative { -self.rest } else { self.rest } as f64;
        let ulp = real.ulp(if rest < 0.0 { magnitude.next_down() } else { magnitude });
        let mut below = (magnitude / ulp).floor() * ulp;
        if magnitude - below + rest < 0.0 {
            below -= ulp;
        }
        let excess = magnitude - below + rest;
        let (outwards, may_overflow) = match (mode, negative) {
            ("" | "_rte", _) => (2.0 * excess > ulp || (2.0 * excess == ulp && below / ulp % 2.0 == 1.0), true),
            ("_rtp", false) | ("_rtn", true) => (excess > 0.0, true),
            _ => (false, false),
        };
        let rounded = if outwards { below + ulp } else { below };
        if may_overflow { real.nearest(rounded) } else { rounded.min(real.largest()) }.copysign(self.nearest)
    }
}

/// The bits that a kernel stores for a value, or `None` where the result is the implementation's choice.
type Expected = Box<dyn Fn(Value) -> Option<u64>>;

fn conversions(from_integer: bool) -> Vec<(String, Expected)> {
    let mut all: Vec<(String, Expected)> = Vec::new();
    for mode in MODES {
        for t in Integer::ALL {
            let plain = move |x: Value| {
                let whole = x.to_integer(mode);
                (from_integer || (x.nearest.is_finite() && t.wrap(whole) == whole)).then(|| t.wrap(whole) as u64)
            };
            let saturated = move |x: Value| Some(t.saturate(x.to_integer(mode)) as u64);
            all.push((format!("convert_{}{mode}(x)", t.name), Box::new(plain)));
            all.push((format!("convert_{}_sat{mode}(x)", t.name), Box::new(saturated)));
        }
        for real in Real::ALL {
            let expected = move |x: Value| Some(if x.nearest.is_nan() { 1 } else { x.to_real(real, mode).to_bits() });
            all.push((format!("bits(convert_{}{mode}(x))", real.name), Box::new(expected)));
        }
    }
    all
}

fn check(name: &str, values: &[Value], from_integer: bool) {
    let conversions = conversions(from_integer);
    let stores: String = conversions.iter().map(|(expression, _)| format!("*out = {expression}; out += n;")).collect();
    let source = format!(
        "#pragma OPENCL EXTENSION cl_khr_fp16 : enable
        long bits(double x) {{ return isnan(x) ? 1 : as_long(x); }}
        kernel void run(global long *out, global const {} *in) {{
            size_t n = get_global_size(0);
            {name} x = in[get_global_id(0)];
            out += get_global_id(0);
            {stores}
        }}",
        if from_integer { "long" } else { "double" }
    );
    let bits = |x: Value| if from_integer { x.to_integer("") as u64 } else { x.nearest.to_bits() };
    let input = Buffer::from_fn(values.len(), |i| bits(values[i]));
    let output = Buffer::<u64>::zeros(values.len() * conversions.len());
    build(source).kernel("run").run(values.len(), &[&output, &input]);
    for ((expression, expected), results) in conversions.iter().zip(output.read().chunks(values.len())) {
        for (&value, &actual) in values.iter().zip(results) {
            assert_eq!(actual, expected(value).unwrap_or(actual), "{expression} of the {name} {value:?}");
        }
    }
}

fn check_real(real: Real) {
    let mut random = fastrand::Rng::with_seed(1);
    let mut values = real.specials();
    for _ in 0..ITEMS / 4 {
        let integer = Integer::ALL[random.usize(..8)].sample(&mut random) as f64;
        // Just past a tie between two halves, where rounding through float would go wrong.
        let half = Real::HALF.sample(&mut random);
        let near_tie = (half + Real::HALF.ulp(half) / 2.0).next_up();
        values.extend([real.sample(&mut random), integer, integer + 0.5, near_tie].map(|x| real.nearest(x)));
    }
    check(real.name, &Vec::from_iter(values.into_iter().map(|nearest| Value { nearest, rest: 0 })), false);
}

fn from_float() {
    check_real(Real::FLOAT);
}

fn from_half_and_double() {
    check_real(Real::HALF);
    check_real(Real::DOUBLE);
}

fn from_integers() {
    let mut random = fastrand::Rng::with_seed(1);
    for t in Integer::ALL {
        let integers = (0..ITEMS).map(|_| t.sample(&mut random));
        let values: Vec<_> = integers.map(|x| Value { nearest: x as f64, rest: x - x as f64 as i128 }).collect();
        check(t.name, &values, true);
    }
}
