// Each kernel leads the optimiser to an integer type that no machine register has.

typedef struct {
    uchar r, g, b;
} Rgb;

// 24 bits.
kernel void three_bytes(global Rgb *out, global const Rgb *in) {
    size_t i = get_global_id(0);
    union {
        Rgb pixel;
        uchar bytes[3];
    } view = {in[i]};
    if (i & 1)
        view.bytes[1] = 0;
    out[i] = view.pixel;
}

// 96 bits.
kernel void three_words(global uint *out, global const uint *in) {
    size_t i = get_global_id(0);
    union {
        uint3 vector;
        struct {
            ulong low;
            uint high;
        } parts;
    } view;
    view.vector = vload3(i, in);
    view.parts.low += 0x1ffffffff;
    out[i] = view.vector.x ^ view.vector.y ^ view.parts.high;
}

// 128 and 256 bits.
kernel void overlapping_halves(global ulong *out, global const ulong4 *in) {
    size_t i = get_global_id(0);
    union {
        ulong4 all;
        uint4 halves[2];
        struct __attribute__((packed)) {
            uchar skipped[13];
            ulong middle;
        } odd;
    } view = {in[i]};
    if (i % 3 == 0)
        view.halves[0] = view.halves[1];
    view.odd.middle += 1;
    out[i] = view.all.s0 ^ view.all.s1 ^ view.all.s2 ^ view.all.s3;
}

// 33 and 65 bits: the closed form of a sum needs one bit more than its type.
kernel void sums_in_closed_form(global ulong *out, uint base) {
    uint n = base + get_global_id(0), narrow = 0;
    ulong wide = 0;
    for (uint k = 0; k < n; k++)
        narrow += k * k;
    for (ulong k = 0; k < n; k++)
        wide += k * k * k;
    out[get_global_id(0)] = wide + narrow;
}

// A multiplication with an overflow flag.
kernel void product_overflows(global int *out, ulong factor) {
    ulong x = (ulong)get_global_id(0) << 33;
    out[get_global_id(0)] = x != 0 && x * factor / x != factor;
}

// 2 bits for the selector, and 4 for a vector of conditions.
kernel void few_bits(global int *out) {
    int i = get_global_id(0);
    switch (i & 3) {
    case 0: out[i] = any((int4)(i) == (int4)(4, 8, 40, 41)); break;
    case 1: out[i] += 5; break;
    case 2: out[i] = all((int4)(i) > (int4)(1, 2, 30, 4)); break;
    case 3: out[i] -= i; break;
    }
}

kernel void narrow_arithmetic_wraps(global int *out) {
    int i = get_global_id(0);
    char c = i * 5;
    uchar u = c;
    short s = i * 700;
    c >>= 2;
    u >>= i & 7;
    s /= (char)(i | 1);
    out[i] = c + u * 256 + s * 65536;
}

kernel void shift_counts_wrap(global long *out) {
    int i = get_global_id(0);
    out[i] = (0x12345678 << i) ^ (-0x123456789abcL >> i) ^ ((uchar2)(0x81) >> (uchar2)(i)).x;
}

#define DIVISIONS(type)                                                        \
    kernel void divide_##type(global type *out, global const type *a, global const type *b) { \
        size_t i = get_global_id(0);                                           \
        out[2 * i] = a[i] / b[i];                                              \
        out[2 * i + 1] = a[i] % b[i];                                          \
    }

DIVISIONS(char)
DIVISIONS(int)
DIVISIONS(uint)
DIVISIONS(long)
DIVISIONS(ulong)

// The quotient is unspecified, but the statements around it still count.
kernel void divide_by_uniform_and_constant_zero(global int *out, global int *sink, int zero) {
    int i = get_global_id(0), none = 0;
    out[i] = 1;
    sink[i] = i / zero + INT_MIN / (zero - 1) + i % none + ((int4)(i) / (int4)(zero)).z;
    if (zero == 0)
        out[i] += i;
}

kernel void divide_by_uniform(global int *out, int divisor) {
    int i = get_global_id(0), x = (i - 96) * 22369621;
    out[i] = x / divisor ^ x % divisor ^ (uint)x / (uint)divisor ^ x / 7 ^ x % -16;
}
