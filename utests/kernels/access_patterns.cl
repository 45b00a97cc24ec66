kernel void row_sum(global int *out, global const int *in, int length, int spread) {
    int row = get_global_id(0), sum = 0;
    for (int k = 0; k < length + row % 3 * spread; k++) sum = sum * 3 + in[row * (length + 2 * spread) + k];
    out[row] = sum;
}

kernel void row_prefix(global uchar *out, global const uchar *in, uint length) {
    size_t start = get_global_id(0) * length;
    uchar sum = 0;
    for (size_t k = start; k != start + length; k++) out[k] = sum += in[k];
}

kernel void byte_table(global uchar *out, global const uchar *in, constant uchar *table) {
    out[get_global_id(0)] = table[in[get_global_id(0)]];
}

kernel void word_table(global int *out, global const uchar *in, global const int *table) {
    out[get_global_id(0)] = table[in[get_global_id(0)] & 31];
}

kernel void resample(global int *out, global const short2 *in, float step) {
    short2 pair = in[(int)(get_global_id(0) * step)];
    out[get_global_id(0)] = pair.x * 1000 + pair.y;
}

#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable
kernel void count(global int *bins, global long *totals, global const int *keys) {
    int key = keys[get_global_id(0)];
    atomic_inc(&bins[key]);
    if (key % 2) atomic_sub(&bins[1], 3);
    atom_add(&totals[key % 5], (long)key << 20);
}

kernel void churn(global uint *out, global const uint *in, int rounds) {
    uint x = get_global_id(0) + get_global_id(1) * get_global_size(0), state = x;
    for (int k = 0; k < rounds + x % 4; k++) state = state * 5 + in[state % 251];
    out[x] = state;
}

kernel void from_null(global int *out, global const int *in) {
    out[get_global_id(0)] = *(global const int *)((global const char *)0 + (size_t)(in + get_global_id(0)));
}

kernel void watch_counts(global int *out, global int *bins, volatile global int *seen) {
    size_t i = get_global_id(0);
    atomic_inc(&bins[4094 + i]);
    barrier(CLK_GLOBAL_MEM_FENCE);
    out[i] = seen[4094 + i];
}
