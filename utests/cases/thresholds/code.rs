//! The numbers that decide what code is written for arithmetic, branches and barriers, and how hard LLVM works on it.

use super::{ITEMS, hash, kernel_of, mix, mixed};
use cruller_utests::*;

cases![unguarded_blocks, recomputed_values, small_kernels, wide_divisions, runs_of_like_instructions];
cases![once: long_blocks, many_blocks, many_loops, huge_functions];

const STEP: &str = "a = (a ^ a >> 7) * 5;";

fn stepped(a: u32, steps: usize) -> u32 {
    (0..steps).fold(a, |a, _| (a ^ a >> 7).wrapping_mul(5))
}

/// A block of up to 10 vector instructions runs even when no lane needs it. A step has three.
fn unguarded_blocks() {
    for steps in [3, 4] {
        let body = format!("uint a = i * i; if (i % 64 > 40 && a % 3) {{ {} }} out[i] = a;", STEP.repeat(steps));
        let expected = (0..192).map(|i| stepped(i * i, if i % 64 > 40 && i % 3 != 0 { steps } else { 0 }));
        assert_same(kernel_of("", &body).map::<u32>(ITEMS, &[]), expected);
    }
}

/// A value of up to 3 vector instructions is computed again after a barrier, and any other is saved.
fn recomputed_values() {
    let body = "uint two = i * i ^ 7, three = two * 3, four = three >> 2;
                out[i] = two + three + four; barrier(CLK_GLOBAL_MEM_FENCE); out[i] = out[i] / four + three * two;";
    let expected = (0..192_u32)
        .map(|i| (i * i) ^ 7)
        .map(|two| (4 * two + 3 * two / 4) / (3 * two / 4) + (3 * two).wrapping_mul(two));
    assert_same(kernel_of("", body).map::<u32>(ITEMS, &[]), expected);
}

/// Lanes are written out one by one while instructions times lanes are at most 1,024.
fn small_kernels() {
    for steps in [1, 15, 25, 50] {
        let body = format!("uint a = i; {} out[i * 55 % 192] = a;", STEP.repeat(steps));
        assert_same(kernel_of("", &body).map::<u32>(ITEMS, &[]), (0..192).map(|place| stepped(place * 7 % 192, steps)));
    }
}

/// 64-bit lanes are divided together if all operands have at most 31 bits.
fn wide_divisions() {
    let mut kernel =
        kernel_of(", long x, long y", "out[i] = (x - i) / (y - i % 2) * 1000 + (ulong)(x - i) % (ulong)y;");
    let edge = 1_i64 << 31;
    for (x, y) in [(edge - 1, 7), (edge, 7), (edge - 1, edge - 1), (edge - 1, edge), (100, 7), (edge * 2 + 100, edge)] {
        let expected =
            (0..192).map(|i| ((x - i) / (y - i % 2) * 1000).wrapping_add(((x - i) as u64 % y as u64) as i64) as u32);
        assert_same(kernel.map::<u32>(ITEMS, &[&x, &y]), expected);
    }
}

/// With one lane, 4 to 16 like instructions in a row start a vector, and 32 of a value's users are searched.
fn runs_of_like_instructions() {
    for count in [3, 4, 16, 17, 32, 33] {
        let products: String = (0..count).map(|k| format!("uint p{k} = a * {}u; ", hash(k) | 1)).collect();
        let body = format!("uint a = i * i; {products}\n{}", mixed((0..count).map(|k| format!("p{k} >> 3"))));
        let expected = (0..192_u32).map(|i| mix((0..count).map(|k| (i * i).wrapping_mul(hash(k) | 1) >> 3)));
        assert_same(kernel_of("", &body).map::<u32>(ITEMS, &[]), expected);
    }
}

/// Repeats a statement on `a`, in which `K` counts up, and checks it against `step(a, K, id)`.
fn assert_repeats(count: u32, statement: &str, step: impl Fn(u32, u32, u32) -> u32) {
    let body: String = (0..count).map(|k| statement.replace('K', &format!("{k}u")) + "\n").collect();
    let out = kernel_of("", &format!("uint a = i;\n{body} out[i] = a;")).map::<u32>((96, 48), &[]);
    assert_same(out, (0..96).map(|i| (0..count).fold(i, |a, k| step(a, k, i))));
}

/// A block is cut from 2,048 instructions on, and a kernel counts as large from 2,000. A statement has four.
fn long_blocks() {
    for count in [480, 540] {
        assert_repeats(count, "a = (a ^ a >> 7) * 5 + K;", |a, k, _| stepped(a, 1).wrapping_add(k));
    }
}

/// Variables are promoted in another way past 256 blocks.
fn many_blocks() {
    for count in [20, 300] {
        assert_repeats(count, "if (a & 4) { out[i] = a; a = a * 3 + K; } else a += i;", |a, k, i| match a & 4 {
            0 => a.wrapping_add(i),
            _ => a.wrapping_mul(3).wrapping_add(k),
        });
    }
}

fn many_loops() {
    for count in [192, 193] {
        assert_repeats(count, "for (uint n = 0; n < i % 4; n++) a = a * 3 + K;", |a, k, i| {
            (0..i % 4).fold(a, |a, _| a.wrapping_mul(3).wrapping_add(k))
        });
    }
}

/// Past 4,096 constants, 65,536 instructions or 8,192 blocks. The cases above are below them all.
fn huge_functions() {
    assert_repeats(4200, "a = (a ^ a >> 7) * 5 + K;", |a, k, _| stepped(a, 1).wrapping_add(k));
    assert_repeats(22_000, STEP, |a, _, _| stepped(a, 1));
    assert_repeats(2100, "if (a & 4) { out[i] = a; a = a * 3 + 1; } else a += i;", |a, _, i| match a & 4 {
        0 => a.wrapping_add(i),
        _ => a.wrapping_mul(3).wrapping_add(1),
    });
}
