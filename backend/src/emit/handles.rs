//! The builder's untyped handles: values, types and blocks.
//!
//! **Invariant:** a handle points to a live object of the context in which it is used. Only LLVM's own answers, and
//! handles that borrow a module, become handles. They carry no lifetime, so that the targets' tables need none: a
//! user keeps none beyond the builder that made it, and gives a method only the kind of value that it is named for.

use cruller_llvm::ir;
use inkwell::llvm_sys::core::*;
use inkwell::llvm_sys::prelude::*;
use inkwell::llvm_sys::{
    LLVMAtomicOrdering, LLVMCallConv, LLVMIntPredicate, LLVMLinkage, LLVMRealPredicate, LLVMTypeKind,
};
use inkwell::types::{AsTypeRef, BasicTypeEnum};
use inkwell::values::{AsValueRef, FunctionValue};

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

#[derive(Clone, Copy)]
pub(super) struct Context(pub(super) LLVMContextRef);

/// What LLVM can be given as it is: a handle that keeps the invariant, or a number.
///
/// The methods are for the functions of the C API that ask for nothing more. One that takes a pointer and a length, or
/// that frees anything, is called in an `unsafe` block of its own.
pub(super) trait Argument: Copy {
    type Raw;

    fn raw(self) -> Self::Raw;

    fn call<T>(self, function: unsafe extern "C" fn(Self::Raw) -> T) -> T {
        // SAFETY: the handle is live, which is all that the function asks.
        unsafe { function(self.raw()) }
    }

    fn call_with<A: Argument, T>(self, function: unsafe extern "C" fn(Self::Raw, A::Raw) -> T, second: A) -> T {
        // SAFETY: both are live handles or numbers, which is all that the function asks.
        unsafe { function(self.raw(), second.raw()) }
    }
}

macro_rules! arguments {
    ($($handle:ty: $raw:ty),*; $($number:ty),*) => {
        $(impl Argument for $handle {
            type Raw = $raw;

            fn raw(self) -> $raw {
                self.0
            }
        })*
        $(impl Argument for $number {
            type Raw = Self;

            fn raw(self) -> Self {
                self
            }
        })*
    };
}

arguments! {
    V: LLVMValueRef, Ty: LLVMTypeRef, Label: LLVMBasicBlockRef, Context: LLVMContextRef;
    i32, u32, u64, f64, LLVMAtomicOrdering, LLVMIntPredicate, LLVMRealPredicate, LLVMLinkage
}

impl From<ir::Value<'_>> for V {
    fn from(value: ir::Value) -> V {
        V(value.as_ptr())
    }
}

impl From<FunctionValue<'_>> for V {
    fn from(function: FunctionValue) -> V {
        V(function.as_value_ref())
    }
}

impl From<ir::Type<'_>> for Ty {
    fn from(ty: ir::Type) -> Ty {
        Ty(ty.as_ptr())
    }
}

impl From<BasicTypeEnum<'_>> for Ty {
    fn from(ty: BasicTypeEnum) -> Ty {
        Ty(ty.as_type_ref())
    }
}

/// The C API takes arrays through mutable pointers, but only reads them.
pub(super) fn raw<Handle, Raw>(handles: &[Handle]) -> *mut Raw {
    handles.as_ptr().cast_mut().cast()
}

pub(super) fn function_type(params: &[Ty], result: Ty) -> LLVMTypeRef {
    // SAFETY: the types are live, and the list has this length.
    unsafe { LLVMFunctionType(result.0, raw(params), params.len() as u32, 0) }
}

/// Takes a name without the suffixes of its overloads.
pub(super) fn intrinsic_id(name: &str) -> u32 {
    // SAFETY: the name has this length.
    let id = unsafe { LLVMLookupIntrinsicID(name.as_ptr().cast(), name.len()) };
    assert_ne!(id, 0, "LLVM has no intrinsic {name}");
    id
}

impl Ty {
    /// 0 for a scalar.
    pub fn lanes(self) -> u32 {
        if self.call(LLVMGetTypeKind) == LLVMTypeKind::LLVMVectorTypeKind { self.call(LLVMGetVectorSize) } else { 0 }
    }

    /// 0 for anything but a struct.
    pub fn fields(self) -> usize {
        let is_struct = self.call(LLVMGetTypeKind) == LLVMTypeKind::LLVMStructTypeKind;
        if is_struct { self.call(LLVMCountStructElementTypes) as usize } else { 0 }
    }

    pub fn element(self) -> Ty {
        if self.lanes() == 0 { self } else { Ty(self.call(LLVMGetElementType)) }
    }

    /// A vector of this scalar type, or the scalar itself for 0 lanes.
    pub fn vector(self, lanes: u32) -> Ty {
        if lanes == 0 { self } else { Ty(self.call_with(LLVMVectorType, lanes)) }
    }

    pub fn array(self, count: u64) -> Ty {
        Ty(self.call_with(LLVMArrayType2, count))
    }

    /// The width of an element.
    pub fn bits(self) -> u32 {
        match self.element().call(LLVMGetTypeKind) {
            LLVMTypeKind::LLVMIntegerTypeKind => self.element().call(LLVMGetIntTypeWidth),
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
        self.element().call(LLVMGetTypeKind) == LLVMTypeKind::LLVMPointerTypeKind
    }

    pub fn zero(self) -> V {
        V(self.call(LLVMConstNull))
    }

    pub fn undefined(self) -> V {
        V(self.call(LLVMGetUndef))
    }

    pub fn poison(self) -> V {
        V(self.call(LLVMGetPoison))
    }

    /// An integer constant, in every lane.
    pub fn int(self, value: i64) -> V {
        let bits = value as u64 & u64::MAX >> 64_u32.saturating_sub(self.bits());
        // SAFETY: the type is live.
        self.filled(V(unsafe { LLVMConstInt(self.element().0, bits, 0) }))
    }

    /// A floating-point constant, in every lane.
    pub fn float(self, value: f64) -> V {
        self.filled(V(self.element().call_with(LLVMConstReal, value)))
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
        Ty(self.call(LLVMTypeOf))
    }

    pub fn lanes(self) -> u32 {
        self.ty().lanes()
    }

    pub fn is_constant(self) -> bool {
        self.call(LLVMIsConstant) != 0
    }

    pub fn constant_vector(elements: &[V]) -> V {
        // SAFETY: the elements are live, and the list has this length.
        V(unsafe { LLVMConstVector(raw(elements), elements.len() as u32) })
    }

    /// A function's parameter.
    pub fn param(self, index: usize) -> V {
        V(self.call_with(LLVMGetParam, index as u32))
    }

    /// For a load, a store, an `alloca` or a variable.
    pub fn aligned(self, bytes: u32) -> V {
        self.call_with(LLVMSetAlignment, bytes);
        self
    }

    /// Makes a store atomic, and one that no thread sees ahead of earlier ones.
    pub fn releasing(self) -> V {
        self.call_with(LLVMSetOrdering, LLVMAtomicOrdering::LLVMAtomicOrderingRelease);
        self
    }

    pub fn volatile(self, volatile: bool) -> V {
        self.call_with(LLVMSetVolatile, i32::from(volatile));
        self
    }

    /// Makes a function an entry point of a PTX module.
    pub fn ptx_kernel(self) -> V {
        self.with_convention(LLVMCallConv::LLVMPTXKernelCallConv as u32)
    }

    /// Gives a function a calling convention, which later calls of it take.
    pub fn with_convention(self, convention: u32) -> V {
        self.call_with(LLVMSetFunctionCallConv, convention);
        self
    }

    /// Hides a function from other objects.
    pub fn internal(self) -> V {
        self.call_with(LLVMSetLinkage, LLVMLinkage::LLVMInternalLinkage);
        self
    }
}
