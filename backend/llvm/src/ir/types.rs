//! Types, and their sizes in memory.

use std::ffi::CStr;
use std::fmt;
use std::marker::PhantomData;

use inkwell::llvm_sys::LLVMTypeKind::*;
use inkwell::llvm_sys::core::*;
use inkwell::llvm_sys::prelude::LLVMTypeRef;
use inkwell::llvm_sys::target::*;
use inkwell::module::Module;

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

    pub fn kind(self) -> TypeKind<'m> {
        let element = || Type::new(llvm!(LLVMGetElementType(self.0)));
        match llvm!(LLVMGetTypeKind(self.0)) {
            LLVMVoidTypeKind => TypeKind::Void,
            LLVMIntegerTypeKind => TypeKind::Int(llvm!(LLVMGetIntTypeWidth(self.0))),
            LLVMHalfTypeKind => TypeKind::Float(16),
            LLVMFloatTypeKind => TypeKind::Float(32),
            LLVMDoubleTypeKind => TypeKind::Float(64),
            LLVMPointerTypeKind => TypeKind::Pointer(llvm!(LLVMGetPointerAddressSpace(self.0))),
            LLVMVectorTypeKind => TypeKind::Vector(element(), llvm!(LLVMGetVectorSize(self.0)).into()),
            LLVMArrayTypeKind => TypeKind::Array(element(), llvm!(LLVMGetArrayLength2(self.0))),
            LLVMStructTypeKind => TypeKind::Struct(llvm!(LLVMCountStructElementTypes(self.0)).into()),
            LLVMTargetExtTypeKind => TypeKind::Target(llvm!(CStr::from_ptr(LLVMGetTargetExtTypeName(self.0)))),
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
            _ => Type::new(llvm!(LLVMStructGetTypeAtIndex(self.0, index as u32))),
        }
    }

    /// A target extension type's integer parameters.
    pub fn parameters(self) -> Vec<u32> {
        let count = llvm!(LLVMGetTargetExtTypeNumIntParams(self.0));
        (0..count).map(|index| llvm!(LLVMGetTargetExtTypeIntParam(self.0, index))).collect()
    }

    /// A function type's result.
    pub fn result(self) -> Type<'m> {
        Type::new(llvm!(LLVMGetReturnType(self.0)))
    }

    pub fn zero(self) -> super::Value<'m> {
        super::Value::new(llvm!(LLVMConstNull(self.0)))
    }

    pub fn is_variadic(self) -> bool {
        llvm!(LLVMIsFunctionVarArg(self.0)) != 0
    }
}

impl fmt::Display for Type<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let text = llvm!(LLVMPrintTypeToString(self.0));
        let result = f.write_str(&llvm!(CStr::from_ptr(text)).to_string_lossy());
        llvm!(LLVMDisposeMessage(text));
        result
    }
}

/// A module's data layout.
#[derive(Clone, Copy)]
pub struct Layout<'m>(LLVMTargetDataRef, PhantomData<&'m ()>);

impl<'m> Layout<'m> {
    pub fn of(module: &'m Module) -> Self {
        Layout(llvm!(LLVMGetModuleDataLayout(module.as_mut_ptr())), PhantomData)
    }

    /// The distance between the elements of an array.
    pub fn size(self, ty: Type) -> u64 {
        llvm!(LLVMABISizeOfType(self.0, ty.0))
    }

    /// The bytes that a store writes.
    pub fn store_size(self, ty: Type) -> u64 {
        llvm!(LLVMStoreSizeOfType(self.0, ty.0))
    }

    pub fn align(self, ty: Type) -> u32 {
        llvm!(LLVMABIAlignmentOfType(self.0, ty.0))
    }

    /// Where a member of a vector, an array or a struct starts.
    pub fn offset(self, ty: Type, index: u64) -> u64 {
        match ty.kind() {
            TypeKind::Struct(_) => llvm!(LLVMOffsetOfElement(self.0, ty.0, index as u32)),
            _ => self.size(ty.member(0)).wrapping_mul(index),
        }
    }
}
