"""Derivatives of formulas, by the chain rule: backpropagation through the formula's own steps."""

import math
from collections.abc import Callable

import numpy as np

from neurosim.formulas import operations as op
from neurosim.formulas.expression import (
    Applied,
    Constant,
    Expression,
    Operand,
    Setting,
    Symbol,
    Value,
    as_number,
    in_order,
)
from neurosim.formulas.formula import Formula
from neurosim.formulas.operations import Operation


def _power(y: Value, base: Value, exponent: Value) -> tuple[Operand, Operand]:
    if isinstance(exponent, Constant):
        less = exponent.value - 1
        return times(exponent, 1 if less == 0 else base if less == 1 else base**less), 0
    log = math.log(base.value) if isinstance(base, Constant) and base.value > 0 else np.log(base)
    return times(exponent, base ** (exponent - 1)), times(y, log)


def _choice(first_wins: Value, ties: Value) -> tuple[Value, Value]:
    """A tie is shared evenly, as `abs` shares its two sides. So kinks that cancel each other, as
    in max(x, 0) + ln(1 + e^-|x|), leave the right slope."""
    return np.where(ties, 0.5, np.where(first_wins, 1, 0)), np.where(
        ties, 0.5, np.where(first_wins, 0, 1)
    )


# For y = operation(a, b, ...): dy/da, dy/db, ... Those not listed are constant between jumps.
PARTIALS: dict[Operation, Callable[..., tuple[Value, ...]]] = {
    op.ADD: lambda y, a, b: (1, 1),
    op.SUBTRACT: lambda y, a, b: (1, -1),
    op.MULTIPLY: lambda y, a, b: (b, a),
    op.CHAIN: lambda y, a, b: (b, a),
    op.DIVIDE: lambda y, a, b: (_reciprocal(b), -(y / b)),
    op.POWER: _power,
    op.NEGATIVE: lambda y, a: (-1,),
    op.EXP: lambda y, a: (y,),
    op.EXPM1: lambda y, a: (np.exp(a),),
    op.LOG: lambda y, a: (1 / a,),
    op.LOG1P: lambda y, a: (1 / (1 + a),),
    op.SQRT: lambda y, a: (0.5 / y,),
    op.TANH: lambda y, a: ((1 + y) * (1 - y),),
    op.UNLESS_INFINITE: lambda y, value, a: (0, 1),
    op.SINH: lambda y, a: (np.cosh(a),),
    op.COSH: lambda y, a: (np.sinh(a),),
    op.SIN: lambda y, a: (np.cos(a),),
    op.COS: lambda y, a: (-np.sin(a),),
    op.ARCTAN: lambda y, a: (1 / (1 + a**2),),
    op.ERFC: lambda y, a: (-2 / math.sqrt(math.pi) * np.exp(-(a**2)),),
    op.ABSOLUTE: lambda y, a: (np.sign(a),),
    op.MAXIMUM: lambda y, a, b: _choice(a > b, a == b),
    op.MINIMUM: lambda y, a, b: _choice(a < b, a == b),
    op.WHERE: lambda y, condition, a, b: (0, np.where(condition, 1, 0), np.where(condition, 0, 1)),
    op.SUM: lambda y, a: (1,),
    op.MAX: lambda y, a: ((a == y) / np.sum(a == y),),
}


def derivative(
    formula: Formula, argument: str, times_this: Operand = 1, result: str = ""
) -> Expression:
    """d(result)/d(argument), times a factor. `result` names a symbol for the result itself.

    Where the outputs depend on each other, it is the sum over the outputs of that product.

    >>> net = Symbol("net")
    >>> slope = derivative(Formula.of(["net"], net**3), "net")
    >>> Formula.of(["net"], slope)(2)
    12.0
    """
    shape = formula.shape
    symbols: list[Expression] = [Symbol(name) for name in shape.arguments]
    values: list[Expression] = formula.values(symbols, Setting, Constant, Applied)
    steps = list(enumerate(shape.steps, len(values) - len(shape.steps)))
    start = shape.arguments.index(argument)
    if result and steps:
        values[shape.results[0]] = Symbol(result)
    varies = {start}
    for place, step in steps:
        if step.operation in PARTIALS and not varies.isdisjoint(step.operands):
            varies.add(place)

    deltas = {shape.results[0]: as_number(times_this)}
    for place, (operation, operands) in reversed(steps):
        if place not in deltas or place not in varies:
            continue
        delta = deltas[place]
        if operation.across_outputs:  # every output used this one number, and sends a share back
            one_for_each_output = symbols[start] ** 0
            delta = Applied(op.SUM, delta * one_for_each_output)
        partials = PARTIALS[operation](values[place], *(values[each] for each in operands))
        for operand, partial in zip(operands, partials, strict=True):
            if operand in varies:
                deltas[operand] = plus(deltas.get(operand, 0), times(delta, partial))
    found = deltas.get(start, Constant(0))
    if any(part.operation is op.CHAIN for part in in_order([found])):
        return Applied(op.UNLESS_INFINITE, values[shape.results[0]], found)
    return found


# Sums and products that tidy up after themselves, so that a derivative reads as if done by hand.


def _split(value: Operand) -> tuple[float, Expression | None]:
    """A number, and what it multiplies, if anything."""
    number, rest = 1.0, as_number(value)
    while True:
        if isinstance(rest, Constant):
            return number * rest.value, None
        if rest.operation is op.NEGATIVE:
            number, rest = -number, rest.operands[0]
        elif rest.operation is op.MULTIPLY and isinstance(rest.operands[0], Constant):
            number, rest = number * rest.operands[0].value, rest.operands[1]
        else:
            return number, rest


def _scaled(number: float, rest: Expression | None) -> Expression:
    if rest is None or number == 0:
        return Constant(number)
    return rest if number == 1 else -rest if number == -1 else number * rest


def _reciprocal(value: Expression) -> Operand:
    return 1 / value.value if isinstance(value, Constant) and value.value else 1 / value


def times(a: Operand, b: Operand) -> Expression:
    (m, first), (n, second) = _split(a), _split(b)
    if m == 0 or n == 0:
        return Constant(0)
    if first is None or second is None:
        return _scaled(m * n, second if first is None else first)
    return _scaled(m * n, Applied(op.CHAIN, first, second))


def plus(a: Operand, b: Operand) -> Expression:
    (m, first), (n, second) = _split(a), _split(b)
    if m == 0 or n == 0:
        return as_number(b if m == 0 else a)
    if first is second:
        return _scaled(m + n, first)
    return as_number(a) - _scaled(-n, second) if n < 0 else as_number(a) + b
