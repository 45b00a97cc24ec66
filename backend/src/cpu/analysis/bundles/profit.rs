//! Weighs the instructions that bundles save against those that move values into and out of vectors.
//!
//! Bundles that feed each other stand or fall together.

use super::{Bundles, Kind};
use crate::cpu::analysis::Analysis;
use crate::cpu::analysis::forest::Forest;
use crate::gen_ir::{BlockId, Function, Op, Value};

/// How many times as often as its surroundings a loop is taken to run.
const LOOP_WEIGHT: f32 = 8.0;

/// For each bundle, whether to keep it.
pub fn pays(bundles: &Bundles, function: &Function, analysis: &Analysis) -> Vec<bool> {
    let weight = |block: BlockId| LOOP_WEIGHT.powi(analysis.flow.loops.depth(block) as i32);
    let (mut webs, mut gains) = (Forest::new(bundles.all.len()), vec![0.0; bundles.all.len()]);
    let mut scalar_uses = vec![0_i32; function.value_count()];
    function.uses().for_each(|value| scalar_uses[value.index()] += 1);
    let mut take_as_vector = |row: &[Value]| {
        let source = bundles.holding(row)?;
        row.iter().for_each(|value| scalar_uses[value.index()] -= 1);
        Some(source)
    };
    for (index, bundle) in bundles.all.iter().enumerate() {
        let lanes = bundle.values.len() as u32;
        if bundle.kind != Kind::Params {
            let items = if analysis.uniformity[bundle.values[0]].is_uniform() { 1 } else { analysis.width };
            let registers = (items * lanes * function.ty(bundle.values[0]).bytes()).div_ceil(analysis.isa.vector_bytes);
            gains[index] += lanes.saturating_sub(registers) as f32 * weight(bundle.block);
        }
        for row in &bundle.inputs {
            // A row is put together as soon as its values are known.
            let homes = row.iter().filter_map(|&value| analysis.definitions.block(value));
            let (inserts, often) = (homes.clone().count(), homes.map(weight).fold(0.0, f32::max));
            let moves = match take_as_vector(row) {
                Some(source) => {
                    webs.join(index, source.index());
                    usize::from(bundles[source].values != *row)
                }
                None if row.iter().all(|&value| value == row[0]) => 1,
                None => inserts,
            };
            gains[index] -= moves as f32 * often.min(weight(bundle.block));
        }
    }
    for block in function.block_ids() {
        let stores = function[block].insts.iter().filter(|inst| matches!(inst.op, Op::Store(flags) if !flags.volatile));
        for row in stores.map(|inst| &inst.args[1..]).filter(|row| row.len() > 1) {
            take_as_vector(row).inspect(|source| gains[source.index()] += (row.len() - 1) as f32 * weight(block));
        }
    }
    let mut totals = vec![0.0; bundles.all.len()];
    for (index, bundle) in bundles.all.iter().enumerate() {
        let extracts = bundle.values.iter().filter(|value| scalar_uses[value.index()] > 0).count();
        totals[webs.root(index)] += gains[index] - extracts as f32 * weight(bundle.block);
    }
    (0..bundles.all.len()).map(|index| totals[webs.root(index)] > 0.0).collect()
}
