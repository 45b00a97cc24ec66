//! Lowers `memcpy`, `memmove` and `memset`: short ones to messages, and the rest to loops.

use cruller_llvm::ir::{self, Opcode};

use super::convert::as_int;
use super::memory::{Place, word};
use crate::gen_ir::{BinaryOp, Conversion, Cursor, MAX_MESSAGE, Note, Op, Predicate, Type, Value, Values};
use crate::llvm_passes::addresses::base_of;
use crate::llvm_passes::guard;
use crate::lower::body::Body;
use crate::lower::{Result, parts};
use crate::unit::common_power;

/// The most elements that move without a loop.
const UNROLLED: u64 = 4 * MAX_MESSAGE as u64;
/// The elements that each trip of a loop moves.
const PER_TRIP: u64 = 8;

#[derive(Clone, Copy)]
enum Source {
    Memory(Place),
    /// An element to repeat.
    Fill(Value),
}

#[derive(Clone, Copy)]
struct Transfer {
    to: Place,
    from: Source,
    element: Type,
    /// Whether the checks are told that the elements are only copied.
    is_noted: bool,
}

impl Transfer {
    fn moved(self, mut step: impl FnMut(Place) -> Place) -> Transfer {
        let from = if let Source::Memory(place) = self.from { Source::Memory(step(place)) } else { self.from };
        Transfer { to: step(self.to), from, ..self }
    }

    /// Copies without a loop. It loads every element before it stores any, so the two ranges may overlap.
    fn at_once(self, at: &mut Cursor, count: u64) {
        let mut values = match self.from {
            Source::Memory(place) => place.read(at, self.element, count as usize),
            Source::Fill(value) => Values::from_elem(value, count as usize),
        };
        if self.is_noted {
            values.iter_mut().for_each(|value| *value = at.op(Op::Note(Note::Copied), &[*value], self.element));
        }
        self.to.write(at, &values);
    }

    fn forwards(self, at: &mut Cursor, count: u64) {
        if count <= UNROLLED {
            return self.at_once(at, count);
        }
        let (trips, stride) = (count / PER_TRIP, PER_TRIP * u64::from(self.element.bytes()));
        let limit = at.constant(if trips <= i32::MAX as u64 { Type::I32 } else { Type::I64 }, trips);
        at.count_to(limit, |at, trip| self.moved(|place| place.indexed(at, trip, stride)).at_once(at, PER_TRIP));
        self.moved(|place| place.plus(at, trips * stride)).at_once(at, count % PER_TRIP);
    }

    /// Starts at the end where that keeps an overlapping source intact.
    fn one_by_one(self, at: &mut Cursor, count: Value, may_overlap: bool) {
        let backwards = match self.from {
            Source::Memory(from) if may_overlap => {
                let [to, from] = [self.to, from].map(|place| as_int(at, place.pointer, 64));
                to.test(at, Predicate::UGt, &from)
            }
            _ => at.constant(Type::Bool, 0),
        };
        let last = at.binary_with(BinaryOp::Sub, count, 1);
        at.count_to(count, |at, trip| {
            let from_end = at.binary(BinaryOp::Sub, last, trip);
            let index = at.choose(backwards, from_end, trip);
            self.moved(|place| place.indexed(at, index, self.element.bytes().into())).at_once(at, 1);
        });
    }
}

/// The element type of the private variable that a pointer lies in.
fn private_element(pointer: ir::Value) -> Option<Type> {
    let variable = base_of(pointer);
    variable.is(Opcode::LLVMAlloca).then(|| variable.allocated_type()).and_then(typed_element)
}

/// The type of all the scalars in `ty`. `None` for a struct of mixed fields, which may be copied in any type.
fn typed_element(ty: ir::Type) -> Option<Type> {
    let mut inner = ty;
    while let ir::TypeKind::Array(member, _) = inner.kind() {
        inner = member;
    }
    Some(parts::element(ty)).filter(|&element| element != Type::I8 || !matches!(inner.kind(), ir::TypeKind::Struct(_)))
}

/// The type to copy in. A private variable's own element type is preferred: any other would stop the CPU target from
/// laying it out as `[element][lane]`.
fn element_for(preferred: Option<Type>, bytes: u64, align: u64) -> Type {
    let widest = common_power(bytes, align);
    preferred.filter(|element| u64::from(element.bytes()) <= widest).unwrap_or(word(widest))
}

impl<'m> Body<'_, 'm, '_> {
    /// Takes the name of the intrinsic that is called.
    pub fn block_copy(&mut self, inst: ir::Value<'m>, name: &str) -> Result<Values> {
        let volatile = guard::is_volatile(inst);
        let place = |body: &mut Self, index| -> Result<Place> {
            Ok(Place { pointer: body.scalar(inst.operand(index))?, align: inst.argument_alignment(index), volatile })
        };
        let to = place(self, 0)?;
        let source = if name == "memset" { None } else { Some(place(self, 1)?) };
        let bytes = inst.operand(2).integer().map(|bytes| bytes as u64);
        let preferred = private_element(inst.operand(0)).or(private_element(inst.operand(1)));
        let element =
            element_for(preferred, bytes.unwrap_or(1), source.map_or(to.align, |from| from.align.min(to.align)));
        let from = match source {
            Some(place) => Source::Memory(place),
            None => Source::Fill(self.repeated_byte(inst.operand(1), element)?),
        };
        let is_noted = self.is_checked() && source.is_some();
        let (transfer, may_overlap) = (Transfer { to, from, element, is_noted }, name == "memmove");
        match bytes.map(|bytes| bytes / u64::from(element.bytes())) {
            Some(count) if count <= UNROLLED || !may_overlap => transfer.forwards(&mut self.at, count),
            _ => {
                let bytes = self.ints(inst.operand(2))?[0].to(&mut self.at, Type::I64, false);
                let count = self.at.binary_with(BinaryOp::UDiv, bytes, element.bytes().into());
                transfer.one_by_one(&mut self.at, count, may_overlap);
            }
        }
        Ok(Values::new())
    }

    pub fn copy_variable(&mut self, to: Value, from: Value, ty: ir::Type, align: u32) {
        let [to, from] = [to, from].map(|pointer| Place { pointer, align: align.into(), volatile: false });
        let bytes = self.shared.layout.size(ty);
        let element = element_for(typed_element(ty), bytes, to.align);
        Transfer { to, from: Source::Memory(from), element, is_noted: false }
            .forwards(&mut self.at, bytes / u64::from(element.bytes()));
    }

    fn repeated_byte(&mut self, byte: ir::Value<'m>, element: Type) -> Result<Value> {
        let byte = self.ints(byte)?[0].resize(&mut self.at, element.bits(), false);
        let bits = byte.apply_with(&mut self.at, BinaryOp::Mul, 0x0101_0101_0101_0101).limbs[0];
        Ok(self.at.convert(Conversion::Bits, bits, element))
    }
}
