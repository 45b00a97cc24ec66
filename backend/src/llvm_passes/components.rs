//! Makes an assignment to some of a vector's components store only those.
//!
//! For `p->x = 1`, clang loads all of `*p`, changes `x` and stores it all, which would undo another work-item's write to
//! `p->y`. The *steps* are the insertions and shuffles between that load and that store.
//!
//! Components of 8 and 16 bits are left as they are. AVX2 has no masked store for them, and `pixel->xyz = ...` would
//! take ten times as long.

use std::iter::successors;

use cruller_llvm::ir::{self, Layout, Opcode::*, TypeKind, Value};
use inkwell::module::Module;

use super::spaces;
use crate::emit::{Builder, Ty};
use crate::gen_ir::Space;
use crate::unit::common_power;

/// clang makes no more than this for one assignment.
const MOST_STEPS: usize = 6;

pub fn narrow_stores(module: &Module) {
    let instructions = ir::defined_functions(module).flat_map(Value::instructions);
    for load in Vec::from_iter(instructions.filter(|&inst| loads_shared_vector(inst))) {
        let later = successors(Some(load.next()), |&inst| is_step(inst).then(|| inst.next()));
        let later = Vec::from_iter(later.take(MOST_STEPS + 1));
        if later.last().is_some_and(|&last| writes_back(last, load)) {
            narrow(module, load, &later);
        }
    }
}

fn loads_shared_vector(inst: Value) -> bool {
    inst.is(LLVMLoad)
        && !inst.is_volatile()
        && matches!(inst.ty().kind(), TypeKind::Vector(..))
        && matches!(inst.ty().lanes().0.kind(), TypeKind::Int(32 | 64) | TypeKind::Float(32 | 64))
        && matches!(spaces::declared(inst.operand(0).ty()), Some(Space::Global | Space::Local | Space::Generic))
}

fn is_step(inst: Value) -> bool {
    inst.is(LLVMShuffleVector) || inst.is(LLVMInsertElement) && inst.operand(2).integer().is_some()
}

fn writes_back(inst: Value, load: Value) -> bool {
    inst.is(LLVMStore) && !inst.is_volatile() && inst.operand(1) == load.operand(0) && inst.operand(0).ty() == load.ty()
}

/// `later` is the steps, and then the store.
fn narrow(module: &Module, load: Value, later: &[Value]) {
    let (&store, steps) = later.split_last().expect("it ends with the store");
    let (value, (element, lanes)) = (store.operand(0), load.ty().lanes());
    let change = |lane| Some((lane as u32, source_of(value, lane, steps).filter(|&source| source != (load, lane))?.0));
    let changes = Vec::from_iter((0..lanes).filter_map(change));
    if changes.is_empty() || changes.len() == lanes {
        return;
    }
    let is_read_elsewhere = |inst: &Value| inst.users().any(|user| !later.contains(&user));
    let needs_load =
        changes.iter().any(|&(_, source)| source == load) || steps.iter().chain([&load]).any(is_read_elsewhere);

    let b = Builder::before(module, store);
    for run in changes.chunk_by(|a, b| a.0 + 1 == b.0) {
        let (first, count) = (run[0].0, run.len() as u32);
        let part = if count == 1 {
            b.lane(value.into(), first)
        } else {
            b.swizzle(value.into(), count, |lane| Some(first + lane))
        };
        let offset = u64::from(first) * Layout::of(module).size(element);
        let address = b.offset_by(store.operand(1).into(), offset as i64);
        b.store(address, part).aligned(common_power(store.alignment().into(), offset) as u32);
    }
    store.erase();
    // The checks keep every load, and would take this one for a read of the other components.
    if !needs_load {
        load.replace_uses(b.value(Ty::from(load.ty()).poison()));
        load.erase();
    }
}

/// The value that the steps take a vector's component from, and its lane there. `None` if the component is undefined.
fn source_of<'m>(vector: Value<'m>, lane: usize, steps: &[Value]) -> Option<(Value<'m>, usize)> {
    match vector.opcode().filter(|_| steps.contains(&vector)) {
        Some(LLVMInsertElement) if vector.operand(2).integer() != Some(lane as i64) => {
            source_of(vector.operand(0), lane, steps)
        }
        Some(LLVMShuffleVector) => {
            let (index, lanes) = (vector.mask().nth(lane)??, vector.operand(0).ty().lanes().1);
            source_of(vector.operand(index / lanes), index % lanes, steps)
        }
        _ => Some((vector, lane)),
    }
}
