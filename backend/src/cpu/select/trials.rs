//! Which candidates the tuner measures against the chosen variant, and when.

use serde::{Deserialize, Serialize};

use super::candidates::{filled_width, layouts, narrower, scalar, variant, wider};
use super::choose::{assess, fixed_width};
use super::class::Class;
use crate::cpu::compile::Subject;
use crate::cpu::variant::Variant;
use crate::unit::OptLevel;

/// By how much the cost model may be wrong about which of two variants is the faster.
const MODEL_ERROR: f32 = 3.0;
/// And by how much more between one lane and many. It cannot know how scalar items overlap, or how often lanes branch
/// alike.
const SCALAR_ERROR: f32 = 2.75;
const MOST_TRIALS: usize = 3;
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
    fixed_width(subject).is_none() && !subject.properties.prints && subject.unit.level == OptLevel::Full
}

/// A candidate is compiled only once the kernel has run for 1.5 to 10 times as long as that will take. The factor grows
/// with the compilation, because the application notices a long pause.
pub fn running_time_to_justify(compile_nanoseconds: f32) -> f32 {
    const UNNOTICED_NANOSECONDS: f32 = 25e6;
    compile_nanoseconds * (1.5 * compile_nanoseconds / UNNOTICED_NANOSECONDS).clamp(1.5, 10.0)
}

/// All candidates but the chosen one, the quickest first.
pub fn others(subject: Subject, class: &Class, chosen: &Variant) -> Vec<Rated> {
    let native = subject.compiler.isa.native_width();
    let usual = Variant {
        unrolls_walks: chosen.unrolls_walks,
        ..variant(class, chosen.lanes, filled_width(class, chosen.lanes, native))
    };
    let other_layouts = layouts(subject, class, native).into_iter().filter(|&lanes| lanes != chosen.lanes);
    let mut variants: Vec<Variant> =
        other_layouts.map(|lanes| variant(class, lanes, filled_width(class, lanes, native))).collect();
    variants.extend(wider(subject, class, &usual).into_iter().chain(narrower(class, &usual)));
    variants.extend([scalar(class), usual.clone(), Variant { unrolls_walks: !usual.unrolls_walks, ..usual }]);
    let mut rated: Vec<Rated> = Vec::new();
    for variant in [chosen.clone()].into_iter().chain(variants) {
        let choice = assess(subject, class, variant);
        let other = Rated { variant: choice.variant, cycles: choice.cycles, size: choice.estimate.size };
        // A kernel with no walk is the same whether walks are unrolled or not.
        let properties = |other: &Rated| (other.variant.lanes, other.variant.width, other.cycles);
        if !rated.iter().any(|known| properties(known) == properties(&other)) {
            rated.push(other);
        }
    }
    rated.remove(0);
    rated.sort_by(|a, b| a.cycles.total_cmp(&b.cycles));
    rated
}

/// The candidates that are worth measuring, the one with the shortest wait last. `chosen` took that long to compile.
pub fn trials(subject: Subject, class: &Class, chosen: &Variant, compile_nanoseconds: f32) -> Vec<Trial> {
    let own = assess(subject, class, chosen.clone());
    let is_hard_to_judge = |variant: &Variant| match chosen.width {
        1 => variant.width == subject.compiler.isa.native_width(),
        _ => variant.width == 1 && own.estimate.scattered,
    };
    let doubt =
        |other: &Rated| other.cycles / own.cycles / if is_hard_to_judge(&other.variant) { SCALAR_ERROR } else { 1.0 };
    let mut others = others(subject, class, chosen);
    others.retain(|other| doubt(other) < MODEL_ERROR);
    others.sort_by_key(|other| !is_hard_to_judge(&other.variant));
    let price = |other: Rated| {
        let growth = (other.size + FIXED_SIZE) / (own.estimate.size + FIXED_SIZE);
        let wait_nanoseconds =
            running_time_to_justify(compile_nanoseconds * growth.powf(1.6)) * doubt(&other).max(1.0).powi(2);
        Trial { variant: other.variant, wait_nanoseconds }
    };
    let mut trials: Vec<Trial> = others.into_iter().take(MOST_TRIALS).map(price).collect();
    trials.sort_by(|a, b| b.wait_nanoseconds.total_cmp(&a.wait_nanoseconds));
    // Each trial leaves less for the next to gain.
    trials.iter_mut().rev().zip(1_u8..).for_each(|(next, place)| next.wait_nanoseconds *= f32::from(place));
    trials
}
