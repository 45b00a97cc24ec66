//! Replaces the `asm` statements that hold no instruction, which programs use to restrain the optimiser.
//!
//! An output that is tied to an input gets its value, hidden from LLVM. A statement that may touch memory becomes a
//! fence. `check` refuses the statements that are left, if a kernel reaches them.

use cruller_llvm::ir::{self, Builder, Opcode, TypeKind, Value, ValueKind};
use inkwell::module::Module;

use super::barriers::GROUP_FENCE;
use super::opaque;
use crate::Error;
use crate::diagnostics::BuildError;

pub fn refusal() -> Error {
    Error::Unsupported("inline assembly is not supported, unless it holds no instruction".into())
}

pub fn replace_empty(module: &Module) -> Result<(), BuildError> {
    if !is_empty(&ir::module_assembly(module)) {
        return Err(refusal().into());
    }
    let statements = ir::defined_functions(module).flat_map(Value::instructions).filter(|&value| is_statement(value));
    for statement in Vec::from_iter(statements.filter(|statement| is_empty(&statement.callee().assembly()))) {
        replace(module, statement)?;
    }
    Ok(())
}

pub fn is_statement(instruction: Value) -> bool {
    matches!(instruction.opcode(), Some(Opcode::LLVMCall | Opcode::LLVMCallBr))
        && instruction.callee().kind() == ValueKind::LLVMInlineAsmValueKind
}

/// Whether the text has only blanks and comments.
fn is_empty(text: &str) -> bool {
    let is_block_comment = |line: &str| line.starts_with("/*") && line.find("*/") == Some(line.len() - 2);
    let mut lines = text.lines().map(|line| line.trim_matches([' ', '\t', '\r', ';']));
    lines.all(|line| line.is_empty() || line.starts_with('#') || line.starts_with("//") || is_block_comment(line))
}

enum Output<'m> {
    /// The index among the statement's results.
    Result(u32),
    /// The address to write.
    Memory(Value<'m>),
}

fn replace(module: &Module, statement: Value) -> Result<(), BuildError> {
    let (builder, mut arguments) = (Builder::before(statement), statement.arguments());
    let (mut outputs, mut results, mut touches_memory) = (Vec::new(), 0, false);
    let (ty, mut result) = (statement.ty(), None);
    // LLVM lists the outputs first. Each input, and each output that goes through memory, takes an argument.
    for constraint in statement.callee().constraints().split_terminator(',') {
        touches_memory |= constraint == "~{memory}" || constraint.contains('*');
        let mut argument = || arguments.next().expect("the verifier has counted the arguments");
        match constraint.as_bytes() {
            [b'~' | b'!', ..] => {}
            [b'=', b'*', ..] => outputs.push(Output::Memory(argument())),
            [b'=', ..] => {
                outputs.push(Output::Result(results));
                results += 1;
            }
            _ => {
                let input = argument();
                let tie = constraint.split(|c: char| !c.is_ascii_digit()).find_map(|n| n.parse::<usize>().ok());
                match tie.filter(|_| !constraint.contains('{')).and_then(|index| outputs.get(index)) {
                    None => {}
                    Some(&Output::Memory(address)) => builder.store(opaque::hide(module, input, statement), address),
                    Some(&Output::Result(index)) => {
                        let wanted = if results > 1 { ty.member(index.into()) } else { ty };
                        let value = builder.reinterpret(opaque::hide(module, input, statement), wanted);
                        let mismatch = || Error::Invalid("tied operands of asm differ in type".into());
                        let value = value.ok_or_else(|| BuildError::at(statement, mismatch()))?;
                        let whole = || builder.insert(result.unwrap_or(ty.zero()), value, index);
                        result = Some(if results > 1 { whole() } else { value });
                    }
                }
            }
        }
    }
    if touches_memory {
        builder.call(ir::declare_procedure(module, GROUP_FENCE), &[]);
    }
    if !matches!(ty.kind(), TypeKind::Void) {
        statement.replace_uses(result.unwrap_or(ty.zero()));
    }
    statement.erase_assembly();
    Ok(())
}
