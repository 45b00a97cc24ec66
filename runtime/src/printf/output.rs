//! The output of one launch on the CPU.
//!
//! Each thread decodes the records of the groups that it runs. The chunk of groups that comes first has the turn,
//! and writes as it goes. Later chunks keep their text, and wait once they hold too much between them. The chunk with
//! the turn never waits for another, so chunks must be started in ascending order.

use std::ops::Range;
use std::sync::Arc;

use cruller_backend::records::printf::{Decoder, Mapping, Sink};
use cruller_sync::{Mutex, UninheritedMutex};

use super::chunk::{Backlog, Chunk, Destination};
use super::ticker::{Ticks, with_ticks};
use super::turns::Turns;
use super::writer::{Callback, Writer};

pub struct Output<'o, 'a> {
    destination: &'o Destination<'a>,
    ticks: &'o Ticks<'o>,
    /// Of the running chunks that have printed.
    backlogs: &'o Mutex<Vec<Arc<Backlog>>>,
    has_callback: bool,
}

impl Output<'_, '_> {
    /// Returns when `launch` has, and all its text is written.
    pub fn with<T>(decoder: Decoder, callback: Option<&Callback>, launch: impl FnOnce(&Output) -> T) -> T {
        let writer = UninheritedMutex::new(Writer::new(callback));
        let destination = &Destination { decoder, live: super::is_live(), turns: Turns::default(), writer };
        let backlogs = &Mutex::<Vec<Arc<Backlog>>>::default();
        let tick = || {
            let first = backlogs.lock().iter().find(|backlog| backlog.has_turn(destination)).cloned();
            first.inspect(|backlog| backlog.write_next_in_order(destination));
            // A thread that holds the lock is writing already.
            destination.writer.try_lock().iter_mut().for_each(|writer| writer.tick());
        };
        let result = with_ticks(&tick, |ticks| {
            launch(&Output { destination, ticks, backlogs, has_callback: callback.is_some() })
        });
        destination.writer.lock().finish();
        result
    }

    /// Whether a chunk may call the application.
    pub fn has_callback(&self) -> bool {
        self.has_callback
    }

    /// Gives `run` the sink for these work-groups. The chunks of a launch start at group 0, and leave no gap.
    /// `own_memory` holds their private and local memory.
    pub fn chunk(&self, groups: Range<u64>, own_memory: Mapping, run: impl FnOnce(&mut dyn Sink)) {
        let on_first_record = |backlog: &Arc<Backlog>| {
            self.backlogs.lock().push(Arc::clone(backlog));
            self.ticks.start();
        };
        let mut chunk = Chunk::new(self.destination, groups, own_memory, &on_first_record);
        run(&mut chunk);
        if let Some(own) = chunk.backlog_if_printed() {
            self.backlogs.lock().retain(|backlog| !Arc::ptr_eq(backlog, own));
        }
    }
}
