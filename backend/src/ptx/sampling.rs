//! The warps of a launch that are samples for the line profile, and what their rows of counters say.
//!
//! A kernel with probes holds its code twice, with and without them. It takes two more parameters after its textures:
//! the address of the rows, or zero for no samples, and a shift. A grid's warps are cut into strata, and one warp of
//! each has that stratum's row. Their lengths are 1, 1, 2, 4 and so on up to `1 << shift`, so that a launch of any size
//! has samples among its first warps.

use std::iter::successors;
use std::ops::Range;

use super::{Grid, WARP_SIZE};
use crate::cpu::scattered_accesses;
use crate::gen_ir::{Op, Probe};
use crate::records::profile::{Counters, Table, Totals};
use crate::unit::{Kernel, Unit};

/// The parameters.
pub(super) const WORDS: usize = 2;
/// The shared memory that probes take in each block: two words for each warp.
pub const STOPWATCH_BYTES: u64 = 512;
/// Scatters the picks, so that they do not fall on the same warp of each block.
pub(super) const PICK_FACTOR: u32 = 0x9e37_79b9;
const MOST_STRATA: u64 = 256;
/// Every warp works out its number, so that is done in 32 bits. Past this many, warps share the rows of earlier ones.
const MOST_NUMBERS: u64 = 1 << 32;

/// How one kernel's rows are read.
pub struct Sampler {
    table: Table,
    /// For each gather and scatter: the site of its block, its own site, and whether it stores.
    scattered: Vec<(u32, u32, bool)>,
}

/// The strata of one launch.
pub struct Strata {
    pub shift: u64,
    pub rows: usize,
    pub warps: u64,
}

impl Strata {
    pub fn of(grids: impl Iterator<Item = Grid>) -> Strata {
        let product = |sizes: [u32; 3]| sizes.into_iter().map(u64::from).product::<u64>();
        let warps =
            grids.map(|grid| product(grid.blocks).saturating_mul(product(grid.threads).div_ceil(WARP_SIZE.into())));
        let (warps, most) =
            warps.fold((0_u64, 1), |(all, most), own| (all.saturating_add(own), own.clamp(most, MOST_NUMBERS)));
        let length = most.div_ceil(MOST_STRATA).next_power_of_two();
        let shift = length.ilog2().into();
        Strata { shift, rows: (shift + most.div_ceil(length)) as usize, warps }
    }

    /// The warps of each row's stratum.
    fn ranges(&self) -> impl Iterator<Item = Range<u64>> {
        successors(Some(0..1), |last| Some(last.end..last.end + last.end.min(1 << self.shift))).take(self.rows)
    }
}

impl Sampler {
    pub(super) fn new(unit: &Unit, kernel: &Kernel) -> Option<Sampler> {
        let (table, mut scattered) = (unit.profiles.get(&kernel.function)?.clone(), Vec::new());
        scattered_accesses(unit, kernel, WARP_SIZE, |block, access| {
            let counter = block.insts.iter().find_map(|inst| match inst.op {
                Op::Probe(Probe::Visit | Probe::Hold | Probe::Trip, site) => Some(site),
                _ => None,
            });
            let sites = counter.zip(table.accesses.get(&access.loc));
            scattered.extend(sites.map(|(block, &own)| (block, own, matches!(access.op, Op::Store(_)))));
        });
        Some(Sampler { table, scattered })
    }

    pub fn table(&self) -> &Table {
        &self.table
    }

    pub fn sites(&self) -> usize {
        self.table.sites.len()
    }

    /// The counters of a whole launch, from its rows.
    pub fn decode(&self, rows: &mut [Counters], strata: &Strata) -> Totals {
        for row in rows.chunks_mut(self.sites()) {
            for &(block, own, stores) in &self.scattered {
                row[own as usize][usize::from(stores)] += row[block as usize][0];
            }
        }
        let used =
            rows.chunks(self.sites()).zip(strata.ranges()).filter(|(row, _)| row.iter().any(|own| *own != [0; 2]));
        Totals::of_warps(&self.table, &Vec::from_iter(used))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ptx::Dispatch;

    #[test]
    fn every_warp_is_a_sample_up_to_the_threshold() {
        let strata = |blocks| {
            let grids = [blocks, 1].map(|blocks| Grid {
                blocks: [blocks, 1, 1],
                threads: [33, 1, 1],
                dispatch: Dispatch::default(),
            });
            let Strata { shift, rows, warps } = Strata::of(grids.into_iter());
            (shift, rows, warps)
        };
        assert_eq!([1, 128, 129].map(strata), [(0, 2, 4), (0, 256, 258), (1, 130, 260)]);
    }

    #[test]
    fn strata_start_short_and_cover_the_grid() {
        let grid = Grid { blocks: [2000, 1, 1], threads: [32, 1, 1], dispatch: Dispatch::default() };
        let ranges = Vec::from_iter(Strata::of([grid].into_iter()).ranges());
        assert_eq!(ranges[..6], [0..1, 1..2, 2..4, 4..8, 8..16, 16..24]);
        assert_eq!(ranges.last(), Some(&(1992..2000)));
    }
}
