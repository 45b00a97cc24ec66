// Only the arm that is taken has a valid address.
kernel void guarded_accesses(global int *out, global const int *keys, global int *absent) {
    int i = get_global_id(0), key = keys[i], value = key;
    if (key < 0) value = absent[key];
    if (key < -1) absent[i] = key;
    if (key & 1) {
        if (key & 2) {
            if (key & 4) {
                if (key & 8) out[i] = 1;
                value += 5;
            }
            value ^= 9;
        }
        value += keys[i / 2];
    }
    out[i] = out[i] * 1000000 + value;
}

// Lanes lie on an antidiagonal, or on a diagonal if the columns run backwards.
#define PATHS(name, ROW, COLUMN) \
    kernel void name(global uint *out) { \
        local uint table[17][ROW]; \
        int l = get_local_id(0); \
        table[0][COLUMN(l + 1)] = l + get_group_id(0); \
        table[l + 1][COLUMN(0)] = 2 * l; \
        for (int d = 0; d < 31; d++) { \
            barrier(CLK_LOCAL_MEM_FENCE); \
            int row = d - l; \
            if (row >= 0 && row < 16) \
                table[row + 1][COLUMN(l + 1)] = table[row][COLUMN(l + 1)] * 3 + table[row + 1][COLUMN(l)]; \
        } \
        barrier(CLK_LOCAL_MEM_FENCE); \
        out[get_global_id(0)] = table[16][COLUMN(l + 1)] ^ table[l + 1][COLUMN(16)]; \
    }
#define FORWARDS(c) (c)
#define BACKWARDS(c) (16 - (c))
PATHS(paths_in_rows_of_17, 17, FORWARDS)
PATHS(paths_in_rows_of_20, 20, FORWARDS)
PATHS(paths_backwards, 17, BACKWARDS)

kernel void own_rows(global uint *out, local uint *rows, int rounds) {
    local uint *own = rows + get_local_id(0) * 12;
    for (int k = 0; k < 12; k++) own[k] = get_global_id(0) + k;
    for (int k = 0; k < rounds; k++) own[k % 12] += own[(k + 5) % 12] * 3;
    barrier(CLK_LOCAL_MEM_FENCE);
    out[get_global_id(0)] = rows[(get_local_size(0) - 1 - get_local_id(0)) * 12 + 3];
}

kernel void rounds_of_vectors(global uint8 *out, global const uint8 *in, int rounds) {
    int i = get_global_id(0);
    uint8 v = in[i];
    for (int k = 0; k < rounds; k++) {
        v = v * in[i / 3] + v.s12345670 + in[k].s0;
        if (any(v % 16 == 3)) v += 1;
        if (all(v % 16 != 7)) v ^= in[k];
    }
    out[i] = v;
}

kernel void add_by_exchange(global uint *cells, uint count) {
    volatile global uint *cell = cells + get_global_id(0) * 7 % count;
    uint old, seen = *cell;
    do old = seen;
    while ((seen = atomic_cmpxchg(cell, old, old + 1)) != old);
}
