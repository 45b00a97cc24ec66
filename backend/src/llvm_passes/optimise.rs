//! The LLVM passes that run, hand-picked for kernels.
//!
//! There is no vectoriser, as the CPU target vectorises across work-items; no widening of induction variables, which
//! would halve the lanes in a register; and no jump threading or unswitching, which copy divergent code.

use cruller_llvm::ir::{self, Opcode, Value};
use cruller_llvm::{large, run_passes};
use inkwell::module::Module;
use inkwell::targets::TargetData;
use rustc_hash::FxHashSet;

use crate::Error;

/// Some passes take time in the square of a function's loops, and are left out past these counts.
const MOST_LOOPS: usize = 1024;
const MOST_OPEN_ENDED_LOOPS: usize = 96;
/// Past this many loops in a function, loop rotation takes most of the time.
const MOST_ROTATED_LOOPS: usize = 192;
/// A loop over a private array is unrolled up to this many instructions, so that the array can go into registers.
const UNROLLED_SIZE: u64 = 800;

/// Makes each function's size mean something before the inliner weighs it.
pub fn each_function(module: &Module) -> Result<(), Error> {
    // With no native widths, LLVM makes odd ones freely. With 64 among them, it widens `int` index arithmetic.
    let layout = module.get_data_layout().as_str().to_string_lossy().into_owned();
    module.set_data_layout(&TargetData::create(&(layout + "-n8:16:32")).get_data_layout());
    // LLVM would otherwise turn some calls into `puts`.
    if let Some(printf) = ir::find_function(module, "printf").filter(|printf| !printf.is_defined()) {
        printf.rename("__gen_printf");
    }
    large::promote_variables(module);
    Ok(run_passes(module, "globaldce,function(sroa,lower-expect,early-cse,simplifycfg)")?)
}

/// Inlines what is marked, and cleans up. The light level stops here.
pub fn after_inlining(module: &Module) -> Result<(), Error> {
    Ok(run_passes(
        module,
        "always-inline,globaldce,function(sroa,early-cse,instcombine<no-verify-fixpoint>,simplifycfg)",
    )?)
}

pub fn fully(module: &Module) -> Result<(), Error> {
    let loops: Vec<_> = ir::defined_functions(module).map(Loops::count).collect();
    let rotates = loops.iter().all(|loops| loops.all <= MOST_ROTATED_LOOPS);
    let moves_code = loops.iter().all(|loops| loops.all <= MOST_LOOPS);
    let unrolls = moves_code && loops.iter().all(|loops| loops.open_ended <= MOST_OPEN_ENDED_LOOPS);
    // Lanes that leave an inner loop wait for the others, so `continue` must not make one.
    ir::defined_functions(module).for_each(|function| function.prepare_loops(if unrolls { UNROLLED_SIZE } else { 0 }));
    let passes = [
        ("loop(loop-rotate)", rotates),
        ("loop-mssa(licm)", moves_code),
        ("loop-unroll<O3;no-partial;no-peeling;no-runtime;no-upperbound>", unrolls),
        ("simplifycfg", true),
        ("sroa", true),
        ("scalarizer", true),
        ("gvn<no-pre>", moves_code),
        ("instcombine<no-verify-fixpoint>", true),
        ("loop-mssa(licm)", moves_code),
        ("dse", moves_code),
        ("adce", true),
        ("simplifycfg", true),
    ];
    let passes: Vec<_> = passes.into_iter().filter_map(|(pass, runs)| runs.then_some(pass)).collect();
    Ok(run_passes(module, &format!("function({})", passes.join(",")))?)
}

#[derive(Default)]
struct Loops {
    all: usize,
    /// Those that are not tested against a constant.
    open_ended: usize,
}

impl Loops {
    /// Counts the branches that go back in the function's layout.
    fn count(function: Value) -> Loops {
        let tests_constant = |branch: Value| {
            let condition = branch.is(Opcode::LLVMBr).then(|| branch.condition()).flatten();
            condition.is_some_and(|test| test.is(Opcode::LLVMICmp) && test.operand(1).is_constant())
        };
        let (mut loops, mut earlier) = (Loops::default(), FxHashSet::default());
        for block in function.blocks() {
            earlier.insert(block);
            if let Some(header) = block.successors().find(|to| earlier.contains(to)) {
                loops.all += 1;
                loops.open_ended += usize::from(![block, header].iter().any(|end| tests_constant(end.terminator())));
            }
        }
        loops
    }
}
