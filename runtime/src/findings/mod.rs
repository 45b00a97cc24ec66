//! `CRULLER_CHECK`: which checks are on, and where their findings go.
//!
//! A finding is reported when its launch ends, since the application may not live much longer. Later ones of the same
//! check at the same line are only counted.

mod json;
mod text;

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};

use cruller_backend::Error;
use cruller_backend::cache::Key;
use cruller_backend::records::findings::{Checks, Finding};
use cruller_backend::unit::source::Source;
use cruller_sync::{LazyLock, Mutex};

use crate::process::{PerProcess, tell};

struct Settings {
    checks: Result<Checks, Error>,
    log: Option<PathBuf>,
    /// Gets a line for each finding too, from which `--check` learns of them.
    mark: Option<PathBuf>,
}

static SETTINGS: LazyLock<Settings> = LazyLock::new(|| {
    // The application may change its directory before the first finding.
    let path = |name| std::env::var_os(name).and_then(|path| std::path::absolute(path).ok());
    let checks = std::env::var_os("CRULLER_CHECK").unwrap_or_default().to_string_lossy().parse::<Checks>();
    let settings = Settings { checks, log: path("CRULLER_CHECK_LOG"), mark: path("CRULLER_CHECK_MARK") };
    if settings.checks.as_ref().is_ok_and(|checks| checks.any()) {
        settings.log.iter().for_each(|log| append(log, ""));
        // SAFETY: the library is never unloaded.
        unsafe { libc::atexit(sum_up) };
    }
    settings
});

/// A check, and the name and the number of a line. Programs often share a name, so the key tells their texts apart.
type Line = (&'static str, String, u32, [u8; 16]);

#[derive(Default)]
struct Total {
    times: u64,
    launches: u64,
}

static TOTALS: PerProcess<Mutex<BTreeMap<Line, Total>>> = PerProcess::new();

/// What `CRULLER_CHECK` says.
pub fn setting() -> Result<Checks, &'static Error> {
    SETTINGS.checks.as_ref().copied()
}

/// Those of the checks that a device can make.
pub fn checks_for(is_gpu: bool) -> Checks {
    let wanted = setting().unwrap_or_default();
    if is_gpu { Checks { bounds: wanted.bounds, ..Checks::default() } } else { wanted }
}

/// Says that something is not checked. It is no finding, and only the first such text is written.
pub fn warn_once(text: &str) {
    static HAS_WARNED: AtomicBool = AtomicBool::new(false);
    if !HAS_WARNED.swap(true, Ordering::Relaxed) {
        tell(&format!("cruller: warning: {text}\n"));
    }
}

/// Takes the findings of one launch.
pub fn report(source: &Source, kernel: &str, mut findings: Vec<Finding>) {
    findings.sort_by_key(|finding| (finding.side.loc.whole_line(), finding.check));
    findings.dedup_by(|next, first| {
        let is_same = next.check == first.check && next.side.loc.whole_line() == first.side.loc.whole_line();
        first.count += if is_same { next.count } else { 0 };
        is_same
    });
    for finding in findings {
        let loc = finding.side.loc;
        let text = source.files.get(loc.file as usize).map(|file| &file.text[..]).filter(|text| !text.is_empty());
        let line =
            (finding.check, source.file_name(loc).to_owned(), loc.line, Key::of(text.unwrap_or(kernel).as_bytes()).0);
        let is_new = {
            let mut totals = TOTALS.get().lock();
            let total = totals.entry(line).or_default();
            *total = Total { times: total.times + finding.count, launches: total.launches + 1 };
            total.launches == 1
        };
        if is_new {
            tell(&text::describe(source, kernel, &finding));
            let files = SETTINGS.log.iter().chain(&SETTINGS.mark);
            files.for_each(|path| append(path, &json::line(source, kernel, &finding)));
        }
    }
}

/// Each text goes to the file's end in one piece, so several processes may share it.
fn append(path: &Path, text: &str) {
    let write =
        || -> io::Result<()> { File::options().append(true).create(true).open(path)?.write_all(text.as_bytes()) };
    if let Err(error) = write() {
        tell(&format!("cruller: CRULLER_CHECK_LOG: cannot write {}: {error}\n", path.display()));
    }
}

/// Gives the counts that have grown since they were reported.
extern "C" fn sum_up() {
    let totals = TOTALS.get().lock();
    let row = |((check, file, line, _), Total { times, launches }): (&Line, &Total)| {
        format!("    {check} at {}:{line}: {times} times in {launches} launches\n", text::printable(file))
    };
    let rows = String::from_iter(totals.iter().filter(|(_, total)| total.launches > 1).map(row));
    if !rows.is_empty() {
        tell(&format!("Findings of Cruller's checks that recurred:\n{rows}"));
    }
}
