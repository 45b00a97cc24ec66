//! A program on a GPU: its data segment, the variants that have been loaded, and their launch.

use std::ffi::{CStr, CString};
use std::fmt::Display;
use std::ptr::null_mut;
use std::sync::Arc;

use cruller_backend::limits::ARGUMENT_BYTES;
use cruller_backend::ptx::{self, Code, Executable, Grid, Target, Variant};
use cruller_backend::records::printf::Format;
use cruller_backend::unit::Unit;
use cruller_backend::{Environment, Program};
use cruller_sync::UninheritedMutex;
use opencl_sys::{CL_BUILD_PROGRAM_FAILURE, CL_OUT_OF_RESOURCES};
use smallvec::SmallVec;

use super::context::{Context, Garbage};
use super::cuda::{self, Api, Handle, Outcome};
use super::memory::Block;
use super::printf::{Printer, Ring};
use crate::device::{Allocation, Invocation, KernelLimits, Module, Prepared};
use crate::plain::error::{Result, error};
use crate::printf::Callback;
use crate::process::now;
use crate::profile::{Activity, Span, profiler};
use crate::workers::pool::Urgency;

/// A kernel that has this many variants gets general ones from then on.
const SPECIAL_VARIANTS: usize = 6;
/// A kernel must ask to be launched with more shared memory than this.
const DEFAULT_SHARED_BYTES: u64 = 48 << 10;

/// The memory that all launches on one GPU share. Each part is allocated when it is first needed.
#[derive(Default)]
pub struct Staging {
    /// For pushed constants that cannot be parameters. Its lock is held from the upload until the launch is queued.
    args: UninheritedMutex<Option<Block>>,
    /// Its lock is held while a kernel that prints runs.
    ring: UninheritedMutex<Option<Ring>>,
}

pub struct GpuModule {
    context: &'static Context,
    staging: Arc<Staging>,
    unit: Arc<Unit>,
    executable: Executable,
    local_limit: u64,
    data: Option<Block>,
    /// The data segment as it was loaded, if `%s` may need it.
    strings: Vec<u8>,
    /// By kernel. A lock is held while a variant is compiled, so that each is compiled once.
    variants: Vec<UninheritedMutex<Vec<Arc<Loaded>>>>,
}

struct Loaded {
    context: &'static Context,
    variant: Variant,
    module: Handle,
    function: Handle,
    args_in_memory: bool,
}

impl Loaded {
    /// Has the driver compile the PTX for its GPU.
    fn new(context: &'static Context, variant: Variant, code: Code) -> Result<Loaded> {
        let ptx = CString::new(code.ptx).expect("PTX holds no null");
        let (mut module, mut log) = (Handle::default(), [0_u8; 1024]);
        let mut names = [cuda::JIT_ERROR_LOG_BUFFER, cuda::JIT_ERROR_LOG_BUFFER_SIZE_BYTES];
        let mut values = [log.as_mut_ptr() as usize, log.len() - 1];
        // SAFETY: there are two options, and the log has the room that they say.
        let result = context.enter(|api| unsafe {
            api.cuModuleLoadDataEx(&mut module, ptx.as_ptr(), 2, names.as_mut_ptr(), values.as_mut_ptr())
        });
        result.map_err(|mut error| {
            let log = CStr::from_bytes_until_nul(&log).unwrap_or_default().to_string_lossy();
            error.cause.extend(log.lines().take(1).flat_map(|line| [": ", line]));
            error
        })?;
        let Code { args_in_memory, .. } = code;
        let mut loaded = Loaded { context, variant, module, function: Handle::default(), args_in_memory };
        // SAFETY: the module is the current context's.
        context.enter(|api| unsafe { api.cuModuleGetFunction(&mut loaded.function, module, ptx::ENTRY.as_ptr()) })?;
        Ok(loaded)
    }

    /// # Safety
    /// The context must be current, and all memory that the dispatch and `args` name must outlive the kernel.
    unsafe fn launch(&self, api: &Api, grid: &Grid, args: &[u8], shared_bytes: u32) -> Outcome {
        let mut params = SmallVec::<[u8; 512]>::from_slice(grid.dispatch.bytes());
        params.extend_from_slice(args);
        let size = params.len();
        let mut extra = [
            cuda::LAUNCH_PARAM_BUFFER_POINTER,
            params.as_ptr() as usize,
            cuda::LAUNCH_PARAM_BUFFER_SIZE,
            &raw const size as usize,
            cuda::LAUNCH_PARAM_END,
        ];
        let ([bx, by, bz], [tx, ty, tz], stream) = (grid.blocks, grid.threads, self.context.stream);
        let extra = extra.as_mut_ptr();
        // SAFETY: the caller's promise. The driver copies the parameters.
        unsafe { api.cuLaunchKernel(self.function, bx, by, bz, tx, ty, tz, shared_bytes, stream, null_mut(), extra) }
    }
}

impl Drop for Loaded {
    fn drop(&mut self) {
        // SAFETY: this is the module's only owner.
        unsafe { self.context.discard(Garbage::Module(self.module)) };
    }
}

impl GpuModule {
    pub fn new(
        context: &'static Context,
        staging: Arc<Staging>,
        target: &Arc<Target>,
        local_limit: u64,
        program: &Program,
        environment: &Environment,
    ) -> Result<Self> {
        let (unit, cache) = program.to_load(environment).expect("only executables are loaded");
        let mut bytes = vec![0; unit.data.block_size()];
        let data = (!bytes.is_empty()).then(|| Block::new(context, unit.data.padded_size())).transpose()?;
        if let Some(data) = &data {
            let start = unit.data.start_in(data.address() as u64);
            let loaded = unit.data.load(&mut bytes, start);
            loaded.map_err(|cause| error!(CL_BUILD_PROGRAM_FAILURE, "{cause}"))?;
            // SAFETY: the block has room for this size after its padding.
            unsafe { data.upload(start as usize - data.address(), bytes.as_ptr() as usize, bytes.len())? };
        }
        Ok(Self {
            context,
            staging,
            executable: Executable::new(target, Arc::clone(&unit), cache),
            local_limit,
            data,
            strings: if unit.formats.iter().any(Format::has_strings) { bytes } else { Vec::new() },
            variants: unit.kernels.iter().map(|_| UninheritedMutex::default()).collect(),
            unit,
        })
    }

    fn data_address(&self) -> u64 {
        self.data.as_ref().map_or(0, |data| self.unit.data.start_in(data.address() as u64))
    }

    /// Compiles the variant that the launch needs, unless that has been done.
    fn loaded(&self, invocation: &Invocation) -> Result<Arc<Loaded>> {
        self.context.check_process()?;
        let (kernel, launch) = (invocation.kernel, invocation.launch());
        let mut variants = self.variants[kernel].lock();
        let find = |variant: &Variant| variants.iter().find(|loaded| loaded.variant == *variant).cloned();
        if let Some(loaded) = find(&self.executable.variant(kernel, &launch, false)) {
            return Ok(loaded);
        }
        let variant = self.executable.variant(kernel, &launch, variants.len() >= SPECIAL_VARIANTS);
        if let Some(loaded) = find(&variant) {
            return Ok(loaded);
        }
        let start = now();
        let code = self
            .executable
            .code(kernel, &variant)
            .map_err(|cause| error!(CL_OUT_OF_RESOURCES, "{cause}").caused_by(&cause))?;
        let loaded = Arc::new(Loaded::new(self.context, variant, code)?);
        self.record(Activity::Compile, kernel, &loaded.variant, start);
        variants.push(Arc::clone(&loaded));
        Ok(loaded)
    }

    /// Tells the profiler, if there is one, of what has just ended.
    fn record(&self, activity: Activity, kernel: usize, detail: &dyn Display, start: u64) {
        if let Some(profiler) = profiler() {
            profiler.record(Span { activity, name: &self.unit.kernels[kernel].name, detail, time: start..now() });
        }
    }

    /// Queues the launch's grids. `ring` gives the addresses that a kernel which prints needs.
    ///
    /// # Safety
    /// As for `Module::run`.
    unsafe fn start(&self, loaded: &Loaded, invocation: &Invocation, ring: Option<&Ring>) -> Result {
        let context = self.context;
        let args = &invocation.args[..self.unit.kernels[invocation.kernel].args_size as usize];
        let mut args_block = loaded.args_in_memory.then(|| self.staging.args.lock());
        let args_address = args_block.as_mut().map_or(Ok(0), |block| upload_args(context, block, args))?;
        let params = if loaded.args_in_memory { &[] } else { args };
        context.enter(|api| {
            if invocation.local_bytes > DEFAULT_SHARED_BYTES {
                let attribute = cuda::FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES;
                // SAFETY: the function is the current context's.
                unsafe { api.cuFuncSetAttribute(loaded.function, attribute, self.local_limit as i32)? };
            }
            ptx::grids(&invocation.launch(), &loaded.variant).try_for_each(|mut grid| {
                (grid.dispatch.data, grid.dispatch.args) = (self.data_address(), args_address);
                (grid.dispatch.ring, grid.dispatch.ring_counter) = ring.map_or((0, 0), Ring::addresses);
                // SAFETY: the caller keeps the arguments' memory alive, and the module with its data.
                unsafe { loaded.launch(api, &grid, params, invocation.local_bytes as u32) }
            })
        })
    }
}

/// One block serves all launches, because the stream runs them one after another.
fn upload_args(context: &'static Context, kept: &mut Option<Block>, args: &[u8]) -> Result<u64> {
    let block = match kept {
        Some(block) => block,
        None => kept.insert(Block::new(context, ARGUMENT_BYTES as usize)?),
    };
    // SAFETY: no kernel builds whose arguments are larger than the block.
    unsafe { block.upload(0, args.as_ptr() as usize, args.len().min(ARGUMENT_BYTES as usize))? };
    Ok(block.address() as u64)
}

impl Module for GpuModule {
    fn kernel_limits(&self, kernel: usize) -> KernelLimits {
        let kernel = &self.unit.kernels[kernel];
        KernelLimits {
            max_group_size: ptx::MAX_GROUP_SIZE as usize,
            sub_group_size: kernel.required_sub_group_size.unwrap_or(ptx::WARP_SIZE) as usize,
            private_bytes: self.unit.private_size(kernel),
        }
    }

    fn choose_local_size(&self, kernel: usize, global: [u64; 3]) -> [u64; 3] {
        self.executable.choose_local_size(kernel, global)
    }

    fn prepare(&self, invocation: &Invocation) -> Result<Prepared> {
        self.loaded(invocation).map(|_| None)
    }

    fn urgency(&self, invocation: &Invocation) -> Urgency {
        if self.only_starts(invocation.kernel) { Urgency::Soon } else { Urgency::Now }
    }

    fn only_starts(&self, kernel: usize) -> bool {
        !self.executable.prints(kernel) && profiler().is_none()
    }

    unsafe fn run(&self, invocation: &Invocation, on_print: Option<&Callback>) -> Result {
        let loaded = self.loaded(invocation)?;
        // SAFETY: the caller's promise.
        let start = |ring: Option<&Ring>| unsafe { self.start(&loaded, invocation, ring) };
        if self.only_starts(invocation.kernel) {
            return start(None);
        }
        let printer = Printer {
            context: self.context,
            ring: &self.staging.ring,
            formats: &self.unit.formats,
            data: (self.data_address()..self.data_address() + self.unit.data.block_size() as u64, &self.strings),
            buffers: invocation.buffers,
            callback: on_print,
        };
        self.context.finish()?;
        let started = now();
        let result = match self.executable.prints(invocation.kernel) {
            true => printer.run(&|ring| start(Some(ring))),
            false => start(None).and(self.context.finish()),
        };
        self.record(Activity::Kernel, invocation.kernel, invocation.range, started);
        result
    }
}
