//! The values that a case can give to a kernel's parameters.

use crate::{Buffer, cl_mem, client};
use bytemuck::Pod;

/// A kernel argument: a number, an array of them for a vector or struct, a [`Buffer`], a [`Local`] or a [`Handle`].
pub trait Arg {
    fn set(&self, kernel: &mut client::Kernel, index: u32) -> client::Result<()>;
}

/// The size in bytes of a `local` pointer's memory.
pub struct Local(pub usize);

/// A memory object or a sampler that the case made itself, or null.
pub struct Handle(pub cl_mem);

impl<T: Pod> Arg for T {
    fn set(&self, kernel: &mut client::Kernel, index: u32) -> client::Result<()> {
        kernel.set_bytes(index, bytemuck::bytes_of(self))
    }
}

impl<T: Pod> Arg for Buffer<T> {
    fn set(&self, kernel: &mut client::Kernel, index: u32) -> client::Result<()> {
        kernel.set_handle(index, self.raw())
    }
}

impl Arg for Local {
    fn set(&self, kernel: &mut client::Kernel, index: u32) -> client::Result<()> {
        kernel.set_local(index, self.0)
    }
}

impl Arg for Handle {
    fn set(&self, kernel: &mut client::Kernel, index: u32) -> client::Result<()> {
        kernel.set_handle(index, self.0)
    }
}
