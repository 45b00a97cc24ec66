//! Platforms and devices. They last as long as the process, so their handles are plain values.

use crate::query::{getter, query_text, query_value};
use crate::{Result, try_call};
use bytemuck::Pod;
use opencl_sys::*;
use std::ffi::c_void;
use std::ptr::null_mut;

/// Lists the handles that a `clGet*IDs` function gives; `absent` is its status when there are none.
fn list(absent: cl_int, get: impl Fn(cl_uint, *mut *mut c_void, *mut cl_uint) -> Result<()>) -> Result<Vec<usize>> {
    let mut count = 0;
    match get(0, null_mut(), &mut count) {
        Err(error) if error.status == absent => return Ok(Vec::new()),
        other => other?,
    }
    let mut handles = vec![0; count as usize];
    get(count, handles.as_mut_ptr().cast(), null_mut())?;
    Ok(handles)
}

#[derive(Clone, Copy)]
pub struct Platform(usize);

impl Platform {
    pub fn all() -> Result<Vec<Self>> {
        // SAFETY: `list` passes room for `count` handles.
        let get = |count, handles, found| unsafe { try_call!(clGetPlatformIDs(count, handles, found)) };
        Ok(list(CL_PLATFORM_NOT_FOUND_KHR, get)?.into_iter().map(Self).collect())
    }

    pub fn raw(self) -> cl_platform_id {
        self.0 as cl_platform_id
    }

    pub fn text(self, name: cl_platform_info) -> Result<String> {
        // SAFETY: the object is live, and the query has room for its answer.
        unsafe { query_text(getter!(clGetPlatformInfo(self.raw(), name))) }
    }

    pub fn devices(self, kind: cl_device_type) -> Result<Vec<Device>> {
        // SAFETY: `list` passes room for `count` handles.
        let get = |count, handles, found| unsafe { try_call!(clGetDeviceIDs(self.raw(), kind, count, handles, found)) };
        Ok(list(CL_DEVICE_NOT_FOUND, get)?.into_iter().map(Device).collect())
    }
}

#[derive(Clone, Copy)]
pub struct Device(usize);

impl Device {
    pub fn raw(self) -> cl_device_id {
        self.0 as cl_device_id
    }

    pub fn value<T: Pod>(self, name: cl_device_info) -> Result<T> {
        // SAFETY: the object is live, and the query has room for its answer.
        unsafe { query_value(getter!(clGetDeviceInfo(self.raw(), name))) }
    }

    pub fn text(self, name: cl_device_info) -> Result<String> {
        // SAFETY: the object is live, and the query has room for its answer.
        unsafe { query_text(getter!(clGetDeviceInfo(self.raw(), name))) }
    }
}
