//! Running a kernel on the CPU: how many threads to wake, and in what chunks they take its tasks.

use std::ops::Range;
use std::sync::Arc;

use cruller_backend::cpu::{Executable, Plan, Selection, Slice, Target};
use cruller_backend::records::printf::{Decoder, Format, Mapping, Sink};
use cruller_backend::unit::Unit;
use cruller_backend::{Environment, Program};
use opencl_sys::{CL_BUILD_PROGRAM_FAILURE, CL_OUT_OF_RESOURCES};

use super::brief::Brief;
use super::claims::Claim;
use super::cross_check::{self, Copies};
use super::workspace::{self, Needs};
use crate::device::{Invocation, KernelLimits, Module, Prepared, Strays};
use crate::plain::error::{Result, error};
use crate::printf::{Callback, Output};
use crate::process::{DefaultFloatMode, USUAL_STACK_BYTES, now};
use crate::profile::{Activity, Span, profiler};
use crate::workers::chunks::Chunks;
use crate::workers::pool::Urgency;
use crate::workers::pool::{pool, thread_count};

/// A launch that takes one thread less than this ends before a second thread could wake, so it wakes none.
const SMALL_LAUNCH_NANOSECONDS: f32 = 25_000.0;
/// The shortest chunk for which the cost of taking it is negligible.
const CHUNK_NANOSECONDS: f32 = 2_000.0;
const FEWEST_SHARES: usize = 4;
/// No other thread can join a launch that runs in one piece, so it must be too small for a wrong guess to matter.
const ONE_PIECE_ITEMS: f32 = 1024.0;

pub struct CpuModule {
    target: Arc<Target>,
    unit: Arc<Unit>,
    executable: Arc<Executable>,
}

impl CpuModule {
    pub fn new(target: &Arc<Target>, program: &Program, environment: &Environment) -> Result<Self> {
        let (unit, cache) = program.to_load(environment).expect("only executables are loaded");
        let executable = Executable::new(target, Arc::clone(&unit), cache)
            .map_err(|cause| error!(CL_BUILD_PROGRAM_FAILURE, "{cause}").caused_by(&cause))?;
        Ok(Self { target: Arc::clone(target), unit, executable: Arc::new(executable) })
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
        // SAFETY: device addresses are host addresses, and the caller keeps the buffers alive.
        ranges.filter(|range| !range.is_empty()).map(|range| unsafe { Mapping::of_host(range) }).collect()
    }

    /// Runs chunks of a plan's tasks on this thread. Returns how many tasks that were.
    ///
    /// # Safety
    /// As for `Module::run`. The plan must be one of the invocation's, and needs an output if it prints.
    unsafe fn work(
        &self,
        invocation: &Invocation,
        plan: &Plan,
        output: Option<&Output>,
        mut chunks: impl Iterator<Item = Range<u64>>,
    ) -> Result<u64> {
        // A kernel that prints calls back into the host, which expects the default mode.
        let flushes = self.unit.kernels[invocation.kernel].flushes_denormals && !plan.prints();
        let mut done = 0;
        let callback_bytes = if output.is_some_and(Output::has_callback) { USUAL_STACK_BYTES } else { 0 };
        let needs = Needs { stack_bytes: plan.stack_bytes() + callback_bytes, scratch_bytes: plan.scratch_bytes() };
        workspace::enter(needs, |scratch| {
            let _mode = flushes.then(DefaultFloatMode::flushing);
            // SAFETY: the scratch memory outlives the chunks.
            let own_memory = unsafe { Mapping::of_host(scratch as u64..scratch as u64 + needs.scratch_bytes as u64) };
            for chunk in chunks.by_ref() {
                done += chunk.end - chunk.start;
                // SAFETY: the caller vouches for the arguments and the output, and the scratch memory is this thread's.
                let run = |sink: Option<&mut dyn Sink>| unsafe {
                    plan.run(chunk.clone(), invocation.args.as_ptr(), scratch, sink)
                };
                match output {
                    Some(output) => output.chunk(chunk.clone(), own_memory, |sink| run(Some(sink))),
                    None => run(None),
                }
            }
            Ok(())
        })?;
        Ok(done)
    }

    /// Claims the buffers of a kernel with atomics. If that makes a solo plan their sole user, it takes no locks.
    fn claim(&self, invocation: &Invocation, plan: &mut Plan) -> Option<Claim> {
        let claim = || Claim::new(invocation.buffers, plan.is_solo());
        let claim = self.executable.shares_atomics(invocation.kernel).then(claim)?;
        if claim.is_sole {
            plan.set_alone();
        }
        Some(claim)
    }

    /// Shares a plan's tasks among threads, and measures them.
    ///
    /// # Safety
    /// As for `Module::run`. The plan must be one of the invocation's.
    unsafe fn share(
        &self,
        invocation: &Invocation,
        selection: &Selection,
        mut plan: Plan,
        on_print: Option<&Callback>,
    ) -> Result {
        let claim = self.claim(invocation, &mut plan);
        let (plan, is_alone) = (&plan, claim.as_ref().is_some_and(|claim| claim.is_sole));
        let (tasks, task_items) = (plan.tasks(), plan.items_per_task() as f32);
        let (items, task_time) = (tasks as f32 * task_items, item_nanoseconds(selection) * task_items);
        let is_one_piece = items <= ONE_PIECE_ITEMS
            && selection.measured_item_nanoseconds().is_some_and(|time| time * items < CHUNK_NANOSECONDS);
        let threads = if is_one_piece || is_alone { 1 } else { tasks.clamp(1, thread_count() as u64) as usize };
        // Text is printed in order, and a group may wait for earlier ones, as in a scan that looks back.
        let is_ordered = self.executable.needs_order(invocation.kernel);
        let order = if is_ordered { Chunks::ascending } else { Chunks::in_any_order };
        // With no more groups than compute units, a group may wait for later ones too, so each must be a chunk.
        let is_resident = is_ordered && tasks == threads as u64;
        let expected = if is_resident { threads } else { expected_threads(threads, task_time * tasks as f32) };
        let chunks = order(tasks, expected, (CHUNK_NANOSECONDS / task_time) as u64);

        let measure = |start: u64, end: u64, tasks: u64| {
            selection.set_item_nanoseconds((end - start) as f32 / (tasks as f32 * task_items));
        };
        let launched = now();
        let run = |output: Option<&Output>| {
            pool().share(threads, urgency(selection, items), &|| {
                let start = (threads > 1).then(now);
                // SAFETY: the caller's promise.
                let done = unsafe { self.work(invocation, plan, output, chunks.for_this_thread()) }?;
                // Use this thread's time for each task only if it ran at least its share of them.
                start.filter(|_| done >= tasks / threads as u64).inspect(|&start| measure(start, now(), done));
                Ok(())
            })
        };
        let result = if plan.prints() {
            let formats = &self.unit.formats;
            // SAFETY: the caller keeps the arguments' memory alive.
            let memory = unsafe { self.string_memory(formats, invocation) };
            let decoder = Decoder { formats, memory: &memory, copies: &[] };
            Output::with(decoder, on_print, |output| run(Some(output)))
        } else {
            run(None)
        };
        let ended = now();
        if threads == 1 {
            measure(launched, ended, tasks);
        }
        self.executable.record(invocation.kernel, selection, plan, ended - launched);
        result
    }

    /// Runs the launch at width 1 on copies of its memory, unless the kernel rules that out.
    ///
    /// # Safety
    /// As for `Module::run`.
    unsafe fn run_on_copies(&self, invocation: &Invocation) -> Result<Option<Copies>> {
        let (kernel, data) = (&self.unit.kernels[invocation.kernel], self.executable.data_range());
        let stray =
            (invocation.strays == Strays::InArguments).then_some("an argument points to memory of unknown size");
        let checked = self.unit.findings.checks.any().then_some("CRULLER_CHECK is on");
        if let Some(reason) = self.executable.cross_check_obstacle(invocation.kernel).or(stray).or(checked) {
            cross_check::leave_out(kernel, reason);
            return Ok(None);
        }
        // SAFETY: the caller keeps the buffers alive.
        let Ok(copies) = (unsafe { Copies::of(invocation.buffers.iter().cloned().chain([data.clone()])) }) else {
            cross_check::leave_out(kernel, "there is no memory for copies of its buffers");
            return Ok(None);
        };
        let arguments = copies.arguments(kernel, invocation.args)?;
        // SAFETY: `arguments` holds as many bytes as the originals.
        let args = unsafe { std::slice::from_raw_parts(arguments.address() as *const u8, invocation.args.len()) };
        let plan = self.executable.reference_plan(invocation.kernel, &invocation.launch(), copies.address(data.start));
        let plan = plan
            .map_err(|cause| error!(CL_OUT_OF_RESOURCES, "the cross-check's code failed: {cause}").caused_by(&cause))?;
        let (copied, chunks) = (Invocation { args, ..*invocation }, Chunks::ascending(plan.tasks(), thread_count(), 1));
        // SAFETY: the arguments name the copies, and the plan does not print.
        let work = || unsafe { self.work(&copied, &plan, None, chunks.for_this_thread()) }.map(drop);
        pool().share(thread_count(), Urgency::Soon, &work)?;
        Ok(Some(copies))
    }
}

fn selection_of<'a>(invocation: &Invocation<'a>) -> &'a Selection {
    invocation.prepared.as_deref().and_then(|note| note.downcast_ref()).expect("this module has prepared it")
}

/// The time for one item: as measured in the last run, or estimated from the code before the first.
fn item_nanoseconds(selection: &Selection) -> f32 {
    selection.measured_item_nanoseconds().unwrap_or_else(|| selection.guessed_item_nanoseconds())
}

/// The threads that a launch is cut up for, so that a short one pays nothing for those that will not come. If it turns out
/// long, there are still chunks for eight times as many.
fn expected_threads(threads: usize, nanoseconds: f32) -> usize {
    threads.min(FEWEST_SHARES.max((nanoseconds / SMALL_LAUNCH_NANOSECONDS) as usize))
}

/// Underestimating a launch delays the other threads by only one tick of the pool, when the watcher joins in.
fn urgency(selection: &Selection, items: f32) -> Urgency {
    match () {
        _ if is_instant(selection, items) => Urgency::AtOnce,
        _ if item_nanoseconds(selection) * items > SMALL_LAUNCH_NANOSECONDS => Urgency::Now,
        _ => Urgency::Soon,
    }
}

/// Whether a launch is sure to take less than one chunk's time. It then runs on one thread and is not timed.
fn is_instant(selection: &Selection, items: f32) -> bool {
    selection.is_predictable() && selection.guessed_item_nanoseconds() * items < CHUNK_NANOSECONDS
}

impl Module for CpuModule {
    fn kernel_limits(&self, kernel: usize) -> KernelLimits {
        KernelLimits {
            max_group_size: self.executable.max_group_size(kernel) as usize,
            sub_group_size: self.target.sub_group_width(&self.unit.kernels[kernel]) as usize,
            private_bytes: self.unit.private_size(&self.unit.kernels[kernel]),
        }
    }

    fn data_address(&self) -> u64 {
        self.executable.data_range().start
    }

    fn choose_local_size(&self, _kernel: usize, global: [u64; 3]) -> [u64; 3] {
        cruller_backend::cpu::choose_local_size(global)
    }

    fn prepare(&self, invocation: &Invocation) -> Result<Prepared> {
        let selection = self.executable.select(invocation.kernel, &invocation.launch());
        Ok(Some(selection.map_err(|cause| error!(CL_OUT_OF_RESOURCES, "{cause}").caused_by(&cause))?))
    }

    fn urgency(&self, invocation: &Invocation) -> Urgency {
        urgency(selection_of(invocation), invocation.range.global.iter().product::<u64>() as f32)
    }

    fn brief(&self, invocation: &Invocation) -> Option<Brief> {
        let (selection, launch) = (selection_of(invocation), invocation.launch());
        let (plan, items) = (selection.plan_short(&launch), Slice::whole(&launch).items());
        let is_certain = is_instant(selection, items);
        let is_watched = plan.prints() || profiler().is_some() || cross_check::is_on();
        let flushes_denormals = self.unit.kernels[invocation.kernel].flushes_denormals;
        let needs_claim = invocation.private_buffers && self.executable.shares_atomics(invocation.kernel);
        (!is_watched && !needs_claim && (is_certain || items <= ONE_PIECE_ITEMS)).then_some(Brief {
            plan,
            flushes_denormals,
            is_certain,
        })
    }

    unsafe fn run(&self, invocation: &Invocation, on_print: Option<&Callback>) -> Result {
        // SAFETY: the caller's promise.
        let copies = if cross_check::is_on() { unsafe { self.run_on_copies(invocation) }? } else { None };
        let selection = selection_of(invocation);
        let (launch, mut timing) = (invocation.launch(), None);
        let mut start_timing = || _ = timing.get_or_insert_with(|| profiler().map(|profiler| (profiler, now())));
        let mut left = Slice::whole(&launch);
        if is_instant(selection, left.items()) {
            let mut plan = selection.plan_short(&launch);
            let _claim = self.claim(invocation, &mut plan);
            start_timing();
            // SAFETY: the caller's promise.
            unsafe { self.work(invocation, &plan, None, std::iter::once(0..plan.tasks())) }?;
        } else {
            let shared =
                invocation.prepared.clone().and_then(|note| note.downcast().ok()).expect("this module has prepared it");
            while !left.is_empty() {
                // If no thread can be started, the kernel goes on as it is.
                let in_background = |work| drop(crate::process::spawn("cruller-tuner", work));
                let plan = self.executable.plan(
                    (invocation.kernel, &shared),
                    &launch,
                    &mut left,
                    thread_count(),
                    in_background,
                );
                start_timing();
                // SAFETY: the caller's promise.
                unsafe { self.share(invocation, selection, plan, on_print) }?;
            }
        }
        if let Some((profiler, start)) = timing.flatten() {
            let name = &self.unit.kernels[invocation.kernel].name;
            profiler.record(Span { activity: Activity::Kernel, name, detail: invocation.range, time: start..now() });
        }
        if let Some(copies) = copies {
            // SAFETY: the caller keeps the buffers alive.
            unsafe { copies.compare(&self.unit.kernels[invocation.kernel], invocation, self.executable.data_range()) };
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_launch_is_cut_up_for_the_threads_that_can_come() {
        let times = [1e3, 124_999.0, 125_000.0, 1e9];
        assert_eq!(times.map(|time| expected_threads(128, time)), [4, 4, 5, 128]);
        assert_eq!(times.map(|time| expected_threads(2, time)), [2; 4]);
    }
}
