"""One structure of headings, prose, equations and tables, written as text, Markdown or LaTeX."""

import html
import re
import textwrap
from dataclasses import dataclass, field
from typing import NamedTuple

from neurosim.drawing import latex
from neurosim.drawing.text import decimal
from neurosim.explain.terms import Line, Quantity, Style
from neurosim.system import FilePath, suffix_of, write_file

FORMATS = ("txt", "md", "tex")
WIDTH = {"text": 88, "tex": 86}  # characters to a row


class Name(NamedTuple):
    """The user's own text, which must stay text."""

    text: str


Prose = list[str | Name | Quantity]  # a quantity stands for its symbol


class Grid(NamedTuple):
    header: list[Quantity]
    groups: list[tuple[str, list[list[float | None]]]]  # rows, under a title for each group


@dataclass
class Section:
    title: str
    prose: list[Prose] = field(default_factory=list)
    lines: list[Line | str] = field(default_factory=list)  # text marks what is left out
    grid: Grid | None = None


@dataclass(repr=False)
class Document:
    """A worked solution or a training table. It prints as text, and shows maths in a notebook."""

    title: str
    sections: list[Section]
    digits: int

    @property
    def text(self) -> str:
        style, blocks = Style("text", self.digits), [f"{self.title}\n{'=' * len(self.title)}"]
        for section in self.sections:
            rows = [section.title] if section.title else []
            for prose in section.prose:
                rows += textwrap.wrap(words(prose, "text"), WIDTH["text"], break_long_words=False)
            for line in section.lines:
                rows += [f"  ... {line}"] if isinstance(line, str) else text_rows(line, style)
            if section.grid:
                rows += _text_grid(section.grid, style)
            blocks.append("\n".join(rows))
        return "\n\n".join(blocks)

    @property
    def markdown(self) -> str:
        style, blocks = Style("tex", self.digits), ["### " + self.title.replace("_", r"\_")]
        for section in self.sections:
            blocks += [f"#### {section.title}"] if section.title else []
            blocks += [words(prose, "markdown") for prose in section.prose]
            if section.lines:
                blocks.append(f"$$\n{_aligned(section.lines, style, 'aligned')}\n$$")
            if section.grid:
                rows = _cells(section.grid, style)
                rows.insert(1, ["---", *["--:"] * len(section.grid.header)])
                blocks.append("\n".join(f"| {' | '.join(row)} |" for row in rows))
        return "\n\n".join(blocks) + "\n"

    @property
    def latex_body(self) -> str:
        """LaTeX for a document of your own, which loads amsmath, array, booktabs and longtable."""
        style = Style("tex", self.digits)
        blocks = [latex.GLYPH, rf"\section*{{{latex.escape(self.title)}}}"]
        for section in self.sections:
            blocks += [rf"\subsection*{{{section.title}}}"] if section.title else []
            blocks += [words(prose, "tex") for prose in section.prose]
            if section.lines:
                blocks[-1] += "\n" + _aligned(section.lines, style, "align*")
            if section.grid:
                header, *rows = (
                    (r"\midrule " if row[0] else "") + " & ".join(row) + r" \\"
                    for row in _cells(section.grid, style)
                )
                # With fixed widths, the header lines up on LaTeX's first run.
                columns = "".join(f"w{{r}}{{{w:.1f}em}}" for w in _ems(section.grid, style))
                begin = rf"\begin{{longtable}}{{{columns}}}\toprule"
                end = r"\bottomrule\end{longtable}"
                blocks.append("\n".join([begin, header + r"\endhead", *rows, end]))
        return "\n\n".join(blocks) + "\n"

    @property
    def latex(self) -> str:
        """A whole LaTeX document, on A4 or, for a wide table, on wider paper."""
        style = Style("tex", self.digits)
        columns = [
            w for section in self.sections if section.grid for w in _ems(section.grid, style)
        ]
        width = max(210, 45 + round(3.52 * sum(w + 1.2 for w in columns)))  # an em is 3.52 mm
        return (
            "\\documentclass[fleqn]{article}\n\\usepackage[T1]{fontenc}\n"
            "\\usepackage{amsmath,array,booktabs,longtable,mathptmx}\n"
            "\\usepackage[scaled=0.9]{helvet}\n"
            f"\\usepackage[paperwidth={width}mm,paperheight=297mm,margin=20mm]{{geometry}}\n"
            "\\allowdisplaybreaks\\raggedright\\setlength{\\parskip}{4pt}\n"
            f"\\begin{{document}}\n{self.latex_body}\\end{{document}}\n"
        )

    def save(self, path: FilePath) -> None:
        """Write a .txt, .md or .tex file."""
        suffix = suffix_of(path, FORMATS)
        write_file(path, {"txt": self.text + "\n", "md": self.markdown, "tex": self.latex}[suffix])

    def __repr__(self) -> str:
        return self.text

    def _repr_markdown_(self) -> str:
        return self.markdown


def words(prose: Prose, form: str) -> str:
    return "".join(_word(part, form) for part in prose)


def _word(part: str | Name | Quantity, form: str) -> str:
    if isinstance(part, Quantity):
        return part.symbol(form) if form in ("text", "html") else f"${part.symbol('tex')}$"
    text = part.text if isinstance(part, Name) else part
    if form == "markdown" and isinstance(part, Name):  # nothing is markup or maths in a code span
        fence = "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
        return f"{fence} {text} {fence}"
    if form == "tex" and isinstance(part, Name):
        return rf"\textsf{{{latex.escape(text)}}}"
    return html.escape(text) if form == "html" else text


def _indent(line: Line) -> int:
    return len(line.subject.symbol("text")) + 3


def _rows(sides: list[list[str]], width: int, remark: str) -> list[list[tuple[int, int]]]:
    """The pieces on each row, as (side, piece). A line that is too long gets a row a side."""
    short = sum(len(piece) + 2 for side in sides for piece in side) + len(remark) <= width
    rows: list[list[tuple[int, int]]] = [[]]
    used = 0
    for s, side in enumerate(sides):
        for p, piece in enumerate(side):
            starts_side = p == 0 and 0 < s < len(sides) - 1
            if used and not short and (starts_side or used + len(piece) + 2 > width):
                rows.append([])
                used = 0
            rows[-1].append((s, p))
            used += len(piece) + 1
    return rows


def _written(line: Line, style: Style, indent: int) -> list[str]:
    sides = line.sides(style)
    as_text = sides if style.form == "text" else line.sides(style._replace(form="text"))
    rows = _rows(as_text, WIDTH[style.form] - indent, line.remark)
    return [" ".join(("" if p else "= ") + sides[s][p] for s, p in row) for row in rows]


def text_rows(line: Line, style: Style) -> list[str]:
    indent = _indent(line)
    first, *more = _written(line, style, indent)
    rows = [f"  {line.subject.symbol('text')} {first}"]
    rows += [" " * (indent if row[0] == "=" else indent + 2) + row for row in more]
    rows[-1] += f"  ({line.remark})" if line.remark else ""
    if line.reasons and _has_room(line, style, indent, line.because(style)):
        rows[-1] += f"  {line.because(style)}"
    elif line.reasons:
        rows.append(" " * (indent + 2) + line.because(style))
    return rows


def _has_room(line: Line, style: Style, indent: int, note: str) -> bool:
    """After the line's last row."""
    used = indent + len(_written(line, style._replace(form="text"), indent)[-1]) + 2
    return used + len(note) <= WIDTH[style.form]


def _aligned(lines: list[Line | str], style: Style, environment: str) -> str:
    """The signs of equality line up, so the widest subject takes room from every line."""
    rows, text = [], style._replace(form="text")
    indent = max((_indent(line) for line in lines if not isinstance(line, str)), default=0)
    for line in lines:
        if isinstance(line, str):
            rows.append(rf"&\;\;\vdots\quad\text{{{line}}}")
            continue
        first, *more = _written(line, style, indent)
        rows.append(f"{line.subject.symbol('tex')} &{first}")
        rows += [("&" if row[0] == "=" else r"&\qquad ") + row for row in more]
        notes = [(rf"\text{{({line.remark})}}", f"({line.remark})")] if line.remark else []
        notes += [(line.because(style), line.because(text))] if line.reasons else []
        for note, in_words in notes:
            if _has_room(line, style, indent, in_words):
                rows[-1] += rf"\quad{note}"
            else:
                rows.append(rf"&\qquad{note}")
    return f"\\begin{{{environment}}}\n" + " \\\\\n".join(rows) + f"\n\\end{{{environment}}}"


def _cells(grid: Grid, style: Style) -> list[list[str]]:
    """The header and the rows. A column shows no more decimals than its numbers need."""
    rows = [row for _, group in grid.groups for row in group]
    needed = [
        next(
            (d for d in range(style.digits) if all(round(v, d) == v for v in column if v)),
            style.digits,
        )
        for column in zip(*rows, strict=True)
    ]

    def cell(value: float | None, digits: int) -> str:
        text = "" if value is None else style.numeral(decimal(value, digits, 3))
        return f"${text}$" if text and style.form == "tex" else text

    return [["", *(_word(each, style.form) for each in grid.header)]] + [
        ["" if n else title, *map(cell, row, needed)]
        for title, group in grid.groups
        for n, row in enumerate(group)
    ]


def _ems(grid: Grid, style: Style) -> list[float]:
    """The width of each column in print."""
    columns = zip(*_cells(grid, style._replace(form="text")), strict=True)
    return [0.4 + 0.5 * max(len(cell) + 3 * ("e-" in cell) for cell in each) for each in columns]


def _text_grid(grid: Grid, style: Style) -> list[str]:
    rows = _cells(grid, style)
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    rule = "-" * (sum(widths) + 2 * len(grid.header))
    lines = []
    for row in rows:
        lines += [rule] if row[0] else []
        lines.append("  ".join([row[0].ljust(widths[0]), *map(str.rjust, row[1:], widths[1:])]))
    return lines
