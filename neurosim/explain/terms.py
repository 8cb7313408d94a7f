"""Formulas that can be written in symbols or with their numbers, as text, LaTeX or HTML.

Terms are built with Python's own operators. `writer.py` makes them from the engines' formulas.
"""

from __future__ import annotations

import html
import unicodedata
from dataclasses import dataclass
from typing import NamedTuple

from neurosim.drawing.text import MINUS, decimal, significant

TEX = {
    "ε": r"\varepsilon",
    "Δ": r"\Delta",
    "′": "'",
    "Σ": r"\Sigma",
    "Π": r"\Pi",
    "λ": r"\lambda",
    "_": r"\_",
}
TEX |= {"≤": r"\le", "≥": r"\ge", "≠": r"\ne", "ο": "o", "ς": r"\varsigma"}
SUM, PRODUCT, POWER, ATOM = range(4)  # how tightly a term binds


def _in_tex(char: str) -> str:
    """A character of a symbol. A user's setting or memory may be named in any alphabet."""
    if char in TEX or char.isascii():
        return TEX.get(char, char)
    if "α" <= char <= "ω":
        return "\\" + unicodedata.name(char).split()[-1].lower()
    return rf"\text{{{char}}}" if char <= "ÿ" else rf"\text{{U+{ord(char):04X}}}"


class Style(NamedTuple):
    form: str  # "text", "tex" or "html"
    digits: int = 4
    numbers: bool = False  # write each quantity's value, not its symbol

    def numeral(self, text: str) -> str:
        mantissa, _, power = text.partition("e")
        if self.form == "tex":
            return rf"{mantissa}{{\cdot}}10^{{{power}}}" if power else text
        return text.replace("-", MINUS) if self.form == "html" else text

    def result(self, value: float) -> str:
        whole = value.is_integer() and abs(value) < 1e9
        return self.numeral(decimal(value, 0 if whole else self.digits, 3))


class Term:
    binding = ATOM

    def write(self, style: Style) -> str:
        raise NotImplementedError

    def within(self, binding: int, style: Style, first: bool = True) -> str:
        """In brackets, if it binds less tightly than this or would put two signs together."""
        text = self.write(style)
        signed = text.startswith(("-", MINUS)) and not first
        return f"({text})" if self.binding < binding or signed else text

    def __add__(self, other: Term | float) -> Term:
        return Sum(((1, self), (1, as_term(other))))

    def __radd__(self, other: float) -> Term:
        return as_term(other) + self

    def __sub__(self, other: Term | float) -> Term:
        return self if other == 0 else Sum(((1, self), (-1, as_term(other))))

    def __rsub__(self, other: float) -> Term:
        return as_term(other) - self

    def __mul__(self, other: Term | float) -> Term:
        return self if other == 1 else Product(self, as_term(other))

    def __rmul__(self, other: float) -> Term:
        return as_term(other) * self

    def __truediv__(self, other: Term) -> Term:
        return Quotient(self, other)

    def __rtruediv__(self, other: float) -> Term:
        return as_term(other) / self

    def __neg__(self) -> Term:
        if isinstance(self, Sum) and self.is_negation:
            return self.parts[0][1]
        return Sum(((-1, self),))

    def __pow__(self, other: Term | float) -> Term:
        return Power(self, as_term(other))


def as_term(value: Term | float) -> Term:
    """A number in a formula is shown in full, unless it never ends, as the root of 2 does not."""
    if isinstance(value, Term):
        return value
    return Quantity("", "", value, figures=12 if len(repr(value)) < 12 else 5)


@dataclass(frozen=True)
class Quantity(Term):
    """A symbol and its value. `figures` asks for at least so many significant figures."""

    letter: str
    index: str
    value: float
    note: str = ""  # such as "new"
    figures: int = 0

    def symbol(self, form: str) -> str:
        note = f"({self.note})" if self.note else ""
        if form == "text":
            joint = "_" if self.index[:1].isalpha() else ""
            index = self.index.replace("in,", "in_" if self.letter == "δ" else "in")
            return f"{self.letter}{joint}{index}{note}"
        if form == "html":
            return f"<i>{self.letter}</i><sub>{self.index}</sub>{note}"
        parts = [_in_tex(char) for char in self.letter]
        letter = "".join(f"{part} " if part[1:].isalpha() else part for part in parts).strip()
        index = self.index.replace("in,", r"\mathrm{in},")
        is_word = len(self.letter) > 1 and self.letter.isidentifier() and self.letter[0] != "Δ"
        letter = rf"\mathrm{{{letter}}}" if is_word else letter
        return letter + (f"_{{{index}}}" if index else "") + (rf"\text{{{note}}}" if note else "")

    def write(self, style: Style) -> str:
        if self.letter and not style.numbers:
            return self.symbol(style.form)
        if self.figures:
            decimals = style.digits + len(f"{abs(self.value):.0f}")
            return style.numeral(significant(self.value, min(15, max(self.figures, decimals))))
        text = decimal(self.value, style.digits, 3)
        exact = "." in text and "e" not in text and abs(float(text) - self.value) < 1e-15
        return style.numeral(text.rstrip("0").rstrip(".") if exact else text)


@dataclass(frozen=True)
class Sum(Term):
    parts: tuple[tuple[int, Term], ...]  # each with its sign

    @property
    def binding(self) -> int:  # type: ignore[override]
        alone = len(self.parts) == 1 and self.parts[0][0] > 0
        return self.parts[0][1].binding if alone else SUM

    @property
    def is_negation(self) -> bool:
        return len(self.parts) == 1 and self.parts[0][0] < 0

    def pieces(self, style: Style) -> list[str]:
        """Each part with its sign: the places where a long line may break."""
        minus, pieces = MINUS if style.form == "html" else "-", list[str]()
        for sign, term in self.parts:
            if not pieces and sign > 0:
                pieces += term.pieces(style) if isinstance(term, Sum) else [term.write(style)]
            else:
                space = " " if pieces else ""
                pieces.append(
                    f"{'+' if sign > 0 else minus}{space}{term.within(PRODUCT, style, False)}"
                )
        return pieces

    def write(self, style: Style) -> str:
        return " ".join(self.pieces(style))


@dataclass(frozen=True)
class Product(Term):
    left: Term
    right: Term
    binding = PRODUCT

    def write(self, style: Style) -> str:
        times, beside = (r" \times ", r"\,") if style.form == "tex" else (" × ", " ")
        left = _factor(self.left, style, first=not style.numbers)
        right = _factor(self.right, style, first=False)
        return left + (times if style.numbers or right[0].isdigit() else beside) + right


def _factor(term: Term, style: Style, first: bool) -> str:
    """On one line, a / b c could be read in two ways."""
    inline_quotient = isinstance(term, Quotient) and style.form != "tex"
    return term.within(ATOM if inline_quotient else PRODUCT, style, first)


@dataclass(frozen=True)
class Quotient(Term):
    top: Term
    bottom: Term
    binding = PRODUCT

    def write(self, style: Style) -> str:
        if style.form == "tex":
            return rf"\frac{{{self.top.write(style)}}}{{{self.bottom.write(style)}}}"
        return f"{self.top.within(PRODUCT, style)} / {self.bottom.within(POWER, style, False)}"


@dataclass(frozen=True)
class Power(Term):
    base: Term
    exponent: Term
    binding = POWER

    def write(self, style: Style) -> str:
        layout = {"text": "{}^{}", "tex": "{{{}}}^{{{}}}", "html": "{}<sup>{}</sup>"}[style.form]
        exponent = self.exponent.within(ATOM if style.form == "text" else SUM, style)
        return layout.format(self.base.within(ATOM, style, False), exponent)


@dataclass(frozen=True)
class Bars(Term):
    """An absolute value."""

    inside: Term

    def write(self, style: Style) -> str:
        layout = r"\lvert {} \rvert" if style.form == "tex" else "|{}|"
        return layout.format(self.inside.write(style))


@dataclass(frozen=True)
class Comparison(Term):
    left: Term
    sign: str
    right: Term

    def write(self, style: Style) -> str:
        escaped = {"tex": _in_tex(self.sign), "html": html.escape(self.sign)}
        sign = escaped.get(style.form, self.sign)
        return f"{self.left.write(style)} {sign} {self.right.write(style)}"


@dataclass(unsafe_hash=True, init=False)
class Call(Term):
    """A function of some terms, such as exp or max."""

    name: str
    arguments: tuple[Term, ...]

    def __init__(self, name: str, *arguments: Term | float) -> None:
        self.name, self.arguments = name, tuple(map(as_term, arguments))

    def write(self, style: Style) -> str:
        inside = ", ".join(argument.write(style) for argument in self.arguments)
        if style.form != "tex":
            return f"{self.name}({inside})"
        if self.name == "sqrt":
            return rf"\sqrt{{{inside}}}"
        name = self.name if self.name == "f" else rf"\operatorname{{{self.name}}}"
        return f"{name}({inside})"


def total(terms: list[Term]) -> Term:
    return Sum(tuple((1, term) for term in terms)) if terms else as_term(0)


class Line(NamedTuple):
    """subject = formula = the formula with its numbers = the subject's value."""

    subject: Quantity
    formula: Term | None = None
    remark: str = ""
    reasons: tuple[Comparison, ...] = ()  # why the formula takes the branches that it does

    def because(self, style: Style) -> str:
        """The reasons, in brackets."""
        words = "(as ", " and ", ")"
        opening, joint, closing = (rf"\text{{{w}}}" if style.form == "tex" else w for w in words)
        return opening + joint.join(reason.write(style) for reason in self.reasons) + closing

    def sides(self, style: Style) -> list[list[str]]:
        """What follows each equals sign, in pieces. A side that says nothing new is left out."""
        subject, sides = self.subject, list[list[str]]()
        numbers = style._replace(numbers=True)
        for each in (style, numbers):
            if self.formula and (pieces := Sum(((1, self.formula),)).pieces(each)) not in sides:
                sides.append(pieces)
        is_a_copy = isinstance(self.formula, Quantity) and len(sides) == 2
        if is_a_copy or (sides and sides[-1] == [subject.write(numbers)]):
            sides.pop()
        return [
            *sides,
            [
                subject.write(numbers)
                if subject.figures or not self.formula
                else style.result(subject.value)
            ],
        ]
