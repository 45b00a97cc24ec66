//! The LLVM passes that run, hand-picked for kernels.
//!
//! There is no vectoriser, as the CPU target vectorises across work-items; no widening of induction variables, which
//! would halve the lanes in a register; and no jump threading or unswitching, which copy divergent code.

use cruller_llvm::ir::{self, Block, Value};
use cruller_llvm::run_passes;
use inkwell::module::Module;
use inkwell::targets::TargetData;
use rustc_hash::FxHashSet;

/// Some passes take time in the square of a function's loops, and are left out past these counts.
const MOST_LOOPS_TO_ROTATE: usize = 192;
const MOST_LOOPS: usize = 1024;

/// Makes each function's size mean something before the inliner weighs it.
pub fn each_function(module: &Module) -> Result<(), String> {
    // With no native widths, LLVM makes odd ones freely. With 64 among them, it widens `int` index arithmetic.
    let layout = module.get_data_layout().as_str().to_string_lossy().into_owned();
    module.set_data_layout(&TargetData::create(&(layout + "-n8:16:32")).get_data_layout());
    // LLVM would otherwise turn some calls into `puts`.
    if let Some(printf) = ir::find_function(module, "printf").filter(|printf| !printf.is_defined()) {
        printf.rename("__gen_printf");
    }
    run_passes(module, "globaldce,function(sroa,lower-expect,early-cse,simplifycfg)")
}

/// Inlines what is marked, and cleans up. The light level stops here.
pub fn after_inlining(module: &Module) -> Result<(), String> {
    run_passes(module, "always-inline,globaldce,function(sroa,early-cse,instcombine<no-verify-fixpoint>,simplifycfg)")
}

pub fn fully(module: &Module) -> Result<(), String> {
    let loops = ir::defined_functions(module).map(count_loops).max().unwrap_or(0);
    let passes = [
        ("loop(loop-rotate)", MOST_LOOPS_TO_ROTATE),
        ("loop-mssa(licm)", MOST_LOOPS),
        ("loop-unroll<O3;no-partial;no-peeling;no-runtime;no-upperbound>", MOST_LOOPS),
        ("simplifycfg", usize::MAX),
        ("sroa", usize::MAX),
        ("scalarizer", usize::MAX),
        ("gvn<no-pre>", MOST_LOOPS),
        ("instcombine<no-verify-fixpoint>", usize::MAX),
        ("loop-mssa(licm)", MOST_LOOPS),
        ("dse", MOST_LOOPS),
        ("adce", usize::MAX),
        ("simplifycfg", usize::MAX),
    ];
    let passes: Vec<_> = passes.into_iter().filter(|&(_, most)| loops <= most).map(|(pass, _)| pass).collect();
    run_passes(module, &format!("function({})", passes.join(",")))
}

/// Counts the branches that go back in the function's layout.
fn count_loops<'m>(function: Value<'m>) -> usize {
    let mut earlier = FxHashSet::default();
    let goes_back = |&block: &Block<'m>| earlier.insert(block) && block.successors().any(|to| earlier.contains(&to));
    function.blocks().filter(goes_back).count()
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
