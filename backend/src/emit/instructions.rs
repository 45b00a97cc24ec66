//! The builder's instructions. Each takes scalars or vectors wherever LLVM does.

use std::ffi::c_char;

use inkwell::llvm_sys::core::*;
use inkwell::llvm_sys::prelude::{LLVMBuilderRef, LLVMValueRef};
use inkwell::llvm_sys::{
    LLVMAtomicOrdering, LLVMAtomicRMWBinOp, LLVMAttributeFunctionIndex, LLVMInlineAsmDialect, LLVMIntPredicate,
    LLVMRealPredicate,
};

use super::builder::Builder;
use super::handles::{Argument, Label, Ty, V, function_type, intrinsic_id, raw};
use crate::gen_ir::{AtomicOp, BinaryOp, Ordering, Predicate, Type};

const UNNAMED: *const c_char = c"".as_ptr();

/// The C API's functions that add an instruction with a name, by their number of operands.
type Build1<A> = unsafe extern "C" fn(LLVMBuilderRef, A, *const c_char) -> LLVMValueRef;
type Build2<A, B> = unsafe extern "C" fn(LLVMBuilderRef, A, B, *const c_char) -> LLVMValueRef;
type Build3<A, B, C> = unsafe extern "C" fn(LLVMBuilderRef, A, B, C, *const c_char) -> LLVMValueRef;

impl Builder<'_> {
    fn build1<A: Argument>(&self, build: Build1<A::Raw>, a: A) -> V {
        // SAFETY: the builder and the operand are live, and the name is a C string.
        V(unsafe { build(self.raw, a.raw(), UNNAMED) })
    }

    fn build2<A: Argument, B: Argument>(&self, build: Build2<A::Raw, B::Raw>, a: A, b: B) -> V {
        // SAFETY: the builder and the operands are live, and the name is a C string.
        V(unsafe { build(self.raw, a.raw(), b.raw(), UNNAMED) })
    }

    fn build3<A: Argument, B: Argument, C: Argument>(
        &self,
        build: Build3<A::Raw, B::Raw, C::Raw>,
        a: A,
        b: B,
        c: C,
    ) -> V {
        // SAFETY: the builder and the operands are live, and the name is a C string.
        V(unsafe { build(self.raw, a.raw(), b.raw(), c.raw(), UNNAMED) })
    }
}

macro_rules! binary_instructions {
    ($($name:ident: $build:ident,)*) => {$(
        pub fn $name(&self, a: V, b: V) -> V {
            self.build2($build, a, b)
        }
    )*};
}

macro_rules! casts {
    ($($name:ident: $build:ident,)*) => {$(
        /// `to` is the type of one lane.
        pub fn $name(&self, value: V, to: Ty) -> V {
            self.build2($build, value, to.vector(value.lanes()))
        }
    )*};
}

impl Builder<'_> {
    binary_instructions! {
        add: LLVMBuildAdd, sub: LLVMBuildSub, mul: LLVMBuildMul,
        sdiv: LLVMBuildSDiv, udiv: LLVMBuildUDiv, srem: LLVMBuildSRem, urem: LLVMBuildURem,
        and: LLVMBuildAnd, or: LLVMBuildOr, xor: LLVMBuildXor,
        shl: LLVMBuildShl, lshr: LLVMBuildLShr, ashr: LLVMBuildAShr,
        fadd: LLVMBuildFAdd, fsub: LLVMBuildFSub, fmul: LLVMBuildFMul, fdiv: LLVMBuildFDiv,
        extract: LLVMBuildExtractElement,
    }

    casts! {
        trunc: LLVMBuildTrunc, zext: LLVMBuildZExt, sext: LLVMBuildSExt, float_cast: LLVMBuildFPCast,
        float_to_signed: LLVMBuildFPToSI, float_to_unsigned: LLVMBuildFPToUI,
        signed_to_float: LLVMBuildSIToFP, unsigned_to_float: LLVMBuildUIToFP,
        pointer_to_int: LLVMBuildPtrToInt, int_to_pointer: LLVMBuildIntToPtr, pointer_cast: LLVMBuildPointerCast,
    }

    /// `to` is the whole type.
    pub fn bitcast(&self, value: V, to: Ty) -> V {
        self.build2(LLVMBuildBitCast, value, to)
    }

    /// Extends or truncates an integer; `to` is the type of one lane.
    pub fn resize(&self, value: V, to: Ty, signed: bool) -> V {
        self.build3(LLVMBuildIntCast2, value, to.vector(value.lanes()), i32::from(signed))
    }

    /// The same bits in each lane, as another type of the same width.
    pub fn reinterpret(&self, value: V, to: Ty) -> V {
        match (value.ty().is_pointer(), to.is_pointer()) {
            (true, true) => self.pointer_cast(value, to),
            (true, false) => self.reinterpret(self.pointer_to_int(value, self.int_type(64)), to),
            (false, true) => self.int_to_pointer(self.as_int(value), to),
            (false, false) => self.bitcast(value, to.vector(value.lanes())),
        }
    }

    pub fn as_int(&self, value: V) -> V {
        self.reinterpret(value, self.int_type(value.ty().bits()))
    }

    /// Takes 16, 32 or 64 bits.
    pub fn as_float(&self, value: V) -> V {
        let ty = [Type::F16, Type::F32, Type::F64].into_iter().find(|ty| ty.bits() == value.ty().bits());
        self.reinterpret(value, self.ty(ty.expect("a floating-point type has this width")))
    }

    /// A sum, a difference, a product or a left shift whose signed result is known to fit.
    pub fn exactly(&self, op: BinaryOp, a: V, b: V) -> V {
        assert!(matches!(op, BinaryOp::Add | BinaryOp::Sub | BinaryOp::Mul | BinaryOp::Shl));
        let result = self.binary(op, a, b);
        if !result.is_constant() {
            // SAFETY: it is a live instruction, of a kind that has the flag.
            unsafe { LLVMSetNSW(result.0, 1) };
        }
        result
    }

    pub fn not(&self, value: V) -> V {
        self.build1(LLVMBuildNot, value)
    }

    pub fn fneg(&self, value: V) -> V {
        self.build1(LLVMBuildFNeg, value)
    }

    pub fn freeze(&self, value: V) -> V {
        self.build1(LLVMBuildFreeze, value)
    }

    pub fn select(&self, condition: V, yes: V, no: V) -> V {
        self.build3(LLVMBuildSelect, condition, yes, no)
    }

    pub fn compare(&self, predicate: Predicate, a: V, b: V) -> V {
        use {LLVMIntPredicate::*, LLVMRealPredicate::*, Predicate::*};
        let int = |predicate: LLVMIntPredicate| self.build3(LLVMBuildICmp, predicate, a, b);
        let float = |predicate: LLVMRealPredicate| self.build3(LLVMBuildFCmp, predicate, a, b);
        match predicate {
            Eq => int(LLVMIntEQ),
            Ne => int(LLVMIntNE),
            SLt => int(LLVMIntSLT),
            SLe => int(LLVMIntSLE),
            SGt => int(LLVMIntSGT),
            SGe => int(LLVMIntSGE),
            ULt => int(LLVMIntULT),
            ULe => int(LLVMIntULE),
            UGt => int(LLVMIntUGT),
            UGe => int(LLVMIntUGE),
            FOEq => float(LLVMRealOEQ),
            FONe => float(LLVMRealONE),
            FOLt => float(LLVMRealOLT),
            FOLe => float(LLVMRealOLE),
            FOGt => float(LLVMRealOGT),
            FOGe => float(LLVMRealOGE),
            FOrdered => float(LLVMRealORD),
            FUEq => float(LLVMRealUEQ),
            FUNe => float(LLVMRealUNE),
            FULt => float(LLVMRealULT),
            FULe => float(LLVMRealULE),
            FUGt => float(LLVMRealUGT),
            FUGe => float(LLVMRealUGE),
            FUnordered => float(LLVMRealUNO),
        }
    }

    /// Compares an integer with a constant.
    pub fn compare_with(&self, predicate: Predicate, a: V, b: i64) -> V {
        self.compare(predicate, a, a.ty().int(b))
    }

    pub fn insert(&self, vector: V, element: V, lane: u32) -> V {
        self.build3(LLVMBuildInsertElement, vector, element, self.i32(lane.into()))
    }

    pub fn lane(&self, vector: V, lane: u32) -> V {
        self.extract(vector, self.i32(lane.into()))
    }

    /// A vector of `lanes` lanes, each taken from the lane of `a` followed by `b` that `source` names, if any.
    pub fn shuffle(&self, a: V, b: V, lanes: u32, source: impl Fn(u32) -> Option<u32>) -> V {
        let index = |lane| source(lane).map_or(self.int_type(32).undefined(), |index| self.i32(index.into()));
        let mask = V::constant_vector(&(0..lanes).map(index).collect::<Vec<_>>());
        self.build3(LLVMBuildShuffleVector, a, b, mask)
    }

    /// A shuffle of one vector.
    pub fn swizzle(&self, vector: V, lanes: u32, source: impl Fn(u32) -> Option<u32>) -> V {
        self.shuffle(vector, vector.ty().undefined(), lanes, source)
    }

    pub fn splat(&self, scalar: V, lanes: u32) -> V {
        self.swizzle(self.insert(scalar.ty().vector(lanes).undefined(), scalar, 0), lanes, |_| Some(0))
    }

    pub fn field(&self, aggregate: V, index: usize) -> V {
        self.build2(LLVMBuildExtractValue, aggregate, index as u32)
    }

    pub fn aggregate(&self, fields: &[V]) -> V {
        let empty = self.struct_type(&fields.iter().map(|field| field.ty()).collect::<Vec<_>>()).undefined();
        (0..).zip(fields).fold(empty, |so_far, (index, field)| self.with_field(so_far, *field, index))
    }

    /// A struct with one field replaced.
    pub fn with_field(&self, aggregate: V, field: V, index: u32) -> V {
        self.build3(LLVMBuildInsertValue, aggregate, field, index)
    }

    /// `pointer + index * scale`, with the index sign-extended.
    pub fn offset(&self, pointer: V, index: V, scale: i64) -> V {
        let (index, size) = match u32::try_from(scale) {
            Ok(size) => (index, size.into()),
            Err(_) => {
                let index = self.resize(index, self.int_type(64), true);
                (self.mul(index, index.ty().int(scale)), 1)
            }
        };
        let element = if size == 1 { self.int_type(8) } else { self.int_type(8).array(size) };
        // SAFETY: the handles are live, and there is one index.
        V(unsafe { LLVMBuildGEP2(self.raw, element.0, pointer.0, raw(&[index]), 1, UNNAMED) })
    }

    /// The address of an element in an array that starts at `pointer`, and that is known to hold it.
    pub fn element_in_bounds(&self, element: Ty, pointer: V, index: V) -> V {
        // SAFETY: the handles are live, and there is one index.
        V(unsafe { LLVMBuildInBoundsGEP2(self.raw, element.0, pointer.0, raw(&[index]), 1, UNNAMED) })
    }

    pub fn offset_by(&self, pointer: V, bytes: i64) -> V {
        if bytes == 0 { pointer } else { self.offset(pointer, self.i64(bytes), 1) }
    }

    pub fn alloca(&self, ty: Ty) -> V {
        self.build1(LLVMBuildAlloca, ty)
    }

    /// Assumes the type's natural alignment, until `aligned` says otherwise.
    pub fn load(&self, ty: Ty, pointer: V) -> V {
        self.build2(LLVMBuildLoad2, ty, pointer)
    }

    pub fn store(&self, pointer: V, value: V) -> V {
        // SAFETY: the handles are live.
        V(unsafe { LLVMBuildStore(self.raw, value.0, pointer.0) })
    }

    /// Copies between two places that have this alignment and do not overlap.
    pub fn copy_bytes(&self, to: V, from: V, bytes: V, align: u32) {
        // SAFETY: the handles are live.
        unsafe { LLVMBuildMemCpy(self.raw, to.0, align, from.0, align, bytes.0) };
    }

    /// One atomic operation. Values travel as integers of type `ty`. Gives the old value, unless it is a store.
    pub fn atomic(&self, op: AtomicOp, ordering: Ordering, ty: Ty, pointer: V, operands: &[V]) -> Option<V> {
        use LLVMAtomicRMWBinOp::*;
        let ordering = match ordering {
            Ordering::Relaxed => LLVMAtomicOrdering::LLVMAtomicOrderingMonotonic,
            Ordering::Sequential => LLVMAtomicOrdering::LLVMAtomicOrderingSequentiallyConsistent,
        };
        let scoped = |access| {
            self.atomic_scope.into_iter().for_each(|scope| V(access).call_with(LLVMSetAtomicSyncScopeID, scope));
            V(access)
        };
        let ordered = |access: V| {
            access.call_with(LLVMSetOrdering, ordering);
            scoped(access.aligned(ty.bytes()).0)
        };
        let update = match op {
            AtomicOp::Load => return Some(ordered(self.load(ty, pointer))),
            AtomicOp::Store => {
                ordered(self.store(pointer, operands[0]));
                return None;
            }
            AtomicOp::CompareExchange => {
                let (expected, new) = (operands[0].0, operands[1].0);
                // SAFETY: the handles are live.
                let pair = unsafe { LLVMBuildAtomicCmpXchg(self.raw, pointer.0, expected, new, ordering, ordering, 0) };
                return Some(self.field(scoped(pair), 0));
            }
            AtomicOp::Exchange => LLVMAtomicRMWBinOpXchg,
            AtomicOp::Add => LLVMAtomicRMWBinOpAdd,
            AtomicOp::Sub => LLVMAtomicRMWBinOpSub,
            AtomicOp::And => LLVMAtomicRMWBinOpAnd,
            AtomicOp::Or => LLVMAtomicRMWBinOpOr,
            AtomicOp::Xor => LLVMAtomicRMWBinOpXor,
            AtomicOp::SMin => LLVMAtomicRMWBinOpMin,
            AtomicOp::SMax => LLVMAtomicRMWBinOpMax,
            AtomicOp::UMin => LLVMAtomicRMWBinOpUMin,
            AtomicOp::UMax => LLVMAtomicRMWBinOpUMax,
            AtomicOp::FAdd => LLVMAtomicRMWBinOpFAdd,
            AtomicOp::FMin => LLVMAtomicRMWBinOpFMin,
            AtomicOp::FMax => LLVMAtomicRMWBinOpFMax,
        };
        let is_float = matches!(op, AtomicOp::FAdd | AtomicOp::FMin | AtomicOp::FMax);
        let operand = if is_float { self.as_float(operands[0]) } else { operands[0] };
        // SAFETY: the handles are live.
        Some(self.as_int(scoped(unsafe { LLVMBuildAtomicRMW(self.raw, update, pointer.0, operand.0, ordering, 0) })))
    }

    /// Replaces the integer at `pointer` with what `update` makes of it, by compare-and-exchange, and gives the old one.
    /// A relaxed update that changes nothing is only a load.
    pub fn atomic_update(&self, ordering: Ordering, ty: Ty, pointer: V, update: impl FnOnce(V) -> V) -> V {
        let access = |op, ordering, operands: &[V]| self.atomic(op, ordering, ty, pointer, operands).expect("it reads");
        let (first, before) = (access(AtomicOp::Load, Ordering::Relaxed, &[]), self.here());
        let [top, exchange, done] = [(); 3].map(|()| self.new_label());
        self.jump(top);
        self.move_to(top);
        let old = self.phi(ty);
        let new = update(old);
        match ordering {
            Ordering::Relaxed => _ = self.branch(self.compare(Predicate::Eq, new, old), done, exchange),
            Ordering::Sequential => self.jump(exchange),
        }
        self.move_to(exchange);
        let found = access(AtomicOp::CompareExchange, ordering, &[old, new]);
        self.branch(self.compare(Predicate::Eq, found, old), done, top);
        self.add_incoming(old, first, before);
        self.add_incoming(old, found, exchange);
        self.move_to(done);
        old
    }

    /// A sequentially consistent fence. One for a single thread only stops the compiler.
    pub fn fence(&self, single_thread: bool) {
        let ordering = LLVMAtomicOrdering::LLVMAtomicOrderingSequentiallyConsistent;
        self.build2(LLVMBuildFence, ordering, i32::from(single_thread));
    }

    /// The call takes the function's calling convention.
    pub fn call(&self, function: V, args: &[V]) -> V {
        let call = self.call_as(Ty(function.call(LLVMGlobalGetValueType)), function, args);
        call.call_with(LLVMSetInstructionCallConv, function.call(LLVMGetFunctionCallConv));
        call
    }

    pub fn call_pointer(&self, pointer: V, args: &[V], result: Ty) -> V {
        let params: Vec<Ty> = args.iter().map(|arg| arg.ty()).collect();
        self.call_as(Ty(function_type(&params, result)), pointer, args)
    }

    fn call_as(&self, ty: Ty, callee: V, args: &[V]) -> V {
        // SAFETY: the handles are live, and the list has this length.
        V(unsafe { LLVMBuildCall2(self.raw, ty.0, callee.0, raw(args), args.len() as u32, UNNAMED) })
    }

    /// Calls an intrinsic, named without the suffixes that `overloads` stand for.
    pub fn intrinsic(&self, name: &str, overloads: &[Ty], args: &[V]) -> V {
        let id = intrinsic_id(name);
        // SAFETY: the intrinsic exists, the handles are live, and the list has this length.
        self.call(V(unsafe { LLVMGetIntrinsicDeclaration(self.module, id, raw(overloads), overloads.len()) }), args)
    }

    /// Calls an intrinsic that is overloaded on its first operand.
    pub fn apply(&self, name: &str, args: &[V]) -> V {
        self.intrinsic(name, &[args[0].ty()], args)
    }

    /// The value, passed through assembly code that does nothing, so that LLVM knows nothing about it.
    pub fn opaque(&self, value: V, constraints: &str) -> V {
        let (ty, dialect) = (function_type(&[value.ty()], value.ty()), LLVMInlineAsmDialect::LLVMInlineAsmDialectATT);
        // SAFETY: the handles are live, and both texts have the lengths given.
        unsafe {
            let code =
                LLVMGetInlineAsm(ty, UNNAMED, 0, constraints.as_ptr().cast(), constraints.len(), 0, 0, dialect, 0);
            let call = self.call_pointer(V(code), &[value], value.ty());
            for name in ["memory", "nounwind", "willreturn"] {
                LLVMAddCallSiteAttribute(call.0, LLVMAttributeFunctionIndex, self.attribute(name, 0));
            }
            call
        }
    }

    pub fn phi(&self, ty: Ty) -> V {
        self.build1(LLVMBuildPhi, ty)
    }

    pub fn add_incoming(&self, phi: V, value: V, from: Label) {
        // SAFETY: the handles are live, and each list has one item.
        unsafe { LLVMAddIncoming(phi.0, raw(&[value]), raw(&[from]), 1) }
    }

    pub fn jump(&self, to: Label) {
        // SAFETY: the builder and the block are live.
        unsafe { LLVMBuildBr(self.raw, to.0) };
    }

    pub fn branch(&self, condition: V, yes: Label, no: Label) -> V {
        // SAFETY: the handles are live.
        V(unsafe { LLVMBuildCondBr(self.raw, condition.0, yes.0, no.0) })
    }

    /// Says how often a branch goes each way.
    pub fn weigh(&self, branch: V, [yes, no]: [i64; 2]) {
        self.annotate(
            branch,
            "prof",
            self.metadata(&[self.metadata_string("branch_weights"), self.i32(yes), self.i32(no)]),
        );
    }

    /// Weighs a branch of which just one way is rare.
    pub fn mark_rare(&self, branch: V, rare: [bool; 2]) {
        if rare[0] != rare[1] {
            self.weigh(branch, rare.map(|is_rare| if is_rare { 1 } else { 1000 }));
        }
    }

    /// Goes to `cases[value]`, or to `otherwise`.
    pub fn switch(&self, value: V, cases: impl IntoIterator<Item = (i64, Label)>, otherwise: Label) {
        // SAFETY: the handles are live, and each case is a constant of the value's type.
        unsafe {
            let switch = LLVMBuildSwitch(self.raw, value.0, otherwise.0, 0);
            cases.into_iter().for_each(|(case, label)| LLVMAddCase(switch, value.ty().int(case).0, label.0));
        }
    }

    pub fn ret(&self, value: Option<V>) {
        // SAFETY: the builder and the value are live.
        unsafe { value.map_or_else(|| LLVMBuildRetVoid(self.raw), |value| LLVMBuildRet(self.raw, value.0)) };
    }
}
