//! Untyped handles on LLVM IR, for passes that must take whatever a module holds.
//!
//! Inkwell's typed values suit building IR, but panic on constant expressions and target types.
//!
//! **Invariant:** a handle points to a live object of a module that it borrows. Only LLVM's own answers become handles.
//! The types cannot show two more rules, which callers keep, as they do with inkwell: a handle is not used once its
//! value is erased, and a method under the heading of one kind of value takes only that kind.

mod edit;
mod handle;
mod location;
mod types;
mod value;

pub use edit::*;
pub use inkwell::llvm_sys::{
    LLVMAtomicOrdering as Ordering, LLVMAtomicRMWBinOp as AtomicKind, LLVMIntPredicate as IntPredicate,
    LLVMOpcode as Opcode, LLVMRealPredicate as FloatPredicate, LLVMValueKind as ValueKind,
};
pub use location::*;
pub use types::*;
pub use value::*;
