"""Where the numbers of a solution come from: the step's own record, or the lines before them."""

import math
from collections.abc import Hashable, Sequence
from dataclasses import replace
from fractions import Fraction

from neurosim import checks
from neurosim.errors import InvalidValueError, TooLargeError
from neurosim.explain.digits import in_decimals, in_fractions
from neurosim.explain.lines import Line
from neurosim.explain.terms import TINY_FIGURES, Quantity
from neurosim.notation import numerals
from neurosim.notation.numerals import Number

MOST_DIGITS = 70  # above or below a fraction's line, if it is to fit on a row


class Sheet:
    """Every value is the one that the engine had, in full."""

    def __init__(self, digits: int) -> None:
        self.digits = checks.whole(digits, "digits", high=numerals.MOST_PLACES)

    def recall(self, quantity: Quantity) -> Quantity:
        """With the value that later lines are to use."""
        return quantity

    def enter(self, line: Line) -> Line:
        """The line as it is printed, with the numbers that this sheet gives it."""
        return self.printed(line)

    def printed(self, line: Line, entries: Sequence[Line] = ()) -> Line:
        """With its numerals. A line of matrices has the lines of its `entries`."""
        return in_decimals(line, self.digits, entries)


class Carried(Sheet):
    """Each value is worked out from the lines before it, as on paper. They must come in order."""

    def __init__(self, digits: int) -> None:
        super().__init__(digits)
        self.values: dict[Hashable, Number] = {}

    def recall(self, quantity: Quantity) -> Quantity:
        if quantity.key in self.values:
            return replace(quantity, value=self.values[quantity.key])
        if quantity.is_given:
            return replace(quantity, value=self.given(quantity))
        return quantity

    def enter(self, line: Line) -> Line:
        formula = line.formula and line.formula.substituted(self.recall)
        line = replace(line, formula=formula, subject=self.recall(line.subject))
        if line.subject.key not in self.values:
            self.values[line.subject.key] = self.result(line)
        return self.printed(replace(line, subject=self.recall(line.subject)))

    def given(self, quantity: Quantity) -> Number:
        """The value to work with, of a quantity that comes with the question."""
        return numerals.exact(quantity.value) if math.isfinite(quantity.value) else quantity.value

    def result(self, line: Line) -> Number:
        """The value to carry on."""
        raise NotImplementedError


def is_kept_to_figures(quantity: Quantity) -> bool:
    """And not to places. An optimiser's memories may be tiny, and are divided by."""
    return quantity.kind == "memory"


class Rounded(Carried):
    """Each result is rounded, and the rounded value is carried on."""

    def given(self, quantity: Quantity) -> Number:
        """As the question prints it."""
        if not math.isfinite(quantity.value):
            return quantity.value
        return Fraction(quantity.numeral(self.digits)) if quantity.key else super().given(quantity)

    def result(self, line: Line) -> Number:
        if line.formula is None and line.subject.is_given:
            return line.subject.value
        value = line.formula.evaluate() if line.formula else math.nan
        if not numerals.is_finite(value):  # say, a divisor was rounded to 0
            value = line.subject.value
        if not math.isfinite(value):
            return value
        if is_kept_to_figures(line.subject):
            return Fraction(numerals.significant(value, max(self.digits, TINY_FIGURES)))
        return numerals.rounded(value, self.digits)


class Exact(Carried):
    """In fractions."""

    def result(self, line: Line) -> Number:
        value = line.formula.evaluate() if line.formula else numerals.exact(line.subject.value)
        if not isinstance(value, Fraction):
            raise InvalidValueError(
                f"numbers='exact' needs rational arithmetic, but {line.subject.symbol('text')} is "
                "no fraction: use linear, ReLU or step neurons with a squared loss, or "
                "numbers='rounded'"
            )
        if max(abs(value.numerator), value.denominator) > 10**MOST_DIGITS:
            raise TooLargeError(
                f"as a fraction, {line.subject.symbol('text')} has over {MOST_DIGITS} digits: give "
                "the network rounder weights, or use numbers='rounded'"
            )
        return value

    def printed(self, line: Line, entries: Sequence[Line] = ()) -> Line:
        return in_fractions(line, entries)


SHEETS: dict[str, type[Sheet]] = {"full": Sheet, "rounded": Rounded, "exact": Exact}
