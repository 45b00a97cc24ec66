//! When a command runs, and on which thread.

pub mod callbacks;
pub mod chunks;
mod polling;
pub mod pool;
pub mod stream;

pub use self::polling::{Patience, poll_until};
use crate::process::now;

/// How soon a worker should look at new work.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Urgency {
    /// The work is sure to cost less than queuing it. If nothing holds it up, the thread that brings it runs it.
    AtOnce,
    /// The work costs less than waking a thread. A waiter will probably run it; otherwise the watcher does.
    Soon,
    Now,
}

/// Spins until `done`, but for no longer than sleeping and waking would take. Returns whether it is done.
fn spin_until(done: impl Fn() -> bool) -> bool {
    const NANOSECONDS: u64 = 40_000;
    if done() {
        return true;
    }
    // With one CPU, spinning only keeps the awaited thread from running.
    let deadline = if pool::thread_count() > 1 { now() + NANOSECONDS } else { 0 };
    while now() < deadline {
        std::hint::spin_loop();
        if done() {
            return true;
        }
    }
    false
}
