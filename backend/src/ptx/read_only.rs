//! Finds the buffers that a kernel never writes, which the GPU may read through its non-coherent cache.

use rustc_hash::FxHashSet;

use crate::gen_ir::cfg::Cfg;
use crate::gen_ir::origin::{Origin, origins};
use crate::gen_ir::{Definitions, Function, Inst, Op, Space};
use crate::unit::{ArgKind, Kernel};

/// For each value, whether it points into a buffer that the kernel never writes. Buffers must not overlap.
pub fn read_only_pointers(function: &Function, kernel: &Kernel) -> Vec<bool> {
    let buffers = kernel.args.iter().filter(|arg| matches!(arg.kind, ArgKind::Buffer(_) | ArgKind::Image(..)));
    let buffers: Vec<u32> = buffers.map(|arg| arg.offset).collect();
    let origins = origins(function, &Cfg::new(function), &Definitions::new(function), &buffers);
    let written = |inst: &Inst| match inst.op {
        Op::Store(_) | Op::Atomic(..) if function.ty(inst.args[0]).space() != Some(Space::Private) => {
            Some(origins[inst.args[0].index()])
        }
        Op::Call(_) => Some(Origin::Unknown),
        _ => None,
    };
    let written: FxHashSet<Origin> = function.insts().filter_map(written).collect();
    let is_read_only = |&origin: &Origin| {
        matches!(origin, Origin::Buffer(_)) && !written.iter().any(|other| other.may_overlap(origin))
    };
    origins.iter().map(is_read_only).collect()
}
