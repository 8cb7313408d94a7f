"""A line of working, and how many digits its numbers need for it to be true."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction

from neurosim.explain.terms import Comparison, Quantity, Style, Term
from neurosim.notation import numerals
from neurosim.notation.writing import Form, in_maths

# Significant figures: those of a calculator, those of a float that a few operations leave alone,
# and all those of a float.
CALCULATOR, SURE, FLOAT = 12, 14, 17


@dataclass(frozen=True)
class Line:
    """subject = formula = the formula with its numbers = the subject's value.

    Attributes:
        reasons: Why the formula takes the branches that it does.
        is_printed: False for a formula that is too long.
        shown: The numeral of each operand. With none, the numbers are left out.
        results: The numeral of the subject. With none, there is a blank to fill in.
    """

    subject: Quantity
    formula: Term | None = None
    remark: str = ""
    reasons: tuple[Comparison, ...] = ()
    is_printed: bool = True
    shown: Mapping[Quantity, str] | None = None
    results: Mapping[Quantity, str] | None = None

    def because(self, form: Form) -> str:
        """The reasons, in brackets."""
        opening, joint, closing = (in_maths(words, form) for words in ("(as ", " and ", ")"))
        return opening + joint.join(each.write(Style(form)) for each in self.reasons) + closing

    def sides(self, form: Form) -> list[list[str]]:
        """What follows each equals sign, in pieces. A side that says nothing new is left out."""
        if self.results is None:
            return [[BLANK[form]]]
        result, sides = [self.subject.write(Style(form, self.results))], list[list[str]]()
        if self.formula and self.is_printed:
            if self.formula.write(Style("text")) != self.subject.symbol("text"):
                sides.append(self.formula.pieces(Style(form)))
            is_a_copy = isinstance(self.formula, Quantity)
            if self.shown is not None and not is_a_copy:
                numbers = self.formula.pieces(Style(form, self.shown))
                sides += [] if numbers in sides else [numbers]
        return [*(side for side in sides if side != result), result]


BLANK: dict[Form, str] = {
    "text": "_" * 16,
    "html": '<span class="blank"></span>',
    "tex": r"\underline{\vphantom{\Big|}\hspace{10em}}",
    "markdown": r"\underline{\hspace{10em}}",
}


def in_fractions(line: Line) -> Line:
    quantities = line.formula.quantities() if line.formula else ()
    shown = {each: str(numerals.exact(each.value)) for each in quantities}
    return replace(line, shown=shown, results={line.subject: str(line.subject.value)})


def in_decimals(line: Line, digits: int, entries: Sequence[Line] = ()) -> Line:
    """The line with its numerals. Redone from those of its operands, it gives that of its result,
    to within one unit in the last place. A line of matrices is true if all its `entries` are."""
    entries = entries or [line]
    if line.formula is None or not line.is_printed:
        results = {each.subject: each.subject.numeral(digits) for each in entries}
        return replace(line, results=results)
    fits = [_fit(entry, digits) for entry in entries]
    results = {entry.subject: result for entry, (result, _) in zip(entries, fits, strict=True)}
    extra = dict.fromkeys(line.formula.quantities(), 0)
    for _, needed in fits:
        if needed is None:
            return replace(line, results=results)
        extra |= {each: max(count, extra.get(each, 0)) for each, count in needed.items()}
    for more in range(FLOAT):  # entries share operands, and more digits can spoil a lucky one
        shown = {each: each.numeral(digits, count + more) for each, count in extra.items()}
        if len(entries) == 1 or all(_holds(e, shown, results[e.subject], digits) for e in entries):
            return replace(line, shown=shown, results=results)
    return replace(line, results=results)


def _fit(line: Line, digits: int) -> tuple[str, dict[Quantity, int] | None]:
    """The result's numeral, and the extra digits that each operand needs to give it."""
    operands = list(dict.fromkeys(line.formula.quantities() if line.formula else ()))

    def shown(extra: Mapping[Quantity, int]) -> dict[Quantity, str]:
        return {each: each.numeral(digits, extra[each]) for each in operands}

    if not all(math.isfinite(each.value) for each in [*operands, line.subject]):
        return numerals.decimal(line.subject.value, digits, 3), None
    for result, most in _results(line.subject.value, digits):
        for count in range(FLOAT):
            extra = dict.fromkeys(operands, count)
            if count and max(map(numerals.figures_in, shown(extra).values()), default=0) > most:
                break
            if _holds(line, shown(extra), result, digits):
                for each in operands[:16] if count else []:  # does this one need them?
                    if _holds(line, shown(extra | {each: 0}), result, digits):
                        extra[each] = 0
                return result, extra
    return next(_results(line.subject.value, digits))[0], None


def _results(value: numerals.Number, digits: int) -> Iterator[tuple[str, int]]:
    """Ways to write a result, best first, with the most figures that an operand may need for each.
    A tiny one has three figures, unless no calculator could confirm them."""
    is_whole = value == round(value) and numerals.size(value) < numerals.LARGE
    usual = numerals.decimal(value, 0 if is_whole else digits, 3)
    is_tiny = value and not float(f"{float(value):.{digits}f}")
    if numerals.figures_in(usual) <= SURE:
        yield usual, CALCULATOR if is_tiny else FLOAT
    for fewer in range(digits, -1, -1):
        text = (
            numerals.decimal(value, fewer)
            if numerals.size(value) >= 1
            else f"{float(value):.{fewer}f}"
        )
        if numerals.figures_in(text) <= SURE:
            yield text if float(text) else text.lstrip("-"), FLOAT


def _holds(line: Line, shown: Mapping[Quantity, str], result: str, digits: int) -> bool:
    """Both on paper and on a computer, which differ where many digits cancel."""
    if line.formula is None:
        return True
    unit = numerals.last_place(result)
    if unit == 1 and line.subject.value == round(line.subject.value):
        unit = Fraction(1, 10**digits)
    on_paper = {each: Fraction(numeral) for each, numeral in shown.items()}
    redone = (
        line.formula.evaluate(on_paper.__getitem__),
        line.formula.evaluate(lambda each: float(on_paper[each])),
    )
    return all(
        numerals.is_finite(each) and abs(Fraction(each) - Fraction(result)) < unit * 99 / 100
        for each in redone
    )
