"""Runs a formula while compiling, so that its arithmetic becomes vector instructions.

`Lanes` acts like a NumPy array, but each operation on it emits LLVM code rather than computing.
That is how the formulas in `model/` are compiled without being written again.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba.core.cgutils import get_or_insert_function

WIDTH = 4
VECTOR = ir.VectorType(ir.DoubleType(), WIDTH)
WHOLE = ir.VectorType(ir.IntType(64), WIDTH)


def _arithmetic(name: str, reflected: bool = False) -> Callable[[Lanes, Any], Lanes]:
    def method(self: Lanes, other: Any) -> Lanes:
        def emit(a: Any, b: Any) -> Any:  # a multiply and an add may fuse; NaN is respected
            return getattr(self.builder, name)(a, b, flags=["contract"])

        return self.map(emit, other, self) if reflected else self.map(emit, self, other)

    return method


def _comparison(symbol: str) -> Any:
    def method(self: Lanes, other: Any) -> Lanes:
        return self.map(lambda a, b: self.builder.fcmp_ordered(symbol, a, b), self, other)

    return method


class Lanes:
    """One or more vectors of four floats. A single vector pairs with each of several."""

    def __init__(self, builder: Any, vectors: list[Any]) -> None:
        self.builder, self.vectors = builder, vectors

    @classmethod
    def filled(cls, builder: Any, numbers: list[Any]) -> Lanes:
        """A vector for each number, with that number in every lane."""
        first = ir.Constant(ir.VectorType(ir.IntType(32), WIDTH), [0] * WIDTH)
        empty = ir.Constant(VECTOR, ir.Undefined)
        singles = [builder.insert_element(empty, number, ir.IntType(32)(0)) for number in numbers]
        return cls(builder, [builder.shuffle_vector(each, empty, first) for each in singles])

    def map(self, emit: Callable[..., Any], *operands: Any) -> Lanes:
        lists = [
            each.vectors
            if isinstance(each, Lanes)
            else [ir.Constant(VECTOR, [float(each)] * WIDTH)]
            for each in operands
        ]
        count = max(map(len, lists))
        return Lanes(self.builder, [emit(*(v[n % len(v)] for v in lists)) for n in range(count)])

    def builtin(self, name: str) -> Lanes:
        signature = ir.FunctionType(VECTOR, [VECTOR])
        function = get_or_insert_function(self.builder.module, signature, f"llvm.{name}.v4f64")
        return self.map(lambda a: self.builder.call(function, [a]), self)

    __add__, __radd__ = _arithmetic("fadd"), _arithmetic("fadd", reflected=True)
    __sub__, __rsub__ = _arithmetic("fsub"), _arithmetic("fsub", reflected=True)
    __mul__, __rmul__ = _arithmetic("fmul"), _arithmetic("fmul", reflected=True)
    __truediv__, __rtruediv__ = _arithmetic("fdiv"), _arithmetic("fdiv", reflected=True)
    __lt__, __le__, __eq__, __ge__, __gt__ = (_comparison(s) for s in ("<", "<=", "==", ">=", ">"))

    def __neg__(self) -> Lanes:
        return self.map(self.builder.fneg, self)

    def __abs__(self) -> Lanes:
        return self.builtin("fabs")

    def __array_function__(self, function: Any, types: Any, args: Any, kwargs: Any) -> Any:
        return self.map(self.builder.select, *args) if function is np.where else NotImplemented

    def __array_ufunc__(self, ufunc: Any, method: str, *args: Any) -> Any:
        known: dict[Any, Callable[..., Any]] = {
            np.exp: _exp,
            np.tanh: _tanh,
            np.sqrt: lambda x: x.builtin("sqrt"),
        }
        return known[ufunc](*args) if ufunc in known else NotImplemented


# The C library's exp takes one number at a time, so here is one for vectors.
ROUNDER = 1.5 * 2**52  # adding this leaves the nearest whole number in a float's lowest bits
LN2_HIGH, LN2_LOW = 0.6931471803691238, 1.9082149292705877e-10  # whole * LN2_HIGH is exact


def _exp_parts(x: Any) -> tuple[Any, Any]:
    """(scale, rest), such that e^x = scale + rest, for x <= 0.

    With x = n ln 2 + r, the scale is 2^n, and e^r - 1 is 13 terms of its Taylor series.
    """
    builder = x.builder
    x = np.where(x < -746.0, -746.0, x)
    rounded = x * (1 / math.log(2)) + ROUNDER
    n = rounded - ROUNDER
    r = x - n * LN2_HIGH - n * LN2_LOW

    def power_of_two(vector: Any) -> Any:  # 2^(n + 64), by writing a float's exponent
        exponent = builder.add(builder.bitcast(vector, WHOLE), WHOLE([1023 + 64] * WIDTH))
        return builder.bitcast(builder.shl(exponent, WHOLE([52] * WIDTH)), VECTOR)

    scale = x.map(power_of_two, rounded) * 2.0**-64  # in two steps, to reach the subnormals
    terms: list[Any] = [1 / math.factorial(k) for k in range(1, 14)]
    power = r
    while len(terms) > 1:  # in pairs (Estrin's scheme), so that few steps wait on each other
        pairs = [terms[k] + terms[k + 1] * power for k in range(0, len(terms) - 1, 2)]
        terms, power = pairs + terms[2 * len(pairs) :], power * power
    return scale, (scale * r) * terms[0]


def _exp(x: Lanes) -> Any:
    scale, rest = _exp_parts(x)
    return rest + scale


def _tanh(x: Any) -> Any:
    scale, rest = _exp_parts(-2.0 * abs(x))
    less_one = rest + (scale - 1.0)  # e^-2|x| - 1, without losing its digits near 0
    return np.where(x < 0.0, less_one, 0.0 - less_one) / (2.0 + less_one)
