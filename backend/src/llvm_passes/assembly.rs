//! Replaces the `asm` statements that hold no instruction, which programs use to restrain the optimiser.
//!
//! An output that is tied to an input gets its value, hidden from LLVM. A statement that may touch memory becomes a
//! fence. `check` refuses the statements that are left, if a kernel reaches them.

use cruller_llvm::ir::{self, Opcode, Type, TypeKind, Value, ValueKind};
use inkwell::module::Module;

use super::barriers::GROUP_FENCE;
use super::opaque;
use crate::Error;
use crate::diagnostics::BuildError;
use crate::emit::{Builder, V};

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
    let (b, mut arguments) = (Builder::before(module, statement), statement.arguments());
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
                    Some(&Output::Memory(address)) => {
                        b.store(address.into(), opaque::hide(module, input, statement).into()).aligned(1);
                    }
                    Some(&Output::Result(index)) => {
                        let wanted = if results > 1 { ty.member(index.into()) } else { ty };
                        let value = reinterpret(&b, opaque::hide(module, input, statement), wanted);
                        let mismatch = || Error::Invalid("tied operands of asm differ in type".into());
                        let value = value.ok_or_else(|| BuildError::at(statement, mismatch()))?;
                        let whole = || b.with_field(result.unwrap_or(ty.zero().into()), value, index);
                        result = Some(if results > 1 { whole() } else { value });
                    }
                }
            }
        }
    }
    if touches_memory {
        b.call(ir::declare_procedure(module, GROUP_FENCE).into(), &[]);
    }
    if !matches!(ty.kind(), TypeKind::Void) {
        statement.replace_uses(result.map_or(ty.zero(), |result| b.value(result)));
    }
    statement.erase_assembly();
    Ok(())
}

/// The value's bits as another type, if one register can hold both.
fn reinterpret(b: &Builder, value: Value, to: Type) -> Option<V> {
    let bits = |ty: Type| match ty.lanes().0.kind() {
        TypeKind::Int(bits) | TypeKind::Float(bits) => Some(bits as usize * ty.lanes().1),
        _ => None,
    };
    let (from, value) = (value.ty(), V::from(value));
    Some(match (from.kind(), to.kind()) {
        _ if from == to => value,
        (TypeKind::Int(_), TypeKind::Int(_)) => b.resize(value, to.into(), false),
        (TypeKind::Pointer(_), TypeKind::Pointer(_) | TypeKind::Int(64)) => b.pointer_cast(value, to.into()),
        (TypeKind::Int(64), TypeKind::Pointer(_)) => b.int_to_pointer(value, to.into()),
        _ if bits(from)? == bits(to)? => b.bitcast(value, to.into()),
        _ => return None,
    })
}
