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
from neurosim.explain.sheets import Carried, is_kept_to_figures
from neurosim.explain.terms import Product, Quantity, Sum, Term
from neurosim.notation import numerals
from neurosim.notation.numerals import Number

NOISE = 1e-11  # of a number's size: what floats may differ by
TIES = (-1e-9, 1e-9)  # a half may be rounded either way
MOST_PERMUTED = 4  # factors, up to which every order is tried


class Range(NamedTuple):
    low: float
    high: float

    @classmethod
    def of(cls, *values: Number) -> "Range":
        if not all(numerals.is_finite(value) for value in values):
            return cls(-math.inf, math.inf)
        return cls(float(min(values)), float(max(values)))

    @property
    def nearest_to_zero(self) -> float:
        return min(max(0.0, self.low), self.high)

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
        """Only a few lines are ever shown, so their numerals are left until then."""
        return line

    def result(self, line: Line) -> Number:
        """Judge any answer for this line, and note the range of what the student carries on."""
        key = line.subject.key
        value = line.formula.evaluate() if line.formula else math.nan
        if not numerals.is_finite(value):
            value = line.subject.value
        line = replace(line, subject=replace(line.subject, value=value))
        reach = self._reach(line.formula) if line.formula else Range.of(value)
        may_be_rounded = not is_kept_to_figures(line.subject)
        self.ranges[key] = self._or_rounded(reach, to_zero=True) if may_be_rounded else reach
        carried = value
        if self.carries_on and may_be_rounded and line.formula and math.isfinite(value):
            carried = numerals.rounded(value, self.digits)
        for answer in self.answers.get(key, ()):
            is_right = reach.has(answer.value, answer.half)
            self.verdicts[answer] = Verdict(is_right, line)
            self.ranges[key] = self._range_after(answer, is_right)
            if self.carries_on:
                carried = answer.value
        return carried

    def _range_after(self, answer: Answer, is_right: bool) -> Range:
        """What they go on with is what they wrote, or what they rounded to that."""
        before = self.ranges[answer.place]
        if is_right:
            low = max(before.low, answer.value - answer.half)
            high = min(before.high, answer.value + answer.half)
            return Range.of(low, high, answer.value)
        if self.carries_on:
            half = min(answer.half, 10.0**-self.digits / 2)
            return Range.of(answer.value - half, answer.value + half)
        return before

    def _reach(self, term: Term) -> Range:
        """Of a term before it is itself rounded. The ranges are narrow, so their ends will do."""
        if isinstance(term, Quantity):
            if term.stands_for:
                return self._reach(term.stands_for)
            known = self.ranges.get(term.key) or Range.of(term.value)
            return self._or_rounded(known) if term.is_given and term.key else known
        if isinstance(term, Product):
            return self._reach_of_factors(list(_factors(term)))
        if isinstance(term, Sum):
            return self._reach_of_sum(term)
        parts = [self._reach_of_part(each, to_zero=False) for each in term.operands]
        if len(parts) > 2:  # a maximum
            return Range.of(max(part.low for part in parts), max(part.high for part in parts))
        # A square or an absolute value is least at 0, which may lie between the ends.
        corners = product(*({part.low, part.high, part.nearest_to_zero} for part in parts))
        try:
            return Range.of(*(term.calculate(*corner) for corner in corners))
        except (ArithmeticError, ValueError):
            return Range.of(math.nan)

    def _reach_of_sum(self, term: Sum) -> Range:
        low = high = 0.0
        for operand, sign in zip(term.operands, term.signs, strict=True):
            part = self._reach_of_part(operand, to_zero=True)
            if sign > 0:
                low += part.low
                high += part.high
            else:
                low -= part.high
                high -= part.low
        return Range.of(low, high)

    def _reach_of_part(self, term: Term, *, to_zero: bool) -> Range:
        reach = self._reach(term)
        return reach if isinstance(term, Quantity) else self._or_rounded(reach, to_zero=to_zero)

    def _reach_of_factors(self, factors: list[Term]) -> Range:
        """They may be multiplied in any order."""
        parts = [self._reach_of_part(each, to_zero=False) for each in factors]
        orders = permutations(parts) if len(parts) <= MOST_PERMUTED else (parts, parts[::-1])
        ends: list[float] = []
        for so_far, *others in orders:
            for n, other in enumerate(others):
                if n > 0:  # it is a product already, which may have been rounded
                    so_far = self._or_rounded(so_far)
                so_far = Range.of(*(a * b for a in so_far for b in other))
            ends += [so_far.low, so_far.high]
        return Range.of(*ends)

    def _or_rounded(self, reach: Range, *, to_zero: bool = False) -> Range:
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
