//! The CPU target: Gen IR to SIMD code, and that code's launch.
//!
//! A kernel is compiled when it is first launched, for a *variant*: a width, a layout of work-items in lanes, and
//! what else holds for that kind of launch. The stages are listed here in order, and each uses only those before it.

mod isa;
mod variant;

mod analysis;

mod passes;

mod masked;

mod codegen;

mod compile;

mod select;

mod exec;

pub mod inspect;

pub(crate) use analysis::scattered::scattered_accesses;
pub use cruller_llvm::Stack;
pub use exec::{Executable, MAX_GROUP_SIZE, Observer, Plan, SCRATCH_ALIGN, Selection, Slice, Target};
pub use select::class::choose_local_size;
