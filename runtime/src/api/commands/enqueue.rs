//! What all `clEnqueue*` calls share: a queue, a wait list and an event. Also the commands that have nothing else.

use std::sync::Arc;

use opencl_sys::*;

use crate::api::frame::call::{Call, member, status};
use crate::api::frame::pointers::{List, Out};
use crate::core::commands::event::Event;
use crate::core::commands::prerequisites::Events;
use crate::core::commands::queue::{Queue, Request};
use crate::core::commands::work::Work;
use crate::core::data::memory::Memory;
use crate::handle::Handle;
use crate::plain::error::{Error, Result, ensure, error};

pub type WaitList = *const Handle<Event>;
pub type EventOut<'a> = Out<'a, Handle<Event>>;

/// The shared arguments, not yet checked.
pub struct Enqueue<'a> {
    queue: Handle<Queue>,
    wait_list: List<'a, Handle<Event>>,
    event: EventOut<'a>,
}

impl<'a> Enqueue<'a> {
    /// # Safety
    /// `wait_list` must be null, or hold `waits` handles.
    pub unsafe fn new(queue: Handle<Queue>, waits: cl_uint, wait_list: WaitList, event: EventOut<'a>) -> Self {
        // SAFETY: the caller's promise.
        Self { queue, wait_list: unsafe { List::new(waits, wait_list) }, event }
    }

    /// Runs an entry point whose `body` checks the other arguments and submits the command.
    pub fn run(self, name: &str, body: impl FnOnce(Order) -> Result) -> cl_int {
        status(name, |call| body(self.check(call)?))
    }

    pub fn check(self, call: &mut Call) -> Result<Order<'a>> {
        let queue = call.get(self.queue)?;
        let mismatch = || error!(CL_INVALID_EVENT_WAIT_LIST, "only one of the wait list and its length is given");
        let event = |&handle| {
            member(&queue.context, handle).map_err(|error: Error| match error.code {
                CL_INVALID_EVENT => error!(CL_INVALID_EVENT_WAIT_LIST, "{}", error.cause),
                _ => error,
            })
        };
        let mut wait_list = Events::new();
        for handle in self.wait_list.consistent().ok_or_else(mismatch)? {
            wait_list.push(event(handle)?);
        }
        Ok(Order { queue, wait_list, event: self.event })
    }
}

/// The shared arguments, checked.
pub struct Order<'a> {
    pub queue: Arc<Queue>,
    wait_list: Events,
    event: EventOut<'a>,
}

impl<'a> Order<'a> {
    /// With no wait list.
    pub fn on(queue: Arc<Queue>, event: EventOut<'a>) -> Self {
        Self { queue, wait_list: Events::new(), event }
    }

    pub fn memory(&self, handle: Handle<Memory>) -> Result<Arc<Memory>> {
        member(&self.queue.context, handle)
    }

    pub fn buffer(&self, handle: Handle<Memory>) -> Result<Arc<Memory>> {
        let memory = self.memory(handle)?;
        memory.check_is_buffer()?;
        Ok(memory)
    }

    /// # Safety
    /// As for `Command::new`. The checks in `transfer` and the API's contract together make a transfer safe.
    pub unsafe fn submit(self, command_type: cl_command_type, blocking: cl_bool, work: Work) -> Result {
        let (wants_event, blocking) = (self.event.is_wanted(), blocking != CL_FALSE);
        let request = Request { command_type, wait_list: self.wait_list, wants_event, blocking };
        // SAFETY: the caller's promise.
        if let Some(event) = unsafe { self.queue.enqueue(work, request) }? {
            self.event.set(Handle::publish(event));
        }
        Ok(())
    }

    /// Submits work that the host does, whatever the device.
    pub fn submit_host(
        self,
        command_type: cl_command_type,
        blocking: cl_bool,
        work: impl FnOnce() -> Result + Send + Sync + 'static,
    ) -> Result {
        // SAFETY: the function is safe to call.
        unsafe { self.submit(command_type, blocking, Work::Host(Box::new(work))) }
    }

    /// Submits a command that only orders others.
    pub fn submit_empty(self, command_type: cl_command_type, blocking: cl_bool) -> Result {
        // SAFETY: the command does nothing.
        unsafe { self.submit(command_type, blocking, Work::Nothing) }
    }
}

pub unsafe extern "C" fn clEnqueueMarkerWithWaitList(
    queue: Handle<Queue>,
    waits: cl_uint,
    wait_list: WaitList,
    event: EventOut,
) -> cl_int {
    // SAFETY: the API's contract.
    let enqueue = unsafe { Enqueue::new(queue, waits, wait_list, event) };
    enqueue.run("clEnqueueMarkerWithWaitList", |order| order.submit_empty(CL_COMMAND_MARKER, CL_FALSE))
}

pub unsafe extern "C" fn clEnqueueBarrierWithWaitList(
    queue: Handle<Queue>,
    waits: cl_uint,
    wait_list: WaitList,
    event: EventOut,
) -> cl_int {
    // SAFETY: the API's contract.
    let enqueue = unsafe { Enqueue::new(queue, waits, wait_list, event) };
    enqueue.run("clEnqueueBarrierWithWaitList", |order| order.submit_empty(CL_COMMAND_BARRIER, CL_FALSE))
}

pub extern "C" fn clEnqueueMarker(queue: Handle<Queue>, event: EventOut) -> cl_int {
    status("clEnqueueMarker", |call| {
        let queue = call.get(queue)?;
        ensure!(event.is_wanted(), CL_INVALID_VALUE, "event is null");
        Order::on(queue, event).submit_empty(CL_COMMAND_MARKER, CL_FALSE)
    })
}

pub extern "C" fn clEnqueueBarrier(queue: Handle<Queue>) -> cl_int {
    status("clEnqueueBarrier", |call| {
        Order::on(call.get(queue)?, Out::none()).submit_empty(CL_COMMAND_BARRIER, CL_FALSE)
    })
}

pub unsafe extern "C" fn clEnqueueWaitForEvents(queue: Handle<Queue>, count: cl_uint, events: WaitList) -> cl_int {
    // SAFETY: the API's contract.
    let events = unsafe { List::new(count, events) };
    status("clEnqueueWaitForEvents", |call| {
        let queue = call.get(queue)?;
        let events = events.required("event_list")?.iter().map(|&event| member(&queue.context, event));
        Order { wait_list: events.collect::<Result<_>>()?, queue, event: Out::none() }
            .submit_empty(CL_COMMAND_BARRIER, CL_FALSE)
    })
}
