//! The numbers that decide how a load, a store or an atomic reaches memory.

use super::{ITEMS, hash, kernel_of, mix, mixed};
use cruller_utests::*;

cases![
    block_strides,
    table_sizes,
    nearby_indices,
    exchanges,
    displacements,
    merged_fields,
    packed_messages,
    walks,
    far_steps,
    accumulators,
    arrays_in_registers,
    settled_atomics,
    vectors_across_barriers,
    tally_size
];
cases![once: largest_narrow_buffer];

fn words(count: usize) -> Buffer<u32> {
    Buffer::guarded(&Vec::from_iter((0..count).map(hash)), Guard::After)
}

/// Loads `in[index]` for each of the indices, whose values `places` gives for an item.
#[track_caller]
fn assert_loads(prologue: &str, indices: &[String], places: impl Fn(usize) -> Vec<usize>) {
    let mut kernel = kernel_of(
        ", global const uint *in",
        &format!("{prologue}{}", mixed(indices.iter().map(|index| format!("in[{index}]")))),
    );
    let input = words((0..ITEMS.0).flat_map(&places).max().unwrap() + 1);
    assert_same(kernel.map::<u32>(ITEMS, &[&input]), (0..ITEMS.0).map(|i| mix(places(i).into_iter().map(hash))));
}

/// Loads are blocks up to 8 times their own size apart, and stores up to 4 times; both up to 128 bytes, and to an odd
/// factor of 9.
fn block_strides() {
    for (count, stride) in
        [(1, 4), (1, 5), (1, -8), (1, 9), (3, 9), (3, -11), (8, 32), (8, 36), (16, -32), (16, 33_i32)]
    {
        let (first, length) = (stride.min(0) * -191, stride.unsigned_abs() as usize * 191 + count);
        let at = format!("{first} + (int)i * {stride}");
        let copy = match count {
            1 => format!("out[{at}] = in[{at}]"),
            _ => format!("vstore{count}(vload{count}(0, in + {at}), 0, out + {at})"),
        };
        let out = Buffer::guarded(&vec![0_u32; length], Guard::After);
        kernel_of(", global const uint *in", &format!("if (i != 70) {copy};")).run(ITEMS, &[&out, &words(length)]);
        let mut expected = vec![0; length];
        for start in (0..192).filter(|&i| i != 70).map(|i| (first + i * stride) as usize) {
            (start..start + count).for_each(|place| expected[place] = hash(place));
        }
        assert_same(out.read(), expected);
    }
}

/// A table is held in registers up to four of them, or sixteen where gathers are not quick.
fn table_sizes() {
    for size in [32, 33, 64, 65, 128, 256, 257] {
        let indices = [format!("key % {size}"), format!("get_group_id(0) * 3 + key % {size}")];
        let key = |i: usize| (i * i * 7 + 3) % size;
        assert_loads("uint key = i * i * 7 + 3;", &indices, |i| vec![key(i), i / 64 * 3 + key(i)]);
    }
    // A uniform pointer serves as a table's start if no step from it is over 4,096 bytes.
    for step in [1024, 1025] {
        let prologue = "in += get_group_id(0) * 3;";
        assert_loads(prologue, &[format!("(size_t)(i * i & 1) * {step}")], |i| vec![i / 64 * 3 + i % 2 * step]);
    }
}

/// Indices count as near each other up to a factor of 16, and are looked up for messages of up to 4 values.
fn nearby_indices() {
    for factor in [4, 5] {
        assert_loads("", &[format!("i / 3 * {factor}")], |i| vec![i / 3 * factor]);
        let fields = Vec::from_iter((0..factor).map(|field| format!("i / 3 + (size_t){field}")));
        assert_loads("", &fields, |i| Vec::from_iter(i / 3..i / 3 + factor));
    }
    assert_loads("", &["i * 16 / 3".into(), "i * 17 / 3".into()], |i| vec![i * 16 / 3, i * 17 / 3]);
}

/// An index that is an id XORed with a uniform value is followed through factors of up to 256, and strides of 65,536.
fn exchanges() {
    for (first, second) in [(1, 1), (256, 64), (256, 128), (512, 1)] {
        let index = format!("((i ^ (uint)get_num_groups(0)) * {first} + (uint)get_group_id(0) * 65536) * {second}");
        assert_loads("", &[index], |i| vec![((i ^ 3) * first + i / 64 * 65536) * second % (1 << 32)]);
    }
}

/// A constant goes into the instruction's displacement up to 16 MiB either way.
fn displacements() {
    let edge = 1 << 22;
    assert_loads("", &[edge - 1, edge].map(|words| format!("i + (size_t){words}")), |i| vec![i + edge - 1, i + edge]);
    let indices = [edge, edge + 1].map(|words| format!("i + get_num_groups(0) * {edge} / 2 - {words}"));
    assert_loads("", &indices, |i| vec![i + edge / 2, i + edge / 2 - 1]);
}

/// Fields merge into a message of up to 16 values, of which a quarter is used, while up to 32 messages are open.
fn merged_fields() {
    for fields in [vec![0, 7], vec![0, 8], Vec::from_iter(0..16), Vec::from_iter(0..17)] {
        let indices = Vec::from_iter(fields.iter().map(|field| format!("(size_t)i * 40 + {field}")));
        assert_loads("", &indices, |i| fields.iter().map(|field| i * 40 + field).collect());
    }
    for rows in [32, 33] {
        let pairs = || (0..2).flat_map(|field| (0..rows).map(move |row| (row + 2, field)));
        let indices = Vec::from_iter(pairs().map(|(row, field)| format!("(size_t)i * {row} + {field}")));
        assert_loads("", &indices, |i| pairs().map(|(row, field)| i * row + field).collect());
    }
}

/// A message of up to 32 bits is moved as one word.
fn packed_messages() {
    for (ty, bytes) in [("uchar2", 2), ("uchar4", 4), ("uchar8", 8), ("ushort2", 4), ("ushort4", 8)] {
        let (input, out) = (Vec::from_iter((0..192 * bytes).map(|k| hash(k) as u8)), Buffer::<u8>::zeros(192 * bytes));
        kernel_of(&format!(", global const {ty} *in"), &format!("if (i % 5) ((global {ty} *)out)[i] = ~in[i];"))
            .run(ITEMS, &[&out, &Buffer::guarded(&input, Guard::After)]);
        assert_same(out.read(), input.iter().enumerate().map(|(k, byte)| if k / bytes % 5 == 0 { 0 } else { !byte }));
    }
}

/// A walk is unrolled as often as keeps it within 640 instructions, if its counter's step is at most 1,024.
fn walks() {
    for (statements, step) in [(10, 1), (14, 1), (100, 1), (110, 1), (1, 1024), (1, 1025)] {
        let round = "sum = (sum ^ sum >> 3) * 5;".repeat(statements);
        let walk = format!(
            "uint sum = 0; in += i * n; for (int k = 0; k < n * {step}; k += {step}) {{ sum += *in++ + k; {round} }} out[i] = sum;"
        );
        let churn = |sum: u32| (0..statements).fold(sum, |sum, _| (sum ^ sum >> 3).wrapping_mul(5));
        let row = |i: usize| {
            (0..37).fold(0_u32, |sum, k| churn(sum.wrapping_add(hash(i * 37 + k)).wrapping_add(k as u32 * step)))
        };
        assert_same(
            kernel_of(", global const uint *in, int n", &walk).map::<u32>(ITEMS, &[&words(192 * 37), &37]),
            (0..192).map(row),
        );
    }
}

/// A loop prefetches where it steps by 1,024 bytes or by the number of items. That reaches past the buffer's end.
fn far_steps() {
    for (text, step) in [("255", 255), ("256", 256), ("get_global_size(0)", 192)] {
        let body = format!("uint sum = 0; for (int k = i; k < n; k += {text}) sum = sum * 31 + in[k]; out[i] = sum;");
        let out = kernel_of(", global const uint *in, int n", &body).map::<u32>(ITEMS, &[&words(5000), &5000]);
        assert_same(out, (0..192).map(|i| mix((i..5000).step_by(step).map(hash))));
    }
}

/// A sum in memory moves to a register, in a loop of up to 128 accesses. Lanes leave the loop at different times.
fn accumulators() {
    for loads in [1, 126, 127] {
        let terms = String::from_iter((0..loads).map(|term| format!(" + in[k * 200 + {term}]")));
        let body =
            format!("for (uint k = 0; k < i % 11; k++) {{ out[i] = out[i] * 31 {terms}; if (k == i % 7) break; }}");
        let out = Buffer::new(&[5_u32; ITEMS.0]);
        kernel_of(", global const uint *in", &body).run(ITEMS, &[&out, &words(2000)]);
        let round =
            |sum: u32, k: usize| (0..loads).map(|at| hash(k * 200 + at)).fold(sum.wrapping_mul(31), u32::wrapping_add);
        assert_same(out.read(), (0..ITEMS.0).map(|i| (0..(i % 11).min(i % 7 + 1)).fold(5, round)));
    }
}

/// A private array stays in registers while it takes at most half of them.
fn arrays_in_registers() {
    for (ty, length) in [("uint", 1), ("uint", 8), ("uint", 9), ("uint", 16), ("uint", 17), ("uchar", 7), ("uint2", 3)]
    {
        let first = if ty == "uint2" { ".x" } else { "" };
        let body = format!(
            "{ty} own[{length}]; for (int k = 0; k < {length}; k++) own[k] = k;
             for (uint k = 0; k < i % 9; k++) {{ if (k & 1) own[(i + k) % {length}] += own[k * i % {length}] + ({ty})3; }}
             barrier(CLK_GLOBAL_MEM_FENCE); out[i] = own[i % {length}]{first} * 256 + own[(i + 1) % {length}]{first};"
        );
        let expected = |i: usize| {
            let mut own = Vec::from_iter(0..length as u32);
            (1..i % 9).step_by(2).for_each(|k| own[(i + k) % length] += own[k * i % length] + 3);
            own[i % length] * 256 + own[(i + 1) % length]
        };
        assert_same(kernel_of("", &body).map::<u32>(ITEMS, &[]), (0..192).map(expected));
    }
}

/// A minimum, a maximum or a mask that would change nothing only reads. The old values must still be ones that were there.
fn settled_atomics() {
    let body = "uint bit = 1 << i / 4 % 24, old = atomic_or(&sets[i % 4], bit);
                out[i] = !(old & bit); atomic_max(&sets[4], i * 7 % 192); if (i % 3) atomic_min(&sets[5 + i % 2], i + 9);";
    let sets = Buffer::new(&[0, 0, 0, 0, 100, 5, u32::MAX]);
    let firsts = kernel_of(", global uint *sets", body).map::<u32>(ITEMS, &[&sets]);
    assert_same((0..96).map(|i| firsts[i] + firsts[i + 96]), [1; 96]);
    assert_same(sets.read(), [0xff_ffff, 0xff_ffff, 0xff_ffff, 0xff_ffff, 191, 5, 10]);
}

/// With one lane, vectors are saved whole, also where only some of their elements live on.
fn vectors_across_barriers() {
    let body = "local uint8 shared[64]; uint8 sum = 0, v = vload8(i, in); uint4 part = v.hi * v.lo;
                for (int k = 0; k < n; k++) {
                    shared[i % 64] = v + sum; barrier(CLK_LOCAL_MEM_FENCE);
                    uint8 other = shared[i % 64 ^ 1] * 3;
                    if (k & 1) barrier(CLK_LOCAL_MEM_FENCE);
                    sum = sum * 5 + other.s12345670; barrier(CLK_LOCAL_MEM_FENCE);
                }
                vstore8(sum + part.y, i, out);";
    let out = Buffer::<[u32; 8]>::zeros(192);
    kernel_of(", global const uint *in, int n", body).run(ITEMS, &[&out, &words(192 * 8), &3]);
    let v = |i: usize, lane: usize| hash(8 * i + lane);
    let round =
        |sums: Vec<[u32; 8]>, _| {
            let other = |i: usize, lane| v(i ^ 1, lane).wrapping_add(sums[i ^ 1][lane]).wrapping_mul(3);
            Vec::from_iter((0..192).map(|i| {
                std::array::from_fn(|lane| sums[i][lane].wrapping_mul(5).wrapping_add(other(i, (lane + 1) % 8)))
            }))
        };
    let sums = (0..3).fold(vec![[0; 8]; 192], round);
    assert_same(out.read(), (0..192).map(|i| sums[i].map(|sum| sum.wrapping_add(v(i, 5).wrapping_mul(v(i, 1))))));
}

/// Each thread counts in a copy of the first 16 KiB.
fn tally_size() {
    let bins = Buffer::new(&[1_u32; 4098]);
    kernel_of("", "atomic_add(&out[4094 + i % 4], 2);").run(ITEMS, &[&bins]);
    assert_same(bins.read(), [1; 4094].into_iter().chain([97; 4]));
}

/// Offsets have 32 bits in buffers of up to 1,984 MiB. Inactive lanes' offsets run past the end.
unsafe fn largest_narrow_buffer() {
    cpu_only("the buffer has only the pages that are touched");
    let mut kernel = kernel_of(", global uchar *bytes, uint first", "if (i < 50) out[i] = ++bytes[first + i];");
    for size in [(1 << 31) - (1 << 26), (1 << 31) - (1 << 26) + 1, (1 << 31) + 25] {
        let mut pages = Pages::reserve(size);
        pages.open((size - 50) / Pages::SIZE..size.div_ceil(Pages::SIZE)).fill(6);
        let bytes = own!(clCreateBuffer(context(), CL_MEM_USE_HOST_PTR, size, pages.start()), clReleaseMemObject);
        let out = kernel.map::<u32>(ITEMS, &[&Handle(bytes.raw()), &(size as u32 - 50)]);
        assert_same(out, (0..192).map(|i| if i < 50 { 7 } else { 0 }));
    }
}
