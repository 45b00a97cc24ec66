//! Turns `OpLine` and `DebugLine` into LLVM's debug locations, and numbers the module's metadata.
//!
//! The rest of the debug instruction sets describes types and variables, which no later stage reads.

use std::fmt::Write;

use rustc_hash::FxHashMap;
use spirv::NonsemanticShaderDebuginfo100Op as DebugOp;
use spirv::Op;

use super::state::Translator;
use super::value::quoted;
use crate::spirv::read::{Function, Id, Instruction, Outline};
use crate::spirv::support::OPENCL_STD;
use crate::spirv::{Result, invalid, unsupported};

/// The start of the names of the sets that have `DebugLine`.
const DEBUG_SETS: &str = "NonSemantic.Shader.DebugInfo.";

/// The nodes that every module with lines has.
const UNIT: u32 = 0;
const NO_FILE: u32 = 1;

#[derive(Default)]
pub struct Lines {
    is_wanted: bool,
    text: String,
    count: u32,
    /// The `OpString` of each `DebugSource`.
    sources: FxHashMap<Id, Id>,
    /// The node for each `OpString` that names a file.
    files: FxHashMap<Id, u32>,
    /// The current function's node, its first file and line, and its node for each file.
    function: u32,
    start: Option<(u32, u32)>,
    scopes: FxHashMap<u32, u32>,
}

impl Lines {
    pub fn new(outline: &Outline) -> Lines {
        let is_wanted = outline.has_lines || outline.instruction_sets.values().any(|set| set.starts_with(DEBUG_SETS));
        Lines { is_wanted, count: NO_FILE + 1, ..Lines::default() }
    }

    /// Adds a node, whose text may name its own number.
    pub fn node(&mut self, text: impl FnOnce(u32) -> String) -> u32 {
        _ = writeln!(self.text, "!{} = {}", self.count, text(self.count));
        self.count += 1;
        self.count - 1
    }

    pub fn first_line<'a>(&self, function: &Function<'a>) -> Option<Instruction<'a>> {
        let mut all = function.blocks.iter().flat_map(|block| &block.instructions);
        function.line.or_else(|| all.find(|inst| inst.op == Op::Line).copied())
    }

    /// The nodes, and the flag without which LLVM drops the lines.
    pub fn finish(mut self) -> (String, Option<String>) {
        if !self.is_wanted {
            return (self.text, None);
        }
        let version = self.node(|_| "!{i32 2, !\"Debug Info Version\", i32 3}".into());
        let fields = format!("language: DW_LANG_OpenCL, file: !{NO_FILE}, emissionKind: LineTablesOnly");
        _ = writeln!(self.text, "!{UNIT} = distinct !DICompileUnit({fields})\n!llvm.dbg.cu = !{{!{UNIT}}}");
        _ = writeln!(self.text, "!{NO_FILE} = !DIFile(filename: \"program.spv\", directory: \".\")");
        (self.text, Some(format!("!llvm.module.flags = !{{!{version}}}\n")))
    }
}

impl Translator<'_> {
    /// Starts a function, and gives what follows its attributes.
    pub fn begin_scope(&mut self, line: Option<Instruction>) -> Result<String> {
        if !self.lines.is_wanted {
            return Ok(String::new());
        }
        let lines = &mut self.lines;
        (lines.function, lines.start, lines.count) = (lines.count, None, lines.count + 1);
        lines.scopes.clear();
        self.no_line();
        line.map(|line| self.line(line)).transpose()?;
        Ok(format!(" !dbg !{}", self.lines.function))
    }

    pub fn end_scope(&mut self, name: &str) {
        let Lines { is_wanted: true, function, start, text, .. } = &mut self.lines else { return };
        let ((file, line), name) = (start.unwrap_or((NO_FILE, 0)), quoted(name));
        let place = format!("scope: !{file}, file: !{file}, line: {line}, scopeLine: {line}");
        let rest = format!("type: !DISubroutineType(types: !{{}}), spFlags: DISPFlagDefinition, unit: !{UNIT}");
        _ = writeln!(text, "!{function} = distinct !DISubprogram(name: {name}, {place}, {rest})");
    }

    /// LLVM wants a location on every call, so it gets line 0.
    pub fn no_line(&mut self) {
        if self.lines.is_wanted {
            self.locate(self.lines.function, 0, 0);
        }
    }

    pub fn line(&mut self, mut inst: Instruction) -> Result<()> {
        let [file, line, column] = inst.words()?;
        self.move_to_line(file, line, column)
    }

    fn move_to_line(&mut self, name: Id, line: u32, column: u32) -> Result<()> {
        let (Some(path), lines) = (self.outline.strings.get(&name), &mut self.lines) else {
            invalid!("%{name} is no string")
        };
        let file = lines.files.get(&name).copied();
        let file =
            file.unwrap_or_else(|| lines.node(|_| format!("!DIFile(filename: {}, directory: \".\")", quoted(path))));
        let (function, first_file) = (lines.function, lines.start.get_or_insert((file, line)).0);
        let scope = lines.scopes.get(&file).copied().or((file == first_file).then_some(function));
        let scope = scope.unwrap_or_else(|| {
            lines.node(|_| format!("!DILexicalBlockFile(scope: !{function}, file: !{file}, discriminator: 0)"))
        });
        lines.files.insert(name, file);
        lines.scopes.insert(file, scope);
        self.locate(scope, line, u16::try_from(column).unwrap_or(0));
        Ok(())
    }

    fn locate(&mut self, scope: u32, line: u32, column: u16) {
        let node = self.lines.node(|_| format!("!DILocation(line: {line}, column: {column}, scope: !{scope})"));
        self.body.suffix = format!(", !dbg !{node}");
    }

    /// Whether an `OpExtInst` computes something.
    pub fn is_semantic(&self, inst: Instruction) -> bool {
        let set = inst.rest.get(2).and_then(|set| self.outline.instruction_sets.get(set));
        set.is_some_and(|set| set.as_bytes() == OPENCL_STD.to_bytes())
    }

    /// Takes an `OpExtInst` of any other set.
    pub fn debug_instruction(&mut self, mut inst: Instruction) -> Result<()> {
        if self.is_semantic(inst) {
            unsupported!("OpenCL.std has no instruction that stands outside a function");
        }
        let [_, id, set, number] = inst.words()?;
        let Some(set) = self.outline.instruction_sets.get(&set) else { invalid!("%{set} is no instruction set") };
        match DebugOp::from_u32(number).filter(|_| set.starts_with(DEBUG_SETS)) {
            Some(DebugOp::DebugSource) => _ = self.lines.sources.insert(id, inst.word()?),
            Some(DebugOp::DebugNoLine) if self.body.is_function => self.no_line(),
            Some(DebugOp::DebugLine) if self.body.is_function => {
                // Some producers name the string itself.
                let file = inst.word().map(|source| self.lines.sources.get(&source).copied().unwrap_or(source))?;
                let [line, _, column] = self.operands(&mut inst)?.map(|number| number.integer().unwrap_or(0) as u32);
                self.move_to_line(file, line, column)?;
            }
            _ => {}
        }
        Ok(())
    }
}
