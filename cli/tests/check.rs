//! `--check`: its exit status, and findings as text and as JSON.

use crate::folder::Folder;
use serde_json::{Value, json};
use std::fs;

const HEADER: &str = "void put(global int *p, int i) {\r\n\tp[i] = 1; // \"\x1b[2J\\.\r\n}\r\n";
const SOURCE: &str = "#include \"h.h\"
__attribute__((noinline)) void outer(global int *p, int i) { put(p, i); }
kernel void k(global int *out) { outer(out, get_global_id(0)); }
";
const FAULTY: &str = "cruller run k.cl --global 6 --local 2 zeros:5";

fn folder() -> Folder {
    let folder = Folder::with(SOURCE);
    fs::write(folder.path("h.h"), HEADER).unwrap();
    folder
}

#[test]
fn a_finding_gives_its_lines_and_fails_the_run() {
    let expected = "\
cruller: bounds: ./h.h:2:7: write of 4 bytes at offset 20 is outside 'out' (global, 20 bytes)
  write by work-item 5 (local id 1, group 2) in 'put':
      2 | \tp[i] = 1; // \"\u{fffd}[2J\\.
        | \t     ^
  called at k.cl:2:62 in 'outer':
      2 | __attribute__((noinline)) void outer(global int *p, int i) { put(p, i); }
        |                                                              ^
  called at k.cl:3:34 in kernel 'k':
      3 | kernel void k(global int *out) { outer(out, get_global_id(0)); }
        |                                  ^
  1 time in this launch
";
    let folder = folder();
    assert_eq!(folder.shell(&format!("{FAULTY} --check")), (1, "out = 1 1 1 1 1\n".into(), expected.into()));
    assert_eq!(folder.shell(&format!("CRULLER_CHECK=1 {FAULTY}")).0, 0);
    assert_eq!(folder.output("cruller run --check k.cl --global 2"), "out = 1 1\n");
    folder.output(&format!("{FAULTY} --check=race"));
    folder.output(&format!("CRULLER_CHECK=race {FAULTY} --check"));
    folder.fails(&format!("{FAULTY} --check=bound"), 1, "--check: 'bound' is no check");
}

#[test]
fn the_log_has_a_line_of_json_for_each_finding() {
    let folder = folder();
    let log = || {
        Vec::from_iter(
            fs::read_to_string(folder.path("log")).unwrap().lines().map(|line| line.parse::<Value>().unwrap()),
        )
    };
    folder.output("CRULLER_CHECK_LOG=log cruller run --check k.cl");
    assert!(log().is_empty());
    fs::write(
        folder.path("r.cl"),
        "kernel void k(global int *p) {\nif (get_global_id(0)) p[1] = p[0];\nelse p[0] = 1; }",
    )
    .unwrap();
    folder.fails(
        &format!("export CRULLER_CHECK_LOG=log; {FAULTY} --check; cruller run --check r.cl -g 2 -l 1"),
        1,
        "race",
    );
    let [bounds, race] = &log()[..] else { panic!("{:#?}", log()) };
    let fields = |value: &Value, names: &str| Value::from_iter(names.split(' ').map(|name| value[name].clone()));
    let names = "kind file line column kernel global_id variable size offset count source";
    let line = HEADER.lines().nth(1);
    assert_eq!(fields(bounds, names), json!(["bounds", "./h.h", 2, 7, "k", [5], "out", 20, 20, 1, line]));
    assert_eq!(fields(&bounds["calls"][1], "function file line"), json!(["outer", "k.cl", 3]));
    let sides = [race, &race["other"]].map(|side| fields(side, "action line global_id"));
    assert!(sides.contains(&json!(["read", 2, [1]])) && sides.contains(&json!(["write", 3, [0]])), "{race}");
    folder.fails(&format!("CRULLER_CHECK_LOG=none/log {FAULTY} --check"), 1, "cannot write");
}

#[test]
fn exec_fails_on_the_findings_of_any_process_and_otherwise_passes_the_status_on() {
    let folder = folder();
    folder.fails(&format!("cruller exec --check sh -c '{FAULTY}; true'"), 1, "cruller: bounds: ");
    folder.output("cruller exec --check cruller run k.cl");
    folder.fails("cruller exec --check -- sh -c 'exit 7'", 7, "");
    folder.fails("cruller exec --check sh -c 'kill $$'", 143, "");
    folder.fails("cruller exec --check ./none", 127, "cannot run ./none");
}
