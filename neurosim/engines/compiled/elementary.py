"""Each operation of a formula, on vectors.

The C library takes one number at a time, so the functions that networks use most are written
out here. They are right to a few units in the last place.
"""

import math
import operator
import sys
from collections.abc import Callable, Sequence
from functools import partial

from neurosim.engines.compiled.code import Register, Variable, call_library, loop, result_of, when
from neurosim.engines.compiled.vectors import (
    Number,
    Vector,
    alike,
    any_lane,
    constant,
    intrinsic,
    where,
)
from neurosim.formulas import operations as op
from neurosim.formulas.operations import Operation, Value

# A float's bits are its sign, its exponent plus a bias, and then its fraction.
FRACTION_BITS = 52
EXPONENT_BIAS = 1023
BITS_OF_ONE = 0x3FF0000000000000
BITS_OF_HALF_ROOT_2 = 0x3FE6A09E667F3BCD
BITS_OF_2_TO_THE_52 = 0x4330000000000000
ROUNDER = 1.5 * 2**52  # adding this leaves the nearest whole number in a float's lowest bits

# ln 2 in two parts, so that a whole number times the first is exact.
LN2_HIGH = 0.6931471803691238
LN2_LOW = 1.9082149292705877e-10

LARGE = 700.0  # e^x overflows soon after this
TAYLOR = [1 / math.factorial(k) for k in range(14)]  # of e^r
MOST_FACTORS = 16  # a power up to this is multiplied out


def _polynomial(coefficients: Sequence[float], x: Vector) -> Vector:
    """In pairs (Estrin's scheme), so that few steps wait for each other."""
    terms: list[Number] = list(coefficients)
    while len(terms) > 1:
        pairs = [x * terms[k + 1] + terms[k] for k in range(0, len(terms) - 1, 2)]
        terms = [*pairs, *terms[2 * len(pairs) :]]
        x = x * x
    return alike(terms[0])[0]


def _from_the_library(name: str, *operands: Vector) -> Vector:
    """Lane by lane."""
    vectors = alike(*operands)
    result = Variable(vectors[0])
    for n in loop(0, vectors[0].lanes):
        numbers = [Register("double", result_of(f"extractelement {each}, {n}")) for each in vectors]
        answer = call_library(name, "double", *numbers)
        inserted = result_of(f"insertelement {result.value}, double {answer}, {n}")
        result.value = vectors[0].renamed(inserted)
    return result.value


def _reduced(x: Vector) -> tuple[Vector, Vector]:
    """(2^n, r), where x = n ln 2 + r with r small. The size of x must be below LARGE."""
    rounded = x * (1 / math.log(2)) + ROUNDER
    n = rounded - ROUNDER
    power = rounded.bits("add", EXPONENT_BIAS).bits("shl", FRACTION_BITS)
    return power, x - n * LN2_HIGH - n * LN2_LOW


def _unless_large(name: str, x: Vector, usual: Vector) -> Vector:
    """Near an overflow, the C library takes over. The processor guesses that it will not have to,
    so the test delays nothing."""
    result = Variable(usual)
    with when(any_lane(abs(x) >= LARGE), rarely=True):
        result.value = _from_the_library(name, x)
    return result.value


def exp(x: Vector) -> Vector:
    power, r = _reduced(x)
    return _unless_large("exp", x, power * _polynomial(TAYLOR, r))


def _usual_expm1(x: Vector) -> Vector:
    power, r = _reduced(x)
    return power * (r * r * _polynomial(TAYLOR[2:], r) + r) + (power - 1.0)


def expm1(x: Vector) -> Vector:
    return _unless_large("expm1", x, _usual_expm1(x))


def tanh(x: Vector) -> Vector:
    """With m = e^(-2|x|) - 1, its size is -m / (2 + m)."""
    twice = -2.0 * abs(x)
    less_one = _usual_expm1(where(twice < -LARGE, -LARGE, twice))  # which keeps its digits near 0
    return intrinsic("copysign", less_one, x) / (2.0 + less_one)


def log(x: Vector) -> Vector:
    """With x = 2^n (1 + f), and s = f / (2 + f), ln(1 + f) is 2 (s + s^3 / 3 + s^5 / 5 ...)."""
    tiny = x < sys.float_info.min  # its exponent is out of range, until it is scaled up
    scaled = where(tiny, x * 2.0**54, x)

    # The shift puts 1 + f between the square roots of 1/2 and 2, where f is smallest.
    shifted = scaled.bits("add", BITS_OF_ONE - BITS_OF_HALF_ROOT_2)
    exponent = shifted.bits("lshr", FRACTION_BITS).bits("or", BITS_OF_2_TO_THE_52) - 2.0**52
    n = exponent - where(tiny, EXPONENT_BIAS + 54, EXPONENT_BIAS)
    f = shifted.bits("and", 2**FRACTION_BITS - 1).bits("add", BITS_OF_HALF_ROOT_2) - 1.0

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


def power(base: Vector, exponent: Vector, known: float | None = None) -> Vector:
    """`known` is the exponent, if it is written in the formula."""
    if known is None or not (2 * known).is_integer() or abs(known) > MOST_FACTORS:
        return _from_the_library("pow", base, exponent)
    if known < 0:
        return 1.0 / power(base, exponent, -known)
    if known == 0:
        return constant(1.0, base.lanes)
    if known == 1:
        return base
    if not known.is_integer():
        root = intrinsic("sqrt", base)
        return root if known == 0.5 else root * power(base, exponent, known - 0.5)
    half = power(base, exponent, float(known // 2))
    return half * half * base if known % 2 else half * half


def maximum(a: Vector, b: Vector) -> Vector:
    """As in NumPy, a NaN in either gives a NaN."""
    return where(a != a, a, where(a > b, a, b))


def minimum(a: Vector, b: Vector) -> Vector:
    return where(a != a, a, where(a < b, a, b))


def sign(x: Vector) -> Vector:
    return where(x > 0.0, 1.0, where(x < 0.0, -1.0, x))


def chain(a: Vector, b: Vector) -> Vector:
    """A factor of 0 gives 0, even beside an infinity. Only a product that is NaN needs the test."""
    product = Variable(a * b)
    with when(any_lane(product.value != product.value), rarely=True):
        product.value = where((a != 0.0) & (b != 0.0), product.value, 0.0)
    return product.value


def unless_infinite(value: Vector, derivative: Vector) -> Vector:
    return where(abs(value) == math.inf, math.nan, derivative)


# Each gives a vector of numbers, or of conditions.
ON_VECTORS: dict[Operation, Callable[..., Value]] = {
    op.ADD: operator.add,
    op.SUBTRACT: operator.sub,
    op.MULTIPLY: operator.mul,
    op.DIVIDE: operator.truediv,
    op.POWER: power,
    op.NEGATIVE: operator.neg,
    op.CHAIN: chain,
    op.UNLESS_INFINITE: unless_infinite,
    op.SINH: lambda x: 0.5 * (expm1(x) - expm1(-x)),
    op.COSH: lambda x: 0.5 * (exp(x) + exp(-x)),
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
    op.SIGN: sign,
    op.FLOOR: partial(intrinsic, "floor"),
    op.MAXIMUM: maximum,
    op.MINIMUM: minimum,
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
    **dict.fromkeys([op.EXP, op.EXPM1, op.TANH, op.SINH, op.COSH, op.LOG, op.LOG1P], 30),
    **dict.fromkeys([op.SIN, op.COS, op.ARCTAN, op.ERFC, op.POWER], 400),
}
