// For each GENTYPE: float double
// Logarithms and inverse hyperbolic functions.
#include "log.h"

// log(1 + f) is f + a * b, a product that callers fuse into a sum.
typedef struct {
    real a, b;
} Tail;

HELPER Tail log_tail(real f) {
#if BITS == 64
    // log(1 + f) = 2 atanh(s). The division is cheaper than the 14 terms that it saves.
    real s = f / (2 + f), z = s * s;
    return (Tail){s, mul_add(z, POLYNOMIAL_OF(z,
        0.6666666666666734, 0.3999999999941459, 0.28571428742399474, 0.22222198572454036, 0.1818356434247448,
        0.15314050637846272, 0.14795944192033264), -f)};
#else
    return (Tail){f * f, POLYNOMIAL_OF(f,
        -0.4999999, 0.3333395, -0.25001758, 0.19962089, -0.16570419, 0.14917736, -0.14308006, 0.08735897)};
#endif
}

// log(1 + f) * factor.
HELPER real scaled_log(real f, real factor) {
    Tail tail = log_tail(f);
    return mul_add(f, factor, tail.a * factor * tail.b);
}

OVERLOAD real log(real x) {
    Split parts = split(x);
    real f = parts.significand - 1;
    Tail tail = log_tail(f);
    return mul_add(parts.exponent, M_LN2, mul_add(tail.a, tail.b, f));
}

OVERLOAD real log2(real x) {
    Split parts = split(x);
    return parts.exponent + scaled_log(parts.significand - 1, M_LOG2E);
}

OVERLOAD real log10(real x) {
    Split parts = split(x);
    return mul_add(parts.exponent, M_LN2 * M_LOG10E, scaled_log(parts.significand - 1, M_LOG10E));
}

// log(2^doublings * (1 + x)). A zero loses its sign.
HELPER real log_one_plus(real x, real doublings) {
    Split parts = split(1 + x);
    // The sum has rounded, so f comes from x itself, unless x dwarfs the 1 or the result is not finite.
    real shrink = from_bits(to_bits(parts.significand) - to_bits(1 + x) + to_bits(1));
    real f = ABS(parts.exponent) < 60 ? mul_add(x, shrink, shrink - 1) : parts.significand - 1;
    real exponent = parts.exponent + doublings;
    Tail tail = log_tail(f);
    return mul_add(exponent, LN2_HIGH, f + mul_add(tail.a, tail.b, exponent * LN2_LOW));
}

// From here on, x + sqrt(x^2 +- 1) is 2x and 1 + x is x.
#define HUGE_ARGUMENT ((real)0x1p60)

OVERLOAD real log1p(real x) { return COPYSIGN(log_one_plus(x, NOTHING), x); }

OVERLOAD real asinh(real x) {
    real a = ABS(x), excess = a + a * a / (1 + SQRT(mul_add(a, a, 1)));
    bool huge = a > HUGE_ARGUMENT;
    return COPYSIGN(log_one_plus(huge ? a : excess, huge), x);
}

OVERLOAD real acosh(real x) {
    real t = x < 1 ? NOT_A_NUMBER : x - 1, excess = t + SQRT(mul_add(t, t, 2 * t));
    bool huge = x > HUGE_ARGUMENT;
    return log_one_plus(huge ? x : excess, huge);
}

OVERLOAD real atanh(real x) {
    real a = ABS(x);
    return COPYSIGN(log_one_plus(a / (1 - a) * 2, NOTHING) / 2, x);
}
