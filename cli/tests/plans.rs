//! That the CPU target takes its plans for irregular kernels, as their assembly shows. The utests check their results.

use crate::folder::Folder;

/// The assembly of a kernel with the given body, for AVX2 and under some settings.
fn assembly(settings: &str, body: &str) -> String {
    let source =
        format!("kernel void k(global int *p, global const int *q, int n) {{ int i = get_global_id(0); {body} }}");
    Folder::with(&source).output(&format!("CRULLER_CPU=avx2 {settings} cruller build k.cl --emit asm"))
}

const ONE_LANE: &str = "CRULLER_SIMD_WIDTH=1";

#[test]
fn one_lane_vectorises_an_items_own_loop() {
    assert!(assembly(ONE_LANE, "for (int k = i * n; k < i * n + n; k++) p[k] = q[k] * q[k];").contains("vpmulld"));
}

#[test]
fn one_lane_keeps_vectors_across_a_barrier() {
    let body = "int8 v = vload8(i, q); for (int k = 0; k < n; k++) { v = v * v + k; barrier(CLK_LOCAL_MEM_FENCE); } vstore8(v, i, p);";
    let code = assembly(ONE_LANE, body);
    assert!(code.contains("vpmulld") && !code.contains("vpextr") && !code.contains("vpinsr"), "{code}");
}

#[test]
fn one_lane_jumps_through_a_table() {
    let cases: String = (0..9).map(|k| format!("case {k}: p[{k}] += q[i] >> {k}; p[i] = {k}; break;")).collect();
    assert!(assembly(ONE_LANE, &format!("switch (q[i + 1]) {{ {cases} }}")).contains("jmpq\t*"));
}

#[test]
fn gather_instructions_are_for_cpus_that_run_them_well() {
    let has_gather = |speed| {
        assembly(&format!("CRULLER_SIMD_WIDTH=8 CRULLER_GATHERS={speed}"), "p[i] = q[q[i]];").contains("gather")
    };
    assert_eq!(["slow", "fair", "quick"].map(has_gather), [false, false, true]);
}

#[test]
fn dot_products_use_the_best_instruction_that_the_cpu_has() {
    use std::arch::is_x86_feature_detected as has;
    let (has_avx512, has_avx_vnni) = (has!("avx512bw") && has!("avx512vl"), has!("avxvnni"));
    for (cpu, is_present, instruction, register) in [
        ("sse2", true, "pmaddwd", "xmm"),
        ("avx2", true, "vpmaddwd", "ymm"),
        ("avxvnni", has_avx_vnni, "vpdpbusd", "ymm"),
        ("avx512", has_avx512, if has!("avx512vnni") { "vpdpbusd" } else { "vpmaddwd" }, "zmm"),
    ] {
        for form in ["ss_int", "uu_uint", "us_int", "su_int"].into_iter().filter(|_| is_present) {
            let settings = format!("CRULLER_CPU={cpu} CRULLER_SIMD_WIDTH=16");
            let code = assembly(&settings, &format!("p[i] = dot_4x8packed_{form}(p[i], q[i]);"));
            let uses_it = code.lines().any(|line| line.contains(instruction) && line.contains(register));
            assert!(uses_it && !code.contains("pmul"), "{cpu} {form}: {code}");
        }
    }
}

#[test]
fn only_a_grid_stride_loop_prefetches_from_the_start() {
    let prefetches = |step| assembly("", &format!("for (; i < n; i += {step}) p[i] = q[i];")).contains("prefetcht1");
    assert_eq!(["get_global_size(0)", "1"].map(prefetches), [true, false]);
}

#[test]
fn a_large_function_is_cut_into_pieces() {
    let is_cut =
        |count| assembly("", &"for (int k = 0; k < n; k++) p[i] = p[i] * 3 + q[k];".repeat(count)).contains("piece");
    assert_eq!([20, 100].map(is_cut), [false, true]);
}

/// LLVM widens a load up to the alignment that it is told of, which may reach past a buffer's last page.
#[test]
fn a_vectors_alignment_is_not_claimed_for_its_later_elements() {
    let source = "kernel void k(global uint *p, global ushort2 *q) { ushort2 v = q[*p]; p[1] = v.x * 31 + v.y; }";
    let code = Folder::with(source)
        .output(&format!("{ONE_LANE} CRULLER_DUMP=llvm cruller run k.cl -g 1 zeros:2 zeros:2 2>&1"));
    let loads = Vec::from_iter(code.lines().filter(|line| line.contains("load i16")));
    assert!(loads.len() == 2 && loads.iter().all(|line| line.contains("align 2")), "{code}");
}
