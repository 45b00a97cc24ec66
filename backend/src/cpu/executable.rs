//! A Unit on the CPU: its data segment, and the variants of its kernels that have been compiled so far.

use std::ops::Range;
use std::sync::{Arc, OnceLock};

use cruller_llvm::{Codegen, on_big_stack};
use parking_lot::{Mutex, RwLock};

use super::choose::choose;
use super::class::{self, Class, Launch};
use super::compile::{Layout, Subject, finish};
use super::data::Data;
use super::jit::Loaded;
use super::plan::Plan;
use super::target::Target;
use super::traits::Traits;
use crate::Dump;
use crate::cache::{Cache, Key};
use crate::unit::Unit;

/// A kernel that has this many variants gets general ones from then on.
const SPECIAL_VARIANTS: usize = 6;
const REMEMBERED_CLASSES: usize = 256;

/// One variant of a kernel, loaded.
pub struct Code {
    pub layout: Layout,
    pub loaded: Loaded,
    pub data: Arc<Data>,
}

#[derive(Default)]
struct Variants {
    traits: OnceLock<Traits>,
    by_class: RwLock<Vec<(Class, Arc<Code>)>>,
    /// Its lock is held while a variant is compiled, so that each is compiled once.
    all: Mutex<Vec<Arc<Code>>>,
}

pub struct Executable {
    target: Arc<Target>,
    unit: Arc<Unit>,
    /// The disk cache, and the Unit's name in it.
    cache: Option<(Arc<Cache>, Key)>,
    data: Arc<Data>,
    kernels: Vec<Variants>,
}

impl Executable {
    pub fn new(target: &Arc<Target>, unit: Arc<Unit>, cache: Option<(Arc<Cache>, Key)>) -> Result<Self, String> {
        Ok(Executable {
            target: Arc::clone(target),
            cache: cache.filter(|_| !target.dump.asm),
            data: Arc::new(Data::new(&unit.data)?),
            kernels: unit.kernels.iter().map(|_| Variants::default()).collect(),
            unit,
        })
    }

    /// The addresses of the data segment.
    pub fn data_range(&self) -> Range<u64> {
        self.data.range()
    }

    /// Bytes of private memory for each work-item.
    pub fn private_size(&self, kernel: usize) -> u64 {
        let functions = self.unit.reachable(self.unit.kernels[kernel].function);
        functions.into_iter().flat_map(|id| &self.unit.function(id).slots).map(|slot| slot.bytes()).sum()
    }

    /// A group size that divides `global`.
    pub fn choose_local_size(&self, _kernel: usize, global: [u64; 3]) -> [u64; 3] {
        class::choose_local_size(global)
    }

    fn subject(&self, index: usize) -> Subject<'_> {
        let kernel = &self.unit.kernels[index];
        let traits = self.kernels[index].traits.get_or_init(|| Traits::of(&self.unit, kernel));
        Subject { target: &self.target, unit: &self.unit, kernel, traits }
    }

    /// Compiles the variant that the launch needs, unless that has been done.
    pub fn plan(&self, kernel: usize, launch: &Launch) -> Result<Plan, String> {
        let (subject, variants) = (self.subject(kernel), &self.kernels[kernel]);
        let class = Class::of(launch, subject.traits, false);
        let known = |class: &Class| {
            variants.by_class.read().iter().find(|(known, _)| known == class).map(|(_, code)| Arc::clone(code))
        };
        if let Some(code) = known(&class) {
            return Ok(Plan::new(code, launch));
        }
        let mut all = variants.all.lock();
        let served = Class::of(launch, subject.traits, all.len() >= SPECIAL_VARIANTS);
        let code = match known(&served) {
            Some(code) => code,
            None => on_big_stack(|| self.code_for(subject, &served, &mut all))?.map_err(|cause| {
                format!("kernel '{}' could not be compiled for the CPU: {cause}", subject.kernel.name)
            })?,
        };
        let mut by_class = variants.by_class.write();
        if by_class.len() == REMEMBERED_CLASSES {
            by_class.remove(0);
        }
        by_class.push((class, Arc::clone(&code)));
        Ok(Plan::new(code, launch))
    }

    fn code_for(&self, subject: Subject, class: &Class, all: &mut Vec<Arc<Code>>) -> Result<Arc<Code>, String> {
        let target = &self.target;
        let key = |unit: &Key| {
            Key::builder("cpu code")
                .value(&(unit, &subject.kernel.name, &target.isa, target.forced_width, class))
                .finish()
        };
        let cache = self.cache.as_ref().map(|(cache, unit)| (cache, key(unit)));
        let saved = cache.and_then(|(cache, key)| postcard::from_bytes::<(Layout, Vec<u8>)>(&cache.get(&key)?).ok());
        let loaded_as = |variant| all.iter().find(|code| code.layout.variant == variant).cloned();
        let (layout, object) = match saved {
            Some(saved) => saved,
            None => {
                let choice = choose(subject, class);
                if let Some(code) = loaded_as(choice.variant.clone()) {
                    return Ok(code);
                }
                let title = format!("{}, {}", subject.kernel.name, choice.variant);
                let compiled = finish(subject, choice, |generator, module| {
                    if target.dump.asm {
                        Dump::show(&title, generator.emit_assembly(&module.clone())?);
                    }
                    generator.emit_object(module)
                })?;
                if let Some(((cache, key), bytes)) =
                    cache.and_then(|cache| Some((cache, postcard::to_allocvec(&compiled).ok()?)))
                {
                    cache.put(&key, &bytes);
                }
                compiled
            }
        };
        let code = Arc::new(Code { layout, loaded: target.jit()?.load(&object)?, data: Arc::clone(&self.data) });
        all.push(Arc::clone(&code));
        Ok(code)
    }

    /// The assembly for a typical launch: many groups of the required size, or else of 64 items in a row.
    pub fn assembly(&self, kernel: usize) -> Result<String, String> {
        let subject = self.subject(kernel);
        let local = subject.kernel.required_group_size.map_or([64, 1, 1], |size| size.map(u64::from));
        let global = local.map(|size| size * 1024);
        let launch = Launch {
            dimensions: 3,
            global,
            offset: [0; 3],
            local,
            args: &[],
            local_bytes: 0,
            largest_buffer: 0,
            disjoint_buffers: true,
        };
        let class = Class::of(&launch, subject.traits, false);
        let (layout, text) = on_big_stack(|| finish(subject, choose(subject, &class), Codegen::emit_assembly))??;
        Ok(format!("# {}, {}\n{text}", subject.kernel.name, layout.variant))
    }
}
