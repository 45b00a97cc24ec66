//! What a Unit knows of its source: files, their text, and the calls that were inlined.

use serde::{Deserialize, Serialize};

use crate::gen_ir::Loc;

/// The tables that a `Loc` indexes.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Source {
    pub files: Vec<File>,
    /// A call's own place names only calls before it.
    pub calls: Vec<InlinedCall>,
    /// Whether `-g` has asked for line tables.
    pub is_debugged: bool,
    /// Where debuggers find each file. A target fills this in when it loads such a program.
    #[serde(skip)]
    pub paths: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct File {
    pub name: String,
    /// Empty unless the file was compiled to be instrumented or debugged.
    pub text: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct InlinedCall {
    pub callee: String,
    pub at: Loc,
}

impl Source {
    pub fn file_name(&self, loc: Loc) -> &str {
        self.files.get(loc.file as usize).map_or("", |file| &file.name)
    }

    /// The text of the line, without its end.
    pub fn line(&self, loc: Loc) -> Option<&str> {
        self.files.get(loc.file as usize)?.text.lines().nth(loc.line.checked_sub(1)? as usize)
    }

    /// The inlined calls that lead to a place, innermost first.
    pub fn calls_to(&self, loc: Loc) -> impl Iterator<Item = &InlinedCall> {
        let call = |loc: Loc| self.calls.get(loc.call.checked_sub(1)? as usize);
        std::iter::successors(call(loc), move |inner| call(inner.at)).take(self.calls.len())
    }

    /// All calls that lead to a place, innermost first, each with its callee. `real` are those that were not inlined.
    pub fn chain<'a>(&'a self, loc: Loc, real: &'a [(Loc, String)]) -> Vec<(Loc, &'a str)> {
        let inlined = |loc| self.calls_to(loc).map(|call| (call.at, &call.callee[..]));
        let outer = real.iter().flat_map(|(at, callee)| [(*at, &callee[..])].into_iter().chain(inlined(*at)));
        inlined(loc).chain(outer).collect()
    }
}
