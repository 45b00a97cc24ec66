//! An LLVM builder with untyped handles: types, constants, functions and blocks.
//!
//! The same code writes an operation for a scalar and for a vector, which inkwell's typed values do not allow.
//! Handles are valid for as long as the builder's context, and the targets keep none beyond the builder.

use std::ffi::{CStr, CString};

use inkwell::attributes::Attribute;
use inkwell::llvm_sys::core::*;
use inkwell::llvm_sys::prelude::*;
use inkwell::llvm_sys::{LLVMAttributeFunctionIndex, LLVMCallConv, LLVMLinkage, LLVMTypeKind};
use inkwell::module::Module;

use crate::Error;
use crate::gen_ir::Type;

/// Calls LLVM's C API with handles from this builder.
macro_rules! llvm {
    ($call:expr) => {
        // SAFETY: every handle comes from the builder's context, which is alive, and each slice outlives the call.
        unsafe { $call }
    };
}
pub(super) use llvm;

/// A value.
#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(transparent)]
pub struct V(pub(super) LLVMValueRef);

#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(transparent)]
pub struct Ty(pub(super) LLVMTypeRef);

/// A basic block.
#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(transparent)]
pub struct Label(pub(super) LLVMBasicBlockRef);

/// The C API takes arrays through mutable pointers, but only reads them.
pub(super) fn raw<Handle, Raw>(handles: &[Handle]) -> *mut Raw {
    handles.as_ptr().cast_mut().cast()
}

pub(super) fn function_type(params: &[Ty], result: Ty) -> LLVMTypeRef {
    llvm!(LLVMFunctionType(result.0, raw(params), params.len() as u32, 0))
}

/// Takes a name without the suffixes of its overloads.
pub(super) fn intrinsic_id(name: &str) -> u32 {
    let id = llvm!(LLVMLookupIntrinsicID(name.as_ptr().cast(), name.len()));
    assert_ne!(id, 0, "LLVM has no intrinsic {name}");
    id
}

impl Ty {
    /// 0 for a scalar.
    pub fn lanes(self) -> u32 {
        llvm!(if LLVMGetTypeKind(self.0) == LLVMTypeKind::LLVMVectorTypeKind { LLVMGetVectorSize(self.0) } else { 0 })
    }

    /// 0 for anything but a struct.
    pub fn fields(self) -> usize {
        let is_struct = llvm!(LLVMGetTypeKind(self.0)) == LLVMTypeKind::LLVMStructTypeKind;
        if is_struct { llvm!(LLVMCountStructElementTypes(self.0)) as usize } else { 0 }
    }

    pub fn element(self) -> Ty {
        if self.lanes() == 0 { self } else { Ty(llvm!(LLVMGetElementType(self.0))) }
    }

    /// A vector of this scalar type, or the scalar itself for 0 lanes.
    pub fn vector(self, lanes: u32) -> Ty {
        if lanes == 0 { self } else { Ty(llvm!(LLVMVectorType(self.0, lanes))) }
    }

    pub fn array(self, count: u64) -> Ty {
        Ty(llvm!(LLVMArrayType2(self.0, count)))
    }

    /// The width of an element.
    pub fn bits(self) -> u32 {
        match llvm!(LLVMGetTypeKind(self.element().0)) {
            LLVMTypeKind::LLVMIntegerTypeKind => llvm!(LLVMGetIntTypeWidth(self.element().0)),
            LLVMTypeKind::LLVMHalfTypeKind => 16,
            LLVMTypeKind::LLVMFloatTypeKind => 32,
            _ => 64,
        }
    }

    /// The size of the whole scalar or vector.
    pub fn bytes(self) -> u32 {
        (self.bits() * self.lanes().max(1)).div_ceil(8)
    }

    pub fn is_pointer(self) -> bool {
        llvm!(LLVMGetTypeKind(self.element().0)) == LLVMTypeKind::LLVMPointerTypeKind
    }

    pub fn zero(self) -> V {
        V(llvm!(LLVMConstNull(self.0)))
    }

    pub fn undefined(self) -> V {
        V(llvm!(LLVMGetUndef(self.0)))
    }

    /// An integer constant, in every lane.
    pub fn int(self, value: i64) -> V {
        let bits = value as u64 & u64::MAX >> 64_u32.saturating_sub(self.bits());
        self.filled(V(llvm!(LLVMConstInt(self.element().0, bits, 0))))
    }

    /// A floating-point constant, in every lane.
    pub fn float(self, value: f64) -> V {
        self.filled(V(llvm!(LLVMConstReal(self.element().0, value))))
    }

    /// A vector of integer constants, given each lane's.
    pub fn ints(self, lane_value: impl Fn(u32) -> i64) -> V {
        V::constant_vector(&(0..self.lanes()).map(|lane| self.element().int(lane_value(lane))).collect::<Vec<_>>())
    }

    fn filled(self, element: V) -> V {
        if self.lanes() == 0 { element } else { V::constant_vector(&vec![element; self.lanes() as usize]) }
    }
}

impl V {
    pub fn ty(self) -> Ty {
        Ty(llvm!(LLVMTypeOf(self.0)))
    }

    pub fn lanes(self) -> u32 {
        self.ty().lanes()
    }

    pub fn is_constant(self) -> bool {
        llvm!(LLVMIsConstant(self.0)) != 0
    }

    pub fn constant_vector(elements: &[V]) -> V {
        V(llvm!(LLVMConstVector(raw(elements), elements.len() as u32)))
    }

    /// A function's parameter.
    pub fn param(self, index: usize) -> V {
        V(llvm!(LLVMGetParam(self.0, index as u32)))
    }

    /// For a load, a store, an `alloca` or a variable.
    pub fn aligned(self, bytes: u32) -> V {
        llvm!(LLVMSetAlignment(self.0, bytes));
        self
    }

    pub fn volatile(self, volatile: bool) -> V {
        llvm!(LLVMSetVolatile(self.0, volatile.into()));
        self
    }

    /// Makes a function an entry point of a PTX module.
    pub fn ptx_kernel(self) -> V {
        llvm!(LLVMSetFunctionCallConv(self.0, LLVMCallConv::LLVMPTXKernelCallConv as u32));
        self
    }

    /// Hides a function from other objects.
    pub fn internal(self) -> V {
        llvm!(LLVMSetLinkage(self.0, LLVMLinkage::LLVMInternalLinkage));
        self
    }
}

/// Fails if a target has written an invalid module, which LLVM would turn into wrong code or a crash. A debug build
/// adds the module's text.
pub fn verify_module(module: &Module) -> Result<(), Error> {
    module.verify().map_err(|error| {
        let text = if cfg!(debug_assertions) { module.to_string() } else { String::new() };
        Error::Bug(format!("invalid LLVM IR: {}{text}", error.to_string()))
    })
}

pub struct Builder<'a> {
    pub(super) context: LLVMContextRef,
    pub(super) module: LLVMModuleRef,
    pub(super) raw: LLVMBuilderRef,
    /// Among which threads atomic operations are atomic, if not among all.
    pub(super) atomic_scope: Option<u32>,
    lifetime: std::marker::PhantomData<&'a ()>,
}

impl<'a> Builder<'a> {
    pub fn new(module: &'a Module) -> Builder<'a> {
        let module = module.as_mut_ptr();
        let context = llvm!(LLVMGetModuleContext(module));
        let raw = llvm!(LLVMCreateBuilderInContext(context));
        Builder { context, module, raw, atomic_scope: None, lifetime: std::marker::PhantomData }
    }

    /// Takes one of the target's names for a `syncscope`.
    pub fn with_atomic_scope(mut self, name: &str) -> Self {
        self.atomic_scope = Some(llvm!(LLVMGetSyncScopeID(self.context, name.as_ptr().cast(), name.len())));
        self
    }

    pub fn int_type(&self, bits: u32) -> Ty {
        Ty(llvm!(LLVMIntTypeInContext(self.context, bits)))
    }

    pub fn pointer_type(&self, address_space: u32) -> Ty {
        Ty(llvm!(LLVMPointerTypeInContext(self.context, address_space)))
    }

    pub fn void_type(&self) -> Ty {
        Ty(llvm!(LLVMVoidTypeInContext(self.context)))
    }

    pub fn struct_type(&self, fields: &[Ty]) -> Ty {
        Ty(llvm!(LLVMStructTypeInContext(self.context, raw(fields), fields.len() as u32, 0)))
    }

    /// The type of one lane. Pointers are in address space 0.
    pub fn ty(&self, ty: Type) -> Ty {
        match ty {
            Type::F16 => Ty(llvm!(LLVMHalfTypeInContext(self.context))),
            Type::F32 => Ty(llvm!(LLVMFloatTypeInContext(self.context))),
            Type::F64 => Ty(llvm!(LLVMDoubleTypeInContext(self.context))),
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
        V(llvm!(LLVMAddFunction(self.module, name.as_ptr(), function_type(params, result))))
    }

    pub(super) fn attribute(&self, name: &str, value: u64) -> LLVMAttributeRef {
        llvm!(LLVMCreateEnumAttribute(self.context, Attribute::get_named_enum_kind_id(name), value))
    }

    /// Adds one of LLVM's named attributes to a function, or to one of its parameters.
    pub fn add_attribute(&self, function: V, param: Option<u32>, name: &str, value: u64) {
        let attribute = self.attribute(name, value);
        llvm!(LLVMAddAttributeAtIndex(
            function.0,
            param.map_or(LLVMAttributeFunctionIndex, |index| index + 1),
            attribute
        ));
    }

    /// Makes a pointer parameter stand for a copy of the value of this type that it points to.
    pub fn pass_by_value(&self, function: V, param: u32, ty: Ty) {
        let kind = Attribute::get_named_enum_kind_id("byval");
        llvm!(LLVMAddAttributeAtIndex(function.0, param + 1, LLVMCreateTypeAttribute(self.context, kind, ty.0)));
    }

    /// Declares a variable of unknown size.
    pub fn add_external_bytes(&self, name: &CStr, address_space: u32) -> V {
        V(llvm!(LLVMAddGlobalInAddressSpace(self.module, self.int_type(8).array(0).0, name.as_ptr(), address_space)))
    }

    pub fn add_string_attribute(&self, function: V, name: &CStr, value: &CStr) {
        llvm!(LLVMAddTargetDependentFunctionAttr(function.0, name.as_ptr(), value.as_ptr()));
    }

    pub fn add_label(&self, function: V) -> Label {
        Label(llvm!(LLVMAppendBasicBlockInContext(self.context, function.0, c"".as_ptr())))
    }

    /// A new block in the function that is being written.
    pub fn new_label(&self) -> Label {
        self.add_label(V(llvm!(LLVMGetBasicBlockParent(self.here().0))))
    }

    pub fn here(&self) -> Label {
        Label(llvm!(LLVMGetInsertBlock(self.raw)))
    }

    pub fn move_to(&self, label: Label) {
        llvm!(LLVMPositionBuilderAtEnd(self.raw, label.0));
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
        let text = llvm!(LLVMMDStringInContext2(self.context, text.as_ptr().cast(), text.len()));
        V(llvm!(LLVMMetadataAsValue(self.context, text)))
    }

    pub fn metadata(&self, items: &[V]) -> V {
        let items: Vec<LLVMMetadataRef> = items.iter().map(|item| llvm!(LLVMValueAsMetadata(item.0))).collect();
        V(llvm!(LLVMMetadataAsValue(self.context, LLVMMDNodeInContext2(self.context, raw(&items), items.len()))))
    }

    pub fn annotate(&self, instruction: V, kind: &str, metadata: V) -> V {
        let kind = llvm!(LLVMGetMDKindIDInContext(self.context, kind.as_ptr().cast(), kind.len() as u32));
        llvm!(LLVMSetMetadata(instruction.0, kind, metadata.0));
        instruction
    }
}

impl Drop for Builder<'_> {
    fn drop(&mut self) {
        llvm!(LLVMDisposeBuilder(self.raw));
    }
}
