//! The frame around every entry point: it catches panics, turns errors into codes, and tells the application why.
//! It also shields the application's floating-point mode.

use std::sync::Arc;

use opencl_sys::*;

use super::pointers::Out;
use crate::core::code::kernel::Kernel;
use crate::core::code::program::Program;
use crate::core::commands::command_buffer::CommandBuffer;
use crate::core::commands::event::Event;
use crate::core::commands::queue::Queue;
use crate::core::data::memory::Memory;
use crate::core::data::sampler::Sampler;
use crate::core::setup::context::Context;
use crate::handle::{Handle, Object};
use crate::plain::error::{Error, Result, contain, ensure};
use crate::process::DefaultFloatMode;
use crate::process::log::log;

/// Where an entry point that returns an object puts its error code.
pub type Code<'a> = Out<'a, cl_int>;

/// One call of an entry point.
#[derive(Default)]
pub struct Call {
    /// The context of the first object that the call used, if it listens for errors.
    listener: Option<Arc<Context>>,
}

impl Call {
    pub fn get<T: InContext>(&mut self, handle: Handle<T>) -> Result<Arc<T>> {
        let object = handle.get()?;
        if self.listener.is_none() {
            self.listener = T::context(&object).filter(|context| context.settings.on_error.is_some()).cloned();
        }
        Ok(object)
    }

    #[cold]
    fn fail(&self, name: &str, error: &Error) -> cl_int {
        let message = log(name, error);
        self.listener.iter().for_each(|context| context.report(&message));
        error.code
    }
}

/// Runs an entry point that returns a code.
pub fn status(name: &str, body: impl FnOnce(&mut Call) -> Result) -> cl_int {
    let (mut call, _mode) = (Call::default(), DefaultFloatMode::enter());
    contain(|| body(&mut call)).map_or_else(|error| call.fail(name, &error), |()| CL_SUCCESS)
}

/// Runs an entry point that returns a value, which is null after an error.
pub fn value<T: Default>(name: &str, code: Code, body: impl FnOnce(&mut Call) -> Result<T>) -> T {
    let mut result = T::default();
    code.set(status(name, |call| body(call).map(|value| result = value)));
    result
}

/// Runs an entry point that returns a new object.
pub fn create<T: Object>(name: &str, code: Code, body: impl FnOnce(&mut Call) -> Result<Arc<T>>) -> Handle<T> {
    value(name, code, |call| body(call).map(Handle::publish))
}

/// An object with entry points of the usual three kinds.
pub trait InContext: Object {
    /// The names of its `clRetain`, `clRelease` and `clGetInfo`.
    const ENTRY_POINTS: [&'static str; 3];

    fn context(this: &Arc<Self>) -> Option<&Arc<Context>>;
}

macro_rules! in_context {
    ($($type:ty, $name:literal $($suffix:literal)?, |$this:pat_param| $context:expr;)*) => {
        $(impl InContext for $type {
            const ENTRY_POINTS: [&'static str; 3] = [
                concat!("clRetain", $name $(, $suffix)?),
                concat!("clRelease", $name $(, $suffix)?),
                concat!("clGet", $name, "Info" $(, $suffix)?),
            ];

            fn context($this: &Arc<Self>) -> Option<&Arc<Context>> {
                $context
            }
        })*
    };
}

in_context! {
    crate::core::setup::device::Device, "Device", |_| None;
    Context, "Context", |context| Some(context);
    Queue, "CommandQueue", |queue| Some(&queue.context);
    Memory, "MemObject", |memory| Some(&memory.context);
    Sampler, "Sampler", |sampler| Some(&sampler.context);
    Program, "Program", |program| Some(&program.context);
    Kernel, "Kernel", |kernel| Some(&kernel.program().context);
    CommandBuffer, "CommandBuffer" "KHR", |buffer| Some(&buffer.queue.context);
    Event, "Event", |event| Some(&event.context);
}

/// The object behind `handle`, which must belong to `context`.
pub fn member<T: InContext>(context: &Arc<Context>, handle: Handle<T>) -> Result<Arc<T>> {
    let object = handle.get()?;
    let belongs = T::context(&object).is_some_and(|own| Arc::ptr_eq(own, context));
    ensure!(belongs, CL_INVALID_CONTEXT, "the {} belongs to another context", T::NOUN);
    Ok(object)
}

pub extern "C" fn retain<T: InContext>(handle: Handle<T>) -> cl_int {
    status(T::ENTRY_POINTS[0], |_| handle.retain())
}

pub extern "C" fn release<T: InContext>(handle: Handle<T>) -> cl_int {
    status(T::ENTRY_POINTS[1], |_| handle.release())
}
