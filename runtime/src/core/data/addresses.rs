//! The buffers whose device addresses the application knows, found by any such address.
//!
//! A device's copy of a buffer never moves, so such a buffer only needs its copies made when it is created.

use std::collections::BTreeMap;
use std::sync::{Arc, Weak};

use cruller_sync::Mutex;

use super::memory::Memory;
use super::storage::Intent;
use crate::core::setup::context::Context;
use crate::plain::error::Result;

/// A context's own address, a buffer's device address, and the buffer's own address. The last tells apart buffers that
/// use the same host pointer.
type Key = [usize; 3];

/// With their sizes.
static BUFFERS: Mutex<BTreeMap<Key, (Weak<Memory>, usize)>> = Mutex::new(BTreeMap::new());

/// A buffer's address on each device of its context. It can be found by those while this lives.
pub struct Addresses(Vec<Key>);

impl Addresses {
    pub fn new(buffer: &Arc<Memory>) -> Result<Self> {
        let key = |address| [Arc::as_ptr(&buffer.context).addr(), address, Arc::as_ptr(buffer).addr()];
        let addresses = buffer.context.devices.iter().map(|on| buffer.address_with_part_on(on, 0..0, Intent::Read));
        let keys = addresses.map(|address| address.map(key)).collect::<Result<Vec<_>>>()?;
        BUFFERS.lock().extend(keys.iter().map(|&key| (key, (Arc::downgrade(buffer), buffer.size))));
        Ok(Self(keys))
    }

    pub fn iter(&self) -> impl Iterator<Item = usize> {
        self.0.iter().map(|key| key[1])
    }
}

impl Drop for Addresses {
    fn drop(&mut self) {
        let mut buffers = BUFFERS.lock();
        self.0.iter().for_each(|key| drop(buffers.remove(key)));
    }
}

/// The buffer that a device address points into or just past, and the offset there.
pub fn find(context: &Arc<Context>, address: usize) -> Option<(Weak<Memory>, usize)> {
    let (context, buffers) = (Arc::as_ptr(context).addr(), BUFFERS.lock());
    let (&[_, start, _], (buffer, size)) =
        buffers.range([context, 0, 0]..=[context, address, usize::MAX]).next_back()?;
    (address - start <= *size).then(|| (Weak::clone(buffer), address - start))
}
