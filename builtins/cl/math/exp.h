// The steps of an exponential: x = n ln 2 + r, a polynomial in r, and scaling by 2^n.
#pragma once
#include "real.h"

// Past this magnitude, e^x is zero or infinite.
#define EXP_LIMIT PICK(110, 750)

// An integer n, with |n| < 2 * BIAS - 1.
typedef struct {
    real value;
    // n + 2 * BIAS, in the low bits.
    UNSIGNED biased;
} Exponent;

// The integer nearest to `x * factor`.
HELPER Exponent nearest_exponent(real x, real factor) {
    real sum = mul_add(x, factor, ROUNDER + 2 * BIAS);
    return (Exponent){sum - (ROUNDER + 2 * BIAS), to_bits(sum)};
}

// 2^n, for n in the range of normal exponents.
HELPER real whole_power(Exponent n) { return from_bits((n.biased - BIAS) << FRACTION_BITS); }

// 2^n is the product of these two, and both are normal even when it is not.
HELPER real lower_factor(Exponent n) { return from_bits(n.biased >> 1 << FRACTION_BITS); }
HELPER real upper_factor(Exponent n) { return from_bits((n.biased << FRACTION_BITS) - to_bits(lower_factor(n))); }

// x * 2^n, for x of moderate size.
HELPER real scale(real x, Exponent n) { return x * lower_factor(n) * upper_factor(n); }

HELPER real limit_magnitude(real x, real limit) { return at_least(at_most(x, limit), -limit); }

// x - n ln 2.
HELPER real reduce_by_ln2(real x, Exponent n) { return mul_add(n.value, -LN2_LOW, mul_add(n.value, -LN2_HIGH, x)); }

// (e^r - 1 - r) / r^2. Here and below, |r| <= ln 2 / 2.
HELPER real exp_tail(real r) {
    return POLYNOMIAL(r,
        (0.49999997, 0.16666543, 0.0416672, 0.008366612, 0.0013883302),
        (0.5000000000000006, 0.1666666666666659, 0.04166666666657573, 0.008333333333388317, 0.0013888888931927969,
         0.00019841269722353978, 2.480150481521073e-05, 2.7557403787319668e-06, 2.7626227442778e-07,
         2.505524015672187e-08));
}

HELPER real exp_reduced(real r) { return mul_add(mul_add(exp_tail(r), r, 1), r, 1); }
HELPER real expm1_reduced(real r) { return mul_add(r * r, exp_tail(r), r); }
