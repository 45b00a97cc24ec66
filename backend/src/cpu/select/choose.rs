//! Picks the variant for a class of launches: the width, and which work-items share a SIMD thread.

use super::candidates::{MOST_PACKED, extent, filled_width, layouts, narrower, packed, scalar, variant, wider};
use super::class::{Class, MANY_BRANCHES, SMALL_LAUNCH};
use super::cost::{Estimate, estimate};
use crate::cpu::compile::{Job, Subject, prepare};
use crate::cpu::passes::Prepared;
use crate::cpu::variant::{Lanes, Plans, Variant};
use crate::unit::OptLevel;

/// A candidate replaces the usual variant only if its estimate is below this share of that one's. Wider code takes
/// longer to compile and leaves more lanes idle.
const MARGIN: f32 = 0.87;
/// Lanes are given up for no more threads than this. Further ones come too late for a launch that turns out short.
const MOST_SPREAD: u32 = 16;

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

fn better(subject: Subject, class: &Class, best: Choice, variant: Variant) -> Choice {
    let other = assess(subject, class, variant);
    if other.cycles < MARGIN * best.cycles { other } else { best }
}

/// A quick, greedy search.
pub fn choose(subject: Subject, class: &Class) -> Choice {
    let best = choose_lanes(subject, class);
    let solo = best.variant.with(Plans { solo: true, ..best.variant.plans });
    let may_gain = class.may_be_solo && subject.unit.level == OptLevel::Full;
    if may_gain { better(subject, class, best, solo) } else { best }
}

fn choose_lanes(subject: Subject, class: &Class) -> Choice {
    let (fixed, native) = (fixed_width(subject).map(|(width, _)| width), subject.compiler.isa.native_width());
    let fixed = fixed.or(subject.compiler.forced.plans.packed.then_some(2));
    let better = |best, variant| better(subject, class, best, variant);
    let has_one_item = class.assumed.unit == [true; 3] || class.needs_groups && class.local == Some([1; 3]);
    if fixed == Some(1) || fixed.is_none() && has_one_item {
        return assess(subject, class, scalar(class));
    }
    // The tuner may try more lanes later.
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
        let walking = best.variant.with(Plans { walks: true, ..best.variant.plans });
        best = better(best, walking);
    }
    best.variant.plans.prefetches = best.estimate.grid_steps;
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
    if !may_be_scalar {
        return best;
    }
    let one_lane = assess(subject, class, scalar(class));
    let side_by_side = packed(subject, class, one_lane.estimate.bundle_bytes).into_iter().next();
    let few_lanes = side_by_side.into_iter().fold(one_lane, better);
    if few_lanes.cycles < MARGIN * best.cycles { few_lanes } else { best }
}

pub fn assess(subject: Subject, class: &Class, variant: Variant) -> Choice {
    let (own, forced) = (variant.plans, subject.compiler.forced.plans);
    let plans = Plans {
        walks: own.walks | forced.walks,
        prefetches: own.prefetches | forced.prefetches,
        flat: own.flat & (subject.unit.level == OptLevel::Full) | forced.flat & (variant.width == 1),
        packed: own.packed | forced.packed & (2..=MOST_PACKED).contains(&variant.width),
        solo: own.solo | forced.solo & class.may_be_solo,
    };
    let variant = Variant { plans, ..variant };
    let functions = prepare(subject, &variant, false);
    let (estimate, extent) = (estimate(&functions, &variant, &subject.compiler.isa), extent(class, variant.lanes));
    let cycles = estimate.cycles * extent.div_ceil(variant.width) as f32 / extent as f32;
    let cycles = if estimate.loops || plans.solo { cycles / busy_share(class, &variant) } else { cycles };
    Choice { variant, functions, estimate, cycles }
}

/// The share of the threads that a launch keeps busy. It is below 1 where a few items each do much.
fn busy_share(class: &Class, variant: &Variant) -> f32 {
    let items: f32 = class.global.iter().map(|&size| size as f32).product();
    let per_task = if let Lanes::Across(_) = variant.lanes {
        variant.width
    } else {
        class.local.map_or(1, |local| local.iter().product())
    };
    let tasks = if variant.plans.solo { 1.0 } else { (items / per_task as f32).max(1.0) };
    (tasks / class.threads.min(MOST_SPREAD) as f32).min(1.0)
}
