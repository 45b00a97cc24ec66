//! Picks the variant for a class of launches: the width, and which work-items share a SIMD thread.

use super::candidates::{extent, filled_width, layouts, narrower, scalar, variant, wider};
use super::class::Class;
use super::cost::{Estimate, estimate};
use crate::cpu::compile::{Job, Subject, prepare};
use crate::cpu::passes::Prepared;
use crate::cpu::variant::Variant;
use crate::unit::OptLevel;

/// A candidate replaces the usual variant only if its estimate is below this share of that one's. Wider code takes
/// longer to compile and leaves more lanes idle.
const MARGIN: f32 = 0.87;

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
    let widths = if best.estimate.loops && best.variant.width == native && !best.variant.unrolls_walks {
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
    let may_be_scalar = (best.estimate.scattered || best.variant.ragged) && !best.estimate.shares_lines;
    if may_be_scalar { better(best, scalar(class)) } else { best }
}

pub fn assess(subject: Subject, class: &Class, variant: Variant) -> Choice {
    let functions = prepare(subject, &variant, false);
    let (estimate, extent) = (estimate(&functions, &variant, &subject.compiler.isa), extent(class, variant.lanes));
    let cycles = estimate.cycles * extent.div_ceil(variant.width) as f32 / extent as f32;
    Choice { variant, functions, estimate, cycles }
}
