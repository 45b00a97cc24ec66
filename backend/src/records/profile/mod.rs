//! The line profile: what the probes of a kernel count, and what that says of each source line.
//!
//! A *sample* is one run of probed code: a task on the CPU, a warp on a GPU. Its record is a row of two 64-bit counters
//! for each of the table's sites, which starts as zeros.

mod lines;
mod totals;

use rustc_hash::FxHashMap;

pub use self::lines::Figures;
pub use self::totals::Totals;
use crate::gen_ir::{FuncId, Loc};

/// The counters of one site.
pub type Counters = [u64; 2];

/// The section of code that is not timed. It is the current one when a sample starts.
pub const UNTIMED: u32 = 0;
/// A section with no code, whose time is the cost of a lap.
pub const EMPTY: u32 = 1;

/// The sites of a kernel and of the functions that it may call.
#[derive(Clone, Debug, Default)]
pub struct Table {
    pub sites: Vec<Site>,
    /// The site of each place that loads or stores.
    pub accesses: FxHashMap<Loc, u32>,
}

#[derive(Clone, Debug)]
pub enum Site {
    /// Code that is timed as a whole. Counts the clock's ticks, and how often it was entered.
    Section,
    /// Counts the visits of SIMD threads to a block, and their active lanes.
    Block { function: FuncId, work: Vec<Work> },
    /// Counts gathers and scatters.
    Access,
}

/// What a block does for one place in the source.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Work {
    pub loc: Loc,
    pub section: u32,
    /// A guess at its cycles.
    pub weight: f32,
    pub accesses: bool,
    /// The function that it calls, if that has sites of its own.
    pub callee: Option<FuncId>,
}

impl Table {
    pub fn add(&mut self, site: Site) -> u32 {
        self.sites.push(site);
        self.sites.len() as u32 - 1
    }

    /// The numbers of the sites that are sections.
    pub fn sections(&self) -> impl Iterator<Item = usize> {
        (0..self.sites.len()).filter(|&site| matches!(self.sites[site], Site::Section))
    }

    /// Each block's site, function and work.
    pub fn blocks(&self) -> impl Iterator<Item = (usize, FuncId, &[Work])> {
        self.sites.iter().enumerate().filter_map(|(number, site)| match site {
            Site::Block { function, work } => Some((number, *function, &work[..])),
            _ => None,
        })
    }
}
