//! Programs: where each came from, and what has been built of it for each device.

use std::collections::BTreeSet;
use std::sync::Arc;

use cruller_backend::unit::Unit;
use cruller_backend::{self as backend, Header, Options, Outcome, ProgramKind, Stage, spirv};
use cruller_sync::Mutex;
use opencl_sys::*;

use super::checked;
use crate::core::setup::context::Context;
use crate::core::setup::device::Device;
use crate::device::Module;
use crate::handle::{Slot, object};
use crate::plain::error::{Error, Result, bail, contain, ensure, error};
use crate::process::now;
use crate::profile::{Activity, Span, profiler};

pub struct Program {
    slot: Slot<Program>,
    pub origin: Origin,
    pub devices: Vec<Arc<Device>>,
    state: Mutex<State>,
    pub context: Arc<Context>,
}

object!(Program, "program", CL_INVALID_PROGRAM);

pub enum Origin {
    Source(Vec<u8>),
    Spirv(spirv::Module),
    /// One for each device. LLVM input counts too.
    Binaries(Vec<backend::Program>),
    Link,
}

struct State {
    /// One for each device.
    builds: Vec<Build>,
    kernel_objects: usize,
    constants: spirv::Specialisation,
}

#[derive(Clone)]
pub struct Build {
    pub status: cl_build_status,
    pub options: Vec<u8>,
    pub log: String,
    pub binary: Option<backend::Program>,
    pub executable: Option<Executable>,
    /// Whether it was made only because a device that this one is a part of was named.
    is_inherited: bool,
}

/// A program that is ready to run on one device.
#[derive(Clone)]
pub struct Executable {
    pub device: Arc<Device>,
    pub unit: Arc<Unit>,
    /// The Unit that the module runs in place of that one, if checks are on.
    pub checked: Option<Arc<Unit>>,
    pub module: Arc<dyn Module>,
}

impl Program {
    pub fn new(context: Arc<Context>, devices: Vec<Arc<Device>>, origin: Origin) -> Arc<Self> {
        let builds = (0..devices.len()).map(|index| Build::new(CL_BUILD_NONE, b"", origin.binary(index))).collect();
        let state = Mutex::new(State { builds, kernel_objects: 0, constants: spirv::Specialisation::new() });
        Arc::new(Self { slot: Slot::default(), origin, devices, state, context })
    }

    pub fn source(&self) -> Option<&[u8]> {
        if let Origin::Source(source) = &self.origin { Some(source) } else { None }
    }

    pub fn spirv(&self) -> Option<&spirv::Module> {
        if let Origin::Spirv(module) = &self.origin { Some(module) } else { None }
    }

    /// Sets a specialisation constant for the builds that follow. `read` gives its value, once the size is known to be
    /// right.
    pub fn specialise<'a>(&self, id: u32, size: usize, read: impl FnOnce() -> Option<&'a [u8]>) -> Result {
        let Some(module) = self.spirv() else { bail!(CL_INVALID_PROGRAM, "the program was not made from SPIR-V") };
        let Some(own) = module.constant_size(id) else {
            bail!(CL_INVALID_SPEC_ID, "the module has no specialisation constant {id}")
        };
        ensure!(size == own, CL_INVALID_VALUE, "specialisation constant {id} has {own} bytes, not {size}");
        let Some(value) = read() else { bail!(CL_INVALID_VALUE, "spec_value is null") };
        let mut bits = [0; size_of::<u64>()];
        bits[..size].copy_from_slice(value);
        self.state.lock().constants.insert(id, u64::from_le_bytes(bits));
        Ok(())
    }

    pub fn index_of(&self, device: &Arc<Device>) -> Result<usize> {
        let index = device.lineage().find_map(|device| self.devices.iter().position(|own| **own == *device));
        index.ok_or_else(|| error!(CL_INVALID_DEVICE, "the device is not one of the program's"))
    }

    pub fn build_for(&self, device: &Arc<Device>) -> Result<Build> {
        Ok(self.state.lock().builds[self.index_of(device)?].clone())
    }

    /// One for each device; empty where there is none.
    pub fn binaries(&self) -> Vec<Vec<u8>> {
        let programs: Vec<_> = self.state.lock().builds.iter().map(|build| build.binary.clone()).collect();
        programs.iter().map(|program| program.as_ref().map(backend::Program::to_binary).unwrap_or_default()).collect()
    }

    /// Whether `clGetKernelArgInfo` answers. For a build from source, the specification requires `-cl-kernel-arg-info`.
    pub fn describes_arguments(&self) -> bool {
        let asked = |build: &Build| Options::parse(&build.options, Stage::Build).is_ok_and(|o| o.describes_arguments);
        self.source().is_none() || self.state.lock().builds.iter().any(asked)
    }

    pub fn kernel_names(&self) -> Result<Vec<String>> {
        let executables = self.state.lock().executables()?;
        Ok(executables[0].unit.kernels.iter().map(|kernel| kernel.name.clone()).collect())
    }

    /// Gives the executables to a new kernel object. No build may start until it has called `detach_kernel`.
    pub fn attach_kernel(&self) -> Result<Vec<Executable>> {
        let mut state = self.state.lock();
        let executables = state.executables()?;
        state.kernel_objects += 1;
        Ok(executables)
    }

    pub fn detach_kernel(&self) {
        self.state.lock().kernel_objects -= 1;
    }

    pub fn build(&self, devices: &[Arc<Device>], options: &[u8]) -> Result {
        ensure!(!matches!(self.origin, Origin::Link), CL_INVALID_OPERATION, "a linked program cannot be built again");
        self.run(Stage::Build, devices, options, |index, options| {
            let environment = self.devices[index].environment();
            match self.origin.binary(index) {
                Some(binary) => backend::rebuild(environment, &binary, options),
                None => self
                    .translate(index, options, ProgramKind::Executable)
                    .unwrap_or_else(|| backend::build(environment, self.source().unwrap_or_default(), options)),
            }
        })
    }

    pub fn compile(&self, devices: &[Arc<Device>], options: &[u8], headers: &[Header]) -> Result {
        let has_code = matches!(self.origin, Origin::Source(_) | Origin::Spirv(_));
        ensure!(has_code, CL_INVALID_OPERATION, "the program has no source or SPIR-V to compile");
        let source = self.source().unwrap_or_default();
        self.run(Stage::Compile, devices, options, |index, options| {
            self.translate(index, options, ProgramKind::Object)
                .unwrap_or_else(|| backend::compile(self.devices[index].environment(), source, headers, options))
        })
    }

    /// Builds or compiles for one device, if the program is SPIR-V.
    fn translate(&self, index: usize, options: &Options, kind: ProgramKind) -> Option<Outcome> {
        let (module, constants) = (self.spirv()?, self.state.lock().constants.clone());
        Some(backend::from_spirv(self.devices[index].environment(), module, &constants, options, kind))
    }

    /// Makes this new program from `inputs`, for each device that they are compiled for.
    pub fn link(&self, options: &[u8], inputs: &[Arc<Program>]) -> Result {
        let objects_for = |device| inputs.iter().filter_map(|input| input.object_for(device)).collect::<Vec<_>>();
        let objects: Vec<_> = self.devices.iter().map(objects_for).collect();
        let is_whole = |objects: &Vec<_>| objects.len() == inputs.len();
        ensure!(
            objects.iter().any(is_whole) && objects.iter().all(|objects| objects.is_empty() || is_whole(objects)),
            CL_INVALID_OPERATION,
            "an input is no compiled object or library for the device"
        );
        let linkable = self.devices.iter().zip(&objects).filter(|(_, objects)| is_whole(objects));
        let devices: Vec<_> = linkable.map(|(device, _)| Arc::clone(device)).collect();
        self.run(Stage::Link, &devices, options, |index, options| {
            backend::link(self.devices[index].environment(), &Vec::from_iter(&objects[index]), options)
        })
    }

    fn object_for(&self, device: &Arc<Device>) -> Option<backend::Program> {
        self.build_for(device).ok()?.binary.filter(|binary| binary.kind() != ProgramKind::Executable)
    }

    /// Does one stage for each device, with no lock held meanwhile, and records the outcomes.
    fn run(
        &self,
        stage: Stage,
        devices: &[Arc<Device>],
        text: &[u8],
        work: impl Fn(usize, &Options) -> Outcome,
    ) -> Result {
        let named = devices.iter().map(|device| self.index_of(device)).collect::<Result<BTreeSet<_>>>()?;
        let indices = self.begin(&named, stage, text)?;
        let options = Options::parse(text, stage);
        let mut result = Ok(());
        for (done, &index) in indices.iter().enumerate() {
            let is_inherited = !named.contains(&index);
            if let Some(build) = self.shared_build(index, &indices[..done]) {
                self.state.lock().builds[index] = Build { is_inherited, ..build };
                continue;
            }
            let start = now();
            let mut build = Build::new(CL_BUILD_ERROR, text, self.origin.binary(index));
            let outcome = match &options {
                Ok(options) => contain(|| build.accept(work(index, options), &self.devices[index], stage)),
                Err(cause) => Err(bad_options(stage, cause)),
            };
            if let Err(error) = &outcome
                && build.log.is_empty()
            {
                build.log = format!("error: {}\n", error.cause);
            }
            if let Some(profiler) = profiler() {
                let (name, detail) = (&build.title(), &String::from_utf8_lossy(text));
                profiler.record(Span { activity: Activity::Build, name, detail, time: start..now() });
            }
            self.state.lock().builds[index] = Build { is_inherited, ..build };
            result = result.and(outcome);
        }
        result
    }

    /// What has just been made for another part of the same device, if it can serve this one too. So a context of many
    /// sub-devices compiles once. Each device has its own program-scope variables, and may have its own input.
    fn shared_build(&self, index: usize, done: &[usize]) -> Option<Build> {
        let device = &self.devices[index];
        let &other = done.iter().find(|&&other| self.devices[other].number == device.number)?;
        let mut build = self.state.lock().builds[other].clone();
        if let Some(executable) = &mut build.executable {
            executable.device = Arc::clone(device);
        }
        let has_variables = build.executable.as_ref().is_some_and(|executable| executable.unit.data.variable_size > 0);
        (!has_variables && !matches!(self.origin, Origin::Binaries(_) | Origin::Link)).then_some(build)
    }

    /// Gives the devices to work for: the named ones, and their sub-devices that have no build of their own.
    fn begin(&self, named: &BTreeSet<usize>, stage: Stage, options: &[u8]) -> Result<Vec<usize>> {
        let mut state = self.state.lock();
        let is_heir = |index: usize| {
            let has_own =
                |index: usize| state.builds[index].status != CL_BUILD_NONE && !state.builds[index].is_inherited;
            let position = |device: &Device| self.devices.iter().position(|own| **own == *device);
            let mut lineage = self.devices[index].lineage().filter_map(position);
            let source = lineage.find(|index| named.contains(index) || has_own(*index));
            stage != Stage::Link && source.is_some_and(|source| named.contains(&source))
        };
        let indices = Vec::from_iter((0..self.devices.len()).filter(|&index| named.contains(&index) || is_heir(index)));
        let kernels = state.kernel_objects;
        ensure!(kernels == 0, CL_INVALID_OPERATION, "the program still has {kernels} kernel objects");
        let is_busy = indices.iter().any(|&index| state.builds[index].status == CL_BUILD_IN_PROGRESS);
        ensure!(!is_busy, CL_INVALID_OPERATION, "another thread is building the program");
        for &index in &indices {
            state.builds[index] = Build::new(CL_BUILD_IN_PROGRESS, options, self.origin.binary(index));
        }
        Ok(indices)
    }
}

impl Origin {
    fn binary(&self, index: usize) -> Option<backend::Program> {
        if let Origin::Binaries(binaries) = self { Some(binaries[index].clone()) } else { None }
    }
}

impl State {
    /// For the devices that have one. There is at least one.
    fn executables(&self) -> Result<Vec<Executable>> {
        let executables: Vec<_> = self.builds.iter().filter_map(|build| build.executable.clone()).collect();
        ensure!(!executables.is_empty(), CL_INVALID_PROGRAM_EXECUTABLE, "the program has not been built successfully");
        Ok(executables)
    }
}

impl Build {
    fn new(status: cl_build_status, options: &[u8], binary: Option<backend::Program>) -> Self {
        Self { status, options: options.into(), log: String::new(), binary, executable: None, is_inherited: false }
    }

    /// A program has no name, so a profile shows its first kernels.
    fn title(&self) -> String {
        const SHOWN: usize = 3;
        let kernels = self.executable.as_ref().map_or(&[][..], |executable| &executable.unit.kernels);
        let names = Vec::from_iter(kernels.iter().take(SHOWN).map(|kernel| kernel.name.as_str())).join(", ");
        match kernels.len() {
            _ if self.status != CL_BUILD_SUCCESS => "(failed)".into(),
            0 => "(no kernels)".into(),
            1..=SHOWN => names,
            count => format!("{names} and {} more", count - SHOWN),
        }
    }

    /// Takes the compiler's outcome, and loads it if it is an executable.
    fn accept(&mut self, outcome: Outcome, device: &Arc<Device>, stage: Stage) -> Result {
        self.log = outcome.log;
        let program = outcome.program.map_err(|cause| failure(stage, &self.log).caused_by(&cause))?;
        if let Some(unit) = program.unit() {
            let (module, checked) = checked::load(&program, device).map_err(|error| {
                self.log += &format!("error: {}\n", error.cause);
                if error.code == CL_OUT_OF_HOST_MEMORY { error } else { failure(stage, &self.log) }
            })?;
            self.executable = Some(Executable { device: Arc::clone(device), unit: Arc::clone(unit), checked, module });
        }
        (self.status, self.binary) = (CL_BUILD_SUCCESS, Some(program));
        Ok(())
    }
}

fn bad_options(stage: Stage, cause: &backend::Error) -> Error {
    match stage {
        Stage::Build => error!(CL_INVALID_BUILD_OPTIONS, "{cause}"),
        Stage::Compile => error!(CL_INVALID_COMPILER_OPTIONS, "{cause}"),
        Stage::Link => error!(CL_INVALID_LINKER_OPTIONS, "{cause}"),
    }
}

/// Its cause is the first error in the log.
fn failure(stage: Stage, log: &str) -> Error {
    let cause = log.lines().find(|line| line.contains("error")).unwrap_or("see the build log");
    match stage {
        Stage::Build => error!(CL_BUILD_PROGRAM_FAILURE, "{cause}"),
        Stage::Compile => error!(CL_COMPILE_PROGRAM_FAILURE, "{cause}"),
        Stage::Link => error!(CL_LINK_PROGRAM_FAILURE, "{cause}"),
    }
}
