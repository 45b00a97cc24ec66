//! Lowers `printf`: parses each call's format into the Unit's table, with the real types of its arguments.
//!
//! Where the format is a choice among constant strings, the call becomes a test for each.

use cruller_llvm::ir::{self, Layout, Opcode::*, TypeKind};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::smallvec;

use crate::Error;
use crate::diagnostics::{Place, place_of};
use crate::gen_ir::{Op, Predicate, Space, Type, Values};
use crate::llvm_passes::addresses::base_of;
use crate::lower::body::Body;
use crate::lower::{Result, data, parts};
use crate::records::printf::{ArgType, Format};

#[derive(Default)]
pub struct Formats {
    table: Vec<Format>,
    numbers: FxHashMap<(Vec<u8>, Vec<ArgType>), u32>,
    /// Inlining and unrolling copy calls, but each gets one warning.
    warned: FxHashSet<(Place, String)>,
}

impl Formats {
    pub fn into_table(self) -> Vec<Format> {
        self.table
    }

    /// The error is the cause of a warning.
    fn number(&mut self, text: &[u8], args: &[ArgType]) -> Result<u32, String> {
        let key = (text.to_vec(), args.to_vec());
        if let Some(&number) = self.numbers.get(&key) {
            return Ok(number);
        }
        let number = self.table.len() as u32;
        self.table.push(Format::parse(text, args)?);
        self.numbers.insert(key, number);
        Ok(number)
    }
}

impl<'m> Body<'_, 'm, '_> {
    pub fn printf(&mut self, inst: ir::Value<'m>) -> Result<Values> {
        let (types, words) = self.printf_arguments(inst)?;
        let [printed, failed] = [0, u64::MAX].map(|status| self.at.constant(Type::I32, status));
        let format = inst.operand(0);
        let Some(candidates) = candidates(format, self.shared.layout) else {
            self.warn(inst, "the format must be a constant string, or a choice among some");
            return Ok(smallvec![failed]);
        };
        let mut status = failed;
        for &(pointer, text) in &candidates {
            let number = match self.shared.formats.number(text, &types) {
                Ok(number) => number,
                Err(cause) => {
                    self.warn(inst, &cause);
                    continue;
                }
            };
            let chosen = if pointer == format {
                self.at.constant(Type::Bool, 1)
            } else {
                let (own, given) =
                    (self.pointer_in(pointer, Space::Constant)?, self.pointer_in(format, Space::Constant)?);
                self.at.test(Predicate::Eq, own, given)
            };
            self.at.when(chosen, |at| _ = at.op_many(Op::Printf { format: number }, &words, &[]));
            status = self.at.choose(chosen, printed, status);
        }
        Ok(smallvec![status])
    }

    fn printf_arguments(&mut self, inst: ir::Value<'m>) -> Result<(Vec<ArgType>, Values)> {
        let (mut types, mut words) = (Vec::new(), Values::new());
        for argument in inst.arguments().skip(1) {
            let (element, lanes) = argument.ty().lanes();
            let values = match (element.kind(), parts::scalar(element)) {
                // `long long` has 128 bits in OpenCL C, but people mean `long`.
                (TypeKind::Int(_), None | Some(Type::Bool)) => {
                    self.ints(argument)?.iter().map(|lane| lane.to(&mut self.at, Type::I64, true)).collect()
                }
                (_, Some(_)) if lanes <= 16 => self.held(argument)?,
                _ => return Err(Error::Invalid(format!("printf cannot take an argument of type {}", argument.ty()))),
            };
            types.push(ArgType { element: self.at.ty(values[0]), lanes: lanes as u8 });
            words.extend(values);
        }
        Ok((types, words))
    }

    fn warn(&mut self, call: ir::Value, cause: &str) {
        let warning = (place_of(call), format!("this printf prints nothing and returns -1: {cause}"));
        if self.shared.formats.warned.insert(warning.clone()) {
            self.shared.log.warn(warning.0, warning.1);
        }
    }
}

/// Each string that a pointer may be, with its address.
fn candidates<'m>(format: ir::Value<'m>, layout: Layout) -> Option<Vec<(ir::Value<'m>, &'m [u8])>> {
    let (mut found, mut seen, mut work) = (Vec::new(), FxHashSet::default(), vec![format]);
    let mut addresses = FxHashSet::default();
    while let Some(value) = work.pop() {
        let is_relevant = matches!(value.ty().kind(), TypeKind::Pointer(_)) || value.ty().member_count().is_some();
        if !is_relevant || value.is_blank() || !seen.insert(value) {
            continue;
        }
        match (value.opcode(), value.ty().member_count()) {
            (Some(LLVMPHI | LLVMSelect | LLVMFreeze), _) => work.extend(value.operands()),
            (Some(LLVMLoad), _) => work.extend(table_contents(value.operand(0))?),
            (None, Some(count)) if value.is_constant() => work.extend((0..count).filter_map(|i| value.member(i))),
            _ => {
                let (variable, offset) = data::address(value, layout)?;
                let text = text_at(variable.filter(|variable| variable.is_read_only())?.initialiser()?, offset, layout);
                if addresses.insert((variable, offset)) {
                    found.push((value, text?));
                }
            }
        }
    }
    Some(found)
}

/// The values in the constant table that a pointer lies in.
fn table_contents(pointer: ir::Value) -> Option<Vec<ir::Value>> {
    let table = base_of(pointer);
    (table.is_variable() && table.is_read_only()).then(|| table.initialiser().into_iter().collect())
}

/// The characters from `offset` to the end of the array that holds them.
fn text_at<'m>(value: ir::Value<'m>, offset: u64, layout: Layout) -> Option<&'m [u8]> {
    if value.is_blank() {
        return Some(&[]);
    }
    if let Some(bytes) = value.data() {
        return bytes.get(offset as usize..);
    }
    let index = (0..value.ty().member_count()?).rfind(|&index| layout.offset(value.ty(), index) <= offset)?;
    text_at(value.member(index)?, offset - layout.offset(value.ty(), index), layout)
}
