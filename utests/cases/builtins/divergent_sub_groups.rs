//! Sub-group functions where lanes have parted, and where they have joined again.

use cruller_utests::*;

cases![lanes_that_part_and_join];

const GROUP: usize = 76;

/// What the lane with this key gets, in a sub-group of `keys` whose first item has an even id.
fn expected(keys: &[u32], lane: usize) -> [u32; 8] {
    let key = keys[lane];
    if key == 0 {
        return [0; 8];
    }
    let lanes = || (0..keys.len()).filter(|&lane| keys[lane] != 0);
    let attendance =
        |attends: &dyn Fn(usize) -> bool| lanes().filter(|&lane| attends(lane)).map(|lane| 1 << lane).sum();
    let enters = |lane: usize| keys[lane].is_multiple_of(3) || keys[lane ^ 1] % 2 == 1;
    let total = lanes().map(|lane| (keys[lane] & 7).count_ones() * keys[lane].ilog2()).sum();
    let chosen = if enters(lane) { attendance(&enters) } else { 0 };
    let looped = (0..key % 4).map(|trip| attendance(&|lane| keys[lane] % 4 > trip)).fold(0, u32::wrapping_add);
    let scan = key % 2 * keys[..=lane].iter().filter(|&key| key % 2 == 1).sum::<u32>();
    [total, chosen, looped, scan, *keys.iter().max().unwrap(), 0, 0, 0]
}

fn lanes_that_part_and_join() {
    let mut random = fastrand::Rng::with_seed(seed());
    // The first group loses no lane to the early return.
    let keys = Vec::from_iter((0..4 * GROUP).map(|id| random.u32(u32::from(id < GROUP)..12)));
    for width in [8, 16, 32] {
        let mut kernel = kernel("divergent_sub_groups", &format!("partings_{width}"));
        let out = kernel.map::<[u32; 8]>((keys.len(), GROUP), &[&Buffer::new(&keys), &0]);
        let sub_groups = keys.chunks(GROUP).flat_map(|group| group.chunks(width));
        assert_same(out, sub_groups.flat_map(|keys| (0..keys.len()).map(|lane| expected(keys, lane))));
    }
}
