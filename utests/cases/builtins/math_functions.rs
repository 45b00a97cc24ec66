//! The math and common functions, within the specification's ULP limits and with its special values.
//!
//! The reference is the host's C library in double. Kernels take and give doubles, which hold every half and float.

use cruller_utests::*;
use std::f64::consts::PI;

cases![functions_with_rare_paths];
cases![once: half_accuracy, float_accuracy, double_accuracy, half_prefix_accuracy, native_and_relaxed_accuracy];
cases![once: arc_tangent_near_a_quarter_turn];

unsafe extern "C" {
    safe fn acosh(x: f64) -> f64;
    safe fn asinh(x: f64) -> f64;
    safe fn atanh(x: f64) -> f64;
    safe fn erf(x: f64) -> f64;
    safe fn erfc(x: f64) -> f64;
    safe fn tgamma(x: f64) -> f64;
    safe fn lgamma_r(x: f64, sign: &mut i32) -> f64;
    safe fn logb(x: f64) -> f64;
    safe fn ldexp(x: f64, n: i32) -> f64;
    safe fn frexp(x: f64, exponent: &mut i32) -> f64;
    safe fn remquo(x: f64, y: f64, quotient: &mut i32) -> f64;
}

/// An expression of `T x, y` and `int n` that may write to `T t` and `int k`, its limit in ulp, and its exact value.
type Function = (&'static str, f64, fn(f64, f64, i32) -> f64);

/// These take another path for some arguments, or on a CPU without fused multiply-add.
const BRANCHING: &[Function] = &[
    ("sin(x)", 4., |x, _, _| x.sin()),
    ("log(x)", 3., |x, _, _| x.ln()),
    ("pow(x, y)", 16., |x, y, _| x.powf(y)),
    ("erfc(x)", 16., |x, _, _| erfc(x)),
    ("fmod(x, y)", 0., |x, y, _| x % y),
];

const OTHERS: &[Function] = &[
    ("cos(x)", 4., |x, _, _| x.cos()),
    ("tan(x)", 5., |x, _, _| x.tan()),
    ("sincos(x, &t)", 4., |x, _, _| x.sin()),
    ("sincos(x, &t), t", 4., |x, _, _| x.cos()),
    ("sinpi(x)", 4., |x, _, _| sinpi(x)),
    ("cospi(x)", 4., |x, _, _| cospi(x)),
    ("tanpi(x)", 6., |x, _, _| sinpi(x) / cospi(x)),
    ("asin(x)", 4., |x, _, _| x.asin()),
    ("acos(x)", 4., |x, _, _| x.acos()),
    ("atan(x)", 5., |x, _, _| x.atan()),
    ("atan2(x, y)", 6., |x, y, _| x.atan2(y)),
    ("asinpi(x)", 5., |x, _, _| x.asin() / PI),
    ("acospi(x)", 5., |x, _, _| x.acos() / PI),
    ("atanpi(x)", 5., |x, _, _| x.atan() / PI),
    ("atan2pi(x, y)", 6., |x, y, _| x.atan2(y) / PI),
    ("exp(x)", 3., |x, _, _| x.exp()),
    ("exp2(x)", 3., |x, _, _| x.exp2()),
    ("exp10(x)", 3., |x, _, _| 10f64.powf(x)),
    ("expm1(x)", 3., |x, _, _| x.exp_m1()),
    ("sinh(x)", 4., |x, _, _| x.sinh()),
    ("cosh(x)", 4., |x, _, _| x.cosh()),
    ("tanh(x)", 5., |x, _, _| x.tanh()),
    ("log2(x)", 3., |x, _, _| x.log2()),
    ("log10(x)", 3., |x, _, _| x.log10()),
    ("log1p(x)", 2., |x, _, _| x.ln_1p()),
    ("asinh(x)", 4., |x, _, _| asinh(x)),
    ("acosh(x)", 4., |x, _, _| acosh(x)),
    ("atanh(x)", 5., |x, _, _| atanh(x)),
    ("powr(x, y)", 16., |x, y, _| powr(x, y)),
    ("pown(x, n)", 16., |x, _, n| x.powf(n.into())),
    ("rootn(x, 3)", 16., |x, _, _| x.cbrt()),
    ("rootn(x, -2)", 16., |x, _, _| 1.0 / (x + 0.0).sqrt()),
    ("sqrt(x)", 0., |x, _, _| x.sqrt()),
    ("rsqrt(x)", 2., |x, _, _| 1.0 / x.sqrt()),
    ("cbrt(x)", 2., |x, _, _| x.cbrt()),
    ("hypot(x, y)", 4., |x, y, _| x.hypot(y)),
    ("erf(x)", 16., |x, _, _| erf(x)),
    ("tgamma(x)", 16., |x, _, _| tgamma(x)),
    ("lgamma(fabs(x))", 16., |x, _, _| lgamma_r(x.abs(), &mut 0)),
    ("lgamma_r(x, &k), k", 0., |x, _, _| gamma_sign(x)),
    ("remainder(x, y)", 0., |x, y, _| remquo(x, y, &mut 0)),
    ("remquo(x, y, &k), k % 8", 0., |x, y, _| (written(|quotient| remquo(x, y, quotient)) % 8).into()),
    ("fma(x, y, -x)", 0., |x, y, _| x.mul_add(y, -x)),
    ("fdim(x, y)", 0., |x, y, _| if x <= y { 0.0 } else { x - y }),
    ("round(x)", 0., |x, _, _| x.round()),
    ("rint(x)", 0., |x, _, _| x.round_ties_even()),
    ("ceil(x)", 0., |x, _, _| x.ceil()),
    ("fract(x, &t), t", 0., |x, _, _| x.floor()),
    ("fract(x, &t)", 1., |x, _, _| if x == 0.0 || x.is_infinite() { 0f64.copysign(x) } else { x - x.floor() }),
    ("fract(x, &t) >= 1", 0., |_, _, _| 0.0),
    ("modf(x, &t)", 0., |x, _, _| if x.is_infinite() { 0.0 } else { x.fract() }.copysign(x)),
    ("ldexp(x, n)", 0., |x, _, n| ldexp(x, n)),
    ("frexp(x, &k)", 0., |x, _, _| frexp(x, &mut 0)),
    ("frexp(x, &k), k", 0., |x, _, _| written(|exponent| frexp(x, exponent)).into()),
    ("logb(x)", 0., |x, _, _| logb(x)),
    ("ilogb(x) == INT_MAX", 0., |x, _, _| u8::from(!x.is_finite()).into()),
    ("nextafter(nextafter(x, (T)0), x)", 0., |x, _, _| x),
    ("fabs(maxmag(x, y))", 0., |x, y, _| x.abs().max(y.abs())),
    ("fabs(minmag(x, y))", 0., |x, y, _| x.abs().min(y.abs())),
    ("degrees(x)", 2., |x, _, _| x.to_degrees()),
    ("radians(x)", 2., |x, _, _| x.to_radians()),
    ("sign(x)", 0., |x, _, _| if x.is_nan() { 0.0 } else { u8::from(x != 0.0) as f64 * x.signum() }),
    ("step(x, y)", 0., |x, y, _| if y < x { 0.0 } else { 1.0 }),
    ("clamp(x, (T)-1, (T)2)", 0., |x, _, _| if x.is_nan() { -1.0 } else { x.clamp(-1.0, 2.0) }),
];

fn written(function: impl Fn(&mut i32) -> f64) -> i32 {
    let mut value = 0;
    function(&mut value);
    value
}

fn sinpi(x: f64) -> f64 {
    let turn = x.abs() % 2.0;
    let (rest, sign) = if turn >= 1.0 { (turn - 1.0, -1.0) } else { (turn, 1.0) };
    (sign * (PI * rest.min(1.0 - rest)).sin() + 0.0) * x.signum()
}

fn cospi(x: f64) -> f64 {
    let turn = x.abs() % 2.0;
    (PI * (0.5 - turn.min(2.0 - turn))).sin()
}

fn powr(x: f64, y: f64) -> f64 {
    if (y * x.ln()).is_nan() { f64::NAN } else { x.abs().powf(y) }
}

fn gamma_sign(x: f64) -> f64 {
    if x <= 0.0 && x == x.trunc() { 0.0 } else { written(|sign| lgamma_r(x, sign)).into() }
}

/// Every pair of special values, and then samples.
fn arguments(real: Real, samples: usize) -> Vec<[f64; 3]> {
    let mut random = fastrand::Rng::with_seed(1);
    let specials = real.specials();
    let mut pairs: Vec<_> = specials.iter().flat_map(|&x| specials.iter().map(move |&y| [x, y])).collect();
    pairs.extend((0..samples).map(|_| [real.sample(&mut random), real.sample(&mut random)]));
    pairs.into_iter().map(|[x, y]| [x, y, (random.i32(..) >> random.u32(..32)).into()]).collect()
}

fn check(real: Real, options: &str, functions: &[Function], arguments: &[[f64; 3]]) {
    let kernels = functions.iter().enumerate().map(|(index, (expression, ..))| {
        format!(
            "kernel void f{index}(global double *out, global const double *in) {{
                size_t i = get_global_id(0);
                T x = in[3 * i], y = in[3 * i + 1], t;
                int n = in[3 * i + 2], k;
                out[i] = ({expression});
            }}"
        )
    });
    let source = format!("#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n{}", kernels.collect::<String>());
    let (program, input) = (build_with(source, &format!("-DT={} {options}", real.name)), Buffer::new(arguments));
    for (index, &(expression, limit, exact)) in functions.iter().enumerate() {
        let limit = match real {
            // Half is computed in float, so it meets the lowest of its limits.
            Real::HALF => limit.min(1.0),
            // The reference is itself rounded.
            Real::DOUBLE if limit > 0.0 => limit + 1.0,
            _ => limit,
        };
        let results = program.kernel(&format!("f{index}")).map::<f64>(arguments.len(), &[&input]);
        for (&[x, y, n], actual) in arguments.iter().zip(results) {
            let exact = exact(x, y, n as i32);
            let (error, name) = (real.error(actual, exact), real.name);
            assert!(error <= limit, "{name} {expression} is {actual:e}, not {exact:e}, at x={x:e} y={y:e} n={n}");
        }
    }
}

fn accuracy(real: Real) {
    check(real, "-cl-fp32-correctly-rounded-divide-sqrt", &[BRANCHING, OTHERS].concat(), &arguments(real, 6000));
}

fn half_accuracy() {
    accuracy(Real::HALF);
}

fn float_accuracy() {
    accuracy(Real::FLOAT);
    let by_default: &[Function] = &[("x / y", 2.5, |x, y, _| x / y), ("sqrt(x)", 3., |x, _, _| x.sqrt())];
    check(Real::FLOAT, "", by_default, &arguments(Real::FLOAT, 6000));
}

fn double_accuracy() {
    accuracy(Real::DOUBLE);
}

fn functions_with_rare_paths() {
    for real in [Real::FLOAT, Real::DOUBLE] {
        check(real, "", BRANCHING, &arguments(real, 600));
    }
}

/// PyOpenCL's tests allow one ulp from NumPy's result here, which is far less than the specification does.
fn arc_tangent_near_a_quarter_turn() {
    let arguments = Vec::from_iter((0..8192).map(|step| [2.0 + f64::from(step) / 1024.0, 1.0, 0.0]));
    let functions: &[Function] = &[("atan(x)", 1., |x, _, _| x.atan()), ("atan2(x, y)", 1., |x, y, _| x.atan2(y))];
    check(Real::FLOAT, "", functions, &arguments);
}

fn half_prefix_accuracy() {
    let functions: &[Function] = &[
        ("half_powr(x, y)", 8192., |x, y, _| powr(x, y)),
        ("half_divide(x, y)", 8192., |x, y, _| x / y),
        ("half_rsqrt(x)", 8192., |x, _, _| 1.0 / x.sqrt()),
        ("half_exp10(x)", 8192., |x, _, _| 10f64.powf(x)),
    ];
    check(Real::FLOAT, "", functions, &arguments(Real::FLOAT, 1000));
}

/// The sines are shifted away from zero, because their error is absolute.
fn native_and_relaxed_accuracy() {
    let functions: &[Function] = &[
        ("native_sin(x) + 3", 4., |x, _, _| x.sin() + 3.0),
        ("native_cos(x) + 3", 4., |x, _, _| x.cos() + 3.0),
        ("sin((float2)(y, x)).y + 3", 4., |x, _, _| x.sin() + 3.0),
        ("sincos(x, &t), t + 3", 4., |x, _, _| x.cos() + 3.0),
        ("pow(y, n + 3.0f)", 32., |_, y, _| y.powi(3)),
        ("pow(y, (float)n)", 0., |_, _, _| 1.0),
        ("exp(y)", 13., |_, y, _| y.exp()),
        ("exp2(y)", 4., |_, y, _| y.exp2()),
        ("log(fabs(x) + 2)", 3., |x, _, _| (x.abs() + 2.0).ln()),
        ("half_sin(x)", 4., |x, _, _| x.sin()),
        ("native_log(fabs(x) + 2)", 8., |x, _, _| (x.abs() + 2.0).ln()),
        ("native_log10(fabs(x) + 2)", 8., |x, _, _| (x.abs() + 2.0).log10()),
        ("native_sqrt(fabs(x))", 4., |x, _, _| x.abs().sqrt()),
        ("native_recip(y + 6)", 4., |_, y, _| 1.0 / (y + 6.0)),
        ("native_divide(x, y + 6)", 4., |x, y, _| x / (y + 6.0)),
        ("native_exp2(x)", 4., |x, _, _| x.exp2()),
        ("native_exp(y)", 16., |_, y, _| y.exp()),
        ("native_exp(-200 - fabs(x))", 0., |_, _, _| 0.0),
        ("native_powr(fabs(y), 1.5f)", 32., |_, y, _| y.abs().powf(1.5)),
    ];
    let steps = (-1000..1000).map(f64::from);
    let arguments: Vec<_> = steps.map(|i| [i / 10.0, i / 200.0, 0.0].map(|x| Real::FLOAT.nearest(x))).collect();
    check(Real::FLOAT, "-cl-fast-relaxed-math", functions, &arguments);
}
