//! `shuffle` and `shuffle2`: an indexed extraction for each element, which folds away where the mask is constant.

use inkwell::IntPredicate;

use super::{Body, Outcome, Unfit, is_float, is_value, require};

pub(super) fn build<'c>(body: &Body<'_, 'c>, name: &str) -> Outcome<'c> {
    let (source, mask) = match (name, body.params.as_slice()) {
        ("", [source, mask]) => (source, mask),
        ("2", [source, second, mask]) if second == source => (source, mask),
        _ => return Err(Unfit),
    };
    require(body.params.iter().all(|param| is_value(param) && param.lanes > 1 && param.lanes.is_power_of_two()))?;
    require(!is_float(mask))?;

    let builder = &body.builder;
    let selectors = body.arg(body.params.len() - 1).into_vector_value();
    let mut result = body.value_type(source.element, mask.lanes.into())?.into_vector_type().get_poison();
    for lane in 0..mask.lanes {
        let lane = body.context.i32_type().const_int(lane.into(), false);
        let selector = builder.build_extract_element(selectors, lane, "")?.into_int_value();
        let bits = |bits: u8| builder.build_and(selector, selector.get_type().const_int(bits.into(), false), "");
        let index = bits(source.lanes - 1)?;
        let pick = |arg| builder.build_extract_element(body.arg(arg).into_vector_value(), index, "");
        let mut element = pick(0)?;
        if name == "2" {
            let zero = selector.get_type().const_zero();
            let in_first = builder.build_int_compare(IntPredicate::EQ, bits(source.lanes)?, zero, "")?;
            element = builder.build_select(in_first, element, pick(1)?, "")?;
        }
        result = builder.build_insert_element(result, element, lane, "")?;
    }
    Ok(Some(result.into()))
}
