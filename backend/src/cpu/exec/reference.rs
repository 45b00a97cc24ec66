//! The plainest code for a kernel, against which a cross-check compares a launch's results.

use crate::cpu::compile::Subject;
use crate::cpu::variant::{Assumptions, Lanes, Variant};
use crate::gen_ir::{Conversion, Function, Inst, Op, Space};

/// One lane, with nothing about the launch compiled in, and with no output.
pub fn variant() -> Variant {
    let assumed = Assumptions { silent: true, ..Assumptions::default() };
    Variant {
        width: 1,
        lanes: Lanes::Along(0),
        ragged: false,
        aligned: false,
        unrolls_walks: false,
        prefetches: false,
        short_rows: false,
        assumed,
    }
}

/// Why the kernel cannot be run a second time, at width 1 and on copies of its memory.
pub fn obstacle(Subject { unit, kernel, properties, .. }: Subject) -> Option<&'static str> {
    let finds_pointers = |function: &Function| function.insts().any(|inst| finds_pointer(function, inst));
    let has_linked_variables = unit.data.variable_size > 0 && !unit.data.relocations.is_empty();
    let functions = || unit.reachable(kernel.function).into_iter().map(|id| unit.function(id));
    match () {
        _ if properties.sees_sub_groups => Some("its results depend on the size of a sub-group"),
        _ if properties.spins => Some("it may wait for the host or for another kernel"),
        _ if functions().flat_map(Function::insts).any(|inst| matches!(inst.op, Op::Clock(_))) => {
            Some("it reads a clock")
        }
        _ if has_linked_variables || functions().any(finds_pointers) => {
            Some("it follows pointers that are not among its arguments")
        }
        _ => None,
    }
}

/// Whether the instruction takes a pointer from shared memory, or makes one from an integer.
fn finds_pointer(function: &Function, inst: &Inst) -> bool {
    let gives_pointer = inst.results.first().is_some_and(|&result| function.ty(result).is_ptr());
    let is_shared = || matches!(function.ty(inst.args[0]).space(), Some(Space::Global | Space::Generic));
    gives_pointer
        && (inst.op == Op::Convert(Conversion::Bits) || matches!(inst.op, Op::Load(_) | Op::Atomic(..)) && is_shared())
}
