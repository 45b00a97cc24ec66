//! The check `uninit`: follows unwritten bytes from local and private memory to where the outcome depends on them.
//!
//! Copying such bytes, or computing with them, is no fault. A value's *shadow* has a byte for each of its bytes, as
//! shadow memory does, and is at least 32 bits wide. Bytes are followed exactly through copies, shifts and masks, which
//! is how structs and short vectors are packed. Other arithmetic takes the greater of its operands' shadows.

use std::mem::offset_of;

use super::bounds::Bounds;
use super::code::int_like;
use super::facts::{Access, Root, is_shadowed};
use super::helpers::{Body, Helper, Item};
use super::writer::Writer;
use crate::gen_ir::BinaryOp::{AShr, And, LShr, Or, Shl, UMax};
use crate::gen_ir::Type::{Bool, I32, I64};
use crate::gen_ir::*;
use crate::records::findings::{Fault, NEVER, ORIGINS, Origin, Use, object};

/// The lowest bit of each byte.
const EACH_BYTE: u64 = 0x0101_0101_0101_0101;
const UNKNOWN_ORIGIN: u64 = ORIGINS as u64 - 1;

pub fn shadow_type(ty: Type) -> Type {
    if ty.bits() > 32 { I64 } else { I32 }
}

/// The bits of a shadow that a value of this type uses.
fn used_bits(ty: Type) -> u64 {
    u64::MAX >> (64 - 8 * ty.bytes())
}

/// Finds a place's number, from 1, in a table with room for `room`. As that fills, the places of one line share one.
pub fn number_in<T: PartialEq>(
    table: &mut Vec<T>,
    new: T,
    room: usize,
    is_alike: impl Fn(&T, &T) -> bool,
) -> Option<u64> {
    let is_crowded = table.len() >= room / 2;
    let known = table.iter().position(|old| *old == new);
    let known = known.or_else(|| table.iter().position(|old| is_crowded && is_alike(old, &new)));
    let index = known.or((table.len() < room).then_some(table.len()))?;
    table.extend(known.is_none().then_some(new));
    Some(index as u64 + 1)
}

impl Writer<'_> {
    /// The shadow as it is held, in which a variable in registers may still be `NEVER`.
    pub fn shadow(&self, value: Value) -> Option<Value> {
        self.shadows.borrow().get(&value).copied()
    }

    /// The shadow of an operand. For a variable in registers, this is where the source reads it.
    pub fn taint(&self, value: Value) -> Option<Value> {
        let shadow = self.shadow(value)?;
        Some(self.facts.unset.get(&value).map_or(shadow, |&(number, offset)| {
            self.with_origin(shadow, self.origin(Some(object::VARIABLE + number), Some(offset)))
        }))
    }

    fn origin(&self, object: Option<u32>, offset: Option<u64>) -> u64 {
        let is_alike = |a: &Origin, b: &Origin| a.loc.whole_line() == b.loc.whole_line() && a.object == b.object;
        let origin = Origin { loc: self.loc.get(), object, offset };
        number_in(&mut self.plan.borrow_mut().needs.origins, origin, ORIGINS - 2, is_alike).unwrap_or(UNKNOWN_ORIGIN)
    }

    /// Turns each byte that is `NEVER` into the origin. No other byte has its top bit set.
    fn with_origin(&self, shadow: Value, origin: u64) -> Value {
        self.xor(shadow, self.mul(self.and(self.lshr(shadow, 7), EACH_BYTE), NEVER ^ origin))
    }

    pub fn mark_unset(&self, value: Value) {
        let ty = self.ty(value);
        self.shadows.borrow_mut().insert(value, self.constant(shadow_type(ty), used_bits(ty)));
    }

    /// The shadow for a result of type `ty` that depends on all of a value that has this one.
    fn whole(&self, shadow: Value, ty: Type) -> Value {
        match (self.ty(shadow), shadow_type(ty)) {
            (I64, I32) => self.binary(UMax, self.resize(shadow, I32), self.resize(self.lshr(shadow, 32), I32)),
            (_, wanted) => self.resize(shadow, wanted),
        }
    }

    fn worst(&self, shadows: impl IntoIterator<Item = Option<Value>>, ty: Type) -> Option<Value> {
        shadows.into_iter().flatten().map(|shadow| self.whole(shadow, ty)).reduce(|a, b| self.binary(UMax, a, b))
    }

    /// Gives the results of an instruction that touches no memory their shadows.
    pub fn pass_shadows(&self, inst: &Inst) {
        if !inst.args.iter().any(|&arg| self.shadow(arg).is_some()) {
            return;
        }
        if let Op::Printf { .. } = inst.op {
            return self.use_values(&inst.args, Use::Print);
        }
        for &result in &inst.results {
            let shadow = self.result_shadow(inst, self.ty(result));
            self.shadows.borrow_mut().extend(shadow.map(|shadow| (result, shadow)));
        }
    }

    fn result_shadow(&self, inst: &Inst, ty: Type) -> Option<Value> {
        let (args, held) = (&inst.args, shadow_type(ty));
        let of = |index: usize| self.taint(args[index]);
        match inst.op {
            Op::Select => {
                let [yes, no] = [1, 2].map(|arm| self.shadow(args[arm]).unwrap_or(self.constant(held, 0)));
                self.worst([of(0), Some(self.select(args[0], yes, no))], ty)
            }
            Op::Convert(Conversion::Trunc) => Some(self.and(self.resize(of(0)?, held), used_bits(ty))),
            Op::Binary(op @ (Shl | LShr | AShr)) => {
                let bytes = self.and(self.resize(args[1], held), u64::from(ty.bits() - 8));
                let moved = of(0).map(|shadow| self.binary(if op == Shl { Shl } else { LShr }, shadow, bytes));
                self.worst([moved.map(|moved| self.and(moved, used_bits(ty))), of(1)], ty)
            }
            Op::Binary(op @ (And | Or)) => {
                self.worst([0, 1].map(|side| self.unless_masked(op, of(side)?, args[1 - side])), ty)
            }
            Op::SubGroup(SubGroupOp::Shuffle) => {
                self.worst([of(0).map(|shadow| self.op(inst.op, &[shadow, args[1]], held)), of(1)], ty)
            }
            Op::SubGroup(SubGroupOp::Scan(_)) => Some(self.op(Op::SubGroup(SubGroupOp::Scan(UMax)), &[of(0)?], held)),
            Op::SubGroup(_) => Some(self.op(Op::SubGroup(SubGroupOp::Reduce(UMax)), &[of(0)?], held)),
            _ => self.worst((0..args.len()).map(of), ty),
        }
    }

    /// One operand's share in the shadow of an AND or an OR: none where the other is written and settles the result.
    fn unless_masked(&self, op: BinaryOp, shadow: Value, other: Value) -> Option<Value> {
        let ty = self.ty(other);
        let settling = if op == And { 0 } else { ty.truncate(u64::MAX) };
        if let Some(bits) = self.bits(other).filter(|_| ty != Bool) {
            let bytes = (0..u64::from(ty.bytes())).map(|byte| 0xff << (8 * byte));
            return Some(self.and(shadow, bytes.filter(|byte| (bits ^ settling) & byte != 0).sum::<u64>()));
        }
        let open = if ty == Bool && op == And {
            other
        } else if ty == Bool {
            self.not(other)
        } else {
            self.ne(other, settling)
        };
        // If the other is unwritten too, its own share may have been dropped for this one's sake.
        let open = self.shadow(other).map_or(open, |other| self.or(open, self.ne(other, 0)));
        Some(self.select(open, shadow, 0))
    }

    /// Reports if any of the values is not written in full.
    pub fn use_values(&self, values: &[Value], how: Use) {
        if let Some(shadow) = self.worst(values.iter().map(|&value| self.taint(value)), I32) {
            let report =
                || _ = self.helpers().call(Helper::Unwritten, &[self.site(Fault::Unwritten(how)), shadow], &[]);
            self.unless(self.eq(shadow, 0), report);
        }
    }

    /// What goes to global memory has been used, unless it is part of a struct's copy.
    pub fn use_stored_values(&self, inst: &Inst, access: Access) {
        let is_copied = |value| self.facts.definition(value).is_some_and(|inst| inst.op == Op::Note(Note::Copied));
        if matches!(access.space, Space::Global | Space::Generic) {
            self.use_values(&Vec::from_iter(inst.args[1..].iter().copied().filter(|&it| !is_copied(it))), Use::Store);
        }
    }

    /// Does to shadow memory what the instruction does to memory. Gives its results' shadows, or nothing.
    pub fn access_shadow(&self, inst: &Inst, access: Access, bounds: Bounds) -> Values {
        if !self.checks.uninit || !is_shadowed(access.space) || self.bits(bounds.shadow) == Some(0) {
            self.use_stored_values(inst, access);
            return Values::new();
        }
        let types = Vec::from_iter(self.types(&inst.results).into_iter().map(shadow_type));
        let without = || {
            self.use_stored_values(inst, access);
            self.zeros(&types)
        };
        let is_known = matches!(access.root, Root::Variable(_));
        let has_shadow = if is_known { self.constant(Bool, 1) } else { self.ne(bounds.shadow, 0) };
        self.either(has_shadow, || self.in_shadow_memory(inst, access, bounds), without)
    }

    fn in_shadow_memory(&self, inst: &Inst, access: Access, bounds: Bounds) -> Values {
        let (address, flags) =
            (self.offset(bounds.shadow, bounds.offset, 1), MemoryFlags { align: access.align, volatile: false });
        let ty = self.ty(*inst.results.first().unwrap_or_else(|| &inst.args[1]));
        let mut old = Values::new();
        if !inst.results.is_empty() {
            let loaded = self.op_many(Op::Load(flags), &[address], &vec![int_like(ty); inst.results.len()]);
            old = self.note_read(loaded.iter().map(|&it| self.resize(it, shadow_type(ty))).collect(), access, bounds);
        }
        let new: Vec<Option<Value>> = match inst.op {
            _ if !access.writes => return old,
            Op::Store(_) | Op::Atomic(AtomicOp::Store | AtomicOp::Exchange, _) => {
                inst.args[1..].iter().map(|&value| self.taint(value)).collect()
            }
            _ => vec![self.worst(inst.args[1..].iter().map(|&value| self.taint(value)).chain([Some(old[0])]), ty)],
        };
        let stored = new.into_iter().map(|shadow| self.resize(shadow.unwrap_or(self.i32(0)), int_like(ty)));
        self.op_many(Op::Store(flags), &Vec::from_iter([address].into_iter().chain(stored)), &[]);
        old
    }

    /// Gives the bytes that nothing has written this read as their origin, and has the item remember where they lie.
    fn note_read(&self, shadows: Values, access: Access, bounds: Bounds) -> Values {
        let all = shadows.iter().copied().reduce(|a, b| self.or(a, b)).expect("a read has a result");
        self.usually(
            self.eq(self.and(all, EACH_BYTE << 7), 0),
            || shadows.clone(),
            || {
                let object =
                    if let Root::Variable(number) = access.root { Some(object::VARIABLE + number) } else { None };
                let origin = self.origin(object, None);
                self.store(
                    self.frame.item,
                    offset_of!(Item, unwritten),
                    self.or(self.resize(bounds.object, I64), origin << 32),
                );
                self.store(self.frame.item, offset_of!(Item, unwritten_offset), bounds.offset);
                shadows.iter().map(|&shadow| self.with_origin(shadow, origin)).collect()
            },
        )
    }

    fn slot_of(&self, pointer: Value) -> Option<Slot> {
        self.facts.slot_of(pointer).map(|slot| self.facts.source.slots[slot.index()])
    }

    /// The shadow of a private variable has the same elements, so that a target can lay the two out alike.
    pub fn new_shadow_slot(&self, variable: Value) -> Value {
        let Slot { element, count, .. } = self.slot_of(variable).expect("a private variable lies in a slot");
        self.new_slot(int_like(element), count)
    }

    /// A private variable's life starts.
    pub fn declare(&self, variable: Value) {
        if let Some(Slot { element, count, .. }) = self.slot_of(variable).filter(|_| self.checks.uninit) {
            let (shadow, never) =
                (self.bounds_of(variable).shadow, self.constant(int_like(element), NEVER * EACH_BYTE));
            self.fill(shadow, [0, 1, count as u32].map(|number| self.i32(number)), never);
        }
    }
}

/// Counts a use in the record of its value's origin, which is the shadow's highest byte that is not zero.
pub fn report_use(body: &Body) -> Values {
    let (code, [site, shadow]) = (body.code, body.params([I32, I32]));
    let highest = code.and(code.xor(code.op(Op::Unary(UnaryOp::Clz), &[shadow], I32), 31), 24);
    let origin = code.and(code.lshr(shadow, highest), UNKNOWN_ORIGIN);
    let [last, offset] =
        [offset_of!(Item, unwritten), offset_of!(Item, unwritten_offset)].map(|it| code.word(body.frame.item, it));
    body.report(Some(origin), site, code.resize(last, I32), &[offset, code.lshr(last, 32)]);
    Values::new()
}
