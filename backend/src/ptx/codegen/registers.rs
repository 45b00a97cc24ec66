//! Special registers, from the hardware's own and from the dispatch.

use std::mem::offset_of;

use super::Writer;
use crate::emit::{Ty, V};
use crate::gen_ir::{BinaryOp, Predicate, Special};
use crate::ptx::Dispatch;

impl Writer<'_> {
    pub(super) fn special(&self, special: Special) -> V {
        use Special::*;
        let (b, width) = (self.b, self.b.i32(self.whole.width.into()));
        match special {
            WorkDim => b.i32(self.whole.variant.dimensions.into()),
            HasFma => b.i32(1),
            SubGroupWidth => width,
            SubGroupId => b.udiv(self.linear_local_id(), width),
            Lane => b.urem(self.lane_in_warp(), width),
            _ => b.resize(self.index(special), b.int_type(64), false),
        }
    }

    /// The dispatch's word at this byte offset.
    pub(super) fn dispatch(&self, offset: usize) -> V {
        self.function.param(offset / 8)
    }

    pub(super) fn lane_in_warp(&self) -> V {
        self.nvvm("read.ptx.sreg.laneid", &[])
    }

    pub(super) fn linear_local_id(&self) -> V {
        self.b.resize(self.linear(Special::LocalId, Special::LocalSize, self.index_type()), self.b.int_type(32), false)
    }

    pub(super) fn linear_group_id(&self) -> V {
        self.linear(Special::GroupId, Special::GroupCount, self.b.int_type(64))
    }

    fn linear(&self, id: fn(u8) -> Special, size: fn(u8) -> Special, ty: Ty) -> V {
        let (b, read) = (self.b, |special| self.b.resize(self.index(special), ty, false));
        (0..2).rev().fold(read(id(2)), |outer, axis| b.add(b.mul(outer, read(size(axis))), read(id(axis))))
    }

    /// Ends the threads that a regrouped range's last blocks have to spare.
    pub(super) fn leave_if_outside(&self) {
        let (b, variant) = (self.b, self.whole.variant);
        for axis in (0..variant.dimensions as u8).filter(|_| variant.overhangs) {
            let (inside, outside) = (b.new_label(), b.new_label());
            let size = self.index(Special::GlobalSize(axis));
            b.branch(b.compare(Predicate::ULt, self.position(axis), size), inside, outside);
            b.move_to(outside);
            b.ret(None);
            b.move_to(inside);
        }
    }

    fn index_type(&self) -> Ty {
        self.b.int_type(if self.whole.variant.narrow { 32 } else { 64 })
    }

    /// A register that has a dimension, as the index type.
    fn index(&self, special: Special) -> V {
        use Special::*;
        let (b, variant, ty) = (self.b, self.whole.variant, self.index_type());
        let is_unused = |axis: u8| u32::from(axis) >= variant.dimensions;
        let known_size = |axis: u8| variant.group_size.map(|size| ty.int(size[usize::from(axis)].into()));
        match special {
            GlobalId(axis) | LocalId(axis) | GroupId(axis) | GlobalOffset(axis) if is_unused(axis) => ty.zero(),
            GlobalSize(axis) | LocalSize(axis) | EnqueuedLocalSize(axis) | GroupCount(axis) if is_unused(axis) => {
                ty.int(1)
            }
            GlobalId(axis) => b.add(self.position(axis), self.index(GlobalOffset(axis))),
            GlobalOffset(axis) => self.displacement(offset_of!(Dispatch, offset), axis),
            GlobalSize(axis) => self.field(offset_of!(Dispatch, global), axis),
            GroupCount(axis) => self.field(offset_of!(Dispatch, groups), axis),
            EnqueuedLocalSize(axis) => known_size(axis).unwrap_or(self.field(offset_of!(Dispatch, enqueued), axis)),
            LocalId(axis) if variant.regrouped => b.urem(self.position(axis), self.index(EnqueuedLocalSize(axis))),
            GroupId(axis) if variant.regrouped => b.udiv(self.position(axis), self.index(EnqueuedLocalSize(axis))),
            LocalSize(axis) if variant.regrouped => known_size(axis).unwrap_or_else(|| {
                let enqueued = self.index(EnqueuedLocalSize(axis));
                let left = b.sub(self.index(GlobalSize(axis)), b.mul(self.index(GroupId(axis)), enqueued));
                b.binary(BinaryOp::UMin, left, enqueued)
            }),
            LocalId(axis) => self.hardware("tid", axis),
            GroupId(axis) => {
                b.add(self.hardware("ctaid", axis), self.displacement(offset_of!(Dispatch, first_group), axis))
            }
            LocalSize(axis) => self.block_size(axis),
            _ => unreachable!("{special:?} has no dimension"),
        }
    }

    /// How far the item is from the start of the range.
    fn position(&self, axis: u8) -> V {
        let b = self.b;
        let (ty, mut block) = (self.index_type(), self.hardware("ctaid", axis));
        if axis == 0 && self.whole.variant.items_per_thread > 1 {
            block = b.add(b.mul(block, ty.int(self.whole.variant.items_per_thread.into())), ty.int(self.item.into()));
        }
        let in_grid = b.add(b.mul(block, self.block_size(axis)), self.hardware("tid", axis));
        b.add(in_grid, self.displacement(offset_of!(Dispatch, start), axis))
    }

    fn block_size(&self, axis: u8) -> V {
        let known = self.whole.variant.block_size().map(|size| self.index_type().int(size[usize::from(axis)].into()));
        known.unwrap_or_else(|| self.hardware("ntid", axis))
    }

    fn hardware(&self, name: &str, axis: u8) -> V {
        let register = self.nvvm(&format!("read.ptx.sreg.{name}.{}", ["x", "y", "z"][usize::from(axis)]), &[]);
        self.b.resize(register, self.index_type(), false)
    }

    fn field(&self, offset: usize, axis: u8) -> V {
        self.b.resize(self.dispatch(offset + 8 * usize::from(axis)), self.index_type(), false)
    }

    /// A field that is zero for a launch at the origin.
    fn displacement(&self, offset: usize, axis: u8) -> V {
        if self.whole.variant.at_origin { self.index_type().zero() } else { self.field(offset, axis) }
    }
}
