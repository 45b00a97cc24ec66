//! Checks Gen IR's invariants. It takes any input, a deserialised one too, and never panics.
//!
//! - There is an entry block, and no edge leads to it. Every edge's target exists.
//! - Every value is a constant or has one definition, which dominates its uses in reachable blocks.
//! - Operands and results have the number and types that the operation takes.
//! - A branch tests a `Bool`. Edge arguments match the target's parameters, and returned values match the function.
//! - Control flow is reducible.
//! - Slots exist, hold no `Bool` and have a size that fits 64 bits. Alignments are powers of two.

use super::analysis::cfg::Cfg;
use super::text::print::{Printer, list};
use super::{BlockId, Function, Inst, Op, Terminator, Type, Value, signature};

type Result<T = ()> = std::result::Result<T, String>;

pub fn verify(function: &Function) -> Result {
    let checked = check_structure(function).and_then(|()| Verifier::new(function)?.check_code());
    checked.map_err(|why| format!("function {}: {why}", function.name))
}

pub(crate) fn require(holds: bool, otherwise: &str) -> Result {
    if holds { Ok(()) } else { Err(otherwise.into()) }
}

pub(crate) fn types(function: &Function, values: &[Value]) -> Vec<Type> {
    values.iter().map(|&value| function.ty(value)).collect()
}

pub(crate) fn require_types(what: &str, found: &[Type], expected: &[Type]) -> Result {
    if found == expected { Ok(()) } else { Err(format!("{what} are ({}), not ({})", list(found), list(expected))) }
}

/// What the other checks need in order to index blocks and values.
fn check_structure(function: &Function) -> Result {
    require(!function.blocks.is_empty(), "there is no entry block")?;
    for (index, slot) in function.slots.iter().enumerate() {
        let fits = slot.count.checked_mul(slot.element.bytes().into()).is_some();
        if !fits || slot.element == Type::Bool || !slot.align.is_power_of_two() {
            return Err(format!("private[{index}] has an invalid size, type or alignment"));
        }
    }
    for (index, block) in function.blocks.iter().enumerate() {
        if let Some(to) = block.successors().find(|&to| to == Function::ENTRY || to.index() >= function.blocks.len()) {
            return Err(format!("b{index} jumps to b{}, which is the entry or does not exist", to.0));
        }
        let in_insts = block.insts.iter().flat_map(|inst| inst.args.iter().chain(&inst.results));
        let mut values = in_insts.chain(&block.params).copied().chain(block.terminator.uses());
        if values.any(|value| value.index() >= function.value_count()) {
            return Err(format!("b{index} names a value of another function"));
        }
    }
    Ok(())
}

/// A block, and a step in it: 0 for its parameters, then one for each instruction, then its terminator.
type Point = (BlockId, usize);

struct Verifier<'a> {
    function: &'a Function,
    cfg: Cfg,
    definitions: Vec<Option<Point>>,
}

impl<'a> Verifier<'a> {
    fn new(function: &'a Function) -> Result<Self> {
        let mut definitions = vec![None; function.value_count()];
        for id in function.block_ids() {
            let results = function[id].insts.iter().map(|inst| inst.results.as_slice());
            for (step, values) in std::iter::once(function[id].params.as_slice()).chain(results).enumerate() {
                for &value in values {
                    if function.bits(value).is_some() || definitions[value.index()].replace((id, step)).is_some() {
                        let value = Printer::new(function, true).value(value);
                        return Err(format!("b{} defines {value}, which has a definition already", id.0));
                    }
                }
            }
        }
        Ok(Verifier { function, cfg: Cfg::new(function), definitions })
    }

    fn check_code(&self) -> Result {
        for id in self.function.block_ids() {
            let block = &self.function[id];
            for (inst, step) in block.insts.iter().zip(1..) {
                self.check_inst(inst, (id, step))
                    .map_err(|why| format!("b{}: `{}`: {why}", id.0, self.printer().inst(inst)))?;
            }
            self.check_terminator(&block.terminator, (id, block.insts.len() + 1))
                .map_err(|why| format!("b{}: `{}`: {why}", id.0, self.printer().terminator(&block.terminator)))?;
        }
        require(self.cfg.is_reducible(), "a loop has more than one entry")
    }

    fn printer(&self) -> Printer<'_> {
        Printer::new(self.function, true)
    }

    fn check_use(&self, value: Value, (block, step): Point) -> Result {
        let available = match self.definitions[value.index()] {
            None => self.function.bits(value).is_some(),
            Some((home, defined)) if home == block => defined < step,
            Some((home, _)) => !self.cfg.is_reachable(block) || self.cfg.dominates(home, block),
        };
        if available { Ok(()) } else { Err(format!("no definition of {} dominates it", self.printer().value(value))) }
    }

    fn check_inst(&self, inst: &Inst, point: Point) -> Result {
        inst.args.iter().try_for_each(|&value| self.check_use(value, point))?;
        let (args, results) = (types(self.function, &inst.args), types(self.function, &inst.results));
        if !signature::accepts(inst.op, &args, &results) {
            return Err(format!("{} has no form ({}) -> ({})", inst.op, list(args), list(results)));
        }
        match inst.op {
            Op::Slot(slot) => require(slot.index() < self.function.slots.len(), "there is no such slot"),
            Op::Load(flags) | Op::Store(flags) => require(flags.align.is_power_of_two(), "invalid alignment"),
            _ => Ok(()),
        }
    }

    fn check_terminator(&self, terminator: &Terminator, point: Point) -> Result {
        let function = self.function;
        terminator.uses().try_for_each(|value| self.check_use(value, point))?;
        for edge in terminator.edges() {
            require_types("the arguments", &types(function, &edge.args), &types(function, &function[edge.to].params))?;
        }
        match terminator {
            Terminator::Jump(_) => Ok(()),
            Terminator::Branch(condition, _) => require(function.ty(*condition) == Type::Bool, "it tests no bool"),
            Terminator::Return(values) => require_types("the results", &types(function, values), &function.returns),
        }
    }
}
