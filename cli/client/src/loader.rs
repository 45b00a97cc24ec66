//! Opens the system's ICD loader and calls its entry points by name.
//!
//! An entry point's signature is that of the field of the same name in `Entries`. One that the loader does not export
//! is asked of the first platform.

use crate::{Entries, Platform};
use libloading::Library;
use std::ffi::{CString, OsStr, c_void};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicPtr, Ordering};

/// Makes `driver` the only driver that the loader sees, in this process and its children.
///
/// # Safety
/// This changes the environment, so no other thread may be running.
pub unsafe fn select(driver: impl AsRef<OsStr>) {
    // ocl-icd takes a library in the first variable. Khronos's loader wants a folder there, and so finds no installed
    // driver, but takes a library in the second.
    for variable in ["OCL_ICD_VENDORS", "OCL_ICD_FILENAMES"] {
        // SAFETY: the caller is the only thread.
        unsafe { std::env::set_var(variable, &driver) };
    }
}

/// The loader, opened on first use and never closed.
pub fn open() -> Result<&'static Library, &'static libloading::Error> {
    static LOADER: OnceLock<Result<Library, libloading::Error>> = OnceLock::new();
    // SAFETY: the loader's initialisers have no preconditions.
    LOADER.get_or_init(|| unsafe { Library::new("libOpenCL.so.1") }).as_ref()
}

/// Finds an entry point once for each call site, so that later calls do not take the dynamic linker's lock.
///
/// # Safety
/// `_field` must select the field called `name`.
#[doc(hidden)]
pub unsafe fn entry<F: Copy>(name: &str, found: &AtomicPtr<c_void>, _field: fn(&Entries) -> Option<F>) -> F {
    let mut address = found.load(Ordering::Acquire);
    if address.is_null() {
        let loader = open().unwrap_or_else(|error| panic!("{error}"));
        // SAFETY: the symbol is only taken as an address.
        address = unsafe { loader.get(name.as_bytes()) }.map_or_else(|_| extension_function(name), |symbol| *symbol);
        assert!(!address.is_null(), "neither the loader nor the platform has {name}");
        found.store(address, Ordering::Release);
    }
    // SAFETY: `F` is the function pointer type of this entry point.
    unsafe { std::mem::transmute_copy(&address) }
}

/// Null if there is none.
fn extension_function(name: &str) -> *mut c_void {
    let (platform, name) =
        (Platform::all().unwrap_or_default().first().copied(), CString::new(name).unwrap_or_default());
    // SAFETY: the platform is the loader's, and the name is a C string.
    let ask = |platform: Platform| unsafe {
        crate::raw_call!(clGetExtensionFunctionAddressForPlatform(platform.raw(), name.as_ptr()))
    };
    platform.map(ask).unwrap_or_default()
}

/// Calls an entry point and gives what it returns. Unsafe, as the C function is.
#[macro_export]
macro_rules! raw_call {
    ($name:ident($($argument:expr),* $(,)?)) => {{
        static FOUND: ::std::sync::atomic::AtomicPtr<::std::ffi::c_void> =
            ::std::sync::atomic::AtomicPtr::new(::std::ptr::null_mut());
        $crate::loader::entry(stringify!($name), &FOUND, |table| table.$name)($($argument),*)
    }};
}

/// Calls an entry point that returns a status, and gives a `Result<()>`. Unsafe, as the C function is.
#[macro_export]
macro_rules! try_call {
    ($name:ident($($argument:expr),* $(,)?)) => {
        $crate::Error::check(stringify!($name), $crate::raw_call!($name($($argument),*)))
    };
}

/// Calls an entry point whose last parameter is `errcode_ret`, which the caller leaves out, and gives a `Result` of
/// what it returns. Unsafe, as the C function is.
#[macro_export]
macro_rules! try_create {
    ($name:ident($($argument:expr),* $(,)?)) => {{
        // Not a status, so that a function that forgets to store one is noticed.
        let mut status = 1;
        let created = $crate::raw_call!($name($($argument,)* &mut status));
        $crate::Error::check(stringify!($name), status).map(|()| created)
    }};
}
