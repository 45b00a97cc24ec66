//! Objects, libraries, binaries, LLVM input and the build cache.

use cruller_backend::cache::Cache;
use cruller_backend::{Program, ProgramKind, binary, compile, link};

use crate::*;

fn object(source: &str) -> Program {
    compile(&environment(), source.as_bytes(), &[], &Options::default()).program.unwrap()
}

fn linked(programs: &[&Program], text: &str) -> Outcome {
    link(&environment(), programs, &Options::parse(text, Stage::Link).unwrap())
}

#[test]
fn objects_and_libraries_link_through_binaries() {
    let shared = "inline int one() { return 1; }";
    let a = object(&format!("{shared} static int own() {{ return 10; }} int a() {{ return own() + one(); }}"));
    let b = object(&format!("{shared} static int own() {{ return 200; }} int b() {{ return own() + one(); }}"));
    let library = linked(&[&a, &b], "-create-library").program.unwrap();
    let library = Program::from_binary(&library.to_binary()).unwrap();
    assert_eq!(library.kind(), ProgramKind::Library);
    let main = object(&format!("int a(void), b(void); {}", kernel("*p = a() + b();")));
    assert_eq!(stored(&clean(linked(&[&main, &library], ""))), 212);
}

#[test]
fn link_errors_name_the_symbol() {
    let (f, main) = (object("int f(int x) { return x; }"), object(&format!("int f(int); {}", kernel("*p = f(n);"))));
    assert_fails(linked(&[&main], ""), "undefined function 'f'");
    assert_fails(linked(&[&main, &f, &f], ""), "'f': symbol multiply defined");
    assert_fails(linked(&[&main, &object("float f(float x) { return x; }")], ""), "'f' does not match");
}

#[test]
fn an_executable_keeps_its_unit_and_key_in_a_binary() {
    let program = build(kernel("*p = 9;"), "").program.unwrap();
    let loaded = Program::from_binary(&program.to_binary()).unwrap();
    assert_eq!((stored(loaded.unit().unwrap()), loaded.key()), (9, program.key()));
    assert_ne!(build(kernel("*p = 9;"), "-cl-opt-disable").program.unwrap().key(), program.key());
}

#[test]
fn llvm_text_builds_without_metadata() {
    let unit = clean(from_llvm(
        "define spir_kernel void @run(ptr addrspace(1) %p, <2 x i16> %unused) {
             store i32 5, ptr addrspace(1) %p
             ret void
         }",
    ));
    assert_eq!((stored(&unit), unit.kernels[0].args_size), (5, 12));
}

#[test]
fn bad_llvm_input_is_refused() {
    for (text, message) in [
        ("", "empty"),
        ("kernel void run() {}", "cannot read"),
        ("target triple = \"x86_64-unknown-linux-gnu\"", "must be for 'spir64'"),
        ("define i32 @f() { %x = add i32 %x, 1\n ret i32 %x }", "not valid"),
    ] {
        assert!(Program::from_llvm(text.as_bytes()).unwrap_err().to_string().contains(message), "{text}");
    }
    assert_fails(from_llvm("define spir_kernel void @k(ptr %p) { ret void }"), "cannot take argument 0");
    let quad =
        "define spir_kernel void @k(ptr addrspace(1) %p) { %x = load volatile fp128, ptr addrspace(1) %p ret void }";
    assert_fails(from_llvm(quad), "fp128 are not supported");
}

#[test]
fn a_binary_with_invalid_code_is_refused() {
    let text = b"define i32 @f() { %x = add i32 %x, 1\n ret i32 %x }";
    let invalid = Program::from_binary(&binary::write(&[(*b"KIND", &[0, 1]), (*b"LLVM", text)])).unwrap();
    assert_fails(linked(&[&object(&kernel("")), &invalid], ""), "the binary's code is not valid");
}

#[test]
fn the_cache_keeps_the_log_and_follows_included_files() {
    let folder = tempfile::tempdir().unwrap();
    let path = |name: &str| folder.path().join(name);
    let environment = Environment { cache: Some(Arc::new(Cache::new(path("cache"), 1 << 20))), ..environment() };
    let search = options(&format!("-I '{}' -I '{}'", path("early").display(), folder.path().display()));
    let source = format!("#include <v.h>\n#warning kept\n{}", kernel("*p = V;"));
    let value = || {
        let outcome = cruller_backend::build(&environment, source.as_bytes(), &search);
        assert!(outcome.log.contains("warning: kept"));
        stored(outcome.program.unwrap().unit().unwrap())
    };
    std::fs::create_dir(path("early")).unwrap();
    for (file, number) in [("v.h", 1), ("v.h", 2), ("early/v.h", 3)] {
        std::fs::write(path(file), format!("#define V {number}")).unwrap();
        assert_eq!([value(), value()], [number; 2]);
    }
}

#[test]
fn the_llvm_text_is_what_lowering_takes() {
    let source = "typedef struct { int a[4]; } S; kernel void run(global int *p, S s) { *p = s.a[*p]; }";
    let text = build(source, "").program.unwrap().optimised_llvm().unwrap();
    let reads_pushed_constants = |line: &str| line.contains("getelementptr") && line.contains("@__gen_args");
    assert!(text.lines().any(reads_pushed_constants), "{text}");
}
