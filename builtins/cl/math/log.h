// The first step of a logarithm: x = 2^exponent * (1 + f), with 1 + f between sqrt(1/2) and sqrt(2).
#pragma once
#include "real.h"

typedef struct {
    real exponent, significand;
} Split;

// For a positive normal number.
HELPER Split split_normal(real x) {
    UNSIGNED lowest = to_bits(M_SQRT1_2), offset = to_bits(x) - lowest;
#if BITS == 64
    // Only AVX-512 converts vectors of 64-bit integers.
    UNSIGNED biased = (offset + to_bits(1)) >> FRACTION_BITS;
    real exponent = from_bits(to_bits(ROUNDER) | biased) - (ROUNDER + BIAS);
#else
    real exponent = (SIGNED)offset >> FRACTION_BITS;
#endif
    return (Split){exponent, from_bits((offset & FRACTION_MASK) + lowest)};
}

// The significand is always finite. A logarithm that is not finite is given as the exponent.
HELPER Split split(real x) {
    Split parts = split_normal(x);
    if (RARE(!is_finite_from(x, SMALLEST_NORMAL))) {
        parts = split_normal(x * power_of_two(FRACTION_BITS));
        real positive = x == INF ? INF : parts.exponent - FRACTION_BITS;
        parts.exponent = x > 0 ? positive : x == 0 ? -INF : NOT_A_NUMBER;
    }
    return parts;
}
