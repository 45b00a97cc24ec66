//! A Unit as the NVIDIA target sees it: what its kernels need, and their PTX.

use std::sync::Arc;

use cruller_llvm::{Codegen, on_big_stack};
use cruller_sync::OnceLock;
use inkwell::OptimizationLevel;

use super::compile::{Code, compile};
use super::sampling::Sampler;
use super::traits::Traits;
use super::{Architecture, Variant, shape};
use crate::cache::{Cache, Key};
use crate::emit::Generators;
use crate::unit::Unit;
use crate::{Dump, Error, Launch};

/// The default one writes PTX that every supported GPU takes.
#[derive(Default)]
pub struct Target {
    generators: Generators,
    dump: Dump,
    architecture: Architecture,
}

impl Target {
    pub fn new(dump: Dump) -> Target {
        Target { dump, ..Target::default() }
    }

    pub fn for_architecture(self, architecture: Architecture) -> Target {
        Target { architecture, ..self }
    }
}

pub struct Executable {
    target: Arc<Target>,
    unit: Arc<Unit>,
    /// The disk cache, and the Unit's name in it.
    cache: Option<(Arc<Cache>, Key)>,
    traits: Vec<OnceLock<Traits>>,
}

impl Executable {
    pub fn new(target: &Arc<Target>, unit: Arc<Unit>, cache: Option<(Arc<Cache>, Key)>) -> Executable {
        Executable {
            target: Arc::clone(target),
            cache: cache.filter(|_| !target.dump.any()),
            traits: unit.kernels.iter().map(|_| OnceLock::new()).collect(),
            unit,
        }
    }

    fn traits(&self, kernel: usize) -> &Traits {
        self.traits[kernel].get_or_init(|| Traits::of(&self.unit, &self.unit.kernels[kernel]))
    }

    pub fn prints(&self, kernel: usize) -> bool {
        self.traits(kernel).properties.prints
    }

    /// If the kernel has probes.
    pub fn sampler(&self, kernel: usize) -> Option<Sampler> {
        Sampler::new(&self.unit, &self.unit.kernels[kernel])
    }

    pub fn choose_local_size(&self, kernel: usize, global: [u64; 3]) -> [u64; 3] {
        // Only a kernel that needs its groups gains from smaller ones at the edges: the others are regrouped.
        shape::choose_local_size(
            global,
            self.unit.kernels[kernel].uniform_groups || !self.traits(kernel).properties.needs_groups,
        )
    }

    /// The offsets of the images that the kernel may filter with a texture unit.
    pub fn filtered_images(&self, kernel: usize) -> &[u32] {
        &self.traits(kernel).filtered_images
    }

    /// `images` are those of `filtered_images` that the texture units take. A `general` variant serves more launches,
    /// and may be slower.
    pub fn variant(&self, kernel: usize, launch: &Launch, images: &[u32], general: bool) -> Variant {
        Variant { images: images.into(), ..Variant::of(launch, self.traits(kernel), general) }
    }

    /// Compiles a variant, unless the disk cache has it.
    pub fn code(&self, kernel: usize, variant: &Variant) -> Result<Code, Error> {
        let kernel = &self.unit.kernels[kernel];
        let architecture = self.target.architecture;
        let (processor, features) = architecture.for_llvm();
        let key = |unit: &Key| Key::builder("ptx").value(&(unit, &kernel.name, variant, architecture)).finish();
        let cache = self.cache.as_ref().map(|(cache, unit)| (cache, key(unit)));
        if let Some(code) = cache.and_then(|(cache, key)| cache.get_value(&key)) {
            return Ok(code);
        }
        let create = || Ok(Codegen::new("nvptx64-nvidia-cuda", &processor, &features, OptimizationLevel::Default)?);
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
        let variant = self.variant(index, &Launch::typical(kernel, &self.traits(index).properties), &[], false);
        Ok(format!("// kernel {}, {variant}\n{}", kernel.name, self.code(index, &variant)?.ptx))
    }
}
