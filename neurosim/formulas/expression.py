"""Symbols that act like NumPy arrays, but record what is done to them."""

from __future__ import annotations

import math
import numbers
import reprlib
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import NoReturn, TypeAlias

import numpy as np

from neurosim.formulas import operations as op
from neurosim.formulas.operations import OPERATIONS, Operation
from neurosim.formulas.operations import Value as Value

Operand: TypeAlias = "Expression | float"

DECIDES = (
    "it decides with if, and, or, max or min: use np.where(condition, a, b), & and |, np.maximum "
    "and np.minimum"
)
NEEDS_A_NUMBER = "it needs a plain number, as the math module does: use np.exp for math.exp"


class Untraceable(TypeError):
    """A formula did something that a symbol cannot record. The message says what to do."""


def _method(name: str, reflected: bool = False) -> Callable[[Expression, Operand], Expression]:
    def method(self: Expression, other: Operand) -> Expression:
        return call(name, other, self) if reflected else call(name, self, other)

    return method


def _refusal(reason: str) -> Callable[..., Value]:
    def method(self: Expression, *_: object) -> NoReturn:
        raise Untraceable(reason)

    return method


class Expression:
    """A `Symbol`, a `Setting`, a `Constant`, or an operation `Applied` to expressions."""

    operation: Operation | None = None
    operands: tuple[Expression, ...] = ()

    __add__ = _method("add")
    __sub__ = _method("subtract")
    __mul__ = _method("multiply")
    __truediv__ = _method("divide")
    __pow__ = _method("power")
    __mod__ = _method("remainder")
    __floordiv__ = _method("floor_divide")

    # Python calls these when the symbol is on the right, as in 1 - y.
    __radd__ = _method("add", reflected=True)
    __rsub__ = _method("subtract", reflected=True)
    __rmul__ = _method("multiply", reflected=True)
    __rtruediv__ = _method("divide", reflected=True)
    __rpow__ = _method("power", reflected=True)
    __rmod__ = _method("remainder", reflected=True)

    __lt__ = _method("less")
    __le__ = _method("less_equal")
    __gt__ = _method("greater")
    __ge__ = _method("greater_equal")
    __eq__ = _method("equal")  # type: ignore[assignment]
    __ne__ = _method("not_equal")  # type: ignore[assignment]
    __hash__ = object.__hash__
    __and__ = __rand__ = _method("bitwise_and")
    __or__ = __ror__ = _method("bitwise_or")

    __xor__ = __rxor__ = _refusal("it has ^, where a power is written **")
    __iter__ = _refusal("it loops over a symbol: to add up the outputs, use np.sum")
    __index__ = _refusal(
        "it gives a symbol as an axis or a count: for np.max(a, b), use np.maximum"
    )
    __call__ = _refusal("it calls a symbol: a memory is read as memory.name, and starts at 0")

    def __neg__(self) -> Expression:
        return call("negative", self)

    def __pos__(self) -> Expression:
        return self

    def __abs__(self) -> Expression:
        return call("absolute", self)

    def __invert__(self) -> Expression:
        return call("logical_not", self)

    def astype(self, kind: object) -> Expression:
        if kind is not float and kind is not np.float64 and not is_condition(self):
            raise Untraceable(f"it converts to {kind}")
        return as_number(self)

    def clip(self, min: Operand | None = None, max: Operand | None = None) -> Expression:
        return _clip(self, min, max)

    def sum(self, **options: object) -> Expression:
        return call("sum", self, **options)

    def max(self, **options: object) -> Expression:
        return call("max", self, **options)

    # NumPy hands its functions over to these two when an argument is a symbol.

    def __array_ufunc__(
        self, ufunc: np.ufunc, how: str, *given: Operand, **options: object
    ) -> Expression:
        if how != "__call__":
            raise Untraceable(f"it calls {ufunc.__name__}.{how}")
        return call(ufunc.__name__, *given, **options)

    def __array_function__(
        self,
        function: Callable[..., object],
        _: object,
        given: Sequence[Operand],
        options: Mapping[str, object],
    ) -> Expression:
        return call(function.__name__, *given, **options)

    def __array__(self, *_: object, **__: object) -> np.ndarray:
        return np.array(self._known("it makes an array: use its arguments as they are"))

    def __bool__(self) -> bool:
        return bool(self._known(DECIDES))

    def __float__(self) -> float:
        return float(self._known(NEEDS_A_NUMBER))

    def __int__(self) -> int:
        return int(float(self))

    def _known(self, reason: str) -> float:
        """The value, which there is only if this depends on settings and constants alone."""
        values: dict[int, float] = {}
        for each in in_order([self]):
            if isinstance(each, Constant | Setting):
                values[id(each)] = each.value
            elif each.operation:
                operands = [values[id(operand)] for operand in each.operands]
                values[id(each)] = each.operation.on_floats(*operands)
            else:
                raise Untraceable(reason)
        return values[id(self)]


class Symbol(Expression):
    """An argument of a formula, such as the net input."""

    def __init__(self, name: str) -> None:
        self.name = name


class Setting(Expression):
    """A number with a name, such as a learning rate. A solution shows its symbol, and another
    value of it needs no new compiling."""

    def __init__(self, name: str, value: float) -> None:
        self.name = name
        self.value = float(value)

    def __index__(self) -> int:
        if not self.value.is_integer():
            raise Untraceable(f"it counts with {self.name}, which is not a whole number")
        return int(self.value)


class Constant(Expression):
    """A number that is written in the formula."""

    def __init__(self, value: float) -> None:
        self.value = float(value) + 0.0  # which turns -0.0 into 0.0


class Applied(Expression):
    """An operation, and the expressions that it is done to."""

    operation: Operation

    def __init__(self, operation: Operation, *operands: Operand) -> None:
        if len(operands) != operation.operand_count:
            raise Untraceable(f"it gives {operation.name} {len(operands)} arguments")
        conditions = operands[: operation.conditions]
        others = operands[operation.conditions :]
        self.operation = operation
        self.operands = (*map(as_condition, conditions), *map(as_number, others))


def is_condition(value: object) -> bool:
    return isinstance(value, Applied) and value.operation.is_condition


def as_number(value: object) -> Expression:
    """A condition counts as 1 or 0, as in (net > 0) * net."""
    if isinstance(value, Expression):
        return Applied(op.WHERE, value, 1, 0) if is_condition(value) else value
    if isinstance(value, np.ndarray | np.generic) and value.ndim == 0:
        value = value.item()
    if not isinstance(value, numbers.Real):
        raise Untraceable(f"it has {reprlib.repr(value)} where one number belongs")
    return Constant(float(value))


def as_condition(value: Operand) -> Expression:
    """A number is true unless it is 0."""
    if isinstance(value, Expression) and is_condition(value):
        return value
    return Applied(op.NOT, Applied(op.EQUAL, value, 0))


def in_order(results: Iterable[Expression]) -> list[Expression]:
    """Every part of these expressions, once, and after its operands."""
    done: dict[int, Expression] = {}
    waiting = list(results)[::-1]
    while waiting:
        missing = [each for each in waiting[-1].operands if id(each) not in done]
        if missing:
            waiting += reversed(missing)
        else:
            finished = waiting.pop()
            done[id(finished)] = finished
    return list(done.values())


def call(name: str, *given: Operand, **options: object) -> Expression:
    """What the NumPy function of this name does."""
    if name in ("sum", "max", "amax", "min", "amin", "mean"):
        if len(given) > 1:
            raise Untraceable(
                f"it gives np.{name} two values: compare with np.maximum or np.minimum"
            )
        options = {key: options[key] for key in options.keys() - {"axis", "keepdims"}}
    if name in COMPOSED:
        return as_expression(COMPOSED[name](*given, **options))
    if name not in OPERATIONS:
        raise Untraceable(
            f"it calls {name}, which formulas do not have: write it out in simpler ones"
        )
    if options:
        raise Untraceable(f"it gives {name} the option {min(options)}")
    return Applied(OPERATIONS[name], *given)


def as_expression(value: Operand) -> Expression:
    return value if isinstance(value, Expression) else Constant(value)


def erfc(x: Value) -> Value:
    """1 - erf(x), which NumPy lacks. SciPy's `erf` and `erfc` work in formulas too."""
    return call("erfc", x) if isinstance(x, Expression) else op.ERFC.on_arrays(x)


def _comparisons(*operands: Value) -> tuple[Value, ...]:
    if not all(is_condition(each) or isinstance(each, bool | np.bool_) for each in operands):
        raise Untraceable("& and | join comparisons, each in brackets, as in (x > 0) & (x < 1)")
    return operands


def _clip(x: Value, a_min: Value = None, a_max: Value = None) -> Expression:
    above = x if a_min is None else np.maximum(x, a_min)
    return as_expression(above if a_max is None else np.minimum(above, a_max))


def _logaddexp(a: Value, b: Value) -> Value:
    return np.where(a > b, a + np.log1p(np.exp(b - a)), b + np.log1p(np.exp(a - b)))


def _arcsinh(x: Value) -> Value:
    """ln(x + sqrt(1 + x^2)), in forms that neither lose digits near 0 nor overflow far from it."""
    size = np.where(x < 0, -x, x)
    near = np.log1p(size + size * size / (1 + np.sqrt(1 + size * size)))
    far = np.log(size) + math.log(2)
    return np.where(x < 0, -1, 1) * np.where(size > 1e9, far, near)


# NumPy's and SciPy's other functions, in terms of the operations.
COMPOSED: dict[str, Callable[..., Value]] = {
    "greater": lambda a, b: call("less", b, a),
    "greater_equal": lambda a, b: call("less_equal", b, a),
    "not_equal": lambda a, b: ~call("equal", a, b),
    "bitwise_and": lambda a, b: call("logical_and", *_comparisons(a, b)),
    "bitwise_or": lambda a, b: call("logical_or", *_comparisons(a, b)),
    "positive": lambda x: x,
    "fabs": abs,
    "square": lambda x: x**2,
    "reciprocal": lambda x: 1 / x,
    "float_power": lambda a, b: call("power", a, b),
    "hypot": lambda a, b: np.sqrt(a**2 + b**2),
    "ceil": lambda x: -np.floor(-x),
    "floor_divide": lambda a, b: np.floor(a / b),
    "remainder": lambda a, b: a - b * np.floor(a / b),
    "exp2": lambda x: 2**x,
    "log2": lambda x: np.log(x) / math.log(2),
    "log10": lambda x: np.log(x) / math.log(10),
    "logaddexp": _logaddexp,
    "tan": lambda x: np.sin(x) / np.cos(x),
    "arcsinh": _arcsinh,
    "arctanh": lambda x: (np.log1p(x) - np.log1p(-x)) / 2,
    "expit": lambda x: 1 / (1 + np.exp(-x)),
    "erf": lambda x: 1 - erfc(x),
    "clip": _clip,
    "heaviside": lambda x, at_zero: np.where(x == 0, at_zero, x > 0),
    "ones_like": lambda x, dtype=None: 1.0,
    "zeros_like": lambda x, dtype=None: 0.0,
    "amax": lambda x: call("max", x),
    "min": lambda x: -call("max", -x),
    "amin": lambda x: call("min", x),
    "mean": lambda x: call("sum", x) / call("sum", x**0),
}
