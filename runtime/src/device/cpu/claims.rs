//! Which running launches make atomic accesses to which buffers.
//!
//! A launch that has its buffers to itself, and runs on one thread, needs no locked instruction. Applications do count into
//! one buffer from several queues at once, so a launch that comes later waits for such a one.

use std::ops::Range;

use cruller_sync::{Condvar, Mutex};

use crate::process::PerProcess;

#[derive(Default)]
struct Claims {
    state: Mutex<State>,
    released: Condvar,
}

#[derive(Default)]
struct State {
    /// A row for each buffer of each claim.
    held: Vec<Held>,
    last_number: u64,
    waiters: usize,
}

struct Held {
    number: u64,
    buffer: Range<u64>,
    is_sole: bool,
}

/// Lasts until it is dropped.
pub struct Claim {
    claims: &'static Claims,
    number: u64,
    /// Whether no other launch has any of the buffers.
    pub is_sole: bool,
}

impl Claim {
    /// Waits while another launch is the sole user of any of the buffers.
    pub fn new(buffers: &[Range<u64>], wants_sole: bool) -> Claim {
        static CLAIMS: PerProcess<Claims> = PerProcess::new();
        let claims = CLAIMS.get();
        let meets = |held: &&Held| buffers.iter().any(|own| own.start < held.buffer.end && held.buffer.start < own.end);
        let mut state = claims.state.lock();
        state.waiters += 1;
        state = claims.released.wait_while(state, |state| state.held.iter().filter(meets).any(|held| held.is_sole));
        state.waiters -= 1;
        state.last_number += 1;
        let (number, is_sole) = (state.last_number, wants_sole && state.held.iter().find(meets).is_none());
        state.held.extend(buffers.iter().map(|buffer| Held { number, buffer: buffer.clone(), is_sole }));
        Claim { claims, number, is_sole }
    }
}

impl Drop for Claim {
    fn drop(&mut self) {
        let mut state = self.claims.state.lock();
        state.held.retain(|held| held.number != self.number);
        if self.is_sole && state.waiters > 0 {
            self.claims.released.notify_all();
        }
    }
}
