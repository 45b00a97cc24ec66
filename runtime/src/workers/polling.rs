//! Waiting for a device that has to be asked whether it is done.

use std::time::Duration;

use crate::process::now;

/// An eager wait spins for this long, because waking from a sleep would add a noticeable share to a shorter wait.
const SPIN_NANOSECONDS: u64 = 2_000_000;
/// A sleep lasts this fraction of the wait so far, within these bounds.
const SLEEP_FRACTION: u64 = 64;
const SHORTEST_SLEEP_NANOSECONDS: u64 = 30_000;
const LONGEST_SLEEP_NANOSECONDS: u64 = 1_000_000;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Patience {
    /// The application is waiting, so spin at first.
    Eager,
    Lazy,
}

/// Calls `poll` until it gives something.
pub fn poll_until<T>(patience: Patience, mut poll: impl FnMut() -> Option<T>) -> T {
    let start = now();
    loop {
        if let Some(answer) = poll() {
            return answer;
        }
        let waited = now() - start;
        if patience == Patience::Eager && waited < SPIN_NANOSECONDS {
            std::hint::spin_loop();
        } else {
            let pause = (waited / SLEEP_FRACTION).clamp(SHORTEST_SLEEP_NANOSECONDS, LONGEST_SLEEP_NANOSECONDS);
            std::thread::sleep(Duration::from_nanos(pause));
        }
    }
}
