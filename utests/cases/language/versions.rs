//! The versions of OpenCL C: their macros, and the names that newer ones leave free.

use super::*;

cases![once:
    each_version_has_its_macros,
    every_listed_version_builds,
    extensions_bring_their_features_to_older_versions,
    a_program_may_own_the_names_of_newer_builtins,
];

fn value_of(expression: &str, version: &str) -> i32 {
    stored(&build_with(format!("#define VALUE {expression}\n{STORE_VALUE}"), &format!("-Werror -cl-std=CL{version}")))
}

fn each_version_has_its_macros() {
    let device: u32 = ok(session().device.value(CL_DEVICE_NUMERIC_VERSION));
    for (version, number) in [("1.2", 120), ("3.0", 300), ("3.1", 310)] {
        let expected = [number, 310, (100 * version_major(device) + 10 * version_minor(device)) as i32];
        assert_eq!(
            ["__OPENCL_C_VERSION__", "CL_VERSION_3_1", "__OPENCL_VERSION__"].map(|name| value_of(name, version)),
            expected
        );
    }
}

unsafe fn every_listed_version_builds() {
    // A `cl_name_version` is a version and 64 bytes of name.
    let listed = info!([u32], clGetDeviceInfo(device(), CL_DEVICE_OPENCL_C_ALL_VERSIONS));
    let versions =
        listed.iter().step_by(17).map(|&version| format!("{}.{}", version_major(version), version_minor(version)));
    assert_same(versions.inspect(|version| assert_eq!(value_of("7", version), 7)), ["1.0", "1.1", "1.2", "3.0", "3.1"]);
}

fn extensions_bring_their_features_to_older_versions() {
    for (name, expected) in [
        ("cl_khr_integer_dot_product", [1, 1, 1]),
        ("__opencl_c_integer_dot_product_input_4x8bit_packed", [1, 1, 1]),
        ("__opencl_c_kernel_clock_scope_device", [1, 1, 1]),
        ("cl_ext_float_atomics", [0, 1, 1]),
        ("__opencl_c_ext_fp32_global_atomic_add", [0, 1, 1]),
        ("__opencl_c_subgroups", [0, 1, 1]),
    ] {
        let is_defined = format!("0\n#ifdef {name}\n#undef VALUE\n#define VALUE 1\n#endif");
        assert_eq!(["1.2", "3.0", "3.1"].map(|version| value_of(&is_defined, version)), expected, "{name}");
    }
}

fn a_program_may_own_the_names_of_newer_builtins() {
    for own in [
        "int bit_reverse(int x) { return x + 2; }\n#define VALUE bit_reverse(3)",
        "ulong bit_reverse(uint x) { return min(x, 5u); }\n#define VALUE bit_reverse(9)",
        "constant int bit_reverse[] = {4, 5};\n#define VALUE bit_reverse[1] + popcount(bitfield_insert(0, 0, 1, 1))",
        "enum { bitfield_insert = 2, sub_group_elect };\n#define VALUE bitfield_insert + sub_group_elect",
        "int dot(uchar4 a, uchar4 b) { return a.x + b.x; }\n#define VALUE dot((uchar4)2, (uchar4)3)",
        "float clock_read_device(void) { return 2; } constant int sub_group_rotate = 3;\n#define VALUE clock_read_device() + sub_group_rotate",
        "int read_pipe(int x) { return x; }\n#define VALUE read_pipe(5)",
    ] {
        for version in ["1.2", "3.0"] {
            let source = format!("{own}\n{STORE_VALUE}");
            assert_eq!(stored(&build_with(source, &format!("-w -cl-std=CL{version}"))), 5, "{own}");
        }
    }
    let program = build("kernel void bit_reverse(global int *out) { *out = abs(-5); }");
    assert_same(program.kernel("bit_reverse").map::<i32>(1, &[]), [5]);
}
