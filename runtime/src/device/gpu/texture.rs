//! Texture objects, through which kernels filter images. One describes an image's memory and a sampler, and owns nothing.

use std::collections::BTreeMap;
use std::ffi::c_uint;
use std::ops::Range;

use cruller_backend::ptx::{Addressing, Texture};
use cruller_backend::unit::ImageDescriptor;
use cruller_sync::UninheritedMutex;
use opencl_sys::*;

use super::context::{Context, Garbage};
use super::cuda::{self, Handle, PitchedResource, TextureSettings};
use crate::plain::error::Result;

/// The channel types that texture units filter, with the driver's number for each. The signed normalised ones span twice
/// the range, so the units' weights would put them past the conformance suite's limit.
const FORMATS: [(cl_channel_type, c_uint); 4] =
    [(CL_UNORM_INT8, 0x01), (CL_UNORM_INT16, 0x02), (CL_HALF_FLOAT, 0x10), (CL_FLOAT, 0x20)];

/// What a GPU's texture units ask of an image.
#[derive(Clone, Copy)]
pub struct TextureLimits {
    pub alignment: u64,
    pub pitch_alignment: u64,
    pub largest_pitch: u64,
}

impl TextureLimits {
    /// Until the image `is_placed` on the device, its address is taken to be aligned, as nearly all are.
    pub fn admit(self, image: &ImageDescriptor, is_placed: bool) -> bool {
        let pitch_fits = image.row_pitch.is_multiple_of(self.pitch_alignment) && image.row_pitch <= self.largest_pitch;
        resource(image).is_some() && pitch_fits && (!is_placed || image.address.is_multiple_of(self.alignment))
    }
}

/// The image argument at this offset among the pushed constants.
pub fn image_at(args: &[u8], offset: u32) -> ImageDescriptor {
    let bytes = &args[offset as usize..][..size_of::<ImageDescriptor>()];
    // SAFETY: there are enough bytes, and any bits are a descriptor.
    unsafe { bytes.as_ptr().cast::<ImageDescriptor>().read_unaligned() }
}

fn resource(image: &ImageDescriptor) -> Option<PitchedResource> {
    let &(_, format) = FORMATS.iter().find(|row| row.0 == image.channel_type)?;
    let channels = match image.channel_order {
        CL_R | CL_LUMINANCE | CL_INTENSITY => 1,
        CL_RG => 2,
        CL_RGBA | CL_BGRA => 4,
        _ => return None,
    };
    Some(PitchedResource {
        kind: cuda::RESOURCE_TYPE_PITCH2D,
        address: image.address as usize,
        format,
        channels,
        width: image.width as usize,
        height: image.height as usize,
        pitch: image.row_pitch as usize,
        ..PitchedResource::default()
    })
}

fn settings(texture: Texture) -> TextureSettings {
    let mode = match texture.addressing {
        Addressing::Repeat => 0,
        Addressing::Edge => 1,
        Addressing::Mirror => 2,
        Addressing::Border => 3,
    };
    let flags = if texture.normalised { cuda::TRSF_NORMALIZED_COORDINATES } else { 0 };
    TextureSettings { address_modes: [mode; 3], filter: cuda::FILTER_MODE_LINEAR, flags, ..TextureSettings::default() }
}

/// A context's texture objects, by the address of their memory.
#[derive(Default)]
pub struct Textures(UninheritedMutex<BTreeMap<usize, Vec<Object>>>);

type Object = (PitchedResource, TextureSettings, Handle);

impl Textures {
    /// The object for an image that `TextureLimits` admits. It lasts as long as the image's memory.
    pub fn get(&self, context: &Context, texture: Texture, args: &[u8]) -> Result<Handle> {
        let resource = resource(&image_at(args, texture.image)).expect("the image has been admitted");
        let (settings, mut all) = (settings(texture), self.0.lock());
        let known = all.entry(resource.address).or_default();
        if let Some(&(.., handle)) = known.iter().find(|entry| (&entry.0, &entry.1) == (&resource, &settings)) {
            return Ok(handle);
        }
        let mut handle = Handle::default();
        // SAFETY: the descriptions are whole, and there is no view.
        context.enter(|api| unsafe { api.cuTexObjectCreate(&mut handle, &resource, &settings, 0) })?;
        known.push((resource, settings, handle));
        Ok(handle)
    }

    /// Gives up the objects for memory that is being released.
    pub fn forget(&self, memory: Range<usize>) -> Vec<Garbage> {
        let mut all = self.0.lock();
        all.extract_if(memory, |_, _| true)
            .flat_map(|(_, known)| known)
            .map(|entry| Garbage::Texture(entry.2))
            .collect()
    }
}
