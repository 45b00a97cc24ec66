//! Runs a kernel that has probes, and reads the rows of counters that `ptx::sampling` describes.

use std::sync::Arc;

use cruller_backend::ptx::sampling::{self, Strata};
use cruller_backend::records::profile::{Counters, Totals};
use cruller_sync::Mutex;

use super::channel::GpuChannel;
use super::memory::Block;
use crate::device::Allocation;
use crate::plain::error::Result;
use crate::process::now;

/// Moving the rows takes a good part of this long.
const SHORT_LAUNCH_NANOSECONDS: u64 = 500_000;
/// After this many short launches in a row, only one in this many has samples, and it stands for them all.
const SHORT_LAUNCHES: u32 = 16;

pub struct Sampler {
    rows: sampling::Sampler,
    totals: Arc<Mutex<Totals>>,
    short_launches: Mutex<u32>,
}

impl Sampler {
    pub fn new(rows: sampling::Sampler, totals: Arc<Mutex<Totals>>) -> Sampler {
        Sampler { rows, totals, short_launches: Mutex::default() }
    }

    /// `run` runs the launch to its end, with these parameters.
    pub fn run(&self, channel: &GpuChannel, strata: &Strata, run: impl FnOnce([u64; 2]) -> Result) -> Result {
        let launches = launches_to_stand_for(*self.short_launches.lock());
        let mut rows = vec![Counters::default(); if launches > 0 { strata.rows * self.rows.sites() } else { 0 }];
        let (host, size) = (rows.as_mut_ptr() as usize, size_of_val(&rows[..]));
        let block = (size > 0).then(|| Block::new(channel.context, size)).transpose()?;
        if let Some(block) = &block {
            // SAFETY: both have this size.
            unsafe { block.upload(0, host, size) }?;
        }
        let start = now();
        run([block.as_ref().map_or(0, |block| block.address() as u64), strata.shift])?;
        let mut totals = Totals::default();
        (totals.nanoseconds, totals.runs) = (now() - start, strata.warps);
        if let Some(block) = &block {
            // SAFETY: as above.
            unsafe { block.download(0, host, size) }?;
            self.rows.decode(&mut rows, strata, launches, &mut totals);
        }
        self.totals.lock().add(&totals);
        let mut short = self.short_launches.lock();
        *short = if totals.nanoseconds < SHORT_LAUNCH_NANOSECONDS { short.wrapping_add(1) } else { 0 };
        Ok(())
    }
}

/// For the launch that follows this many short ones. It has no samples if this is 0.
fn launches_to_stand_for(short_launches: u32) -> u32 {
    match short_launches {
        ..SHORT_LAUNCHES => 1,
        _ if (short_launches + 1).is_multiple_of(SHORT_LAUNCHES) => SHORT_LAUNCHES,
        _ => 0,
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn many_short_launches_share_their_samples() {
        assert_eq!([0, 15, 16, 30, 31, 32].map(super::launches_to_stand_for), [1, 1, 0, 0, 16, 0]);
    }
}
