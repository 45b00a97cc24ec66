//! Works around a fault in LLVM 22's x86 code generator.
//!
//! It folds a truncation into a masked store. If the mask is a constant with one lane set, it then stores that lane as
//! a scalar of the untruncated type, which overwrites the bytes that follow.

use cruller_llvm::ir::Value;
use inkwell::llvm_sys::core::*;

use super::handles::Argument;
use super::{Builder, V};

const MASK_OPERAND: usize = 2;

impl Builder<'_> {
    /// Hides each masked store's constant mask. Call it after the last pass that folds constants.
    pub fn hide_constant_store_masks(&self) {
        let present = |function: V| (!function.0.is_null()).then_some(function);
        // SAFETY: the module is live.
        let first = present(V(unsafe { LLVMGetFirstFunction(self.module) }));
        let functions = std::iter::successors(first, |function| present(V(function.call(LLVMGetNextFunction))));
        let intrinsics = functions.map(|it| self.value(it)).filter(|it| it.name().starts_with("llvm.masked.store."));
        for store in intrinsics.flat_map(Value::users).filter(|store| store.operand(MASK_OPERAND).is_constant()) {
            self.move_before(store);
            let mask = V::from(store.operand(MASK_OPERAND));
            let bits = self.int_type(mask.lanes());
            let hidden = self.opaque(self.resize(self.bitcast(mask, bits), self.int_type(64), false), "=r,0");
            store.set_operand(MASK_OPERAND, self.value(self.bitcast(self.resize(hidden, bits, false), mask.ty())));
        }
    }
}
