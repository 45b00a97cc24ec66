//! Operations across the lanes of a sub-group, and the votes that `meetings` plans.
//!
//! Sets of lanes have a bit for each lane of the warp. A sub-group of 8 or 16 uses only its own part of them.

use super::Writer;
use crate::emit::V;
use crate::gen_ir::{BinaryOp, BlockId, Predicate, SubGroupOp, UnaryOp};
use crate::ptx::WARP_SIZE;
use crate::ptx::meetings::Team;

impl Writer<'_> {
    /// The lanes of this thread's sub-group that exist.
    pub(super) fn first_lanes(&self) -> V {
        let threads = self.whole.variant.block_size().map(|size| size.iter().product::<u32>());
        let is_whole = threads.is_some_and(|threads| threads.is_multiple_of(self.whole.width));
        if is_whole { self.all_lanes() } else { self.vote(self.all_lanes(), true) }
    }

    /// The variable that holds a team's lanes.
    pub(super) fn team(&mut self, team: Team) -> V {
        let b = self.b;
        *self.teams.entry(team).or_insert_with(|| b.at(self.prologue, || b.alloca(b.int_type(32))))
    }

    fn lanes_of(&mut self, team: Team) -> V {
        self.b.load(self.b.int_type(32), self.team(team))
    }

    /// Sets the active lanes, if the block is a meeting.
    pub(super) fn attend(&mut self, block: BlockId) {
        self.active = self.b.i32(0);
        let Some(meeting) = self.part.meetings.as_ref().and_then(|meetings| meetings.at(block)) else { return };
        let team = self.lanes_of(meeting.team);
        self.active = if meeting.needs_vote { self.vote(team, true) } else { team };
        if meeting.starts.is_some() {
            self.b.store(self.team(meeting.starts), self.active);
        }
    }

    /// Votes to be absent from each meeting that an edge passes by.
    pub(super) fn excuse(&mut self, from: BlockId, to: BlockId) {
        let b = self.b;
        for (team, count) in self.part.meetings.iter().flat_map(|meetings| meetings.absences(from, to)) {
            let (team, before) = (self.lanes_of(team), b.here());
            self.repeat(|| {
                let left = b.phi(b.int_type(32));
                b.add_incoming(left, b.i32(count as i64), before);
                b.add_incoming(left, b.sub(left, b.i32(1)), b.here());
                self.vote(team, false);
                b.compare_with(Predicate::UGt, left, 1)
            });
        }
    }

    fn vote(&self, lanes: V, attends: bool) -> V {
        self.ballot(lanes, self.b.int_type(1).int(attends.into()))
    }

    pub(super) fn ballot(&self, lanes: V, condition: V) -> V {
        self.b.and(self.nvvm("vote.ballot.sync", &[lanes, condition]), lanes)
    }

    /// Where the sub-group starts in the warp.
    fn lane_zero(&self) -> V {
        self.b.and(self.lane_in_warp(), self.b.i32((WARP_SIZE - self.whole.width).into()))
    }

    fn all_lanes(&self) -> V {
        self.b.shl(self.b.i32((1 << self.whole.width) - 1), self.lane_zero())
    }

    pub(super) fn sub_group(&self, op: SubGroupOp, args: &[V]) -> Option<V> {
        let (b, active) = (self.b, self.active);
        Some(match op {
            SubGroupOp::Barrier => {
                self.nvvm("bar.warp.sync", &[active]);
                return None;
            }
            SubGroupOp::Ballot => b.lshr(self.ballot(active, args[0]), self.lane_zero()),
            SubGroupOp::Shuffle => self.shuffle("idx", active, args[0], args[1]),
            SubGroupOp::Scan(op) => self.by_attendance(|| self.scan_all(op, args[0]), || self.scan_some(op, args[0])),
            SubGroupOp::Reduce(op) => self.by_attendance(
                || self.reduce_all(op, args[0]),
                || self.shuffle("idx", active, self.scan_some(op, args[0]), self.highest(active)),
            ),
        })
    }

    /// Takes the quick way if the whole sub-group is active.
    fn by_attendance(&self, all: impl FnOnce() -> V, some: impl FnOnce() -> V) -> V {
        self.either(self.b.compare(Predicate::Eq, self.active, self.all_lanes()), all, some)
    }

    fn distances(&self) -> impl Iterator<Item = V> {
        (0..self.whole.width.ilog2()).map(|power| self.b.i32(1 << power))
    }

    fn reduce_all(&self, op: BinaryOp, value: V) -> V {
        let step = |value, distance| self.b.binary(op, value, self.shuffle("bfly", self.all_lanes(), value, distance));
        self.distances().fold(value, step)
    }

    fn scan_all(&self, op: BinaryOp, value: V) -> V {
        let (b, lane) = (self.b, self.b.sub(self.lane_in_warp(), self.lane_zero()));
        self.distances().fold(value, |value, distance| {
            let below = self.shuffle("idx", self.all_lanes(), value, b.sub(lane, distance));
            b.select(b.compare(Predicate::UGe, lane, distance), b.binary(op, below, value), value)
        })
    }

    /// Each lane points at the active one below it, or at -1, and each step doubles how far the pointers reach.
    fn scan_some(&self, op: BinaryOp, value: V) -> V {
        let (b, active) = (self.b, self.active);
        let below = self.highest(b.and(active, self.nvvm("read.ptx.sreg.lanemask.lt", &[])));
        let step = |(value, below), _| {
            let [theirs, further] = [value, below].map(|own| self.shuffle("idx", active, own, below));
            let has_one = b.compare_with(Predicate::SGe, below, 0);
            (b.select(has_one, b.binary(op, theirs, value), value), b.select(has_one, further, below))
        };
        self.distances().fold((value, below), step).0
    }

    /// The highest of some lanes, or -1.
    pub(super) fn highest(&self, lanes: V) -> V {
        self.b.sub(self.b.i32(31), self.b.unary(UnaryOp::Clz, lanes))
    }

    /// Reads another lane of the sub-group, 32 bits at a time. The source counts modulo the width.
    fn shuffle(&self, mode: &str, lanes: V, value: V, source: V) -> V {
        let (b, bits) = (self.b, self.b.as_int(value));
        let segments = b.i32(((WARP_SIZE - self.whole.width) << 8 | (WARP_SIZE - 1)).into());
        let word = |bits| {
            let args = [lanes, b.resize(bits, b.int_type(32), false), source, segments];
            b.resize(self.nvvm(&format!("shfl.sync.{mode}.i32"), &args), bits.ty(), false)
        };
        let mut result = word(bits);
        if bits.ty().bits() == 64 {
            result = b.or(result, b.shl(word(b.lshr(bits, b.i64(32))), b.i64(32)));
        }
        b.reinterpret(result, value.ty())
    }
}
