//! `CRULLER_TRACE`: a timeline in Chrome's trace event format, which Perfetto opens.
//!
//! Each event is written at once, over the end of the list and with a new end. So the file is whole JSON however the
//! process ends.

use std::char::REPLACEMENT_CHARACTER;
use std::fmt::Display;
use std::fs::{File, TryLockError};
use std::io;
use std::os::unix::fs::{FileExt, OpenOptionsExt};
use std::path::Path;

use cruller_sync::Mutex;

use super::Span;
use crate::process::{PerProcess, tell};

const END: &str = "\n]\n";

#[derive(Default)]
enum Timeline {
    #[default]
    Unopened,
    /// The file, and where `END` lies in it.
    Open(File, u64),
    Failed,
}

pub fn add(path: &Path, span: &Span) {
    static TIMELINE: PerProcess<Mutex<Timeline>> = PerProcess::new();
    let event = event(span);
    let mut timeline = TIMELINE.get().lock();
    if let Err(error) = timeline.append(path, &event) {
        *timeline = Timeline::Failed;
        tell(&format!("cruller: CRULLER_TRACE: cannot write {}: {error}\n", path.display()));
    }
}

impl Timeline {
    fn append(&mut self, path: &Path, event: &str) -> io::Result<()> {
        if let Timeline::Unopened = self {
            *self = Timeline::Open(create(path)?, 0);
        }
        if let Timeline::Open(file, end) = self {
            let text = format!("{}\n{event}{END}", if *end == 0 { '[' } else { ',' });
            file.write_all_at(text.as_bytes(), *end)?;
            *end += (text.len() - END.len()) as u64;
        }
        Ok(())
    }
}

/// Processes that share the setting, such as MPI ranks, must not share the file. The later ones add their id to it.
fn create(path: &Path) -> io::Result<File> {
    // Without the flag, opening a pipe would wait for a reader.
    let file = File::options().write(true).create(true).truncate(false).custom_flags(libc::O_NONBLOCK).open(path)?;
    match file.try_lock() {
        Err(TryLockError::WouldBlock) => File::create(path.with_added_extension(std::process::id().to_string())),
        _ => file.set_len(0).map(|()| file),
    }
}

fn event(Span { activity, name, detail, time }: &Span) -> String {
    let microseconds = |nanoseconds: u64| format!("{}.{:03}", nanoseconds / 1000, nanoseconds % 1000);
    // SAFETY: the call has no precondition.
    let thread = unsafe { libc::syscall(libc::SYS_gettid) };
    format!(
        r#"{{"ph":"X","cat":"{}","name":{},"pid":{},"tid":{thread},"ts":{},"dur":{},"args":{{"detail":{}}}}}"#,
        activity.label(),
        json_string(name),
        std::process::id(),
        microseconds(time.start),
        microseconds(time.end - time.start),
        json_string(detail),
    )
}

/// All in ASCII and with no surrogates, because some versions of Perfetto's parser refuse anything else.
fn json_string(text: impl Display) -> String {
    let mut json = String::from('"');
    for character in text.to_string().chars() {
        match character {
            '"' | '\\' => json.extend(['\\', character]),
            ' '..='~' => json.push(character),
            _ => json += &format!("\\u{:04x}", u16::try_from(character).unwrap_or(REPLACEMENT_CHARACTER as u16)),
        }
    }
    json + "\""
}
