//! Checks Gen IR's invariants. It takes any input, a deserialised one too, and never panics.
//!
//! In a function:
//! - There is an entry block, and no edge leads to it. Every edge's target exists.
//! - Every value is a constant or has one definition, which dominates its uses in reachable blocks.
//! - Operands and results have the number and types that the operation takes.
//! - A branch tests a `Bool`. Edge arguments match the target's parameters, and returned values match the function.
//! - Control flow is reducible.
//! - Slots exist, hold no `Bool` and have a size that fits 64 bits. Alignments are powers of two.
//!
//! In a Unit, besides:
//! - Calls match their callees, and none is recursive. `printf` operands match their formats.
//! - A kernel's function has no parameter or result. Only such a function has barriers or names local memory.
//! - A kernel's arguments lie in its pushed constants, and relocations lie in the data segment's bytes.

use super::cfg::Cfg;
use super::print::{Printer, list};
use super::{BlockId, FuncId, Function, Inst, Op, Region, Terminator, Type, Value, signature};
use crate::unit::{DataSegment, Kernel, Unit};

type Result<T = ()> = std::result::Result<T, String>;

pub fn verify(function: &Function) -> Result {
    let checked = check_structure(function).and_then(|()| Verifier::new(function)?.check_code());
    checked.map_err(|why| format!("function {}: {why}", function.name))
}

/// In a debug build, panics with the code if `pass` has left it invalid. A release build checks nothing.
#[track_caller]
pub fn debug_verify(function: &Function, pass: &str) {
    if cfg!(debug_assertions)
        && let Err(why) = verify(function)
    {
        panic!("invalid Gen IR after {pass}: {why}\n{function}");
    }
}

pub fn verify_unit(unit: &Unit) -> Result {
    unit.functions.iter().try_for_each(verify)?;
    let mut is_kernel = vec![false; unit.functions.len()];
    for kernel in &unit.kernels {
        check_kernel(unit, kernel).map_err(|why| format!("kernel {}: {why}", kernel.name))?;
        is_kernel[kernel.function.index()] = true;
    }
    for (function, is_kernel) in unit.functions.iter().zip(is_kernel) {
        for inst in function.insts() {
            check_references(unit, function, is_kernel, inst).map_err(|why| {
                format!("function {}: `{}`: {why}", function.name, Printer::new(function, true).inst(inst))
            })?;
        }
    }
    check_no_recursion(unit)?;
    check_data(&unit.data)
}

fn require(holds: bool, otherwise: &str) -> Result {
    if holds { Ok(()) } else { Err(otherwise.into()) }
}

fn types(function: &Function, values: &[Value]) -> Vec<Type> {
    values.iter().map(|&value| function.ty(value)).collect()
}

fn require_types(what: &str, found: &[Type], expected: &[Type]) -> Result {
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

fn check_kernel(unit: &Unit, kernel: &Kernel) -> Result {
    let function = unit.functions.get(kernel.function.index()).ok_or("its function does not exist")?;
    require(
        function[Function::ENTRY].params.is_empty() && function.returns.is_empty(),
        "it has parameters or results",
    )?;
    let is_pushed = |offset: u32, size| offset.checked_add(size).is_some_and(|end| end <= kernel.args_size);
    let reads_pushed = |inst: &Inst| match inst.op {
        Op::Arg { offset } => is_pushed(offset, function.ty(inst.results[0]).bytes()),
        _ => true,
    };
    let inside = kernel.args.iter().all(|arg| is_pushed(arg.offset, arg.size)) && function.insts().all(reads_pushed);
    require(inside, "an argument lies outside the pushed constants")
}

fn check_references(unit: &Unit, function: &Function, is_kernel: bool, inst: &Inst) -> Result {
    match inst.op {
        Op::Call(callee) => {
            let callee = unit.functions.get(callee.index()).ok_or("there is no such function")?;
            let params = types(callee, &callee[Function::ENTRY].params);
            require_types("the operands", &types(function, &inst.args), &params)?;
            require_types("the results", &types(function, &inst.results), &callee.returns)
        }
        Op::Printf { format } => {
            let format = unit.formats.get(format as usize).ok_or("there is no such format")?;
            let words = format.args().iter().flat_map(|arg| std::iter::repeat_n(arg.element, arg.lanes.into()));
            require_types("the operands", &types(function, &inst.args), &words.collect::<Vec<_>>())
        }
        Op::Barrier | Op::Base(Region::Local) => require(is_kernel, "only a kernel's own function may have this"),
        _ => Ok(()),
    }
}

/// Takes away functions that nothing calls any longer. Those of a cycle stay.
fn check_no_recursion(unit: &Unit) -> Result {
    let mut calls = vec![0usize; unit.functions.len()];
    unit.functions.iter().flat_map(Function::callees).for_each(|callee| calls[callee.index()] += 1);
    let mut uncalled: Vec<FuncId> = (0..calls.len()).filter(|&index| calls[index] == 0).map(FuncId::new).collect();
    while let Some(id) = uncalled.pop() {
        for callee in unit.function(id).callees() {
            calls[callee.index()] -= 1;
            if calls[callee.index()] == 0 {
                uncalled.push(callee);
            }
        }
    }
    match calls.iter().position(|&count| count > 0) {
        Some(index) => Err(format!("function {} is reached by recursion", unit.functions[index].name)),
        None => Ok(()),
    }
}

fn check_data(data: &DataSegment) -> Result {
    let length = data.bytes.len() as u64;
    require(length <= data.size, "the data segment is smaller than its initial bytes")?;
    require(data.align == 0 || data.align.is_power_of_two(), "the data segment has an invalid alignment")?;
    let inside = |position: &u64| position.checked_add(size_of::<u64>() as u64).is_some_and(|end| end <= length);
    require(data.relocations.iter().all(inside), "a relocation lies outside the data segment's initial bytes")
}
