//! Gen IR: SSA code in which every value is a scalar that stands for one value in each SIMD lane.
//!
//! Vectors exist only as the several sources or results of a memory message. Ids and sizes are special registers,
//! and kernel arguments are pushed constants. Blocks take parameters in place of phi nodes.

pub(crate) mod analysis;
mod cursor;
mod effects;
mod flow;
mod function;
mod op;
mod portable;
pub(crate) mod rewrite;
pub(crate) mod signature;
pub(crate) mod text;
mod types;
pub(crate) mod verify;

pub use cursor::{Cursor, Definitions};
pub use effects::Effects;
pub use function::*;
pub use op::*;
pub use text::parse::{parse, parse_all};
pub(crate) use text::print::Printer;
pub use types::*;
pub use verify::verify;
