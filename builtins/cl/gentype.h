// Describes `GENTYPE`, in a file that opens with `// For each GENTYPE: ...` and so is compiled for each type listed.
#pragma once
#include "gen.h"

#define JOIN_TOKENS(a, b) a##b
#define JOIN(a, b) JOIN_TOKENS(a, b)

#define BITS_char 8
#define BITS_uchar 8
#define BITS_short 16
#define BITS_ushort 16
#define BITS_half 16
#define BITS_int 32
#define BITS_uint 32
#define BITS_float 32
#define BITS_long 64
#define BITS_ulong 64
#define BITS_double 64
#define BITS JOIN(BITS_, GENTYPE)

#define SIGNED_8 char
#define SIGNED_16 short
#define SIGNED_32 int
#define SIGNED_64 long
// The integer types of the same width.
#define SIGNED JOIN(SIGNED_, BITS)
#define UNSIGNED JOIN(u, SIGNED)

#define IS_SIGNED(T) ((T)-1 < 0)
#define HIGHEST(T) ((T)(ULONG_MAX >> (64 - 8 * sizeof(T) + IS_SIGNED(T))))
#define LOWEST(T) ((T)~HIGHEST(T))
