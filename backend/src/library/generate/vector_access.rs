//! `vloadN`, `vstoreN` and their half forms. Each is one LLVM load or store, which becomes one memory message.

use cruller_builtins::Param;
use inkwell::types::{BasicType, BasicTypeEnum};
use inkwell::values::{BasicValue, BasicValueEnum, InstructionOpcode, PointerValue};

use super::{Body, Outcome, SPIR_FUNC, Unfit, is_value, require};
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
struct Place<'c> {
    address: PointerValue<'c>,
    ty: BasicTypeEnum<'c>,
    align: u32,
}

impl<'c> Place<'c> {
    /// The arguments from `first` on must be an offset and a pointer.
    fn new(body: &Body<'_, 'c>, form: &Form, first: usize) -> Result<Self, Unfit> {
        let Some([Param { element: "m", lanes: 1, space: None, .. }, pointer @ Param { lanes: 1, space: Some(_), .. }]) =
            body.params.get(first..)
        else {
            return Err(Unfit);
        };
        require(!form.converts || pointer.element == "Dh")?;
        let ty = body.value_type(pointer.element, form.lanes)?;
        let stride = if form.aligned { form.lanes.next_power_of_two() } else { form.lanes };
        let step = body.value_type(pointer.element, 1)?.array_type(stride);
        let (offset, base) = (body.arg(first).into_int_value(), body.arg(first + 1).into_pointer_value());
        // SAFETY: one index is valid for any pointer.
        let address = unsafe { body.builder.build_in_bounds_gep(step, base, &[offset], "") }?;
        let align = element_bytes(pointer) as u32 * if form.aligned { stride } else { 1 };
        Ok(Place { address, ty, align })
    }
}

pub(super) fn load<'c>(body: &Body<'_, 'c>, name: &str) -> Outcome<'c> {
    let form = Form::parse(name)?;
    require(form.rounding.is_none())?;
    let place = Place::new(body, &form, 0)?;
    let value = body.builder.build_load(place.ty, place.address, "")?;
    value.as_instruction_value().ok_or(Unfit)?.set_alignment(place.align).map_err(|_| Unfit)?;
    if !form.converts {
        return Ok(Some(value));
    }
    let wide = body.value_type("f", form.lanes)?;
    Ok(Some(body.builder.build_cast(InstructionOpcode::FPExt, value, wide, "")?))
}

pub(super) fn store<'c>(body: &Body<'_, 'c>, name: &str) -> Outcome<'c> {
    let form = Form::parse(name)?;
    let place = Place::new(body, &form, 1)?;
    let value = if form.converts { round_to_half(body, &form, place.ty)? } else { body.arg(0) };
    require(value.get_type() == place.ty)?;
    body.builder.build_store(place.address, value)?.set_alignment(place.align).map_err(|_| Unfit)?;
    Ok(None)
}

/// Passes the first argument to the library's conversion for the form's rounding mode.
fn round_to_half<'c>(body: &Body<'_, 'c>, form: &Form, halves: BasicTypeEnum<'c>) -> Result<BasicValueEnum<'c>, Unfit> {
    let (data, value) = (&body.params[0], body.arg(0));
    require(is_value(data) && matches!(data.element, "f" | "d") && u32::from(data.lanes) == form.lanes)?;
    let (width, vector) = match form.lanes {
        1 => Default::default(),
        lanes => (lanes.to_string(), format!("Dv{lanes}_")),
    };
    let name = format!("convert_half{width}_{}", form.rounding.unwrap_or("rte"));
    let symbol = mangle(&name, &(vector + data.element));
    let ty = halves.fn_type(&[value.get_type().into()], false);
    let convert = body.library.get_function(&symbol).unwrap_or_else(|| body.library.add_function(&symbol, ty, None));
    convert.set_call_conventions(SPIR_FUNC);
    let call = body.builder.build_call(convert, &[value.into()], "")?;
    call.set_call_convention(SPIR_FUNC);
    call.try_as_basic_value().basic().ok_or(Unfit)
}
