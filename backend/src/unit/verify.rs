//! Checks a Unit's invariants. It takes any input, a deserialised one too, and never panics.
//!
//! Each function is valid Gen IR, and:
//! - Calls match their callees, and none is recursive. `printf` operands match their formats.
//! - A kernel's function has no parameter or result. Only such a function has barriers or names local memory.
//! - A kernel's arguments lie in its pushed constants, and relocations lie in the data segment's bytes.

use super::{DataSegment, Kernel, Unit};
use crate::gen_ir::verify::{require, require_types, types};
use crate::gen_ir::{self, FuncId, Function, Inst, Op, Printer, Region};

type Result = std::result::Result<(), String>;

pub fn verify(unit: &Unit) -> Result {
    unit.functions.iter().try_for_each(gen_ir::verify)?;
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
        Op::Probe(_, site) => {
            require(unit.profiles.values().any(|table| (site as usize) < table.sites.len()), "there is no such site")
        }
        Op::Note(_) => require(unit.findings.checks.any(), "only a program that is to be checked may have this"),
        Op::Barrier | Op::Base(Region::Local) => require(is_kernel, "only a kernel's own function may have this"),
        _ => Ok(()),
    }
}

/// Sorts the call graph topologically, by removing functions that have no caller left. Any that remain are recursive,
/// or are called from ones that are.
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
