kernel void scalars(global long *out, char a, long b, uchar c, short d, float e, ushort f, double g, int h, uint i) {
    long values[] = {a, b, c, d, (long)e, f, (long)g, h, i};
    out[get_global_id(0)] = values[get_global_id(0)];
}

kernel void vectors(global long *out, char3 a, int16 b, uchar2 c, long4 d, float3 e) {
    long values[] = {a.x, a.z, b.s0, b.s7, b.sf, c.y, d.x, d.w, (long)e.z};
    out[get_global_id(0)] = values[get_global_id(0)];
}

kernel void scale(global int *out, int factor, int addend) {
    out[get_global_id(0)] = get_global_id(0) * factor + addend;
}

kernel void optional_input(global int *out, global const int *in) {
    size_t i = get_global_id(0);
    out[i] = in ? in[i] : -1;
}

kernel void constant_tables(global int *out, constant int *first, constant short *second) {
    size_t i = get_global_id(0);
    out[i] = first[i % 3] * second[i % 2] + first[1];
}

kernel void shift_then_read(global int *out, global int *a, global int *b) {
    size_t i = get_global_id(0);
    int before = b[i];
    a[i] = before + 1;
    out[i] = b[i] * 100 + before;
}

// Modifying a parameter must not reach the next work-item, or the next launch.
kernel void changes_its_parameters(global int *out, int n, int2 v) {
    out += get_global_id(0);
    if (get_global_id(0) % 3 == 0)
        n += 10;
    v.y += n;
    *out = v.x + v.y;
}

kernel void two_local_blocks(global int *out, local char *bytes, local long4 *wide) {
    size_t l = get_local_id(0), other = get_local_size(0) - 1 - l;
    bytes[l] = l;
    wide[l] = (long4)(l * 100);
    barrier(CLK_LOCAL_MEM_FENCE);
    out[get_global_id(0)] = bytes[other] + wide[other].w + (size_t)wide % sizeof(long4);
}
