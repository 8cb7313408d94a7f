"""Formulas that can be written in symbols or with their numbers, and worked out again.

Terms are built with Python's own operators. `writer.py` makes them from the engines' formulas.
"""

from __future__ import annotations

import html
import math
from collections.abc import Callable, Hashable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from fractions import Fraction
from typing import NamedTuple

from neurosim.notation import numerals
from neurosim.notation.characters import MINUS, NAMES
from neurosim.notation.numerals import Number
from neurosim.notation.runs import Runs
from neurosim.notation.writing import Form, written

SUM, PRODUCT, POWER, ATOM = range(4)  # how tightly a term binds

USUAL_DIGITS = 4  # decimals, where none were asked for
TINY_FIGURES = 3  # significant figures of a number that its decimals would show as 0
SIMPLE_DENOMINATOR = 1000  # below which a constant is shown as a fraction, as 1/35 is
EXACT_EXPONENTS = range(-64, 65)  # those to which a fraction is raised exactly


class Style(NamedTuple):
    form: Form
    shown: Mapping[Quantity, str] | None = None  # each quantity's numeral, or None for symbols

    @property
    def is_tex(self) -> bool:
        return self.form in ("tex", "markdown")

    @property
    def minus(self) -> str:
        return MINUS if self.form == "html" else "-"

    def numeral(self, text: str) -> str:
        if not self.is_tex:
            return text.replace("-", self.minus)
        if "/" in text:
            sign = "-" if text.startswith("-") else ""
            top, bottom = text.removeprefix(sign).split("/")
            return rf"{sign}\tfrac{{{top}}}{{{bottom}}}"
        mantissa, _, power = text.partition("e")
        return rf"{mantissa}{{\cdot}}10^{{{power}}}" if power else text

    def sign(self, sign: str) -> str:
        """Such as ≤ or ⊙."""
        if not self.is_tex:
            return html.escape(sign) if self.form == "html" else sign
        if self.form == "markdown" and sign in "<>":
            return r"\lt" if sign == "<" else r"\gt"
        return "\\" + NAMES[sign] if sign in NAMES else sign


class Term:
    """A formula, or a part of one."""

    operands: tuple[Term, ...] = ()

    def write(self, style: Style) -> str:
        raise NotImplementedError

    def calculate(self, *operands: Number) -> Number:
        """Fractions give a fraction, wherever the answer is one."""
        raise NotImplementedError

    def binding(self, style: Style) -> int:
        return ATOM

    def pieces(self, style: Style) -> list[str]:
        """A long line may break between these."""
        return [self.write(style)]

    def within(self, binding: int, style: Style, *, first: bool = True) -> str:
        """In brackets, if it binds less tightly than this or would put two signs together."""
        text = self.write(style)
        signed = text.startswith(("-", MINUS)) and not first
        return bracketed(text, style) if self.binding(style) < binding or signed else text

    def evaluate(self, read: Callable[[Quantity], Number] = lambda each: each.value) -> Number:
        """NaN where a calculator would show an error."""
        try:
            return self.calculate(*(operand.evaluate(read) for operand in self.operands))
        except (ArithmeticError, ValueError):
            return math.nan

    def quantities(self) -> Iterator[Quantity]:
        for operand in self.operands:
            yield from operand.quantities()

    def substituted(self, other: Callable[[Quantity], Quantity]) -> Term:
        return self

    def __add__(self, other: Term | float) -> Term:
        return total([self, as_term(other)])

    def __radd__(self, other: float) -> Term:
        return as_term(other) + self

    def __sub__(self, other: Term | float) -> Term:
        return self if other == 0 else total([self, Sum((as_term(other),), (-1,))])

    def __rsub__(self, other: float) -> Term:
        return as_term(other) - self

    def __mul__(self, other: Term | float) -> Term:
        return self if other == 1 else Product((self, as_term(other)))

    def __rmul__(self, other: float) -> Term:
        return as_term(other) * self

    def __truediv__(self, other: Term) -> Term:
        return Quotient((self, other))

    def __rtruediv__(self, other: float) -> Term:
        return as_term(other) / self

    def __neg__(self) -> Term:
        return self.negated() or Sum((self,), (-1,))

    def negated(self) -> Term | None:
        """Its negative, if that needs no further sign: b - a for a - b."""
        return None

    def __pow__(self, other: Term | float) -> Term:
        return Power((self, as_term(other)))


def bracketed(text: str, style: Style) -> str:
    return rf"\left({text}\right)" if style.is_tex and r"\begin" in text else f"({text})"


def as_term(value: Term | Number) -> Term:
    if isinstance(value, Term):
        return value
    return Quantity((), numerals.exact(value) if math.isfinite(value) else value, is_given=True)


@dataclass(frozen=True)
class Quantity(Term):
    """A symbol and its value. With no symbol, it is a number that is part of a formula.

    Attributes:
        key: What it is, whatever it is called: ("delta", 3) is neuron 3's delta.
        sign: -1 if the notation's quantity is minus the engines', as a threshold is.
        is_given: It comes with the question, so it is shown in full if it is short.
        by: For a derivative, the symbol under the line.
        stands_for: What it abridges, as in Σ(295 more).
    """

    runs: Runs
    value: Number
    key: tuple[Hashable, ...] = ()
    sign: int = 1
    is_given: bool = False
    by: Runs = ()
    stands_for: Term | None = field(default=None, compare=False)

    @property
    def kind(self) -> Hashable:
        """Such as "delta", or None if it has no key."""
        return self.key[0] if self.key else None

    @property
    def signed(self) -> Term:
        """As the engines' formulas have it."""
        return self if self.sign > 0 else -self

    def symbol(self, form: Form) -> str:
        text = written(self.runs, form)
        if not self.by:
            return text
        under = written(self.by, form)
        return rf"\frac{{{text}}}{{{under}}}" if Style(form).is_tex else f"{text}/{under}"

    def numeral(self, digits: int, extra: int = 0) -> str:
        """As an operand, with `extra` digits more than is usual. What is exact has no padding."""
        if not math.isfinite(self.value):
            return str(self.value)
        if self.is_given and numerals.is_short(self.value):
            return numerals.significant(self.value, numerals.SHORT)
        is_a_constant = self.is_given and not self.key
        if is_a_constant and (simple := numerals.exact(self.value)):
            if simple.denominator < SIMPLE_DENOMINATOR:
                return str(simple)
            return numerals.significant(self.value, max(digits, USUAL_DIGITS) + 1 + extra)
        if numerals.size(self.value) >= numerals.LARGE:
            return numerals.significant(self.value, digits + 1 + extra)
        if numerals.vanishes(self.value, digits):
            return numerals.significant(self.value, TINY_FIGURES + extra)
        text = numerals.decimal(self.value, digits + extra)
        is_exact = "." in text and math.isclose(float(text), self.value, rel_tol=1e-15)
        return text.rstrip("0").rstrip(".") if is_exact else text

    def write(self, style: Style) -> str:
        if style.shown is not None:
            return style.numeral(style.shown[self])
        return self.symbol(style.form) if self.runs else style.numeral(self.numeral(USUAL_DIGITS))

    def binding(self, style: Style) -> int:
        if style.shown is None and self.runs:  # it is written as its symbol
            return PRODUCT if style.is_tex and self.by else ATOM
        numeral = self.write(style._replace(form="text"))
        if style.is_tex:
            return PRODUCT if "/" in numeral or "e" in numeral else ATOM
        return SUM if "/" in numeral else ATOM

    def evaluate(self, read: Callable[[Quantity], Number] = lambda each: each.value) -> Number:
        return read(self)

    def quantities(self) -> Iterator[Quantity]:
        yield self

    def substituted(self, other: Callable[[Quantity], Quantity]) -> Term:
        return other(self)


@dataclass(frozen=True)
class Compound(Term):
    """An operation on other terms."""

    operands: tuple[Term, ...] = field()

    def substituted(self, other: Callable[[Quantity], Quantity]) -> Term:
        return replace(self, operands=tuple(each.substituted(other) for each in self.operands))


@dataclass(frozen=True)
class Sum(Compound):
    """Each operand has a sign, 1 or -1. So -a is a sum of one operand."""

    signs: tuple[int, ...]

    @property
    def is_negation(self) -> bool:
        return self.signs == (-1,)

    def negated(self) -> Term | None:
        if self.is_negation:
            return self.operands[0]
        return Sum(self.operands[::-1], self.signs) if self.signs == (1, -1) else None

    def binding(self, style: Style) -> int:
        return SUM

    def calculate(self, *operands: Number) -> Number:
        return sum(sign * each for sign, each in zip(self.signs, operands, strict=True))

    def pieces(self, style: Style) -> list[str]:
        pieces: list[str] = []
        for sign, term in zip(self.signs, self.operands, strict=True):
            if not pieces and sign > 0:
                pieces += term.pieces(style)
                continue
            first, *more = _after_a_sign(term, style)
            operator = "+" if sign > 0 else style.minus
            space = " " if pieces else ""
            pieces += [operator + space + first, *more]
        return pieces

    def write(self, style: Style) -> str:
        return " ".join(self.pieces(style))


def _after_a_sign(term: Term, style: Style) -> list[str]:
    """Its pieces, with any brackets that they need there. A fraction such as 1/3 needs none."""
    is_unsigned = isinstance(term, Quantity) and not term.write(style).startswith(style.minus)
    if not (is_unsigned or isinstance(term, Product)):
        return [term.within(PRODUCT, style, first=False)]
    first, *more = term.pieces(style)
    if first.startswith(style.minus):
        first = bracketed(first, style)
    return [first, *more]


def total(terms: list[Term]) -> Term:
    """Adding a negation is written as taking away."""
    if not terms:
        return as_term(0)
    if len(terms) == 1:
        return terms[0]
    operands: list[Term] = []
    signs: list[int] = []
    for term in terms:
        is_negation = isinstance(term, Sum) and term.is_negation
        operands.append(term.operands[0] if is_negation else term)
        signs.append(-1 if is_negation else 1)
    return Sum(tuple(operands), tuple(signs))


@dataclass(frozen=True)
class Product(Compound):
    def negated(self) -> Term | None:
        left, right = self.operands
        return replace(self, operands=(other, right)) if (other := left.negated()) else None

    def binding(self, style: Style) -> int:
        return PRODUCT

    def calculate(self, *operands: Number) -> Number:
        return operands[0] * operands[1]

    def write(self, style: Style) -> str:
        left = factor(self.operands[0], style, first=style.shown is None)
        right = factor(self.operands[1], style, first=False)
        if style.shown is not None or right[0].isdigit() or right.startswith(r"\tfrac"):
            return f"{left} {style.sign('×')} {right}"
        space = {"tex": r"\,", "markdown": r"\thinspace "}.get(style.form, " ")
        return left + space + right


def factor(term: Term, style: Style, *, first: bool) -> str:
    """On one line, a / b c could be read in two ways."""
    inline_quotient = isinstance(term, Quotient) and not style.is_tex
    return term.within(ATOM if inline_quotient else PRODUCT, style, first=first)


@dataclass(frozen=True)
class Quotient(Compound):
    def binding(self, style: Style) -> int:
        return PRODUCT

    def negated(self) -> Term | None:
        top, bottom = self.operands
        return other / bottom if (other := top.negated()) else None

    def calculate(self, *operands: Number) -> Number:
        return operands[0] / operands[1]

    def pieces(self, style: Style) -> list[str]:
        """A long sum over a number, such as a mean, stays on the line so that it can break."""
        top, bottom = self.operands
        if not isinstance(top, Sum) or len(top.operands) < 3:
            return [self.write(style)]
        first, *middle, last = top.pieces(style)
        return [f"({first}", *middle, f"{last}) / {bottom.within(POWER, style, first=False)}"]

    def write(self, style: Style) -> str:
        top, bottom = self.operands
        if style.is_tex:
            return rf"\frac{{{top.write(style)}}}{{{bottom.write(style)}}}"
        return f"{top.within(PRODUCT, style)} / {bottom.within(POWER, style, first=False)}"


@dataclass(frozen=True)
class Power(Compound):
    def binding(self, style: Style) -> int:
        return POWER

    def calculate(self, *operands: Number) -> Number:
        base, exponent = operands
        if isinstance(base, Fraction) and exponent in EXACT_EXPONENTS:
            return base ** int(exponent)
        return math.pow(base, exponent)

    def write(self, style: Style) -> str:
        base = self.operands[0].within(ATOM, style, first=False)
        exponent = self.operands[1]
        if style.is_tex:
            return f"{{{base}}}^{{{exponent.write(style)}}}"
        if style.form == "html":
            return f"{base}<sup>{exponent.write(style)}</sup>"
        return f"{base}^{exponent.within(ATOM, style)}"


@dataclass(frozen=True)
class Bars(Compound):
    """An absolute value."""

    def calculate(self, *operands: Number) -> Number:
        return numerals.size(operands[0])

    def write(self, style: Style) -> str:
        layout = r"\lvert {} \rvert" if style.is_tex else "|{}|"
        return layout.format(self.operands[0].write(style))


@dataclass(frozen=True)
class Comparison(Compound):
    sign: str

    def write(self, style: Style) -> str:
        left, right = self.operands
        return f"{left.write(style)} {style.sign(self.sign)} {right.write(style)}"


@dataclass(frozen=True)
class Call(Compound):
    """A function of some terms, such as exp. If it `is_rational`, as max is, it keeps fractions."""

    name: str
    function: Callable[..., Number] = field(compare=False)
    is_rational: bool = False

    def calculate(self, *operands: Number) -> Number:
        if not self.is_rational:
            return self.function(*map(float, operands))
        result = self.function(*operands)
        return numerals.exact(result) if isinstance(operands[0], Fraction) else result

    def write(self, style: Style) -> str:
        inside = ", ".join(operand.write(style) for operand in self.operands)
        if not style.is_tex:
            return f"{self.name}({inside})"
        if self.name == "sqrt":
            return rf"\sqrt{{{inside}}}"
        name = {"f": "f", "f′": "f'"}.get(self.name, rf"\mathrm{{{self.name}}}")
        return name + bracketed(inside, style)


def largest(terms: list[Term]) -> Term:
    return Call(tuple(terms), "max", lambda *each: max(each), is_rational=True)


def abridged(runs: Runs, term: Term) -> Quantity:
    """One symbol for a term that is too long to show."""
    return Quantity(runs, term.evaluate(), stands_for=term)


def symbol_alone(runs: Runs) -> Quantity:
    """For a sentence or the head of a column, where no value is shown."""
    return Quantity(runs, 0)
