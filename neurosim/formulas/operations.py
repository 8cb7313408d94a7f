"""The operations from which every formula is made."""

import math
import operator
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeAlias

import numpy as np

from neurosim.arrays import Floats

# What a user's formula is written on: a symbol when it is traced, or else a number or an array.
# It is passed to NumPy, whose own types know nothing of symbols.
Value: TypeAlias = Any


@dataclass(frozen=True, eq=False, repr=False)
class Operation:
    """One step of a formula, with a function for plain numbers and another for arrays."""

    name: str
    on_floats: Callable[..., Value]
    on_arrays: Callable[..., Value]
    numbers: int = 1  # how many operands are numbers,
    conditions: int = 0  # and how many, before those, are true or false
    is_condition: bool = False
    across_outputs: bool = False  # it gives one number for all the outputs, as a sum does

    @property
    def operand_count(self) -> int:
        return self.conditions + self.numbers

    def __reduce__(self) -> tuple[object, ...]:
        return named, (self.name,)

    def __repr__(self) -> str:
        return self.name


class Opaque(Operation):
    """A user's function of one number that cannot be run on symbols, and so can only be called."""

    def __init__(self, function: Callable[[float], float]) -> None:
        super().__init__("f", partial(_as_float, function), np.vectorize(function, otypes=[float]))
        self.function: Callable[[float], float]
        object.__setattr__(self, "function", function)

    def __reduce__(self) -> tuple[object, ...]:
        return Opaque, (self.function,)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Opaque) and self.function == other.function

    def __hash__(self) -> int:
        return hash(self.name)


OPERATIONS: dict[str, Operation] = {}


def named(name: str) -> Operation:
    return OPERATIONS[name]


def _listed(operation: Operation) -> Operation:
    OPERATIONS[operation.name] = operation
    return operation


def _as_float(function: Callable[[float], float], x: float) -> float:
    return float(function(x))


def _chain(a: float, b: float) -> float:
    return 0.0 if a == 0 or b == 0 else a * b


def _chain_arrays(a: Floats, b: Floats) -> Floats:
    return np.where((a == 0) | (b == 0), 0.0, a * b)


def _unless_infinite(value: float, derivative: float) -> float:
    return math.nan if math.isinf(value) else derivative


def _unless_infinite_arrays(value: Floats, derivative: Floats) -> Floats:
    return np.where(np.isinf(value), np.nan, derivative)


def _sign(x: float) -> float:
    if x > 0:
        return 1.0
    if x < 0:
        return -1.0
    return x  # 0, or a NaN


def _floor(x: float) -> float:
    return float(math.floor(x))


def _maximum(a: float, b: float) -> float:
    return a if a >= b or math.isnan(a) else b


def _minimum(a: float, b: float) -> float:
    return a if a <= b or math.isnan(a) else b


def _where(condition: bool, yes: float, no: float) -> float:
    return yes if condition else no


def _places(outputs: Floats) -> Floats:
    return np.arange(np.shape(outputs)[-1], dtype=float)


def _across(name: str, reduce: Callable[..., Floats]) -> Operation:
    """Alone, an output is its own sum and its own largest."""
    return Operation(name, float, partial(reduce, axis=-1, keepdims=True), across_outputs=True)


def _condition(
    name: str,
    on_floats: Callable[..., bool],
    on_arrays: np.ufunc,
    *,
    numbers: int = 0,
    conditions: int = 0,
) -> Operation:
    return Operation(name, on_floats, on_arrays, numbers, conditions, is_condition=True)


ADD = _listed(Operation("add", operator.add, np.add, numbers=2))
SUBTRACT = _listed(Operation("subtract", operator.sub, np.subtract, numbers=2))
MULTIPLY = _listed(Operation("multiply", operator.mul, np.multiply, numbers=2))
DIVIDE = _listed(Operation("divide", operator.truediv, np.divide, numbers=2))
POWER = _listed(Operation("power", math.pow, np.power, numbers=2))
NEGATIVE = _listed(Operation("negative", operator.neg, np.negative))

# The product of the chain rule. Nothing passes a factor of 0, even if the other has overflowed.
CHAIN = _listed(Operation("chain", _chain, _chain_arrays, numbers=2))

# A derivative, but NaN where the value that it belongs to is infinite. There, CHAIN could give 0.
UNLESS_INFINITE = _listed(
    Operation("unless_infinite", _unless_infinite, _unless_infinite_arrays, numbers=2)
)

EXP = _listed(Operation("exp", math.exp, np.exp))
EXPM1 = _listed(Operation("expm1", math.expm1, np.expm1))
LOG = _listed(Operation("log", math.log, np.log))
LOG1P = _listed(Operation("log1p", math.log1p, np.log1p))
SQRT = _listed(Operation("sqrt", math.sqrt, np.sqrt))
TANH = _listed(Operation("tanh", math.tanh, np.tanh))
SINH = _listed(Operation("sinh", math.sinh, np.sinh))
COSH = _listed(Operation("cosh", math.cosh, np.cosh))
SIN = _listed(Operation("sin", math.sin, np.sin))
COS = _listed(Operation("cos", math.cos, np.cos))
ARCTAN = _listed(Operation("arctan", math.atan, np.arctan))
ERFC = _listed(Operation("erfc", math.erfc, np.vectorize(math.erfc, otypes=[float])))

ABSOLUTE = _listed(Operation("absolute", abs, np.absolute))
SIGN = _listed(Operation("sign", _sign, np.sign))
FLOOR = _listed(Operation("floor", _floor, np.floor))
MAXIMUM = _listed(Operation("maximum", _maximum, np.maximum, numbers=2))
MINIMUM = _listed(Operation("minimum", _minimum, np.minimum, numbers=2))
WHERE = _listed(Operation("where", _where, np.where, numbers=2, conditions=1))

LESS = _listed(_condition("less", operator.lt, np.less, numbers=2))
LESS_EQUAL = _listed(_condition("less_equal", operator.le, np.less_equal, numbers=2))
EQUAL = _listed(_condition("equal", operator.eq, np.equal, numbers=2))
AND = _listed(_condition("logical_and", operator.and_, np.logical_and, conditions=2))
OR = _listed(_condition("logical_or", operator.or_, np.logical_or, conditions=2))
NOT = _listed(_condition("logical_not", operator.not_, np.logical_not, conditions=1))

SUM = _listed(_across("sum", np.add.reduce))
MAX = _listed(_across("max", np.maximum.reduce))

# Each output's number among the outputs, from 0. Its operand only tells how many they are.
PLACE = _listed(Operation("place", lambda _: 0.0, _places, across_outputs=True))
