//! Adds samples up, into an estimate of the counters of all that has run.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::{Counters, EMPTY, Table};

/// The share of a section's work, in the warps that did it quickest, from which its speed on a GPU is taken.
const QUICKEST: f64 = 0.25;
/// A GPU starts at least about this many warps at once.
const FIRST_WARPS: u64 = 1024;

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

    /// Stands in for a launch that has no samples, and whose runs are taken to be like these.
    pub fn scaled_to(&self, runs: u64, nanoseconds: u64) -> Totals {
        let factor = runs as f64 / self.runs.max(1) as f64;
        let counters = self.counters.iter().map(|own| own.map(|count| count * factor)).collect();
        Totals { counters, runs, samples: 0, nanoseconds }
    }

    /// From the sampled warps of one launch, each with the warps that it stands for.
    ///
    /// A GPU favours its oldest warps, and leaves the others waiting wherever they happen to be. So each section is taken
    /// to run at the speed that the quickest warps show for it. In a large launch nearly all wait in their first
    /// sections, but not those that start it, so these are also rated by themselves.
    pub fn of_warps(table: &Table, rows: &[(&[Counters], Range<u64>)]) -> Totals {
        let (mut launch, count) = (Totals::default(), |warps: &Range<u64>| (warps.end - warps.start) as f64);
        rows.iter().for_each(|(row, warps)| launch.add_sample(table, row, count(warps), false));
        let lap =
            quickest_rate(rows.iter().map(|(row, _)| row[EMPTY as usize].map(|count| count as f64))).unwrap_or(0.0);
        for (section, blocks) in blocks_by_section(table).into_iter().filter(|_| !rows.is_empty()) {
            let timing = |row: &[Counters]| {
                let [ticks, entries] = row[section].map(|count| count as f64);
                let work: f64 = blocks.iter().map(|&(site, weight)| row[site][0] as f64 * weight).sum();
                [(ticks - lap * entries).max(0.0), work]
            };
            let all = rows.iter().map(|(row, warps)| timing(row).map(|own| own * count(warps)));
            let first = rows.iter().take_while(|(_, warps)| warps.end <= FIRST_WARPS).map(|(row, _)| timing(row));
            let rate = quickest_rate(all).into_iter().chain(quickest_rate(first)).reduce(f64::min).unwrap_or(0.0);
            let all_work: f64 = blocks.iter().map(|&(site, weight)| launch.counters[site][0] * weight).sum();
            let [ticks, entries] = &mut launch.counters[section];
            *ticks = all_work * rate + lap * *entries;
        }
        launch
    }

    /// The fewest and the most ticks that a section's own code may have taken.
    ///
    /// Its laps took at least what an empty section shows. They also keep its start and its end from overlapping the code
    /// around it, which may cost as much again.
    pub(super) fn ticks(&self, section: usize) -> [f64; 2] {
        let ([empty_ticks, laps], [ticks, entries]) = (self.counters[EMPTY as usize], self.counters[section]);
        [2.0, 1.0].map(|times| (ticks - times * entries * empty_ticks / laps.max(1.0)).max(0.0))
    }
}

/// For each section: the sites of its blocks, and the weight of what each does in it.
fn blocks_by_section(table: &Table) -> FxHashMap<usize, Vec<(usize, f64)>> {
    let mut all = FxHashMap::from_iter(table.sections().map(|section| (section, Vec::new())));
    for (site, _, work) in table.blocks() {
        for run in work.chunk_by(|a, b| a.section == b.section) {
            let weight = run.iter().map(|work| f64::from(work.weight)).sum();
            all.entry(run[0].section as usize).or_default().push((site, weight));
        }
    }
    all
}

/// The ticks for a unit of work, in the quickest of these pairs of ticks and work.
fn quickest_rate(timings: impl Iterator<Item = [f64; 2]>) -> Option<f64> {
    let mut rates = Vec::from_iter(timings.filter(|&[_, work]| work > 0.0).map(|[ticks, work]| [ticks / work, work]));
    rates.sort_unstable_by(|a, b| a[0].total_cmp(&b[0]));
    let wanted = QUICKEST * rates.iter().map(|[_, work]| work).sum::<f64>();
    let add = |[ticks, work]: [f64; 2], &[rate, own]: &[f64; 2]| match work < wanted {
        true => [ticks + rate * own, work + own],
        false => [ticks, work],
    };
    let [ticks, work] = rates.iter().fold([0.0; 2], add);
    (work > 0.0).then(|| ticks / work)
}
