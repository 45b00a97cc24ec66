//! A kernel's source with the figures of each line, as both the text and the page show it.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use cruller_backend::gen_ir::Loc;
use cruller_backend::records::profile::Figures;
use cruller_backend::unit::source::Source;

use super::Sampled;
use crate::findings;

pub const COLUMNS: [&str; 6] = ["time", "in calls", "lanes", "gathers", "scatters", "line"];
/// How many lines are shown on each side of those that have run.
const CONTEXT: u32 = 3;

pub struct Listing {
    pub kernel: String,
    /// How it ran, with a sentence for each variant.
    pub notes: Vec<String>,
    /// The kernel's own comes first.
    pub files: Vec<File>,
}

pub struct File {
    pub name: String,
    /// Runs of consecutive lines.
    pub passages: Vec<Vec<Line>>,
}

pub struct Line {
    /// Under `COLUMNS`.
    pub cells: [String; 6],
    /// The shares of the kernel's time that it takes itself, and in its calls.
    pub own: f64,
    pub in_calls: f64,
    pub text: String,
}

/// All variants of a kernel, from every program that has its source.
struct Kernel<'a> {
    name: &'a str,
    source: &'a Arc<Source>,
    lines: BTreeMap<Loc, Figures>,
    /// The nanoseconds, runs and samples of each variant.
    variants: BTreeMap<&'a str, [u64; 3]>,
    own_file: u32,
}

impl Listing {
    /// Those of the kernels that have run, the slowest first.
    pub fn all(sampled: &[Sampled]) -> Vec<Listing> {
        let mut kernels: Vec<Kernel> = Vec::new();
        for variant in sampled.iter().filter(|variant| variant.totals.lock().samples > 0) {
            let (name, source) = (&*variant.kernel, &variant.source);
            let is_same = |known: &Kernel| known.name == name && known.source.files == source.files;
            let index = kernels.iter().position(is_same).unwrap_or_else(|| {
                kernels.push(Kernel { name, source, lines: BTreeMap::new(), variants: BTreeMap::new(), own_file: 0 });
                kernels.len() - 1
            });
            kernels[index].add(variant);
        }
        kernels.sort_by_key(|kernel| std::cmp::Reverse(kernel.nanoseconds()));
        kernels.iter().map(Kernel::listing).collect()
    }
}

impl<'a> Kernel<'a> {
    fn add(&mut self, variant: &'a Sampled) {
        let totals = variant.totals.lock().clone();
        let sums = self.variants.entry(&variant.variant).or_default();
        *sums = [sums[0] + totals.nanoseconds, sums[1] + totals.runs, sums[2] + totals.samples];
        for (loc, figures) in totals.decode(&variant.table, variant.width).into_iter().filter(|(loc, _)| loc.line > 0) {
            *self.lines.entry(loc.whole_line()).or_default() += figures;
            let mut callers = BTreeSet::from_iter(variant.source.calls_to(loc).map(|call| call.at.whole_line()));
            callers.remove(&loc.whole_line());
            for caller in callers {
                let in_calls = figures.own + figures.in_calls;
                *self.lines.entry(caller).or_default() += Figures { in_calls, ..Figures::default() };
            }
        }
        // The kernel's blocks are the last in its table.
        if let Some(work) = variant.table.blocks().flat_map(|(_, _, work)| work).last() {
            self.own_file = variant.source.calls_to(work.loc).last().map_or(work.loc, |call| call.at).file;
        }
    }

    fn nanoseconds(&self) -> u64 {
        self.variants.values().map(|sums| sums[0]).sum()
    }

    fn listing(&self) -> Listing {
        let whole = self.nanoseconds().max(1) as f64;
        let note = |(variant, &[nanoseconds, runs, samples]): (&&str, &[u64; 3])| {
            let share = percent(nanoseconds as f64 / whole, 0);
            let share = if self.variants.len() > 1 { format!("{share} of the time: ") } else { String::new() };
            format!("{share}{variant}; {samples} of {runs} sampled")
        };
        let mut notes = Vec::from_iter(self.variants.iter().map(note));
        let mut files = Vec::from_iter(BTreeSet::from_iter(self.lines.keys().map(|loc| loc.file)));
        files.sort_by_key(|&file| file != self.own_file);
        let has_no_text = |&file: &u32| self.source.files.get(file as usize).is_none_or(|file| file.text.is_empty());
        if files.is_empty() {
            notes.push("it has no source lines".into());
        } else if files.iter().any(has_no_text) {
            notes.push("the source's text is missing: a binary has it only if it was built with -g".into());
        }
        if findings::setting().is_ok_and(|checks| checks.any()) {
            notes.push("checks are on, and the figures include their work".into());
        }
        Listing {
            kernel: self.name.into(),
            notes,
            files: files.into_iter().map(|file| self.file(file, whole)).collect(),
        }
    }

    fn file(&self, file: u32, whole: f64) -> File {
        let at = |line| Loc { file, line, ..Loc::default() };
        let texts = Vec::from_iter(self.source.files.get(file as usize).into_iter().flat_map(|file| file.text.lines()));
        let with_context = |line: u32| {
            let context = line.saturating_sub(CONTEXT).max(1)..=line.saturating_add(CONTEXT).min(texts.len() as u32);
            context.chain([line])
        };
        let run = self.lines.range(at(0)..=at(u32::MAX)).map(|(loc, _)| loc.line);
        let shown = Vec::from_iter(BTreeSet::from_iter(run.flat_map(with_context)));
        let line = |&number: &u32| {
            let figures = self.lines.get(&at(number)).copied().unwrap_or_default();
            let (own, in_calls, has_run) = (figures.own / whole, figures.in_calls / whole, figures.lanes > 0.0);
            let cell = |is_shown: bool, text: String| if is_shown { text } else { String::new() };
            let count = |count: f64| cell(count > 0.0, format!("{count:.0}"));
            let cells = [
                cell(has_run, percent(own, 1)),
                cell(in_calls > 0.0, percent(in_calls, 1)),
                cell(has_run, percent(figures.active_lanes / figures.lanes, 0)),
                count(figures.gathers),
                count(figures.scatters),
                number.to_string(),
            ];
            Line { cells, own, in_calls, text: printable(texts.get((number as usize).wrapping_sub(1)).unwrap_or(&"")) }
        };
        let passages = shown.chunk_by(|a, b| b - a == 1).map(|passage| passage.iter().map(line).collect());
        File { name: printable(self.source.file_name(at(0))), passages: passages.collect() }
    }
}

fn percent(share: f64, decimals: usize) -> String {
    format!("{:.decimals$}%", 100.0 * share)
}

/// A control character in a comment must not steer the terminal.
fn printable(text: &str) -> String {
    text.trim_end().replace(|letter: char| letter.is_control() && letter != '\t', "\u{fffd}")
}
