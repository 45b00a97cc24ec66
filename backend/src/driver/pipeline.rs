//! The stages that take a module of portable IR to a `Unit`. Each is a file in `llvm_passes/`, or a folder, of its name.
//!
//! `frontend/` makes the module. `cpu/compile/` and `ptx/compile.rs` list the stages that follow, for each kernel.

use inkwell::module::Module;

use crate::diagnostics::{BuildError, Log};
use crate::gen_ir::rewrite::simplify;
use crate::llvm_passes::{
    aliases, aliasing, assembly, barriers, check, components, guard, inline, internalize, kernels, opaque, optimise,
    structure,
};
use crate::records::findings::Checks;
use crate::unit::{OptLevel, Unit};
use crate::{Dump, Error, Pass, runner, unit};
use crate::{library, lower};

/// `inspect` sees the module in its last form as LLVM IR. With any `checks`, the Unit has the notes that those need.
pub fn make_unit(
    module: &Module,
    level: OptLevel,
    checks: Checks,
    log: &mut Log,
    dump: &Dump,
    inspect: impl FnOnce(&Module),
) -> Result<Unit, BuildError> {
    aliases::resolve(module);
    assembly::replace_empty(module)?;
    let kernels = kernels::find(module)?;
    internalize::all_but_kernels(module);
    opaque::hide_divisors(module);
    structure::keep_runs_of_tests(module);
    structure::untangle_gotos(module)?;
    components::narrow_stores(module);
    if checks.any() {
        guard::program(module, checks.uninit);
    }
    optimise::each_function(module)?;

    library::link(module)?;
    internalize::all_but_kernels(module);
    if checks.any() {
        guard::library(module);
    }
    let calls = check::call_graph(module)?;
    barriers::pin(module, &calls);
    inline::within_budget(module, &calls)?;
    opaque::hide_busy_arrays(module);
    optimise::after_inlining(module)?;
    release_variables(module, checks)?;

    if level == OptLevel::Full {
        opaque::reveal(module);
        aliasing::separate_spaces(module);
        optimise::fully(module)?;
        release_variables(module, checks)?;
    }
    structure::control_flow(module)?;
    inspect(module);
    if cfg!(debug_assertions) {
        module
            .verify()
            .map_err(|report| Error::Bug(format!("the LLVM passes made invalid code: {}", report.to_string_lossy())))?;
    }

    let mut unit = lower::module(module, kernels, level, checks, log)?;
    if cfg!(debug_assertions) {
        unit::verify(&unit).map_err(|why| Error::Bug(format!("lowering has left invalid code: {why}")))?;
    }
    runner::run(&UNIT_PASSES, &mut unit, dump, Some(&"the program"));
    unit.kernels.iter().try_for_each(|kernel| lower::check_private_memory(&unit, kernel))?;
    Ok(unit)
}

/// Inlining and unrolling show more of a checked program's accesses to lie inside their variables.
fn release_variables(module: &Module, checks: Checks) -> Result<(), Error> {
    if checks.any() {
        guard::release(module, checks.uninit);
        optimise::after_inlining(module)?;
    }
    Ok(())
}

/// The passes on Gen IR that every target gets. Those of `instrument` follow when the program is loaded.
pub const UNIT_PASSES: [Pass<Unit>; 1] = [Pass::required("simplify", simplify_functions)];

fn simplify_functions(unit: &mut Unit) {
    let mut pushed_bytes = vec![0; unit.functions.len()];
    unit.kernels.iter().for_each(|kernel| pushed_bytes[kernel.function.index()] = kernel.args_size);
    for (function, pushed) in unit.functions.iter_mut().zip(pushed_bytes) {
        // An index past a by-value struct is legal on a path that is never taken, but targets read arguments up front.
        simplify(function, &|offset, ty| (offset + ty.bytes() > pushed).then_some(0));
    }
}
