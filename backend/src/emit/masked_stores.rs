//! Works around a fault in LLVM 22's x86 code generator.
//!
//! It folds a truncation into a masked store. If the mask is a constant with one lane set, it then stores that lane as
//! a scalar of the untruncated type, which overwrites the bytes that follow.

use inkwell::llvm_sys::core::*;

use super::builder::{Builder, V, intrinsic_id, llvm};

const MASK_OPERAND: u32 = 2;

impl Builder<'_> {
    /// Hides each masked store's constant mask. Call it after the last pass that folds constants.
    pub fn hide_constant_store_masks(&self) {
        let masked_store = intrinsic_id("llvm.masked.store");
        let functions = list(llvm!(LLVMGetFirstFunction(self.module)), |at| llvm!(LLVMGetNextFunction(at)));
        for function in functions.filter(|&function| llvm!(LLVMGetIntrinsicID(function)) == masked_store) {
            let uses = list(llvm!(LLVMGetFirstUse(function)), |at| llvm!(LLVMGetNextUse(at)));
            for store in uses.map(|used| llvm!(LLVMGetUser(used))) {
                let mask = V(llvm!(LLVMGetOperand(store, MASK_OPERAND)));
                if mask.is_constant() {
                    llvm!(LLVMPositionBuilderBefore(self.raw, store));
                    let bits = self.int_type(mask.lanes());
                    let hidden = self.opaque(self.resize(self.bitcast(mask, bits), self.int_type(64), false), "=r,0");
                    let hidden = self.bitcast(self.resize(hidden, bits, false), mask.ty());
                    llvm!(LLVMSetOperand(store, MASK_OPERAND, hidden.0));
                }
            }
        }
    }
}

/// One of LLVM's linked lists, which end in null.
fn list<T>(first: *mut T, next: impl Fn(*mut T) -> *mut T) -> impl Iterator<Item = *mut T> {
    let present = |item: *mut T| (!item.is_null()).then_some(item);
    std::iter::successors(present(first), move |&at| present(next(at)))
}
