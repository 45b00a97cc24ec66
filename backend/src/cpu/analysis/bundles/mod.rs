//! Finds, in a function that runs one item at a time, the vectors that its source was written in.
//!
//! A *bundle* is a row of values that one vector instruction can give: the results of one load, parameters of one
//! block, or the results of like instructions in one block. Bundles only advise. The code generator writes the scalar
//! instructions too, and takes a value from its bundle's vector from the point at which that exists.

mod find;
mod profit;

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
}

impl Bundles {
    pub fn new(function: &Function, analysis: &Analysis, vector_bytes: u32) -> Bundles {
        let found = find::find(function, analysis);
        let pays = profit::pays(&found, function, analysis, vector_bytes);
        let mut kept = Bundles::default();
        found.all.into_iter().zip(pays).filter(|(_, pays)| *pays).for_each(|(bundle, _)| _ = kept.add(bundle));
        kept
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
