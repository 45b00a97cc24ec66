//! Runs a kernel that has probes, and reads the rows of counters that `ptx::sampling` describes.
//!
//! Fetching and decoding the rows can take longer than a short launch. So such launches take turns to have samples,
//! and the others are taken to be like the last that had.

use std::sync::Arc;

use cruller_backend::ptx::sampling::{self, Strata};
use cruller_backend::records::profile::{Counters, Totals};
use cruller_sync::Mutex;

use super::channel::GpuChannel;
use super::memory::{Block, transfer};
use crate::device::Allocation;
use crate::plain::error::Result;
use crate::process::now;

/// This many launches have samples whatever that costs.
const FIRST_LAUNCHES: u32 = 4;
/// Later, the kernel must have run for this many times as long as the last rows took to read.
const RUNNING_PER_READING: u64 = 8;

pub struct Sampler {
    rows: sampling::Sampler,
    totals: Arc<Mutex<Totals>>,
    history: Mutex<History>,
}

#[derive(Default)]
struct History {
    sampled_launches: u32,
    /// The last launch that had samples.
    last: Totals,
    /// The nanoseconds that the kernel is to run before the next.
    pause: u64,
}

impl History {
    /// A launch that is far larger than the last sampled one may be unlike it, and may be the only one that matters.
    fn wants_samples(&self, warps: u64) -> bool {
        self.sampled_launches < FIRST_LAUNCHES || self.pause == 0 || warps / 2 > self.last.runs
    }

    fn note_sampled(&mut self, launch: Totals, reading_time: u64) {
        self.sampled_launches = self.sampled_launches.saturating_add(1);
        self.pause = (RUNNING_PER_READING * reading_time).saturating_sub(launch.nanoseconds);
        self.last = launch;
    }

    /// Gives the estimate of the launch's counters.
    fn note_unsampled(&mut self, warps: u64, nanoseconds: u64) -> Totals {
        self.pause = self.pause.saturating_sub(nanoseconds);
        self.last.scaled_to(warps, nanoseconds)
    }
}

impl Sampler {
    pub fn new(rows: sampling::Sampler, totals: Arc<Mutex<Totals>>) -> Sampler {
        Sampler { rows, totals, history: Mutex::default() }
    }

    /// `run` runs the launch to its end, with these parameters.
    pub fn run(&self, channel: &GpuChannel, strata: &Strata, run: impl FnOnce([u64; 2]) -> Result) -> Result {
        let timed = |rows: usize| {
            let start = now();
            run([rows as u64, strata.shift]).map(|()| now() - start)
        };
        if !self.history.lock().wants_samples(strata.warps) {
            let nanoseconds = timed(0)?;
            let launch = self.history.lock().note_unsampled(strata.warps, nanoseconds);
            self.totals.lock().add(&launch);
            return Ok(());
        }
        let (start, counters) = (now(), strata.rows * self.rows.sites());
        let size = counters * size_of::<Counters>();
        let block = Block::new(channel.context, size)?;
        block.clear(channel)?;
        let nanoseconds = timed(block.address())?;
        let mut rows = vec![Counters::default(); counters];
        // SAFETY: both have this size.
        unsafe { transfer::download(channel, block.address(), rows.as_mut_ptr() as usize, size) }?;
        let mut launch = self.rows.decode(&mut rows, strata);
        (launch.nanoseconds, launch.runs) = (nanoseconds, strata.warps);
        self.totals.lock().add(&launch);
        self.history.lock().note_sampled(launch, now() - start - nanoseconds);
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The launches that have samples, where rows take 100 ns to read. Each is given as its warps and its nanoseconds.
    fn sampled(launches: &[(u64, u64)]) -> Vec<usize> {
        let mut history = History::default();
        let has_samples = |&index: &usize| {
            let ((warps, nanoseconds), mut launch) = (launches[index], Totals::default());
            (launch.runs, launch.nanoseconds) = (warps, nanoseconds);
            let wanted = history.wants_samples(warps);
            match wanted {
                true => history.note_sampled(launch, 100),
                false => _ = history.note_unsampled(warps, nanoseconds),
            }
            wanted
        };
        (0..launches.len()).filter(has_samples).collect()
    }

    #[test]
    fn short_launches_take_turns() {
        assert_eq!(sampled(&[(64, 800); 7]), [0, 1, 2, 3, 4, 5, 6]);
        assert_eq!(sampled(&[(64, 799); 7]), [0, 1, 2, 3, 5]);
        assert_eq!(sampled(&[(64, 100); 20]), [0, 1, 2, 3, 11, 19]);
    }

    #[test]
    fn a_far_larger_launch_does_not_wait_its_turn() {
        assert_eq!(sampled(&[64, 64, 64, 64, 129, 130, 64].map(|warps| (warps, 1))), [0, 1, 2, 3, 5]);
    }
}
