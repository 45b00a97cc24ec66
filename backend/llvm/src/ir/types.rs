//! Types, and their sizes in memory.

use std::ffi::CStr;
use std::fmt;
use std::marker::PhantomData;

use inkwell::llvm_sys::LLVMTypeKind::*;
use inkwell::llvm_sys::core::*;
use inkwell::llvm_sys::prelude::LLVMTypeRef;
use inkwell::llvm_sys::target::*;
use inkwell::module::Module;
use inkwell::types::{AsTypeRef, FunctionType};

use super::handle::Argument;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Type<'m>(pub(super) LLVMTypeRef, PhantomData<&'m ()>);

#[derive(Clone, Copy)]
pub enum TypeKind<'m> {
    Void,
    Int(u32),
    /// An IEEE type of 16, 32 or 64 bits.
    Float(u32),
    /// With its address space.
    Pointer(u32),
    Vector(Type<'m>, u64),
    Array(Type<'m>, u64),
    /// With its number of fields.
    Struct(u64),
    /// A target extension type, by name.
    Target(&'m CStr),
    Other,
}

impl<'m> Type<'m> {
    pub(super) fn new(raw: LLVMTypeRef) -> Self {
        Type(raw, PhantomData)
    }

    pub fn as_ptr(self) -> LLVMTypeRef {
        self.0
    }

    pub fn kind(self) -> TypeKind<'m> {
        let element = || Type::new(self.call(LLVMGetElementType));
        match self.call(LLVMGetTypeKind) {
            LLVMVoidTypeKind => TypeKind::Void,
            LLVMIntegerTypeKind => TypeKind::Int(self.call(LLVMGetIntTypeWidth)),
            LLVMHalfTypeKind => TypeKind::Float(16),
            LLVMFloatTypeKind => TypeKind::Float(32),
            LLVMDoubleTypeKind => TypeKind::Float(64),
            LLVMPointerTypeKind => TypeKind::Pointer(self.call(LLVMGetPointerAddressSpace)),
            LLVMVectorTypeKind => TypeKind::Vector(element(), self.call(LLVMGetVectorSize).into()),
            LLVMArrayTypeKind => TypeKind::Array(element(), self.call(LLVMGetArrayLength2)),
            LLVMStructTypeKind => TypeKind::Struct(self.call(LLVMCountStructElementTypes).into()),
            LLVMTargetExtTypeKind => {
                // SAFETY: the name is a C string that the context owns.
                TypeKind::Target(unsafe { CStr::from_ptr(self.call(LLVMGetTargetExtTypeName)) })
            }
            _ => TypeKind::Other,
        }
    }

    /// The element type and the number of lanes. Anything but a vector has one.
    pub fn lanes(self) -> (Type<'m>, usize) {
        match self.kind() {
            TypeKind::Vector(element, count) => (element, count as usize),
            _ => (self, 1),
        }
    }

    /// The number of members of a vector, an array or a struct.
    pub fn member_count(self) -> Option<u64> {
        match self.kind() {
            TypeKind::Vector(_, count) | TypeKind::Array(_, count) | TypeKind::Struct(count) => Some(count),
            _ => None,
        }
    }

    pub fn member(self, index: u64) -> Type<'m> {
        match self.kind() {
            TypeKind::Vector(element, _) | TypeKind::Array(element, _) => element,
            _ => Type::new(self.call_with(LLVMStructGetTypeAtIndex, index as u32)),
        }
    }

    /// A target extension type's integer parameters.
    pub fn parameters(self) -> Vec<u32> {
        let count = self.call(LLVMGetTargetExtTypeNumIntParams);
        (0..count).map(|index| self.call_with(LLVMGetTargetExtTypeIntParam, index)).collect()
    }

    /// A function type's result.
    pub fn result(self) -> Type<'m> {
        Type::new(self.call(LLVMGetReturnType))
    }

    /// A function type's parameters.
    pub fn parameter_types(self) -> Vec<Type<'m>> {
        let mut types = vec![std::ptr::null_mut(); self.call(LLVMCountParamTypes) as usize];
        // SAFETY: the type is live, and the list has room for each parameter.
        unsafe { LLVMGetParamTypes(self.0, types.as_mut_ptr()) };
        types.into_iter().map(Type::new).collect()
    }

    pub fn zero(self) -> super::Value<'m> {
        super::Value::new(self.call(LLVMConstNull))
    }

    pub fn is_variadic(self) -> bool {
        self.call(LLVMIsFunctionVarArg) != 0
    }
}

impl<'m> From<FunctionType<'m>> for Type<'m> {
    fn from(ty: FunctionType<'m>) -> Self {
        Type::new(ty.as_type_ref())
    }
}

impl fmt::Display for Type<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        // SAFETY: LLVM gives a new C string, which is freed once, after its last use.
        unsafe {
            let text = self.call(LLVMPrintTypeToString);
            let result = f.write_str(&CStr::from_ptr(text).to_string_lossy());
            LLVMDisposeMessage(text);
            result
        }
    }
}

/// A module's data layout.
#[derive(Clone, Copy)]
pub struct Layout<'m>(LLVMTargetDataRef, PhantomData<&'m ()>);

impl Argument for Layout<'_> {
    type Raw = LLVMTargetDataRef;

    fn raw(self) -> LLVMTargetDataRef {
        self.0
    }
}

impl<'m> Layout<'m> {
    pub fn of(module: &'m Module) -> Self {
        Layout(module.call(LLVMGetModuleDataLayout), PhantomData)
    }

    /// The distance between the elements of an array.
    pub fn size(self, ty: Type) -> u64 {
        self.call_with(LLVMABISizeOfType, ty)
    }

    /// The bytes that a store writes.
    pub fn store_size(self, ty: Type) -> u64 {
        self.call_with(LLVMStoreSizeOfType, ty)
    }

    pub fn align(self, ty: Type) -> u32 {
        self.call_with(LLVMABIAlignmentOfType, ty)
    }

    /// Where a member of a vector, an array or a struct starts.
    pub fn offset(self, ty: Type, index: u64) -> u64 {
        match ty.kind() {
            // SAFETY: the layout is live, and the struct has this field.
            TypeKind::Struct(count) if index < count => unsafe { LLVMOffsetOfElement(self.0, ty.0, index as u32) },
            _ => self.size(ty.member(0)).wrapping_mul(index),
        }
    }
}
