//! The functions of an object file, with the source lines of their code.

use std::ffi::c_void;

use crate::ffi::{Span, cruller_read_lines};

/// Offsets count from the start of the object's code.
pub struct Function {
    pub name: Vec<u8>,
    pub offset: u64,
    pub size: u64,
    pub rows: Vec<Row>,
}

/// The place of the code from this offset up to the next row's. Line 0 is no place.
pub struct Row {
    pub offset: u64,
    pub file: Vec<u8>,
    pub line: u32,
}

/// `object` is one that LLVM has written.
pub fn functions(object: &[u8]) -> Vec<Function> {
    unsafe extern "C" fn function(all: *mut c_void, name: Span, offset: u64, size: u64) {
        // SAFETY: `all` is the vector below, and the shim keeps the name alive during the call.
        let (all, name) = unsafe { (&mut *all.cast::<Vec<Function>>(), name.bytes().to_vec()) };
        all.push(Function { name, offset, size, rows: Vec::new() });
    }
    unsafe extern "C" fn row(all: *mut c_void, file: Span, offset: u64, line: u64) {
        // SAFETY: as above.
        let (all, file) = unsafe { (&mut *all.cast::<Vec<Function>>(), file.bytes().to_vec()) };
        all.last_mut().expect("a function comes before its rows").rows.push(Row { offset, file, line: line as u32 });
    }
    let mut all = Vec::<Function>::new();
    // SAFETY: the object and the vector outlive the call.
    unsafe { cruller_read_lines(Span::new(object), (&raw mut all).cast(), function, row) };
    all
}
