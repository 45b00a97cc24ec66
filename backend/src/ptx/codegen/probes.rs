//! The probes of the line profile. A warp that is a sample has a row of counters in global memory, which its lowest
//! active lane adds to, and a stopwatch in shared memory, which all its lanes see whichever way they have gone.

use super::Writer;
use super::memory::{GLOBAL, SHARED};
use crate::emit::V;
use crate::gen_ir::{AtomicOp, BinaryOp, Op, Ordering, Predicate, Probe, UnaryOp};
use crate::ptx::sampling::{PICK_FACTOR, STOPWATCH_BYTES};
use crate::ptx::{Dispatch, WARP_SIZE};
use crate::records::profile::{Counters, UNTIMED};

/// Where the code that is being written counts.
#[derive(Clone, Copy)]
pub enum Row {
    Nowhere,
    At(V),
    /// In a callee: null, unless the warp is a sample.
    Perhaps(V),
}

impl Writer<'_> {
    /// The address of the rows, and the shift.
    fn sampling_params(&self) -> [V; 2] {
        [0, 1].map(|word| self.function.param(Dispatch::WORDS + self.whole.textures.len() + word))
    }

    pub(super) fn launch_has_samples(&self) -> V {
        self.b.compare_with(Predicate::Ne, self.sampling_params()[0], 0)
    }

    /// Whether this warp is a sample, and its row if so. `sampling` says how they are picked.
    pub(super) fn find_row(&self, sites: usize) -> (V, V) {
        let (b, [rows, shift]) = (self.b, self.sampling_params());
        let shift = b.trunc(shift, b.int_type(32));
        let threads = ["x", "y", "z"].map(|axis| self.register("ntid", axis)).into_iter().reduce(|a, c| b.mul(a, c));
        let warps =
            b.udiv(b.add(threads.expect("there are three"), b.i32(i64::from(WARP_SIZE) - 1)), b.i32(WARP_SIZE.into()));
        let warp = b.add(b.mul(self.linear_register("ctaid", "nctaid"), warps), self.warp_in_block());
        // Below `1 << shift`, a stratum is the warps whose numbers have as many binary digits.
        let digits = b.sub(b.i32(32), b.unary(UnaryOp::Clz, warp));
        let row = b.add(b.binary(BinaryOp::UMin, digits, shift), b.lshr(warp, shift));
        let free_bits = b.binary(BinaryOp::UMin, b.sub(b.binary(BinaryOp::UMax, digits, b.i32(1)), b.i32(1)), shift);
        let pick = b.lshr(b.mul(row, b.i32(PICK_FACTOR.into())), b.i32(8));
        let low_bits = b.sub(b.shl(b.i32(1), free_bits), b.i32(1));
        let is_picked = b.compare_with(Predicate::Eq, b.and(b.xor(warp, pick), low_bits), 0);
        // The vote shows the driver's compiler that the warp stays together.
        let is_sample = self.nvvm("vote.any.sync", &[b.i32(-1), is_picked]);
        let rows = b.int_to_pointer(rows, b.pointer_type(GLOBAL));
        (is_sample, b.offset(rows, b.zext(row, b.int_type(64)), (sites * size_of::<Counters>()) as i64))
    }

    pub(super) fn start_sample(&self) {
        if self.part.function.insts().any(|inst| matches!(inst.op, Op::Probe(Probe::Lap, _))) {
            self.b.store(self.stopwatch()[0], self.b.i64(UNTIMED.into())).volatile(true);
        }
    }

    /// What a callee with probes takes.
    pub(super) fn row_for_call(&self) -> V {
        if let Row::At(row) | Row::Perhaps(row) = self.row { row } else { self.b.pointer_type(GLOBAL).zero() }
    }

    /// Writes probes that follow one another. The time from a lap to the last of them belongs to no section.
    pub(super) fn probes(&self, probes: impl Iterator<Item = Op>) {
        let probes = Vec::from_iter(
            probes.filter_map(|op| if let Op::Probe(probe, site) = op { Some((probe, site)) } else { None }),
        );
        let write = |row| {
            for run in probes.chunk_by(|_, next| next.0 != Probe::Lap) {
                run.iter().for_each(|&(probe, site)| self.probe(row, probe, site));
                if run[0].0 == Probe::Lap {
                    self.b.store(self.stopwatch()[1], self.nvvm("read.ptx.sreg.clock64", &[])).volatile(true);
                }
            }
        };
        match self.row {
            Row::Nowhere => {}
            Row::At(row) => write(row),
            Row::Perhaps(row) => self.when(self.b.compare(Predicate::Ne, row, row.ty().zero()), || write(row)),
        }
    }

    fn probe(&self, row: V, probe: Probe, site: u32) {
        let (b, long, site_number) = (self.b, self.b.int_type(64), self.b.i64(site.into()));
        let add = |site, index: i64, amount| {
            let counter = b.offset_by(b.offset(row, site, size_of::<Counters>() as i64), 8 * index);
            b.atomic(AtomicOp::Add, Ordering::Relaxed, long, counter, &[amount]);
        };
        let add_both = |amounts: [V; 2]| (0..).zip(amounts).for_each(|(index, amount)| add(site_number, index, amount));
        let increase = |variable, by| _ = b.store(variable, b.add(b.load(long, variable), by));
        let take = |variable| {
            let value = b.load(long, variable);
            b.store(variable, b.i64(0));
            value
        };
        match probe {
            Probe::Lap => {
                let (now, [current, since]) = (self.nvvm("read.ptx.sreg.clock64", &[]), self.stopwatch());
                self.when(self.lanes_here().leads, || {
                    let [ended, since] = [current, since].map(|word| b.load(long, word).volatile(true));
                    add(ended, 0, b.sub(now, since));
                    add(site_number, 1, b.i64(1));
                    b.store(current, site_number).volatile(true);
                });
            }
            Probe::Visit => {
                let lanes = self.lanes_here();
                self.when(lanes.leads, || add_both([b.i64(1), lanes.count]));
            }
            // No lane needs another for this, so the loop is unrolled as it would be without it.
            Probe::Trip => increase(self.held_counters(site)[1], b.i64(1)),
            Probe::Hold => {
                let (lanes, [visits, active]) = (self.lanes_here(), self.held_counters(site));
                increase(visits, b.zext(lanes.leads, long));
                increase(active, b.select(lanes.leads, lanes.count, b.i64(0)));
            }
            Probe::FlushTrips => {
                let (lanes, trips) = (self.lanes_here(), take(self.held_counters(site)[1]));
                let most = self.most(lanes.mask, trips);
                self.when(lanes.leads, || add_both([most, b.mul(most, lanes.count)]));
                self.when(b.compare(Predicate::Ne, trips, most), || add(site_number, 1, b.sub(trips, most)));
            }
            Probe::FlushHeld => {
                let counts = self.held_counters(site).map(take);
                self.when(b.compare_with(Predicate::Ne, counts[0], 0), || add_both(counts));
            }
        }
    }

    fn lanes_here(&self) -> Lanes {
        let (b, mask) = (self.b, self.nvvm("activemask", &[]));
        let leads = b.compare_with(Predicate::Eq, b.and(mask, self.nvvm("read.ptx.sreg.lanemask.lt", &[])), 0);
        Lanes { mask, leads, count: b.zext(b.unary(UnaryOp::Popcount, mask), b.int_type(64)) }
    }

    /// The largest of the lanes' values. It takes one round where they agree, or grow with the lane.
    fn most(&self, mask: V, value: V) -> V {
        let (b, int) = (self.b, self.b.int_type(32));
        let (before, mut most) = (b.here(), value);
        self.repeat(|| {
            let above = b.phi(int);
            b.add_incoming(above, mask, before);
            let half = |shift| {
                let args = [mask, b.trunc(b.lshr(value, b.i64(shift)), int), self.highest(above), b.i32(31)];
                b.shl(b.zext(self.nvvm("shfl.sync.idx.i32", &args), value.ty()), b.i64(shift))
            };
            most = b.or(half(0), half(32));
            let still_above = self.ballot(mask, b.compare(Predicate::UGt, value, most));
            b.add_incoming(above, still_above, b.here());
            b.compare_with(Predicate::Ne, still_above, 0)
        });
        most
    }

    /// Variables of the thread's own.
    fn held_counters(&self, site: u32) -> [V; 2] {
        let b = self.b;
        let new = |()| {
            let variable = b.alloca(b.int_type(64));
            b.store(variable, b.i64(0));
            variable
        };
        *self.held_counters.borrow_mut().entry(site).or_insert_with(|| b.at(self.prologue, || [(); 2].map(new)))
    }

    /// The addresses of the current section, and of the time at which it was entered.
    fn stopwatch(&self) -> [V; 2] {
        let (b, all) = (self.b, self.b.shared_bytes(c"stopwatches", STOPWATCH_BYTES, SHARED).aligned(8));
        let own = b.offset(all, b.zext(self.warp_in_block(), b.int_type(64)), 16);
        [own, b.offset_by(own, 8)]
    }

    fn warp_in_block(&self) -> V {
        self.b.udiv(self.linear_register("tid", "ntid"), self.b.i32(WARP_SIZE.into()))
    }

    fn linear_register(&self, id: &str, size: &str) -> V {
        let outwards = |outer, axis| self.b.add(self.b.mul(outer, self.register(size, axis)), self.register(id, axis));
        ["y", "x"].into_iter().fold(self.register(id, "z"), outwards)
    }

    fn register(&self, name: &str, axis: &str) -> V {
        self.nvvm(&format!("read.ptx.sreg.{name}.{axis}"), &[])
    }
}

/// The lanes that run an instruction together.
struct Lanes {
    mask: V,
    count: V,
    /// Whether this is the lowest of them.
    leads: V,
}
