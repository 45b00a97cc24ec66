//! Gathers text into large batches of whole lines, for standard output or a `cl_arm_printf` callback.

use std::ffi::{c_char, c_void};

use super::stdout::{Stdout, whole_lines};

/// Text is handed on in pieces of about this size.
pub const BATCH_BYTES: usize = 64 << 10;

/// A context's `CL_PRINTF_CALLBACK_ARM`, and its user data.
#[derive(Clone, Copy)]
pub struct Callback {
    pub function: unsafe extern "C" fn(text: *const c_char, length: usize, complete: usize, user_data: *mut c_void),
    pub user_data: usize,
}

pub struct Writer {
    callback: Option<Callback>,
    /// Opened at the first write, so that a launch that prints nothing makes no system call.
    stdout: Option<Stdout>,
    pending: Vec<u8>,
}

impl Writer {
    pub fn new(callback: Option<Callback>) -> Self {
        Writer { callback, stdout: None, pending: Vec::new() }
    }

    /// Always holds some of the text back, so that the call that `flush` marks as complete is not empty.
    pub fn write(&mut self, text: &[u8]) {
        for piece in text.chunks(BATCH_BYTES) {
            if self.pending.len() >= BATCH_BYTES {
                self.deliver(whole_lines(&self.pending).len(), false);
            }
            self.pending.extend_from_slice(piece);
        }
    }

    pub fn flush(&mut self) {
        if !self.pending.is_empty() {
            self.deliver(self.pending.len(), true);
        }
    }

    fn deliver(&mut self, length: usize, complete: bool) {
        if let Some(Callback { function, user_data }) = self.callback {
            // Callbacks often take the text for a C string.
            self.pending.insert(length, 0);
            // SAFETY: the application gave this function and data for this use, and `length` bytes are readable.
            unsafe { function(self.pending.as_ptr().cast(), length, complete.into(), user_data as *mut c_void) };
            self.pending.drain(..=length);
        } else {
            self.stdout.get_or_insert_with(Stdout::open).write(&self.pending[..length]);
            self.pending.drain(..length);
        }
    }
}
