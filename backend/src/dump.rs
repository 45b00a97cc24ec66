//! Which of the compiler's stages to show on standard error.

use std::fmt::Display;
use std::io::Write;

use inkwell::module::Module;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Dump {
    /// LLVM IR, once optimised.
    pub llvm: bool,
    pub gen_ir: bool,
    /// The target's assembly.
    pub asm: bool,
}

impl Dump {
    /// Reads `CRULLER_DUMP`, a list of `llvm`, `gen` and `asm` with commas between.
    pub fn from_env() -> Dump {
        let list = std::env::var("CRULLER_DUMP").unwrap_or_default();
        let has = |stage| list.split(',').any(|word| word.trim() == stage);
        Dump { llvm: has("llvm"), gen_ir: has("gen"), asm: has("asm") }
    }

    pub fn any(self) -> bool {
        self != Dump::default()
    }

    /// Writes one stage in one piece, so that builds on other threads do not cut into it.
    pub fn show(title: &str, text: impl Display) {
        // The standard library locks standard error.
        let _section = cruller_sync::fork::Section::enter();
        // A closed standard error is no reason to fail a build.
        let _ = std::io::stderr().write_all(format!("; ---- {title} ----\n{text}\n").as_bytes());
    }
}

/// The module as text, without the line tables.
pub fn llvm_text(module: &Module) -> String {
    let module = module.clone();
    module.strip_debug_info();
    module.to_string()
}
