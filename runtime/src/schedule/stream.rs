//! A stream: commands that run one after another, each once the events that it waits for have ended.
//!
//! An in-order queue is one stream, and an out-of-order queue makes one for each command. Whichever thread finds a
//! stream's first command ready may run it: a worker, or an application thread that waits for it. A waiter never runs
//! what it does not wait for. Commands count from 1 in their stream; that number is a command's ticket.
//!
//! Invariant: a stream that holds commands is being driven, is submitted to the pool, or is registered with an
//! unfinished event that will wake it.

use std::collections::VecDeque;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, Weak};

use opencl_sys::CL_OUT_OF_RESOURCES;

use super::pool::pool;
use super::{Urgency, spin_until, unpoisoned};
use crate::core::command::{Command, Readiness};
use crate::core::event::Event;
use crate::error::{Error, Result, error};
use crate::process;

/// How many streams deep a waiter follows the events that hold it up, before it leaves them to the workers.
const HELP_DEPTH: u32 = 4;
/// An empty stream keeps room for this many commands.
const KEPT_CAPACITY: usize = 2048;

#[derive(Default)]
pub struct Stream {
    state: Mutex<State>,
    /// The ticket of the last command that has ended. Changed only under the lock.
    ended: AtomicU64,
    /// `ended`, as the pool's watcher last saw it.
    seen: AtomicU64,
    changed: Condvar,
}

#[derive(Default)]
struct State {
    commands: VecDeque<Command>,
    last_ticket: u64,
    /// While a thread runs a command: that command's event, if it has one.
    running: Option<Weak<Event>>,
    submitted: bool,
    /// The lowest ticket that a sleeping thread waits for.
    awaited: Option<u64>,
    /// A failure that no waiter has been told of.
    failure: Option<Error>,
    generation: u32,
}

type Guard<'a> = MutexGuard<'a, State>;

impl Stream {
    /// Adds a command and returns its ticket. With no `urgency`, the caller must go on to wait for it.
    pub fn push(self: &Arc<Self>, command: Command, urgency: Option<Urgency>) -> u64 {
        let mut state = self.lock();
        state.last_ticket += 1;
        let ticket = state.last_ticket;
        if let Some(event) = &command.event {
            event.set_ticket(ticket);
        }
        state.commands.push_back(command);
        if let Some(urgency) = urgency {
            self.offer(state, urgency);
        }
        ticket
    }

    pub fn last_ticket(&self) -> u64 {
        self.lock().last_ticket
    }

    /// Has the stream looked at now: an event that it waits for has ended, or someone is polling it.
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
        let ended = || self.ended.load(Ordering::Acquire) >= ticket;
        let mut state = self.lock();
        let mut may_spin = true;
        loop {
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
                state = unpoisoned(self.changed.wait(state));
            }
        }
        let failure = state.failure.take();
        self.leave(state);
        failure.map_or(Ok(()), Err)
    }

    /// Whether a command has ended since the last time this was asked.
    pub(super) fn has_moved(&self) -> bool {
        let ended = self.ended.load(Ordering::Relaxed);
        self.seen.swap(ended, Ordering::Relaxed) != ended
    }

    pub(super) fn drive_as_worker(self: &Arc<Self>) {
        let mut state = self.lock();
        state.submitted = false;
        drop(self.drive(state, u64::MAX));
    }

    /// Drives the stream, and the streams that hold it up. Returns when `ticket` has ended, or when another thread
    /// must act first and will then wake this stream's waiters.
    fn help<'a>(self: &'a Arc<Self>, mut state: Guard<'a>, ticket: u64, depth: u32) -> Guard<'a> {
        let mut tried: Option<Arc<Event>> = None;
        loop {
            let blocker;
            (state, blocker) = self.drive(state, ticket);
            let is_new = |event: &Arc<Event>| depth > 0 && !tried.as_ref().is_some_and(|old| Arc::ptr_eq(old, event));
            let Some(event) = blocker.filter(is_new) else { return state };
            drop(state);
            let (other, its_ticket) = event.place();
            other.leave(other.help(other.lock(), its_ticket, depth - 1));
            tried = Some(event);
            state = self.lock();
        }
    }

    /// Runs commands up to `ticket`, unless another thread is at it. Gives the event that stopped it, if one did.
    fn drive<'a>(self: &'a Arc<Self>, mut state: Guard<'a>, ticket: u64) -> (Guard<'a>, Option<Arc<Event>>) {
        while state.running.is_none() && self.ended.load(Ordering::Relaxed) < ticket {
            let Some(first) = state.commands.front_mut() else { break };
            let doomed = match first.prerequisites.check(self) {
                Readiness::Blocked(event) => return (state, Some(event)),
                Readiness::Doomed => true,
                Readiness::Ready => false,
            };
            let command = state.commands.pop_front().expect("it was just checked");
            state.running = Some(command.event.as_ref().map(Arc::downgrade).unwrap_or_default());
            drop(state);
            let result = command.run(doomed);
            state = self.lock();
            state.running = None;
            if let Err(error) = result {
                state.failure.get_or_insert(error);
            }
            self.end_one(&mut state);
        }
        if state.commands.is_empty() {
            state.commands.shrink_to(KEPT_CAPACITY);
        }
        (state, None)
    }

    /// Hands on whatever a waiter leaves behind.
    fn leave(self: &Arc<Self>, mut state: Guard) {
        if state.running.is_none() && !state.commands.is_empty() {
            self.wake_waiters(&mut state);
            let urgency = state.commands[0].work.urgency();
            self.offer(state, urgency);
        }
    }

    fn offer(self: &Arc<Self>, mut state: Guard, urgency: Urgency) {
        if state.running.is_some() || state.commands.is_empty() {
            return;
        }
        let submitted = std::mem::replace(&mut state.submitted, true);
        drop(state);
        if !submitted {
            pool().submit(Arc::clone(self), urgency);
        } else if urgency == Urgency::Now {
            pool().hurry();
        }
    }

    fn end_one(&self, state: &mut State) {
        let ticket = self.ended.fetch_add(1, Ordering::Release) + 1;
        if state.awaited.is_some_and(|awaited| awaited <= ticket) {
            self.wake_waiters(state);
        }
    }

    fn wake_waiters(&self, state: &mut State) {
        if state.awaited.take().is_some() {
            self.changed.notify_all();
        }
    }

    fn lock(&self) -> Guard<'_> {
        let state = unpoisoned(self.state.lock());
        if state.generation == process::generation() { state } else { self.adopt(state) }
    }

    /// In a forked child, forgets the parent's threads. A command that one of them was running fails.
    #[cold]
    fn adopt<'a>(&'a self, mut state: Guard<'a>) -> Guard<'a> {
        state.generation = process::generation();
        state.submitted = false;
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
