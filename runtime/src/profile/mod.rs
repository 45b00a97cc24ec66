//! Shows where an application's time goes: a summary at exit, a timeline, and kernels' names for `perf`.
//!
//! Each has its variable. With none set there is no `Profiler`, and a caller pays one test.

mod perf_map;
mod summary;
mod timeline;

use std::fmt::Display;
use std::ops::Range;
use std::path::PathBuf;

use cruller_backend::cpu::Observer;
use cruller_sync::LazyLock;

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
    timeline: Option<PathBuf>,
    maps_code: bool,
}

pub fn profiler() -> Option<&'static Profiler> {
    static PROFILER: LazyLock<Option<Profiler>> = LazyLock::new(|| {
        let is_on = |name| std::env::var_os(name).is_some_and(|value| value == "1");
        // The application may change its directory before the first span.
        let timeline = std::env::var_os("CRULLER_TRACE").and_then(|path| std::path::absolute(path).ok());
        let (summarises, maps_code) = (is_on("CRULLER_PROFILE"), is_on("CRULLER_PERF_MAP"));
        if summarises {
            summary::print_at_exit();
        }
        (summarises || maps_code || timeline.is_some()).then_some(Profiler { summarises, timeline, maps_code })
    });
    PROFILER.as_ref()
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
