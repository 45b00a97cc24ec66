//! Lowers each kind of LLVM instruction. `body.rs` chooses among these.

mod address;
mod arithmetic;
mod atomic;
mod block_copy;
mod call;
mod constant;
pub mod convert;
mod intrinsic;
mod memory;
mod note;
pub mod printf;
pub mod quick;
mod vector;
