//! Decodes the counters into figures for each place in the source.
//!
//! Sections are timed. Within one, the time is shared out by the weight of the work that each place did there.

use rustc_hash::FxHashMap;

use super::{Table, Totals, UNTIMED, Work};
use crate::gen_ir::{FuncId, Loc};

/// What a gather or a scatter weighs for each of its lanes.
const LANE_WEIGHT: f64 = 1.5;

#[derive(Clone, Copy, Debug, Default)]
pub struct Figures {
    /// The nanoseconds of its own instructions, and of the functions that it calls.
    pub own: f64,
    pub in_calls: f64,
    /// The lanes that were active in its instructions, and all their lanes, by weight.
    pub active_lanes: f64,
    pub lanes: f64,
    pub gathers: f64,
    pub scatters: f64,
}

impl std::ops::AddAssign for Figures {
    fn add_assign(&mut self, other: Figures) {
        self.own += other.own;
        self.in_calls += other.in_calls;
        self.active_lanes += other.active_lanes;
        self.lanes += other.lanes;
        self.gathers += other.gathers;
        self.scatters += other.scatters;
    }
}

/// A block's work for one place, as often as it has run.
struct Done<'a> {
    work: &'a Work,
    function: FuncId,
    visits: f64,
    active_lanes: f64,
    /// Its weight in all visits, and then its ticks.
    cost: f64,
}

impl Totals {
    /// The places that have run, in SIMD threads of `width` lanes.
    pub fn decode(&self, table: &Table, width: u32) -> FxHashMap<Loc, Figures> {
        let (mut places, width) = (FxHashMap::<Loc, Figures>::default(), f64::from(width));
        let mut done = Vec::new();
        for (site, function, work) in table.blocks() {
            let Some(&[visits, active_lanes]) = self.counters.get(site).filter(|own| own[0] > 0.0) else { continue };
            let cost = |work: &Work| visits * f64::from(work.weight);
            done.extend(work.iter().map(|work| Done { work, function, visits, active_lanes, cost: cost(work) }));
        }
        let access_visits = sums(done.iter().filter(|it| it.work.accesses).map(|it| (it.work.loc, it.visits)));
        for it in done.iter_mut().filter(|it| it.work.accesses) {
            let [gathers, scatters] = self.counters[table.accesses[&it.work.loc] as usize];
            it.cost += (gathers + scatters) * LANE_WEIGHT * width * it.visits / access_visits[&it.work.loc];
            places.insert(it.work.loc, Figures { gathers, scatters, ..Figures::default() });
        }
        self.turn_into_ticks(&mut done);
        let tick = self.nanoseconds as f64 / done.iter().map(|it| it.cost).sum::<f64>();
        for (it, in_calls) in done.iter().zip(ticks_in_calls(&done)) {
            let weight = f64::from(it.work.weight);
            *places.entry(it.work.loc).or_default() += Figures {
                own: it.cost * tick,
                in_calls: in_calls * tick,
                active_lanes: weight * it.active_lanes,
                lanes: weight * it.visits * width,
                ..Figures::default()
            };
        }
        places
    }

    /// As far as its laps leave room for doubt, a section is taken to be as quick, for its weight, as the longest one.
    /// Code that is not timed is taken to be as quick as the quickest. If the clock has seen nothing, the weights stand.
    fn turn_into_ticks(&self, done: &mut [Done]) {
        let mut rates = sums(done.iter().map(|it| (it.work.section, it.cost)));
        rates.remove(&UNTIMED);
        let timings = rates.iter().map(|(&section, &weight)| (self.ticks(section as usize)[1], weight));
        let usual = timings.max_by(|a, b| a.0.total_cmp(&b.0)).map_or(0.0, |(ticks, weight)| ticks / weight);
        for (&section, weight) in &mut rates {
            let [fewest, most] = self.ticks(section as usize);
            *weight = usual.max(fewest / *weight).min(most / *weight);
        }
        if let Some(least) = rates.values().copied().filter(|&rate| rate > 0.0).reduce(f64::min) {
            done.iter_mut().for_each(|it| it.cost *= rates.get(&it.work.section).unwrap_or(&least));
        }
    }
}

/// A function's time goes to its calls by their number. Its sites come before those of its callers.
fn ticks_in_calls(done: &[Done]) -> Vec<f64> {
    let calls = sums(done.iter().filter_map(|it| Some((it.work.callee?, it.visits))));
    let mut whole = FxHashMap::<FuncId, f64>::default();
    let in_calls = |it: &Done| {
        let callee = it.work.callee.and_then(|callee| Some(whole.get(&callee)? * it.visits / calls[&callee]));
        *whole.entry(it.function).or_default() += it.cost + callee.unwrap_or(0.0);
        callee.unwrap_or(0.0)
    };
    done.iter().map(in_calls).collect()
}

fn sums<Key: std::hash::Hash + Eq>(terms: impl Iterator<Item = (Key, f64)>) -> FxHashMap<Key, f64> {
    let mut sums = FxHashMap::default();
    terms.for_each(|(key, term)| *sums.entry(key).or_default() += term);
    sums
}

#[cfg(test)]
mod tests {
    use super::super::{Counters, Site};
    use super::*;

    /// Two loops, of lines 1 and 2 and of line 3, and line 4 outside them. Sites 2 and 3 are their sections.
    fn table() -> Table {
        let block = |work: &[(u32, u32, f32)]| {
            let work = work.iter().map(|&(line, section, weight)| Work {
                loc: Loc { line, ..Loc::default() },
                section,
                weight,
                accesses: false,
                callee: None,
            });
            Site::Block { function: FuncId(0), work: work.collect() }
        };
        let blocks = [block(&[(1, 2, 1.0), (2, 2, 3.0)]), block(&[(3, 3, 1.0)]), block(&[(4, UNTIMED, 5.0)])];
        Table { sites: vec![Site::Section; 4].into_iter().chain(blocks).collect(), ..Table::default() }
    }

    /// Each loop is entered once and makes 10 trips, and a lap takes 50 ticks.
    fn row(first: u64, second: u64) -> [Counters; 7] {
        [[999, 3], [50, 1], [first + 50, 1], [second + 50, 1], [10, 40], [10, 10], [1, 4]]
    }

    fn shares(mut totals: Totals) -> Vec<(u32, f64, f64)> {
        totals.nanoseconds = 1000;
        let figures = totals.decode(&table(), 4).into_iter();
        let mut shares =
            Vec::from_iter(figures.map(|(loc, it)| (loc.line, it.own.round(), it.active_lanes / it.lanes)));
        shares.sort_by_key(|share| share.0);
        shares
    }

    const EXPECTED: [(u32, f64, f64); 4] = [(1, 200.0, 1.0), (2, 600.0, 1.0), (3, 133.0, 0.25), (4, 67.0, 1.0)];

    #[test]
    fn ticks_lose_the_laps_and_are_shared_by_weight() {
        let mut totals = Totals::default();
        totals.add_sample(&table(), &row(600, 100), 8.0, false);
        assert_eq!(shares(totals), EXPECTED);
    }

    #[test]
    fn a_short_section_has_the_benefit_of_one_more_lap() {
        // At the first loop's speed, the second would take 150 ticks.
        let second = |ticks| {
            let mut totals = Totals::default();
            totals.add_sample(&table(), &row(600, ticks), 1.0, false);
            let shares = shares(totals);
            (600.0 * shares[2].1 / (shares[0].1 + shares[1].1)).round()
        };
        assert_eq!([140, 150, 200, 210, 400].map(second), [140.0, 150.0, 150.0, 160.0, 350.0]);
    }

    #[test]
    fn warps_that_were_left_waiting_do_not_count() {
        let rows = [row(600, 5000), row(600, 100), row(600, 9000), row(7000, 2000)];
        let totals = Totals::of_warps(&table(), &rows.each_ref().map(|row| (&row[..], 0..2)));
        assert_eq!(shares(totals), EXPECTED);
    }

    #[test]
    fn the_first_warps_show_a_section_in_which_all_later_ones_wait() {
        let (first, later) = (row(600, 100), row(9000, 100));
        let with_first = |warps| shares(Totals::of_warps(&table(), &[(&first, warps), (&later, 2048..65536)]));
        assert_eq!(with_first(1023..1024), EXPECTED);
        assert_ne!(with_first(1024..1025), EXPECTED);
    }

    #[test]
    fn a_launch_without_samples_counts_by_its_size() {
        let mut sampled = Totals::of_warps(&table(), &[(&row(600, 100), 0..2)]);
        sampled.runs = 2;
        let mut totals = sampled.scaled_to(6, 0);
        totals.add(&sampled);
        assert_eq!((totals.runs, totals.samples, totals.counters[4]), (8, 1, [80.0, 320.0]));
        assert_eq!(shares(totals), EXPECTED);
    }
}
