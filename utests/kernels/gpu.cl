// Sets one flag, and waits for another. It gives up after some seconds, so that a failure is no hang.
kernel void meet(global int *met, volatile global int *flags, int own, int other) {
    flags[own] = 1;
    for (int i = 0; i < 20000000 && !flags[other]; i++) {}
    *met = flags[other];
}

kernel void print_ids(int label) {
    printf("%d", label);
    printf(" %d\n", (int)get_global_id(0));
}

kernel void local_ends(global int *out, local char *first, local char *second, int last) {
    *first = 3;
    second[last] = 4;
    barrier(CLK_LOCAL_MEM_FENCE);
    *out = first[*out] + second[last - *out];
}

kernel void divide_and_root(global float2 *out, global const float2 *in) {
    float2 x = in[get_global_id(0)];
    out[get_global_id(0)] = (float2)(x.x / x.y, sqrt(x).x);
}

kernel void add_position(global uint *p, int width) {
    size_t x = get_global_id(0) - get_global_offset(0), y = get_global_id(1);
    if (x == 5) return;
    p[y * width + x] += get_global_id(0) + 7 * y + 1;
}

#define STRIDED_SUM(T)                                                                            \
    kernel void strided_##T(global uint *out, global const uint *in, T first, T stride, T end) {  \
        uint sum = 0;                                                                             \
        for (T i = first + get_global_id(0); i < end; i += stride) sum = sum * 3 + in[i & 255];   \
        out[get_global_id(0)] = sum;                                                              \
    }
STRIDED_SUM(int)
STRIDED_SUM(uint)
STRIDED_SUM(long)

kernel void sum_fours(global uint *out, global const uint *in) {
    size_t i = 4 * get_global_id(0);
    out[get_global_id(0)] = in[i] + in[i + 1] + in[i + 2] + in[i + 3];
}

constant sampler_t smooth = CLK_FILTER_LINEAR | CLK_ADDRESS_CLAMP_TO_EDGE;

kernel void filter_twice(global float4 *out, read_only image2d_t image, sampler_t sampler, float2 at) {
    out[0] = read_imagef(image, smooth, at);
    out[1] = read_imagef(image, sampler, at - (float2)(1, 0));
}
