// For each GENTYPE: char uchar short ushort int uint long ulong
// Conversions to an integer type. One that is stored without a rounding mode serves every mode that is not stored.
#include "gentype.h"

typedef GENTYPE T;
#define CONVERT(suffix) OVERLOAD T JOIN(JOIN(convert_, GENTYPE), suffix)

#define FROM_INTEGER(S)                                                    \
    CONVERT()(S x) { return x; }                                           \
    CONVERT(_sat)(S x) {                                                   \
        S low = MAX((long)LOWEST(S), (long)LOWEST(T));                     \
        S high = MIN((ulong)HIGHEST(S), (ulong)HIGHEST(T));                \
        return MIN(MAX(x, low), high);                                     \
    }
FROM_INTEGER(char) FROM_INTEGER(uchar) FROM_INTEGER(short) FROM_INTEGER(ushort)
FROM_INTEGER(int) FROM_INTEGER(uint) FROM_INTEGER(long) FROM_INTEGER(ulong)

// Truncates and saturates. Where the highest integer does not fit in the significand, `high` is the one past it.
#define SATURATE(F, digits)                              \
    OVERLOAD HELPER T saturate(F x) {                    \
        F low = (F)LOWEST(T), high = (F)HIGHEST(T);      \
        x = IS_SIGNED(T) && x != x ? 0 : x;              \
        x = x > low ? x : low;                           \
        if (BITS <= digits) return x < high ? x : high;  \
        return x < high ? (T)x : HIGHEST(T);             \
    }
SATURATE(float, FLT_MANT_DIG)
SATURATE(double, DBL_MANT_DIG)

#define ROUNDING(S, F, mode, round)                 \
    CONVERT(mode)(S x) { return round((F)x); }      \
    CONVERT(_sat##mode)(S x) { return saturate(round((F)x)); }
#define FROM_REAL(S, F) \
    ROUNDING(S, F, , ) ROUNDING(S, F, _rte, RINT) ROUNDING(S, F, _rtp, CEIL) ROUNDING(S, F, _rtn, FLOOR)
FROM_REAL(half, float)
FROM_REAL(float, float)
FROM_REAL(double, double)
