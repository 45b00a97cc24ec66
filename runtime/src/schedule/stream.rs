//! A stream: commands that run one after another, each once the events that it waits for have ended.
//!
//! An in-order queue is one stream, and an out-of-order queue makes one for each command. Whichever thread finds a
//! stream's first command ready may run it: a worker, or an application thread that waits for it. A waiter never runs
//! what it does not wait for. A command that is sure to be very short, and finds its stream idle, runs on the thread
//! that enqueues it. Commands count from 1 in their stream; that number is a command's ticket.
//!
//! A command that only goes into a device's channel is started by the thread that enqueues it, and need not wait for
//! those ahead of it there, nor for events that the device can wait for. It ends after those events, when some thread
//! finds that its fence has passed. Any number may wait for that.
//!
//! A sub-device's commands are run by its own workers alone, so its waiters only wait.
//!
//! Invariant: a stream that holds commands is being driven, is submitted to the pool, is watched by a thread, or is
//! registered with an unfinished event that will wake it.

use std::collections::VecDeque;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Weak};

use cruller_sync::{Condvar, Mutex, MutexGuard};
use opencl_sys::{CL_OUT_OF_RESOURCES, cl_int};

use super::progress::{Progress, Readiness};
use crate::plain::error::{Error, Result, error};
use crate::process;
use crate::workers::polling::{Patience, poll_until};
use crate::workers::pool::{Source, Urgency, is_worker_of, pool_of, spin_until};
use crate::workers::units::Units;

/// How many streams deep a waiter follows the events that hold it up, before it leaves them to the workers.
const HELP_DEPTH: u32 = 4;
/// An empty stream keeps room for this many commands.
const KEPT_CAPACITY: usize = 2048;
/// The most commands in a channel. With many more, the CUDA driver would spin in the call that adds one.
const MOST_STARTED: usize = 256;
/// An enqueuing thread stops feeding the pipeline at this many commands, which keep the device busy until a worker
/// takes over.
const ENOUGH_STARTED: usize = 16;
/// The ticket that a worker passes, to run all of a stream's commands.
const ALL_TICKETS: u64 = u64::MAX;

/// What a stream needs to know of a command.
pub trait Command: Send + Sized + 'static {
    type Event: Event<Self>;

    fn event(&self) -> Option<&Arc<Self::Event>>;

    fn has_prerequisites(&self) -> bool;

    /// If an event holds it up, that event will wake `stream` when it ends.
    fn readiness(&mut self, stream: &Arc<Stream<Self>>) -> Readiness<Self::Event>;

    /// For a command that has started: an event that it must not end before, which will wake `stream`.
    fn unended_prerequisite(&mut self, stream: &Arc<Stream<Self>>) -> Option<Arc<Self::Event>>;

    fn urgency(&self) -> Urgency;

    /// Whether it only goes into a device's channel, and so may start before the commands ahead of it there have ended.
    fn only_starts(&self) -> bool;

    /// Does the work or gives it to the device, unless it is `doomed`. It `is_next` if all ahead of it have ended.
    fn start(&mut self, doomed: bool, is_next: bool) -> Progress;

    /// Ends the event. The progress must have no fence left to pass. Only the command's own failure is an error.
    /// `device_time` is when the last timed work ahead of this one ended.
    fn end(self, progress: Progress, device_time: &mut u64) -> Result;
}

/// What a stream needs to know of a command's event.
pub trait Event<C: Command>: Send + Sync {
    /// The command's stream, and its ticket there.
    fn place(&self) -> (&Arc<Stream<C>>, u64);

    fn set_ticket(&self, ticket: u64);

    /// Moves it on to `status`.
    fn advance(&self, status: cl_int);
}

pub struct Stream<C: Command> {
    /// Those of its sub-device, if it has one.
    units: Option<Units>,
    state: Mutex<State<C>>,
    /// The ticket of the last command that has ended. Changed only under the lock.
    ended: AtomicU64,
    /// `ended`, as the pool's watcher last saw it.
    seen: AtomicU64,
    changed: Condvar,
}

struct State<C: Command> {
    commands: VecDeque<C>,
    /// The commands that have started and not ended. They come ahead of `commands`.
    started: VecDeque<(C, Progress)>,
    /// How many threads are polling the fence of a started command.
    watchers: usize,
    /// When the last timed command ended on the device.
    device_time: u64,
    last_ticket: u64,
    /// While a thread starts or ends a command: that command's event, if it has one.
    running: Option<Weak<C::Event>>,
    submitted: bool,
    /// The lowest ticket that a sleeping thread waits for.
    awaited: Option<u64>,
    /// A failure that no waiter has been told of.
    failure: Option<Error>,
    generation: u32,
}

impl<C: Command> State<C> {
    /// How ready the first command is, if those ahead of it let it start.
    fn check_first(&mut self, stream: &Arc<Stream<C>>) -> Option<Readiness<C::Event>> {
        let (first, ahead) = (self.commands.front_mut()?, self.started.len());
        let may_start = ahead == 0 || ahead < MOST_STARTED && first.only_starts();
        let readiness = may_start.then(|| first.readiness(stream));
        readiness.filter(|readiness| ahead == 0 || matches!(readiness, Readiness::Ready))
    }

    fn is_idle(&self) -> bool {
        self.running.is_none() && self.commands.is_empty() && self.started.is_empty()
    }

    fn needs_a_thread(&self) -> bool {
        self.running.is_none() && (!self.commands.is_empty() || !self.started.is_empty() && self.watchers == 0)
    }
}

type Guard<'a, C> = MutexGuard<'a, State<C>>;

impl<C: Command> Default for Stream<C> {
    fn default() -> Self {
        let state = State {
            commands: VecDeque::new(),
            started: VecDeque::new(),
            watchers: 0,
            device_time: 0,
            last_ticket: 0,
            running: None,
            submitted: false,
            awaited: None,
            failure: None,
            generation: 0,
        };
        Self {
            units: None,
            state: Mutex::new(state),
            ended: AtomicU64::new(0),
            seen: AtomicU64::new(0),
            changed: Condvar::new(),
        }
    }
}

impl<C: Command> Source for Stream<C> {
    fn drive(self: Arc<Self>) {
        let mut state = self.lock();
        state.submitted = false;
        drop(self.run_up_to(state, ALL_TICKETS));
    }

    fn has_moved(&self) -> bool {
        let ended = self.ended.load(Ordering::Relaxed);
        self.seen.swap(ended, Ordering::Relaxed) != ended
    }

    fn is_empty(&mut self) -> bool {
        self.state.get_mut().is_idle()
    }
}

impl<C: Command> Stream<C> {
    pub fn on(units: Option<Units>) -> Arc<Self> {
        Arc::new(Self { units, ..Self::default() })
    }

    /// Adds a command and returns its ticket. With no `urgency`, the caller must go on to wait for it.
    pub fn push(self: &Arc<Self>, command: C, urgency: Option<Urgency>) -> u64 {
        let mut state = self.lock();
        state.last_ticket += 1;
        let ticket = state.last_ticket;
        if let Some(event) = command.event() {
            event.set_ticket(ticket);
        }
        if urgency == Some(Urgency::AtOnce) && state.is_idle() && !command.has_prerequisites() && self.units.is_none() {
            self.leave(self.start(state, command, false));
            return ticket;
        }
        let only_starts = command.only_starts();
        state.commands.push_back(command);
        match urgency {
            // Wake a worker only once several commands are queued behind the pipeline.
            Some(_) if only_starts && state.commands.len() == ENOUGH_STARTED => self.offer(state, Urgency::Now),
            Some(_) if only_starts => self.leave(self.feed_device(state)),
            Some(urgency) => self.offer(state, urgency),
            None => {}
        }
        ticket
    }

    fn feed_device<'a>(self: &'a Arc<Self>, mut state: Guard<'a, C>) -> Guard<'a, C> {
        while state.running.is_none()
            && state.started.len() < ENOUGH_STARTED
            && state.commands.front().is_some_and(C::only_starts)
            && let Some(Readiness::Ready) = state.check_first(self)
        {
            state = self.start_first(state, false);
        }
        state
    }

    /// Has a thread check the stream now, because an event that it waits for has ended or the application is polling
    /// it.
    pub fn wake(self: &Arc<Self>) {
        let mut state = self.lock();
        if state.running.is_none() {
            self.wake_waiters(&mut state);
        }
        self.offer(state, Urgency::Now);
    }

    /// Ends a stream that stands for a user event, whose ticket is 1.
    pub fn end_by_hand(&self) {
        self.end_one(&mut self.lock());
    }

    /// Returns when the command with `ticket` has ended, and runs what it can meanwhile. Fails if a command has failed
    /// by itself since the last wait.
    pub fn wait(self: &Arc<Self>, ticket: u64) -> Result {
        self.wait_locked(self.lock(), ticket)
    }

    /// The same, for all the commands that have been added so far.
    pub fn wait_for_all(self: &Arc<Self>) -> Result {
        let state = self.lock();
        let ticket = state.last_ticket;
        self.wait_locked(state, ticket)
    }

    fn wait_locked<'a>(self: &'a Arc<Self>, mut state: Guard<'a, C>, ticket: u64) -> Result {
        let ended = || self.ended.load(Ordering::Acquire) >= ticket;
        let mut may_spin = true;
        while !ended() {
            state = self.help(state, ticket, HELP_DEPTH);
            if ended() {
                break;
            }
            if state.running.is_some() && std::mem::take(&mut may_spin) {
                drop(state);
                spin_until(ended);
                state = self.lock();
            } else {
                state.awaited = Some(state.awaited.map_or(ticket, |other| other.min(ticket)));
                state = self.changed.wait(state);
            }
        }
        let failure = state.failure.take();
        self.leave(state);
        failure.map_or(Ok(()), Err)
    }

    /// Drives the stream, and the streams that hold it up. Returns when `ticket` has ended, or when another thread
    /// must act first and will then wake this stream's waiters.
    fn help<'a>(self: &'a Arc<Self>, mut state: Guard<'a, C>, ticket: u64, depth: u32) -> Guard<'a, C> {
        if self.units.is_some_and(|units| !is_worker_of(units)) {
            let was_needed = state.needs_a_thread();
            self.offer(state, Urgency::Now);
            // If no worker could be started, the commands are better run here than never.
            let is_served = !was_needed || pool_of(self.units).has_workers();
            state = self.lock();
            if is_served {
                return state;
            }
        }
        let mut tried: Option<Arc<C::Event>> = None;
        loop {
            let blocker;
            (state, blocker) = self.run_up_to(state, ticket);
            let is_new =
                |event: &Arc<C::Event>| depth > 0 && !tried.as_ref().is_some_and(|old| Arc::ptr_eq(old, event));
            let Some(event) = blocker.filter(is_new) else { return state };
            drop(state);
            let (other, its_ticket) = event.place();
            other.leave(other.help(other.lock(), its_ticket, depth - 1));
            tried = Some(event);
            state = self.lock();
        }
    }

    /// Runs commands up to `ticket`, unless another thread is running one. Gives the event that blocks the next
    /// command, if any.
    fn run_up_to<'a>(
        self: &'a Arc<Self>,
        mut state: Guard<'a, C>,
        ticket: u64,
    ) -> (Guard<'a, C>, Option<Arc<C::Event>>) {
        while state.running.is_none() && self.ended.load(Ordering::Relaxed) < ticket {
            let wanted = (ticket - self.ended.load(Ordering::Relaxed)) as usize;
            let readiness = if wanted > state.started.len() { state.check_first(self) } else { None };
            let blocker;
            (state, blocker) = match readiness {
                Some(Readiness::Blocked(event)) => (state, Some(event)),
                Some(Readiness::Doomed) => (self.start_first(state, true), None),
                Some(Readiness::Ready) => (self.start_first(state, false), None),
                None if state.started.is_empty() => break,
                // Another thread is polling the fence already, and a second would only contend for the driver.
                None if ticket == ALL_TICKETS && state.watchers > 0 => break,
                None if ticket == ALL_TICKETS => self.await_started(state, 1, Patience::Lazy),
                // Wait for at most half of a full pipeline, so that it is refilled before the device goes idle.
                None => self.await_started(state, wanted.min(MOST_STARTED / 2), Patience::Eager),
            };
            if blocker.is_some() {
                return (state, blocker);
            }
        }
        if state.commands.is_empty() {
            state.commands.shrink_to(KEPT_CAPACITY);
        }
        (state, None)
    }

    fn start_first<'a>(&'a self, mut state: Guard<'a, C>, doomed: bool) -> Guard<'a, C> {
        let command = state.commands.pop_front().expect("it was just checked");
        self.start(state, command, doomed)
    }

    fn start<'a>(&'a self, mut state: Guard<'a, C>, mut command: C, doomed: bool) -> Guard<'a, C> {
        state.running = Some(command.event().map(Arc::downgrade).unwrap_or_default());
        let is_next_to_end = state.started.is_empty();
        drop(state);
        let progress = command.start(doomed, is_next_to_end);
        if is_next_to_end && progress.fence().is_none() {
            return self.end(command, progress, 0);
        }
        let mut state = self.lock();
        state.running = None;
        state.started.push_back((command, progress));
        state
    }

    /// Waits until up to `count` of the started commands are done, and ends all that are. Gives the event that keeps
    /// the next from ending, if any.
    fn await_started<'a>(
        self: &'a Arc<Self>,
        mut state: Guard<'a, C>,
        count: usize,
        patience: Patience,
    ) -> (Guard<'a, C>, Option<Arc<C::Event>>) {
        if let Some(fence) = state.started.iter().take(count).rev().find_map(|(_, progress)| progress.fence().cloned())
        {
            state.watchers += 1;
            // Sleeping waiters see the end sooner by polling the fence themselves than by being woken after it.
            self.wake_waiters(&mut state);
            drop(state);
            // Each command finds out its own result as it ends.
            let _ = poll_until(patience, || fence.poll());
            drop(fence);
            state = self.lock();
            state.watchers -= 1;
        }
        // One query of a late fence can settle all earlier ones, which saves a driver call for each.
        if let Some(fence) = state.started.iter().nth_back(ENOUGH_STARTED).and_then(|(_, progress)| progress.fence()) {
            fence.poll();
        }
        let mut blocker = None;
        let mut is_done = |(command, progress): &mut (C, Progress)| {
            let has_passed = progress.fence().is_none_or(|fence| fence.poll().is_some());
            blocker = has_passed.then(|| command.unended_prerequisite(self)).flatten();
            has_passed && blocker.is_none()
        };
        while state.running.is_none()
            && let Some((command, progress)) = state.started.pop_front_if(&mut is_done)
        {
            state.running = Some(command.event().map(Arc::downgrade).unwrap_or_default());
            let device_time = state.device_time;
            drop(state);
            state = self.end(command, progress, device_time);
        }
        (state, blocker)
    }

    /// Ends the command that this thread is running.
    fn end(&self, command: C, progress: Progress, mut device_time: u64) -> Guard<'_, C> {
        let result = command.end(progress, &mut device_time);
        let mut state = self.lock();
        (state.running, state.device_time) = (None, device_time);
        if let Err(error) = result {
            state.failure.get_or_insert(error);
        }
        self.end_one(&mut state);
        state
    }

    /// Called when a thread stops driving the stream. Passes any remaining commands to other waiters and to the pool.
    fn leave(self: &Arc<Self>, mut state: Guard<C>) {
        if state.running.is_none() && !(state.commands.is_empty() && state.started.is_empty()) {
            self.wake_waiters(&mut state);
            let urgency = state.commands.front().map_or(Urgency::Soon, C::urgency);
            self.offer(state, urgency);
        }
    }

    fn offer(self: &Arc<Self>, mut state: Guard<C>, urgency: Urgency) {
        if !state.needs_a_thread() {
            return;
        }
        let submitted = std::mem::replace(&mut state.submitted, true);
        drop(state);
        if !submitted {
            pool_of(self.units).submit(Arc::clone(self) as _, urgency);
        } else if urgency == Urgency::Now {
            pool_of(self.units).hurry();
        }
    }

    fn end_one(&self, state: &mut State<C>) {
        let ticket = self.ended.fetch_add(1, Ordering::Release) + 1;
        if state.awaited.is_some_and(|awaited| awaited <= ticket) {
            self.wake_waiters(state);
        }
    }

    fn wake_waiters(&self, state: &mut State<C>) {
        if state.awaited.take().is_some() {
            self.changed.notify_all();
        }
    }

    fn lock(&self) -> Guard<'_, C> {
        let state = self.state.lock();
        if state.generation == process::generation() { state } else { self.adopt(state) }
    }

    /// In a forked child, forgets the parent's threads. A command that one of them was running fails.
    #[cold]
    fn adopt<'a>(&'a self, mut state: Guard<'a, C>) -> Guard<'a, C> {
        state.generation = process::generation();
        (state.submitted, state.watchers) = (false, 0);
        let Some(event) = state.running.clone() else { return state };
        drop(state);
        if let Some(event) = event.upgrade() {
            event.advance(CL_OUT_OF_RESOURCES);
        }
        let mut state = self.lock();
        state.running = None;
        state.failure = Some(error!(CL_OUT_OF_RESOURCES, "the process forked while a command was running"));
        self.end_one(&mut state);
        state
    }
}
