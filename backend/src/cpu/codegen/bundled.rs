//! The vectors of [bundles](crate::cpu::analysis::bundles), in code for one lane.
//!
//! Once a bundle's vector has been written, its values are defined anew as lanes of it. LLVM removes whichever scalar
//! instructions and lanes are left unused.

use rustc_hash::{FxHashMap, FxHashSet};

use super::Writer;
use super::memory::Place;
use crate::cpu::analysis::bundles::{BundleId, Kind};
use crate::cpu::masked::Step;
use crate::emit::{Ty, V};
use crate::gen_ir::{BlockId, Inst, Op, Value};

impl Writer<'_> {
    fn bundle_type(&self, id: BundleId) -> Ty {
        let values = &self.part.bundles[id].values;
        self.b.ty(self.gen_type(values[0])).vector(values.len() as u32)
    }

    /// Notes a bundle's vector, and gives its lanes.
    fn unbundle(&self, id: BundleId, vector: V) -> Vec<V> {
        match self.bundle_cell(id) {
            Some(cell) => _ = self.b.store(cell, vector),
            None => _ = self.state.borrow_mut().bundles.insert(id, vector),
        }
        self.state.borrow_mut().unfinished_bundles.remove(&id);
        (0..vector.lanes()).map(|lane| self.b.lane(vector, lane)).collect()
    }

    /// A bundle that is saved at a barrier lives in a stack slot, as a cell does.
    fn bundle_cell(&self, id: BundleId) -> Option<V> {
        self.part.regions.homes.get(&self.part.bundles[id].values[0])?;
        Some(*self.state.borrow_mut().bundle_cells.entry(id).or_insert_with(|| self.stack_slot(self.bundle_type(id))))
    }

    fn bundle_vector(&self, id: BundleId) -> Option<V> {
        match self.bundle_cell(id) {
            Some(_) if self.state.borrow().unfinished_bundles.contains(&id) => None,
            Some(cell) => Some(self.b.load(self.bundle_type(id), cell)),
            None => self.state.borrow().bundles.get(&id).copied(),
        }
    }

    /// Defines the values after a barrier. `load` reads one of a type from a value's home.
    pub(super) fn restore(&self, values: impl Iterator<Item = Value>, load: impl Fn(Ty, Value) -> V) {
        let (bundles, mut lanes) = (&self.part.bundles, FxHashMap::default());
        for value in values {
            let restored = match bundles.place(value) {
                None => load(self.type_of(value), value),
                Some((id, lane)) => {
                    let whole = || self.unbundle(id, load(self.bundle_type(id), bundles[id].values[0]));
                    lanes.entry(id).or_insert_with(whole)[lane as usize]
                }
            };
            self.define(value, restored);
        }
    }

    /// The reverse, before a barrier.
    pub(super) fn save(&self, values: impl Iterator<Item = Value>, store: impl Fn(Value, V)) {
        let (bundles, mut saved) = (&self.part.bundles, FxHashSet::default());
        for value in values {
            match bundles.place(value) {
                None => store(value, self.held(value)),
                Some((id, _)) if saved.insert(id) => {
                    store(bundles[id].values[0], self.bundle_vector(id).expect("no barrier parts a bundle's lanes"))
                }
                Some(_) => {}
            }
        }
    }

    /// A row as one vector, if it lies in a bundle whose vector has been written.
    fn bundled_row(&self, row: &[Value]) -> Option<V> {
        let (bundles, id) = (&self.part.bundles, self.part.bundles.holding(row)?);
        let vector = self.bundle_vector(id)?;
        let source = |lane: u32| bundles.place(row[lane as usize]).map(|(_, lane)| lane);
        Some(if bundles[id].values[..] == *row { vector } else { self.b.swizzle(vector, row.len() as u32, source) })
    }

    fn row(&self, row: &[Value]) -> V {
        let (first, lanes) = (self.held(row[0]), row.len() as u32);
        if row.iter().all(|&value| value == row[0]) {
            return self.b.splat(first, lanes);
        }
        let insert = |vector, (lane, &value)| self.b.insert(vector, self.held(value), lane);
        self.bundled_row(row).unwrap_or_else(|| (0..).zip(row).fold(first.ty().vector(lanes).undefined(), insert))
    }

    /// Writes the bundle, if any, of which `value` is the last.
    pub(super) fn complete_bundle(&self, value: Value) {
        let Some((id, _)) = self.part.bundles.place(value) else { return };
        let bundle = &self.part.bundles[id];
        let Kind::Arithmetic { op, last } = bundle.kind else { return };
        if last != value {
            self.state.borrow_mut().unfinished_bundles.insert(id);
        } else {
            let args: Vec<V> = bundle.inputs.iter().map(|row| self.row(row)).collect();
            let vector = self.lanewise(op, &args, self.gen_type(value));
            self.define_all(&bundle.values, self.unbundle(id, vector));
        }
    }

    /// Makes a load or store as one vector access, if its values are bundled.
    pub(super) fn bundled_access(&self, inst: &Inst, place: Place) -> Option<Vec<V>> {
        let b = self.b;
        match inst.op {
            Op::Load(_) => {
                let (id, _) = self.part.bundles.place(inst.results[0])?;
                Some(self.unbundle(id, self.marked(place, b.load(self.bundle_type(id), self.first_address(place)))))
            }
            Op::Store(flags) if !flags.volatile && inst.args.len() > 2 => {
                let vector = self.bundled_row(&inst.args[1..])?;
                self.marked(place, b.store(self.first_address(place), vector));
                Some(Vec::new())
            }
            _ => None,
        }
    }

    /// The bundle of parameters that starts with `value`, and the stack slot that edges pass its vector in.
    fn bundled_params(&self, value: Value) -> Option<(BundleId, V)> {
        let bundles = &self.part.bundles;
        let (id, _) = bundles.place(value).filter(|&(id, lane)| lane == 0 && bundles[id].kind == Kind::Params)?;
        let slots = &mut self.state.borrow_mut().bundle_slots;
        Some((id, *slots.entry(id).or_insert_with(|| self.stack_slot(self.bundle_type(id)))))
    }

    pub(super) fn receive_bundles(&self, block: BlockId) {
        for (id, slot) in self.code.function[block].params.iter().filter_map(|&param| self.bundled_params(param)) {
            let lanes = self.unbundle(id, self.b.load(self.bundle_type(id), slot));
            self.define_all(&self.part.bundles[id].values, lanes);
        }
    }

    /// With one lane, an edge is a copy to each parameter of its target, all in one node.
    pub(super) fn pass_bundles(&self, steps: &[Step]) {
        let copies = || {
            steps
                .iter()
                .filter_map(|step| if let &Step::Copy { cell, from } = step { Some((cell, from)) } else { None })
        };
        for (id, slot) in copies().filter_map(|(cell, _)| self.bundled_params(cell)) {
            let source = |&param| copies().find(|&(cell, _)| cell == param).expect("an edge passes them all").1;
            self.b.store(slot, self.row(&self.part.bundles[id].values.iter().map(source).collect::<Vec<_>>()));
        }
    }
}
