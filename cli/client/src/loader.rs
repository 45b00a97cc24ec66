//! Calls entry points by name: those of the system's ICD loader, or of a driver that is linked in.
//!
//! An entry point's signature is that of the field of the same name in `Entries`. One that the loader does not export
//! is asked of the first platform.

use crate::{Entries, Platform};
use libloading::Library;
use opencl_sys::cl_icd::cl_icd_dispatch;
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

static LINKED: AtomicPtr<cl_icd_dispatch> = AtomicPtr::new(std::ptr::null_mut());

/// Sends all calls straight to a driver, so that no loader is needed. This must come before the first call.
pub fn bypass(driver: &'static cl_icd_dispatch) {
    LINKED.store(std::ptr::from_ref(driver).cast_mut(), Ordering::Release);
}

/// The loader, opened on first use and never closed.
fn open() -> &'static Library {
    static LOADER: OnceLock<Library> = OnceLock::new();
    // SAFETY: the loader's initialisers have no preconditions.
    LOADER.get_or_init(|| unsafe { Library::new("libOpenCL.so.1") }.unwrap_or_else(|error| panic!("{error}")))
}

/// Finds an entry point once for each call site, so that later calls do not take the dynamic linker's lock.
///
/// # Safety
/// `field` must select the field called `name`.
#[doc(hidden)]
pub unsafe fn entry<F: Copy>(name: &str, found: &AtomicPtr<c_void>, field: fn(&Entries) -> Option<F>) -> F {
    let mut address = found.load(Ordering::Acquire);
    if address.is_null() {
        // SAFETY: the table is static, `F` is a function pointer, and the symbol is only taken as an address.
        let known = unsafe {
            match LINKED.load(Ordering::Acquire).as_ref() {
                Some(driver) => field(&Entries::of(driver)).map(|function| std::mem::transmute_copy(&function)),
                None => open().get(name.as_bytes()).ok().map(|symbol| *symbol),
            }
        };
        address = known.unwrap_or_else(|| extension_function(name));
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
