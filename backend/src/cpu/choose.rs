//! Picks the variant for a class of launches: the width, and which work-items share a SIMD thread.

use super::class::{Class, LARGE_KERNEL, MAX_WIDTH};
use super::compile::{Prepared, Subject, prepare};
use super::cost::{Estimate, estimate};
use super::variant::{Lanes, Variant};
use crate::unit::OptLevel;

/// Wider code takes longer to compile and leaves more lanes idle, so it must win by this factor. So must scalar
/// code, and another axis.
const MARGIN: f32 = 0.87;
/// By how much the cost model may be wrong about which of two variants is the faster.
const MODEL_ERROR: f32 = 3.0;
/// With no more SIMD threads than this in a row, entering the code for each row would show in the time.
const SHORT_ROW: u32 = 8;
const RUNNERS_UP: usize = 3;

pub struct Choice {
    pub variant: Variant,
    pub functions: Vec<Prepared>,
    pub estimate: Estimate,
    /// The estimate's cycles for each item, with the lanes that stay idle.
    pub cycles: f32,
}

/// The width, where there is no choice, and the reason.
pub fn fixed_width(subject: Subject) -> Option<(u32, &'static str)> {
    let Subject { target, traits, kernel, .. } = subject;
    match () {
        _ if traits.sees_sub_groups => Some((target.sub_group_width(kernel), "a sub-group is a SIMD thread")),
        _ if traits.spins => Some((1, "a work-item may wait in a loop for another")),
        _ => target.forced_width.map(|width| (width, "CRULLER_SIMD_WIDTH says so")),
    }
}

/// A quick, greedy search.
pub fn choose(subject: Subject, class: &Class) -> Choice {
    let (fixed, native) = (fixed_width(subject).map(|(width, _)| width), subject.target.isa.native_width());
    let better = |best: Choice, variant| {
        let other = assess(subject, class, variant);
        if other.cycles < MARGIN * best.cycles { other } else { best }
    };
    if fixed == Some(1) || fixed.is_none() && class.assumed.unit == [true; 3] {
        return assess(subject, class, scalar(class));
    }
    let first = |lanes| variant(class, lanes, fixed.unwrap_or(filled_width(class, lanes, native)));
    let mut firsts = layouts(subject, class, fixed.unwrap_or(native)).into_iter().map(first);
    let usual = assess(subject, class, firsts.next().expect("every class has a layout"));
    let mut best = firsts.fold(usual, better);
    if subject.unit.level == OptLevel::Light {
        return best;
    }
    // How long the rows are is not known. Where they differ between items, measurement decides.
    if best.estimate.scattered && best.estimate.loops && !best.estimate.divergent_loops {
        let walking = Variant { unrolls_walks: true, ..best.variant.clone() };
        best = better(best, walking);
    }
    if fixed.is_some() {
        return best;
    }
    if let Some(narrower) = narrower(class, &best.variant).filter(|_| best.estimate.crowded) {
        let narrower = assess(subject, class, narrower);
        if MARGIN * narrower.cycles < best.cycles {
            best = narrower;
        }
    }
    // Without loops, wider code takes long to repay its compilation, and is left to the tuner.
    let widths = if best.estimate.loops && best.variant.width == native {
        wider(subject, class, &best.variant)
    } else {
        Vec::new()
    };
    for wider in widths {
        let width = wider.width;
        best = better(best, wider);
        if best.variant.width != width {
            break;
        }
    }
    if best.estimate.scattered || best.variant.ragged { better(best, scalar(class)) } else { best }
}

/// The other variants that could serve, with their cycles for each item; the quickest first.
pub fn rivals(subject: Subject, class: &Class, chosen: &Variant) -> Vec<(Variant, f32)> {
    let native = subject.target.isa.native_width();
    let usual = Variant {
        unrolls_walks: chosen.unrolls_walks,
        ..variant(class, chosen.lanes, filled_width(class, chosen.lanes, native))
    };
    let other_layouts = layouts(subject, class, native).into_iter().filter(|&lanes| lanes != chosen.lanes);
    let mut variants: Vec<Variant> =
        other_layouts.map(|lanes| variant(class, lanes, filled_width(class, lanes, native))).collect();
    variants.extend(wider(subject, class, &usual).into_iter().chain(narrower(class, &usual)));
    variants.extend([scalar(class), usual.clone(), Variant { unrolls_walks: !usual.unrolls_walks, ..usual }]);
    let mut rated: Vec<(Variant, f32)> = Vec::new();
    for variant in [chosen.clone()].into_iter().chain(variants) {
        let cycles = assess(subject, class, variant.clone()).cycles;
        // A kernel with no walk is the same whether walks are unrolled or not.
        if !rated
            .iter()
            .any(|(known, same)| (known.lanes, known.width, *same) == (variant.lanes, variant.width, cycles))
        {
            rated.push((variant, cycles));
        }
    }
    rated.remove(0);
    rated.sort_by(|a, b| a.1.total_cmp(&b.1));
    rated
}

/// Whether other variants than the model's choice may be tried.
pub fn is_tunable(subject: Subject) -> bool {
    let Subject { target, traits, unit, .. } = subject;
    target.tunes && fixed_width(subject).is_none() && !traits.prints && unit.level == OptLevel::Full
}

/// The rivals that are worth measuring, the most promising last.
pub fn runners_up(subject: Subject, class: &Class, chosen: &Variant) -> Vec<Variant> {
    let Choice { cycles, estimate, .. } = assess(subject, class, chosen.clone());
    let mut rivals = rivals(subject, class, chosen);
    // Scalar code is the quickest to compile, and the model's guess at how it overlaps is its weakest.
    // Nor can it know how often lanes branch alike.
    let goes_first = |variant: &Variant| match chosen.width {
        1 => variant.width == subject.target.isa.native_width(),
        _ => variant.width == 1 && estimate.scattered,
    };
    rivals.retain(|(variant, other)| *other < MODEL_ERROR * cycles * if goes_first(variant) { 2.0 } else { 1.0 });
    // Wider code that the model finds slower has run out of registers, and about that it is seldom wrong.
    rivals.retain(|(variant, other)| {
        variant.width <= chosen.width || goes_first(variant) || MARGIN * MARGIN * other < cycles
    });
    rivals.sort_by_key(|(variant, _)| !goes_first(variant));
    rivals.into_iter().take(RUNNERS_UP).rev().map(|(variant, _)| variant).collect()
}

fn scalar(class: &Class) -> Variant {
    variant(class, if class.local.is_some() { Lanes::Along(0) } else { Lanes::Across(0) }, 1)
}

/// The native width, or less where the items cannot fill it.
fn filled_width(class: &Class, lanes: Lanes, native: u32) -> u32 {
    native.min(extent(class, lanes).next_power_of_two()).max(4)
}

/// A variant of half the width, which halves the registers that doubles and longs take.
fn narrower(class: &Class, like: &Variant) -> Option<Variant> {
    (like.width >= 8)
        .then(|| Variant { unrolls_walks: like.unrolls_walks, ..variant(class, like.lanes, like.width / 2) })
}

/// Variants of two and four registers, where they leave enough SIMD threads to share out.
fn wider(subject: Subject, class: &Class, like: &Variant) -> Vec<Variant> {
    let (native, items) =
        (subject.target.isa.native_width(), class.global.iter().map(|&size| u64::from(size)).product::<u64>());
    let fits = |&width: &u32| width <= MAX_WIDTH.min(extent(class, like.lanes)) && items >= 16 * u64::from(width);
    let widths = [2 * native, 4 * native]
        .into_iter()
        .filter(|_| subject.traits.instructions <= LARGE_KERNEL && !like.unrolls_walks);
    widths.filter(fits).map(|width| variant(class, like.lanes, width)).collect()
}

/// The layouts worth trying, the most usual first.
fn layouts(subject: Subject, class: &Class, width: u32) -> Vec<Lanes> {
    let local = class.local.unwrap_or([1; 3]);
    if subject.traits.sees_sub_groups {
        let rows_are_threads = local[1..] == [1, 1] || class.uniform_groups && local[0].is_multiple_of(width);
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
    if subject.traits.needs_groups && several_axes && !local[0].is_multiple_of(width) {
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

fn variant(class: &Class, lanes: Lanes, width: u32) -> Variant {
    let (axis, divides) = (lanes.axis().unwrap_or(0), extent(class, lanes).is_multiple_of(width));
    let (whole, starts_aligned) = match lanes {
        Lanes::Across(_) => (class.global_multiple[axis] >= width, true),
        _ => (class.uniform_groups && divides, divides),
    };
    let aligned = starts_aligned && class.offset_multiple[axis] >= width;
    let has_rows = !class.assumed.unit[usize::from(axis == 0)];
    let short_rows = matches!(lanes, Lanes::Across(_)) && has_rows && class.global[axis] <= SHORT_ROW * width;
    let (ragged, assumed) = (!whole && width > 1, class.assumed.clone());
    Variant { width, lanes, ragged, aligned, unrolls_walks: false, short_rows, assumed }
}

pub fn assess(subject: Subject, class: &Class, variant: Variant) -> Choice {
    let functions = prepare(subject, &variant);
    let (estimate, extent) = (estimate(&functions, &variant, &subject.target.isa), extent(class, variant.lanes));
    let cycles = estimate.cycles * extent.div_ceil(variant.width) as f32 / extent as f32;
    Choice { variant, functions, estimate, cycles }
}
