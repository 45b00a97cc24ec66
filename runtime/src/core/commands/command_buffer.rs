//! Command buffers: commands that are recorded once, and launches among them that can be changed afterwards.
//!
//! Each enqueue takes the `Replay` of that moment, which never changes. So an update or a release does not disturb a run
//! that has been enqueued, and runs may overlap.

use std::sync::{Arc, Weak};

use cruller_sync::Mutex;
use opencl_sys::*;

use super::queue::Queue;
use super::replay::{Replay, Step};
use super::work::Work;
use crate::core::code::kernel::Kernel;
use crate::core::code::launch::Launch;
use crate::core::code::recipe::Sizes;
use crate::handle::{Handle, Slot, object};
use crate::plain::error::{Result, ensure, error};

pub struct CommandBuffer {
    slot: Slot<CommandBuffer>,
    /// The list that it was created with, if any.
    pub properties: Vec<cl_command_buffer_properties_khr>,
    pub flags: cl_command_buffer_flags_khr,
    pub asserts: cl_mutable_dispatch_asserts_khr,
    state: Mutex<State>,
    pub queue: Arc<Queue>,
}

object!(CommandBuffer, "command buffer", CL_INVALID_COMMAND_BUFFER_KHR);

/// Dropping a step may call the application's destructors, so none is dropped under the lock.
#[derive(Default)]
struct State {
    commands: Vec<Recorded>,
    dispatches: Vec<Arc<Dispatch>>,
    is_finalized: bool,
    /// Made at the first enqueue after any change. With it is the size of the context's largest allocation then.
    replay: Option<(Arc<Replay>, usize)>,
}

pub struct Recorded {
    /// `None` for a launch whose arguments are not all set yet.
    step: Option<Arc<Step>>,
    setting: Option<Setting>,
    /// The size of the context's largest allocation, for which a launch was prepared.
    largest_svm: usize,
}

/// All that a recorded launch is made from.
#[derive(Clone)]
pub struct Setting {
    /// A copy that the application cannot reach, and that is not changed once it is recorded.
    pub kernel: Arc<Kernel>,
    pub sizes: Sizes,
    pub group_size: [u64; 3],
    pub may_be_unset: bool,
}

/// What the application holds for a recorded launch. It lives as long as its command buffer.
pub struct Dispatch {
    slot: Slot<Dispatch>,
    pub buffer: Weak<CommandBuffer>,
    /// Among the buffer's commands.
    pub index: usize,
    pub origin: DispatchOrigin,
}

object!(Dispatch, "mutable command", CL_INVALID_MUTABLE_COMMAND_KHR);

/// What a launch was recorded with.
pub struct DispatchOrigin {
    pub kernel: Arc<Kernel>,
    pub properties: Vec<cl_command_properties_khr>,
    pub updatable: cl_mutable_dispatch_fields_khr,
}

impl Recorded {
    pub fn transfer(queue: &Queue, work: Work) -> Self {
        Self { step: Some(Step::new(work, &queue.context, &queue.device)), setting: None, largest_svm: usize::MAX }
    }

    /// Checks and packs the arguments, and compiles what the launch needs.
    pub fn launch(queue: &Queue, setting: Setting) -> Result<Self> {
        let (Setting { kernel, sizes, group_size, may_be_unset }, largest_svm) =
            (&setting, queue.context.svm.largest());
        let step = match Launch::new(kernel, kernel.entry_on(&queue.device)?, *sizes, *group_size) {
            Err(error) if error.code == CL_INVALID_KERNEL_ARGS && *may_be_unset => None,
            launch => Some(Step::new(launch?.map_or(Work::Nothing, Work::Launch), &queue.context, &queue.device)),
        };
        Ok(Self { step, setting: Some(setting), largest_svm })
    }
}

impl CommandBuffer {
    pub fn new(
        queue: Arc<Queue>,
        properties: Vec<cl_command_buffer_properties_khr>,
        flags: cl_command_buffer_flags_khr,
        asserts: cl_mutable_dispatch_asserts_khr,
    ) -> Arc<Self> {
        Arc::new(Self { slot: Slot::default(), properties, flags, asserts, state: Mutex::default(), queue })
    }

    pub fn is_mutable(&self) -> bool {
        self.flags & CL_COMMAND_BUFFER_MUTABLE_KHR != 0
    }

    pub fn status(&self) -> cl_command_buffer_state_khr {
        let state = self.state.lock();
        match state.commands.iter().all(|command| command.step.is_some()) {
            _ if !state.is_finalized => CL_COMMAND_BUFFER_STATE_RECORDING_KHR,
            true => CL_COMMAND_BUFFER_STATE_EXECUTABLE_KHR,
            false => CL_COMMAND_BUFFER_STATE_FINALIZED_KHR,
        }
    }

    pub fn is_finalized(&self) -> bool {
        self.state.lock().is_finalized
    }

    /// How many commands there are so far. Fails if no more can be recorded.
    pub fn recorded(&self) -> Result<usize> {
        self.state.lock().recorded()
    }

    /// Gives the command's index.
    ///
    /// # Safety
    /// Its work must be safe to run, as `Work::run` says, whenever the command buffer is enqueued.
    pub unsafe fn record(&self, command: Recorded) -> Result<usize> {
        let mut state = self.state.lock();
        let index = state.recorded()?;
        state.commands.push(command);
        Ok(index)
    }

    /// A handle for the launch at `index`, which takes no reference.
    pub fn publish_dispatch(self: &Arc<Self>, index: usize, origin: DispatchOrigin) -> Result<Handle<Dispatch>> {
        let dispatch = Arc::new(Dispatch { slot: Slot::default(), buffer: Arc::downgrade(self), index, origin });
        self.state.lock().dispatches.push(Arc::clone(&dispatch));
        let handle = Handle::publish(dispatch);
        handle.release().map(|()| handle)
    }

    pub fn finalize(&self) -> Result {
        let mut state = self.state.lock();
        state.recorded()?;
        state.is_finalized = true;
        Ok(())
    }

    pub fn setting_of(&self, dispatch: &Dispatch) -> Setting {
        self.state.lock().commands[dispatch.index].setting.clone().expect("a dispatch stands for a launch")
    }

    /// Replaces commands by their indices, all at once.
    ///
    /// # Safety
    /// As for `record`.
    pub unsafe fn update(&self, mut changes: Vec<(usize, Recorded)>) {
        let mut state = self.state.lock();
        changes.iter_mut().for_each(|(index, command)| std::mem::swap(&mut state.commands[*index], command));
        let _outdated = state.replay.take();
        drop(state);
    }

    /// The work of one enqueue.
    pub fn replay(&self) -> Result<Arc<Replay>> {
        loop {
            let (largest_svm, mut state) = (self.queue.context.svm.largest(), self.state.lock());
            ensure!(state.is_finalized, CL_INVALID_OPERATION, "the command buffer has not been finalized");
            if let Some((replay, _)) = state.replay.as_ref().filter(|(_, served)| *served == largest_svm) {
                return Ok(Arc::clone(replay));
            }
            // A stored pointer may lead a launch into an allocation that is larger than any it was prepared for.
            let stale = state.commands.iter().enumerate().filter(|(_, command)| command.largest_svm < largest_svm);
            let stale = Vec::from_iter(stale.filter_map(|(index, command)| Some((index, command.setting.clone()?))));
            if stale.is_empty() {
                let replay = Replay::new(state.steps()?);
                state.replay = Some((Arc::clone(&replay), largest_svm));
                return Ok(replay);
            }
            drop(state);
            let fresh = stale.into_iter().map(|(index, setting)| Ok((index, Recorded::launch(&self.queue, setting)?)));
            // SAFETY: these do what the commands that they replace did.
            unsafe { self.update(fresh.collect::<Result<_>>()?) };
        }
    }
}

impl State {
    fn recorded(&self) -> Result<usize> {
        ensure!(!self.is_finalized, CL_INVALID_OPERATION, "the command buffer has been finalized");
        Ok(self.commands.len())
    }

    fn steps(&self) -> Result<Vec<Arc<Step>>> {
        let unset = |index| error!(CL_INVALID_OPERATION, "recorded command {index} has an argument that is not set");
        self.commands
            .iter()
            .enumerate()
            .map(|(index, command)| command.step.clone().ok_or_else(|| unset(index)))
            .collect()
    }
}
