kernel void strided(global int *out, global const int *in, int stride, ulong wide_stride) {
    int i = get_global_id(0);
    out[i] = in[i * stride] + 1000 * in[i * wide_stride];
}

kernel void place_in_group(global int *out) {
    out[get_global_id(0) - get_global_offset(0)] = get_global_id(0) * 1000 + (get_local_id(0) ^ (get_global_id(0) < 64));
}

// Where the buffers overlap, each store changes what the next load gives.
kernel void accumulate(global int *sum, global const int *term, int n) {
    size_t i = get_global_id(0);
    for (int k = 0; k < n; k++)
        sum[i] += term[i];
}

kernel void scatter_far(global uint *words, global const ulong *places) {
    words[places[get_global_id(0)]] = get_global_id(0) + 1;
}

kernel void gather_far(global uint *out, global const uint *words, uint stride) {
    uint i = get_global_id(0);
    out[i] = words[i * stride];
}

kernel void read_block(global uint *out, global const uchar *bytes, uint first) {
    uint i = get_global_id(0);
    out[i] = bytes[first + i];
}

// An item that ran twice, or never, or under another's ids, leaves a wrong sum.
kernel void churn(global uint *out, int rounds) {
    size_t x = get_global_id(0) - get_global_offset(0), y = get_global_id(1) - get_global_offset(1);
    uint value = get_global_id(0) + 1000 * get_group_id(1) + 1000000 * get_local_id(1);
    for (int k = 0; k < rounds; k++)
        value = value * 5 + 1;
    out[y * get_global_size(0) + x] += value;
}

kernel void number_groups(global uint *out) {
    local uint group;
    if (get_local_id(0) == 0)
        group = get_group_id(0);
    barrier(CLK_LOCAL_MEM_FENCE);
    out[get_global_id(0)] += group * 100 + get_local_id(0);
}
