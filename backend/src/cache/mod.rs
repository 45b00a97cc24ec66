//! The disk cache: one file for each entry, in a folder that is private to the user.
//!
//! An entry is written under a temporary name and renamed, so readers see all of it or none. Nothing is synced: an
//! entry that a crash leaves damaged fails its checksum and is a miss. Every other failure is a miss too.

mod key;
mod ledger;

use std::ffi::OsStr;
use std::fs::{self, DirBuilder, File, Metadata, OpenOptions, Permissions};
use std::hash::{BuildHasher, RandomState};
use std::io::{self, ErrorKind, Read, Write};
use std::os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};
use std::{env, process};

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::binary::{self, Container, Tag};
pub use key::{Key, KeyBuilder, build_id};

const DEFAULT_LIMIT_MIB: u64 = 512;
/// Eviction goes by modification time, which a hit renews when it is older than this.
const RENEW_AFTER: Duration = Duration::from_secs(3600);
const KEY: Tag = *b"CKEY";
const VALUE: Tag = *b"CVAL";

#[derive(Clone, Debug)]
pub struct Cache {
    folder: PathBuf,
    limit: u64,
}

impl Cache {
    /// A cache of at most `limit` bytes. The first `put` makes the folder.
    pub fn new(folder: impl Into<PathBuf>, limit: u64) -> Cache {
        Cache { folder: folder.into(), limit }
    }

    /// The user's cache, unless `CRULLER_CACHE` turns it off or there is no home for it.
    pub fn from_env() -> Option<Cache> {
        if env::var("CRULLER_CACHE").is_ok_and(|value| value.eq_ignore_ascii_case("off") || value == "0") {
            return None;
        }
        Cache::of_user()
    }

    /// The user's cache, even where it is turned off.
    pub fn of_user() -> Option<Cache> {
        let absolute = |name| env::var_os(name).map(PathBuf::from).filter(|path| path.is_absolute());
        let base = absolute("XDG_CACHE_HOME").or_else(|| Some(absolute("HOME")?.join(".cache")))?;
        let mib = env::var("CRULLER_CACHE_SIZE").ok().and_then(|text| text.parse().ok()).unwrap_or(DEFAULT_LIMIT_MIB);
        Some(Cache::new(base.join("cruller"), mib.saturating_mul(1 << 20)))
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }

    pub fn get(&self, key: &Key) -> Option<Vec<u8>> {
        let mut file = open_options().read(true).open(self.folder.join(key.to_string())).ok()?;
        let metadata = file.metadata().ok()?;
        // Entries hold machine code, so one that another user could have written is never trusted.
        if !metadata.is_file() || !is_ours(&metadata) || metadata.mode() & 0o022 != 0 || metadata.len() > self.limit {
            return None;
        }
        let mut bytes = vec![0; metadata.len() as usize];
        file.read_exact(&mut bytes).ok()?;
        let entry = Container::parse(&bytes).ok().filter(|entry| entry.section(KEY) == Some(key.as_ref()))?;
        if metadata.modified().ok()?.elapsed().is_ok_and(|age| age > RENEW_AFTER) {
            _ = file.set_modified(SystemTime::now());
        }
        entry.section(VALUE).map(<[u8]>::to_vec)
    }

    /// Stores an entry if it can: a read-only or full disk only costs the next build its time.
    pub fn put(&self, key: &Key, value: &[u8]) {
        _ = self.store(key, &binary::write(&[(KEY, key.as_ref()), (VALUE, value)]));
    }

    /// Reads an entry that `put_value` wrote.
    pub fn get_value<T: DeserializeOwned>(&self, key: &Key) -> Option<T> {
        postcard::from_bytes(&self.get(key)?).ok()
    }

    /// Stores plain data, in its serialised form.
    pub fn put_value(&self, key: &Key, value: &impl Serialize) {
        self.put(key, &postcard::to_allocvec(value).expect("plain data serialises"));
    }

    fn store(&self, key: &Key, entry: &[u8]) -> io::Result<()> {
        let size = entry.len() as u64;
        if size > self.limit / 2 || !may_write_file_of(size.max(ledger::longest(self.limit))) {
            return Err(ErrorKind::FileTooLarge.into());
        }
        self.make_private_folder()?;
        ledger::make_room(&self.folder, size, self.limit)?;
        self.write_whole(key, entry, &self.folder.join(key.to_string()))
    }

    /// Keeps a source text under this name, in a folder of its own, for debuggers. It is never evicted.
    pub fn keep_source(&self, name: &OsStr, text: &str) -> io::Result<PathBuf> {
        let key = Key::of(text.as_bytes());
        let folder = self.folder.join("source").join(key.to_string());
        if !may_write_file_of(text.len() as u64) {
            return Err(ErrorKind::FileTooLarge.into());
        }
        self.make_private_folder()?;
        fs::create_dir_all(&folder)?;
        self.write_whole(&key, text.as_bytes(), &folder.join(name)).map(|()| folder.join(name))
    }

    fn write_whole(&self, key: &Key, bytes: &[u8], path: &Path) -> io::Result<()> {
        // A forked child inherits the random state, and processes in different containers can share an id.
        let temporary = self.folder.join(format!("{key}.{:x}", RandomState::new().hash_one(process::id())));
        let mut file = open_options().write(true).create_new(true).open(&temporary)?;
        let stored = file.write_all(bytes).and_then(|()| fs::rename(&temporary, path));
        stored.inspect_err(|_| _ = fs::remove_file(&temporary))
    }

    fn make_private_folder(&self) -> io::Result<()> {
        let metadata = fs::metadata(&self.folder).or_else(|_| {
            DirBuilder::new().recursive(true).mode(0o700).create(&self.folder)?;
            fs::metadata(&self.folder)
        })?;
        if !metadata.is_dir() || !is_ours(&metadata) {
            return Err(ErrorKind::PermissionDenied.into());
        }
        if metadata.mode() & 0o077 != 0 {
            fs::set_permissions(&self.folder, Permissions::from_mode(metadata.mode() & 0o700))?;
        }
        Ok(())
    }
}

/// Makes private files, follows no link, and does not wait on a FIFO that stands where a file should.
fn open_options() -> OpenOptions {
    let mut options = File::options();
    options.mode(0o600).custom_flags(libc::O_NOFOLLOW | libc::O_NONBLOCK);
    options
}

fn is_ours(metadata: &Metadata) -> bool {
    // SAFETY: `geteuid` has no preconditions.
    metadata.uid() == unsafe { libc::geteuid() }
}

/// A write past the process's file size limit would kill the host with `SIGXFSZ`.
fn may_write_file_of(size: u64) -> bool {
    let mut limit = libc::rlimit { rlim_cur: 0, rlim_max: 0 };
    // SAFETY: `limit` is a valid place for the answer.
    unsafe { libc::getrlimit(libc::RLIMIT_FSIZE, &mut limit) == 0 && size <= limit.rlim_cur }
}
