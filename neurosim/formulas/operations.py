"""The operations from which every formula is made."""

import math
import operator
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from neurosim.arrays import Floats


@dataclass(frozen=True, eq=False, repr=False)
class Operation:
    name: str
    on_floats: Callable[..., Any]
    on_arrays: Callable[..., Any]
    numbers: int = 1  # how many operands are numbers,
    conditions: int = 0  # and how many, before those, are true or false
    is_condition: bool = False
    across_outputs: bool = False  # it gives one number for all the outputs, as a sum does

    def __reduce__(self) -> tuple[Callable[[str], "Operation"], tuple[str]]:
        return named, (self.name,)

    def __repr__(self) -> str:
        return self.name


class Opaque(Operation):
    """A user's function of one number that cannot be run on symbols, and so can only be called."""

    def __init__(self, function: Callable[[float], float]) -> None:
        super().__init__("f", partial(_as_float, function), np.vectorize(function, "d"))
        self.function: Callable[[float], float]
        object.__setattr__(self, "function", function)

    def __reduce__(self) -> tuple[Any, ...]:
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
    return a * b if a and b else 0.0


def _chain_arrays(a: Floats, b: Floats) -> Floats:
    return np.where((a == 0) | (b == 0), 0.0, a * b)


def _unless_infinite(value: float, derivative: float) -> float:
    return math.nan if math.isinf(value) else derivative


def _unless_infinite_arrays(value: Floats, derivative: Floats) -> Floats:
    return np.where(np.isinf(value), np.nan, derivative)


def _sign(x: float) -> float:
    return 1.0 if x > 0 else -1.0 if x < 0 else x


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


ADD = _listed(Operation("add", operator.add, np.add, 2))
SUBTRACT = _listed(Operation("subtract", operator.sub, np.subtract, 2))
MULTIPLY = _listed(Operation("multiply", operator.mul, np.multiply, 2))
DIVIDE = _listed(Operation("divide", operator.truediv, np.divide, 2))
POWER = _listed(Operation("power", math.pow, np.power, 2))
NEGATIVE = _listed(Operation("negative", operator.neg, np.negative))

# The product of the chain rule. Nothing passes a factor of 0, even if the other has overflowed.
CHAIN = _listed(Operation("chain", _chain, _chain_arrays, 2))

# A derivative, but NaN where the value that it belongs to is infinite. There, CHAIN could give 0.
UNLESS_INFINITE = _listed(
    Operation("unless_infinite", _unless_infinite, _unless_infinite_arrays, 2)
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
ERFC = _listed(Operation("erfc", math.erfc, np.vectorize(math.erfc, "d")))

ABSOLUTE = _listed(Operation("absolute", abs, np.absolute))
SIGN = _listed(Operation("sign", _sign, np.sign))
FLOOR = _listed(Operation("floor", _floor, np.floor))
MAXIMUM = _listed(Operation("maximum", _maximum, np.maximum, 2))
MINIMUM = _listed(Operation("minimum", _minimum, np.minimum, 2))
WHERE = _listed(Operation("where", _where, np.where, numbers=2, conditions=1))

LESS = _listed(Operation("less", operator.lt, np.less, 2, is_condition=True))
LESS_EQUAL = _listed(Operation("less_equal", operator.le, np.less_equal, 2, is_condition=True))
EQUAL = _listed(Operation("equal", operator.eq, np.equal, 2, is_condition=True))
AND = _listed(Operation("logical_and", operator.and_, np.logical_and, 0, 2, is_condition=True))
OR = _listed(Operation("logical_or", operator.or_, np.logical_or, 0, 2, is_condition=True))
NOT = _listed(Operation("logical_not", operator.not_, np.logical_not, 0, 1, is_condition=True))

SUM = _listed(_across("sum", np.add.reduce))
MAX = _listed(_across("max", np.maximum.reduce))

# Each output's number among the outputs, from 0. Its operand only tells how many they are.
PLACE = _listed(Operation("place", lambda _: 0.0, _places, across_outputs=True))
