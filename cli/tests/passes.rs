//! Looking into the compiler's passes, and the check of the layers that they stand in.

use crate::folder::Folder;

const SOURCE: &str = "kernel void k(global uchar4 *p) { size_t i = get_global_id(0); if (p[i].x) p[i] += p[i].wzyx; }";

#[test]
fn each_listed_pass_can_be_dumped_and_timed() {
    let folder = Folder::with(SOURCE);
    let listed = folder.output("cruller build --list-passes");
    assert!(listed.starts_with("simplify\n") && listed.contains("\ninsert-masks\nfind-switches\n"), "{listed}");
    let times =
        folder.output("for to in asm ptx; do CRULLER_DUMP=times cruller build k.cl --emit $to -o out 2>&1; done");
    for pass in listed.lines() {
        let to = if pass.starts_with("gpu-") { "ptx" } else { "asm" };
        let dump = folder.output(&format!("CRULLER_DUMP={pass} cruller build k.cl --emit {to} -o out 2>&1"));
        assert!(dump.starts_with(&format!("; ---- after {pass}: ")) && dump.matches("; ---- ").count() == 1, "{dump}");
        assert!(times.contains(&format!(" ms  {pass} of ")), "{times}");
    }
}

#[test]
fn masked_code_shows_what_a_skipped_pass_leaves_undone() {
    let folder = Folder::with(SOURCE);
    let stores = |skipped| {
        let code =
            folder.output(&format!("CRULLER_SIMD_WIDTH=8 CRULLER_SKIP={skipped} cruller build k.cl --emit masked"));
        let store = code.lines().find(|line| line.contains(" store")).unwrap();
        assert!(code.starts_with("// kernel k, width 8") && store.contains(" if %"), "{code}");
        store.matches(", ").count()
    };
    assert_eq!([stores(""), stores("pack-messages")], [1, 4]);
    folder.fails("CRULLER_SKIP=insert-masks cruller build k.cl", 1, "only these passes can be left out: ");
}

#[test]
fn an_import_against_the_layers_fails_the_check() {
    let folder = Folder::with("");
    folder.output("mkdir backend runtime && cp -r $ROOT/backend/src backend && cp -r $ROOT/runtime/src runtime");
    folder.output("$ROOT/scripts/check-layers .");
    for (file, line, fault) in [
        ("backend/src/gen_ir/op.rs", "use crate::{Error, unit::Unit};", "gen_ir may not use unit"),
        ("backend/src/lower/body.rs", "fn f(_: crate::Program) {}", "lower may not use driver"),
        ("backend/src/cpu/passes/mod.rs", "use super::masked::Masked;", "passes may not use masked"),
        ("backend/src/records/mod.rs", "use crate::unit;", "in a circle"),
        ("runtime/src/device/cpu/launch.rs", "use super::super::super::core;", "device may not use core"),
    ] {
        folder.fails(&format!("echo '{line}' >> {file} && $ROOT/scripts/check-layers . >&2"), 1, fault);
    }
}

#[test]
#[cfg(target_arch = "x86_64")]
fn only_masked_loads_outside_loops_are_streamed() {
    let prefetches = |body: &str| {
        let head = "kernel void k(global int *out, global const int *in, int n) { int i = get_global_id(0), s = 0;";
        let command = "CRULLER_FORCE=streams CRULLER_SIMD_WIDTH=16 cruller build k.cl --emit asm";
        Folder::with(&format!("{head} {body} }}")).output(command).contains("prefetcht0")
    };
    assert!(prefetches("if (i < n) out[i] = in[i];"));
    assert!(!prefetches("out[i] = in[i];"));
    assert!(!prefetches("if (i < n) { for (int k = 0; k < n; k++) s += in[i + k]; out[i] = s; }"));
}
