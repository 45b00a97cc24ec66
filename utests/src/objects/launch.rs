//! Runs kernels in the shared session, and checks what they give.

use crate::client::{self, Range};
use crate::{Arg, Buffer, CL_KERNEL_WORK_GROUP_SIZE, assert_same, cl_kernel, device, ok, session};
use bytemuck::Pod;
use std::fmt::Debug;

/// The largest global size that [`Kernel::assert_each`] uses.
pub const MOST_ITEMS: usize = 192;

pub struct Kernel(pub client::Kernel);

impl Kernel {
    /// Sets the first arguments, and leaves the others as they are.
    #[track_caller]
    pub fn set(&mut self, arguments: &[&dyn Arg]) {
        for (index, argument) in (0..).zip(arguments) {
            if let Err(error) = argument.set(&mut self.0, index) {
                panic!("argument {index}: {error}");
            }
        }
    }

    /// Sets the arguments and runs the kernel to its end.
    #[track_caller]
    pub fn run(&mut self, sizes: impl Sizes, arguments: &[&dyn Arg]) {
        self.set(arguments);
        ok(session().run(&self.0, &sizes.into_range()));
    }

    /// Runs a kernel whose first parameter is a zeroed buffer with one `T` for each work-item, and gives that buffer.
    #[track_caller]
    pub fn map<T: Pod>(&mut self, sizes: impl Sizes, other_arguments: &[&dyn Arg]) -> Vec<T> {
        let range = sizes.into_range();
        let output = Buffer::zeros(range.global.iter().product());
        self.run(range, &[&[&output as &dyn Arg], other_arguments].concat());
        output.read()
    }

    /// Checks that [`Self::map`] gives `expected(global id)`, with groups that fill SIMD threads, groups that leave
    /// lanes over, groups of one item, and a prime size left to the runtime. No launch exceeds [`MOST_ITEMS`].
    #[track_caller]
    pub fn assert_each<T>(&mut self, other_arguments: &[&dyn Arg], expected: impl Fn(i32) -> T)
    where
        T: Pod + PartialEq + Debug,
    {
        for sizes in [(MOST_ITEMS, 64).into_range(), (111, 37).into_range(), (5, 1).into_range(), 101.into_range()] {
            let items = sizes.global[0] as i32;
            assert_same(self.map::<T>(sizes, other_arguments), (0..items).map(&expected));
        }
    }

    pub fn max_group_size(&self) -> usize {
        // SAFETY: the handle is live, and the query gives room for its answer.
        unsafe { crate::info!(usize, clGetKernelWorkGroupInfo(self.raw(), device(), CL_KERNEL_WORK_GROUP_SIZE)) }
    }

    pub fn raw(&self) -> cl_kernel {
        self.0.raw()
    }
}

/// The sizes of a launch: `64` or `[8, 8]` for a global size alone, `(64, 16)` or `([8, 8], [4, 2])` for global and
/// local sizes, or what [`range`] gives.
pub trait Sizes {
    fn into_range(self) -> Range;
}

/// Sizes with an offset. `local` and `offset` may be empty.
pub fn range(global: &[usize], local: &[usize], offset: &[usize]) -> Range {
    Range { global: global.to_vec(), local: local.to_vec(), offset: offset.to_vec() }
}

/// Sizes in three dimensions, with `fill` in those that are left out.
pub fn padded(sizes: &[usize], fill: usize) -> [usize; 3] {
    std::array::from_fn(|d| sizes.get(d).copied().unwrap_or(fill))
}

impl Sizes for Range {
    fn into_range(self) -> Range {
        self
    }
}

impl Sizes for usize {
    fn into_range(self) -> Range {
        [self].into_range()
    }
}

impl Sizes for (usize, usize) {
    fn into_range(self) -> Range {
        ([self.0], [self.1]).into_range()
    }
}

impl<const N: usize> Sizes for [usize; N] {
    fn into_range(self) -> Range {
        range(&self, &[], &[])
    }
}

impl<const N: usize> Sizes for ([usize; N], [usize; N]) {
    fn into_range(self) -> Range {
        range(&self.0, &self.1, &[])
    }
}
