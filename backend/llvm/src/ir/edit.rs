//! Changes values, and adds the few kinds of instruction that the backend's own passes need.

use std::ffi::{CStr, CString};

use inkwell::attributes::Attribute;
use inkwell::llvm_sys::core::*;
use inkwell::llvm_sys::debuginfo::LLVMInstructionGetDebugLoc;
use inkwell::llvm_sys::prelude::*;
use inkwell::llvm_sys::{LLVMLinkage, LLVMVisibility};
use inkwell::module::Module;

use super::{Holder, Opcode, Type, Value, find_function};

const UNNAMED: *const std::ffi::c_char = c"".as_ptr();

impl<'m> Value<'m> {
    pub fn rename(self, name: &str) {
        llvm!(LLVMSetValueName2(self.0, name.as_ptr().cast(), name.len()));
    }

    pub fn replace_uses(self, with: Value) {
        llvm!(LLVMReplaceAllUsesWith(self.0, with.0));
    }

    pub fn set_operand(self, index: usize, value: Value) {
        llvm!(LLVMSetOperand(self.0, index as u32, value.0));
    }

    /// Removes an instruction that nothing uses.
    pub fn erase(self) {
        llvm!(LLVMInstructionEraseFromParent(self.0));
    }

    /// Removes an alias that nothing uses.
    pub fn erase_alias(self) {
        llvm!(crate::ffi::cruller_erase_alias(self.0));
    }

    /// Removes an `asm` statement whose results nothing uses. One that has labels falls through.
    pub fn erase_assembly(self) {
        llvm!(crate::ffi::cruller_erase_assembly(self.0));
    }

    /// Adds a copy of a function to its module.
    pub fn clone_function(self) -> Value<'m> {
        Value::new(llvm!(crate::ffi::cruller_clone_function(self.0)))
    }

    /// Changes a function and its calls together.
    pub fn set_calling_convention(self, convention: u32) {
        llvm!(LLVMSetFunctionCallConv(self.0, convention));
        for call in self.users().filter(|user| user.is(Opcode::LLVMCall) && user.callee() == self) {
            llvm!(LLVMSetInstructionCallConv(call.0, convention));
        }
    }

    /// Makes a function its module's last.
    pub fn move_to_end(self) {
        llvm!(crate::ffi::cruller_move_to_end(self.0));
    }

    /// Turns an `alloca` that is only loaded and stored whole into SSA values, and erases it. Leaves any other.
    pub(crate) fn promote(self) {
        llvm!(crate::ffi::cruller_promote_variable(self.0));
    }

    /// Starts a new block at this instruction, for good.
    pub(crate) fn split_before(self) {
        llvm!(crate::ffi::cruller_split_before(self.0));
    }

    /// Hides a definition from other modules, or shows it.
    pub fn set_internal(self, internal: bool) {
        let linkage = if internal { LLVMLinkage::LLVMInternalLinkage } else { LLVMLinkage::LLVMExternalLinkage };
        llvm!(LLVMSetVisibility(self.0, LLVMVisibility::LLVMDefaultVisibility));
        llvm!(LLVMSetLinkage(self.0, linkage));
    }

    /// Gives a function an attribute whose value is zero or absent. For `memory`, that means none.
    pub fn add_attribute(self, name: &str) {
        let attribute = llvm!(LLVMCreateEnumAttribute(self.context(), Attribute::get_named_enum_kind_id(name), 0));
        llvm!(LLVMAddAttributeAtIndex(self.0, Holder::Function.index(), attribute));
    }

    /// Takes an attribute from a function or from a call.
    pub fn remove_attribute(self, holder: Holder, name: &str) {
        let remove = if self.is_function() { LLVMRemoveEnumAttributeAtIndex } else { LLVMRemoveCallSiteEnumAttribute };
        llvm!(remove(self.0, holder.index(), Attribute::get_named_enum_kind_id(name)));
    }

    /// Attaches a node to an instruction.
    pub fn set_metadata(self, name: &str, node: Metadata) {
        llvm!(LLVMSetMetadata(self.0, self.metadata_kind(name), LLVMMetadataAsValue(self.context(), node.0)));
    }

    /// The constant address that lies `bytes` past this one.
    pub fn offset_by(self, bytes: u64) -> Value<'m> {
        let (byte, mut index) = (llvm!(LLVMInt8TypeInContext(self.context())), long(self.context(), bytes));
        Value::new(llvm!(LLVMConstInBoundsGEP2(byte, self.0, &mut index, 1)))
    }
}

fn long(context: LLVMContextRef, value: u64) -> LLVMValueRef {
    llvm!(LLVMConstInt(LLVMInt64TypeInContext(context), value, 0))
}

/// The function of this name, which is declared with these types if it is new.
pub fn declare<'m>(module: &'m Module, name: &str, parameters: &[Type], result: Type) -> Value<'m> {
    find_function(module, name).unwrap_or_else(|| {
        let (name, mut raw) =
            (CString::new(name).unwrap_or_default(), Vec::from_iter(parameters.iter().map(|ty| ty.0)));
        let ty = llvm!(LLVMFunctionType(result.0, raw.as_mut_ptr(), raw.len() as u32, 0));
        Value::new(llvm!(LLVMAddFunction(module.as_mut_ptr(), name.as_ptr(), ty)))
    })
}

/// The same, for a function with no parameter and no result.
pub fn declare_procedure<'m>(module: &'m Module, name: &str) -> Value<'m> {
    declare(module, name, &[], Type::new(llvm!(LLVMVoidTypeInContext(module.get_context().raw()))))
}

/// Declares read-only bytes whose contents are unknown.
pub fn declare_bytes<'m>(module: &'m Module, name: &CStr, size: u64, align: u32, address_space: u32) -> Value<'m> {
    let ty = llvm!(LLVMArrayType2(LLVMInt8TypeInContext(module.get_context().raw()), size));
    let variable = llvm!(LLVMAddGlobalInAddressSpace(module.as_mut_ptr(), ty, name.as_ptr(), address_space));
    llvm!(LLVMSetGlobalConstant(variable, 1));
    llvm!(LLVMSetAlignment(variable, align));
    Value::new(variable)
}

#[derive(Clone, Copy)]
pub struct Metadata(LLVMMetadataRef);

impl Metadata {
    pub fn text(module: &Module, text: &str) -> Metadata {
        Metadata(llvm!(LLVMMDStringInContext2(module.get_context().raw(), text.as_ptr().cast(), text.len())))
    }

    pub fn number(module: &Module, value: u64) -> Metadata {
        Metadata(llvm!(LLVMValueAsMetadata(long(module.get_context().raw(), value))))
    }

    pub fn node(module: &Module, operands: &[Metadata]) -> Metadata {
        let mut operands: Vec<_> = operands.iter().map(|operand| operand.0).collect();
        Metadata(llvm!(LLVMMDNodeInContext2(module.get_context().raw(), operands.as_mut_ptr(), operands.len())))
    }
}

/// Inserts instructions.
pub struct Builder(LLVMBuilderRef);

impl Builder {
    /// What it inserts takes the instruction's source line.
    pub fn before(instruction: Value) -> Builder {
        let builder = llvm!(LLVMCreateBuilderInContext(instruction.context()));
        llvm!(LLVMPositionBuilderBefore(builder, instruction.0));
        llvm!(LLVMSetCurrentDebugLocation2(builder, LLVMInstructionGetDebugLoc(instruction.0)));
        Builder(builder)
    }

    pub fn call<'m>(&self, callee: Value<'m>, arguments: &[Value]) -> Value<'m> {
        let mut arguments: Vec<_> = arguments.iter().map(|argument| argument.0).collect();
        let (ty, count) = (callee.content_type().0, arguments.len() as u32);
        let call = llvm!(LLVMBuildCall2(self.0, ty, callee.0, arguments.as_mut_ptr(), count, UNNAMED));
        llvm!(LLVMSetInstructionCallConv(call, LLVMGetFunctionCallConv(callee.0)));
        Value::new(call)
    }

    /// Assumes no alignment.
    pub fn store(&self, value: Value, address: Value) {
        llvm!(LLVMSetAlignment(LLVMBuildStore(self.0, value.0, address.0), 1));
    }

    /// A struct with one field replaced.
    pub fn insert<'m>(&self, whole: Value<'m>, field: Value, index: u32) -> Value<'m> {
        Value::new(llvm!(LLVMBuildInsertValue(self.0, whole.0, field.0, index, UNNAMED)))
    }

    /// The value's bits as another type, if one register can hold both.
    pub fn reinterpret<'m>(&self, value: Value<'m>, ty: Type) -> Option<Value<'m>> {
        Value::maybe(llvm!(crate::ffi::cruller_reinterpret(self.0, value.0, ty.0)))
    }

    /// A new private variable that starts as a copy of `size` bytes at `source`.
    pub fn private_copy<'m>(&self, source: Value<'m>, ty: Type, size: u64, align: u32) -> Value<'m> {
        let copy = llvm!(LLVMBuildAlloca(self.0, ty.0, UNNAMED));
        llvm!(LLVMSetAlignment(copy, align));
        llvm!(LLVMBuildMemCpy(self.0, copy, align, source.0, align, long(source.context(), size)));
        Value::new(copy)
    }
}

impl Drop for Builder {
    fn drop(&mut self) {
        llvm!(LLVMDisposeBuilder(self.0));
    }
}
