//! Kernels so large that the compiler takes other paths to stay quick.

use cruller_utests::*;

cases![once: one_long_block, many_branches, many_loops];

/// Repeats a statement on `a`, in which `K` counts up, and checks it against `step(a, K, id)`.
fn assert_repeats(count: u32, statement: &str, step: impl Fn(u32, u32, u32) -> u32) {
    let body: String = (0..count).map(|k| statement.replace('K', &format!("{k}u")) + "\n").collect();
    let source =
        format!("kernel void run(global uint *out) {{ uint i = get_global_id(0), a = i;\n{body} out[i] = a; }}");
    let out = build(source).kernel("run").map::<u32>((96, 48), &[]);
    assert_same(out, (0..96).map(|i| (0..count).fold(i, |a, k| step(a, k, i))));
}

fn one_long_block() {
    assert_repeats(1200, "a = (a ^ a >> 7) * 5 + K;", |a, k, _| (a ^ a >> 7).wrapping_mul(5).wrapping_add(k));
}

fn many_branches() {
    assert_repeats(300, "if (a & 4) { out[i] = a; a = a * 3 + K; } else a += i;", |a, k, i| match a & 4 {
        0 => a.wrapping_add(i),
        _ => a.wrapping_mul(3).wrapping_add(k),
    });
}

fn many_loops() {
    assert_repeats(200, "for (uint n = 0; n < i % 4; n++) a = a * 3 + K;", |a, k, i| {
        (0..i % 4).fold(a, |a, _| a.wrapping_mul(3).wrapping_add(k))
    });
}
