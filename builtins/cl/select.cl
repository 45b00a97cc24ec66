// For each GENTYPE: char uchar short ushort int uint long ulong half float double
// select and bitselect. A scalar condition is true if it is not zero, and a vector's element if its top bit is set.
#include "gentype.h"

#define SELECT(Condition)                                                              \
    OVERLOAD GENTYPE select(GENTYPE a, GENTYPE b, Condition c) { return c ? b : a; }   \
    OVERLOAD GENTYPE __lane_select(GENTYPE a, GENTYPE b, Condition c) { return (SIGNED)c < 0 ? b : a; }
SELECT(SIGNED)
SELECT(UNSIGNED)

OVERLOAD GENTYPE bitselect(GENTYPE a, GENTYPE b, GENTYPE c) {
    UNSIGNED mask = __builtin_astype(c, UNSIGNED);
    UNSIGNED bits = (__builtin_astype(a, UNSIGNED) & ~mask) | (__builtin_astype(b, UNSIGNED) & mask);
    return __builtin_astype(bits, GENTYPE);
}
