//! Which candidates the tuner measures against the chosen variant, and when.

use serde::{Deserialize, Serialize};

use super::candidates::{filled_width, layouts, narrower, packed, scalar, variant, wider};
use super::choose::{Choice, assess, fixed_width};
use super::class::Class;
use crate::cpu::compile::Subject;
use crate::cpu::variant::{Plans, Variant};
use crate::unit::OptLevel;

/// By how much the cost model may be wrong about which of two variants is the faster.
const MODEL_ERROR: f32 = 2.5;
/// And by how much more between one lane and many. It cannot know how scalar items overlap, or how often lanes branch
/// alike.
const SCALAR_ERROR: f32 = 2.5;
const SOLO_ERROR: f32 = 1.6;
/// The most variants that are measured for one class of launches.
const MOST_TRIED: usize = 8;
/// What compiling any variant takes, in the units of an estimate's size.
const FIXED_SIZE: f32 = 60.0;

/// A candidate, with the cost model's estimate.
pub struct Rated {
    pub variant: Variant,
    /// For each item.
    pub cycles: f32,
    size: f32,
}

/// A candidate that is yet to be measured.
#[derive(Clone, Serialize, Deserialize)]
pub struct Trial {
    pub variant: Variant,
    /// How long the kernel must have run before this is compiled.
    pub wait_nanoseconds: f32,
}

/// Whether other variants than the model's choice may be tried.
pub fn is_tunable(subject: Subject) -> bool {
    fixed_width(subject).is_none()
        && subject.compiler.forced == Default::default()
        && !subject.properties.prints
        && subject.unit.level == OptLevel::Full
}

/// The candidates that differ from the chosen one in one way, the quickest first.
pub fn others(subject: Subject, class: &Class, chosen: &Choice) -> Vec<Rated> {
    let (native, own) = (subject.compiler.isa.native_width(), &chosen.variant);
    let Plans { prefetches, solo, .. } = own.plans;
    let kept = |other: Variant| other.with(Plans { solo, ..other.plans });
    let usual = |lanes| {
        variant(class, lanes, filled_width(class, lanes, native)).with(Plans { prefetches, solo, ..Plans::default() })
    };
    let mut variants = Vec::from_iter(layouts(subject, class, native).into_iter().map(usual));
    if own.has_bundles() {
        variants.extend(packed(subject, class, chosen.estimate.bundle_bytes).into_iter().map(kept));
    } else {
        variants.extend(wider(subject, class, own).into_iter().chain(narrower(class, own)));
        variants.push(own.with(Plans { walks: !own.plans.walks, ..own.plans }));
    }
    variants.push(if own.width > 1 {
        kept(scalar(class))
    } else {
        own.with(Plans { flat: !own.plans.flat, ..own.plans })
    });
    variants.extend(class.may_be_solo.then(|| own.with(Plans { solo: !solo, ..own.plans })));
    let rate =
        |choice: &Choice| Rated { variant: choice.variant.clone(), cycles: choice.cycles, size: choice.estimate.size };
    let mut rated = vec![rate(chosen)];
    for variant in variants.into_iter().filter(|variant| variant != own) {
        let other = rate(&assess(subject, class, variant));
        // A kernel with no walk is the same whether walks are unrolled or not.
        let identity = |rated: &Rated| (rated.variant.lanes, rated.variant.width, rated.cycles);
        if !rated.iter().any(|known| identity(known) == identity(&other)) {
            rated.push(other);
        }
    }
    // The model knows nothing of caches, so it rates this one the same.
    rated[0].variant.plans.prefetches ^= true;
    if !chosen.estimate.far_steps {
        rated.remove(0);
    }
    rated.sort_by(|a, b| a.cycles.total_cmp(&b.cycles));
    rated
}

/// The candidates that are worth measuring against `best`, which took that long to compile. The first to try is last.
///
/// Each waits until the kernel has run for about as long as it will take to compile, and for longer if it is expected to
/// lose. So compiling takes a bounded share of the cores.
pub fn trials(
    subject: Subject,
    class: &Class,
    best: &Variant,
    compile_nanoseconds: f32,
    tried: &[Variant],
) -> Vec<Trial> {
    let own = assess(subject, class, best.clone());
    let is_hard_to_judge = |variant: &Variant| {
        best.has_bundles() || variant.width == 1 && (own.estimate.scattered || own.estimate.has_vectors)
    };
    let doubt = |other: &Rated| {
        other.cycles / own.cycles / if is_hard_to_judge(&other.variant) { SCALAR_ERROR.sqrt() } else { 1.0 }
    };
    let mut others = others(subject, class, &own);
    others.retain(|other| {
        let error = if is_hard_to_judge(&other.variant) { MODEL_ERROR * SCALAR_ERROR } else { MODEL_ERROR };
        // One thread can beat several only where locks take much of the time.
        let error = if other.variant.plans.solo && !best.plans.solo { SOLO_ERROR } else { error };
        other.cycles < error * own.cycles && !tried.contains(&other.variant)
    });
    let price = |other: Rated| {
        let growth = (other.size + FIXED_SIZE) / (own.estimate.size + FIXED_SIZE);
        Trial {
            wait_nanoseconds: 0.5 * compile_nanoseconds * growth * doubt(&other).max(0.5).powi(2),
            variant: other.variant,
        }
    };
    let mut trials: Vec<Trial> = others.into_iter().take(MOST_TRIED.saturating_sub(tried.len())).map(price).collect();
    trials.sort_by(|a, b| b.wait_nanoseconds.total_cmp(&a.wait_nanoseconds));
    trials
}
