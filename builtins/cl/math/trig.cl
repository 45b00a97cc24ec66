// For each GENTYPE: float double
// Sines, cosines and tangents. Each reduces |x| to a number of quarter turns and a rest of at most pi / 4.
#include "real.h"

typedef struct {
    real rest;
    // Only the two lowest bits count.
    UNSIGNED quarters;
} Angle;

#define HALF_PI_1 PICK(0x1.921fb6p+0, 0x1.921fb54442d18p+0)
#define HALF_PI_2 PICK(-0x1.777a5cp-25, 0x1.1a62633145c07p-54)
#define HALF_PI_3 PICK(-0x1.ee59dap-50, -0x1.f1976b7ed8fbcp-110)

// Whether `a` is too large for `reduce`. Infinity is.
HELPER bool is_huge(real a) { return a > by_fma(PICK(0x1p17, 0x1p38), PICK(0x1p17, 0x1p20)); }

HELPER Angle reduce(real a) {
    real sum = mul_add(a, M_2_PI, ROUNDER), n = sum - ROUNDER;
    real fused = FMA(n, -HALF_PI_3, FMA(n, -HALF_PI_2, FMA(n, -HALF_PI_1, a)));
    // Parts of 32 bits, whose products with n are exact in a double.
    double rest = a - n * 0x1.921fb544p+0 - n * 0x1.0b4611a6p-34;
    if (BITS == 64) rest = rest - n * 0x1.3198a2ep-69 - n * 0x1.b839a252049c1p-104;
    return (Angle){by_fma(fused, rest), to_bits(sum)};
}

// The digits of 2 / pi in base 2^24.
static constant float TWO_OVER_PI[] = {
    0xa2f983, 0x6e4e44, 0x1529fc, 0x2757d1, 0xf534dd, 0xc0db62, 0x95993c, 0x439041, 0xfe5163, 0xabdebb, 0xc561b7,
    0x246e3a, 0x424dd2, 0xe00649, 0x2eea09, 0xd1921c, 0xfe1deb, 0x1cb129, 0xa73ee8, 0x8235f5, 0x2ebb44, 0x84e99c,
    0x7026b4, 0x5f7e41, 0x3991d6, 0x398353, 0x39f49c, 0x845f8b, 0xbdf928, 0x3b1ff8, 0x97ffde, 0x05980f, 0xef2f11,
    0x8b5a0a, 0x6d1f6d, 0x367ecf, 0x27cb09, 0xb74f46, 0x3f669e, 0x5fea2d, 0x7527ba, 0xc7ebe5, 0xf17b3d, 0x0739f7,
    0x8a5292, 0xea6bfb, 0x5fb11f, 0x8d5d08, 0x560330,
};

// A number of quarter turns: `whole + high + low`.
typedef struct {
    double whole, high, low;
} Turns;

// Adds an exact product, modulo 4.
HELPER Turns add_turns(Turns turns, double term) {
    term -= 4 * RINT(term / 4);
    double sum = turns.high + term, added = sum - turns.high, whole = RINT(sum);
    double error = (turns.high - (sum - added)) + (term - added);
    return (Turns){turns.whole + whole, sum - whole, turns.low + error};
}

// Payne and Hanek's reduction: multiplies by as many digits of 2 / pi as matter. It is a loop to keep the code short.
HELPER Angle reduce_huge(real a) {
    // Earlier digits would add only whole turns.
    int first = BITS == 64 ? MAX((int)(as_ulong((double)a) >> 52) - 1023 - 54, 0) / 24 : 0;
    double x = a * as_double((ulong)(1023 - 24 * first) << 52);
    Turns turns = {0, 0, 0};
#pragma nounroll
    for (int digit = 0; digit < 9; digit++) {
        x *= 0x1p-24;
        double upper = BITS == 64 ? as_double(as_ulong(x) >> 27 << 27) : x, factor = TWO_OVER_PI[first + digit];
        turns = add_turns(turns, upper * factor);
        if (BITS == 64) turns = add_turns(turns, (x - upper) * factor);
    }
    real rest = turns.high * M_PI_2;
#if BITS == 64
    rest = mul_add(turns.high, HALF_PI_1, mul_add(turns.high, HALF_PI_2, turns.low * HALF_PI_1));
#endif
    return (Angle){rest, to_bits((real)turns.whole + ROUNDER)};
}

// For an angle of pi * a.
HELPER Angle reduce_half_turns(real a) {
    a -= 2 * TRUNC(a / 2);
    real sum = mul_add(a, 2, ROUNDER), rest = mul_add(sum - ROUNDER, -0.5, a);
    return (Angle){mul_add(rest, 2 * HALF_PI_1, rest * (2 * HALF_PI_2)), to_bits(sum)};
}

HELPER real sin_reduced(real r) {
    real z = r * r;
    return mul_add(r * z, POLYNOMIAL(z,
        (-0.16666654, 0.00833213, -0.00019510515),
        (-0.16666666666666632, 0.008333333333322408, -0.00019841269829801639, 2.7557313689061444e-06,
         -2.505075756919254e-08, 1.5896758997123618e-10)), r);
}

HELPER real cos_reduced(real r) {
    real z = r * r;
    return mul_add(z, POLYNOMIAL(z,
        (-0.5, 0.04166662, -0.0013886674, 2.4381816e-05),
        (-0.5, 0.04166666666666649, -0.001388888888886388, 2.4801587284990934e-05, -2.755731333364679e-07,
         2.087560783238164e-09, -1.1354476068145807e-11)), 1);
}

// The sine of the angle, after some more quarter turns.
HELPER real sine(Angle angle, UNSIGNED more) {
    UNSIGNED quarters = angle.quarters + more;
    real even = sin_reduced(angle.rest), odd = cos_reduced(angle.rest);
    return flip_sign(quarters & 1 ? odd : even, quarters << (BITS - 2));
}

HELPER real tangent(Angle angle) {
    real s = sin_reduced(angle.rest), c = cos_reduced(angle.rest);
    return (angle.quarters & 1 ? -c : s) / (angle.quarters & 1 ? s : c);
}

// These stay calls, so that a kernel holds one copy of the reduction.
OVERLOAD __attribute__((noinline, const)) real __cruller_huge_sine(real a, int more) {
    return sine(reduce_huge(a), more);
}

OVERLOAD __attribute__((noinline, const)) real __cruller_huge_tangent(real a) { return tangent(reduce_huge(a)); }

HELPER real sine_of_any(real a, int more) {
    real result = sine(reduce(a), more);
    if (RARE(is_huge(a))) result = __cruller_huge_sine(a, more);
    return result;
}

OVERLOAD real sin(real x) { return flip_sign(sine_of_any(ABS(x), 0), to_bits(x)); }
OVERLOAD real cos(real x) { return sine_of_any(ABS(x), 1); }

OVERLOAD real sincos(real x, real *cosine) {
    real a = ABS(x);
    Angle angle = reduce(a);
    real s = sine(angle, 0), c = sine(angle, 1);
    if (RARE(is_huge(a))) s = __cruller_huge_sine(a, 0), c = __cruller_huge_sine(a, 1);
    *cosine = c;
    return flip_sign(s, to_bits(x));
}

OVERLOAD real tan(real x) {
    real a = ABS(x), result = tangent(reduce(a));
    if (RARE(is_huge(a))) result = __cruller_huge_tangent(a);
    return flip_sign(result, to_bits(x));
}

// Adding zero makes a zero positive, which gives these three the signs that are specified.
HELPER real sine_of_half_turns(real x, int more) { return sine(reduce_half_turns(ABS(x)), more) + 0; }

OVERLOAD real sinpi(real x) { return flip_sign(sine_of_half_turns(x, 0), to_bits(x)); }
OVERLOAD real cospi(real x) { return sine_of_half_turns(x, 1); }
OVERLOAD real tanpi(real x) { return sinpi(x) / cospi(x); }
