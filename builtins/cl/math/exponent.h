// Takes a finite, non-zero number apart: |x| = significand * 2^exponent, with the significand in [1, 2).
#pragma once
#include "real.h"

HELPER bool is_denormal(real x) { return ABS(x) < SMALLEST_NORMAL; }
HELPER UNSIGNED normal_bits(real x) { return to_bits(ABS(is_denormal(x) ? x * power_of_two(FRACTION_BITS) : x)); }

HELPER real significand_of(real x) { return from_bits((normal_bits(x) & FRACTION_MASK) | to_bits(1)); }

HELPER int exponent_of(real x) {
    return (int)(normal_bits(x) >> FRACTION_BITS) - (is_denormal(x) ? BIAS + FRACTION_BITS : BIAS);
}
