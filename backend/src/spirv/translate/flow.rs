//! Translates a function's blocks, with their branches, phis and hints about loops.
//!
//! Blocks are taken in reverse post-order, so only a phi can use a value before its definition. Those that cannot be
//! reached are dropped.

use std::fmt::Write;
use std::mem;

use rustc_hash::{FxHashMap, FxHashSet};
use spirv::{LoopControl, Op};

use super::state::Translator;
use super::value::{Kind, Type, list};
use crate::spirv::read::{Block, Function, Id, Instruction};
use crate::spirv::{Result, invalid};

/// A block's code without its phis, which are written once all values are known.
struct Written<'a> {
    label: Id,
    phis: Vec<Instruction<'a>>,
    code: String,
}

/// For each block, how many edges come to it from each other. LLVM's phis list every edge, and SPIR-V's every block.
type Edges = FxHashMap<Id, FxHashMap<Id, usize>>;

fn is_terminator(op: Op) -> bool {
    use Op::*;
    matches!(op, Branch | BranchConditional | Switch | Return | ReturnValue | Unreachable)
}

impl<'a> Translator<'a> {
    /// Gives the text that follows the prologue.
    pub fn blocks(&mut self, function: &'a Function<'a>, result: &Type) -> Result<String> {
        let (mut written, mut edges, mut hints) = (Vec::new(), Edges::default(), FxHashMap::default());
        for block in self.reverse_post_order(function)? {
            let mut phis = Vec::new();
            for &instruction in &block.instructions {
                let mut inst = instruction;
                match inst.op {
                    Op::Phi => {
                        phis.push(instruction);
                        self.define(instruction)
                    }
                    Op::LoopMerge | Op::LoopControlINTEL => self.loop_hint(&mut inst).map(|hint| {
                        hints.extend(hint.map(|hint| (block.label, hint)));
                    }),
                    op if is_terminator(op) => self.terminator(inst, result, &hints).map(|targets| {
                        for to in targets {
                            *edges.entry(to).or_default().entry(block.label).or_default() += 1;
                        }
                    }),
                    _ => self.instruction(instruction),
                }
                .map_err(|error| error.during(instruction))?;
                if is_terminator(instruction.op) {
                    break;
                }
            }
            written.push(Written { label: block.label, phis, code: mem::take(&mut self.body.block) });
        }

        let mut text = format!("  br label %id{}\n", function.blocks[0].label);
        for Written { label, phis, code } in written {
            _ = writeln!(text, "id{label}:");
            let sources = edges.remove(&label).unwrap_or_default();
            for phi in phis {
                text += &self.phi(phi, &sources).map_err(|error| error.during(phi))?;
            }
            text += &code;
        }
        Ok(text)
    }

    fn reverse_post_order(&self, function: &'a Function<'a>) -> Result<Vec<&'a Block<'a>>> {
        let blocks = FxHashMap::from_iter(function.blocks.iter().map(|block| (block.label, block)));
        if blocks.len() != function.blocks.len() {
            invalid!("two blocks of the SPIR-V function %{} have one label", function.id);
        }
        let widths = self.switch_widths(function);
        let (mut order, mut seen) = (Vec::new(), FxHashSet::default());
        let mut stack = vec![(function.blocks[0].label, false)];
        while let Some((label, is_finished)) = stack.pop() {
            let Some(&block) = blocks.get(&label) else {
                invalid!("the SPIR-V function %{} has no block %{label}", function.id)
            };
            if is_finished {
                order.push(block);
            } else if seen.insert(label) {
                let Some(&end) = block.instructions.iter().find(|inst| is_terminator(inst.op)) else {
                    invalid!("the SPIR-V block %{label} ends with no branch or return")
                };
                let bits = end.rest.first().and_then(|selector| widths.get(selector)).copied().unwrap_or(32);
                stack.push((label, true));
                stack.extend(targets(end, bits)?.into_iter().map(|(_, to)| (to, false)));
            }
        }
        order.reverse();
        Ok(order)
    }

    /// The width of each value that a switch selects on, which is also that of its cases.
    fn switch_widths(&self, function: &Function) -> FxHashMap<Id, u32> {
        let all = || function.blocks.iter().flat_map(|block| &block.instructions);
        let selectors = all().filter(|inst| inst.op == Op::Switch).filter_map(|inst| inst.rest.first().copied());
        let mut widths = FxHashMap::from_iter(selectors.map(|id| (id, self.known_type(id).map_or(32, Type::bits))));
        for inst in all() {
            if let [ty, id, ..] = inst.rest
                && let Some((width, ty)) = widths.get_mut(id).zip(self.types.get(ty))
                && inst.has_type()
            {
                *width = ty.bits();
            }
        }
        widths
    }

    fn known_type(&self, id: Id) -> Option<&Type> {
        use super::state::Global::*;
        self.body.values.get(&id).map(|value| &value.ty).or_else(|| match self.globals.get(&id)? {
            Constant(value) => Some(&value.ty),
            Deferred(ty, _) => Some(ty),
        })
    }

    /// Gives the target of each edge. `hints` has those of the loops whose headers are written already.
    fn terminator(&mut self, mut inst: Instruction, result: &Type, hints: &FxHashMap<Id, u32>) -> Result<Vec<Id>> {
        let whole = inst;
        let has_operand = matches!(inst.op, Op::BranchConditional | Op::Switch | Op::ReturnValue);
        let operand = if has_operand { self.operand(&mut inst)? } else { Type::void().undefined() };
        let targets = targets(whole, operand.ty.bits())?;
        let hint = targets.iter().find_map(|(_, to)| hints.get(to));
        let hint = hint.map(|node| format!(", !llvm.loop !{node}")).unwrap_or_default();
        match (inst.op, &targets[..]) {
            (Op::Branch, [(_, to)]) => self.state(format_args!("br label %id{to}{hint}")),
            (Op::BranchConditional, [(_, yes), (_, no)]) => {
                operand.ty.expect(&Type::int(1))?;
                self.state(format_args!("br {operand}, label %id{yes}, label %id{no}{hint}"));
            }
            (Op::Switch, [(_, default), cases @ ..]) if matches!(operand.ty.kind, Kind::Int(_)) => {
                let cases = cases.iter().map(|&(case, to)| format!("{}, label %id{to} ", operand.ty.number(case)));
                self.state(format_args!("switch {operand}, label %id{default} [{}]", String::from_iter(cases)));
            }
            (Op::Switch, _) => invalid!("the selector is no integer"),
            (Op::Unreachable, _) if self.body.block.is_empty() => self.state("unreachable"),
            // SPIR-V has no trap, so producers end a failed check like this. LLVM would delete the check.
            (Op::Unreachable, _) if matches!(result.kind, Kind::Void) => self.state("ret void"),
            (Op::Unreachable, _) => self.state(format_args!("ret {}", result.undefined())),
            _ => {
                operand.ty.expect(result)?;
                self.state(if inst.op == Op::Return { "ret void".into() } else { format!("ret {operand}") });
            }
        }
        Ok(targets.into_iter().map(|(_, to)| to).collect())
    }

    /// The metadata node for a loop that is to be unrolled, or not to be.
    fn loop_hint(&mut self, inst: &mut Instruction) -> Result<Option<u32>> {
        if inst.op == Op::LoopMerge {
            inst.words::<2>()?;
        }
        let control = LoopControl::from_bits_retain(inst.word()?);
        let hint = match [LoopControl::UNROLL, LoopControl::DONT_UNROLL].map(|flag| control.contains(flag)) {
            [_, true] => "disable",
            [true, _] => "enable",
            _ => return Ok(None),
        };
        Ok(Some(self.lines.node(|own| format!("distinct !{{!{own}, !{{!\"llvm.loop.unroll.{hint}\"}}}}"))))
    }

    fn phi(&mut self, mut inst: Instruction, sources: &FxHashMap<Id, usize>) -> Result<String> {
        let phi = self.value(inst.words::<2>()?[1])?;
        let (mut entries, mut seen) = (Vec::new(), FxHashSet::default());
        while !inst.rest.is_empty() {
            let [value, from] = inst.words()?;
            for _ in 0..sources.get(&from).filter(|_| seen.insert(from)).copied().unwrap_or(0) {
                let value = self.value(value)?;
                value.ty.expect(&phi.ty)?;
                entries.push(format!("[{}, %id{from}]", value.text));
            }
        }
        if seen.len() != sources.len() || entries.is_empty() {
            invalid!("it must have a value for each block that leads to its own");
        }
        Ok(format!("  {} = phi {} {}\n", phi.text, phi.ty, list(entries)))
    }
}

/// A terminator's edges, each with its case in a switch on so many bits. The default comes first.
fn targets(mut inst: Instruction, bits: u32) -> Result<Vec<(u128, Id)>> {
    let mut targets = Vec::new();
    match inst.op {
        Op::Branch => targets.push((0, inst.word()?)),
        Op::BranchConditional => targets.extend(inst.words::<3>()?[1..].iter().map(|&to| (0, to))),
        Op::Switch => {
            targets.push((0, inst.words::<2>()?[1]));
            while !inst.rest.is_empty() {
                targets.push((inst.number(bits)?, inst.word()?));
            }
        }
        _ => {}
    }
    Ok(targets)
}
