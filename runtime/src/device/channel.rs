//! Devices that take work in and do it later: their channels, and the fences that tell when work has ended.

use std::any::Any;
use std::sync::Arc;

use crate::plain::error::Result;
use crate::plain::region::{Extent, Window};

pub trait Pipeline {
    /// A channel that nobody else holds, unless the device has run out of them.
    fn open_channel(&self) -> Result<Arc<dyn Channel>>;

    /// Whether `Channel::copy` would return without waiting, and may be called before the work ahead of it has ended.
    /// The windows of memory objects need not hold the device's addresses yet.
    fn only_starts_copy(&self, from: Place, to: Place, extent: Extent) -> bool;

    /// The same for `Channel::fill`.
    fn only_starts_fill(&self, to: Place, extent: Extent) -> bool;
}

/// Does work in the order in which it was given, side by side with other channels. The work's memory must stay alive
/// until it has ended.
pub trait Channel: Any + Send + Sync {
    /// A fence for the work that is given from now until the fence is closed. The device holds that work back until it
    /// has passed the fences in `after`, which must be closed and its own.
    fn open_fence(self: Arc<Self>, after: &[Arc<dyn Fence>], timed: bool) -> Result<Arc<dyn Fence>>;

    /// # Safety
    /// Each place must hold `extent` until the copy has ended and landed. They must be the same or not overlap.
    unsafe fn copy(&self, from: Place, to: Place, extent: Extent) -> Result<Option<Landing>>;

    /// # Safety
    /// As for `copy`. The pattern's size must be a power of two, at most 128, that divides the extent's width.
    unsafe fn fill(&self, to: Place, extent: Extent, pattern: &[u8]) -> Result;

    /// Waits for all that it has been given.
    fn finish(&self) -> Result;
}

/// The host's part of a copy. It may be called only once the copy's fence has passed.
pub type Landing = Box<dyn FnOnce() + Send>;

/// One end of a transfer.
#[derive(Clone, Copy)]
pub struct Place {
    pub window: Window,
    /// Whether it is the device's copy of a memory object. Otherwise the application gave the address.
    pub is_object: bool,
}

pub trait Fence: Any + Send + Sync {
    fn close(self: Arc<Self>) -> Result;

    /// `None` until the work has ended. The fence must be closed.
    fn poll(&self) -> Option<Result>;

    /// How long the work took, if it was timed and has ended.
    fn nanoseconds(&self) -> Option<u64>;
}
