// For each GENTYPE: float double
// Exponentials and hyperbolic functions.
#include "exp.h"

OVERLOAD real exp(real x) {
    x = limit_magnitude(x, EXP_LIMIT);
    Exponent n = nearest_exponent(x, M_LOG2E);
    return scale(exp_reduced(reduce_by_ln2(x, n)), n);
}

OVERLOAD real exp2(real x) {
    x = limit_magnitude(x, PICK(160, 1100));
    Exponent n = nearest_exponent(x, 1);
    real r = x - n.value;
    real tail = POLYNOMIAL(r,
        (0.6931472, 0.24022648, 0.055503324, 0.009618433, 0.0013398902, 0.00015354446),
        (0.6931471805599453, 0.2402265069591013, 0.05550410866482004, 0.009618129107594063, 0.0013333558146780909,
         0.00015403530457198405, 1.525273348947464e-05, 1.321543523095996e-06, 1.0178200301398757e-07,
         7.0737932686261995e-09, 4.4347561373355056e-10));
    return scale(mul_add(tail, r, 1), n);
}

OVERLOAD real exp10(real x) {
    x = limit_magnitude(x, PICK(50, 330));
    Exponent n = nearest_exponent(x, M_LN10 / M_LN2);
    // log10(2), in two parts.
    real r = mul_add(n.value, -PICK(0x1.344p-2, 0x1.34413509f8p-2), x);
    r = mul_add(n.value, -PICK(0x1.3509f8p-18, -0x1.80433b83b532ap-44), r);
    real tail = POLYNOMIAL(r,
        (2.3025851, 2.6509488, 2.0346498, 1.1712924, 0.5420287, 0.20633093),
        (2.302585092994046, 2.650949055239206, 2.0346785922934196, 1.17125514890806, 0.5393829292099487,
         0.20699584955690506, 0.06808936365972815, 0.019597618021796444, 0.005013985560199254,
         0.0011575926096712287, 0.00024107439673452788));
    return scale(mul_add(tail, r, 1), n);
}

// 1 / x, for a power of two.
HELPER real invert_power(real x) { return from_bits(2 * to_bits(1) - to_bits(x)); }

OVERLOAD real expm1(real x) {
    real limited = at_least(at_most(x, EXP_LIMIT), -40);
    Exponent n = nearest_exponent(limited, M_LOG2E);
    real lower = lower_factor(n), upper = upper_factor(n);
    real result = mul_add(expm1_reduced(reduce_by_ln2(limited, n)), lower, lower - invert_power(upper)) * upper;
    return COPYSIGN(result, x);
}

// (e^a + sign * e^-a) / 2 for a = |x|, from the sinh and cosh of the reduced argument, so that little cancels.
HELPER real hyperbolic(real x, real sign) {
    real a = at_most(ABS(x), EXP_LIMIT);
    Exponent n = nearest_exponent(a, M_LOG2E);
    real r = reduce_by_ln2(a, n), z = r * r;
    real cosh_tail = z * POLYNOMIAL(z,
        (0.5, 0.041666266, 0.0013946393),
        (0.5000000000000013, 0.041666666666512295, 0.001388888894782741, 2.4801489099410148e-05,
         2.763158379961323e-07));
    real sinh_r = mul_add(r * z, POLYNOMIAL(z,
        (0.16666667, 0.008333289, 0.00019905141),
        (0.16666666666666677, 0.008333333333321463, 0.00019841269886595615, 2.7557243700804747e-06,
         2.5109225433891203e-08)), r);

    // Where e^-a no longer counts, a factor is held back so that only the result can overflow.
    bool large = a > PICK(50, 100);
    real held = PICK(0x1p40, 0x1p70);
    real up = from_bits(to_bits(whole_power(n)) - (large ? to_bits(2 * held) - to_bits(1) : to_bits(2) - to_bits(1)));
    real down = sign * from_bits(to_bits(0.5) * 2 - to_bits(up));
    real result = mul_add(up - down, sinh_r, (up + down) * cosh_tail) + (up + down);
    return large ? result * held : result;
}

OVERLOAD real sinh(real x) { return COPYSIGN(hyperbolic(x, -1), x); }
OVERLOAD real cosh(real x) { return hyperbolic(x, 1); }

OVERLOAD real tanh(real x) {
    real twice = at_most(2 * ABS(x), 40);
    Exponent n = nearest_exponent(twice, M_LOG2E);
    real growth = mul_add(expm1_reduced(reduce_by_ln2(twice, n)), whole_power(n), whole_power(n) - 1);
    return COPYSIGN(growth / (growth + 2), x);
}
