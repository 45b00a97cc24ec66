//! Chooses the tasks that run a variant's probed code, for the line profile, and adds up what they count.
//!
//! Where probes cost little, every task is a sample. Otherwise the tasks are cut into strata, and one that is picked at
//! random from each stands for all of it.

use std::ops::Range;
use std::sync::Arc;
use std::time::Instant;

use cruller_sync::Mutex;

use super::jit::Loaded;
use crate::cpu::codegen::dispatch::Stopwatch;
use crate::cpu::compile::Layout;
use crate::records::profile::{Counters, Site, Table, Totals};

/// Until a variant has made this many laps, every task is a sample, so that the counts of small launches are exact.
const FREE_LAPS: u64 = 8192;
/// With this long between laps, their cost does not show.
const LONG_LAP_NANOSECONDS: u64 = 1000;
/// A stratum's other tasks take this many times as long as its sample.
const STRATUM_TO_SAMPLE: u64 = 6;
const STRATUM_TASKS: Range<u64> = 4..1024;
/// Strata are short enough for all tasks so far to make this many.
const FEWEST_STRATA: u64 = 32;
/// A sample that takes longer than this, and this many times as long as usual for each block, has been interrupted.
const INTERRUPTION: (u64, u64) = (100_000, 10);

pub struct Sampler {
    pub layout: Layout,
    pub loaded: Loaded,
    table: Table,
    pace: Mutex<Pace>,
    totals: Arc<Mutex<Totals>>,
}

/// What has run so far: as samples, and plainly.
#[derive(Clone, Copy, Default)]
struct Pace {
    samples: u64,
    sample_nanoseconds: u64,
    /// A sample's start counts as one.
    laps: u64,
    visits: u64,
    plain_tasks: u64,
    plain_nanoseconds: u64,
}

/// What a sample's probes write.
pub struct Record {
    pub stopwatch: Stopwatch,
    pub row: Vec<Counters>,
}

impl Pace {
    fn plus(self, other: Pace) -> Pace {
        Pace {
            samples: self.samples + other.samples,
            sample_nanoseconds: self.sample_nanoseconds + other.sample_nanoseconds,
            laps: self.laps + other.laps,
            visits: self.visits + other.visits,
            plain_tasks: self.plain_tasks + other.plain_tasks,
            plain_nanoseconds: self.plain_nanoseconds + other.plain_nanoseconds,
        }
    }

    /// The tasks in a stratum, in a plan that has `tasks`.
    fn stratum(self, tasks: u64) -> u64 {
        if self.laps < FREE_LAPS || self.sample_nanoseconds / self.laps >= LONG_LAP_NANOSECONDS {
            return 1;
        }
        let sample = self.sample_nanoseconds as f64 / self.samples as f64;
        let cost = sample * self.plain_tasks as f64 / self.plain_nanoseconds.max(1) as f64;
        let longest = tasks.saturating_add(self.samples + self.plain_tasks) / FEWEST_STRATA;
        ((STRATUM_TO_SAMPLE as f64 * cost) as u64).min(longest).clamp(STRATUM_TASKS.start, STRATUM_TASKS.end)
    }

    fn has_interrupted(self, sample: Pace) -> bool {
        let usual = self.sample_nanoseconds as f64 * sample.visits as f64 / self.visits.max(1) as f64;
        sample.sample_nanoseconds > INTERRUPTION.0.max(INTERRUPTION.1 * usual as u64)
    }
}

impl Sampler {
    pub fn new(layout: Layout, loaded: Loaded, table: &Table, totals: Arc<Mutex<Totals>>) -> Sampler {
        Sampler { layout, loaded, table: table.clone(), pace: Mutex::default(), totals }
    }

    /// Has `run` run some of a plan's `all` tasks, in order. It gets a record with each one that is a sample.
    ///
    /// A plan's first and last task are always samples, for themselves alone: kernels often give them work of their own.
    pub fn run(&self, mut tasks: Range<u64>, all: u64, mut run: impl FnMut(Range<u64>, Option<&mut Record>)) {
        let (before, mut own, mut totals) = (*self.pace.lock(), Pace::default(), Totals::default());
        let mut record = Record { stopwatch: Stopwatch::default(), row: Vec::new() };
        let mut last_look = Instant::now();
        let mut elapsed = || {
            let earlier = std::mem::replace(&mut last_look, Instant::now());
            (last_look - earlier).as_nanos() as u64
        };
        let mut random = fastrand::Rng::with_seed(tasks.start ^ before.sample_nanoseconds ^ before.plain_nanoseconds);
        while !tasks.is_empty() {
            let is_outer = tasks.start == 0 || tasks.start == all - 1;
            let length = if is_outer { 1 } else { before.plus(own).stratum(all) };
            let end = if is_outer { tasks.start + 1 } else { (tasks.start + length).min(tasks.end).min(all - 1) };
            let picked = (tasks.start + random.u64(..length)).min(end);
            for (part, is_sample) in
                [(tasks.start..picked, false), (picked..end.min(picked + 1), true), (picked + 1..end, false)]
            {
                if is_sample && !part.is_empty() {
                    record.stopwatch = Stopwatch::default();
                    record.row.clear();
                    record.row.resize(self.table.sites.len(), [0; 2]);
                    run(part, Some(&mut record));
                    let sample = Pace { sample_nanoseconds: elapsed(), ..self.pace_of(&record.row) };
                    let interrupted = length > 1 && before.plus(own).has_interrupted(sample);
                    totals.add_sample(&self.table, &record.row, length as f64, interrupted);
                    own = own.plus(if interrupted { Pace::default() } else { sample });
                    own.sample_nanoseconds += elapsed();
                } else if !part.is_empty() {
                    own.plain_tasks += part.end - part.start;
                    run(part, None);
                    own.plain_nanoseconds += elapsed();
                }
            }
            totals.runs += end - tasks.start;
            tasks.start = end;
        }
        totals.nanoseconds = own.sample_nanoseconds + own.plain_nanoseconds;
        self.totals.lock().add(&totals);
        let mut pace = self.pace.lock();
        *pace = pace.plus(own);
    }

    fn pace_of(&self, row: &[Counters]) -> Pace {
        let mut pace = Pace { samples: 1, laps: 1, ..Pace::default() };
        for (site, &[first, second]) in self.table.sites.iter().zip(row) {
            match site {
                Site::Section => pace.laps += second,
                Site::Block { .. } => pace.visits += first,
                Site::Access => {}
            }
        }
        pace
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn strata_change_at_their_thresholds() {
        let pace = |laps, lap_nanoseconds: u64, plain_tasks| Pace {
            samples: 100,
            sample_nanoseconds: laps * lap_nanoseconds,
            laps,
            visits: 1000,
            plain_tasks,
            plain_nanoseconds: 8192 * plain_tasks,
        };
        assert_eq!([8191, 8192].map(|laps| pace(laps, 500, 0).stratum(1 << 20)), [1, 4]);
        assert_eq!([999, 1000].map(|lap| pace(8192, lap, 0).stratum(1 << 20)), [4, 1]);
        assert_eq!([1 << 20, 520].map(|tasks| pace(8192, 500, 20).stratum(tasks)), [30, 20]);
        assert_eq!(pace(1 << 30, 500, 20).stratum(1 << 20), 1024);
        let sample = |sample_nanoseconds, visits| Pace { sample_nanoseconds, visits, ..Pace::default() };
        let samples = [sample(100_000, 1), sample(100_001, 1), sample(200_000, 20), sample(200_001, 20)];
        assert_eq!(samples.map(|sample| pace(1000, 1000, 0).has_interrupted(sample)), [false, true, false, true]);
    }
}
