//! Memory objects: buffers, sub-buffers, images and pipes. Each is a range of some `Storage`, which views share.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use cruller_backend::unit::PipeShape;
use cruller_sync::{Mutex, OnceLock};
use opencl_sys::*;

use super::addresses::Addresses;
use super::image::Image;
use super::storage::{Intent, Storage};
use crate::core::setup::context::Context;
use crate::core::setup::destructors::Destructors;
use crate::core::setup::device::Device;
use crate::handle::{Slot, object};
use crate::plain::error::{Result, ensure, error};

pub struct Memory {
    /// First, so that the callbacks run before anything is freed.
    pub destructors: Destructors,
    slot: Slot<Memory>,
    pub flags: cl_mem_flags,
    /// The list that it was created with, if any.
    pub properties: Vec<cl_mem_properties>,
    pub image: Option<Image>,
    /// Set if it was created with `CL_MEM_DEVICE_PRIVATE_ADDRESS_EXT`. It is dropped ahead of the storage.
    pub addresses: OnceLock<Addresses>,
    pub pipe: Option<PipeShape>,
    pub storage: Arc<Storage>,
    /// In the storage.
    pub offset: usize,
    pub size: usize,
    /// What a sub-buffer or an image was made from.
    pub parent: Option<Arc<Memory>>,
    /// Those that are not yet unmapped, by their start and then in the order that they were made.
    mappings: Mutex<BTreeMap<(usize, u64), Mapping>>,
    pub context: Arc<Context>,
}

object!(Memory, "memory object", CL_INVALID_MEM_OBJECT);

pub struct Mapping {
    /// In the object.
    pub bytes: Range<usize>,
    pub intent: Intent,
}

impl Memory {
    /// A buffer that spans `storage`.
    pub fn new(context: Arc<Context>, flags: cl_mem_flags, storage: Arc<Storage>) -> Self {
        Self {
            destructors: Destructors::default(),
            slot: Slot::default(),
            flags,
            properties: Vec::new(),
            image: None,
            addresses: OnceLock::new(),
            pipe: None,
            offset: 0,
            size: storage.host.size(),
            storage,
            parent: None,
            mappings: Mutex::default(),
            context,
        }
    }

    /// A buffer that shares a part of this object's bytes.
    pub fn view(self: &Arc<Self>, flags: cl_mem_flags, offset: usize, size: usize) -> Self {
        let whole = Self::new(Arc::clone(&self.context), flags, Arc::clone(&self.storage));
        Self { offset: self.offset + offset, size, parent: Some(Arc::clone(self)), ..whole }
    }

    /// What a message calls it.
    pub fn noun(&self) -> &'static str {
        match (self.image, self.pipe) {
            (Some(_), _) => "an image",
            (_, Some(_)) => "a pipe",
            _ => "a buffer",
        }
    }

    pub fn check_is_buffer(&self) -> Result {
        let is_buffer = self.image.is_none() && self.pipe.is_none();
        ensure!(is_buffer, CL_INVALID_MEM_OBJECT, "{} is given where a buffer is needed", self.noun());
        Ok(())
    }

    /// Whether any of `flags` is set.
    pub fn has(&self, flags: cl_mem_flags) -> bool {
        self.flags & flags != 0
    }

    /// Where maps of it lie. With `CL_MEM_USE_HOST_PTR`, that is the application's own memory.
    pub fn host_address(&self) -> usize {
        self.storage.host.address() + self.offset
    }

    /// Brings the contents to the device, and gives their address there.
    pub fn address_on(&self, device: &Device, intent: Intent) -> Result<usize> {
        self.address_with_part_on(device, 0..self.size, intent)
    }

    /// The same, but brings only some of the bytes.
    pub fn address_with_part_on(&self, device: &Device, bytes: Range<usize>, intent: Intent) -> Result<usize> {
        Ok(self.storage.address_on(device, self.offset + bytes.start..self.offset + bytes.end, intent)? + self.offset)
    }

    pub fn move_to_host(&self, intent: Intent) -> Result {
        self.move_part_to_host(0..self.size, intent)
    }

    pub fn move_part_to_host(&self, bytes: Range<usize>, intent: Intent) -> Result {
        self.storage.move_to_host(self.offset + bytes.start..self.offset + bytes.end, intent)
    }

    pub fn map_count(&self) -> usize {
        self.mappings.lock().len()
    }

    /// Gives the mapping's address.
    pub fn add_mapping(&self, mapping: Mapping) -> usize {
        let address = self.host_address() + mapping.bytes.start;
        let mut mappings = self.mappings.lock();
        let number = last_at(&mappings, mapping.bytes.start).map_or(0, |(_, number)| number + 1);
        mappings.insert((mapping.bytes.start, number), mapping);
        address
    }

    pub fn remove_mapping(&self, address: usize) -> Result<Mapping> {
        let mut mappings = self.mappings.lock();
        let key = last_at(&mappings, address.wrapping_sub(self.host_address()));
        key.and_then(|key| mappings.remove(&key))
            .ok_or_else(|| error!(CL_INVALID_VALUE, "{address:#x} is no mapping of the object"))
    }
}

fn last_at(mappings: &BTreeMap<(usize, u64), Mapping>, start: usize) -> Option<(usize, u64)> {
    mappings.range((start, 0)..=(start, u64::MAX)).next_back().map(|(key, _)| *key)
}
