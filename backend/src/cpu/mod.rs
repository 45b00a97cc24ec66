//! The CPU target: Gen IR to SIMD code, and that code's launch.
//!
//! A kernel is compiled when it is first launched, for a *variant*: a width, a layout of work-items in lanes, and
//! what else holds for that kind of launch. `compile` lists the stages.

mod access;
mod addresses;
mod analysis;
mod barriers;
mod bundles;
mod candidates;
mod choose;
mod class;
mod codegen;
mod compile;
mod cost;
mod data;
mod dispatch;
mod executable;
mod families;
mod forest;
pub mod inspect;
mod isa;
mod jit;
mod masks;
mod neighbours;
mod observer;
mod packing;
mod plan;
mod private;
mod reference;
mod report;
mod rivals;
mod schedule;
mod selection;
mod shape;
mod slice;
mod specialise;
mod store;
mod tallies;
mod target;
mod tuner;
mod uniformity;
mod variant;
mod walks;

pub use class::choose_local_size;
pub use cruller_llvm::Stack;
pub use executable::Executable;
pub use observer::Observer;
pub use plan::{Plan, SCRATCH_ALIGN};
pub use selection::Selection;
pub use slice::Slice;
pub use target::Target;

pub const MAX_GROUP_SIZE: u64 = 8192;
/// Work-group collectives have a slot of local memory for this many sub-groups.
const MAX_SUB_GROUPS: u64 = 1024;
