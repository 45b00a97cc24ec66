//! What happens where a group's items meet: the check `barrier`, the start of a new phase for the check `race`, and the
//! clearing of what the checks keep in local memory.

use std::mem::offset_of;

use super::facts::{GLOBAL_FENCE, LOCAL_FENCE};
use super::helpers::{Group, Item};
use super::race::lowest_bit;
use super::writer::Writer;
use crate::gen_ir::Type::{I32, I64};
use crate::gen_ir::{AtomicOp, Op, Ordering, Special, Value};
use crate::records::findings::cell::{self, Fields};
use crate::records::findings::{Fault, Pushed, object};

impl Writer<'_> {
    /// Gives the address of the `Group`, or null if the kernel needs none.
    pub fn clear_local_memory(&self) -> Value {
        let (granule, meets) = {
            let plan = self.plan.borrow();
            (plan.needs.local_granule, plan.acquires || plan.has_barriers && self.checks.barrier)
        };
        if !meets && (granule == 0 || !self.checks.race && !self.checks.uninit) {
            return self.frame.group;
        }
        let [first, step] =
            [self.linear(Special::LocalId, Special::LocalSize), self.group_size()].map(|it| self.resize(it, I32));
        let clear = |field, words, bits| self.fill(self.local_part(field), [first, step, words], self.i64(bits));
        let bytes = self.resize(self.pushed(offset_of!(Pushed, group), I64), I32);
        clear(offset_of!(Pushed, group), self.i32((size_of::<Group>() / size_of::<u64>()) as u32), 0);
        if granule > 0 && self.checks.uninit {
            clear(offset_of!(Pushed, shadow), self.lshr(bytes, 3), u64::MAX);
        }
        if granule > 0 && self.checks.race {
            const { assert!(cell::BYTES == 8) };
            clear(offset_of!(Pushed, cells), self.lshr(bytes, u64::from(granule.ilog2())), 0);
        }
        self.op_many(Op::Barrier, &[], &[]);
        self.local_part(offset_of!(Pushed, group))
    }

    /// Runs just before the barrier itself.
    pub fn barrier(&self, flags: Value) {
        if self.checks.barrier {
            self.count_arrivals();
        } else if self.plan.borrow().acquires {
            self.op_many(Op::Barrier, &[], &[]);
        }
        if self.checks.race {
            let [item, phase] =
                [offset_of!(Fields, item), offset_of!(Fields, phase)].map(|it| self.helpers().field(it));
            let first = self.word(self.frame.item, offset_of!(Item, first_stamp));
            self.next_phase(flags, |stamp| self.counted(first, stamp, phase, item));
        }
    }

    pub fn sub_group_barrier(&self, flags: Value) {
        if self.checks.race {
            let [lane, phase] =
                [offset_of!(Fields, lane), offset_of!(Fields, sub_phase)].map(|it| self.helpers().field(it));
            self.next_phase(flags, |stamp| self.counted(self.and(stamp, self.not(phase)), stamp, phase, lane));
        }
    }

    /// `rest` with one more than the stamp has in a field. Once that is full, the items that `ids` tells apart all take one
    /// stamp, and no race among them is found.
    fn counted(&self, rest: Value, stamp: Value, field: Value, ids: Value) -> Value {
        let count = self.and(stamp, field);
        let next = self.select(self.eq(count, field), count, self.add(count, lowest_bit(self, field)));
        self.or(self.select(self.eq(next, field), self.and(rest, self.not(ids)), rest), next)
    }

    fn next_phase(&self, flags: Value, next: impl Fn(Value) -> Value) {
        let (item, flags) = (self.frame.item, self.or(flags, self.plan.borrow().fences | self.facts.fences));
        for (fence, field) in
            [(LOCAL_FENCE, offset_of!(Item, local_stamp)), (GLOBAL_FENCE, offset_of!(Item, global_stamp))]
        {
            self.when(self.has(flags, fence), || self.store(item, field, next(self.word(item, field))));
        }
        self.when(self.ne(self.frame.group, 0), || {
            if self.plan.borrow().acquires || !self.facts.is_kernel {
                let own = self.word(item, offset_of!(Item, has_acquired));
                let shared = self.word(self.frame.group, offset_of!(Group, has_acquired));
                self.store(item, offset_of!(Item, has_acquired), self.or(own, shared));
            }
        });
    }

    /// Each item adds a weight that tells this barrier from others, and waits at a barrier of the check's own. The sum
    /// must then have grown by that weight for every item. A target takes items that have returned, or that wait
    /// elsewhere, as arrived.
    fn count_arrivals(&self) {
        let (item, group) = (self.frame.item, self.frame.group);
        let number = self.meetings.replace(self.meetings.get() + 1);
        let (weight, sum) = (self.i64(1 << 32 | u64::from(number)), self.offset_by(group, offset_of!(Group, arrivals)));
        self.op(Op::Atomic(AtomicOp::Add, Ordering::Relaxed), &[sum, weight], I64);
        self.op_many(Op::Barrier, &[], &[]);
        let total = self.word(sum, 0);
        let added = self.sub(total, self.word(item, offset_of!(Item, arrivals)));
        self.store(item, offset_of!(Item, arrivals), total);
        self.unless(self.eq(added, self.mul(self.group_size(), weight)), || {
            // From here on the item may be a barrier ahead of the others, or behind them.
            self.when(self.eq(self.word(item, offset_of!(Item, has_diverged)), 0), || {
                self.report(Fault::Barrier, self.i32(object::NONE), &[self.lshr(added, 32)]);
            });
            self.store(item, offset_of!(Item, has_diverged), self.i64(1));
            self.store(group, offset_of!(Group, has_diverged), self.i64(1));
        });
    }
}
