//! Results on both sides of the numbers that pick a path in the LLVM passes and in lowering.

use super::*;

cases![block_copies, arrays_with_many_uses, shifted_indices];

/// Up to 64 elements move at once, and more move 8 to a trip of a loop.
fn block_copies() {
    const COUNTS: [usize; 4] = [64, 65, 72, 79];
    const ROW: usize = 81;
    for (ty, size) in [("uchar", 1), ("ulong", 8)] {
        let moves = COUNTS.map(|count| {
            format!(
                "__builtin_memcpy(p + 1, in, {count} * sizeof *p), p += {ROW};
                __builtin_memmove(p + 1, p, {count} * sizeof *p), p += {ROW};
                __builtin_memmove(p, p + 1, {count} * sizeof *p), p += {ROW};
                __builtin_memset(p + 1, 7, {count} * sizeof *p), p += {ROW};"
            )
        });
        let rows = 4 * COUNTS.len();
        let source = format!(
            "kernel void run(global {ty} *p, global {ty} *in) {{ p += get_global_id(0) * {rows} * {ROW}; {} }}",
            moves.concat()
        );
        let mut expected = Vec::from_iter((0..3 * rows * ROW * size).map(|index| (index % 251) as u8));
        let input = Vec::from_iter((0..ROW * size).map(|index| !index as u8));
        let out = Buffer::new(&expected);
        build(source).kernel("run").run(3, &[&out, &Buffer::new(&input)]);
        for (index, row) in expected.chunks_mut(ROW * size).enumerate() {
            let bytes = COUNTS[index / 4 % COUNTS.len()] * size;
            match index % 4 {
                0 => row[size..][..bytes].copy_from_slice(&input[..bytes]),
                1 => row.copy_within(..bytes, size),
                2 => row.copy_within(size..size + bytes, 0),
                _ => row[size..][..bytes].fill(7),
            }
        }
        assert_same(out.read(), expected);
    }
}

/// An array with more than 512 uses is hidden from LLVM for a while.
fn arrays_with_many_uses() {
    for uses in [512, 513] {
        let stores = String::from_iter((0..uses - 1).map(|k| format!("a[n + {k}] = {k};")));
        let source = format!(
            "kernel void run(global int *p, int n) {{
                int a[600]; {stores}
                p[get_global_id(0)] = a[get_global_id(0) + 300];
            }}"
        );
        assert_same(build(source).kernel("run").map::<i32>(20, &[&2]), 298..318);
    }
}

/// An index that is shifted left by 32, and right by up to 32, is read as 32 bits.
fn shifted_indices() {
    let table = Buffer::new(&Vec::from_iter(-100..100));
    for shift in [31, 32, 33] {
        let source = format!(
            "kernel void run(global int *p, global int *table, long high) {{
                p[get_global_id(0)] = (table + 100)[(high - (long)get_global_id(0)) << 32 >> {shift}];
            }}"
        );
        let expected = (0..20_i64).map(|id| ((-id << 32) >> shift) as i32);
        assert_same(build(source).kernel("run").map::<i32>(20, &[&table, &(5_i64 << 32)]), expected);
    }
}
