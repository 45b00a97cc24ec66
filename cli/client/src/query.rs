//! Reads the answers of `clGet*Info` functions.

use crate::Result;
use bytemuck::Pod;
use std::ffi::c_void;
use std::ptr::null_mut;

/// Reads an array from a `clGet*Info` function, of which `get` takes the last three parameters.
pub fn query<T: Pod>(get: impl Fn(usize, *mut c_void, *mut usize) -> Result<()>) -> Result<Vec<T>> {
    let mut bytes = 0;
    get(0, null_mut(), &mut bytes)?;
    let mut values = vec![T::zeroed(); bytes.div_ceil(size_of::<T>())];
    if bytes > 0 {
        get(bytes, values.as_mut_ptr().cast(), null_mut())?;
    }
    Ok(values)
}

/// Reads one value from a `clGet*Info` function.
pub fn query_value<T: Pod>(get: impl Fn(usize, *mut c_void, *mut usize) -> Result<()>) -> Result<T> {
    let mut value = T::zeroed();
    get(size_of::<T>(), (&raw mut value).cast(), null_mut())?;
    Ok(value)
}

/// Reads a string from a `clGet*Info` function.
pub fn query_text(get: impl Fn(usize, *mut c_void, *mut usize) -> Result<()>) -> Result<String> {
    let bytes = query::<u8>(get)?;
    Ok(String::from_utf8_lossy(bytes.strip_suffix(&[0]).unwrap_or(&bytes)).into_owned())
}

/// The closure that the `query` functions take, for a `clGet*Info` function and its leading arguments. Unsafe,
/// as the C function is, but the `query` functions pass room for the size that they name.
macro_rules! getter {
    ($name:ident($($argument:expr),*)) => {
        |size, value, size_ret| $crate::try_call!($name($($argument,)* size, value, size_ret))
    };
}

pub(crate) use getter;
