//! Operations across the lanes of a SIMD thread.

use super::Writer;
use super::lanes::Active;
use crate::cpu::masked::Mask;
use crate::emit::V;
use crate::gen_ir::{BinaryOp, SubGroupOp, Type, Value};

impl Writer<'_> {
    pub(super) fn sub_group(&self, op: SubGroupOp, args: &[Value], mask: Mask) -> Option<V> {
        let (b, &value) = (self.b, args.first()?);
        let active = self.active(mask);
        let active_and = |lanes| active.map_or(lanes, |active| b.and(active, self.joined(lanes)));
        Some(match op {
            SubGroupOp::Ballot if self.width == 1 => b.zext(self.scalar(value), b.int_type(32)),
            _ if self.width == 1 => self.scalar(value),
            SubGroupOp::Ballot => b.resize(self.bits(active_and(self.held_vector(value))), b.int_type(32), false),
            SubGroupOp::Reduce(BinaryOp::Or) if self.gen_type(value) == Type::Bool => {
                self.any(active_and(self.held_vector(value)))
            }
            SubGroupOp::Reduce(op) => self.reduce(op, self.vector(value), active),
            SubGroupOp::Scan(op) => self.scan(op, self.vector(value), active),
            _ if self.shape(value).is_uniform() => self.scalar(value),
            _ if self.shape(args[1]).is_uniform() => {
                b.extract(self.vector(value), b.and(self.scalar(args[1]), b.i32(i64::from(self.width) - 1)))
            }
            _ => self.permute(self.vector(value), self.vector(args[1])),
        })
    }

    pub(super) fn neutral_where_inactive(&self, op: BinaryOp, vector: V, active: Active) -> V {
        active.map_or(vector, |active| self.b.select(self.plain_bool(active), vector, self.b.identity(op, vector.ty())))
    }

    pub(super) fn reduce(&self, op: BinaryOp, vector: V, active: Active) -> V {
        let mut vector = self.neutral_where_inactive(op, vector, active);
        while vector.lanes() > 2 {
            let half = vector.lanes() / 2;
            vector = self.b.binary(op, self.slice(vector, 0, half), self.slice(vector, half, half));
        }
        self.b.binary(op, self.b.lane(vector, 0), self.b.lane(vector, 1))
    }

    pub(super) fn scan(&self, op: BinaryOp, vector: V, active: Active) -> V {
        let step = |vector, power: u32| self.b.binary(op, self.shifted_up(op, vector, 1_u32 << power), vector);
        (0..self.width.ilog2()).fold(self.neutral_where_inactive(op, vector, active), step)
    }

    /// Moves each lane up, and fills those at the bottom with the operation's identity.
    pub(super) fn shifted_up(&self, op: BinaryOp, vector: V, distance: u32) -> V {
        self.b.shuffle(self.b.identity(op, vector.ty()), vector, self.width, |lane| Some(self.width + lane - distance))
    }

    /// For each lane, the element of `table` that its 32-bit index names, modulo the table's length.
    pub(super) fn permute(&self, table: V, indices: V) -> V {
        let (b, element, int) = (self.b, table.ty().element(), self.b.int_type(32));
        let indices = b.and(indices, indices.ty().int(i64::from(table.lanes()) - 1));
        if !self.isa.has_permute {
            let pick = |result, lane| b.insert(result, b.extract(table, b.lane(indices, lane)), lane);
            return (0..self.width).fold(element.vector(self.width).undefined(), pick);
        }
        let (bits, same_size) = (b.as_int(table), b.int_type(element.bits()));
        let part = |bits| b.resize(self.permute_words(b.resize(bits, int, false), indices), same_size, false);
        let mut result = part(bits);
        if element.bits() == 64 {
            result = b.or(result, b.shl(part(b.lshr(bits, bits.ty().int(32))), result.ty().int(32)));
        }
        b.reinterpret(result, element)
    }
}
