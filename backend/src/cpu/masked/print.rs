//! Prints masked code as text, which `docs/gen-ir.md` describes.

use std::fmt::{self, Formatter};

use super::regions::{Home, Regions};
use super::{Exit, Mask, Masked, NodeId, Step};
use crate::gen_ir::text::print::list;
use crate::gen_ir::{Function, Inst, Printer, Value};

pub fn write(f: &mut Formatter<'_>, code: &Masked, regions: &Regions) -> fmt::Result {
    let mut recomputed = Vec::from_iter(regions.recomputed.values());
    recomputed.sort_by_key(|inst| inst.results[0]);
    let text = Text::new(code, &recomputed);
    let entered_with = code.function[Function::ENTRY].params.iter().chain(&code.entry_mask);
    writeln!(f, "masked {}({}) {{", code.function.name, list(entered_with.map(|&value| text.definition(value))))?;
    for inst in recomputed {
        writeln!(f, "    in each region: {}", text.inst(inst, None))?;
    }
    for &id in &code.order {
        let node = &code.nodes[id.index()];
        let piece = code.pieces.get(id.index()).map(|piece| format!(" in piece {piece}")).unwrap_or_default();
        writeln!(f, "n{}:{}{piece}", id.0, if node.rare { " rare" } else { "" })?;
        if let Some(&number) = regions.starting_at.get(&id).filter(|&&number| number > 0) {
            let saved = |value: &Value| match regions.homes[value] {
                Home::Group => format!("{} in the group", text.value(*value)),
                Home::Context(offset) => format!("{} at {offset}", text.value(*value)),
            };
            writeln!(f, "    region {number} restores ({})", list(regions.all[number].live.iter().map(saved)))?;
        }
        node.steps.iter().try_for_each(|step| writeln!(f, "    {}", text.step(step)))?;
        writeln!(f, "    {}", text.exit(&node.exit))?;
    }
    writeln!(f, "}}")
}

/// The text of the parts of one function.
pub struct Text<'a> {
    code: &'a Masked,
    printer: Printer<'a>,
}

impl<'a> Text<'a> {
    /// Values are numbered in the order in which they are first written.
    pub fn new(code: &'a Masked, recomputed: &[&Inst]) -> Self {
        let steps = code.order.iter().filter_map(|node| code.nodes.get(node.index())).flat_map(|node| &node.steps);
        let at_entry = code.function[Function::ENTRY].params.iter().chain(&code.entry_mask);
        let written =
            at_entry.chain(recomputed.iter().flat_map(|inst| &inst.results)).chain(steps.flat_map(Step::writes));
        Text { code, printer: Printer::numbering(&code.function, written.copied()) }
    }

    /// A cell has `$` for `%`.
    pub fn value(&self, value: Value) -> String {
        let text = self.printer.value(value);
        if self.code.cells[value.index()] { text.replace('%', "$") } else { text }
    }

    fn values(&self, values: &[Value]) -> String {
        list(values.iter().map(|&value| self.value(value)))
    }

    fn definition(&self, value: Value) -> String {
        format!("{}: {} {}", self.value(value), self.code.function.ty(value), self.code.shapes[value.index()])
    }

    fn operation(&self, inst: &Inst, operands: String, mask: Mask) -> String {
        let results = list(inst.results.iter().map(|&result| self.definition(result)));
        let assigned = if results.is_empty() { results } else { results + " = " };
        let masked = mask.map(|mask| format!(" if {}", self.value(mask))).unwrap_or_default();
        format!("{assigned}{}{masked}", format!("{} {operands}", inst.op).trim_end())
    }

    fn inst(&self, inst: &Inst, mask: Mask) -> String {
        self.operation(inst, self.values(&inst.args), mask)
    }

    pub fn step(&self, step: &Step) -> String {
        match step {
            Step::Inst(inst, mask) => self.inst(inst, *mask),
            Step::Access { inst, address, mask, .. } => {
                let values = [address.base].into_iter().chain(address.index).map(|value| self.value(value));
                let terms = values.chain((address.displacement != 0).then(|| address.displacement.to_string()));
                let place = format!("[{}]", Vec::from_iter(terms).join(" + "));
                self.operation(
                    inst,
                    list([place].into_iter().chain(inst.args[1..].iter().map(|&arg| self.value(arg)))),
                    *mask,
                )
            }
            Step::Copy { cell, from } => format!("{} = {}", self.definition(*cell), self.value(*from)),
            Step::Forget(cell) => format!("forget {}", self.value(*cell)),
        }
    }

    pub fn exit(&self, exit: &Exit) -> String {
        let nodes = list(exit.successors().iter().map(|node: &NodeId| format!("n{}", node.0)));
        match exit {
            Exit::Jump(_) => format!("jump {nodes}"),
            Exit::Branch(condition, _) => format!("branch {}, {nodes}", self.value(*condition)),
            Exit::Switch { on, first, .. } => format!("switch {} from {first}, {nodes}", self.value(*on)),
            Exit::Barrier(next) if self.code.after_yields.contains(next) => format!("yield {nodes}"),
            Exit::Barrier(_) => format!("barrier {nodes}"),
            Exit::Return(values) => format!("return {}", self.values(values)).trim_end().to_owned(),
        }
    }
}
