//! Work-group collectives, and the Khronos sub-group functions.

use bytemuck::Pod;
use cruller_utests::*;
use std::fmt::Debug;

const FILE: &str = "collectives";

cases![
    work_group_reductions_and_scans,
    work_group_votes_and_broadcasts,
    sub_group_reductions_and_scans,
    sub_group_ids_in_non_uniform_groups,
    ballots_see_only_active_lanes,
    sub_group_shuffles_and_votes,
    sub_groups_wait_for_later_ones,
];

fn sub_group_width() -> usize {
    kernel(FILE, "width").map::<u32>((64, 64), &[])[0] as usize
}

/// An operation and its identity.
type Operation<T> = (fn(T, T) -> T, T);

/// Checks the reduction and both scans of add, min and max, over each `span` items of groups of `group` items.
fn check_combining<T>(name: &str, input: &[T], group: usize, span: usize, operations: [Operation<T>; 3])
where
    T: Pod + PartialEq + Debug,
{
    let out = kernel(FILE, name).map::<[[T; 3]; 3]>((input.len(), group), &[&Buffer::new(input)]);
    let expected = input.chunks(group).flat_map(|group| group.chunks(span)).flat_map(|items| {
        (0..items.len()).map(move |i| {
            operations.map(|(apply, identity)| {
                [items.len(), i + 1, i].map(|count| items[..count].iter().copied().fold(identity, apply))
            })
        })
    });
    assert_same(out, expected);
}

macro_rules! integer_operations {
    ($T:ty) => {
        [(<$T>::wrapping_add, 0), (Ord::min, <$T>::MAX), (Ord::max, <$T>::MIN)]
    };
}

macro_rules! float_operations {
    ($T:ty) => {
        [(|a, b| a + b, 0.0), (<$T>::min, <$T>::INFINITY), (<$T>::max, <$T>::NEG_INFINITY)]
    };
}

/// Values from small integers, whose sums are exact in any order.
fn random_input<T>(count: usize, convert: impl Fn(i16) -> T) -> Vec<T> {
    let mut random = fastrand::Rng::with_seed(seed());
    (0..count).map(|_| convert(random.i16(..))).collect()
}

fn work_group_reductions_and_scans() {
    let largest = kernel(FILE, "work_group_int").max_group_size();
    for (count, group) in [(3, 1), (200, 75), (largest, largest)] {
        check_combining("work_group_int", &random_input(count, i32::from), group, group, integer_operations!(i32));
    }
    check_combining("work_group_double", &random_input(150, f64::from), 75, 75, float_operations!(f64));
}

fn work_group_votes_and_broadcasts() {
    let out = kernel(FILE, "work_group_votes").map::<[i32; 4]>(([5, 3, 6], [5, 3, 3]), &[]);
    assert_same(out, [[[0, 0, 29, 15]; 45], [[1, 1, 74, 37]; 45]].concat());
}

fn sub_group_reductions_and_scans() {
    let width = sub_group_width();
    check_combining("sub_group_uchar", &random_input(150, |x| x as u8), 75, width, integer_operations!(u8));
    check_combining("sub_group_long", &random_input(150, |x| i64::from(x) << 30), 75, width, integer_operations!(i64));
    check_combining("sub_group_float", &random_input(150, f32::from), 75, width, float_operations!(f32));
}

fn sub_group_ids_in_non_uniform_groups() {
    let width = sub_group_width() as u32;
    let expected = (0..6).flat_map(|y| (0..17).map(move |x| (x, y))).map(|(x, y)| {
        let row = if x < 10 { 10 } else { 7 };
        let (id, items) = (y * row + x % 10, row * 6u32);
        let size = width.min(items - id / width * width);
        [id / width, id % width, size, items.div_ceil(width), 60u32.div_ceil(width), id, 0, 0]
    });
    assert_same(kernel(FILE, "sub_group_ids").map::<[u32; 8]>(([17, 6], [10, 6]), &[]), expected);
}

fn ballots_see_only_active_lanes() {
    let width = sub_group_width() as u32;
    let expected = (0..64).map(|id| {
        let (lane, start) = (id % width, id - id % width);
        let active = (start..start + width).filter(|other| other % 4 != 0);
        let ballot: u32 = active.clone().filter(|other| other % 3 != 0).map(|other| 1 << (other - start)).sum();
        let from_here: u32 = (lane..width).map(|lane| 1 << lane).sum();
        match active.min().filter(|_| id % 4 != 0) {
            Some(first) => {
                let below = (ballot & !from_here).count_ones();
                [ballot, ballot.count_ones(), below, u32::from(id % 3 != 0), first, from_here, lane, lane]
            }
            None => [0; 8],
        }
    });
    assert_same(kernel(FILE, "ballots").map::<[u32; 8]>((64, 64), &[]), expected);
}

fn sub_group_shuffles_and_votes() {
    let width = sub_group_width() as i32;
    let expected = (0..64).map(|id| {
        let (lane, start) = (id % width, id - id % width);
        let last = start + width - 1;
        let any = (start..=last).contains(&35);
        [last - lane, id ^ (width - 1).min(1), id - lane / 2, last, last, -last, any.into(), (start != 0).into()]
    });
    assert_same(kernel(FILE, "shuffles").map::<[i32; 8]>((64, 64), &[]), expected);
}

fn sub_groups_wait_for_later_ones() {
    let width = sub_group_width() as i32;
    let count = (100 + width - 1) / width;
    let expected = (0..300).map(|item| item % 100 / width).map(|id| [count - 1 - id, id - count]);
    assert_same(kernel(FILE, "take_turns").map::<[i32; 2]>((300, 100), &[]), expected);
}
