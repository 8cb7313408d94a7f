"""A figure as DOT, with a position on every node and edge, for `neato -n2`."""

import html
import unicodedata
from collections.abc import Iterable

import graphviz

from neurosim.drawing.figure import INCH, MARGIN, Figure, Point, Shape
from neurosim.drawing.text import FONT, Line
from neurosim.notation.runs import Run, Runs, scripted

PIECE = 1000  # characters
TABLE = '<TABLE BORDER="0" CELLBORDER="0" CELLPADDING="0" CELLSPACING="0">{}</TABLE>'


def digraph(figure: Figure) -> graphviz.Digraph:
    left, bottom, right, top = figure.bounds()

    def points(each: Iterable[Point]) -> str:
        return " ".join(f"{x - left:.2f},{y - bottom:.2f}" for x, y in each)

    graph = graphviz.Digraph(
        "network",
        engine="neato",
        graph_attr={
            "layout": "nop2",  # keep the positions, whichever program paints it
            "bb": f"0,0,{right - left:.2f},{top - bottom:.2f}",
            "pad": f"{MARGIN / INCH:.4f}",
            "outputorder": "edgesfirst",
            "bgcolor": figure.paper,
        },
        node_attr={"fontname": FONT, "fixedsize": "shape", "margin": "0"},
        edge_attr={"arrowsize": "0.65"},
    )
    if figure.scale < 1:
        graph.graph_attr["size"] = f"{figure.scale * figure.size[0] / INCH:.4f},1000"
    for shape in figure.shapes:
        graph.node(shape.id, _label(shape), pos=points([(shape.x, shape.y)]), **_look(shape))
    # Ids and numbers need no quoting, and writing the lines is ten times as fast as `edge`.
    for stroke in figure.strokes:
        colour, pen, dash = stroke.style
        if stroke.tip:
            course = f'arrowhead=normal pos="e,{points([stroke.tip, *stroke.points])}"'
        else:
            course = f'arrowhead=none pos="{points(stroke.points)}"'
        graph.body.append(
            f'\t{stroke.source} -> {stroke.target} [id={stroke.id} color="{colour}" '
            f"penwidth={pen:.2f} style={dash} {course}]\n"
        )
    return graph


def _look(shape: Shape) -> dict[str, str]:
    size = {"width": f"{shape.width / INCH:.4f}", "height": f"{shape.height / INCH:.4f}"}
    if shape.kind == "text":
        return {"id": shape.id, "shape": "none", **size}
    filled = [] if shape.fill == "none" else ["filled"]
    rounded = ["rounded"] if shape.kind == "box" else []
    return {
        "id": shape.id,
        "shape": "box" if shape.kind == "square" else shape.kind,
        "style": ",".join([*filled, shape.dash, *rounded]),
        "fillcolor": shape.fill,
        "color": shape.border,
        "penwidth": f"{shape.pen:g}",
        **size,
    }


def _label(shape: Shape) -> str:
    rows = "".join(f"<TR><TD>{_line(line)}</TD></TR>" for line in shape.lines)
    return f"<{TABLE.format(rows)}>" if rows else ""


def _line(line: Line) -> str:
    """Graphviz's own <SUB> is full-size and misplaced in SVG, so scripts are cells of a table."""
    if len(line.runs) == 1 and line.runs[0].level == "base":
        return _run(line.runs[0], line)
    has_sup = any(run.level == "sup" for run in line.runs)
    cells: list[tuple[str, str]] = []  # how each is aligned, and what it holds
    for base, sub, sup in scripted(line.runs):
        cells += [("MIDDLE" if has_sup else "TOP", _run(run, line)) for run in base]
        if sub and sup:
            rows = (f'<TR><TD ALIGN="LEFT">{_runs(each, line)}</TD></TR>' for each in (sup, sub))
            cells.append(("MIDDLE", TABLE.format("".join(rows))))
        elif sub or sup:
            cells.append(("BOTTOM" if sub else "TOP", _runs(sub or sup, line)))
    row = "".join(
        f'<TD ALIGN="{"LEFT" if n else "RIGHT"}" VALIGN="{align}" '
        f'HEIGHT="{line.height:.0f}">{inside}</TD>'
        for n, (align, inside) in enumerate(cells)
    )
    return TABLE.format(f"<TR>{row}</TR>")


def _runs(runs: Runs, line: Line) -> str:
    return "".join(_run(run, line) for run in runs)


def _run(run: Run, line: Line) -> str:
    # Graphviz reads at most 16 kB between two tags, so empty comments break up a long name.
    text = unicodedata.normalize("NFC", run.text)
    pieces = (text[start : start + PIECE] for start in range(0, len(text), PIECE))
    words = "<!---->".join(html.escape(piece, quote=False) for piece in pieces)
    words = words.replace("\\", "\\\\").replace("]", "&#93;")
    size = round(line.size) if run.level == "base" else line.script_size
    words = f"<I>{words}</I>" if run.italic else words
    words = f"<B>{words}</B>" if run.bold else words
    return f'<FONT POINT-SIZE="{size}" COLOR="{line.colour}">{words}</FONT>'
