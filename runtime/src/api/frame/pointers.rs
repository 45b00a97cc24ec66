//! Reading from and writing to the application's memory.

use std::borrow::Cow;
use std::cell::Cell;
use std::ffi::{CStr, c_char, c_void};
use std::fmt::LowerHex;
use std::mem::MaybeUninit;

use opencl_sys::*;

use crate::handle::Handle;
use crate::plain::error::{Result, ensure, error};

/// An optional place for one result. It may alias an input, as an event often does its own wait list.
#[repr(transparent)]
pub struct Out<'a, T>(Option<&'a Cell<MaybeUninit<T>>>);

impl<T> Out<'_, T> {
    pub fn none() -> Self {
        Self(None)
    }

    pub fn is_wanted(&self) -> bool {
        self.0.is_some()
    }

    pub fn set(&self, value: T) {
        if let Some(place) = self.0 {
            place.set(MaybeUninit::new(value));
        }
    }
}

/// The pointer that the application gets back in a callback.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct UserData(*mut c_void);

// SAFETY: the runtime only hands it back, and the specification says that callbacks may come on any thread.
unsafe impl Send for UserData {}
// SAFETY: as above.
unsafe impl Sync for UserData {}

impl UserData {
    /// Data with no callback to take it is a mistake.
    pub fn check(self, has_callback: bool) -> Result {
        ensure!(has_callback || self.0.is_null(), CL_INVALID_VALUE, "user_data is given, but no callback");
        Ok(())
    }
}

/// A type whose values are just their bytes.
///
/// # Safety
/// It must have no padding.
pub unsafe trait Plain: Copy {}

// SAFETY: it is an integer.
unsafe impl Plain for u8 {}
// SAFETY: it is an integer.
unsafe impl Plain for u32 {}
// SAFETY: it is an integer.
unsafe impl Plain for i32 {}
// SAFETY: it is an integer.
unsafe impl Plain for u64 {}
// SAFETY: it is an integer.
unsafe impl Plain for usize {}
// SAFETY: it is an integer.
unsafe impl Plain for isize {}
// SAFETY: its fields fill it.
unsafe impl Plain for cl_name_version {}
// SAFETY: its fields fill it.
unsafe impl Plain for cl_image_format {}
// SAFETY: its fields fill it.
unsafe impl Plain for cruller_backend::unit::ImageDescriptor {}
// SAFETY: it is an address.
unsafe impl<T> Plain for Handle<T> {}

pub fn bytes_of<T: Plain>(values: &[T]) -> &[u8] {
    // SAFETY: `Plain` values have no byte that is undefined.
    unsafe { std::slice::from_raw_parts(values.as_ptr().cast(), size_of_val(values)) }
}

/// An argument that must not be null.
pub fn required<T>(argument: Option<T>, name: &str) -> Result<T> {
    argument.ok_or_else(|| error!(CL_INVALID_VALUE, "{name} is null"))
}

/// `None` if `start` is null.
///
/// # Safety
/// Otherwise it must point to `count` values that outlive the result.
pub unsafe fn array<'a, T>(start: *const T, count: usize) -> Option<&'a [T]> {
    // SAFETY: the caller's promise.
    (!start.is_null()).then(|| unsafe { std::slice::from_raw_parts(start, count) })
}

/// An array and its length, which must both be given or both be left out.
pub struct List<'a, T> {
    count: usize,
    items: Option<&'a [T]>,
}

impl<'a, T> List<'a, T> {
    /// # Safety
    /// As for `array`.
    pub unsafe fn new(count: cl_uint, start: *const T) -> Self {
        // SAFETY: the caller's promise.
        Self { count: count as usize, items: unsafe { array(start, count as usize) } }
    }

    /// `None` if only one of the two is given.
    pub fn consistent(&self) -> Option<&'a [T]> {
        (self.items.is_some() == (self.count > 0)).then(|| self.items.unwrap_or_default())
    }

    pub fn optional(&self, name: &str) -> Result<&'a [T]> {
        let (count, state) = (self.count, if self.items.is_some() { "not null" } else { "null" });
        self.consistent().ok_or_else(|| error!(CL_INVALID_VALUE, "{name} is {state}, but its length is {count}"))
    }

    pub fn required(&self, name: &str) -> Result<&'a [T]> {
        ensure!(self.count > 0, CL_INVALID_VALUE, "{name} is empty");
        self.optional(name)
    }
}

/// Room for a list of results, and a place for how many there are.
pub struct OutList<'a, T> {
    room: Option<&'a mut [MaybeUninit<T>]>,
    count: Out<'a, cl_uint>,
}

impl<'a, T> OutList<'a, T> {
    /// # Safety
    /// `start` must be null, or have room for `capacity` values.
    pub unsafe fn new(capacity: cl_uint, start: *mut T, count: Out<'a, cl_uint>) -> Self {
        // SAFETY: the caller's promise.
        let room =
            (!start.is_null()).then(|| unsafe { std::slice::from_raw_parts_mut(start.cast(), capacity as usize) });
        Self { room, count }
    }

    /// `None` if only the count is wanted.
    pub fn capacity(&self) -> Option<usize> {
        self.room.as_deref().map(<[_]>::len)
    }

    pub fn check_capacity(&self) -> Result {
        ensure!(self.capacity() != Some(0), CL_INVALID_VALUE, "an array is given, but num_entries is 0");
        Ok(())
    }

    pub fn check_wanted(&self) -> Result {
        ensure!(
            self.room.is_some() || self.count.is_wanted(),
            CL_INVALID_VALUE,
            "both the array and its count are null"
        );
        self.check_capacity()
    }

    /// Takes as many items as fit, but reports them all.
    pub fn fill(self, items: impl ExactSizeIterator<Item = T>) {
        self.count.set(items.len() as cl_uint);
        for (place, item) in self.room.into_iter().flatten().zip(items) {
            place.write(item);
        }
    }
}

/// `None` if `start` is null. Bytes that are not UTF-8 are replaced.
///
/// # Safety
/// Otherwise it must point to a C string that outlives the result.
pub unsafe fn text<'a>(start: *const c_char) -> Option<Cow<'a, str>> {
    // SAFETY: the caller's promise.
    (!start.is_null()).then(|| unsafe { CStr::from_ptr(start) }.to_string_lossy())
}

/// A list of names and values, with the 0 that ends it. Empty if `start` is null.
///
/// # Safety
/// Otherwise it must point to such a list.
pub unsafe fn property_list<T: Copy + Default + PartialEq>(start: *const T) -> Vec<T> {
    if start.is_null() {
        return Vec::new();
    }
    // SAFETY: the caller's promise. The search stops at the list's end.
    unsafe {
        let pairs = (0..).take_while(|pair| *start.add(2 * pair) != T::default()).count();
        std::slice::from_raw_parts(start, 2 * pairs + 1).to_vec()
    }
}

/// The names and values of a property list. No name may come twice.
pub fn property_pairs<T: Copy + PartialEq + LowerHex>(list: &[T]) -> Result<&[[T; 2]]> {
    let pairs = list.as_chunks().0;
    for (index, &[name, _]) in pairs.iter().enumerate() {
        ensure!(pairs[..index].iter().all(|old| old[0] != name), CL_INVALID_VALUE, "property {name:#x} comes twice");
    }
    Ok(pairs)
}
