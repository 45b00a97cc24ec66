//! A large buffer or image of which only a few pages exist, and the host's model of those.

use cruller_utests::client::Owned;
use cruller_utests::*;
use std::collections::BTreeMap;
use std::ptr::{null, null_mut};

const PAGE: u64 = Pages::SIZE as u64;
/// The bytes that nothing should touch.
const FILL: u8 = 0xa5;

pub struct ImageShape {
    pub kind: cl_mem_object_type,
    pub format: (cl_channel_order, cl_channel_type),
    pub size: [u64; 3],
    pub row_pitch: u64,
    pub slice_pitch: u64,
}

/// What an object's pages should hold.
pub struct Model {
    /// Where the object starts in its first page.
    skew: u64,
    pages: BTreeMap<u64, Vec<u8>>,
}

impl Model {
    /// Each place holds bytes that depend on their offsets. The object starts or ends at a page's edge.
    pub fn new(bytes: u64, ends_at_edge: bool, places: impl Iterator<Item = (u64, u64)>) -> Model {
        let skew = if ends_at_edge { bytes.next_multiple_of(PAGE) - bytes } else { 0 };
        let mut model = Model { skew, pages: BTreeMap::new() };
        for (start, length) in places {
            for at in (start..start + length).step_by(8) {
                model.write(
                    at,
                    (start + length - at).min(8),
                    (at + 1).wrapping_mul(0x9e37_79b9_7f4a_7c15).swap_bytes(),
                );
            }
        }
        model
    }

    /// Calls `visit` with each part, of at most two, that a short range has in a page, and its place in the range.
    fn each_part(&mut self, at: u64, size: u64, mut visit: impl FnMut(&mut [u8], std::ops::Range<usize>)) {
        let (page, start) = ((at + self.skew) / PAGE, ((at + self.skew) % PAGE) as usize);
        let first = (size as usize).min(PAGE as usize - start);
        for (page, start, part) in [(page, start, 0..first), (page + 1, 0, first..size as usize)] {
            if !part.is_empty() {
                let bytes = self.pages.entry(page).or_insert_with(|| vec![FILL; PAGE as usize]);
                visit(&mut bytes[start..start + part.len()], part);
            }
        }
    }

    pub fn read(&mut self, at: u64, size: u64) -> u64 {
        let mut value = [0; 8];
        self.each_part(at, size, |bytes, part| value[part].copy_from_slice(bytes));
        u64::from_le_bytes(value)
    }

    pub fn write(&mut self, at: u64, size: u64, value: u64) {
        self.each_part(at, size, |bytes, part| bytes.copy_from_slice(&value.to_le_bytes()[part]));
    }
}

/// On the CPU, any page that the model lacks ends the process when it is touched.
pub struct Object {
    handle: Owned,
    /// Declared after the handle, so that they are unmapped after the object is released.
    pages: Pages,
}

impl Object {
    pub fn new(model: &Model, bytes: u64, image: Option<&ImageShape>) -> Object {
        let length = (model.skew + bytes) as usize;
        let mut pages = Pages::reserve(length);
        if !on_cpu() {
            pages.open(0..length.div_ceil(Pages::SIZE));
        }
        for (&page, contents) in &model.pages {
            pages.open(page as usize..page as usize + 1).copy_from_slice(contents);
        }
        let (flags, host) =
            (CL_MEM_READ_WRITE | CL_MEM_USE_HOST_PTR, pages.start().wrapping_byte_add(model.skew as usize));
        let handle = match image {
            // SAFETY: the pages cover the object, and are kept for as long as it is.
            None => unsafe { own!(clCreateBuffer(context(), flags, bytes as usize, host), clReleaseMemObject) },
            Some(&ImageShape { kind, format, size, row_pitch, slice_pitch }) => {
                let format = cl_image_format { image_channel_order: format.0, image_channel_data_type: format.1 };
                let description = cl_image_desc {
                    image_row_pitch: row_pitch as usize,
                    image_slice_pitch: slice_pitch as usize,
                    ..image_description(kind, size.map(|extent| extent as usize))
                };
                // SAFETY: the pages cover the object, and are kept for as long as it is.
                unsafe { own!(clCreateImage(context(), flags, &format, &description, host), clReleaseMemObject) }
            }
        };
        Object { handle, pages }
    }

    pub fn handle(&self) -> Handle {
        Handle(self.handle.raw())
    }

    /// The first byte that differs from the model.
    pub fn difference(&mut self, model: &Model) -> Option<String> {
        // SAFETY: the queue is live, and the list has one object.
        unsafe {
            let objects = [self.handle.raw()];
            call!(clEnqueueMigrateMemObjects(
                queue(),
                1,
                objects.as_ptr(),
                CL_MIGRATE_MEM_OBJECT_HOST,
                0,
                null(),
                null_mut()
            ));
            call!(clFinish(queue()));
            model.pages.iter().find_map(|(&page, expected)| {
                let actual = self.pages.open(page as usize..page as usize + 1);
                let at = (actual != &expected[..]).then(|| actual.iter().zip(expected).position(|(a, b)| a != b))??;
                let offset = (page * PAGE + at as u64).wrapping_sub(model.skew) as i64;
                Some(format!("byte {offset} is {:#x}, not {:#x}", actual[at], expected[at]))
            })
        }
    }
}
