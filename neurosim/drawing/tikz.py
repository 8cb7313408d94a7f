"""A figure as TikZ, with the same geometry as the DOT."""

import re
import unicodedata

from neurosim.drawing.figure import MARGIN, Figure, Point, Shape, Stroke
from neurosim.drawing.text import Line
from neurosim.errors import TooLargeError
from neurosim.notation import latex
from neurosim.notation.characters import ACCENT_NAMES, NAMES
from neurosim.notation.runs import Run, Runs, scripted

MAX_POINTS = 16_000  # TeX has no larger length
MAX_PATHS = 12_000
DASHES = {"solid": "solid", "dashed": "dash pattern=on 5bp off 2bp", "dotted": "densely dotted"}


def picture(figure: Figure) -> str:
    """A `tikzpicture` for `\\input`. It needs only `\\usepackage{tikz}`."""
    left, bottom, right, top = figure.bounds()
    if max(right - left, top - bottom) > MAX_POINTS:
        raise TooLargeError("this diagram is larger than TeX can draw: elide it, or save a PDF")
    if (count := len(figure.strokes) + 2 * len(figure.shapes)) > MAX_PATHS:
        raise TooLargeError(
            f"pdfLaTeX has room for about {MAX_PATHS:,} lines and shapes, and this diagram has "
            f"{count:,}: elide it, or save a PDF"
        )
    colours = sorted(set(figure.colours()) - {"none"})
    lines = [
        r"\begin{tikzpicture}[x=1bp, y=1bp, every node/.style={inner sep=0, anchor=base}]",
        latex.GLYPH,
        *(rf"\definecolor{{{_colour(each)}}}{{HTML}}{{{each[1:].upper()}}}" for each in colours),
        rf"\fill[{_colour(figure.paper)}] {_point((left - MARGIN, bottom - MARGIN))} "
        rf"rectangle {_point((right + MARGIN, top + MARGIN))};",
        *map(_stroke, figure.strokes),
        *(command for shape in figure.shapes for command in _shape(shape)),
        r"\end{tikzpicture}",
    ]
    text = "\n".join(lines)
    if figure.scale < 1:
        text = f"\\scalebox{{{figure.scale:.4f}}}{{%\n{text}}}"
    return text + "%\n"


def document(figure: Figure) -> str:
    """The picture as a LaTeX document of its own."""
    preamble = "\\documentclass{standalone}\n\\usepackage{tikz}\n\\usepackage[T1]{fontenc}\n"
    return f"{preamble}\\begin{{document}}\n{picture(figure)}\\end{{document}}\n"


def _colour(colour: str) -> str:
    return colour.replace("#", "ns")


def _point(point: Point) -> str:
    return f"({point[0]:.2f},{point[1]:.2f})"


def _stroke(stroke: Stroke) -> str:
    start, first, second, end = map(_point, stroke.points)
    style = stroke.style
    colour = _colour(style.colour)
    command = rf"\draw[{colour}, line width={style.pen:.2f}bp, {DASHES[style.dash]}] "
    command += f"{start} .. controls {first} and {second} .. {end};"
    if stroke.tip:
        corners = " -- ".join(map(_point, stroke.head))
        command += rf" \fill[{colour}] {corners} -- cycle;"
    return command


def _shape(shape: Shape) -> list[str]:
    x, y = shape.x, shape.y
    dx, dy = shape.width / 2, shape.height / 2
    look = f"fill={_colour(shape.fill)}, draw={_colour(shape.border)}, "
    look += f"line width={shape.pen:g}bp, {DASHES[shape.dash]}"
    rectangle = f"{_point((x - dx, y - dy))} rectangle {_point((x + dx, y + dy))}"
    commands = []
    if shape.kind == "circle":
        commands.append(rf"\path[{look}] {_point((x, y))} circle[radius={dx:.2f}];")
    elif shape.kind == "box":
        commands.append(rf"\path[{look}, rounded corners={shape.corner:.2f}bp] {rectangle};")
    elif shape.kind == "square":
        commands.append(rf"\path[{look}] {rectangle};")
    for line, baseline in shape.baselines():
        commands.append(rf"\node at {_point((x, baseline))} {{{_line(line)}}};")
    return commands


def _line(line: Line) -> str:
    font = rf"\fontsize{{{line.size}bp}}{{{line.size}bp}}\usefont{{T1}}{{ptm}}{{m}}{{n}}"
    text = rf"{font}\color{{{_colour(line.colour)}}}"
    for base, sub, sup in scripted(line.runs):
        text += _runs(base)
        if sub and sup:
            text += rf"$^{{{_script(sup, line)}}}_{{{_script(sub, line)}}}$"
        elif sub or sup:
            text += rf"\text{'sub' if sub else 'super'}script{{{_runs(sub or sup)}}}"
    return text


def _script(runs: Runs, line: Line) -> str:
    size = f"{line.script_size}bp"
    return rf"\mbox{{\fontsize{{{size}}}{{{size}}}\selectfont {_runs(runs)}}}"


def _runs(runs: Runs) -> str:
    return "".join(map(_run, runs))


def _run(run: Run) -> str:
    words = ""
    for n, piece in enumerate(re.split(f"(.[{''.join(ACCENT_NAMES)}])", run.text)):
        if n % 2:  # a letter and its accent
            letter = latex.escape(piece[0])
            letter = letter if piece[0] in NAMES else rf"\mbox{{{letter}}}"
            words += rf"$\{ACCENT_NAMES[piece[1]]}{{{letter}}}$"
        else:
            words += latex.escape(unicodedata.normalize("NFC", piece))
    words = rf"\textit{{{words}}}" if run.italic else words
    return rf"\textbf{{{words}}}" if run.bold else f"{{{words}}}"
