//! Each stage's errors come back as their own kind.

use std::mem::discriminant;

use cruller_backend::limits::*;
use cruller_backend::{Error, link};

use crate::*;

#[track_caller]
fn assert_kind<T>(result: Result<T, Error>, kind: fn(String) -> Error, cause: &str) {
    let Err(error) = result else { panic!("no error, where '{cause}' was expected") };
    assert!(discriminant(&error) == discriminant(&kind(String::new())), "{error:?} is of the wrong kind");
    assert!(error.to_string().contains(cause), "'{cause}' is not in {error:?}");
}

#[test]
fn a_limit_is_a_limit() {
    for (source, cause) in [
        (kernel(&format!("*p = {}n;", "~".repeat(2 * SYNTAX_DEPTH as usize))), "operators and commas"),
        (kernel(&"{".repeat(2 * BRACKET_DEPTH as usize)), "nesting level"),
        (kernel("int a[1L << 40] = {1}; *p = a[n];"), "this needs"),
        (kernel("int a[1L << 40]; a[n] = 1; *p = a[*p];"), "kernel 'run' needs"),
        ("struct s { char a[1 << 21]; }; kernel void k(struct s s) {}".into(), "bytes of arguments"),
    ] {
        assert_kind(build(source, "").program, Error::Limit, cause);
    }
}

#[test]
fn what_cruller_lacks_is_unsupported() {
    assert_kind(build(kernel("__asm__(\"nop\");"), "").program, Error::Unsupported, "inline assembly");
    assert_kind(build(b"\xff\xfe\0\0", "").program, Error::Unsupported, "the source is in UTF-32");
    let quad =
        "define spir_kernel void @k(ptr addrspace(1) %p) {\n%x = load volatile fp128, ptr addrspace(1) %p\nret void }";
    assert_kind(from_llvm(quad).program, Error::Unsupported, "fp128");
    assert_kind(Program::from_llvm(b"target triple = \"spir\""), Error::Unsupported, "for the target 'spir'");
}

#[test]
fn bad_input_is_invalid() {
    for (source, options, cause) in [
        (kernel("*p = m;"), "", "undeclared identifier 'm'"),
        (format!("int f(int); {}", kernel("*p = f(1);")), "", "undefined function 'f'"),
        (kernel("printf(\"%d %d\", n);"), "-Werror", "this printf"),
    ] {
        assert_kind(build(source, options).program, Error::Invalid, cause);
    }
    assert_kind(Options::parse("-frob", Stage::Build), Error::Invalid, "unknown option");
    assert_kind(Program::from_binary(b"no binary at all"), Error::Invalid, "not a Cruller");
    assert_kind(Program::from_llvm(b"no LLVM at all"), Error::Invalid, "cannot read the LLVM input");
    let object = cruller_backend::compile(&environment(), kernel("").as_bytes(), &[], &options("")).program.unwrap();
    assert_kind(link(&environment(), &[&object, &object], &options("")).program, Error::Invalid, "multiply defined");
}
