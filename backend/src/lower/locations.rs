//! Turns LLVM's line tables into `Loc`s, and gathers the tables that those index.

use cruller_llvm::ir;
use rustc_hash::FxHashMap;

use crate::diagnostics::source_name;
use crate::gen_ir::Loc;
use crate::unit::source::{File, InlinedCall, Source};

#[derive(Default)]
pub struct Locations<'m> {
    pub source: Source,
    files: FxHashMap<ir::File<'m>, u32>,
    /// By the place of the call. Copies of one call share an entry.
    calls: FxHashMap<ir::Location<'m>, u32>,
}

impl<'m> Locations<'m> {
    pub fn of_function(&mut self, function: ir::Value<'m>) -> Option<Loc> {
        let (file, line) = function.definition().filter(|&(_, line)| line != 0)?;
        Some(Loc { file: self.file(file), line, ..Loc::default() })
    }

    pub fn of_instruction(&mut self, inst: ir::Value<'m>) -> Option<Loc> {
        self.loc(inst.location().filter(|location| location.line() != 0)?)
    }

    fn loc(&mut self, location: ir::Location<'m>) -> Option<Loc> {
        let call = location.inlined_at().map_or(0, |at| self.call(location, at));
        Some(Loc { file: self.file(location.file()?), line: location.line(), column: location.column(), call })
    }

    fn call(&mut self, inside: ir::Location<'m>, at: ir::Location<'m>) -> u32 {
        if let Some(&known) = self.calls.get(&at) {
            return known;
        }
        let callee = source_name(&inside.function_name().unwrap_or_default()).to_owned();
        // clang makes each kernel a call of its body, which is no call in the source.
        let is_kernels_body = at.inlined_at().is_none() && at.function_name().is_some_and(|name| name == callee);
        let mut number = 0;
        if let Some(at) = self.loc(at).filter(|_| !is_kernels_body) {
            self.source.calls.push(InlinedCall { callee, at });
            number = self.source.calls.len() as u32;
        }
        self.calls.insert(at, number);
        number
    }

    fn file(&mut self, file: ir::File<'m>) -> u32 {
        *self.files.entry(file).or_insert_with(|| {
            let (files, name, text) = (&mut self.source.files, file.name(), file.text());
            let index = files.iter().position(|known| known.name == name && known.text == text).unwrap_or_else(|| {
                files.push(File { name: name.into_owned(), text: text.into_owned() });
                files.len() - 1
            });
            index as u32
        })
    }
}
