//! The variant that serves one class of launches: the cost model's choice at first, and then the tuner's.

use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};
use std::time::Instant;

use cruller_llvm::on_big_stack;
use parking_lot::Mutex;

use super::choose::{assess, choose, is_tunable, runners_up};
use super::class::Class;
use super::plan::Plan;
use super::slice::{Cutter, Slice};
use super::store::{Code, Store};
use super::tuner::Tuner;
use super::variant::Variant;
use crate::Launch;

const PURPOSE: &str = "cpu selection";
const CYCLES_PER_NANOSECOND: f32 = 3.0;
/// The share of a class's first launch that runs ahead of the rest, to find out whether it is a long one.
const PROBE: f32 = 1.0 / 64.0;

/// The variants still to try, the most promising last; `None` until they have been listed.
type Untried = Option<Vec<Variant>>;

pub struct Selection {
    pub(super) class: Class,
    /// What served before this process tuned anything.
    first: Arc<Code>,
    /// The bits of a float: the nanoseconds that one thread last took for an item, or 0 before the first run.
    item_time: AtomicU32,
    state: Mutex<State>,
}

struct State {
    tuner: Tuner<Arc<Code>>,
    untried: Untried,
}

impl State {
    fn rest_if_all_are_tried(&mut self) {
        if self.untried.as_ref().is_some_and(Vec::is_empty) {
            self.tuner.rest();
        }
    }
}

impl Selection {
    /// Goes on from where an earlier process left off, if the disk cache knows.
    pub(super) fn new(store: Store, class: Class) -> Result<Selection, String> {
        let start = Instant::now();
        let (code, untried) = on_big_stack(|| match store.read::<(Variant, Untried)>(PURPOSE, &class) {
            Some((best, untried)) => Ok((store.code(&best, || assess(store.subject, &class, best.clone()))?, untried)),
            None => {
                let choice = choose(store.subject, &class);
                store.write(PURPOSE, &class, &(&choice.variant, Untried::None));
                store.code(&choice.variant.clone(), || choice).map(|code| (code, None))
            }
        })??;
        store.report(&code, start);
        let untried = if is_tunable(store.subject) { untried } else { Some(Vec::new()) };
        let mut state = State { tuner: Tuner::new(Arc::clone(&code), code.compile_nanoseconds), untried };
        state.rest_if_all_are_tried();
        Ok(Selection { class, first: code, item_time: AtomicU32::new(0), state: Mutex::new(state) })
    }

    /// How long one thread took for an item, the last time that this was measured.
    pub fn measured_item_nanoseconds(&self) -> Option<f32> {
        Some(f32::from_bits(self.item_time.load(Ordering::Relaxed))).filter(|&time| time > 0.0)
    }

    pub fn set_item_nanoseconds(&self, nanoseconds: f32) {
        self.item_time.store(nanoseconds.to_bits(), Ordering::Relaxed);
    }

    /// A rough guess at the same, from the code alone.
    #[inline]
    pub fn guessed_item_nanoseconds(&self) -> f32 {
        self.first.layout.cycles_per_item / CYCLES_PER_NANOSECOND
    }

    /// Whether the guess holds for all arguments and data, as the kernel neither loops nor prints.
    pub fn is_predictable(&self) -> bool {
        !self.first.layout.has_loops && !self.first.layout.prints
    }

    /// A plan for the whole of a launch that is too short to be worth tuning or measuring.
    pub fn plan_short(&self, launch: &Launch) -> Plan {
        Plan::new(Arc::clone(&self.first), launch, Slice::whole(launch))
    }

    pub(super) fn plan(&self, store: Store, launch: &Launch, left: &mut Slice, threads: usize) -> Plan {
        let mut state = self.state.lock();
        if state.tuner.claim_challenge() {
            let (best, untried) = (Arc::clone(&state.tuner.best), state.untried.take());
            drop(state);
            let (challenger, untried) = self.next_challenger(store, &best.layout.variant, untried);
            state = self.state.lock();
            state.untried = untried;
            match challenger {
                Some(challenger) => state.tuner.challenge(Arc::clone(&challenger), challenger.compile_nanoseconds),
                None => self.save(store, &state),
            }
        }
        let whole = Slice::whole(launch).items();
        let items = match self.measured_item_nanoseconds().map(|time| time / threads as f32) {
            Some(time) => state.tuner.run_nanoseconds(whole * time, left.items() * time).map(|run| run / time),
            None => (!state.tuner.is_resting() && left.items() == whole).then_some(PROBE * whole),
        };
        let slice = items.and_then(|items| Some(Cutter::new(launch, &self.class, threads)?.take(left, items)));
        Plan::new(Arc::clone(state.tuner.current()), launch, slice.unwrap_or_else(|| left.take_all()))
    }

    /// If compiling it fails, the kernel simply goes on as it is.
    fn next_challenger(&self, store: Store, best: &Variant, mut untried: Untried) -> (Option<Arc<Code>>, Untried) {
        let start = Instant::now();
        let challenger = on_big_stack(|| {
            let next = untried.get_or_insert_with(|| runners_up(store.subject, &self.class, best)).pop()?;
            store.code(&next, || assess(store.subject, &self.class, next.clone())).ok()
        });
        (challenger.ok().flatten().inspect(|challenger| store.report(challenger, start)), untried)
    }

    pub(super) fn record(&self, store: Store, plan: &Plan, nanoseconds: f32) {
        let mut state = self.state.lock();
        if state.tuner.record(|code| Arc::ptr_eq(code, &plan.code), nanoseconds, plan.items()) {
            state.rest_if_all_are_tried();
            self.save(store, &state);
        }
    }

    fn save(&self, store: Store, state: &State) {
        store.write(PURPOSE, &self.class, &(&state.tuner.best.layout.variant, &state.untried));
    }
}
