//! Build options, clang's extensions to the language, and what links and binaries carry. This file holds what these
//! cases share.

mod alignment;
mod clang_builtins;
mod extensions;
mod linking;
mod options;
mod sizes;
mod versions;

use std::ffi::CString;
use std::ptr::{null, null_mut};

use cruller_utests::*;

/// `options`, and those of the configuration that is running.
fn c_options(options: &[u8]) -> CString {
    CString::new([options, b" ", build_options("").as_bytes()].concat()).unwrap()
}

fn source_program(source: &str) -> client::Program {
    ok(session().program_from_source(source.as_bytes()))
}

/// An object. Each header is a name and a source.
#[track_caller]
pub fn compile(source: &str, options: &[u8], headers: &[(&[u8], &str)]) -> client::Program {
    let (object, options) = (source_program(source), c_options(options));
    let owned = Vec::from_iter(headers.iter().map(|&(name, text)| (CString::new(name).unwrap(), source_program(text))));
    let (names, handles): (Vec<_>, Vec<_>) = owned.iter().map(|(name, header)| (name.as_ptr(), header.raw())).unzip();
    let (names, handles) = if owned.is_empty() { (null(), null()) } else { (names.as_ptr(), handles.as_ptr()) };
    let (options, count) = (options.as_ptr(), owned.len() as u32);
    // SAFETY: both lists have `count` items, and the names and options are C strings.
    let status = unsafe {
        raw!(clCompileProgram(object.raw(), 0, null(), options, count, handles, names.cast_mut(), None, null_mut()))
    };
    assert_eq!(status, CL_SUCCESS, "{}", ok(object.log()));
    object
}

#[track_caller]
pub fn link(inputs: &[&client::Program], options: &[u8]) -> Program {
    let (handles, options) = (Vec::from_iter(inputs.iter().map(|input| input.raw())), CString::new(options).unwrap());
    let count = handles.len() as u32;
    // SAFETY: the list has `count` programs, and the options are a C string.
    let linked = unsafe {
        create!(clLinkProgram(context(), 0, null(), options.as_ptr(), count, handles.as_ptr(), None, null_mut()))
    };
    // SAFETY: the call has just given this reference.
    Program(unsafe { client::Program::from_raw(linked, session().device) })
}

fn through_binary(program: &client::Program) -> client::Program {
    ok(session().program_from_binary(&ok(program.binary())))
}

const STORE_VALUE: &str = "kernel void run(global int *out) { *out = VALUE; }";

/// What the kernel `run` writes to its buffer.
#[track_caller]
fn stored(program: &Program) -> i32 {
    program.kernel("run").map(1, &[])[0]
}
