"""A step worked again from a student's own values, with all that honest rounding could give.

Someone who works to four places may round after any operation, or may not. So each value is
carried with a range, which takes in both.
"""

import math
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import replace
from itertools import permutations, product
from typing import NamedTuple

from neurosim.explain.answers import Answer
from neurosim.explain.lines import Line
from neurosim.explain.sheets import Carried
from neurosim.explain.terms import Product, Quantity, Sum, Term
from neurosim.notation import numerals
from neurosim.notation.numerals import Number

NOISE = 1e-11  # of a number's size: what floats may differ by
TIES = (-1e-9, 1e-9)  # a half may be rounded either way


class Range(NamedTuple):
    low: float
    high: float

    @classmethod
    def of(cls, *values: Number) -> "Range":
        if not all(numerals.is_finite(value) for value in values):
            return cls(-math.inf, math.inf)
        return cls(float(min(values)), float(max(values)))

    def has(self, value: Number, slack: float) -> bool:
        slack += NOISE * (1 + numerals.size(value))
        return self.low - slack <= value <= self.high + slack


class Verdict(NamedTuple):
    is_right: bool
    line: Line  # what follows from the values before it


class Following(Carried):
    """There are two kinds of student. One who `carries_on` uses what they wrote, slips too. The
    other keeps the full value in a calculator, and only writes down a rounded copy."""

    def __init__(self, answers: Sequence[Answer], places: int, carries_on: bool) -> None:
        super().__init__(places)
        self.carries_on = carries_on
        self.answers: dict[Hashable, list[Answer]] = {}  # tied weights share a place
        for answer in answers:
            self.answers.setdefault(answer.place, []).append(answer)
        self.ranges: dict[Hashable, Range] = {}
        self.verdicts: dict[Answer, Verdict] = {}  # in the order of the working

    def printed(self, line: Line, entries: Sequence[Line] = ()) -> Line:
        return line

    def result(self, line: Line) -> Number:
        key, value = line.subject.key, line.formula.evaluate() if line.formula else math.nan
        value = value if numerals.is_finite(value) else line.subject.value
        line = replace(line, subject=replace(line.subject, value=value))
        reach = self._reach(line.formula) if line.formula else Range.of(value)
        self.ranges[key], carried = (
            self._or_rounded(reach, True) if _is_usual(key) else reach,
            value,
        )
        if self.carries_on and _is_usual(key) and line.formula and math.isfinite(value):
            carried = numerals.rounded(value, self.digits)
        for answer in self.answers.get(key, ()):
            is_right = reach.has(answer.value, answer.half)
            self.verdicts[answer] = Verdict(is_right, line)
            if is_right:  # what they carry on is what they wrote, or what they rounded to that
                low = max(self.ranges[key].low, answer.value - answer.half)
                high = min(self.ranges[key].high, answer.value + answer.half)
                self.ranges[key] = Range.of(low, high, answer.value)
            elif self.carries_on:
                half = min(answer.half, 10.0**-self.digits / 2)
                self.ranges[key] = Range.of(answer.value - half, answer.value + half)
            carried = answer.value if self.carries_on else carried
        return carried

    def _reach(self, term: Term) -> Range:
        """Of a term before it is itself rounded. The ranges are narrow, so their ends will do."""
        if isinstance(term, Quantity):
            if term.stands_for:
                return self._reach(term.stands_for)
            known = self.ranges.get(term.key) or Range.of(term.value)
            return self._or_rounded(known) if term.is_given and term.key else known
        if isinstance(term, Product):
            return self._reach_of_factors(list(_factors(term)))
        parts = [self._reach_of_part(each, isinstance(term, Sum)) for each in term.operands]
        if isinstance(term, Sum):
            pairs = zip(parts, term.signs, strict=True)
            ends = [(low, high) if sign > 0 else (-high, -low) for (low, high), sign in pairs]
            return Range.of(sum(low for low, _ in ends), sum(high for _, high in ends))
        if len(parts) > 2:  # a maximum
            return Range.of(max(part.low for part in parts), max(part.high for part in parts))
        corners = product(*({*part, min(max(0.0, part.low), part.high)} for part in parts))
        try:
            return Range.of(*(term.calculate(*corner) for corner in corners))
        except (ArithmeticError, ValueError):
            return Range.of(math.nan)

    def _reach_of_part(self, term: Term, to_zero: bool) -> Range:
        reach = self._reach(term)
        return reach if isinstance(term, Quantity) else self._or_rounded(reach, to_zero)

    def _reach_of_factors(self, factors: list[Term]) -> Range:
        """They may be multiplied in any order."""
        parts, ends = [self._reach_of_part(each, to_zero=False) for each in factors], list[float]()
        for first, *others in permutations(parts) if len(parts) < 5 else (parts, parts[::-1]):
            for n, other in enumerate(others):
                so_far = self._or_rounded(first) if n else first
                first = Range.of(*(a * b for a in so_far for b in other))
            ends += first
        return Range.of(*ends)

    def _or_rounded(self, reach: Range, to_zero: bool = False) -> Range:
        """A result or a term of a sum may be rounded `to_zero`, but not a factor or a divisor."""
        if not math.isfinite(reach.high - reach.low):
            return reach
        ends = [round(end * (1 + nudge), self.digits) for end in reach for nudge in TIES]
        return Range.of(*reach, *(end for end in ends if end or to_zero))


def _factors(term: Term) -> Iterator[Term]:
    if isinstance(term, Product):
        for operand in term.operands:
            yield from _factors(operand)
    else:
        yield term


def _is_usual(key: tuple[Hashable, ...]) -> bool:
    """An optimiser's memories are so small that they are kept to figures, and not to places."""
    return key[0] != "memory"
