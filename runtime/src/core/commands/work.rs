//! What a command does: a launch, a transfer, a replay of many of those, or a function on the host.

use std::sync::Arc;

use super::replay::Replay;
use crate::core::code::launch::Launch;
use crate::core::data::memory::Memory;
use crate::core::data::storage::Intent;
use crate::core::setup::context::Context;
use crate::core::setup::device::Device;
use crate::device::channel::{Channel, Landing, Place};
use crate::device::cpu;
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
    Replay(Arc<Replay>),
    Host(Box<dyn FnOnce() -> Result + Send + Sync>),
}

impl Work {
    pub fn urgency(&self) -> Urgency {
        match self {
            Work::Launch(launch) => launch.urgency(),
            Work::Replay(replay) => replay.urgency(),
            Work::Copy { extent, .. } | Work::Fill { extent, .. } => match extent.bytes() {
                ..=TINY_TRANSFER => Urgency::AtOnce,
                bytes if bytes <= SMALL_TRANSFER => Urgency::Soon,
                _ => Urgency::Now,
            },
            _ => Urgency::Soon,
        }
    }

    /// Whether it only goes into a channel.
    pub fn only_starts(&self, device: &Device) -> bool {
        device.driver.pipeline().is_some_and(|pipeline| match self {
            Work::Nothing => true,
            Work::Launch(launch) => launch.only_starts(),
            Work::Copy { from, to, extent } => pipeline.only_starts_copy(from.at(0), to.at(0), *extent),
            Work::Fill { to, extent, .. } => pipeline.only_starts_fill(to.at(0), *extent),
            Work::Replay(replay) => replay.only_starts,
            Work::Host(_) => false,
        })
    }

    /// Calls `before` just ahead of the device's part, when all memory is in place. A device with a pipeline needs a
    /// `channel`, unless the work is the host's.
    ///
    /// # Safety
    /// Each side of a transfer must hold its extent, in its memory object or in live host memory. The two sides must be
    /// the same or not overlap, and a pattern must be as `Channel::fill` says. For a launch, see `Launch::run`.
    pub unsafe fn run(
        &mut self,
        context: &Context,
        device: &Device,
        channel: Option<&dyn Channel>,
        before: impl FnOnce() -> Result,
    ) -> Result<Option<Landing>> {
        if matches!(self, Work::Host(_))
            && let Work::Host(work) = std::mem::replace(self, Work::Nothing)
        {
            return work().map(|()| None);
        }
        // SAFETY: the caller's promise.
        unsafe { self.repeat(context, device, channel, before) }
    }

    /// The same for any work but the host's, which alone cannot be done twice.
    ///
    /// # Safety
    /// As for `run`.
    pub unsafe fn repeat(
        &self,
        context: &Context,
        device: &Device,
        channel: Option<&dyn Channel>,
        before: impl FnOnce() -> Result,
    ) -> Result<Option<Landing>> {
        match self {
            Work::Nothing => before()?,
            // SAFETY: the caller's promise.
            Work::Launch(launch) => unsafe { launch.run(context, device, channel, before)? },
            Work::Copy { from, to, extent } => {
                let (source, target) =
                    (from.locate(device, *extent, Intent::Read)?, to.locate_target(device, *extent)?);
                before()?;
                match channel {
                    // SAFETY: the caller's promise. A side keeps its memory object alive.
                    Some(channel) => return unsafe { channel.copy(source, target, *extent) },
                    // SAFETY: the same.
                    None => unsafe { cpu::copy(source.window, target.window, *extent)? },
                }
            }
            Work::Fill { to, extent, pattern } => {
                let target = to.locate_target(device, *extent)?;
                before()?;
                match channel {
                    // SAFETY: as for a copy.
                    Some(channel) => unsafe { channel.fill(target, *extent, pattern)? },
                    // SAFETY: the same.
                    None => unsafe { cpu::fill(target.window, *extent, pattern)? },
                }
            }
            // SAFETY: the caller's promise.
            Work::Replay(replay) => before().and_then(|()| unsafe { replay.run(context, device, channel) })?,
            Work::Host(_) => unreachable!("the host's work is run once, and never recorded"),
        }
        Ok(None)
    }
}

/// One end of a transfer.
pub struct Side {
    /// `None` for the application's own memory or SVM; the window then starts at an address, not at an offset.
    pub memory: Option<Arc<Memory>>,
    pub window: Window,
}

impl Side {
    /// With its memory object, if it has one, at `base`.
    fn at(&self, base: usize) -> Place {
        Place { window: Window { start: base + self.window.start, ..self.window }, is_object: self.memory.is_some() }
    }

    fn locate_target(&self, device: &Device, extent: Extent) -> Result<Place> {
        self.locate(device, extent, if self.window.is_packed(extent) { Intent::Replace } else { Intent::Write })
    }

    /// Brings to the device only the bytes that the transfer spans.
    fn locate(&self, device: &Device, extent: Extent, intent: Intent) -> Result<Place> {
        let Some(memory) = &self.memory else { return Ok(self.at(0)) };
        let bytes = self.window.start..self.window.end(extent).unwrap_or(memory.size);
        memory.address_with_part_on(device, bytes, intent).map(|base| self.at(base))
    }
}
