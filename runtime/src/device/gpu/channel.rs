//! Channels: CUDA streams, each with the memory that its launches need. A context keeps those that it has made.

use std::any::Any;
use std::sync::Arc;

use cruller_sync::UninheritedMutex;

use super::context::Context;
use super::cuda::{self, Handle};
use super::event::Event;
use super::fence::{Fences, StreamFence};
use super::memory::{Block, transfer};
use super::printf::Ring;
use crate::device::channel::{Channel, Fence, Landing, Place};
use crate::plain::error::Result;
use crate::plain::region::Extent;

/// Past this many, channels are shared. The hardware runs fewer than that side by side anyway.
const MOST_CHANNELS: usize = 64;

pub struct GpuChannel {
    pub context: &'static Context,
    pub stream: Handle,
    pub fences: Fences,
    /// For pushed constants that cannot be parameters. Its lock is held from the upload until the launch is queued.
    pub args: UninheritedMutex<Option<Block>>,
    /// Its lock is held while a kernel that prints runs.
    pub ring: UninheritedMutex<Option<Ring>>,
}

impl GpuChannel {
    pub fn open(context: &'static Context) -> Result<Arc<GpuChannel>> {
        context.check_process()?;
        let mut channels = context.channels.lock();
        let least_used = channels.iter().min_by_key(|channel| Arc::strong_count(channel));
        let will_do = |channel: &&Arc<_>| Arc::strong_count(channel) == 1 || channels.len() == MOST_CHANNELS;
        if let Some(channel) = least_used.filter(will_do) {
            return Ok(Arc::clone(channel));
        }
        let mut stream = Handle::default();
        // SAFETY: a context is current.
        context.enter(|api| unsafe { api.cuStreamCreate(&mut stream, cuda::STREAM_NON_BLOCKING) })?;
        let (fences, args, ring) = Default::default();
        let channel = Arc::new(GpuChannel { context, stream, fences, args, ring });
        channels.push(Arc::clone(&channel));
        Ok(channel)
    }

    /// The channel must be a GPU's.
    pub fn of(channel: &dyn Channel) -> &GpuChannel {
        (channel as &dyn Any).downcast_ref().expect("a queue's channel is from its own device")
    }

    /// An event that passes when all that is in the stream has ended.
    pub fn mark(&self, timed: bool) -> Result<Event> {
        Event::record(self.context, self.stream, timed)
    }

    /// Waits for all that is in the stream.
    pub fn finish(&self) -> Result {
        self.mark(false)?.wait()
    }
}

impl Channel for GpuChannel {
    fn open_fence(self: Arc<Self>, after: &[Arc<dyn Fence>], timed: bool) -> Result<Arc<dyn Fence>> {
        Ok(Arc::new(StreamFence::open(self, after, timed)?))
    }

    unsafe fn copy(&self, from: Place, to: Place, extent: Extent) -> Result<Option<Landing>> {
        // SAFETY: the caller's promise is the same.
        unsafe { transfer::copy(self, from, to, extent) }
    }

    unsafe fn fill(&self, to: Place, extent: Extent, pattern: &[u8]) -> Result {
        // SAFETY: the caller's promise is the same.
        unsafe { transfer::fill(self, to, extent, pattern) }
    }

    fn finish(&self) -> Result {
        GpuChannel::finish(self)
    }
}
