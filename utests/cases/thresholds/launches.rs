//! The numbers that sort launches into classes and cut them into tasks, and the device's limits.

use super::{ITEMS, kernel_of};
use cruller_utests::*;

cases![range_sizes, tile_sizes, id_sizes, largest_groups, most_local_memory];
cases![once: large_kernel_in_small_launches, variants_and_classes, scratch_sizes, far_arguments];
cases![once: a_kernel_that_needs_groups_has_no_variant_for_a_single_item];

const NUMBER: &str = "size_t item = get_global_id(1) * get_global_size(0) + i; out[item] += item + 1;";

fn assert_numbers(kernel: &mut Kernel, global: [usize; 2]) {
    assert_same(kernel.map::<u32>(global, &[]), 1..=(global[0] * global[1]) as u32);
}

/// Around each width, 16 threads of the widest, a launch in one piece, and the size past which classes are alike.
fn range_sizes() {
    let mut kernel = kernel_of("", NUMBER);
    for size in [1, 2, 63, 64, 65, 1023, 1024, 1025, 2048, 2049] {
        (0..3).for_each(|_| assert_numbers(&mut kernel, [size, 1]));
    }
}

/// Rows of up to 8 SIMD threads share a tile: two rows from 512 threads on, and at most 16.
fn tile_sizes() {
    for width in [64, 65, 128, 129] {
        let mut kernel = kernel_of("", NUMBER);
        [63, 64, 511, 513, 1100].into_iter().for_each(|height| assert_numbers(&mut kernel, [width, height]));
    }
}

/// A GPU has 32-bit ids up to 1,024 below 2^31.
fn id_sizes() {
    let mut kernel = kernel_of("", "out[i - (uint)get_global_offset(0)] = (get_global_id(0) + 2048) / 3;");
    for end in [(1 << 31) - 1025, (1 << 31) - 1024, (1 << 31) + 9] {
        let expected = (end - 64..end).map(|id| ((id + 2048) / 3) as u32);
        assert_same(kernel.map::<u32>(range(&[64], &[], &[end - 64]), &[]), expected);
    }
}

unsafe fn largest_groups() {
    let source = "kernel void run(global uint *out, local uint *ids) {
        uint own[9], id = get_local_linear_id(), size = get_local_size(0) * get_local_size(1) * get_local_size(2);
        for (int k = 0; k < 9; k++) own[(id + k) % 9] = k;
        ids[id] = id;
        barrier(CLK_LOCAL_MEM_FENCE);
        out[get_global_linear_id()] = ids[size - 1 - id] + own[(id + 1) % 9] + work_group_broadcast(id, size - 2);
    }";
    let mut kernel = build_with(source, "-cl-std=CL3.0").kernel("run");
    let (most, for_device) =
        (kernel.max_group_size(), info!(usize, clGetDeviceInfo(device(), CL_DEVICE_MAX_WORK_GROUP_SIZE)));
    assert_eq!(for_device, if on_cpu() { 8192 } else { 1024 });
    for group in [[most, 1, 1], [most - 1, 1, 1], [most / 64, 8, 8]] {
        let size = group.iter().product::<usize>() as u32;
        let out = kernel.map::<u32>((group, group), &[&Local(4 * most)]);
        assert_same(out, (0..size).map(|id| size - id + size - 2));
    }
    let too_many = ([most / 2 + 1, 2], [most / 2 + 1, 2]).into_range();
    assert_eq!(session().run(&kernel.0, &too_many).unwrap_err().status, CL_INVALID_WORK_GROUP_SIZE);
}

unsafe fn most_local_memory() {
    let bytes = info!(usize, clGetDeviceInfo(device(), CL_DEVICE_LOCAL_MEM_SIZE));
    assert!(!on_cpu() || bytes == 256 << 10);
    let body = "words[last - i % 64] = i; barrier(CLK_LOCAL_MEM_FENCE); out[i] = words[last - 63 + i % 64];";
    let mut kernel = kernel_of(", local uint *words, uint last", body);
    let out = Buffer::<u32>::zeros(192);
    kernel.run(ITEMS, &[&out, &Local(bytes), &(bytes as u32 / 4 - 1)]);
    assert_same(out.read(), (0..192).map(|i| i ^ 63));
    kernel.set(&[&out, &Local(bytes + 1)]);
    assert_eq!(session().run(&kernel.0, &ITEMS.into_range()).unwrap_err().status, CL_OUT_OF_RESOURCES);
}

/// A kernel of over 2,000 instructions has one variant for 2 to 1,024 items.
fn large_kernel_in_small_launches() {
    for steps in [640, 680] {
        let mut kernel = kernel_of("", &format!("uint a = i; {} out[i] = a;", "a = (a ^ a >> 7) * 5;".repeat(steps)));
        let churn = |i| (0..steps).fold(i, |a: u32, _| (a ^ a >> 7).wrapping_mul(5));
        for size in [1, 2, 1024, 1025] {
            assert_same(kernel.map::<u32>(size, &[]), (0..size as u32).map(churn));
        }
    }
}

fn a_kernel_that_needs_groups_has_no_variant_for_a_single_item() {
    cpu_only("these are the CPU's variants");
    let child = Child::new(|| {
        let mut kernel = kernel_of("", "local uint l[2]; l[i & 1] = i + 9; barrier(1); out[i] = l[i & 1];");
        for size in [1, 2] {
            assert_same(kernel.map::<u32>((size, 1), &[]), 9..9 + size as u32);
        }
    });
    let dump = child.env("CRULLER_DUMP", "variants").env("CRULLER_TUNE", "off").run().stderr;
    assert_eq!(dump.matches("; compiled").count(), 1, "{dump}");
}

/// After 8 variants a kernel gets general ones, and it remembers 256 classes.
fn variants_and_classes() {
    let mut kernel = kernel_of("", "out[i] = get_local_id(0) * 1000 + get_group_id(0);");
    for size in (1..=260).chain(1..=10) {
        assert_same(
            kernel.map::<u32>((5 * size, size), &[]),
            (0..5 * size).map(|i| (i % size * 1000 + i / size) as u32),
        );
    }
}

/// A thread keeps up to 32 MiB of private and local memory between launches.
fn scratch_sizes() {
    cpu_only("a GPU has less private memory");
    let body = "uint own[1 << 16]; own[i * 7 % 65536] = i; own[n] = 0; barrier(CLK_LOCAL_MEM_FENCE); out[i] = own[i * n % 65536];";
    let mut kernel = kernel_of(", uint n", body);
    for group in [64, 192, 64] {
        assert_same(kernel.map::<u32>((192, group), &[&7]), (0..192).map(|i| if i == 1 { 0 } else { i }));
    }
}

/// A GPU takes up to 4 KiB of parameters directly, 176 bytes of them its own.
fn far_arguments() {
    fn check<const WORDS: usize>() {
        let source = format!(
            "typedef struct {{ uint words[{WORDS}]; }} Table;
             kernel void run(global uint *out, Table table) {{ out[get_global_id(0)] = table.words[{WORDS} - 1 - get_global_id(0)] + table.words[{WORDS} - 1]; }}"
        );
        let (table, last): ([u32; WORDS], u32) = (std::array::from_fn(|k| k as u32), WORDS as u32 - 1);
        assert_same(build(source).kernel("run").map::<u32>(ITEMS, &[&table]), (0..192).map(|i| 2 * last - i));
    }
    check::<900>();
    check::<978>();
    check::<979>();
    check::<1100>();
}
