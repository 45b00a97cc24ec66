// For each GENTYPE: float double
// Square and cube roots.
#include "norm.h"

OVERLOAD real sqrt(real x) { return SQRT(x); }
OVERLOAD real rsqrt(real x) { return inverse_root(x); }

OVERLOAD real hypot(real x, real y) {
    real squares = mul_add(x, x, y * y), result = SQRT(squares);
    if (RARE(!is_safe_sum(squares))) {
        real a = x * rescale(squares), b = y * rescale(squares);
        result = ABS(x) == INF || ABS(y) == INF ? INF : SQRT(mul_add(a, a, b * b)) * unscale(squares);
    }
    return result;
}

// Improves an estimate of a^(-1/3), with the series of (1 - h)^(-1/3).
HELPER real refine_inverse_cbrt(real a, real y) {
    real h = mul_add(a * y, -y * y, 1);
    return mul_add(y * h, POLYNOMIAL_OF(h, 1.0 / 3, 2.0 / 9, 14.0 / 81), y);
}

OVERLOAD real cbrt(real x) {
    // Scaling towards 1 keeps denormals and overflow out of the steps.
    bool small = ABS(x) < 1;
    real a = ABS(x) * (small ? (real)0x1p60 : (real)0x1p-60);

    // A number's bits are nearly its logarithm, so a third of them gives an estimate within 4%.
    int top = to_bits(a) >> (BITS - 32), third = (float)top * (1.0f / 3);
    real y = from_bits((UNSIGNED)((BITS == 32 ? 0x54a21d2a : 0x553ef0ff) - third) << (BITS - 32));
    y = refine_inverse_cbrt(a, y);
    if (BITS == 64) y = refine_inverse_cbrt(a, y);

    real root = a * y * y;
    root = mul_add(mul_add(root * root, -root, a), y * y * (real)(1.0 / 3), root);
    root *= small ? (real)0x1p-20 : (real)0x1p20;
    return is_finite_non_zero(x) ? COPYSIGN(root, x) : x;
}
