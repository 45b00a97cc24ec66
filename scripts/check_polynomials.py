"""Checks the coefficients in builtins/cl/math against the functions that they stand for.

Each is rounded to its type, and the approximation is then evaluated with no rounding, over the range that reduction
leaves. The error is relative, in units of the type's epsilon. Rounding at run time comes on top, and the utests bound
the sum. A new polynomial fails the check until it has a row in FITS.
"""

import re
import struct
import sys
from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path
from typing import Any

from mpmath import mp

FOLDER = Path(__file__).resolve().parent.parent / "builtins/cl/math"
EPSILON = {"float": 2.0**-23, "double": 2.0**-52}
SAMPLES = 400
mp.prec = 160

# One of mpmath's numbers.
Real = Any
Function = Callable[[Real], Real]


@dataclass
class Fit:
    name: str
    exact: Function
    # What the source computes from the argument and from its next `polynomials` polynomials.
    approximate: Callable[..., Real]
    range: tuple[Real, Real]
    # The largest error allowed, for each type that has coefficients.
    bounds: dict[str, float]
    polynomials: int = 1
    # The range for float, where it differs.
    float_range: tuple[Real, Real] | None = None


def both(for_float: float, for_double: float) -> dict[str, float]:
    return {"float": for_float, "double": for_double}


def around_zero(limit: Real) -> tuple[Real, Real]:
    return -limit, limit


def odd(x: Real, p: Function) -> Real:
    return x + x**3 * p(x * x)


def even(x: Real, p: Function) -> Real:
    return 1 + x * x * p(x * x)


def one_plus(x: Real, p: Function) -> Real:
    return 1 + x * p(x)


def log_of_ratio(w: Real) -> Real:
    return 2 * mp.atanh(w / 2)


HALF_LN2 = around_zero(mp.ln2 / 2)
QUARTER_PI = around_zero(mp.pi / 4)
# The range of f, where 1 + f is a logarithm's reduced argument, and that of 2f / (2 + f).
LOG_F = (mp.sqrt(0.5) - 1, mp.sqrt(2) - 1)
LOG_W = around_zero(6 - 4 * mp.sqrt(2))

# For each file, in the order of its source.
FITS = {
    "erf.cl": [
        Fit("erf", mp.erf, lambda x, p, q: x * p(x * x) / q(x * x), (0, 5.93), both(0.5, 0.45), 2, (0, 3.92)),
        Fit("erfc", mp.erfc, lambda x, p, q: mp.exp(-x * x) * p(x) / q(x), (0, 27.3), both(0.45, 0.55), 2, (0, 10.1)),
    ],
    "exp.cl": [
        Fit("exp2", lambda x: 2**x, one_plus, around_zero(0.5), both(0.15, 0.15)),
        Fit("exp10", lambda x: 10**x, one_plus, around_zero(mp.log10(2) / 2), both(0.1, 0.16)),
        Fit("cosh", mp.cosh, even, HALF_LN2, both(0.01, 0.03)),
        Fit("sinh", mp.sinh, odd, HALF_LN2, both(0.005, 0.002)),
    ],
    "exp.h": [Fit("expm1", mp.expm1, lambda x, p: x + x * x * p(x), HALF_LN2, both(0.16, 0.15))],
    "gamma.cl": [
        Fit("1 / gamma(1 + x)", lambda x: mp.rgamma(1 + x), one_plus, around_zero(0.5), {"double": 0.1}),
        Fit(
            "Stirling's series",
            lambda x: mp.gamma(1 / x) * x ** (1 / x - 0.5) * mp.exp(1 / x),
            lambda x, p: p(x),
            (0, 0.1),
            {"double": 0.35},
        ),
    ],
    "inverse_trig.cl": [
        Fit("atan", mp.atan, odd, (0, 1), both(0.35, 0.18)),
        Fit("asin", mp.asin, odd, (0, 0.5), both(0.05, 0.08)),
    ],
    "log.cl": [
        Fit("log", log_of_ratio, lambda w, p: w + (w / 2) ** 3 * p(w * w / 4), LOG_W, {"double": 0.01}),
        Fit("log", mp.log1p, lambda f, p: f + f * f * p(f), LOG_F, {"float": 0.33}),
    ],
    "native.cl": [
        Fit("native_exp2", lambda x: 2**x, one_plus, around_zero(0.5), {"float": 1.0}),
        Fit("native_sin", mp.sin, odd, around_zero(mp.pi / 2), {"float": 0.18}),
    ],
    "pow.cl": [
        Fit("pow's log", log_of_ratio, lambda w, p: w + w**3 / 12 + w**5 * p(w * w), LOG_W, {"double": 0.0001}),
        Fit("pow's log", log_of_ratio, odd, LOG_W, {"float": 0.008}),
    ],
    # The series is that of both types. For double, this is the second step, after one that leaves h below 2^-13.
    "root.cl": [
        Fit("inverse cube root", lambda h: 1 / mp.cbrt(1 - h), one_plus, around_zero(2**-13), {"double": 0.16})
    ],
    "trig.cl": [
        Fit("sin", mp.sin, odd, QUARTER_PI, both(0.07, 0.035)),
        Fit("cos", mp.cos, even, QUARTER_PI, both(0.03, 0.012)),
    ],
}


def read_polynomials(path: Path) -> list[dict[str, str]]:
    """The text of each polynomial's coefficients, by type."""
    pattern = r"\bPOLYNOMIAL\([^,]*,\s*\(([^()]*)\),\s*\(([^()]*)\)\)|\bPOLYNOMIAL_OF\([^,]*,([^()]*)\)"
    text = re.sub(r"^#define POLYNOMIAL.*", "", path.read_text(), flags=re.MULTILINE)
    found = [{"float": one or any_type, "double": two or any_type} for one, two, any_type in re.findall(pattern, text)]
    if len(found) != len(re.findall(r"\bPOLYNOMIAL(?:_OF)?\(", text)):
        sys.exit(f"{path.name}: a polynomial's coefficients are not plain numbers")
    return found


def polynomial(text: str, type_name: str) -> Function:
    def coefficient(term: str) -> float:
        above, _, below = term.partition("/")
        value = float(Fraction(above) / Fraction(below or 1))
        return float(struct.unpack("f", struct.pack("f", value))[0]) if type_name == "float" else value

    coefficients = [coefficient(term) for term in text.split(",")]
    return lambda x: mp.fsum(value * x**power for power, value in enumerate(coefficients))


def largest_error(fit: Fit, type_name: str, polynomials: list[Function]) -> float:
    """Samples at Chebyshev's nodes, which crowd towards the ends as the error's extremes do."""
    low, high = map(mp.mpf, fit.float_range if fit.float_range and type_name == "float" else fit.range)
    nodes = (low + (high - low) * (1 + mp.cospi(mp.mpf(k + 0.5) / SAMPLES)) / 2 for k in range(SAMPLES))
    return float(max(abs(fit.approximate(x, *polynomials) / fit.exact(x) - 1) for x in nodes)) / EPSILON[type_name]


def check_file(path: Path) -> bool:
    fits, texts, is_good = FITS.get(path.name, []), read_polynomials(path), True
    if len(texts) != sum(fit.polynomials for fit in fits):
        sys.exit(f"{path.name}: its {len(texts)} polynomials are not those that FITS lists")
    for fit in fits:
        own, texts = texts[: fit.polynomials], texts[fit.polynomials :]
        for type_name, bound in fit.bounds.items():
            error = largest_error(fit, type_name, [polynomial(text[type_name], type_name) for text in own])
            verdict = "" if error <= bound else f", over the bound of {bound}"
            print(f"{path.name:16} {fit.name:18} {type_name:7} {error:.3g}{verdict}")
            is_good &= error <= bound
    return is_good


if __name__ == "__main__":
    verdicts = [check_file(path) for path in sorted(FOLDER.iterdir())]
    sys.exit(0 if all(verdicts) else 1)
