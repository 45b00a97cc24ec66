//! Picks the variant for a class of launches: the width, and which work-items share a SIMD thread.

use super::class::{Class, MAX_WIDTH};
use super::compile::{Prepared, Subject, prepare};
use super::cost::{Estimate, estimate};
use super::variant::{Lanes, Variant};
use crate::unit::OptLevel;

/// Wider code takes longer to compile and leaves more lanes idle, so it must win by this factor. So must scalar
/// code, and another axis.
const MARGIN: f32 = 0.87;
/// Past this many instructions, code is not made wider than a register.
const WIDE_LIMIT: usize = 2000;

pub struct Choice {
    pub variant: Variant,
    pub functions: Vec<Prepared>,
    pub estimate: Estimate,
    /// The estimate's cycles for each item, with the lanes that stay idle.
    pub cycles: f32,
}

pub fn choose(subject: Subject, class: &Class) -> Choice {
    let Subject { target, traits, kernel, unit } = subject;
    let fixed = match () {
        _ if traits.sees_sub_groups => Some(target.sub_group_width(kernel)),
        _ if traits.spins => Some(1),
        _ => target.forced_width,
    };
    let native = target.isa.native_width();
    let try_out = |lanes, width| evaluate(subject, class, lanes, width);
    let better = |best: Choice, other: Choice| if other.cycles < MARGIN * best.cycles { other } else { best };
    if fixed == Some(1) || fixed.is_none() && class.assumed.unit == [true; 3] {
        return try_out(if traits.needs_groups || traits.sees_groups { Lanes::Along(0) } else { Lanes::Across(0) }, 1);
    }
    let first_width = |lanes| fixed.unwrap_or(native.min(extent(class, lanes).next_power_of_two()).max(4));
    let tried =
        layouts(subject, class, fixed.unwrap_or(native)).into_iter().map(|lanes| try_out(lanes, first_width(lanes)));
    let mut best = tried.reduce(better).expect("every class has a layout");
    if fixed.is_some() || unit.level == OptLevel::Light {
        return best;
    }
    let (lanes, items) = (best.variant.lanes, class.global.iter().map(|&size| u64::from(size)).product::<u64>());
    let fits = |width: &u32| *width <= MAX_WIDTH.min(extent(class, lanes)) && items >= 16 * u64::from(*width);
    for width in [2 * native, 4 * native].into_iter().filter(|_| traits.instructions <= WIDE_LIMIT).filter(fits) {
        best = better(best, try_out(lanes, width));
        if best.variant.width != width {
            break;
        }
    }
    if best.estimate.scattered || best.variant.ragged {
        best = better(
            best,
            try_out(if traits.needs_groups || traits.sees_groups { Lanes::Along(0) } else { Lanes::Across(0) }, 1),
        );
    }
    best
}

/// The layouts worth trying, the most usual first.
fn layouts(subject: Subject, class: &Class, width: u32) -> Vec<Lanes> {
    let local = class.local.unwrap_or([1; 3]);
    if subject.traits.sees_sub_groups {
        let rows_are_threads = local[1..] == [1, 1] || class.uniform_groups && local[0] % width == 0;
        return vec![if rows_are_threads { Lanes::Along(0) } else { Lanes::Linear }];
    }
    let axes = || (0..3).filter(|&axis| !class.assumed.unit[usize::from(axis)]);
    let mut layouts = Vec::new();
    for axis in axes() {
        let size = local[usize::from(axis)];
        layouts.extend((size > 1).then_some(Lanes::Along(axis)));
        layouts.extend((!subject.traits.needs_groups && size < width).then_some(Lanes::Across(axis)));
    }
    let several_axes = local.iter().filter(|&&size| size > 1).count() > 1;
    if subject.traits.needs_groups && several_axes && local[0] % width != 0 {
        layouts.push(Lanes::Linear);
    }
    if layouts.is_empty() { vec![Lanes::Along(0)] } else { layouts }
}

/// How many items there are to fill the lanes with.
fn extent(class: &Class, lanes: Lanes) -> u32 {
    let local = class.local.unwrap_or([1; 3]);
    match lanes {
        Lanes::Along(axis) => local[usize::from(axis)],
        Lanes::Across(axis) => class.global[usize::from(axis)],
        Lanes::Linear => local.iter().product(),
    }
}

fn evaluate(subject: Subject, class: &Class, lanes: Lanes, width: u32) -> Choice {
    let (axis, extent) = (lanes.axis().unwrap_or(0), extent(class, lanes));
    let (whole, starts_aligned) = match lanes {
        Lanes::Across(_) => (class.global_multiple[axis] >= width, true),
        _ => (class.uniform_groups && extent % width == 0, extent % width == 0),
    };
    let aligned = starts_aligned && class.offset_multiple[axis] >= width;
    let variant = Variant { width, lanes, ragged: !whole && width > 1, aligned, assumed: class.assumed.clone() };
    let functions = prepare(subject, &variant);
    let estimate = estimate(&functions, &variant, &subject.target.isa);
    let cycles = estimate.cycles * extent.div_ceil(width) as f32 / extent as f32;
    Choice { variant, functions, estimate, cycles }
}
