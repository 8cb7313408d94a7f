"""How many digits the numbers of a line need for it to be true."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from fractions import Fraction

from neurosim.explain.lines import Line
from neurosim.explain.terms import TINY_FIGURES, Quantity
from neurosim.notation import numerals

# Significant figures
CALCULATOR = 12
SURE = 14  # those of a float that a few operations leave alone
FLOAT = 17

MOST_TRIMMED = 16  # operands that are each tried without their extra digits


def in_fractions(line: Line, entries: Sequence[Line] = ()) -> Line:
    """The line with its numerals, which are exact."""
    shown = {each: str(numerals.exact(each.value)) for each in _operands(line)}
    results = {each.subject: str(each.subject.value) for each in entries or [line]}
    return replace(line, shown=shown, results=results)


def in_decimals(line: Line, digits: int, entries: Sequence[Line] = ()) -> Line:
    """The line with its numerals. Redone from those of its operands, it gives that of its result,
    to within one unit in the last place. A line of matrices is true if all its `entries` are."""
    entries = entries or [line]
    if line.formula is None or not line.is_printed:
        results = {each.subject: each.subject.numeral(digits) for each in entries}
        return replace(line, results=results)
    fits = [_fit(entry, digits) for entry in entries]
    results = {entry.subject: result for entry, (result, _) in zip(entries, fits, strict=True)}
    extra = dict.fromkeys(_operands(line), 0)
    for _, needed in fits:
        if needed is None:
            return replace(line, results=results)
        for operand, count in needed.items():
            extra[operand] = max(count, extra.get(operand, 0))
    for more in range(FLOAT):  # entries share operands, and more digits can spoil a lucky one
        shown = {each: each.numeral(digits, count + more) for each, count in extra.items()}
        each_holds = (_holds(entry, shown, results[entry.subject], digits) for entry in entries)
        if len(entries) == 1 or all(each_holds):
            return replace(line, shown=shown, results=results)
    return replace(line, results=results)


def _operands(line: Line) -> list[Quantity]:
    """Each of them once."""
    return list(dict.fromkeys(line.formula.quantities())) if line.formula else []


def _fit(line: Line, digits: int) -> tuple[str, dict[Quantity, int] | None]:
    """The result's numeral, and the extra digits that each operand needs to give it. Those are
    None if no number of digits will do."""
    operands = _operands(line)

    def shown(extra: Mapping[Quantity, int]) -> dict[Quantity, str]:
        return {each: each.numeral(digits, extra[each]) for each in operands}

    def trimmed(extra: dict[Quantity, int], result: str) -> dict[Quantity, int]:
        for operand in operands[:MOST_TRIMMED]:
            without = extra | {operand: 0}
            if _holds(line, shown(without), result, digits):
                extra = without
        return extra

    if not all(math.isfinite(each.value) for each in [*operands, line.subject]):
        return numerals.decimal(line.subject.value, digits, TINY_FIGURES), None
    for result, most_figures in _results(line.subject.value, digits):
        for count in range(FLOAT):
            extra = dict.fromkeys(operands, count)
            if count > 0 and _most_figures_in(shown(extra).values()) > most_figures:
                break
            if _holds(line, shown(extra), result, digits):
                return result, trimmed(extra, result) if count > 0 else extra
    best, _ = next(_results(line.subject.value, digits))
    return best, None


def _most_figures_in(shown: Iterable[str]) -> int:
    return max(map(numerals.figures_in, shown), default=0)


def _results(value: numerals.Number, digits: int) -> Iterator[tuple[str, int]]:
    """Ways to write a result, best first, with the most figures that an operand may need for each.
    A tiny one has three figures, unless no calculator could confirm them."""
    is_whole = value == round(value) and numerals.size(value) < numerals.LARGE
    usual = numerals.decimal(value, 0 if is_whole else digits, TINY_FIGURES)
    if numerals.figures_in(usual) <= SURE:
        yield usual, CALCULATOR if numerals.vanishes(value, digits) else FLOAT
    for fewer in range(digits, -1, -1):
        if numerals.size(value) >= 1:
            text = numerals.decimal(value, fewer)
        else:
            text = f"{float(value):.{fewer}f}"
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
    allowed = unit * 99 / 100  # so that a reader's own rounding cannot tip it over
    return all(
        numerals.is_finite(each) and abs(Fraction(each) - Fraction(result)) < allowed
        for each in redone
    )
