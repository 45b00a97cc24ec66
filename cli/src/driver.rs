//! Gives this executable to the ICD loader as its only driver.

use anyhow::{Context, Result, anyhow, bail};
use cruller_backend::cpu::Target;
use cruller_client::sys::CL_DEVICE_TYPE_DEFAULT;
use cruller_client::{Platform, Session, loader};
use std::ffi::OsString;
use std::os::unix::process::CommandExt;
use std::process::{Command, ExitCode};
use std::{env, io};

fn select_self() -> io::Result<()> {
    let path = env::current_exe()?;
    // SAFETY: no thread is started before the runtime is loaded.
    unsafe { loader::select(path) };
    Ok(())
}

pub fn platform() -> Result<Platform> {
    select_self().context("cannot find this executable")?;
    if env::var_os("CRULLER_LOG").is_none() {
        // Has the runtime say why a call failed.
        // SAFETY: as in `select_self`.
        unsafe { env::set_var("CRULLER_LOG", "error") };
    }
    if let Err(error) = loader::open() {
        bail!("no OpenCL loader is installed (on Debian: apt install ocl-icd-libopencl1): {error}");
    }
    // The runtime would report a bad setting only when something is built.
    Target::from_env().map_err(|cause| anyhow!(cause))?;
    Platform::all()?.first().copied().context("the loader found no platform; OCL_ICD_DEBUG=7 makes it say why")
}

pub fn session() -> Result<Session> {
    let device = platform()?.devices(CL_DEVICE_TYPE_DEFAULT)?.first().copied();
    Ok(Session::new(device.context("the platform has no device")?)?)
}

/// Replaces this process with an application. If that fails, gives the status that a shell would.
pub fn exec(words: &[OsString]) -> ExitCode {
    let error = select_self().err().unwrap_or_else(|| Command::new(&words[0]).args(&words[1..]).exec());
    eprintln!("cruller: cannot run {}: {error}", words[0].display());
    ExitCode::from(if error.kind() == io::ErrorKind::NotFound { 127 } else { 126 })
}
