//! A finding as a person reads it.

use std::fmt::Write;

use cruller_backend::gen_ir::Loc;
use cruller_backend::records::findings::{Finding, Side};
use cruller_backend::unit::source::Source;

/// Of a longer line, only this many characters around the column are shown.
const SHOWN_CHARACTERS: usize = 160;

pub fn describe(source: &Source, kernel: &str, finding: &Finding) -> String {
    let Finding { check, message, count, side, other, .. } = finding;
    let elsewhere = other.as_ref().filter(|other| other.loc.line > 0);
    let elsewhere = elsewhere.map(|other| format!(" at {}", place(source, other.loc))).unwrap_or_default();
    let mut text = format!("cruller: {check}: {}: {}{elsewhere}\n", place(source, side.loc), printable(message));
    for side in [side].into_iter().chain(other) {
        let calls = source.chain(side.loc, &side.calls);
        let function = |depth: usize| {
            printable(&calls.get(depth).map_or(format!("kernel '{kernel}'"), |(_, name)| format!("'{name}'")))
        };
        let _ = writeln!(text, "  {}{} in {}:", side.action, by(side), function(0));
        text += &excerpt(source, side.loc);
        for (depth, &(loc, _)) in (1..).zip(&calls) {
            let _ = writeln!(text, "  called at {} in {}:", place(source, loc), function(depth));
            text += &excerpt(source, loc);
        }
    }
    let times = if *count == 1 { "1 time".to_owned() } else { format!("{count} times") };
    text + &format!("  {times} in this launch\n")
}

/// With no control character that a terminal would obey.
pub fn printable(text: &str) -> String {
    text.replace(|letter: char| letter.is_control() && letter != '\t', "\u{fffd}")
}

fn place(source: &Source, loc: Loc) -> String {
    let name = Some(source.file_name(loc)).filter(|name| !name.is_empty() && loc.line > 0);
    format!("{}:{}:{}", printable(name.unwrap_or("<unknown>")), loc.line, loc.column)
}

fn by(side: &Side) -> String {
    let list = |ids: &[u64]| {
        let text = Vec::from_iter(ids.iter().map(u64::to_string)).join(", ");
        if ids.len() == 1 { text } else { format!("({text})") }
    };
    match (&side.global_id, &side.local_id, &side.group_id) {
        (Some(global), Some(local), Some(group)) => {
            format!(" by work-item {} (local id {}, group {})", list(global), list(local), list(group))
        }
        (.., Some(group)) => format!(" by another work-item of group {}", list(group)),
        _ => " by another work-item".to_owned(),
    }
}

/// The line, with a mark under the column. Nothing if the program came without its text.
fn excerpt(source: &Source, loc: Loc) -> String {
    let Some(line) = source.line(loc) else { return String::new() };
    let (before, after) = line.split_at(line.floor_char_boundary((loc.column as usize).saturating_sub(1)));
    let skipped = before.chars().count().saturating_sub(SHOWN_CHARACTERS / 2);
    let before = String::from_iter(before.chars().skip(skipped));
    let shown = String::from_iter(before.chars().chain(after.chars()).take(SHOWN_CHARACTERS));
    let indent = before.replace(|letter| letter != '\t', " ");
    format!("  {:>5} | {}\n        | {indent}^\n", loc.line, printable(&shown))
}
