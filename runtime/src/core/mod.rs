//! The objects behind the handles. Their methods trust what `api` has checked.

use cruller_sync::Mutex;

pub mod command;
pub mod constants;
pub mod context;
pub mod event;
pub mod format;
pub mod image;
pub mod kernel;
pub mod launch;
pub mod memory;
pub mod platform;
pub mod program;
pub mod queue;
pub mod region;
pub mod sampler;
pub mod storage;
pub mod svm;

/// The application's destructor callbacks for one object. They run when this is dropped, the last one first.
#[derive(Default)]
pub struct Destructors(Mutex<Vec<Box<dyn FnOnce() + Send>>>);

impl Destructors {
    pub fn push(&self, callback: impl FnOnce() + Send + 'static) {
        self.0.lock().push(Box::new(callback));
    }
}

impl Drop for Destructors {
    fn drop(&mut self) {
        self.0.get_mut().drain(..).rev().for_each(|callback| callback());
    }
}
