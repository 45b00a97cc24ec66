//! Atomic operations. Lanes take turns, lowest first, unless they share an address and can be combined.
//!
//! One thread runs a whole work-group, so an operation on local memory needs no lock.

use std::mem::offset_of;

use super::Place;
use super::gather::ADDRESSES;
use crate::cpu::analysis::tallies::TALLY_BYTES;
use crate::cpu::codegen::Writer;
use crate::cpu::codegen::dispatch::Dispatch;
use crate::emit::{Ty, V};
use crate::gen_ir::analysis::origin::Origin;
use crate::gen_ir::{AtomicOp, BinaryOp, Inst, Op, Ordering, Predicate, Type, Value};

fn is_idempotent(update: BinaryOp) -> bool {
    use BinaryOp::*;
    matches!(update, And | Or | SMin | SMax | UMin | UMax | FMin | FMax)
}

impl Writer<'_> {
    pub fn atomic(&self, op: AtomicOp, ordering: Ordering, place: Place, origin: Origin, inst: &Inst) -> Option<V> {
        let b = self.b;
        let element = b.ty(self.gen_type(*inst.results.first().unwrap_or_else(|| &inst.args[1])));
        let int = b.int_type(element.bits());
        let tally = self.whole.tallies.iter().position(|tally| Origin::Buffer(tally.arg) == origin);
        // Most minima, maxima and bits that are set change nothing, and then a load is as good as a locked instruction.
        let settles = op.update().filter(|update| is_idempotent(*update) && ordering == Ordering::Relaxed);
        let once = |pointer, operands: &[V]| {
            let locked = || match settles {
                Some(update) => self.unless_settled(update, int, pointer, operands[0], || {
                    b.atomic(op, ordering, int, pointer, operands)
                }),
                None => b.atomic(op, ordering, int, pointer, operands),
            };
            let unlocked = |pointer| self.unlocked(op, place, int, pointer, operands);
            if self.variant.plans.solo && matches!(origin, Origin::Buffer(_)) {
                let is_alone = b.compare_with(Predicate::Ne, self.dispatch_word(offset_of!(Dispatch, is_alone), 0), 0);
                let (unlocked, locked) = (|| Vec::from_iter(unlocked(pointer)), || Vec::from_iter(locked()));
                return self.either(Some(is_alone), unlocked, locked).pop();
            }
            let Some(tally) = tally else { return if place.owned { unlocked(pointer) } else { locked() } };
            let (is_copied, copy) = self.in_tally(tally, pointer);
            self.either_effect(Some(is_copied), || _ = unlocked(copy), || _ = locked());
            None
        };
        let old = match op.update() {
            _ if self.width == 1 || op == AtomicOp::Load && place.shape.is_uniform() => once(
                self.first_address(place),
                &inst.args[1..].iter().map(|&arg| b.as_int(self.scalar(arg))).collect::<Vec<_>>(),
            )?,
            Some(BinaryOp::FAdd) if place.shape.is_uniform() => self.add_in_turn(ordering, place, inst.args[1]),
            Some(update) if place.shape.is_uniform() => {
                let (combine, operands) =
                    (if update == BinaryOp::Sub { BinaryOp::Add } else { update }, self.vector(inst.args[1]));
                let old = once(self.first_address(place), &[b.as_int(self.reduce(combine, operands, place.active))])?;
                let earlier = self.shifted_up(combine, self.scan(combine, operands, place.active), 1);
                b.binary_on_bits(update, b.splat(old, self.width), b.as_int(earlier))
            }
            _ => {
                let seen = settles.filter(|_| !place.owned).map(|update| {
                    let seen = self.gather(place, int, 1)[0];
                    let changes = b.compare(
                        Predicate::Ne,
                        b.binary_on_bits(update, seen, b.as_int(self.vector(inst.args[1]))),
                        seen,
                    );
                    (seen, place.active.map_or(changes, |active| b.and(self.plain_bool(active), changes)))
                });
                let spill = |(number, &arg)| self.spill_value(ADDRESSES + 2 + number, arg);
                let operands: Vec<_> = inst.args[1..].iter().enumerate().map(spill).collect();
                let used = inst
                    .results
                    .first()
                    .is_some_and(|result| self.part.regions.all.iter().any(|region| region.read.contains(result)));
                let (address, olds) =
                    (self.lane_addresses(place), self.buffer(ADDRESSES + 1, int.bytes() * self.width));
                let read = |lane| {
                    let operands = operands.iter().map(|&operand| b.as_int(self.read_lane(operand, lane)));
                    (lane, address(lane), Vec::from_iter(operands))
                };
                let take_turns = |active| {
                    self.each_lane_with(active, read, |(lane, address, operands)| {
                        if let Some(old) = once(address, &operands).filter(|_| used) {
                            b.store(b.offset(olds, lane, int.bytes().into()), old);
                        }
                    })
                };
                match seen {
                    None => take_turns(place.active),
                    Some((seen, changing)) => {
                        b.store(olds, seen).aligned(1);
                        self.either_effect(Some(b.not(self.any(changing))), || {}, || take_turns(Some(changing)));
                    }
                }
                used.then(|| b.load(int.vector(self.width), olds).aligned(1))?
            }
        };
        Some(b.reinterpret(old, element))
    }

    /// Adds all lanes' floating-point values to one address, in one access, and gives the sum that each lane found. A
    /// tree of additions would round as no order of the lanes does.
    fn add_in_turn(&self, ordering: Ordering, place: Place, value: Value) -> V {
        let (b, pointer) = (self.b, self.first_address(place));
        let terms = self.neutral_where_inactive(BinaryOp::FAdd, self.vector(value), place.active);
        let (int, mut found) = (b.int_type(terms.ty().bits()), terms.ty().undefined());
        let mut add_all = |old| {
            b.as_int((0..self.width).fold(b.as_float(old), |sum, lane| {
                found = b.insert(found, sum, lane);
                b.fadd(sum, b.lane(terms, lane))
            }))
        };
        if place.owned {
            self.marked(place, b.store(pointer, add_all(self.marked(place, b.load(int, pointer)))));
        } else {
            b.atomic_update(ordering, int, pointer, add_all);
        }
        found
    }

    /// Gives the value in memory, and calls `locked` for it only if the update would change that.
    fn unless_settled(
        &self,
        update: BinaryOp,
        ty: Ty,
        pointer: V,
        operand: V,
        locked: impl FnOnce() -> Option<V>,
    ) -> Option<V> {
        let seen = self.b.atomic(AtomicOp::Load, Ordering::Relaxed, ty, pointer, &[])?;
        let is_settled = self.b.compare(Predicate::Eq, self.b.binary_on_bits(update, seen, operand), seen);
        self.either(Some(is_settled), || vec![seen], || Vec::from_iter(locked())).pop()
    }

    /// Whether the thread's copy of a tally reaches as far as `pointer`, and the address in that copy.
    fn in_tally(&self, index: usize, pointer: V) -> (V, V) {
        let b = self.b;
        let buffer = self.register(Op::Arg { offset: self.whole.tallies[index].arg }, Type::I64);
        let offset = b.sub(b.as_int(pointer), buffer);
        let copy = b.offset_by(self.dispatch_pointer(offset_of!(Dispatch, tallies)), (index * TALLY_BYTES) as i64);
        (b.compare_with(Predicate::ULt, offset, TALLY_BYTES as i64), b.offset(copy, offset, 1))
    }

    fn unlocked(&self, op: AtomicOp, place: Place, ty: Ty, pointer: V, operands: &[V]) -> Option<V> {
        let b = self.b;
        let old = self.marked(place, b.load(ty, pointer));
        let new = match (op, op.update()) {
            (AtomicOp::Load, _) => return Some(old),
            (AtomicOp::CompareExchange, _) => b.select(b.compare(Predicate::Eq, old, operands[0]), operands[1], old),
            (_, Some(update)) => b.binary_on_bits(update, old, operands[0]),
            (_, None) => operands[0],
        };
        self.marked(place, b.store(pointer, new));
        (op != AtomicOp::Store).then_some(old)
    }
}
