//! Starts the runtime that this executable holds, or gives it to an application's ICD loader as the only driver.

use anyhow::{Context, Result, anyhow};
use cruller_backend::cpu::Target;
use cruller_client::sys::{CL_DEVICE_TYPE_ALL, CL_DEVICE_TYPE_DEFAULT};
use cruller_client::{Platform, Session, loader};
use std::ffi::OsString;
use std::fs::{self, File};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::Path;
use std::process::{Command, ExitCode};
use std::str::FromStr;
use std::{env, io};

fn select_self() -> io::Result<()> {
    let path = env::current_exe()?;
    // SAFETY: no thread is started before the runtime is first called.
    unsafe { loader::select(path) };
    Ok(())
}

pub fn platform() -> Result<Platform> {
    loader::bypass(cruller::dispatch_table());
    if env::var_os("CRULLER_LOG").is_none() {
        // Has the runtime say why a call failed.
        // SAFETY: as in `select_self`.
        unsafe { env::set_var("CRULLER_LOG", "error") };
    }
    // The runtime would report a bad setting only when something is built.
    Target::from_env().map_err(|cause| anyhow!(cause))?;
    Platform::all()?.first().copied().context("the runtime has no platform")
}

/// Has the runtime, which has not been called yet, list kernels' lines at exit.
pub fn profile_lines(page: Option<&Path>) -> Result<()> {
    if let Some(page) = page {
        // At exit it would be too late to fail.
        let existed = page.exists();
        let opened = File::options().append(true).create(true).open(page);
        opened.with_context(|| format!("cannot write {}", page.display()))?;
        if !existed {
            fs::remove_file(page)?;
        }
    }
    let (name, value) = page.map_or(("CRULLER_PROFILE", "lines".as_ref()), |page| ("CRULLER_PROFILE_PAGE", page));
    // SAFETY: as in `select_self`.
    unsafe { env::set_var(name, value) };
    Ok(())
}

/// A device, as the command line names it.
#[derive(Clone, Copy)]
pub enum Choice {
    Cpu,
    /// The first one.
    Gpu,
    /// Its place in the list of `cruller info`.
    Number(usize),
}

impl FromStr for Choice {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match text.to_ascii_lowercase().as_str() {
            "cpu" => Ok(Choice::Cpu),
            "gpu" => Ok(Choice::Gpu),
            number => {
                number.parse().map(Choice::Number).map_err(|_| "expected cpu, gpu or a number from `cruller info`")
            }
        }
    }
}

pub fn session() -> Result<Session> {
    session_on(Choice::Cpu)
}

pub fn session_on(choice: Choice) -> Result<Session> {
    let platform = platform()?;
    let device = match choice {
        // Listing the other devices would start the GPUs' driver.
        Choice::Cpu | Choice::Number(0) => {
            platform.devices(CL_DEVICE_TYPE_DEFAULT)?.first().copied().context("the platform has no device")?
        }
        // The CPU comes first, and may call itself a GPU.
        Choice::Gpu => platform
            .devices(CL_DEVICE_TYPE_ALL)?
            .get(1)
            .copied()
            .with_context(|| format!("there is no GPU: {}", cruller::missing_gpus().join("; ")))?,
        Choice::Number(number) => {
            let all = platform.devices(CL_DEVICE_TYPE_ALL)?;
            *all.get(number)
                .with_context(|| format!("there is no device {number}: `cruller info` lists {}, from 0", all.len()))?
        }
    };
    Ok(Session::new(device)?)
}

/// An application, to be run on this driver.
fn command(words: &[OsString]) -> io::Result<Command> {
    // Some releases of DPC++ come with a list of devices that has only Intel's CPU runtime.
    const SYCL_DEVICES: &str = "SYCL_DEVICE_ALLOWLIST";
    let devices = env::var_os(SYCL_DEVICES).unwrap_or_else(|| "BackendName:opencl".into());
    select_self()?;
    let mut command = Command::new(&words[0]);
    command.args(&words[1..]).env(SYCL_DEVICES, devices);
    Ok(command)
}

/// Replaces this process with an application.
pub fn exec(words: &[OsString]) -> ExitCode {
    refusal(words, &command(words).map_or_else(|error| error, |mut command| command.exec()))
}

/// Runs an application to its end, and gives its status as a shell would.
pub fn wait_for(words: &[OsString]) -> ExitCode {
    let ended = command(words).and_then(|mut command| {
        let end_with_parent = || {
            // SAFETY: the call takes two numbers.
            unsafe { libc::prctl(libc::PR_SET_PDEATHSIG, libc::SIGTERM) };
            Ok(())
        };
        // SAFETY: the closure makes one system call.
        unsafe { command.pre_exec(end_with_parent) }.status()
    });
    match ended {
        Ok(status) => ExitCode::from(status.code().or(status.signal().map(|signal| 128 + signal)).unwrap_or(1) as u8),
        Err(error) => refusal(words, &error),
    }
}

/// Says why an application could not start, and gives the status that a shell would.
fn refusal(words: &[OsString], error: &io::Error) -> ExitCode {
    eprintln!("cruller: cannot run {}: {error}", words[0].display());
    ExitCode::from(if error.kind() == io::ErrorKind::NotFound { 127 } else { 126 })
}
