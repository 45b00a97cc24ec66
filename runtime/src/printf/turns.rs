//! Whose turn it is to write, the text of chunks that ended before their turn, and the bound on their memory.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering};

use cruller_sync::{Condvar, Mutex};

/// What the chunks of one launch may hold before those that lack the turn wait.
const BUDGET_BYTES: usize = 64 << 20;

#[derive(Default)]
pub struct Turns {
    /// The first group whose text is not all written. It changes only under the lock.
    turn: AtomicU64,
    state: Mutex<State>,
    moved: Condvar,
}

#[derive(Default)]
struct State {
    /// By first group: the end of the chunk, and its text.
    early: BTreeMap<u64, (u64, Vec<u8>)>,
    held: usize,
}

impl Turns {
    pub fn is_at(&self, group: u64) -> bool {
        self.turn.load(Ordering::Acquire) == group
    }

    /// Counts memory of the chunk that starts at `group`, and waits until there is room for it or it has the turn.
    pub fn charge(&self, group: u64, bytes: usize) {
        let mut state = self.state.lock();
        state.held += bytes;
        drop(self.moved.wait_while(state, |state| state.held > BUDGET_BYTES && !self.is_at(group)));
    }

    /// Ends a chunk that was charged `charged` bytes. If it has the turn, this writes its text and that of the ended
    /// chunks after it.
    pub fn retire(&self, groups: Range<u64>, text: Vec<u8>, charged: usize, mut write: impl FnMut(&[u8])) {
        let mut state = self.state.lock();
        state.held = state.held - charged + text.capacity();
        state.early.insert(groups.start, (groups.end, text));
        // While one thread writes, `turn` names an entry that it has removed, so no other thread finds one to write.
        while let Some((end, text)) = state.early.remove(&self.turn.load(Ordering::Relaxed)) {
            if !text.is_empty() {
                drop(state);
                write(&text);
                state = self.state.lock();
            }
            state.held -= text.capacity();
            self.turn.store(end, Ordering::Release);
            self.moved.notify_all();
        }
    }
}
