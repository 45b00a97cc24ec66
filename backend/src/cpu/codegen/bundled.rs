//! The vectors of [bundles](crate::cpu::analysis::bundles), in code for one lane.
//!
//! Once a bundle's vector has been written, its values are defined anew as lanes of it. LLVM removes whichever scalar
//! instructions and lanes are left unused.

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
        self.state.borrow_mut().bundles.insert(id, vector);
        (0..vector.lanes()).map(|lane| self.b.lane(vector, lane)).collect()
    }

    /// A row as one vector, if it lies in a bundle whose vector has been written.
    fn bundled_row(&self, row: &[Value]) -> Option<V> {
        let (bundles, id) = (&self.part.bundles, self.part.bundles.holding(row)?);
        let vector = *self.state.borrow().bundles.get(&id)?;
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
        if let Kind::Arithmetic { op, last } = bundle.kind
            && last == value
        {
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
