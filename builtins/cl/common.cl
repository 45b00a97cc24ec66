// For each GENTYPE: half float double
// The common functions. Comparisons are written so that each is one minimum or maximum instruction on x86.
#include "math/real.h"

OVERLOAD real min(real x, real y) { return y < x ? y : x; }
OVERLOAD real max(real x, real y) { return x < y ? y : x; }

// A NaN becomes `low`, as it does in fmin(fmax(x, low), high).
OVERLOAD real clamp(real x, real low, real high) { return min(max(low, x), high); }

#if BITS > 16
OVERLOAD real degrees(real radians) { return radians * (real)(180 / M_PI); }
OVERLOAD real radians(real degrees) { return degrees * (real)(M_PI / 180); }
#endif

OVERLOAD real mix(real x, real y, real a) { return mul_add(y - x, a, x); }
OVERLOAD real step(real edge, real x) { return x < edge ? 0 : 1; }
OVERLOAD real sign(real x) { return x != x ? 0 : x == 0 ? x : COPYSIGN((real)1, x); }

OVERLOAD real smoothstep(real from, real to, real x) {
    real t = clamp((x - from) / (to - from), 0, 1);
    return t * t * mul_add(t, -2, 3);
}
