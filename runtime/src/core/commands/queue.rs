//! Command queues. A queue only orders: it puts each command into a stream, with the events that it must wait for.

use std::sync::{Arc, Weak};

use cruller_sync::{Mutex, OnceLock};
use opencl_sys::*;

use super::command::{Command, Stream};
use super::event::Event;
use super::prerequisites::{Events, Prerequisites};
use super::work::Work;
use crate::core::setup::context::{Context, Finish};
use crate::core::setup::device::Device;
use crate::device::channel::{Channel, Pipeline};
use crate::handle::{Slot, object};
use crate::plain::error::{Result, ensure};
use crate::workers::pool::Urgency;

/// The flags that a queue may have.
pub const HOST_QUEUE_FLAGS: cl_command_queue_properties =
    CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE | CL_QUEUE_PROFILING_ENABLE;

pub struct Queue {
    slot: Slot<Queue>,
    pub device: Arc<Device>,
    pub flags: cl_command_queue_properties,
    /// The list that it was created with, if any.
    pub properties: Vec<cl_queue_properties>,
    order: Order,
    /// That of an in-order queue on a device with a pipeline, from its first command on.
    channel: OnceLock<Arc<dyn Channel>>,
    pub context: Arc<Context>,
}

object!(Queue, "command queue", CL_INVALID_COMMAND_QUEUE);

enum Order {
    In(Arc<Stream>),
    OutOf(Mutex<Unordered>),
}

/// The state of an out-of-order queue. The references are weak, because an unfinished command keeps its own event
/// alive.
#[derive(Default)]
struct Unordered {
    outstanding: Vec<Weak<Event>>,
    /// What every new command follows.
    barrier: Weak<Event>,
}

/// What the application said about a command besides its work.
pub struct Request {
    pub command_type: cl_command_type,
    pub wait_list: Events,
    pub wants_event: bool,
    pub blocking: bool,
}

impl Queue {
    pub fn new(
        context: Arc<Context>,
        device: Arc<Device>,
        flags: cl_command_queue_properties,
        properties: Vec<cl_queue_properties>,
    ) -> Arc<Self> {
        let in_order = flags & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE == 0;
        let order = if in_order { Order::In(Stream::on(device.confinement())) } else { Order::OutOf(Mutex::default()) };
        let (slot, channel) = Default::default();
        let queue = Arc::new(Self { slot, device, flags, properties, order, channel, context });
        queue.context.add_queue(Arc::<Self>::downgrade(&queue));
        queue
    }

    pub fn has(&self, flag: cl_command_queue_properties) -> bool {
        self.flags & flag != 0
    }

    /// The channel for a command. Those of an out-of-order queue each get their own, and so run side by side.
    pub fn channel(&self, pipeline: &dyn Pipeline) -> Result<Arc<dyn Channel>> {
        if let Some(channel) = self.channel.get() {
            return Ok(Arc::clone(channel));
        }
        let channel = pipeline.open_channel()?;
        Ok(match self.order {
            Order::In(_) => Arc::clone(self.channel.get_or_init(|| channel)),
            Order::OutOf(_) => channel,
        })
    }

    /// Gives the command's event if the request wants it.
    ///
    /// # Safety
    /// As for `Command::new`.
    pub unsafe fn enqueue(self: &Arc<Self>, work: Work, request: Request) -> Result<Option<Arc<Event>>> {
        let Request { command_type, wait_list, wants_event, blocking } = request;
        let urgency = (!blocking).then(|| match work.urgency() {
            // With a GPU in the context, even a tiny command may wait for the GPU or for a transfer, so it never runs
            // in the enqueue call.
            Urgency::AtOnce if !self.context.is_in_host_memory => Urgency::Soon,
            urgency => urgency,
        });
        let (stream, unordered) = match &self.order {
            Order::In(stream) => (stream, None),
            Order::OutOf(unordered) => (&Stream::on(self.device.confinement()), Some(unordered)),
        };
        let needs_event = wants_event || unordered.is_some() || (blocking && !wait_list.is_empty());
        let event = needs_event.then(|| Event::for_command(self, Arc::clone(stream), command_type));
        let waits_for_all = wait_list.is_empty() && matches!(command_type, CL_COMMAND_MARKER | CL_COMMAND_BARRIER);
        let mut prerequisites = Prerequisites::new(wait_list);
        if let (Some(unordered), Some(event)) = (unordered, &event) {
            let mut unordered = unordered.lock();
            prerequisites.earlier = unordered.admit(event, waits_for_all);
            if command_type == CL_COMMAND_BARRIER {
                unordered.barrier = Arc::downgrade(&self.end_of_barrier(event, &prerequisites));
            }
        }

        // SAFETY: the caller's promise.
        let command = unsafe { Command::new(Arc::clone(self), work, prerequisites, event.clone()) };
        let ticket = stream.push(command, urgency);
        if blocking {
            stream.wait(ticket)?;
            ensure!(
                event.as_ref().is_none_or(|event| event.status() == CL_COMPLETE),
                CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST,
                "an event in the wait list failed, so the command did not run"
            );
        }
        Ok(event.filter(|_| wants_event))
    }

    /// The event that the commands after a barrier follow.
    ///
    /// A barrier ends as soon as an event in its wait list fails, while the barrier before it and the other commands in
    /// that list may be unfinished. Where that can happen, a hidden marker waits for all of them.
    fn end_of_barrier(self: &Arc<Self>, barrier: &Arc<Event>, prerequisites: &Prerequisites) -> Arc<Event> {
        let Prerequisites { required, earlier, .. } = prerequisites;
        if required.is_empty() {
            return Arc::clone(barrier);
        }
        // A user event may never be set once the barrier has failed.
        let commands = required.iter().filter(|event| required.len() > 1 && event.queue.is_some());
        let mut awaited = Vec::from_iter(earlier.iter().chain(commands).filter(|event| !event.has_ended()).cloned());
        if awaited.is_empty() {
            return Arc::clone(barrier);
        }
        awaited.push(Arc::clone(barrier));
        let (stream, mut prerequisites) = (Arc::<Stream>::default(), Prerequisites::default());
        prerequisites.earlier = awaited;
        let marker = Event::for_command(self, Arc::clone(&stream), CL_COMMAND_MARKER);
        // SAFETY: the command does nothing.
        let command =
            unsafe { Command::new(Arc::clone(self), Work::Nothing, prerequisites, Some(Arc::clone(&marker))) };
        stream.push(command, Some(Urgency::Soon));
        marker
    }
}

impl Finish for Queue {
    fn finish(&self) -> Result {
        match &self.order {
            Order::In(stream) => stream.wait_for_all(),
            Order::OutOf(unordered) => {
                let outstanding = unordered.lock().outstanding.clone();
                outstanding.iter().filter_map(Weak::upgrade).map(|event| event.wait()).fold(Ok(()), Result::and)
            }
        }
    }
}

impl Unordered {
    /// Notes a new command, and gives the events that it must follow.
    fn admit(&mut self, event: &Arc<Event>, waits_for_all: bool) -> Vec<Arc<Event>> {
        let earlier = if waits_for_all {
            // Later commands can wait for the new event in place of all these.
            self.outstanding.drain(..).rev().filter_map(|event| event.upgrade()).collect()
        } else {
            self.barrier.upgrade().into_iter().collect()
        };
        if self.outstanding.len() == self.outstanding.capacity() {
            self.outstanding.retain(|event| event.upgrade().is_some_and(|event| !event.has_ended()));
            self.outstanding.reserve(self.outstanding.len());
        }
        self.outstanding.push(Arc::downgrade(event));
        earlier
    }
}
