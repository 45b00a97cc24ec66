//! The vectors of [bundles](crate::cpu::analysis::bundles), in code for one lane or a few.
//!
//! Once a bundle's vector has been written, its values are defined anew as lanes of it. LLVM removes whichever scalar
//! instructions and lanes are left unused.

use rustc_hash::{FxHashMap, FxHashSet};

use super::Writer;
use super::memory::Place;
use crate::cpu::analysis::bundles::{BundleId, Kind};
use crate::cpu::masked::Step;
use crate::emit::{Ty, V};
use crate::gen_ir::{BinaryOp, BlockId, Inst, Op, Predicate, Value};

impl Writer<'_> {
    /// How many items' rows a bundle's vector holds.
    fn bundle_items(&self, id: BundleId) -> u32 {
        if self.shape(self.part.bundles[id].values[0]).is_uniform() { 1 } else { self.width }
    }

    fn bundle_type(&self, id: BundleId) -> Ty {
        let values = &self.part.bundles[id].values;
        self.b.ty(self.gen_type(values[0])).vector(self.bundle_items(id) * values.len() as u32)
    }

    /// Notes a bundle's vector, and gives its values.
    fn unbundle(&self, id: BundleId, vector: V) -> Vec<V> {
        match self.bundle_cell(id) {
            Some(cell) => _ = self.b.store(cell, vector),
            None => _ = self.state.borrow_mut().bundles.insert(id, vector),
        }
        self.state.borrow_mut().unfinished_bundles.remove(&id);
        let (items, length) = (self.bundle_items(id), self.part.bundles[id].values.len() as u32);
        let value = |place| match items {
            1 => self.b.lane(vector, place),
            _ => self.b.swizzle(vector, items, |item| Some(item * length + place)),
        };
        (0..length).map(value).collect()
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
            // The piece may have been left and entered again since the vector was written.
            None if self.part.bundles[id].values.iter().any(|value| self.part.regions.frame.contains_key(value)) => {
                None
            }
            None => self.state.borrow().bundles.get(&id).copied(),
        }
    }

    /// The result of an instruction that completes an `any` or an `all` of a bundle, from one test of its vector.
    pub(super) fn vote(&self, inst: &Inst) -> Option<V> {
        let id = self.part.bundles.voters(inst.results[0])?;
        let (vector, items) = (self.bundle_vector(id)?, self.bundle_items(id));
        let (b, length) = (self.b, vector.lanes() / items);
        let row = b.int_type(length);
        let rows = b.bitcast(vector, if items == 1 { row } else { row.vector(items) });
        let (predicate, bits) =
            if inst.op == Op::Binary(BinaryOp::Or) { (Predicate::Ne, 0) } else { (Predicate::Eq, -1) };
        (items == 1 || length >= 8).then(|| b.compare_with(predicate, rows, bits))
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

    /// A row of each of `items` items as one vector, if it lies in a bundle whose vector has been written.
    fn bundled_row(&self, row: &[Value], items: u32) -> Option<V> {
        let (bundles, id) = (&self.part.bundles, self.part.bundles.holding(row)?);
        let (vector, length, held_items) = (self.bundle_vector(id)?, row.len() as u32, self.bundle_items(id));
        let source = |lane: u32| {
            let (_, place) = bundles.place(row[(lane % length) as usize])?;
            Some(lane / length % held_items * bundles[id].values.len() as u32 + place)
        };
        let is_whole = bundles[id].values[..] == *row && held_items == items;
        Some(if is_whole { vector } else { self.b.swizzle(vector, items * length, source) })
    }

    fn row(&self, row: &[Value], items: u32) -> V {
        let (b, length) = (self.b, row.len() as u32);
        let (is_uniform, is_repeated) =
            (row.iter().all(|&value| self.shape(value).is_uniform()), row.iter().all(|&value| value == row[0]));
        if is_uniform && is_repeated {
            return b.splat(self.scalar(row[0]), items * length);
        }
        self.bundled_row(row, items).unwrap_or_else(|| match () {
            _ if is_uniform => {
                let insert = |vector, (lane, &value)| b.insert(vector, self.scalar(value), lane);
                let one = (0..).zip(row).fold(self.type_of(row[0]).vector(length).undefined(), insert);
                if items == 1 { one } else { b.swizzle(one, items * length, |lane| Some(lane % length)) }
            }
            _ if is_repeated => b.swizzle(self.vector(row[0]), items * length, |lane| Some(lane / length)),
            _ => {
                let column = |place: usize| self.vector(row[place.min(row.len() - 1)]);
                let columns = self.concatenate(&Vec::from_iter((0..row.len().next_power_of_two()).map(column)));
                b.swizzle(columns, items * length, |lane| Some(lane % length * items + lane / length))
            }
        })
    }

    /// Writes the bundle, if any, of which `value` is the last.
    pub(super) fn complete_bundle(&self, value: Value) {
        let Some((id, _)) = self.part.bundles.place(value) else { return };
        let bundle = &self.part.bundles[id];
        let Kind::Arithmetic { op, last } = bundle.kind else { return };
        if last != value {
            self.state.borrow_mut().unfinished_bundles.insert(id);
        } else {
            let args: Vec<V> = bundle.inputs.iter().map(|row| self.row(row, self.bundle_items(id))).collect();
            let vector = self.lanewise(op, &args, self.gen_type(value));
            self.define_all(&bundle.values, self.unbundle(id, vector));
        }
    }

    /// Makes a load or store as one vector access, or as one for each item, if its values are bundled.
    pub(super) fn bundled_access(&self, inst: &Inst, place: Place) -> Option<Vec<V>> {
        let b = self.b;
        let is_one_block = |row: &[Value], items: u32| {
            let bytes = row.len() as i64 * i64::from(self.gen_type(row[0]).bytes());
            items == 1 || place.active.is_none() && place.shape.stride() == Some(bytes)
        };
        match inst.op {
            Op::Load(_) => {
                let (id, _) = self.part.bundles.place(inst.results[0])?;
                let (ty, items) = (self.bundle_type(id), self.bundle_items(id));
                if is_one_block(&inst.results, items) {
                    return Some(self.unbundle(id, self.marked(place, b.load(ty, self.first_address(place)))));
                }
                let piece = ty.element().vector(inst.results.len() as u32);
                let address = self.safe_addresses(place, piece.bytes());
                let pieces = Vec::from_iter((0..items).map(|item| self.marked(place, b.load(piece, address(item)))));
                Some(self.unbundle(id, self.concatenate(&pieces)))
            }
            Op::Store(flags) if !flags.volatile && inst.args.len() > 2 => {
                let row = &inst.args[1..];
                let is_uniform = place.shape.is_uniform() && row.iter().all(|&value| self.shape(value).is_uniform());
                let (items, length) = (if is_uniform { 1 } else { self.width }, row.len() as u32);
                let vector = self.bundled_row(row, items)?;
                if is_one_block(row, items) {
                    self.marked(place, b.store(self.first_address(place), vector));
                } else {
                    let address = self.safe_addresses(place, vector.ty().bytes() / items);
                    for item in 0..items {
                        self.marked(place, b.store(address(item), self.slice(vector, item * length, length)));
                    }
                }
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

    /// An edge to bundled parameters is a copy to each, all in one node.
    pub(super) fn pass_bundles(&self, steps: &[Step]) {
        let copies = || {
            steps
                .iter()
                .filter_map(|step| if let &Step::Copy { cell, from } = step { Some((cell, from)) } else { None })
        };
        for (id, slot) in copies().filter_map(|(cell, _)| self.bundled_params(cell)) {
            let source = |&param| copies().find(|&(cell, _)| cell == param).expect("an edge passes them all").1;
            let row = Vec::from_iter(self.part.bundles[id].values.iter().map(source));
            self.b.store(slot, self.row(&row, self.bundle_items(id)));
        }
    }
}
