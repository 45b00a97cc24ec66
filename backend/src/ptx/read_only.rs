//! Finds the buffers that a kernel never writes, which the GPU may read through its non-coherent cache.

use rustc_hash::FxHashSet;

use crate::gen_ir::analysis::cfg::Cfg;
use crate::gen_ir::analysis::origin::{Origin, origins};
use crate::gen_ir::{Definitions, Effects, Function, Inst, Op, Space};
use crate::unit::{ArgKind, Kernel};

/// For each value, whether it points into a buffer that the kernel never writes. Buffers must not overlap.
pub fn read_only_pointers(function: &Function, kernel: &Kernel) -> Vec<bool> {
    let buffers = kernel.args.iter().filter(|arg| matches!(arg.kind, ArgKind::Buffer(_) | ArgKind::Image(..)));
    let buffers: Vec<u32> = buffers.map(|arg| arg.offset).collect();
    let origins = origins(function, &Cfg::new(function), &Definitions::new(function), &buffers);
    let written = |inst: &Inst| {
        // An atomic load counts too: it waits for what others write.
        let Effects { accesses, writes_memory, .. } = inst.op.effects();
        let changes = accesses && (writes_memory || matches!(inst.op, Op::Atomic(..)));
        match changes.then(|| inst.args[0]) {
            Some(pointer) => (function.ty(pointer).space() != Some(Space::Private)).then(|| origins[pointer.index()]),
            None => matches!(inst.op, Op::Call(_)).then_some(Origin::Unknown),
        }
    };
    let written: FxHashSet<Origin> = function.insts().filter_map(written).collect();
    let is_read_only = |&origin: &Origin| {
        matches!(origin, Origin::Buffer(_)) && !written.iter().any(|other| other.may_overlap(origin))
    };
    origins.iter().map(is_read_only).collect()
}
