//! Loads a kernel's code into this process, and cuts its launches into tasks for the runtime's threads.

mod data;
mod executable;
mod jit;
mod jitdump;
mod observer;
mod plan;
mod reference;
mod sampler;
mod selection;
mod slice;
mod sources;
mod store;
mod tallies;
mod target;

pub use executable::{Executable, MAX_GROUP_SIZE};
pub use observer::Observer;
pub use plan::{Plan, SCRATCH_ALIGN};
pub use selection::Selection;
pub use slice::Slice;
pub use target::Target;
