"""Fourteen kernels of the hard set's kinds that the compiler was not tuned on. Each function takes a scale."""

import numpy as np
from workload import Workload, f32, i32, output, u8, u32, uniform


def label_propagation(s: int) -> Workload:
    n = s << 17
    start = np.concatenate([[0], np.cumsum((uniform(n) ** 3 * 24).astype(i32))]).astype(i32)
    source = """
kernel void run(global int *next, global const int *start, global const int *edges, global const int *label) {
    int v = get_global_id(0), least = label[v];
    for (int e = start[v]; e < start[v + 1]; e++) least = min(least, label[edges[e]]);
    next[v] = least;
}"""
    edges = uniform(int(start[-1]), 0, n, i32)
    return Workload(source, [output(n, i32), start, edges, uniform(n, 0, 1e6, i32)], (n,), (256,), 0)


def substitution_rounds(s: int) -> Workload:
    n = s << 16
    source = """
kernel void run(global uint *out, global const uint *in, constant uchar *box, constant uint *keys) {
    uint x = in[get_global_id(0)];
    for (int r = 0; r < 32; r++) {
        x ^= keys[r];
        x = box[x & 255] | box[x >> 8 & 255] << 8 | box[x >> 16 & 255] << 16 | (uint)box[x >> 24] << 24;
        x ^= rotate(x, 2u) ^ rotate(x, 10u) ^ rotate(x, 18u);
    }
    out[get_global_id(0)] = x;
}"""
    inputs = uniform(n, 0, 4e9, u32), uniform(256, 0, 256, u8), uniform(32, 0, 4e9, u32)
    return Workload(source, [output(n, u32), *inputs], (n,), (64,), 0)


def interval_query(s: int) -> Workload:
    n, leaves = s << 15, 1 << 13
    source = """
kernel void run(global int *out, global const int *tree, global const int *from, int leaves) {
    int id = get_global_id(0), low = from[id], high = low + 1 + id % 997, top = 0, sum = 0, stack[32];
    stack[top++] = 1;
    while (top) {
        int node = stack[--top], width = leaves >> (31 - clz(node)), first = node * width - leaves;
        if (first >= high || first + width <= low) continue;
        if (first >= low && first + width <= high) { sum += tree[node]; continue; }
        stack[top++] = 2 * node + 1;
        stack[top++] = 2 * node;
    }
    out[id] = sum;
}"""
    inputs = uniform(2 * leaves, 0, 100, i32), uniform(n, 0, leaves - 1000, i32), i32(leaves)
    return Workload(source, [output(n, i32), *inputs], (n,), (64,), 0)


def byte_matvec(s: int) -> Workload:
    rows, columns = s << 11, 2048
    source = """
kernel void run(global int *out, global const char *weights, global const char *x, int columns) {
    int row = get_global_id(0), sum = 0;
    for (int c = 0; c < columns; c++) sum += weights[row * columns + c] * x[c];
    out[row] = sum;
}"""
    inputs = uniform(rows * columns, 0, 256, u8), uniform(columns, 0, 256, u8), i32(columns)
    return Workload(source, [output(rows, i32), *inputs], (rows,), (32,), 0)


def convolve_float8(s: int) -> Workload:
    n = s << 16
    source = """
kernel void run(global float8 *out, global const float *in, constant float *taps) {
    local float line[64 * 8 + 32];
    int l = get_local_id(0), base = get_group_id(0) * 512;
    vstore8(vload8(l, in + base), l, line);
    if (l < 4) vstore8(vload8(64 + l, in + base), 64 + l, line);
    barrier(CLK_LOCAL_MEM_FENCE);
    float8 sum = 0;
    for (int t = 0; t < 32; t++) sum = mad(vload8(0, line + l * 8 + t), (float8)taps[t], sum);
    out[get_global_id(0)] = sum;
}"""
    return Workload(source, [output(8 * n), uniform(8 * n + 32), uniform(32)], (n,), (64,))


def path_rows(s: int) -> Workload:
    groups, rows = s << 9, 48
    source = """
kernel void run(global int *out, global const int *cost, int rows) {
    local int best[2][130];
    int l = get_local_id(0) + 1, id = get_global_id(0);
    best[0][l] = 0;
    if (l == 1) best[0][0] = best[1][0] = best[0][129] = best[1][129] = 1 << 20;
    for (int r = 0; r < rows; r++) {
        barrier(CLK_LOCAL_MEM_FENCE);
        local int *old = best[r & 1];
        best[~r & 1][l] = min(old[l], min(old[l - 1], old[l + 1])) + cost[r * get_global_size(0) + id];
    }
    out[id] = best[rows & 1][l];
}"""
    n = groups * 128
    return Workload(source, [output(n, i32), uniform(n * rows, 0, 10, i32), i32(rows)], (n,), (128,), 0)


def splat_depths(s: int) -> Workload:
    n, side = s << 18, 256
    source = """
kernel void run(global int *nearest, global const float4 *points, int side) {
    float4 p = points[get_global_id(0)];
    int x = p.x * (side - 1), y = p.y * (side - 1);
    for (int k = 0; k < 4; k++) atomic_min(&nearest[(y + k / 2) * side + x + k % 2], (int)(p.z * 64));
}"""
    return Workload(source, [output(side * (side + 1), i32), uniform(4 * n), i32(side)], (n,), (64,), 0)


def utf8_lengths(s: int) -> Workload:
    n, length = s << 12, 512
    source = """
kernel void run(global int *out, global const uchar *text, int length) {
    global const uchar *at = text + get_global_id(0) * length, *end = at + length;
    int characters = 0, faults = 0;
    while (at < end) {
        uchar lead = *at++;
        int rest = lead < 0x80 ? 0 : lead < 0xC0 ? -1 : lead < 0xE0 ? 1 : lead < 0xF0 ? 2 : 3;
        while (rest > 0 && at < end && (*at & 0xC0) == 0x80) at++, rest--;
        if (rest) faults++; else characters++;
    }
    out[get_global_id(0)] = characters * 1024 + faults;
}"""
    text = (uniform(n * length) ** 4 * 256).astype(u8)
    return Workload(source, [output(n, i32), text, i32(length)], (n,), (64,), 0)


def moments_per_item(s: int) -> Workload:
    items, length = 32 * s, 1 << 16
    source = """
kernel void run(global uint *out, global const uint *in, int length) {
    uint least = ~0u, squares = 0;
    for (int i = get_global_id(0) * length; i < (get_global_id(0) + 1) * length; i++) {
        least = min(least, in[i]);
        squares += in[i] * in[i];
    }
    out[get_global_id(0)] = least ^ squares;
}"""
    return Workload(source, [output(items, u32), uniform(items * length, 0, 4e9, u32), i32(length)], (items,), (1,), 0)


def formula_per_item(s: int) -> Workload:
    n, length = s << 13, 128
    source = """
kernel void run(global uint *out, global const uchar *code, int length) {
    uint a = get_global_id(0), b = 1, c = 7;
    for (int pc = 0; pc < length; pc++) {
        uchar op = code[get_global_id(0) * length + pc];
        switch (op % 8) {
        case 0: a += b; break;
        case 1: b ^= c; break;
        case 2: c = c * a + 1; break;
        case 3: a = rotate(a, (uint)op); break;
        case 4: b = max(a, c); break;
        case 5: if (a & 1) pc++; break;
        case 6: c -= popcount(b); break;
        default: a ^= op;
        }
    }
    out[get_global_id(0)] = a + b + c;
}"""
    return Workload(source, [output(n, u32), uniform(n * length, 0, 256, u8), i32(length)], (n,), (64,), 0)


def common_neighbours(s: int) -> Workload:
    n, lists, length = s << 14, 4096, 64
    source = """
kernel void run(global int *out, global const int *sorted, global const int2 *pairs, int length) {
    int2 pair = pairs[get_global_id(0)] * length;
    int i = 0, j = 0, common = 0;
    while (i < length && j < length) {
        int a = sorted[pair.x + i], b = sorted[pair.y + j];
        if (a == b) common++, i++, j++; else if (a < b) i++; else j++;
    }
    out[get_global_id(0)] = common;
}"""
    inputs = np.sort(uniform((lists, length), 0, 500, i32)), uniform(2 * n, 0, lists, i32), i32(length)
    return Workload(source, [output(n, i32), *inputs], (n,), (64,), 0)


def mixing_64(s: int) -> Workload:
    n = s << 16
    source = """
#define MIX(a, b, c, d) v[a] += v[b] + m; v[d] = rotate(v[d] ^ v[a], 32ul); v[c] += v[d]; \\
    v[b] = rotate(v[b] ^ v[c], 40ul); v[a] += v[b]; v[d] = rotate(v[d] ^ v[a], 48ul); v[c] += v[d]; \\
    v[b] = rotate(v[b] ^ v[c], 1ul);
kernel void run(global ulong *out) {
    ulong v[16], m = get_global_id(0), sum = 0;
    for (int i = 0; i < 16; i++) v[i] = m * 0x9E3779B97F4A7C15 + i;
    for (int r = 0; r < 12; r++, m += r) {
        MIX(0, 4, 8, 12) MIX(1, 5, 9, 13) MIX(2, 6, 10, 14) MIX(3, 7, 11, 15)
        MIX(0, 5, 10, 15) MIX(1, 6, 11, 12) MIX(2, 7, 8, 13) MIX(3, 4, 9, 14)
    }
    for (int i = 0; i < 16; i++) sum ^= v[i];
    out[get_global_id(0)] = sum;
}"""
    return Workload(source, [output(n, np.uint64)], (n,), (64,), 0)


def largest_grid_stride(s: int) -> Workload:
    n, items = s << 22, s << 12
    source = """
kernel void run(global int *out, global const float *x, int n) {
    float best = -1;
    int where = 0;
    for (int i = get_global_id(0); i < n; i += get_global_size(0))
        if (x[i] > best) best = x[i], where = i;
    out[get_global_id(0)] = where;
}"""
    return Workload(source, [output(items, i32), uniform(n, dtype=f32), i32(n)], (items,), (128,), 0)


def counter_random_64(s: int) -> Workload:
    n = s << 17
    source = """
kernel void run(global ulong *out, ulong seed) {
    ulong left = get_global_id(0), right = seed, key = seed;
    for (int r = 0; r < 20; r++, key += 0x9E3779B97F4A7C15) {
        ulong high = mul_hi(left, 0xD1342543DE82EF95), low = left * 0xD1342543DE82EF95;
        left = high ^ key ^ right, right = low;
    }
    out[get_global_id(0)] = left ^ right;
}"""
    return Workload(source, [output(n, np.uint64), np.uint64(12345)], (n,), (64,), 0)
