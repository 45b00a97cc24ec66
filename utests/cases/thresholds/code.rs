//! The numbers that decide what code is written for arithmetic, branches and barriers, and how hard LLVM works on it.

use super::{ITEMS, hash, kernel_of, mix, mixed};
use cruller_utests::*;

cases![
    unguarded_blocks,
    recomputed_values,
    small_kernels,
    wide_divisions,
    wide_products,
    switches,
    runs_of_like_instructions
];
cases![once: long_blocks, many_blocks, many_loops, many_branches, large_functions];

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

/// Both halves of one product, and division of 64-bit lanes by one divisor, at the ends of their ranges.
fn wide_products() {
    let body = "ulong a = x + i, b = y; long s = a, t = y;
                ulong all = (mul_hi(a, b) * 3 + b * a) * 5 + mul_hi(s, t) + a / b * 7 + a % b * 9 + s / t * 11 + s % t * 13;
                all += a / 1000000007 + s % -1000003; out[i] = all ^ all >> 32;";
    let mut kernel = kernel_of(", ulong x, ulong y", body);
    for x in [u64::MAX - 100, (1 << 63) - 100, 0x1234_5678_9abc_def0] {
        for y in [1, 3, u64::MAX - 1, 1 << 63, (1 << 63) + 1, x + 50, 0xffff_fffb] {
            let expected = |i| {
                let (a, s, t) =
                    (i128::from(x.wrapping_add(i)), i128::from(x.wrapping_add(i) as i64), i128::from(y as i64));
                let (b, product) = (i128::from(y), a as u128 * u128::from(y));
                let all = ((product >> 64) as i128 * 3 + i128::from(product as u64)) * 5 + ((s * t) >> 64);
                let all =
                    (all + a / b * 7 + a % b * 9 + s / t * 11 + s % t * 13 + a / 1_000_000_007 + s % -1_000_003) as u64;
                (all ^ all >> 32) as u32
            };
            assert_same(kernel.map::<u32>(ITEMS, &[&x, &y]), (0..192).map(expected));
        }
    }
}

/// A uniform `switch` gets a table from 5 targets on, if that has at most 4 entries for each branch.
fn switches() {
    for (first, count, gap) in [(0, 2, 1), (-3, 9, 1), (10, 9, 5), (10, 9, 20), (i32::MIN, 9, 1), (i32::MAX - 8, 9, 1)]
    {
        let case =
            |k: i32| format!("case {}: out[i] = a; a = a * {} + (a >> {}); break;", first + k * gap, 2 * k + 3, k + 1);
        let cases: String = (0..count).map(case).collect();
        let body = format!(
            "uint a = i; for (int k = -2; k < n; k++) switch ((int)({first} + (uint)k)) {{ {cases} default: a++; }} out[i] = a;"
        );
        let step = |a: u32, k: i32| match k >= 0 && k % gap == 0 && k / gap < count {
            true => a.wrapping_mul((2 * k / gap + 3) as u32).wrapping_add(a >> (k / gap + 1)),
            false => a.wrapping_add(1),
        };
        assert_same(kernel_of(", int n", &body).map::<u32>(ITEMS, &[&170]), (0..192).map(|i| (-2..170).fold(i, step)));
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

/// A launch of up to 1,024 items starts with one lane if the kernel has over 96 branches on ids or data.
fn many_branches() {
    for count in [96, 97] {
        let mut kernel = kernel_of(
            "",
            &format!("uint a = i; {} out[i] += a;", "if (a & 4) { out[i] += a; a = a * 3 + 1; } a += i;".repeat(count)),
        );
        let step = |i: u32, (a, sum): (u32, u32)| match a & 4 {
            0 => (a.wrapping_add(i), sum),
            _ => (a.wrapping_mul(3).wrapping_add(1 + i), sum.wrapping_add(a)),
        };
        for items in [1024, 1088] {
            let ends = (0..items).map(|i| (0..count).fold((i, 0), |state, _| step(i, state)));
            assert_same(kernel.map::<u32>(items as usize, &[]), ends.map(|(a, sum)| a.wrapping_add(sum)));
        }
    }
}

/// A function is cut into pieces past a weight of 12,000: that many instructions, or 500 blocks. The cases above are
/// below that. Here the cuts fall in a block, in a divergent loop, and between barriers.
fn large_functions() {
    assert_repeats(4200, "a = (a ^ a >> 7) * 5 + K;", |a, k, _| stepped(a, 1).wrapping_add(k));
    let branches = "if (a & 4) { out[i] = a; a = a * 3 + 1; } a += i;".repeat(200);
    let mut kernel =
        kernel_of("", &format!("uint a = i; for (uint n = 0; n < i % 3; n++) {{ {branches} }} out[i] = a;"));
    let step = |i: u32, a: u32| if a & 4 == 0 { a } else { a.wrapping_mul(3).wrapping_add(1) }.wrapping_add(i);
    assert_same(kernel.map::<u32>(2000, &[]), (0..2000).map(|i| (0..200 * (i % 3)).fold(i, |a, _| step(i, a))));
    let exchange = "out[i] = a; barrier(CLK_GLOBAL_MEM_FENCE); a = a * 3 + out[i ^ 33]; barrier(CLK_GLOBAL_MEM_FENCE);";
    let round = |(a, b): (u32, u32), _| (a.wrapping_mul(3).wrapping_add(b), b.wrapping_mul(3).wrapping_add(a));
    let out = kernel_of("", &format!("uint a = i; {} out[i] = a;", exchange.repeat(50))).map::<u32>(ITEMS, &[]);
    assert_same(out, (0..192).map(|i| (0..50).fold((i, i ^ 33), round).0));
}
