//! The one LLVM builder: its types, functions, blocks and metadata. `instructions.rs` has its instructions.
//!
//! The same code writes an operation for a scalar and for a vector, and takes any value that a module may hold.
//! Inkwell's typed values allow neither.

use std::ffi::{CStr, CString};
use std::marker::PhantomData;

use cruller_llvm::ir;
use inkwell::attributes::Attribute;
use inkwell::llvm_sys::LLVMAttributeFunctionIndex;
use inkwell::llvm_sys::core::*;
use inkwell::llvm_sys::debuginfo::{LLVMInstructionGetDebugLoc, LLVMMetadataReplaceAllUsesWith, LLVMTemporaryMDNode};
use inkwell::llvm_sys::prelude::*;
use inkwell::module::Module;

use super::handles::{Argument, Context, Label, Ty, V, function_type, raw};
use crate::Error;
use crate::gen_ir::Type;

/// Fails if a target has written an invalid module, which LLVM would turn into wrong code or a crash. A debug build
/// adds the module's text.
pub fn verify_module(module: &Module) -> Result<(), Error> {
    module.verify().map_err(|error| {
        let text = if cfg!(debug_assertions) { module.to_string() } else { String::new() };
        Error::Bug(format!("invalid LLVM IR: {}{text}", error.to_string()))
    })
}

/// **Invariant:** `raw` is this value's own, and belongs to the context of `module`, which is borrowed for `'a`.
pub struct Builder<'a> {
    pub(super) context: Context,
    pub(super) module: LLVMModuleRef,
    pub(super) raw: LLVMBuilderRef,
    /// Among which threads atomic operations are atomic, if not among all.
    pub(super) atomic_scope: Option<u32>,
    lifetime: PhantomData<&'a ()>,
}

impl<'a> Builder<'a> {
    pub fn new(module: &'a Module) -> Builder<'a> {
        let context = Context(module.get_context().raw());
        let raw = context.call(LLVMCreateBuilderInContext);
        Builder { context, module: module.as_mut_ptr(), raw, atomic_scope: None, lifetime: PhantomData }
    }

    /// Inserts before an instruction of the module. What it inserts takes that instruction's source line.
    pub fn before(module: &'a Module, instruction: ir::Value) -> Builder<'a> {
        let builder = Builder::new(module);
        builder.move_before(instruction);
        builder
    }

    pub(super) fn move_before(&self, instruction: ir::Value) {
        // SAFETY: the builder and the instruction are live.
        unsafe {
            LLVMPositionBuilderBefore(self.raw, instruction.as_ptr());
            LLVMSetCurrentDebugLocation2(self.raw, LLVMInstructionGetDebugLoc(instruction.as_ptr()));
        }
    }

    /// The handle that passes use, for a value of this builder's.
    pub fn value(&self, value: V) -> ir::Value<'a> {
        // SAFETY: the value is of the module that the builder borrows.
        unsafe { ir::Value::from_ptr(value.0) }
    }

    /// Takes one of the target's names for a `syncscope`.
    pub fn with_atomic_scope(mut self, name: &str) -> Self {
        // SAFETY: the context is live, and the name has this length.
        self.atomic_scope = Some(unsafe { LLVMGetSyncScopeID(self.context.0, name.as_ptr().cast(), name.len()) });
        self
    }

    pub fn int_type(&self, bits: u32) -> Ty {
        Ty(self.context.call_with(LLVMIntTypeInContext, bits))
    }

    pub fn pointer_type(&self, address_space: u32) -> Ty {
        Ty(self.context.call_with(LLVMPointerTypeInContext, address_space))
    }

    pub fn void_type(&self) -> Ty {
        Ty(self.context.call(LLVMVoidTypeInContext))
    }

    pub fn struct_type(&self, fields: &[Ty]) -> Ty {
        // SAFETY: the types are live, and the list has this length.
        Ty(unsafe { LLVMStructTypeInContext(self.context.0, raw(fields), fields.len() as u32, 0) })
    }

    /// The type of one lane. Pointers are in address space 0.
    pub fn ty(&self, ty: Type) -> Ty {
        match ty {
            Type::F16 => Ty(self.context.call(LLVMHalfTypeInContext)),
            Type::F32 => Ty(self.context.call(LLVMFloatTypeInContext)),
            Type::F64 => Ty(self.context.call(LLVMDoubleTypeInContext)),
            Type::Ptr(_) => self.pointer_type(0),
            _ => self.int_type(ty.bits()),
        }
    }

    pub fn i32(&self, value: i64) -> V {
        self.int_type(32).int(value)
    }

    pub fn i64(&self, value: i64) -> V {
        self.int_type(64).int(value)
    }

    pub fn add_function(&self, name: &str, params: &[Ty], result: Ty) -> V {
        let name = CString::new(name.replace('\0', "")).unwrap_or_default();
        // SAFETY: the module is live, and the name is a C string.
        V(unsafe { LLVMAddFunction(self.module, name.as_ptr(), function_type(params, result)) })
    }

    /// The function of this name, which is declared with these types if it is new.
    pub fn declare(&self, name: &str, params: &[Ty], result: Ty) -> V {
        // SAFETY: the module is live, and the name has this length.
        let known = unsafe { LLVMGetNamedFunctionWithLength(self.module, name.as_ptr().cast(), name.len()) };
        if known.is_null() { self.add_function(name, params, result) } else { V(known) }
    }

    pub(super) fn attribute(&self, name: &str, value: u64) -> LLVMAttributeRef {
        // SAFETY: the context is live.
        unsafe { LLVMCreateEnumAttribute(self.context.0, Attribute::get_named_enum_kind_id(name), value) }
    }

    /// Adds one of LLVM's named attributes to a function, or to one of its parameters.
    pub fn add_attribute(&self, function: V, param: Option<u32>, name: &str, value: u64) {
        let index = param.map_or(LLVMAttributeFunctionIndex, |index| index + 1);
        // SAFETY: the function and the attribute are live.
        unsafe { LLVMAddAttributeAtIndex(function.0, index, self.attribute(name, value)) }
    }

    /// Makes a pointer parameter stand for a copy of the value of this type that it points to.
    pub fn pass_by_value(&self, function: V, param: u32, ty: Ty) {
        let kind = Attribute::get_named_enum_kind_id("byval");
        // SAFETY: the handles are live, and this attribute holds a type.
        unsafe { LLVMAddAttributeAtIndex(function.0, param + 1, LLVMCreateTypeAttribute(self.context.0, kind, ty.0)) }
    }

    /// Declares a variable of unknown size.
    pub fn add_external_bytes(&self, name: &CStr, address_space: u32) -> V {
        // SAFETY: the module is live, and the name is a C string.
        V(unsafe {
            LLVMAddGlobalInAddressSpace(self.module, self.int_type(8).array(0).0, name.as_ptr(), address_space)
        })
    }

    /// The variable of this name, which is defined with this size and no value if it is new.
    ///
    /// It must not be internal. LLVM's PTX printer moves such a variable into its function, and keeps pointers to both
    /// after the module is gone, which a code generator that is used again then follows.
    pub fn shared_bytes(&self, name: &CStr, size: u64, address_space: u32) -> V {
        let ty = self.int_type(8).array(size);
        // SAFETY: the module is live, and the name is a C string.
        unsafe {
            let known = LLVMGetNamedGlobal(self.module, name.as_ptr());
            if !known.is_null() {
                return V(known);
            }
            let variable = LLVMAddGlobalInAddressSpace(self.module, ty.0, name.as_ptr(), address_space);
            LLVMSetInitializer(variable, ty.undefined().0);
            V(variable)
        }
    }

    pub fn add_string_attribute(&self, function: V, name: &CStr, value: &CStr) {
        // SAFETY: the function is live, and both are C strings.
        unsafe { LLVMAddTargetDependentFunctionAttr(function.0, name.as_ptr(), value.as_ptr()) }
    }

    pub fn add_label(&self, function: V) -> Label {
        // SAFETY: the function is live, and the name is a C string.
        Label(unsafe { LLVMAppendBasicBlockInContext(self.context.0, function.0, c"".as_ptr()) })
    }

    /// A new block in the function that is being written.
    pub fn new_label(&self) -> Label {
        self.add_label(V(self.here().call(LLVMGetBasicBlockParent)))
    }

    pub fn here(&self) -> Label {
        // SAFETY: the builder is live.
        Label(unsafe { LLVMGetInsertBlock(self.raw) })
    }

    pub fn move_to(&self, label: Label) {
        // SAFETY: the builder and the block are live.
        unsafe { LLVMPositionBuilderAtEnd(self.raw, label.0) }
    }

    /// Writes at the end of another block, which has no terminator yet.
    pub fn at<T>(&self, label: Label, write: impl FnOnce() -> T) -> T {
        let here = self.here();
        self.move_to(label);
        let result = write();
        self.move_to(here);
        result
    }

    pub fn metadata_string(&self, text: &str) -> V {
        let context = self.context.0;
        // SAFETY: the context is live, and the text has this length.
        V(unsafe { LLVMMetadataAsValue(context, LLVMMDStringInContext2(context, text.as_ptr().cast(), text.len())) })
    }

    pub fn metadata(&self, items: &[V]) -> V {
        let (context, items) =
            (self.context.0, Vec::from_iter(items.iter().map(|item| item.call(LLVMValueAsMetadata))));
        // SAFETY: the context is live and owns the items, and the list has this length.
        V(unsafe { LLVMMetadataAsValue(context, LLVMMDNodeInContext2(context, raw(&items), items.len())) })
    }

    /// Gives a property to the loop whose back edge has just been written. A loop's metadata starts with itself.
    pub fn mark_loop(&self, property: &str) {
        let (context, property) = (self.context.0, self.metadata(&[self.metadata_string(property)]));
        // SAFETY: the context is live and owns the items. Replacing the stand-in frees it. The block has ended.
        unsafe {
            let stand_in = LLVMTemporaryMDNode(context, std::ptr::null_mut(), 0);
            let node = LLVMMDNodeInContext2(context, [stand_in, property.call(LLVMValueAsMetadata)].as_mut_ptr(), 2);
            LLVMMetadataReplaceAllUsesWith(stand_in, node);
            let jump = V(LLVMGetBasicBlockTerminator(LLVMGetInsertBlock(self.raw)));
            self.annotate(jump, "llvm.loop", V(LLVMMetadataAsValue(context, node)));
        }
    }

    pub fn annotate(&self, instruction: V, kind: &str, metadata: V) -> V {
        // SAFETY: the handles are live, and the name has this length.
        unsafe {
            let kind = LLVMGetMDKindIDInContext(self.context.0, kind.as_ptr().cast(), kind.len() as u32);
            LLVMSetMetadata(instruction.0, kind, metadata.0);
        }
        instruction
    }
}

impl Drop for Builder<'_> {
    fn drop(&mut self) {
        // SAFETY: the builder is this value's own, and is freed once.
        unsafe { LLVMDisposeBuilder(self.raw) }
    }
}
