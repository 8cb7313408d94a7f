"""Where the numbers of a solution come from: the step's own record, or the lines before them."""

import math
from collections.abc import Hashable, Sequence
from dataclasses import replace
from fractions import Fraction

from neurosim import checks
from neurosim.errors import InvalidValueError, TooLargeError
from neurosim.explain.lines import Line, in_decimals, in_fractions
from neurosim.explain.terms import Quantity
from neurosim.notation import numerals
from neurosim.notation.numerals import Number

MOST_DIGITS = 10**70  # a fraction past this would not fit on a row


class Sheet:
    """Every value is the one that the engine had, in full."""

    def __init__(self, digits: int) -> None:
        self.digits = checks.whole(digits, "digits", high=15)

    def recall(self, quantity: Quantity) -> Quantity:
        """With the value that later lines are to use."""
        return quantity

    def enter(self, line: Line) -> Line:
        """The line as it is printed. Its formula has the engines' signs."""
        if line.formula and line.subject.sign < 0:
            line = replace(line, formula=-line.formula)
        return self.printed(self._worked(line))

    def _worked(self, line: Line) -> Line:
        return line

    def printed(self, line: Line, entries: Sequence[Line] = ()) -> Line:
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

    def _worked(self, line: Line) -> Line:
        formula = line.formula and line.formula.substituted(self.recall)
        line = replace(line, formula=formula, subject=self.recall(line.subject))
        if line.subject.key not in self.values:
            self.values[line.subject.key] = self.result(line)
        return replace(line, subject=self.recall(line.subject))

    def given(self, quantity: Quantity) -> Number:
        return numerals.exact(quantity.value) if math.isfinite(quantity.value) else quantity.value

    def result(self, line: Line) -> Number:
        raise NotImplementedError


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
        if line.subject.key[0] == "memory" and math.isfinite(
            value
        ):  # which may be tiny, and divide
            return Fraction(numerals.significant(value, max(self.digits, 3)))
        return numerals.rounded(value, self.digits) if math.isfinite(value) else value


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
        if max(abs(value.numerator), value.denominator) > MOST_DIGITS:
            raise TooLargeError(
                f"as a fraction, {line.subject.symbol('text')} has over 70 digits: give the "
                "network rounder weights, or use numbers='rounded'"
            )
        return value

    def printed(self, line: Line, entries: Sequence[Line] = ()) -> Line:
        results = {each.subject: str(each.subject.value) for each in entries or [line]}
        return replace(in_fractions(line), results=results)


SHEETS: dict[str, type[Sheet]] = {"full": Sheet, "rounded": Rounded, "exact": Exact}
