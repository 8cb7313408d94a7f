"""Formulas as vector code. A formula's shape is compiled, and its settings are read as it runs."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from neurosim.engines.compiled.code import Int, Variable, loop, smaller
from neurosim.engines.compiled.elementary import ACROSS, EFFORT, ON_VECTORS, power
from neurosim.engines.compiled.tables import PLANES
from neurosim.engines.compiled.vectors import Array, Vector, constant, where
from neurosim.formulas import operations as op
from neurosim.formulas.expression import Applied, Constant, Expression, Setting, Symbol
from neurosim.formulas.formula import Formula
from neurosim.formulas.operations import Operation, Value
from neurosim.formulas.shape import Shape


class Partial:
    """A formula, worked out as far as the values so far allow.

    A kernel gives it each value at the depth of loop where that is known. So what depends on the
    settings alone is worked out once, and what depends on a neuron once for all its weights.
    """

    def __init__(self, shape: Shape, known: Mapping[int, Value]) -> None:
        self.shape = shape
        self.steps = shape.steps_by_place()
        self.known = dict(known)  # by place

    @classmethod
    def start(cls, shape: Shape, settings: Array) -> Partial:
        """With the settings and the constants known."""
        values = [settings.load(n) for n in range(len(shape.settings))]
        values += map(constant, shape.constants)
        return cls(shape, dict(enumerate(values, shape.first_setting)))

    def given(self, **values: Vector) -> Partial:
        """With these arguments too. Those that the formula does not take are passed over."""
        places = {n: values[name] for n, name in enumerate(self.shape.arguments) if name in values}
        return self.given_places(places)

    def given_places(self, places: Mapping[int, Vector]) -> Partial:
        further = Partial(self.shape, {**self.known, **places})
        for place, (operation, operands) in self.steps.items():
            ready = place not in further.known and all(n in further.known for n in operands)
            if ready and not operation.across_outputs:
                further.known[place] = further._apply(operation, operands)
        return further

    def _apply(self, operation: Operation, operands: tuple[int, ...]) -> Value:
        values = [self.known[place] for place in operands]
        if operation is op.POWER:
            return power(values[0], values[1], known=exponent_of(self.shape, operands))
        return ON_VECTORS[operation](*values)

    def spread(self, lanes: int) -> Partial:
        """With each plain number in all the lanes, ready for a loop."""
        return Partial(self.shape, {n: each.spread(lanes) for n, each in self.known.items()})

    def results(self, lanes: int) -> list[Vector]:
        return [self.known[place].spread(lanes) for place in self.shape.results]


def exponent_of(shape: Shape, operands: tuple[int, ...]) -> float | None:
    """A power's exponent, if that is a constant."""
    return shape.constants_by_place().get(operands[1])


def effort(shape: Shape, varying: set[str]) -> int:
    """Roughly how many multiplications' time it takes, when these of its arguments change."""
    varies = {n for n, name in enumerate(shape.arguments) if name in varying}
    total = 0
    for place, (operation, operands) in shape.steps_by_place().items():
        if not varies.isdisjoint(operands):
            varies.add(place)
            is_multiplied_out = operation is op.POWER and exponent_of(shape, operands) in (2, 3)
            total += 1 if is_multiplied_out else EFFORT.get(operation, 1)
    return total


def regrouped(formula: Formula, depths: Mapping[str, int]) -> Formula:
    """The same formula, with the factors that change least often multiplied first: rate * (delta
    * x) becomes (rate * delta) * x. `depths` says in how deep a loop each argument changes."""
    symbols: list[Expression] = [Symbol(name) for name in formula.shape.arguments]
    known = dict(zip(symbols, (depths[name] for name in formula.shape.arguments), strict=True))

    def depth(value: Expression) -> int:
        return known.get(value, 0)  # settings and constants never change

    def apply(operation: Operation, *operands: Expression) -> Expression:
        if operation is op.DIVIDE:
            numerator, denominator = operands
            if depth(denominator) == 0 and depth(numerator) > 0:
                return apply(op.MULTIPLY, numerator, apply(op.DIVIDE, Constant(1), denominator))
        if operation is op.MULTIPLY:
            operands = tuple(sorted(operands, key=depth))
            outer, inner = operands
            if inner.operation is op.MULTIPLY:
                slow, fast = inner.operands
                if max(depth(outer), depth(slow)) < depth(inner):
                    return apply(op.MULTIPLY, apply(op.MULTIPLY, outer, slow), fast)
        result = Applied(operation, *operands)
        known[result] = max(map(depth, operands))
        return result

    values = formula.values(symbols, Setting, Constant, apply)
    return Formula.of(formula.shape.arguments, *(values[n] for n in formula.shape.results))


class Mapped(NamedTuple):
    """A formula of the net input and the target, with the planes that its results go to."""

    shape: Shape
    into: tuple[str, ...]
    lanes: int


def map_over_neurons(
    what: Mapped,
    first: Array,
    plane_size: Int,
    count: Int,
    live: Array,
    settings: Array,
    first_nets: Vector,
) -> None:
    """A kernel of its own, so that each activation is compiled once, whatever it is used with.

    It takes `count` positions from `first`. The caller has the first vector of net inputs to
    hand, which saves waiting for the memory. Where a position is not `live`, all but y come out
    as 0. A sum or a maximum across the positions takes a pass of its own.
    """
    shape, into, lanes = what
    planes = {name: first + plane_size * n for n, name in enumerate(PLANES)}
    formula = Partial.start(shape, settings).given().spread(lanes)
    numberings = [place for place, step in formula.steps.items() if step.operation is op.PLACE]

    def each_vector(formula: Partial) -> Iterator[tuple[Int, Partial]]:
        nets = Variable(planes["net"].load(0, lanes) if shape.is_joint else first_nets)
        for at in loop(0, count, lanes):
            numbered = {place: live.load(plane_size + at, lanes) for place in numberings}
            here = formula.given_places(numbered) if numbered else formula
            yield at, here.given(net=nets.value, t=planes["t"].load(at, lanes))
            nets.value = planes["net"].load(smaller(at + lanes, count - lanes), lanes)

    for place, (operation, (operand, *_)) in formula.steps.items():
        if operation in ACROSS:
            neutral, combine = ACROSS[operation]
            so_far = Variable(constant(neutral, lanes))
            for at, done in each_vector(formula):
                term = where(live.load(at, lanes) != 0.0, done.known[operand], neutral)
                so_far.value = combine(so_far.value, term)
            formula = formula.given_places({place: so_far.value.across(combine).spread(lanes)})

    for at, done in each_vector(formula):
        for name, result in zip(into, done.results(lanes), strict=True):
            planes[name].store(at, result if name == "y" else result.only(live.load(at, lanes)))
