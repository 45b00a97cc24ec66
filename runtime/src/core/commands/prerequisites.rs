//! The events that a command waits for.
//!
//! The host waits for most. One whose command is in a channel of the same device is left to that device, so that the
//! command can be given to it at once. The command then still ends after the event does.

use std::sync::Arc;

use opencl_sys::CL_COMPLETE;
use smallvec::SmallVec;

use super::command::Stream;
use super::event::Event;
use crate::core::setup::device::Device;
use crate::device::channel::Fence;
use crate::schedule::progress::Readiness;

pub type Events = SmallVec<[Arc<Event>; 2]>;

#[derive(Default)]
pub struct Prerequisites {
    /// The application's wait list. If one of these fails, so does the command.
    pub required: Events,
    /// The events that an out-of-order queue's barriers and markers add. The command waits for them, but does not fail
    /// if they do.
    pub earlier: Vec<Arc<Event>>,
    /// Those of both kinds that the device waits for.
    on_device: Vec<Arc<Event>>,
    /// The latest time at which one of those was seen to end.
    last_end: u64,
    registered: bool,
}

impl Prerequisites {
    pub fn new(required: Events) -> Self {
        Self { required, ..Self::default() }
    }

    /// `device` is given if the command goes into one of its channels.
    pub fn check(&mut self, stream: &Arc<Stream>, device: Option<&Device>) -> Readiness<Event> {
        let is_on_device = |event: &Event| device.is_some_and(|device| event.fence_on(device).is_some());
        if !std::mem::replace(&mut self.registered, true) {
            // The stream listens to every required event, because the failure of any one ends the wait.
            for event in self.required.iter().filter(|event| !is_on_device(event)) {
                event.wake_at_end(stream);
            }
        }
        self.required.retain(|event| {
            let is_left_to_device = is_on_device(event);
            if is_left_to_device {
                self.on_device.push(Arc::clone(event));
            }
            !is_left_to_device && event.status() != CL_COMPLETE
        });
        if self.required.iter().any(|event| event.status() < 0) {
            return Readiness::Doomed;
        }
        if let Some(event) = self.required.first() {
            return Readiness::Blocked(Arc::clone(event));
        }
        while let Some(event) = self.earlier.last() {
            // The second look finds a fence that came before the stream was listening.
            if !is_on_device(event) && event.wake_at_end(stream) && !is_on_device(event) {
                return Readiness::Blocked(Arc::clone(event));
            }
            self.on_device.extend(self.earlier.pop().filter(|event| !event.has_ended()));
        }
        Readiness::Ready
    }

    pub fn are_on_device(&self) -> bool {
        !self.on_device.is_empty()
    }

    /// What the device must wait for.
    pub fn fences(&self, device: &Device) -> Vec<Arc<dyn Fence>> {
        self.on_device.iter().filter_map(|event| event.fence_on(device)).collect()
    }

    /// An event that was left to the device and has not ended. It will wake `stream`.
    pub fn unended(&mut self, stream: &Arc<Stream>) -> Option<Arc<Event>> {
        while let Some(event) = self.on_device.last() {
            if event.wake_at_end(stream) {
                return Some(Arc::clone(event));
            }
            self.last_end = self.last_end.max(event.time_of(CL_COMPLETE).unwrap_or(0));
            self.on_device.pop();
        }
        None
    }

    pub fn last_end(&self) -> u64 {
        self.last_end
    }
}
