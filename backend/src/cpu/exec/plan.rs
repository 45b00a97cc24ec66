//! A slice of a launch, cut into tasks, each a work-group or a tile, and the loop that runs a range of them.

use std::ops::Range;
use std::sync::Arc;

use super::slice::Slice;
use super::store::Code;
use crate::Launch;
use crate::cpu::analysis::tallies::TALLY_BYTES;
use crate::cpu::codegen::dispatch;
use crate::cpu::codegen::dispatch::{Dispatch, Entry, PADDING};
use crate::cpu::variant::Lanes;
use crate::launch::volume;
use crate::records::printf::Sink;

/// The alignment of a thread's scratch memory.
pub const SCRATCH_ALIGN: usize = 4096;
const TILE_ROWS: u64 = 16;

/// Its tasks may run in any order and on any threads. It keeps its code and data alive.
pub struct Plan {
    pub(super) code: Arc<Code>,
    range: dispatch::Range,
    slice: Slice,
    /// A task's size, and how many there are, in each dimension.
    size: [u64; 3],
    counts: [u64; 3],
    /// The address of the data segment.
    data: u64,
    is_alone: bool,
    local_bytes: u64,
    private_bytes: u64,
    context_bytes: u64,
}

impl Plan {
    pub(super) fn new(code: Arc<Code>, launch: &Launch, slice: Slice) -> Plan {
        let (layout, width) = (&code.layout, u64::from(code.layout.variant.width));
        let size = match layout.variant.lanes {
            Lanes::Across(axis) => tile(slice.size, axis.into(), width, layout.tall_in),
            _ => launch.local,
        };
        let items: u64 = size.iter().product();
        let threads = match layout.variant.lanes.axis() {
            _ if !layout.has_barriers => 1,
            Some(axis) => size[axis].div_ceil(width) * (items / size[axis]),
            None => items.div_ceil(width),
        };
        let Launch { global, offset, local, .. } = *launch;
        let probed = code.sampler.as_ref().map_or(layout, |sampler| &sampler.layout);
        // Local memory that is transposed needs more room.
        let local_bytes = layout.variant.assumed.local_bytes.map_or(launch.local_bytes, |most| 2 * u64::from(most));
        Plan {
            range: dispatch::Range {
                global,
                offset,
                enqueued: local,
                groups: cover(global, local),
                dimensions: launch.dimensions.into(),
            },
            slice,
            size,
            counts: cover(slice.size, size),
            data: code.data.address() as u64,
            is_alone: false,
            local_bytes: local_bytes.next_multiple_of(128),
            private_bytes: threads * layout.frame_bytes.max(probed.frame_bytes),
            context_bytes: threads * layout.context_bytes.max(probed.context_bytes),
            code,
        }
    }

    pub(super) fn with_data(self, data: u64) -> Plan {
        Plan { data, ..self }
    }

    /// Whether its code is best run on one thread.
    pub fn is_solo(&self) -> bool {
        self.code.layout.variant.plans.solo
    }

    /// Lets solo code update the buffer arguments with no lock. One thread must then run all tasks, while no other makes
    /// an atomic access to those buffers.
    pub fn set_alone(&mut self) {
        self.is_alone = true;
    }

    pub fn tasks(&self) -> u64 {
        volume(self.counts)
    }

    pub(super) fn items(&self) -> f32 {
        self.slice.items()
    }

    pub fn items_per_task(&self) -> u64 {
        self.size.iter().product()
    }

    /// Whether the kernel can call `printf`. If so, a task is a work-group, in linear order.
    pub fn prints(&self) -> bool {
        self.code.layout.prints
    }

    /// Tallies; then private memory, local memory and the contexts, with padding before each.
    pub fn scratch_bytes(&self) -> usize {
        self.tally_bytes() + (3 * PADDING + self.private_bytes + self.local_bytes + self.context_bytes) as usize
    }

    /// The most stack that the kernel's code takes, without what it calls in the host.
    pub fn stack_bytes(&self) -> usize {
        self.code.loaded.stack_bytes.max(self.code.sampler.as_ref().map_or(0, |sampler| sampler.loaded.stack_bytes))
    }

    fn tally_bytes(&self) -> usize {
        self.code.layout.tallies.len() * TALLY_BYTES
    }

    /// # Safety
    /// `args` holds the launch's pushed constants, aligned to 128 bytes, and the memory that they name is alive.
    /// `scratch` has `scratch_bytes()` bytes, aligned to `SCRATCH_ALIGN`, that nothing else uses. There is a `sink` if
    /// the kernel prints.
    pub unsafe fn run(&self, tasks: Range<u64>, args: *const u8, scratch: *mut u8, mut sink: Option<&mut dyn Sink>) {
        crate::cpu::isa::host::see_new_code();
        // SAFETY: the scratch memory starts with the tallies.
        unsafe { scratch.write_bytes(0, self.tally_bytes()) };
        let private = scratch.wrapping_add(self.tally_bytes() + PADDING as usize);
        let local = private.wrapping_add((self.private_bytes + PADDING) as usize);
        let mut dispatch = Dispatch {
            range: self.range,
            group: [0; 3],
            origin: [0; 3],
            extent: [0; 3],
            count: 0,
            data: self.data as *const u8,
            local,
            local_bytes: self.local_bytes,
            private,
            private_bytes: self.private_bytes,
            contexts: local.wrapping_add((self.local_bytes + PADDING) as usize),
            tallies: scratch,
            counters: std::ptr::null_mut(),
            stopwatch: std::ptr::null_mut(),
            is_alone: self.is_alone.into(),
            progress: sink.as_ref().map_or(std::ptr::null_mut(), |sink| sink.progress().as_ptr()),
            sink: sink.as_mut().map_or(std::ptr::null_mut(), std::ptr::from_mut),
            reserve: dispatch::reserve,
            commit: dispatch::commit,
            end_phase: dispatch::end_phase,
        };
        // SAFETY: the code was compiled for this launch's class, and the caller vouches for the memory. Code with probes
        // gets a record.
        let run = |entry: Entry, dispatch: &mut Dispatch, tasks| unsafe { self.call(entry, dispatch, args, tasks) };
        match &self.code.sampler {
            None => run(self.code.loaded.entry, &mut dispatch, tasks),
            Some(sampler) => sampler.run(tasks, self.tasks(), |tasks, record| match record {
                None => run(self.code.loaded.entry, &mut dispatch, tasks),
                Some(record) => {
                    (dispatch.counters, dispatch.stopwatch) = (record.row.as_mut_ptr(), &raw mut record.stopwatch);
                    run(sampler.loaded.entry, &mut dispatch, tasks)
                }
            }),
        }
        for (index, tally) in self.code.layout.tallies.iter().enumerate() {
            // SAFETY: the copy was zeroed above, and only this launch's code has counted in it.
            unsafe { tally.add_in(std::slice::from_raw_parts(scratch.add(index * TALLY_BYTES), TALLY_BYTES), args) };
        }
    }

    /// Each call of the entry runs as many tasks as lie in one row and have one size.
    ///
    /// # Safety
    /// As for `run`, which has filled the dispatch in for this entry.
    #[inline]
    unsafe fn call(&self, entry: Entry, dispatch: &mut Dispatch, args: *const u8, mut tasks: Range<u64>) {
        let axis = self.code.layout.variant.lanes.run_axis();
        let order = [[0, 1, 2], [1, 0, 2], [2, 0, 1]][axis];
        let (mut rest, mut indices) = (tasks.start, [0; 3]);
        for dimension in order {
            let count = self.counts[dimension];
            (indices[dimension], rest) = if rest < count { (rest, 0) } else { (rest % count, rest / count) };
            self.aim(dispatch, dimension, indices[dimension]);
        }
        let whole_ones = divide(self.slice.size[axis], self.size[axis]);
        while !tasks.is_empty() {
            dispatch.count = whole_ones.saturating_sub(indices[axis]).clamp(1, tasks.end - tasks.start);
            // SAFETY: the caller's promise.
            unsafe { entry(dispatch, args) };
            tasks.start += dispatch.count;
            let mut step = dispatch.count;
            for dimension in order {
                let next = indices[dimension] + step;
                (indices[dimension], step) = if next < self.counts[dimension] { (next, 0) } else { (0, 1) };
                self.aim(dispatch, dimension, indices[dimension]);
                if step == 0 {
                    break;
                }
            }
        }
    }

    /// Points the dispatch at the tasks that have this index in one dimension.
    fn aim(&self, dispatch: &mut Dispatch, dimension: usize, index: u64) {
        let (size, first) = (self.size[dimension], self.slice.start[dimension]);
        dispatch.group[dimension] = index + if first == 0 { 0 } else { divide(first, size) };
        dispatch.origin[dimension] = self.range.offset[dimension].wrapping_add(first + index * size);
        dispatch.extent[dimension] = size.min(self.slice.size[dimension] - index * size);
    }
}

/// Sizes are mostly powers of two, and a division takes as long as a small kernel.
fn divide(dividend: u64, divisor: u64) -> u64 {
    if divisor.is_power_of_two() { dividend >> divisor.trailing_zeros() } else { dividend / divisor }
}

/// How many parts it takes to cover a whole that is not empty.
fn cover(whole: [u64; 3], part: [u64; 3]) -> [u64; 3] {
    let count = |axis: usize| divide(whole[axis] - 1, part[axis]) + 1;
    [count(0), count(1), count(2)]
}

/// A tile is one SIMD thread wide. It has several rows where the code allows that, and the range is large.
fn tile(global: [u64; 3], axis: usize, width: u64, tall_in: Option<usize>) -> [u64; 3] {
    let mut size = [1; 3];
    size[axis] = width;
    if let Some(across) = tall_in {
        let threads = (divide(global[axis] - 1, width) + 1).saturating_mul(global[across]);
        size[across] = (threads / 256).clamp(1, TILE_ROWS.min(global[across]));
    }
    size
}
