//! Finds the object of a pointer that comes from memory or from an integer, by its address.
//!
//! The host lists the global objects. Each work-item lists its private and local ones, whose addresses only it knows.

use std::mem::offset_of;

use super::bounds::Bounds;
use super::helpers::{Body, Helper};
use super::writer::Writer;
use crate::gen_ir::Type::{Bool, I32, I64, Ptr};
use crate::gen_ir::{BinaryOp, Conversion, Note, Op, Predicate, Space, Value, Values};
use crate::records::findings::{Header, NEAR_BYTES, NULL_BYTES, Segment, object};

/// The layout of an entry in an item's list. The list starts with the number of its entries.
#[repr(C)]
struct Entry {
    start: u64,
    size: u64,
    object: u64,
    shadow: u64,
    cells: u64,
}

const WORD: usize = size_of::<u64>();

fn entry(number: u32) -> usize {
    WORD + number as usize * size_of::<Entry>()
}

impl Writer<'_> {
    /// A number that tells places apart, whatever their spaces.
    fn address(&self, pointer: Value) -> Value {
        self.as_int(self.convert(Conversion::Space, pointer, Ptr(Space::Generic)))
    }

    pub fn look_up(&self, pointer: Value) -> Bounds {
        let find = |helper| move || self.helpers().call(helper, &[self.address(pointer)], &Bounds::TYPES);
        Bounds::from_slice(&match self.ty(pointer).space() {
            Some(Space::Private | Space::Local) => find(Helper::FindOwn)(),
            Some(Space::Generic) => {
                let is_global = self.op(Op::InSpace(Space::Global), &[pointer], Bool);
                self.either(is_global, find(Helper::FindGlobal), find(Helper::FindOwn))
            }
            _ => find(Helper::FindGlobal)(),
        })
    }

    /// An empty list, with room for the objects of the kernel and of the callees.
    pub fn new_list(&self) -> Value {
        let objects = self.facts.source.insts().filter(|inst| matches!(inst.op, Op::Note(Note::Object(_))));
        let own = objects.filter(|inst| matches!(self.ty(inst.args[0]).space(), Some(Space::Private | Space::Local)));
        let count = (self.plan.borrow().listed + own.count() as u32).max(1);
        let words = (entry(count) / WORD) as u32;
        let list = self.new_slot(I64, words.into());
        self.fill(list, [0, 1, words].map(|number| self.i32(number)), self.i64(0));
        self.store(list, 0, self.i64(count.into()));
        list
    }

    pub fn list_object(&self, pointer: Value, bounds: Bounds) {
        let mut plan = self.plan.borrow_mut();
        if plan.lists_objects {
            // The gap keeps a pointer to its end apart from the next variable.
            self.facts.slot_of(pointer).inspect(|slot| self.function().slots[slot.index()].count += 1);
            let put = |field, value| self.store(self.frame.objects, entry(plan.listed) + field, value);
            put(offset_of!(Entry, start), self.address(pointer));
            put(offset_of!(Entry, size), bounds.size);
            put(offset_of!(Entry, object), self.resize(bounds.object, I64));
            put(offset_of!(Entry, shadow), bounds.shadow);
            put(offset_of!(Entry, cells), bounds.cells);
            self.listed.borrow_mut().push(plan.listed);
            plan.listed += 1;
        }
    }

    /// Another function's variables may take the place of a callee's once it returns.
    pub fn unlist_objects(&self) {
        for &number in self.listed.borrow().iter().filter(|_| !self.facts.is_kernel) {
            self.store(self.frame.objects, entry(number) + offset_of!(Entry, start), self.i64(0));
        }
    }
}

/// Searches the segments by halves.
pub fn find_global(body: &Body) -> Values {
    let (code, [address]) = (body.code, body.params([I64]));
    let segments = code.offset(body.frame.records, body.header(offset_of!(Header, segments)), WORD as i64);
    let segment = |index| code.offset(segments, index, size_of::<Segment>() as i64);
    let count = code.resize(body.header(offset_of!(Header, segment_count)), I32);
    let [found, _] = code.repeat([code.i32(0), count], |[first, count]| {
        let half = code.lshr(count, 1);
        let (middle, left) = (code.add(first, half), code.sub(count, half));
        let is_reached = code.test(Predicate::ULe, code.word(segment(middle), offset_of!(Segment, from)), address);
        ([code.select(is_reached, middle, first), left], code.test(Predicate::UGt, left, 1))
    });
    let (found, generic) = (segment(found), Ptr(Space::Generic));
    let bounds = Bounds {
        object: code.load(I32, found, offset_of!(Segment, object)),
        offset: code.sub(address, code.word(found, offset_of!(Segment, start))),
        size: code.word(found, offset_of!(Segment, size)),
        shadow: code.constant(generic, 0),
        cells: code.load(generic, found, offset_of!(Segment, cells)),
    };
    bounds.values()[..].into()
}

/// Takes the nearest object in the item's list. Spare bytes follow each, so a pointer just past one is nearest to it.
pub fn find_own(body: &Body) -> Values {
    let (code, [address], list) = (body.code, body.params([I64]), body.frame.objects);
    let entry_at = |index| code.offset(code.offset_by(list, entry(0)), index, size_of::<Entry>() as i64);
    let count = code.resize(code.word(list, 0), I32);
    let [_, nearest, least] = code.repeat([code.i32(0), code.i32(0), code.i64(u64::MAX)], |[index, nearest, least]| {
        let [start, size] =
            [offset_of!(Entry, start), offset_of!(Entry, size)].map(|it| code.word(entry_at(index), it));
        let beyond = |a, b| code.sub(code.binary(BinaryOp::UMax, a, b), b);
        let distance = code.or(beyond(start, address), beyond(address, code.add(start, size)));
        let is_nearer = code.and(code.test(Predicate::ULt, distance, least), code.ne(start, 0));
        let next = code.add(index, 1);
        let state = [next, code.select(is_nearer, index, nearest), code.select(is_nearer, distance, least)];
        (state, code.test(Predicate::ULt, next, count))
    });
    let (found, generic) = (entry_at(nearest), Ptr(Space::Generic));
    let listed = || Bounds {
        object: code.resize(code.word(found, offset_of!(Entry, object)), I32),
        offset: code.sub(address, code.word(found, offset_of!(Entry, start))),
        size: code.word(found, offset_of!(Entry, size)),
        shadow: code.load(generic, found, offset_of!(Entry, shadow)),
        cells: code.load(generic, found, offset_of!(Entry, cells)),
    };
    let stray = || {
        let is_null = code.test(Predicate::ULt, address, NULL_BYTES);
        let object = code.select(is_null, code.i32(object::NULL), code.i32(object::NONE));
        Bounds { object, offset: address, ..Bounds::from_slice(&code.zeros(&Bounds::TYPES)) }
    };
    let is_near = code.test(Predicate::ULe, least, NEAR_BYTES);
    code.either(is_near, || listed().values()[..].into(), || stray().values()[..].into())
}
