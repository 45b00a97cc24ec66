#include "common.h"

constant int table[4] = {1, 2, 3, 4}, neighbour[4] = {5, 6, 7, 8};

int at(const global int *p, int i) {
    return p[i]; // bounds: read of 4 bytes at offset -4 is outside 'in' (global, 256 bytes)
}

NOINLINE void put(private int *p, int i) {
    p[i] = 1; // bounds: write of 4 bytes at offset 12 is outside 'three' (private, 12 bytes)
}

KERNEL(buffers) {
    out[G + 1] = 1; // bounds: write of 4 bytes at offset 256 is outside 'out' (global, 256 bytes)
    int left = at(in, G - 1);
    int unused = in[n]; // bounds: at offset 256 is outside 'in'
    out[(long)n << 36] = left; // bounds: at offset 17592186044416 is outside 'out'
    out[n << 24] = 1; // bounds: at offset 4294967296 is outside 'out'
    out[in - out] = 1; // bounds: is outside 'out'
}

KERNEL(walks) {
    int sum = 0;
    for (global int *p = G & 1 ? in : in + 2; p <= in + n; p++)
        sum += *p; // bounds: at offset 256 is outside 'in'
    global int *either = G == 63 ? out : in;
    sum += either[G + 1]; // bounds: outside 'out'
    sum += *(global int *)((ulong)in + 4 * n); // bounds: at offset 256 is outside 'in'
    if (sum == -1) out[G] = sum;
}

KERNEL(constants) {
    int sum = table[G % 5]; // bounds: outside 'table' (constant, 16 bytes)
    int fixed = 4;
    out[G] = sum + neighbour[G & 3] + table[fixed]; // bounds: outside 'table'
}

KERNEL(locals) {
    local int a[32], b[32], one[1], grid[4][8];
    a[L] = b[L] = shared[L] = grid[L / 8][L % 8] = one[0] = 1;
    SYNC;
    int sum = a[L + 1] + b[L]; // bounds: at offset 128 is outside 'a' (local, 128 bytes)
    sum += shared[L - 1]; // bounds: at offset -4 is outside 'shared' (local, 128 bytes)
    sum += one[L & 1]; // bounds: outside 'one' (local, 4 bytes)
    out[G] = sum + grid[4][L]; // bounds: outside 'grid'
}

KERNEL(privates) {
    int four[4] = {0}, three[3] = {0}, unrolled[4], scalar = 1;
    four[in[G] % 5] = 1; // bounds: at offset 16 is outside 'four' (private, 16 bytes)
    put(three, G & 3);
    for (int i = 0; i <= 4; i++)
        unrolled[i] = i; // bounds: outside 'unrolled'
    out[G] = four[0] + three[0] + unrolled[3] + (&scalar)[G & 1]; // bounds: outside 'scalar'
}

// Each form of index that has a test of its own, at the last element and one past it.
KERNEL(edges) {
    local int tile[4][8], bytes[255];
    tile[L / 8][L % 8] = 1;
    for (int i = L; i < 255; i += 32) bytes[i] = 1;
    SYNC;
    uint index = in[G];
    int sum = in[index] + in[63 - G] + in[get_global_id(0)] + tile[L >> 3][L & 7] + bytes[(uchar)(191 + index)];
    sum += in[index + 1]; // bounds: at offset 256
    sum += in[index - 1]; // bounds: at offset 17179869180
    sum += (in + 64)[(int)index - 65]; // bounds: at offset -4
    sum += in[get_global_id(0) + 1]; // bounds: at offset 256
    sum += tile[L >> 3][(L & 7) + 1]; // bounds: at offset 128
    sum += bytes[(uchar)(192 + index)]; // bounds: at offset 1020
    sum += bytes[L + 224]; // bounds: at offset 1020
    out[G] = sum + bytes[L + 223];
}

KERNEL(builtins) {
    int4 v = vload4(0, in + G); // bounds: read of 16 bytes
    if (G == 0) vstore2(v.xy, 32, out); // bounds: write of 8 bytes at offset 256
    atomic_inc(out + G + 1); // bounds: atomic update of 4 bytes at offset 256
    event_t copied = async_work_group_copy(shared, in, 33, 0); // bounds: outside 'shared'
    wait_group_events(1, &copied);
    float sine = sincos(1.0f, (global float *)out + n); // bounds: outside 'out'
    float narrow = vload_half(2 * n, (global half *)in); // bounds: read of 2 bytes
    Padded copy = ((global Padded *)in)[G]; // bounds: outside 'in'
}

KERNEL(null_and_misaligned) {
    global int *nothing = n ? 0 : out;
    nothing[1] = 1; // bounds: write of 4 bytes through a null pointer, at offset 4
    int sum = *(global int *)((global char *)in + 2); // bounds: at offset 2 of 'in' (global, 256 bytes) is misaligned
    sum += ((global int4 *)(in + (G & 1)))->x; // bounds: it needs a multiple of 16
    out[G] = sum + *(global int *)0; // bounds: null pointer
}

KERNEL(stored_pointers) {
    int own[2] = {1, 2}, other[2] = {3, 4};
    global int *buffers[2] = {in, in + 1};
    private int *arrays[2] = {own, other};
    int sum = buffers[G & 1][G]; // bounds: at offset 256 is outside 'in'
    sum += arrays[in[0]][G % 3]; // bounds: outside 'own'
    out[G] = sum + *(global int *)(ulong)(n << 8); // bounds: at 0x4000, which is in no buffer
}

KERNEL(stays_inside) {
    local int a[32], b[32];
    int own[2] = {1, 2}, other[2] = {3, 4};
    a[L] = b[L] = L;
    SYNC;
    private int *own_ends[2] = {own + 2, other + 2};
    local int *local_ends[2] = {a + 32, b + 32};
    global int *ends[2] = {in + n, in + 1};
    int sum = own_ends[G & 1][-1] + local_ends[G & 1][-1] + ends[G & 1][-1];
    sum += (in - 1000)[1000 + G] + vload3(G % 21, in).z + (G < 4 ? table[G] : 0);
    sum += *(global int *)(((ulong)(in + 1) + 15) & ~15UL);
    if (G + 1 < n && in[G + 1]) sum++;
    prefetch(in + n, 100);
    out[G] = sum + (int)sin((float)G * 1e30f);
}
