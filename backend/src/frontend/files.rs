//! The files that clang sees: the built-in header, the application's embedded headers, and the disk.
//!
//! Every look at the disk is recorded, found or not, so that a cached build can tell when it is out of date.

use std::borrow::Cow;
use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Component, Path, PathBuf};

use cruller_llvm::clang::Entry;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::source;
use crate::Error;
use crate::cache::Key;
use crate::limits::SOURCE_BYTES;

/// The folder that embedded headers appear in.
pub const EMBEDDED: &str = "/<embedded>";
/// What every source starts with.
pub const PRELUDE: &str = "/<built-in>";
/// What a source that calls Intel's sub-group functions needs as well.
pub const INTEL_PRELUDE: &str = "/<built-in sub-groups>";
const BUILT_IN: [(&str, &str); 2] =
    [(PRELUDE, cruller_llvm::clang::BASE_HEADER), (INTEL_PRELUDE, cruller_builtins::INTEL_SUBGROUPS_H)];

/// A header that the application holds in memory.
#[derive(Clone, Copy, Debug)]
pub struct Header<'a> {
    /// As `#include` names it.
    pub name: &'a [u8],
    pub source: &'a [u8],
}

#[derive(Clone)]
enum Found<'a> {
    Missing,
    Directory,
    File(Cow<'a, [u8]>),
    /// Why clang is told that the file is missing.
    Refused(Error),
}

/// What a path on disk held.
#[derive(PartialEq, Serialize, Deserialize)]
enum State {
    Missing,
    Directory,
    File(Key),
}

/// What a build read from outside its arguments.
#[derive(Default, Serialize, Deserialize)]
pub struct Inputs {
    paths: Vec<(Vec<u8>, State)>,
    reads_clock: bool,
}

impl Inputs {
    /// Whether the build would read the same today.
    pub fn are_unchanged(&self) -> bool {
        !self.reads_clock && self.paths.iter().all(|(path, state)| read(as_path(path)).1.state() == *state)
    }
}

#[derive(Default)]
pub struct Files<'a> {
    headers: &'a [Header<'a>],
    /// Each path that clang has asked for, with its identity.
    seen: FxHashMap<Vec<u8>, (u64, Found<'a>)>,
    inputs: Inputs,
}

impl<'a> Files<'a> {
    pub fn new(headers: &'a [Header<'a>]) -> Self {
        Files { headers, ..Files::default() }
    }

    pub fn into_inputs(self) -> Inputs {
        self.inputs
    }

    /// Looks for the macros that make each build differ.
    pub(super) fn note_text(&mut self, text: &[u8]) {
        let text = String::from_utf8_lossy(text);
        self.inputs.reads_clock |= text.contains("__TIME") || text.contains("__DATE__");
    }

    pub(super) fn refusals(&self) -> impl Iterator<Item = &Error> {
        self.seen.values().filter_map(|(_, found)| if let Found::Refused(why) = found { Some(why) } else { None })
    }

    pub(super) fn find(&mut self, path: &[u8]) -> Entry<'_> {
        if !self.seen.contains_key(path) {
            let found = self.look_up(as_path(path));
            self.seen.insert(path.to_vec(), found);
        }
        match self.seen[path] {
            (identity, Found::File(ref contents)) => Entry::File { identity, contents },
            (identity, Found::Directory) => Entry::Directory { identity },
            _ => Entry::Missing,
        }
    }

    fn look_up(&mut self, path: &Path) -> (u64, Found<'a>) {
        if let Some((name, text)) = BUILT_IN.into_iter().find(|(name, _)| path == Path::new(name)) {
            return (identity(name), Found::File(text.as_bytes().into()));
        }
        let (identity, found) = match path.strip_prefix(EMBEDDED) {
            Ok(name) => self.embedded(&normal(name)),
            // clang searches no folder for an absolute name.
            Err(_) => match path.is_absolute().then(|| self.embedded(&normal(path))) {
                None | Some((_, Found::Missing)) => self.on_disk(path),
                Some(embedded) => embedded,
            },
        };
        if let Found::File(text) = &found {
            self.note_text(text);
        }
        (identity, found)
    }

    fn on_disk(&mut self, path: &Path) -> (u64, Found<'a>) {
        let (identity, found) = read(path);
        self.inputs.paths.push((path.as_os_str().as_bytes().to_vec(), found.state()));
        (identity, found)
    }

    /// Of two headers with one name, the first counts.
    fn embedded(&self, name: &Path) -> (u64, Found<'a>) {
        let mut names = self.headers.iter().map(|header| (normal(as_path(header.name)), header.source));
        let found = match names.clone().find(|(own, _)| own == name && own.file_name().is_some()) {
            Some((_, text)) => source::clean(text).map_or_else(|cause| refuse(name, cause), Found::File),
            None if names.any(|(own, _)| own.starts_with(name)) => Found::Directory,
            None => Found::Missing,
        };
        (identity(name.as_os_str().as_bytes()), found)
    }
}

impl Found<'_> {
    fn state(&self) -> State {
        match self {
            Found::Missing | Found::Refused(_) => State::Missing,
            Found::Directory => State::Directory,
            Found::File(text) => State::File(Key::of(text)),
        }
    }
}

fn read(path: &Path) -> (u64, Found<'static>) {
    let Ok(metadata) = fs::metadata(path) else { return (0, Found::Missing) };
    let text = || {
        // A pipe or a device could keep the build waiting for ever.
        if !metadata.is_file() {
            return Err(Error::Invalid("is not a regular file".into()));
        }
        if metadata.len() > SOURCE_BYTES as u64 {
            return Err(source::too_large());
        }
        let bytes = fs::read(path).map_err(|error| Error::Invalid(format!("cannot be read: {error}")))?;
        Ok(source::clean(&bytes)?.into_owned().into())
    };
    let found =
        if metadata.is_dir() { Found::Directory } else { text().map_or_else(|cause| refuse(path, cause), Found::File) };
    (identity([metadata.dev(), metadata.ino()].map(u64::to_le_bytes).as_flattened()), found)
}

fn refuse(path: &Path, cause: Error) -> Found<'static> {
    Found::Refused(cause.reworded(|cause| format!("'{}' {cause}", path.display())))
}

fn identity(bytes: impl AsRef<[u8]>) -> u64 {
    u128::from_le_bytes(Key::of(bytes.as_ref()).0) as u64
}

fn as_path(bytes: &[u8]) -> &Path {
    Path::new(OsStr::from_bytes(bytes))
}

/// The path without `.`, and with each `..` that can be resolved by its text.
fn normal(path: &Path) -> PathBuf {
    let mut normal = PathBuf::new();
    for component in path.components() {
        match component {
            Component::CurDir => {}
            Component::ParentDir if normal.file_name().is_some() => _ = normal.pop(),
            other => normal.push(other),
        }
    }
    normal
}
