//! The thread that calls event callbacks, in order.
//!
//! They cannot run where the command ended: that may be an application thread inside `clFinish`, which holds a lock
//! that the callback takes.

use std::collections::VecDeque;

use cruller_sync::{Condvar, Mutex};

use crate::process::{self, PerProcess};

type Callback = Box<dyn FnOnce() + Send>;

#[derive(Default)]
struct Mailbox {
    /// `None` until the thread has started.
    pending: Mutex<Option<VecDeque<Callback>>>,
    arrived: Condvar,
}

static MAILBOX: PerProcess<Mailbox> = PerProcess::new();

pub fn post(callback: Callback) {
    let mailbox = MAILBOX.get();
    let mut pending = mailbox.pending.lock();
    if pending.is_none() && process::spawn("cruller-events", || mailbox.serve()).is_err() {
        drop(pending);
        return callback();
    }
    pending.get_or_insert_default().push_back(callback);
    drop(pending);
    mailbox.arrived.notify_one();
}

impl Mailbox {
    fn serve(&self) {
        let mut pending = self.pending.lock();
        loop {
            pending = match pending.as_mut().and_then(VecDeque::pop_front) {
                Some(callback) => {
                    drop(pending);
                    callback();
                    self.pending.lock()
                }
                None => self.arrived.wait(pending),
            };
        }
    }
}
