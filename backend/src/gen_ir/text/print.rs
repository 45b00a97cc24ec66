//! Prints Gen IR as text, which `docs/gen-ir.md` describes.
//!
//! `{}` numbers values in the order of their definitions, so that equal code gives equal text. `{:#}` shows each
//! value's own index. Code that fails verification prints too.

use std::fmt::{self, Display, Formatter};

use rustc_hash::FxHashMap;

use crate::gen_ir::{Edge, Function, Inst, Loc, Terminator, Type, Value};

/// The text of the parts of one function.
pub(crate) struct Printer<'a> {
    function: &'a Function,
    numbers: FxHashMap<Value, usize>,
}

impl<'a> Printer<'a> {
    pub fn new(function: &'a Function, renumber: bool) -> Self {
        let blocks = function.blocks.iter();
        let defined = blocks.flat_map(|block| block.params.iter().chain(block.insts.iter().flat_map(|i| &i.results)));
        let numbers = defined.enumerate().map(|(n, &value)| (value, if renumber { n } else { value.index() }));
        Printer { function, numbers: numbers.collect() }
    }

    /// Numbers the values in the order of their first appearance.
    pub fn numbering(function: &'a Function, values: impl Iterator<Item = Value>) -> Self {
        let mut numbers = FxHashMap::default();
        for value in values {
            let next = numbers.len();
            numbers.entry(value).or_insert(next);
        }
        Printer { function, numbers }
    }

    pub fn value(&self, value: Value) -> String {
        let exists = value.index() < self.function.value_count();
        match (exists.then(|| self.function.bits(value)).flatten(), self.numbers.get(&value)) {
            (Some(bits), _) => constant(self.function.ty(value), bits),
            (None, Some(number)) => format!("%{number}"),
            (None, None) => format!("%undefined{}", value.0),
        }
    }

    pub fn inst(&self, inst: &Inst) -> String {
        let results = affixed("", self.definitions(&inst.results), " = ");
        format!("{results}{}{}", inst.op, affixed(" ", self.values(&inst.args), ""))
    }

    pub fn terminator(&self, terminator: &Terminator) -> String {
        let edge = |edge: &Edge| format!("b{}{}", edge.to.0, affixed("(", self.values(&edge.args), ")"));
        match terminator {
            Terminator::Jump(to) => format!("jump {}", edge(to)),
            Terminator::Branch(on, [yes, no]) => format!("branch {}, {}, {}", self.value(*on), edge(yes), edge(no)),
            Terminator::Return(values) => format!("return{}", affixed(" ", self.values(values), "")),
        }
    }

    fn values(&self, values: &[Value]) -> String {
        list(values.iter().map(|&value| self.value(value)))
    }

    fn definitions(&self, values: &[Value]) -> String {
        list(values.iter().map(|&value| match value.index() < self.function.value_count() {
            true if self.function.is_exact(value) => {
                format!("{}: {} exact", self.value(value), self.function.ty(value))
            }
            true => format!("{}: {}", self.value(value), self.function.ty(value)),
            false => self.value(value),
        }))
    }
}

impl Display for Function {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let printer = Printer::new(self, !f.alternate());
        writeln!(f, "function {}{} {{", name(&self.name), affixed(" -> ", list(&self.returns), ""))?;
        for (index, slot) in self.slots.iter().enumerate() {
            writeln!(f, "    private[{index}] {} x {}, align {}", slot.count, slot.element, slot.align)?;
        }
        for (index, block) in self.blocks.iter().enumerate() {
            let rare = if block.rare { " rare" } else { "" };
            writeln!(f, "b{index}{}:{rare}", affixed("(", printer.definitions(&block.params), ")"))?;
            for inst in &block.insts {
                writeln!(f, "    {}{}", printer.inst(inst), location(inst.loc))?;
            }
            writeln!(f, "    {}{}", printer.terminator(&block.terminator), location(block.loc))?;
        }
        writeln!(f, "}}")
    }
}

/// A number in the shortest form that reads back as the same bits. A NaN is shown as its bits.
fn constant(ty: Type, bits: u64) -> String {
    let number = match ty {
        Type::Bool => return (bits != 0).to_string(),
        Type::F16 => format!("{:?}", half::f16::from_bits(bits as u16).to_f32()),
        Type::F32 => format!("{:?}", f32::from_bits(bits as u32)),
        Type::F64 => format!("{:?}", f64::from_bits(bits)),
        _ => ty.signed(bits).to_string(),
    };
    if number == "NaN" { format!("{ty} {bits:#x}") } else { format!("{ty} {number}") }
}

fn location(loc: Loc) -> String {
    match loc {
        Loc { file: 0, line: 0, .. } => String::new(),
        Loc { file: 0, line, .. } => format!("  @{line}"),
        Loc { file, line, .. } => format!("  @{file}:{line}"),
    }
}

/// A function's name as one word: `_` stands for each character that a word cannot hold.
fn name(name: &str) -> String {
    if name.is_empty() { "_".into() } else { name.replace(|c| !super::parse::is_word_char(c), "_") }
}

pub fn list(items: impl IntoIterator<Item: Display>) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(", ")
}

/// Nothing, for an empty text.
pub fn affixed(before: &str, text: String, after: &str) -> String {
    if text.is_empty() { text } else { format!("{before}{text}{after}") }
}
