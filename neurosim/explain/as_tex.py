"""A document as LaTeX."""

from dataclasses import replace

from neurosim.drawing import tikz
from neurosim.drawing.diagram import Diagram
from neurosim.explain.layout import cells, rows_of, width_of, words
from neurosim.explain.lines import Line
from neurosim.explain.sections import Grid, Section
from neurosim.notation import latex
from neurosim.notation.writing import Form

WIDTH = 84  # characters to a row
FIGURE_WIDTH = 470  # points, at most
FIGURE_HEIGHT = 300

# Millimetres
A4_WIDTH = 210
MARGINS = 45  # both, and a little to spare
EM = 3.52

COLUMN_GAP = 1.2  # ems


def body(sections: list[Section], digits: int) -> str:
    blocks = [latex.GLYPH]
    for n, section in enumerate(sections):
        if section.is_major:
            new_page = r"\clearpage" if n else ""
            title = words([section.title], "tex")
            mark = rf"\markright{{{title}}}" if _are_several(sections) else ""
            blocks.append(rf"{new_page}\section*{{{title}}}{mark}")
        elif section.title:
            blocks.append(rf"\subsection*{{{words([section.title], 'tex')}}}")
        blocks += [words(prose, "tex") for prose in section.prose]
        if section.figure:
            blocks.append(_figure(section.figure))
        if section.lines:
            blocks[-1] += "\n" + aligned(section.lines, "tex")
        if section.grid:
            blocks.append(_table(section.grid, digits))
    return "\n\n".join(blocks) + "\n"


def document(sections: list[Section], digits: int) -> str:
    columns = [ems for section in sections if section.grid for ems in _ems(section.grid, digits)]
    width = max(A4_WIDTH, MARGINS + round(EM * sum(ems + COLUMN_GAP for ems in columns)))
    heading = "\\pagestyle{myheadings}" if _are_several(sections) else ""
    pictures = ",tikz" if any(section.figure for section in sections) else ""
    return (
        "\\documentclass[fleqn]{article}\n\\usepackage[T1]{fontenc}\n"
        f"\\usepackage{{amsmath,array,booktabs,longtable,mathptmx{pictures}}}\n"
        "\\usepackage[scaled=0.9]{helvet}\n"
        f"\\usepackage[paperwidth={width}mm,paperheight=297mm,margin=20mm]{{geometry}}\n"
        f"{heading}\\allowdisplaybreaks\\raggedright\\setlength{{\\parskip}}{{4pt}}\n"
        f"\\begin{{document}}\n{body(sections, digits)}\\end{{document}}\n"
    )


def _are_several(sections: list[Section]) -> bool:
    """Documents, such as an exam's variants. Each page then says to which it belongs."""
    return sum(section.is_major for section in sections) > 1


def _figure(diagram: Diagram) -> str:
    width, height = diagram.figure.size
    figure = replace(diagram.figure, scale=min(1, FIGURE_WIDTH / width, FIGURE_HEIGHT / height))
    return f"\\begin{{center}}\n{tikz.picture(figure)}\\end{{center}}"


def aligned(lines: list[Line | str], form: Form) -> str:
    """The signs of equality line up, so the widest subject takes room from every line."""
    subjects = [line.subject.symbol("text") for line in lines if isinstance(line, Line)]
    room = WIDTH - len(" = ") - max(map(len, subjects), default=0)
    rows = []
    for line in lines:
        if isinstance(line, str):
            rows.append(rf"&\quad\vdots\quad\text{{{line}}}")
            continue
        first, *more = rows_of(line, form, room)
        rows.append(f"{line.subject.symbol(form)} &{first}")
        rows += [("&" if row[0] == "=" else r"&\qquad ") + row for row in more]
        used = width_of(rows_of(line, "text", room)[-1])
        for note, in_words in zip(line.notes(form), line.notes("text"), strict=True):
            used += 2 + len(in_words)
            if used <= room:
                rows[-1] += rf"\quad{note}"
            else:
                rows.append(rf"&\qquad{note}")
    # Markdown would make one backslash of two.
    end = r"\cr" if form == "markdown" else r"\\"
    environment = "aligned" if form == "markdown" else "align*"
    return f"\\begin{{{environment}}}\n" + f" {end}\n".join(rows) + f"\n\\end{{{environment}}}"


def _table(grid: Grid, digits: int) -> str:
    header, *rows = map(_row, cells(grid, "tex", digits))
    # With fixed widths, the header lines up on LaTeX's first run.
    columns = "".join(f"w{{r}}{{{ems:.1f}em}}" for ems in _ems(grid, digits))
    begin = rf"\begin{{longtable}}{{{columns}}}\toprule"
    return "\n".join([begin, header + r"\endhead", *rows, r"\bottomrule\end{longtable}"])


def _row(row: list[str]) -> str:
    """A row with a title starts a group, and has a rule above it."""
    rule = r"\midrule " if row[0] else ""
    return rule + " & ".join(row) + r" \\"


def _ems(grid: Grid, digits: int) -> list[float]:
    """The width of each column in print, where a character takes half an em."""
    columns = zip(*cells(grid, "text", digits), strict=True)
    return [0.4 + 0.5 * max(map(_printed_length, column)) for column in columns]


def _printed_length(cell: str) -> int:
    return len(cell) + len("·10") if "e-" in cell else len(cell)
