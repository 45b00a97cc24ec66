//! The builder's instructions. Each takes scalars or vectors wherever LLVM does.

use std::ffi::c_char;

use inkwell::llvm_sys::core::*;
use inkwell::llvm_sys::{
    LLVMAtomicOrdering, LLVMAtomicRMWBinOp, LLVMAttributeFunctionIndex, LLVMInlineAsmDialect, LLVMIntPredicate,
    LLVMRealPredicate,
};

use super::builder::{Builder, Label, Ty, V, function_type, intrinsic_id, llvm, raw};
use crate::gen_ir::{AtomicOp, Ordering, Predicate};

const UNNAMED: *const c_char = c"".as_ptr();

macro_rules! binary_instructions {
    ($($name:ident: $build:ident,)*) => {$(
        pub fn $name(&self, a: V, b: V) -> V {
            V(llvm!($build(self.raw, a.0, b.0, UNNAMED)))
        }
    )*};
}

macro_rules! casts {
    ($($name:ident: $build:ident,)*) => {$(
        /// `to` is the type of one lane.
        pub fn $name(&self, value: V, to: Ty) -> V {
            V(llvm!($build(self.raw, value.0, to.vector(value.lanes()).0, UNNAMED)))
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
        V(llvm!(LLVMBuildBitCast(self.raw, value.0, to.0, UNNAMED)))
    }

    /// Extends or truncates an integer; `to` is the type of one lane.
    pub fn resize(&self, value: V, to: Ty, signed: bool) -> V {
        V(llvm!(LLVMBuildIntCast2(self.raw, value.0, to.vector(value.lanes()).0, signed.into(), UNNAMED)))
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

    pub fn not(&self, value: V) -> V {
        V(llvm!(LLVMBuildNot(self.raw, value.0, UNNAMED)))
    }

    pub fn fneg(&self, value: V) -> V {
        V(llvm!(LLVMBuildFNeg(self.raw, value.0, UNNAMED)))
    }

    pub fn freeze(&self, value: V) -> V {
        V(llvm!(LLVMBuildFreeze(self.raw, value.0, UNNAMED)))
    }

    pub fn select(&self, condition: V, yes: V, no: V) -> V {
        V(llvm!(LLVMBuildSelect(self.raw, condition.0, yes.0, no.0, UNNAMED)))
    }

    pub fn compare(&self, predicate: Predicate, a: V, b: V) -> V {
        use {LLVMIntPredicate::*, LLVMRealPredicate::*, Predicate::*};
        let int = |predicate| V(llvm!(LLVMBuildICmp(self.raw, predicate, a.0, b.0, UNNAMED)));
        let float = |predicate| V(llvm!(LLVMBuildFCmp(self.raw, predicate, a.0, b.0, UNNAMED)));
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
        V(llvm!(LLVMBuildInsertElement(self.raw, vector.0, element.0, self.i32(lane.into()).0, UNNAMED)))
    }

    pub fn lane(&self, vector: V, lane: u32) -> V {
        self.extract(vector, self.i32(lane.into()))
    }

    /// A vector of `lanes` lanes, each taken from the lane of `a` followed by `b` that `source` names, if any.
    pub fn shuffle(&self, a: V, b: V, lanes: u32, source: impl Fn(u32) -> Option<u32>) -> V {
        let index = |lane| source(lane).map_or(self.int_type(32).undefined(), |index| self.i32(index.into()));
        let mask = V::constant_vector(&(0..lanes).map(index).collect::<Vec<_>>());
        V(llvm!(LLVMBuildShuffleVector(self.raw, a.0, b.0, mask.0, UNNAMED)))
    }

    /// A shuffle of one vector.
    pub fn swizzle(&self, vector: V, lanes: u32, source: impl Fn(u32) -> Option<u32>) -> V {
        self.shuffle(vector, vector.ty().undefined(), lanes, source)
    }

    pub fn splat(&self, scalar: V, lanes: u32) -> V {
        self.swizzle(self.insert(scalar.ty().vector(lanes).undefined(), scalar, 0), lanes, |_| Some(0))
    }

    pub fn field(&self, aggregate: V, index: usize) -> V {
        V(llvm!(LLVMBuildExtractValue(self.raw, aggregate.0, index as u32, UNNAMED)))
    }

    pub fn aggregate(&self, fields: &[V]) -> V {
        let empty = self.struct_type(&fields.iter().map(|field| field.ty()).collect::<Vec<_>>()).undefined();
        (0..).zip(fields).fold(empty, |so_far, (index, field)| {
            V(llvm!(LLVMBuildInsertValue(self.raw, so_far.0, field.0, index, UNNAMED)))
        })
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
        V(llvm!(LLVMBuildGEP2(self.raw, element.0, pointer.0, raw(&[index]), 1, UNNAMED)))
    }

    pub fn offset_by(&self, pointer: V, bytes: i64) -> V {
        if bytes == 0 { pointer } else { self.offset(pointer, self.i64(bytes), 1) }
    }

    pub fn alloca(&self, ty: Ty) -> V {
        V(llvm!(LLVMBuildAlloca(self.raw, ty.0, UNNAMED)))
    }

    /// Assumes the type's natural alignment, until `aligned` says otherwise.
    pub fn load(&self, ty: Ty, pointer: V) -> V {
        V(llvm!(LLVMBuildLoad2(self.raw, ty.0, pointer.0, UNNAMED)))
    }

    pub fn store(&self, pointer: V, value: V) -> V {
        V(llvm!(LLVMBuildStore(self.raw, value.0, pointer.0)))
    }

    /// One atomic operation on an integer of type `ty`. Gives the old value, unless it is a store.
    pub fn atomic(&self, op: AtomicOp, ordering: Ordering, ty: Ty, pointer: V, operands: &[V]) -> Option<V> {
        use LLVMAtomicRMWBinOp::*;
        let ordering = match ordering {
            Ordering::Relaxed => LLVMAtomicOrdering::LLVMAtomicOrderingMonotonic,
            Ordering::Sequential => LLVMAtomicOrdering::LLVMAtomicOrderingSequentiallyConsistent,
        };
        let scoped = |access| {
            self.atomic_scope.into_iter().for_each(|scope| llvm!(LLVMSetAtomicSyncScopeID(access, scope)));
            V(access)
        };
        let ordered = |access: V| {
            llvm!(LLVMSetOrdering(access.0, ordering));
            scoped(access.0)
        };
        let update = match op {
            AtomicOp::Load => return Some(ordered(self.load(ty, pointer))),
            AtomicOp::Store => {
                ordered(self.store(pointer, operands[0]));
                return None;
            }
            AtomicOp::CompareExchange => {
                let (expected, new) = (operands[0].0, operands[1].0);
                let pair = llvm!(LLVMBuildAtomicCmpXchg(self.raw, pointer.0, expected, new, ordering, ordering, 0));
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
        };
        Some(scoped(llvm!(LLVMBuildAtomicRMW(self.raw, update, pointer.0, operands[0].0, ordering, 0))))
    }

    /// A sequentially consistent fence. One for a single thread only stops the compiler.
    pub fn fence(&self, single_thread: bool) {
        let ordering = LLVMAtomicOrdering::LLVMAtomicOrderingSequentiallyConsistent;
        llvm!(LLVMBuildFence(self.raw, ordering, single_thread.into(), UNNAMED));
    }

    pub fn call(&self, function: V, args: &[V]) -> V {
        let ty = llvm!(LLVMGlobalGetValueType(function.0));
        V(llvm!(LLVMBuildCall2(self.raw, ty, function.0, raw(args), args.len() as u32, UNNAMED)))
    }

    pub fn call_pointer(&self, pointer: V, args: &[V], result: Ty) -> V {
        let params: Vec<Ty> = args.iter().map(|arg| arg.ty()).collect();
        let ty = function_type(&params, result);
        V(llvm!(LLVMBuildCall2(self.raw, ty, pointer.0, raw(args), args.len() as u32, UNNAMED)))
    }

    /// Calls an intrinsic, named without the suffixes that `overloads` stand for.
    pub fn intrinsic(&self, name: &str, overloads: &[Ty], args: &[V]) -> V {
        let id = intrinsic_id(name);
        self.call(V(llvm!(LLVMGetIntrinsicDeclaration(self.module, id, raw(overloads), overloads.len()))), args)
    }

    /// Calls an intrinsic that is overloaded on its first operand.
    pub fn apply(&self, name: &str, args: &[V]) -> V {
        self.intrinsic(name, &[args[0].ty()], args)
    }

    /// The value, passed through assembly code that does nothing, so that LLVM knows nothing about it.
    pub fn opaque(&self, value: V, constraints: &str) -> V {
        let (ty, dialect) = (function_type(&[value.ty()], value.ty()), LLVMInlineAsmDialect::LLVMInlineAsmDialectATT);
        let code =
            llvm!(LLVMGetInlineAsm(ty, UNNAMED, 0, constraints.as_ptr().cast(), constraints.len(), 0, 0, dialect, 0));
        let call = self.call_pointer(V(code), &[value], value.ty());
        for name in ["memory", "nounwind", "willreturn"] {
            llvm!(LLVMAddCallSiteAttribute(call.0, LLVMAttributeFunctionIndex, self.attribute(name, 0)));
        }
        call
    }

    pub fn phi(&self, ty: Ty) -> V {
        V(llvm!(LLVMBuildPhi(self.raw, ty.0, UNNAMED)))
    }

    pub fn add_incoming(&self, phi: V, value: V, from: Label) {
        llvm!(LLVMAddIncoming(phi.0, raw(&[value]), raw(&[from]), 1));
    }

    pub fn jump(&self, to: Label) {
        llvm!(LLVMBuildBr(self.raw, to.0));
    }

    pub fn branch(&self, condition: V, yes: Label, no: Label) -> V {
        V(llvm!(LLVMBuildCondBr(self.raw, condition.0, yes.0, no.0)))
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
        let switch = llvm!(LLVMBuildSwitch(self.raw, value.0, otherwise.0, 0));
        cases.into_iter().for_each(|(case, label)| llvm!(LLVMAddCase(switch, value.ty().int(case).0, label.0)));
    }

    pub fn ret(&self, value: Option<V>) {
        llvm!(value.map_or_else(|| LLVMBuildRetVoid(self.raw), |value| LLVMBuildRet(self.raw, value.0)));
    }
}
