//! Running a kernel on the CPU: how many threads to wake, and in what chunks they take its tasks.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};

use cruller_backend::cpu::{Executable, MAX_GROUP_SIZE, Plan, Target};
use cruller_backend::printf::{Decoder, Format, Mapping};
use cruller_backend::unit::Unit;
use cruller_backend::{Environment, Program};
use opencl_sys::{CL_BUILD_PROGRAM_FAILURE, CL_OUT_OF_RESOURCES};

use super::workspace;
use crate::core::context::Context;
use crate::device::{Invocation, KernelLimits, Module};
use crate::error::{Result, error};
use crate::printf::Output;
use crate::process::{DefaultFloatMode, now};
use crate::profile::{Activity, Span, profiler};
use crate::schedule::Urgency;
use crate::schedule::chunks::Chunks;
use crate::schedule::pool::{pool, thread_count};

/// A launch that one thread ends in this time is over before another could wake.
const SMALL_LAUNCH_NANOSECONDS: f32 = 25_000.0;
/// A chunk of this length hides the cost of taking it.
const CHUNK_NANOSECONDS: f32 = 2_000.0;

/// How to run a launch.
struct Pace {
    urgency: Urgency,
    /// The fewest tasks that are worth taking at once.
    chunk: u64,
    is_one_piece: bool,
}

pub struct CpuModule {
    target: Arc<Target>,
    unit: Arc<Unit>,
    executable: Executable,
    /// For each kernel, the bits of a float: the nanoseconds that an item took last time, or 0 before the first.
    item_times: Vec<AtomicU32>,
}

impl CpuModule {
    pub fn new(target: &Arc<Target>, program: &Program, environment: &Environment) -> Result<Self> {
        let unit = Arc::clone(program.unit().expect("only executables are loaded"));
        let cache = environment.cache.clone().map(|cache| (cache, program.key()));
        let executable = Executable::new(target, Arc::clone(&unit), cache)
            .map_err(|cause| error!(CL_BUILD_PROGRAM_FAILURE, "{cause}"))?;
        let item_times = unit.kernels.iter().map(|_| AtomicU32::new(0)).collect();
        Ok(Self { target: Arc::clone(target), unit, executable, item_times })
    }

    fn plan(&self, invocation: &Invocation) -> Result<Plan> {
        self.executable
            .plan(invocation.kernel, &invocation.launch())
            .map_err(|cause| error!(CL_OUT_OF_RESOURCES, "{cause}"))
    }

    /// What `%s` may read in a launch.
    ///
    /// # Safety
    /// The invocation's buffers must be alive while the result is in use.
    unsafe fn string_memory(&self, formats: &[Format], invocation: &Invocation) -> Vec<Mapping<'_>> {
        if !formats.iter().any(Format::has_strings) {
            return Vec::new();
        }
        let ranges = invocation.buffers.iter().cloned().chain([self.executable.data_range()]);
        let mapping = |Range { start, end }| {
            // SAFETY: device addresses are host addresses, of live memory. Only a racing kernel changes a string
            // while it is read.
            let bytes = unsafe { std::slice::from_raw_parts(start as *const u8, (end - start) as usize) };
            Mapping { address: start, bytes }
        };
        ranges.filter(|range| !range.is_empty()).map(mapping).collect()
    }

    /// Judges by the kernel's last launch, or at first by its code. A wrong guess costs a tick of the pool, after which
    /// other threads join in anyway.
    fn pace(&self, kernel: usize, plan: &Plan) -> Pace {
        let (tasks, items) = (plan.tasks() as f32, plan.items_per_task() as f32);
        let measured = f32::from_bits(self.item_times[kernel].load(Ordering::Relaxed)) * items;
        let task = if measured > 0.0 { measured } else { plan.task_nanoseconds() };
        Pace {
            urgency: if task * tasks > SMALL_LAUNCH_NANOSECONDS { Urgency::Now } else { Urgency::Soon },
            chunk: (CHUNK_NANOSECONDS / task) as u64,
            // Nobody can join such a launch, so a wrong guess must not matter much: it has at most one group's items.
            is_one_piece: measured > 0.0 && task * tasks < CHUNK_NANOSECONDS && items * tasks <= MAX_GROUP_SIZE as f32,
        }
    }
}

impl Module for CpuModule {
    fn kernel_limits(&self, kernel: usize) -> KernelLimits {
        KernelLimits {
            max_group_size: MAX_GROUP_SIZE as usize,
            sub_group_size: self.target.sub_group_width(&self.unit.kernels[kernel]) as usize,
            private_bytes: self.unit.private_size(&self.unit.kernels[kernel]),
        }
    }

    fn choose_local_size(&self, _kernel: usize, global: [u64; 3]) -> [u64; 3] {
        cruller_backend::cpu::choose_local_size(global)
    }

    fn prepare(&self, invocation: &Invocation) -> Result<Urgency> {
        Ok(self.pace(invocation.kernel, &self.plan(invocation)?).urgency)
    }

    unsafe fn run(&self, invocation: &Invocation, context: &Context) -> Result {
        let plan = self.plan(invocation)?;
        let (tasks, args) = (plan.tasks(), invocation.args);
        let Pace { urgency, chunk, is_one_piece } = self.pace(invocation.kernel, &plan);
        let threads = if is_one_piece { 1 } else { tasks.clamp(1, thread_count() as u64) as usize };
        let chunks = Chunks::new(tasks, threads, chunk);

        let measure = |start: u64, tasks_done: u64| {
            let item_time = (now() - start) as f32 / (tasks_done as f32 * plan.items_per_task() as f32);
            self.item_times[invocation.kernel].store(item_time.to_bits(), Ordering::Relaxed);
        };
        let formats = if plan.prints() { self.unit.formats.as_slice() } else { &[] };
        // SAFETY: the caller keeps the arguments' memory alive.
        let memory = unsafe { self.string_memory(formats, invocation) };
        let output = Output::new(Decoder { formats, memory: &memory }, context.settings.on_print.as_ref());
        // A kernel that prints calls back into the host, which expects the default mode.
        let flushes = self.unit.kernels[invocation.kernel].flushes_denormals && !plan.prints();
        let launched = now();
        let result = pool().share(threads, urgency, &|| {
            workspace::enter(plan.scratch_bytes(), |scratch| {
                let (start, mut tasks_done) = ((tasks > 1).then(now), 0);
                while let Some(chunk) = chunks.take() {
                    let _mode = flushes.then(DefaultFloatMode::flushing);
                    tasks_done += chunk.end - chunk.start;
                    // SAFETY: the caller vouches for the arguments, and the scratch memory is this thread's.
                    unsafe { plan.run(chunk.clone(), args.as_ptr(), scratch, &mut output.chunk(chunk)) };
                }
                // A lone task is never shared, so it is not timed. Only a fair share of many says much about them all.
                if let Some(start) = start.filter(|_| tasks_done >= tasks / threads as u64) {
                    measure(start, tasks_done);
                }
                Ok(())
            })
        });
        let ended = now();
        if let Some(profiler) = profiler() {
            let name = &self.unit.kernels[invocation.kernel].name;
            profiler.record(Span { activity: Activity::Kernel, name, detail: invocation.range, time: launched..ended });
        }
        self.executable.record(invocation.kernel, &plan, ended - launched);
        output.finish();
        result
    }
}
