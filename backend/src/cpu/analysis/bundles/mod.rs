//! Finds, in a function that runs one item or a few at a time, the vectors that its source was written in.
//!
//! A *bundle* is a row of values that one vector instruction can give: the results of one load, parameters of one
//! block, or the results of like instructions in one block. Bundles only advise. The code generator writes the scalar
//! instructions too, and takes a value from its bundle's vector from the point at which that exists.
//!
//! A bundle's values are all uniform, or none is affine. In the second case its vector has the whole row of the first
//! item, then that of the second, and so on.

mod find;
mod profit;
mod votes;

use rustc_hash::FxHashMap;

use super::Analysis;
use crate::gen_ir::{BlockId, Function, Op, Value, Values, index_type};

index_type!(BundleId);

pub struct Bundle {
    pub values: Values,
    pub block: BlockId,
    pub kind: Kind,
    /// The rows that it is made from: one for each operand of its instructions, or for each edge to its block.
    pub inputs: Vec<Values>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Load,
    Params,
    /// `last` is the value whose instruction comes after the others.
    Arithmetic {
        op: Op,
        last: Value,
    },
}

#[derive(Default)]
pub struct Bundles {
    pub all: Vec<Bundle>,
    /// Each value's bundle, and its lane there.
    places: Vec<Option<(BundleId, u32)>>,
    /// Each value that combines a whole bundle, with one value of that bundle.
    votes: FxHashMap<Value, Value>,
}

impl Bundles {
    pub fn new(function: &Function, analysis: &Analysis) -> Bundles {
        let mut bundles = find::find(function, analysis);
        let mut pays = profit::pays(&bundles, function, analysis).into_iter();
        bundles.retain(|_| pays.next() == Some(true));
        bundles.votes = votes::find(&bundles, function, analysis);
        bundles
    }

    pub fn retain(&mut self, keeps: impl FnMut(&Bundle) -> bool) {
        let old = std::mem::take(self);
        self.votes = old.votes;
        old.all.into_iter().filter(keeps).for_each(|bundle| _ = self.add(bundle));
    }

    /// The bundle of `Bool`s that a value is the AND or the OR of.
    pub fn voters(&self, value: Value) -> Option<BundleId> {
        Some(self.place(*self.votes.get(&value)?)?.0)
    }

    fn add(&mut self, bundle: Bundle) -> BundleId {
        let id = BundleId::new(self.all.len());
        for (lane, value) in (0..).zip(&bundle.values) {
            self.places.resize(self.places.len().max(value.index() + 1), None);
            self.places[value.index()] = Some((id, lane));
        }
        self.all.push(bundle);
        id
    }

    pub fn place(&self, value: Value) -> Option<(BundleId, u32)> {
        *self.places.get(value.index())?
    }

    /// The bundle that holds all of a row, in any order.
    pub fn holding(&self, row: &[Value]) -> Option<BundleId> {
        let (id, _) = self.place(row[0])?;
        row.iter().all(|&value| self.place(value).is_some_and(|(other, _)| other == id)).then_some(id)
    }
}

impl std::ops::Index<BundleId> for Bundles {
    type Output = Bundle;

    fn index(&self, id: BundleId) -> &Bundle {
        &self.all[id.index()]
    }
}
