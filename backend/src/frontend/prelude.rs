//! Shortens the text that clang reads before a source: its predefined macros and the base header.
//!
//! Their 800 definitions cost more than a small kernel does. Where a source can use no name but those that it spells
//! out, the macros and vector types that it cannot reach are left out.

use cruller_llvm::clang::BASE_HEADER;
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::files::PRELUDE;

/// For a larger source, searching it for names costs about what the shorter prelude would save.
const SMALL_SOURCE_BYTES: usize = 32 << 10;

/// `predefined` with the base header in place of its `#include`, or `None` to leave it as it is.
pub fn shortened(predefined: &[u8], source: &[u8]) -> Option<Vec<u8>> {
    if source.len() > SMALL_SOURCE_BYTES {
        return None;
    }
    let (predefined, source) = (str::from_utf8(predefined).ok()?, str::from_utf8(source).ok()?);
    let (before, after) = predefined.split_once(&format!("#include \"{PRELUDE}\"\n"))?;
    if ![source, before, after].into_iter().all(spells_out_its_names) {
        return None;
    }
    let header_start = format!("# 1 \"{PRELUDE}\" 1\n");
    let parts = [before, &header_start, BASE_HEADER, "# 1 \"<command line>\" 2\n", after];
    let lines: Vec<_> = parts.into_iter().flat_map(str::lines).map(|line| (line, optional_name(line))).collect();

    let needed = needed_names(&lines, source);
    let mut text = Vec::with_capacity(predefined.len());
    for (line, name) in lines {
        if name.is_none_or(|name| needed.contains(name)) {
            text.extend(line.as_bytes());
        }
        text.push(b'\n');
    }
    Some(text)
}

/// Whether the text includes no file, and joins no name together from pieces.
fn spells_out_its_names(text: &str) -> bool {
    let splits_a_name = |(at, _): (usize, &str)| {
        text[..at].ends_with(is_name_character)
            && !text[at + 1..].trim_start_matches(['\r', '\n']).starts_with([' ', '\t'])
    };
    !["include", "import", "##", "%:", "??"].iter().any(|sign| text.contains(sign))
        && !text.match_indices("\\\n").chain(text.match_indices("\\\r")).any(splits_a_name)
}

/// What a line defines, if it is a whole definition that only matters where it is named.
fn optional_name(line: &str) -> Option<&str> {
    let name = match line.strip_prefix("#define ") {
        Some(rest) if !rest.ends_with('\\') && !rest.contains("/*") => {
            rest.split([' ', '\t', '(']).next().filter(|name| name.chars().all(is_name_character))
        }
        None if line.starts_with("typedef ") && line.contains("ext_vector_type") => names(line).nth(2),
        _ => None,
    };
    // clang itself looks for the macros of extensions and features.
    name.filter(|name| !name.starts_with("cl") && !name.starts_with("__opencl"))
}

fn needed_names<'a>(lines: &[(&'a str, Option<&'a str>)], source: &'a str) -> FxHashSet<&'a str> {
    let (mut definitions, mut unread) = (FxHashMap::<_, SmallVec<[_; 1]>>::default(), vec![source]);
    definitions.reserve(lines.len());
    for &(line, name) in lines {
        match name {
            Some(name) => definitions.entry(name).or_default().push(line),
            None if line.trim_start().starts_with(['/', '*']) => {}
            None => unread.push(line),
        }
    }
    let mut needed = FxHashSet::default();
    while let Some(text) = unread.pop() {
        for name in names(text) {
            if let Some(lines) = definitions.remove(name) {
                needed.insert(name);
                unread.extend(lines);
            }
        }
    }
    needed
}

fn names(text: &str) -> impl Iterator<Item = &str> {
    text.split(|character| !is_name_character(character)).filter(|name| !name.is_empty())
}

fn is_name_character(character: char) -> bool {
    character.is_ascii_alphanumeric() || character == '_'
}
