//! A variant: all that one compilation of a kernel assumes about its launches.

use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use crate::gen_ir::Type;

/// Which work-items share a SIMD thread.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Lanes {
    /// Neighbours in one dimension of a work-group.
    Along(u8),
    /// Neighbours in one dimension of the whole range, for a kernel whose work-groups do not matter. The code runs
    /// tiles one SIMD thread wide in their place.
    Across(u8),
    /// Consecutive linear local ids.
    Linear,
}

impl Lanes {
    pub fn axis(self) -> Option<usize> {
        match self {
            Lanes::Along(axis) | Lanes::Across(axis) => Some(axis.into()),
            Lanes::Linear => None,
        }
    }

    /// The dimension in which one call of the code runs several groups or tiles.
    pub fn run_axis(self) -> usize {
        if let Lanes::Across(axis) = self { axis.into() } else { 0 }
    }
}

/// What holds for a launch, however its work-items are laid out in lanes.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Assumptions {
    /// The size of every work-group.
    pub group_size: Option<[u32; 3]>,
    /// The dimensions in which the global size is 1.
    pub unit: [bool; 3],
    pub zero_offset: bool,
    /// Every address is within 2 GiB of the pointer that it derives from.
    pub narrow: bool,
    /// No two buffer arguments overlap.
    pub disjoint: bool,
    /// The most local memory that a group has.
    pub local_bytes: Option<u32>,
    /// The offsets and values of 32-bit pushed constants that are compiled in.
    pub pinned: SmallVec<[(u32, u32); 8]>,
    /// Nobody reads what the kernel prints.
    pub silent: bool,
    /// The launch is a sample for the line profile, so the code keeps its probes.
    pub probed: bool,
}

impl Assumptions {
    pub fn pinned_arg(&self, offset: u32, ty: Type) -> Option<u64> {
        let word = |offset| self.pinned.iter().find(|(at, _)| *at == offset).map(|&(_, value)| u64::from(value));
        match ty {
            Type::I32 => word(offset),
            Type::I64 => Some(word(offset)? | word(offset + 4)? << 32),
            _ => None,
        }
    }
}

/// The ways of compiling a kernel that pay only for some kernels, or only on some data.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Plans {
    /// Unrolls loops in which each item walks along its own row.
    pub walks: bool,
    /// Loops that take far steps through memory ask for it some rounds ahead.
    pub prefetches: bool,
    /// With one lane, runs both arms of short branches on loaded data.
    pub flat: bool,
    /// With a few lanes, keeps explicit vectors whole, with those of all lanes in one register.
    pub packed: bool,
    /// Runs on one thread, so that atomic updates of buffers need no lock.
    pub solo: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Variant {
    pub width: u32,
    pub lanes: Lanes,
    /// Whether a SIMD thread may start with inactive lanes.
    pub ragged: bool,
    /// Whether lane 0's global id along the lanes' axis is a multiple of the width.
    pub aligned: bool,
    pub plans: Plans,
    /// Whether the rows of the range have only a few SIMD threads each.
    pub short_rows: bool,
    pub assumed: Assumptions,
}

impl Variant {
    /// Lanes along dimension 0 of a work-group, with no plan and nothing assumed.
    pub fn plain(width: u32) -> Variant {
        Variant {
            width,
            lanes: Lanes::Along(0),
            ragged: false,
            aligned: false,
            plans: Plans::default(),
            short_rows: false,
            assumed: Assumptions::default(),
        }
    }

    /// The variant for a function that is called for one lane at a time.
    pub fn one_lane(&self) -> Variant {
        Variant { width: 1, ragged: false, ..self.with(Plans { walks: false, packed: false, ..self.plans }) }
    }

    pub fn with(&self, plans: Plans) -> Variant {
        Variant { plans, ..self.clone() }
    }

    /// Whether the source's vectors are found again, as bundles.
    pub fn has_bundles(&self) -> bool {
        self.width == 1 || self.plans.packed
    }

    /// The number of items in one dimension of each group or tile, where it is known.
    pub fn extent(&self, dimension: usize) -> Option<u64> {
        match self.lanes {
            _ if self.assumed.unit[dimension] => Some(1),
            Lanes::Across(axis) => (usize::from(axis) == dimension && !self.ragged).then_some(self.width.into()),
            _ => self.assumed.group_size.map(|size| size[dimension].into()),
        }
    }
}

impl std::fmt::Display for Variant {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "width {}, ", self.width)?;
        match self.lanes {
            Lanes::Along(axis) => write!(f, "lanes along dimension {axis} of a work-group"),
            Lanes::Across(axis) => write!(f, "lanes along dimension {axis} of the range"),
            Lanes::Linear => write!(f, "lanes by linear local id"),
        }?;
        let plans = [
            (self.plans.walks, "several steps along each item's row at once"),
            (self.plans.prefetches, "prefetching"),
            (self.plans.flat, "short branches flattened"),
            (self.plans.packed, "the items' vectors side by side"),
            (self.plans.solo, "on one thread with no locks"),
        ];
        plans.iter().filter(|(is_on, _)| *is_on).try_for_each(|(_, plan)| write!(f, ", {plan}"))
    }
}
