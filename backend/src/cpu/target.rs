//! The host CPU as a target: its instruction set, its code generators and the JIT that holds its code.

use std::sync::Arc;

use cruller_llvm::Codegen;
use cruller_sync::OnceLock;
use inkwell::OptimizationLevel;

use super::isa::Isa;
use super::jit::Jit;
use super::observer::Observer;
use crate::Dump;
use crate::emit::Generators;
use crate::unit::Kernel;

const TRIPLE: &str = "x86_64-unknown-linux-gnu";

pub struct Target {
    pub(super) isa: Isa,
    pub(super) forced_width: Option<u32>,
    /// Whether to try other variants of kernels that run for long.
    pub(super) tunes: bool,
    pub(super) dump: Dump,
    pub(super) observer: Option<&'static dyn Observer>,
    generators: Generators,
    jit: OnceLock<Result<Arc<Jit>, String>>,
}

impl Target {
    /// Reads `CRULLER_CPU`, `CRULLER_SIMD_WIDTH`, `CRULLER_TUNE` and `CRULLER_DUMP`.
    pub fn from_env() -> Result<Target, String> {
        let setting = |name| std::env::var(name).ok().filter(|text| !text.is_empty());
        let width = |text: String| {
            let width = text.parse().ok().filter(|width| [1, 4, 8, 16, 32].contains(width));
            width.ok_or_else(|| format!("CRULLER_SIMD_WIDTH is '{text}', but it must be 1, 4, 8, 16 or 32"))
        };
        Ok(Target {
            isa: Isa::detect(setting("CRULLER_CPU").as_deref())?,
            forced_width: setting("CRULLER_SIMD_WIDTH").map(width).transpose()?,
            tunes: setting("CRULLER_TUNE").as_deref() != Some("off"),
            dump: Dump::from_env(),
            observer: None,
            generators: Generators::default(),
            jit: OnceLock::new(),
        })
    }

    pub fn observed_by(self, observer: Option<&'static dyn Observer>) -> Target {
        Target { observer, ..self }
    }

    /// The width of a vector register.
    pub fn vector_bytes(&self) -> u32 {
        self.isa.vector_bytes()
    }

    /// Whether `fma` is one instruction.
    pub fn has_fma(&self) -> bool {
        self.isa.has_avx2()
    }

    /// The name of the instruction set in use.
    pub fn isa_name(&self) -> &'static str {
        self.isa.name()
    }

    /// The sub-group size of a kernel, and the preferred multiple of its group size.
    pub fn sub_group_width(&self, kernel: &Kernel) -> u32 {
        kernel.required_sub_group_size.or(self.forced_width).unwrap_or(self.isa.native_width().max(8))
    }

    pub(super) fn with_codegen<T>(&self, work: impl FnOnce(&mut Codegen) -> Result<T, String>) -> Result<T, String> {
        self.generators.lend(|| self.new_codegen(OptimizationLevel::Less), work)
    }

    pub(super) fn new_codegen(&self, level: OptimizationLevel) -> Result<Codegen, String> {
        Codegen::new(TRIPLE, self.isa.llvm_cpu(), &self.isa.llvm_features(), level)
    }

    pub(super) fn jit(&self) -> Result<&Arc<Jit>, String> {
        self.jit.get_or_init(|| Jit::new().map(Arc::new)).as_ref().map_err(Clone::clone)
    }
}
