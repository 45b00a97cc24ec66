//! User events, and waiting for, listening to and querying any event.

use std::ffi::c_void;
use std::sync::Arc;

use opencl_sys::*;

use super::enqueue::WaitList;
use crate::api::frame::call::{Code, create, member, status};
use crate::api::frame::info::{Info, Query, Reply, unknown};
use crate::api::frame::pointers::{List, Out, UserData, required};
use crate::core::commands::event::Event;
use crate::core::commands::prerequisites::Events;
use crate::core::setup::context::Context;
use crate::handle::{Handle, Object};
use crate::plain::error::{Result, bail, ensure, error};

pub extern "C" fn clCreateUserEvent(context: Handle<Context>, code: Code) -> Handle<Event> {
    create("clCreateUserEvent", code, |call| Ok(Event::for_user(call.get(context)?)))
}

pub extern "C" fn clSetUserEventStatus(event: Handle<Event>, new_status: cl_int) -> cl_int {
    status("clSetUserEventStatus", |call| {
        let event = call.get(event)?;
        ensure!(event.command_type == CL_COMMAND_USER, CL_INVALID_EVENT, "the event is no user event");
        ensure!(new_status <= CL_COMPLETE, CL_INVALID_VALUE, "status {new_status} is neither CL_COMPLETE nor negative");
        event.end_by_user(new_status)
    })
}

pub unsafe extern "C" fn clWaitForEvents(count: cl_uint, events: WaitList) -> cl_int {
    // SAFETY: the API's contract.
    let events = unsafe { List::new(count, events) };
    status("clWaitForEvents", |call| {
        let handles = events.required("event_list")?;
        let first = call.get(handles[0])?;
        wait_for_all(&handles.iter().map(|&event| member(&first.context, event)).collect::<Result<Events>>()?)
    })
}

/// Waits for every event, even after one has failed.
fn wait_for_all(events: &[Arc<Event>]) -> Result {
    let failure = events.iter().map(|event| event.wait()).fold(Ok(()), Result::and);
    let Some(index) = events.iter().position(|event| event.status() < 0) else { return failure };
    let (status, cause) = (events[index].status(), failure.err().map(|error| format!(": {}", error.cause)));
    bail!(
        CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST,
        "event {index} ended with status {status}{}",
        cause.unwrap_or_default()
    )
}

pub extern "C" fn clSetEventCallback(
    event: Handle<Event>,
    trigger: cl_int,
    callback: Option<extern "C" fn(Handle<Event>, cl_int, UserData)>,
    data: UserData,
) -> cl_int {
    status("clSetEventCallback", |call| {
        let (object, callback) = (call.get(event)?, required(callback, "pfn_notify")?);
        let is_valid = matches!(trigger, CL_SUBMITTED | CL_RUNNING | CL_COMPLETE);
        ensure!(is_valid, CL_INVALID_VALUE, "status {trigger} is none of CL_SUBMITTED, CL_RUNNING and CL_COMPLETE");
        object.add_callback(trigger, Box::new(move |status| callback(event, status, data)));
        Ok(())
    })
}

impl Query for Event {
    fn query(&self, name: cl_event_info) -> Result<Info> {
        Ok(match name {
            CL_EVENT_COMMAND_QUEUE => Info::handle(self.queue.as_ref()),
            CL_EVENT_CONTEXT => Info::handle(&self.context),
            CL_EVENT_COMMAND_TYPE => Info::of(self.command_type),
            CL_EVENT_COMMAND_EXECUTION_STATUS => Info::of(self.poll()),
            CL_EVENT_REFERENCE_COUNT => Info::of(self.reference_count()),
            _ => return Err(unknown(name)),
        })
    }
}

pub unsafe extern "C" fn clGetEventProfilingInfo(
    event: Handle<Event>,
    name: cl_profiling_info,
    capacity: usize,
    place: *mut c_void,
    size: Out<usize>,
) -> cl_int {
    // SAFETY: the API's contract.
    let reply = unsafe { Reply::new(capacity, place, size) };
    reply.answer("clGetEventProfilingInfo", |call| query_time(&*call.get(event)?, name))
}

fn query_time(event: &Event, name: cl_profiling_info) -> Result<Info> {
    let reached = match name {
        CL_PROFILING_COMMAND_QUEUED => CL_QUEUED,
        CL_PROFILING_COMMAND_SUBMIT => CL_SUBMITTED,
        CL_PROFILING_COMMAND_START => CL_RUNNING,
        CL_PROFILING_COMMAND_END | CL_PROFILING_COMMAND_COMPLETE => CL_COMPLETE,
        _ => return Err(unknown(name)),
    };
    let cause = "only a complete command of a queue with CL_QUEUE_PROFILING_ENABLE has times";
    event.time_of(reached).map(Info::of).ok_or_else(|| error!(CL_PROFILING_INFO_NOT_AVAILABLE, "{cause}"))
}
