//! The settings for looking into the compiler: what to show on standard error, and which passes to leave out.

use std::fmt::Display;
use std::io::Write;

use inkwell::module::Module;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Dump {
    /// LLVM IR, once optimised.
    pub llvm: bool,
    pub gen_ir: bool,
    /// The target's assembly.
    pub asm: bool,
    /// Each CPU variant that is compiled, and the outcome of each trial.
    pub variants: bool,
    /// How long each pass takes.
    pub times: bool,
    /// All that is named, passes among it.
    shown: Vec<String>,
    pub(crate) skipped: Vec<String>,
}

impl Dump {
    /// Reads `CRULLER_DUMP` and `CRULLER_SKIP`.
    pub fn from_env() -> Dump {
        let [shown, skipped] = ["CRULLER_DUMP", "CRULLER_SKIP"].map(|name| std::env::var(name).unwrap_or_default());
        Dump::of(&shown, &skipped)
    }

    /// Takes two lists with commas between their words.
    pub fn of(shown: &str, skipped: &str) -> Dump {
        let words =
            |list: &str| list.split(',').map(str::trim).filter(|word| !word.is_empty()).map(String::from).collect();
        let [shown, skipped]: [Vec<String>; 2] = [shown, skipped].map(words);
        let [llvm, gen_ir, asm, variants, times] =
            ["llvm", "gen", "asm", "variants", "times"].map(|stage| shown.iter().any(|word| word == stage));
        Dump { llvm, gen_ir, asm, variants, times, shown, skipped }
    }

    /// Whether anything is set, so that the disk cache must be bypassed.
    pub fn any(&self) -> bool {
        *self != Dump::default()
    }

    pub(crate) fn shows(&self, pass: &str) -> bool {
        self.shown.iter().any(|word| word == pass)
    }

    pub(crate) fn skips(&self, pass: &str) -> bool {
        self.skipped.iter().any(|word| word == pass)
    }

    pub(crate) fn show(title: &str, text: impl Display) {
        Dump::line(format_args!("---- {title} ----\n{text}"));
    }

    /// Writes a comment in one piece, so that builds on other threads do not cut into it.
    pub(crate) fn line(text: impl Display) {
        // The standard library locks standard error.
        let _section = cruller_sync::fork::Section::enter();
        // A closed standard error is no reason to fail a build.
        let _ = std::io::stderr().write_all(format!("; {text}\n").as_bytes());
    }
}

/// The module as text, without the line tables.
pub fn llvm_text(module: &Module) -> String {
    let module = module.clone();
    module.strip_debug_info();
    module.to_string()
}
