//! Reshapes very large functions so that LLVM's time on them stays about linear. Small ones are left as they are.

use std::collections::HashSet;

use inkwell::module::Module;

use crate::ir::{self, Opcode, Value};

const HUGE_BLOCKS: usize = 8192;
const HUGE_INSTRUCTIONS: usize = 65_536;
/// Each constant that is hoisted out of a loop is compared with all that were before it.
const HUGE_CONSTANTS: usize = 4096;
const MANY_BLOCKS: usize = 256;
/// A block with twice this many instructions is cut into pieces of this size.
const PIECE_INSTRUCTIONS: usize = 1024;

/// Promotes the variables of functions that have many blocks. For each variable with several stores, `mem2reg` and
/// `sroa` walk all later blocks; this searches back from the loads alone.
pub fn promote_variables(module: &Module) {
    for function in ir::defined_functions(module).filter(|function| function.blocks().nth(MANY_BLOCKS).is_some()) {
        let is_stored_again = |variable: &Value| variable.users().filter(|user| user.is(Opcode::LLVMStore)).count() > 1;
        let variables = function.instructions().filter(|value| value.is(Opcode::LLVMAlloca)).filter(is_stored_again);
        variables.collect::<Vec<_>>().into_iter().for_each(Value::promote);
    }
}

/// Cuts long blocks, as instruction selection, scheduling and the SLP vectoriser are quadratic within one.
/// It is for modules that go on to code generation.
pub fn split_blocks(module: &Module) {
    for block in ir::defined_functions(module).flat_map(Value::blocks).collect::<Vec<_>>() {
        let instructions: Vec<_> = block.instructions().collect();
        let fixed = instructions.iter().rposition(|value| value.is(Opcode::LLVMPHI) || value.is(Opcode::LLVMAlloca));
        let starts = instructions.into_iter().skip(fixed.unwrap_or(0)).step_by(PIECE_INSTRUCTIONS).skip(1);
        // From the end, so that each instruction moves once. The last piece takes the remainder.
        starts.rev().skip(1).for_each(Value::split_before);
    }
}

/// Whether a function is so large that only the unoptimising code generator takes it in good time.
pub fn is_huge(module: &Module) -> bool {
    ir::defined_functions(module).any(|function| {
        let instructions = function.instructions().count();
        instructions > HUGE_INSTRUCTIONS
            || function.blocks().count() > HUGE_BLOCKS
            || instructions > HUGE_CONSTANTS && count_constants(function) > HUGE_CONSTANTS
    })
}

fn count_constants(function: Value) -> usize {
    let operands = function.instructions().flat_map(Value::operands);
    operands.filter(|operand| operand.is_constant()).collect::<HashSet<_>>().len()
}
