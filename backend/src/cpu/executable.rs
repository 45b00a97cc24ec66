//! A Unit on the CPU: its data segment, and the code that serves each class of each kernel's launches.

use std::ops::Range;
use std::sync::Arc;

use cruller_llvm::{Codegen, on_big_stack};
use cruller_sync::{OnceLock, RwLock};

use super::choose::{assess, choose};
use super::class::Class;
use super::compile::{Subject, finish};
use super::data::Data;
use super::plan::Plan;
use super::selection::Selection;
use super::slice::Slice;
use super::store::{LoadedVariants, Store};
use super::target::Target;
use super::{MAX_GROUP_SIZE, MAX_SUB_GROUPS};
use super::{reference, report};
use crate::Launch;
use crate::cache::{Cache, Key};
use crate::traits::Traits;
use crate::unit::Unit;

/// A kernel that has this many variants gets general ones from then on.
const SPECIAL_VARIANTS: usize = 8;
const REMEMBERED_CLASSES: usize = 256;

#[derive(Default)]
struct KernelState {
    traits: OnceLock<Traits>,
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
    pub fn new(target: &Arc<Target>, unit: Arc<Unit>, cache: Option<(Arc<Cache>, Key)>) -> Result<Self, String> {
        Ok(Executable {
            target: Arc::clone(target),
            cache: cache.filter(|_| !target.dump.any()),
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
        let traits = state.traits.get_or_init(|| Traits::of(&self.unit, kernel));
        let subject = Subject { target: &self.target, unit: &self.unit, kernel, traits };
        Store { subject, loaded: &state.loaded, cache: self.cache.as_ref(), data: &self.data }
    }

    /// The most items in one of the kernel's work-groups.
    pub fn max_group_size(&self, kernel: usize) -> u64 {
        let Subject { target, kernel, traits, .. } = self.store(kernel).subject;
        match traits.sees_sub_groups {
            true => MAX_GROUP_SIZE.min(MAX_SUB_GROUPS * u64::from(target.sub_group_width(kernel))),
            false => MAX_GROUP_SIZE,
        }
    }

    /// Compiles the variant that the launch needs, unless that has been done.
    pub fn select(&self, kernel: usize, launch: &Launch) -> Result<Arc<Selection>, String> {
        let (store, selections) = (self.store(kernel), &self.kernels[kernel].selections);
        let class = Class::of(launch, store.subject.traits, false);
        let find = |wanted: &dyn Fn(&Class, &Selection) -> bool| {
            selections.read(|all| all.iter().find(|(class, known)| wanted(class, known)).map(|it| Arc::clone(&it.1)))
        };
        if let Some(selection) = find(&|known, _| *known == class) {
            return Ok(selection);
        }
        let served = Class::of(launch, store.subject.traits, store.loaded.lock().len() >= SPECIAL_VARIANTS);
        let shared = find(&|_, known| known.class == served);
        let selection = shared.map_or_else(|| Selection::new(store, served).map(Arc::new), Ok);
        let selection = selection.map_err(|cause| {
            format!("kernel '{}' could not be compiled for the CPU: {cause}", store.subject.kernel.name)
        })?;
        selections.write(|selections| {
            if selections.len() == REMEMBERED_CLASSES {
                selections.remove(0);
            }
            selections.push((class, Arc::clone(&selection)));
        });
        Ok(selection)
    }

    /// A plan for what is `left` of a launch, or for a slice from its front, which `left` loses. The tuner may first
    /// compile another variant to try.
    pub fn plan(
        &self,
        kernel: usize,
        selection: &Selection,
        launch: &Launch,
        left: &mut Slice,
        threads: usize,
    ) -> Plan {
        selection.plan(self.store(kernel), launch, left, threads)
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
    pub fn reference_plan(&self, kernel: usize, launch: &Launch, data: u64) -> Result<Plan, String> {
        let store = Store { loaded: &self.kernels[kernel].reference, ..self.store(kernel) };
        let (class, variant) = (Class::of(launch, store.subject.traits, true), reference::variant());
        let code = on_big_stack(|| store.code(&variant, || assess(store.subject, &class, variant.clone())))??;
        Ok(Plan::new(code, launch, Slice::whole(launch)).with_data(data))
    }

    fn typical_class(subject: Subject) -> Class {
        Class::of(&Launch::typical(subject.kernel, subject.traits), subject.traits, false)
    }

    /// The assembly for a typical launch.
    pub fn assembly(&self, kernel: usize) -> Result<String, String> {
        let subject = self.store(kernel).subject;
        let (layout, text) =
            on_big_stack(|| finish(subject, choose(subject, &Self::typical_class(subject)), Codegen::emit_assembly))??;
        Ok(format!("# {}, {}\n{text}", subject.kernel.name, layout.variant))
    }

    /// Explains how a typical launch runs: at what width and why, and which source lines are slow in SIMD lanes.
    pub fn report(&self, kernel: usize) -> Result<String, String> {
        let subject = self.store(kernel).subject;
        on_big_stack(|| report::explain(subject, &Self::typical_class(subject)))
    }
}
