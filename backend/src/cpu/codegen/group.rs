//! The kernel's entry: loops over work-groups, their regions and their SIMD threads.

use std::mem::offset_of;

use rustc_hash::FxHashMap;

use super::Writer;
use super::dispatch::Dispatch;
use super::registers::Position;
use crate::cpu::masked::Exit;
use crate::cpu::masked::regions::{Home, Region};
use crate::cpu::variant::Lanes;
use crate::emit::{Label, V};
use crate::gen_ir::{BinaryOp, Predicate, Value};

/// In place of a region's number, for a thread that has returned.
const DONE: i64 = -1;

/// One work-group, or tile, as it runs.
struct Group {
    id: [V; 3],
    origin: [V; 3],
    /// Holds the region that the group runs next.
    next_region: V,
    /// Holds the number of threads that have yielded and not yet resumed.
    yielded: V,
    /// The stack slots of values that the group shares: as the region found them, and as it leaves them. One slot
    /// would let the first thread overwrite what the second has yet to read.
    shared: FxHashMap<Value, [V; 2]>,
}

impl Writer<'_> {
    pub(super) fn kernel(&self) {
        let (b, axis) = (self.b, self.variant.lanes.run_axis());
        self.count_to(self.dispatch_word(offset_of!(Dispatch, count), 0), 1, |index| {
            let first = |field| std::array::from_fn(|dimension| self.dispatch_word(field, dimension));
            let (mut id, mut origin): ([V; 3], [V; 3]) =
                (first(offset_of!(Dispatch, group)), first(offset_of!(Dispatch, origin)));
            let step = if self.is_tile(axis) { b.i64(self.width.into()) } else { self.extent(axis) };
            id[axis] = b.add(id[axis], index);
            origin[axis] = b.add(origin[axis], b.mul(index, step));
            let shared = self.part.regions.homes.iter().filter(|(_, home)| **home == Home::Group);
            let shared =
                shared.map(|(&value, _)| (value, [(); 2].map(|()| self.stack_slot(self.type_of(value))))).collect();
            let [next_region, yielded] = [(); 2].map(|()| self.stack_slot(b.int_type(32)));
            b.store(yielded, b.i32(0));
            self.group(&Group { id, origin, next_region, yielded, shared });
        });
        b.ret(None);
    }

    fn is_tile(&self, dimension: usize) -> bool {
        self.variant.lanes == Lanes::Across(dimension as u8)
    }

    fn group(&self, group: &Group) {
        let (b, regions) = (self.b, &self.part.regions);
        let labels: Vec<Label> = regions.all.iter().map(|_| b.new_label()).collect();
        let (stragglers, done) = ((!regions.lockstep).then(|| b.new_label()), b.new_label());
        b.jump(labels[0]);
        for (number, region) in regions.all.iter().enumerate() {
            b.move_to(labels[number]);
            b.store(group.next_region, b.i32(DONE));
            self.each_thread(group, || self.thread(group, number, region));
            for value in region.written.iter().filter(|value| group.shared.contains_key(value)) {
                let [before, after] = group.shared[value];
                b.store(before, b.load(self.type_of(*value), after));
            }
            if let Some(&next) = regions.resumptions.iter().find(|&&next| next > number).or(regions.resumptions.first())
            {
                let settled = b.new_label();
                b.branch(
                    b.compare_with(Predicate::Eq, b.load(b.int_type(32), group.yielded), 0),
                    settled,
                    labels[next],
                );
                b.move_to(settled);
            }
            self.end_printf_phase();
            let arrivals = region.nodes.iter().filter_map(|node| match self.code.nodes[node.index()].exit {
                Exit::Barrier(next) => Some(regions.starting_at[&next]),
                _ => None,
            });
            let cases = arrivals.map(|number| (number as i64, labels[number]));
            b.switch(
                b.load(b.int_type(32), group.next_region),
                cases,
                stragglers.filter(|_| number > 0).unwrap_or(done),
            );
        }
        if let Some(stragglers) = stragglers {
            b.move_to(stragglers);
            b.switch(self.straggling_region(group), (0..).zip(labels).skip(1), done);
        }
        b.move_to(done);
    }

    /// A region that some thread still waits at. There is one only where items took different barriers.
    fn straggling_region(&self, group: &Group) -> V {
        let (b, int) = (self.b, self.b.int_type(32));
        self.each_thread(group, || {
            let latest = b.binary(BinaryOp::SMax, b.load(int, group.next_region), b.load(int, self.context(0)));
            b.store(group.next_region, latest);
        });
        b.load(int, group.next_region)
    }

    /// Runs `body` with the position and the entry mask of each SIMD thread.
    fn each_thread(&self, group: &Group, body: impl FnOnce()) {
        let b = self.b;
        let counter = self.stack_slot(b.int_type(64));
        b.store(counter, b.i64(0));
        let axis = self.variant.lanes.axis();
        let lanes_extent =
            axis.map_or_else(|| b.mul(b.mul(self.extent(0), self.extent(1)), self.extent(2)), |axis| self.extent(axis));
        let thread = |local: [V; 3], first_lane: V| {
            let thread = b.load(b.int_type(64), counter);
            b.store(counter, b.add(thread, b.i64(1)));
            let global = std::array::from_fn(|dimension| b.add(group.origin[dimension], local[dimension]));
            self.state.borrow_mut().position = Some(Position { group: group.id, global, local, thread });
            if let Some(mask) = self.code.entry_mask {
                let left = b.splat(b.trunc(b.sub(lanes_extent, first_lane), b.int_type(32)), self.width);
                self.define(mask, b.compare(Predicate::SLt, left.ty().ints(i64::from), left));
            }
            body();
        };
        let zero = b.i64(0);
        let Some(axis) = axis else {
            return self.count_to(lanes_extent, self.width, |first_lane| thread([zero; 3], first_lane));
        };
        let [outer, middle] = [[2, 1], [2, 0], [1, 0]][axis];
        self.each_step(outer, 1, |outer_id| {
            self.each_step(middle, 1, |middle_id| {
                self.each_step(axis, self.width, |first_lane| {
                    let mut local = [first_lane; 3];
                    (local[outer], local[middle]) = (outer_id, middle_id);
                    thread(local, first_lane);
                });
            });
        });
    }

    fn each_step(&self, dimension: usize, step: u32, body: impl FnOnce(V)) {
        let is_flat = matches!(self.variant.lanes, Lanes::Across(_)) && self.whole.tall_in != Some(dimension);
        let once = is_flat || self.variant.extent(dimension).is_some_and(|extent| extent <= step.into());
        if once { body(self.b.i64(0)) } else { self.count_to(self.extent(dimension), step, body) }
    }

    /// An address in the current thread's context.
    fn context(&self, offset: u64) -> V {
        let contexts = self.dispatch_pointer(offset_of!(Dispatch, contexts));
        let own = self.b.offset(contexts, self.position().thread, self.part.regions.context_bytes as i64);
        self.b.offset_by(own, offset as i64)
    }

    /// Runs one region for the current thread.
    fn thread(&self, group: &Group, number: usize, region: &Region) {
        let (b, regions) = (self.b, &self.part.regions);
        let after = b.new_label();
        self.report_printf_progress(group.yielded);
        if !regions.lockstep && number > 0 {
            let (waits_here, start) =
                (b.compare_with(Predicate::Eq, b.load(b.int_type(32), self.context(0)), number as i64), b.new_label());
            b.branch(waits_here, start, after);
            b.move_to(start);
        }
        self.count_yield(group, number, -1);
        let home = |value: Value, copy: usize| match regions.homes[&value] {
            Home::Group => group.shared[&value][copy],
            Home::Context(offset) => self.context(offset),
        };
        let is_used = |value: &Value| region.read.contains(value) || region.written.contains(value);
        self.restore(region.live.iter().copied().filter(is_used), |ty, value| {
            self.in_context(b.load(ty, home(value, 0)))
        });
        self.region(region, |exit| {
            self.place_outside();
            let mut next = DONE;
            if let Exit::Barrier(node) = exit {
                let arrival = regions.starting_at[node];
                let changed = regions.all[arrival].live.iter().copied().filter(|value| region.written.contains(value));
                self.save(changed, |value, held| _ = self.in_context(b.store(home(value, 1), held)));
                self.count_yield(group, arrival, 1);
                next = arrival as i64;
            }
            if !regions.lockstep {
                b.store(self.context(0), b.i32(next));
            }
            if regions.lockstep || next != DONE {
                b.store(group.next_region, b.i32(next));
            }
            b.jump(after);
        });
        b.move_to(after);
    }

    /// Counts a thread that comes to, or leaves, the start of a region, if that follows a yield.
    fn count_yield(&self, group: &Group, region: usize, change: i64) {
        let b = self.b;
        if self.part.regions.resumptions.contains(&region) {
            b.store(group.yielded, b.add(b.load(b.int_type(32), group.yielded), b.i32(change)));
        }
    }

    fn in_context(&self, access: V) -> V {
        self.b.annotate(access.aligned(1), "tbaa", self.alias_class("context"))
    }
}
