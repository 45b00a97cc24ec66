//! The atomic functions, in the style of OpenCL C 1.x and of C11.
//!
//! Gen IR has two orders, relaxed and sequential, and one scope. An order is an argument like any other, so the
//! function branches on it, and the branch folds once the call is inlined. Floating-point values travel as integers.

use cruller_builtins::Param;
use inkwell::AtomicOrdering::{self, Monotonic, SequentiallyConsistent};
use inkwell::types::{BasicTypeEnum, IntType};
use inkwell::values::{BasicValue, InstructionValue, IntValue, PointerValue};
use inkwell::{AtomicRMWBinOp, IntPredicate};

use super::{Body, Outcome, Unfit, is_float, require};
use crate::library::resolve::element_bytes;

pub(super) fn build<'c>(body: &Body<'_, 'c>, name: &str) -> Outcome<'c> {
    let object = Object::new(body)?;
    let operands = body.params[1..].iter().take_while(|param| !param.element.starts_with("memory_")).count();
    let old = match (name.strip_suffix("_explicit").unwrap_or(name), operands) {
        ("init", 1) => return object.init(object.operand(1)?),
        ("store", 1) => return object.store(object.operand(1)?),
        ("flag_clear", 0) => return object.store(object.bits.const_zero()),
        ("flag_test_and_set", 0) => return object.test_and_set(),
        ("compare_exchange_strong" | "compare_exchange_weak", 2) => return object.compare_exchange_in_place(),
        ("load", 0) => object.load()?,
        ("cmpxchg", 2) => object.compare_exchange(object.operand(1)?, object.operand(2)?)?,
        ("xchg" | "exchange", 1) => object.modify(AtomicRMWBinOp::Xchg, object.operand(1)?)?,
        ("inc", 0) => object.modify(AtomicRMWBinOp::Add, object.one())?,
        ("dec", 0) => object.modify(AtomicRMWBinOp::Sub, object.one())?,
        (name, 1) => object.modify(arithmetic(name, &body.params[0])?, object.operand(1)?)?,
        _ => return Err(Unfit),
    };
    Ok(Some(body.builder.build_bit_cast(old, object.ty, "")?))
}

fn arithmetic(name: &str, object: &Param) -> Result<AtomicRMWBinOp, Unfit> {
    require(!is_float(object))?;
    let signed = matches!(object.element, "i" | "l");
    Ok(match name.strip_prefix("fetch_").unwrap_or(name) {
        "add" => AtomicRMWBinOp::Add,
        "sub" => AtomicRMWBinOp::Sub,
        "and" => AtomicRMWBinOp::And,
        "or" => AtomicRMWBinOp::Or,
        "xor" => AtomicRMWBinOp::Xor,
        "min" if signed => AtomicRMWBinOp::Min,
        "max" if signed => AtomicRMWBinOp::Max,
        "min" => AtomicRMWBinOp::UMin,
        "max" => AtomicRMWBinOp::UMax,
        _ => return Err(Unfit),
    })
}

/// What the first argument points to.
struct Object<'a, 'c> {
    body: &'a Body<'a, 'c>,
    address: PointerValue<'c>,
    ty: BasicTypeEnum<'c>,
    /// The integer type of the same size.
    bits: IntType<'c>,
}

impl<'a, 'c> Object<'a, 'c> {
    fn new(body: &'a Body<'a, 'c>) -> Result<Self, Unfit> {
        let Some(param @ Param { lanes: 1, space: Some(_), .. }) = body.params.first() else { return Err(Unfit) };
        let bits = match element_bytes(param) {
            4 => body.context.i32_type(),
            8 => body.context.i64_type(),
            _ => return Err(Unfit),
        };
        Ok(Object { body, address: body.arg(0).into_pointer_value(), ty: body.value_type(param.element, 1)?, bits })
    }

    fn one(&self) -> IntValue<'c> {
        self.bits.const_int(1, false)
    }

    fn operand(&self, index: usize) -> Result<IntValue<'c>, Unfit> {
        let value = self.body.arg(index);
        require(value.get_type() == self.ty)?;
        Ok(self.body.builder.build_bit_cast(value, self.bits, "")?.into_int_value())
    }

    fn init(&self, value: IntValue<'c>) -> Outcome<'c> {
        self.body.builder.build_store(self.address, value)?;
        Ok(None)
    }

    fn load(&self) -> Result<IntValue<'c>, Unfit> {
        self.in_order(|ordering| {
            let value = self.body.builder.build_load(self.bits, self.address, "")?;
            self.make_atomic(value.as_instruction_value().ok_or(Unfit)?, ordering)?;
            Ok(value.into_int_value())
        })
    }

    fn store(&self, value: IntValue<'c>) -> Outcome<'c> {
        self.in_order(|ordering| {
            self.make_atomic(self.body.builder.build_store(self.address, value)?, ordering)?;
            Ok(value)
        })?;
        Ok(None)
    }

    fn make_atomic(&self, access: InstructionValue<'c>, ordering: AtomicOrdering) -> Result<(), Unfit> {
        access.set_atomic_ordering(ordering).map_err(|_| Unfit)?;
        access.set_alignment(self.bits.get_bit_width() / 8).map_err(|_| Unfit)
    }

    fn modify(&self, op: AtomicRMWBinOp, value: IntValue<'c>) -> Result<IntValue<'c>, Unfit> {
        self.in_order(|ordering| Ok(self.body.builder.build_atomicrmw(op, self.address, value, ordering)?))
    }

    fn test_and_set(&self) -> Outcome<'c> {
        let old = self.modify(AtomicRMWBinOp::Xchg, self.one())?;
        Ok(Some(self.body.builder.build_int_compare(IntPredicate::NE, old, self.bits.const_zero(), "")?.into()))
    }

    fn compare_exchange(&self, expected: IntValue<'c>, new: IntValue<'c>) -> Result<IntValue<'c>, Unfit> {
        let builder = &self.body.builder;
        self.in_order(|ordering| {
            let outcome = builder.build_cmpxchg(self.address, expected, new, ordering, ordering)?;
            Ok(builder.build_extract_value(outcome, 0, "")?.into_int_value())
        })
    }

    /// C11's form. It writes to `expected` only on failure, because success may have handed that memory to others.
    fn compare_exchange_in_place(&self) -> Outcome<'c> {
        let (body, builder) = (self.body, &self.body.builder);
        let place = PointerValue::try_from(body.arg(1)).map_err(|()| Unfit)?;
        let expected = builder.build_load(self.bits, place, "")?.into_int_value();
        let old = self.compare_exchange(expected, self.operand(2)?)?;
        let succeeded = builder.build_int_compare(IntPredicate::EQ, old, expected, "")?;
        let (failed, done) = (body.new_block(), body.new_block());
        builder.build_conditional_branch(succeeded, done, failed)?;
        builder.position_at_end(failed);
        builder.build_store(place, old)?;
        builder.build_unconditional_branch(done)?;
        builder.position_at_end(done);
        Ok(Some(succeeded.into()))
    }

    /// Makes an access in the order that the call asks for. With no argument for it, C11's functions are sequential
    /// and the older ones relaxed.
    fn in_order(&self, access: impl Fn(AtomicOrdering) -> Result<IntValue<'c>, Unfit>) -> Result<IntValue<'c>, Unfit> {
        let (body, builder) = (self.body, &self.body.builder);
        let Some(index) = body.params.iter().position(|param| param.element == "memory_order") else {
            return access(if body.params[0].atomic { SequentiallyConsistent } else { Monotonic });
        };
        let order = IntValue::try_from(body.arg(index)).map_err(|()| Unfit)?;
        let is_relaxed = builder.build_int_compare(IntPredicate::EQ, order, order.get_type().const_zero(), "")?;
        let [relaxed, sequential, done] = [(); 3].map(|()| body.new_block());
        builder.build_conditional_branch(is_relaxed, relaxed, sequential)?;
        builder.position_at_end(done);
        let result = builder.build_phi(self.bits, "")?;
        for (block, ordering) in [(relaxed, Monotonic), (sequential, SequentiallyConsistent)] {
            builder.position_at_end(block);
            result.add_incoming(&[(&access(ordering)?, block)]);
            builder.build_unconditional_branch(done)?;
        }
        builder.position_at_end(done);
        Ok(result.as_basic_value().into_int_value())
    }
}
