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
        return times(exponent, _to_the(base, exponent.value - 1)), 0
    if isinstance(base, Constant) and base.value > 0:
        log_of_base = math.log(base.value)
    else:
        log_of_base = np.log(base)
    return times(exponent, base ** (exponent - 1)), times(y, log_of_base)


def _choice(first_wins: Value, ties: Value) -> tuple[Value, Value]:
    """A tie is shared evenly, as `abs` shares its two sides. So kinks that cancel each other, as
    in max(x, 0) + ln(1 + e^-|x|), leave the right slope."""
    of_first = np.where(ties, 0.5, np.where(first_wins, 1, 0))
    of_second = np.where(ties, 0.5, np.where(first_wins, 0, 1))
    return of_first, of_second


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
    steps = shape.steps_by_place()
    start = shape.arguments.index(argument)
    end = shape.results[0]
    if result and steps:
        values[end] = Symbol(result)

    # Forward: find the values that change smoothly with the argument.
    varies = {start}
    for place, step in steps.items():
        if step.operation in PARTIALS and not varies.isdisjoint(step.operands):
            varies.add(place)

    # Backward: each step sends its delta to its operands, times its slope with respect to each.
    deltas = {end: as_number(times_this)}
    for place, (operation, operands) in reversed(steps.items()):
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
        return Applied(op.UNLESS_INFINITE, values[end], found)
    return found


# Sums and products that tidy up after themselves, so that a derivative reads as if done by hand.


def _split(value: Operand) -> tuple[float, Expression | None]:
    """A number, and what it multiplies, if anything."""
    number = 1.0
    rest = as_number(value)
    while True:
        if isinstance(rest, Constant):
            return number * rest.value, None
        if rest.operation is op.NEGATIVE:
            number = -number
            rest = rest.operands[0]
        elif rest.operation is op.MULTIPLY and isinstance(rest.operands[0], Constant):
            number *= rest.operands[0].value
            rest = rest.operands[1]
        else:
            return number, rest


def _scaled(number: float, rest: Expression | None) -> Expression:
    if rest is None or number == 0:
        return Constant(number)
    if number == 1:
        return rest
    if number == -1:
        return -rest
    return number * rest


def _to_the(base: Expression, exponent: float) -> Operand:
    if exponent == 0:
        return 1
    if exponent == 1:
        return base
    return base**exponent


def _reciprocal(value: Expression) -> Operand:
    if isinstance(value, Constant) and value.value != 0:
        return 1 / value.value
    return 1 / value


def times(a: Operand, b: Operand) -> Expression:
    a_number, a_rest = _split(a)
    b_number, b_rest = _split(b)
    if a_number == 0 or b_number == 0:
        return Constant(0)
    number = a_number * b_number
    if a_rest is None:
        return _scaled(number, b_rest)
    if b_rest is None:
        return _scaled(number, a_rest)
    return _scaled(number, Applied(op.CHAIN, a_rest, b_rest))


def plus(a: Operand, b: Operand) -> Expression:
    a_number, a_rest = _split(a)
    b_number, b_rest = _split(b)
    if a_number == 0:
        return as_number(b)
    if b_number == 0:
        return as_number(a)
    if a_rest is b_rest:
        return _scaled(a_number + b_number, a_rest)
    if b_number < 0:
        return as_number(a) - _scaled(-b_number, b_rest)
    return as_number(a) + b
