//! A program on a GPU: its data segment, the variants that have been loaded, and their launch.

use std::fmt::Display;
use std::sync::Arc;

use cruller_backend::limits::ARGUMENT_BYTES;
use cruller_backend::ptx::sampling::Strata;
use cruller_backend::ptx::{self, Dispatch, Executable, Grid, Target, Variant};
use cruller_backend::records::printf::Format;
use cruller_backend::unit::Unit;
use cruller_backend::{Environment, Program};
use cruller_sync::UninheritedMutex;
use opencl_sys::{CL_BUILD_PROGRAM_FAILURE, CL_OUT_OF_RESOURCES};
use smallvec::SmallVec;

use super::channel::GpuChannel;
use super::context::Context;
use super::loaded::Loaded;
use super::memory::Block;
use super::printf::{Printer, Ring};
use super::sampler::Sampler;
use super::texture::{TextureLimits, image_at};
use crate::device::{Allocation, Invocation, KernelLimits, Module, Prepared};
use crate::plain::error::{Result, error};
use crate::printf::Callback;
use crate::process::now;
use crate::profile::{Activity, Span, lines, profiler};
use crate::workers::pool::Urgency;

/// A kernel that has this many variants gets general ones from then on.
const SPECIAL_VARIANTS: usize = 6;

/// What programs need to know of a GPU.
#[derive(Clone)]
pub struct Hardware {
    pub target: Arc<Target>,
    pub local_memory: u64,
    pub textures: TextureLimits,
}

pub struct GpuModule {
    context: &'static Context,
    hardware: Hardware,
    unit: Arc<Unit>,
    executable: Executable,
    data: Option<Block>,
    /// The data segment as it was loaded, if `%s` may need it.
    strings: Vec<u8>,
    /// By kernel. A lock is held while a variant is compiled, so that each is compiled once.
    variants: Vec<UninheritedMutex<Vec<Arc<Loaded>>>>,
}

/// What is worked out at the enqueue, and serves each launch with the same sizes and arguments.
///
/// Buffers that are apart and aligned on the host are so on the device, so the variant holds there too, unless it has
/// textures.
struct Plan {
    loaded: Arc<Loaded>,
    /// If one grid covers the range.
    only_grid: Option<Grid>,
}

impl GpuModule {
    pub fn new(
        context: &'static Context,
        hardware: &Hardware,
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
            hardware: hardware.clone(),
            executable: Executable::new(&hardware.target, Arc::clone(&unit), cache),
            data,
            strings: if unit.formats.iter().any(Format::has_strings) { bytes } else { Vec::new() },
            variants: unit.kernels.iter().map(|_| UninheritedMutex::default()).collect(),
            unit,
        })
    }

    /// Compiles the variant that the launch needs, unless that has been done. At the enqueue, the invocation has no
    /// channel and no device addresses yet.
    fn loaded(&self, invocation: &Invocation) -> Result<Arc<Loaded>> {
        self.context.check_process()?;
        let (kernel, launch) = (invocation.kernel, invocation.launch());
        let admits =
            |offset: &u32| self.hardware.textures.admit(&image_at(launch.args, *offset), invocation.channel.is_some());
        let textures =
            SmallVec::<[u32; 8]>::from_iter(self.executable.filtered_images(kernel).iter().copied().filter(admits));
        let mut variants = self.variants[kernel].lock();
        let find = |variant: &Variant| variants.iter().find(|loaded| loaded.variant == *variant).cloned();
        if let Some(loaded) = find(&self.executable.variant(kernel, &launch, &textures, false)) {
            return Ok(loaded);
        }
        let variant = self.executable.variant(kernel, &launch, &textures, variants.len() >= SPECIAL_VARIANTS);
        if let Some(loaded) = find(&variant) {
            return Ok(loaded);
        }
        let start = now();
        let code = self
            .executable
            .code(kernel, &variant)
            .map_err(|cause| error!(CL_OUT_OF_RESOURCES, "{cause}").caused_by(&cause))?;
        let mut loaded = Loaded::new(self.context, variant, code, self.hardware.local_memory)?;
        loaded.sampler = self.executable.sampler(kernel).map(|rows| {
            let (name, variant) = (&self.unit.kernels[kernel].name, format!("GPU, {}", loaded.variant));
            let totals = lines::watch(name, variant, ptx::WARP_SIZE, rows.table(), &self.unit.source);
            Sampler::new(rows, totals)
        });
        let loaded = Arc::new(loaded);
        self.record(Activity::Compile, kernel, &loaded.variant, start);
        variants.push(Arc::clone(&loaded));
        Ok(loaded)
    }

    fn plan(&self, invocation: &Invocation) -> Result<Plan> {
        let loaded = self.loaded(invocation)?;
        let mut grids = ptx::grids(&invocation.launch(), &loaded.variant);
        Ok(Plan { only_grid: grids.next().filter(|_| grids.next().is_none()), loaded })
    }

    /// Tells the profiler, if there is one, of what has just ended.
    fn record(&self, activity: Activity, kernel: usize, detail: &dyn Display, start: u64) {
        if let Some(profiler) = profiler() {
            profiler.record(Span { activity, name: &self.unit.kernels[kernel].name, detail, time: start..now() });
        }
    }

    /// Queues the launch's grids. `ring` gives the addresses that a kernel which prints needs, and `sampling` the parameters
    /// of one with probes.
    ///
    /// # Safety
    /// As for `Module::run`.
    unsafe fn start(
        &self,
        channel: &GpuChannel,
        Plan { loaded, only_grid }: &Plan,
        invocation: &Invocation,
        ring: Option<&Ring>,
        sampling: &[u64],
    ) -> Result {
        let context = self.context;
        let args = &invocation.args[..self.unit.kernels[invocation.kernel].args_size as usize];
        let mut args_block = loaded.args_in_memory.then(|| channel.args.lock());
        let args_address = args_block.as_mut().map_or(Ok(0), |block| upload_args(channel, block, args))?;
        let mut params = SmallVec::<[u8; 512]>::from_slice(Dispatch::default().bytes());
        for &texture in &loaded.textures {
            params.extend_from_slice(&context.textures.get(context, texture, args)?.bytes());
        }
        params.extend(sampling.iter().flat_map(|word| word.to_ne_bytes()));
        if !loaded.args_in_memory && !args.is_empty() {
            params.resize(params.len().next_multiple_of(ptx::ARGS_ALIGN), 0);
            params.extend_from_slice(args);
        }
        context.enter(|api| {
            let mut launch = |mut grid: Grid| {
                (grid.dispatch.data, grid.dispatch.args) = (self.data_address(), args_address);
                (grid.dispatch.ring, grid.dispatch.ring_counter) = ring.map_or((0, 0), Ring::addresses);
                params[..size_of::<Dispatch>()].copy_from_slice(grid.dispatch.bytes());
                let shared_bytes = invocation.local_bytes as u32;
                // SAFETY: the caller keeps the arguments' memory alive, and the module with its data.
                context.with_room(|| unsafe { loaded.launch(api, channel.stream, &grid, &params, shared_bytes) })
            };
            match *only_grid {
                Some(grid) => launch(grid),
                None => ptx::grids(&invocation.launch(), &loaded.variant).try_for_each(launch),
            }
        })
    }
}

/// One block serves all of a channel's launches, because they run one after another.
fn upload_args(channel: &GpuChannel, kept: &mut Option<Block>, args: &[u8]) -> Result<u64> {
    let block = match kept {
        Some(block) => block,
        None => kept.insert(Block::new(channel.context, ARGUMENT_BYTES as usize)?),
    };
    block.write(channel, args).map(|()| block.address() as u64)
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

    fn data_address(&self) -> u64 {
        self.data.as_ref().map_or(0, |data| self.unit.data.start_in(data.address() as u64))
    }

    fn choose_local_size(&self, kernel: usize, global: [u64; 3]) -> [u64; 3] {
        self.executable.choose_local_size(kernel, global)
    }

    fn prepare(&self, invocation: &Invocation) -> Result<Prepared> {
        Ok(Some(Arc::new(self.plan(invocation)?)))
    }

    fn urgency(&self, invocation: &Invocation) -> Urgency {
        if self.only_starts(invocation.kernel) { Urgency::Soon } else { Urgency::Now }
    }

    fn only_starts(&self, kernel: usize) -> bool {
        !self.executable.prints(kernel) && profiler().is_none()
    }

    unsafe fn run(&self, invocation: &Invocation, on_print: Option<&Callback>) -> Result {
        let placed;
        let plan = match invocation.prepared.as_deref().and_then(|prepared| prepared.downcast_ref::<Plan>()) {
            Some(plan) if plan.loaded.textures.is_empty() => plan,
            _ => {
                placed = self.plan(invocation)?;
                &placed
            }
        };
        let channel = GpuChannel::of(invocation.channel.expect("a GPU's queue has a channel"));
        // SAFETY: the caller's promise.
        let start =
            |ring: Option<&Ring>, sampling: &[u64]| unsafe { self.start(channel, plan, invocation, ring, sampling) };
        if self.only_starts(invocation.kernel) {
            return start(None, &[]);
        }
        let printer = Printer {
            channel,
            formats: &self.unit.formats,
            data: (self.data_address()..self.data_address() + self.unit.data.block_size() as u64, &self.strings),
            buffers: invocation.buffers,
            callback: on_print,
        };
        channel.finish()?;
        let run = |sampling: &[u64]| {
            let started = now();
            let result = match self.executable.prints(invocation.kernel) {
                true => printer.run(&|ring| start(Some(ring), sampling)),
                false => start(None, sampling).and(channel.finish()),
            };
            self.record(Activity::Kernel, invocation.kernel, invocation.range, started);
            result
        };
        let Some(sampler) = &plan.loaded.sampler else { return run(&[]) };
        let strata = Strata::of(ptx::grids(&invocation.launch(), &plan.loaded.variant));
        sampler.run(channel, &strata, |sampling| run(&sampling))
    }
}
