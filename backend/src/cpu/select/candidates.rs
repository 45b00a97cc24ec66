//! The variants that can serve a class of launches: its layouts of work-items in lanes, and its widths.

use super::class::{Class, LARGE_KERNEL, MAX_WIDTH};
use crate::cpu::compile::Subject;
use crate::cpu::variant::{Lanes, Plans, Variant};

/// With no more SIMD threads than this in a row, entering the code for each row would show in the time.
const SHORT_ROW: u32 = 8;
/// The most items whose vectors share a register.
pub const MOST_PACKED: u32 = 4;

pub fn scalar(class: &Class) -> Variant {
    let lanes = if class.local.is_some() { Lanes::Along(0) } else { Lanes::Across(0) };
    variant(class, lanes, 1).with(Plans { flat: true, ..Plans::default() })
}

/// The native width, or less where the items cannot fill it.
pub fn filled_width(class: &Class, lanes: Lanes, native: u32) -> u32 {
    native.min(extent(class, lanes).next_power_of_two()).max(4)
}

/// A variant of half the width, which halves the registers that doubles and longs take.
pub fn narrower(class: &Class, like: &Variant) -> Option<Variant> {
    (like.width >= 8).then(|| at_width(class, like, like.width / 2))
}

fn at_width(class: &Class, like: &Variant, width: u32) -> Variant {
    Variant { plans: like.plans, ..variant(class, like.lanes, width) }
}

/// Variants that fill a register with the explicit vectors of several items, each of `bytes` bytes. Where one
/// fills it, two items take turns, and each hides the other's latency.
pub fn packed(subject: Subject, class: &Class, bytes: u32) -> Vec<Variant> {
    let width = subject.compiler.isa.vector_bytes.checked_div(bytes).map_or(0, |items| items.clamp(2, MOST_PACKED));
    let layouts =
        layouts(subject, class, width).into_iter().filter(|&lanes| width > 1 && extent(class, lanes) >= width);
    layouts.map(|lanes| variant(class, lanes, width).with(Plans { packed: true, ..Plans::default() })).collect()
}

/// Variants of two and four registers, where they leave a SIMD thread for each host thread.
pub fn wider(subject: Subject, class: &Class, like: &Variant) -> Vec<Variant> {
    let (native, items) =
        (subject.compiler.isa.native_width(), class.global.iter().map(|&size| u64::from(size)).product::<u64>());
    let fits =
        |&width: &u32| width <= MAX_WIDTH.min(extent(class, like.lanes)) && items >= u64::from(class.threads * width);
    let widths = [2 * native, 4 * native].into_iter().filter(|_| subject.properties.instructions <= LARGE_KERNEL);
    widths.filter(fits).map(|width| at_width(class, like, width)).collect()
}

/// The layouts worth trying, the most usual first.
pub fn layouts(subject: Subject, class: &Class, width: u32) -> Vec<Lanes> {
    let local = class.local.unwrap_or([1; 3]);
    if subject.properties.sees_sub_groups {
        let rows_are_threads = local[1..] == [1, 1] || class.uniform_groups && local[0].is_multiple_of(width);
        return vec![if rows_are_threads { Lanes::Along(0) } else { Lanes::Linear }];
    }
    let axes = || (0..3).filter(|&axis| !class.assumed.unit[usize::from(axis)]);
    let mut layouts = Vec::new();
    for axis in axes() {
        let size = local[usize::from(axis)];
        layouts.extend((size > 1).then_some(Lanes::Along(axis)));
        layouts.extend((!subject.properties.needs_groups && size < width).then_some(Lanes::Across(axis)));
    }
    let several_axes = local.iter().filter(|&&size| size > 1).count() > 1;
    if subject.properties.needs_groups && several_axes && !local[0].is_multiple_of(width) {
        layouts.push(Lanes::Linear);
    }
    if layouts.is_empty() { vec![Lanes::Along(0)] } else { layouts }
}

/// How many items there are to fill the lanes with.
pub fn extent(class: &Class, lanes: Lanes) -> u32 {
    let local = class.local.unwrap_or([1; 3]);
    match lanes {
        Lanes::Along(axis) => local[usize::from(axis)],
        Lanes::Across(axis) => class.global[usize::from(axis)],
        Lanes::Linear => local.iter().product(),
    }
}

pub fn variant(class: &Class, lanes: Lanes, width: u32) -> Variant {
    let (axis, divides) = (lanes.axis().unwrap_or(0), extent(class, lanes).is_multiple_of(width));
    let (whole, starts_aligned) = match lanes {
        Lanes::Across(_) => (class.global_multiple[axis] >= width, true),
        _ => (class.uniform_groups && divides, divides),
    };
    let aligned = starts_aligned && class.offset_multiple[axis] >= width;
    let has_rows = !class.assumed.unit[usize::from(axis == 0)];
    let short_rows = matches!(lanes, Lanes::Across(_)) && has_rows && class.global[axis] <= SHORT_ROW * width;
    let (ragged, assumed) = (!whole && width > 1, class.assumed.clone());
    Variant { width, lanes, ragged, aligned, plans: Plans::default(), short_rows, assumed }
}
