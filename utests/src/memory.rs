//! Typed buffers in the shared context.

use crate::{cl_mem, client, ok, session};
use bytemuck::Pod;
use std::ffi::c_void;
use std::marker::PhantomData;
use std::ptr::null_mut;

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
        let pages = Pages::between_guards(bytes);
        let skipped = match guard {
            Guard::Before => 0,
            Guard::After => pages.usable_bytes - bytes,
        };
        // SAFETY: the usable pages hold `bytes` bytes from `host` on, and are kept for as long as the buffer.
        let buffer = unsafe {
            let host = pages.usable().byte_add(skipped);
            host.copy_from_nonoverlapping(values.as_ptr().cast(), bytes);
            session().buffer_in_place(host, bytes)
        };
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

/// Readable and writable pages with an inaccessible page on each side.
struct Pages {
    start: usize,
    usable_bytes: usize,
}

impl Pages {
    const SIZE: usize = 4096;

    fn between_guards(bytes: usize) -> Self {
        let usable_bytes = bytes.next_multiple_of(Self::SIZE);
        let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS;
        // SAFETY: a new anonymous mapping disturbs nothing.
        let start = unsafe { libc::mmap(null_mut(), usable_bytes + 2 * Self::SIZE, libc::PROT_NONE, flags, -1, 0) };
        assert_ne!(start, libc::MAP_FAILED);
        let pages = Self { start: start as usize, usable_bytes };
        // SAFETY: the range lies inside the mapping.
        assert_eq!(unsafe { libc::mprotect(pages.usable(), usable_bytes, libc::PROT_READ | libc::PROT_WRITE) }, 0);
        pages
    }

    fn usable(&self) -> *mut c_void {
        (self.start + Self::SIZE) as *mut c_void
    }
}

impl Drop for Pages {
    fn drop(&mut self) {
        // SAFETY: this is the whole mapping, and its buffer is gone.
        unsafe { libc::munmap(self.start as *mut c_void, self.usable_bytes + 2 * Self::SIZE) };
    }
}
