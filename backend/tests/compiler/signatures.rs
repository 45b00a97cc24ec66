//! Kernel signatures, local memory and the data segment.

use cruller_backend::gen_ir::Space;
use cruller_backend::unit::{Access, ArgKind, ImageKind};

use crate::*;

#[test]
fn arguments_have_kinds_places_and_names() {
    let source = "typedef struct { char c; long l; } S;
        kernel void run(char c, float3 v, global const int *restrict in, local volatile uint *shared, S s,
                        write_only image3d_t image, sampler_t sampler, constant S *table) {}";
    let unit = clean(build(source, ""));
    let args = &unit.kernels[0].args;
    let summary: Vec<_> = args.iter().map(|arg| (arg.kind, arg.offset, arg.size, &*arg.type_name)).collect();
    assert_eq!(
        summary,
        [
            (ArgKind::Value, 0, 1, "char"),
            (ArgKind::Value, 16, 16, "float3"),
            (ArgKind::Buffer(Space::Global), 32, 8, "int*"),
            (ArgKind::Local, 40, 8, "uint*"),
            (ArgKind::Value, 48, 16, "S"),
            (ArgKind::Image(ImageKind::D3, Access::WriteOnly), 64, 48, "image3d_t"),
            (ArgKind::Sampler, 112, 4, "sampler_t"),
            (ArgKind::Buffer(Space::Constant), 120, 8, "S*"),
        ]
    );
    assert!(args[2].name == "in" && args[2].is_const && args[2].is_restrict && args[3].is_volatile);
}

#[test]
fn attributes_are_kept() {
    let source = "__attribute__((reqd_work_group_size(8, 2, 1), vec_type_hint(uchar4))) kernel void run() {}";
    for (option, uniform) in [("", true), ("-cl-std=CL3.0", false), ("-cl-std=CL3.0 -cl-uniform-work-group-size", true)]
    {
        let kernel = &clean(build(source, option)).kernels[0];
        assert_eq!(kernel.attributes, "reqd_work_group_size(8,2,1) vec_type_hint(uchar4)");
        assert_eq!((kernel.required_group_size, kernel.uniform_groups), (Some([8, 2, 1]), uniform));
    }
}

#[test]
fn each_kernel_has_only_its_own_local_memory() {
    let with_local = |name: &str, count: u32| {
        format!("kernel void {name}(global int *p) {{ local int l[{count}]; l[p[0]] = 1; barrier(1); *p = l[p[1]]; }}")
    };
    let source = with_local("a", 16) + &with_local("b", 64) + "kernel void c(global int *p) { a(p); b(p); a(p); }";
    let sizes: Vec<_> = clean(build(source, "")).kernels.iter().map(|kernel| kernel.local_size).collect();
    assert_eq!(sizes, [64, 256, 320]);
}

#[test]
fn the_data_segment_has_values_addresses_and_a_tail_of_zeros() {
    let source = format!(
        "global int zeros[1000]; global short pair[2] = {{ 1, -2 }}; global short *global second = pair + 1; {}",
        kernel("*p = zeros[n] + *second;")
    );
    let data = &clean(build(source, "-cl-std=CL3.0")).data;
    assert_eq!(data.bytes, [1, 0, 0xfe, 0xff, 0, 0, 0, 0, 2, 0, 0, 0, 0, 0, 0, 0]);
    assert_eq!((&data.relocations[..], data.size, data.variable_size), (&[8][..], 4016, 4012));
}

#[test]
fn a_format_may_be_any_choice_of_constant_strings() {
    let source = format!(
        r#"constant char *constant table[] = {{ "t0 %d", "t1 %d" }};
        constant char named[] = "skip named %d";
        void say(constant char *format, int n) {{ printf(format, n); }} {}"#,
        kernel(r#"say(n ? "yes %d" : "no %d", n); printf(table[n], n); printf(named + 5, n);"#)
    );
    let unit = clean(build(source, ""));
    let text = |text: &[u8]| String::from_utf8_lossy(text).trim_end_matches('\0').to_owned();
    let mut formats: Vec<_> = unit.formats.iter().map(|format| text(format.text())).collect();
    formats.sort();
    assert_eq!(formats, ["named %d", "no %d", "t0 %d", "t1 %d", "yes %d"]);
}
