"""A figure as TikZ, with the same geometry as the DOT."""

from neurosim.drawing import latex
from neurosim.drawing.figure import Figure, Point, Shape, Stroke
from neurosim.drawing.text import Line, Run
from neurosim.errors import TooLargeError

MAX_POINTS = 16_000  # TeX has no larger length
DASHES = {"solid": "solid", "dashed": "dash pattern=on 5bp off 2bp", "dotted": "densely dotted"}


def picture(figure: Figure) -> str:
    """A `tikzpicture` for `\\input`. It needs only `\\usepackage{tikz}`."""
    left, bottom, right, top = figure.bounds()
    if max(right - left, top - bottom) > MAX_POINTS:
        raise TooLargeError("this diagram is larger than TeX can draw: elide it, or save a PDF")
    colours = set(figure.colours())
    lines = [
        r"\begin{tikzpicture}[x=1bp, y=1bp, every node/.style={inner sep=0, anchor=base}]",
        latex.GLYPH,
        *(
            rf"\definecolor{{{_colour(c)}}}{{HTML}}{{{c[1:].upper()}}}"
            for c in sorted(colours - {"none"})
        ),
        rf"\fill[{_colour(figure.paper)}] {_point((left - 8, bottom - 8))} "
        rf"rectangle {_point((right + 8, top + 8))};",
        *map(_stroke, figure.strokes),
        *(command for shape in figure.shapes for command in _shape(shape)),
        r"\end{tikzpicture}",
    ]
    return "\n".join(lines) + "\n"


def document(figure: Figure) -> str:
    """The picture as a LaTeX document of its own."""
    preamble = "\\documentclass[tikz]{standalone}\n\\usepackage[T1]{fontenc}\n"
    return f"{preamble}\\begin{{document}}\n{picture(figure)}\\end{{document}}\n"


def _colour(colour: str) -> str:
    return colour.replace("#", "ns")


def _point(point: Point) -> str:
    return f"({point[0]:.2f},{point[1]:.2f})"


def _stroke(stroke: Stroke) -> str:
    start, first, second, end = map(_point, stroke.points)
    colour, pen = _colour(stroke.colour), f"line width={stroke.pen:.2f}bp"
    command = rf"\draw[{colour}, {pen}, {DASHES[stroke.dash]}] "
    command += f"{start} .. controls {first} and {second} .. {end};"
    if stroke.tip:
        (x, y), (tip_x, tip_y) = stroke.points[-1], stroke.tip
        dx, dy = (0.24 + 0.06 * stroke.pen) * (tip_x - x), (0.24 + 0.06 * stroke.pen) * (tip_y - y)
        corners = " -- ".join(map(_point, [(x - dy, y + dx), stroke.tip, (x + dy, y - dx)]))
        command += rf" \fill[{colour}] {corners} -- cycle;"
    return command


def _shape(shape: Shape) -> list[str]:
    x, y, dx, dy = shape.x, shape.y, shape.width / 2, shape.height / 2
    look = f"fill={_colour(shape.fill)}, draw={_colour(shape.border)}, "
    look += f"line width={shape.pen:g}bp, {DASHES[shape.dash]}"
    commands = {
        "circle": [rf"\path[{look}] {_point((x, y))} circle[radius={dx:.2f}];"],
        "box": [
            rf"\path[{look}, rounded corners={shape.corner:.2f}bp] "
            f"{_point((x - dx, y - dy))} rectangle {_point((x + dx, y + dy))};"
        ],
        "square": [
            rf"\path[{look}] {_point((x - dx, y - dy))} rectangle {_point((x + dx, y + dy))};"
        ],
        "text": [],
    }[shape.kind]
    top = y + sum(line.height for line in shape.lines) / 2
    for line in shape.lines:
        commands.append(rf"\node at {_point((x, top - 0.9 * line.size))} {{{_line(line)}}};")
        top -= line.height
    return commands


def _line(line: Line) -> str:
    font = rf"\fontsize{{{line.size}bp}}{{{line.size}bp}}\usefont{{T1}}{{ptm}}{{m}}{{n}}"
    return rf"{font}\color{{{_colour(line.colour)}}}" + "".join(map(_run, line.runs))


def _run(run: Run) -> str:
    words = latex.escape(run.text)
    command = r"\textsubscript" if run.subscript else r"\textit" if run.italic else ""
    return f"{command}{{{words}}}"
