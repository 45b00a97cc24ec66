//! The plainest code for a kernel, against which a cross-check compares a launch's results.

use crate::cpu::compile::Subject;
use crate::cpu::variant::{Assumptions, Variant};
use crate::gen_ir::{Function, Op};

/// One lane, with nothing about the launch compiled in, and with no output.
pub fn variant() -> Variant {
    let assumed = Assumptions { silent: true, ..Assumptions::default() };
    Variant { assumed, ..Variant::plain(1) }
}

/// Why the kernel cannot be run a second time, at width 1 and on copies of its memory.
pub fn obstacle(Subject { unit, kernel, properties, .. }: Subject) -> Option<&'static str> {
    let has_linked_variables = unit.data.variable_size > 0 && !unit.data.relocations.is_empty();
    let functions = || unit.reachable(kernel.function).into_iter().map(|id| unit.function(id));
    match () {
        _ if properties.sees_sub_groups => Some("its results depend on the size of a sub-group"),
        _ if properties.spins => Some("it may wait for the host or for another kernel"),
        _ if functions().flat_map(Function::insts).any(|inst| matches!(inst.op, Op::Clock(_))) => {
            Some("it reads a clock")
        }
        _ if has_linked_variables || properties.finds_pointers => {
            Some("it follows pointers that are not among its arguments")
        }
        _ => None,
    }
}
