//! Explains to a programmer how a kernel runs.

use std::collections::BTreeSet;

use super::choose::{choose, fixed_width};
use super::class::Class;
use super::trials::others;
use crate::cpu::analysis::access::Method;
use crate::cpu::analysis::shape::Shape;
use crate::cpu::compile::Subject;
use crate::cpu::passes::Prepared;
use crate::gen_ir::{Loc, Op};

pub fn explain(subject: Subject, class: &Class) -> String {
    let choice = choose(subject, class);
    let mut lines = vec![format!("kernel {}: {}", subject.kernel.name, choice.variant)];
    lines.extend(class.local.map(|[x, y, z]| format!("  for work-groups of {x} x {y} x {z}")));
    if let Some((_, reason)) = fixed_width(subject) {
        lines.push(format!("  why: {reason}"));
    } else {
        lines.push(format!("  why: an estimated {:.1} cycles for a work-item, against", choice.cycles));
        let others = others(subject, class, &choice);
        lines.extend(others.iter().map(|other| format!("    {:.1} at {}", other.cycles, other.variant)));
    }
    let findings: BTreeSet<(Loc, &str)> =
        choice.functions.iter().flat_map(findings).filter(|(loc, _)| loc.line > 0).collect();
    let file = |loc: Loc| subject.unit.source.file_name(loc);
    lines.extend(findings.iter().map(|&(loc, what)| format!("  {}:{}: {what}", file(loc), loc.line)));
    if findings.is_empty() {
        lines.push("  no gathers, scatters or divergent loops".to_owned());
    }
    lines.join("\n") + "\n"
}

fn findings(Prepared { function, analysis, .. }: &Prepared) -> Vec<(Loc, &'static str)> {
    let mut found = Vec::new();
    for inst in function.insts().filter(|inst| matches!(inst.op, Op::Load(_) | Op::Store(_))) {
        let (message, shape, method) = analysis.access(function, inst);
        let what = match (method, shape, message.stores) {
            (Method::Scattered, _, false) => "gather",
            (Method::Scattered, _, true) => "scatter",
            (_, Shape::Likely(_) | Shape::Near, false) => "gather, where a test at run time finds no regular stride",
            (_, Shape::Likely(_), true) => "scatter, where a test at run time finds no regular stride",
            _ => continue,
        };
        found.push((inst.loc.whole_line(), what));
    }
    for block in function.block_ids() {
        let leaves = |to| analysis.uniformity.schedule.leaves_divergent_loop(&analysis.flow, block, to);
        if function[block].successors().any(leaves) {
            found.push((function[block].loc.whole_line(), "divergent loop: it runs until its last lane leaves"));
        }
    }
    found
}
