//! The shape of an image, and how its pixels lie in memory: row by row, then slice by slice, with no tiling.

use cruller_backend::unit::{ImageDescriptor, ImageKind};
use opencl_sys::*;

use super::format::Format;
use crate::plain::region::{Extent, Window};

pub const IMAGE_TYPES: [(cl_mem_object_type, ImageKind); 6] = [
    (CL_MEM_OBJECT_IMAGE1D, ImageKind::D1),
    (CL_MEM_OBJECT_IMAGE1D_ARRAY, ImageKind::D1Array),
    (CL_MEM_OBJECT_IMAGE1D_BUFFER, ImageKind::D1Buffer),
    (CL_MEM_OBJECT_IMAGE2D, ImageKind::D2),
    (CL_MEM_OBJECT_IMAGE2D_ARRAY, ImageKind::D2Array),
    (CL_MEM_OBJECT_IMAGE3D, ImageKind::D3),
];

pub const MAX_BUFFER_PIXELS: usize = 1 << 26;
pub const MAX_2D_SIDE: usize = 16384;
pub const MAX_3D_SIDE: usize = 2048;
pub const MAX_LAYERS: usize = 2048;
/// No memory is as large as this, and sizes that follow from such pitches do not overflow.
pub const MAX_PITCH: usize = 1 << 48;
/// Texture units filter only rows that lie a multiple of this many bytes apart.
const TEXTURE_PITCH_ALIGNMENT: usize = 32;

/// A size that the image's type does not have is 0, as the queries report it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Image {
    pub kind: ImageKind,
    pub format: Format,
    pub width: usize,
    pub height: usize,
    pub depth: usize,
    pub layers: usize,
    pub row_pitch: usize,
    /// What the application gave or implied, which the query reports even if the rows have been padded.
    pub given_row_pitch: usize,
    /// Between slices or layers. For an image with neither, its whole size.
    pub slice_pitch: usize,
}

impl Image {
    pub fn has_slices(&self) -> bool {
        self.depth + self.layers > 0
    }

    /// The same image with the padding that lets texture units filter it, if they can filter its type and format.
    pub fn padded_for_textures(self) -> Image {
        let is_filtered = matches!(self.kind, ImageKind::D1 | ImageKind::D2) && self.format.suits_textures();
        if is_filtered { self.with_row_pitch(self.row_pitch.next_multiple_of(TEXTURE_PITCH_ALIGNMENT)) } else { self }
    }

    /// The image as the application described it.
    pub fn as_given(self) -> Image {
        if self.row_pitch == self.given_row_pitch { self } else { self.with_row_pitch(self.given_row_pitch) }
    }

    /// For an image with no slices.
    fn with_row_pitch(self, row_pitch: usize) -> Image {
        Image { row_pitch, slice_pitch: row_pitch * self.height.max(1), ..self }
    }

    /// The slice pitch as the API gives it.
    pub fn reported_slice_pitch(&self) -> usize {
        if self.has_slices() { self.slice_pitch } else { 0 }
    }

    pub fn bytes(&self) -> usize {
        self.slice_pitch * (self.depth + self.layers).max(1)
    }

    /// The range of each coordinate in the API. The layer is the one after the image's own.
    pub fn bounds(&self) -> [usize; 3] {
        match self.kind {
            ImageKind::D1Array => [self.width, self.layers, 1],
            _ => [self.width, self.height.max(1), (self.depth + self.layers).max(1)],
        }
    }

    /// API coordinates as bytes, rows and slices.
    fn in_bytes(&self, [x, y, z]: [usize; 3]) -> [usize; 3] {
        let x = x * self.format.pixel_size();
        if self.kind == ImageKind::D1Array { [x, z, y] } else { [x, y, z] }
    }

    /// `region` must lie in bounds.
    pub fn extent(&self, region: [usize; 3]) -> Extent {
        let [width, rows, slices] = self.in_bytes(region);
        Extent { width, rows, slices }
    }

    /// `origin` must lie in bounds.
    pub fn window(&self, origin: [usize; 3]) -> Window {
        let ([x, y, z], Self { row_pitch, slice_pitch, .. }) = (self.in_bytes(origin), *self);
        Window { start: x + y * row_pitch + z * slice_pitch, row_pitch, slice_pitch }
    }

    /// Each launch fills in the address.
    pub fn descriptor(&self) -> ImageDescriptor {
        let [width, height, depth, layers] =
            [self.width, self.height, self.depth, self.layers].map(|n| n.max(1) as u32);
        ImageDescriptor {
            address: 0,
            row_pitch: self.row_pitch as u64,
            slice_pitch: self.slice_pitch as u64,
            width,
            height,
            depth,
            layers,
            channel_order: self.format.order,
            channel_type: self.format.channel_type,
        }
    }
}
