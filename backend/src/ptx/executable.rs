//! A Unit as the NVIDIA target sees it: what its kernels need, and their PTX.

use std::sync::Arc;

use cruller_llvm::{Codegen, on_big_stack};
use cruller_sync::OnceLock;
use inkwell::OptimizationLevel;

use super::compile::{Code, compile};
use super::{Variant, shape};
use crate::cache::{Cache, Key};
use crate::emit::Generators;
use crate::unit::Unit;
use crate::unit::properties::Properties;
use crate::{Dump, Error, Launch};

/// One PTX serves every GPU: the driver compiles it for the one at hand.
#[derive(Default)]
pub struct Target {
    generators: Generators,
    dump: Dump,
}

impl Target {
    pub fn new(dump: Dump) -> Target {
        Target { dump, ..Target::default() }
    }
}

pub struct Executable {
    target: Arc<Target>,
    unit: Arc<Unit>,
    /// The disk cache, and the Unit's name in it.
    cache: Option<(Arc<Cache>, Key)>,
    properties: Vec<OnceLock<Properties>>,
}

impl Executable {
    pub fn new(target: &Arc<Target>, unit: Arc<Unit>, cache: Option<(Arc<Cache>, Key)>) -> Executable {
        Executable {
            target: Arc::clone(target),
            cache: cache.filter(|_| !target.dump.any()),
            properties: unit.kernels.iter().map(|_| OnceLock::new()).collect(),
            unit,
        }
    }

    fn properties(&self, kernel: usize) -> &Properties {
        self.properties[kernel].get_or_init(|| Properties::of(&self.unit, &self.unit.kernels[kernel]))
    }

    pub fn prints(&self, kernel: usize) -> bool {
        self.properties(kernel).prints
    }

    pub fn choose_local_size(&self, kernel: usize, global: [u64; 3]) -> [u64; 3] {
        // Only a kernel that needs its groups gains from smaller ones at the edges: the others are regrouped.
        shape::choose_local_size(
            global,
            self.unit.kernels[kernel].uniform_groups || !self.properties(kernel).needs_groups,
        )
    }

    /// A `general` variant serves more launches, and may be slower.
    pub fn variant(&self, kernel: usize, launch: &Launch, general: bool) -> Variant {
        Variant::of(launch, self.properties(kernel), general)
    }

    /// Compiles a variant, unless the disk cache has it.
    pub fn code(&self, kernel: usize, variant: &Variant) -> Result<Code, Error> {
        let kernel = &self.unit.kernels[kernel];
        let key = |unit: &Key| Key::builder("ptx").value(&(unit, &kernel.name, variant)).finish();
        let cache = self.cache.as_ref().map(|(cache, unit)| (cache, key(unit)));
        if let Some(code) = cache.and_then(|(cache, key)| cache.get_value(&key)) {
            return Ok(code);
        }
        let create = || Ok(Codegen::new("nvptx64-nvidia-cuda", "sm_70", "+ptx70", OptimizationLevel::Default)?);
        let work = |generator: &mut Codegen| compile(generator, &self.unit, kernel, variant, &self.target.dump);
        let code = on_big_stack(|| self.target.generators.lend(create, work)).map_err(Error::from).flatten().map_err(
            |cause| cause.during(format_args!("kernel '{}' could not be compiled for the GPU", kernel.name)),
        )?;
        if self.target.dump.asm {
            Dump::show(&format!("{}, {variant}", kernel.name), &code.ptx);
        }
        if let Some((cache, key)) = cache {
            cache.put_value(&key, &code);
        }
        Ok(code)
    }

    /// The PTX module for a typical launch.
    pub fn assembly(&self, index: usize) -> Result<String, Error> {
        let kernel = &self.unit.kernels[index];
        let variant = self.variant(index, &Launch::typical(kernel, self.properties(index)), false);
        Ok(format!("// kernel {}, {variant}\n{}", kernel.name, self.code(index, &variant)?.ptx))
    }
}
