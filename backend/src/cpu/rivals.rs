//! The variants that could serve a class in place of the chosen one, and when each is worth measuring.

use serde::{Deserialize, Serialize};

use super::candidates::{filled_width, layouts, narrower, scalar, variant, wider};
use super::choose::{assess, fixed_width};
use super::class::Class;
use super::compile::Subject;
use super::variant::Variant;
use crate::unit::OptLevel;

/// By how much the cost model may be wrong about which of two variants is the faster.
const MODEL_ERROR: f32 = 3.0;
/// And by how much more between one lane and many. It cannot know how scalar items overlap, or how often lanes branch
/// alike.
const SCALAR_ERROR: f32 = 2.75;
const RUNNERS_UP: usize = 3;
/// What compiling any variant takes, in the units of an estimate's size.
const FIXED_SIZE: f32 = 60.0;

pub struct Rival {
    pub variant: Variant,
    /// For each item.
    pub cycles: f32,
    size: f32,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct RunnerUp {
    pub variant: Variant,
    /// How long the kernel must run before compiling this is a fair bet.
    pub wait_nanoseconds: f32,
}

/// Whether other variants than the model's choice may be tried.
pub fn is_tunable(subject: Subject) -> bool {
    let Subject { target, traits, unit, .. } = subject;
    target.tunes && fixed_width(subject).is_none() && !traits.prints && unit.level == OptLevel::Full
}

/// How long a kernel must run to repay a compilation. A short one is soon forgiven, but a long one is a pause that
/// shows.
pub fn patience(compile_nanoseconds: f32) -> f32 {
    const UNNOTICED_NANOSECONDS: f32 = 25e6;
    compile_nanoseconds * (1.5 * compile_nanoseconds / UNNOTICED_NANOSECONDS).clamp(1.5, 10.0)
}

/// The quickest first.
pub fn rivals(subject: Subject, class: &Class, chosen: &Variant) -> Vec<Rival> {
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
    let mut rated: Vec<Rival> = Vec::new();
    for variant in [chosen.clone()].into_iter().chain(variants) {
        let choice = assess(subject, class, variant);
        let rival = Rival { variant: choice.variant, cycles: choice.cycles, size: choice.estimate.size };
        // A kernel with no walk is the same whether walks are unrolled or not.
        let traits = |rival: &Rival| (rival.variant.lanes, rival.variant.width, rival.cycles);
        if !rated.iter().any(|known| traits(known) == traits(&rival)) {
            rated.push(rival);
        }
    }
    rated.remove(0);
    rated.sort_by(|a, b| a.cycles.total_cmp(&b.cycles));
    rated
}

/// The rivals that are worth measuring, the one with the shortest wait last. `chosen` took that long to compile.
pub fn runners_up(subject: Subject, class: &Class, chosen: &Variant, compile_nanoseconds: f32) -> Vec<RunnerUp> {
    let own = assess(subject, class, chosen.clone());
    let is_hard_to_judge = |variant: &Variant| match chosen.width {
        1 => variant.width == subject.target.isa.native_width(),
        _ => variant.width == 1 && own.estimate.scattered,
    };
    let doubt =
        |rival: &Rival| rival.cycles / own.cycles / if is_hard_to_judge(&rival.variant) { SCALAR_ERROR } else { 1.0 };
    let mut rivals = rivals(subject, class, chosen);
    rivals.retain(|rival| doubt(rival) < MODEL_ERROR);
    rivals.sort_by_key(|rival| !is_hard_to_judge(&rival.variant));
    let price = |rival: Rival| {
        let growth = (rival.size + FIXED_SIZE) / (own.estimate.size + FIXED_SIZE);
        let wait_nanoseconds = patience(compile_nanoseconds * growth.powf(1.6)) * doubt(&rival).max(1.0).powi(2);
        RunnerUp { variant: rival.variant, wait_nanoseconds }
    };
    let mut runners_up: Vec<RunnerUp> = rivals.into_iter().take(RUNNERS_UP).map(price).collect();
    runners_up.sort_by(|a, b| b.wait_nanoseconds.total_cmp(&a.wait_nanoseconds));
    // Each trial leaves less for the next to gain.
    runners_up.iter_mut().rev().zip(1_u8..).for_each(|(next, place)| next.wait_nanoseconds *= f32::from(place));
    runners_up
}
