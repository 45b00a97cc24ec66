//! `cruller build`, and the building that `cruller run` shares with it.

use crate::driver;
use anyhow::{Context, Result, anyhow, bail, ensure};
use clap::{Args, ValueEnum};
use cruller_backend::cpu::{Executable, Target};
use cruller_backend::{Dump, Error, Options, PROFILE_LINES, Stage, passes, ptx, spirv};
use cruller_client::sys::CL_BUILD_PROGRAM_FAILURE;
use cruller_client::{Program, Session};
use std::ffi::{OsStr, OsString};
use std::fs;
use std::io::{self, IsTerminal, Write};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

#[derive(Args)]
pub struct Build {
    /// OpenCL C source, a SPIR-V module, or a program binary
    #[arg(required_unless_present = "list_passes")]
    file: Option<PathBuf>,
    /// Name the passes on Gen IR and masked code, in order; CRULLER_DUMP takes these names
    #[arg(long, exclusive = true)]
    list_passes: bool,
    /// The stage to write out [default: binary with -o, otherwise none]
    #[arg(long, value_name = "STAGE")]
    emit: Option<Emit>,
    /// Explain each kernel: its SIMD width, and the lines that became gathers, scatters or divergent loops
    #[arg(long, conflicts_with = "emit")]
    report: bool,
    /// Write to this file instead of standard output
    #[arg(short, long, value_name = "OUT")]
    output: Option<PathBuf>,
    /// Show Gen IR or PTX with the probes of the line profile
    #[arg(long, requires = "emit")]
    profile: bool,
    /// Options for the compiler, such as -DN=4 or -cl-std=CL3.0
    #[arg(last = true, value_name = "BUILD OPTIONS")]
    options: Vec<OsString>,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum Emit {
    /// LLVM IR, once optimised
    Llvm,
    /// Gen IR
    Gen,
    /// Each kernel's masked code for this CPU
    Masked,
    /// This CPU's assembly for each kernel
    Asm,
    /// A PTX module for each kernel, as NVIDIA GPUs run it
    Ptx,
    /// A binary for clCreateProgramWithBinary
    Binary,
    #[value(skip)]
    Report,
}

impl Build {
    pub fn execute(self) -> Result<()> {
        let Some(file) = &self.file else {
            return passes::list().into_iter().try_for_each(|(name, _)| Ok(writeln!(io::stdout(), "{name}")?));
        };
        let emit = self.report.then_some(Emit::Report).or(self.emit).or(self.output.as_ref().map(|_| Emit::Binary));
        let to_terminal = self.output.is_none() && io::stdout().is_terminal();
        ensure!(emit != Some(Emit::Binary) || !to_terminal, "a binary would garble the terminal; name a file with -o");
        if let (Some(Ok(output)), Ok(input)) = (self.output.as_ref().map(fs::canonicalize), file.canonicalize()) {
            ensure!(output != input, "-o would overwrite {}, which is the input", file.display());
        }

        let program = program(&driver::session()?, file, &self.options)?;
        let Some(emit) = emit else { return Ok(()) };
        let bytes = stage(program.binary()?, emit, self.profile)?;
        match self.output {
            Some(path) => fs::write(&path, bytes).with_context(|| format!("cannot write {}", path.display())),
            None => Ok(io::stdout().write_all(&bytes).and_then(|()| io::stdout().flush())?),
        }
    }
}

/// Builds a file, and shows the build log on standard error.
pub fn program(session: &Session, file: &Path, options: &[OsString]) -> Result<Program> {
    let contents = fs::read(file).with_context(|| format!("cannot read {}", file.display()))?;
    let program = if cruller_backend::binary::is_container(&contents) {
        session.program_from_binary(&contents).with_context(|| format!("cannot load {}", file.display()))?
    } else if spirv::is_module(&contents) || file.extension() == Some("spv".as_ref()) {
        // The API has no log for a module that it refuses at once.
        spirv::Module::parse(&contents).map_err(|cause| anyhow!("cannot load {}: {cause}", file.display()))?;
        session.program_from_spirv(&contents)?
    } else {
        session.program_from_source(&contents)?
    };
    let outcome = program.build(option_text(file, options)?);
    eprint!("{}", program.log()?);
    match outcome {
        Err(error) if error.status == CL_BUILD_PROGRAM_FAILURE => bail!("{} did not build", file.display()),
        other => other?,
    }
    Ok(program)
}

/// The options as one string, with the file's folder on the include path, as a C compiler has it.
fn option_text(file: &Path, options: &[OsString]) -> Result<Vec<u8>> {
    let folder = file.parent().filter(|folder| *folder != "").unwrap_or(Path::new("."));
    // `run` reads its arguments by the parameters' names and types.
    let own = ["-cl-kernel-arg-info".as_ref(), "-I".as_ref(), folder.as_os_str(), "-s".as_ref(), file.as_os_str()];
    let text = Options::join(own.into_iter().chain(options.iter().map(OsString::as_os_str)).map(OsStr::as_bytes));
    Options::parse(&text, Stage::Build).map_err(|cause| anyhow!("bad build options: {cause}"))?;
    Ok(text)
}

fn stage(binary: Vec<u8>, emit: Emit, has_probes: bool) -> Result<Vec<u8>> {
    let program = cruller_backend::Program::from_binary(&binary)?;
    let mut unit = program.unit().context("the program is not an executable")?.clone();
    if has_probes {
        (PROFILE_LINES.run)(Arc::make_mut(&mut unit));
    }
    let each_kernel = |describe: fn(&Executable, usize) -> Result<String, Error>| {
        let executable = Executable::new(&Arc::new(Target::from_env()?), unit.clone(), None)?;
        (0..unit.kernels.len()).map(|kernel| describe(&executable, kernel)).collect::<Result<String, Error>>()
    };
    let text = match emit {
        Emit::Binary => return Ok(binary),
        Emit::Ptx => {
            let executable = ptx::Executable::new(&Arc::new(ptx::Target::new(Dump::from_env())), unit.clone(), None);
            (0..unit.kernels.len()).map(|kernel| executable.assembly(kernel)).collect::<Result<_, _>>()?
        }
        Emit::Llvm => program.optimised_llvm()?,
        Emit::Gen => unit.to_string(),
        Emit::Masked => each_kernel(Executable::masked_code)?,
        Emit::Asm => each_kernel(Executable::assembly)?,
        Emit::Report => each_kernel(Executable::report)?,
    };
    Ok(text.into_bytes())
}
