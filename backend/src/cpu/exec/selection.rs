//! The variant that serves one class of launches: the cost model's choice at first, and then the tuner's.

use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};
use std::time::Instant;

use cruller_llvm::on_big_stack;
use cruller_sync::Mutex;
use serde::{Deserialize, Serialize};

use super::plan::Plan;
use super::slice::{Cutter, Slice};
use super::store::{Code, Store};
use crate::cpu::select::choose::{assess, choose};
use crate::cpu::select::class::Class;
use crate::cpu::select::trials::{Trial, is_tunable, trials};
use crate::cpu::select::tuner::{Loser, Tuner};
use crate::cpu::variant::Variant;
use crate::{Dump, Error, Launch};

#[cfg(test)]
#[path = "failed_trials.rs"]
mod failed_trials;

const PURPOSE: &str = "cpu selection";
const CYCLES_PER_NANOSECOND: f32 = 3.0;
/// The share of a class's first launch that runs ahead of the rest, to find out whether it is a long one.
const PROBE: f32 = 1.0 / 64.0;

/// However long a kernel ran in earlier processes, it runs for this long in this one before any trial.
const UNDISTURBED_NANOSECONDS: f32 = 10e6;
/// The running time at which progress towards a trial is first saved. It is saved again each time that this doubles.
const FIRST_SAVE_NANOSECONDS: f32 = 30e6;

/// How far tuning has come. The disk cache keeps it, with the best variant and the running time since the last trial.
#[derive(Clone, Default, Serialize, Deserialize)]
struct Progress {
    /// The next last; `None` until they have been listed for the present best.
    untried: Option<Vec<Trial>>,
    tried: Vec<Variant>,
}

type Saved = (Variant, Progress, f32);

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
    progress: Progress,
    /// Why the last candidate could not be compiled, until a launch reports that.
    failure: Option<Error>,
    /// This process's running time, and that at which it next saves.
    nanoseconds: f32,
    next_save: f32,
}

impl State {
    fn wait_for_next(&mut self) {
        match self.progress.untried.as_deref() {
            None => self.tuner.wait(self.tuner.best.compile_nanoseconds / 4.0),
            Some([.., next]) => self.tuner.wait(next.wait_nanoseconds),
            Some([]) => self.tuner.rest(),
        }
    }
}

impl Selection {
    /// Goes on from where an earlier process left off, if the disk cache knows.
    pub(super) fn new(store: Store, class: Class) -> Result<Selection, Error> {
        let start = Instant::now();
        let (code, mut progress, waited) = on_big_stack(|| match store.read::<Saved>(PURPOSE, &class) {
            Some((best, progress, waited)) => {
                store.code(&best, || assess(store.subject, &class, best.clone())).map(|code| (code, progress, waited))
            }
            None => {
                let choice = choose(store.subject, &class);
                store.write::<Saved>(PURPOSE, &class, &(choice.variant.clone(), Progress::default(), 0.0));
                store.code(&choice.variant.clone(), || choice).map(|code| (code, Progress::default(), 0.0))
            }
        })??;
        store.report(&code, start);
        if !store.target.tunes || !is_tunable(store.subject) {
            progress.untried = Some(Vec::new());
        }
        let tuner = Tuner::new(Arc::clone(&code), waited);
        let mut state = State { tuner, progress, failure: None, nanoseconds: 0.0, next_save: FIRST_SAVE_NANOSECONDS };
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

    /// Whether the caller should now have `prepare_trial` called, on another thread. Only one caller is told so.
    pub(super) fn claim_trial(&self, store: Store) -> bool {
        let mut state = self.state.lock();
        let (failure, is_due) =
            (state.failure.take(), state.nanoseconds >= UNDISTURBED_NANOSECONDS && state.tuner.claim_trial());
        drop(state);
        failure.map(|error| survive::<()>(store, Err(error)));
        is_due
    }

    /// Lists the candidates, or compiles the next. Launches go on meanwhile.
    pub(super) fn prepare_trial(&self, store: Store) {
        let mut state = self.state.lock();
        let (best, next) = (Arc::clone(&state.tuner.best), state.progress.untried.as_mut().and_then(Vec::pop));
        let tried = state.progress.tried.clone();
        drop(state);
        let outcome = match next {
            Some(Trial { variant, .. }) => {
                self.compile(store, variant).map(|code| self.state.lock().tuner.start_trial(code))
            }
            None => {
                let listed = on_big_stack(|| {
                    trials(store.subject, &self.class, &best.layout.variant, best.compile_nanoseconds, &tried)
                });
                let mut state = self.state.lock();
                state.progress.untried = Some(listed.clone().unwrap_or_default());
                state.wait_for_next();
                self.save(store, &state);
                listed.map(drop).map_err(Error::from)
            }
        };
        if let Err(error) = outcome {
            let mut state = self.state.lock();
            state.failure = Some(error);
            state.wait_for_next();
        }
    }

    pub(super) fn plan(&self, launch: &Launch, left: &mut Slice, threads: usize) -> Plan {
        let state = self.state.lock();
        let whole = Slice::whole(launch).items();
        let items = match self.measured_item_nanoseconds().map(|time| time / threads as f32) {
            Some(time) => state.tuner.run_nanoseconds(whole * time, left.items() * time).map(|run| run / time),
            None => (!state.tuner.is_resting() && left.items() == whole).then_some(PROBE * whole),
        };
        let slice = items.and_then(|items| Some(Cutter::new(launch, &self.class, threads)?.take(left, items)));
        Plan::new(Arc::clone(state.tuner.current()), launch, slice.unwrap_or_else(|| left.take_all()))
    }

    fn compile(&self, store: Store, variant: Variant) -> Result<Arc<Code>, Error> {
        let start = Instant::now();
        let code =
            on_big_stack(|| store.code_for_trial(&variant, || assess(store.subject, &self.class, variant.clone())));
        code.map_err(Error::from)
            .flatten()
            .map_err(|error| error.during(&variant))
            .inspect(|code| store.report(code, start))
    }

    pub(super) fn record(&self, store: Store, plan: &Plan, nanoseconds: f32) {
        let mut state = self.state.lock();
        state.nanoseconds += nanoseconds;
        let before = Arc::clone(&state.tuner.best);
        if let Some(Loser { code, slowdown }) =
            state.tuner.record(|code| Arc::ptr_eq(code, &plan.code), nanoseconds, plan.items())
        {
            if store.subject.compiler.dump.variants {
                let (name, best, loser) =
                    (&store.subject.kernel.name, &state.tuner.best.layout.variant, &code.layout.variant);
                Dump::line(format_args!("trial of {name}: kept {best}; {loser} took {slowdown:.2} times as long"));
            }
            state.progress.tried.push(code.layout.variant.clone());
            if Arc::ptr_eq(&code, &before) {
                state.progress.untried = None;
            }
            state.wait_for_next();
            self.save(store, &state);
        } else if state.nanoseconds >= state.next_save && state.tuner.is_waiting() {
            state.next_save = 2.0 * state.nanoseconds;
            self.save(store, &state);
        }
    }

    fn save(&self, store: Store, State { tuner, progress, .. }: &State) {
        let saved: Saved = (tuner.best.layout.variant.clone(), progress.clone(), tuner.waited_nanoseconds);
        store.write(PURPOSE, &self.class, &saved);
    }
}

/// A kernel goes on as it is when the tuner fails. The error is logged, and in the dev profile a bug fails the launch.
fn survive<T>(store: Store, result: Result<T, Error>) -> Option<T> {
    let error = match result {
        Ok(value) => return Some(value),
        Err(error) => error.during(format_args!("a trial of kernel '{}' is dropped", store.subject.kernel.name)),
    };
    (store.target.log)(&error);
    debug_assert!(!matches!(error, Error::Bug(_)), "{error}");
    None
}
