//! Chooses the functions to inline: all of them if the program stays within a budget, and otherwise the small ones.
//!
//! A function that reaches a barrier or local memory is always inlined, as only a kernel's own body may hold those.

use cruller_llvm::ir::{self, Holder, Opcode, Value};
use inkwell::module::Module;

use super::barriers::GROUP_BARRIER;
use super::check::CallGraph;
use super::spaces;
use crate::Error;
use crate::diagnostics::BuildError;
use crate::gen_ir::Space;
use crate::limits::INSTRUCTIONS;

/// The program may grow to this many times its size, and by this many instructions for each of its first kernels.
const GROWTH: u64 = 4;
const PER_KERNEL: u64 = 20_000;
const COUNTED_KERNELS: usize = 8;
/// The sizes up to which a function with several callers is inlined, tried in turn until the program fits.
const THRESHOLDS: [u64; 5] = [u64::MAX, 1024, 256, 64, 16];
/// A private variable whose address goes to a call must stay in memory. So a function that takes a private pointer is
/// inlined up to this many times the usual size.
const PRIVATE_POINTER_BONUS: u64 = 8;

#[derive(Clone, Copy)]
enum Choice {
    Always,
    Never,
    /// If its size, divided by this, is within the threshold.
    IfSmall(u64),
}

/// Marks each function `alwaysinline` or `noinline`.
pub fn within_budget(module: &Module, calls: &CallGraph) -> Result<(), BuildError> {
    let choices = choices(module, calls);
    let kernels = calls.nodes.iter().filter(|node| node.function.is_kernel()).count();
    let size: u64 = calls.nodes.iter().map(|node| node.instructions).sum();
    let budget = (GROWTH * size + PER_KERNEL * kernels.min(COUNTED_KERNELS) as u64).min(INSTRUCTIONS);

    let mut plans = THRESHOLDS.iter().map(|&threshold| plan(calls, &choices, threshold));
    let (total, inlined) = plans.find(|(total, _)| *total <= budget).unwrap_or_else(|| plan(calls, &choices, 0));
    if total > INSTRUCTIONS {
        return Err(Error::Limit(format!(
            "the program has more than the limit of {INSTRUCTIONS} instructions, \
             once every function that reaches a barrier or a local variable is inlined"
        ))
        .into());
    }
    // LLVM inlines in the module's order. With callers first, each body is copied only to where it stays.
    for (node, inlined) in calls.nodes.iter().zip(inlined).rev() {
        node.function.move_to_end();
        let calls = node.function.users().filter(|user| user.is(Opcode::LLVMCall));
        for holder in calls.chain([node.function]) {
            for name in ["alwaysinline", "noinline", "optnone"] {
                holder.remove_attribute(Holder::Function, name);
            }
        }
        node.function.add_attribute(if inlined { "alwaysinline" } else { "noinline" });
    }
    Ok(())
}

fn choices(module: &Module, calls: &CallGraph) -> Vec<Choice> {
    let locals = ir::variables(module).filter(|variable| spaces::declared(variable.ty()) == Some(Space::Local));
    let group_wide = [GROUP_BARRIER, "__gen_group_scratch"].iter().filter_map(|name| ir::find_function(module, name));
    let needs_kernel = calls.reaches(locals.chain(group_wide));
    let mut callers = vec![0; calls.nodes.len()];
    calls.nodes.iter().flat_map(|node| &node.callees).for_each(|&callee| callers[callee] += 1);

    let may_be_private = |value: Value| matches!(spaces::declared(value.ty()), Some(Space::Private | Space::Generic));
    let choose = |(index, node): (usize, &super::check::Node)| match node.function {
        function if function.is_kernel() => Choice::Never,
        _ if needs_kernel[index] => Choice::Always,
        function if function.has_attribute(Holder::Function, "noinline") => Choice::Never,
        _ if callers[index] == 1 => Choice::Always,
        function if function.parameters().any(may_be_private) => Choice::IfSmall(PRIVATE_POINTER_BONUS),
        _ => Choice::IfSmall(1),
    };
    calls.nodes.iter().enumerate().map(choose).collect()
}

/// The program's size, and which functions are inlined, under one threshold.
fn plan(calls: &CallGraph, choices: &[Choice], threshold: u64) -> (u64, Vec<bool>) {
    let (mut total, mut inlined, mut sizes) = (0_u64, Vec::new(), Vec::new());
    for (node, choice) in calls.nodes.iter().zip(choices) {
        let bodies = node.callees.iter().filter(|&&callee| inlined[callee]).map(|&callee| sizes[callee]);
        let size = bodies.fold(node.instructions, u64::saturating_add);
        let inline = match *choice {
            Choice::Always => true,
            Choice::Never => false,
            Choice::IfSmall(bonus) => size / bonus <= threshold,
        };
        total = total.saturating_add(if inline { 0 } else { size });
        inlined.push(inline);
        sizes.push(size);
    }
    (total, inlined)
}

#[cfg(test)]
mod tests {
    use cruller_llvm::bitcode;
    use inkwell::context::Context;

    use super::super::check::call_graph;
    use super::*;

    /// A function: its parameter's type, the instructions that it counts as, and how often each kernel calls it.
    type Callee = (&'static str, u64, usize);

    /// Whether the first function is inlined, in a program whose kernels count as no instruction.
    fn inlines(kernels: usize, callees: &[Callee]) -> Result<bool, BuildError> {
        let (mut text, mut calls) = (String::new(), String::new());
        for (index, (ty, _, count)) in callees.iter().enumerate() {
            text += &format!("define void @f{index}({ty} %x) {{ ret void }}\n");
            calls += &format!("call void @f{index}({ty} poison)\n").repeat(*count);
        }
        text.extend((0..kernels).map(|index| format!("define spir_kernel void @k{index}() {{ {calls} ret void }}\n")));
        let context = Context::create();
        let module = bitcode::read(&context, text.as_bytes()).unwrap();
        let mut graph = call_graph(&module)?;
        for node in &mut graph.nodes {
            let name = node.function.name();
            node.instructions = name.strip_prefix('f').map_or(0, |index| callees[index.parse::<usize>().unwrap()].1);
        }
        within_budget(&module, &graph)?;
        Ok(ir::find_function(&module, "f0").unwrap().has_attribute(Holder::Function, "alwaysinline"))
    }

    #[test]
    fn the_budget_grows_with_the_program_and_its_first_kernels() {
        for (kernels, calls, largest) in [(1, 5, 20_000), (8, 1, 40_000), (9, 1, 32_000)] {
            let verdicts = [largest, largest + 1].map(|size| inlines(kernels, &[("i32", size, calls)]).unwrap());
            assert_eq!(verdicts, [true, false], "{kernels} kernels");
        }
    }

    #[test]
    fn over_the_budget_only_smaller_functions_are_inlined() {
        for (ty, busy, largest) in
            [("i32", 5000, 1024), ("i32", 1024, 256), ("i32", 256, 64), ("i32", 64, 16), ("ptr", 5000, 8 * 1024 + 7)]
        {
            let verdicts = [largest, largest + 1].map(|size| inlines(1, &[(ty, size, 2), ("i32", busy, 400)]).unwrap());
            assert_eq!(verdicts, [true, false], "{largest}");
        }
    }

    #[test]
    fn instructions_stop_just_past_the_limit() {
        assert_eq!([INSTRUCTIONS, INSTRUCTIONS + 1].map(|size| inlines(1, &[("i32", size, 1)]).is_ok()), [true, false]);
    }
}
