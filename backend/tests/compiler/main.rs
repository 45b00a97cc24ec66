//! The compiler from source or LLVM IR to a Unit, judged by its log and by the Gen IR that it makes.

mod errors;
mod input;
mod instruments;
mod kinds;
mod limits;
mod optimisation;
mod programs;
mod signatures;
mod thresholds;

use std::sync::Arc;

use cruller_backend::gen_ir::Op;
use cruller_backend::unit::Unit;
use cruller_backend::{Environment, Offer, Options, Outcome, Program, Stage};

fn environment() -> Environment {
    let list = |names: &str| names.split(' ').map(String::from).collect();
    let offer = Offer {
        extensions: list("cl_khr_fp64 cl_khr_3d_image_writes"),
        features: list(
            "__opencl_c_fp64 __opencl_c_images __opencl_c_3d_image_writes __opencl_c_generic_address_space \
             __opencl_c_program_scope_global_variables",
        ),
        ..Offer::default()
    };
    Environment { offer, ..Environment::default() }
}

fn options(text: &str) -> Options {
    Options::parse(text, Stage::Build).unwrap()
}

fn build(source: impl AsRef<[u8]>, text: &str) -> Outcome {
    cruller_backend::build(&environment(), source.as_ref(), &options(text))
}

fn from_llvm(text: &str) -> Outcome {
    let program = Program::from_llvm(format!("target triple = \"spir64\"\n{text}").as_bytes()).unwrap();
    cruller_backend::rebuild(&environment(), &program, &Options::default())
}

/// The Unit of a build that must leave an empty log.
#[track_caller]
fn clean(outcome: Outcome) -> Arc<Unit> {
    assert_eq!(outcome.log, "");
    outcome.program.unwrap().unit().unwrap().clone()
}

#[track_caller]
fn assert_fails(outcome: Outcome, message: &str) {
    assert!(outcome.program.is_err(), "built, where '{message}' was expected");
    assert!(outcome.log.contains(message), "'{message}' is not in: {:.400}", outcome.log);
}

fn count(unit: &Unit, wanted: impl Fn(Op) -> bool) -> usize {
    unit.functions.iter().flat_map(|function| function.insts()).filter(|inst| wanted(inst.op)).count()
}

/// The constant that the Unit's only store writes.
#[track_caller]
fn stored(unit: &Unit) -> u64 {
    assert_eq!(count(unit, |op| matches!(op, Op::Store(_))), 1, "{unit}");
    let function = unit.function(unit.kernels[0].function);
    let store = function.insts().find(|inst| matches!(inst.op, Op::Store(_))).unwrap();
    function.bits(store.args[1]).unwrap_or_else(|| panic!("no constant is stored in {unit}"))
}

/// A kernel with this body, which has `p` and `n` in scope.
fn kernel(body: &str) -> String {
    format!("kernel void run(global int *p, int n) {{ {body} }}")
}
