//! The host CPU as a target: its compiler, the JIT that holds its code, and who is told what happens.

use std::sync::Arc;

use cruller_llvm::on_big_stack;
use cruller_sync::OnceLock;

use super::jit::Jit;
use super::jitdump::{Jitdump, runs_under_perf};
use super::observer::Observer;
use crate::Error;
use crate::cpu::compile::Compiler;
use crate::unit::Kernel;

pub struct Target {
    pub(super) compiler: Compiler,
    /// Whether to try other variants of kernels that run for long.
    pub(super) tunes: bool,
    pub(super) observer: Option<&'static dyn Observer>,
    /// Takes the errors that fail no call.
    pub(super) log: fn(&Error),
    /// For ordinary programs, and for those that are built with `-g`.
    jits: [OnceLock<Result<Arc<Jit>, Error>>; 2],
    jitdump: Jitdump,
}

impl Target {
    /// Reads the variables that steer the compiler, and `CRULLER_TUNE`.
    pub fn from_env() -> Result<Target, Error> {
        let tunes = std::env::var_os("CRULLER_TUNE").is_none_or(|value| value != "off");
        let (jits, jitdump) = Default::default();
        Ok(Target { compiler: Compiler::from_env()?, tunes, observer: None, log: |_| {}, jits, jitdump })
    }

    pub fn observed_by(self, observer: Option<&'static dyn Observer>, log: fn(&Error)) -> Target {
        Target { observer, log, ..self }
    }

    /// The width of a vector register.
    pub fn vector_bytes(&self) -> u32 {
        self.compiler.isa.vector_bytes
    }

    /// Whether `fma` is one instruction.
    pub fn has_fma(&self) -> bool {
        self.compiler.isa.has_fma
    }

    /// The name of the instruction set in use.
    pub fn isa_name(&self) -> &'static str {
        self.compiler.isa.name
    }

    /// The sub-group size of a kernel, and the preferred multiple of its group size.
    pub fn sub_group_width(&self, kernel: &Kernel) -> u32 {
        self.compiler.sub_group_width(kernel)
    }

    pub(super) fn jit(&self, is_debugged: bool) -> Result<&Arc<Jit>, Error> {
        let new = || Ok(Arc::new(on_big_stack(|| Jit::new(is_debugged))??));
        self.jits[usize::from(is_debugged)].get_or_init(new).as_ref().map_err(Clone::clone)
    }

    /// Where source lines go, if `perf` wants them.
    pub(super) fn jitdump(&self) -> Option<&Jitdump> {
        (self.observer.is_some_and(Observer::serves_perf) || runs_under_perf()).then_some(&self.jitdump)
    }
}
