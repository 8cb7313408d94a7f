"""Any formula as printed terms, for the numbers of one step.

A choice is printed as the branch that was taken, with its reason. Factors of 1 and terms of 0
are left out, as they would be by hand.
"""

from collections.abc import Callable, Mapping
from functools import cached_property, partial
from typing import TypeAlias

import numpy as np

from neurosim.arrays import Floats
from neurosim.explain.lines import Line
from neurosim.explain.terms import (
    USUAL_DIGITS,
    Bars,
    Call,
    Comparison,
    Quantity,
    Quotient,
    Style,
    Sum,
    Term,
    as_term,
)
from neurosim.formulas import operations as op
from neurosim.formulas.formula import Formula, Step
from neurosim.formulas.operations import Operation
from neurosim.notation.runs import at_level, indexed

Piece: TypeAlias = Term | float  # a float is a number that is written in the formula itself
LONGEST = 100  # symbols and operations, past which a formula is not printed
WIDEST = 76  # characters that must stay on one row
ASIDE = "u"  # the letter for a part that has been given a line of its own
TOO_LONG = "its formula is too long to print"

SIGNS = {op.LESS: ("<", "≥"), op.LESS_EQUAL: ("≤", ">"), op.EQUAL: ("=", "≠")}  # true, false
MIRRORED = {"<": ">", "≥": "≤", "≤": "≥", ">": "<", "=": "=", "≠": "≠"}
NAMES = {op.LOG: "ln", op.MAXIMUM: "max", op.MINIMUM: "min"}
RATIONAL = (op.MAXIMUM, op.MINIMUM, op.SIGN, op.FLOOR)


def _add(a: Piece, b: Piece) -> Piece:
    if a == 0:
        return b
    if b == 0:
        return a
    return as_term(a) + b


def _subtract(a: Piece, b: Piece) -> Piece:
    if _is_negation(b):
        return _add(a, -b)
    if b == 0:
        return a
    if a == 0:
        return -b
    return as_term(a) - b


def _divide(a: Piece, b: Piece) -> Piece:
    return a if b == 1 else as_term(a) / as_term(b)


def _power(base: Piece, exponent: Piece) -> Piece:
    if exponent == 0:
        return 1.0
    if exponent == 1:
        return base
    return as_term(base) ** exponent


def _is_negation(piece: Piece) -> bool:
    return isinstance(piece, Sum) and piece.is_negation


def _call(operation: Operation, *operands: Piece) -> Term:
    name = NAMES.get(operation, operation.name)
    terms = tuple(map(as_term, operands))
    return Call(terms, name, operation.on_floats, is_rational=operation in RATIONAL)


def multiplied(a: Piece, b: Piece) -> Piece:
    """As it would be written by hand: with no factor of 1, and with a / c for a × (1 / c)."""
    if isinstance(a, float) and isinstance(b, float):
        return a * b
    for one, other in ((a, b), (b, a)):
        if one == 0:
            return 0.0
        if one == 1:
            return other
        if one == -1:
            return -other
        if _is_negation(one):  # the sign goes in front, and the factors keep their order
            return -multiplied(-a, b) if one is a else -multiplied(a, -b)
        if isinstance(one, Quotient) and one.operands[0] == as_term(1.0):
            return as_term(other) / one.operands[1]
    return as_term(a) * b


WRITTEN: dict[Operation, Callable[..., Piece]] = {
    op.ADD: _add,
    op.SUBTRACT: _subtract,
    op.MULTIPLY: multiplied,
    op.CHAIN: multiplied,
    op.DIVIDE: _divide,
    op.POWER: _power,
    op.NEGATIVE: lambda a: -a,
    op.ABSOLUTE: lambda a: Bars((as_term(a),)),
    op.EXPM1: lambda a: _call(op.EXP, a) - 1,
    op.LOG1P: lambda a: _call(op.LOG, 1 + as_term(a)),
}


class Writer:
    """`numbers` holds each argument's value, or an array of them with one for each output.
    `symbol(name, output)` gives the term for an argument.

    A formula's values are numbered by their places: the arguments, then the `leaves`, which are
    its settings and constants, and then the `steps`. Places in `named` are written as those
    quantities, which have lines of their own.
    """

    def __init__(
        self,
        formula: Formula,
        numbers: Mapping[str, float | Floats],
        symbol: Callable[[str, int], Piece],
    ) -> None:
        self.formula = formula
        self.shape = formula.shape
        self.numbers = numbers
        self.symbol = symbol
        self.leaves: list[Piece] = [*formula.settings, *self.shape.constants]
        self.steps = self.shape.steps_by_place()
        self.named: dict[int, Quantity] = {}
        self._sets_aside = False
        self._asides: dict[int, Line] = {}
        self._subject = Quantity((), 0.0)  # of the line that is being written
        self._reasons: list[tuple[Comparison, bool]] = []

    @classmethod
    def of(cls, formula: Formula, given: Mapping[str, Piece]) -> "Writer":
        """For one neuron or weight."""
        used = formula.uses & given.keys()
        numbers = {name: float(as_term(given[name]).evaluate()) for name in used}
        return cls(formula, numbers, lambda name, _: given[name])

    @property
    def result(self) -> int:
        """The place of the formula's first result."""
        return self.shape.results[0]

    @cached_property
    def values(self) -> list[Floats]:
        """At every place."""
        given = [np.atleast_1d(self.numbers.get(name, 0.0)) for name in self.shape.arguments]
        with np.errstate(all="ignore"):
            return self.formula.values(
                given, lambda _, value: np.array([value]), np.atleast_1d, _evaluate
            )

    def show_settings_as(self, symbol: Callable[[str, float], Term]) -> None:
        """Otherwise they are shown as their numbers."""
        values = self.formula.settings
        self.leaves[: len(values)] = map(symbol, self.shape.settings, values)

    def value(self, place: int, output: int = 0) -> float:
        values = self.values[place]
        return float(values[output if len(values) > 1 else 0])

    def reductions(self) -> dict[int, Step]:
        """The sums and maxima across the outputs."""
        return {place: step for place, step in self.steps.items() if step.operation.across_outputs}

    def write(self, place: int, output: int = 0) -> tuple[Term | None, tuple[Comparison, ...]]:
        """The term at a place, or None if it is too long, and why it takes the branches it does.
        Of several reasons, only those that hold are worth giving."""
        if self._length(place, output) > LONGEST:
            return None, ()
        self._reasons = []
        piece = self._spell_out(place, output)
        reasons = dict(self._reasons)
        given = tuple(reason for reason, holds in reasons.items() if holds or len(reasons) == 1)
        return as_term(piece), given

    def term(self, place: int, output: int = 0) -> Term:
        """The same, or else its value."""
        term, _ = self.write(place, output)
        return term or Quantity((), self.value(place, output))

    def _length(self, place: int, output: int) -> int:
        lengths: dict[int, int] = {}
        for at, (operation, operands) in self.steps.items():
            if operation is op.WHERE:
                condition, yes, no = operands
                operands = condition, yes if self.value(condition, output) else no
            elif operation is op.UNLESS_INFINITE:
                operands = operands[1:]
            lengths[at] = 1 + sum(1 if n in self.named else lengths.get(n, 1) for n in operands)
        return lengths.get(place, 1)

    def _piece(self, place: int, output: int) -> Piece:
        return self.named.get(place) or self._spell_out(place, output)

    def _spell_out(self, place: int, output: int) -> Piece:
        if place < len(self.shape.arguments):
            return self.symbol(self.shape.arguments[place], output)
        if place not in self.steps:
            return self.leaves[place - len(self.shape.arguments)]
        operation, operands = self.steps[place]
        if operation is op.WHERE:
            condition, yes, no = operands
            self._note_reason(condition, output)
            return self._piece(yes if self.value(condition, output) else no, output)
        if operation is op.UNLESS_INFINITE:
            return self._piece(operands[1], output)
        write = WRITTEN.get(operation) or partial(_call, operation)
        pieces = [self._piece(each, output) for each in operands]
        if self._sets_aside:
            widest_first = sorted(range(len(pieces)), key=lambda n: -_width(pieces[n]))
            for n in widest_first:
                if _width(write(*pieces), between_signs=True) > WIDEST:
                    pieces[n] = self._set_aside(pieces[n], operands[n], output)
        return write(*pieces)

    def _set_aside(self, piece: Piece, place: int, output: int) -> Quantity:
        """A part that would not fit gets a symbol, and a line of its own."""
        runs = (*indexed(ASIDE, f"{len(self._asides) + 1},"), *at_level(self._subject.runs, "sub"))
        symbol = Quantity(runs, self.value(place, output), ("aside", self._subject.key, place))
        return self._asides.setdefault(place, Line(symbol, as_term(piece))).subject

    def lines(self, subject: Quantity, place: int, output: int = 0) -> list[Line]:
        """The line for the value at a place, after those for any parts that would not fit in it."""
        self._asides = {}
        self._subject = subject
        term, reasons = self.write(place, output)
        if term and _width(term, between_signs=True) > WIDEST:
            self._sets_aside = True
            term, reasons = self.write(place, output)
            self._sets_aside = False
        if term is None:
            return [Line(subject, self.term(place, output), TOO_LONG, is_printed=False)]
        return [*self._asides.values(), Line(subject, term, reasons=reasons)]

    def _note_reason(self, condition: int, output: int) -> None:
        operation, operands = self.steps[condition]
        if operation not in SIGNS:
            for each in operands:
                self._note_reason(each, output)
            return
        holds = bool(self.value(condition, output))
        left, right = (self._piece(each, output) for each in operands)
        if_true, if_false = SIGNS[operation]
        sign = if_true if holds else if_false
        if isinstance(left, float):  # 0 < x reads better as x > 0
            left, right = right, left
            sign = MIRRORED[sign]
        if not isinstance(left, float):
            self._reasons.append((Comparison((left, as_term(right)), sign), holds))


def _width(piece: Piece, between_signs: bool = False) -> int:
    """In characters, with its numbers. A sum can be broken at its signs."""
    term = as_term(piece)
    style = Style("text", {each: each.numeral(USUAL_DIGITS) for each in term.quantities()})
    parts = term.pieces(style) if between_signs else [term.write(style)]
    return max(map(len, parts))


def _evaluate(operation: Operation, *operands: Floats) -> Floats:
    """On paper a factor of 0 always gives 0, as in 0 ln 0."""
    if operation is op.MULTIPLY:
        operation = op.CHAIN
    result: Floats = operation.on_arrays(*operands)
    return result
