"""An ONNX graph under construction, and any formula as its nodes."""

import math
from collections.abc import Callable, Mapping
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from neurosim.formulas import operations as op
from neurosim.formulas.expression import Symbol, Value
from neurosim.formulas.formula import Formula
from neurosim.formulas.operations import Operation
from neurosim.system import require

NODES = {
    op.ADD: "Add",
    op.SUBTRACT: "Sub",
    op.MULTIPLY: "Mul",
    op.DIVIDE: "Div",
    op.POWER: "Pow",
    op.NEGATIVE: "Neg",
    op.EXP: "Exp",
    op.LOG: "Log",
    op.SQRT: "Sqrt",
    op.TANH: "Tanh",
    op.SIN: "Sin",
    op.ABSOLUTE: "Abs",
    op.SIGN: "Sign",
    op.FLOOR: "Floor",
    op.MAXIMUM: "Max",
    op.MINIMUM: "Min",
    op.WHERE: "Where",
    op.LESS: "Less",
    op.LESS_EQUAL: "LessOrEqual",
    op.EQUAL: "Equal",
    op.AND: "And",
    op.OR: "Or",
    op.NOT: "Not",
    op.SUM: "ReduceSum",
    op.MAX: "ReduceMax",
}
JOINS = {op.ADD: "ReduceSum", op.MULTIPLY: "ReduceProd", op.MAXIMUM: "ReduceMax"}
ERFC_VANISHES = 26  # past this, erfc is as good as 0


def _log1p(x: Value) -> Value:
    """Rounding 1 + x loses digits, and dividing by what was kept of x puts them back."""
    kept = (1 + x) - 1
    return np.where(kept == 0, x, np.log(1 + x) * np.where(x > 1, 1, x / kept))


def _expm1(x: Value) -> Value:
    return np.where(abs(x) < 1, np.tanh(x / 2) * (np.exp(x) + 1), np.exp(x) - 1)


def _series(function: Callable[[float], float], x: Value, terms: int) -> Value:
    """The Chebyshev series of a smooth function on 0 to 1, summed by Clenshaw's recurrence."""
    chebyshev = np.polynomial.Chebyshev.interpolate(np.vectorize(function), terms, domain=[0, 1])
    first, *others = chebyshev.coef.tolist()
    twice = 4 * x - 2  # x, moved to the range from -1 to 1, and doubled
    later: Value = 0.0
    latest: Value = 0.0
    for coefficient in reversed(others):
        later, latest = coefficient + twice * later - latest, later
    return first + twice / 2 * later - latest


def _arctan(x: Value) -> Value:
    """atan(x) / x is smooth in x^2. Past 1, atan(x) = pi / 2 - atan(1 / x)."""

    def over_x(square: float) -> float:
        return math.atan(math.sqrt(square)) / math.sqrt(square)

    small = np.where(abs(x) > 1, 1 / abs(x), abs(x))
    angle = small * _series(over_x, small * small, terms=22)
    return np.sign(x) * np.where(abs(x) > 1, math.pi / 2 - angle, angle)


def _erfc(x: Value) -> Value:
    """erfc(x) e^(x^2) is smooth in 2 / (2 + x). Here u is that, stretched to run from 0 to 1."""
    least = 2 / (2 + ERFC_VANISHES)

    def scaled(u: float) -> float:
        at = 2 / (least + u * (1 - least)) - 2
        return math.erfc(at) * math.exp(at * at)

    u = (2 / (2 + np.minimum(abs(x), ERFC_VANISHES)) - least) / (1 - least)
    tail = np.exp(-x * x) * _series(scaled, u, terms=28)
    return np.where(x < 0, 2 - tail, tail)


# Operations that ONNX lacks, or that ONNX Runtime lacks in float64, in terms of the others.
SPELT_OUT: dict[Operation, Callable[..., Value]] = {
    op.CHAIN: lambda a, b: np.where((a == 0) | (b == 0), 0, a * b),
    op.UNLESS_INFINITE: lambda a, b: np.where(abs(a) == math.inf, a - a, b),
    op.SINH: lambda x: (np.expm1(x) - np.expm1(-x)) / 2,
    op.COSH: lambda x: (np.exp(x) + np.exp(-x)) / 2,
    op.COS: lambda x: 1 - 2 * np.sin(x / 2) ** 2,
    op.LOG1P: _log1p,
    op.EXPM1: _expm1,
    op.ARCTAN: _arctan,
    op.ERFC: _erfc,
}


@cache
def _spelt_out(operation: Operation) -> Formula:
    names = ["a", "b"][: operation.numbers]
    return Formula.of(names, SPELT_OUT[operation](*map(Symbol, names)))


class Nodes:
    """The nodes so far. A tensor is known by its name."""

    def __init__(self, dtype: str) -> None:
        self.onnx = require("onnx")
        self.dtype = np.dtype(dtype)
        self.nodes: list[Any] = []
        self.constants: list[Any] = []
        self.inputs: list[Any] = []
        self.outputs: list[Any] = []

    def constant(self, values: ArrayLike) -> str:
        name = f"/constant{len(self.constants)}"
        array = np.asarray(values)
        if array.dtype.kind == "f":
            with np.errstate(over="ignore"):
                array = array.astype(self.dtype)
        self.constants.append(self.onnx.numpy_helper.from_array(array, name))
        return name

    def add(self, kind: str, *operands: ArrayLike, name: str = "", **attributes: object) -> str:
        """A node. An operand is a tensor's name, or else a constant."""
        names = [each if isinstance(each, str) else self.constant(each) for each in operands]
        name = name or f"/{kind}{len(self.nodes)}"
        self.nodes.append(self.onnx.helper.make_node(kind, names, [name], **attributes))
        return name

    def declare(self, ports: list[Any], name: str, dtype: DTypeLike, columns: int) -> str:
        """Add a port to `inputs` or to `outputs`."""
        kind = self.onnx.helper.np_dtype_to_tensor_dtype(dtype)
        ports.append(self.onnx.helper.make_tensor_value_info(name, kind, ["rows", columns]))
        return name

    def as_numbers(self, condition: str) -> str:
        return self.add("Cast", condition, to=self.onnx.helper.np_dtype_to_tensor_dtype(self.dtype))

    def formula(
        self, formula: Formula, *arguments: str, settings: Mapping[str, str] | None = None
    ) -> str:
        """`settings` gives tensors to stand for some of the formula's own."""

        def setting(name: str, value: float) -> str:
            if settings and name in settings:
                return settings[name]
            return self.constant(value)

        tensors: list[str] = formula.values(arguments, setting, self.constant, self._apply)
        return tensors[formula.shape.results[0]]

    def _apply(self, operation: Operation, *operands: str) -> str:
        if operation in SPELT_OUT:
            return self.formula(_spelt_out(operation), *operands)
        if operation is op.PLACE:  # 0, 1, 2, ... along the outputs
            ones = self.add("Expand", 1.0, self.add("Shape", *operands))
            return self.add("CumSum", ones, 1, exclusive=1)
        if operation.across_outputs:
            return self.add(NODES[operation], *operands, [-1])
        return self.add(NODES[operation], *operands)
