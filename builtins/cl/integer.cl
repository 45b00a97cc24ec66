// For each GENTYPE: char uchar short ushort int uint long ulong
// The integer functions. Arithmetic that may wrap is done unsigned.
#include "gentype.h"

typedef GENTYPE T;

OVERLOAD T min(T x, T y) { return MIN(x, y); }
OVERLOAD T max(T x, T y) { return MAX(x, y); }
OVERLOAD T clamp(T x, T low, T high) { return MIN(MAX(x, low), high); }
OVERLOAD UNSIGNED abs_diff(T x, T y) { return (UNSIGNED)MAX(x, y) - (UNSIGNED)MIN(x, y); }
OVERLOAD UNSIGNED abs(T x) { return x < 0 ? -(UNSIGNED)x : (UNSIGNED)x; }
OVERLOAD T add_sat(T x, T y) { return __builtin_elementwise_add_sat(x, y); }
OVERLOAD T sub_sat(T x, T y) { return __builtin_elementwise_sub_sat(x, y); }
OVERLOAD T hadd(T x, T y) { return (x & y) + ((x ^ y) >> 1); }
OVERLOAD T rhadd(T x, T y) { return (x | y) - ((x ^ y) >> 1); }
OVERLOAD T clz(T x) { return __builtin_clzg((UNSIGNED)x, BITS); }
OVERLOAD T ctz(T x) { return __builtin_ctzg((UNSIGNED)x, BITS); }
OVERLOAD T popcount(T x) { return __builtin_popcountg((UNSIGNED)x); }
OVERLOAD T rotate(T x, T count) { return JOIN(__builtin_rotateleft, BITS)(x, count); }
OVERLOAD T bit_reverse(T x) { return JOIN(__builtin_bitreverse, BITS)(x); }

// A field may be as wide as its type, or empty and at the type's end, where shifts would count modulo the width.
HELPER UNSIGNED low_bits(uint count) { return count < BITS ? ((UNSIGNED)1 << count) - 1 : ~(UNSIGNED)0; }

OVERLOAD T bitfield_insert(T base, T field, uint offset, uint count) {
    UNSIGNED mask = low_bits(count) << offset;
    return (base & ~mask) | ((UNSIGNED)field << offset & mask);
}
OVERLOAD UNSIGNED bitfield_extract_unsigned(T x, uint offset, uint count) {
    return (UNSIGNED)x >> offset & low_bits(count);
}
OVERLOAD SIGNED bitfield_extract_signed(T x, uint offset, uint count) {
    return count ? (SIGNED)((UNSIGNED)x << (BITS - offset - count)) >> (BITS - count) : 0;
}

#if BITS < 64
#define WIDER_char short
#define WIDER_uchar ushort
#define WIDER_short int
#define WIDER_ushort uint
#define WIDER_int long
#define WIDER_uint ulong
typedef JOIN(WIDER_, GENTYPE) Wide;

OVERLOAD Wide upsample(T high, UNSIGNED low) { return (Wide)high << BITS | low; }
OVERLOAD T mul_hi(T x, T y) { return (Wide)((ulong)x * (ulong)y) >> BITS; }

OVERLOAD T mad_sat(T x, T y, T z) {
    Wide exact = (ulong)x * (ulong)y + (ulong)z;
    return MIN(MAX(exact, (Wide)LOWEST(T)), (Wide)HIGHEST(T));
}
#else
OVERLOAD T mul_hi(T x, T y) { return IS_SIGNED(T) ? (T)__gen_smul_hi(x, y) : (T)__gen_umul_hi(x, y); }

// The high word of a two-word number that fits in the low one.
HELPER T extension(T low) { return low < 0 ? -1 : 0; }

OVERLOAD T mad_sat(T x, T y, T z) {
    ulong low = (ulong)x * (ulong)y + (ulong)z;
    T high = mul_hi(x, y) + extension(z) + (low < (ulong)z);
    return high == extension(low) ? low : high < 0 ? LOWEST(T) : HIGHEST(T);
}
#endif

OVERLOAD T mad_hi(T x, T y, T z) { return (UNSIGNED)mul_hi(x, y) + (UNSIGNED)z; }

#if BITS == 32
OVERLOAD T mul24(T x, T y) { return (uint)x * (uint)y; }
OVERLOAD T mad24(T x, T y, T z) { return (uint)x * (uint)y + (uint)z; }
#endif
