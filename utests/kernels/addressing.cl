// Each kernel reads `in` at an index that is affine in the work-item's id, or nearly so.
#define READ_AT(name, index)                                            \
    kernel void name(global int *out, global const int *in, int n) {    \
        int i = get_global_id(0);                                       \
        out[i] = in[index];                                             \
    }

READ_AT(constant_stride, i * 3 + 1)
READ_AT(uniform_stride, 400 + i * n)
READ_AT(backwards, n - i)
READ_AT(clamped, clamp(i - 5, 0, n))
READ_AT(halved, i >> 1)
READ_AT(masked, (i + n) & 31)
READ_AT(remainder_of, (i + n) % 50)
READ_AT(partner, i ^ n)
READ_AT(or_that_is_no_sum, i | n)
READ_AT(wraps_as_uchar, (uchar)(i + n))
READ_AT(wraps_as_char, 128 + (char)(i + n))
READ_AT(wraps_as_ushort, (ushort)(i * 1024 + n) / 64)
READ_AT(either_of_two, i % 5 < 2 ? i : i + n)

kernel void negative_index(global int *out, global const int *in, int n) {
    int i = get_global_id(0);
    out[i] = (in + 500)[i - n];
}

kernel void shifted(global int *out, global const int *in, long shift) {
    out[shift + get_global_id(0)] = in[2 * shift + 2 * get_global_id(0)];
}

// The index passes 2^32 in the middle of a SIMD thread.
kernel void wraps_as_uint(global int *out, global const int *in, uint back) {
    uint i = get_global_id(0), index = i - back;
    out[i] = index < 1000 ? in[index] : -1;
}

// The index passes 2^31 in the middle of a SIMD thread.
kernel void wraps_as_int(global long *out, uint start) {
    size_t i = get_global_id(0);
    out[i] = (int)(start + (uint)i);
}

kernel void pointer_walks(global int *out, global const int *in, int n) {
    int i = get_global_id(0), sum = 0;
    for (global const int *p = in + i; p < in + n; p += 50)
        sum += *p;
    out[i] = sum;
}

kernel void either_buffer(global int *out, global const int *a, global const int *b) {
    int i = get_global_id(0);
    out[i] = (i % 3 ? a : b)[i];
}

kernel void scatter(global int *out, global const int *places) {
    int i = get_global_id(0);
    out[places[i]] = i;
}

kernel void every_other(global short *out) {
    size_t i = get_global_id(0);
    out[2 * i] = i;
}

#define COPY_WITHIN(type)                                                                 \
    kernel void copy_##type(global type *out, global const type *in, int skip, int n) {   \
        int i = get_global_id(0) - skip;                                                  \
        if (i >= 0 && i < n)                                                              \
            out[i] = in[i];                                                               \
    }

COPY_WITHIN(uchar)
COPY_WITHIN(ushort)
COPY_WITHIN(uint)
COPY_WITHIN(ulong)
COPY_WITHIN(uint4)

// The last lane's element is the buffer's last: a wide load of the gap after it would fault.
kernel void first_of_each_three(global int *out, global const int *in) {
    size_t i = get_global_id(0);
    out[i] = in[3 * i];
}

kernel void stencil(global int *out, global const int *in) {
    int i = get_global_id(0), last = get_global_size(0) - 1;
    out[i] = in[max(i - 1, 0)] + in[min(i + 1, last)] + (i > 1 ? in[i - 2] : 0) + in[last - i];
}
