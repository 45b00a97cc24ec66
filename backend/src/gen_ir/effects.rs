//! What each operation does besides giving its results. Passes ask this table, which has no wildcard, so that a new
//! operation cannot be taken for a pure one by accident.

use super::{AtomicOp, Note, Op, Ordering, Scope, Special, SubGroupOp};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Effects {
    /// Its first operand is an address that it reads or writes.
    pub accesses: bool,
    pub reads_memory: bool,
    pub writes_memory: bool,
    /// It must happen although nothing uses its results, and in its place among others that must.
    pub stays: bool,
    /// Work-items of other groups may learn from it that this item's earlier accesses have been made.
    pub publishes: bool,
    /// It works across the active lanes of a sub-group.
    pub joins_lanes: bool,
    /// What it does depends on which work-item runs it, even with the same operands.
    pub reads_position: bool,
}

impl Op {
    pub fn effects(self) -> Effects {
        let none = Effects::default();
        let orders = Effects { reads_memory: true, writes_memory: true, stays: true, ..none };
        match self {
            Op::Unary(_) | Op::Binary(_) | Op::Ternary(_) | Op::Compare(_) | Op::Convert(_) | Op::Select => none,
            Op::Offset { .. } | Op::InSpace(_) | Op::Arg { .. } | Op::Base(_) => none,
            Op::Special(special) => Effects { reads_position: special != Special::HasFma, ..none },
            Op::Slot(_) => Effects { reads_position: true, ..none },
            Op::Load(flags) => Effects { accesses: true, reads_memory: true, stays: flags.volatile, ..none },
            Op::FilterOr => Effects { reads_memory: true, ..none },
            Op::Store(_) => Effects { accesses: true, writes_memory: true, stays: true, ..none },
            Op::Atomic(op, ordering) => Effects {
                accesses: true,
                reads_memory: op != AtomicOp::Store,
                writes_memory: op != AtomicOp::Load,
                publishes: ordering == Ordering::Sequential,
                ..orders
            },
            Op::Fence(scope) => Effects { publishes: scope == Scope::System, ..orders },
            Op::Barrier => orders,
            Op::Clock(_) | Op::Probe(..) => Effects { stays: true, ..none },
            Op::Note(note) => {
                Effects { stays: !matches!(note, Note::Object(_) | Note::Unset(_) | Note::Copied), ..none }
            }
            Op::SubGroup(SubGroupOp::Barrier) => Effects { joins_lanes: true, reads_position: true, ..orders },
            Op::SubGroup(SubGroupOp::Shuffle | SubGroupOp::Ballot | SubGroupOp::Reduce(_) | SubGroupOp::Scan(_)) => {
                Effects { joins_lanes: true, reads_position: true, ..none }
            }
            // It reads the strings of `%s`, and its record names the item.
            Op::Printf { .. } => Effects { reads_memory: true, stays: true, reads_position: true, ..none },
            // Whether it publishes or joins lanes is for the callee's own instructions to say.
            Op::Call(_) => Effects { reads_position: true, ..orders },
        }
    }

    /// Other instructions may move past a probe, and it counts towards no threshold.
    pub fn is_probe(self) -> bool {
        matches!(self, Op::Probe(..))
    }

    /// Whether the results depend on the operands and the work-item alone, so that the instruction may move, merge or go.
    pub fn is_pure(self) -> bool {
        Effects { reads_position: false, ..self.effects() } == Effects::default()
    }
}
