//! The `cruller` command's own subcommands, options and messages.

use crate::folder::Folder;
use std::fs;

#[test]
fn info_lists_the_device_or_says_why_not() {
    let folder = Folder::with("");
    let text = folder.output("cruller info");
    assert!(
        text.starts_with("Platform: Cruller") && text.contains("\nCPU: ") && text.contains("cl_khr_fp64"),
        "{text}"
    );
    let hidden = folder.output("touch libcuda.so.1 && LD_LIBRARY_PATH=$PWD cruller info");
    assert!(hidden.contains("\nMissing GPU: NVIDIA's driver could not be loaded: ") && hidden.contains("libcuda.so.1"));
    folder.fails("CRULLER_SIMD_WIDTH=5 cruller info", 1, "CRULLER_SIMD_WIDTH");
}

#[test]
fn help_explains_arguments() {
    let folder = Folder::with("");
    assert!(folder.output("cruller run --help").contains("zeros:N"));
    folder.fails("cruller", 2, "Usage");
}

#[test]
fn run_takes_scalars_and_vectors() {
    let folder = Folder::with(
        r#"kernel void k(char a, ulong b, float3 c, int4 d, double e) { printf("%d %lx %.1v3hlf %v4hld %g\n", a, b, c, d, e); }"#,
    );
    let expected = "-3 ffffffffffffffff -1.0,2.5,3.0 7,7,7,7 1e+100\n";
    assert_eq!(folder.output("cruller run k.cl -3 0xffffffffffffffff c=-1,2.5,3 7 1e100"), expected);
}

#[test]
fn run_fills_shows_and_saves_buffers() {
    let folder = Folder::with(
        "kernel void k(global uchar *out, global const uchar *in, global short3 *v, global int *unused) {
            size_t i = get_global_id(0); out[i] = in[i] + 1; v[0].z = -1; }",
    );
    fs::write(folder.path("in"), "HAL").unwrap();
    let shown = folder.output("cruller run k.cl -g 3 in=@in v=iota:2 unused=null --show 2 --save out=saved");
    assert_eq!(shown, "out = 73 66 ... (1 more)\nv = (0, 1, -1) (3, 4, 5)\n");
    assert_eq!(fs::read(folder.path("saved")).unwrap(), b"IBM");
    assert_eq!(folder.output("cruller run k.cl -g 2 zeros 8,9 5:1 null"), "out = 9 10\nv = (5, 5, -1)\n");
}

#[test]
fn run_takes_typedefs_and_structs_with_a_type_in_front() {
    let folder = Folder::with(
        "typedef float real; typedef struct { int a, b; } Pair;
         kernel void k(global real *out, Pair pair) { *out = pair.a * pair.b; }",
    );
    assert_eq!(folder.output("cruller run k.cl float:zeros int:6,7"), "out = 42.0\n");
    folder.fails("cruller run k.cl pair=int:6,7", 1, "out: say what it is made of");
    folder.fails("cruller run k.cl float:zeros int:6", 1, "pair: 4 bytes are not its size");
}

#[test]
fn run_tells_images_by_their_kind_and_not_their_name() {
    let folder = Folder::with(
        "typedef int image_id; typedef image2d_t picture;
         kernel void plain(global image_id *out) { *out = 5; }
         kernel void opaque(picture in) {}",
    );
    assert_eq!(folder.output("cruller run k.cl -k plain int:zeros"), "out = 5\n");
    folder.fails("cruller run k.cl -k opaque", 1, "in: pipes, images and samplers need a host program");
}

#[test]
fn options_and_folders_reach_the_compiler_byte_for_byte() {
    let folder =
        Folder::with("#include \"h.h\"\nkernel void k(global int *out) { *out = H + C + (uchar)S[0] + S[1]; }");
    let line = r#"d=$(printf "it's \\351\\\\"); mkdir "$d"; mv k.cl "$d"; echo '#define H 1000' >"$d/h.h"
        cruller run "$d/k.cl" zeros -- "-DC='\\n'" "-DS=\"$(printf '\351')\\\"\"""#;
    assert_eq!(folder.output(line), format!("out = {}\n", 1000 + 10 + 0xe9 + 34));
}

#[test]
fn run_takes_sizes_options_and_headers_beside_the_source() {
    let folder = Folder::with(
        r#"#include "h.h"
           kernel void other(void) {}
           kernel void k(void) { printf("%s%d ", TEXT, (int)(get_global_id(1) * SCALE + get_local_id(0))); }"#,
    );
    fs::write(folder.path("h.h"), "#define SCALE 10\n").unwrap();
    let line =
        r#"mkdir 'a b'; mv k.cl h.h 'a b'; cruller run 'a b/k.cl' -k k -g 2x2 -l 2x1 --offset 0x5 -- '-DTEXT="n "'"#;
    assert_eq!(folder.output(line), "n 50 n 51 n 60 n 61 ");
}

#[test]
fn run_takes_a_device() {
    let folder = Folder::with("kernel void k(global int *out) { *out = 5; }");
    for device in ["cpu", "0"] {
        assert_eq!(folder.output(&format!("cruller run k.cl --device {device}")), "out = 5\n");
    }
    folder.fails("export CUDA_VISIBLE_DEVICES=; cruller run k.cl --device gpu", 1, "there is no GPU: ");
}

#[test]
fn run_names_what_is_wrong() {
    let folder = Folder::with("kernel void a(global int *p, uchar n) {}\nkernel void b(image2d_t picture) {}");
    for (words, status, cause) in [
        ("missing.cl", 1, "cannot read missing.cl"),
        ("k.cl", 1, "--kernel: a, b"),
        ("k.cl --device tpu", 2, "expected cpu, gpu or a number"),
        ("k.cl --device 64", 1, "there is no device 64"),
        ("k.cl -k c", 1, "no kernel called c"),
        ("k.cl -k b", 1, "picture: pipes, images and samplers need a host program"),
        ("k.cl -k a", 1, "a(global int* p, uchar n): n: it needs a value"),
        ("k.cl -k a n=256", 1, "'256' is not a value of type uchar"),
        ("k.cl -k a n=1 n=2", 1, "n is given twice"),
        ("k.cl -k a m=1", 1, "no parameter is called m"),
        ("k.cl -k a 1 2 3", 1, "no parameter is left for '3'"),
        ("k.cl -k a zeros:0 1", 1, "'0' is not a number of elements"),
        ("k.cl -k a zeros:99999999999999999 1", 1, "largest buffer"),
        ("k.cl -k a n=1 --save n=file", 1, "no buffer is called n"),
        ("k.cl -k a n=1 -g 4x4 -l 2", 1, "--global has 2 dimensions, but --local has 1"),
        ("k.cl -k a n=1 -g 10 -l 4", 1, "CL_INVALID_WORK_GROUP_SIZE"),
        ("k.cl -g many", 2, "one to three numbers"),
        ("k.cl -- -bogus", 1, "unknown option '-bogus'"),
    ] {
        folder.fails(&format!("cruller run {words}"), status, cause);
    }
}

#[test]
fn build_shows_each_stage() {
    let folder = Folder::with("kernel void triple(global float *p) { p[get_global_id(0)] *= 3; }");
    assert_eq!(folder.output("cruller build k.cl"), "");
    for (stage, part) in [("llvm", "fmul float"), ("gen", "// kernel triple("), ("asm", "mulps")] {
        let text = folder.output(&format!("cruller build k.cl --emit {stage}"));
        assert!(text.contains(part), "{stage}:\n{text}");
        assert_eq!(folder.output(&format!("cruller build k.cl --emit {stage} -o out && cat out")), text);
    }
}

#[test]
fn report_names_the_slow_lines() {
    let folder = Folder::with(
        "kernel void k(global float *out, global const float *in, global const int *at) {
            int i = get_global_id(0);
            float x = in[at[i]];
            while (x > 1) x = sqrt(x);
            out[at[i + 1]] = x;
        }",
    );
    let report = folder.output("CRULLER_SIMD_WIDTH=8 cruller build k.cl --report");
    for part in
        ["kernel k: width 8", "why: CRULLER_SIMD_WIDTH", "k.cl:3: gather", "k.cl:4: divergent loop", "k.cl:5: scatter"]
    {
        assert!(report.contains(part), "no '{part}' in:\n{report}");
    }
    assert!(folder.output("cruller build k.cl --report").contains("cycles for a work-item"));
}

#[test]
fn built_binary_runs() {
    let folder = Folder::with("kernel void k(global int *p) { *p = VALUE; }");
    assert_eq!(folder.output("cruller build k.cl -o k.bin -- -DVALUE=42 && cruller run k.bin"), "p = 42\n");
    folder.fails("head -c 100 k.bin > cut.bin; cruller run cut.bin", 1, "cannot load cut.bin");
}

#[test]
fn build_errors_name_the_file_and_spare_it() {
    let folder = Folder::with("kernel void k(void) {\n    oops;\n}");
    folder.fails("cruller build k.cl", 1, "k.cl:2:5: error");
    folder.fails("cruller build k.cl -o ./k.cl", 1, "would overwrite k.cl");
}

#[test]
fn command_works_with_nothing_beside_it() {
    let folder = Folder::with(r#"kernel void k(void) { printf("alone\n"); }"#);
    assert_eq!(folder.output("cp $(which cruller) copy && env -u LD_LIBRARY_PATH ./copy run k.cl"), "alone\n");
}

#[test]
fn build_and_run_take_spirv() {
    let folder =
        Folder::with("kernel void k(global int *out, int a) { out[get_global_id(0)] = a * get_global_id(0); }");
    folder.output("clang-22 --target=spirv64 -cl-std=CL3.0 -fno-discard-value-names -c k.cl -o k.spv");
    assert_eq!(folder.output("cruller run k.spv -g 3 a=5"), "out = 0 5 10\n");
    assert_eq!(folder.output("cruller build k.spv -o k.bin && cruller run k.bin -g 2 a=7"), "out = 0 7\n");
    folder.fails("head -c 202 k.spv > cut.spv && cruller build cut.spv", 1, "the SPIR-V module is truncated");
}

#[test]
fn exec_lets_sycl_see_the_device_unless_the_user_has_chosen() {
    let (folder, show) = (Folder::with(""), "cruller exec printenv SYCL_DEVICE_ALLOWLIST");
    assert_eq!(folder.output(show), "BackendName:opencl\n");
    assert_eq!(folder.output(&format!("SYCL_DEVICE_ALLOWLIST=DeviceType:gpu {show}")), "DeviceType:gpu\n");
}

#[test]
fn exec_passes_on_arguments_and_status() {
    let folder = Folder::with("");
    assert_eq!(folder.output("cruller exec echo -n --help"), "--help");
    folder.fails("cruller exec -- sh -c 'echo gone >&2; exit 7'", 7, "gone");
    folder.fails("cruller exec -- ./missing", 127, "cannot run ./missing");
}
