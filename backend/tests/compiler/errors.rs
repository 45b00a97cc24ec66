//! What the compiler refuses or warns of, and the limits.

use cruller_backend::limits::*;

use crate::*;

#[test]
fn refusals_name_their_cause_and_line() {
    for (source, message) in [
        ("int f(int);\nkernel void k(global int *p) {\n*p = f(1); }", "program.cl:3: error: undefined function 'f'"),
        ("extern constant int c;\nkernel void k(global int *p) { *p = c; }", ":2: error: undefined variable 'c'"),
        (
            "int f(int n) {\nreturn n ? f(n - 1) * f(n - 2) : 1; }\nkernel void k(global int *p) { *p = f(*p); }",
            ":2: error: this call of 'f' is recursive",
        ),
        ("kernel void k() {\n__asm__(\"nop\"); }", ":2: error: inline assembly"),
        (
            "\n__attribute__((intel_reqd_sub_group_size(4))) kernel void k() {}",
            ":2: error: kernel 'k' requires sub-groups of 4",
        ),
        (
            "#pragma OPENCL EXTENSION __cl_clang_function_pointers : enable\nkernel void k(global long *p) { ((void (*)(void))*p)(); }",
            "program.cl:2",
        ),
    ] {
        assert_fails(build(source, ""), message);
    }
}

#[test]
fn an_undefined_function_may_be_named_in_dead_code() {
    let source = format!("int f(int); int unused() {{ return f(0); }} {}", kernel("int no = 0; *p = no ? f(1) : 2;"));
    assert_eq!(stored(&clean(build(source, ""))), 2);
}

#[test]
fn a_bad_format_warns_once_and_obeys_the_warning_options() {
    let source = kernel("for (int i = 0; i < 3; i++)\nprintf(\"%d %d\", i);");
    let outcome = build(&source, "");
    assert!(outcome.program.is_ok());
    assert!(outcome.log.starts_with("program.cl:2: warning: this printf") && outcome.log.lines().count() == 1);
    assert!(clean(build(&source, "-w")).formats.is_empty());
    assert_fails(build(&source, "-Werror"), "program.cl:2: error: this printf");
}

#[test]
fn deep_nesting_fails_with_the_limit() {
    let deep = 2 * SYNTAX_DEPTH as usize;
    let (open, close) = ("(".repeat(deep), ")".repeat(deep));
    for source in [
        kernel(&format!("*p = n{};", "+n".repeat(deep))),
        kernel(&format!("*p = (n{});", ",n".repeat(deep))),
        kernel(&format!("*p = {}n;", "~".repeat(deep))),
        kernel(&format!("\n#pragma unroll {}2\nwhile (n--) p[n] = 1;", "~".repeat(deep))),
    ] {
        assert_fails(build(source, "-w"), "than the limit of");
    }
    for body in [format!("*p = {open}n{close};"), "{".repeat(deep)] {
        assert_fails(build(kernel(&body), ""), "nesting level exceeded maximum of 2048");
    }
}

/// Defines `M0` as `first`, and each `M1` to `M{last}` as `next` of the one before.
fn macros(first: &str, last: usize, next: fn(String) -> String) -> String {
    let define = |n: usize| format!("#define M{n} {}\n", next(format!("M{}", n - 1)));
    format!("#define M0 {first}\n#define SAME(x) x\n{}", String::from_iter((1..=last).map(define)))
}

fn twice(name: String) -> String {
    format!("{name} {name}")
}

#[test]
fn deep_preprocessing_fails_with_the_limit() {
    for source in [
        macros("~", 22, twice) + "#if M22 1\n#endif",
        macros("(", 22, twice) + "#if 0\n#elif M22 1\n#endif",
        format!("#if {}1\n#endif", "!!!!!!!!\\\n".repeat(1 << 17)),
        macros("1", 100_000, |name| format!("SAME({name})")) + &kernel("*p = M100000;"),
    ] {
        assert_fails(build(source, ""), "deeper than the limit of 32 MiB of stack");
    }
}

#[test]
fn endless_preprocessing_fails_with_the_limit() {
    for source in [macros("+1", 60, twice) + "#if M60\n#endif", macros("", 60, twice) + &kernel("*p = SAME(M60) 1;")] {
        assert_fails(build(source, ""), "more than the limit of 16777216 tokens");
    }
}

#[test]
fn preprocessing_below_the_limits_builds() {
    let condition = format!("#if {}0 M16{} == 65536\n", "(".repeat(4000), ")".repeat(4000));
    let comment = format!("// {}\n", "(".repeat(100_000));
    let nested = kernel(&format!("*p = {}7{};", "SAME(".repeat(1000), ")".repeat(1000)));
    assert_eq!(stored(&clean(build(macros("+1", 16, twice) + &condition + &comment + &nested + "\n#endif", ""))), 7);
}

#[test]
fn nesting_below_the_limit_builds_from_a_small_stack() {
    let depth = BRACKET_DEPTH as usize - 8;
    let source = kernel(&format!("*p = {}7{};", "(".repeat(depth), ")".repeat(depth)));
    let thread = std::thread::Builder::new().stack_size(64 << 10).spawn(|| stored(&clean(build(source, ""))));
    assert_eq!(thread.unwrap().join().unwrap(), 7);
}

#[test]
fn a_long_initialiser_is_not_deep() {
    let count = SYNTAX_DEPTH as usize + 1;
    let source = format!("constant char table[] = {{{}}}; {}", "-1,".repeat(count), kernel("*p = table[n];"));
    assert_eq!(clean(build(source, "")).data.bytes, vec![255; count]);
}

#[test]
fn sizes_far_past_the_limits_fail() {
    assert_fails(build(kernel("int a[1L << 40]; a[n] = 1; *p = a[*p];"), ""), "bytes of private memory");
    let table = format!("global int table[1L << 40]; {}", kernel("table[n] = 1;"));
    assert_fails(build(table, "-cl-std=CL3.0"), "program-scope variables take more than");
}

#[test]
fn barriers_that_would_inline_without_end_fail() {
    let chain: String = (1..40).map(|i| format!("void f{i}() {{ f{0}(); f{0}(); }}", i - 1)).collect();
    let source = format!("void f0() {{ barrier(CLK_LOCAL_MEM_FENCE); }} {chain} {}", kernel("f39();"));
    assert_fails(build(source, ""), "reaches a barrier");
}
