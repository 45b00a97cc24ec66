//! `shuffle` and `shuffle2`: an indexed extraction for each element, which folds away where the mask is constant.

use super::{Body, Outcome, Unfit, is_float, is_value, require};
use crate::gen_ir::Predicate;

pub(super) fn build(body: &Body, name: &str) -> Outcome {
    let (source, mask) = match (name, body.params.as_slice()) {
        ("", [source, mask]) => (source, mask),
        ("2", [source, second, mask]) if second == source => (source, mask),
        _ => return Err(Unfit),
    };
    require(body.params.iter().all(|param| is_value(param) && param.lanes > 1 && param.lanes.is_power_of_two()))?;
    require(!is_float(mask))?;

    let (b, selectors) = (&body.builder, body.arg(body.params.len() - 1));
    let mut result = body.value_type(source.element, mask.lanes.into())?.poison();
    for lane in 0..mask.lanes.into() {
        let selector = b.lane(selectors, lane);
        let bits = |bits: u8| b.and(selector, selector.ty().int(bits.into()));
        let index = bits(source.lanes - 1);
        let mut element = b.extract(body.arg(0), index);
        if name == "2" {
            let in_first = b.compare_with(Predicate::Eq, bits(source.lanes), 0);
            element = b.select(in_first, element, b.extract(body.arg(1), index));
        }
        result = b.insert(result, element, lane);
    }
    Ok(Some(result))
}
