//! Builtins on vectors: the overloads that are built from scalar functions, and the geometric functions.

use cruller_utests::*;

const FILE: &str = "overloads";

cases![scalar_arguments, pointer_results, truth_values, norms_keep_their_range, products];
cases![once: own_overload_does_not_reach_the_library, misdeclared_builtin_is_undefined];

fn results<T: bytemuck::Pod>(name: &str, count: usize, arguments: &[&dyn Arg]) -> Vec<T> {
    let output = Buffer::zeros(count);
    kernel(FILE, name).run(1, &[&[&output as &dyn Arg], arguments].concat());
    output.read()
}

fn scalar_arguments() {
    let expected = [[-1., 1., 2., 2.5], [-32., 8., 16., 48.], [0., 0., 1., 1.], [-6., 1.5, 3., 9.], [0., 0., 0.5, 1.]];
    assert_same(results::<[f32; 4]>("scalar_arguments", 5, &[&[-4f32, 1., 2., 6.]]), expected);
}

fn pointer_results() {
    let expected = [[1, 4, -1, -1], [1, 4, -2, 0], [1, 4, -2, 7], [1, -9, 0, 100]];
    assert_same(results::<[i32; 4]>("pointer_results", 4, &[&[1.5f64, -9.25, 0.2, 100.]]), expected);
}

fn truth_values() {
    let expected = [[0, 1], [0, -1], [-1, 0], [3, 4], [4, 4], [1, 0]];
    assert_same(results::<[i64; 2]>("truth_values", 6, &[&[2.0, f64::NAN], &[1, -2]]), expected);
}

fn norms_keep_their_range() {
    for real in Real::ALL {
        let scales = [1.0, real.ulp(0.0), real.smallest_normal(), real.ulp(real.largest()) * 64.0];
        let mut cases: Vec<_> = scales
            .iter()
            .map(|&s| ([2.0 * s, -3.0 * s, 6.0 * s, 0.0], [2. / 7., -3. / 7., 6. / 7., 7.0 * s]))
            .collect();
        cases.push(([0.0, -0.0, 0.0, 0.0], [0.0, -0.0, 0.0, 0.0]));
        cases.push(([5.0, f64::NEG_INFINITY, -1.0, 0.0], [0.0, -1.0, -0.0, f64::INFINITY]));
        cases.push(([1.0, f64::NAN, 0.0, 0.0], [f64::NAN; 4]));
        let input = Buffer::from_fn(cases.len(), |i| cases[i].0);
        let output = kernel(FILE, &format!("norms_{}", real.name)).map::<[f64; 4]>(cases.len(), &[&input]);
        for ((vector, expected), actual) in cases.into_iter().zip(output) {
            let close = actual.into_iter().zip(expected).all(|(actual, exact)| real.error(actual, exact) <= 4.0);
            assert!(close, "{} {vector:?} gives {actual:?}, not {expected:?}", real.name);
        }
    }
}

fn products() {
    let output = results::<[f32; 4]>("products", 2, &[&[1f32, 2., 3., 4.], &[6f32, 14., -1., 2.]]);
    assert_same(output, [[-44., 19., 2., 0.], [39., 31., 13., 5.]]);
}

fn own_overload_does_not_reach_the_library() {
    let source = "__attribute__((overloadable)) float log2(float x) { return 100; }
        kernel void run(global float *out, float x) { *out = native_log2(x) + log2(x); }";
    assert_same(build(source).kernel("run").map::<f32>(1, &[&8f32]), [103.0]);
}

fn misdeclared_builtin_is_undefined() {
    let source = "__attribute__((overloadable)) int2 sqrt(float4);
        kernel void run(global int2 *out, float4 x) { *out = sqrt(x); }";
    assert_contains(&build_error(source, ""), "sqrt");
}
