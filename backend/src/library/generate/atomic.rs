//! The atomic functions, in the style of OpenCL C 1.x and of C11.
//!
//! Gen IR has two orders, relaxed and sequential, and one scope. An order is an argument like any other, so the
//! function branches on it, and the branch folds once the call is inlined. Floating-point values travel as integers.

use cruller_builtins::Param;

use super::{Body, Outcome, Unfit, is_float, require};
use crate::emit::{Ty, V};
use crate::gen_ir::{AtomicOp, Ordering, Predicate};
use crate::library::resolve::element_bytes;

pub(super) fn build(body: &Body, name: &str) -> Outcome {
    let object = Object::new(body)?;
    let (b, zero, one) = (&body.builder, object.bits.zero(), object.bits.int(1));
    let operands = body.params[1..].iter().take_while(|param| !param.element.starts_with("memory_")).count();
    let old = match (name.strip_suffix("_explicit").unwrap_or(name), operands) {
        ("init", 1) => {
            b.store(object.address, object.operand(1)?);
            return Ok(None);
        }
        ("store", 1) => return object.access(AtomicOp::Store, &[object.operand(1)?]).map(|_| None),
        ("flag_clear", 0) => return object.access(AtomicOp::Store, &[zero]).map(|_| None),
        ("flag_test_and_set", 0) => {
            return Ok(Some(b.compare(Predicate::Ne, object.access(AtomicOp::Exchange, &[one])?, zero)));
        }
        ("compare_exchange_strong" | "compare_exchange_weak", 2) => return object.compare_exchange_in_place(),
        ("load", 0) => object.access(AtomicOp::Load, &[])?,
        ("cmpxchg", 2) => object.access(AtomicOp::CompareExchange, &[object.operand(1)?, object.operand(2)?])?,
        ("xchg" | "exchange", 1) => object.access(AtomicOp::Exchange, &[object.operand(1)?])?,
        ("inc", 0) => object.access(AtomicOp::Add, &[one])?,
        ("dec", 0) => object.access(AtomicOp::Sub, &[one])?,
        ("fetch_sub", 1) if is_float(&body.params[0]) => {
            object.access(AtomicOp::FAdd, &[b.as_int(b.fneg(b.as_float(object.operand(1)?)))])?
        }
        (name, 1) => object.access(arithmetic(name, &body.params[0])?, &[object.operand(1)?])?,
        _ => return Err(Unfit),
    };
    Ok(Some(b.bitcast(old, object.ty)))
}

fn arithmetic(name: &str, object: &Param) -> Result<AtomicOp, Unfit> {
    let signed = matches!(object.element, "i" | "l");
    Ok(match name.strip_prefix("fetch_").unwrap_or(name) {
        "add" if is_float(object) => AtomicOp::FAdd,
        "min" if is_float(object) => AtomicOp::FMin,
        "max" if is_float(object) => AtomicOp::FMax,
        _ if is_float(object) => return Err(Unfit),
        "add" => AtomicOp::Add,
        "sub" => AtomicOp::Sub,
        "and" => AtomicOp::And,
        "or" => AtomicOp::Or,
        "xor" => AtomicOp::Xor,
        "min" if signed => AtomicOp::SMin,
        "max" if signed => AtomicOp::SMax,
        "min" => AtomicOp::UMin,
        "max" => AtomicOp::UMax,
        _ => return Err(Unfit),
    })
}

/// What the first argument points to.
struct Object<'a> {
    body: &'a Body<'a>,
    address: V,
    ty: Ty,
    /// The integer type of the same size.
    bits: Ty,
}

impl<'a> Object<'a> {
    fn new(body: &'a Body<'a>) -> Result<Self, Unfit> {
        let Some(param @ Param { lanes: 1, space: Some(_), .. }) = body.params.first() else { return Err(Unfit) };
        require(element_bytes(param) >= 4 || is_float(param))?;
        let ty = body.value_type(param.element, 1)?;
        Ok(Object { body, address: body.arg(0), ty, bits: body.builder.int_type(ty.bits()) })
    }

    fn operand(&self, index: usize) -> Result<V, Unfit> {
        let value = self.body.arg(index);
        require(value.ty() == self.ty)?;
        Ok(self.body.builder.bitcast(value, self.bits))
    }

    /// C11's form. It writes to `expected` only on failure, because success may have handed that memory to others.
    fn compare_exchange_in_place(&self) -> Outcome {
        let (b, place) = (&self.body.builder, self.body.arg(1));
        require(place.ty().is_pointer())?;
        let expected = b.load(self.bits, place);
        let old = self.access(AtomicOp::CompareExchange, &[expected, self.operand(2)?])?;
        let succeeded = b.compare(Predicate::Eq, old, expected);
        let (failed, done) = (b.new_label(), b.new_label());
        b.branch(succeeded, done, failed);
        b.move_to(failed);
        b.store(place, old);
        b.jump(done);
        b.move_to(done);
        Ok(Some(succeeded))
    }

    /// Makes an access in the order that the call asks for, and gives the old value, or for a store the new one. With
    /// no argument for the order, C11's functions are sequential and the older ones relaxed.
    fn access(&self, op: AtomicOp, operands: &[V]) -> Result<V, Unfit> {
        let (body, b) = (self.body, &self.body.builder);
        let access =
            |ordering| b.atomic(op, ordering, self.bits, self.address, operands).unwrap_or_else(|| operands[0]);
        let Some(index) = body.params.iter().position(|param| param.element == "memory_order") else {
            return Ok(access(if body.params[0].atomic { Ordering::Sequential } else { Ordering::Relaxed }));
        };
        require(body.arg(index).ty() == b.int_type(32))?;
        let is_relaxed = b.compare_with(Predicate::Eq, body.arg(index), 0);
        let [relaxed, sequential, done] = [(); 3].map(|()| b.new_label());
        b.branch(is_relaxed, relaxed, sequential);
        let result = b.at(done, || b.phi(self.bits));
        for (block, ordering) in [(relaxed, Ordering::Relaxed), (sequential, Ordering::Sequential)] {
            b.move_to(block);
            b.add_incoming(result, access(ordering), block);
            b.jump(done);
        }
        b.move_to(done);
        Ok(result)
    }
}
