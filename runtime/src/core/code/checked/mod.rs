//! A launch of a kernel with checks: what it is given besides its arguments, and what becomes of its records.
//!
//! The application sees only the plain Unit. The checked one takes the same arguments, but has more pushed constants and
//! lays local memory out anew. `cruller_backend::records::findings` gives the layouts.

mod objects;
mod segments;

use std::sync::Arc;

use bytemuck::{bytes_of, cast_slice};
use cruller_backend::Program;
use cruller_backend::records::findings::cell::{self, Fields};
use cruller_backend::records::findings::{Decoder, GROUP_BYTES, Header, Home, Needs, Pushed, Variable};
use cruller_backend::unit::{Kernel, MEMORY_ALIGN, Unit};
use opencl_sys::CL_BUILD_PROGRAM_FAILURE;

use self::objects::Objects;
use super::constants::Constants;
use super::kernel::{Binding, Entry};
use super::recipe::Recipe;
use crate::core::data::memory::Memory;
use crate::core::setup::context::Context;
use crate::core::setup::device::Device;
use crate::device::Module;
use crate::device::channel::Channel;
use crate::findings;
use crate::plain::error::{Result, error};

/// A module, and its Unit if it was built with checks.
type Loaded = (Arc<dyn Module>, Option<Arc<Unit>>);

/// Loads an executable, with the checks that are on.
pub fn load(program: &Program, device: &Device) -> Result<Loaded> {
    let environment = device.environment();
    let wanted = findings::setting().map_err(|cause| error!(CL_BUILD_PROGRAM_FAILURE, "CRULLER_CHECK: {cause}"))?;
    if wanted.any() && !environment.checks.any() {
        findings::warn_once("kernels on a GPU are not checked: it makes only the check 'bounds'");
    }
    let checked = environment.checks.any().then(|| program.checked(environment)).transpose();
    let checked =
        checked.map_err(|cause| error!(CL_BUILD_PROGRAM_FAILURE, "with checks, {cause}").caused_by(&cause))?;
    let module = device.driver.load(checked.as_ref().unwrap_or(program), environment)?;
    Ok((module, checked.and_then(|program| program.unit().cloned())))
}

/// What a recipe keeps for its checks.
pub struct Checked {
    unit: Arc<Unit>,
    kernel: usize,
    bindings: Vec<Binding>,
    /// Without the records' address.
    pushed: Pushed,
    stamps: Fields,
}

/// A launch that is about to run, with its memory on the device.
pub struct Scene<'a> {
    pub recipe: &'a Recipe,
    pub constants: &'a Constants,
    pub memories: &'a [Arc<Memory>],
    pub context: &'a Context,
    pub device: &'a Device,
}

impl Checked {
    /// Fits the recipe to the checked kernel, if there is one.
    pub fn new(entry: &Entry, bindings: &[Binding], recipe: &mut Recipe) -> Option<Box<Checked>> {
        let unit = Arc::clone(entry.executable.checked.as_ref()?);
        let (kernel, needs, checks) =
            (&unit.kernels[entry.index], &unit.findings.kernels[entry.index], unit.findings.checks);
        recipe.constants.grow(kernel.args_size as usize);

        let mut end = kernel.local_size;
        let mut take = |bytes: u64| {
            let start = end.next_multiple_of(MEMORY_ALIGN.into());
            end = if bytes > 0 { start + bytes } else { end };
            start
        };
        for (arg, binding) in kernel.args.iter().zip(bindings) {
            if let Binding::Local(size) = binding {
                recipe.constants.write(arg.offset, &take(size + checks.gap()).to_ne_bytes());
            }
        }
        let group = take(if checks.race || checks.barrier || checks.uninit { GROUP_BYTES } else { 0 });
        let granules = group.checked_div(needs.local_granule.into());
        let shadow = take(granules.filter(|_| checks.uninit).map_or(0, |_| group));
        let cells = take(granules.filter(|_| checks.race).map_or(0, |count| count * cell::BYTES));
        recipe.local_bytes = end;

        if checks.race {
            // The kernel addresses cells as it does buffers.
            let largest = recipe.largest_buffer.max(unit.data.size) / u64::from(unit.findings.finest_granule);
            recipe.largest_buffer = recipe.largest_buffer.max(largest.saturating_mul(cell::BYTES));
        }
        let (global, local) = (recipe.range.global, recipe.range.local);
        let groups = (0..3).map(|axis| global[axis].div_ceil(local[axis]).max(1)).fold(1, u64::saturating_mul);
        let sub_group_size = needs.has_sub_group_barriers.then_some(entry.limits.sub_group_size as u64);
        let stamps = Fields::new(local.iter().product(), groups, sub_group_size);
        let pushed = Pushed { records: 0, group, shadow, cells };
        Some(Box::new(Checked { unit, kernel: entry.index, bindings: bindings.to_vec(), pushed, stamps }))
    }

    fn signature(&self) -> &Kernel {
        &self.unit.kernels[self.kernel]
    }

    fn needs(&self) -> &Needs {
        &self.unit.findings.kernels[self.kernel]
    }

    /// Has `start` run the kernel with these constants, waits for its end, and reports what it has found.
    pub fn run(&self, scene: &Scene, channel: Option<&dyn Channel>, start: &dyn Fn(&Constants) -> Result) -> Result {
        let (objects, table) = (Objects::of(self, scene)?, &self.unit.findings);
        let mut constants = scene.constants.clone();
        for (index, object) in objects.pushed.iter().enumerate() {
            constants.write(self.needs().pushed_object(index), bytes_of(object));
        }
        let header = Header {
            has_findings: 0,
            stamps: self.stamps,
            data_cells: objects.data_cells,
            segments: table.words() as u64,
            segment_count: objects.segments.len() as u64,
        };
        let mut words = cast_slice::<_, u64>(&[header]).to_vec();
        words.resize(table.words(), 0);
        words.extend_from_slice(cast_slice(&objects.segments));

        let (bytes, host) = (size_of_val(&words[..]), words.as_mut_ptr() as usize);
        let copy = scene.device.driver.own_memory().map(|memory| memory.allocate(bytes)).transpose()?;
        // SAFETY: both have this size.
        copy.iter().try_for_each(|copy| unsafe { copy.upload(0, host, bytes) })?;
        let records = copy.as_ref().map_or(host, |copy| copy.address()) as u64;
        constants.write(self.needs().pushed, bytes_of(&Pushed { records, ..self.pushed }));
        start(&constants).and(channel.map_or(Ok(()), Channel::finish))?;
        // SAFETY: the same.
        copy.iter().try_for_each(|copy| unsafe { copy.download(0, host, bytes) })?;

        let range = &scene.recipe.range;
        let size_of = |variable: &Variable| match variable.home {
            Home::Argument(index) => objects.pushed.get(index as usize).map_or(0, |object| object.size),
            _ => variable.size,
        };
        let decoder = Decoder {
            table,
            kernel: self.kernel,
            dimensions: range.dimensions as usize,
            global: range.global,
            offset: range.offset,
            local: range.local,
            size_of: &size_of,
            image_at: &|address| self.image_at(scene, address),
        };
        findings::report(&self.unit.source, &self.signature().name, decoder.findings(&words));
        Ok(())
    }

    /// The name and the extents of an image argument.
    fn image_at(&self, scene: &Scene, address: u64) -> Option<(String, Vec<u32>)> {
        self.signature().args.iter().zip(&self.bindings).find_map(|(arg, binding)| {
            let Binding::Memory(memory) = binding else { return None };
            let image = memory.upgrade()?.image.filter(|_| scene.word(arg.offset) == address)?;
            let extents = [image.width, image.height, image.depth, image.layers].into_iter().filter(|&size| size > 0);
            Some((arg.name.clone(), extents.map(|size| size as u32).collect()))
        })
    }
}

impl Scene<'_> {
    /// The 64-bit pushed constant at this offset.
    fn word(&self, offset: u32) -> u64 {
        bytemuck::pod_read_unaligned(&self.constants[offset as usize..][..size_of::<u64>()])
    }
}
