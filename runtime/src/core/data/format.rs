//! Image formats: which are valid, which are supported, and how a colour is stored in each.

use opencl_sys::*;

use crate::plain::error::{Result, ensure, error};
use crate::plain::region::Pattern;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Encoding {
    UnsignedNormal,
    SignedNormal,
    Unsigned,
    Signed,
    Float,
}

/// The channel types that give each channel bytes of its own, and how many.
const CHANNEL_TYPES: [(cl_channel_type, Encoding, usize); 12] = [
    (CL_UNORM_INT8, Encoding::UnsignedNormal, 1),
    (CL_UNORM_INT16, Encoding::UnsignedNormal, 2),
    (CL_SNORM_INT8, Encoding::SignedNormal, 1),
    (CL_SNORM_INT16, Encoding::SignedNormal, 2),
    (CL_UNSIGNED_INT8, Encoding::Unsigned, 1),
    (CL_UNSIGNED_INT16, Encoding::Unsigned, 2),
    (CL_UNSIGNED_INT32, Encoding::Unsigned, 4),
    (CL_SIGNED_INT8, Encoding::Signed, 1),
    (CL_SIGNED_INT16, Encoding::Signed, 2),
    (CL_SIGNED_INT32, Encoding::Signed, 4),
    (CL_HALF_FLOAT, Encoding::Float, 2),
    (CL_FLOAT, Encoding::Float, 4),
];

/// The supported channel orders, and the component of an RGBA colour that each channel holds.
const CHANNEL_ORDERS: [(cl_channel_order, &[usize]); 6] = [
    (CL_R, &[0]),
    (CL_RG, &[0, 1]),
    (CL_RGBA, &[0, 1, 2, 3]),
    (CL_BGRA, &[2, 1, 0, 3]),
    (CL_LUMINANCE, &[0]),
    (CL_INTENSITY, &[0]),
];

/// A supported format. Kernels can read and write all of them, in images of every type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Format {
    pub order: cl_channel_order,
    pub channel_type: cl_channel_type,
    components: &'static [usize],
    encoding: Encoding,
    channel_size: usize,
}

impl Format {
    pub fn all() -> impl Iterator<Item = Self> {
        let pairs = CHANNEL_ORDERS.into_iter().flat_map(|(order, components)| {
            CHANNEL_TYPES.map(|(channel_type, encoding, channel_size)| Self {
                order,
                channel_type,
                components,
                encoding,
                channel_size,
            })
        });
        pairs.filter(|format| format.order != CL_BGRA || format.channel_type == CL_UNORM_INT8)
    }

    pub fn new(format: cl_image_format) -> Result<Self> {
        let (order, channel_type) = (format.image_channel_order, format.image_channel_data_type);
        let name = format!("channel order {order:#x} with channel type {channel_type:#x}");
        ensure!(is_valid(order, channel_type), CL_INVALID_IMAGE_FORMAT_DESCRIPTOR, "{name} is no image format");
        Self::all()
            .find(|format| (format.order, format.channel_type) == (order, channel_type))
            .ok_or_else(|| error!(CL_IMAGE_FORMAT_NOT_SUPPORTED, "{name} is not supported"))
    }

    pub fn to_cl(self) -> cl_image_format {
        cl_image_format { image_channel_order: self.order, image_channel_data_type: self.channel_type }
    }

    /// Whether a GPU's texture units filter it.
    pub fn suits_textures(self) -> bool {
        matches!(self.encoding, Encoding::UnsignedNormal | Encoding::Float)
    }

    pub fn pixel_size(self) -> usize {
        self.components.len() * self.channel_size
    }

    /// The pixel that `write_image` would store for `colour`: the bits of four floats, or four integers.
    pub fn encode(self, colour: [u32; 4]) -> Pattern {
        let bytes =
            |&component: &usize| self.channel(colour[component]).to_le_bytes().into_iter().take(self.channel_size);
        self.components.iter().flat_map(bytes).collect()
    }

    fn channel(self, bits: u32) -> u32 {
        let unsigned_max = u32::MAX >> (32 - 8 * self.channel_size);
        let signed_max = (unsigned_max / 2) as i32;
        let float = f32::from_bits(bits);
        match self.encoding {
            Encoding::UnsignedNormal => (float.clamp(0.0, 1.0) * unsigned_max as f32).round_ties_even() as u32,
            Encoding::SignedNormal => (float.clamp(-1.0, 1.0) * signed_max as f32).round_ties_even() as i32 as u32,
            Encoding::Unsigned => bits.min(unsigned_max),
            Encoding::Signed => (bits as i32).clamp(-signed_max - 1, signed_max) as u32,
            Encoding::Float if self.channel_size == 2 => half::f16::from_f32(float).to_bits().into(),
            Encoding::Float => bits,
        }
    }
}

/// Whether the specification allows the pair.
#[expect(non_upper_case_globals, reason = "the headers spell them so")]
fn is_valid(order: cl_channel_order, channel_type: cl_channel_type) -> bool {
    let plain = CHANNEL_TYPES.iter().find(|row| row.0 == channel_type);
    let is_packed_rgb = matches!(channel_type, CL_UNORM_SHORT_565 | CL_UNORM_SHORT_555 | CL_UNORM_INT_101010);
    match order {
        CL_R | CL_Rx | CL_A | CL_RG | CL_RGx | CL_RA | CL_INTENSITY | CL_LUMINANCE => plain.is_some(),
        CL_RGBA => plain.is_some() || channel_type == CL_UNORM_INT_101010_2,
        CL_RGB | CL_RGBx => is_packed_rgb,
        CL_ARGB | CL_BGRA | CL_ABGR => plain.is_some_and(|row| row.2 == 1),
        CL_DEPTH => matches!(channel_type, CL_UNORM_INT16 | CL_FLOAT),
        CL_sRGB | CL_sRGBx | CL_sRGBA | CL_sBGRA => channel_type == CL_UNORM_INT8,
        _ => false,
    }
}
