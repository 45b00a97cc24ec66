//! `cl_intel_subgroups` and `cl_intel_subgroups_short`, at required sub-group sizes.

use cruller_utests::*;

const FILE: &str = "intel_sub_groups";

cases![shuffles_at_each_size, buffer_blocks, image_blocks_stop_at_the_edges];
cases![once: functions_are_declared_when_their_names_are_pasted];

fn shuffles_at_each_size() {
    for width in [8, 16, 32] {
        let expected = (0..64).map(|id| {
            let (lane, start) = (id % width, id - id % width);
            let across =
                |source: i32| start + source.rem_euclid(width) + if (0..width).contains(&source) { 0 } else { 100 };
            let (down, up) = (across(lane + 3), across(lane - id % 5));
            [down, -down, up, id ^ 5, start + 2, start + 7, 2 * lane + 2, width]
        });
        assert_same(kernel(FILE, &format!("shuffles_{width}")).map::<[i32; 8]>((64, 64), &[]), expected);
    }
}

fn buffer_blocks() {
    let output = Buffer::<u16>::zeros(128);
    kernel(FILE, "buffer_blocks").run((32, 32), &[&output, &Buffer::from_fn(129, |i| i as u32)]);
    assert_same(output.read(), (0..128).map(|i| i / 64 * 64 + (3 - i % 64 / 16) * 16 + i % 16 + 1));
}

fn image_blocks_stop_at_the_edges() {
    let image = |texels: &[u32]| Image::new(CL_MEM_OBJECT_IMAGE2D, (CL_RGBA, CL_UNORM_INT8), [10, 4, 1], texels);
    let (output, input) = (image(&[999; 40]), image(&Vec::from_iter(0..40)));
    kernel(FILE, "image_blocks").run((8, 8), &[&output, &input]);
    let expected = |x: u32, y: u32| if x >= 3 && y >= 1 { (y + 1).min(3) * 10 + (x + 1).min(9) } else { 999 };
    assert_same(output.read::<u32>(), (0..40).map(|i| expected(i % 10, i / 10)));
}

fn functions_are_declared_when_their_names_are_pasted() {
    let source = "#define CALL(vendor) vendor##_sub_group_shuffle
        __attribute__((intel_reqd_sub_group_size(8)))
        kernel void k(global int *out) { out[get_global_id(0)] = CALL(intel)((int)get_global_id(0), 3); }";
    let program = build(source);
    assert_same(program.kernel("k").map::<i32>((16, 16), &[]), [[3; 8], [11; 8]].concat());
}
