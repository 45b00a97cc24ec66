//! Checks instructions against SPIR-V's grammar, with rspirv's parser and tables.

use rspirv::binary::{Consumer, ParseAction, ParseState, parse_words};
use rspirv::dr;
use rspirv::grammar::{INSTRUCTION_TABLE, OperandKind};
use spirv::{MAGIC_NUMBER, Op};

use super::{Id, Instruction, Words};
use crate::spirv::{Result, invalid};

impl Instruction<'_> {
    fn starts_with(&self, kind: OperandKind) -> bool {
        INSTRUCTION_TABLE.get(self.op).operands.first().is_some_and(|operand| operand.kind == kind)
    }

    /// Whether the instruction starts with a type, and then the id of its result.
    pub fn has_type(&self) -> bool {
        self.starts_with(OperandKind::IdResultType)
    }

    /// The id that the instruction defines, if none of its operands has been read.
    pub fn result(&self) -> Option<Id> {
        let place = if self.has_type() { Some(1) } else { self.starts_with(OperandKind::IdResult).then_some(0) };
        self.rest.get(place?).copied()
    }
}

/// rspirv refuses some forms that producers write: numbers of unusual widths, lists in a constant operation, a spare
/// operand on clang's null event, Intel's unpublished decorations, text that is not UTF-8, and composites that have been
/// joined to their continuations. The translator checks what it uses of those.
fn rspirv_reads(inst: &Instruction) -> bool {
    use Op::*;
    !matches!(inst.op, Constant | SpecConstant | Switch | SpecConstantOp | ConstantNull | Decorate)
        && !matches!(inst.op, String | Name | MemberName | Source | SourceContinued | ModuleProcessed)
        && inst.rest.len() < u16::MAX.into()
}

/// Fails if an instruction has too few operands or too many, or an operand that means nothing.
pub fn check(words: &Words) -> Result<()> {
    let checked = || words.instructions().filter(rspirv_reads);
    let mut stream = vec![MAGIC_NUMBER, 0, 0, 0, 0];
    for inst in checked() {
        stream.push((inst.rest.len() as u32 + 1) << 16 | inst.op as u32);
        stream.extend(inst.rest);
    }
    let mut sound = Count(0);
    let Some((state, inst)) = parse_words(stream, &mut sound).err().zip(checked().nth(sound.0)) else { return Ok(()) };
    let fault = match state {
        ParseState::OperandExpected(..) => "too few operands",
        ParseState::OperandExceeded(..) => "too many operands",
        _ => "an operand that is missing, or whose value is unknown",
    };
    invalid!("{inst} has {fault}")
}

/// The instructions that have been parsed.
struct Count(usize);

impl Consumer for Count {
    fn initialize(&mut self) -> ParseAction {
        ParseAction::Continue
    }

    fn finalize(&mut self) -> ParseAction {
        ParseAction::Continue
    }

    fn consume_header(&mut self, _: dr::ModuleHeader) -> ParseAction {
        ParseAction::Continue
    }

    fn consume_instruction(&mut self, _: dr::Instruction) -> ParseAction {
        self.0 += 1;
        ParseAction::Continue
    }
}
