//! clang's `__builtin_*` functions.

use super::*;

cases![once:
    math_builtins_match_opencls,
    elementwise_builtins_match_opencls,
    math_builtins_agree_with_the_host,
    a_program_may_define_a_builtin_with_clangs,
    invalid_code_from_clang_fails_the_build,
    misused_builtins_spare_the_host,
];

const UNARY: &str = "acos asin atan cos cosh exp exp2 exp10 log log2 log10 sin sinh tan tanh sqrt floor round";
/// These have no form for `half` or for vectors.
const MORE_UNARY: &str = "acosh asinh atanh cbrt erf erfc expm1 lgamma log1p logb tgamma ilogb";
const BINARY: &str = "atan2 pow fmod";
const MORE_BINARY: &str = "fdim hypot nextafter remainder";

/// Each pair is an expression with clang's builtin, and one with OpenCL's, of `x`, `y` and `n`.
#[track_caller]
fn assert_pairs_match(ty: &str, pairs: &[(String, String)]) {
    let row = |(index, (clangs, opencls)): (usize, &(String, String))| {
        format!("{{ T a = ({clangs}), b = ({opencls}); out[{index}] += SAME(a == b || a != a && b != b); }}\n")
    };
    let rows = String::from_iter(pairs.iter().enumerate().map(row));
    let same = if ty.ends_with(char::is_numeric) { "all" } else { "" };
    let source = format!(
        "#pragma OPENCL EXTENSION cl_khr_fp16 : enable
        kernel void run(global int *out, float x_in, float y_in, int n) {{ T x = x_in, y = y_in, r; int e; {rows} }}"
    );
    let mut kernel = build_with(source, &format!("-DT={ty} -DSAME={same}")).kernel("run");
    let (out, samples) =
        (Buffer::<i32>::zeros(pairs.len()), [(0.625_f32, 1.75_f32, 3), (2.5, -0.375, -2), (-7.25, 2.0, 0)]);
    samples.iter().for_each(|(x, y, n)| kernel.run(1, &[&out, x, y, n]));
    let wrong = Vec::from_iter(pairs.iter().zip(out.read()).filter(|&(_, matches)| matches != samples.len() as i32));
    assert!(wrong.is_empty(), "{ty}: {wrong:?}");
}

fn calls(names: &str, prefix: &str, suffix: &str, arguments: &str) -> Vec<(String, String)> {
    let pair = |name| (format!("{prefix}{name}{suffix}({arguments})"), format!("{name}({arguments})"));
    names.split(' ').map(pair).collect()
}

fn math_builtins_match_opencls() {
    for (ty, suffix) in [("float", "f"), ("double", ""), ("half", "f16")] {
        let calls = |names, arguments| calls(names, "__builtin_", suffix, arguments);
        let mut pairs =
            [calls(UNARY, "x"), calls(BINARY, "x, y"), calls("ldexp", "x, n"), calls("frexp", "x, &e")].concat();
        let mut others =
            vec![("frexp@(x, &e), e", "frexp(x, &e), e"), ("sincos@(x, &a, &r), a - r", "sin(x) - cos(x)")];
        if ty != "half" {
            pairs.extend([calls(MORE_UNARY, "x"), calls(MORE_BINARY, "x, y"), calls("modf", "x, &r")].concat());
            others.extend([
                ("modf@(x, &r), r", "trunc(x)"),
                ("remquo@(x, y, &e), e", "remquo(x, y, &e), e"),
                ("sincospi@(x, &a, &r), a - r", "sinpi(x) - cospi(x)"),
                ("powi@(x, n)", "pown(x, n)"),
                ("scalbn@(x, n)", "ldexp(x, n)"),
                ("scalbln@(x, n)", "ldexp(x, n)"),
                ("scalbln@(x, (long)n << 32)", "ldexp(x, n * 10000)"),
                ("lround@(x)", "round(x)"),
                ("llround@(x)", "round(x)"),
                ("lrint@(x)", "rint(x)"),
                ("llrint@(x)", "rint(x)"),
            ]);
        }
        pairs.extend(others.iter().map(|(a, b)| (format!("__builtin_{}", a.replace('@', suffix)), b.to_string())));
        assert_pairs_match(ty, &pairs);
    }
}

fn elementwise_builtins_match_opencls() {
    for (ty, int) in [("float3", "int3"), ("double2", "int2"), ("half2", "int2")] {
        let calls = |names, arguments: &str| calls(names, "__builtin_elementwise_", "", arguments);
        let mut pairs = [calls(UNARY, "x"), calls(BINARY, "x, y"), calls("ldexp", &format!("x, ({int})n"))].concat();
        for (name, builtin) in [("max", "fmax"), ("maximum", "fmax"), ("min", "fmin"), ("minimum", "fmin")] {
            pairs.push((format!("r = x, r.y = y.y, __builtin_reduce_{name}(r)"), format!("{builtin}(x, y)")));
        }
        assert_pairs_match(ty, &pairs);
    }
}

fn math_builtins_agree_with_the_host() {
    let source = "kernel void run(global float4 *out) {
        float x = get_global_id(0) * 0.125f + 1;
        out[get_global_id(0)] =
            (float4)(__builtin_expf(x), __builtin_powf(x, x), __builtin_cbrt(x), __builtin_fmodf(x, 0.7f));
    }";
    for (id, got) in (0..).zip(build(source).kernel("run").map::<[f32; 4]>(40, &[])) {
        let x = f64::from(id) * 0.125 + 1.0;
        let exact = [x.exp(), x.powf(x), x.cbrt(), x % f64::from(0.7_f32)];
        assert!(
            got.iter().zip(exact).all(|(&got, exact)| Real::FLOAT.error(got.into(), exact) <= 16.0),
            "{x}: {got:?}"
        );
    }
}

fn a_program_may_define_a_builtin_with_clangs() {
    let source = "__attribute__((overloadable)) float exp2(float x) { return __builtin_exp2f(x) + 1; }";
    assert_eq!(stored(&build_with(format!("{source} {STORE_VALUE}"), "-DVALUE=exp2(*out+3.0f)")), 9);
}

fn invalid_code_from_clang_fails_the_build() {
    for builtin in ["__builtin_readcyclecounter", "__builtin_readsteadycounter"] {
        let log = build_error(format!("\n{STORE_VALUE}"), &format!("-DVALUE={builtin}()!=1"));
        assert_contains(&log, ":2: error: clang made invalid code for 'run'");
    }
}

fn misused_builtins_spare_the_host() {
    for (value, expected) in [
        ("__builtin_allow_sanitize_check()", 0),
        ("__builtin_fpclassify(out,out,5,0,0,*out+1.0f)", 5),
        ("__builtin_elementwise_abs((char2){1,-7}).y", 7),
        ("__builtin_flt_rounds()", 1),
        ("__builtin_object_size(out,0)", -1),
    ] {
        assert_eq!(stored(&build_with(STORE_VALUE, &format!("-DVALUE={value}"))), expected, "{value}");
    }
    for (value, cause) in [
        ("__builtin_readcyclecounter()", "llvm.readcyclecounter is not supported"),
        ("(long)__builtin_return_address(0)", "llvm.returnaddress is not supported"),
        ("__builtin_elementwise_abs((void)0)", "invalid argument type"),
        ("__builtin_sinl(*out)", "fp128 are not supported"),
    ] {
        assert_contains(&build_error(STORE_VALUE, &format!("-DVALUE={value}")), cause);
    }
}
