kernel void swizzles(global int4 *out) {
    int i = get_global_id(0);
    int8 v = (int8)(0, 1, 2, 3, 4, 5, 6, 7) + i;
    v.even = v.s7531;
    if (i & 1)
        v.hi.xw = v.lo.yx * 10;
    out[i] = v.lo + v.hi.wzyx;
}

kernel void varying_element(global int *out) {
    int i = get_global_id(0);
    int4 v = (int4)(1, 2, 3, 4);
    v[i & 3] += 10;
    out[i] = v[i / 4 & 3];
}

kernel void comparisons_give_masks(global short4 *out) {
    short i = get_global_id(0);
    short4 v = (short4)(10, 50, 100, 150), below = v < i;
    out[i] = (below ? v : (short4)(i)) + (below && v > (short)20) + !below;
}

kernel void reinterpret(global ulong *out) {
    int i = get_global_id(0);
    uchar8 bytes = as_uchar8((uint2)(i * 0x01020304u, ~i));
    out[i] = as_ulong(as_ushort4(bytes.s76543210).yxwz);
}

kernel void three_elements(global float *out, global const float3 *in) {
    size_t i = get_global_id(0);
    float3 v = in[i].zxy * 2;
    out[i] = v.x + v.y * 10 + v.z * 100;
}

kernel void wide_vector_in_a_divergent_loop(global long16 *out) {
    int i = get_global_id(0);
    long16 v = (long16)(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15);
    for (int k = 0; k < i % 7; k++)
        v = v.s123456789abcdef0 + (1L << 40);
    out[i] = v;
}

// The elements in between belong to someone else.
kernel void partial_stores(global int4 *out) {
    int i = get_global_id(0);
    out[i].x = i;
    if (i % 3)
        out[i].w = -i;
}

// Four items fill each vector. They are in different groups, which may run at the same time.
kernel void items_share_vectors(global int8 *wide, global float3 *three, global long16 *longest) {
    int i = get_local_id(0);
    switch (get_group_id(0)) {
    case 0:
        wide[i].s0 = i;
        three[i].zx = (float2)(i, 1);
        break;
    case 1:
        wide[i].s1 += i;
        three[i].y *= 2;
        break;
    case 2:
        wide[i].s72 = (int2)(i, 2);
        longest[i].hi.odd = (long4)(1, 2, 3, i);
        break;
    default:
        wide[i].s643 = (int3)(i, 3, 4);
        longest[i].s0123456a = (long8)(i, 5, 5, 5, 5, 5, 6, 8);
    }
}

kernel void bytes_to_floats_and_back(global uchar4 *out, global const uchar4 *in) {
    size_t i = get_global_id(0);
    out[i] = convert_uchar4_sat(convert_float4(in[i]).wzyx * 1.5f);
}

kernel void rows_summed_in_a_loop(global int *out, global const int16 *in, int rows) {
    int i = get_global_id(0);
    int16 sum = 0;
    for (int k = 0; k < rows; k++)
        sum = sum * 3 + in[i + k];
    int8 eight = sum.lo - sum.hi;
    out[i] = eight.s0 + eight.s1 + eight.s2 + eight.s3 + eight.s4 + eight.s5 + eight.s6 + eight.s7 * sum.s3;
}

// The two vectors trade places in each round, and one lane leaves before the others are known.
kernel void vectors_trade_places(global int4 *out, global const int4 *in) {
    int i = get_global_id(0);
    int4 a = in[i], b = in[i + 1];
    for (int k = 0; k < i % 5; k++) {
        int4 next;
        next.x = a.x + b.y;
        out[i].x += next.x;
        next.yzw = a.yzw + b.zwx;
        a = b;
        b = next;
    }
    out[i] += a - b;
}
