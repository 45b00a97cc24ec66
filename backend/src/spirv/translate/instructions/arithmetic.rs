//! Arithmetic on integers and floating-point numbers.

use spirv::{Decoration, FPFastMathMode, Op};

use super::Operation;
use crate::spirv::read::Id;
use crate::spirv::translate::builtins::{Argument, Effects, Style};
use crate::spirv::translate::state::Translator;
use crate::spirv::translate::value::{Type, Value};
use crate::spirv::{Result, invalid};

impl<'a> Translator<'a> {
    pub(super) fn arithmetic(&mut self, Operation { id, ty, inst }: &mut Operation<'a>) -> Result<Option<Value>> {
        use Op::*;
        if let Some(name) = plain_name(inst.op) {
            let [a, mut b] = self.operands(inst)?;
            match inst.op {
                ShiftLeftLogical | ShiftRightLogical | ShiftRightArithmetic => b = self.resize(&b, a.ty.bits(), false),
                VectorTimesScalar => b = self.splat(&b, &a.ty)?,
                _ => {}
            }
            if a.ty.is_float() != name.starts_with('f') {
                invalid!("it cannot take operands of the type {}", a.ty);
            }
            let flags = match inst.op {
                IAdd | ISub | IMul | ShiftLeftLogical => self.wrap_flags(*id).into(),
                _ => self.float_flags(*id, ty),
            };
            b.ty.expect(&a.ty)?;
            let accuracy = if inst.op == FDiv { self.accuracy(*id, ty) } else { "" };
            return Ok(Some(self.emit(&a.ty, format_args!("{name} {flags} {a}, {}{accuracy}", b.text))));
        }
        Ok(Some(match inst.op {
            SNegate => {
                let value = self.operand(inst)?;
                self.binary(format_args!("sub {}", self.wrap_flags(*id)), &value.ty.zero(), &value)?
            }
            FNegate => {
                let value = self.operand(inst)?;
                self.emit(&value.ty, format_args!("fneg {value}"))
            }
            Not | LogicalNot => {
                let value = self.operand(inst)?;
                self.binary("xor", &value, &value.ty.number(u128::MAX))?
            }
            SMod => {
                let [a, b] = self.operands(inst)?;
                let (remainder, zero) = (self.binary("srem", &a, &b)?, a.ty.zero());
                let signs = self.binary("xor", &remainder, &b)?;
                let (differ, is_left) = (self.compare("icmp slt", &signs, &zero)?, self.is_nonzero(&remainder)?);
                let (must_move, moved) = (self.binary("and", &differ, &is_left)?, self.binary("add", &remainder, &b)?);
                self.select(&must_move, &moved, &remainder)?
            }
            FRem | FMod => {
                let [a, b] = self.operands(inst)?;
                let remainder = self.pure("fmod", &a.ty, &[Argument::signed(&a)?, Argument::signed(&b)?]);
                if inst.op == FRem { remainder } else { self.with_sign_of_divisor(&remainder, &b)? }
            }
            FmaKHR => {
                let arguments = self.operands::<3>(inst)?.iter().map(Argument::signed).collect::<Result<Vec<_>>>()?;
                self.pure("fma", ty, &arguments)
            }
            Dot => {
                let [a, b] = self.operands(inst)?;
                self.float_dot(*id, &a, &b)?
            }
            IAddCarry | ISubBorrow | UMulExtended | SMulExtended => {
                let [a, b] = self.operands(inst)?;
                let halves = self.double_width(inst.op, &a, &b)?;
                self.composite(ty, &halves)?
            }
            ArithmeticFenceEXT => {
                let value = self.operand(inst)?;
                self.intrinsic("arithmetic.fence", &[ty], ty, &[value])
            }
            _ => return Ok(None),
        }))
    }

    fn wrap_flags(&self, id: Id) -> &'static str {
        match [Decoration::NoSignedWrap, Decoration::NoUnsignedWrap].map(|kind| self.outline.has(id, kind)) {
            [true, true] => "nuw nsw",
            [true, false] => "nsw",
            [false, true] => "nuw",
            [false, false] => "",
        }
    }

    /// LLVM's fast-math flags, from the result's decorations, the execution modes and the build options.
    pub(super) fn float_flags(&self, id: Id, ty: &Type) -> String {
        use FPFastMathMode as Mode;
        if !ty.is_float() {
            return String::new();
        }
        let decoration = self.outline.decoration(id, Decoration::FPFastMathMode);
        let mut mode = Mode::from_bits_retain(decoration.and_then(|mut inst| inst.optional()).unwrap_or(0));
        let has = |option| self.options.has(option) || self.options.has("-cl-fast-relaxed-math");
        let is_fast = mode.contains(Mode::FAST);
        let is_unsafe = is_fast || has("-cl-unsafe-math-optimizations");
        for (applies, more) in [
            (is_fast || has("-cl-finite-math-only"), Mode::NOT_NAN | Mode::NOT_INF),
            (is_unsafe, Mode::NSZ | Mode::ALLOW_RECIP | Mode::ALLOW_CONTRACT | Mode::ALLOW_REASSOC | Mode::FAST),
            (has("-cl-no-signed-zeros"), Mode::NSZ),
            (has("-cl-mad-enable") || self.body.may_contract, Mode::ALLOW_CONTRACT),
        ] {
            mode |= if applies { more } else { Mode::NONE };
        }
        if self.outline.has(id, Decoration::NoContraction) {
            mode -= Mode::ALLOW_CONTRACT | Mode::ALLOW_REASSOC;
        }
        let names = [
            (Mode::NOT_NAN, "nnan "),
            (Mode::NOT_INF, "ninf "),
            (Mode::NSZ, "nsz "),
            (Mode::ALLOW_RECIP, "arcp "),
            (Mode::ALLOW_CONTRACT, "contract "),
            (Mode::ALLOW_REASSOC, "reassoc "),
            (Mode::FAST, "afn "),
        ];
        names.into_iter().filter_map(|(flag, name)| mode.contains(flag).then_some(name)).collect()
    }

    /// The metadata with which clang lets a division or a square root be inexact.
    pub(super) fn accuracy(&self, id: Id, ty: &Type) -> &'static str {
        let ulps =
            self.outline.decoration(id, Decoration::FPMaxErrorDecorationINTEL).and_then(|mut inst| inst.optional());
        let is_exact = self.options.has("-cl-fp32-correctly-rounded-divide-sqrt")
            || ulps.is_some_and(|ulps| f32::from_bits(ulps) < 2.5);
        if is_exact || *ty.scalar() != Type::float(32) { "" } else { ", !fpmath !{float 2.5}" }
    }

    fn with_sign_of_divisor(&mut self, remainder: &Value, divisor: &Value) -> Result<Value> {
        let (ty, zero) = (&remainder.ty, remainder.ty.zero());
        let signed = self.intrinsic("copysign", &[ty], ty, &[remainder.clone(), divisor.clone()]);
        let (differ, moved) = (self.compare("fcmp one", &signed, remainder)?, self.binary("fadd", remainder, divisor)?);
        let is_zero = self.compare("fcmp oeq", remainder, &zero)?;
        let kept = self.select(&is_zero, &signed, remainder)?;
        self.select(&differ, &moved, &kept)
    }

    fn float_dot(&mut self, id: Id, a: &Value, b: &Value) -> Result<Value> {
        let flags = self.float_flags(id, &a.ty);
        if a.ty.lanes() <= 4 {
            let style = Style { flags: &flags, ..Effects::None.into() };
            return Ok(self.overload("dot", a.ty.scalar(), &[Argument::signed(a)?, Argument::signed(b)?], style));
        }
        let products = self.binary(format_args!("fmul {flags}"), a, b)?;
        let terms = self.members(&products)?;
        terms[1..].iter().try_fold(terms[0].clone(), |sum, term| self.binary(format_args!("fadd {flags}"), &sum, term))
    }

    /// The low half of a result, and its carry, borrow or high half.
    fn double_width(&mut self, op: Op, a: &Value, b: &Value) -> Result<[Value; 2]> {
        let (low, carry) = match op {
            Op::IAddCarry => {
                let sum = self.binary("add", a, b)?;
                (sum.clone(), self.compare("icmp ult", &sum, a)?)
            }
            Op::ISubBorrow => (self.binary("sub", a, b)?, self.compare("icmp ult", a, b)?),
            _ => {
                let arguments = [Argument::new(a, op == Op::SMulExtended)?, Argument::new(b, op == Op::SMulExtended)?];
                return Ok([self.binary("mul", a, b)?, self.pure("mul_hi", &a.ty, &arguments)]);
            }
        };
        Ok([low, self.resize(&carry, a.ty.bits(), false)])
    }
}

/// The LLVM instruction that takes the same two operands.
fn plain_name(op: Op) -> Option<&'static str> {
    use Op::*;
    Some(match op {
        IAdd => "add",
        ISub => "sub",
        IMul => "mul",
        UDiv => "udiv",
        SDiv => "sdiv",
        UMod => "urem",
        SRem => "srem",
        FAdd => "fadd",
        FSub => "fsub",
        FMul | VectorTimesScalar => "fmul",
        FDiv => "fdiv",
        ShiftLeftLogical => "shl",
        ShiftRightLogical => "lshr",
        ShiftRightArithmetic => "ashr",
        BitwiseAnd | LogicalAnd => "and",
        BitwiseOr | LogicalOr => "or",
        BitwiseXor => "xor",
        _ => return None,
    })
}
