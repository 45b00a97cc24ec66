//! The LLVM passes that run, hand-picked for kernels.
//!
//! There is no vectoriser, as the CPU target vectorises across work-items; no widening of induction variables, which
//! would halve the lanes in a register; and no jump threading or unswitching, which copy divergent code.

use cruller_llvm::run_passes;
use inkwell::module::Module;

/// Makes each function's size mean something before the inliner weighs it.
pub fn each_function(module: &Module) -> Result<(), String> {
    // With no native widths, LLVM makes odd ones freely. With 64 among them, it widens `int` index arithmetic.
    let layout = module.get_data_layout().as_str().to_string_lossy().into_owned();
    module.set_data_layout(&inkwell::targets::TargetData::create(&(layout + "-n8:16:32")).get_data_layout());
    // LLVM would otherwise turn some calls into `puts`.
    if let Some(printf) = cruller_llvm::ir::find_function(module, "printf").filter(|printf| !printf.is_defined()) {
        printf.rename("__gen_printf");
    }
    run_passes(module, "globaldce,function(sroa,lower-expect,early-cse,simplifycfg)")
}

/// Inlines what is marked, and cleans up. The light level stops here.
pub fn after_inlining(module: &Module) -> Result<(), String> {
    run_passes(module, "always-inline,globaldce,function(sroa,early-cse,instcombine<no-verify-fixpoint>,simplifycfg)")
}

pub fn fully(module: &Module) -> Result<(), String> {
    let passes = [
        "loop-mssa(loop-rotate,licm)",
        "loop-unroll<O3;no-partial;no-peeling;no-runtime;no-upperbound>",
        "simplifycfg",
        "sroa",
        "scalarizer",
        "gvn<no-pre>",
        "instcombine<no-verify-fixpoint>",
        "loop-mssa(licm)",
        "dse",
        "adce",
        "simplifycfg",
    ];
    run_passes(module, &format!("function({})", passes.join(",")))
}

/// Leaves the control flow that Gen IR allows: two-way branches, and loops with one entry.
pub fn structure(module: &Module) -> Result<(), String> {
    run_passes(module, "function(lower-switch,fix-irreducible),globaldce")
}

/// The module as text, without the line tables.
pub fn text(module: &Module) -> String {
    let module = module.clone();
    module.strip_debug_info();
    module.to_string()
}
