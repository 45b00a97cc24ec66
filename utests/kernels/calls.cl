kernel void add_id(global int *out, int factor) {
    out[get_global_id(0)] += get_global_id(0) * factor;
}

kernel void calls_a_kernel(global int *out) {
    add_id(out, 2);
    if (get_global_id(0) & 1)
        add_id(out, 100);
}

typedef struct {
    int values[5];
} Row;

kernel void spoil_row(global int *out, Row row) {
    row.values[get_global_id(0) % 5] = 0;
    out[get_global_id(0)] += row.values[2];
}

kernel void passes_a_struct_to_a_kernel(global int *out, Row row) {
    spoil_row(out, row);
    out[get_global_id(0)] += row.values[get_global_id(0) % 5] * 10;
}

__attribute__((noinline)) int first_divisor(int n) {
    for (int d = 2; d * d <= n; d++)
        if (n % d == 0)
            return d;
    return n;
}

__attribute__((noinline)) void record(global int *out, int value) {
    out[get_global_id(0)] += value;
}

kernel void calls_under_a_mask(global int *out, int n) {
    int i = get_global_id(0);
    if (i % 3)
        record(out, first_divisor(i) + first_divisor(n));
}

__attribute__((noinline)) Row rotate_row(Row row, int by, int *sum) {
    Row rotated;
    for (int k = 0; k < 5; k++)
        *sum += rotated.values[(k + by) % 5] = row.values[k];
    return rotated;
}

__attribute__((noinline)) float4 reversed(float4 v, bool negate) {
    return negate ? -v.wzyx : v.wzyx;
}

kernel void aggregates_cross_calls(global int *out) {
    int i = get_global_id(0), sum = 0;
    Row row = rotate_row(rotate_row((Row){{1, 2, 3, 4, i}}, i, &sum), 1, &sum);
    out[i] = row.values[0] * 1000 + sum + (int)reversed((float4)(1, 2, 3, i), i & 1).x;
}

// Inlining all of these would take 2^14 copies of the first.
uint level_0(uint x) {
    return x & 4 ? x * 5 + 1 : x / 3 + 7;
}
#define LEVEL(n, below) \
    uint level_##n(uint x) { return level_##below(level_##below(x) + n); }
LEVEL(1, 0) LEVEL(2, 1) LEVEL(3, 2) LEVEL(4, 3) LEVEL(5, 4) LEVEL(6, 5) LEVEL(7, 6)
LEVEL(8, 7) LEVEL(9, 8) LEVEL(10, 9) LEVEL(11, 10) LEVEL(12, 11) LEVEL(13, 12) LEVEL(14, 13)

kernel void past_the_inlining_budget(global uint *out) {
    uint i = get_global_id(0);
    out[i] = i % 8 == 1 ? level_14(i) : level_2(i);
}

__attribute__((noinline)) int *add_neighbours(const int *from, int *to) {
    for (int k = 0; k < 6; k++)
        to[k] = from[k] + from[(k + 1) % 6];
    return to;
}

kernel void private_arrays_swap_across_calls(global int *out) {
    int i = get_global_id(0), first[6] = {i, 1, 2, 3, 4, 5}, second[6];
    int *current = first, *spare = second;
    for (int k = 0; k < i % 4; k++) {
        int *written = add_neighbours(current, spare);
        spare = current;
        current = written;
    }
    out[i] = current[i % 6];
}

__attribute__((noinline)) void put_byte(uchar *bytes, int index, uchar value) {
    if (bytes)
        bytes[index] = value;
}

__attribute__((noinline)) ulong distance_to(const uint *from, const uint *to) {
    return (ulong)to - (ulong)from;
}

// One array is written in smaller pieces than it is read in. The other's addresses are seen as numbers.
kernel void callees_see_private_arrays_as_bytes(global ulong *out) {
    int i = get_global_id(0);
    ulong words[2] = {0, 0};
    uint seen[4] = {1, 2, 3, i};
    put_byte(i % 5 ? (uchar *)words : 0, i % 16, i);
    out[i] = words[i % 16 / 8] + distance_to(seen, seen + i % 4) + seen[i % 4];
}
