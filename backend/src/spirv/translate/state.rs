//! What a translation knows and has written, and the writing of single LLVM instructions.

use std::collections::BTreeMap;
use std::fmt::{Display, Write};
use std::mem;
use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::HEADER;
use super::functions::Callee;
use super::lines::Lines;
use super::value::{Kind, Type, Value};
use crate::limits::{SPIRV_DEPTH, SPIRV_GROWTH, SPIRV_TEXT_BYTES};
use crate::spirv::read::{Id, Instruction, Outline};
use crate::spirv::{Result, Specialisation, invalid};
use crate::{Error, Options};

/// What an id outside the functions stands for.
#[derive(Clone)]
pub enum Global<'a> {
    Constant(Value),
    /// LLVM has no constant for it, so each function that uses it computes it at its start. Samplers and built-in
    /// variables are such.
    Deferred(Type, Instruction<'a>),
}

pub struct Translator<'a> {
    pub outline: &'a Outline<'a>,
    pub specialisation: &'a Specialisation,
    pub options: &'a Options,
    pub types: FxHashMap<Id, Type>,
    /// Struct types by their members' text, so that equal ones are one.
    pub structs: FxHashMap<String, Type>,
    pub globals: FxHashMap<Id, Global<'a>>,
    pub callees: FxHashMap<Id, Callee>,
    /// The symbols that the module defines or imports.
    pub symbols: FxHashSet<String>,
    /// The builtins that it calls, and their declarations.
    pub builtins: BTreeMap<String, String>,
    pub lines: Lines,
    pub type_text: String,
    pub text: String,
    pub body: Body,
    /// The bytes of operands that may still be written. Constants that share members can grow without bound as text.
    budget: usize,
}

/// The function that is being written.
#[derive(Default)]
pub struct Body {
    /// False while a constant is being worked out.
    pub is_function: bool,
    /// Whether that constant has used a deferred one.
    pub needs_function: bool,
    pub may_contract: bool,
    pub values: FxHashMap<Id, Value>,
    /// Pointers into packed structs.
    pub unaligned: FxHashSet<Id>,
    /// What each of the function's copies of a private constant holds, by its address.
    pub copies: FxHashMap<Rc<str>, Value>,
    /// The result that is being made. LLVM's names hold it, so that LLVM's errors name it.
    pub current: Id,
    pub prologue: String,
    pub block: String,
    /// What ends each instruction: its source line, if the module has any.
    pub suffix: String,
    count: u32,
    deferred_depth: u32,
}

impl<'a> Translator<'a> {
    pub fn new(
        outline: &'a Outline<'a>,
        specialisation: &'a Specialisation,
        options: &'a Options,
        size: usize,
    ) -> Self {
        let (types, structs, globals, callees, symbols, builtins, type_text, text, body) = Default::default();
        let (lines, budget) = (Lines::new(outline), SPIRV_TEXT_BYTES + SPIRV_GROWTH * size);
        Translator {
            outline,
            specialisation,
            options,
            types,
            structs,
            globals,
            callees,
            symbols,
            builtins,
            lines,
            type_text,
            text,
            body,
            budget,
        }
    }

    /// The module's text, and the ending that makes LLVM keep its source lines if it has any.
    pub fn finish(self) -> (String, Option<String>) {
        let mut text = [HEADER, &self.type_text, &self.text].concat();
        text.extend(self.builtins.into_iter().filter(|(symbol, _)| !self.symbols.contains(symbol)).map(|row| row.1));
        let (metadata, ending) = self.lines.finish();
        (text + &metadata, ending)
    }

    pub fn spend(&mut self, bytes: usize) -> Result<()> {
        let limit = || Error::Limit(format!("the module grows past the limit of {SPIRV_GROWTH} times its size"));
        self.budget = self.budget.checked_sub(bytes).ok_or_else(limit)?;
        Ok(())
    }

    /// Checks an id that is about to be defined.
    pub fn claim(&self, id: Id) -> Result<()> {
        if id >= self.outline.bound {
            invalid!("%{id} is past the bound of {} in the module's header", self.outline.bound);
        }
        if self.body.values.contains_key(&id) || self.globals.contains_key(&id) || self.types.contains_key(&id) {
            invalid!("%{id} is defined twice");
        }
        Ok(())
    }

    pub fn ty(&mut self, id: Id) -> Result<Type> {
        let Some(ty) = self.types.get(&id).cloned() else { invalid!("%{id} is no type") };
        self.spend(ty.text.len())?;
        Ok(ty)
    }

    /// What a pointer points to. An untyped one has nothing.
    pub fn pointee(&mut self, pointer: &Type) -> Result<Type> {
        let Kind::Pointer { pointee: Some(id), .. } = pointer.kind else { invalid!("{pointer} is no typed pointer") };
        self.ty(id)
    }

    pub fn value(&mut self, id: Id) -> Result<Value> {
        let value = match (self.body.values.get(&id), self.globals.get(&id)) {
            (Some(value), _) | (_, Some(Global::Constant(value))) => value.clone(),
            (_, Some(&Global::Deferred(_, instruction))) if self.body.is_function => self.compute(id, instruction)?,
            (_, Some(Global::Deferred(ty, _))) => {
                self.body.needs_function = true;
                ty.undefined()
            }
            (None, None) => invalid!("%{id} is no value, or is used before it is defined"),
        };
        self.spend(value.text.len() + value.ty.text.len())?;
        Ok(value)
    }

    /// Computes a deferred value in the function's prologue.
    fn compute(&mut self, id: Id, instruction: Instruction<'a>) -> Result<Value> {
        if self.body.deferred_depth == SPIRV_DEPTH {
            return Err(Error::Limit(format!("constants are nested past the limit of {SPIRV_DEPTH}")));
        }
        self.body.deferred_depth += 1;
        let (block, current) = (mem::take(&mut self.body.block), self.body.current);
        self.define(instruction)?;
        self.body.prologue += &mem::replace(&mut self.body.block, block);
        (self.body.current, self.body.deferred_depth) = (current, self.body.deferred_depth - 1);
        self.value(id)
    }

    /// Whether the id's definition is being repeated by `compute`.
    pub fn is_deferring(&self, id: Id) -> bool {
        self.body.deferred_depth > 0 && self.globals.contains_key(&id)
    }

    /// Reads the next operands, which are values.
    pub fn operands<const N: usize>(&mut self, inst: &mut Instruction) -> Result<[Value; N]> {
        let values = self.values(&inst.words::<N>()?)?;
        Ok(values.try_into().unwrap_or_else(|_| unreachable!("there is a value for each id")))
    }

    pub fn operand(&mut self, inst: &mut Instruction) -> Result<Value> {
        self.value(inst.word()?)
    }

    pub fn values(&mut self, ids: &[Id]) -> Result<Vec<Value>> {
        ids.iter().map(|&id| self.value(id)).collect()
    }

    /// Reads the next operand, which is an integer constant.
    pub fn constant_operand(&mut self, inst: &mut Instruction) -> Result<u64> {
        let id = inst.word()?;
        let Some(number) = self.value(id)?.integer() else { invalid!("%{id} must be an integer constant") };
        Ok(number)
    }

    pub fn new_name(&mut self, ty: &Type) -> Value {
        self.body.count += 1;
        ty.value(format!("%id{}.{}", self.body.current, self.body.count))
    }

    /// Writes an instruction that has no result.
    pub fn state(&mut self, instruction: impl Display) {
        _ = writeln!(self.body.block, "  {instruction}{}", self.body.suffix);
    }

    pub fn emit(&mut self, ty: &Type, instruction: impl Display) -> Value {
        if matches!(ty.kind, Kind::Void) {
            self.state(instruction);
            return ty.undefined();
        }
        let result = self.new_name(ty);
        self.state(format_args!("{} = {instruction}", result.text));
        result
    }

    /// `operation` includes its flags.
    pub fn binary(&mut self, operation: impl Display, a: &Value, b: &Value) -> Result<Value> {
        b.ty.expect(&a.ty)?;
        Ok(self.emit(&a.ty, format_args!("{operation} {a}, {}", b.text)))
    }

    /// `test` is such as `icmp eq`.
    pub fn compare(&mut self, test: impl Display, a: &Value, b: &Value) -> Result<Value> {
        b.ty.expect(&a.ty)?;
        Ok(self.emit(&Type::int(1).shaped_as(&a.ty), format_args!("{test} {a}, {}", b.text)))
    }

    pub fn is_nonzero(&mut self, value: &Value) -> Result<Value> {
        self.compare("icmp ne", value, &value.ty.zero())
    }

    pub fn select(&mut self, condition: &Value, yes: &Value, no: &Value) -> Result<Value> {
        no.ty.expect(&yes.ty)?;
        Ok(self.emit(&yes.ty, format_args!("select {condition}, {yes}, {no}")))
    }

    /// Does nothing to a value that has the type already.
    pub fn cast(&mut self, operation: &str, value: &Value, ty: &Type) -> Value {
        if value.ty == *ty {
            ty.value(value.text.clone())
        } else if !self.body.is_function && value.is_constant() && (value.ty.is_pointer() || ty.is_pointer()) {
            ty.value(format!("{operation} ({value} to {ty})"))
        } else {
            self.emit(ty, format_args!("{operation} {value} to {ty}"))
        }
    }

    pub fn move_to_space(&mut self, pointer: &Value, space: u32) -> Value {
        self.cast("addrspacecast", pointer, &Type::pointer(space, None))
    }

    /// Gives an integer, or each in a vector, another width.
    pub fn resize(&mut self, value: &Value, bits: u32, is_signed: bool) -> Value {
        let widen = if is_signed { "sext" } else { "zext" };
        self.cast(if bits < value.ty.bits() { "trunc" } else { widen }, value, &Type::int(bits).shaped_as(&value.ty))
    }
}
