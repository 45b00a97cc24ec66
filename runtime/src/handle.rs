//! Handles, and the reference counts that the API shows.
//!
//! A handle is the address of a cell in its type's table. Cells are never freed and always start with the dispatch
//! pointer, so the loader can follow a stale handle. Looking a handle up compares addresses and never reads through it,
//! so null, released, wrong-type and foreign handles all just fail to match.
//!
//! The application's references share one `Arc`. After its last release a handle still works while another object or an
//! unfinished command keeps the object alive, as when a kernel's program is queried.

use std::collections::VecDeque;
use std::marker::PhantomData;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Weak};

use cruller_sync::{Mutex, OnceLock};
use opencl_sys::{cl_int, cl_uint};

use crate::plain::error::{Error, Result};

/// A cell waits for this many later frees before it is reused, so that a stale handle stays an error for long.
const QUARANTINE: usize = 4096;
const FIRST_SEGMENT: usize = 64;

static DISPATCH_TABLE: AtomicUsize = AtomicUsize::new(0);

/// Sets the table that the loader finds through every handle. It must be called before any handle is made.
pub fn set_dispatch_table<D>(table: &'static D) {
    DISPATCH_TABLE.store(std::ptr::from_ref(table).expose_provenance(), Ordering::Relaxed);
}

/// A `cl_context`, `cl_mem` and so on, as the application gave it: any value at all.
#[repr(transparent)]
pub struct Handle<T>(usize, PhantomData<fn() -> T>);

impl<T> Clone for Handle<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Handle<T> {}

/// The null handle.
impl<T> Default for Handle<T> {
    fn default() -> Self {
        Self::from_address(0)
    }
}

impl<T> Handle<T> {
    pub fn from_address(address: usize) -> Self {
        Self(address, PhantomData)
    }

    pub fn is_null(self) -> bool {
        self.0 == 0
    }
}

impl<T: Object> Handle<T> {
    /// Gives the application its first reference to `object`.
    pub fn publish(object: Arc<T>) -> Self {
        let cell = *object.slot().0.get_or_init(|| T::table().allocate());
        *cell.entry.lock() = Entry { references: 1, object: Arc::downgrade(&object), held: Some(object) };
        cell.handle()
    }

    pub fn get(self) -> Result<Arc<T>> {
        self.cell().and_then(|cell| cell.entry.lock().object.upgrade()).ok_or_else(|| self.invalid())
    }

    pub fn retain(self) -> Result {
        let mut entry = self.cell().ok_or_else(|| self.invalid())?.entry.lock();
        if entry.held.is_none() {
            entry.held = Some(entry.object.upgrade().ok_or_else(|| self.invalid())?);
        }
        entry.references += 1;
        Ok(())
    }

    pub fn release(self) -> Result {
        let mut entry = self.cell().ok_or_else(|| self.invalid())?.entry.lock();
        entry.references = entry.references.checked_sub(1).ok_or_else(|| self.invalid())?;
        let last = if entry.references == 0 { entry.held.take() } else { None };
        // Dropping the object takes this lock and calls the application's destructors, so the lock is released first.
        drop(entry);
        drop(last);
        Ok(())
    }

    fn cell(self) -> Option<&'static Cell<T>> {
        T::table().segments.iter().filter_map(OnceLock::get).find_map(|segment| {
            let offset = self.0.wrapping_sub(segment.as_ptr() as usize);
            segment.get(offset / size_of::<Cell<T>>()).filter(|_| offset.is_multiple_of(size_of::<Cell<T>>()))
        })
    }

    #[cold]
    fn invalid(self) -> Error {
        let (noun, (code, name)) = (T::NOUN, T::INVALID);
        let cause = match self.cell() {
            Some(_) => format!("the {noun} {:#x} has been released", self.0),
            None if self.is_null() => format!("the {noun} is null"),
            None => format!("{:#x} is no {noun} of this platform", self.0),
        };
        Error { code, name, cause }
    }
}

/// What a handle can stand for. `object!` implements it.
pub trait Object: Sized + Send + Sync + 'static {
    /// What messages call it.
    const NOUN: &'static str;
    /// The code for a bad handle, and its name.
    const INVALID: (cl_int, &'static str);

    fn table() -> &'static Table<Self>;
    fn slot(&self) -> &Slot<Self>;

    /// Null until the object is published.
    fn handle(&self) -> Handle<Self> {
        self.slot().0.get().map(|cell| cell.handle()).unwrap_or_default()
    }

    /// The application's references, or 1 if only other objects keep this one alive.
    fn reference_count(&self) -> cl_uint {
        self.slot().0.get().map_or(0, |cell| cell.entry.lock().references).max(1) as cl_uint
    }
}

/// Implements `Object` for a struct with a field `slot`.
macro_rules! object {
    ($type:ident, $noun:literal, $invalid:ident) => {
        impl $crate::handle::Object for $type {
            const NOUN: &'static str = $noun;
            const INVALID: (opencl_sys::cl_int, &'static str) = (opencl_sys::$invalid, stringify!($invalid));

            fn table() -> &'static $crate::handle::Table<Self> {
                static TABLE: $crate::handle::Table<$type> = $crate::handle::Table::new();
                &TABLE
            }

            fn slot(&self) -> &$crate::handle::Slot<Self> {
                &self.slot
            }
        }
    };
}

pub(crate) use object;

/// An object's claim on its cell, from when it is published until it is dropped.
pub struct Slot<T: Object>(OnceLock<&'static Cell<T>>);

impl<T: Object> Default for Slot<T> {
    fn default() -> Self {
        Self(OnceLock::new())
    }
}

impl<T: Object> Drop for Slot<T> {
    fn drop(&mut self) {
        if let Some(cell) = self.0.take() {
            cell.entry.lock().object = Weak::new();
            T::table().free.lock().push_back(cell);
        }
    }
}

#[repr(C)]
struct Cell<T> {
    dispatch: usize,
    entry: Mutex<Entry<T>>,
}

struct Entry<T> {
    references: u64,
    /// Present while `references` is not 0.
    held: Option<Arc<T>>,
    object: Weak<T>,
}

impl<T> Cell<T> {
    fn empty() -> Self {
        Self {
            dispatch: DISPATCH_TABLE.load(Ordering::Relaxed),
            entry: Mutex::new(Entry { references: 0, held: None, object: Weak::new() }),
        }
    }

    fn handle(&self) -> Handle<T> {
        Handle::from_address(std::ptr::from_ref(self) as usize)
    }
}

/// All cells of one type. Each segment is twice as long as the one before.
pub struct Table<T: 'static> {
    segments: [OnceLock<Box<[Cell<T>]>>; 28],
    used: AtomicUsize,
    free: Mutex<VecDeque<&'static Cell<T>>>,
}

impl<T> Table<T> {
    pub const fn new() -> Self {
        Self { segments: [const { OnceLock::new() }; _], used: AtomicUsize::new(0), free: Mutex::new(VecDeque::new()) }
    }

    fn allocate(&'static self) -> &'static Cell<T> {
        let mut free = self.free.lock();
        if free.len() > QUARANTINE
            && let Some(cell) = free.pop_front()
        {
            return cell;
        }
        let position = FIRST_SEGMENT + self.used.fetch_add(1, Ordering::Relaxed);
        let number = (position / FIRST_SEGMENT).ilog2() as usize;
        let length = FIRST_SEGMENT << number;
        &self.segments[number].get_or_init(|| (0..length).map(|_| Cell::empty()).collect())[position - length]
    }
}
