//! Typed buffers in the shared context.

use crate::{Pages, cl_mem, client, ok, session};
use bytemuck::Pod;
use std::marker::PhantomData;

pub struct Buffer<T> {
    buffer: client::Buffer,
    /// Declared after the buffer, so that it is unmapped after the buffer is released.
    _pages: Option<Pages>,
    element: PhantomData<T>,
}

/// The side of a buffer on which an inaccessible page lies.
#[derive(Clone, Copy, Debug)]
pub enum Guard {
    Before,
    After,
}

impl<T: Pod> Buffer<T> {
    #[track_caller]
    pub fn new(values: &[T]) -> Self {
        Self { buffer: ok(session().buffer(bytemuck::cast_slice(values))), _pages: None, element: PhantomData }
    }

    #[track_caller]
    pub fn zeros(length: usize) -> Self {
        Self::new(&vec![T::zeroed(); length])
    }

    #[track_caller]
    pub fn from_fn(length: usize, value: impl FnMut(usize) -> T) -> Self {
        Self::new(&Vec::from_iter((0..length).map(value)))
    }

    /// A buffer in host memory that touches a guard page, so that an access just outside it ends the process.
    #[track_caller]
    pub fn guarded(values: &[T], guard: Guard) -> Self {
        let bytes = size_of_val(values);
        let mut pages = Pages::reserve(bytes);
        let usable = pages.open(0..bytes.div_ceil(Pages::SIZE));
        let skipped = match guard {
            Guard::Before => 0,
            Guard::After => usable.len() - bytes,
        };
        let host = &mut usable[skipped..][..bytes];
        host.copy_from_slice(bytemuck::cast_slice(values));
        // SAFETY: the pages are kept for as long as the buffer.
        let buffer = unsafe { session().buffer_in_place(host.as_mut_ptr().cast(), bytes) };
        Self { buffer: ok(buffer), _pages: Some(pages), element: PhantomData }
    }

    #[track_caller]
    pub fn read(&self) -> Vec<T> {
        ok(session().read(&self.buffer))
    }

    pub fn raw(&self) -> cl_mem {
        self.buffer.raw()
    }
}
