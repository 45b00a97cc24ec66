// The floating-point type that a file is compiled for, as `real`, and the tools that the math functions share.
//
// The functions run in many SIMD lanes at once. They therefore read no table, and choose between results with `?:`
// rather than branch, except around a `RARE` case. Coefficients are minimax fits, listed from the constant term up.
#pragma once
#include "gentype.h"

typedef GENTYPE real;

#if BITS == 16
#define FRACTION_BITS 10
#define BIAS 15
#elif BITS == 32
#define FRACTION_BITS 23
#define BIAS 127
#else
#define FRACTION_BITS 52
#define BIAS 1023
#endif

// A constant, or a list of them in parentheses, that differs between float and double.
#if BITS == 64
#define PICK(for_float, for_double) ((real)(for_double))
#define PICK_LIST(for_float, for_double) LIST for_double
#else
#define PICK(for_float, for_double) ((real)(for_float))
#define PICK_LIST(for_float, for_double) LIST for_float
#endif
#define LIST(...) __VA_ARGS__

#define INF ((real)INFINITY)
#define NOT_A_NUMBER ((real)NAN)
#define PI ((real)M_PI)
// ln 2 in two positive parts. The high one is short, so that its product with any exponent is exact.
#define LN2_HIGH PICK(0x1.62e4p-1, 0x1.62e42fefa2p-1)
#define LN2_LOW PICK(0x1.7f7d1cp-20, 0x1.9ef35793c7673p-41)
#define SIGN_MASK ((UNSIGNED)1 << (BITS - 1))
#define FRACTION_MASK (((UNSIGNED)1 << FRACTION_BITS) - 1)
#define SMALLEST_NORMAL power_of_two(1 - BIAS)
// Adding this to a small value rounds it to an integer, which the low bits of the sum then hold.
#define ROUNDER ((real)(3L << (FRACTION_BITS - 1)))
// Unlike adding +0, adding this changes no value, and so folds away.
#define NOTHING ((real)-0.0)

HELPER UNSIGNED to_bits(real x) { return __builtin_astype(x, UNSIGNED); }
HELPER real from_bits(UNSIGNED bits) { return __builtin_astype(bits, real); }
HELPER bool has_sign(real x) { return (SIGNED)to_bits(x) < 0; }
HELPER bool is_finite_non_zero(real x) { return x != 0 && ABS(x) < INF; }

// `x`, negated if the top bit of `sign` is set.
HELPER real flip_sign(real x, UNSIGNED sign) { return from_bits(to_bits(x) ^ (sign & SIGN_MASK)); }

// For `n` in the range of normal exponents.
HELPER real power_of_two(int n) { return from_bits((UNSIGNED)(n + BIAS) << FRACTION_BITS); }

// These keep a NaN in `x`, and are one instruction each on x86.
HELPER real at_most(real x, real high) { return x > high ? high : x; }
HELPER real at_least(real x, real low) { return x < low ? low : x; }

// Whether `x` is finite and no less than the positive `low`, in one comparison.
HELPER bool is_finite_from(real x, real low) { return to_bits(x) - to_bits(low) < to_bits(INF) - to_bits(low); }

// `a * b + c`, rounded once or twice.
HELPER real mul_add(real a, real b, real c) {
#pragma OPENCL FP_CONTRACT ON
    return a * b + c;
}

// The target drops the value that it does not use. Until then there is no branch to hinder the optimiser.
HELPER real by_fma(real with, real without) { return __gen_has_fma() ? with : without; }

// `a * b + c` as if rounded once, where the two terms nearly cancel.
HELPER real residual(real a, real b, real c) {
    UNSIGNED upper_half = (UNSIGNED)(-1L << (FRACTION_BITS / 2 + 1));
    real a_high = from_bits(to_bits(a) & upper_half), a_low = a - a_high;
    real b_high = from_bits(to_bits(b) & upper_half), b_low = b - b_high;
    return by_fma(FMA(a, b, c), a_high * b_high + c + a_high * b_low + a_low * b_high + a_low * b_low);
}

// The sum of `c[i * step] * x^i`, over those of `count` coefficients.
HELPER real horner(real x, const private real *c, int count, int step) {
    int last = (count - 1) / step * step;
    real sum = c[last];
#pragma unroll
    for (int i = last - step; i >= 0; i -= step) sum = mul_add(sum, x, c[i]);
    return sum;
}

// A long polynomial runs as two chains, which halves its latency.
HELPER real polynomial(real x, const private real *c, int count) {
    if (count < 8) return horner(x, c, count, 1);
    real odd = horner(x * x, c + 1, count - 1, 2), even = horner(x * x, c + 2, count - 2, 2);
    return mul_add(mul_add(even, x, odd), x, c[0]);
}

#define POLYNOMIAL_OF(x, ...)                              \
    ({                                                     \
        real terms[] = {__VA_ARGS__};                      \
        polynomial(x, terms, sizeof terms / sizeof(real)); \
    })
#define POLYNOMIAL(x, for_float, for_double) POLYNOMIAL_OF(x, PICK_LIST(for_float, for_double))
