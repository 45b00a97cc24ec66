//! Line tables, from which debuggers and profilers know the source of each instruction.

use std::cell::RefCell;
use std::ptr::null_mut;

use inkwell::debug_info::DWARFSourceLanguage;
use inkwell::llvm_sys::core::LLVMSetCurrentDebugLocation2;
use inkwell::llvm_sys::debuginfo::*;
use inkwell::llvm_sys::prelude::*;
use inkwell::module::{FlagBehavior, Module};
use rustc_hash::FxHashMap;

use super::{Builder, V};
use crate::gen_ir::Loc;
use crate::unit::source::Source;

/// A function that has lines, and the place of its first.
#[derive(Clone, Copy)]
pub struct Scope(LLVMMetadataRef, pub Loc);

/// Dropping it completes the module's tables.
///
/// **Invariant:** all its handles are of `b`'s module.
pub struct Lines<'a> {
    b: &'a Builder<'a>,
    source: &'a Source,
    tables: inkwell::debug_info::DebugInfoBuilder<'a>,
    files: Vec<LLVMMetadataRef>,
    /// The inlined functions by name and file, and each function's part in another file.
    inlined: RefCell<FxHashMap<(String, u32), LLVMMetadataRef>>,
    parts: RefCell<FxHashMap<(LLVMMetadataRef, u32), LLVMMetadataRef>>,
}

impl<'a> Lines<'a> {
    /// `None` unless the source's files have paths.
    pub fn new<'context: 'a>(module: &Module<'context>, b: &'a Builder<'a>, source: &'a Source) -> Option<Lines<'a>> {
        let (language, kind) = (DWARFSourceLanguage::C99, inkwell::debug_info::DWARFEmissionKind::Full);
        let first = source.paths.first()?;
        let (tables, _) = module.create_debug_info_builder(
            true, language, first, "", "Cruller", true, "", 0, "", kind, 0, false, false, "", "",
        );
        for (name, version) in [("Debug Info Version", 3), ("Dwarf Version", 4)] {
            let version = module.get_context().i32_type().const_int(version, false);
            module.add_basic_value_flag(name, FlagBehavior::Warning, version);
        }
        let files = source.paths.iter().map(|path| tables.create_file(path, "").as_mut_ptr()).collect();
        Some(Lines { b, source, tables, files, inlined: RefCell::default(), parts: RefCell::default() })
    }

    /// Gives a function lines, if any of these places in it is known.
    pub fn describe(&self, function: V, name: &str, places: impl Iterator<Item = Loc>) -> Option<Scope> {
        let outermost = |loc: Loc| self.source.calls_to(loc).last().map_or(loc, |call| call.at);
        let first = places.filter(|&loc| self.knows(loc)).map(outermost).min().filter(|&loc| self.knows(loc))?;
        let scope = self.subprogram(name, first);
        // SAFETY: the function and the node are live.
        unsafe { LLVMSetSubprogram(function.0, scope) };
        Some(Scope(scope, first))
    }

    pub fn knows(&self, loc: Loc) -> bool {
        loc.line > 0 && (loc.file as usize) < self.files.len()
    }

    /// Puts what the builder writes from now on at a place that it `knows`, or in a function with no lines.
    pub fn set(&self, place: Option<(Scope, Loc)>) {
        let location = place.map_or(null_mut(), |(scope, loc)| self.location(scope, loc));
        // SAFETY: the builder is live, and the node live or null.
        unsafe { LLVMSetCurrentDebugLocation2(self.b.raw, location) }
    }

    fn location(&self, Scope(function, _): Scope, loc: Loc) -> LLVMMetadataRef {
        let calls = Vec::from_iter(self.source.calls_to(loc).take_while(|call| self.knows(call.at)));
        let (mut scope, mut caller) = (function, null_mut());
        for (index, call) in calls.iter().enumerate().rev() {
            caller = self.place(scope, call.at, caller);
            let file = index.checked_sub(1).map_or(loc, |inner| calls[inner].at).file;
            let describe = || self.subprogram(&call.callee, Loc { file, ..Loc::default() });
            scope = *self.inlined.borrow_mut().entry((call.callee.clone(), file)).or_insert_with(describe);
        }
        self.place(scope, loc, caller)
    }

    fn place(&self, function: LLVMMetadataRef, loc: Loc, inlined_at: LLVMMetadataRef) -> LLVMMetadataRef {
        let file = self.files[loc.file as usize];
        // SAFETY: the handles are live, but for `inlined_at`, which may be null.
        unsafe {
            let part = || LLVMDIBuilderCreateLexicalBlockFile(self.tables.as_mut_ptr(), function, file, 0);
            let scope = *self.parts.borrow_mut().entry((function, loc.file)).or_insert_with(part);
            LLVMDIBuilderCreateDebugLocation(self.b.context.0, loc.line, loc.column, scope, inlined_at)
        }
    }

    fn subprogram(&self, name: &str, Loc { file, line, .. }: Loc) -> LLVMMetadataRef {
        let (tables, file, text) = (self.tables.as_mut_ptr(), self.files[file as usize], name.as_ptr().cast());
        // SAFETY: the handles are live, and the name has this length.
        unsafe {
            let ty = LLVMDIBuilderCreateSubroutineType(tables, file, null_mut(), 0, 0);
            LLVMDIBuilderCreateFunction(tables, file, text, name.len(), text, 0, file, line, ty, 0, 1, line, 0, 1)
        }
    }
}
