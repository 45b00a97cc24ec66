//! `vloadN`, `vstoreN` and their half forms. Each is one LLVM load or store, which becomes one memory message.

use cruller_builtins::Param;

use super::{Body, Outcome, SPIR_FUNC, Unfit, is_value, require};
use crate::emit::{Ty, V};
use crate::library::resolve::{element_bytes, mangle};

/// What follows `vload` or `vstore` in a name, such as `4` or `a_half3_rtz`.
struct Form<'a> {
    lanes: u32,
    /// Whether halves in memory are converted to or from a wider type.
    converts: bool,
    /// Whether the address is aligned as a vector's is, so that three elements take the room of four.
    aligned: bool,
    rounding: Option<&'a str>,
}

impl<'a> Form<'a> {
    fn parse(text: &'a str) -> Result<Self, Unfit> {
        let (text, rounding) = match text.rsplit_once('_') {
            Some((text, mode @ ("rte" | "rtz" | "rtp" | "rtn"))) => (text, Some(mode)),
            _ => (text, None),
        };
        let (kind, width) = text.split_at(text.find(|c: char| c.is_ascii_digit()).unwrap_or(text.len()));
        let (converts, aligned) = match kind {
            "" if !width.is_empty() && rounding.is_none() => (false, false),
            "_half" => (true, false),
            "a_half" => (true, true),
            _ => return Err(Unfit),
        };
        let lanes = if width.is_empty() { 1 } else { width.parse().map_err(|_| Unfit)? };
        Ok(Form { lanes, converts, aligned, rounding })
    }
}

/// The elements in memory that a call names.
struct Place {
    address: V,
    ty: Ty,
    align: u32,
}

impl Place {
    /// The arguments from `first` on must be an offset and a pointer.
    fn new(body: &Body, form: &Form, first: usize) -> Result<Self, Unfit> {
        let Some([Param { element: "m", lanes: 1, space: None, .. }, pointer @ Param { lanes: 1, space: Some(_), .. }]) =
            body.params.get(first..)
        else {
            return Err(Unfit);
        };
        require(!form.converts || pointer.element == "Dh")?;
        let ty = body.value_type(pointer.element, form.lanes)?;
        let stride = if form.aligned { form.lanes.next_power_of_two() } else { form.lanes };
        let step = body.value_type(pointer.element, 1)?.array(stride.into());
        let address = body.builder.element_in_bounds(step, body.arg(first + 1), body.arg(first));
        let align = element_bytes(pointer) as u32 * if form.aligned { stride } else { 1 };
        Ok(Place { address, ty, align })
    }
}

pub(super) fn load(body: &Body, name: &str) -> Outcome {
    let form = Form::parse(name)?;
    require(form.rounding.is_none())?;
    let place = Place::new(body, &form, 0)?;
    let value = body.builder.load(place.ty, place.address).aligned(place.align);
    Ok(Some(if form.converts { body.builder.float_cast(value, body.value_type("f", 1)?) } else { value }))
}

pub(super) fn store(body: &Body, name: &str) -> Outcome {
    let form = Form::parse(name)?;
    let place = Place::new(body, &form, 1)?;
    let value = if form.converts { round_to_half(body, &form, place.ty)? } else { body.arg(0) };
    require(value.ty() == place.ty)?;
    body.builder.store(place.address, value).aligned(place.align);
    Ok(None)
}

/// Passes the first argument to the library's conversion for the form's rounding mode.
fn round_to_half(body: &Body, form: &Form, halves: Ty) -> Result<V, Unfit> {
    let (data, value) = (&body.params[0], body.arg(0));
    require(is_value(data) && matches!(data.element, "f" | "d") && u32::from(data.lanes) == form.lanes)?;
    let (width, vector) = match form.lanes {
        1 => Default::default(),
        lanes => (lanes.to_string(), format!("Dv{lanes}_")),
    };
    let name = format!("convert_half{width}_{}", form.rounding.unwrap_or("rte"));
    let symbol = mangle(&name, &(vector + data.element));
    let convert = body.builder.declare(&symbol, &[value.ty()], halves).with_convention(SPIR_FUNC);
    Ok(body.builder.call(convert, &[value]))
}
