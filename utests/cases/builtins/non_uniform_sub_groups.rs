//! Votes, reductions, scans and clusters among some of a sub-group's lanes, and rotations.

use cruller_utests::*;

const FILE: &str = "non_uniform_sub_groups";

cases![active_lanes_combine];
cases![once: every_type_combines_and_rotates, floats_are_equal_by_value];

const GROUP: usize = 76;
/// What floating-point results are clamped to. It is a `half`, and so is each product of the inputs below it.
const REAL_LIMIT: i128 = 60_000;

/// An operation and its identity.
type Operation = (fn(i128, i128) -> i128, i128);

/// The row of a lane, given each lane's value if it is active. `integer` is `None` for a floating-point type.
fn expected(integer: Option<Integer>, lanes: &[Option<i128>], own: usize) -> [i64; 64] {
    let mut row = Vec::new();
    if let Some(x) = lanes[own] {
        let among = |range: std::ops::Range<usize>| lanes.iter().take(range.end).skip(range.start).flatten().copied();
        let (all, cluster) = (0..lanes.len(), own / 4 * 4..own / 4 * 4 + 4);
        let active = || among(all.clone());
        let votes =
            [among(0..own).count() == 0, active().any(|x| x > 1), active().all(|x| x > 1), active().all(|y| y == x)];
        row.extend(votes.map(i128::from));
        row.extend([x, active().sum()]);

        let (lowest, highest) = integer.map_or((-REAL_LIMIT, REAL_LIMIT), |t| (t.lowest(), t.highest()));
        let logical: [Operation; 3] =
            [(|a, x| a & i128::from(x > 1), 1), (|a, x| a | i128::from(x > 1), 0), (|a, x| a ^ i128::from(x > 1), 0)];
        let arithmetic: [Operation; 4] =
            [(i128::wrapping_add, 0), (i128::wrapping_mul, 1), (Ord::min, highest), (Ord::max, lowest)];
        let bitwise: [Operation; 3] = [(|a, b| a & b, -1), (|a, b| a | b, 0), (|a, b| a ^ b, 0)];
        for &(apply, identity) in logical.iter().chain(&arithmetic).chain(bitwise.iter().filter(|_| integer.is_some()))
        {
            row.extend(
                [all.clone(), 0..own + 1, 0..own, cluster.clone()].map(|range| among(range).fold(identity, apply)),
            );
        }
    }
    let fit = |x: i128| integer.map_or(x.clamp(-REAL_LIMIT, REAL_LIMIT), |t| t.wrap(x)) as i64;
    std::array::from_fn(|index| row.get(index).map_or(0, |&x| fit(x)))
}

fn check_combining(mut kernel: Kernel, integer: Option<Integer>, width: usize) {
    let mut random = fastrand::Rng::with_seed(seed());
    // The groups have every lane active, then half of them, then few, and then many with one value.
    let lanes = Vec::from_iter((0..4 * GROUP).map(|id| {
        let any =
            integer.map_or([1, -1, 2, -2, 4][random.usize(..5)], |t| t.sample(&mut random) | i128::from(id % 9 > 0));
        let is_active = random.u8(..8) < [8, 4, 1, 6][id / GROUP];
        (if is_active && id / GROUP == 3 { 2 } else { any }, is_active)
    }));
    let values = Buffer::from_fn(lanes.len(), |id| lanes[id].0 as i64);
    let active = Buffer::from_fn(lanes.len(), |id| i32::from(lanes[id].1));
    let out = kernel.map::<[i64; 64]>((lanes.len(), GROUP), &[&values, &active]);
    let lanes = Vec::from_iter(lanes.iter().map(|&(x, is_active)| is_active.then_some(x)));
    let sub_groups = lanes.chunks(GROUP).flat_map(|group| group.chunks(width));
    assert_same(out, sub_groups.flat_map(|lanes| (0..lanes.len()).map(move |own| expected(integer, lanes, own))));
}

fn check_rotations(mut kernel: Kernel, width: i32) {
    for distance in [0, 3, -2, 37] {
        let rotated = |id: i32, distance: i32, size: i32| id - id % size + (id + distance).rem_euclid(size);
        let row = |id| [rotated(id, distance, width), rotated(id, distance, 4), id, rotated(id, -1, width)];
        assert_same(kernel.map::<[i32; 4]>((128, 64), &[&distance]), (0..128).map(row));
    }
}

fn active_lanes_combine() {
    check_combining(kernel(FILE, "combine"), Some(integer::INT), 16);
    check_rotations(kernel(FILE, "rotations"), 16);
}

fn every_type_combines_and_rotates() {
    let integers = Integer::ALL.map(|t| (format!("-DT={}", t.name), Some(t)));
    let reals = Real::ALL.map(|real| (format!("-DT={} -DREAL={REAL_LIMIT}", real.name), None));
    for ((options, integer), width) in integers.into_iter().chain(reals).zip([8, 16, 32].into_iter().cycle()) {
        let program = build_with(kernel_source(FILE), &format!("-cl-std=CL3.1 {options} -DWIDTH={width}"));
        check_combining(program.kernel("combine"), integer, width);
        check_rotations(program.kernel("rotations"), width as i32);
    }
}

fn floats_are_equal_by_value() {
    assert_same(kernel(FILE, "float_equality").map::<[i32; 2]>((32, 32), &[&0f32, &f32::NAN]), [[1, 0]; 32]);
}
