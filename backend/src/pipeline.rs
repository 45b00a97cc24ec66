//! The stages that take a module of portable IR to a `Unit`. Each is a file in `passes/`, or a folder, of its name.
//!
//! `frontend/` makes the module. `cpu/compile.rs` and `ptx/compile.rs` list the stages that follow, for each kernel.

use inkwell::module::Module;

use crate::diagnostics::{Error, Log};
use crate::passes::{
    aliases, aliasing, assembly, barriers, check, inline, internalize, kernels, opaque, optimise, structure,
};
use crate::unit::{OptLevel, Unit};
use crate::{library, lower};

/// `inspect` sees the module in its last form as LLVM IR.
pub fn make_unit(
    module: &Module,
    level: OptLevel,
    log: &mut Log,
    inspect: impl FnOnce(&Module),
) -> Result<Unit, Error> {
    aliases::resolve(module);
    assembly::replace_empty(module)?;
    let kernels = kernels::find(module)?;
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
    structure::control_flow(module)?;
    inspect(module);
    if cfg!(debug_assertions) {
        module.verify().map_err(|report| format!("the LLVM passes made invalid code: {}", report.to_string_lossy()))?;
    }
    lower::module(module, kernels, level, log)
}
