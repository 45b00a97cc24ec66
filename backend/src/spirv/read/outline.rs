//! Sorts a module's instructions into declarations, annotations by id, and functions of blocks.

use std::collections::BTreeMap;

use rustc_hash::{FxHashMap, FxHashSet};
use spirv::{Decoration, Op};

use super::{Id, Instruction, Words};
use crate::spirv::{Result, invalid};

#[derive(Default)]
pub struct Outline<'a> {
    pub bound: Id,
    pub capabilities: Vec<u32>,
    pub extensions: Vec<String>,
    pub instruction_sets: BTreeMap<Id, String>,
    /// The addressing model and the memory model.
    pub models: Option<[u32; 2]>,
    pub entry_points: Vec<EntryPoint>,
    /// For each function, its `OpExecutionMode`s from the mode on.
    pub modes: FxHashMap<Id, Vec<Instruction<'a>>>,
    pub names: FxHashMap<Id, String>,
    pub strings: FxHashMap<Id, String>,
    /// Types, constants and variables, in order.
    pub globals: Vec<Instruction<'a>>,
    pub functions: BTreeMap<Id, Function<'a>>,
    pub has_lines: bool,
    decorations: FxHashMap<(Id, u32), Vec<Instruction<'a>>>,
    groups: FxHashMap<Id, Vec<Id>>,
}

pub struct EntryPoint {
    pub model: u32,
    pub function: Id,
    pub name: String,
}

#[derive(Default)]
pub struct Function<'a> {
    pub id: Id,
    pub ty: Id,
    /// The `OpLine` that stands before it.
    pub line: Option<Instruction<'a>>,
    pub parameters: Vec<Id>,
    /// None in an import.
    pub blocks: Vec<Block<'a>>,
    pub callees: Vec<Id>,
}

pub struct Block<'a> {
    pub label: Id,
    pub instructions: Vec<Instruction<'a>>,
}

impl<'a> Outline<'a> {
    pub fn new(words: &'a Words) -> Result<Self> {
        let mut outline = Outline { bound: words.bound, ..Outline::default() };
        outline.has_lines = words.instructions().any(|instruction| instruction.op == Op::Line);
        let (mut instructions, mut line) = (words.instructions(), None);
        while let Some(mut instruction) = instructions.next() {
            if instruction.op == Op::Function {
                let [_, id, _, ty] = instruction.words()?;
                let function = Function { id, ty, line, ..Function::default() }.with_body(&mut instructions)?;
                if outline.functions.insert(id, function).is_some() {
                    invalid!("the SPIR-V module defines %{id} twice");
                }
            } else {
                outline.declare(instruction)?;
            }
            line = Some(instruction).filter(|instruction| instruction.op == Op::Line);
        }
        outline.check_whole()?;
        Ok(outline)
    }

    fn declare(&mut self, mut inst: Instruction<'a>) -> Result<()> {
        use Op::*;
        match inst.op {
            Capability => self.capabilities.push(inst.word()?),
            Extension => self.extensions.push(inst.string()?),
            ExtInstImport => _ = self.instruction_sets.insert(inst.word()?, inst.string()?),
            MemoryModel => self.models = Some(inst.words()?),
            EntryPoint => {
                let [model, function] = inst.words()?;
                self.entry_points.push(self::EntryPoint { model, function, name: inst.string()? });
            }
            ExecutionMode | ExecutionModeId => self.modes.entry(inst.word()?).or_default().push(inst),
            Name => _ = self.names.insert(inst.word()?, inst.string()?),
            String => _ = self.strings.insert(inst.word()?, inst.string()?),
            Decorate | DecorateId => self.decorations.entry(inst.words()?.into()).or_default().push(inst),
            GroupDecorate => {
                let group = inst.word()?;
                inst.rest.iter().for_each(|&target| self.groups.entry(target).or_default().push(group));
            }
            Nop
            | Source
            | SourceContinued
            | SourceExtension
            | MemberName
            | ModuleProcessed
            | Line
            | NoLine
            | DecorationGroup
            | MemberDecorate
            | GroupMemberDecorate
            | DecorateString
            | MemberDecorateString
            | AliasDomainDeclINTEL
            | AliasScopeDeclINTEL
            | AliasScopeListDeclINTEL => {}
            _ => self.globals.push(inst),
        }
        Ok(())
    }

    /// Finds a module that was cut between two instructions.
    fn check_whole(&self) -> Result<()> {
        if self.models.is_none() {
            invalid!("the SPIR-V module is truncated or damaged: it has no OpMemoryModel");
        }
        let callees = self.functions.values().flat_map(|function| function.callees.iter().copied());
        let mut wanted = self.entry_points.iter().map(|entry| entry.function).chain(callees);
        if let Some(id) = wanted.find(|id| !self.functions.contains_key(id)) {
            invalid!("the SPIR-V module is truncated or damaged: it lacks the function %{id}");
        }
        let variables = self.globals.iter().filter(|inst| matches!(inst.op, Op::Variable | Op::UntypedVariableKHR));
        let variables = FxHashSet::from_iter(variables.filter_map(|variable| variable.rest.get(1)));
        let linked = self.decorations.keys().filter(|key| key.1 == Decoration::LinkageAttributes as u32);
        let lost = linked.map(|key| key.0).filter(|id| !self.functions.contains_key(id) && !variables.contains(id));
        let groups = FxHashSet::from_iter(self.groups.values().flatten());
        if let Some(id) = lost.filter(|id| !groups.contains(id)).min() {
            invalid!("the SPIR-V module is truncated or damaged: it lacks %{id}, which has a linkage name");
        }
        if self.entry_points.is_empty() && !self.capabilities.contains(&(spirv::Capability::Linkage as u32)) {
            invalid!("the SPIR-V module is truncated or damaged: it has neither an entry point nor linkage");
        }
        Ok(())
    }

    /// The operands of each decoration of this kind that the id has.
    pub fn decorations(&self, id: Id, kind: Decoration) -> impl Iterator<Item = Instruction<'a>> {
        let owners = [id].into_iter().chain(self.groups.get(&id).into_iter().flatten().copied());
        owners.filter_map(move |owner| self.decorations.get(&(owner, kind as u32))).flatten().copied()
    }

    pub fn decoration(&self, id: Id, kind: Decoration) -> Option<Instruction<'a>> {
        self.decorations(id, kind).next()
    }

    pub fn has(&self, id: Id, kind: Decoration) -> bool {
        self.decoration(id, kind).is_some()
    }

    /// The functions that these can reach, with themselves.
    pub fn reachable(&self, roots: impl IntoIterator<Item = Id>) -> FxHashSet<Id> {
        let (mut found, mut work) = (FxHashSet::default(), Vec::from_iter(roots));
        while let Some(id) = work.pop() {
            if found.insert(id) {
                work.extend(&self.functions[&id].callees);
            }
        }
        found
    }

    /// The size in bytes of each specialisation constant, by `SpecId`.
    pub fn constant_sizes(&self) -> Result<BTreeMap<u32, usize>> {
        let (mut types, mut constants) = (FxHashMap::default(), BTreeMap::new());
        for mut inst in self.globals.iter().copied() {
            match inst.op {
                Op::TypeBool => _ = types.insert(inst.word()?, 1),
                Op::TypeInt | Op::TypeFloat => _ = types.insert(inst.word()?, inst.word()?.div_ceil(8) as usize),
                Op::SpecConstant | Op::SpecConstantTrue | Op::SpecConstantFalse => {
                    let [ty, id] = inst.words()?;
                    let size = types.get(&ty).filter(|&&size| size <= size_of::<u64>());
                    if let Some((mut decoration, &size)) = self.decoration(id, Decoration::SpecId).zip(size) {
                        constants.insert(decoration.word()?, size);
                    }
                }
                _ => {}
            }
        }
        Ok(constants)
    }
}

impl<'a> Function<'a> {
    fn with_body(mut self, instructions: impl Iterator<Item = Instruction<'a>>) -> Result<Self> {
        for instruction in instructions {
            let mut operands = instruction;
            match (instruction.op, self.blocks.last_mut()) {
                (Op::FunctionEnd, _) => return Ok(self),
                (Op::Label, _) => self.blocks.push(Block { label: operands.word()?, instructions: Vec::new() }),
                (Op::FunctionParameter, None) => self.parameters.push(operands.words::<2>()?[1]),
                (Op::Line | Op::NoLine | Op::Nop | Op::ExtInst, None) => {}
                (op, None) => invalid!("the SPIR-V function %{} has an Op{op:?} outside its blocks", self.id),
                (op, Some(block)) => {
                    block.instructions.push(instruction);
                    if op == Op::FunctionCall {
                        self.callees.push(operands.words::<3>()?[2]);
                    }
                }
            }
        }
        invalid!("the SPIR-V module is truncated: it ends inside the function %{}", self.id)
    }
}
