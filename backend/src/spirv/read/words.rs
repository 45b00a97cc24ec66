//! Checks a module's header, cuts the rest into instructions, and reads their operands.

use std::fmt;
use std::ops::Range;

use spirv::{MAGIC_NUMBER, Op};

use crate::Error;
use crate::limits::SPIRV_BYTES;
use crate::spirv::support::VERSIONS;
use crate::spirv::{Result, invalid, unsupported};

pub type Id = u32;

const HEADER_WORDS: usize = 5;

/// How to read the module's words, if it starts with the magic number.
pub fn byte_order(bytes: &[u8]) -> Option<fn([u8; 4]) -> u32> {
    let (&first, orders) = (bytes.first_chunk()?, [u32::from_le_bytes, u32::from_be_bytes]);
    orders.into_iter().find(|order| order(first) == MAGIC_NUMBER)
}

pub struct Words {
    /// Every id is less than this.
    pub bound: Id,
    operands: Vec<u32>,
    instructions: Vec<(Op, Range<u32>)>,
    /// The first opcode with no name. It is reported last, as an unknown capability or extension explains it better.
    unknown: Option<u32>,
}

impl Words {
    pub fn parse(bytes: &[u8]) -> Result<Words> {
        let size = bytes.len();
        let Some(order) = byte_order(bytes) else { invalid!("this is no SPIR-V module: it lacks the magic number") };
        if size > SPIRV_BYTES {
            return Err(Error::Limit(format!("the SPIR-V module has more than the limit of {SPIRV_BYTES} bytes")));
        }
        let (chunks, []) = bytes.as_chunks() else {
            invalid!("the SPIR-V module is truncated: its {size} bytes are no whole number of words")
        };
        let Some((header, mut rest)) = chunks.split_first_chunk::<HEADER_WORDS>() else {
            invalid!("the SPIR-V module is truncated: it ends inside its header")
        };
        let [_, major, minor, _] = order(header[1]).to_be_bytes();
        if !VERSIONS.contains(&(major, minor)) {
            unsupported!("the module is for SPIR-V {major}.{minor}, and the versions are 1.0 to 1.6");
        }

        let mut words =
            Words { bound: order(header[3]), operands: Vec::new(), instructions: Vec::new(), unknown: None };
        while let Some(first) = rest.first().copied().map(order) {
            let (count, at) = (first as usize >> 16, size - size_of_val(rest));
            match rest.split_off(..count) {
                Some([_, operands @ ..]) => words.push(first & 0xffff, operands.iter().copied().map(order)),
                Some([]) => invalid!("the SPIR-V instruction at byte {at} has a length of 0"),
                None => invalid!("the SPIR-V module is truncated: it ends inside the instruction at byte {at}"),
            }
        }
        Ok(words)
    }

    /// Joins an instruction that continues the one before it to that one.
    fn push(&mut self, opcode: u32, operands: impl Iterator<Item = u32>) {
        use Op::*;
        let start = self.operands.len() as u32;
        self.operands.extend(operands);
        let end = self.operands.len() as u32;
        match (Op::from_u32(opcode), self.instructions.last_mut()) {
            (
                Some(TypeStructContinuedINTEL | ConstantCompositeContinuedINTEL | SpecConstantCompositeContinuedINTEL),
                Some((TypeStruct | ConstantComposite | SpecConstantComposite, earlier)),
            ) => earlier.end = end,
            (Some(op), _) => self.instructions.push((op, start..end)),
            (None, _) => self.unknown = self.unknown.or(Some(opcode)),
        }
    }

    pub fn check_grammar(&self) -> Result<()> {
        let Some(opcode) = self.unknown else { return super::grammar::check(self) };
        unsupported!("the SPIR-V module has an instruction with the unknown opcode {opcode}")
    }

    pub fn instructions(&self) -> impl Iterator<Item = Instruction<'_>> {
        let operands = |range: &Range<u32>| &self.operands[range.start as usize..range.end as usize];
        self.instructions.iter().map(move |(op, range)| Instruction { op: *op, rest: operands(range) })
    }
}

/// An instruction, with the operands that have not been read yet.
#[derive(Clone, Copy)]
pub struct Instruction<'a> {
    pub op: Op,
    pub rest: &'a [u32],
}

/// Names an instruction, none of whose operands has been read, in a message.
impl fmt::Display for Instruction<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self.result() {
            Some(id) => write!(f, "SPIR-V %{id} = Op{:?}", self.op),
            None => write!(f, "SPIR-V Op{:?}", self.op),
        }
    }
}

impl Instruction<'_> {
    pub fn optional(&mut self) -> Option<u32> {
        self.rest.split_off_first().copied()
    }

    pub fn word(&mut self) -> Result<u32> {
        self.words().map(|[word]| word)
    }

    pub fn words<const N: usize>(&mut self) -> Result<[u32; N]> {
        let Some((words, rest)) = self.rest.split_first_chunk() else {
            invalid!("an Op{:?} has too few operands", self.op)
        };
        self.rest = rest;
        Ok(*words)
    }

    /// An operand of one of the `spirv` crate's enumerations, given its `from_u32`.
    pub fn named<T>(&mut self, from_word: fn(u32) -> Option<T>) -> Result<T> {
        let (word, kind) = (self.word()?, std::any::type_name::<T>().trim_start_matches("spirv::"));
        from_word(word).ok_or_else(|| Error::Unsupported(format!("the {kind} {word} is unknown")))
    }

    pub fn string(&mut self) -> Result<String> {
        let bytes = Vec::from_iter(self.rest.iter().flat_map(|word| word.to_le_bytes()).take_while(|&byte| byte != 0));
        if self.rest.split_off(..bytes.len() / 4 + 1).is_none() {
            invalid!("a string of an Op{:?} has no end", self.op);
        }
        Ok(String::from_utf8_lossy(&bytes).into_owned())
    }

    /// A number of one to four words.
    pub fn number(&mut self, bits: u32) -> Result<u128> {
        if bits > u128::BITS {
            unsupported!("a number of {bits} bits cannot stand here");
        }
        (0..bits.div_ceil(32)).try_fold(0, |low, index| Ok(low | u128::from(self.word()?) << (32 * index)))
    }
}
