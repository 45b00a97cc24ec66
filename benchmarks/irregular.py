"""Irregular and hand-tuned kernels that the CPU compiler is tuned on, beside the hard set. Each takes a scale."""

import numpy as np
from workload import Workload, i32, output, u8, u32, uniform

u64 = np.uint64


def rank_pull(s: int) -> Workload:
    n = s << 16
    start = np.concatenate([[0], np.cumsum((uniform(n) ** 6 * 120).astype(i32) + 1)]).astype(i32)
    return Workload(
        """
kernel void run(global float *rank, global const int *start, global const int *from, global const float *old, global const int *degree) {
    int v = get_global_id(0);
    float sum = 0;
    for (int e = start[v]; e < start[v + 1]; e++) sum += old[from[e]] / degree[from[e]];
    rank[v] = 0.15f + 0.85f * sum;
}""",
        [output(n), start, uniform(int(start[-1]), 0, n, i32), uniform(n), uniform(n, 1, 30, i32)],
        (n,),
        (128,),
    )


def crc_rows(s: int) -> Workload:
    n, length = s << 12, 512
    return Workload(
        """
kernel void run(global uint *out, global const uchar *data, constant uint *table, int length) {
    uint crc = ~0u;
    for (int i = 0; i < length; i++) crc = table[(crc ^ data[get_global_id(0) * length + i]) & 255] ^ crc >> 8;
    out[get_global_id(0)] = ~crc;
}""",
        [output(n, u32), uniform(n * length, 0, 256, u8), uniform(256, 0, 4e9, u32), i32(length)],
        (n,),
        (64,),
        0,
    )


def binary_search(s: int) -> Workload:
    n, size = s << 16, 1 << 16
    return Workload(
        """
kernel void run(global int *out, global const int *keys, global const int *sorted, int size) {
    int key = keys[get_global_id(0)], low = 0, high = size;
    while (low < high) {
        int middle = (low + high) / 2;
        if (sorted[middle] < key) low = middle + 1; else high = middle;
    }
    out[get_global_id(0)] = low;
}""",
        [output(n, i32), uniform(n, 0, 1e9, i32), np.sort(uniform(size, 1, 1e9, i32)), i32(size)],
        (n,),
        (64,),
        0,
    )


def hash_probe(s: int) -> Workload:
    n, size = s << 18, 1 << 16
    table = uniform(size, 1, 1e6, u32) * (uniform(size) < 0.7)
    return Workload(
        """
kernel void run(global int *out, global const uint *keys, global const uint *table, uint size) {
    uint key = keys[get_global_id(0)], slot = key * 2654435761u % size;
    while (table[slot] && table[slot] != key) slot = (slot + 1) % size;
    out[get_global_id(0)] = table[slot] ? slot : -1;
}""",
        [output(n, i32), uniform(n, 1, 1e6, u32), table.astype(u32), u32(size)],
        (n,),
        (64,),
        0,
    )


def collatz_steps(s: int) -> Workload:
    n = s << 15
    return Workload(
        """
kernel void run(global int *out) {
    ulong x = get_global_id(0) * 977 + 1;
    int steps = 0;
    for (; x != 1; steps++) x = x & 1 ? 3 * x + 1 : x >> 1;
    out[get_global_id(0)] = steps;
}""",
        [output(n, i32)],
        (n,),
        (64,),
        0,
    )


def modular_power(s: int) -> Workload:
    n = s << 14
    return Workload(
        """
kernel void run(global uint *out, global const uint *in, uint modulus) {
    ulong base = in[get_global_id(0)] % modulus, result = 1;
    for (uint e = in[get_global_id(0)] | 1u << 31; e; e >>= 1) {
        if (e & 1) result = result * base % modulus;
        base = base * base % modulus;
    }
    out[get_global_id(0)] = result;
}""",
        [output(n, u32), uniform(n, 0, 4e9, u32), u32(4294967291)],
        (n,),
        (64,),
        0,
    )


def montgomery_64(s: int) -> Workload:
    n = s << 15
    return Workload(
        """
ulong times(ulong a, ulong b, ulong m, ulong inverse) {
    ulong high = mul_hi(a, b), other = mul_hi(a * b * inverse, m);
    return high - other + (high < other ? m : 0);
}
kernel void run(global ulong *out, global const ulong *in, ulong m, ulong inverse) {
    ulong x = in[get_global_id(0)], y = x;
    for (int i = 0; i < 32; i++) { x = times(x, x, m, inverse); y = times(x, y, m, inverse); }
    out[get_global_id(0)] = y;
}""",
        [output(n, u64), uniform(n, 0, 1e15, u64), u64(2**61 - 1), u64(pow(2**61 - 1, -1, 2**64))],
        (n,),
        (64,),
        0,
    )


def sum_per_item(s: int) -> Workload:
    items, length = 16, s << 17
    return Workload(
        """
kernel void run(global uint *out, global const uint *in, uint length) {
    uint first = get_global_id(0) * length, low = ~0u, sum = 0;
    for (uint i = first; i < first + length; i++) { low = min(low, in[i]); sum += in[i] >> 3; }
    out[get_global_id(0)] = low ^ sum;
}""",
        [output(items, u32), uniform(items * length, 0, 4e9, u32), u32(length)],
        (items,),
        (1,),
        0,
    )


def filter_per_row(s: int) -> Workload:
    rows, length = 32 * s, 1 << 14
    return Workload(
        """
kernel void run(global float *out, global const float *in, int length) {
    global const float *row = in + get_global_id(0) * length;
    for (int i = 1; i < length - 1; i++) out[get_global_id(0) * length + i] = sqrt(0.25f * (row[i - 1] + row[i + 1]) + 0.5f * row[i]);
}""",
        [output(rows * length), uniform(rows * length), i32(length)],
        (rows,),
    )


def gemm_float4_local(s: int) -> Workload:
    n = 384
    return Workload(
        """
kernel void run(global float4 *c, global const float4 *a, global const float4 *b, int n) {
    local float4 ta[32][8], tb[32][8];
    int x = get_local_id(0), y = get_local_id(1), row = get_group_id(1) * 32 + y * 4, col = get_global_id(0), w = n / 4;
    float4 sum[4] = {0};
    for (int t = 0; t < w; t += 8) {
        for (int i = 0; i < 4; i++) { ta[y * 4 + i][x] = a[(row + i) * w + t + x]; tb[y * 4 + i][x] = b[(t * 4 + y * 4 + i) * w + col]; }
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int k = 0; k < 8; k++)
            for (int i = 0; i < 4; i++) {
                float4 v = ta[y * 4 + i][k];
                sum[i] += v.x * tb[k * 4][x] + v.y * tb[k * 4 + 1][x] + v.z * tb[k * 4 + 2][x] + v.w * tb[k * 4 + 3][x];
            }
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    for (int i = 0; i < 4; i++) c[(row + i) * w + col] = sum[i];
}""",
        [output((n * s, n)), uniform((n * s, n)), uniform((n, n), -1, 1), i32(n)],
        (n // 4, n * s // 4),
        (8, 8),
    )


def reduce_float16(s: int) -> Workload:
    n, groups = s << 17, 64
    return Workload(
        """
kernel void run(global float16 *out, global const float16 *in, int each) {
    local float16 part[16];
    int l = get_local_id(0);
    float16 sum = 0;
    for (int i = 0; i < each; i++) { float16 v = in[get_global_id(0) * each + i]; sum = mad(v, v, sum); }
    part[l] = sum;
    for (int step = 8; step; step >>= 1) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (l < step) part[l] += part[l + step];
    }
    if (!l) out[get_group_id(0)] = part[0];
}""",
        [output((groups, 16)), uniform((n, 16)), i32(n // groups // 16)],
        (groups * 16,),
        (16,),
    )


def fft_in_local(s: int) -> Workload:
    groups = s << 11
    return Workload(
        """
float2 times(float2 a, float2 b) { return (float2)(a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x); }
kernel void run(global float2 *out, global const float2 *in, constant float2 *roots) {
    local float2 x[256];
    int l = get_local_id(0), base = get_group_id(0) * 256;
    x[l] = in[base + l]; x[l + 128] = in[base + l + 128];
    for (int span = 1; span < 256; span <<= 1) {
        barrier(CLK_LOCAL_MEM_FENCE);
        int k = l & (span - 1);
        float2 a = x[l], b = times(x[l + 128], roots[k * (128 / span)]);
        barrier(CLK_LOCAL_MEM_FENCE);
        x[2 * l - k] = a + b; x[2 * l - k + span] = a - b;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    out[base + l] = x[l]; out[base + l + 128] = x[l + 128];
}""",
        [output((groups * 256, 2)), uniform((groups * 256, 2)), uniform((128, 2), -1, 1)],
        (groups * 128,),
        (128,),
    )


def stack_machine(s: int) -> Workload:
    n, length = s << 13, 200
    code = np.tile(np.array([0, 1, 2, 0, 3, 4, 1, 5, 6, 7], u8), length // 10)
    return Workload(
        """
kernel void run(global float *out, global const float *in, constant uchar *code, int length) {
    float stack[16];
    int top = 0;
    stack[top++] = 1;
    for (int pc = 0; pc < length; pc++)
        switch (code[pc]) {
        case 0: stack[top++] = in[get_global_id(0)]; break;
        case 1: stack[top++] = 0.01f * pc; break;
        case 2: top--; stack[top - 1] += stack[top]; break;
        case 3: top--; stack[top - 1] *= stack[top]; break;
        case 4: stack[top - 1] = fabs(stack[top - 1]); break;
        case 5: top--; stack[top - 1] -= stack[top]; break;
        case 6: top--; stack[top - 1] = fmax(stack[top - 1], stack[top]); break;
        default: stack[top - 1] *= 0.5f;
        }
    out[get_global_id(0)] = stack[0];
}""",
        [output(n), uniform(n), code, i32(length)],
        (n,),
        (64,),
    )


def lexer(s: int) -> Workload:
    n, length = s << 11, 256
    return Workload(
        """
kernel void run(global int *out, global const uchar *text, int length) {
    int state = 0, tokens = 0, value = 0, depth = 0;
    for (int i = get_global_id(0) * length, end = i + length; i < end; i++) {
        uchar c = text[i];
        switch (state) {
        case 0: if (c >= '0' && c <= '9') { state = 1; value = c - '0'; } else if (c == '"') state = 2;
                else if (c >= 'a') state = 3; else if (c == '(') depth++; else if (c == ')') depth--; break;
        case 1: if (c >= '0' && c <= '9') value = value * 10 + c - '0'; else { tokens += value & 7; state = 0; } break;
        case 2: if (c == '\\\\') i++; else if (c == '"') { tokens++; state = 0; } break;
        default: if (c < 'A') { tokens += 2; state = 0; }
        }
    }
    out[get_global_id(0)] = tokens + depth;
}""",
        [output(n, i32), uniform(n * length, 32, 123, u8), i32(length)],
        (n,),
        (64,),
        0,
    )


def nearest_eight(s: int) -> Workload:
    n, count = s << 11, 512
    return Workload(
        """
kernel void run(global float *out, global const float2 *point, int count) {
    float best[8];
    for (int i = 0; i < 8; i++) best[i] = 9;
    float2 me = point[get_global_id(0)];
    for (int j = 0; j < count; j++) {
        float2 d = point[j] - me;
        float r = dot(d, d);
        if (r >= best[7]) continue;
        int k = 7;
        for (; k > 0 && best[k - 1] > r; k--) best[k] = best[k - 1];
        best[k] = r;
    }
    out[get_global_id(0)] = best[7] + best[3];
}""",
        [output(n), uniform((n, 2)), i32(count)],
        (n,),
        (64,),
    )


def stream_cipher_state(s: int) -> Workload:
    n = s << 11
    return Workload(
        """
kernel void run(global uint *out, global const uchar *keys) {
    uchar state[256], j = 0, t;
    for (int i = 0; i < 256; i++) state[i] = i;
    for (int i = 0; i < 768; i++) {
        j += state[i & 255] + keys[get_global_id(0) * 8 + (i & 7)];
        t = state[i & 255]; state[i & 255] = state[j]; state[j] = t;
    }
    out[get_global_id(0)] = state[state[1]] | state[7] << 8 | state[200] << 16;
}""",
        [output(n, u32), uniform(n * 8, 0, 256, u8)],
        (n,),
        (64,),
        0,
    )


def feistel_local_boxes(s: int) -> Workload:
    n = s << 9
    return Workload(
        """
#define F(x) (((box[x >> 24] + box[256 + (x >> 16 & 255)]) ^ box[512 + (x >> 8 & 255)]) + box[768 + (x & 255)])
kernel void run(global uint *out, global const uint *seed) {
    local uint boxes[8][1024];
    local uint *box = boxes[get_local_id(0)];
    for (int i = 0; i < 1024; i++) box[i] = seed[i];
    uint a = get_global_id(0), b = 0;
    for (int i = 0; i < 256; i += 2) {
        for (int round = 0; round < 8; round++) { b ^= F(a) ^ round; a ^= F(b); }
        box[i] = a; box[i + 1] = b;
    }
    out[get_global_id(0)] = a ^ b;
}""",
        [output(n, u32), uniform(1024, 0, 4e9, u32)],
        (n,),
        (8,),
        0,
    )


def edit_distance(s: int) -> Workload:
    n = s << 11
    return Workload(
        """
kernel void run(global int *out, global const uchar *words, constant uchar *query, int length) {
    int row[33];
    for (int j = 0; j <= length; j++) row[j] = j;
    for (int i = 0; i < 32 && words[get_global_id(0) * 32 + i]; i++) {
        int diagonal = row[0]++;
        for (int j = 1; j <= length; j++) {
            int above = row[j];
            row[j] = min(min(above, row[j - 1]) + 1, diagonal + (words[get_global_id(0) * 32 + i] != query[j - 1]));
            diagonal = above;
        }
    }
    out[get_global_id(0)] = row[length];
}""",
        [output(n, i32), uniform(n * 32, 0.7, 9, u8), uniform(32, 1, 9, u8), i32(32)],
        (n,),
        (64,),
        0,
    )


def saxpy_grid_stride(s: int) -> Workload:
    n = s << 21
    return Workload(
        """
kernel void run(global float *out, global const float *x, global const float *y, ulong n) {
    for (size_t i = get_global_id(0); i < n; i += get_global_size(0)) out[i] = 2 * x[i] + y[i];
}""",
        [output(n), uniform(n), uniform(n, 1, 2), u64(n)],
        (4096,),
        (256,),
    )


def count_grid_stride(s: int) -> Workload:
    n = s << 22
    return Workload(
        """
kernel void run(global uint *out, global const uchar *in, int n) {
    local uint bins[256];
    int l = get_local_id(0);
    bins[l] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int i = get_global_id(0); i < n; i += get_num_groups(0) * get_local_size(0)) atomic_inc(&bins[in[i]]);
    barrier(CLK_LOCAL_MEM_FENCE);
    out[get_global_id(0)] = bins[l];
}""",
        [output(4096, u32), uniform(n, 0, 256, u8), i32(n)],
        (4096,),
        (256,),
        0,
    )


def relax_with_atomic_min(s: int) -> Workload:
    n, edges = 1 << 16, s << 19
    return Workload(
        """
kernel void run(global int *best, global const int2 *edge, global const int *distance) {
    int2 e = edge[get_global_id(0)];
    atomic_min(&best[e.y], distance[e.x] + (e.x & 15));
}""",
        [np.full(n, 1 << 30, i32), uniform((edges, 2), 0, n, i32), uniform(n, 0, 1e6, i32)],
        (edges,),
        (128,),
        0,
    )


def run_length_decode(s: int) -> Workload:
    n = s << 13
    return Workload(
        """
kernel void run(global uchar *out, global const uchar2 *runs) {
    int o = get_global_id(0) * 256;
    for (int r = 0; r < 16; r++) {
        uchar2 run = runs[get_global_id(0) * 16 + r];
        for (int k = 0; k < (run.x & 15); k++) out[o++] = run.y;
    }
}""",
        [output(n * 256, u8), uniform(n * 32, 0, 256, u8)],
        (n,),
        (64,),
        0,
    )


def heap_sort_rows(s: int) -> Workload:
    n, length = s << 10, 64
    return Workload(
        """
void sift(global int *a, int at, int end) {
    for (int child; (child = 2 * at + 1) < end; at = child) {
        if (child + 1 < end && a[child] < a[child + 1]) child++;
        if (a[at] >= a[child]) return;
        int t = a[at]; a[at] = a[child]; a[child] = t;
    }
}
kernel void run(global int *out, global const int *in, int length) {
    global int *a = out + get_global_id(0) * length;
    for (int i = 0; i < length; i++) a[i] = in[get_global_id(0) * length + i];
    for (int i = length / 2; i--;) sift(a, i, length);
    for (int end = length; --end;) { int t = a[0]; a[0] = a[end]; a[end] = t; sift(a, 0, end); }
}""",
        [output(n * length, i32), uniform(n * length, 0, 1e9, i32), i32(length)],
        (n,),
        (32,),
        0,
    )


def photon_walk(s: int) -> Workload:
    n = s << 15
    return Workload(
        """
float next(uint *x) { *x ^= *x << 13; *x ^= *x >> 17; *x ^= *x << 5; return (*x >> 8) * 0x1p-24f; }
kernel void run(global float *out) {
    uint x = get_global_id(0) * 2654435761u + 1;
    float depth = 0, direction = 1;
    while (next(&x) > 0.03f && depth >= 0) {
        depth -= direction * log(next(&x) + 1e-6f);
        direction = 0.7f * direction + 0.6f * (next(&x) - 0.5f);
    }
    out[get_global_id(0)] = depth;
}""",
        [output(n)],
        (n,),
        (64,),
        1e-2,
    )
