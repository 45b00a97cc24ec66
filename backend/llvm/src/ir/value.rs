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

use super::{AtomicKind, FloatPredicate, IntPredicate, Opcode, Ordering, Type, ValueKind, bytes, text};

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
    successors(Value::maybe(first), move |value| Value::maybe(llvm!(next(value.0))))
}

/// Declared and defined ones.
pub fn functions<'m>(module: &'m Module) -> impl Iterator<Item = Value<'m>> {
    list(llvm!(LLVMGetFirstFunction(module.as_mut_ptr())), LLVMGetNextFunction)
}

pub fn defined_functions<'m>(module: &'m Module) -> impl Iterator<Item = Value<'m>> {
    functions(module).filter(|function| function.is_defined())
}

pub fn find_function<'m>(module: &'m Module, name: &str) -> Option<Value<'m>> {
    Value::maybe(llvm!(LLVMGetNamedFunctionWithLength(module.as_mut_ptr(), name.as_ptr().cast(), name.len())))
}

pub fn variables<'m>(module: &'m Module) -> impl Iterator<Item = Value<'m>> {
    list(llvm!(LLVMGetFirstGlobal(module.as_mut_ptr())), LLVMGetNextGlobal)
}

pub fn aliases<'m>(module: &'m Module) -> impl Iterator<Item = Value<'m>> {
    list(llvm!(LLVMGetFirstGlobalAlias(module.as_mut_ptr())), LLVMGetNextGlobalAlias)
}

/// The text of the `asm` statements outside functions.
pub fn module_assembly<'m>(module: &'m Module) -> Cow<'m, str> {
    text(|size| llvm!(LLVMGetModuleInlineAsm(module.as_mut_ptr(), size)))
}

/// Any value.
impl<'m> Value<'m> {
    pub(super) fn new(raw: LLVMValueRef) -> Self {
        Value(raw, PhantomData)
    }

    pub(super) fn maybe(raw: LLVMValueRef) -> Option<Self> {
        (!raw.is_null()).then(|| Value::new(raw))
    }

    pub(super) fn context(self) -> LLVMContextRef {
        llvm!(LLVMGetTypeContext(self.ty().0))
    }

    pub fn ty(self) -> Type<'m> {
        Type::new(llvm!(LLVMTypeOf(self.0)))
    }

    pub fn kind(self) -> ValueKind {
        llvm!(LLVMGetValueKind(self.0))
    }

    pub fn name(self) -> Cow<'m, str> {
        text(|size| llvm!(LLVMGetValueName2(self.0, size)))
    }

    /// Of an instruction or a constant expression.
    pub fn opcode(self) -> Option<Opcode> {
        match self.kind() {
            ValueKind::LLVMInstructionValueKind => Some(llvm!(LLVMGetInstructionOpcode(self.0))),
            ValueKind::LLVMConstantExprValueKind => Some(llvm!(LLVMGetConstOpcode(self.0))),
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
        llvm!(LLVMIsConstant(self.0)) != 0
    }

    pub fn is_function(self) -> bool {
        self.kind() == ValueKind::LLVMFunctionValueKind
    }

    pub fn is_variable(self) -> bool {
        self.kind() == ValueKind::LLVMGlobalVariableValueKind
    }

    /// Whether it is a constant of zeros, or is undefined.
    pub fn is_blank(self) -> bool {
        llvm!(LLVMIsNull(self.0) != 0 || LLVMIsUndef(self.0) != 0)
    }

    /// One entry for each use. Plain numbers keep no such list.
    pub fn users(self) -> impl Iterator<Item = Value<'m>> {
        let present = |edge: LLVMUseRef| (!edge.is_null()).then_some(edge);
        let first = present(llvm!(LLVMGetFirstUse(self.0)));
        successors(first, move |&edge| present(llvm!(LLVMGetNextUse(edge))))
            .map(|edge| Value::new(llvm!(LLVMGetUser(edge))))
    }

    /// An integer constant of up to 64 bits, sign-extended.
    pub fn integer(self) -> Option<i64> {
        let fits = matches!(self.ty().kind(), super::TypeKind::Int(..=64));
        (self.kind() == ValueKind::LLVMConstantIntValueKind && fits).then(|| llvm!(LLVMConstIntGetSExtValue(self.0)))
    }
}

/// Constants.
impl<'m> Value<'m> {
    /// The bits of an integer or floating-point scalar, 64 at a time from the lowest.
    pub fn words(self) -> Vec<u64> {
        let (super::TypeKind::Int(bits) | super::TypeKind::Float(bits)) = self.ty().kind() else { return Vec::new() };
        let context = self.context();
        if bits <= 64 {
            return vec![llvm!(LLVMConstIntGetZExtValue(LLVMConstBitCast(
                self.0,
                LLVMIntTypeInContext(context, bits)
            )))];
        }
        // The C API reads no wider integer, but a builder folds the shifts.
        let builder = llvm!(LLVMCreateBuilderInContext(context));
        let word = |shift: u32| {
            let amount = llvm!(LLVMConstInt(self.ty().0, shift.into(), 0));
            let shifted = llvm!(LLVMBuildLShr(builder, self.0, amount, c"".as_ptr()));
            llvm!(LLVMConstIntGetZExtValue(LLVMConstTrunc(shifted, LLVMInt64TypeInContext(context))))
        };
        let words = (0..bits).step_by(64).map(word).collect();
        llvm!(LLVMDisposeBuilder(builder));
        words
    }

    /// A member of a constant vector, array or struct; none for an expression.
    pub fn member(self, index: u64) -> Option<Value<'m>> {
        Value::maybe(llvm!(LLVMGetAggregateElement(self.0, index as u32)))
    }

    /// The bytes of an array or vector of plain numbers.
    pub fn data(self) -> Option<&'m [u8]> {
        unsafe extern "C" {
            // llvm-sys declares the second parameter wrongly.
            #[allow(clashing_extern_declarations)]
            fn LLVMGetRawDataValues(constant: LLVMValueRef, size: &mut usize) -> *const c_char;
        }
        Value::maybe(llvm!(LLVMIsAConstantDataSequential(self.0))).map(|_| {
            let mut size = 0;
            let data = llvm!(LLVMGetRawDataValues(self.0, &mut size));
            bytes(data, size)
        })
    }
}

/// Functions and variables.
impl<'m> Value<'m> {
    pub fn is_defined(self) -> bool {
        llvm!(LLVMIsDeclaration(self.0)) == 0
    }

    /// A function's type, or that of what a variable holds.
    pub fn content_type(self) -> Type<'m> {
        Type::new(llvm!(LLVMGlobalGetValueType(self.0)))
    }

    pub fn initialiser(self) -> Option<Value<'m>> {
        Value::maybe(llvm!(LLVMGetInitializer(self.0)))
    }

    pub fn is_read_only(self) -> bool {
        llvm!(LLVMIsGlobalConstant(self.0)) != 0
    }

    pub fn is_kernel(self) -> bool {
        llvm!(LLVMGetFunctionCallConv(self.0)) == LLVMCallConv::LLVMSPIRKERNELCallConv as u32
    }

    pub fn parameters(self) -> impl Iterator<Item = Value<'m>> {
        list(llvm!(LLVMGetFirstParam(self.0)), LLVMGetNextParam)
    }

    pub fn blocks(self) -> impl Iterator<Item = Block<'m>> {
        let present = |raw: LLVMBasicBlockRef| (!raw.is_null()).then_some(Block(raw, PhantomData));
        let first = present(llvm!(LLVMGetFirstBasicBlock(self.0)));
        successors(first, move |block| present(llvm!(LLVMGetNextBasicBlock(block.0))))
    }

    pub fn instructions(self) -> impl Iterator<Item = Value<'m>> {
        self.blocks().flat_map(Block::instructions)
    }

    fn attribute(self, holder: Holder, name: &str) -> Option<LLVMAttributeRef> {
        let kind = Attribute::get_named_enum_kind_id(name);
        let attribute = llvm!(LLVMGetEnumAttributeAtIndex(self.0, holder.index(), kind));
        (!attribute.is_null()).then_some(attribute)
    }

    pub fn has_attribute(self, holder: Holder, name: &str) -> bool {
        self.attribute(holder, name).is_some()
    }

    pub fn string_attribute(self, name: &str) -> Option<Cow<'m, str>> {
        let (index, size) = (LLVMAttributeFunctionIndex, name.len() as u32);
        let attribute = llvm!(LLVMGetStringAttributeAtIndex(self.0, index, name.as_ptr().cast(), size));
        (!attribute.is_null()).then(|| text(|size| llvm!(LLVMGetStringAttributeValue(attribute, size))))
    }

    /// The type that a `byval` parameter points to.
    pub fn by_value_type(self, parameter: usize) -> Option<Type<'m>> {
        let attribute = self.attribute(Holder::Parameter(parameter), "byval")?;
        Some(Type::new(llvm!(LLVMGetTypeAttributeValue(attribute))))
    }

    pub fn parameter_alignment(self, parameter: usize) -> Option<u32> {
        let attribute = self.attribute(Holder::Parameter(parameter), "align")?;
        u32::try_from(llvm!(LLVMGetEnumAttributeValue(attribute))).ok()
    }

    /// The operands of a function's or an instruction's metadata node, up to the first null one.
    pub fn metadata(self, name: &str) -> Vec<Value<'m>> {
        let (context, kind, mut count) = (self.context(), self.metadata_kind(name), 0);
        let copy =
            if self.is_function() { LLVMGlobalCopyAllMetadata } else { LLVMInstructionGetAllMetadataOtherThanDebugLoc };
        let entries = llvm!(copy(self.0, &mut count));
        let index = (0..count as u32).find(|&index| llvm!(LLVMValueMetadataEntriesGetKind(entries, index)) == kind);
        let node = index.map(|i| llvm!(LLVMMetadataAsValue(context, LLVMValueMetadataEntriesGetMetadata(entries, i))));
        llvm!(LLVMDisposeValueMetadataEntries(entries));
        let operands = |node| (0..llvm!(LLVMGetNumOperands(node))).map(move |i| llvm!(LLVMGetOperand(node, i as u32)));
        node.into_iter().flat_map(operands).map_while(Value::maybe).collect()
    }

    pub(super) fn metadata_kind(self, name: &str) -> u32 {
        llvm!(LLVMGetMDKindIDInContext(self.context(), name.as_ptr().cast(), name.len() as u32))
    }

    /// A metadata string's text; empty for any other value.
    pub fn metadata_text(self) -> Cow<'m, str> {
        text(|size| llvm!(LLVMGetMDString(self.0, size)))
    }

    /// The file and line of an instruction or a function.
    pub fn place(self) -> Option<(Cow<'m, str>, u32)> {
        let line = llvm!(LLVMGetDebugLocLine(self.0));
        (line != 0).then(|| (text(|size| llvm!(LLVMGetDebugLocFilename(self.0, size))), line))
    }
}

/// Aliases and inline assembly.
impl<'m> Value<'m> {
    /// What an alias names, through any other aliases.
    pub fn aliasee(self) -> Value<'m> {
        let target = Value::new(llvm!(LLVMAliasGetAliasee(self.0)));
        if target.kind() == ValueKind::LLVMGlobalAliasValueKind { target.aliasee() } else { target }
    }

    pub fn assembly(self) -> Cow<'m, str> {
        text(|size| llvm!(LLVMGetInlineAsmAsmString(self.0, size)))
    }

    pub fn constraints(self) -> Cow<'m, str> {
        text(|size| llvm!(LLVMGetInlineAsmConstraintString(self.0, size)))
    }
}

/// Instructions and constant expressions.
impl<'m> Value<'m> {
    pub fn operand(self, index: usize) -> Value<'m> {
        assert!(index < self.operand_count(), "no operand {index}");
        Value::new(llvm!(LLVMGetOperand(self.0, index as u32)))
    }

    fn operand_count(self) -> usize {
        llvm!(LLVMGetNumOperands(self.0)) as usize
    }

    pub fn operands(self) -> impl Iterator<Item = Value<'m>> {
        (0..self.operand_count()).map(move |index| self.operand(index))
    }

    pub fn block(self) -> Block<'m> {
        Block(llvm!(LLVMGetInstructionParent(self.0)), PhantomData)
    }

    pub fn function(self) -> Value<'m> {
        Value::new(llvm!(LLVMGetBasicBlockParent(self.block().0)))
    }

    pub fn callee(self) -> Value<'m> {
        Value::new(llvm!(LLVMGetCalledValue(self.0)))
    }

    /// The function type that a call expects.
    pub fn called_type(self) -> Type<'m> {
        Type::new(llvm!(LLVMGetCalledFunctionType(self.0)))
    }

    pub fn arguments(self) -> impl Iterator<Item = Value<'m>> {
        self.operands().take(llvm!(LLVMGetNumArgOperands(self.0)) as usize)
    }

    /// The alignment that a call promises for a pointer argument.
    pub fn argument_alignment(self, index: usize) -> u64 {
        let (holder, kind) = (Holder::Parameter(index).index(), Attribute::get_named_enum_kind_id("align"));
        let attribute = llvm!(LLVMGetCallSiteEnumAttribute(self.0, holder, kind));
        if attribute.is_null() { 1 } else { llvm!(LLVMGetEnumAttributeValue(attribute)) }
    }

    /// A phi's values, and the blocks that they come from.
    pub fn incoming(self) -> impl Iterator<Item = (Value<'m>, Block<'m>)> {
        let from = move |index| Block(llvm!(LLVMGetIncomingBlock(self.0, index as u32)), PhantomData);
        self.operands().enumerate().map(move |(index, value)| (value, from(index)))
    }

    /// A conditional branch's condition.
    pub fn condition(self) -> Option<Value<'m>> {
        (llvm!(LLVMIsConditional(self.0)) != 0).then(|| Value::new(llvm!(LLVMGetCondition(self.0))))
    }

    /// Of an access, an `alloca` or a variable. Zero where a variable has none.
    pub fn alignment(self) -> u32 {
        llvm!(LLVMGetAlignment(self.0))
    }

    pub fn is_volatile(self) -> bool {
        llvm!(LLVMGetVolatile(self.0)) != 0
    }

    /// Of a load, a store or an `atomicrmw`; a `cmpxchg` gives the one for success.
    pub fn ordering(self) -> Ordering {
        let get = if self.is(Opcode::LLVMAtomicCmpXchg) { LLVMGetCmpXchgSuccessOrdering } else { LLVMGetOrdering };
        llvm!(get(self.0))
    }

    pub fn atomic_kind(self) -> AtomicKind {
        llvm!(LLVMGetAtomicRMWBinOp(self.0))
    }

    pub fn allocated_type(self) -> Type<'m> {
        Type::new(llvm!(LLVMGetAllocatedType(self.0)))
    }

    /// The type that a `getelementptr` steps over.
    pub fn indexed_type(self) -> Type<'m> {
        Type::new(llvm!(LLVMGetGEPSourceElementType(self.0)))
    }

    /// The path of an `extractvalue` or an `insertvalue`.
    pub fn indices(self) -> &'m [u32] {
        llvm!(std::slice::from_raw_parts(LLVMGetIndices(self.0), LLVMGetNumIndices(self.0) as usize))
    }

    /// A shuffle's source lanes; `None` is undefined.
    pub fn mask(self) -> impl Iterator<Item = Option<usize>> {
        (0..llvm!(LLVMGetNumMaskElements(self.0)))
            .map(move |lane| llvm!(LLVMGetMaskValue(self.0, lane)).try_into().ok())
    }

    pub fn int_predicate(self) -> IntPredicate {
        llvm!(LLVMGetICmpPredicate(self.0))
    }

    pub fn float_predicate(self) -> FloatPredicate {
        llvm!(LLVMGetFCmpPredicate(self.0))
    }

    /// Whether a `zext` or a `uitofp` knows its operand's sign bit to be clear.
    pub fn is_non_negative(self) -> bool {
        self.is_instruction() && llvm!(LLVMGetNNeg(self.0)) != 0
    }

    /// Whether an `or` knows that its operands share no bit.
    pub fn is_disjoint(self) -> bool {
        self.is_instruction() && llvm!(LLVMGetIsDisjoint(self.0)) != 0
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
        let has_flags = self.is_instruction() && llvm!(LLVMCanValueUseFastMathFlags(self.0)) != 0;
        if has_flags { llvm!(LLVMGetFastMathFlags(self.0)) } else { 0 }
    }
}

impl<'m> Block<'m> {
    pub fn instructions(self) -> impl Iterator<Item = Value<'m>> {
        list(llvm!(LLVMGetFirstInstruction(self.0)), LLVMGetNextInstruction)
    }

    pub fn phis(self) -> impl Iterator<Item = Value<'m>> {
        self.instructions().take_while(|instruction| instruction.is(Opcode::LLVMPHI))
    }

    pub fn terminator(self) -> Value<'m> {
        Value::new(llvm!(LLVMGetBasicBlockTerminator(self.0)))
    }

    pub fn successors(self) -> impl DoubleEndedIterator<Item = Block<'m>> {
        let last = self.terminator().0;
        (0..llvm!(LLVMGetNumSuccessors(last)))
            .map(move |index| Block(llvm!(LLVMGetSuccessor(last, index)), PhantomData))
    }
}
