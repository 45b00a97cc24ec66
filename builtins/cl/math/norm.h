// Keeps a sum of squares in range. The sum is first taken as it is; only if that fails are the terms scaled.
#pragma once
#include "real.h"

// Whether the sum neither overflowed nor lost bits to underflow.
HELPER bool is_safe_sum(real squares) { return is_finite_from(squares, PICK(0x1p-100, 0x1p-900)); }

// What to multiply the terms of an unsafe sum by, and the inverse of that.
#define ENLARGE PICK(0x1p100, 0x1p600)
HELPER real rescale(real squares) { return squares < 1 ? ENLARGE : 1 / ENLARGE; }
HELPER real unscale(real squares) { return squares < 1 ? 1 / ENLARGE : ENLARGE; }

HELPER real inverse_root(real x) { return BITS == 32 ? __gen_rsqrt(x) : 1 / SQRT(x); }
