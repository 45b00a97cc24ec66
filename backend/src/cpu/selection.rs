//! The variant that serves one class of launches: the cost model's choice at first, and then the tuner's.

use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};
use std::time::Instant;

use cruller_llvm::on_big_stack;
use cruller_sync::Mutex;

use super::choose::{assess, choose};
use super::class::Class;
use super::plan::Plan;
use super::rivals::{RunnerUp, is_tunable, patience, runners_up};
use super::slice::{Cutter, Slice};
use super::store::{Code, Store};
use super::tuner::Tuner;
use super::variant::Variant;
use crate::Launch;

const PURPOSE: &str = "cpu selection";
const CYCLES_PER_NANOSECOND: f32 = 3.0;
/// The share of a class's first launch that runs ahead of the rest, to find out whether it is a long one.
const PROBE: f32 = 1.0 / 64.0;

/// Whatever earlier processes have earned, a kernel runs for this long before it pauses for a compilation.
const UNDISTURBED_NANOSECONDS: f32 = 10e6;
/// The running time at which progress towards a trial is first saved. It is saved again each time that this doubles.
const FIRST_SAVE_NANOSECONDS: f32 = 30e6;

/// The variants still to try, the next last; `None` until they have been listed.
type Untried = Option<Vec<RunnerUp>>;
/// What the disk cache remembers: the best variant, the others, and the time that the tuner has earned.
type Saved = (Variant, Untried, f32);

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
    /// This process's running time, and that at which it next saves.
    nanoseconds: f32,
    next_save: f32,
}

impl State {
    fn wait_for_next(&mut self) {
        match self.untried.as_deref() {
            None => self.tuner.wait(patience(self.tuner.best.compile_nanoseconds) / 2.0),
            Some([.., next]) => self.tuner.wait(next.wait_nanoseconds),
            Some([]) => {}
        }
    }
}

impl Selection {
    /// Goes on from where an earlier process left off, if the disk cache knows.
    pub(super) fn new(store: Store, class: Class) -> Result<Selection, String> {
        let start = Instant::now();
        let (code, untried, earned) = on_big_stack(|| match store.read::<Saved>(PURPOSE, &class) {
            Some((best, untried, earned)) => {
                store.code(&best, || assess(store.subject, &class, best.clone())).map(|code| (code, untried, earned))
            }
            None => {
                let choice = choose(store.subject, &class);
                store.write::<Saved>(PURPOSE, &class, &(choice.variant.clone(), None, 0.0));
                store.code(&choice.variant.clone(), || choice).map(|code| (code, None, 0.0))
            }
        })??;
        store.report(&code, start);
        let untried = if is_tunable(store.subject) { untried } else { Some(Vec::new()) };
        let tuner = Tuner::new(Arc::clone(&code), earned);
        let mut state = State { tuner, untried, nanoseconds: 0.0, next_save: FIRST_SAVE_NANOSECONDS };
        state.wait_for_next();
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
        while state.nanoseconds >= UNDISTURBED_NANOSECONDS && state.tuner.claim_challenge() {
            let (best, next) = (Arc::clone(&state.tuner.best), state.untried.as_mut().and_then(Vec::pop));
            let Some(RunnerUp { variant, .. }) = next else {
                let list = || runners_up(store.subject, &self.class, &best.layout.variant, best.compile_nanoseconds);
                let listed;
                (state, listed) = state.unlocked(|| on_big_stack(list));
                state.untried = Some(listed.unwrap_or_default());
                state.wait_for_next();
                self.save(store, &state);
                continue;
            };
            // If compiling it fails, the kernel simply goes on as it is.
            let compiled;
            (state, compiled) = state.unlocked(|| self.compile(store, variant));
            if let Some(challenger) = compiled {
                state.tuner.challenge(challenger);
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

    fn compile(&self, store: Store, variant: Variant) -> Option<Arc<Code>> {
        let start = Instant::now();
        let code = on_big_stack(|| store.code(&variant, || assess(store.subject, &self.class, variant.clone())));
        code.ok()?.ok().inspect(|code| store.report(code, start))
    }

    pub(super) fn record(&self, store: Store, plan: &Plan, nanoseconds: f32) {
        let mut state = self.state.lock();
        state.nanoseconds += nanoseconds;
        if state.tuner.record(|code| Arc::ptr_eq(code, &plan.code), nanoseconds, plan.items()) {
            state.wait_for_next();
            self.save(store, &state);
        } else if state.nanoseconds >= state.next_save && state.tuner.is_waiting() {
            state.next_save = 2.0 * state.nanoseconds;
            self.save(store, &state);
        }
    }

    fn save(&self, store: Store, State { tuner, untried, .. }: &State) {
        let saved: Saved = (tuner.best.layout.variant.clone(), untried.clone(), tuner.earned_nanoseconds);
        store.write(PURPOSE, &self.class, &saved);
    }
}
