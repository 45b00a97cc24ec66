//! Picks the variant for a class of launches: the width, and which work-items share a SIMD thread.

use super::candidates::{extent, filled_width, layouts, narrower, scalar, variant, wider};
use super::class::Class;
use super::compile::{Prepared, Subject, prepare};
use super::cost::{Estimate, estimate};
use super::variant::Variant;
use crate::unit::OptLevel;

/// Wider code takes longer to compile and leaves more lanes idle, so it must win by this factor. So must scalar
/// code, and another axis.
const MARGIN: f32 = 0.87;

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
    let functions = prepare(subject, &variant);
    let (estimate, extent) = (estimate(&functions, &variant, &subject.target.isa), extent(class, variant.lanes));
    let cycles = estimate.cycles * extent.div_ceil(variant.width) as f32 / extent as f32;
    Choice { variant, functions, estimate, cycles }
}
