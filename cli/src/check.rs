//! `--check`, which turns the runtime's checks on and makes their findings fail the command.

use anyhow::{Context, Result, anyhow, ensure};
use clap::Args;
use cruller_backend::records::findings::Checks;
use std::env;
use std::process::ExitCode;

const VARIABLE: &str = "CRULLER_CHECK";

#[derive(Args, Clone)]
pub struct Check {
    /// Report faults in kernels, and exit with status 1 if there are any. LIST picks from bounds, race, barrier and
    /// uninit [default: CRULLER_CHECK, or all]
    #[arg(long, value_name = "LIST", require_equals = true)]
    check: Option<Option<String>>,
}

impl Check {
    /// Does `work`, which is told whether the option was given. Findings in any process turn its status into 1.
    pub fn around(&self, work: impl FnOnce(bool) -> Result<ExitCode>) -> Result<ExitCode> {
        let Some(given) = &self.check else { return work(false) };
        let inherited = env::var_os(VARIABLE).unwrap_or_default().to_string_lossy().into_owned();
        let (origin, list) = given.as_ref().map_or((VARIABLE, &inherited), |list| ("--check", list));
        let names_any = list.parse::<Checks>().map_err(|cause| anyhow!("{origin}: {cause}"))?.any();
        ensure!(names_any || given.is_none(), "--check: the list names no check");
        let mark = tempfile::NamedTempFile::new().context("cannot make a temporary file")?;
        // SAFETY: no thread is started before the runtime is loaded.
        unsafe {
            env::set_var(VARIABLE, if names_any { list } else { "1" });
            env::set_var("CRULLER_CHECK_MARK", mark.path());
        }
        let status = work(true)?;
        Ok(if mark.as_file().metadata()?.len() > 0 { ExitCode::FAILURE } else { status })
    }
}
