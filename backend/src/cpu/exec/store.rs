//! One kernel's compiled variants: those that are loaded, and those in the disk cache.

use std::ffi::CString;
use std::sync::Arc;
use std::time::Instant;

use cruller_llvm::on_big_stack;
use cruller_sync::Mutex;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::data::Data;
use super::jit::Loaded;
use super::observer::code_range;
use super::sampler::Sampler;
use super::target::Target;
use crate::cache::{Cache, Key};
use crate::cpu::codegen::dispatch::entry_name;
use crate::cpu::compile::{Job, Layout, Subject, finish, prepare};
use crate::cpu::select::choose::Choice;
use crate::cpu::variant::Variant;
use crate::{Dump, Error};

/// One variant of a kernel, loaded.
pub struct Code {
    pub layout: Layout,
    pub compile_nanoseconds: f32,
    pub loaded: Loaded,
    pub sampler: Option<Sampler>,
    pub data: Arc<Data>,
}

/// The lock on its list is held while a variant is compiled, so that each is compiled once.
pub type LoadedVariants = Mutex<Vec<Arc<Code>>>;

#[derive(Clone, Copy)]
pub struct Store<'a> {
    pub subject: Subject<'a>,
    pub target: &'a Target,
    pub loaded: &'a LoadedVariants,
    /// The disk cache, and the Unit's name in it.
    pub cache: Option<&'a (Arc<Cache>, Key)>,
    pub data: &'a Arc<Data>,
}

impl Store<'_> {
    /// A variant's code. If it must be compiled, `choice` is called.
    pub fn code(&self, variant: &Variant, choice: impl FnOnce() -> Choice) -> Result<Arc<Code>, Error> {
        let mut loaded = self.loaded.lock();
        if let Some(code) = loaded.iter().find(|code| code.layout.variant == *variant) {
            return Ok(Arc::clone(code));
        }
        self.load(variant, choice).inspect(|code| loaded.push(Arc::clone(code)))
    }

    /// The same, but a launch that needs another variant does not wait for it. It is unloaded if it loses.
    pub fn code_for_trial(&self, variant: &Variant, choice: impl FnOnce() -> Choice) -> Result<Arc<Code>, Error> {
        let known = self.loaded.lock().iter().find(|code| code.layout.variant == *variant).cloned();
        known.map_or_else(|| self.load(variant, choice), Ok)
    }

    fn load(&self, variant: &Variant, choice: impl FnOnce() -> Choice) -> Result<Arc<Code>, Error> {
        let (layout, compile_nanoseconds, loaded) = self.link(variant, || choice().into())?;
        let sampler = self.sampler(&layout)?;
        Ok(Arc::new(Code { layout, compile_nanoseconds, loaded, sampler, data: Arc::clone(self.data) }))
    }

    fn link(&self, variant: &Variant, job: impl FnOnce() -> Job) -> Result<(Layout, f32, Loaded), Error> {
        let Subject { unit, kernel, .. } = self.subject;
        let (layout, compile_nanoseconds, object) = match self.read("cpu code", variant) {
            Some(saved) => saved,
            None => {
                // A fatal error in LLVM must stop short of this frame, which holds the lock.
                let compiled = on_big_stack(|| self.compile(job()))??;
                self.write("cpu code", variant, &compiled);
                compiled
            }
        };
        let name = CString::new(entry_name(unit, kernel)).expect("the name is an identifier");
        let loaded = self.target.jit(unit.source.is_debugged)?.load(&object, &name)?;
        let range = || code_range(&object, &name, loaded.entry);
        if let Some(observer) = self.target.observer
            && let Some(range) = range()
        {
            observer.loaded(&kernel.name, variant, range);
        }
        if unit.source.is_debugged
            && let Some(jitdump) = self.target.jitdump()
            && let Some(range) = range()
        {
            let functions = on_big_stack(|| cruller_llvm::lines::functions(&object))?;
            // SAFETY: that is where the code was loaded.
            if let Err(error) = unsafe { jitdump.add(&functions, range.start) } {
                (self.target.log)(&Error::Invalid(format!("cannot write source lines for perf: {error}")));
            }
        }
        Ok((layout, compile_nanoseconds, loaded))
    }

    /// The same variant with its probes, if the kernel has any.
    fn sampler(&self, plain: &Layout) -> Result<Option<Sampler>, Error> {
        let Subject { unit, kernel, .. } = self.subject;
        let table = unit.profiles.get(&kernel.function).filter(|_| !plain.variant.assumed.silent);
        let Some((table, observer)) = table.zip(self.target.observer) else { return Ok(None) };
        let mut variant = plain.variant.clone();
        variant.assumed.probed = true;
        let (layout, _, loaded) = self.link(&variant, || Job {
            functions: prepare(self.subject, &variant, false),
            variant: variant.clone(),
            cycles_per_item: plain.cycles_per_item,
            likes_tiles: plain.tall_in.is_some(),
        })?;
        if layout.tallies != plain.tallies || layout.has_barriers != plain.has_barriers {
            return Err(Error::Bug("the probes have changed what a launch must provide".into()));
        }
        let totals = observer.sampled(&kernel.name, &plain.variant, variant.width, table, &unit.source);
        Ok(Some(Sampler::new(layout, loaded, table, totals)))
    }

    /// Tells the observer that getting `code` has taken since `start`.
    pub fn report(&self, code: &Code, start: Instant) {
        if let Some(observer) = self.target.observer {
            observer.compiled(&self.subject.kernel.name, &code.layout.variant, start.elapsed().as_nanos() as u64);
        }
    }

    fn compile(&self, job: Job) -> Result<(Layout, f32, Vec<u8>), Error> {
        let probes = if job.variant.assumed.probed { ", with probes" } else { "" };
        let (title, start) = (format!("{}, {}{probes}", self.subject.kernel.name, job.variant), Instant::now());
        let (layout, object) = finish(self.subject, job, |generator, module| {
            if self.subject.compiler.dump.llvm {
                Dump::show(&format!("LLVM IR of {title}"), module.to_string());
            }
            if self.subject.compiler.dump.asm {
                Dump::show(&title, generator.emit_assembly(&module.clone())?);
            }
            generator.emit_object(module)
        })?;
        if self.subject.compiler.dump.variants {
            let (cycles, tallies) = (layout.cycles_per_item, layout.tallies.len());
            Dump::line(format_args!(
                "compiled {title}: an estimated {cycles:.1} cycles for an item, {tallies} tallies"
            ));
        }
        Ok((layout, start.elapsed().as_nanos() as f32, object))
    }

    fn entry(&self, purpose: &str, name: &impl Serialize) -> Option<(&Cache, Key)> {
        let ((cache, unit), Subject { compiler, kernel, .. }) = (self.cache?, self.subject);
        Some((
            cache,
            Key::builder(purpose)
                .value(&(unit, &kernel.name, &compiler.isa, compiler.forced_width, compiler.forced, name))
                .finish(),
        ))
    }

    pub fn read<T: DeserializeOwned>(&self, purpose: &str, name: &impl Serialize) -> Option<T> {
        let (cache, key) = self.entry(purpose, name)?;
        cache.get_value(&key)
    }

    pub fn write<T: Serialize>(&self, purpose: &str, name: &impl Serialize, value: &T) {
        if let Some((cache, key)) = self.entry(purpose, name) {
            cache.put_value(&key, value);
        }
    }
}
