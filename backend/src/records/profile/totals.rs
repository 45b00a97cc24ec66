//! Adds samples up, into an estimate of the counters of all that has run.

use super::{Counters, EMPTY, Table};

/// The share of a section's work, in the warps that did it quickest, from which its speed on a GPU is taken.
const QUICKEST: f64 = 0.25;

/// For one variant of a kernel.
#[derive(Clone, Default)]
pub struct Totals {
    pub(super) counters: Vec<[f64; 2]>,
    /// The tasks or warps that have run, how many of them were samples, and the time that all took.
    pub runs: u64,
    pub samples: u64,
    pub nanoseconds: u64,
}

impl Totals {
    /// Adds a sample that stands for `weight` runs. The ticks of one that was `interrupted` count only once.
    pub fn add_sample(&mut self, table: &Table, row: &[Counters], weight: f64, interrupted: bool) {
        self.counters.resize(table.sites.len(), [0.0; 2]);
        for ((total, own), site) in self.counters.iter_mut().zip(row).zip(&table.sites) {
            let weight = if interrupted && matches!(site, super::Site::Section) { 1.0 } else { weight };
            *total = [total[0] + weight * own[0] as f64, total[1] + weight * own[1] as f64];
        }
        self.samples += 1;
    }

    pub fn add(&mut self, other: &Totals) {
        self.counters.resize(self.counters.len().max(other.counters.len()), [0.0; 2]);
        for (total, own) in self.counters.iter_mut().zip(&other.counters) {
            *total = [total[0] + own[0], total[1] + own[1]];
        }
        self.runs += other.runs;
        self.samples += other.samples;
        self.nanoseconds += other.nanoseconds;
    }

    /// Adds the sampled warps of one launch, each with its weight.
    ///
    /// A GPU may leave a warp waiting while it favours others, wherever that warp happens to be. So each section is
    /// taken to run at the speed that the quickest warps show for it.
    pub fn add_warps(&mut self, table: &Table, rows: &[(&[Counters], f64)]) {
        let mut launch = Totals::default();
        rows.iter().for_each(|&(row, weight)| launch.add_sample(table, row, weight, false));
        let laps = rows.iter().map(|(row, _)| row[EMPTY as usize].map(|count| count as f64));
        let lap = quickest_rate(laps.collect());
        let work = Vec::from_iter(rows.iter().map(|(row, _)| section_work(table, |site| row[site][0] as f64)));
        for section in table.sections().filter(|_| !rows.is_empty()) {
            let timing = |(&(row, weight), work): (&(&[Counters], f64), &Vec<f64>)| {
                let [ticks, entries] = row[section].map(|count| count as f64);
                [weight * (ticks - lap * entries).max(0.0), weight * work[section]]
            };
            let timings = Vec::from_iter(rows.iter().zip(&work).map(timing));
            let all_work: f64 = timings.iter().map(|[_, work]| work).sum();
            launch.counters[section] = [all_work * quickest_rate(timings), 0.0];
        }
        self.add(&launch);
    }

    /// A section's ticks, less those that its laps took.
    pub(super) fn ticks(&self, section: usize) -> f64 {
        let ([empty_ticks, laps], [ticks, entries]) = (self.counters[EMPTY as usize], self.counters[section]);
        (ticks - entries * empty_ticks / laps.max(1.0)).max(0.0)
    }
}

/// By site, the weight of all that each section has run.
fn section_work(table: &Table, visits: impl Fn(usize) -> f64) -> Vec<f64> {
    let mut sums = vec![0.0; table.sites.len()];
    for (site, _, work) in table.blocks() {
        work.iter().for_each(|work| sums[work.section as usize] += visits(site) * f64::from(work.weight));
    }
    sums
}

/// The ticks for a unit of work, in the quickest of these pairs of ticks and work.
fn quickest_rate(mut timings: Vec<[f64; 2]>) -> f64 {
    timings.retain(|&[_, work]| work > 0.0);
    timings.sort_by(|a, b| (a[0] / a[1]).total_cmp(&(b[0] / b[1])));
    let wanted = QUICKEST * timings.iter().map(|[_, work]| work).sum::<f64>();
    let add = |[ticks, work]: [f64; 2], own: &[f64; 2]| match work < wanted {
        true => [ticks + own[0], work + own[1]],
        false => [ticks, work],
    };
    let [ticks, work] = timings.iter().fold([0.0; 2], add);
    if work > 0.0 { ticks / work } else { 0.0 }
}
