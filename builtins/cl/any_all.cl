// For each GENTYPE: char short int long
// Whether the top bit is set in any element, or in all.
#include "gentype.h"

#define REDUCE(name, op)                                                                   \
    OVERLOAD int name(GENTYPE x) { return x < 0; }                                         \
    OVERLOAD int name(JOIN(GENTYPE, 2) x) { return (x.x op x.y) < 0; }                     \
    OVERLOAD int name(JOIN(GENTYPE, 3) x) { return (x.x op x.y op x.z) < 0; }              \
    OVERLOAD int name(JOIN(GENTYPE, 4) x) { return name(x.lo op x.hi); }                   \
    OVERLOAD int name(JOIN(GENTYPE, 8) x) { return name(x.lo op x.hi); }                   \
    OVERLOAD int name(JOIN(GENTYPE, 16) x) { return name(x.lo op x.hi); }
REDUCE(any, |)
REDUCE(all, &)
