//! Which object a pointer points into, as far as that tells accesses apart.

use super::cfg::Cfg;
use super::roots::Roots;
use crate::gen_ir::{Definitions, Function, Op, Region, SlotId, Space, Type, Value};

/// Accesses with different origins do not overlap, unless one is `Unknown`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Origin {
    Slot(SlotId),
    Region(Region),
    /// The buffer argument at this offset.
    Buffer(u32),
    Unknown,
}

impl Origin {
    /// Whether a pointer of this origin and type is to local or private memory.
    pub fn is_owned(self, pointer: Type) -> bool {
        matches!(self, Origin::Slot(_) | Origin::Region(Region::Local)) || pointer.space() == Some(Space::Private)
    }

    pub fn may_overlap(self, other: Origin) -> bool {
        self == other || self == Origin::Unknown || other == Origin::Unknown
    }
}

/// The origin of each value that is a pointer. `buffers` are the offsets of the arguments that overlap no other.
pub fn origins(function: &Function, cfg: &Cfg, definitions: &Definitions, buffers: &[u32]) -> Vec<Origin> {
    let roots = Roots::new(function, cfg, |_| false);
    let origin = |value| match definitions.inst(function, roots.of(value)).map(|inst| inst.op) {
        Some(Op::Slot(slot)) => Origin::Slot(slot),
        Some(Op::Base(region)) => Origin::Region(region),
        Some(Op::Arg { offset }) if buffers.contains(&offset) => Origin::Buffer(offset),
        _ if function.ty(value).space() == Some(Space::Local) => Origin::Region(Region::Local),
        _ => Origin::Unknown,
    };
    (0..function.value_count()).map(Value::new).map(origin).collect()
}
