//! Keeps the cache within its size, without reading the folder on each write.
//!
//! The ledger is a file whose length is the cache's size in blocks. A writer appends a byte for each block before
//! it writes, which is atomic between processes and errs on the high side when it is killed. The writer that takes the
//! ledger past the limit evicts the oldest entries and sets the length to the truth.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::Path;

use super::{Key, open_options};

const NAME: &str = "ledger";
const BLOCK: u64 = 4096;

/// The length that the ledger of a cache of `limit` bytes stays under.
pub fn longest(limit: u64) -> u64 {
    2 * limit.div_ceil(BLOCK)
}

/// Accounts for a new entry of `size` bytes, and evicts others if it would not fit.
pub fn make_room(folder: &Path, size: u64, limit: u64) -> io::Result<()> {
    let (blocks, limit) = (size.div_ceil(BLOCK), limit / BLOCK);
    let mut ledger = open_options().append(true).create(true).open(folder.join(NAME))?;
    let mut total = ledger.metadata()?.len();
    // The ledger stops growing at the limit. Otherwise writers that cannot evict would lengthen it without end.
    if total <= limit {
        ledger.write_all(&vec![0; blocks as usize])?;
        total = ledger.metadata()?.len();
    }
    // A new ledger knows nothing of the entries that are already there.
    if total > limit || total == blocks {
        if matches!(ledger.try_lock(), Err(fs::TryLockError::WouldBlock)) {
            // Another writer is evicting. It may be a stopped process, so do not wait for it.
            return if total > limit { Err(io::ErrorKind::StorageFull.into()) } else { Ok(()) };
        }
        let settled = settle(&ledger, folder, blocks, limit);
        // Closing is not enough: a child forked meanwhile would keep the lock.
        _ = ledger.unlock();
        settled?;
    }
    Ok(())
}

/// Evicts down to three quarters of the limit, so that the next scan is many writes away.
fn settle(ledger: &File, folder: &Path, new_blocks: u64, limit: u64) -> io::Result<()> {
    let before = ledger.metadata()?.len();
    let mut entries = Vec::new();
    for entry in fs::read_dir(folder)?.flatten().filter(|entry| is_entry(entry.file_name().as_encoded_bytes())) {
        if let Ok(metadata) = entry.metadata() {
            entries.push((metadata.modified()?, metadata.len().div_ceil(BLOCK), entry.path()));
        }
    }
    entries.sort_unstable();
    let mut total = new_blocks + entries.iter().map(|&(_, blocks, _)| blocks).sum::<u64>();
    for (_, blocks, path) in entries {
        if total > limit - limit / 4 && fs::remove_file(path).is_ok() {
            total -= blocks;
        }
    }
    let added_meanwhile = ledger.metadata()?.len().saturating_sub(before);
    ledger.set_len((total + added_meanwhile).min(limit))
}

/// True also for the temporary files that killed writers leave.
fn is_entry(name: &[u8]) -> bool {
    name.get(..2 * size_of::<Key>()).is_some_and(|key| key.iter().all(u8::is_ascii_hexdigit))
}
