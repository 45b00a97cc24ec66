// The types and operations of sub-group and work-group collectives.
#pragma once
#include "gen.h"

// X(type, OpenCL C's name for the operation, Gen IR's name, identity)
#define OPERATIONS(X, T, kind, lowest, highest) \
    X(T, add, add, 0) X(T, min, kind##min, highest) X(T, max, kind##max, lowest)
#define NARROW_OPERATIONS(X)                    \
    OPERATIONS(X, char, s, CHAR_MIN, CHAR_MAX)  \
    OPERATIONS(X, uchar, u, 0, UCHAR_MAX)       \
    OPERATIONS(X, short, s, SHRT_MIN, SHRT_MAX) \
    OPERATIONS(X, ushort, u, 0, USHRT_MAX)
#define WIDE_OPERATIONS(X)                       \
    OPERATIONS(X, int, s, INT_MIN, INT_MAX)      \
    OPERATIONS(X, uint, u, 0, UINT_MAX)          \
    OPERATIONS(X, long, s, LONG_MIN, LONG_MAX)   \
    OPERATIONS(X, ulong, u, 0, ULONG_MAX)        \
    OPERATIONS(X, half, f, -INFINITY, INFINITY)  \
    OPERATIONS(X, float, f, -INFINITY, INFINITY) \
    OPERATIONS(X, double, f, -INFINITY, INFINITY)

// Each operation on two values, by Gen IR's name. The factor of 1 makes integers unsigned, so that they wrap.
#define APPLY_add(a, b) (1UL * (a) + (b))
#define APPLY_mul(a, b) (1UL * (a) * (b))
#define APPLY_and(a, b) ((a) & (b))
#define APPLY_or(a, b) ((a) | (b))
#define APPLY_xor(a, b) ((a) ^ (b))
#define APPLY_smin MIN
#define APPLY_umin MIN
#define APPLY_fmin __builtin_elementwise_minnum
#define APPLY_smax MAX
#define APPLY_umax MAX
#define APPLY_fmax __builtin_elementwise_maxnum

#define NARROW_TYPES(X) X(char) X(uchar) X(short) X(ushort)
#define WIDE_TYPES(X) X(int) X(uint) X(long) X(ulong) X(half) X(float) X(double)

// The value in the lane below, and `first` in lane 0.
#define FROM_LANE_BELOW(T, value, first)                  \
    ({                                                    \
        T below = __gen_shuffle(value, __gen_lane() - 1); \
        __gen_lane() == 0 ? (T)(first) : below;           \
    })
