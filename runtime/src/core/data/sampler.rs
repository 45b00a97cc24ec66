//! Samplers. One that exists has a valid mode, and a kernel gets that as a plain integer.

use std::sync::Arc;

use opencl_sys::*;

use crate::core::setup::context::Context;
use crate::handle::{Slot, object};
use crate::plain::error::{Result, bail};

pub struct Sampler {
    slot: Slot<Sampler>,
    pub mode: Mode,
    /// The mode as OpenCL C's `CLK_*` flags, which is how a kernel receives it.
    pub flags: u32,
    /// The list that it was created with, if any.
    pub properties: Vec<cl_sampler_properties>,
    pub context: Arc<Context>,
}

object!(Sampler, "sampler", CL_INVALID_SAMPLER);

#[derive(Clone, Copy)]
pub struct Mode {
    pub normalized: cl_bool,
    pub addressing: cl_addressing_mode,
    pub filter: cl_filter_mode,
}

impl Sampler {
    pub fn new(context: Arc<Context>, mode: Mode, properties: Vec<cl_sampler_properties>) -> Result<Arc<Self>> {
        let normalized = match mode.normalized {
            CL_FALSE => 0,
            CL_TRUE => 1,
            other => bail!(CL_INVALID_VALUE, "normalized_coords is {other}, neither CL_TRUE nor CL_FALSE"),
        };
        let addressing = match mode.addressing {
            CL_ADDRESS_NONE => 0,
            CL_ADDRESS_CLAMP_TO_EDGE => 2,
            CL_ADDRESS_CLAMP => 4,
            CL_ADDRESS_REPEAT => 6,
            CL_ADDRESS_MIRRORED_REPEAT => 8,
            other => bail!(CL_INVALID_VALUE, "{other:#x} is no addressing mode"),
        };
        let filter = match mode.filter {
            CL_FILTER_NEAREST => 0x10,
            CL_FILTER_LINEAR => 0x20,
            other => bail!(CL_INVALID_VALUE, "{other:#x} is no filter mode"),
        };
        Ok(Arc::new(Self { slot: Slot::default(), mode, flags: normalized | addressing | filter, properties, context }))
    }
}
