//! Events: the status of a command, or of something that the application does.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicI32, AtomicU64, Ordering};

use cruller_sync::Mutex;
use opencl_sys::*;
use smallvec::SmallVec;

use super::command::{Command, Stream};
use super::queue::Queue;
use crate::core::setup::context::Context;
use crate::core::setup::device::Device;
use crate::device::channel::Fence;
use crate::handle::{Slot, object};
use crate::plain::error::{Result, ensure};
use crate::process::now;
use crate::schedule::callbacks;
use crate::schedule::stream::{self, Event as _};

pub struct Event {
    slot: Slot<Event>,
    /// `None` for a user event.
    pub queue: Option<Arc<Queue>>,
    pub command_type: cl_command_type,
    stream: Arc<Stream>,
    ticket: AtomicU64,
    /// It only decreases, and is final once it is `CL_COMPLETE` or negative. Changed only under the lock of
    /// `listeners`.
    status: AtomicI32,
    /// When each status was reached, by status, if the queue profiles.
    times: Option<[AtomicU64; 4]>,
    listeners: Mutex<Listeners>,
    pub context: Arc<Context>,
}

object!(Event, "event", CL_INVALID_EVENT);

#[derive(Default)]
struct Listeners {
    streams: SmallVec<[Arc<Stream>; 1]>,
    callbacks: Vec<Callback>,
    /// While the command is in a channel.
    fence: Option<Arc<dyn Fence>>,
}

struct Callback {
    trigger: cl_int,
    /// The callback may use the event's handle after the application has released it.
    _event: Arc<Event>,
    function: Box<dyn FnOnce(cl_int) + Send>,
}

impl Callback {
    fn call(self, status: cl_int) {
        (self.function)(if status < 0 { status } else { self.trigger });
    }
}

impl stream::Event<Command> for Event {
    fn place(&self) -> (&Arc<Stream>, u64) {
        (&self.stream, self.ticket.load(Ordering::Relaxed))
    }

    fn set_ticket(&self, ticket: u64) {
        self.ticket.store(ticket, Ordering::Relaxed);
    }

    fn advance(&self, status: cl_int) {
        self.advance_timed(status, None);
    }
}

impl Event {
    pub fn for_command(queue: &Arc<Queue>, stream: Arc<Stream>, command_type: cl_command_type) -> Arc<Self> {
        let times = queue.has(CL_QUEUE_PROFILING_ENABLE).then(|| [now(); 4].map(AtomicU64::new));
        let event = Self::new(Arc::clone(&queue.context), stream, command_type, CL_QUEUED);
        Arc::new(Self { queue: Some(Arc::clone(queue)), times, ..event })
    }

    pub fn for_user(context: Arc<Context>) -> Arc<Self> {
        Arc::new(Self::new(context, Arc::default(), CL_COMMAND_USER, CL_SUBMITTED))
    }

    fn new(context: Arc<Context>, stream: Arc<Stream>, command_type: cl_command_type, status: cl_int) -> Self {
        Self {
            slot: Slot::default(),
            queue: None,
            command_type,
            stream,
            ticket: AtomicU64::new(1),
            status: AtomicI32::new(status),
            times: None,
            listeners: Mutex::default(),
            context,
        }
    }

    pub fn status(&self) -> cl_int {
        self.status.load(Ordering::Acquire)
    }

    /// The status. If the command is still queued, this also wakes a worker, because the application may be polling in
    /// a loop.
    pub fn poll(&self) -> cl_int {
        if self.status() == CL_QUEUED {
            self.stream.wake();
        }
        self.status()
    }

    pub fn has_ended(&self) -> bool {
        self.status() <= CL_COMPLETE
    }

    /// When `status` was reached. Known only for a complete command of a queue that profiles.
    pub fn time_of(&self, status: cl_int) -> Option<u64> {
        let times = self.times.as_ref().filter(|_| self.status() == CL_COMPLETE)?;
        Some(times[status as usize].load(Ordering::Relaxed))
    }

    pub fn wait(&self) -> Result {
        let (stream, ticket) = self.place();
        stream.wait(ticket)
    }

    /// Has `stream` woken when the event ends. Returns false if it has ended already.
    pub fn wake_at_end(&self, stream: &Arc<Stream>) -> bool {
        let mut listeners = self.listeners.lock();
        let pending = !self.has_ended();
        if pending && !listeners.streams.last().is_some_and(|last| Arc::ptr_eq(last, stream)) {
            listeners.streams.push(Arc::clone(stream));
        }
        pending
    }

    /// What `device` can wait for in place of the event's end, if the command is in one of its channels.
    pub fn fence_on(&self, device: &Device) -> Option<Arc<dyn Fence>> {
        self.queue.as_ref().filter(|queue| *queue.device == *device)?;
        self.listeners.lock().fence.clone()
    }

    /// Notes that the command is in a channel, and wakes the streams that wait for it, whose commands may now follow.
    pub fn set_fence(&self, fence: &Arc<dyn Fence>) {
        let mut listeners = self.listeners.lock();
        listeners.fence = Some(Arc::clone(fence));
        let streams = listeners.streams.clone();
        drop(listeners);
        streams.iter().for_each(Stream::wake);
    }

    /// Has `function` called once the status is `trigger` or beyond: at once, if it is already.
    pub fn add_callback(self: &Arc<Self>, trigger: cl_int, function: Box<dyn FnOnce(cl_int) + Send>) {
        let callback = Callback { trigger, _event: Arc::clone(self), function };
        let mut listeners = self.listeners.lock();
        let status = self.status();
        if status <= trigger {
            drop(listeners);
            callback.call(status);
        } else {
            listeners.callbacks.push(callback);
            drop(listeners);
            self.poll();
        }
    }

    pub fn is_timed(&self) -> bool {
        self.times.is_some()
    }

    /// Moves a command's event on to `status`, with when the work started and ended if the device measured that.
    pub fn advance_timed(&self, status: cl_int, ran: Option<Range<u64>>) {
        for callback in self.change(status, ran).unwrap_or_default() {
            callbacks::post(Box::new(move || callback.call(status)));
        }
    }

    /// Ends a user event. Its callbacks run on this thread.
    pub fn end_by_user(&self, status: cl_int) -> Result {
        let due = self.change(status, None);
        ensure!(due.is_some(), CL_INVALID_OPERATION, "the user event's status has been set before");
        self.stream.end_by_hand();
        due.into_iter().flatten().for_each(|callback| callback.call(status));
        Ok(())
    }

    /// Sets the status and gives the callbacks that are now due, or `None` if the event had ended.
    fn change(&self, status: cl_int, ran: Option<Range<u64>>) -> Option<Vec<Callback>> {
        let mut listeners = self.listeners.lock();
        if self.has_ended() {
            return None;
        }
        if let (Some(times), Ok(reached)) = (&self.times, usize::try_from(status)) {
            let time = now();
            times[reached..self.status() as usize].iter().for_each(|slot| slot.store(time, Ordering::Relaxed));
            if let Some(Range { start, end }) = ran {
                times[CL_RUNNING as usize].store(start, Ordering::Relaxed);
                times[CL_COMPLETE as usize].store(end, Ordering::Relaxed);
            }
        }
        self.status.store(status, Ordering::Release);
        let mut due: Vec<_> = listeners.callbacks.extract_if(.., |callback| status <= callback.trigger).collect();
        due.sort_by_key(|callback| -callback.trigger);
        let streams = if self.has_ended() { std::mem::take(&mut listeners.streams) } else { SmallVec::new() };
        let _fence = listeners.fence.take_if(|_| self.has_ended());
        drop(listeners);
        streams.iter().for_each(Stream::wake);
        Some(due)
    }
}
