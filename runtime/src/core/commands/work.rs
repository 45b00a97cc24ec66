//! What a command does: a launch, a transfer, or a function on the host.

use std::sync::Arc;

use crate::core::code::launch::Launch;
use crate::core::data::memory::Memory;
use crate::core::data::storage::Intent;
use crate::core::setup::context::Context;
use crate::core::setup::device::Device;
use crate::plain::error::Result;
use crate::plain::region::{Extent, Pattern, Window};
use crate::workers::pool::Urgency;

/// A transfer of this many bytes takes about as long as queuing it.
const TINY_TRANSFER: usize = 4 << 10;
/// A transfer of this many bytes takes about as long as waking a thread.
const SMALL_TRANSFER: usize = 256 << 10;

pub enum Work {
    Nothing,
    Launch(Launch),
    Copy { from: Side, to: Side, extent: Extent },
    Fill { to: Side, extent: Extent, pattern: Pattern },
    Host(Box<dyn FnOnce() -> Result + Send>),
}

impl Work {
    pub fn urgency(&self) -> Urgency {
        match self {
            Work::Launch(launch) => launch.urgency(),
            Work::Copy { extent, .. } | Work::Fill { extent, .. } => match extent.bytes() {
                ..=TINY_TRANSFER => Urgency::AtOnce,
                bytes if bytes <= SMALL_TRANSFER => Urgency::Soon,
                _ => Urgency::Now,
            },
            _ => Urgency::Soon,
        }
    }

    /// Whether it only goes into the device's pipeline.
    pub fn only_starts(&self, device: &Device) -> bool {
        match self {
            Work::Launch(launch) => launch.only_starts(),
            Work::Copy { from: Side { memory: Some(_), .. }, to: Side { memory: Some(_), .. }, .. }
            | Work::Fill { .. } => device.driver.pipeline().is_some(),
            _ => false,
        }
    }

    /// Calls `before` just ahead of the device's part, when all memory is in place.
    ///
    /// # Safety
    /// Each side of a transfer must hold its extent, in its memory object or in live host memory. The two sides must be
    /// the same or not overlap, and a pattern must be as `Driver::fill` says. For a launch, see `Launch::run`.
    pub unsafe fn run(&mut self, context: &Context, device: &Device, before: impl FnOnce() -> Result) -> Result {
        match self {
            // SAFETY: the caller's promise.
            Work::Launch(launch) => unsafe { launch.run(context, device, before) },
            Work::Copy { from, to, extent } => {
                let (source, target) = (from.locate(device, Intent::Read)?, to.locate_target(device, *extent)?);
                before()?;
                // SAFETY: the caller's promise. A side keeps its memory object alive.
                unsafe { device.driver.copy(source, target, *extent) }
            }
            Work::Fill { to, extent, pattern } => {
                let target = to.locate_target(device, *extent)?;
                before()?;
                // SAFETY: as for a copy.
                unsafe { device.driver.fill(target, *extent, pattern) }
            }
            Work::Nothing | Work::Host(_) => match std::mem::replace(self, Work::Nothing) {
                Work::Host(work) => work(),
                _ => Ok(()),
            },
        }
    }
}

/// One end of a transfer.
pub struct Side {
    /// `None` for the application's own memory or SVM; the window then starts at an address, not at an offset.
    pub memory: Option<Arc<Memory>>,
    pub window: Window,
}

impl Side {
    fn locate_target(&self, device: &Device, extent: Extent) -> Result<Window> {
        let is_whole = self.memory.as_ref().is_some_and(|memory| memory.size == extent.bytes());
        self.locate(device, if is_whole { Intent::Replace } else { Intent::Write })
    }

    fn locate(&self, device: &Device, intent: Intent) -> Result<Window> {
        let base = self.memory.as_ref().map_or(Ok(0), |memory| memory.address_on(device, intent))?;
        Ok(Window { start: base + self.window.start, ..self.window })
    }
}
