//! The check `race`: compares each access to local or global memory with what its cells remember, and updates those.
//!
//! `records::findings::cell` gives a cell's bits. Cells are read and written with no lock. Two host threads that update
//! one at the same instant may lose an access, but what a cell holds has always happened. Lanes that share a cell learn
//! of each other by reading it back.

use std::mem::offset_of;

use super::bounds::Bounds;
use super::code::Code;
use super::facts::{Access, Path, Root};
use super::helpers::{Body, Group, Helper, Item};
use super::uninit::number_in;
use super::writer::Writer;
use crate::gen_ir::Type::{Bool, I32, I64, Ptr};
use crate::gen_ir::*;
use crate::records::findings::cell::{self, EVER, Fields, KINDS, MANY_GROUPS, MANY_ITEMS, PLACE_MASK, UPDATE, WRITE};
use crate::records::findings::{Fault, Header, Home, Touch};

/// In a function with more accesses to shared memory than this, each update of a cell is a call.
const MOST_INLINE_ACCESSES: usize = 32;
/// Among the kinds that conflict: another item's write is in memory in place of this one's, so nothing has ordered them.
const OVERWRITTEN: u64 = KINDS + 1;

/// One access to one cell.
#[derive(Clone, Copy)]
struct Visit {
    cell: Value,
    stamp: Value,
    /// As a cell holds it.
    place: Value,
    site: Value,
    object: Value,
    offset: Value,
    /// For a write: whether its value differs from the one before it, and from the one that is there just after it.
    changes: Value,
    is_overwritten: Value,
}

impl Visit {
    const TYPES: [Type; 8] = [Ptr(Space::Generic), I64, I32, I32, I32, I64, Bool, Bool];
}

impl Writer<'_> {
    pub fn first_stamp(&self) -> Value {
        let groups = self.helpers().field(offset_of!(Fields, group));
        let group = self.mul(self.linear(Special::GroupId, Special::GroupCount), lowest_bit(self, groups));
        self.or(
            self.shl(self.linear(Special::LocalId, Special::LocalSize), u64::from(cell::STAMP)),
            self.and(group, groups),
        )
    }

    fn granule(&self, access: Access) -> u32 {
        let plan = self.plan.borrow();
        let variable = if let Root::Variable(number) = access.root { Some(self.variable(number)) } else { None };
        match variable.filter(|_| plan.common_granule.is_none()).map(|variable| (variable.space, variable.home)) {
            Some((Space::Local, _)) => plan.needs.local_granule,
            Some((_, Home::Argument(index))) => plan.needs.arguments[index as usize].granule,
            _ => self.shared.table.borrow().finest_granule,
        }
    }

    /// The address of the first cell. It is made of the access's own indices where it can be, and so has its shape.
    fn first_cell(&self, path: &Path, bounds: Bounds, granule: u32) -> Value {
        let (step, shift) = (i64::from(granule), u64::from(granule.ilog2()));
        if path.terms.iter().any(|(_, scale)| scale % step != 0) {
            return self.offset(bounds.cells, self.lshr(bounds.offset, shift), cell::BYTES as i64);
        }
        let start = self.binary(BinaryOp::AShr, self.add(self.bounds_of_base(path).offset, path.fixed as u64), shift);
        let terms = [(start, step)].into_iter().chain(path.terms.iter().copied());
        terms.fold(bounds.cells, |cell, (index, scale)| {
            self.offset(cell, index, (scale / step).wrapping_mul(cell::BYTES as i64))
        })
    }

    /// For each cell of a store, whether memory now differs from what it stores.
    fn differences(&self, store: &Inst, access: Access, granule: u32) -> Values {
        let (values, flags) = (&store.args[1..], MemoryFlags { align: access.align, volatile: false });
        let found = self.op_many(Op::Load(flags), &store.args[..1], &self.types(values));
        let changed = Vec::from_iter(values.iter().zip(found).map(|(&a, b)| self.xor(self.as_int(a), self.as_int(b))));
        let size = self.ty(values[0]).bytes();
        let of_cell = |start: u32| {
            let own = &changed[(start / size) as usize..=((start + granule - 1) / size) as usize];
            let bits = u64::MAX >> (64 - 8 * granule.min(size)) << (8 * (start % size));
            self.has(own.iter().copied().reduce(|a, b| self.or(a, b)).expect("a cell covers some value"), bits)
        };
        (0..access.bytes).step_by(granule as usize).map(of_cell).collect()
    }

    /// For each cell of a store that is about to be made: whether it replaces another write's value with a different one,
    /// and then the cells themselves.
    fn changes(&self, store: &Inst, access: Access, granule: u32, cells: &[Value]) -> Values {
        // A cell is written after its memory. So if it is read first and shows a write, memory has that write's value.
        let before = Vec::from_iter(cells.iter().map(|&cell| self.word(cell, 0)));
        let is_written = |cell| self.has(cell, WRITE << EVER);
        let any = before.iter().copied().reduce(|a, b| self.or(a, b)).expect("there is a cell");
        let compare = || {
            let pairs = self.differences(store, access, granule).into_iter().zip(&before);
            pairs.map(|(differs, &cell)| self.and(differs, is_written(cell))).collect()
        };
        let mut changes = self.either(is_written(any), compare, || self.zeros(&vec![Bool; cells.len()]));
        changes.extend(before);
        changes
    }

    /// Has `make` make the access, and watches it.
    pub fn watch(
        &self,
        inst: &Inst,
        access: Access,
        path: &Path,
        bounds: Bounds,
        make: impl FnOnce() -> Values,
    ) -> Values {
        if !self.checks.race
            || matches!(access.space, Space::Private | Space::Constant)
            || self.bits(bounds.cells) == Some(0)
        {
            return make();
        }
        let (granule, is_local) = (self.granule(access), access.space == Space::Local);
        let is_watched =
            if is_local && access.root != Root::Unknown { self.constant(Bool, 1) } else { self.ne(bounds.cells, 0) };
        let first = self.first_cell(path, bounds, granule);
        let cells = Vec::from_iter(
            (0..(access.bytes / granule) as usize).map(|it| self.offset_by(first, it * cell::BYTES as usize)),
        );
        let (none, differences) = (|| self.zeros(&vec![Bool; cells.len()]), || self.differences(inst, access, granule));
        let unwatched = || self.zeros(&[[Bool], [I64]].map(|ty| ty.repeat(cells.len())).concat());
        let changes = match access.touch {
            Touch::Write => self.either(is_watched, || self.changes(inst, access, granule, &cells), unwatched),
            _ => unwatched(),
        };
        let results = make();
        self.when(is_watched, || {
            let overwritten = if access.touch == Touch::Write { differences() } else { none() };
            let (stamp, place, site) =
                (self.stamp(inst.args[0]), self.place(), self.site(Fault::Race { touch: access.touch }));
            // Before OpenCL 2.0, a volatile load is how a kernel reads what atomic operations write.
            let is_polling = matches!(inst.op, Op::Load(flags) if flags.volatile) && self.facts.has_updates;
            let touch = if is_polling { Touch::AtomicRead } else { access.touch };
            for (index, &cell) in cells.iter().enumerate() {
                let start = index as u32 * granule;
                if self.facts.only_fills(inst, start..start + granule) {
                    continue;
                }
                let (object, offset) = (bounds.object, self.add(bounds.offset, u64::from(start)));
                let (mut changes, before, is_overwritten) =
                    (changes[index], changes[cells.len() + index], overwritten[index]);
                // Where lanes' stores overlap, another lane has been at this cell since, and has made the comparison.
                if index > 0 {
                    changes = self.and(changes, self.eq(self.word(cell, 0), before));
                }
                if self.facts.shared_accesses.len() <= MOST_INLINE_ACCESSES && cells.len() <= 4 {
                    let visit = Visit { cell, stamp, place, site, object, offset, changes, is_overwritten };
                    self.helpers().remember(touch, visit, is_local);
                } else {
                    let args = [cell, stamp, place, site, object, offset, changes, is_overwritten];
                    self.helpers().call(Helper::Remember(touch), &args, &[]);
                }
            }
        });
        results
    }

    fn stamp(&self, pointer: Value) -> Value {
        let [local, global] = [offset_of!(Item, local_stamp), offset_of!(Item, global_stamp)]
            .map(|it| move || self.word(self.frame.item, it));
        match self.ty(pointer).space() {
            Some(Space::Local) => local(),
            Some(Space::Generic) => {
                self.select(self.op(Op::InSpace(Space::Local), &[pointer], Bool), local(), global())
            }
            _ => global(),
        }
    }

    fn place(&self) -> Value {
        let (accesses, room) = (&mut self.plan.borrow_mut().needs.accesses, PLACE_MASK as usize / 2);
        let number = number_in(accesses, self.loc.get(), room, |a, b| a.whole_line() == b.whole_line()).unwrap_or(0);
        self.i32(2 * number as u32 + u32::from(self.precedes_update.get()))
    }

    pub fn acquire(&self) {
        self.store(self.frame.item, offset_of!(Item, has_acquired), self.i64(1));
        self.store(self.frame.group, offset_of!(Group, has_acquired), self.i64(1));
    }
}

pub fn lowest_bit(code: &Code, mask: Value) -> Value {
    code.and(mask, code.sub(code.i64(0), mask))
}

pub fn remember_helper(body: &Body, touch: Touch) -> Values {
    let [cell, stamp, place, site, object, offset, changes, is_overwritten] = body.params(Visit::TYPES);
    body.remember(touch, Visit { cell, stamp, place, site, object, offset, changes, is_overwritten }, false);
    Values::new()
}

impl Body<'_> {
    /// The mask of a field of stamps.
    pub fn field(&self, field: usize) -> Value {
        self.header(offset_of!(Header, stamps) + field)
    }

    /// `is_local` says that only one group can reach the cell.
    fn remember(&self, touch: Touch, visit: Visit, is_local: bool) {
        let (code, kind) = (self.code, cell::kind(touch));
        let old = code.word(visit.cell, 0);
        if touch == Touch::AtomicRead {
            let (_, kinds) = self.step(touch, visit, old, is_local);
            return code.unless(code.eq(kinds, 0), || _ = self.conflict(visit, old, kinds));
        }
        let update = || {
            let (new, kinds) = self.step(touch, visit, old, is_local);
            let new = code.usually(
                code.eq(kinds, 0),
                || [new][..].into(),
                || {
                    let alone = code.or(code.or(visit.stamp, self.placed(touch, visit)), kind | kind << EVER);
                    [code.select(self.conflict(visit, old, kinds), alone, new)][..].into()
                },
            )[0];
            code.store(visit.cell, 0, new);
            let now = code.word(visit.cell, 0);
            let is_other_group = code.has(code.xor(now, new), self.field(offset_of!(Fields, group)));
            code.when(code.has(code.xor(now, new), u64::MAX << cell::STAMP), || {
                code.store(visit.cell, 0, code.or(now, code.select(is_other_group, code.i64(MANY_GROUPS), MANY_ITEMS)));
            });
            if touch == Touch::Write {
                let report = || _ = self.conflict(visit, now, code.i64(WRITE | OVERWRITTEN));
                code.unless(code.or(code.not(visit.is_overwritten), code.ne(kinds, 0)), report);
            }
        };
        if touch == Touch::Write {
            update()
        } else {
            code.when(code.not(self.is_settled(kind, visit, old, is_local)), update)
        }
    }

    /// Whether the cell says already that this item, or several, have made such accesses and no others.
    fn is_settled(&self, kind: u64, visit: Visit, old: Value, is_local: bool) -> Value {
        let (code, others) = (self.code, KINDS & !kind);
        let (change, flags) = (code.xor(old, visit.stamp), MANY_ITEMS | MANY_GROUPS);
        let is_own = code.eq(code.and(change, u64::MAX << cell::STAMP | flags | kind), kind);
        let time = code.xor(self.field(offset_of!(Fields, item)), u64::MAX << cell::STAMP | flags | others);
        let settled = code.or(is_own, code.eq(code.and(change, time), MANY_ITEMS));
        if is_local {
            settled
        } else {
            code.or(settled, code.eq(code.and(old, MANY_GROUPS | others << EVER), MANY_GROUPS))
        }
    }

    fn placed(&self, touch: Touch, visit: Visit) -> Value {
        self.code.shl(self.code.resize(visit.place, I64), u64::from(place_shift(touch)))
    }

    /// The cell after the access, and the kinds of other items' accesses in it that nothing orders before this one.
    fn step(&self, touch: Touch, visit: Visit, old: Value, is_local: bool) -> (Value, Value) {
        let (code, kind) = (self.code, cell::kind(touch));
        let [item, group, phase] =
            [offset_of!(Fields, item), offset_of!(Fields, group), offset_of!(Fields, phase)].map(|it| self.field(it));
        let (change, is_used, group) = (code.xor(old, visit.stamp), code.ne(old, 0), code.or(group, MANY_GROUPS));
        let is_other_group = if is_local { code.constant(Bool, 0) } else { code.and(is_used, code.has(change, group)) };
        let mut is_same_phase = code.and(is_used, code.eq(code.and(change, code.or(group, phase)), 0));
        if self.shared.has_sub_group_barriers {
            let is_other_sub_group = code.has(change, code.xor(item, self.field(offset_of!(Fields, lane))));
            let is_same_sub_phase = code.not(code.has(change, self.field(offset_of!(Fields, sub_phase))));
            is_same_phase = code.and(is_same_phase, code.or(is_other_sub_group, is_same_sub_phase));
        }
        let is_other_item = code.and(is_same_phase, code.has(change, code.or(item, MANY_ITEMS)));

        let ever = code.lshr(old, u64::from(EVER));
        let conflicting = match touch {
            Touch::Write => code.select(visit.changes, code.i64(KINDS), KINDS & !WRITE),
            Touch::AtomicRead => code.i64(WRITE),
            _ => code.i64(KINDS & !kind),
        };
        let kinds = code.and(code.select(is_other_group, ever, code.select(is_other_item, old, 0)), conflicting);

        let places = PLACE_MASK << cell::READ_PLACE | PLACE_MASK << cell::WRITE_PLACE;
        let in_new_phase = code.or(code.and(old, KINDS << EVER | places), visit.stamp);
        let in_group =
            code.select(is_same_phase, code.select(is_other_item, code.or(old, MANY_ITEMS), old), in_new_phase);
        // The first access of a kind keeps its place, as it does the stamp.
        let is_known = code.has(code.select(is_other_group, ever, in_group), kind);
        let new = code.select(
            is_other_group,
            code.or(old, MANY_GROUPS | kind << EVER),
            code.or(in_group, kind | kind << EVER),
        );
        let moved = code.or(code.and(new, !(PLACE_MASK << place_shift(touch))), self.placed(touch, visit));
        (code.select(is_known, new, moved), kinds)
    }

    /// Gives whether atomic operations have ordered the accesses after all.
    fn conflict(&self, visit: Visit, cell: Value, kinds: Value) -> Value {
        self.call(Helper::Conflict, &[visit.site, visit.object, visit.offset, cell, kinds], &[Bool])[0]
    }
}

fn place_shift(touch: Touch) -> u32 {
    if touch.writes() { cell::WRITE_PLACE } else { cell::READ_PLACE }
}

/// Takes two accesses for ordered if an atomic operation that writes may have followed the first, and the second's item
/// has acquired. Nothing is reported in a group whose items have parted at a barrier, as their phases no longer agree.
pub fn judge_conflict(body: &Body) -> Values {
    let (code, frame, [site, object, offset, cell, kinds]) =
        (body.code, body.frame, body.params([I32, I32, I64, I64, I64]));
    let shift =
        code.select(code.has(kinds, WRITE | UPDATE), code.i64(cell::WRITE_PLACE.into()), u64::from(cell::READ_PLACE));
    let was_released = code.and(code.has(code.lshr(cell, shift), 1), code.not(code.has(kinds, OVERWRITTEN)));
    let is_ordered = code.and(was_released, code.ne(code.word(frame.item, offset_of!(Item, has_acquired)), 0));
    let has_diverged = || [code.ne(code.word(frame.group, offset_of!(Group, has_diverged)), 0)][..].into();
    let has_diverged = code.either(code.ne(frame.group, 0), has_diverged, || code.zeros(&[Bool]))[0];
    code.when(code.not(code.or(is_ordered, has_diverged)), || body.report(None, site, object, &[offset, cell, kinds]));
    [is_ordered][..].into()
}
