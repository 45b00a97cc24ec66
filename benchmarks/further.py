"""Ten kernels of kinds that the compiler was not tuned on. Each function takes a scale."""

import numpy as np
from workload import Argument, Workload, f32, f64, i32, output, u8, u32, uniform


def sha1_blocks(s: int) -> Workload:
    n = s << 17
    source = """
kernel void run(global uint *out, global const uint *in) {
    size_t id = get_global_id(0);
    uint w[16], a = 0x67452301, b = 0xEFCDAB89, c = 0x98BADCFE, d = 0x10325476, e = 0xC3D2E1F0;
    for (int i = 0; i < 16; i++) w[i] = in[id * 16 + i];
    for (int i = 0; i < 80; i++) {
        if (i >= 16) w[i & 15] = rotate(w[(i - 3) & 15] ^ w[(i - 8) & 15] ^ w[(i - 14) & 15] ^ w[i & 15], 1u);
        uint f = i < 20 ? bitselect(d, c, b) + 0x5A827999 : i < 40 ? (b ^ c ^ d) + 0x6ED9EBA1
               : i < 60 ? bitselect(c, b, c ^ d) + 0x8F1BBCDC : (b ^ c ^ d) + 0xCA62C1D6;
        uint t = rotate(a, 5u) + f + e + w[i & 15];
        e = d, d = c, c = rotate(b, 30u), b = a, a = t;
    }
    out[id] = a ^ b ^ c ^ d ^ e;
}"""
    return Workload(source, [output(n, u32), uniform(16 * n, 0, 4e9, u32)], (n,), (64,), 0)


def nv12_to_rgba(s: int) -> Workload:
    w, h = 1920, 1080 * s
    source = """
kernel void run(global uchar4 *out, global const uchar *luma, global const uchar2 *chroma, int w) {
    int x = get_global_id(0), y = get_global_id(1);
    int2 uv = convert_int2(chroma[y / 2 * (w / 2) + x / 2]) - 128;
    int l = 298 * (luma[y * w + x] - 16) + 128;
    int4 rgb = (int4)(l + 409 * uv.y, l - 100 * uv.x - 208 * uv.y, l + 516 * uv.x, 255 << 8) >> 8;
    out[y * w + x] = convert_uchar4_sat(rgb);
}"""
    planes = [uniform(w * h, 0, 256, u8), uniform(w * h // 2, 0, 256, u8)]
    return Workload(source, [output(4 * w * h, u8), *planes, i32(w)], (w, h), None, 0)


def lattice_boltzmann(s: int) -> Workload:
    w, h = 512, 512 * s
    source = """
constant int DX[9] = {0, 1, 0, -1, 0, 1, -1, -1, 1}, DY[9] = {0, 0, 1, 0, -1, 1, 1, -1, -1};
kernel void run(global float *next, global const float *now, int w, int h, float omega) {
    int x = get_global_id(0), y = get_global_id(1);
    float f[9], rho = 0, ux = 0, uy = 0;
    for (int q = 0; q < 9; q++) {
        f[q] = now[(q * h + (y - DY[q] + h) % h) * w + (x - DX[q] + w) % w];
        rho += f[q], ux += DX[q] * f[q], uy += DY[q] * f[q];
    }
    ux /= rho, uy /= rho;
    for (int q = 0; q < 9; q++) {
        float weight = q == 0 ? 4.0f / 9 : q < 5 ? 1.0f / 9 : 1.0f / 36, u = 3 * (DX[q] * ux + DY[q] * uy);
        float rest = weight * rho * (1 + u + 0.5f * u * u - 1.5f * (ux * ux + uy * uy));
        next[(q * h + y) * w + x] = mix(f[q], rest, omega);
    }
}"""
    args: list[Argument] = [output(9 * w * h), uniform(9 * w * h, 0.5, 1), i32(w), i32(h), f32(0.8)]
    return Workload(source, args, (w, h), (32, 4))


def lennard_jones(s: int) -> Workload:
    n, neighbours = s << 14, 64
    source = """
kernel void run(global float4 *force, global const float4 *position, global const int *near, int count) {
    int i = get_global_id(0), n = get_global_size(0);
    float3 sum = 0;
    for (int k = 0; k < count; k++) {
        float3 d = position[i].xyz - position[near[k * n + i]].xyz;
        float r2 = dot(d, d) + 0.5f;
        if (r2 < 9) {
            float r6 = 1 / (r2 * r2 * r2);
            sum += d * (r6 * (1.5f * r6 - 2) / r2);
        }
    }
    force[i] = (float4)(sum, 0);
}"""
    args: list[Argument] = [
        output((n, 4)),
        uniform((n, 4), 0, 4),
        uniform(n * neighbours, 0, n - 1, i32),
        i32(neighbours),
    ]
    return Workload(source, args, (n,), (128,), 1e-4)


def binomial_option(s: int) -> Workload:
    options = 512 * s
    source = """
kernel void run(global float *price, global const float *spot) {
    local float value[256];
    int l = get_local_id(0), steps = get_local_size(0) - 1;
    value[l] = fmax(spot[get_group_id(0)] * exp(0.02f * (2 * l - steps)) - 20, 0);
    for (int left = steps; left > 0; left--) {
        barrier(CLK_LOCAL_MEM_FENCE);
        float mean = l < left ? 0.495f * value[l] + 0.504f * value[l + 1] : 0;
        barrier(CLK_LOCAL_MEM_FENCE);
        if (l < left) value[l] = mean;
    }
    if (l == 0) price[get_group_id(0)] = value[0];
}"""
    return Workload(source, [output(options), uniform(options, 10, 30)], (256 * options,), (256,), 1e-4)


def floyd_warshall_step(s: int) -> Workload:
    n = 1024
    source = """
kernel void run(global uint *next, global const uint *now, int n, int k) {
    int x = get_global_id(0), y = get_global_id(1);
    uint through = now[y * n + k] + now[k * n + x];
    if (through < now[y * n + x]) next[y * n + x] = through;
}"""
    args: list[Argument] = [output(s * n * n, u32), uniform(s * n * n, 0, 1000, u32), i32(n), i32(7)]
    return Workload(source, args, (n, s * n), (16, 16), 0)


def radix_split(s: int) -> Workload:
    n = s << 19
    source = """
kernel void run(global uint *out, global const uint *in) {
    local uint keys[128], zeros[128];
    uint l = get_local_id(0), key = in[get_global_id(0)];
    for (int bit = 0; bit < 4; bit++) {
        uint clear = ~key >> bit & 1;
        zeros[l] = clear;
        for (uint gap = 1; gap < 128; gap *= 2) {
            barrier(CLK_LOCAL_MEM_FENCE);
            uint left = l >= gap ? zeros[l - gap] : 0;
            barrier(CLK_LOCAL_MEM_FENCE);
            zeros[l] += left;
        }
        barrier(CLK_LOCAL_MEM_FENCE);
        keys[clear ? zeros[l] - 1 : zeros[127] + l - zeros[l]] = key;
        barrier(CLK_LOCAL_MEM_FENCE);
        key = keys[l];
    }
    out[get_global_id(0)] = key;
}"""
    return Workload(source, [output(n, u32), uniform(n, 0, 4e9, u32)], (n,), (128,), 0)


def kepler_newton(s: int) -> Workload:
    n = s << 17
    source = """
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
kernel void run(global double *anomaly, global const double *mean, global const double *eccentricity) {
    size_t i = get_global_id(0);
    double e = eccentricity[i], x = mean[i], change;
    do {
        change = (x - e * sin(x) - mean[i]) / (1 - e * cos(x));
        x -= change;
    } while (fabs(change) > 1e-12);
    anomaly[i] = x;
}"""
    return Workload(source, [output(n, f64), uniform(n, 0, 6, f64), uniform(n, 0, 0.7, f64)], (n,), None, 1e-11)


def block_matching(s: int) -> Workload:
    w, h = 512, 128 * s
    source = """
kernel void run(global uchar *best, global const uchar *left, global const uchar *right, int pitch) {
    int x = get_global_id(0), y = get_global_id(1), least = INT_MAX, found = 0;
    for (int shift = 0; shift < 16; shift++) {
        int cost = 0;
        for (int dy = 0; dy < 5; dy++)
            for (int dx = 0; dx < 5; dx++)
                cost += abs_diff(left[(y + dy) * pitch + x + dx], right[(y + dy) * pitch + x + dx + shift]);
        if (cost < least) least = cost, found = shift;
    }
    best[y * get_global_size(0) + x] = found;
}"""
    left = uniform((h + 4) * (w + 32), 0, 256, u8)
    return Workload(source, [output(w * h, u8), left, np.roll(left, 5), i32(w + 32)], (w, h), (16, 8), 0)


def decision_forest(s: int) -> Workload:
    n, trees, nodes = s << 15, 16, 255
    source = """
kernel void run(global float *score, global const float *rows, global const int *feature,
                global const float *limit, int trees) {
    global const float *row = rows + get_global_id(0) * 8;
    float sum = 0;
    for (int t = 0; t < trees; t++) {
        int node = 0;
        while (node < 127) node = 2 * node + 1 + (row[feature[t * 255 + node]] > limit[t * 255 + node]);
        sum += limit[t * 255 + node];
    }
    score[get_global_id(0)] = sum;
}"""
    args: list[Argument] = [
        output(n),
        uniform(8 * n),
        uniform(trees * nodes, 0, 8, i32),
        uniform(trees * nodes),
        i32(trees),
    ]
    return Workload(source, args, (n,), (64,))
