//! Builds an overload that calls a stored function, once or once for each element.
//!
//! Vector arguments give their elements, scalar arguments go to every call, and pointers are cast to the stored
//! function's address space. In a call for each element, a pointer is a vector result, and steps through its elements.

use cruller_llvm::ir::{self, TypeKind};
use inkwell::module::Module;
use inkwell::types::FunctionType;
use inkwell::values::FunctionValue;

use super::resolve::Lanes;
use crate::emit::{Builder, Ty, V};

/// Whether an overload of this type can be built from the stored function. A program may declare a builtin's name with
/// any type, and it then stays undefined.
pub fn fits<'c>(overload: FunctionType<'c>, stored: FunctionType<'c>, lanes: Option<&Lanes>) -> bool {
    let (overload, stored) = (ir::Type::from(overload), ir::Type::from(stored));
    let element = |ty: ir::Type<'c>| match ty.kind() {
        TypeKind::Vector(element, count) if lanes.is_some_and(|lanes| count == lanes.count.into()) => element,
        _ => ty,
    };
    let is_pointer = |ty: ir::Type| matches!(ty.kind(), TypeKind::Pointer(_));
    let (outer, inner, result) = (overload.parameter_types(), stored.parameter_types(), overload.result());
    let fit = |(&outer, &inner)| outer == inner || element(outer) == inner || is_pointer(outer) && is_pointer(inner);
    outer.len() == inner.len()
        && outer.iter().zip(&inner).all(fit)
        && element(result) == stored.result()
        && (lanes.is_none() || element(result) != result)
}

/// Gives `overload` its body. The two functions' types must fit.
pub fn build(library: &Module, overload: FunctionValue, stored: FunctionValue, lanes: Option<&Lanes>) {
    let (b, function) = (Builder::new(library), V::from(overload).with_convention(stored.get_call_conventions()));
    b.move_to(b.add_label(function));
    let params = || (0..overload.count_params() as usize).map(|index| function.param(index));
    let call = |args: Vec<V>| {
        let cast = |(index, arg): (usize, V)| match V::from(stored).param(index).ty() {
            wanted if wanted != arg.ty() => b.pointer_cast(arg, wanted),
            _ => arg,
        };
        b.call(stored.into(), &Vec::from_iter(args.into_iter().enumerate().map(cast)))
    };

    let returned = ir::Type::from(overload.get_type()).result();
    let returned = (!matches!(returned.kind(), TypeKind::Void)).then(|| Ty::from(returned));
    let result = match lanes.zip(returned) {
        Some((lanes, ty)) => (0..lanes.count).fold(ty.poison(), |vector, lane| {
            let args = params().map(|param| match param.lanes() {
                0 if param.ty().is_pointer() => b.offset_by(param, i64::from(lane) * lanes.pointee_bytes as i64),
                0 => param,
                _ => b.lane(param, lane),
            });
            b.insert(vector, call(args.collect()), lane)
        }),
        None => call(params().collect()),
    };
    b.ret(returned.map(|_| result));
}
