//! Collects the cases, prepares the process and runs them in shuffled order.
//!
//! docs/testing.md lists the `UTESTS_*` variables that steer a run.

use crate::{Child, child, configurations};
use libtest_mimic::{Arguments, Completion, Trial};
use std::env;
use std::panic::{self, UnwindSafe};
use std::path::PathBuf;
use std::process::{Command, ExitCode};
use tempfile::TempDir;

const SEED_VARIABLE: &str = "UTESTS_SEED";
/// The folder that the first process of a run makes for all of them, and removes at its end.
const ROOT_VARIABLE: &str = "UTESTS_ROOT";
/// A case that takes this long is taken to hang, and ends the process with `SIGALRM`.
const TIME_LIMIT_SECONDS: u32 = 600;

/// In which configurations a case runs.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Scope {
    /// At every SIMD width, optimisation level and instruction set.
    Everywhere,
    /// Only with the settings that the run was started with.
    Once,
}

pub struct Case {
    pub path: &'static str,
    pub scope: Scope,
    /// Unsafe if it calls the C API directly, as `api.rs` describes.
    pub run: unsafe fn(),
}

inventory::collect!(Case);

impl Case {
    /// The module path below the test crate, and the function's name.
    pub(crate) fn name(&self) -> &'static str {
        self.path.split_once("::").map_or(self.path, |(_, name)| name)
    }
}

/// Registers functions as cases. `cases![a, b]` run in every configuration; `cases![once: c, d]` is for those that do
/// not depend on the generated code, or that are slow.
#[macro_export]
macro_rules! cases {
    (once: $($name:ident),* $(,)?) => { $crate::cases!(@Once $($name)*); };
    ($($name:ident),* $(,)?) => { $crate::cases!(@Everywhere $($name)*); };
    (@$scope:ident $($name:ident)*) => {
        $($crate::inventory::submit!($crate::Case {
            path: concat!(module_path!(), "::", stringify!($name)),
            scope: $crate::Scope::$scope,
            run: $name,
        });)*
    };
}

struct Skipped(String);

/// Ends the case, and reports it as skipped rather than passed.
pub fn skip(reason: &str) -> ! {
    panic::resume_unwind(Box::new(Skipped(reason.to_owned())))
}

/// The seed of this run.
pub fn seed() -> u64 {
    env::var(SEED_VARIABLE).ok().and_then(|seed| seed.parse().ok()).expect("UTESTS_SEED must be a number")
}

/// The seeds that `FIRST..END`, or one number, names.
pub fn seed_range(text: &str) -> std::ops::Range<u64> {
    let number = |text: &str| text.parse::<u64>().expect("seeds are given as FIRST..END, or as one number");
    text.split_once("..").map_or_else(|| number(text)..number(text) + 1, |(first, end)| number(first)..number(end))
}

/// The driver under test.
pub fn library_path() -> PathBuf {
    let built = || env::current_exe().unwrap().with_file_name("libcruller.so");
    env::var_os("UTESTS_LIBRARY").map_or_else(built, PathBuf::from)
}

/// An empty folder, removed on drop.
pub fn scratch_dir() -> TempDir {
    tempfile::tempdir_in(env::var_os(ROOT_VARIABLE).unwrap()).unwrap()
}

/// A new named pipe in `folder`. Opening one waits for its other end.
pub fn named_pipe(folder: &TempDir) -> PathBuf {
    let path = folder.path().join("pipe");
    Child::of(Command::new("mkfifo")).with(|mkfifo| mkfifo.arg(&path)).run();
    path
}

/// The test binary's `main`.
pub fn main() -> ExitCode {
    if let Some(function) = child::requested_function() {
        let Err(payload) = panic::catch_unwind(|| with_time_limit(function)) else { return ExitCode::SUCCESS };
        let skipped = payload.downcast::<Skipped>().unwrap_or_else(|payload| panic::resume_unwind(payload));
        eprint!("{}", skipped.0);
        return child::SKIPPED.into();
    }
    let _root = env::var_os(ROOT_VARIABLE).is_none().then(prepare_environment);

    let arguments = Arguments::from_args();
    if !arguments.list {
        println!("{SEED_VARIABLE}={}", seed());
    }

    let mut cases: Vec<&Case> = inventory::iter::<Case>().filter(|case| configurations::includes(case)).collect();
    cases.sort_by_key(|case| case.path);
    fastrand::Rng::with_seed(seed()).shuffle(&mut cases);
    let trials = cases.iter().map(|&case| trial(case.name(), || with_time_limit(case.run))).collect();
    // Cases take over standard output and the working directory, which belong to the whole process. Configurations
    // have processes of their own, and so can share the cores.
    let first = libtest_mimic::run(&Arguments { test_threads: Some(1), ..arguments.clone() }, trials);
    let mut configurations = configurations::trials();
    configurations.retain(|trial| !arguments.is_filtered_out(trial));
    if first.has_failed() || configurations.is_empty() {
        return first.exit_code();
    }
    libtest_mimic::run(&arguments, configurations).exit_code()
}

/// Points the loader at the driver under test, and keeps the run away from the user's disk cache.
fn prepare_environment() -> TempDir {
    let root = tempfile::Builder::new().prefix("cruller-utests-").tempdir().unwrap();
    // SAFETY: `main` has started no thread yet.
    unsafe {
        cruller_client::loader::select(library_path());
        env::set_var(ROOT_VARIABLE, root.path());
        env::set_var("XDG_CACHE_HOME", root.path());
        if env::var_os(SEED_VARIABLE).is_none() {
            env::set_var(SEED_VARIABLE, fastrand::u32(..).to_string());
        }
    }
    root
}

pub(crate) fn trial(name: &str, run: impl FnOnce() + Send + UnwindSafe + 'static) -> Trial {
    Trial::ignorable_test(name, || match panic::catch_unwind(run).map_err(|payload| payload.downcast::<Skipped>()) {
        Ok(()) => Ok(Completion::Completed),
        Err(Ok(skipped)) => Ok(Completion::ignored_with(skipped.0)),
        Err(Err(payload)) => panic::resume_unwind(payload),
    })
}

/// Gives the running case this long from now, in place of the usual limit. Zero lifts the limit.
pub fn set_time_limit(seconds: u32) {
    // SAFETY: `alarm` has no preconditions.
    unsafe { libc::alarm(seconds) };
}

fn with_time_limit(run: unsafe fn()) {
    struct Lift;
    impl Drop for Lift {
        fn drop(&mut self) {
            set_time_limit(0);
        }
    }
    let _lift = Lift;
    set_time_limit(TIME_LIMIT_SECONDS);
    // SAFETY: a case asks nothing of its caller, and keeps the rules of `api.rs` itself.
    unsafe { run() };
}
