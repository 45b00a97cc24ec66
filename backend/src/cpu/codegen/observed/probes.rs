//! The probes of the line profile. One host thread runs a sample, so its counters are plain memory.

use std::mem::offset_of;

use crate::cpu::codegen::Writer;
use crate::cpu::codegen::dispatch::{Dispatch, Stopwatch};
use crate::cpu::masked::Mask;
use crate::emit::V;
use crate::gen_ir::{Loc, Predicate, Probe, UnaryOp};
use crate::records::profile::Counters;

impl Writer<'_> {
    /// All but a lap may run with no lane active.
    pub fn probe(&self, probe: Probe, site: u32, mask: Mask) {
        let (b, long) = (self.b, self.b.int_type(64));
        // Pieces are functions of their own, which share no variable.
        let holds = self.code.pieces.is_empty();
        match probe {
            Probe::Lap => self.lap(site),
            Probe::Trip | Probe::Hold if holds => self.count_visit(self.held_counters(site), mask),
            Probe::Trip | Probe::Hold | Probe::Visit => self.count_visit(self.counters(b.i64(site.into())), mask),
            Probe::FlushHeld | Probe::FlushTrips if holds => {
                for (held, counter) in self.held_counters(site).into_iter().zip(self.counters(b.i64(site.into()))) {
                    self.increase(counter, b.load(long, held));
                    b.store(held, b.i64(0));
                }
            }
            Probe::FlushHeld | Probe::FlushTrips => {}
        }
    }

    /// The site that counts the gathers and scatters at a place in the source, if this code has probes.
    pub fn access_site(&self, loc: Loc) -> Option<u32> {
        self.whole.profile?.accesses.get(&loc).copied()
    }

    pub fn count_scattered(&self, site: Option<u32>, stores: bool) {
        if let Some(site) = site {
            self.increase(self.counters(self.b.i64(site.into()))[usize::from(stores)], self.b.i64(1));
        }
    }

    fn lap(&self, section: u32) {
        let (b, long, section) = (self.b, self.b.int_type(64), self.b.i64(section.into()));
        let field = |offset: usize| b.offset_by(self.dispatch_pointer(offset_of!(Dispatch, stopwatch)), offset as i64);
        let (current, since) = (field(offset_of!(Stopwatch, section)), field(offset_of!(Stopwatch, since)));
        let now = self.read_clock();
        self.increase(self.counters(b.load(long, current))[0], b.sub(now, b.load(long, since)));
        self.increase(self.counters(section)[1], b.i64(1));
        b.store(current, section);
        b.store(since, now);
        self.wait_for_earlier_work();
    }

    fn count_visit(&self, [visits, lanes]: [V; 2], mask: Mask) {
        let (b, long) = (self.b, self.b.int_type(64));
        let count = |active| b.unary(UnaryOp::Popcount, b.resize(self.bits(active), long, false));
        let active = self.active(mask).map_or(b.i64(self.width.into()), count);
        self.increase(visits, b.zext(b.compare_with(Predicate::Ne, active, 0), long));
        self.increase(lanes, active);
    }

    fn counters(&self, site: V) -> [V; 2] {
        let row = self.dispatch_pointer(offset_of!(Dispatch, counters));
        let first = self.b.offset(row, site, size_of::<Counters>() as i64);
        [first, self.b.offset_by(first, size_of::<u64>() as i64)]
    }

    /// Variables, which LLVM keeps in registers.
    fn held_counters(&self, site: u32) -> [V; 2] {
        let new = |()| {
            let variable = self.stack_slot(self.b.int_type(64));
            self.b.at(self.setup, || self.b.store(variable, self.b.i64(0)));
            variable
        };
        *self.state.borrow_mut().held_counters.entry(site).or_insert_with(|| [(); 2].map(new))
    }

    fn increase(&self, counter: V, by: V) {
        let (b, class) = (self.b, self.alias_class("counters"));
        let old = b.annotate(b.load(b.int_type(64), counter), "tbaa", class);
        b.annotate(b.store(counter, b.add(old, by)), "tbaa", class);
    }
}
