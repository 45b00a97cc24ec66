//! `cruller run`.

use crate::argument::{self, Argument, Defaults, Parameter};
use crate::check::Check;
use crate::element::Element;
use crate::{build, driver};
use anyhow::{Context, Result, anyhow, bail, ensure};
use clap::Args;
use cruller_client::sys::{CL_DEVICE_MAX_MEM_ALLOC_SIZE, CL_DEVICE_MAX_WORK_GROUP_SIZE};
use cruller_client::{Buffer, Kernel, Program, Range, Session};
use std::ffi::OsString;
use std::fs;
use std::io::{self, Write};
use std::path::PathBuf;
use std::ptr::null_mut;

const ARGUMENT_HELP: &str = "\
Arguments go to the kernel's parameters in order, or by name as NAME=VALUE:
  scalar   42  -1.5  0xff
  vector   1,2,3,4, or one number for all elements
  buffer   1,2,3    these numbers
           zeros:N  N zeros; left out, a buffer has one zero for each work-item
           iota:N   0, 1, 2 and so on
           7:N      N sevens
           @FILE    the file's bytes
           null     a null pointer
  local    N elements; left out, one for each work-item of a group
For a typedef or a struct, put the type that it is made of in front: float:1,2

Example:
  cruller run saxpy.cl --global 8 a=2 x=iota y=1:8";

#[derive(Args)]
#[command(after_help = ARGUMENT_HELP)]
pub struct Run {
    /// OpenCL C source, a SPIR-V module, or a program binary
    file: PathBuf,
    /// The kernel's arguments
    #[arg(allow_negative_numbers = true)]
    arguments: Vec<String>,
    /// The kernel to run, if the program has several
    #[arg(short, long, value_name = "NAME")]
    kernel: Option<String>,
    /// The device to run on: cpu, gpu, or a number from `cruller info`
    #[arg(short, long, default_value = "cpu")]
    device: driver::Choice,
    /// The number of work-items, such as 1024 or 64x64
    #[arg(short, long, value_name = "SIZE", default_value = "1", value_parser = sizes)]
    global: Sizes,
    /// The size of a work-group [default: the runtime's choice]
    #[arg(short, long, value_name = "SIZE", value_parser = sizes)]
    local: Option<Sizes>,
    /// The first global id
    #[arg(long, value_name = "ID", value_parser = sizes)]
    offset: Option<Sizes>,
    /// Show this many elements of each buffer that is not const
    #[arg(long, value_name = "COUNT", default_value = "64")]
    show: usize,
    /// Write a buffer's bytes to a file afterwards
    #[arg(long, value_name = "NAME=FILE", value_parser = name_and_file)]
    save: Vec<(String, PathBuf)>,
    /// Show each line's share of the time, its active lanes and its gathers and scatters, or write them as a page
    #[arg(long, value_name = "FILE.html", require_equals = true)]
    profile: Option<Option<PathBuf>>,
    #[command(flatten)]
    pub check: Check,
    /// Options for the compiler, such as -DN=4 or -cl-std=CL3.0
    #[arg(last = true, value_name = "BUILD OPTIONS")]
    options: Vec<OsString>,
}

/// An alias, so that clap takes it for one value.
type Sizes = Vec<usize>;

fn sizes(text: &str) -> Result<Sizes> {
    let sizes = text.split(['x', ',']).map(str::parse).collect::<Result<Sizes, _>>().ok();
    sizes.filter(|sizes| sizes.len() <= 3).context("expected one to three numbers, such as 1024 or 64x64")
}

fn name_and_file(text: &str) -> Result<(String, PathBuf)> {
    text.split_once('=').map(|(name, file)| (name.to_owned(), file.into())).context("expected NAME=FILE")
}

/// A buffer that the kernel was given.
struct Bound<'a> {
    parameter: &'a Parameter,
    buffer: Buffer,
    element: Element,
}

impl Run {
    pub fn execute(self) -> Result<()> {
        let range = self.range()?;
        self.profile.as_ref().map(|page| driver::profile_lines(page.as_deref())).transpose()?;
        let session = driver::session_on(self.device)?;
        let program = build::program(&session, &self.file, &self.options)?;
        let name = self.kernel_name(&program)?;
        let mut kernel = program.kernel(&name)?;
        let parameters = Parameter::all_of(&kernel)?;
        let signature = || format!("{name}({})", Vec::from_iter(parameters.iter().map(|p| p.to_string())).join(", "));
        let buffers = self.bind(&session, &mut kernel, &parameters).with_context(signature)?;

        session.run(&kernel, &range).with_context(|| format!("cannot run {name}"))?;
        // Saving comes first, as a reader that leaves early ends the showing.
        for bound in &buffers {
            for (_, path) in self.save.iter().filter(|(name, _)| *name == bound.parameter.name) {
                let contents = session.read::<u8>(&bound.buffer)?;
                fs::write(path, contents).with_context(|| format!("cannot write {}", path.display()))?;
            }
        }
        for bound in buffers.iter().filter(|bound| bound.parameter.is_written() && self.show > 0) {
            let text = elements(&session.read(&bound.buffer)?, bound.element, self.show);
            writeln!(io::stdout(), "{} = {text}", bound.parameter.name)?;
        }
        Ok(())
    }

    fn range(&self) -> Result<Range> {
        let rank = self.global.len();
        let optional = |option: &str, sizes: &Option<Sizes>| {
            let given = sizes.as_ref().map_or(rank, Vec::len);
            ensure!(given == rank, "--global has {rank} dimensions, but {option} has {given}");
            Ok(sizes.clone().unwrap_or_default())
        };
        let (local, offset) = (optional("--local", &self.local)?, optional("--offset", &self.offset)?);
        ensure!(!self.global.contains(&0) && !local.contains(&0), "a size cannot be zero");
        Ok(Range { global: self.global.clone(), local, offset })
    }

    fn kernel_name(&self, program: &Program) -> Result<String> {
        let (names, file) = (program.kernel_names()?, self.file.display());
        match (&self.kernel, &names[..]) {
            (_, []) => bail!("{file} has no kernel"),
            (None, [only]) => Ok(only.clone()),
            (None, _) => bail!("choose one of the kernels of {file} with --kernel: {}", names.join(", ")),
            (Some(name), _) if names.contains(name) => Ok(name.clone()),
            (Some(name), _) => bail!("{file} has no kernel called {name}, only: {}", names.join(", ")),
        }
    }

    fn bind<'a>(&self, session: &Session, kernel: &mut Kernel, parameters: &'a [Parameter]) -> Result<Vec<Bound<'a>>> {
        let product = |sizes: &Sizes| sizes.iter().copied().fold(1, usize::saturating_mul);
        let largest_group = product(&self.global).min(session.device.value(CL_DEVICE_MAX_WORK_GROUP_SIZE)?);
        let defaults = Defaults {
            // Kernels index by global id, so an offset moves the end.
            buffer_length: product(&self.ends()),
            local_length: self.local.as_ref().map_or(largest_group, product),
            most_bytes: session.device.value(CL_DEVICE_MAX_MEM_ALLOC_SIZE)?,
        };
        let mut buffers = Vec::new();
        for ((index, parameter), word) in (0..).zip(parameters).zip(argument::assign(parameters, &self.arguments)?) {
            let mut set = || match parameter.argument(word, defaults)? {
                Argument::Value(bytes) => {
                    kernel.set_bytes(index, &bytes).map_err(|_| anyhow!("{} bytes are not its size", bytes.len()))
                }
                Argument::Local { bytes } => Ok(kernel.set_local(index, bytes)?),
                Argument::Null => Ok(kernel.set_handle(index, null_mut())?),
                Argument::Buffer { contents, element } => {
                    let buffer = session.buffer(&contents)?;
                    kernel.set_handle(index, buffer.raw())?;
                    buffers.push(Bound { parameter, buffer, element });
                    Ok(())
                }
            };
            set().with_context(|| parameter.name.clone())?;
        }
        for (name, _) in &self.save {
            ensure!(buffers.iter().any(|bound| bound.parameter.name == *name), "--save: no buffer is called {name}");
        }
        Ok(buffers)
    }

    /// The global id after the last, in each dimension.
    fn ends(&self) -> Sizes {
        let first = |dimension: usize| self.offset.as_ref().map_or(0, |offset| offset[dimension]);
        self.global.iter().enumerate().map(|(dimension, size)| size.saturating_add(first(dimension))).collect()
    }
}

fn elements(bytes: &[u8], element: Element, most: usize) -> String {
    let all = bytes.chunks_exact(element.bytes());
    let hidden = all.len().saturating_sub(most);
    let shown = all.take(most).map(|bytes| element.show(bytes));
    Vec::from_iter(shown.chain((hidden > 0).then(|| format!("... ({hidden} more)")))).join(" ")
}
