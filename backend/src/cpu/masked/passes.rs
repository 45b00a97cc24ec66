//! The passes that make masked code and cut it at its barriers, in the order that they run.

use std::fmt::{self, Display, Formatter};

use super::regions::{self, Regions};
use super::{Masked, insert, pieces, print, switches, verify};
use crate::cpu::analysis::Analysis;
use crate::cpu::analysis::bundles::Bundles;
use crate::cpu::analysis::uniformity::{Among, Uniformity};
use crate::cpu::isa::Isa;
use crate::cpu::variant::Variant;
use crate::gen_ir::{BlockId, Function, Op};
use crate::runner::{Ir, Pass};

pub fn pipeline<'a>() -> [Pass<Work<'a>>; 4] {
    [
        Pass::required("insert-masks", |work| {
            work.code = insert::insert_masks(std::mem::take(&mut work.code), work.analysis, work.ragged, work.yields)
        }),
        Pass::optional("find-switches", |work| switches::find_switches(&mut work.code)),
        Pass::optional("cut-pieces", |work| pieces::cut_pieces(&mut work.code, &mut work.bundles, work.piece_weight)),
        Pass::required("split-regions", |work| {
            let group_uniform = work.group_uniform.as_deref().filter(|_| work.code.after_yields.is_empty());
            work.regions = regions::split(&mut work.code, group_uniform, &work.bundles, work.isa, work.width)
        }),
    ]
}

/// A function on its way through the pipeline.
pub struct Work<'a> {
    pub code: Masked,
    /// None until the code is split.
    pub regions: Regions,
    pub bundles: Bundles,
    analysis: &'a Analysis,
    isa: &'a Isa,
    width: u32,
    group_uniform: Option<Vec<bool>>,
    /// Whether the function may start with inactive lanes.
    pub ragged: bool,
    /// Whether a loop that polls memory lets the group's other SIMD threads run.
    pub yields: bool,
    pub piece_weight: usize,
}

impl<'a> Work<'a> {
    pub fn new(function: Function, analysis: &'a Analysis, isa: &'a Isa, variant: &Variant) -> Self {
        Work {
            group_uniform: group_uniform_values(&function, analysis, variant),
            code: Masked::new(function, analysis.uniformity.shapes.clone()),
            regions: Regions::default(),
            bundles: Bundles::default(),
            analysis,
            isa,
            width: variant.width,
            ragged: variant.ragged,
            yields: false,
            piece_weight: pieces::USUAL_WEIGHT,
        }
    }
}

/// For a kernel with barriers that all of a group is known to reach together, the values that the group agrees on.
fn group_uniform_values(function: &Function, analysis: &Analysis, variant: &Variant) -> Option<Vec<bool>> {
    let has_barrier = |block: &BlockId| function[*block].insts.iter().any(|inst| inst.op == Op::Barrier);
    let mut with_barriers = function.block_ids().filter(has_barrier).peekable();
    with_barriers.peek()?;
    let group = Uniformity::new(function, &analysis.flow, &analysis.order, variant, Among::Group, &[]);
    with_barriers
        .all(|block| group.schedule[block].skip_to.is_none())
        .then(|| group.shapes.iter().map(|shape| shape.is_uniform()).collect())
}

impl Display for Work<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        print::write(f, &self.code, &self.regions)
    }
}

impl Ir for Work<'_> {
    fn verify(&self) -> Result<(), String> {
        verify::verify(&self.code, &self.regions)
    }
}
