// For each GENTYPE: double
// The gamma function and its logarithm, computed in double for float too.
//
// Small arguments step to the nearest one around 1. Large ones use Stirling's series, reflected if they are negative.
#include "real.h"

#define STIRLING_FROM 10

// gamma(x) is factors / (1 + excess) from 1/2 up, and 1 / (factors * (1 + excess)) below that.
typedef struct {
    double factors, excess;
} Recurrence;

HELPER Recurrence recur(double x) {
    double factors = 1, nearest = x < 0.5 ? RINT(x) : FLOOR(x + 0.5), r = x - nearest;
    for (double k = nearest; k < 1; k++) factors *= k == nearest ? x : r + k;
    for (double k = 1; k < nearest; k++) factors *= r + k;
    return (Recurrence){factors, r * POLYNOMIAL_OF(r,
        0.5772156649015329, -0.655878071520253, -0.04200263503409645, 0.16653861138220674, -0.04219773455547755,
        -0.009621971524948697, 0.00721894324505694, -0.001165167639811363, -0.00021524165375895436,
        0.00012805070209332323, -2.013500103559225e-05, -1.2525102501662228e-06, 1.1336267152038068e-06,
        -2.006224342538536e-07, 4.808313684976746e-09)};
}

// gamma(a) / (a^(a - 1/2) * e^-a).
HELPER double stirling(double a) {
    return POLYNOMIAL_OF(1 / a,
        2.5066282746310007, 0.2088856895525637, 0.008703570403337699, -0.00672109102743519, -0.0005751723028655446,
        0.0019644420120925373, 0.00018963706355388748, -0.001636699492034127, 0.0007297826217611647);
}

HELPER bool is_pole(double x) { return x <= 0 && x == TRUNC(x); }

OVERLOAD double tgamma(double x) {
    double result;
    if (ABS(x) < STIRLING_FROM) {
        Recurrence steps = recur(x);
        result = x < 0.5 ? 1 / mul_add(steps.factors, steps.excess, steps.factors) : steps.factors / (1 + steps.excess);
        result = COPYSIGN(result, steps.factors);
    } else {
        // The power is applied in two halves, so that only the result can overflow.
        double a = at_most(ABS(x), 200), root = powr(a, a / 2 - 0.25), rest = root * exp(-a) * stirling(a);
        result = x > 0 ? rest * root : PI / (a * sinpi(x) * rest) / root;
    }
    return is_pole(x) && x != 0 ? NOT_A_NUMBER : result;
}

OVERLOAD double lgamma(double x) {
    double a = ABS(x);
    if (a < STIRLING_FROM) {
        Recurrence steps = recur(x);
        if (x < 0.5) return -log(ABS(steps.factors)) - log1p(steps.excess);
        // This form stays accurate around the zeros at 1 and 2.
        return log1p((steps.factors - 1 - steps.excess) / (1 + steps.excess));
    }
    double positive = mul_add(a - 0.5, log(a) - 1, log(stirling(a)) - 0.5);
    if (x > 0) return positive;
    return is_pole(x) ? INF : log(PI / ABS(a * sinpi(x))) - positive;
}

OVERLOAD double lgamma_r(double x, int *sign) {
    bool negative = x < 0 && FLOOR(x) / 2 != FLOOR(FLOOR(x) / 2);
    *sign = is_pole(x) ? 0 : negative ? -1 : 1;
    return lgamma(x);
}

OVERLOAD float tgamma(float x) { return tgamma((double)x); }
OVERLOAD float lgamma(float x) { return lgamma((double)x); }
OVERLOAD float lgamma_r(float x, int *sign) { return lgamma_r((double)x, sign); }
