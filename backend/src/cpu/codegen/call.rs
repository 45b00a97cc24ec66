//! Functions and calls.
//!
//! A callee takes the dispatch, the arguments, the caller's position and, unless the width is 1, a mask; then its own
//! parameters, in the shapes that all its calls agree on. Its results are vectors, in one struct.

use std::ffi::CString;

use super::dispatch::Dispatch;
use super::registers::{ARGS, DISPATCH, Position};
use super::{Part, Whole, Writer};
use crate::cpu::masked::{Exit, Mask};
use crate::emit::{Builder, Ty, V};
use crate::gen_ir::{FuncId, Function, Inst, Type, Value};

pub const POSITION: usize = 2;

/// The values that follow the position.
fn parameters(part: &Part) -> impl Iterator<Item = Value> {
    part.code.entry_mask.into_iter().chain(part.code.function[Function::ENTRY].params.iter().copied())
}

pub fn declare(b: &Builder, whole: &Whole, part: &Part, is_kernel: bool) -> V {
    let (code, width, pointer) = (&part.code, whole.variant.width, b.pointer_type(0));
    if is_kernel {
        return declare_with(b, whole, whole.entry_name, &[pointer; 2], b.void_type());
    }
    let own = parameters(part).map(|param| whole.held_type(b, code, param));
    let params: Vec<_> = [pointer; 3].into_iter().chain(own).collect();
    let result = |&ty| if width == 1 { b.ty(ty) } else { whole.vector_type(b, ty) };
    let results: Vec<_> = code.function.returns.iter().map(result).collect();
    declare_with(b, whole, &format!("call.{}", code.function.name), &params, b.struct_type(&results)).internal()
}

/// A function whose first parameters are the dispatch and the arguments.
pub fn declare_with(b: &Builder, whole: &Whole, name: &str, params: &[Ty], result: Ty) -> V {
    let function = b.add_function(name, params, result);
    b.add_attribute(function, None, "nounwind", 0);
    // A large frame must not step over the stack's guard page.
    b.add_string_attribute(function, c"probe-stack", c"inline-asm");
    if let Some(features) = whole.isa.llvm_features_for_one_lane().filter(|_| whole.variant.width == 1) {
        b.add_string_attribute(function, c"target-features", &CString::new(features).expect("names hold no null"));
    }
    for (param, bytes) in [(DISPATCH, size_of::<Dispatch>() as u64), (ARGS, whole.args_bytes.into())] {
        if bytes > 0 {
            b.add_attribute(function, Some(param as u32), "dereferenceable", bytes);
        }
    }
    function
}

impl Writer<'_> {
    pub(super) fn receive_position(&self) {
        let b = self.b;
        let word = |index| b.load(b.int_type(64), b.offset_by(self.function.param(POSITION), 8 * index as i64));
        self.state.borrow_mut().position = Some(Position::from_words(word));
        self.state.borrow_mut().is_given_position = true;
    }

    pub(super) fn callee(&self) {
        let b = self.b;
        self.receive_position();
        for (index, param) in parameters(self.part).enumerate() {
            self.define(param, self.function.param(POSITION + 1 + index));
        }
        self.region(&self.part.regions.all[0], |exit| {
            let Exit::Return(values) = exit else { unreachable!("only a kernel has barriers") };
            let result = |&value| if self.width == 1 { self.scalar(value) } else { self.held_vector(value) };
            b.ret(Some(b.aggregate(&values.iter().map(result).collect::<Vec<_>>())));
        });
    }

    pub(super) fn call(&self, callee: FuncId, inst: &Inst, mask: Mask) -> Vec<V> {
        let (b, (function, part)) = (self.b, self.callees[&callee]);
        let mut args = vec![self.function.param(DISPATCH), self.function.param(ARGS), self.position_for_call()];
        if part.by_lane {
            return self.call_by_lane(function, &args, inst, mask);
        }
        if part.code.entry_mask.is_some() {
            args.push(self.held_bool(self.active(mask).unwrap_or(self.every_lane())));
        }
        for (&arg, param) in inst.args.iter().zip(&part.code.function[Function::ENTRY].params) {
            args.push(if part.code.shapes[param.index()].is_affine() {
                self.scalar(arg)
            } else {
                self.held_vector(arg)
            });
        }
        let results = b.call(function, &args);
        (0..inst.results.len()).map(|index| b.field(results, index)).collect()
    }

    fn call_by_lane(&self, function: V, hidden: &[V], inst: &Inst, mask: Mask) -> Vec<V> {
        // A `Bool` crosses memory as a byte.
        let (b, byte) = (self.b, self.b.int_type(8));
        let stored = |value: V| if value.ty().bits() == 1 { b.zext(value, byte) } else { value };
        let restored =
            |value, like| if self.gen_type(like) == Type::Bool { b.trunc(value, b.int_type(1)) } else { value };
        let stored_type =
            |&value: &Value| if self.gen_type(value) == Type::Bool { byte } else { b.ty(self.gen_type(value)) };

        let args: Vec<_> =
            (1..).zip(&inst.args).map(|(number, &arg)| (self.spill(number, stored(self.vector(arg))), arg)).collect();
        let result = |(number, ty): (usize, Ty)| (self.buffer(number, ty.bytes() * self.width), ty);
        let results: Vec<(V, Ty)> = (1 + args.len()..).zip(inst.results.iter().map(stored_type)).map(result).collect();
        self.each_lane(Some(self.active(mask).unwrap_or(self.every_lane())), |lane| {
            let own = args.iter().map(|&(spilled, arg)| restored(self.read_lane(spilled, lane), arg));
            let returned = b.call(function, &hidden.iter().copied().chain(own).collect::<Vec<_>>());
            for (index, &(buffer, ty)) in results.iter().enumerate() {
                b.store(b.offset(buffer, lane, ty.bytes().into()), stored(b.field(returned, index)));
            }
        });
        let load = |(&(buffer, ty), &result): (&(V, Ty), _)| {
            restored(b.load(ty.vector(self.width), buffer).aligned(1), result)
        };
        results.iter().zip(&inst.results).map(load).collect()
    }

    pub(super) fn position_for_call(&self) -> V {
        if self.state.borrow().is_given_position {
            return self.function.param(POSITION);
        }
        let buffer = self.buffer(0, 8 * Position::WORDS as u32);
        if self.whole.callees_read_position || !self.code.pieces.is_empty() {
            (0..)
                .zip(self.position().words())
                .for_each(|(index, word)| _ = self.b.store(self.b.offset_by(buffer, 8 * index), word));
        }
        buffer
    }
}
