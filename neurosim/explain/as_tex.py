"""A document as LaTeX, or as Markdown with its equations in TeX."""

import re
from collections.abc import Callable
from dataclasses import replace

from neurosim.drawing import tikz
from neurosim.drawing.diagram import Diagram
from neurosim.explain.lines import Line
from neurosim.explain.sections import (
    Grid,
    Section,
    cells,
    notes_of,
    rows_of,
    unemphasised,
    width_of,
    words,
)
from neurosim.notation import latex
from neurosim.notation.writing import Form, in_maths

WIDTH = 84  # characters to a row
FIGURE = 470, 300  # the most points across and down


def markdown(sections: list[Section], digits: int, address: Callable[[Diagram], str]) -> str:
    """`address` says where a figure is to be found."""
    blocks = []
    for section in sections:
        if section.title:
            title = re.sub(r"([^\w\s,.()'-]|_)", lambda sign: f"&#{ord(sign[0])};", section.title)
            blocks.append(("### " if section.is_major else "#### ") + title)
        blocks += [words(prose, "markdown") for prose in section.prose]
        if section.figure:
            blocks.append(f"![The network]({address(section.figure)})")
        if section.lines:
            blocks.append(f"$$\n{unemphasised(_aligned(section.lines, 'markdown'))}\n$$")
        if section.grid:
            rows = cells(section.grid, "markdown", digits)
            rows.insert(1, ["---", *["--:"] * len(section.grid.header)])
            blocks.append("\n".join(f"| {' | '.join(row)} |" for row in rows))
    return "\n\n".join(blocks) + "\n"


def body(sections: list[Section], digits: int) -> str:
    blocks = [latex.GLYPH]
    for n, section in enumerate(sections):
        if section.is_major:
            new_page = r"\clearpage" if n else ""
            blocks.append(rf"{new_page}\section*{{{words([section.title], 'tex')}}}")
        elif section.title:
            blocks.append(rf"\subsection*{{{words([section.title], 'tex')}}}")
        blocks += [words(prose, "tex") for prose in section.prose]
        if section.figure:
            blocks.append(_figure(section.figure))
        if section.lines:
            blocks[-1] += "\n" + _aligned(section.lines, "tex")
        if section.grid:
            blocks.append(_table(section.grid, digits))
    return "\n\n".join(blocks) + "\n"


def document(sections: list[Section], digits: int) -> str:
    columns = [w for section in sections if section.grid for w in _ems(section.grid, digits)]
    width = max(210, 45 + round(3.52 * sum(w + 1.2 for w in columns)))  # an em is 3.52 mm
    pictures = ",tikz" if any(section.figure for section in sections) else ""
    return (
        "\\documentclass[fleqn]{article}\n\\usepackage[T1]{fontenc}\n"
        f"\\usepackage{{amsmath,array,booktabs,longtable,mathptmx{pictures}}}\n"
        "\\usepackage[scaled=0.9]{helvet}\n"
        f"\\usepackage[paperwidth={width}mm,paperheight=297mm,margin=20mm]{{geometry}}\n"
        "\\allowdisplaybreaks\\raggedright\\setlength{\\parskip}{4pt}\n"
        f"\\begin{{document}}\n{body(sections, digits)}\\end{{document}}\n"
    )


def _figure(diagram: Diagram) -> str:
    width, height = diagram.figure.size
    figure = replace(diagram.figure, scale=min(1, FIGURE[0] / width, FIGURE[1] / height))
    return f"\\begin{{center}}\n{tikz.picture(figure)}\\end{{center}}"


def _aligned(lines: list[Line | str], form: Form) -> str:
    """The signs of equality line up, so the widest subject takes room from every line."""
    subjects = [line.subject.symbol("text") for line in lines if isinstance(line, Line)]
    rows, room = [], WIDTH - 3 - max(map(len, subjects), default=0)
    for line in lines:
        if isinstance(line, str):
            rows.append(rf"&\quad\vdots\quad\text{{{line}}}")
            continue
        first, *more = rows_of(line, form, room)
        rows.append(f"{line.subject.symbol(form)} &{first}")
        rows += [("&" if row[0] == "=" else r"&\qquad ") + row for row in more]
        notes = [in_maths(f"({line.remark})", form)] if line.remark else []
        notes += [line.because(form)] if line.reasons else []
        used = width_of(rows_of(line, "text", room)[-1])
        for note, in_words in zip(notes, notes_of(line), strict=True):
            used += 2 + len(in_words)
            if used <= room:
                rows[-1] += rf"\quad{note}"
            else:
                rows.append(rf"&\qquad{note}")
    # Markdown would make one backslash of two.
    environment, end = ("aligned", r"\cr") if form == "markdown" else ("align*", r"\\")
    return f"\\begin{{{environment}}}\n" + f" {end}\n".join(rows) + f"\n\\end{{{environment}}}"


def _table(grid: Grid, digits: int) -> str:
    header, *rows = (
        (r"\midrule " if row[0] else "") + " & ".join(row) + r" \\"
        for row in cells(grid, "tex", digits)
    )
    # With fixed widths, the header lines up on LaTeX's first run.
    columns = "".join(f"w{{r}}{{{w:.1f}em}}" for w in _ems(grid, digits))
    begin, end = rf"\begin{{longtable}}{{{columns}}}\toprule", r"\bottomrule\end{longtable}"
    return "\n".join([begin, header + r"\endhead", *rows, end])


def _ems(grid: Grid, digits: int) -> list[float]:
    """The width of each column in print."""
    columns = zip(*cells(grid, "text", digits), strict=True)
    return [0.4 + 0.5 * max(len(cell) + 3 * ("e-" in cell) for cell in each) for each in columns]
