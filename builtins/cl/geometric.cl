// For each GENTYPE: float double
// The geometric functions. Those for half are computed in float, where their squares cannot leave the range.
#include "math/norm.h"

typedef JOIN(GENTYPE, 2) real2;
typedef JOIN(GENTYPE, 3) real3;
typedef JOIN(GENTYPE, 4) real4;

OVERLOAD real dot(real a, real b) { return a * b; }
OVERLOAD real dot(real2 a, real2 b) { return mul_add(a.y, b.y, a.x * b.x); }
OVERLOAD real dot(real3 a, real3 b) { return mul_add(a.z, b.z, dot(a.xy, b.xy)); }
OVERLOAD real dot(real4 a, real4 b) { return mul_add(a.w, b.w, dot(a.xyz, b.xyz)); }

// Fusing one of the products would keep the cross product of parallel vectors from being zero.
OVERLOAD real3 cross(real3 a, real3 b) { return a.yzx * b.zxy - a.zxy * b.yzx; }
OVERLOAD real4 cross(real4 a, real4 b) { return (real4)(cross(a.xyz, b.xyz), 0); }

OVERLOAD real length(real p) { return ABS(p); }
OVERLOAD real distance(real a, real b) { return ABS(a - b); }
OVERLOAD real normalize(real p) { return ABS(p) > 0 ? COPYSIGN((real)1, p) : p; }

#define NORMS(V)                                                                             \
    OVERLOAD real length(V p) {                                                              \
        real squares = dot(p, p), result = SQRT(squares);                                    \
        if (RARE(!is_safe_sum(squares))) {                                                   \
            p *= rescale(squares);                                                           \
            result = SQRT(dot(p, p)) * unscale(squares);                                     \
        }                                                                                    \
        return result;                                                                       \
    }                                                                                        \
    OVERLOAD real distance(V a, V b) { return length(a - b); }                               \
    OVERLOAD V normalize(V p) {                                                              \
        real squares = dot(p, p);                                                            \
        V result = p * inverse_root(squares);                                                \
        if (RARE(!is_safe_sum(squares))) {                                                   \
            /* Infinite elements become equal ones, beside which the others are zero. */    \
            real factor = rescale(squares);                                                  \
            V scaled = p * factor, unit = ABS(p) == INF ? COPYSIGN((V)ENLARGE, p) : 0 * p;   \
            p = dot(scaled, scaled) == INF ? unit : p;                                       \
            scaled = p * factor;                                                             \
            real inverse = inverse_root(at_least(dot(scaled, scaled), SMALLEST_NORMAL));     \
            /* Shrinking comes last, so that small elements keep their bits. */              \
            result = p * at_least(factor, 1) * inverse * at_most(factor, 1);                 \
        }                                                                                    \
        return result;                                                                       \
    }
NORMS(real2) NORMS(real3) NORMS(real4)

#if BITS == 32
#define FAST_AND_HALF(n)                                                                               \
    OVERLOAD float fast_length(float##n p) { return SQRT(dot(p, p)); }                                 \
    OVERLOAD float fast_distance(float##n a, float##n b) { return fast_length(a - b); }                \
    OVERLOAD float##n fast_normalize(float##n p) {                                                     \
        float squares = dot(p, p);                                                                     \
        return p * inverse_root(squares < FLT_MIN ? 1 : squares);                                      \
    }                                                                                                  \
    OVERLOAD half dot(half##n a, half##n b) { return dot(convert_float##n(a), convert_float##n(b)); }  \
    OVERLOAD half length(half##n p) { return fast_length(convert_float##n(p)); }                       \
    OVERLOAD half distance(half##n a, half##n b) {                                                     \
        return fast_distance(convert_float##n(a), convert_float##n(b));                                \
    }                                                                                                  \
    OVERLOAD half##n normalize(half##n p) { return convert_half##n(normalize(convert_float##n(p))); }
FAST_AND_HALF() FAST_AND_HALF(2) FAST_AND_HALF(3) FAST_AND_HALF(4)

OVERLOAD half3 cross(half3 a, half3 b) { return convert_half3(cross(convert_float3(a), convert_float3(b))); }
OVERLOAD half4 cross(half4 a, half4 b) { return (half4)(cross(a.xyz, b.xyz), 0); }
#endif
