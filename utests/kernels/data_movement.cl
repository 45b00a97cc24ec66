// options: -cl-std=CL3.0

kernel void reverse_triples(global const uchar *in, global uchar *out) {
    vstore3(vload3(get_global_id(0), in).zyx, get_global_id(0), out);
}

// Passes vectors through every address space, at addresses that are aligned only as an element is.
kernel void through_every_space(global long *out, constant long *in) {
    local long shared[1 + 10 * 16];
    long own[1 + 16];
    size_t i = get_global_id(0);
    vstore16(vload16(i, in + 1), 0, own + 1);
    vstore8(vload8(1, own + 1), 2 * i, shared + 1);
    vstore4(vload4(0, own + 1), 4 * i + 2, shared + 1);
    vstore2(vload2(2, own + 1), 8 * i + 6, shared + 1);
    vstore2(vload2(3, own + 1), 8 * i + 7, shared + 1);
    barrier(CLK_LOCAL_MEM_FENCE);
    vstore16(vload16(9 - i, shared + 1), i, out + 1);
}

kernel void load_halves(global float8 *out, global const half *in) {
    size_t i = get_global_id(0);
    out[i] = (float8)(vload_half(i, in), vload_half3(i, in), vloada_half3(i, in), vload_half2(i, in + 1).y);
}

kernel void store_halves(global half *out, global const float *floats, global const double *doubles) {
    size_t i = get_global_id(0);
    float f = floats[i];
    double d = doubles[i];
    out += 16 * i;
    vstore_half(f, 0, out);
    vstore_half_rtz(f, 1, out);
    vstore_half2_rtp((float2)(f, -f), 1, out);
    vstorea_half3_rtn((float3)(f, -f, 1), 1, out);
    vstore_half_rte(d, 8, out);
    vstore_half3_rtz((double3)(d, -d, 1), 3, out);
    vstorea_half2_rtp((double2)(d, -d), 6, out);
    vstore_half2_rtn((double2)(d, -d), 7, out);
}

kernel void shuffles(global int8 *out, global const uint4 *masks) {
    uint4 mask = masks[get_global_id(0)];
    int8 numbers = (int8)(0, 1, 2, 3, 4, 5, 6, 7);
    out[get_global_id(0)] = (int8)(shuffle(numbers * 10, mask),
                                   convert_int2(shuffle2((double2)(1, 2), (double2)(3, 4), convert_ulong2(mask.xy))),
                                   shuffle2(numbers, numbers + 100, (uint2)(9, 18)));
}

// Gathers every third element of the group's part of `in`, reverses them, and scatters them to every second place.
kernel void strided_copies(global short3 *out, global const short3 *in, int count) {
    local short3 gathered[100], reversed[100];
    size_t start = get_group_id(0) * count;
    prefetch(in + 3 * start, count);
    event_t done = async_work_group_strided_copy(gathered, in + 3 * start, count, 3, 0);
    wait_group_events(1, &done);
    if (get_local_linear_id() == 0)
        for (int i = 0; i < count; i++) reversed[i] = gathered[count - 1 - i];
    barrier(CLK_LOCAL_MEM_FENCE);
    done = async_work_group_strided_copy(out + 2 * start, reversed, count, 2, 0);
    wait_group_events(1, &done);
}

kernel void plain_copies(global float *out, global const float *in, local float *staged, int count) {
    event_t done = async_work_group_copy(staged, in, 5, 0);
    done = async_work_group_copy(staged + 5, in + 5, count - 5, done);
    wait_group_events(1, &done);
    done = async_work_group_copy(out, staged, count, 0);
    wait_group_events(1, &done);
}

kernel void spaces(global int4 *out, global int *in_global) {
    local int in_local;
    int in_private = 3;
    size_t i = get_global_id(0);
    if (i == 0) in_local = 2;
    barrier(CLK_LOCAL_MEM_FENCE);
    int *p = i % 3 == 0 ? (int *)in_global : i % 3 == 1 ? (int *)&in_local : &in_private;
    out[i] = (int4)(to_global(p) ? *to_global(p) : 0, to_local(p) ? *to_local(p) : 0,
                    to_private(p) ? *to_private(p) : 0, i % 3 < 2 ? get_fence(p) : 0);
}
