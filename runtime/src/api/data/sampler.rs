//! Creating and querying samplers.

use opencl_sys::*;

use crate::api::frame::call::{Code, create};
use crate::api::frame::info::{Info, Query, unknown};
use crate::api::frame::pointers::{property_list, property_pairs};
use crate::core::data::sampler::{Mode, Sampler};
use crate::core::setup::context::Context;
use crate::handle::{Handle, Object};
use crate::plain::error::{Result, bail};

pub extern "C" fn clCreateSampler(
    context: Handle<Context>,
    normalized: cl_bool,
    addressing: cl_addressing_mode,
    filter: cl_filter_mode,
    code: Code,
) -> Handle<Sampler> {
    let mode = Mode { normalized, addressing, filter };
    create("clCreateSampler", code, |call| Sampler::new(call.get(context)?, mode, Vec::new()))
}

pub unsafe extern "C" fn clCreateSamplerWithProperties(
    context: Handle<Context>,
    properties: *const cl_sampler_properties,
    code: Code,
) -> Handle<Sampler> {
    // SAFETY: the API's contract.
    let properties = unsafe { property_list(properties) };
    create("clCreateSamplerWithProperties", code, |call| {
        Sampler::new(call.get(context)?, mode_in(&properties)?, properties)
    })
}

fn mode_in(properties: &[cl_sampler_properties]) -> Result<Mode> {
    let mut mode = Mode { normalized: CL_TRUE, addressing: CL_ADDRESS_CLAMP, filter: CL_FILTER_NEAREST };
    for &[name, value] in property_pairs(properties)? {
        match (cl_uint::try_from(name), cl_uint::try_from(value)) {
            (Ok(CL_SAMPLER_NORMALIZED_COORDS), Ok(value)) => mode.normalized = value,
            (Ok(CL_SAMPLER_ADDRESSING_MODE), Ok(value)) => mode.addressing = value,
            (Ok(CL_SAMPLER_FILTER_MODE), Ok(value)) => mode.filter = value,
            _ => bail!(CL_INVALID_VALUE, "{name:#x} with value {value:#x} is no sampler property"),
        }
    }
    Ok(mode)
}

impl Query for Sampler {
    fn query(&self, name: cl_sampler_info) -> Result<Info> {
        Ok(match name {
            CL_SAMPLER_REFERENCE_COUNT => Info::of(self.reference_count()),
            CL_SAMPLER_CONTEXT => Info::handle(&self.context),
            CL_SAMPLER_NORMALIZED_COORDS => Info::of(self.mode.normalized),
            CL_SAMPLER_ADDRESSING_MODE => Info::of(self.mode.addressing),
            CL_SAMPLER_FILTER_MODE => Info::of(self.mode.filter),
            CL_SAMPLER_PROPERTIES => Info::list(&self.properties),
            _ => return Err(unknown(name)),
        })
    }
}
