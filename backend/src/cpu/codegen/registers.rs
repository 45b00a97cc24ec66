//! Special registers, pushed constants and the addresses of memory regions.

use std::mem::offset_of;

use super::Writer;
use super::dispatch::Dispatch;
use crate::emit::V;
use crate::gen_ir::{Op, Predicate, Region, Space, Special, Type};

/// Every function's first parameters.
pub const DISPATCH: usize = 0;
pub const ARGS: usize = 1;
pub const POINTER: Type = Type::Ptr(Space::Generic);

/// Where a SIMD thread is in the range. Ids are lane 0's, and all are 64 bits wide.
#[derive(Clone, Copy)]
pub struct Position {
    pub group: [V; 3],
    pub global: [V; 3],
    pub local: [V; 3],
    /// The thread's number in its group.
    pub thread: V,
}

impl Position {
    pub const WORDS: usize = 10;

    pub fn words(self) -> impl Iterator<Item = V> {
        [self.group, self.global, self.local].into_iter().flatten().chain([self.thread])
    }

    pub fn from_words(word: impl Fn(usize) -> V) -> Position {
        let [group, global, local] = [0, 3, 6].map(|first| std::array::from_fn(|index| word(first + index)));
        Position { group, global, local, thread: word(9) }
    }
}

impl Writer<'_> {
    /// Reads the dispatch or the arguments once, at the function's start.
    fn invariant(&self, param: usize, offset: usize, ty: Type) -> V {
        let read =
            || self.b.load(self.b.ty(ty), self.b.offset_by(self.function.param(param), offset as i64)).aligned(1);
        *self
            .state
            .borrow_mut()
            .invariants
            .entry((param, offset, ty))
            .or_insert_with(|| self.outside(|| self.b.at(self.setup, read)))
    }

    pub(super) fn dispatch_word(&self, field: usize, index: usize) -> V {
        self.invariant(DISPATCH, field + 8 * index, Type::I64)
    }

    pub(super) fn dispatch_pointer(&self, field: usize) -> V {
        self.invariant(DISPATCH, field, POINTER)
    }

    pub(super) fn position(&self) -> Position {
        self.state.borrow().position.expect("a region is being written")
    }

    /// The size of each group or tile.
    pub(super) fn extent(&self, dimension: usize) -> V {
        let known = self.variant.extent(dimension).map(|extent| self.b.i64(extent as i64));
        known.unwrap_or_else(|| self.dispatch_word(offset_of!(Dispatch, extent), dimension))
    }

    pub(super) fn register(&self, op: Op, ty: Type) -> V {
        match op {
            Op::Special(special) => self.b.resize(self.special(special), self.b.ty(ty), false),
            Op::Arg { offset } => self.invariant(ARGS, offset as usize, ty),
            Op::Base(Region::Args) => self.function.param(ARGS),
            Op::Base(Region::Data) => self.dispatch_pointer(offset_of!(Dispatch, data)),
            Op::Base(Region::Local) => self.dispatch_pointer(offset_of!(Dispatch, local)),
            Op::Slot(slot) => {
                let private = self.dispatch_pointer(offset_of!(Dispatch, private));
                let frame = self.b.offset(private, self.position().thread, self.whole.frame_stride as i64);
                self.b.offset_by(frame, self.part.slot_offsets[slot.index()] as i64)
            }
            _ => unreachable!("{op:?} has operands"),
        }
    }

    fn special(&self, special: Special) -> V {
        let range = |field, dimension: u8| self.dispatch_word(field, dimension.into());
        match special {
            Special::GlobalId(dimension) => self.position().global[usize::from(dimension)],
            Special::LocalId(dimension) => self.position().local[usize::from(dimension)],
            Special::GroupId(dimension) => self.position().group[usize::from(dimension)],
            Special::LocalSize(dimension) => self.extent(dimension.into()),
            Special::GlobalSize(dimension) => range(offset_of!(Dispatch, range.global), dimension),
            Special::GlobalOffset(dimension) => range(offset_of!(Dispatch, range.offset), dimension),
            Special::EnqueuedLocalSize(dimension) => range(offset_of!(Dispatch, range.enqueued), dimension),
            Special::GroupCount(dimension) => range(offset_of!(Dispatch, range.groups), dimension),
            Special::WorkDim => range(offset_of!(Dispatch, range.dimensions), 0),
            Special::SubGroupId => self.position().thread,
            Special::Lane => self.b.i64(0),
            Special::SubGroupWidth | Special::HasFma => unreachable!("{special:?} is a constant in every variant"),
        }
    }

    /// All spaces share one range of addresses. A pointer just past an object still counts as in it.
    pub(super) fn in_space(&self, space: Space, pointer: V) -> V {
        let b = self.b;
        let like_pointer = |value: V| if pointer.lanes() == 0 { value } else { b.splat(value, pointer.lanes()) };
        let within = |field, bytes| {
            let distance = b.sub(b.as_int(pointer), like_pointer(b.as_int(self.dispatch_pointer(field))));
            b.compare(Predicate::ULe, distance, like_pointer(bytes))
        };
        let private =
            || within(offset_of!(Dispatch, private), self.dispatch_word(offset_of!(Dispatch, private_bytes), 0));
        let local = || within(offset_of!(Dispatch, local), self.dispatch_word(offset_of!(Dispatch, local_bytes), 0));
        match space {
            Space::Private => private(),
            Space::Local => local(),
            _ => b.not(b.or(private(), local())),
        }
    }
}
