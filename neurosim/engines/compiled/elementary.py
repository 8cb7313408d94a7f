"""Each operation of a formula, on vectors.

The C library takes one number at a time, so the functions that networks use most are written
out here. They are right to a unit or two in the last place.
"""

import math
import operator
import sys
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from neurosim.engines.compiled.code import Register, call_library, result_of
from neurosim.engines.compiled.vectors import Number, Vector, alike, from_scalars, intrinsic, where
from neurosim.formulas import operations as op
from neurosim.formulas.operations import Operation

ROUNDER = 1.5 * 2**52  # adding this leaves the nearest whole number in a float's lowest bits
LN2_HIGH, LN2_LOW = 0.6931471803691238, 1.9082149292705877e-10  # whole * LN2_HIGH is exact
ONE_BITS, HALF_ROOT_2_BITS = 0x3FF0000000000000, 0x3FE6A09E667F3BCD


def _polynomial(coefficients: Sequence[float], x: Vector) -> Vector:
    """In pairs (Estrin's scheme), so that few steps wait for each other."""
    terms: list[Number] = list(coefficients)
    while len(terms) > 1:
        pairs = [x * terms[k + 1] + terms[k] for k in range(0, len(terms) - 1, 2)]
        terms, x = [*pairs, *terms[2 * len(pairs) :]], x * x
    return alike(terms[0])[0]


def _exp_parts(x: Vector) -> tuple[Vector, Vector, Vector]:
    """(a, b, rest), such that e^x = a b (1 + rest).

    With x = n ln 2 + r, a b is 2^n, and the rest is the Taylor series of e^r - 1. The power comes
    in two halves, since near the ends of the range it is not a float itself.
    """
    x = where(x < -746.0, -746.0, x)
    x = where(x > 710.0, 710.0, x)
    rounded = x * (1 / math.log(2)) + ROUNDER
    n = rounded - ROUNDER
    r = x - n * LN2_HIGH - n * LN2_LOW
    both = rounded.bits("add", 2 * 1023).bits(
        "and", 0xFFF
    )  # the two exponents, as floats hold them
    half = both.bits("lshr", 1)
    a, b = half.bits("shl", 52), both.bits("sub", half).bits("shl", 52)
    return a, b, r * _polynomial([1 / math.factorial(k) for k in range(1, 14)], r)


def exp(x: Vector) -> Vector:
    a, b, rest = _exp_parts(x)
    return (a * rest + a) * b


def expm1(x: Vector) -> Vector:
    a, b, rest = _exp_parts(x)
    power = a * b
    return where(x > 700.0, (a * rest + a) * b, power * rest + (power - 1.0))


def tanh(x: Vector) -> Vector:
    a, b, rest = _exp_parts(-2.0 * abs(x))
    power = a * b
    less_one = power * rest + (power - 1.0)  # e^-2|x| - 1, without losing its digits near 0
    return intrinsic("copysign", less_one, x) / (2.0 + less_one)


def log(x: Vector) -> Vector:
    """With x = 2^n (1 + f), and s = f / (2 + f), ln(1 + f) is 2 (s + s^3 / 3 + s^5 / 5 ...)."""
    tiny = x < sys.float_info.min
    shifted = where(tiny, x * 2.0**54, x).bits("add", ONE_BITS - HALF_ROOT_2_BITS)
    exponent = shifted.bits("lshr", 52).bits("or", 0x4330000000000000) - 2.0**52
    n = exponent - where(tiny, 1023.0 + 54, 1023.0)
    f = shifted.bits("and", 2**52 - 1).bits("add", HALF_ROOT_2_BITS) - 1.0
    s = f / (2.0 + f)
    tail = s * s * _polynomial([2 / (2 * k + 1) for k in range(1, 11)], s * s)
    result = n * LN2_HIGH + (f - (s * (f - tail) - n * LN2_LOW))
    edge = where(x == 0.0, -math.inf, where(x < 0.0, math.nan, x))
    return where((x > 0.0) & (x < math.inf), result, edge)


def log1p(x: Vector) -> Vector:
    """The second term puts back what rounding 1 + x lost."""
    whole = 1.0 + x
    lost = where((x > -1.0) & (x < 2.0**53), (x - (whole - 1.0)) / whole, 0.0)
    return log(whole) + lost


def _from_the_library(name: str, *operands: Vector) -> Vector:
    def lane(vector: Vector, n: int) -> Register:
        return Register("double", result_of(f"extractelement {vector}, i32 {n}"))

    vectors = alike(*operands)
    lanes = [[lane(each, n) for each in vectors] for n in range(vectors[0].lanes)]
    return from_scalars([call_library(name, "double", *arguments) for arguments in lanes])


def power(base: Vector, exponent: Vector, known: float | None = None) -> Vector:
    """`known` is the exponent, if it is written in the formula."""
    if known is None or not (2 * known).is_integer() or abs(known) > 16:
        return _from_the_library("pow", base, exponent)
    if known < 0:
        return 1.0 / power(base, exponent, -known)
    if known in (0, 1):
        return base if known else alike(1.0, base)[0]
    if not known.is_integer():
        root = intrinsic("sqrt", base)
        return root if known == 0.5 else root * power(base, exponent, known - 0.5)
    half = power(base, exponent, float(known // 2))
    return half * half * base if known % 2 else half * half


def maximum(a: Vector, b: Vector) -> Vector:
    """As in NumPy, a NaN in either gives a NaN."""
    return where(a != a, a, where(a > b, a, b))


def chain(a: Vector, b: Vector) -> Vector:
    return where((a != 0.0) & (b != 0.0), a * b, 0.0)


ON_VECTORS: dict[Operation, Callable[..., Any]] = {
    op.ADD: operator.add,
    op.SUBTRACT: operator.sub,
    op.MULTIPLY: operator.mul,
    op.DIVIDE: operator.truediv,
    op.POWER: power,
    op.NEGATIVE: operator.neg,
    op.CHAIN: chain,
    op.EXP: exp,
    op.EXPM1: expm1,
    op.LOG: log,
    op.LOG1P: log1p,
    op.SQRT: partial(intrinsic, "sqrt"),
    op.TANH: tanh,
    op.SIN: partial(_from_the_library, "sin"),
    op.COS: partial(_from_the_library, "cos"),
    op.ARCTAN: partial(_from_the_library, "atan"),
    op.ERFC: partial(_from_the_library, "erfc"),
    op.ABSOLUTE: abs,
    op.SIGN: lambda x: where(x > 0.0, 1.0, where(x < 0.0, -1.0, x)),
    op.FLOOR: partial(intrinsic, "floor"),
    op.MAXIMUM: maximum,
    op.MINIMUM: lambda a, b: where(a != a, a, where(a < b, a, b)),
    op.WHERE: where,
    op.LESS: operator.lt,
    op.LESS_EQUAL: operator.le,
    op.EQUAL: operator.eq,
    op.AND: operator.and_,
    op.OR: operator.or_,
    op.NOT: operator.invert,
}

# For each sum or maximum across the outputs: where it starts, and how it takes in one more.
ACROSS: dict[Operation, tuple[float, Callable[[Vector, Vector], Vector]]] = {
    op.SUM: (0.0, operator.add),
    op.MAX: (-math.inf, maximum),
}

# Roughly how long an operation takes, in multiplications. Those not listed take one.
EFFORT = {
    **dict.fromkeys([op.DIVIDE, op.SQRT], 8),
    **dict.fromkeys([op.EXP, op.EXPM1, op.TANH, op.LOG, op.LOG1P], 30),
    **dict.fromkeys([op.SIN, op.COS, op.ARCTAN, op.ERFC, op.POWER], 400),
}
