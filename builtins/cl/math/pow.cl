// For each GENTYPE: float double
// Powers, as exp(y * log(x)). The product reaches the hundreds, so the logarithm carries extra bits in a second word.
#include "exp.h"
#include "log.h"

typedef struct {
    real high, low;
} Sum;

// log(1 + f) = 2 atanh(w / 2) = w + w^3 / 12 + ..., where w = f / (1 + f / 2).
HELPER Sum precise_log1p(real f) {
    real half_f = f / 2, inverse = 1 / (1 + half_f);
    real w = f * inverse, z = w * w, cube = z * w;
    real w_error = residual(-half_f, w, f - w) * inverse;
    real low = mul_add(w_error, z / 4, w_error);
#if BITS == 64
    // The range of double needs the cubic term in two words as well.
    const real twelfth = 1.0 / 12, twelfth_error = 0x1.5555555555555p-58;
    real cube_error = mul_add(residual(w, w, -z), w, residual(z, w, -cube));
    real high = mul_add(cube, twelfth, w);
    low += mul_add(cube_error, twelfth, residual(cube, twelfth, w - high));
    real tail = POLYNOMIAL_OF(z,
        0.012500000000000702, 0.0022321428570394116, 0.0004340277835772835, 8.877824427049501e-05,
        1.8782659733652136e-05, 4.045675942811055e-06, 1.0067646642793815e-06);
    return (Sum){high, mul_add(cube, mul_add(tail, z, twelfth_error), low)};
#else
    return (Sum){w, mul_add(cube, POLYNOMIAL_OF(z, 0.08333347, 0.012492985, 0.0023337149), low)};
#endif
}

HELPER Sum precise_log(real x) {
    Split parts = split(x);
    Sum rest = precise_log1p(parts.significand - 1);
    real whole = parts.exponent * LN2_HIGH, high = whole + rest.high;
    return (Sum){high, mul_add(parts.exponent, LN2_LOW, whole - high + rest.high) + rest.low};
}

// e^(y * logarithm + correction). It is NaN where the product is.
HELPER real exp_product(real y, Sum logarithm, real correction) {
    real product = y * logarithm.high;
    real low = mul_add(y, logarithm.low, residual(y, logarithm.high, -product)) + correction;
    low = ABS(product) < EXP_LIMIT ? low : 0;
    real high = limit_magnitude(product, EXP_LIMIT);
    Exponent n = nearest_exponent(high + low, M_LOG2E);
    real r = mul_add(n.value, -LN2_HIGH, high) + mul_add(n.value, -LN2_LOW, low);
    return scale(exp_reduced(r), n);
}

OVERLOAD real powr(real x, real y) { return exp_product(y, precise_log(x), NOTHING); }

OVERLOAD real pow(real x, real y) {
    // Programs often square this way, and the test then folds.
    if (y == 2) return x * x;
    real result = exp_product(y, precise_log(ABS(x)), NOTHING);
    if (RARE(has_sign(x) | (result != result))) {
        bool whole = TRUNC(y) == y, odd = whole && TRUNC(y / 2) != y / 2;
        result = x < 0 && x > -INF && !whole ? NOT_A_NUMBER : result;
        result = y == 0 || x == 1 || (x == -1 && whole) ? 1 : result;
        result = odd ? COPYSIGN(result, x) : result;
    }
    return result;
}

// Gives `magnitude` the sign of `x` if `n` is odd.
HELPER real sign_if_odd(real magnitude, real x, int n) {
    return flip_sign(magnitude, to_bits(x) & (UNSIGNED)n << (BITS - 1));
}

OVERLOAD real pown(real x, int n) {
    if (n == 2) return x * x;
    Sum logarithm = precise_log(ABS(x));
#if BITS == 64
    real magnitude = exp_product(n, logarithm, NOTHING);
#else
    // A float cannot hold every int.
    int excess = ABS(n >> 8) < 1 << 15 ? 0 : n & 255;
    real magnitude = exp_product(n - excess, logarithm, excess * (logarithm.high + logarithm.low));
#endif
    return n == 0 ? 1 : sign_if_odd(magnitude, x, n);
}

OVERLOAD real rootn(real x, int n) {
    Sum logarithm = precise_log(ABS(x));
    real y = 1 / (real)n, y_error = residual(-y, n, 1) * y;
    real magnitude = exp_product(y, logarithm, y_error * logarithm.high);
    return n == 0 || (x < 0 && n % 2 == 0) ? NOT_A_NUMBER : sign_if_odd(magnitude, x, n);
}
