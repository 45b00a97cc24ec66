//! Which values depend on what a kernel loads for each work-item. Branches on those are hard to predict, and lanes
//! take them independently. It only guides choices.

use super::Analysis;
use crate::gen_ir::{Function, Op, Special};

#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Source {
    /// Constants, arguments, and what is loaded at addresses made of those.
    Launch,
    Ids,
    Data,
}

pub fn sources(function: &Function, analysis: &Analysis) -> Vec<Source> {
    let mut sources = vec![Source::Launch; function.value_count()];
    function[Function::ENTRY].params.iter().for_each(|param| sources[param.index()] = Source::Data);
    let highest = |a: Source, b: Source| if a > b { a } else { b };
    // The later rounds carry values over back edges.
    for &block in analysis.order.blocks.iter().cycle().take(3 * analysis.order.blocks.len()) {
        for inst in &function[block].insts {
            let operands = inst.args.iter().map(|arg| sources[arg.index()]).fold(Source::Launch, highest);
            let source = match inst.op {
                Op::Special(Special::GlobalId(_) | Special::LocalId(_) | Special::GroupId(_)) | Op::Slot(_) => {
                    Source::Ids
                }
                Op::Load(_) if operands == Source::Launch => operands,
                op => {
                    if op.is_pure() {
                        operands
                    } else {
                        Source::Data
                    }
                }
            };
            inst.results.iter().for_each(|result| sources[result.index()] = source);
        }
        for edge in function[block].terminator.edges() {
            for (param, arg) in function[edge.to].params.iter().zip(&edge.args) {
                sources[param.index()] = highest(sources[param.index()], sources[arg.index()]);
            }
        }
    }
    sources
}
