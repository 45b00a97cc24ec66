//! Where the writer keeps each value, and in what form.

use rustc_hash::{FxHashMap, FxHashSet};

use super::registers::Position;
use super::{Whole, Writer};
use crate::cpu::analysis::bundles::BundleId;
use crate::cpu::analysis::shape::Shape;
use crate::cpu::masked::Masked;
use crate::emit::{Builder, Label, Ty, V};
use crate::gen_ir::analysis::origin::Origin;
use crate::gen_ir::{Type, Value};

#[derive(Default)]
pub struct State {
    /// Values of the current region. Those of cells hold only within a node.
    values: Vec<Option<V>>,
    cached_cells: Vec<Value>,
    cell_slots: FxHashMap<Value, V>,
    prologue: Option<Label>,
    pub position: Option<Position>,
    /// Whether the position is a parameter.
    pub is_given_position: bool,
    /// The functions of the pieces, and the address of their frame.
    pub pieces: Vec<V>,
    pub frame: Option<V>,
    /// Reads of the dispatch and the arguments, by parameter, offset and type.
    pub invariants: FxHashMap<(usize, usize, Type), V>,
    /// Stack buffers, by their number within one instruction and their size.
    pub buffers: FxHashMap<(usize, u32), V>,
    pub alias_tags: FxHashMap<Origin, V>,
    /// The vectors of the bundles that have been written, and the stack slots of those of parameters.
    pub bundles: FxHashMap<BundleId, V>,
    pub bundle_slots: FxHashMap<BundleId, V>,
    /// The stack slots of bundles that are saved at barriers, and those of them whose lanes are being computed.
    pub bundle_cells: FxHashMap<BundleId, V>,
    pub unfinished_bundles: FxHashSet<BundleId>,
    /// By site, the variables that probes count in.
    pub held_counters: FxHashMap<u32, [V; 2]>,
}

impl State {
    pub fn new(value_count: usize) -> State {
        State { values: vec![None; value_count], ..State::default() }
    }
}

impl Whole<'_> {
    pub(super) fn held_type(&self, b: &Builder, code: &Masked, value: Value) -> Ty {
        match code.function.ty(value) {
            ty if code.shapes[value.index()].is_affine() => b.ty(ty),
            ty => self.vector_type(b, ty),
        }
    }

    pub(super) fn vector_type(&self, b: &Builder, ty: Type) -> Ty {
        if ty == Type::Bool { self.mask_type(b) } else { b.ty(ty).vector(self.variant.width) }
    }
}

impl Writer<'_> {
    pub(super) fn shape(&self, value: Value) -> Shape {
        self.code.shapes[value.index()]
    }

    pub(super) fn gen_type(&self, value: Value) -> Type {
        self.code.function.ty(value)
    }

    pub(super) fn type_of(&self, value: Value) -> Ty {
        self.whole.held_type(self.b, self.code, value)
    }

    /// Recomputed values go to the end of `prologue` when they are first needed.
    pub(super) fn start_region(&self, prologue: Label) {
        let state = &mut *self.state.borrow_mut();
        state.prologue = Some(prologue);
        state.bundles.clear();
        self.part.regions.recomputed.keys().for_each(|value| state.values[value.index()] = None);
    }

    pub(super) fn start_node(&self) {
        let state = &mut *self.state.borrow_mut();
        state.cached_cells.drain(..).for_each(|cell| state.values[cell.index()] = None);
    }

    pub(super) fn stack_slot(&self, ty: Ty) -> V {
        self.b.at(self.setup, || self.b.alloca(ty))
    }

    fn cell_slot(&self, cell: Value) -> V {
        let own =
            || *self.state.borrow_mut().cell_slots.entry(cell).or_insert_with(|| self.stack_slot(self.type_of(cell)));
        self.in_frame(cell).unwrap_or_else(own)
    }

    /// A scalar serves for a varying value, and `i1` lanes for a `Bool`.
    pub(super) fn define(&self, value: Value, mut result: V) {
        if !self.shape(value).is_affine() && result.lanes() == 0 && result.ty().fields() == 0 {
            result = self.b.splat(result, self.width);
        }
        if self.gen_type(value) == Type::Bool {
            result = self.held_bool(result);
        }
        if self.code.cells[value.index()] {
            self.b.store(self.cell_slot(value), result).aligned(1);
        }
        self.remember(value, result);
    }

    fn remember(&self, value: Value, result: V) -> V {
        let state = &mut *self.state.borrow_mut();
        state.values[value.index()] = Some(result);
        state.cached_cells.extend(self.code.cells[value.index()].then_some(value));
        result
    }

    /// The value as it is held. Read operands before branching within a node: a cell's load is kept for later.
    pub(super) fn held(&self, value: Value) -> V {
        let (known, prologue) = (self.state.borrow().values[value.index()], self.state.borrow().prologue);
        if let Some(known) = known {
            return known;
        }
        if let Some(bits) = self.code.function.bits(value) {
            return self.b.constant(self.b.ty(self.gen_type(value)), bits);
        }
        match self.part.regions.recomputed.get(&value).zip(prologue) {
            Some((inst, prologue)) => {
                // Its own line would stop a debugger here, before the lines above that.
                self.outside(|| self.b.at(prologue, || self.define(value, self.pure(inst))));
                self.held(value)
            }
            None => {
                assert!(self.code.cells[value.index()], "a value is used before its definition");
                self.remember(value, self.b.load(self.type_of(value), self.cell_slot(value)).aligned(1))
            }
        }
    }

    /// Lane 0 of an affine value.
    pub(super) fn scalar(&self, value: Value) -> V {
        debug_assert!(self.shape(value).is_affine());
        self.held(value)
    }

    /// All lanes. A `Bool` has `i1` lanes.
    pub(super) fn vector(&self, value: Value) -> V {
        let held = self.held(value);
        match self.shape(value).stride() {
            Some(stride) => self.spread(held, stride),
            None if self.gen_type(value) == Type::Bool => self.plain_bool(held),
            None => held,
        }
    }

    /// `value` in the form that `like` is held in.
    pub(super) fn shaped_as(&self, value: Value, like: Value) -> V {
        if self.shape(like).is_affine() { self.scalar(value) } else { self.held_vector(value) }
    }

    /// All lanes, with a `Bool` as it is held.
    pub(super) fn held_vector(&self, value: Value) -> V {
        match self.shape(value).is_affine() {
            true if self.gen_type(value) == Type::Bool && self.isa.has_mask_registers => {
                self.held_bool(self.vector(value))
            }
            true if self.gen_type(value) == Type::Bool => {
                self.b.splat(self.b.sext(self.scalar(value), self.b.int_type(32)), self.width)
            }
            true => self.vector(value),
            false => self.held(value),
        }
    }

    /// The lanes of an affine value.
    pub(super) fn spread(&self, first: V, stride: i64) -> V {
        let steps = |ty: Ty| ty.vector(self.width).ints(|lane| stride.wrapping_mul(lane.into()));
        match stride {
            0 => self.b.splat(first, self.width),
            _ if first.ty().is_pointer() => self.b.offset(first, steps(self.b.int_type(64)), 1),
            _ => self.b.add(self.b.splat(first, self.width), steps(first.ty())),
        }
    }
}
