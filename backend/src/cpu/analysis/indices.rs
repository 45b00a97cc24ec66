//! Finds the index arithmetic that the source promises not to overflow. With that, LLVM can count in 64 bits and see
//! that a loop walks along memory. Other signed arithmetic wraps in every variant, as hashes often rely on it.

use rustc_hash::{FxHashMap, FxHashSet};

use super::Analysis;
use crate::gen_ir::{BinaryOp, Conversion, Function, Op, Value, Values};

pub fn exact_indices(function: &Function, analysis: &Analysis) -> FxHashSet<Value> {
    let mut passed: FxHashMap<Value, Values> = FxHashMap::default();
    for edge in function.blocks.iter().flat_map(|block| block.terminator.edges()) {
        function[edge.to]
            .params
            .iter()
            .zip(&edge.args)
            .for_each(|(&param, &arg)| passed.entry(param).or_default().push(arg));
    }
    let offsets = function.insts().filter(|inst| matches!(inst.op, Op::Offset { .. }));
    let (mut work, mut seen) = (Vec::from_iter(offsets.map(|inst| inst.args[1])), FxHashSet::default());
    while let Some(value) = work.pop() {
        use BinaryOp::*;
        match analysis.definitions.inst(function, value) {
            _ if !seen.insert(value) => {}
            Some(inst) if matches!(inst.op, Op::Binary(Add | Sub | Mul | Shl) | Op::Convert(Conversion::SExt)) => {
                work.extend(&inst.args)
            }
            Some(_) => {}
            None => work.extend(passed.get(&value).into_iter().flatten()),
        }
    }
    seen.retain(|&value| function.is_exact(value));
    seen
}
