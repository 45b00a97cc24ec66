// For each GENTYPE: half float double
// Tests on floating-point numbers. True is 1 for a scalar, and all ones for an element of a vector.
#include "math/real.h"

#define TEST(name, parameters, condition)                \
    OVERLOAD int name parameters { return (condition); } \
    OVERLOAD SIGNED __lane_##name parameters { return (condition) ? -1 : 0; }

TEST(isequal, (real x, real y), x == y)
TEST(isnotequal, (real x, real y), x != y)
TEST(isgreater, (real x, real y), x > y)
TEST(isgreaterequal, (real x, real y), x >= y)
TEST(isless, (real x, real y), x < y)
TEST(islessequal, (real x, real y), x <= y)
TEST(islessgreater, (real x, real y), __builtin_islessgreater(x, y))
TEST(isordered, (real x, real y), !__builtin_isunordered(x, y))
TEST(isunordered, (real x, real y), __builtin_isunordered(x, y))
TEST(isfinite, (real x), ABS(x) < INF)
TEST(isinf, (real x), ABS(x) == INF)
TEST(isnan, (real x), x != x)
TEST(isnormal, (real x), (UNSIGNED)(to_bits(ABS(x)) - FRACTION_MASK - 1) < to_bits(INF) - FRACTION_MASK - 1)
TEST(signbit, (real x), has_sign(x))
