//! `CRULLER_CHECK` on kernels with faults of each kind, and on correct ones that resemble them.
//!
//! `kernels/checks/common.h` says how the lines with faults are marked. `host/checks.rs` has the cases that need more of
//! the API.

use cruller_utests::*;

cases![once: bounds, race, barrier, uninit, only_the_listed_checks_are_made];

const FILE_VARIABLE: &str = "UTESTS_CHECKED_FILE";

fn run_every_kernel() {
    let source = kernel_source(&format!("checks/{}", std::env::var(FILE_VARIABLE).unwrap()));
    let program =
        build_with(&source, concat!("-cl-std=CL3.0 -w -I\"", env!("CARGO_MANIFEST_DIR"), "/kernels/checks\""));
    for name in source.lines().filter_map(|line| line.strip_prefix("KERNEL(")?.split(')').next()) {
        let (out, input) = (Buffer::<i32>::zeros(64), Buffer::from_fn(64, |index| index as i32));
        program.kernel(name).run((64, 32), &[&out, &input, &Local(128), &64]);
    }
}

/// The check must find each marked fault in the file of its name, and no check may find any other.
fn assert_finds_the_marks(check: &str) {
    if check != "bounds" {
        cpu_only("a GPU checks only bounds");
    }
    let source = kernel_source(&format!("checks/{check}"));
    let marks = Vec::from_iter(
        (1..)
            .zip(source.lines())
            .filter_map(|(number, line)| Some((format!("program.cl:{number}:"), line.split_once("; // ")?.1))),
    );
    let child = || Child::new(run_every_kernel).env(FILE_VARIABLE, check).env("CRULLER_THREADS", "1");
    let plain = child().env("CRULLER_SIMD_WIDTH", "1").env("UTESTS_OPTIONS", "-cl-opt-disable");
    for found in [child().findings("1"), plain.findings(check)] {
        for (place, mark) in marks.iter().filter(|(_, mark)| !mark.starts_with("or ")) {
            let part = mark.strip_prefix(&format!("{check}: ")).unwrap();
            // Which side of a race comes second depends on the order in which items run.
            let start = if check == "race" { "race: ".to_owned() } else { format!("{check}: {place}") };
            let tells = |line: &String| line.starts_with(&start) && line.contains(place) && line.contains(part);
            assert!(found.iter().any(tells), "nothing at {place} says \"{part}\" in {found:#?}");
        }
        for line in &found {
            let is_marked = |(place, _): &(String, _)| line.split_once(": ").unwrap().1.starts_with(place);
            assert!(marks.iter().any(is_marked), "a false finding: {line}");
        }
    }
}

fn bounds() {
    assert_finds_the_marks("bounds");
}

fn race() {
    assert_finds_the_marks("race");
}

fn barrier() {
    assert_finds_the_marks("barrier");
}

fn uninit() {
    assert_finds_the_marks("uninit");
}

fn only_the_listed_checks_are_made() {
    cpu_only("a GPU checks only bounds");
    let every_fault = || {
        let source = "kernel void run(global int *p) {
            int i = get_local_id(0), unset;
            p[0] = i + 1;
            p[i + 1] = unset;
            if (i) barrier(CLK_LOCAL_MEM_FENCE);
        }";
        build(source).kernel("run").run((4, 4), &[&Buffer::<i32>::zeros(4)]);
    };
    for (list, expected) in [("0", ""), ("race, barrier", "race barrier"), ("uninit,bounds", "bounds uninit")] {
        let found = Child::new(every_fault).findings(list);
        assert_eq!(Vec::from_iter(found.iter().filter_map(|line| line.split(':').next())).join(" "), expected);
    }
    let refused = || assert_contains(&build_error("kernel void run() {}", ""), "CRULLER_CHECK: 'races' is no check");
    Child::new(refused).env("CRULLER_CHECK", "races").run();
}
