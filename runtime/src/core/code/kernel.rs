//! Kernel objects: a kernel of a built program, and the arguments that have been set.

use std::ops::Range;
use std::sync::{Arc, Weak};

use cruller_backend::unit::{self, Arg, ArgKind, MEMORY_ALIGN, Unit};
use cruller_sync::{Mutex, MutexGuard};
use opencl_sys::*;

use super::constants::Constants;
use super::program::{Executable, Program};
use super::recipe::Recipe;
use crate::core::data::memory::Memory;
use crate::core::setup::device::Device;
use crate::device::KernelLimits;
use crate::handle::{Slot, object};
use crate::plain::error::{Result, bail, ensure, error};

pub struct Kernel {
    slot: Slot<Kernel>,
    /// One for each device that the program is built for. There is at least one, and their signatures agree.
    entries: Vec<Entry>,
    arguments: Mutex<Arguments>,
    attachment: Attachment,
}

object!(Kernel, "kernel", CL_INVALID_KERNEL);

/// The kernel on one device.
#[derive(Clone)]
pub struct Entry {
    pub executable: Executable,
    /// In the Unit.
    pub index: usize,
    pub limits: KernelLimits,
}

#[derive(Clone)]
pub struct Arguments {
    /// Holds the values. What a `Binding` stands for is filled in at each launch.
    pub constants: Constants,
    pub bindings: Vec<Binding>,
    /// The buffers that the kernel may reach by stored device addresses.
    pub indirect_buffers: Vec<Weak<Memory>>,
    /// Whether it may follow stored pointers into the system's own memory.
    pub allows_system_pointers: bool,
    /// Counts the changes to all of the above.
    pub version: u64,
    pub last_launch: Option<Arc<Recipe>>,
}

#[derive(Clone)]
pub enum Binding {
    Unset,
    Value,
    /// This many bytes of local memory.
    Local(u64),
    /// An argument does not keep its object alive.
    Memory(Weak<Memory>),
    /// A device address, at this offset in a buffer.
    Within(Weak<Memory>, usize),
    /// A pointer into these addresses, which are an SVM or a USM allocation.
    Svm(Range<u64>),
    /// A pointer into the system's own memory, which only a device with system SVM may be given.
    System,
    /// Any other pointer.
    Stray,
}

impl PartialEq for Binding {
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Unset, Self::Unset) | (Self::Value, Self::Value) => true,
            (Self::System, Self::System) | (Self::Stray, Self::Stray) => true,
            (Self::Within(a, a_offset), Self::Within(b, b_offset)) => a.ptr_eq(b) && a_offset == b_offset,
            (Self::Local(a), Self::Local(b)) => a == b,
            (Self::Memory(a), Self::Memory(b)) => a.ptr_eq(b),
            (Self::Svm(a), Self::Svm(b)) => a == b,
            _ => false,
        }
    }
}

/// Keeps a program alive, and prevents it from being built again.
struct Attachment(Arc<Program>);

impl Drop for Attachment {
    fn drop(&mut self) {
        self.0.detach_kernel();
    }
}

impl Entry {
    pub fn signature(&self) -> &unit::Kernel {
        &self.executable.unit.kernels[self.index]
    }

    /// The bytes of the kernel's `local` variables and of the `local` arguments that are set. Where local memory is the
    /// hardware's, the padding before each argument takes from it too.
    pub fn local_bytes(&self, arguments: &Arguments) -> u64 {
        let alignment = if self.executable.device.driver.own_memory().is_some() { MEMORY_ALIGN.into() } else { 1 };
        let locals =
            self.signature().args.iter().zip(&arguments.bindings).filter(|(arg, _)| arg.kind == ArgKind::Local);
        locals.fold(self.signature().local_size, |end, (_, binding)| {
            let size = if let Binding::Local(size) = binding { *size } else { 0 };
            end.checked_next_multiple_of(alignment).unwrap_or(end).saturating_add(size)
        })
    }
}

impl Kernel {
    pub fn new(program: &Arc<Program>, name: &str) -> Result<Arc<Self>> {
        let executables = program.attach_kernel()?;
        let attachment = Attachment(Arc::clone(program));
        let position = |unit: &Unit| unit.kernels.iter().position(|kernel| kernel.name == name);
        let entry = |executable: &Executable| {
            let index = position(&executable.unit)?;
            Some(Entry { executable: executable.clone(), index, limits: executable.module.kernel_limits(index) })
        };
        let entries: Vec<_> = executables.iter().filter_map(entry).collect();
        let first =
            entries.first().ok_or_else(|| error!(CL_INVALID_KERNEL_NAME, "the program has no kernel '{name}'"))?;
        let layout = |arg: &Arg| (arg.kind, arg.offset, arg.size);
        let args = &first.signature().args;
        ensure!(
            entries.len() == executables.len()
                && entries.iter().all(|entry| entry.signature().args.iter().map(layout).eq(args.iter().map(layout))),
            CL_INVALID_KERNEL_DEFINITION,
            "kernel '{name}' differs between the devices"
        );
        let constants = Constants::zeroed(first.signature().args_size as usize);
        let bindings = vec![Binding::Unset; args.len()];
        let arguments = Mutex::new(Arguments {
            constants,
            bindings,
            indirect_buffers: Vec::new(),
            allows_system_pointers: true,
            version: 0,
            last_launch: None,
        });
        Ok(Arc::new(Self { slot: Slot::default(), entries, arguments, attachment }))
    }

    /// Another kernel object with the same arguments.
    pub fn duplicate(&self) -> Result<Arc<Self>> {
        let copy = Self::new(self.program(), &self.signature().name)?;
        *copy.arguments() = self.arguments().clone();
        Ok(copy)
    }

    pub fn program(&self) -> &Arc<Program> {
        &self.attachment.0
    }

    pub fn signature(&self) -> &unit::Kernel {
        self.entries[0].signature()
    }

    pub fn entry_for(&self, device: &Arc<Device>) -> Option<&Entry> {
        device.lineage().find_map(|device| self.entries.iter().find(|entry| *entry.executable.device == *device))
    }

    /// For a launch.
    pub fn entry_on(&self, device: &Arc<Device>) -> Result<&Entry> {
        let unbuilt = || error!(CL_INVALID_PROGRAM_EXECUTABLE, "the program is not built for the queue's device");
        self.entry_for(device).ok_or_else(unbuilt)
    }

    pub fn arg(&self, index: cl_uint) -> Result<&Arg> {
        let unit::Kernel { name, args, .. } = self.signature();
        let count = args.len();
        let missing =
            || error!(CL_INVALID_ARG_INDEX, "kernel '{name}' has {count} arguments, so none has index {index}");
        args.get(index as usize).ok_or_else(missing)
    }

    pub fn arguments(&self) -> MutexGuard<'_, Arguments> {
        self.arguments.lock()
    }

    /// Whether all of `arguments` are set, to what the device can take.
    pub fn check_arguments(&self, arguments: &Arguments, device: &Device) -> Result {
        let unit::Kernel { name: kernel, args, .. } = self.signature();
        for (index, (Arg { name, .. }, binding)) in args.iter().zip(&arguments.bindings).enumerate() {
            let argument = format_args!("argument {index} ('{name}') of kernel '{kernel}'");
            match binding {
                Binding::Unset => bail!(CL_INVALID_KERNEL_ARGS, "{argument} is not set"),
                Binding::System if !device.has_system_svm() => {
                    bail!(CL_INVALID_OPERATION, "{argument} is no SVM allocation, and the device has no system SVM")
                }
                _ => {}
            }
        }
        Ok(())
    }

    /// `value` goes to the start of the argument's place among the constants.
    pub fn set_arg(&self, index: cl_uint, binding: Binding, value: &[u8]) {
        let mut arguments = self.arguments();
        let is_new_value = arguments.constants.write(self.signature().args[index as usize].offset, value);
        arguments.version += u64::from(is_new_value || arguments.bindings[index as usize] != binding);
        arguments.bindings[index as usize] = binding;
    }

    pub fn set_indirect_buffers(&self, buffers: Vec<Weak<Memory>>) {
        let mut arguments = self.arguments();
        let is_same = arguments.indirect_buffers.iter().map(Weak::as_ptr).eq(buffers.iter().map(Weak::as_ptr));
        arguments.version += u64::from(!is_same);
        arguments.indirect_buffers = buffers;
    }

    pub fn allow_system_pointers(&self, is_allowed: bool) {
        let mut arguments = self.arguments();
        arguments.version += u64::from(arguments.allows_system_pointers != is_allowed);
        arguments.allows_system_pointers = is_allowed;
    }
}
