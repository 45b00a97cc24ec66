//! The `cruller` command. It holds the runtime, and reaches it through the OpenCL API as any application would.

mod argument;
mod build;
mod check;
mod driver;
mod element;
mod info;
mod run;

use clap::Parser;
use std::ffi::OsString;
use std::io;
use std::process::ExitCode;

/// An OpenCL 3.1 runtime that runs work-items as SIMD lanes.
#[derive(Parser)]
#[command(name = "cruller", version)]
enum Command {
    /// Describe the platform and its devices
    Info,
    /// Compile a program, and show or save a stage of it
    Build(build::Build),
    /// Run a kernel, and show its output and its buffers
    Run(run::Run),
    /// Run an application with Cruller as its only OpenCL platform
    Exec {
        #[command(flatten)]
        check: check::Check,
        /// The application and its arguments
        #[arg(required = true, trailing_var_arg = true, value_name = "PROGRAM")]
        words: Vec<OsString>,
    },
}

pub fn main() -> ExitCode {
    let result = match Command::parse() {
        Command::Info => status(info::show()),
        Command::Build(build) => status(build.execute()),
        Command::Run(run) => run.check.clone().around(|_| status(run.execute())),
        Command::Exec { check, words } => {
            check.around(|is_checked| Ok(if is_checked { driver::wait_for(&words) } else { driver::exec(&words) }))
        }
    };
    result.unwrap_or_else(|error| {
        eprintln!("cruller: {error:#}");
        ExitCode::FAILURE
    })
}

fn status(result: anyhow::Result<()>) -> anyhow::Result<ExitCode> {
    // The reader, such as `head`, has all that it wants.
    let is_closed = |error: &io::Error| error.kind() == io::ErrorKind::BrokenPipe;
    match result {
        Err(error) if !error.downcast_ref().is_some_and(is_closed) => Err(error),
        _ => Ok(ExitCode::SUCCESS),
    }
}
