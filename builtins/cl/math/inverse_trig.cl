// For each GENTYPE: float double
// Inverse sines, cosines and tangents. `half_turn` is the unit of the result: pi, or 1 for the functions ending in pi.
#include "real.h"

HELPER real in_unit(real radians, real half_turn) { return half_turn == 1 ? radians * (real)M_1_PI : radians; }

// A quarter turn less `angle`. As a float, pi / 2 is over a third of an ulp too large, so that is taken off too.
HELPER real complement(real angle, real half_turn) {
    real excess = PICK(0x1.777a5cp-25, -0x1.1a62633145c07p-54);
    return half_turn / 2 - (half_turn == 1 ? angle : angle + excess);
}

// For t from 0 to 1.
HELPER real atan_reduced(real t, real half_turn) {
    real z = t * t;
    real tail = POLYNOMIAL(z,
        (-0.33333153, 0.19993791, -0.14211199, 0.10666548, -0.07553306, 0.043223917, -0.016374841, 0.002922303),
        (-0.3333333333333186, 0.19999999999755133, -0.14285714271340072, 0.11111110678871837, -0.09090901237141602,
         0.07692212947162266, -0.06665860474865043, 0.05877308321591255, -0.05239235036399212, 0.0467395534360025,
         -0.040926506559077466, 0.03406801899160952, -0.025827065000450275, 0.01697829973129077,
         -0.009184753626413078, 0.0038560787053470973, -0.0011641096655624255, 0.0002230308669893821,
         -2.025942531476051e-05));
    return in_unit(mul_add(t * z, tail, t), half_turn);
}

HELPER real arc_tangent(real x, real half_turn) {
    real a = ABS(x), angle = atan_reduced(at_most(1 / a, a), half_turn);
    return COPYSIGN(a > 1 ? complement(angle, half_turn) : angle, x);
}

HELPER real arc_tangent2(real y, real x, real half_turn) {
    real rise = ABS(y), run = ABS(x);
    bool steep = rise > run;
    real angle = atan_reduced((steep ? run : rise) / (steep ? rise : run), half_turn);
    // The quotient of two zeros or two infinities is NaN.
    real diagonal = run == 0 ? 0 : half_turn / 4;
    angle = rise == run ? diagonal : angle;
    angle = steep ? complement(angle, half_turn) : angle;
    return COPYSIGN(has_sign(x) ? half_turn - angle : angle, y);
}

// asin(a) for a up to 1/2, and above that acos(a) / 2, which is asin(sqrt((1 - a) / 2)).
HELPER real asin_reduced(real a, real half_turn) {
    real z = a > (real)0.5 ? mul_add(a, -0.5, 0.5) : a * a, root = SQRT(z), s = a > (real)0.5 ? root : a;
    real tail = POLYNOMIAL(z,
        (0.16666754, 0.074952506, 0.04547609, 0.024152033, 0.04221189),
        (0.1666666666666539, 0.07500000000341651, 0.04464285682456886, 0.030381959288524045, 0.02237175450949828,
         0.017359756706085513, 0.013884736644873302, 0.012172396773110099, 0.006514568420739045,
         0.019564008946394835, -0.016278954634650424, 0.03194887700967234));
    return in_unit(mul_add(s * z, tail, s), half_turn);
}

HELPER real arc_sine(real x, real half_turn) {
    real a = ABS(x), angle = asin_reduced(a, half_turn);
    return COPYSIGN(a > (real)0.5 ? mul_add(angle, -2, half_turn / 2) : angle, x);
}

HELPER real arc_cosine(real x, real half_turn) {
    real a = ABS(x), angle = COPYSIGN(asin_reduced(a, half_turn), x);
    return a > (real)0.5 ? mul_add(angle, 2, x < 0 ? half_turn : 0) : complement(angle, half_turn);
}

OVERLOAD real atan(real x) { return arc_tangent(x, PI); }
OVERLOAD real atanpi(real x) { return arc_tangent(x, 1); }
OVERLOAD real atan2(real y, real x) { return arc_tangent2(y, x, PI); }
OVERLOAD real atan2pi(real y, real x) { return arc_tangent2(y, x, 1); }
OVERLOAD real asin(real x) { return arc_sine(x, PI); }
OVERLOAD real asinpi(real x) { return arc_sine(x, 1); }
OVERLOAD real acos(real x) { return arc_cosine(x, PI); }
OVERLOAD real acospi(real x) { return arc_cosine(x, 1); }
