// For each GENTYPE: half float double
// Conversions to a floating-point type. One that is stored without a rounding mode rounds to nearest, and serves every
// mode that is not stored. The other modes start from that result, and step over if it is on the wrong side.
#include "math/real.h"

#define CONVERT(suffix) OVERLOAD real JOIN(JOIN(convert_, GENTYPE), suffix)
#define EXACT(S) CONVERT()(S x) { return x; }

// `too_large` and `too_small` compare the magnitude of `y`, the nearest result, with that of `x`.
#define MODE(S, mode, outwards, too_large, too_small)                          \
    CONVERT(mode)(S x) {                                                       \
        real y = x;                                                            \
        int grow = too_small, shrink = too_large;                              \
        return from_bits(to_bits(y) + (outwards ? grow : -shrink));            \
    }
#define ROUNDED(S, too_large, too_small)               \
    EXACT(S)                                           \
    MODE(S, _rtz, false, too_large, too_small)         \
    MODE(S, _rtp, !has_sign(y), too_large, too_small)  \
    MODE(S, _rtn, has_sign(y), too_large, too_small)

#define FROM_REAL(S) ROUNDED(S, (S)ABS(y) > ABS(x), (S)ABS(y) < ABS(x))

// The nearest result may be one past the highest integer, and then cannot be converted back.
#define MAGNITUDE(U) (x < 0 ? -(U)x : (U)x)
#define FITS(U) (ABS(y) < (real)HIGHEST(U))
#define FROM_INTEGER(S, U) ROUNDED(S, !FITS(U) || (U)ABS(y) > MAGNITUDE(U), FITS(U) && (U)ABS(y) < MAGNITUDE(U))

EXACT(char) EXACT(uchar) EXACT(half)

#if BITS == 64
EXACT(short) EXACT(ushort) EXACT(int) EXACT(uint) EXACT(float) EXACT(double)
FROM_INTEGER(long, ulong) FROM_INTEGER(ulong, ulong)

#elif BITS == 32
EXACT(short) EXACT(ushort) EXACT(float)
FROM_INTEGER(int, uint) FROM_INTEGER(uint, uint) FROM_INTEGER(long, ulong) FROM_INTEGER(ulong, ulong)
FROM_REAL(double)

#else
FROM_REAL(float)

// Rounding twice in one direction is the same as rounding once.
#define THROUGH_FLOAT(S, mode) CONVERT(mode)(S x) { return convert_half##mode(convert_float##mode(x)); }
#define DIRECTED(S) THROUGH_FLOAT(S, _rtz) THROUGH_FLOAT(S, _rtp) THROUGH_FLOAT(S, _rtn)
// An integer that a float cannot hold is far past the largest half.
#define FROM_WIDE_INTEGER(S) THROUGH_FLOAT(S, ) DIRECTED(S)
FROM_WIDE_INTEGER(short) FROM_WIDE_INTEGER(ushort) FROM_WIDE_INTEGER(int) FROM_WIDE_INTEGER(uint)
FROM_WIDE_INTEGER(long) FROM_WIDE_INTEGER(ulong)

DIRECTED(double)

// The float's last bit records whether anything was cut off, so that it cannot become a false tie.
CONVERT()(double x) {
    float cut = convert_float_rtz(x);
    return as_float(as_uint(cut) | (cut != x));
}
#endif
