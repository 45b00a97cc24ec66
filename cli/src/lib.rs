//! The `cruller` command. It holds the runtime, and reaches it through the OpenCL API as any application would.

mod argument;
mod build;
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
        /// The application and its arguments
        #[arg(required = true, trailing_var_arg = true, value_name = "PROGRAM")]
        words: Vec<OsString>,
    },
}

pub fn main() -> ExitCode {
    let result = match Command::parse() {
        Command::Info => info::show(),
        Command::Build(build) => build.execute(),
        Command::Run(run) => run.execute(),
        Command::Exec { words } => return driver::exec(&words),
    };
    match result {
        Ok(()) => ExitCode::SUCCESS,
        // The reader, such as `head`, has all that it wants.
        Err(error) if error.downcast_ref().is_some_and(|e: &io::Error| e.kind() == io::ErrorKind::BrokenPipe) => {
            ExitCode::SUCCESS
        }
        Err(error) => {
            eprintln!("cruller: {error:#}");
            ExitCode::FAILURE
        }
    }
}
