//! Parses Gen IR's text, which `docs/gen-ir.md` describes. It checks syntax and names; the verifier checks the rest.
//!
//! The syntax goes by lines. A first pass over a function reads what each line defines, and a second reads the
//! operands, so a name may be used above its definition.

use rustc_hash::FxHashMap;

use super::names::{Immediate, all_ops, all_types, mnemonic};
use crate::gen_ir::{BlockId, Edge, Function, Inst, Loc, Op, Slot, Terminator, Type, Value, Values};

type Result<T> = std::result::Result<T, String>;

/// Parses a text that holds one function. An error begins with its line number.
pub fn parse(text: &str) -> Result<Function> {
    let functions = <[Function; 1]>::try_from(parse_all(text)?);
    functions.map(|[function]| function).map_err(|all| format!("line 1: expected one function, found {}", all.len()))
}

/// Parses any number of functions. `call[n]` names the one at index `n`.
pub fn parse_all(text: &str) -> Result<Vec<Function>> {
    let names = Names {
        ops: all_ops().into_iter().map(|op| (mnemonic(op), op)).collect(),
        types: all_types().map(|ty| (ty.to_string(), ty)).collect(),
    };
    let lines = text.lines().zip(1..).map(|(text, number)| Line::new(text, number, &names));
    let mut lines = lines.filter(|line| !line.rest.is_empty());
    let mut functions = Vec::new();
    while let Some(header) = lines.next() {
        functions.push(Parser::default().function(header, &mut lines)?);
    }
    Ok(functions)
}

pub(super) fn is_word_char(c: char) -> bool {
    c.is_alphanumeric() || "_.$+-".contains(c)
}

struct Names {
    ops: FxHashMap<String, Op>,
    types: FxHashMap<String, Type>,
}

/// The unread part of a line, with no space at either end.
#[derive(Clone, Copy)]
struct Line<'a> {
    rest: &'a str,
    number: usize,
    names: &'a Names,
}

impl<'a> Line<'a> {
    fn new(text: &'a str, number: usize, names: &'a Names) -> Self {
        Line { rest: text.split_once("//").map_or(text, |(code, _)| code).trim(), number, names }
    }

    fn error(&self, message: impl std::fmt::Display) -> String {
        format!("line {}: {message}", self.number)
    }

    fn expected(&self, what: &str) -> String {
        match self.rest {
            "" => self.error(format_args!("expected {what} at the end of the line")),
            rest => self.error(format_args!("expected {what} at '{rest:.30}'")),
        }
    }

    fn eat(&mut self, symbol: &str) -> bool {
        self.rest.strip_prefix(symbol).map(|rest| self.rest = rest.trim_start()).is_some()
    }

    fn expect(&mut self, symbol: &str) -> Result<()> {
        if self.eat(symbol) { Ok(()) } else { Err(self.expected(&format!("'{symbol}'"))) }
    }

    fn end(&self) -> Result<()> {
        if self.rest.is_empty() { Ok(()) } else { Err(self.expected("the end of the line")) }
    }

    fn peek(&self) -> &'a str {
        self.rest.split(|c| !is_word_char(c)).next().unwrap_or_default()
    }

    fn eat_word(&mut self, word: &str) -> bool {
        self.peek() == word && self.eat(word)
    }

    /// Takes the next word, if `meaning` accepts it.
    fn word<T>(&mut self, what: &str, meaning: impl FnOnce(&'a str) -> Option<T>) -> Result<T> {
        let word = self.peek();
        let value = Some(word).filter(|word| !word.is_empty()).and_then(meaning).ok_or_else(|| self.expected(what))?;
        self.eat(word);
        Ok(value)
    }

    fn number<T: std::str::FromStr>(&mut self) -> Result<T> {
        self.word("a number in range", |word| word.parse().ok())
    }

    fn ty(&mut self) -> Result<Type> {
        let types = &self.names.types;
        self.word("a type", |word| types.get(word).copied())
    }

    /// One or more items, with commas between.
    fn list<T>(&mut self, mut item: impl FnMut(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        let mut items = vec![item(self)?];
        while self.eat(",") {
            items.push(item(self)?);
        }
        Ok(items)
    }

    /// A list in parentheses, or nothing.
    fn parenthesised<T>(&mut self, item: impl FnMut(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        if !self.eat("(") {
            return Ok(Vec::new());
        }
        let items = self.list(item)?;
        self.expect(")").map(|()| items)
    }

    fn op(&mut self) -> Result<Op> {
        let ops = &self.names.ops;
        let mut op = self.word("an operation", |word| ops.get(word).copied())?;
        if let Some(immediate) = Immediate::of(&mut op) {
            self.expect("[")?;
            self.expect(immediate.label)?;
            self.word("a number in range", |word| immediate.set(word.parse().ok()?))?;
            self.expect("]")?;
        }
        Ok(op)
    }

    /// The optional `@line` or `@file:line` that ends a statement.
    fn location(&mut self) -> Result<Loc> {
        let mut loc = Loc::default();
        if self.eat("@") {
            loc.line = self.number()?;
            if self.eat(":") {
                loc = Loc { file: loc.line, line: self.number()?, ..loc };
            }
        }
        self.end().map(|()| loc)
    }
}

/// An instruction or terminator whose results the first pass has read.
struct Statement<'a> {
    block: BlockId,
    results: Values,
    line: Line<'a>,
}

#[derive(Default)]
struct Parser<'a> {
    function: Function,
    blocks: FxHashMap<&'a str, BlockId>,
    values: FxHashMap<&'a str, Value>,
}

impl<'a> Parser<'a> {
    fn function(mut self, header: Line<'a>, lines: &mut impl Iterator<Item = Line<'a>>) -> Result<Function> {
        self.header(header)?;
        let mut statements = Vec::new();
        // The block that has not met its terminator yet.
        let mut open = None;
        loop {
            let mut line = lines.next().ok_or_else(|| header.error("the function has no closing '}'"))?;
            let is_label = line.rest.trim_end_matches(" rare").ends_with(':');
            match open {
                Some(_) if is_label || line.rest == "}" => return Err(line.expected("a jump, branch or return")),
                Some(block) => {
                    let results = self.results(&mut line)?;
                    if results.is_empty() && ["jump", "branch", "return"].contains(&line.peek()) {
                        open = None;
                    }
                    statements.push(Statement { block, results, line });
                }
                None if line.rest == "}" => break,
                None if is_label => open = Some(self.label(line)?),
                None if line.eat_word("private") => self.slot(line)?,
                None => return Err(line.expected("a block's label")),
            }
        }
        statements.into_iter().try_for_each(|statement| self.statement(statement))?;
        Ok(self.function)
    }

    fn header(&mut self, mut line: Line) -> Result<()> {
        line.word("'function'", |word| (word == "function").then_some(()))?;
        self.function.name = line.word("a name", Some)?.to_owned();
        if line.eat("->") {
            self.function.returns = line.list(Line::ty)?;
        }
        line.expect("{")?;
        line.end()
    }

    fn slot(&mut self, mut line: Line) -> Result<()> {
        line.expect(&format!("[{}]", self.function.slots.len()))?;
        let count = line.number()?;
        line.expect("x")?;
        let element = line.ty()?;
        line.expect(",")?;
        line.expect("align")?;
        self.function.slots.push(Slot { element, count, align: line.number()? });
        line.end()
    }

    fn label(&mut self, mut line: Line<'a>) -> Result<BlockId> {
        let block = self.function.add_block();
        let name = line.word("a block's name", Some)?;
        if self.blocks.insert(name, block).is_some() {
            return Err(line.error(format_args!("block {name} is defined twice")));
        }
        self.function[block].params = line.parenthesised(|line| self.definition(line))?;
        line.expect(":")?;
        self.function[block].rare = line.eat("rare");
        line.end().map(|()| block)
    }

    fn results(&mut self, line: &mut Line<'a>) -> Result<Values> {
        if !line.rest.starts_with('%') {
            return Ok(Values::new());
        }
        let results = line.list(|line| self.definition(line))?;
        line.expect("=").map(|()| results.into())
    }

    fn definition(&mut self, line: &mut Line<'a>) -> Result<Value> {
        line.expect("%")?;
        let name = line.word("a value's name", Some)?;
        line.expect(":")?;
        let value = self.function.add_value(line.ty()?);
        self.function.set_exact(value, line.eat_word("exact"));
        match self.values.insert(name, value) {
            None => Ok(value),
            Some(_) => Err(line.error(format_args!("%{name} is defined twice"))),
        }
    }

    fn statement(&mut self, Statement { block, results, mut line }: Statement) -> Result<()> {
        if results.is_empty()
            && let Some(terminator) = self.terminator(&mut line)?
        {
            self.function[block].terminator = terminator;
            self.function[block].loc = line.location()?;
        } else {
            let inst = Inst { op: line.op()?, args: self.operands(&mut line)?, results, loc: line.location()? };
            self.function[block].insts.push(inst);
        }
        Ok(())
    }

    fn terminator(&mut self, line: &mut Line) -> Result<Option<Terminator>> {
        Ok(if line.eat_word("jump") {
            Some(Terminator::Jump(self.edge(line)?))
        } else if line.eat_word("branch") {
            let condition = self.operand(line)?;
            let mut edge = || line.expect(",").and_then(|()| self.edge(line));
            Some(Terminator::Branch(condition, [edge()?, edge()?]))
        } else if line.eat_word("return") {
            Some(Terminator::Return(self.operands(line)?))
        } else {
            None
        })
    }

    fn edge(&mut self, line: &mut Line) -> Result<Edge> {
        let to = line.word("a block of this function", |name| self.blocks.get(name).copied())?;
        Ok(Edge { to, args: line.parenthesised(|line| self.operand(line))?.into() })
    }

    fn operands(&mut self, line: &mut Line) -> Result<Values> {
        if line.rest.is_empty() || line.rest.starts_with('@') {
            return Ok(Values::new());
        }
        Ok(line.list(|line| self.operand(line))?.into())
    }

    fn operand(&mut self, line: &mut Line) -> Result<Value> {
        if line.eat("%") {
            let name = line.word("a value's name", Some)?;
            return self.values.get(name).copied().ok_or_else(|| line.error(format_args!("%{name} is not defined")));
        }
        if let Ok(truth) = line.word("", |word| word.parse::<bool>().ok()) {
            return Ok(self.function.constant(Type::Bool, truth.into()));
        }
        let ty = line.ty().map_err(|_| line.expected("a value, or a type and a number"))?;
        let bits = line.word(&format!("a constant of type {ty}"), |word| constant_bits(ty, word))?;
        Ok(self.function.constant(ty, bits))
    }
}

/// Hexadecimal gives the bits, for any type. An integer may be written signed or unsigned.
fn constant_bits(ty: Type, word: &str) -> Option<u64> {
    let fitting = |bits: u64| (ty.truncate(bits) == bits).then_some(bits);
    if let Some(digits) = word.strip_prefix("0x") {
        return fitting(u64::from_str_radix(digits, 16).ok()?);
    }
    match ty {
        Type::F16 => Some(half::f16::from_f64(word.parse().ok()?).to_bits().into()),
        Type::F32 => Some(word.parse::<f32>().ok()?.to_bits().into()),
        Type::F64 => Some(word.parse::<f64>().ok()?.to_bits()),
        _ if word.starts_with('-') => word.parse().ok().filter(|&n: &i64| ty.signed(n as u64) == n).map(|n| n as u64),
        _ => fitting(word.parse().ok()?),
    }
}
