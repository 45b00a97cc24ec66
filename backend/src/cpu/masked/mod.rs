//! Masked code: the IR between Gen IR and LLVM IR, in which every branch is taken by the whole SIMD thread.
//!
//! Each instruction carries the mask of its active lanes, and is never run with an empty one unless it is pure or
//! only counts.
//! Masked code is not SSA: block parameters and masks are *cells*, which edges write to. `verify.rs` lists the
//! invariants.

mod insert;
pub mod passes;
pub mod pieces;
mod print;
pub mod regions;
mod switches;
mod verify;

use super::analysis::address::Address;
use super::analysis::shape::Shape;
use crate::gen_ir::analysis::origin::Origin;
use crate::gen_ir::{BinaryOp, BlockId, Function, Inst, Op, Type, Value, Values, index_type};

index_type!(NodeId);

/// `None` stands for all lanes.
pub type Mask = Option<Value>;

pub enum Step {
    Inst(Inst, Mask),
    /// A load, store or atomic. `address` stands for the instruction's first operand.
    Access {
        inst: Inst,
        address: Address,
        origin: Origin,
        mask: Mask,
    },
    Copy {
        cell: Value,
        from: Value,
    },
    /// Says that the cell's value is of no further use.
    Forget(Value),
}

impl Step {
    pub fn reads(&self) -> Values {
        match self {
            Step::Inst(inst, mask) => inst.args.iter().chain(mask).copied().collect(),
            Step::Access { inst, address, mask, .. } => {
                inst.args[1..].iter().chain([&address.base]).chain(&address.index).chain(mask).copied().collect()
            }
            Step::Copy { from, .. } => Values::from_elem(*from, 1),
            Step::Forget(_) => Values::new(),
        }
    }

    pub fn writes(&self) -> &[Value] {
        match self {
            Step::Inst(inst, _) | Step::Access { inst, .. } => &inst.results,
            Step::Copy { cell, .. } | Step::Forget(cell) => std::slice::from_ref(cell),
        }
    }
}

pub enum Exit {
    Jump(NodeId),
    /// On a uniform condition.
    Branch(Value, [NodeId; 2]),
    /// On a uniform integer: to the first target if it is `first`, and so on. Any other value goes to the last.
    Switch {
        on: Value,
        first: i64,
        targets: Vec<NodeId>,
    },
    /// Goes on once the group's other SIMD threads have arrived.
    Barrier(NodeId),
    Return(Values),
}

impl Exit {
    pub fn reads(&self) -> &[Value] {
        match self {
            Exit::Branch(on, _) | Exit::Switch { on, .. } => std::slice::from_ref(on),
            Exit::Return(values) => values,
            Exit::Jump(_) | Exit::Barrier(_) => &[],
        }
    }

    pub fn successors(&self) -> &[NodeId] {
        match self {
            Exit::Jump(next) | Exit::Barrier(next) => std::slice::from_ref(next),
            Exit::Branch(_, next) => next,
            Exit::Switch { targets, .. } => targets,
            Exit::Return(_) => &[],
        }
    }
}

pub struct Node {
    pub steps: Vec<Step>,
    pub exit: Exit,
    pub rare: bool,
}

#[derive(Default)]
pub struct Masked {
    /// Holds the types, constants, slots and parameters. Its instructions have moved to the nodes.
    pub function: Function,
    pub shapes: Vec<Shape>,
    pub cells: Vec<bool>,
    pub nodes: Vec<Node>,
    /// The nodes, each after those that dominate it. The first is the entry.
    pub order: Vec<NodeId>,
    /// The lanes that are active at the start. Whoever runs the code defines it.
    pub entry_mask: Mask,
    /// The nodes that follow a *yield*: a barrier that only gives the group's other SIMD threads a turn.
    pub after_yields: Vec<NodeId>,
    /// Each node's piece, if the function has been cut into any.
    pub pieces: Vec<u32>,
}

impl Masked {
    /// Code with no nodes yet: the instructions are still in the function.
    fn new(function: Function, shapes: Vec<Shape>) -> Masked {
        let cells = vec![false; function.value_count()];
        Masked { function, shapes, cells, ..Masked::default() }
    }

    /// The block that starts at a node.
    pub fn block_at(&self, node: NodeId) -> Option<BlockId> {
        (node.index() < self.function.blocks.len()).then_some(BlockId(node.0))
    }
}

/// Whether it is an integer division that takes many instructions, and in lanes a branch. LLVM divides well by
/// constants, but 64-bit lanes only by powers of two.
pub fn is_long_division(function: &Function, inst: &Inst) -> bool {
    use BinaryOp::*;
    matches!(inst.op, Op::Binary(SDiv | UDiv | SRem | URem))
        && function.bits(inst.args[1]).is_none_or(|by| function.ty(inst.args[1]) == Type::I64 && by.count_ones() > 1)
}
