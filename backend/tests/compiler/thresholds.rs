//! Both sides of the numbers that change what the LLVM passes and lowering make.

use cruller_backend::gen_ir::Type;

use crate::*;

fn compares(unit: &Unit) -> usize {
    count(unit, |op| matches!(op, Op::Compare(_)))
}

/// A kernel with this many loops, each with the bound that `bound` gives for its number, and then `rest`.
fn with_loops(count: usize, bound: fn(usize) -> String, rest: &str) -> Arc<Unit> {
    let one = |number| format!("for (int i = 0; i < {}; i++) *(volatile global int *)p = i;\n", bound(number));
    clean(build(kernel(&(String::from_iter((0..count).map(one)) + rest)), ""))
}

/// Whether one more loop, a short one, is unrolled.
fn unrolls_after(count: usize, bound: fn(usize) -> String) -> bool {
    let short = "int a[4]; for (int i = 0; i < 4; i++) a[i] = p[i + 1] * n; *p = a[1] + a[3];";
    with_loops(count, bound, short).functions[0].slots.is_empty()
}

#[test]
fn open_ended_loops() {
    assert_eq!([96, 97].map(|count| unrolls_after(count, |_| "n".into())), [true, false]);
}

#[test]
fn rotated_loops() {
    // A rotated loop is tested before its first trip too.
    assert_eq!([192, 193].map(|count| compares(&with_loops(count, |k| format!("(n ^ {k})"), ""))), [2 * 192, 193]);
}

#[test]
fn fully_optimised_loops() {
    // The short loop is the last of them.
    assert_eq!([1024, 1025].map(|count| unrolls_after(count - 1, |_| "9999".into())), [true, false]);
}

#[test]
fn sources_with_a_shortened_prelude() {
    let source = kernel("*p = CHAR_BIT * sizeof(uchar4);");
    for bytes in [(32 << 10) - 1, 32 << 10] {
        assert_eq!(stored(&clean(build(source.clone() + &" ".repeat(bytes - source.len()), ""))), 32);
    }
}

#[test]
fn odds_of_a_rare_branch() {
    let is_rare = |odds: u32| {
        let body = format!("if (__builtin_expect_with_probability(n, 1, 1.0 / {})) *p = 1; p[n] = 2;", odds + 1);
        clean(build(kernel(&body), "")).functions[0].blocks.iter().any(|block| block.rare)
    };
    assert_eq!([63, 65].map(is_rare), [false, true]);
}

#[test]
fn counters_of_block_copies() {
    let counter = |bytes: u64| {
        let unit = clean(build(format!("kernel void k(global char *p) {{ __builtin_memset(p, 1, {bytes}); }}"), ""));
        let test = unit.functions[0].insts().find(|inst| matches!(inst.op, Op::Compare(_)));
        test.map(|test| unit.functions[0].ty(test.args[0]))
    };
    assert_eq!(
        [64, 65, (1 << 34) - 1, 1 << 34].map(counter),
        [None, Some(Type::I32), Some(Type::I32), Some(Type::I64)]
    );
}

#[test]
fn loops_over_private_arrays() {
    let is_promoted = |length: usize| {
        let fill = format!("for (int i = 1; i < {length}; i++) a[i] = (a[i - 1] ^ p[i]) * 7 + (n >> i);");
        let body = format!("int a[{length}]; a[0] = n; {fill} *p = a[{length} - 1] + a[{length} / 2];");
        clean(build(kernel(&body), "")).functions[0].slots.is_empty()
    };
    assert_eq!([40, 44].map(is_promoted), [true, false]);
}

#[test]
fn runs_of_tests() {
    let has_one_test_each = |count: usize| {
        let tests = (0..count).map(|k| format!("if (n == {}) printf(\"{k}\");", 3 * k));
        compares(&clean(build(kernel(&String::from_iter(tests)), ""))) == count
    };
    // The first test follows no other, and is not counted.
    assert_eq!([9, 10, 200].map(has_one_test_each), [false, true, true]);
}
