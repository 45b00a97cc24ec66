// Dot products of four bytes, as vectors or packed into a word.
#include "gen.h"

#define SIGNED_BY_UNSIGNED(a, b) __gen_dot_mixed(b, a)

#define DOT(A, B, signs, T, multiply)                                                 \
    OVERLOAD T dot_4x8packed_##signs##_##T(uint a, uint b) { return multiply(a, b); } \
    OVERLOAD T dot_acc_sat_4x8packed_##signs##_##T(uint a, uint b, T sum) {           \
        return __builtin_elementwise_add_sat((T)multiply(a, b), sum);                 \
    }                                                                                 \
    OVERLOAD T dot(A a, B b) { return multiply(as_uint(a), as_uint(b)); }             \
    OVERLOAD T dot_acc_sat(A a, B b, T sum) {                                         \
        return dot_acc_sat_4x8packed_##signs##_##T(as_uint(a), as_uint(b), sum);      \
    }
DOT(uchar4, uchar4, uu, uint, __gen_dot_unsigned)
DOT(char4, char4, ss, int, __gen_dot_signed)
DOT(uchar4, char4, us, int, __gen_dot_mixed)
DOT(char4, uchar4, su, int, SIGNED_BY_UNSIGNED)
