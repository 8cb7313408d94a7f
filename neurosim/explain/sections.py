"""What a document is made of, and what every form of it has in common: words, rows and cells."""

import html
import re
from dataclasses import dataclass, field
from typing import NamedTuple

from neurosim.drawing.diagram import Diagram
from neurosim.explain.lines import Line
from neurosim.explain.terms import Quantity, Style, Term
from neurosim.notation import latex
from neurosim.notation.numerals import decimal
from neurosim.notation.writing import Form


class Name(NamedTuple):
    """The user's own text, which must stay text."""

    text: str


Prose = list[str | Name | Term | Line]  # a term is in symbols, and a line states its result


class Grid(NamedTuple):
    header: list[Quantity]
    groups: list[tuple[str, list[list[float | None]]]]  # rows, under a title for each group


@dataclass
class Section:
    title: str
    prose: list[Prose] = field(default_factory=list)
    lines: list[Line | str] = field(default_factory=list)  # text marks what is left out
    grid: Grid | None = None
    figure: Diagram | None = None
    is_major: bool = False  # its title is like a document's, and starts a new page


def words(prose: Prose, form: Form) -> str:
    return "".join(_word(part, form) for part in prose)


def _word(part: str | Name | Term | Line, form: Form) -> str:
    if isinstance(part, Line):
        return _maths(f"{part.subject.symbol(form)} = {part.sides(form)[-1][0]}", form)
    if isinstance(part, Term):
        return _maths(part.write(Style(form)), form)
    text = part.text if isinstance(part, Name) else part
    if form == "markdown" and isinstance(part, Name):  # nothing is markup or maths in a code span
        fence = "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
        return f"{fence} {text} {fence}"
    if form == "tex":
        if isinstance(part, Name):
            return rf"\textsf{{{latex.escape(text)}}}"
        return latex.escape(text).replace("\\ ", " ").replace(r"\textquotesingle{}", "'")
    return html.escape(text) if form == "html" else text


def _maths(text: str, form: Form) -> str:
    if form == "markdown":
        return f"${unemphasised(text)}$"
    if form == "html":
        return f'<span class="maths">{text}</span>'
    return f"${text}$" if form == "tex" else text


def unemphasised(maths: str) -> str:
    """Markdown would take the _ of }_{ for the start of italics, unless a space follows."""
    return re.sub(r"(?<=\W)_", "_ ", maths)


# In text, a matrix is written between these, with its rows on lines of their own.
OPENS, CLOSES = "\x02", "\x03"


def width_of(piece: str) -> int:
    """In characters. A matrix is as wide as its first row."""
    return len(re.sub(f"\n[^{CLOSES}]*|[{OPENS}{CLOSES}]", "", piece))


def rows_of(line: Line, form: Form, width: int) -> list[str]:
    """All that follows the subject. A line that is too long gets a row for each side, or more."""
    sides, as_text = line.sides(form), line.sides("text")
    if list(map(len, sides)) != list(map(len, as_text)):  # two sides read alike in one form only
        as_text = sides
    widths = [[width_of(piece) for piece in side] for side in as_text]
    is_short = sum(each + 2 for side in widths for each in side) + len(line.remark) <= width
    rows, used = [""], 0
    for s, side in enumerate(sides):
        for p, piece in enumerate(side):
            starts_a_side = p == 0 and 0 < s < len(sides) - 1
            if used and not is_short and (starts_a_side or used + widths[s][p] + 2 > width):
                rows, used = [*rows, ""], 0
            rows[-1] += (" " if used else "") + ("" if p else "= ") + piece
            used += widths[s][p] + 1
    return rows


def notes_of(line: Line) -> list[str]:
    """As text: its remark and its reasons, in brackets."""
    return ([f"({line.remark})"] if line.remark else []) + (
        [line.because("text")] if line.reasons else []
    )


def cells(grid: Grid, form: Form, digits: int) -> list[list[str]]:
    """The header and the rows. A column shows no more decimals than its numbers need."""
    rows = [row for _, group in grid.groups for row in group]
    needed = [
        next((d for d in range(digits) if all(round(v, d) == v for v in column if v)), digits)
        for column in zip(*rows, strict=True)
    ]

    def cell(value: float | None, digits: int) -> str:
        return "" if value is None else _maths(Style(form).numeral(decimal(value, digits, 3)), form)

    return [["", *(_word(each, form) for each in grid.header)]] + [
        ["" if n else title, *map(cell, row, needed)]
        for title, group in grid.groups
        for n, row in enumerate(group)
    ]
