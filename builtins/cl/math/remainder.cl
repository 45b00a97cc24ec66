// For each GENTYPE: float double
// Exact remainders, by long division with digits nearly as wide as a significand.
#include "exponent.h"

typedef struct {
    real quotient, rest;
} Division;

// For a quotient below 2^FRACTION_BITS, which rounding can make only one too large.
HELPER Division divide(real a, real b) {
    real quotient = TRUNC(a / b), rest = FMA(-quotient, b, a);
    return (Division){rest < 0 ? quotient - 1 : quotient, rest < 0 ? rest + b : rest};
}

// For a and b that are not negative. An infinite a, or a b that is zero or NaN, gives NaN.
HELPER real modulo(real a, real b) {
    a = b > 0 ? a : NOT_A_NUMBER;
    while (a >= b) {
        real leading_bit = from_bits(to_bits(a) & to_bits(INF));
        a = divide(a, at_least(significand_of(b) * leading_bit * power_of_two(2 - FRACTION_BITS), b)).rest;
    }
    return a;
}

OVERLOAD real fmod(real x, real y) { return COPYSIGN(modulo(ABS(x), ABS(y)), x); }

OVERLOAD real remquo(real x, real y, int *quotient) {
    // Only the last seven bits of the quotient are wanted.
    real b = ABS(y), a = modulo(ABS(x), 128 * b);
    Division last = a >= b ? divide(a, b) : (Division){0, a};
    int count = last.quotient;
    real other = b - last.rest;
    bool round_up = last.rest > other || (last.rest == other && count & 1);
    count = (count + round_up) & 127;
    *quotient = has_sign(x) != has_sign(y) ? -count : count;
    return flip_sign(round_up ? -other : last.rest, to_bits(x));
}

OVERLOAD real remainder(real x, real y) {
    int quotient;
    return remquo(x, y, &quotient);
}
