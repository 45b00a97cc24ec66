// For each GENTYPE: half float double
// The math functions that round at most once: signs, rounding, exponents and comparisons.
#include "exponent.h"

OVERLOAD real fabs(real x) { return ABS(x); }
OVERLOAD real copysign(real x, real y) { return COPYSIGN(x, y); }
OVERLOAD real floor(real x) { return FLOOR(x); }
OVERLOAD real ceil(real x) { return CEIL(x); }
OVERLOAD real trunc(real x) { return TRUNC(x); }
OVERLOAD real rint(real x) { return RINT(x); }
OVERLOAD real fmin(real x, real y) { return __builtin_elementwise_minnum(x, y); }
OVERLOAD real fmax(real x, real y) { return __builtin_elementwise_maxnum(x, y); }
OVERLOAD real fdim(real x, real y) { return x <= y ? 0 : x - y; }
OVERLOAD real maxmag(real x, real y) { return ABS(x) > ABS(y) ? x : ABS(y) > ABS(x) ? y : fmax(x, y); }
OVERLOAD real minmag(real x, real y) { return ABS(x) < ABS(y) ? x : ABS(y) < ABS(x) ? y : fmin(x, y); }
OVERLOAD real nan(UNSIGNED code) { return from_bits(to_bits(INF) | (FRACTION_MASK + 1) / 2 | (code & FRACTION_MASK)); }

#if BITS > 16
OVERLOAD real fma(real a, real b, real c) { return FMA(a, b, c); }
OVERLOAD real mad(real a, real b, real c) { return mul_add(a, b, c); }
#endif

HELPER real just_below(real x) { return from_bits(to_bits(x) - 1); }

// Adding a whole 1/2 would carry the number just below it up to 1.
OVERLOAD real round(real x) { return TRUNC(x + COPYSIGN(just_below(0.5), x)); }

OVERLOAD real fract(real x, real *whole) {
    *whole = FLOOR(x);
    real part = at_most(x - FLOOR(x), just_below(1));
    return x == 0 || ABS(x) == INF ? COPYSIGN((real)0, x) : part;
}

OVERLOAD real modf(real x, real *whole) {
    *whole = TRUNC(x);
    return COPYSIGN(ABS(x) == INF ? (real)0 : x - TRUNC(x), x);
}

OVERLOAD real nextafter(real x, real y) {
    real next = from_bits(to_bits(x) + ((x < y) == (x > 0) ? 1 : -1));
    next = x == 0 ? COPYSIGN(from_bits(1), y) : next;
    return x == y ? y : __builtin_isunordered(x, y) ? x + y : next;
}

OVERLOAD real frexp(real x, int *exponent) {
    *exponent = is_finite_non_zero(x) ? exponent_of(x) + 1 : 0;
    return is_finite_non_zero(x) ? COPYSIGN(significand_of(x) / 2, x) : x;
}

OVERLOAD int ilogb(real x) {
    return is_finite_non_zero(x) ? exponent_of(x) : x == 0 ? FP_ILOGB0 : x != x ? FP_ILOGBNAN : INT_MAX;
}

OVERLOAD real logb(real x) { return is_finite_non_zero(x) ? (real)exponent_of(x) : x == 0 ? -INF : ABS(x); }

HELPER int normal_exponent(int n) { return MIN(MAX(n, 1 - BIAS), BIAS); }

// The largest step comes last: if an earlier one rounds, the result is zero anyway.
OVERLOAD real ldexp(real x, int n) {
    int last = normal_exponent(n), middle = normal_exponent(n - last), first = normal_exponent(n - last - middle);
    return x * power_of_two(first) * power_of_two(middle) * power_of_two(last);
}
