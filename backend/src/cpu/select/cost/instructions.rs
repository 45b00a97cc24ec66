//! What one instruction costs.

use super::Model;
use crate::cpu::analysis::access::Method;
use crate::cpu::analysis::shape::Shape;
use crate::gen_ir::analysis::origin::Origin;
use crate::gen_ir::{AtomicOp, BinaryOp, Conversion, Inst, Op, Type, UnaryOp, Value};

const SCALAR: f32 = 0.3;
/// One lane of a load or store that is made lane by lane.
const LANE: f32 = 1.6;
/// A two-source shuffle, against other vector instructions: fewer ports take it, and it needs a copy of one source. In a
/// gather, the loads hide that.
const SHUFFLE: f32 = 2.0;
/// A locked instruction on a cache line that other threads use too, and an update that a tally or a test often spares
/// the lock.
const LOCKED: f32 = 30.0;
const OFTEN_UNLOCKED: f32 = 8.0;

impl Model<'_> {
    /// The time that it occupies the CPU for, its latency, and whether it works lane by lane.
    pub fn instruction(&self, inst: &Inst) -> (f32, f32, bool) {
        use BinaryOp::*;
        let types = || inst.results.iter().chain(&inst.args).map(|&value| self.function.ty(value));
        let widest = types().max_by_key(|ty| ty.bits()).unwrap_or(Type::I32);
        let by_constant = inst.args.get(1).is_some_and(|&arg| self.function.bits(arg).is_some());
        let (work, latency) = match inst.op {
            Op::Load(_) | Op::Store(_) => return self.access(inst),
            Op::Atomic(op, _) => return self.atomic(op, inst.args[0]),
            Op::Printf { .. } => return (2.0 * self.width as f32, 20.0, false),
            Op::Call(callee) => return (self.callees[&callee].cycles + 10.0, 10.0, self.callees[&callee].scattered),
            Op::Special(_) | Op::Arg { .. } | Op::Base(_) | Op::Slot(_) | Op::Offset { .. } => {
                return (0.1, 0.0, false);
            }
            Op::Clock(_) => return (30.0, 30.0, false),
            Op::Barrier => return (3.0, 0.0, false),
            Op::Convert(Conversion::Bits | Conversion::Space) => return (0.0, 0.0, false),
            Op::Binary(SDiv | UDiv | SRem | URem) if by_constant => (6.0, 10.0),
            Op::Binary(SDiv | UDiv | SRem | URem) => (18.0, 20.0),
            Op::Binary(FDiv) | Op::Unary(UnaryOp::Sqrt) => (10.0, 14.0),
            Op::Unary(UnaryOp::Rsqrt) => (7.0, 18.0),
            Op::Binary(DotSigned | DotUnsigned | DotMixed) if self.isa.has_byte_dot_product => (3.0, 6.0),
            Op::Binary(DotSigned | DotUnsigned | DotMixed) => (8.0, 8.0),
            Op::SubGroup(_) => (6.0, 12.0),
            Op::Binary(Mul) | Op::Compare(_) => (1.0, 3.0),
            Op::Select | Op::Unary(UnaryOp::FNeg | UnaryOp::FAbs) => (1.0, 1.0),
            _ if types().any(Type::is_float) => (1.0, 4.0),
            _ => (1.0, 1.0),
        };
        if inst.results.iter().all(|&result| self.shape(result).is_affine()) {
            return (work * if widest.is_float() { 0.4 } else { SCALAR } / self.packing(inst), latency, false);
        }
        let packing = self.packing(inst);
        (
            work * self.isa.vector_op_cycles(self.width * packing as u32 * widest.bytes().div_ceil(4))
                * self.registers(widest)
                / packing,
            latency,
            false,
        )
    }

    fn atomic(&self, op: AtomicOp, pointer: Value) -> (f32, f32, bool) {
        let origin = self.analysis.origins[pointer.index()];
        let once = match op {
            _ if origin.is_owned(self.function.ty(pointer)) => 1.0,
            _ if self.is_solo && matches!(origin, Origin::Buffer(_)) => 2.0,
            AtomicOp::Exchange | AtomicOp::CompareExchange => LOCKED,
            _ => OFTEN_UNLOCKED,
        };
        match self.shape(pointer).is_uniform() {
            true => (once + 2.0 * self.width.ilog2() as f32, 6.0, false),
            false => ((once + LANE) * self.width as f32, 20.0, true),
        }
    }

    pub fn shares_lines(&self, inst: &Inst) -> bool {
        let Op::Load(_) = inst.op else { return false };
        let (message, shape, _) = self.analysis.access(self.function, inst);
        !message.owned && shape.hint().is_some_and(|stride| (1..=16).contains(&stride.unsigned_abs()))
    }

    fn access(&self, inst: &Inst) -> (f32, f32, bool) {
        let (message, shape, method) = self.analysis.access(self.function, inst);
        let (count, registers) =
            (message.count as f32, (self.width * message.element).div_ceil(self.isa.vector_bytes) as f32);
        let test = if let Shape::Likely(_) = shape { 3.0 * self.registers(Type::I32) } else { 0.0 };
        let shuffles = |fields: f32| fields * fields.log2().ceil() * registers * self.isa.vector_op_cycles(self.width);
        match method {
            _ if !shape.is_uniform() && self.bundle_length(inst).is_some() => {
                let is_one_block = shape.stride() == Some((message.count * message.element).into());
                (if is_one_block { 0.5 * count / self.packing(inst) } else { self.width as f32 }, 7.0, false)
            }
            Method::Scalar => (0.5 * count / self.packing(inst) + test, 5.0, false),
            Method::Block { fields } => {
                let fields = fields.abs() as f32;
                (fields * registers + SHUFFLE * shuffles(fields) + test, 7.0, fields >= 8.0)
            }
            Method::Exchange => (4.0 * registers * registers, 12.0, false),
            Method::Lookup { words } => (4.0 + 0.7 * count * (4 * words / self.isa.vector_bytes) as f32, 15.0, false),
            Method::Scattered => {
                let lane = message.by_instruction(self.isa, self.width).map_or(LANE, |(_, cycles)| cycles);
                (lane * self.width as f32 + shuffles(count) + 3.0, 25.0, true)
            }
        }
    }
}
