//! Cuts a function into the sections that are timed.
//!
//! Each loop starts one, and so does what follows a loop, a barrier or a call of a function with probes. So the clock is
//! never read inside a plain innermost loop.

use rustc_hash::FxHashMap;

use super::weights::weight;
use crate::gen_ir::analysis::flow::Flow;
use crate::gen_ir::{BlockId, Function, Inst, Op};
use crate::records::profile::{Site, Table, UNTIMED};

/// Code that weighs no more than this, and neither loads nor loops, takes less time than a lap can measure.
const LIGHT: f32 = 16.0;

/// By block, the section at its start, and then that after each instruction that `cuts`.
pub struct Sections(Vec<Vec<u32>>);

impl Sections {
    /// Where a kernel has only one, no clock is needed.
    pub fn new(
        function: &Function,
        flow: &Flow,
        is_kernel: bool,
        cuts: impl Fn(&Inst) -> bool,
        table: &mut Table,
    ) -> Self {
        let (mut by_block, mut weights) = (vec![Vec::new(); function.blocks.len()], Vec::<f32>::new());
        let mut open = FxHashMap::default();
        for &block in &flow.cfg.order {
            let scope = flow.loops.of(block);
            flow.loops.headed_by(block).inspect(|&id| _ = open.remove(&flow.loops[id].parent));
            let mut section = *open.entry(scope).or_insert_with(|| start(&mut weights));
            by_block[block.index()].push(section);
            for inst in &function[block].insts {
                let may_wait = matches!(inst.op, Op::Load(_) | Op::Call(_));
                weights[section as usize] += if may_wait { f32::INFINITY } else { weight(function, inst) };
                if cuts(inst) {
                    section = start(&mut weights);
                    by_block[block.index()].push(section);
                    open.insert(scope, section);
                }
            }
            // A section that leads back to its own start is a whole loop.
            let repeats =
                |to: BlockId| flow.loops.headed_by(to).is_some() && by_block[to.index()].first() == Some(&section);
            if function[block].successors().any(repeats) {
                weights[section as usize] = f32::INFINITY;
            }
        }
        let is_timed = !is_kernel || weights.len() > 1;
        let site = |&weight: &f32| if is_timed && weight > LIGHT { table.add(Site::Section) } else { UNTIMED };
        let sites = Vec::from_iter(weights.iter().map(site));
        by_block.iter_mut().flatten().for_each(|section| *section = sites[*section as usize]);
        Sections(by_block)
    }

    pub fn of(&self, block: BlockId) -> &[u32] {
        &self.0[block.index()]
    }

    pub fn first(&self, block: BlockId) -> u32 {
        self.of(block)[0]
    }

    pub fn last(&self, block: BlockId) -> u32 {
        *self.of(block).last().expect("each block is in a section")
    }
}

fn start(weights: &mut Vec<f32>) -> u32 {
    weights.push(0.0);
    weights.len() as u32 - 1
}
