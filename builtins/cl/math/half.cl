// The math functions for half that are not exact, computed in float.
#include "gentype.h"

#define UNARY(name)                      \
    OVERLOAD GEN_PURE float name(float); \
    OVERLOAD half name(half x) { return name((float)x); }
#define BINARY(name, Half, Float)               \
    OVERLOAD GEN_PURE float name(float, Float); \
    OVERLOAD half name(half x, Half y) { return name((float)x, (Float)y); }

UNARY(acos) UNARY(acosh) UNARY(acospi) UNARY(asin) UNARY(asinh) UNARY(asinpi) UNARY(atan) UNARY(atanh) UNARY(atanpi)
UNARY(cos) UNARY(cosh) UNARY(cospi) UNARY(sin) UNARY(sinh) UNARY(sinpi) UNARY(tan) UNARY(tanh) UNARY(tanpi)
UNARY(exp) UNARY(exp2) UNARY(exp10) UNARY(expm1) UNARY(log) UNARY(log2) UNARY(log10) UNARY(log1p)
UNARY(sqrt) UNARY(rsqrt) UNARY(cbrt) UNARY(erf) UNARY(erfc) UNARY(tgamma) UNARY(lgamma) UNARY(degrees) UNARY(radians)
BINARY(atan2, half, float) BINARY(atan2pi, half, float) BINARY(hypot, half, float)
BINARY(fmod, half, float) BINARY(remainder, half, float)
BINARY(pow, half, float) BINARY(powr, half, float) BINARY(pown, int, int) BINARY(rootn, int, int)

OVERLOAD float lgamma_r(float, int *);
OVERLOAD half lgamma_r(half x, int *sign) { return lgamma_r((float)x, sign); }

OVERLOAD float remquo(float, float, int *);
OVERLOAD half remquo(half x, half y, int *quotient) { return remquo((float)x, (float)y, quotient); }

OVERLOAD float sincos(float, float *);
OVERLOAD half sincos(half x, half *cosine) {
    float wide_cosine, sine = sincos((float)x, &wide_cosine);
    *cosine = wide_cosine;
    return sine;
}

// The product is exact in float, but only a double's sum is wide enough to round a second time safely.
OVERLOAD half fma(half a, half b, half c) { return convert_half((double)((float)a * (float)b) + (double)c); }
OVERLOAD half mad(half a, half b, half c) { return (float)a * (float)b + (float)c; }
