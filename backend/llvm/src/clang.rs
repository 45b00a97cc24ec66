//! clang's front end, in process. It touches no file itself, but asks a [`Host`] for each.

use std::ffi::{CString, c_char, c_void};

use inkwell::context::Context;
use inkwell::llvm_sys::prelude::{LLVMContextRef, LLVMModuleRef};
use inkwell::module::Module;

use crate::ffi::{Sink, Span};
use crate::{Error, checked};

/// The types and macros of OpenCL C, from the clang that is linked in.
pub const BASE_HEADER: &str =
    concat!(include_str!(concat!(env!("CLANG_HEADERS"), "/opencl-c-base.h")), include_str!("base_additions.h"));

#[derive(Clone, Copy)]
pub struct Source<'a> {
    /// What diagnostics call it.
    pub name: &'a str,
    pub text: &'a [u8],
    /// Whether nothing will be linked with it, so that only the functions that its kernels reach need code.
    pub whole_program: bool,
}

/// What a path names. Two paths with one identity name the same thing.
pub enum Entry<'a> {
    Missing,
    Directory { identity: u64 },
    File { identity: u64, contents: &'a [u8] },
}

/// A token, by what it means for the depth of the syntax tree.
#[repr(u32)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Token {
    /// A keyword or an operator.
    Other,
    /// An identifier or a literal.
    Operand,
    /// `(` or `[`
    Open,
    Close,
    OpenBrace,
    CloseBrace,
    Comma,
    Semicolon,
    Assign,
    If,
    Else,
    Case,
    Enum,
    /// One that the preprocessor takes for itself: a macro's name or argument, or a part of a directive.
    Unparsed,
}

/// An array, a struct or a compound literal that has an initialiser.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Initialiser {
    /// An array whose length comes from its initialiser is shown again once that is known: with its whole size if it is
    /// private, and otherwise with the bytes that were not shown before.
    pub bytes: u64,
    /// About how many elements clang will make of it: those written, and those that designators skip or repeat.
    pub elements: u64,
    pub is_private: bool,
}

/// What clang asks of its caller. No method may panic.
pub trait Host {
    /// The contents must stay where they are until the compilation ends.
    fn find(&mut self, path: &[u8]) -> Entry<'_>;

    /// Text to read in place of the predefined macros, which hold the `-D` and `-include` options too.
    fn prelude(&mut self, predefined: &[u8]) -> Option<&[u8]>;

    /// Sees each token before the parser does. An error stops the compilation, with that message.
    fn watch(&mut self, token: Token) -> Result<(), &str>;

    /// Sees each initialiser before clang expands it. An error fails the compilation, with that message.
    fn initialiser(&mut self, initialiser: Initialiser) -> Result<(), &str>;
}

/// Compiles OpenCL C with `clang -cc1` arguments. Gives the module, unless there were errors, and the diagnostics.
pub fn compile<'ctx, H: Host>(
    context: &'ctx Context,
    arguments: &[Vec<u8>],
    source: Source,
    host: &mut H,
) -> Result<(Option<Module<'ctx>>, String), Error> {
    let arguments: Result<Vec<_>, _> = arguments.iter().map(|argument| CString::new(argument.as_slice())).collect();
    let arguments = arguments.map_err(|_| Error::refused("an option holds a null byte"))?;
    let pointers: Vec<_> = arguments.iter().map(|argument| argument.as_ptr()).collect();
    let request = Request {
        arguments: pointers.as_ptr(),
        argument_count: pointers.len(),
        name: Span::new(source.name.as_bytes()),
        source: Span::new(source.text),
        whole_program: source.whole_program,
        host: std::ptr::from_mut(host).cast(),
        find: find::<H>,
        prelude: prelude::<H>,
        watch: watch::<H>,
        initialiser: initialiser::<H>,
    };
    let mut log = Vec::new();
    // SAFETY: all that the request points to outlives the call, which `checked` puts on a stack large enough.
    let module = checked(context, || unsafe { cruller_clang(&request, context.raw(), Sink::new(&mut log)) })?;
    // SAFETY: the shim gives up a module that it made in this context.
    let module = (!module.is_null()).then(|| unsafe { Module::new(module) });
    Ok((module, String::from_utf8_lossy(&log).into_owned()))
}

#[repr(C)]
struct Request {
    arguments: *const *const c_char,
    argument_count: usize,
    name: Span,
    source: Span,
    whole_program: bool,
    host: *mut c_void,
    find: unsafe extern "C" fn(*mut c_void, Span) -> RawEntry,
    prelude: unsafe extern "C" fn(*mut c_void, Span) -> Span,
    watch: unsafe extern "C" fn(*mut c_void, Token) -> Span,
    initialiser: unsafe extern "C" fn(*mut c_void, Initialiser) -> Span,
}

#[repr(C)]
struct RawEntry {
    kind: u32,
    identity: u64,
    contents: Span,
}

unsafe extern "C" {
    fn cruller_clang(request: &Request, context: LLVMContextRef, log: Sink) -> LLVMModuleRef;
}

unsafe extern "C" fn find<H: Host>(host: *mut c_void, path: Span) -> RawEntry {
    // SAFETY: the shim passes back the request's host, with a path that lives for the call.
    let (kind, identity, contents) = match unsafe { (*host.cast::<H>()).find(path.bytes()) } {
        Entry::Missing => (0, 0, &[][..]),
        Entry::Directory { identity } => (1, identity, &[][..]),
        Entry::File { identity, contents } => (2, identity, contents),
    };
    RawEntry { kind, identity, contents: Span::new(contents) }
}

unsafe extern "C" fn prelude<H: Host>(host: *mut c_void, predefined: Span) -> Span {
    // SAFETY: the shim passes back the request's host, with text that lives for the call.
    Span::new(unsafe { (*host.cast::<H>()).prelude(predefined.bytes()) }.unwrap_or_default())
}

unsafe extern "C" fn watch<H: Host>(host: *mut c_void, token: Token) -> Span {
    // SAFETY: the shim passes back the request's host.
    let verdict = unsafe { (*host.cast::<H>()).watch(token) };
    Span::new(verdict.err().unwrap_or_default().as_bytes())
}

unsafe extern "C" fn initialiser<H: Host>(host: *mut c_void, initialiser: Initialiser) -> Span {
    // SAFETY: the shim passes back the request's host.
    let verdict = unsafe { (*host.cast::<H>()).initialiser(initialiser) };
    Span::new(verdict.err().unwrap_or_default().as_bytes())
}
