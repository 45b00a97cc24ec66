//! Gen IR: SSA code in which every value is a scalar that stands for one value in each SIMD lane.
//!
//! Vectors exist only as the several sources or results of a memory message. Ids and sizes are special registers,
//! and kernel arguments are pushed constants. Blocks take parameters in place of phi nodes.

pub(crate) mod canonical;
pub mod cfg;
mod cursor;
mod fold;
mod function;
mod names;
mod op;
pub(crate) mod order;
pub(crate) mod origin;
mod parse;
mod print;
mod prune;
pub(crate) mod roots;
pub(crate) mod signature;
mod simplify;
mod types;
mod verify;

pub use cursor::{Cursor, Definitions};
pub use function::*;
pub use op::*;
pub use parse::{parse, parse_all};
pub(crate) use print::Printer;
pub use simplify::{KnownArgs, simplify};
pub use types::*;
pub use verify::{debug_verify, verify, verify_unit};
