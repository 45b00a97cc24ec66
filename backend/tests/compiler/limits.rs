//! Both sides of the sizes past which a build fails. The limits on tokens and instructions have unit tests instead.

use cruller_backend::limits::*;
use cruller_backend::ptx;

use crate::*;

const DATA_LIMIT: &str = "program-scope variables take more than the limit of 1073741824 bytes";
const PRIVATE_LIMIT: &str = "bytes of private memory; the limit is 16777216";
const ELEMENT_LIMIT: &str = "limit of 33554432 elements, counting those that designators skip or repeat";

#[track_caller]
fn assert_limit(limit: u64, message: &str, source: impl Fn(usize) -> String) {
    clean(build(source(limit as usize), "-cl-std=CL3.0"));
    assert_fails(build(source(limit as usize + 1), "-cl-std=CL3.0"), message);
}

#[test]
fn source_bytes() {
    assert_limit(SOURCE_BYTES as u64, "larger than the limit of 64 MiB", |bytes| " ".repeat(bytes));
}

#[test]
fn nested_includes() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("again.h");
    std::fs::write(&path, "#if __INCLUDE_LEVEL__ < DEPTH - 1\n#include \"again.h\"\n#endif").unwrap();
    assert_limit(200, "nested too deeply", |depth| format!("#define DEPTH {depth}\n#include \"{}\"", path.display()));
}

#[test]
fn brackets() {
    let source = |depth| format!("constant int x = {}7{};", "(".repeat(depth), ")".repeat(depth));
    assert_limit(BRACKET_DEPTH.into(), "nesting level exceeded maximum of 2048", source);
}

#[test]
fn else_if_arms() {
    // The arms name nothing, as clang would search all the scopes around each name.
    for statement in ["(void)(1 + 2 * 3);", "do {} while (0);"] {
        let chain = |arms| String::from_iter((0..arms).map(|arm| format!("if (-1 == {arm}) {statement} else ")));
        let source = |arms| kernel(&(chain(arms) + "*p = 7;"));
        assert_eq!(stored(&clean(build(source(ELSE_IF_ARMS), ""))), 7);
        assert_fails(build(source(ELSE_IF_ARMS + 1), ""), "chain of 'else if' has more than the limit of 11000 arms");
    }
}

#[test]
fn case_labels() {
    let labels = |count| String::from_iter((0..count).map(|label| format!("case {label}: ")));
    let source = |count| kernel(&format!("switch (9) {{ {} *p = 1; }}", labels(count)));
    assert_limit(CASE_LABELS.into(), "more than the limit of 16384 'case' labels", source);
}

#[test]
fn long_lists_are_not_deep_but_comma_expressions_are() {
    let count = SYNTAX_DEPTH as usize + 1;
    let enumerators = String::from_iter((0..count).map(|n| format!("E{n} = {n}, ")));
    assert_eq!(stored(&clean(build(format!("enum Name {{ {enumerators} }}; {}", kernel("*p = E32768;")), ""))), 32768);
    clean(build(format!("void unused() {{ char a = (char[]){{ {} }}[0]; }}", "1, ".repeat(count)), ""));
    let commas = kernel(&format!("*p = ({{ {} 1; }});", "1, ".repeat(count)));
    assert_fails(build(commas, "-w"), "limit of 32768 operators and commas");
}

#[test]
fn private_bytes() {
    for initialiser in ["", "= {1}"] {
        let source = |bytes| kernel(&format!("char a[{bytes}] {initialiser}; a[n] = 2; *p = a[*p];"));
        assert_limit(PRIVATE_BYTES, PRIVATE_LIMIT, source);
    }
}

#[test]
fn data_bytes() {
    for initialiser in ["", "= {0}"] {
        let variables = |bytes: usize| format!("global char a[1000] {initialiser}, b[{}] {initialiser};", bytes - 1000);
        assert_limit(DATA_BYTES, DATA_LIMIT, |bytes| variables(bytes) + &kernel("a[n] = b[n], b[*p] = a[*p];"));
    }
}

#[test]
fn argument_bytes() {
    let source = |bytes| format!("typedef struct {{ char a[{bytes}]; }} S; kernel void k(S s) {{}}");
    assert_limit(ARGUMENT_BYTES, "limit of 1048576 bytes of arguments", source);
}

#[test]
fn elements_of_a_value() {
    let build = |count: u64| {
        from_llvm(&format!(
            "define spir_kernel void @k(ptr addrspace(1) %p) {{
                store volatile <{count} x i8> zeroinitializer, ptr addrspace(1) %p
                ret void
            }}"
        ))
    };
    clean(build(VALUE_PARTS));
    assert_fails(build(VALUE_PARTS + 1), "more than the limit of 65536 elements");
}

/// Each would take clang many gigabytes, so the message shows that it was stopped before it began.
#[test]
fn huge_initialisers_are_refused_before_they_are_expanded() {
    let nested = "typedef struct { int first; char rest[300000000]; } S;";
    for (source, message) in [
        ("constant int t[300000000] = {[299999999] = 2};", DATA_LIMIT),
        ("constant int t[] = {[0 ... 299999999] = 2};", DATA_LIMIT),
        ("global int t[] = {[0xffffffffffffffff] = 2};", DATA_LIMIT),
        ("constant char t[2000000000] = \"a\";", DATA_LIMIT),
        ("constant char t[][900000000] = {\"a\", \"b\"};", DATA_LIMIT),
        ("global char t[300000000] = {[299999999] = 2};", ELEMENT_LIMIT),
        ("constant char t[999][999][999] = {[0 ... 998][0 ... 998][0 ... 998] = 1};", ELEMENT_LIMIT),
        ("constant char t[9999][9999] = {[0 ... 9998] = {[9998] = 1}};", ELEMENT_LIMIT),
        ("constant S s = {.rest[299999999] = 1};", ELEMENT_LIMIT),
        ("constant S s[] = {{1, {[299999999] = 1}}};", ELEMENT_LIMIT),
        ("void f() { static global char t[] = {[299999999] = 2}; }", ELEMENT_LIMIT),
        ("void f() { int t[300000000] = {[299999999] = 2}; }", PRIVATE_LIMIT),
        ("void f() { int *t = (int[]){[299999999] = 2}; }", PRIVATE_LIMIT),
        ("int f() { return (S){.rest = {[299999999] = 2}}.first; }", PRIVATE_LIMIT),
        ("kernel void k() { local int t[300000000] = {[299999999] = 2}; }", "cannot have an initializer"),
        ("constant int t[3] = {[299999999] = 2};", "exceeds array bounds"),
    ] {
        let outcome = build(format!("{nested}\n{source}"), "-cl-std=CL3.0");
        assert!(outcome.log.starts_with("program.cl:2:"), "{source}: {}", outcome.log);
        assert_fails(outcome, message);
    }
}

#[test]
fn designators_below_the_limit_give_their_values() {
    let table = "constant char t[100][1000] = {[3 ... 98] = {[999] = 2}, [99][998] = 3};";
    let bytes = clean(build(table.to_owned() + &kernel("*p = t[n][*p];"), "")).data.bytes.clone();
    assert_eq!((bytes.iter().map(|&byte| u32::from(byte)).sum::<u32>(), bytes[99_998]), (96 * 2 + 3, 3));
}

fn ptx(source: &str) -> Result<String, String> {
    ptx::Executable::new(&Arc::default(), clean(build(source, "")), None).assembly(0).map_err(|error| error.to_string())
}

#[test]
fn private_bytes_on_a_gpu() {
    let source = |bytes: u32| kernel(&format!("char a[{bytes}]; a[n] = 2; *p = a[*p];"));
    assert!(ptx(&source(512 << 10)).unwrap().contains("[524288]"));
    assert!(ptx(&source((512 << 10) + 1)).unwrap_err().to_string().contains("private memory, over 524288"));
}

#[test]
fn parameter_bytes_on_a_gpu() {
    let room = 4096 - size_of::<ptx::Dispatch>();
    for (bytes, in_parameters) in [(room, true), (room + 1, false)] {
        let source = format!(
            "typedef struct {{ char a[{}]; }} S; kernel void k(global int *p, S s) {{ *p = s.a[5]; }}",
            bytes - 8
        );
        assert_eq!(ptx(&source).unwrap().contains(&format!("[{bytes}]")), in_parameters);
    }
}
