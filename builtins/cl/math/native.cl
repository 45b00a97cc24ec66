// For each GENTYPE: float
// The native_ and half_ functions, and those that replace a full function under relaxed math.
//
// Programs expect from native_ what a GPU gives: about 21 bits, over a limited range. Where the full function costs
// little more than that would, they are the full function.
#include "exp.h"

HELPER float short_exp2(float x) {
    // At these limits the power's bits are those of zero and of infinity.
    x = at_least(at_most(x, BIAS + 1), -BIAS);
    Exponent n = nearest_exponent(x, 1);
    float r = x - n.value;
    return mul_add(POLYNOMIAL_OF(r,
        0.693147, 0.24022242, 0.05550738, 0.009671501, 0.0013263574), r, 1) * whole_power(n);
}

OVERLOAD float native_exp2(float x) { return __gen_exp2_or(x, short_exp2(x)); }
OVERLOAD float native_log2(float x) { return __gen_log2_or(x, log2(x)); }
OVERLOAD float native_log(float x) { return native_log2(x) * M_LN2_F; }
OVERLOAD float native_log10(float x) { return native_log2(x) * (float)(M_LN2 / M_LN10); }
OVERLOAD float native_sqrt(float x) { return __gen_sqrt_or(x, sqrt(x)); }
OVERLOAD float native_rsqrt(float x) { return rsqrt(x); }
OVERLOAD float native_recip(float x) { return __gen_divide_or(1, x, 1 / x); }
OVERLOAD float native_divide(float x, float y) { return __gen_divide_or(x, y, x / y); }

OVERLOAD float native_exp(float x) { return native_exp2(x * M_LOG2E_F); }
OVERLOAD float native_exp10(float x) { return native_exp2(x * (float)(M_LN10 / M_LN2)); }
OVERLOAD float native_powr(float x, float y) { return native_exp2(y * native_log2(x)); }

// sin(x - half_turns * pi) for a difference of at most pi / 2, negated if `parity` is odd.
HELPER float sine_near(float x, float half_turns, uint parity) {
    float r = mul_add(half_turns, -3.140625f, x);
    r = mul_add(half_turns, (float)(3.140625 - M_PI), r);
    // Far out of range the difference is noise, and the result should still be a sine.
    r = limit_magnitude(r, M_PI_2_F);
    float z = r * r;
    float sine = mul_add(r * z, POLYNOMIAL_OF(z,
        -0.1666666, 0.008333079, -0.00019810336, 2.607063e-06), r);
    return flip_sign(sine, parity << 31);
}

// x less a whole number of turns, for a GPU's own sine.
HELPER float within_a_turn(float x) {
    float turns = mul_add(x, M_1_PI_F / 2, ROUNDER) - ROUNDER;
    return mul_add(turns, (float)(2 * (M_PI_F - M_PI)), mul_add(turns, -2 * M_PI_F, x));
}

OVERLOAD float native_sin(float x) {
    float sum = mul_add(x, M_1_PI_F, ROUNDER);
    return __gen_sin_or(within_a_turn(x), sine_near(x, sum - ROUNDER, to_bits(sum)));
}

OVERLOAD float native_cos(float x) {
    float sum = mul_add(x, M_1_PI_F, 0.5f) + ROUNDER;
    return __gen_sin_or(M_PI_2_F - ABS(within_a_turn(x)), sine_near(x, sum - ROUNDER - 0.5f, to_bits(sum)));
}

OVERLOAD float native_tan(float x) { return native_sin(x) / native_cos(x); }

#define SAME_AS_FULL(name) \
    OVERLOAD float half_##name(float x) { return name(x); }
SAME_AS_FULL(log) SAME_AS_FULL(log2) SAME_AS_FULL(log10) SAME_AS_FULL(sqrt) SAME_AS_FULL(rsqrt)
SAME_AS_FULL(exp) SAME_AS_FULL(exp2) SAME_AS_FULL(exp10) SAME_AS_FULL(sin) SAME_AS_FULL(cos) SAME_AS_FULL(tan)
OVERLOAD float half_recip(float x) { return 1 / x; }
OVERLOAD float half_divide(float x, float y) { return x / y; }
OVERLOAD float half_powr(float x, float y) { return exp2(y * log2(x)); }

OVERLOAD float __relaxed_sin(float x) { return native_sin(x); }
OVERLOAD float __relaxed_cos(float x) { return native_cos(x); }
OVERLOAD float __relaxed_sqrt(float x) { return native_sqrt(x); }
OVERLOAD float __relaxed_exp2(float x) { return __gen_exp2_or(x, exp2(x)); }
OVERLOAD float __relaxed_exp(float x) { return __gen_exp2_or(x * M_LOG2E_F, exp(x)); }
OVERLOAD float __relaxed_log2(float x) { return native_log2(x); }
OVERLOAD float __relaxed_log(float x) { return __gen_estimate_or(__gen_log2_or(x, 0) * M_LN2_F, log(x)); }
OVERLOAD float __relaxed_powr(float x, float y) { return __gen_exp2_or(y * __gen_log2_or(x, 0), half_powr(x, y)); }

OVERLOAD float __relaxed_sincos(float x, float *cosine) {
    *cosine = native_cos(x);
    return native_sin(x);
}

OVERLOAD float __relaxed_pow(float x, float y) {
    if (y == 2) return x * x;
    // The result for 0^0 is free, but programs count on 1.
    float magnitude = __relaxed_powr(y == 0 ? 1 : ABS(x), y);
    return TRUNC(y / 2) == y / 2 ? magnitude : COPYSIGN(magnitude, x);
}
