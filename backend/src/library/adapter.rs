//! Builds an overload that calls a stored function, once or once for each element.
//!
//! Vector arguments give their elements, scalar arguments go to every call, and pointers are cast to the stored
//! function's address space. In a call for each element, a pointer is a vector result, and steps through its elements.

use inkwell::builder::{Builder, BuilderError};
use inkwell::types::{BasicTypeEnum, FunctionType};
use inkwell::values::{BasicValue, BasicValueEnum, FunctionValue};

use super::resolve::Lanes;

/// Whether an overload of this type can be built from the stored function. A program may declare a builtin's name with
/// any type, and it then stays undefined.
pub fn fits<'c>(overload: FunctionType<'c>, stored: FunctionType<'c>, lanes: Option<&Lanes>) -> bool {
    let count = lanes.map(|lanes| lanes.count);
    let element = |ty| match ty {
        BasicTypeEnum::VectorType(vector) if Some(vector.get_size()) == count => vector.get_element_type(),
        other => other,
    };
    let (outer, inner) = (overload.get_param_types(), stored.get_param_types());
    let params_fit = outer.iter().zip(&inner).all(|(&outer, &inner)| {
        outer == inner
            || (outer.is_pointer_type() && inner.is_pointer_type())
            || (outer.is_vector_type() && inner == element(outer.into_vector_type().into()).into())
    });
    let result = overload.get_return_type();
    params_fit
        && outer.len() == inner.len()
        && result.map(element) == stored.get_return_type()
        && (count.is_none() || result.is_some_and(|ty| ty.is_vector_type()))
}

/// Gives `overload` its body. The two functions' types must fit.
pub fn build<'c>(
    overload: FunctionValue<'c>,
    stored: FunctionValue<'c>,
    lanes: Option<&Lanes>,
) -> Result<(), BuilderError> {
    let context = overload.get_type().get_context();
    let builder = context.create_builder();
    builder.position_at_end(context.append_basic_block(overload, ""));
    overload.set_call_conventions(stored.get_call_conventions());

    let result = match (lanes, overload.get_type().get_return_type()) {
        (Some(lanes), Some(BasicTypeEnum::VectorType(ty))) => {
            let mut vector = ty.get_poison();
            for lane in 0..u64::from(lanes.count) {
                let index = context.i32_type().const_int(lane, false);
                let args = overload.get_param_iter().map(|param| match param {
                    BasicValueEnum::VectorValue(vector) => builder.build_extract_element(vector, index, ""),
                    BasicValueEnum::PointerValue(pointer) => {
                        let offset = context.i64_type().const_int(lane * lanes.pointee_bytes, false);
                        // SAFETY: one index is valid for any pointer.
                        unsafe { builder.build_gep(context.i8_type(), pointer, &[offset], "") }.map(Into::into)
                    }
                    scalar => Ok(scalar),
                });
                if let Some(element) = call(&builder, stored, args.collect::<Result<_, _>>()?)? {
                    vector = builder.build_insert_element(vector, element, index, "")?;
                }
            }
            Some(vector.into())
        }
        _ => call(&builder, stored, overload.get_params())?,
    };
    builder.build_return(result.as_ref().map(|value| value as &dyn BasicValue))?;
    Ok(())
}

fn call<'c>(
    builder: &Builder<'c>,
    stored: FunctionValue<'c>,
    args: Vec<BasicValueEnum<'c>>,
) -> Result<Option<BasicValueEnum<'c>>, BuilderError> {
    let args = args.into_iter().zip(stored.get_type().get_param_types()).map(|(arg, ty)| match arg {
        BasicValueEnum::PointerValue(pointer) if ty != pointer.get_type().into() => {
            builder.build_address_space_cast(pointer, ty.into_pointer_type(), "").map(Into::into)
        }
        _ => Ok(arg.into()),
    });
    let call = builder.build_call(stored, &args.collect::<Result<Vec<_>, _>>()?, "")?;
    call.set_call_convention(stored.get_call_conventions());
    Ok(call.try_as_basic_value().basic())
}
