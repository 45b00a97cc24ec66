//! Programs that cannot be built: each gets a log that says why, and the runtime carries on.

use cruller_utests::*;

cases![once:
    own_extensions_may_be_enabled_under_werror,
    source_errors_name_their_lines,
    warnings_name_their_lines,
    clean_build_leaves_an_empty_log,
    undefined_function_is_named,
    recursion_is_named,
    inline_assembly_is_refused,
    failed_build_does_not_affect_the_next,
];

const GOOD: &str = "kernel void k(global int *out) { *out = 42; }";

fn source_errors_name_their_lines() {
    let log = build_error("kernel void k(global int *out) {\n    *out = missing;\n\n    *out = 1\n}", "");
    for part in [":2:12: error", "undeclared identifier 'missing'", ":4:13: error", "expected ';'"] {
        assert_contains(&log, part);
    }
}

fn warnings_name_their_lines() {
    let source = "kernel void k(global int *out) {\n#warning look here\n}";
    assert_contains(&build(source).log(), ":2:2: warning: look here");
    assert_eq!(build_with(source, "-w").log(), "");
    assert_contains(&build_error(source, "-Werror"), ":2:2: error: look here");
}

fn clean_build_leaves_an_empty_log() {
    assert_eq!(build(GOOD).log(), "");
}

fn undefined_function_is_named() {
    let log = build_error("int nowhere(int);\nkernel void k(global int *out) { *out = nowhere(1); }", "");
    assert_contains(&log, "nowhere");
}

fn recursion_is_named() {
    let source = "int pong(int);
        int ping(int n) { return n < 2 ? n : pong(n - 1) + pong(n - 2); }
        int pong(int n) { return n < 2 ? 1 : ping(n - 1) * ping(n - 2); }
        kernel void k(global int *out) { *out = ping(*out); }";
    for options in ["", "-cl-opt-disable"] {
        let log = build_error(source, options);
        assert_contains(&log, "recurs");
        assert!(log.contains("ping") || log.contains("pong"), "{log}");
    }
}

fn inline_assembly_is_refused() {
    assert_contains(&build_error(r#"kernel void k(void) { __asm__ volatile("nop"); }"#, ""), "assembly");
}

fn failed_build_does_not_affect_the_next() {
    build_error("#define out 1 +\nkernel void k( {", "");
    assert_eq!(build(GOOD).kernel("k").map::<i32>(1, &[]), [42]);
}

unsafe fn own_extensions_may_be_enabled_under_werror() {
    let extensions = info!(String, clGetDeviceInfo(device(), CL_DEVICE_EXTENSIONS));
    let pragma = |name| format!("#pragma OPENCL EXTENSION {name} : enable\n");
    // Extensions of the host API alone have no macro.
    let if_defined = |name| format!("#ifdef {name}\n{}#endif\n", pragma(name));
    let source = String::from_iter(extensions.split_whitespace().map(if_defined)) + "kernel void run() {}\n";
    for options in ["-Werror", "-Werror -cl-std=CL3.0"] {
        assert_eq!(build_with(&source, options).log(), "");
    }
    assert_contains(&build_error(source + &pragma("cl_other_vendor"), "-Werror"), "cl_other_vendor");
}
