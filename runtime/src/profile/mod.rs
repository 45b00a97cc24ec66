//! Shows where an application's time goes: a summary and each kernel's lines at exit, a timeline, and kernels' names
//! for `perf`.
//!
//! Each has its variable. With none set there is no `Profiler`, and a caller pays one test.

mod debugger;
pub mod lines;
mod perf_map;
mod summary;
mod timeline;

use std::fmt::Display;
use std::ops::Range;
use std::path::PathBuf;
use std::sync::Arc;

use cruller_backend::cpu::Observer;
use cruller_backend::records::profile::{Table, Totals};
use cruller_backend::unit::source::Source;
use cruller_sync::{LazyLock, Mutex};

use crate::process::now;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Activity {
    /// `clBuildProgram`, `clCompileProgram` or `clLinkProgram`, for one device.
    Build,
    /// Making a device's code for one variant of a kernel.
    Compile,
    Kernel,
}

/// One stretch of an activity, in the nanoseconds of `now`.
pub struct Span<'a> {
    pub activity: Activity,
    pub name: &'a str,
    pub detail: &'a dyn Display,
    pub time: Range<u64>,
}

pub struct Profiler {
    summarises: bool,
    lists_lines: bool,
    /// Where the lines go, in place of standard error.
    page: Option<PathBuf>,
    timeline: Option<PathBuf>,
    maps_code: bool,
}

pub fn profiler() -> Option<&'static Profiler> {
    static PROFILER: LazyLock<Option<Profiler>> = LazyLock::new(|| {
        let is_on = |name| std::env::var_os(name).is_some_and(|value| value == "1");
        // The application may change its directory before the first span.
        let path = |name| std::env::var_os(name).and_then(|path| std::path::absolute(path).ok());
        let (timeline, page, maps_code) =
            (path("CRULLER_TRACE"), path("CRULLER_PROFILE_PAGE"), is_on("CRULLER_PERF_MAP"));
        let lists_lines = page.is_some() || std::env::var_os("CRULLER_PROFILE").is_some_and(|value| value == "lines");
        let summarises = lists_lines || is_on("CRULLER_PROFILE");
        if summarises {
            // SAFETY: the library is never unloaded.
            unsafe { libc::atexit(report) };
        }
        (summarises || maps_code || timeline.is_some()).then_some(Profiler {
            summarises,
            lists_lines,
            page,
            timeline,
            maps_code,
        })
    });
    PROFILER.as_ref()
}

/// Whether kernels get probes.
pub fn lists_lines() -> bool {
    profiler().is_some_and(|profiler| profiler.lists_lines)
}

extern "C" fn report() {
    summary::print();
    if let Some(profiler) = profiler().filter(|profiler| profiler.lists_lines) {
        lines::report(profiler.page.as_deref());
    }
}

impl Profiler {
    pub fn record(&self, span: Span) {
        if self.summarises {
            summary::add(&span);
        }
        if let Some(path) = &self.timeline {
            timeline::add(path, &span);
        }
    }
}

impl Observer for Profiler {
    fn compiled(&self, kernel: &str, variant: &dyn Display, nanoseconds: u64) {
        let end = now();
        self.record(Span { activity: Activity::Compile, name: kernel, detail: variant, time: end - nanoseconds..end });
    }

    fn loaded(&self, kernel: &str, variant: &dyn Display, code: Range<u64>) {
        if self.maps_code {
            perf_map::add(&format!("{kernel} ({variant})"), code);
        }
    }

    fn serves_perf(&self) -> bool {
        self.maps_code
    }

    fn sampled(
        &self,
        kernel: &str,
        variant: &dyn Display,
        width: u32,
        table: &Table,
        source: &Source,
    ) -> Arc<Mutex<Totals>> {
        lines::watch(kernel, format!("CPU, {variant}"), width, table, source)
    }
}

impl Activity {
    fn label(self) -> &'static str {
        match self {
            Activity::Build => "build",
            Activity::Compile => "compile",
            Activity::Kernel => "kernel",
        }
    }
}
