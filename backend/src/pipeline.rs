//! The stages that take a module of portable IR to a `Unit`. Each has a file of its name in `passes/` or `lower/`.

use inkwell::module::Module;

use crate::diagnostics::{Error, Log};
use crate::passes::{aliasing, barriers, check, inline, internalize, kernels, opaque, optimise};
use crate::unit::{OptLevel, Unit};
use crate::{Dump, library, lower};

pub fn make_unit(module: &Module, level: OptLevel, dump: Dump, log: &mut Log) -> Result<Unit, Error> {
    let kernels = kernels::find(module)?;
    make_ready_to_lower(module, level)?;
    if dump.llvm {
        Dump::show("LLVM IR", optimise::text(module));
    }

    let unit = lower::module(module, kernels, level, log)?;
    if dump.gen_ir {
        Dump::show("Gen IR", &unit);
    }
    Ok(unit)
}

/// Leaves the kernels and what they call, with the builtins linked in and in the form that lowering takes.
pub fn make_ready_to_lower(module: &Module, level: OptLevel) -> Result<(), Error> {
    internalize::all_but_kernels(module);
    opaque::hide_divisors(module);
    optimise::each_function(module)?;

    library::link(module)?;
    internalize::all_but_kernels(module);
    let calls = check::call_graph(module)?;
    barriers::pin(module, &calls);
    inline::within_budget(module, &calls)?;
    opaque::hide_busy_arrays(module);
    optimise::after_inlining(module)?;

    if level == OptLevel::Full {
        opaque::reveal(module);
        aliasing::separate_spaces(module);
        optimise::fully(module)?;
    }
    optimise::structure(module)?;
    Ok(())
}
