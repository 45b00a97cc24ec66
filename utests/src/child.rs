//! Runs a function in a fresh process: for other settings, for what happens at exit, and for what might crash.
//!
//! The child is this same executable. It learns which function to run from that function's distance to a fixed one,
//! which address space randomisation does not change.

use crate::output::contents;
use std::env;
use std::ffi::OsStr;
use std::process::{Command, ExitStatus, Stdio};

const FUNCTION_VARIABLE: &str = "UTESTS_CHILD_FUNCTION";
const EMULATOR_VARIABLE: &str = "UTESTS_EMULATOR";
/// The exit status of a child whose function was skipped. The reason is on its standard error.
pub(crate) const SKIPPED: u8 = 77;

/// Ends a case that an emulator cannot run.
pub fn native_only(reason: &str) {
    if env::var_os(EMULATOR_VARIABLE).is_some() {
        crate::skip(reason);
    }
}

pub struct Child {
    command: Command,
    stdout: Option<Stdio>,
}

/// How a child ended and what it wrote.
pub struct Exit {
    pub status: ExitStatus,
    pub stdout: String,
    pub stderr: String,
}

impl Child {
    /// A process that runs `function` on its main thread, with OpenCL not yet loaded, and then exits normally.
    pub fn new(function: fn()) -> Self {
        let distance = (function as usize).wrapping_sub(anchor());
        Self::harness().env(FUNCTION_VARIABLE, distance.to_string())
    }

    /// A process that runs the harness itself.
    pub(crate) fn harness() -> Self {
        let mut words = env::var_os(EMULATOR_VARIABLE).into_iter().chain([env::current_exe().unwrap().into()]);
        let mut command = Command::new(words.next().unwrap());
        command.args(words).env_remove(FUNCTION_VARIABLE);
        Self::of(command)
    }

    /// A process that runs some other program.
    pub fn of(command: Command) -> Self {
        Self { command, stdout: None }
    }

    pub fn env(mut self, name: &str, value: impl AsRef<OsStr>) -> Self {
        self.command.env(name, value);
        self
    }

    /// Changes anything else about the command, such as its directory.
    pub fn with(mut self, change: impl FnOnce(&mut Command) -> &mut Command) -> Self {
        change(&mut self.command);
        self
    }

    /// Sends standard output there instead of capturing it.
    pub fn stdout(mut self, stdout: impl Into<Stdio>) -> Self {
        self.stdout = Some(stdout.into());
        self
    }

    /// Runs the child to its end, however it ends.
    pub fn output(mut self) -> Exit {
        // Files rather than pipes, which a grandchild could hold open.
        let (stdout, stderr) = (tempfile::tempfile().unwrap(), tempfile::tempfile().unwrap());
        self.command.stdout(self.stdout.unwrap_or_else(|| stdout.try_clone().unwrap().into()));
        self.command.stderr(stderr.try_clone().unwrap()).stdin(Stdio::null());
        let status = self.command.status().unwrap_or_else(|error| panic!("cannot run {:?}: {error}", self.command));
        let text = |file| String::from_utf8_lossy(&contents(file)).into_owned();
        Exit { status, stdout: text(stdout), stderr: text(stderr) }
    }

    /// Runs the child, which must succeed. If it is skipped, so is the case.
    #[track_caller]
    pub fn run(self) -> Exit {
        let exit = self.output();
        if exit.status.code() == Some(SKIPPED.into()) {
            crate::skip(&exit.stderr);
        }
        assert!(exit.status.success(), "the child ended with {}\n{}{}", exit.status, tail(&exit.stdout), exit.stderr);
        exit
    }
}

fn tail(text: &str) -> &str {
    const SHOWN_BYTES: usize = 8000;
    &text[text.ceil_char_boundary(text.len().saturating_sub(SHOWN_BYTES))..]
}

fn anchor() -> usize {
    static ANCHOR: u8 = 0;
    (&raw const ANCHOR).addr()
}

/// The function that this process was started to run, if it is such a child.
pub(crate) fn requested_function() -> Option<fn()> {
    let distance: usize = env::var(FUNCTION_VARIABLE).ok()?.parse().ok()?;
    // SAFETY: the parent, which is the same executable, measured this distance to a `fn()`.
    Some(unsafe { std::mem::transmute::<usize, fn()>(anchor().wrapping_add(distance)) })
}
