//! A Unit on the CPU: its data segment, and the code that serves each class of each kernel's launches.

use std::ops::Range;
use std::sync::Arc;

use cruller_llvm::{Codegen, on_big_stack};
use cruller_sync::{OnceLock, RwLock};

use super::data::Data;
use super::plan::Plan;
use super::reference;
use super::selection::Selection;
use super::slice::Slice;
use super::store::{LoadedVariants, Store};
use super::target::Target;
use crate::cache::{Cache, Key};
use crate::cpu::compile::{Subject, finish, masked_text};
use crate::cpu::select::choose::{assess, choose};
use crate::cpu::select::class::Class;
use crate::cpu::select::report;
use crate::unit::Unit;
use crate::unit::properties::Properties;
use crate::{Error, Launch};

pub const MAX_GROUP_SIZE: u64 = 8192;
/// Work-group collectives have a slot of local memory for this many sub-groups.
const MAX_SUB_GROUPS: u64 = 1024;
/// A kernel that has this many variants, or has been launched in this many classes, gets general ones from then on.
const SPECIAL_VARIANTS: usize = 8;
const SPECIAL_CLASSES: usize = 32;
const REMEMBERED_CLASSES: usize = 256;

#[derive(Default)]
struct KernelState {
    properties: OnceLock<Properties>,
    selections: RwLock<Vec<(Class, Arc<Selection>)>>,
    loaded: LoadedVariants,
    /// The code for cross-checks, which does not count among the variants.
    reference: LoadedVariants,
}

pub struct Executable {
    target: Arc<Target>,
    unit: Arc<Unit>,
    cache: Option<(Arc<Cache>, Key)>,
    data: Arc<Data>,
    kernels: Vec<KernelState>,
}

impl Executable {
    /// `cache` is the disk cache, and the Unit's name in it.
    pub fn new(target: &Arc<Target>, mut unit: Arc<Unit>, mut cache: Option<(Arc<Cache>, Key)>) -> Result<Self, Error> {
        if unit.source.is_debugged {
            super::sources::find_paths(&mut unit, cache.as_mut().map(|(_, key)| key));
        }
        Ok(Executable {
            target: Arc::clone(target),
            cache: cache.filter(|_| !target.compiler.dump.any()),
            data: Arc::new(Data::new(&unit.data)?),
            kernels: unit.kernels.iter().map(|_| KernelState::default()).collect(),
            unit,
        })
    }

    /// The addresses of the data segment.
    pub fn data_range(&self) -> Range<u64> {
        self.data.range()
    }

    fn store(&self, index: usize) -> Store<'_> {
        let (kernel, state) = (&self.unit.kernels[index], &self.kernels[index]);
        let properties = state.properties.get_or_init(|| Properties::of(&self.unit, kernel));
        let subject = Subject { compiler: &self.target.compiler, unit: &self.unit, kernel, properties };
        Store { subject, target: &self.target, loaded: &state.loaded, cache: self.cache.as_ref(), data: &self.data }
    }

    /// Whether the kernel has an atomic operation that another host thread could contend for.
    pub fn shares_atomics(&self, kernel: usize) -> bool {
        self.store(kernel).subject.properties.shares_atomics
    }

    /// Whether the kernel's tasks must start in ascending order.
    pub fn needs_order(&self, kernel: usize) -> bool {
        let properties = self.store(kernel).subject.properties;
        properties.prints || properties.spins || properties.shares_atomics
    }

    /// The most items in one of the kernel's work-groups.
    pub fn max_group_size(&self, kernel: usize) -> u64 {
        let Subject { compiler, kernel, properties, .. } = self.store(kernel).subject;
        match properties.sees_sub_groups {
            true => MAX_GROUP_SIZE.min(MAX_SUB_GROUPS * u64::from(compiler.sub_group_width(kernel))),
            false => MAX_GROUP_SIZE,
        }
    }

    /// Compiles the variant that the launch needs, unless that has been done.
    pub fn select(&self, kernel: usize, launch: &Launch) -> Result<Arc<Selection>, Error> {
        let (store, selections) = (self.store(kernel), &self.kernels[kernel].selections);
        let class = Class::of(launch, store.subject.properties, false);
        let find = |wanted: &dyn Fn(&Class, &Selection) -> bool| {
            selections.read(|all| all.iter().find(|(class, known)| wanted(class, known)).map(|it| Arc::clone(&it.1)))
        };
        if let Some(selection) = find(&|known, _| *known == class) {
            return Ok(selection);
        }
        let general = store.loaded.lock().len() >= SPECIAL_VARIANTS || selections.read(Vec::len) >= SPECIAL_CLASSES;
        let served = Class::of(launch, store.subject.properties, general);
        let shared = find(&|_, known| known.class == served);
        let selection = shared.map_or_else(|| Selection::new(store, served).map(Arc::new), Ok);
        let selection = selection.map_err(|cause| {
            cause.during(format_args!("kernel '{}' could not be compiled for the CPU", store.subject.kernel.name))
        })?;
        selections.write(|selections| {
            if selections.len() == REMEMBERED_CLASSES {
                selections.remove(0);
            }
            selections.push((class, Arc::clone(&selection)));
        });
        Ok(selection)
    }

    /// A plan for what is `left` of a launch, or for a slice from its front, which `left` loses.
    ///
    /// When another variant is due for a trial, `in_background` gets the work of compiling it, to run on another thread.
    pub fn plan(
        self: &Arc<Self>,
        (kernel, selection): (usize, &Arc<Selection>),
        launch: &Launch,
        left: &mut Slice,
        threads: usize,
        in_background: impl FnOnce(Box<dyn FnOnce() + Send>),
    ) -> Plan {
        if selection.claim_trial(self.store(kernel)) {
            let (executable, selection) = (Arc::clone(self), Arc::clone(selection));
            in_background(Box::new(move || selection.prepare_trial(executable.store(kernel))));
        }
        selection.plan(launch, left, threads)
    }

    /// Takes note of how long the threads took over a plan.
    pub fn record(&self, kernel: usize, selection: &Selection, plan: &Plan, nanoseconds: u64) {
        selection.record(self.store(kernel), plan, nanoseconds as f32);
    }

    /// Why a cross-check must leave the kernel out.
    pub fn cross_check_obstacle(&self, kernel: usize) -> Option<&'static str> {
        reference::obstacle(self.store(kernel).subject)
    }

    /// A plan that runs a launch at width 1, with the data segment at `data`, and prints nothing.
    pub fn reference_plan(&self, kernel: usize, launch: &Launch, data: u64) -> Result<Plan, Error> {
        let store = Store { loaded: &self.kernels[kernel].reference, ..self.store(kernel) };
        let (class, variant) = (Class::of(launch, store.subject.properties, true), reference::variant());
        let code = on_big_stack(|| store.code(&variant, || assess(store.subject, &class, variant.clone())))??;
        Ok(Plan::new(code, launch, Slice::whole(launch)).with_data(data))
    }

    fn typical_class(subject: Subject) -> Class {
        Class::of(&Launch::typical(subject.kernel, subject.properties), subject.properties, false)
    }

    /// The assembly for a typical launch.
    pub fn assembly(&self, kernel: usize) -> Result<String, Error> {
        let subject = self.store(kernel).subject;
        let (layout, text) = on_big_stack(|| {
            finish(subject, choose(subject, &Self::typical_class(subject)).into(), Codegen::emit_assembly)
        })??;
        Ok(format!("# {}, {}\n{text}", subject.kernel.name, layout.variant))
    }

    /// The masked code for a typical launch.
    pub fn masked_code(&self, kernel: usize) -> Result<String, Error> {
        let subject = self.store(kernel).subject;
        Ok(on_big_stack(|| {
            let choice = choose(subject, &Self::typical_class(subject));
            format!("// kernel {}, {}\n", subject.kernel.name, choice.variant) + &masked_text(subject, choice.into())
        })?)
    }

    /// Explains how a typical launch runs: at what width and why, and which source lines are slow in SIMD lanes.
    pub fn report(&self, kernel: usize) -> Result<String, Error> {
        let subject = self.store(kernel).subject;
        Ok(on_big_stack(|| report::explain(subject, &Self::typical_class(subject)))?)
    }
}
