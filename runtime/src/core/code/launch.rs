//! A launch: a kernel's arguments as they were at the enqueue, and its range.

use std::mem::offset_of;
use std::ops::Range;
use std::sync::{Arc, Weak};

use cruller_backend::unit::{Access, Arg, ArgKind, ImageDescriptor};
use opencl_sys::*;
use smallvec::SmallVec;

use super::checked::{Checked, Scene};
use super::constants::Constants;
use super::kernel::{Binding, Entry, Kernel};
use super::recipe::{Ranges, Recipe, Sizes, Use};
use crate::core::data::memory::Memory;
use crate::core::data::storage::Intent;
use crate::core::setup::context::Context;
use crate::core::setup::device::Device;
use crate::device::channel::Channel;
use crate::device::cpu::Brief;
use crate::device::host_memory::ALIGNMENT;
use crate::device::{Invocation, Strays};
use crate::plain::error::{Result, bail, ensure};
use crate::plain::range::NdRange;
use crate::process;
use crate::workers::pool::Urgency;

pub struct Launch {
    recipe: Arc<Recipe>,
    /// One for each of the recipe's uses, and then the buffers that the kernel reaches indirectly.
    memories: Memories,
}

type Memories = SmallVec<[Arc<Memory>; 8]>;

impl Launch {
    /// A launch like the kernel's last, if that had these sizes and the arguments that it has now.
    pub fn again(kernel: &Kernel, entry: &Entry, sizes: &Sizes) -> Option<Self> {
        // Dropping these may call the application's destructors, so they are declared ahead of the lock.
        let mut memories = Memories::new();
        let arguments = kernel.arguments();
        let recipe = arguments.last_launch.as_ref()?;
        let still_holds = recipe.arguments_version == arguments.version
            && recipe.sizes == *sizes
            && recipe.largest_svm == largest_svm(kernel)
            && recipe.generation == process::generation()
            && Arc::ptr_eq(&recipe.module, &entry.executable.module);
        for binding in still_holds.then_some(&arguments.bindings)? {
            if let Binding::Memory(memory) | Binding::Within(memory, _) = binding {
                memories.push(memory.upgrade()?);
            }
        }
        for memory in arguments.indirect_buffers.iter().filter_map(Weak::upgrade) {
            memories.push(memory);
        }
        Some(Self { recipe: Arc::clone(recipe), memories })
    }

    /// Checks the arguments, and lets the device compile what the launch needs. A range of no items gives `None`.
    pub fn new(kernel: &Kernel, entry: &Entry, sizes: Sizes, local: [u64; 3]) -> Result<Option<Self>> {
        let mut memories = Memories::new();
        let mut recipe = Recipe::new(kernel, entry, sizes, local, &mut memories)?;
        if sizes.global.contains(&0) {
            return Ok(None);
        }
        let Recipe { constants, uses, svm, .. } = &mut recipe;
        recipe.buffers = place(constants, uses, &memories, svm, |memory, _| Ok(memory.host_address()))?;
        recipe.prepared = recipe.module.prepare(&recipe.invocation(&recipe.constants, &recipe.buffers))?;

        let last = &mut kernel.arguments().last_launch;
        match last.as_mut().and_then(Arc::get_mut) {
            Some(ended) => *ended = recipe,
            None => *last = Some(Arc::new(recipe)),
        }
        Ok(last.clone().map(|recipe| Self { recipe, memories }))
    }

    pub fn urgency(&self) -> Urgency {
        let recipe = &*self.recipe;
        recipe.module.urgency(&recipe.invocation(&recipe.constants, &recipe.buffers))
    }

    pub fn brief(&self) -> Option<Brief> {
        let recipe = &*self.recipe;
        recipe.module.brief(&recipe.invocation(&recipe.constants, &recipe.buffers)).filter(|_| recipe.checked.is_none())
    }

    /// With the memory objects' host addresses.
    pub fn constants(&self) -> &[u8] {
        &self.recipe.constants
    }

    /// Whether it only goes into a channel.
    pub fn only_starts(&self) -> bool {
        self.recipe.checked.is_none() && self.recipe.module.only_starts(self.recipe.kernel)
    }

    /// Calls `before` once the buffers are on the device.
    ///
    /// # Safety
    /// SVM that the arguments name must be alive, and the kernel must stay within its memory.
    pub unsafe fn run(
        &self,
        context: &Context,
        device: &Device,
        channel: Option<&dyn Channel>,
        before: impl FnOnce() -> Result,
    ) -> Result {
        let Self { recipe, memories } = self;
        let run = |constants: &Constants, buffers: &Ranges| {
            before()?;
            let start = |constants: &Constants| {
                let invocation = Invocation { channel, ..recipe.invocation(constants, buffers) };
                // SAFETY: the caller's promise. The constants are aligned, and `memories` keeps their objects alive.
                unsafe { recipe.module.run(&invocation, context.settings.on_print.as_ref()) }
            };
            match &recipe.checked {
                Some(checked) => checked.run(&Scene { recipe, constants, memories, context, device }, channel, &start),
                None => start(constants),
            }
        };
        if context.is_in_host_memory {
            return run(&recipe.constants, &recipe.buffers);
        }
        let mut constants = recipe.constants.clone();
        let on_device = |memory: &Memory, intent| memory.address_on(device, intent);
        let buffers = place(&mut constants, &recipe.uses, memories, &recipe.svm, on_device)?;
        for memory in &memories[recipe.uses.len()..] {
            on_device(memory, if memory.has(CL_MEM_READ_ONLY) { Intent::Read } else { Intent::Write })?;
        }
        run(&constants, &buffers)
    }
}

impl Recipe {
    /// Adds the memory objects to `memories`, which the caller drops once the kernel's lock has gone.
    fn new(kernel: &Kernel, entry: &Entry, sizes: Sizes, local: [u64; 3], memories: &mut Memories) -> Result<Self> {
        let (signature, arguments) = (entry.signature(), kernel.arguments());
        let needed = entry.local_bytes(&arguments);
        let limit = entry.executable.device.limits().local_memory;
        let name = &signature.name;
        ensure!(
            needed <= limit,
            CL_OUT_OF_RESOURCES,
            "kernel '{name}' needs {needed} bytes of local memory, over {limit}"
        );

        kernel.check_arguments(&arguments, &entry.executable.device)?;

        let has_strays = arguments.allows_system_pointers && entry.executable.device.has_system_svm();
        let (Sizes { dimensions, offset, global, .. }, largest_svm) = (sizes, largest_svm(kernel));
        let mut recipe = Self {
            sizes,
            arguments_version: arguments.version,
            largest_svm,
            generation: process::generation(),
            module: Arc::clone(&entry.executable.module),
            kernel: entry.index,
            range: NdRange { dimensions, global, offset, local },
            constants: arguments.constants.clone(),
            buffers: Ranges::new(),
            local_bytes: signature.local_size,
            uses: SmallVec::new(),
            svm: Vec::new(),
            largest_buffer: largest_svm,
            strays: if has_strays { Strays::InMemory } else { Strays::Nowhere },
            private_buffers: true,
            prepared: None,
            checked: None,
        };
        for (index, (arg, binding)) in signature.args.iter().zip(&arguments.bindings).enumerate() {
            memories.extend(recipe.bind(name, index, arg, binding)?);
        }
        for memory in arguments.indirect_buffers.iter().filter_map(Weak::upgrade) {
            recipe.largest_buffer = recipe.largest_buffer.max(memory.size as u64);
            memories.push(memory);
        }
        recipe.checked = Checked::new(entry, &arguments.bindings, &mut recipe);
        Ok(recipe)
    }

    /// Gives the argument's memory object, if it has one.
    fn bind(&mut self, kernel: &str, index: usize, arg: &Arg, binding: &Binding) -> Result<Option<Arc<Memory>>> {
        let name = &arg.name;
        self.private_buffers &= matches!(binding, Binding::Value | Binding::Local(_) | Binding::Memory(_));
        match binding {
            Binding::Unset | Binding::Value => {}
            Binding::Local(size) => {
                let start = self.local_bytes.next_multiple_of(ALIGNMENT as u64);
                self.constants.write(arg.offset, &start.to_ne_bytes());
                self.local_bytes = start + size;
            }
            Binding::Svm(range) => {
                self.largest_buffer = self.largest_buffer.max(range.end - range.start);
                self.svm.push(range.clone());
            }
            Binding::System | Binding::Stray => self.strays = Strays::InArguments,
            Binding::Within(buffer, skipped) => match buffer.upgrade() {
                Some(buffer) => return Ok(Some(self.add_use(arg, buffer, *skipped))),
                None => self.strays = Strays::InArguments,
            },
            Binding::Memory(memory) => {
                let Some(memory) = memory.upgrade() else {
                    bail!(CL_INVALID_MEM_OBJECT, "argument {index} ('{name}') of kernel '{kernel}' has been released")
                };
                return Ok(Some(self.add_use(arg, memory, 0)));
            }
        }
        Ok(None)
    }

    fn add_use(&mut self, arg: &Arg, memory: Arc<Memory>, skipped: usize) -> Arc<Memory> {
        let only_reads = memory.has(CL_MEM_READ_ONLY) || matches!(arg.kind, ArgKind::Image(_, Access::ReadOnly));
        // A buffer is its address, and an image starts with its address.
        const { assert!(offset_of!(ImageDescriptor, address) == 0) };
        let intent = if only_reads { Intent::Read } else { Intent::Write };
        let whole = memory.parent.as_ref().unwrap_or(&memory);
        self.private_buffers &= !whole.has(CL_MEM_USE_HOST_PTR) && whole.addresses.get().is_none();
        self.uses.push(Use { offset: arg.offset, skipped, intent });
        self.largest_buffer = self.largest_buffer.max(memory.size as u64);
        memory
    }
}

fn largest_svm(kernel: &Kernel) -> u64 {
    kernel.program().context.svm.largest() as u64
}

/// Writes each memory object's address among the constants, and gives `Invocation::buffers`.
fn place(
    constants: &mut Constants,
    uses: &[Use],
    memories: &[Arc<Memory>],
    svm: &[Range<u64>],
    address_of: impl Fn(&Memory, Intent) -> Result<usize>,
) -> Result<Ranges> {
    let mut buffers = Ranges::new();
    svm.iter().for_each(|range| buffers.push(range.clone()));
    for (used, memory) in uses.iter().zip(memories) {
        let address = address_of(memory, used.intent)? as u64;
        constants.write(used.offset, &(address + used.skipped as u64).to_ne_bytes());
        buffers.push(address..address + memory.size as u64);
    }
    buffers.sort_unstable_by_key(|range| range.start);
    Ok(buffers)
}
