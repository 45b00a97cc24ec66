// options: -cl-std=CL3.1 -DT=int -DWIDTH=16
#pragma OPENCL EXTENSION cl_khr_fp16 : enable

// With REAL, the type is a floating-point one, and results are clamped to that size.
#ifdef REAL
#define PUT(x) *out++ = clamp((float)(x), (float)-REAL, (float)REAL);
#else
#define PUT(x) *out++ = (x);
#endif

#define COMBINE(op, x, show)                               \
    PUT(show sub_group_non_uniform_reduce_##op(x))         \
    PUT(show sub_group_non_uniform_scan_inclusive_##op(x)) \
    PUT(show sub_group_non_uniform_scan_exclusive_##op(x)) \
    PUT(show sub_group_clustered_reduce_##op(x, 4))

// Each item has a row of 64 results. Those that are not `active` take no part, and leave theirs zero.
__attribute__((intel_reqd_sub_group_size(WIDTH)))
kernel void combine(global long *out, global const long *values, global const int *active) {
    size_t id = get_global_id(0);
    T x = values[id];
    out += 64 * id;
    if (!active[id]) return;
    PUT(!!sub_group_elect())
    PUT(!!sub_group_non_uniform_any(x > 1))
    PUT(!!sub_group_non_uniform_all(x > 1))
    PUT(!!sub_group_non_uniform_all_equal(x))
    PUT(sub_group_clustered_reduce_add(x, 1))
    PUT(sub_group_clustered_reduce_add(x, WIDTH))
    COMBINE(logical_and, 6 * (x > 1), !!)
    COMBINE(logical_or, 6 * (x > 1), !!)
    COMBINE(logical_xor, 6 * (x > 1), !!)
    COMBINE(add, x, )
    COMBINE(mul, x, )
    COMBINE(min, x, )
    COMBINE(max, x, )
#ifndef REAL
    COMBINE(and, x, )
    COMBINE(or, x, )
    COMBINE(xor, x, )
#endif
}

__attribute__((intel_reqd_sub_group_size(WIDTH)))
kernel void rotations(global int4 *out, int distance) {
    T x = get_global_id(0);
    out[get_global_id(0)] = (int4)(sub_group_rotate(x, distance), sub_group_clustered_rotate(x, distance, 4),
                                   sub_group_clustered_rotate(x, distance, 1), sub_group_rotate(x, -1));
}

kernel void float_equality(global int2 *out, float zero, float nan) {
    size_t id = get_global_id(0);
    out[id] = (int2)(!!sub_group_non_uniform_all_equal(id % 2 ? zero : -zero), !!sub_group_non_uniform_all_equal(nan));
}
