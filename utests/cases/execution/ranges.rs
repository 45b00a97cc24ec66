//! Launches of every shape: one to three dimensions, offsets, and groups that do not fit a SIMD thread.

use cruller_utests::*;
use std::array;

const FILE: &str = "ranges";

/// Group sizes that are full, odd, narrow or tiny.
const GROUPS: [&[usize]; 14] = [
    &[1],
    &[7],
    &[33],
    &[256],
    &[1, 1],
    &[1, 64],
    &[4, 4],
    &[2, 9],
    &[17, 3],
    &[32, 2],
    &[1, 1, 40],
    &[2, 2, 2],
    &[3, 5, 7],
    &[8, 1, 4],
];

cases![
    ids_in_groups_of_every_shape,
    barriers_in_groups_of_every_shape,
    values_that_are_uniform_along_a_row,
    runtime_chooses_the_group,
    ids_past_32_bits,
    largest_group,
    required_size,
];
cases![once: more_groups_than_a_grid_of_cuda_has];

/// Each work-item's coordinates, in linear order.
fn coordinates(global: &[usize]) -> impl Iterator<Item = [usize; 3]> {
    let [width, height, depth] = padded(global, 1);
    (0..width * height * depth).map(move |i| [i % width, i / width % height, i / width / height])
}

fn global_for(local: &[usize]) -> Vec<usize> {
    local.iter().zip([5, 3, 2]).map(|(size, groups)| size * groups).collect()
}

fn ids_in_groups_of_every_shape() {
    let mut kernel = kernel(FILE, "identify");
    for local in GROUPS {
        for offset in [&[], &[5, 1000, 3][..local.len()]] {
            let global = global_for(local);
            let (size, all, start) = (padded(local, 1), padded(&global, 1), padded(offset, 0));
            let expected = coordinates(&global).map(|at| {
                let column = |d: usize| [start[d] + at[d], at[d] % size[d], at[d] / size[d], size[d], all[d] / size[d]];
                array::from_fn::<_, 16, _>(|k| if k < 15 { column(k % 3)[k / 3] } else { local.len() })
            });
            assert_same(kernel.map::<[usize; 16]>(range(&global, local, offset), &[]), expected);
        }
    }
}

#[track_caller]
fn assert_mirrored(local: &[usize]) {
    let (global, [width, height, depth]) = (global_for(local), padded(local, 1));
    let size = width * height * depth;
    let out = kernel(FILE, "mirror_the_group").map::<u32>(range(&global, local, &[]), &[&Local(size * 4)]);
    let linear = coordinates(&global).map(|[x, y, z]| (z % depth * height + y % height) * width + x % width);
    assert_same(out, linear.map(|l| (size - 1 - l) as u32));
}

fn barriers_in_groups_of_every_shape() {
    GROUPS.into_iter().for_each(assert_mirrored);
}

fn values_that_are_uniform_along_a_row() {
    let mut kernel = kernel(FILE, "loop_by_row");
    for local in GROUPS {
        let global = global_for(local);
        let expected = coordinates(&global).map(|[x, y, _]| (0..=y % 5).map(|k| (x + k) as u32).sum::<u32>());
        assert_same(kernel.map::<u32>(range(&global, local, &[]), &[]), expected);
    }
}

fn runtime_chooses_the_group() {
    let (mut count, mut identify) = (kernel(FILE, "count_visits"), kernel(FILE, "identify"));
    for global in [&[1][..], &[1009], &[10_007], &[4096], &[1, 131], &[67, 31], &[3, 1, 101], &[13, 11, 7]] {
        let sizes = range(global, &[], &[9, 2, 4][..global.len()]);
        assert_same(count.map::<i32>(sizes.clone(), &[]), coordinates(global).map(|_| 1));
        // Whatever size was chosen, the ids must agree with it.
        let records = identify.map::<[usize; 16]>(sizes, &[]);
        let rebuilt = records.iter().map(|r| array::from_fn::<_, 3, _>(|d| r[6 + d] * r[9 + d] + r[3 + d]));
        assert_same(rebuilt, coordinates(global));
    }
    assert_same(count.map::<i32>(100_003, &[]), vec![1; 100_003]);
}

fn more_groups_than_a_grid_of_cuda_has() {
    for (global, local) in [([2, 140_000, 1], [2, 2, 1]), ([1, 4, 70_000], [1, 4, 1])] {
        let out = kernel(FILE, "mirror_the_group").map::<u32>((global, local), &[&Local(16)]);
        assert_same(out, (0..280_000).map(|item| 3 - item % 4));
    }
    for global in [[1, 1 << 24, 1], [1, 1, 4_200_001]] {
        assert!(kernel(FILE, "count_visits").map::<i32>(global, &[]).iter().all(|&visits| visits == 1));
    }
}

fn ids_past_32_bits() {
    for offset in [(1 << 31) - 5, (1 << 32) - 5, 1 << 40] {
        let sizes = range(&[64], &[32], &[offset]);
        let ids = kernel(FILE, "identify").map::<[usize; 16]>(sizes.clone(), &[]);
        assert_same(ids.iter().map(|record| record[0]), offset..offset + 64);
        let truncated = kernel(FILE, "truncated_id").map::<i64>(sizes, &[]);
        assert_same(truncated, (offset..offset + 64).map(|id| i64::from(id as i32)));
    }
}

unsafe fn largest_group() {
    let kernel = kernel(FILE, "mirror_the_group");
    assert_mirrored(&[info!(usize, clGetKernelWorkGroupInfo(kernel.raw(), device(), CL_KERNEL_WORK_GROUP_SIZE))]);
}

fn required_size() {
    let out = kernel(FILE, "required_size").map::<u32>(([9, 10], [3, 5]), &[]);
    assert_same(out, coordinates(&[9, 10]).map(|[x, y, _]| (x % 3 * 10 + y % 5) as u32));
}
