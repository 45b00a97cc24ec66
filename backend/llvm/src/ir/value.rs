//! Reads values: constants, globals, functions, blocks and instructions.

use std::borrow::Cow;
use std::ffi::c_char;
use std::iter::successors;
use std::marker::PhantomData;

use inkwell::attributes::Attribute;
use inkwell::llvm_sys::core::*;
use inkwell::llvm_sys::prelude::*;
use inkwell::llvm_sys::{LLVMAttributeFunctionIndex, LLVMCallConv, LLVMFastMathAllowContract, LLVMFastMathApproxFunc};
use inkwell::module::Module;

use super::handle::{Argument, bytes};
use super::{AtomicKind, FloatPredicate, IntPredicate, Opcode, Ordering, Type, ValueKind};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Value<'m>(pub(super) LLVMValueRef, PhantomData<&'m ()>);

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Block<'m>(pub(super) LLVMBasicBlockRef, PhantomData<&'m ()>);

/// What an attribute of a function belongs to.
#[derive(Clone, Copy)]
pub enum Holder {
    Function,
    Parameter(usize),
}

impl Holder {
    pub(super) fn index(self) -> u32 {
        match self {
            Holder::Function => LLVMAttributeFunctionIndex,
            Holder::Parameter(index) => index as u32 + 1,
        }
    }
}

type Step = unsafe extern "C" fn(LLVMValueRef) -> LLVMValueRef;

fn list<'m>(first: LLVMValueRef, next: Step) -> impl Iterator<Item = Value<'m>> {
    // `successors` steps ahead, so the caller may erase the value that it has just been given.
    successors(Value::maybe(first), move |value| Value::maybe(value.call(next)))
}

/// Declared and defined ones.
pub fn functions<'m>(module: &'m Module) -> impl Iterator<Item = Value<'m>> {
    list(module.call(LLVMGetFirstFunction), LLVMGetNextFunction)
}

pub fn defined_functions<'m>(module: &'m Module) -> impl Iterator<Item = Value<'m>> {
    functions(module).filter(|function| function.is_defined())
}

pub fn find_function<'m>(module: &'m Module, name: &str) -> Option<Value<'m>> {
    // SAFETY: the module is live, and the name has this length.
    Value::maybe(unsafe { LLVMGetNamedFunctionWithLength(module.as_mut_ptr(), name.as_ptr().cast(), name.len()) })
}

pub fn variables<'m>(module: &'m Module) -> impl Iterator<Item = Value<'m>> {
    list(module.call(LLVMGetFirstGlobal), LLVMGetNextGlobal)
}

pub fn aliases<'m>(module: &'m Module) -> impl Iterator<Item = Value<'m>> {
    list(module.call(LLVMGetFirstGlobalAlias), LLVMGetNextGlobalAlias)
}

/// The text of the `asm` statements outside functions.
pub fn module_assembly<'m>(module: &'m Module) -> Cow<'m, str> {
    // SAFETY: the module is live, and owns the text.
    String::from_utf8_lossy(unsafe { bytes(|size: &mut usize| LLVMGetModuleInlineAsm(module.as_mut_ptr(), size)) })
}

/// Any value.
impl<'m> Value<'m> {
    pub(super) fn new(raw: LLVMValueRef) -> Self {
        Value(raw, PhantomData)
    }

    /// # Safety
    /// `raw` must be a value of a module that lives for `'m`.
    pub unsafe fn from_ptr(raw: LLVMValueRef) -> Self {
        Value::new(raw)
    }

    pub fn as_ptr(self) -> LLVMValueRef {
        self.0
    }

    pub(super) fn maybe(raw: LLVMValueRef) -> Option<Self> {
        (!raw.is_null()).then(|| Value::new(raw))
    }

    pub(super) fn context(self) -> LLVMContextRef {
        self.ty().call(LLVMGetTypeContext)
    }

    pub fn ty(self) -> Type<'m> {
        Type::new(self.call(LLVMTypeOf))
    }

    pub fn kind(self) -> ValueKind {
        self.call(LLVMGetValueKind)
    }

    pub fn name(self) -> Cow<'m, str> {
        self.text(LLVMGetValueName2)
    }

    /// Of an instruction or a constant expression.
    pub fn opcode(self) -> Option<Opcode> {
        match self.kind() {
            ValueKind::LLVMInstructionValueKind => Some(self.call(LLVMGetInstructionOpcode)),
            ValueKind::LLVMConstantExprValueKind => Some(self.call(LLVMGetConstOpcode)),
            _ => None,
        }
    }

    pub fn is(self, opcode: Opcode) -> bool {
        self.opcode() == Some(opcode)
    }

    pub fn is_instruction(self) -> bool {
        self.kind() == ValueKind::LLVMInstructionValueKind
    }

    pub fn is_constant(self) -> bool {
        self.call(LLVMIsConstant) != 0
    }

    pub fn is_function(self) -> bool {
        self.kind() == ValueKind::LLVMFunctionValueKind
    }

    pub fn is_variable(self) -> bool {
        self.kind() == ValueKind::LLVMGlobalVariableValueKind
    }

    /// Whether it is a constant of zeros, or is undefined.
    pub fn is_blank(self) -> bool {
        self.call(LLVMIsNull) != 0 || self.call(LLVMIsUndef) != 0
    }

    /// One entry for each use. Plain numbers keep no such list.
    pub fn users(self) -> impl Iterator<Item = Value<'m>> {
        let present = |edge: LLVMUseRef| (!edge.is_null()).then_some(edge);
        let first = present(self.call(LLVMGetFirstUse));
        // SAFETY: each edge is on this value's list of uses.
        unsafe {
            successors(first, move |&edge| present(LLVMGetNextUse(edge))).map(|edge| Value::new(LLVMGetUser(edge)))
        }
    }

    /// An integer constant of up to 64 bits, sign-extended.
    pub fn integer(self) -> Option<i64> {
        let fits = matches!(self.ty().kind(), super::TypeKind::Int(..=64));
        (self.kind() == ValueKind::LLVMConstantIntValueKind && fits).then(|| self.call(LLVMConstIntGetSExtValue))
    }
}

/// Constants.
impl<'m> Value<'m> {
    /// The bits of an integer or floating-point scalar, 64 at a time from the lowest.
    pub fn words(self) -> Vec<u64> {
        let (super::TypeKind::Int(bits) | super::TypeKind::Float(bits)) = self.ty().kind() else { return Vec::new() };
        let context = self.context();
        // SAFETY: the value is a constant number, so each step gives a constant integer. The builder is freed once.
        unsafe {
            if bits <= 64 {
                return vec![LLVMConstIntGetZExtValue(LLVMConstBitCast(self.0, LLVMIntTypeInContext(context, bits)))];
            }
            // The C API reads no wider integer, but a builder folds the shifts.
            let builder = LLVMCreateBuilderInContext(context);
            let word = |shift: u32| {
                let shifted = LLVMBuildLShr(builder, self.0, LLVMConstInt(self.ty().0, shift.into(), 0), c"".as_ptr());
                LLVMConstIntGetZExtValue(LLVMConstTrunc(shifted, LLVMInt64TypeInContext(context)))
            };
            let words = (0..bits).step_by(64).map(word).collect();
            LLVMDisposeBuilder(builder);
            words
        }
    }

    /// A member of a constant vector, array or struct; none for an expression.
    pub fn member(self, index: u64) -> Option<Value<'m>> {
        Value::maybe(self.call_with(LLVMGetAggregateElement, index as u32))
    }

    /// The bytes of an array or vector of plain numbers.
    pub fn data(self) -> Option<&'m [u8]> {
        unsafe extern "C" {
            // llvm-sys declares the second parameter wrongly.
            #[allow(clashing_extern_declarations)]
            fn LLVMGetRawDataValues(constant: LLVMValueRef, size: &mut usize) -> *const c_char;
        }
        let is_data = !self.call(LLVMIsAConstantDataSequential).is_null();
        // SAFETY: the value is of that kind, and its context owns the bytes.
        is_data.then(|| unsafe { bytes(|size| LLVMGetRawDataValues(self.0, size)) })
    }
}

/// Functions and variables.
impl<'m> Value<'m> {
    pub fn is_defined(self) -> bool {
        self.call(LLVMIsDeclaration) == 0
    }

    /// A function's type, or that of what a variable holds.
    pub fn content_type(self) -> Type<'m> {
        Type::new(self.call(LLVMGlobalGetValueType))
    }

    pub fn initialiser(self) -> Option<Value<'m>> {
        Value::maybe(self.call(LLVMGetInitializer))
    }

    pub fn is_read_only(self) -> bool {
        self.call(LLVMIsGlobalConstant) != 0
    }

    pub fn is_kernel(self) -> bool {
        self.call(LLVMGetFunctionCallConv) == LLVMCallConv::LLVMSPIRKERNELCallConv as u32
    }

    pub fn parameters(self) -> impl Iterator<Item = Value<'m>> {
        list(self.call(LLVMGetFirstParam), LLVMGetNextParam)
    }

    pub fn blocks(self) -> impl Iterator<Item = Block<'m>> {
        let present = |raw: LLVMBasicBlockRef| (!raw.is_null()).then_some(Block(raw, PhantomData));
        let first = present(self.call(LLVMGetFirstBasicBlock));
        successors(first, move |block| present(block.call(LLVMGetNextBasicBlock)))
    }

    pub fn instructions(self) -> impl Iterator<Item = Value<'m>> {
        self.blocks().flat_map(Block::instructions)
    }

    fn attribute(self, holder: Holder, name: &str) -> Option<LLVMAttributeRef> {
        let kind = Attribute::get_named_enum_kind_id(name);
        // SAFETY: the function is live, and LLVM takes any index.
        let attribute = unsafe { LLVMGetEnumAttributeAtIndex(self.0, holder.index(), kind) };
        (!attribute.is_null()).then_some(attribute)
    }

    pub fn has_attribute(self, holder: Holder, name: &str) -> bool {
        self.attribute(holder, name).is_some()
    }

    pub fn string_attribute(self, name: &str) -> Option<Cow<'m, str>> {
        let (index, size) = (LLVMAttributeFunctionIndex, name.len() as u32);
        // SAFETY: the function is live, the name has this length, and the context owns the attribute's text.
        unsafe {
            let attribute = LLVMGetStringAttributeAtIndex(self.0, index, name.as_ptr().cast(), size);
            let text = || bytes(|size: &mut u32| LLVMGetStringAttributeValue(attribute, size));
            (!attribute.is_null()).then(|| String::from_utf8_lossy(text()))
        }
    }

    /// The type that a `byval` parameter points to.
    pub fn by_value_type(self, parameter: usize) -> Option<Type<'m>> {
        let attribute = self.attribute(Holder::Parameter(parameter), "byval")?;
        // SAFETY: the attribute exists, and this one holds a type.
        Some(Type::new(unsafe { LLVMGetTypeAttributeValue(attribute) }))
    }

    pub fn parameter_alignment(self, parameter: usize) -> Option<u32> {
        let attribute = self.attribute(Holder::Parameter(parameter), "align")?;
        // SAFETY: the attribute exists, and this one holds a number.
        u32::try_from(unsafe { LLVMGetEnumAttributeValue(attribute) }).ok()
    }

    /// The operands of a function's or an instruction's metadata node, up to the first null one.
    pub fn metadata(self, name: &str) -> Vec<Value<'m>> {
        let (context, kind, mut count) = (self.context(), self.metadata_kind(name), 0);
        let copy =
            if self.is_function() { LLVMGlobalCopyAllMetadata } else { LLVMInstructionGetAllMetadataOtherThanDebugLoc };
        // SAFETY: there are `count` entries, which are freed once. The node belongs to the context.
        let node = unsafe {
            let entries = copy(self.0, &mut count);
            let index = (0..count as u32).find(|&index| LLVMValueMetadataEntriesGetKind(entries, index) == kind);
            let node = index.map(|i| LLVMMetadataAsValue(context, LLVMValueMetadataEntriesGetMetadata(entries, i)));
            LLVMDisposeValueMetadataEntries(entries);
            node.map(Value::new)
        };
        let operands =
            |node: Value<'m>| (0..node.operand_count() as u32).map(move |i| node.call_with(LLVMGetOperand, i));
        node.into_iter().flat_map(operands).map_while(Value::maybe).collect()
    }

    pub(super) fn metadata_kind(self, name: &str) -> u32 {
        // SAFETY: the context is live, and the name has this length.
        unsafe { LLVMGetMDKindIDInContext(self.context(), name.as_ptr().cast(), name.len() as u32) }
    }

    /// A metadata string's text; empty for any other value.
    pub fn metadata_text(self) -> Cow<'m, str> {
        self.text(LLVMGetMDString)
    }

    /// The file and line of an instruction or a function.
    pub fn place(self) -> Option<(Cow<'m, str>, u32)> {
        let line = self.call(LLVMGetDebugLocLine);
        (line != 0).then(|| (self.text(LLVMGetDebugLocFilename), line))
    }
}

/// Aliases and inline assembly.
impl<'m> Value<'m> {
    /// What an alias names, through any other aliases.
    pub fn aliasee(self) -> Value<'m> {
        let target = Value::new(self.call(LLVMAliasGetAliasee));
        if target.kind() == ValueKind::LLVMGlobalAliasValueKind { target.aliasee() } else { target }
    }

    pub fn assembly(self) -> Cow<'m, str> {
        self.text(LLVMGetInlineAsmAsmString)
    }

    pub fn constraints(self) -> Cow<'m, str> {
        self.text(LLVMGetInlineAsmConstraintString)
    }
}

/// Instructions and constant expressions.
impl<'m> Value<'m> {
    pub fn operand(self, index: usize) -> Value<'m> {
        assert!(index < self.operand_count(), "no operand {index}");
        Value::new(self.call_with(LLVMGetOperand, index as u32))
    }

    fn operand_count(self) -> usize {
        self.call(LLVMGetNumOperands) as usize
    }

    pub fn operands(self) -> impl Iterator<Item = Value<'m>> {
        (0..self.operand_count()).map(move |index| self.operand(index))
    }

    pub fn block(self) -> Block<'m> {
        Block(self.call(LLVMGetInstructionParent), PhantomData)
    }

    /// The instruction after this one, which must not be a terminator.
    pub fn next(self) -> Value<'m> {
        Value::maybe(self.call(LLVMGetNextInstruction)).expect("a block ends with a terminator")
    }

    pub fn function(self) -> Value<'m> {
        Value::new(self.block().call(LLVMGetBasicBlockParent))
    }

    pub fn callee(self) -> Value<'m> {
        Value::new(self.call(LLVMGetCalledValue))
    }

    /// The function type that a call expects.
    pub fn called_type(self) -> Type<'m> {
        Type::new(self.call(LLVMGetCalledFunctionType))
    }

    pub fn arguments(self) -> impl Iterator<Item = Value<'m>> {
        self.operands().take(self.call(LLVMGetNumArgOperands) as usize)
    }

    /// The alignment that a call promises for a pointer argument.
    pub fn argument_alignment(self, index: usize) -> u64 {
        let (holder, kind) = (Holder::Parameter(index).index(), Attribute::get_named_enum_kind_id("align"));
        // SAFETY: the call is live, LLVM takes any index, and this attribute holds a number.
        unsafe {
            let attribute = LLVMGetCallSiteEnumAttribute(self.0, holder, kind);
            if attribute.is_null() { 1 } else { LLVMGetEnumAttributeValue(attribute) }
        }
    }

    /// A phi's values, and the blocks that they come from.
    pub fn incoming(self) -> impl Iterator<Item = (Value<'m>, Block<'m>)> {
        let from = move |index| Block(self.call_with(LLVMGetIncomingBlock, index as u32), PhantomData);
        self.operands().enumerate().map(move |(index, value)| (value, from(index)))
    }

    /// A conditional branch's condition.
    pub fn condition(self) -> Option<Value<'m>> {
        (self.call(LLVMIsConditional) != 0).then(|| Value::new(self.call(LLVMGetCondition)))
    }

    /// Of an access, an `alloca` or a variable. Zero where a variable has none.
    pub fn alignment(self) -> u32 {
        self.call(LLVMGetAlignment)
    }

    pub fn is_volatile(self) -> bool {
        self.call(LLVMGetVolatile) != 0
    }

    /// Of a load, a store or an `atomicrmw`; a `cmpxchg` gives the one for success.
    pub fn ordering(self) -> Ordering {
        let get = if self.is(Opcode::LLVMAtomicCmpXchg) { LLVMGetCmpXchgSuccessOrdering } else { LLVMGetOrdering };
        self.call(get)
    }

    pub fn atomic_kind(self) -> AtomicKind {
        self.call(LLVMGetAtomicRMWBinOp)
    }

    pub fn allocated_type(self) -> Type<'m> {
        Type::new(self.call(LLVMGetAllocatedType))
    }

    /// The type that a `getelementptr` steps over.
    pub fn indexed_type(self) -> Type<'m> {
        Type::new(self.call(LLVMGetGEPSourceElementType))
    }

    /// The path of an `extractvalue` or an `insertvalue`.
    pub fn indices(self) -> &'m [u32] {
        // SAFETY: the instruction owns this many indices.
        unsafe { std::slice::from_raw_parts(self.call(LLVMGetIndices), self.call(LLVMGetNumIndices) as usize) }
    }

    /// A shuffle's source lanes; `None` is undefined.
    pub fn mask(self) -> impl Iterator<Item = Option<usize>> {
        (0..self.call(LLVMGetNumMaskElements)).map(move |lane| self.call_with(LLVMGetMaskValue, lane).try_into().ok())
    }

    pub fn int_predicate(self) -> IntPredicate {
        self.call(LLVMGetICmpPredicate)
    }

    pub fn float_predicate(self) -> FloatPredicate {
        self.call(LLVMGetFCmpPredicate)
    }

    /// Whether a `zext` or a `uitofp` knows its operand's sign bit to be clear.
    pub fn is_non_negative(self) -> bool {
        self.is_instruction() && self.call(LLVMGetNNeg) != 0
    }

    /// Whether an `or` knows that its operands share no bit.
    pub fn is_disjoint(self) -> bool {
        self.is_instruction() && self.call(LLVMGetIsDisjoint) != 0
    }

    /// For a sum, a difference, a product or a left shift: whether it has `nsw`.
    pub fn never_overflows(self) -> bool {
        // SAFETY: the instruction is live, and is of a kind that has the flag.
        matches!(self.opcode(), Some(Opcode::LLVMAdd | Opcode::LLVMSub | Opcode::LLVMMul | Opcode::LLVMShl))
            && unsafe { LLVMGetNSW(self.0) } != 0
    }

    /// Whether floating-point arithmetic may be fused with its neighbour.
    pub fn may_contract(self) -> bool {
        self.fast_math_flags() & LLVMFastMathAllowContract != 0
    }

    /// Whether a call may give an approximate result.
    pub fn may_approximate(self) -> bool {
        self.fast_math_flags() & LLVMFastMathApproxFunc != 0
    }

    fn fast_math_flags(self) -> u32 {
        let has_flags = self.is_instruction() && self.call(LLVMCanValueUseFastMathFlags) != 0;
        if has_flags { self.call(LLVMGetFastMathFlags) } else { 0 }
    }
}

impl<'m> Block<'m> {
    pub fn instructions(self) -> impl Iterator<Item = Value<'m>> {
        list(self.call(LLVMGetFirstInstruction), LLVMGetNextInstruction)
    }

    pub fn phis(self) -> impl Iterator<Item = Value<'m>> {
        self.instructions().take_while(|instruction| instruction.is(Opcode::LLVMPHI))
    }

    pub fn terminator(self) -> Value<'m> {
        Value::new(self.call(LLVMGetBasicBlockTerminator))
    }

    pub fn successors(self) -> impl DoubleEndedIterator<Item = Block<'m>> {
        let last = self.terminator();
        (0..last.call(LLVMGetNumSuccessors))
            .map(move |index| Block(last.call_with(LLVMGetSuccessor, index), PhantomData))
    }
}
