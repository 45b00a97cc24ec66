//! Finds what `any` and `all` of a vector have become: trees of ORs, or of ANDs, over all the values of one bundle.

use rustc_hash::FxHashMap;

use super::Bundles;
use crate::cpu::analysis::Analysis;
use crate::gen_ir::{BinaryOp, Function, Op, Type, Value};

/// Each tree's root, with the bundle's first value.
pub fn find(bundles: &Bundles, function: &Function, analysis: &Analysis) -> FxHashMap<Value, Value> {
    let (mut trees, mut votes) = (FxHashMap::default(), FxHashMap::default());
    for inst in analysis.order.blocks.iter().flat_map(|&block| &function[block].insts) {
        let Op::Binary(op @ (BinaryOp::And | BinaryOp::Or)) = inst.op else { continue };
        // A bundle, and a bit for each of its values that is among the leaves.
        let leaves = |arg: Value| {
            let leaf = || bundles.place(arg).map(|(id, place)| (id, 1_u32 << place));
            trees.get(&(op, arg)).copied().or_else(leaf).filter(|_| function.ty(arg) == Type::Bool)
        };
        if let Some(((id, left), (other, right))) = leaves(inst.args[0]).zip(leaves(inst.args[1]))
            && id == other
        {
            trees.insert((op, inst.results[0]), (id, left | right));
            if (left | right).count_ones() as usize == bundles[id].values.len() {
                votes.insert(inst.results[0], bundles[id].values[0]);
            }
        }
    }
    votes
}
