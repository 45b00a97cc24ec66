//! The passes that fit one function's Gen IR to a variant, in the order that they run.

mod addresses;
mod columns;
mod flatten;
mod invariants;
mod neighbours;
mod packing;
mod private;
mod registers;
mod specialise;
mod walks;

use std::fmt::{self, Display, Formatter};

use super::analysis::bundles::Bundles;
use super::analysis::{Analysis, Premises};
use crate::gen_ir::analysis::flow::Flow;
use crate::gen_ir::rewrite::canonical::canonicalise;
use crate::gen_ir::rewrite::simplify;
use crate::gen_ir::{self, FuncId, Function};
use crate::runner::{Ir, Pass};

pub fn pipeline<'a>() -> [Pass<Work<'a>>; 12] {
    [
        Pass::optional("promote-arrays", |work| registers::promote_arrays(&mut work.function, work.premises)),
        Pass::required("lay-out-private", |work| {
            private::lay_out(&mut work.function, &work.elements, work.memory_width)
        }),
        Pass::required("specialise", |work| {
            specialise::specialise(&mut work.function, work.premises.variant, work.premises.isa.has_fma)
        }),
        Pass::required("fold-assumptions", |work| {
            simplify(&mut work.function, &|offset, ty| work.premises.variant.assumed.pinned_arg(offset, ty))
        }),
        Pass::required("canonicalise", |work| _ = work.analysed()),
        Pass::optional("hoist-accesses", |work| _ = work.rewrite(invariants::hoist_accesses)),
        Pass::optional("unroll-walks", |work| {
            if work.premises.variant.plans.walks {
                work.rewrite(walks::unroll_walks);
            }
        }),
        Pass::optional("flatten-branches", |work| {
            for _ in 0..flatten::DEEPEST_NEST {
                if !work.premises.variant.plans.flat || !work.rewrite(flatten::flatten_branches) {
                    break;
                }
            }
        }),
        Pass::optional("narrow-addresses", |work| {
            let variant = work.premises.variant;
            if variant.width > 1 {
                work.rewrite(|function, Analysis { flow, uniformity, .. }| {
                    addresses::narrow_addresses(function, flow, uniformity, variant.assumed.narrow);
                    simplify(function, &|_, _| None);
                    true
                });
            }
        }),
        Pass::optional("transpose-local", |work| {
            let premises = work.premises;
            work.rewrite(|function, analysis| columns::transpose_local(function, analysis, premises));
        }),
        Pass::optional("merge-neighbours", |work| {
            if work.premises.variant.width > 1 {
                let (function, analysis) = work.analysed();
                if neighbours::merge_neighbours(function, analysis) {
                    work.keep_only_flow();
                }
            }
        }),
        Pass::optional("pack-messages", |work| {
            if !work.premises.variant.has_bundles() && packing::pack_small_messages(&mut work.function) {
                work.keep_only_flow();
            }
        }),
    ]
}

/// A function on its way through the pipeline.
pub struct Work<'a> {
    pub function: Function,
    premises: Premises<'a>,
    /// What `families::element_sizes` says of the function, and the lanes that its private memory is laid out for.
    elements: Vec<Option<u32>>,
    memory_width: u32,
    /// The analysis if it still holds, and otherwise the control flow if that does.
    analysis: Option<Analysis>,
    flow: Option<Flow>,
}

/// A function in its last form as Gen IR.
pub struct Prepared {
    pub id: FuncId,
    pub function: Function,
    pub analysis: Analysis,
    pub bundles: Bundles,
    /// Whether it is compiled for one lane, and called for each in turn.
    pub by_lane: bool,
}

impl<'a> Work<'a> {
    pub fn new(function: Function, premises: Premises<'a>, elements: Vec<Option<u32>>, memory_width: u32) -> Self {
        Work { function, premises, elements, memory_width, analysis: None, flow: None }
    }

    /// The function in canonical form, and its analysis.
    fn analysed(&mut self) -> (&mut Function, &Analysis) {
        let analysis = self.analysis.get_or_insert_with(|| {
            let flow = self.flow.take().unwrap_or_else(|| canonicalise(&mut self.function));
            Analysis::new(&self.function, flow, self.premises)
        });
        (&mut self.function, analysis)
    }

    /// `change` returns whether it has changed anything, control flow included.
    fn rewrite(&mut self, change: impl FnOnce(&mut Function, &Analysis) -> bool) -> bool {
        let (function, analysis) = self.analysed();
        let has_changed = change(function, analysis);
        if has_changed {
            self.analysis = None;
        }
        has_changed
    }

    /// After a change to instructions alone.
    fn keep_only_flow(&mut self) {
        self.flow = self.analysis.take().map(|analysis| analysis.flow).or(self.flow.take());
    }

    pub fn finish(mut self) -> (Function, Analysis) {
        self.analysed();
        (self.function, self.analysis.expect("it has just been analysed"))
    }
}

impl Display for Work<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        self.function.fmt(f)
    }
}

impl Ir for Work<'_> {
    fn verify(&self) -> Result<(), String> {
        gen_ir::verify(&self.function)
    }
}
