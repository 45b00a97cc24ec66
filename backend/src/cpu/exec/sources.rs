//! Finds a file for each source of a program that is built with `-g`, as debuggers and profilers read only files.

use std::fs;
use std::path::{self, Path};
use std::sync::Arc;

use crate::cache::{Cache, Key};
use crate::unit::Unit;
use crate::unit::source::File;

/// Gives the Unit's sources their paths. Its code then holds those, so they become part of its key.
pub fn find_paths(unit: &mut Arc<Unit>, key: Option<&mut Key>) {
    let source = &mut Arc::make_mut(unit).source;
    source.paths = source.files.iter().map(path_of).collect();
    key.into_iter().for_each(|key| *key = Key::builder("debugged").value(&(*key, &source.paths)).finish());
}

/// The file of that name if it holds the text that was compiled, and otherwise a copy of the text.
fn path_of(File { name, text }: &File) -> String {
    let own = path::absolute(name).unwrap_or_else(|_| name.into());
    let has_length = || own.metadata().is_ok_and(|file| file.is_file() && file.len() == text.len() as u64);
    let is_right = text.is_empty() || has_length() && fs::read(&own).is_ok_and(|found| found == text.as_bytes());
    let copy = || Cache::of_user()?.keep_source(Path::new(name).file_name()?, text).ok();
    let path = if is_right { own } else { copy().unwrap_or(own) };
    path.to_string_lossy().into_owned()
}
