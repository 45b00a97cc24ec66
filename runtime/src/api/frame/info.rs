//! The answers of `clGet*Info` queries.

use std::ffi::c_void;
use std::sync::Arc;

use opencl_sys::*;
use smallvec::SmallVec;

use super::call::{Call, InContext, status};
use super::pointers::{Out, Plain, bytes_of};
use crate::handle::{Handle, Object};
use crate::plain::error::{Error, Result, ensure, error};

/// An answer's bytes.
pub struct Info(SmallVec<[u8; 32]>);

impl Info {
    pub fn of<T: Plain>(value: T) -> Self {
        Self::list(&[value])
    }

    pub fn list<T: Plain>(values: &[T]) -> Self {
        Self(bytes_of(values).into())
    }

    pub fn flag(value: bool) -> Self {
        Self::of(cl_bool::from(value))
    }

    pub fn text(text: impl AsRef<[u8]>) -> Self {
        let mut info = Self::list(text.as_ref());
        info.0.push(0);
        info
    }

    /// Null for `None`.
    pub fn handle<'a, T: Object>(object: impl Into<Option<&'a Arc<T>>>) -> Self {
        Self::of(object.into().map(|object| object.handle()).unwrap_or_default())
    }

    pub fn handles<T: Object>(objects: &[Arc<T>]) -> Self {
        Self::list(&Vec::from_iter(objects.iter().map(|object| object.handle())))
    }

    /// A list of `cl_name_version`.
    pub fn versions<'a>(items: impl IntoIterator<Item = (&'a str, cl_version)>) -> Self {
        let item = |(text, version): (&str, _)| {
            let mut name = [0; CL_NAME_VERSION_MAX_NAME_SIZE];
            name[..text.len()].copy_from_slice(text.as_bytes());
            cl_name_version { version, name }
        };
        Self::list(&Vec::from_iter(items.into_iter().map(item)))
    }
}

pub fn unknown(name: cl_uint) -> Error {
    error!(CL_INVALID_VALUE, "param_name {name:#x} is not one that this query knows")
}

/// Where an answer goes.
pub struct Reply<'a> {
    capacity: usize,
    place: *mut u8,
    size: Out<'a, usize>,
}

impl<'a> Reply<'a> {
    /// # Safety
    /// `place` must be null, or have room for `capacity` bytes.
    pub unsafe fn new(capacity: usize, place: *mut c_void, size: Out<'a, usize>) -> Self {
        Self { capacity, place: place.cast(), size }
    }

    /// Runs a query's entry point.
    pub fn answer(self, name: &str, query: impl FnOnce(&mut Call) -> Result<Info>) -> cl_int {
        status(name, |call| {
            let Info(bytes) = query(call)?;
            if self.announce(bytes.len())? {
                // SAFETY: there is room, by the promise made to `new`.
                unsafe { self.place.copy_from_nonoverlapping(bytes.as_ptr(), bytes.len()) };
            }
            Ok(())
        })
    }

    /// Reports the answer's size. Returns whether the answer itself is wanted, in which case it fits.
    pub fn announce(&self, size: usize) -> Result<bool> {
        let (wanted, capacity) = (!self.place.is_null(), self.capacity);
        ensure!(
            !wanted || size <= capacity,
            CL_INVALID_VALUE,
            "the answer has {size} bytes, but there is room for {capacity}"
        );
        self.size.set(size);
        Ok(wanted)
    }
}

/// An object whose query takes nothing but a name.
pub trait Query: InContext {
    fn query(&self, name: cl_uint) -> Result<Info>;
}

pub unsafe extern "C" fn get_info<T: Query>(
    handle: Handle<T>,
    name: cl_uint,
    capacity: usize,
    place: *mut c_void,
    size: Out<usize>,
) -> cl_int {
    // SAFETY: the API's contract.
    let reply = unsafe { Reply::new(capacity, place, size) };
    reply.answer(T::ENTRY_POINTS[2], |call| call.get(handle)?.query(name))
}
