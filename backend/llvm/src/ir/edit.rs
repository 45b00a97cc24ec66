//! Changes values, and declares functions, variables and metadata.

use std::ffi::{CStr, CString};

use inkwell::attributes::Attribute;
use inkwell::llvm_sys::core::*;
use inkwell::llvm_sys::prelude::*;
use inkwell::llvm_sys::{LLVMLinkage, LLVMVisibility};
use inkwell::module::Module;
use inkwell::types::AsTypeRef;

use super::handle::Argument;
use super::{Holder, Opcode, Type, Value, find_function};

impl<'m> Value<'m> {
    pub fn rename(self, name: &str) {
        // SAFETY: the value is live, and the name has this length.
        unsafe { LLVMSetValueName2(self.0, name.as_ptr().cast(), name.len()) }
    }

    pub fn replace_uses(self, with: Value) {
        self.call_with(LLVMReplaceAllUsesWith, with);
    }

    pub fn set_operand(self, index: usize, value: Value) {
        assert!(index < self.operands().count(), "no operand {index}");
        // SAFETY: both values are live, and the operand exists.
        unsafe { LLVMSetOperand(self.0, index as u32, value.0) }
    }

    /// Of a variable.
    pub fn set_alignment(self, bytes: u32) {
        self.call_with(LLVMSetAlignment, bytes);
    }

    /// Of a load or a store.
    pub fn set_volatile(self, is_volatile: bool) {
        // SAFETY: the access is live.
        unsafe { LLVMSetVolatile(self.0, is_volatile.into()) }
    }

    /// Takes from a `getelementptr` its promises to stay in bounds and not to wrap.
    pub fn allow_any_offset(self) {
        self.call_with(LLVMGEPSetNoWrapFlags, 0);
    }

    /// Removes an instruction that nothing uses.
    pub fn erase(self) {
        // SAFETY: the instruction is live, and the caller uses no handle to it again.
        unsafe { LLVMInstructionEraseFromParent(self.0) }
    }

    /// Removes an alias that nothing uses.
    pub fn erase_alias(self) {
        // SAFETY: the alias is live, and the caller uses no handle to it again.
        unsafe { crate::ffi::cruller_erase_alias(self.0) }
    }

    /// Removes an `asm` statement whose results nothing uses. One that has labels falls through.
    pub fn erase_assembly(self) {
        // SAFETY: the statement is live, and the caller uses no handle to it again.
        unsafe { crate::ffi::cruller_erase_assembly(self.0) }
    }

    /// Gives each of a function's loops one back edge, as LLVM would otherwise make a loop of each. Then marks for full
    /// unrolling those that count through a private array, and come to no more than `budget` instructions.
    pub fn prepare_loops(self, budget: u64) {
        // SAFETY: the function is live and defined.
        unsafe { crate::ffi::cruller_prepare_loops(self.0, budget) }
    }

    /// Adds a copy of a function to its module.
    pub fn clone_function(self) -> Value<'m> {
        Value::new(self.call(crate::ffi::cruller_clone_function))
    }

    /// Changes a function and its calls together.
    pub fn set_calling_convention(self, convention: u32) {
        self.call_with(LLVMSetFunctionCallConv, convention);
        for call in self.users().filter(|user| user.is(Opcode::LLVMCall) && user.callee() == self) {
            call.call_with(LLVMSetInstructionCallConv, convention);
        }
    }

    /// Makes a function its module's last.
    pub fn move_to_end(self) {
        self.call(crate::ffi::cruller_move_to_end);
    }

    /// Turns an `alloca` that is only loaded and stored whole into SSA values, and erases it. Leaves any other.
    pub(crate) fn promote(self) {
        // SAFETY: the variable is live, and the caller uses no handle to it or to its accesses again.
        unsafe { crate::ffi::cruller_promote_variable(self.0) }
    }

    /// Starts a new block at this instruction, for good.
    pub(crate) fn split_before(self) {
        self.call(crate::ffi::cruller_split_before);
    }

    /// Hides a definition from other modules, or shows it.
    pub fn set_internal(self, internal: bool) {
        let linkage = if internal { LLVMLinkage::LLVMInternalLinkage } else { LLVMLinkage::LLVMExternalLinkage };
        self.call_with(LLVMSetVisibility, LLVMVisibility::LLVMDefaultVisibility);
        self.call_with(LLVMSetLinkage, linkage);
    }

    /// Gives a function an attribute whose value is zero or absent. For `memory`, that means none.
    pub fn add_attribute(self, name: &str) {
        let (index, kind) = (Holder::Function.index(), Attribute::get_named_enum_kind_id(name));
        // SAFETY: the function and its context are live.
        unsafe { LLVMAddAttributeAtIndex(self.0, index, LLVMCreateEnumAttribute(self.context(), kind, 0)) }
    }

    /// Takes an attribute from a function or from a call.
    pub fn remove_attribute(self, holder: Holder, name: &str) {
        let remove = if self.is_function() { LLVMRemoveEnumAttributeAtIndex } else { LLVMRemoveCallSiteEnumAttribute };
        // SAFETY: the value is live, and of the kind that `remove` takes.
        unsafe { remove(self.0, holder.index(), Attribute::get_named_enum_kind_id(name)) }
    }

    /// Attaches a node to an instruction.
    pub fn set_metadata(self, name: &str, node: Metadata) {
        // SAFETY: the instruction and the node are live.
        unsafe { LLVMSetMetadata(self.0, self.metadata_kind(name), LLVMMetadataAsValue(self.context(), node.0)) }
    }

    /// The constant address that lies `bytes` past this one.
    pub fn offset_by(self, bytes: u64) -> Value<'m> {
        let mut index = long(self.context(), bytes);
        // SAFETY: the value is a live constant, and there is one index.
        Value::new(unsafe { LLVMConstInBoundsGEP2(LLVMInt8TypeInContext(self.context()), self.0, &mut index, 1) })
    }
}

fn long(context: LLVMContextRef, value: u64) -> LLVMValueRef {
    // SAFETY: the callers pass the context of a live handle.
    unsafe { LLVMConstInt(LLVMInt64TypeInContext(context), value, 0) }
}

/// The function of this name, which is declared with these types if it is new.
pub fn declare<'m>(module: &'m Module, name: &str, parameters: &[Type], result: Type) -> Value<'m> {
    find_function(module, name).unwrap_or_else(|| {
        let (name, mut raw) =
            (CString::new(name).unwrap_or_default(), Vec::from_iter(parameters.iter().map(|ty| ty.0)));
        // SAFETY: the module and the types are live, the list has this length, and the name is a C string.
        unsafe {
            let ty = LLVMFunctionType(result.0, raw.as_mut_ptr(), raw.len() as u32, 0);
            Value::new(LLVMAddFunction(module.as_mut_ptr(), name.as_ptr(), ty))
        }
    })
}

/// The same, for a function with no parameter and no result.
pub fn declare_procedure<'m>(module: &'m Module, name: &str) -> Value<'m> {
    declare(module, name, &[], Type::new(module.get_context().void_type().as_type_ref()))
}

/// Declares read-only bytes whose contents are unknown.
pub fn declare_bytes<'m>(module: &'m Module, name: &CStr, size: u64, align: u32, address_space: u32) -> Value<'m> {
    // SAFETY: the module is live, and the name is a C string.
    unsafe {
        let ty = LLVMArrayType2(LLVMInt8TypeInContext(module.get_context().raw()), size);
        let variable = LLVMAddGlobalInAddressSpace(module.as_mut_ptr(), ty, name.as_ptr(), address_space);
        LLVMSetGlobalConstant(variable, 1);
        LLVMSetAlignment(variable, align);
        Value::new(variable)
    }
}

#[derive(Clone, Copy)]
pub struct Metadata(LLVMMetadataRef);

impl Metadata {
    pub fn text(module: &Module, text: &str) -> Metadata {
        // SAFETY: the context is live, and the text has this length.
        Metadata(unsafe { LLVMMDStringInContext2(module.get_context().raw(), text.as_ptr().cast(), text.len()) })
    }

    pub fn number(module: &Module, value: u64) -> Metadata {
        Metadata(Value::new(long(module.get_context().raw(), value)).call(LLVMValueAsMetadata))
    }

    pub fn node(module: &Module, operands: &[Metadata]) -> Metadata {
        let mut operands: Vec<_> = operands.iter().map(|operand| operand.0).collect();
        // SAFETY: the context is live and owns the operands, and the list has this length.
        Metadata(unsafe { LLVMMDNodeInContext2(module.get_context().raw(), operands.as_mut_ptr(), operands.len()) })
    }
}
