//! That the CPU target takes its plans for irregular kernels, as their assembly shows. The utests check their results.

use crate::folder::Folder;

/// The assembly of a kernel with the given body, for AVX2 and under some settings.
fn assembly(settings: &str, body: &str) -> String {
    let source =
        format!("kernel void k(global int *p, global const int *q, int n) {{ int i = get_global_id(0); {body} }}");
    Folder::with(&source).output(&format!("CRULLER_CPU=avx2 {settings} cruller build k.cl --emit asm"))
}

/// What a kernel of the utests' `plans.cl` shows of its compilation, when it is run with the given words.
fn dump(settings: &str, words: &str) -> String {
    let run = format!("cruller run $ROOT/utests/kernels/plans.cl --show 0 -k {words} 2>&1");
    Folder::with("").output(&format!("CRULLER_CPU=avx2 CRULLER_TUNE=off CRULLER_GATHERS=quick {settings} {run}"))
}

const ONE_LANE: &str = "CRULLER_SIMD_WIDTH=1";

#[test]
fn one_lane_vectorises_an_items_own_loop() {
    assert!(assembly(ONE_LANE, "for (int k = i * n; k < i * n + n; k++) p[k] = q[k] * q[k];").contains("vpmulld"));
}

/// The first line of the report on a kernel with the given body: the cost model's choice.
fn choice(body: &str) -> String {
    let source = format!("kernel void k(global int *p, global const int *q, global const int *r, int n) {{ {body} }}");
    Folder::with(&source).output("CRULLER_CPU=avx2 CRULLER_GATHERS=quick cruller build k.cl --report | sed -n 1p")
}

#[test]
fn a_loop_over_pointers_gets_the_lanes_that_one_over_indices_does() {
    let body = "int x = get_global_id(0), y = get_global_id(1), sum = 0;
        for (global const int *a = q + y * n, *b = r + x; n; n--, a++, b += 999) sum += *a * *b;
        p[y * 999 + x] = sum;";
    assert!(choice(body).contains("dimension 0"), "{}", choice(body));
}

#[test]
fn lanes_are_given_up_only_where_registers_run_out() {
    let with_values = |count: usize| {
        let rounds =
            format!("for (int k = 0; k < n; k++) for (int j = 0; j < {count}; j++) v[j] ^= v[(j + 1) % {count}] << 1;");
        let each = |statement: &str| format!("for (int j = 0; j < {count}; j++) {statement};");
        let (load, store) = (each("v[j] = q[i + j * 4096] * 0x100000001ul"), each("p[i + j * 4096] = v[j] >> 20"));
        choice(&format!("int i = get_global_id(0); ulong v[{count}]; {load} {rounds} {store}"))
    };
    assert_eq!([3, 13].map(|count| with_values(count).contains("width 4,")), [false, true]);
}

#[test]
fn a_small_launch_gives_up_lanes_for_at_most_16_threads() {
    let source =
        "kernel void k(global float *p, int n) { for (; n; n--) p[get_global_id(0)] *= 1.5f + p[get_global_id(0)]; }";
    let variant = |threads: u32| {
        let settings = format!("CRULLER_THREADS={threads} CRULLER_CPU=avx2 CRULLER_DUMP=variants");
        Folder::with(source).output(&format!("{settings} cruller run k.cl -g 8 --show 0 zeros 3 2>&1 | grep compiled"))
    };
    assert_ne!(variant(15), variant(16));
    assert_eq!(variant(16), variant(128));
}

#[test]
fn a_list_whose_end_is_loaded_again_gets_one_lane() {
    let body = "int i = get_global_id(0), end = p[i + 1];
        for (int e = p[i]; e < end; e++) if (r[q[e]] > n) p[q[e]] = n, end = p[i + 1];";
    assert!(choice(body).contains("width 1,"), "{}", choice(body));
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
fn one_lane_flattens_a_branch_of_up_to_16_instructions() {
    let has_branch = |steps: usize| {
        let arm = "a = (a + n) ^ (a >> 3); ".repeat(steps);
        let code = Folder::with(&format!(
            "kernel void k(global int *p, global const int *q, int n) {{ int a = q[get_global_id(0)]; if (a > n) {{ {arm} p[n] = a; }} }}"
        ))
        .output(&format!("{ONE_LANE} CRULLER_DUMP=flatten-branches cruller run k.cl -g 9 zeros zeros 0 2>&1"));
        code.contains("branch %")
    };
    assert_eq!([4, 5].map(has_branch), [false, true]);
}

#[test]
fn short_vectors_of_several_items_share_a_register() {
    let body = "int4 v = vload4(i, q); for (int k = 0; k < n; k++) v = v * v + v.yzwx; vstore4(v, i, p);";
    let code = assembly("CRULLER_FORCE=packed", body);
    assert!(code.lines().any(|line| line.contains("vpmulld") && line.contains("ymm")), "{code}");
}

#[test]
fn a_large_function_keeps_its_vectors() {
    let rounds = "v = (v ^ v >> 7) * v + n; ".repeat(4000);
    let code = assembly(ONE_LANE, &format!("int8 v = vload8(i, q); {rounds} vstore8(v, i, p);"));
    assert!(code.contains("piece") && (4000..4100).contains(&code.matches("vpmulld").count()));
}

#[test]
fn a_wavefront_in_local_memory_needs_no_gather() {
    for name in ["paths_in_rows_of_17", "paths_backwards"] {
        let is_by_columns = |pass: &str| {
            let settings = format!("CRULLER_SIMD_WIDTH=8 CRULLER_DUMP={pass}");
            let code = dump(&settings, &format!("{name} -g 64 -l 16"));
            code.contains("= lane")
        };
        assert_eq!(["narrow-addresses", "transpose-local"].map(is_by_columns), [false, true], "{name}");
    }
}

#[test]
fn exchanges_run_with_no_locks_only_where_threads_are_few() {
    let is_solo = |threads: u32| {
        let settings = format!("CRULLER_THREADS={threads} CRULLER_DUMP=variants");
        dump(&settings, "add_by_exchange -g 100000 zeros:50 50").contains("on one thread with no locks")
    };
    assert_eq!([2, 64].map(is_solo), [true, false]);
}

#[test]
fn gather_instructions_are_for_cpus_that_run_them_well() {
    let has_gather = |speed| {
        assembly(&format!("CRULLER_SIMD_WIDTH=8 CRULLER_GATHERS={speed}"), "p[i] = q[q[i]];").contains("gather")
    };
    assert_eq!(["slow", "fair", "quick"].map(has_gather), [false, false, true]);
}

#[test]
fn a_table_of_256_words_is_permuted_unless_gathers_are_quick() {
    let permutes = |(speed, words)| {
        let settings = format!("CRULLER_CPU=avx512 CRULLER_SIMD_WIDTH=16 CRULLER_GATHERS={speed}");
        assembly(&settings, &format!("p[i] = q[(uint)p[i] % {words}];")).contains("vperm")
    };
    let has_avx512 = std::arch::is_x86_feature_detected!("avx512vl");
    assert_eq!([("fair", 256), ("fair", 512), ("quick", 256)].map(permutes), [has_avx512, false, false]);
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
