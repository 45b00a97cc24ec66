//! Gathers text into large batches of whole lines, for standard output or a `cl_arm_printf` callback.

use super::stdout::{Stdout, whole_lines};

/// Text is handed on in pieces of about this size.
pub const BATCH_BYTES: usize = 64 << 10;

/// Takes text in place of standard output, and whether that is all the text for now.
pub type Callback = Box<dyn Fn(&[u8], bool) + Send + Sync>;

pub struct Writer<'a> {
    callback: Option<&'a Callback>,
    /// Opened at the first write, so that a launch that prints nothing makes no system call.
    stdout: Option<Stdout>,
    pending: Vec<u8>,
    /// Whether `pending` starts with a part of a line that the last tick left there.
    has_old_text: bool,
    /// Whether the callback's last call promised more text.
    is_incomplete: bool,
}

impl<'a> Writer<'a> {
    pub fn new(callback: Option<&'a Callback>) -> Self {
        Writer { callback, stdout: None, pending: Vec::new(), has_old_text: false, is_incomplete: false }
    }

    /// Always holds some of the text back, so that the call that `finish` marks as complete is seldom empty.
    pub fn write(&mut self, text: &[u8]) {
        for piece in text.chunks(BATCH_BYTES) {
            if self.pending.len() >= BATCH_BYTES {
                self.deliver(whole_lines(&self.pending).len(), false);
            }
            self.pending.extend_from_slice(piece);
        }
    }

    /// Delivers the whole lines, and a part of one if it has waited since the last tick.
    pub fn tick(&mut self) {
        let has_line = self.pending.contains(&b'\n');
        if has_line || self.has_old_text {
            self.deliver(whole_lines(&self.pending).len(), false);
        }
        self.has_old_text = !self.pending.is_empty();
    }

    /// Delivers all that is left.
    pub fn finish(&mut self) {
        if !self.pending.is_empty() || self.is_incomplete {
            self.deliver(self.pending.len(), true);
        }
    }

    fn deliver(&mut self, length: usize, complete: bool) {
        let text = &self.pending[..length];
        match self.callback {
            Some(callback) => callback(text, complete),
            None => self.stdout.get_or_insert_with(Stdout::open).write(text),
        }
        self.pending.drain(..length);
        (self.has_old_text, self.is_incomplete) = (false, !complete);
    }
}
