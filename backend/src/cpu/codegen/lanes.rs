//! Tests of masks, and the small branches and loops inside one instruction.

use super::Writer;
use crate::cpu::masked::Mask;
use crate::emit::{Ty, V};
use crate::gen_ir::{Predicate, UnaryOp, Value};

/// The active lanes as one vector, or `None` for all.
pub type Active = Option<V>;

/// A value of which one lane at a time can be read.
#[derive(Clone, Copy)]
pub enum Spilled {
    Affine(V, i64),
    Buffer(V, Ty),
}

impl Writer<'_> {
    pub(super) fn active(&self, mask: Mask) -> Active {
        mask.map(|mask| self.joined(self.held_vector(mask)))
    }

    /// A mask with all lanes active. `each_lane` makes shorter code of this than of `None`.
    pub(super) fn every_lane(&self) -> V {
        self.b.int_type(1).vector(self.width).int(-1)
    }

    /// An integer with a bit for each lane.
    pub(super) fn bits(&self, lanes: V) -> V {
        self.b.bitcast(self.plain_bool(lanes), self.b.int_type(self.width))
    }

    pub(super) fn any(&self, lanes: V) -> V {
        let lanes = self.fold_registers(lanes, |a, b| self.b.or(a, b));
        self.b.compare_with(Predicate::Ne, self.b.bitcast(lanes, self.b.int_type(lanes.lanes())), 0)
    }

    pub(super) fn all(&self, lanes: V) -> V {
        let lanes = self.fold_registers(lanes, |a, b| self.b.and(a, b));
        self.b.compare_with(Predicate::Eq, self.b.bitcast(lanes, self.b.int_type(lanes.lanes())), -1)
    }

    /// Combines the registers of a wide mask, which is cheaper than joining them.
    fn fold_registers(&self, lanes: V, combine: impl Fn(V, V) -> V) -> V {
        let mut lanes = self.pieces(lanes).into_iter().reduce(&combine).unwrap_or(lanes);
        while lanes.lanes() > self.whole.mask_lanes {
            let half = lanes.lanes() / 2;
            lanes = combine(self.slice(lanes, 0, half), self.slice(lanes, half, half));
        }
        self.plain_bool(lanes)
    }

    /// `count` lanes from `start` on. Those past the end are undefined.
    pub(super) fn slice(&self, vector: V, start: u32, count: u32) -> V {
        if (start, count) == (0, vector.lanes()) {
            return vector;
        }
        self.b.swizzle(vector, count, |lane| Some(start + lane).filter(|&source| source < vector.lanes()))
    }

    /// Joins a power of two of equal vectors.
    pub(super) fn concatenate(&self, pieces: &[V]) -> V {
        let [low, high] = match pieces.split_at(pieces.len() / 2) {
            ([], [only]) => return *only,
            (low, high) => [low, high].map(|half| self.concatenate(half)),
        };
        self.b.shuffle(low, high, 2 * low.lanes(), Some)
    }

    /// Applies an instruction that takes exactly `lanes` lanes to scalars, or to vectors of any one width.
    pub(super) fn in_pieces<const N: usize>(&self, values: [V; N], lanes: u32, apply: impl Fn([V; N]) -> V) -> V {
        let width = values[0].lanes();
        if width == 0 {
            return self.b.lane(apply(values.map(|value| self.b.splat(value, lanes))), 0);
        }
        let piece = |start| apply(values.map(|value| self.slice(value, start, lanes)));
        let pieces: Vec<V> = (0..width).step_by(lanes as usize).map(piece).collect();
        self.slice(self.concatenate(&pieces), 0, width)
    }

    /// Runs `usual` where the condition holds or there is none, and otherwise `rare`.
    pub(super) fn either(
        &self,
        condition: Option<V>,
        usual: impl FnOnce() -> Vec<V>,
        rare: impl FnOnce() -> Vec<V>,
    ) -> Vec<V> {
        let Some(condition) = condition else { return usual() };
        let b = self.b;
        let [yes, no, after] = [(); 3].map(|()| b.new_label());
        b.weigh(b.branch(condition, yes, no), [32, 1]);
        let end_arm = |results: Vec<V>| {
            b.jump(after);
            (results, b.here())
        };
        b.move_to(yes);
        let (usual, usual_end) = end_arm(usual());
        b.move_to(no);
        let (rare, rare_end) = end_arm(rare());
        b.move_to(after);
        let join = |(usual, rare): (V, V)| {
            let phi = b.phi(usual.ty());
            b.add_incoming(phi, usual, usual_end);
            b.add_incoming(phi, rare, rare_end);
            phi
        };
        usual.into_iter().zip(rare).map(join).collect()
    }

    /// `either`, for arms that give nothing.
    pub(super) fn either_effect(&self, condition: Option<V>, usual: impl FnOnce(), rare: impl FnOnce()) {
        fn no_results(arm: impl FnOnce()) -> impl FnOnce() -> Vec<V> {
            || {
                arm();
                Vec::new()
            }
        }
        self.either(condition, no_results(usual), no_results(rare));
    }

    /// Runs `body` with 0, `step`, `2 * step` and so on below `end`, which is at least 1.
    pub(super) fn count_to(&self, end: V, step: u32, body: impl FnOnce(V)) {
        self.repeat(end.ty().zero(), |counter| {
            body(counter);
            let next = self.b.add(counter, end.ty().int(step.into()));
            (next, self.b.compare(Predicate::ULt, next, end))
        });
    }

    /// A loop with one variable. `body` gives its next value, and whether to go on.
    fn repeat(&self, first: V, body: impl FnOnce(V) -> (V, V)) {
        let b = self.b;
        let (before, top) = (b.here(), b.new_label());
        b.jump(top);
        b.move_to(top);
        let variable = b.phi(first.ty());
        b.add_incoming(variable, first, before);
        let (next, again) = body(variable);
        b.add_incoming(variable, next, b.here());
        let after = b.new_label();
        b.branch(again, top, after);
        b.move_to(after);
    }

    /// Runs `body` with the number of each active lane, lowest first.
    pub(super) fn each_lane(&self, active: Active, body: impl Fn(V)) {
        self.each_lane_with(active, |lane| lane, body);
    }

    /// Runs `body` with what `read` gives for each active lane, and reads for several lanes ahead. The CPU makes a load of
    /// what has just been spilled wait for the addresses of all earlier stores, so otherwise each lane waits for the last.
    pub(super) fn each_lane_with<T>(&self, active: Active, read: impl Fn(V) -> T, body: impl Fn(T)) {
        let b = self.b;
        match active {
            None if self.width == 1 => body(read(b.i64(0))),
            None => {
                let unrolled = self.width.min(if self.whole.is_small { 16 } else { 8 });
                self.count_to(b.i64(self.width.into()), unrolled, |first| {
                    let lanes = (0..unrolled).map(|lane| read(b.add(first, b.i64(lane.into()))));
                    Vec::from_iter(lanes).into_iter().for_each(&body)
                });
            }
            Some(active) => self.repeat(b.resize(self.bits(active), b.int_type(64), false), |left| {
                body(read(b.unary(UnaryOp::Ctz, left)));
                let left = b.and(left, b.sub(left, b.i64(1)));
                (left, b.compare_with(Predicate::Ne, left, 0))
            }),
        }
    }

    /// The value of one of the active lanes: the last.
    pub(super) fn last_active(&self, vector: V, active: Active) -> V {
        let Some(active) = active else { return self.b.lane(vector, self.width - 1) };
        let bits = self.b.resize(self.bits(active), self.b.int_type(64), false);
        self.b.extract(vector, self.b.xor(self.b.unary(UnaryOp::Clz, bits), self.b.i64(63)))
    }

    /// Stack memory for use within one instruction, whose buffers each have their own `number`.
    pub(super) fn buffer(&self, number: usize, bytes: u32) -> V {
        let bytes = bytes.next_power_of_two().max(64);
        let allocate = || self.stack_slot(self.b.int_type(8).array(bytes.into())).aligned(self.isa.vector_bytes);
        *self.state.borrow_mut().buffers.entry((number, bytes)).or_insert_with(allocate)
    }

    /// Takes a vector, or a scalar for all lanes.
    pub(super) fn spill(&self, number: usize, value: V) -> Spilled {
        if value.lanes() == 0 {
            return Spilled::Affine(value, 0);
        }
        let buffer = self.buffer(number, value.ty().bytes());
        self.b.store(buffer, value).aligned(self.isa.vector_bytes);
        Spilled::Buffer(buffer, value.ty().element())
    }

    pub(super) fn spill_value(&self, number: usize, value: Value) -> Spilled {
        match self.shape(value).stride() {
            Some(stride) => Spilled::Affine(self.scalar(value), stride),
            None => self.spill(number, self.held(value)),
        }
    }

    pub(super) fn read_lane(&self, spilled: Spilled, lane: V) -> V {
        let b = self.b;
        match spilled {
            Spilled::Affine(first, 0) => first,
            Spilled::Affine(first, stride) if first.ty().is_pointer() => b.offset(first, lane, stride),
            Spilled::Affine(first, stride) => {
                b.add(first, b.mul(b.resize(lane, first.ty(), false), first.ty().int(stride)))
            }
            Spilled::Buffer(buffer, ty) => b.load(ty, b.offset(buffer, lane, ty.bytes().into())),
        }
    }
}
