//! Picks the variant for a class of launches: the width, and which work-items share a SIMD thread.

use super::candidates::{extent, filled_width, layouts, narrower, scalar, variant, wider};
use super::class::{Class, SMALL_LAUNCH};
use super::cost::{Estimate, estimate};
use crate::cpu::compile::{Job, Subject, prepare};
use crate::cpu::passes::Prepared;
use crate::cpu::variant::{Lanes, Variant};
use crate::unit::OptLevel;

/// A candidate replaces the usual variant only if its estimate is below this share of that one's. Wider code takes
/// longer to compile and leaves more lanes idle.
const MARGIN: f32 = 0.87;
const MANY_BRANCHES: usize = 96;

pub struct Choice {
    pub variant: Variant,
    pub functions: Vec<Prepared>,
    pub estimate: Estimate,
    /// The estimate's cycles for each item, with the lanes that stay idle.
    pub cycles: f32,
}

impl From<Choice> for Job {
    fn from(Choice { variant, functions, estimate, cycles }: Choice) -> Job {
        Job { variant, functions, cycles_per_item: cycles, likes_tiles: estimate.loops || estimate.scattered }
    }
}

/// The width, where there is no choice, and the reason.
pub fn fixed_width(subject: Subject) -> Option<(u32, &'static str)> {
    let Subject { compiler, properties, kernel, .. } = subject;
    match () {
        _ if properties.sees_sub_groups => Some((compiler.sub_group_width(kernel), "a sub-group is a SIMD thread")),
        _ if properties.spins => Some((1, "a work-item may wait in a loop for another")),
        _ => compiler.forced_width.map(|width| (width, "CRULLER_SIMD_WIDTH says so")),
    }
}

/// A quick, greedy search.
pub fn choose(subject: Subject, class: &Class) -> Choice {
    let (fixed, native) = (fixed_width(subject).map(|(width, _)| width), subject.compiler.isa.native_width());
    let better = |best: Choice, variant| {
        let other = assess(subject, class, variant);
        if other.cycles < MARGIN * best.cycles { other } else { best }
    };
    if fixed == Some(1) || fixed.is_none() && class.assumed.unit == [true; 3] {
        return assess(subject, class, scalar(class));
    }
    // Masks for so many branches take far longer to compile than a small launch to run. The tuner may try them later.
    let is_small = class.global.iter().map(|&size| u64::from(size)).product::<u64>() <= SMALL_LAUNCH;
    if fixed.is_none() && is_small && subject.properties.branches > MANY_BRANCHES {
        let one_lane = assess(subject, class, scalar(class));
        if one_lane.estimate.item_branches > MANY_BRANCHES {
            return one_lane;
        }
    }
    let first = |lanes| variant(class, lanes, fixed.unwrap_or(filled_width(class, lanes, native)));
    let mut firsts = layouts(subject, class, fixed.unwrap_or(native)).into_iter().map(first);
    let usual = assess(subject, class, firsts.next().expect("every class has a layout"));
    let mut best = firsts.fold(usual, better);
    if subject.unit.level == OptLevel::Light {
        return best;
    }
    // Unrolled walks lose on short rows, so a loop whose trip count differs between items is left to the tuner.
    if best.estimate.scattered && best.estimate.loops && !best.estimate.divergent_loops {
        let walking = Variant { unrolls_walks: true, ..best.variant.clone() };
        best = better(best, walking);
    }
    best.variant.prefetches = best.estimate.grid_steps;
    if fixed.is_some() {
        return best;
    }
    if let Some(narrower) = narrower(class, &best.variant).filter(|_| best.estimate.crowded) {
        let narrower = assess(subject, class, narrower);
        if MARGIN * narrower.cycles < best.cycles {
            best = narrower;
        }
    }
    // Without loops, wider code gains too little for the time that it takes to compile, and is left to the tuner.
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
    let Estimate { scattered, shares_lines, has_vectors, loops, lists, .. } = best.estimate;
    // One long list idles all other lanes, by more than the model can know. So here many lanes must have the margin.
    if lists && scattered {
        let one_lane = assess(subject, class, scalar(class));
        return if best.cycles < MARGIN * one_lane.cycles { best } else { one_lane };
    }
    let may_be_scalar = (scattered || best.variant.ragged) && !shares_lines
        || loops && (has_vectors || busy_share(class, &best.variant) < 1.0);
    if may_be_scalar { better(best, scalar(class)) } else { best }
}

pub fn assess(subject: Subject, class: &Class, variant: Variant) -> Choice {
    let forced = subject.compiler.forced;
    let (unrolls_walks, prefetches) = (variant.unrolls_walks | forced.walks, variant.prefetches | forced.prefetches);
    let variant = Variant { unrolls_walks, prefetches, ..variant };
    let functions = prepare(subject, &variant, false);
    let (estimate, extent) = (estimate(&functions, &variant, &subject.compiler.isa), extent(class, variant.lanes));
    let cycles = estimate.cycles * extent.div_ceil(variant.width) as f32 / extent as f32;
    let cycles = if estimate.loops { cycles / busy_share(class, &variant) } else { cycles };
    Choice { variant, functions, estimate, cycles }
}

/// The share of a few cores that a launch has tasks for. It is below 1 where a few items each do much.
fn busy_share(class: &Class, variant: &Variant) -> f32 {
    const CORES: f32 = 4.0;
    let items: f32 = class.global.iter().map(|&size| size as f32).product();
    let per_task = if let Lanes::Across(_) = variant.lanes {
        variant.width
    } else {
        class.local.map_or(1, |local| local.iter().product())
    };
    ((items / per_task as f32).max(1.0) / CORES).min(1.0)
}
