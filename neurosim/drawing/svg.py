"""A figure as SVG, written directly: for the pages that play, and wherever Graphviz is missing."""

import html
import unicodedata

from neurosim.drawing.figure import MARGIN, Figure, Point, Shape, Stroke
from neurosim.drawing.text import FONT, Line, ems
from neurosim.notation.runs import Run, scripted

DASHES = {"solid": "", "dashed": ' stroke-dasharray="5,2"', "dotted": ' stroke-dasharray="1,4"'}


def picture(figure: Figure) -> str:
    bounds = figure.bounds()
    width, height = figure.size
    scale = figure.scale
    x, y = f"{bounds.left - MARGIN:.1f}", f"{-bounds.top - MARGIN:.1f}"
    box = f"{x} {y} {width:.1f} {height:.1f}"
    rows = [
        f'<svg width="{scale * width:.0f}pt" height="{scale * height:.0f}pt" viewBox="{box}" '
        f'xmlns="http://www.w3.org/2000/svg" role="img" font-family="{FONT}">',
        f"<title>{html.escape(figure.title)}</title>",
        f"<desc>{html.escape(figure.description)}</desc>",
        f'<rect x="{x}" y="{y}" width="{width:.1f}" height="{height:.1f}" fill="{figure.paper}"/>',
        *(f'<g id="{each.id}" class="edge">{stroke(each)}</g>' for each in figure.strokes),
        *(f'<g id="{each.id}" class="node">{shape(each)}</g>' for each in figure.shapes),
        "</svg>",
    ]
    return "\n".join(rows) + "\n"


def _point(point: Point) -> str:
    """In SVG, y goes downwards."""
    return f"{point[0]:.1f},{0.0 - point[1]:.1f}"


def stroke(line: Stroke) -> str:
    start, *others = map(_point, line.points)
    colour, pen, dash = line.style
    text = (
        f'<path d="M{start}C{" ".join(others)}" fill="none" stroke="{colour}" '
        f'stroke-width="{pen:.2f}" stroke-linecap="round"{DASHES[dash]}/>'
    )
    if line.tip:
        text += f'<polygon points="{" ".join(map(_point, line.head))}" fill="{colour}"/>'
    return text


def shape(part: Shape) -> str:
    text = ""
    if part.kind != "text":
        corner = 0 if part.kind == "square" else part.corner
        text = (
            f'<rect x="{part.x - part.width / 2:.1f}" y="{-part.y - part.height / 2:.1f}" '
            f'width="{part.width:.1f}" height="{part.height:.1f}" rx="{corner:.1f}" '
            f'fill="{part.fill}" stroke="{part.border}" stroke-width="{part.pen:g}"'
            f"{DASHES[part.dash]}/>"
        )
    for line, baseline in part.baselines():
        text += _line(line, part.x, baseline)
    return text


def _line(line: Line, x: float, baseline: float) -> str:
    spans = ""
    raised = 0.0
    below, above = -0.22 * line.size, 0.4 * line.size
    for base, sub, sup in scripted(line.runs):
        # Of two scripts, the narrower comes first, and the wider then starts back under or over it.
        scripts = sorted([(sub, below), (sup, above)], key=lambda script: ems(script[0]))
        (narrow, narrow_height), (wide, wide_height) = scripts
        back = -0.9 * line.script_size * ems(narrow)
        parts = [(base, 0.0, 0.0), (narrow, narrow_height, 0.0), (wide, wide_height, back)]
        for runs, height, dx in parts:
            for n, run in enumerate(runs):
                spans += _span(run, line, 0 if n else dx, raised - height)
                raised = height
    return (
        f'<text x="{x:.1f}" y="{0.0 - baseline:.1f}" text-anchor="middle" '
        f'font-size="{line.size:g}" fill="{line.colour}" xml:space="preserve">{spans}</text>'
    )


def _span(run: Run, line: Line, dx: float, dy: float) -> str:
    look = {
        "dx": f"{dx:.1f}" if dx else "",
        "dy": f"{dy:.1f}" if dy else "",
        "font-size": "" if run.level == "base" else str(line.script_size),
        "font-style": "italic" if run.italic else "",
        "font-weight": "bold" if run.bold else "",
    }
    words = html.escape(unicodedata.normalize("NFC", run.text), quote=False)
    attributes = "".join(f' {name}="{value}"' for name, value in look.items() if value)
    return f"<tspan{attributes}>{words}</tspan>" if attributes else words
