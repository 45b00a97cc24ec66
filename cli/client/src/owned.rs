//! Ownership of one reference to an OpenCL object of any type.

use opencl_sys::cl_int;
use std::ffi::c_void;

/// One reference to an OpenCL object, released on drop.
pub struct Owned {
    handle: *mut c_void,
    release: unsafe fn(*mut c_void) -> cl_int,
}

// SAFETY: OpenCL objects may be used from any thread. `Kernel`, the exception, takes `&mut self` to be changed.
unsafe impl Send for Owned {}
// SAFETY: as for `Send`.
unsafe impl Sync for Owned {}

impl Owned {
    /// # Safety
    /// `handle` must be a reference that the caller owns and that `release` gives up.
    pub unsafe fn new(handle: *mut c_void, release: unsafe fn(*mut c_void) -> cl_int) -> Self {
        Self { handle, release }
    }

    pub fn raw(&self) -> *mut c_void {
        self.handle
    }
}

impl Drop for Owned {
    fn drop(&mut self) {
        // SAFETY: this value owns the reference.
        unsafe { (self.release)(self.handle) };
    }
}

/// Creates an object as `try_create!` does, and gives it as an `Owned` that `$release` releases. Unsafe, as the C
/// functions are.
#[macro_export]
macro_rules! try_own {
    ($name:ident($($argument:expr),* $(,)?), $release:ident) => {
        $crate::try_create!($name($($argument),*))
            .map(|handle| $crate::Owned::new(handle, |handle| $crate::raw_call!($release(handle))))
    };
}
