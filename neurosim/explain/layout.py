"""What every form of a document has in common: its words, its rows and its cells."""

import html
import re

from neurosim.explain.lines import Line
from neurosim.explain.sections import Grid, Name, Prose
from neurosim.explain.terms import TINY_FIGURES, Style, Term
from neurosim.notation import latex
from neurosim.notation.numerals import decimal
from neurosim.notation.writing import Form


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
OPENS = "\x02"
CLOSES = "\x03"


def width_of(piece: str) -> int:
    """In characters. A matrix is as wide as its first row."""
    return len(re.sub(f"\n[^{CLOSES}]*|[{OPENS}{CLOSES}]", "", piece))


def rows_of(line: Line, form: Form, width: int) -> list[str]:
    """All that follows the subject. A line that is too long gets a row for each side, or more."""
    sides = line.sides(form)
    as_text = line.sides("text")
    if list(map(len, sides)) != list(map(len, as_text)):  # two sides read alike in one form only
        as_text = sides
    widths = [[width_of(piece) for piece in side] for side in as_text]
    is_long = sum(each + len("= ") for side in widths for each in side) + len(line.remark) > width
    rows = [""]
    used = 0  # characters of the last row
    for side_number, side in enumerate(sides):
        is_the_result = side_number == len(sides) - 1
        for n, piece in enumerate(side):
            piece_width = widths[side_number][n]
            starts_a_side = n == 0 and not is_the_result
            overflows = used + len("= ") + piece_width > width
            if used and is_long and (starts_a_side or overflows):
                rows.append("")
                used = 0
            if used:
                rows[-1] += " "
            rows[-1] += f"= {piece}" if n == 0 else piece
            used += piece_width + 1
    return rows


def cells(grid: Grid, form: Form, digits: int) -> list[list[str]]:
    """The header and the rows. The first row of a group starts with its title."""
    rows = [row for _, group in grid.groups for row in group]
    needed = [_decimals_needed(column, digits) for column in zip(*rows, strict=True)]

    def cell(value: float | None, decimals: int) -> str:
        if value is None:
            return ""
        return _maths(Style(form).numeral(decimal(value, decimals, TINY_FIGURES)), form)

    table = [["", *(_word(each, form) for each in grid.header)]]
    for title, group in grid.groups:
        for n, row in enumerate(group):
            table.append([title if n == 0 else "", *map(cell, row, needed)])
    return table


def _decimals_needed(column: tuple[float | None, ...], most: int) -> int:
    for decimals in range(most):
        if all(round(value, decimals) == value for value in column if value):
            return decimals
    return most
