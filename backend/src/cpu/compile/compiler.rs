//! The settings that all of a process's kernels are compiled with, and LLVM's code generators for them.

use cruller_llvm::Codegen;
use inkwell::OptimizationLevel;
use serde::Serialize;

use crate::cpu::isa::Isa;
use crate::cpu::variant::Plans;
use crate::emit::Generators;
use crate::unit::Kernel;
use crate::{Dump, Error};

/// A ballot has a bit for this many lanes.
const WIDEST_SUB_GROUP: u32 = 32;

/// The plans that `CRULLER_FORCE` turns on for every kernel, so that tests reach them.
#[derive(Clone, Copy, Default, PartialEq, Serialize)]
pub struct Forced {
    pub plans: Plans,
    /// Pieces of a few blocks each.
    pub pieces: bool,
    /// Prefetches beside masked loads, whatever the CPU.
    pub streams: bool,
}

impl Forced {
    fn parse(list: &str) -> Result<Forced, Error> {
        let mut forced = Forced::default();
        for word in list.split(',') {
            *match word.trim() {
                "walks" => &mut forced.plans.walks,
                "prefetches" => &mut forced.plans.prefetches,
                "flat" => &mut forced.plans.flat,
                "packed" => &mut forced.plans.packed,
                "solo" => &mut forced.plans.solo,
                "pieces" => &mut forced.pieces,
                "streams" => &mut forced.streams,
                _ => {
                    let known = "walks, prefetches, flat, packed, solo, pieces and streams";
                    return Err(Error::Invalid(format!("CRULLER_FORCE has '{word}', but it takes {known}")));
                }
            } = true;
        }
        Ok(forced)
    }
}

pub struct Compiler {
    pub forced: Forced,
    pub isa: Isa,
    pub forced_width: Option<u32>,
    pub dump: Dump,
    generators: Generators,
}

impl Compiler {
    /// Reads the variables that `docs/environment.md` lists for the CPU compiler.
    pub fn from_env() -> Result<Compiler, Error> {
        let setting = |name| std::env::var(name).ok().filter(|text| !text.is_empty());
        let width = |text: String| {
            let width = text.parse().ok().filter(|width| [1, 4, 8, 16, 32, 64].contains(width));
            width.ok_or_else(|| {
                Error::Invalid(format!("CRULLER_SIMD_WIDTH is '{text}', but it must be 1, 4, 8, 16, 32 or 64"))
            })
        };
        Ok(Compiler {
            isa: Isa::detect(setting("CRULLER_CPU").as_deref(), setting("CRULLER_GATHERS").as_deref())?,
            forced_width: setting("CRULLER_SIMD_WIDTH").map(width).transpose()?,
            forced: setting("CRULLER_FORCE").map_or(Ok(Forced::default()), |list| Forced::parse(&list))?,
            dump: Dump::from_env(),
            generators: Generators::default(),
        })
    }

    pub fn sub_group_width(&self, kernel: &Kernel) -> u32 {
        let forced = self.forced_width.map(|width| width.min(WIDEST_SUB_GROUP));
        kernel.required_sub_group_size.or(forced).unwrap_or(self.isa.native_width().max(8))
    }

    pub fn with_codegen<T>(&self, work: impl FnOnce(&mut Codegen) -> Result<T, Error>) -> Result<T, Error> {
        self.generators.lend(|| self.new_codegen(OptimizationLevel::Less), work)
    }

    pub fn new_codegen(&self, level: OptimizationLevel) -> Result<Codegen, Error> {
        Ok(Codegen::new(self.isa.llvm_triple(), self.isa.llvm_cpu, &self.isa.llvm_features(), level)?)
    }
}
