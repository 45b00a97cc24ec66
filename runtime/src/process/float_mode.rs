//! The floating-point mode that kernels and the runtime compute in, whatever the application's is.

use super::registers::{DEFAULT_MODE, EXCEPTION_FLAGS, FLUSH_TO_ZERO, read_float_state, write_float_state};

/// While this lives, the thread rounds to nearest, keeps denormals and traps on nothing. Then its own mode comes back,
/// with the exception flags as they were.
pub struct DefaultFloatMode {
    outer: u64,
}

impl DefaultFloatMode {
    pub fn enter() -> Self {
        Self::enter_with(0)
    }

    /// The same, except that results which would be denormal become zero.
    pub fn flushing() -> Self {
        Self::enter_with(FLUSH_TO_ZERO)
    }

    fn enter_with(more: u64) -> Self {
        let outer = read_float_state();
        change(outer, DEFAULT_MODE | more | outer & EXCEPTION_FLAGS);
        Self { outer }
    }
}

impl Drop for DefaultFloatMode {
    fn drop(&mut self) {
        change(read_float_state(), self.outer);
    }
}

/// Writes the state only if it must change, because that is slow.
fn change(current: u64, wanted: u64) {
    if current != wanted {
        // SAFETY: the value is the default mode, which Rust code assumes, the one that the caller came with, or one
        // under which only kernels compute.
        unsafe { write_float_state(wanted) };
    }
}
