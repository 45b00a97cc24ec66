//! Source text, options, language versions and headers.

use cruller_backend::{Header, compile, link};

use crate::*;

const ANSWER: &str = "#define K \\\n 42\nkernel void run(global int *p) {\n *p = K; }";

#[test]
fn source_builds_as_editors_save_it() {
    let windows = format!("\u{feff}// größe\n{ANSWER}").replace('\n', "\r\n");
    for source in [
        windows.clone().into_bytes(),
        [b"// gr\xf6\xdfe\n", ANSWER.as_bytes()].concat(),
        format!("\u{feff}// one file\n\0\u{feff}{ANSWER}\0").into_bytes(),
        windows.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        windows.encode_utf16().flat_map(u16::to_be_bytes).collect(),
        ANSWER.encode_utf16().flat_map(u16::to_le_bytes).collect(),
    ] {
        assert_eq!(stored(&clean(build(source, ""))), 42);
    }
    assert_fails(build(b"\xff\xfek", ""), "UTF-16");
}

#[test]
fn each_language_version_has_its_macros() {
    for (option, version) in [("", 120), ("-cl-std=CL1.0", 100), ("-cl-std=CL1.1", 110), ("-cl-std=CL3.0", 300)] {
        assert_eq!(stored(&clean(build(kernel("*p = __OPENCL_C_VERSION__;"), option))), version);
    }
    let absent =
        "#if defined cl_khr_fp16 || defined __opencl_c_pipes || defined __SPIR__ || !cl_khr_fp64\n#error\n#endif";
    assert!(clean(build(absent, "-cl-std=CL3.0")).kernels.is_empty());
}

#[test]
fn options_reach_the_source() {
    assert_eq!(stored(&clean(build(kernel("*p = F(A) + B;"), "-D A=20 -DB -D 'F(x)=2 * x'"))), 41);
    assert_eq!(stored(&clean(build(kernel("*p = sizeof 1.0;"), "-cl-single-precision-constant"))), 4);
    assert_eq!(stored(&clean(build(kernel("*p = __FAST_RELAXED_MATH__;"), "-cl-fast-relaxed-math"))), 1);
}

#[test]
fn other_vendors_attributes_and_pragmas_pass_quietly() {
    let source = "#pragma OPENCL EXTENSION cl_amd_printf : enable\n\
        __attribute__((num_simd_work_items(4))) kernel void run(global int *p) { *p = 3; }";
    assert_eq!(stored(&clean(build(source, "-cl-nv-verbose"))), 3);
    assert_fails(build(source, "-Werror"), "cl_amd_printf");
}

#[test]
fn inline_functions_have_bodies_at_both_levels() {
    for qualifiers in ["inline", "static inline", "extern inline", "inline __attribute__((always_inline))"] {
        let source = format!("{qualifiers} int twice(int x) {{ return 2 * x; }} {}", kernel("*p = twice(21);"));
        for option in ["", "-cl-opt-disable"] {
            assert_eq!(stored(&clean(build(&source, option))), 42);
        }
    }
}

#[test]
fn a_program_may_reuse_the_names_of_builtins() {
    let source = "int first(int x) { int a = max(x, 2); { int max = 5; a += max; } return max(a, min(x, 1)); }
        enum { min = 100 };
        int max(int x) { return x * 1000; }
        int third(int clamp) { return clamp; }
        kernel void run(global int *p) { *p = first(1) + min + max(2) + third(10) + clamp(90000, 0, 30000); }";
    assert_eq!(stored(&clean(build(source, ""))), 32117);
}

#[test]
fn embedded_headers_come_before_the_disk_and_find_each_other() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("top.h"), "#error the disk came first").unwrap();
    std::fs::write(folder.path().join("disk.h"), "#pragma once\nenum { C = 300 };").unwrap();
    let headers = [
        ("top.h", "#include \"sub/a.h\"\n#include <sub/b.h>\n#include \"disk.h\"\n#include \"./disk.h\""),
        ("sub/a.h", "#include \"../sub/b.h\"\n#define A 1"),
        ("sub/b.h", "#pragma once\nenum { B = 20 };"),
        ("top.h", "#error the second of one name came first"),
    ]
    .map(|(name, source)| Header { name: name.as_bytes(), source: source.as_bytes() });
    let source = format!("#include \"top.h\"\n{}", kernel("*p = A + B + C;"));
    let search = options(&format!("-I '{}'", folder.path().display()));
    let object = compile(&environment(), source.as_bytes(), &headers, &search);
    assert_eq!(object.log, "");
    assert_eq!(stored(&clean(link(&environment(), &[&object.program.unwrap()], &Options::default()))), 321);
}

#[test]
fn only_regular_files_are_included() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("socket.h");
    let _listener = std::os::unix::net::UnixListener::bind(&path).unwrap();
    assert_fails(build(format!("#include \"{}\"", path.display()), ""), "socket.h' is not a regular file");
}

#[test]
fn predefined_names_are_found_however_they_are_spelled() {
    for (source, option) in [
        (kernel("*p = CHAR_BIT * sizeof(as_uchar4(n));"), ""),
        (format!("#define JOIN(a, b) a##b\n{}", kernel("*p = JOIN(CHAR, _BIT) * sizeof(JOIN(uchar, 4));")), ""),
        (kernel("*p = JOIN(CHAR, _BIT) * 4;"), "-DJOIN(a,b)=a##b"),
        (kernel("*p = CHAR\\\n_BIT * 4;"), ""),
        (kernel("*p = A;"), "-D A=B*4 -D B=__CHAR_BIT__"),
    ] {
        assert_eq!(stored(&clean(build(source, option))), 32);
    }
}

#[test]
fn clangs_own_pragmas_work_but_cannot_crash() {
    let source = "#pragma OPENCL EXTENSION cl_clang_storage_class_specifiers : enable\n#pragma clang __debug crash\n\
        static int five() { return 5; }";
    assert_eq!(stored(&clean(build(source.to_owned() + &kernel("*p = five();"), "-cl-std=CL1.1"))), 5);
}
