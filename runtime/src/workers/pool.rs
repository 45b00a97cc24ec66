//! The worker threads. They run streams that nobody waits for, and help with work that one thread has opened to others.
//!
//! Waking a thread costs more than a small launch. So for a few milliseconds after any work, one idle worker, the
//! watcher, polls for work at every tick, and small work wakes no thread. After that, all workers sleep until they are
//! signalled.
//!
//! No thread wakes more than a few others, and each helper of a job wakes the next ones. So a job that ends soon leaves most
//! of a large machine's workers asleep.
//!
//! A sub-device's units have a pool of their own, whose workers stay on those units' CPUs. It lasts as long as the process,
//! and serves each sub-device with the same units.
//!
//! Invariant: while a stream is ready or a job is open, a worker is watching or has been signalled, or all are busy.

use std::cell::Cell;
use std::collections::VecDeque;
use std::ptr::NonNull;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use cruller_sync::{Condvar, Mutex, MutexGuard};

use super::chunks;
use super::units::Units;
use crate::plain::error::{Error, Result, contain};
use crate::process::{self, Cpus, PerProcess, now};

const TICK: Duration = Duration::from_micros(250);
const TICKS_BEFORE_SLEEP: u32 = 24;
/// The most workers that one thread wakes or starts at a time.
const FAN_OUT: usize = 4;
/// The most workers that start in the place of those that stalled commands hold.
const MAX_STAND_INS: usize = 256;
/// How long a fork waits for running commands, which would fail in the child.
const FORK_PATIENCE: Duration = Duration::from_millis(20);

/// How soon a worker should look at new work.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Urgency {
    /// The work is sure to cost less than queuing it, so the enqueuing thread runs it if its stream is idle.
    AtOnce,
    /// The work costs less than waking a thread. A thread that waits for it will probably run it, and otherwise the
    /// watcher does at its next tick.
    Soon,
    Now,
}

/// A source of work that a worker can run with no help from its owner: a stream of commands.
pub trait Source: Send + Sync {
    /// Runs what is ready.
    fn drive(self: Arc<Self>);

    /// Whether some thread has got work done since the last time this was asked.
    fn has_moved(&self) -> bool;

    /// Whether it holds no work. The caller is its only owner.
    fn is_empty(&mut self) -> bool;
}

thread_local! {
    /// The units of the sub-device whose worker this thread is.
    static OWN_UNITS: Cell<Option<Units>> = const { Cell::new(None) };
}

/// How many threads share a command that this thread runs.
pub fn thread_count() -> usize {
    OWN_UNITS.get().unwrap_or_else(Units::all).count
}

/// Whether this thread is one of the workers of these units.
pub fn is_worker_of(units: Units) -> bool {
    OWN_UNITS.get() == Some(units)
}

/// Spins until `done`, but for no longer than sleeping and waking would take. Returns whether it is done.
pub fn spin_until(done: impl Fn() -> bool) -> bool {
    const NANOSECONDS: u64 = 40_000;
    if done() {
        return true;
    }
    // With one CPU, or more threads than CPUs, spinning only keeps the awaited thread from running.
    let has_room = thread_count() > 1 && Units::all().count <= Cpus::of_process().count();
    let deadline = if has_room { now() + NANOSECONDS } else { 0 };
    while now() < deadline {
        std::hint::spin_loop();
        if done() {
            return true;
        }
    }
    false
}

/// The pool that shares this thread's commands.
pub fn pool() -> &'static Pool {
    pool_of(OWN_UNITS.get())
}

/// The pool of a sub-device's units, or that of the whole device.
pub fn pool_of(units: Option<Units>) -> &'static Pool {
    let Pools { whole, parts } = POOLS.get();
    let Some(units) = units else { return whole };
    let mut parts = parts.lock();
    parts.iter().copied().find(|pool| pool.units() == Some(units)).unwrap_or_else(|| {
        let pool = &*Box::leak(Box::new(Pool { confinement: Some((units, units.cpus())), ..Pool::default() }));
        parts.push(pool);
        pool
    })
}

/// The whole device's pool, and then the others in the order in which they were made.
pub fn pools() -> Vec<&'static Pool> {
    let Pools { whole, parts } = POOLS.get();
    std::iter::once(whole).chain(parts.lock().iter().copied()).collect()
}

static POOLS: PerProcess<Pools> = PerProcess::new();

#[derive(Default)]
struct Pools {
    whole: Pool,
    parts: Mutex<Vec<&'static Pool>>,
}

#[derive(Default)]
pub struct Pool {
    confinement: Option<(Units, Cpus)>,
    state: Mutex<State>,
    /// Idle workers sleep here.
    called: Condvar,
    /// Signalled when a worker ends a piece of work, if `State::progress_waiters` is not 0.
    progressed: Condvar,
    /// Counts requests for workers. Those that spin instead of sleeping poll this.
    calls: AtomicUsize,
}

#[derive(Default)]
struct State {
    /// Streams that may have a command to run.
    ready: VecDeque<Arc<dyn Source>>,
    open: Vec<JobRef>,
    started: usize,
    sleeping: usize,
    spinning: usize,
    busy: usize,
    progress_waiters: usize,
    watched: bool,
    /// Threads that are inside `fork`. Workers start nothing meanwhile.
    forking: usize,
    /// Commands that wait for something outside the process.
    stalled: usize,
}

impl State {
    /// While every worker is busy, streams that their waiters have finished and released would pile up.
    fn forget_spent_streams(&mut self) {
        self.ready.retain_mut(|stream| !Arc::get_mut(stream).is_some_and(Source::is_empty));
        self.ready.reserve(self.ready.len());
    }

    /// A stalled command may hold as many workers as share a command.
    fn most_workers(&self, pool: &Pool) -> usize {
        let threads = pool.units().unwrap_or_else(Units::all).count;
        threads + (self.stalled * threads).min(MAX_STAND_INS.max(threads))
    }
}

/// Work that several threads enter at once. It lives on its owner's stack.
struct Job<'a> {
    body: &'a (dyn Fn() -> Result + Sync),
    most_helpers: usize,
    /// Changed only under the pool's lock.
    helpers: AtomicUsize,
    failure: Mutex<Option<Error>>,
}

#[derive(Clone, Copy, PartialEq)]
struct JobRef(NonNull<Job<'static>>);

// SAFETY: a `Job` is `Sync`.
unsafe impl Send for JobRef {}

impl JobRef {
    /// # Safety
    /// The job must be open, with the pool's lock held, or must count the caller among its helpers.
    unsafe fn get(&self) -> &Job<'_> {
        // SAFETY: the owner keeps the job until it is closed and has no helper.
        unsafe { self.0.as_ref() }
    }
}

type Guard = MutexGuard<'static, State>;

impl Pool {
    /// Makes sure that a worker will drive `stream`.
    pub fn submit(&'static self, stream: Arc<dyn Source>, urgency: Urgency) {
        let mut state = self.lock();
        if state.ready.len() == state.ready.capacity() {
            state.forget_spent_streams();
        }
        state.ready.push_back(stream);
        if urgency == Urgency::Now || !state.watched {
            self.call(&mut state, 1);
        }
    }

    /// Calls a worker for a stream that has been submitted already.
    pub fn hurry(&'static self) {
        self.call(&mut self.lock(), 1);
    }

    /// Runs `body` on this thread and on up to `threads - 1` workers, and returns when all have left it. `body` must
    /// return only when no work is left to begin.
    pub fn share(&'static self, threads: usize, urgency: Urgency, body: &(dyn Fn() -> Result + Sync)) -> Result {
        if threads <= 1 {
            return body();
        }
        let mut job = Job { body, most_helpers: threads - 1, helpers: AtomicUsize::new(0), failure: Mutex::new(None) };
        let reference = JobRef(NonNull::from(&job).cast());
        let mut state = self.lock();
        state.open.push(reference);
        match urgency {
            Urgency::Now => self.call(&mut state, job.most_helpers),
            _ if !state.watched => self.call(&mut state, 1),
            _ => {}
        }
        drop(state);

        let result = contain(body);

        self.lock().open.retain(|open| *open != reference);
        let has_no_helper = || job.helpers.load(Ordering::Acquire) == 0;
        if !spin_until(has_no_helper) {
            let mut state = self.lock();
            state.progress_waiters += 1;
            self.progressed.wait_while(state, |_| !has_no_helper()).progress_waiters -= 1;
        }
        result.and(job.failure.get_mut().take().map_or(Ok(()), Err))
    }

    /// Until the result is dropped, further workers may start in the place of those that the caller's command holds.
    pub fn stall(&'static self) -> Stall {
        let mut state = self.lock();
        state.stalled += 1;
        if !state.ready.is_empty() || !state.open.is_empty() {
            self.call(&mut state, 1);
        }
        Stall(self)
    }

    /// Before a fork: workers start nothing new, and have a moment to end what they are running.
    pub fn pause(&'static self) {
        let mut state = self.lock();
        state.forking += 1;
        state.progress_waiters += 1;
        self.progressed.wait_timeout_while(state, FORK_PATIENCE, |state| state.busy > 0).progress_waiters -= 1;
    }

    /// After a fork, in the parent. The child has a new pool.
    pub fn resume(&'static self) {
        self.lock().forking -= 1;
        self.called.notify_all();
    }

    pub fn has_workers(&'static self) -> bool {
        self.lock().started > 0
    }

    fn units(&self) -> Option<Units> {
        self.confinement.as_ref().map(|&(units, _)| units)
    }

    fn lock(&'static self) -> Guard {
        self.state.lock()
    }

    /// Wakes or starts up to `wanted` workers. Those that are spinning count as woken.
    fn call(&'static self, state: &mut State, wanted: usize) {
        self.calls.fetch_add(1, Ordering::Release);
        let wanted = wanted.saturating_sub(state.spinning).min(FAN_OUT);
        match wanted.min(state.sleeping) {
            0 => {}
            all if all == state.sleeping => self.called.notify_all(),
            some => (0..some).for_each(|_| self.called.notify_one()),
        }
        for _ in 0..wanted.saturating_sub(state.sleeping).min(state.most_workers(self).saturating_sub(state.started)) {
            // If no thread can be started, commands still run on the application threads that wait for them.
            // The application's own thread takes the place of the first unit.
            let number = state.started + 1;
            let started = match &self.confinement {
                Some((_, cpus)) => process::spawn_on(cpus, "cruller-worker", move || self.work(number)),
                None => process::spawn("cruller-worker", move || self.work(number)),
            };
            state.started += usize::from(started.is_ok());
        }
    }

    fn work(&'static self, number: usize) {
        let units = self.units().unwrap_or_else(Units::all);
        let place = number % units.count;
        OWN_UNITS.set(self.units());
        chunks::set_home(place, units.count);
        // The thread that started this one sets its CPUs too, under the lock.
        drop(self.lock());
        units.node_cpus(place).inspect(Cpus::confine_caller);
        let mut state = self.lock();
        let mut idle_ticks = 0;
        loop {
            // SAFETY: the job is open, and the lock is held.
            let has_room = |job: &&JobRef| unsafe { job.get() }.room() > 0;
            if state.forking > 0 {
                state = self.sleep(state);
            } else if let Some(&job) = state.open.iter().find(has_room) {
                state = self.linger(self.help(state, job));
                idle_ticks = 0;
            } else if let Some(stream) = state.ready.pop_front() {
                state = self.occupied(state, 0, move || stream.drive());
                idle_ticks = 0;
            } else if state.watched || idle_ticks >= TICKS_BEFORE_SLEEP {
                if state.started > state.most_workers(self) {
                    state.started -= 1;
                    return;
                }
                state = self.sleep(state);
                idle_ticks = 0;
            } else {
                state = self.watch(state);
                idle_ticks += 1;
            }
        }
    }

    /// Runs `work` with the lock released. First wakes `others` more workers, or at least one if other work is
    /// waiting.
    fn occupied(&'static self, mut state: Guard, others: usize, work: impl FnOnce()) -> Guard {
        let others = others.max(usize::from(!state.ready.is_empty() || state.open.len() > 1));
        if others > 0 {
            self.call(&mut state, others);
        }
        state.busy += 1;
        drop(state);
        work();
        let mut state = self.lock();
        state.busy -= 1;
        if state.progress_waiters > 0 {
            self.progressed.notify_all();
        }
        state
    }

    fn help(&'static self, state: Guard, reference: JobRef) -> Guard {
        // SAFETY: the job is open and the lock is held; from the next line on, this thread is one of its helpers.
        let job = unsafe { reference.get() };
        job.helpers.fetch_add(1, Ordering::Relaxed);
        // The job has lasted until this helper came, so it is worth more of them, even if its owner took it for small.
        let mut state = self.occupied(state, job.room(), || {
            if let Err(error) = contain(job.body) {
                *job.failure.lock() = Some(error);
            }
        });
        state.open.retain(|open| *open != reference);
        job.helpers.fetch_sub(1, Ordering::Release);
        state
    }

    /// Spins briefly after helping with a job, because the next shared launch often follows at once.
    fn linger(&'static self, mut state: Guard) -> Guard {
        if !state.open.is_empty() {
            return state;
        }
        let seen = self.calls.load(Ordering::Acquire);
        state.spinning += 1;
        drop(state);
        spin_until(|| self.calls.load(Ordering::Acquire) != seen);
        let mut state = self.lock();
        state.spinning -= 1;
        state
    }

    fn sleep(&self, mut state: Guard) -> Guard {
        state.sleeping += 1;
        state = self.called.wait(state);
        state.sleeping -= 1;
        state
    }

    /// Sleeps for a tick, and for further ticks while application threads are running all the ready streams themselves.
    fn watch(&self, mut state: Guard) -> Guard {
        let calls = self.calls.load(Ordering::Relaxed);
        state.sleeping += 1;
        state.watched = true;
        loop {
            state = self.called.wait_timeout(state, TICK);
            let is_needed = self.calls.load(Ordering::Relaxed) != calls || !state.open.is_empty();
            if is_needed || state.ready.is_empty() || !state.ready.iter().all(|stream| stream.has_moved()) {
                break;
            }
        }
        state.watched = false;
        state.sleeping -= 1;
        state
    }
}

impl Job<'_> {
    fn room(&self) -> usize {
        self.most_helpers - self.helpers.load(Ordering::Relaxed)
    }
}

pub struct Stall(&'static Pool);

impl Drop for Stall {
    fn drop(&mut self) {
        self.0.lock().stalled -= 1;
    }
}
