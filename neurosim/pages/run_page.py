"""Recorded runs as one page. Its rasters are one compressed block of bytes."""

import base64
import html
import zlib

import numpy as np

from neurosim.arrays import Floats
from neurosim.pages import page as pages
from neurosim.pages.curve import Axis, Curve
from neurosim.pages.graph import Graph
from neurosim.pages.palette import PALETTE, PENS, Raster
from neurosim.pages.plane import FEW_POINTS, Plane
from neurosim.pages.reel import Picture, Reel

SIDE = 1000  # of each panel's SVG, in its own units


def page(reels: list[Reel], timeline: list[list[int]], theme: str | None) -> str:
    """`timeline` has, for each place of the slider, which picture each reel shows."""
    block = bytearray()

    def stored(raster: Raster) -> list[int]:
        """Where it starts, and its width."""
        block.extend(raster.tobytes())
        return [len(block) - raster.size, raster.shape[-1]]

    def described(picture: Picture) -> dict[str, object]:
        shading, lines, responses = picture.answers
        dot = [np.array([picture.marker, picture.marker])] if picture.marker else []
        return {
            "say": picture.say,
            "graph": picture.graph,
            "weights": stored(picture.weights)[0],
            "plane": None if shading is None else stored(shading),
            "responses": stored(np.array(responses)) if responses else None,
            "lines": _path(lines),
            "marker": _path(dot),
        }

    runs = [[described(picture) for picture in reel.pictures] for reel in reels]
    packed = base64.b64encode(zlib.compress(block)).decode()
    data = {"runs": runs, "timeline": timeline, "palette": PALETTE, "pens": PENS, "block": packed}
    body = f"<main>{''.join(map(_run, reels))}</main>\n{pages.controls({})}"
    title = "; ".join(reel.title for reel in reels)
    return pages.assemble("run", title=title, body=body, data=data, theme=theme)


def _path(lines: list[Floats]) -> str:
    return "".join("M" + "L".join(f"{x:.0f} {y:.0f}" for x, y in SIDE * line) for line in lines)


def _svg(inside: str) -> str:
    box = f"0 0 {SIDE} {SIDE}"
    return f'<svg viewBox="{box}" preserveAspectRatio="none" aria-hidden="true">{inside}</svg>'


def _run(reel: Reel) -> str:
    """As it ends, until the script shows another picture."""
    last = reel.pictures[-1]
    panels = [
        _graph(graph, has_responses=bool(reel.plane), is_shown=graph is reel.graphs[-1])
        for graph in reel.graphs
    ]
    if reel.plane:
        panels.append(_plane(reel.plane, last.answers.lines))
    if reel.curve:
        panels.append(_curve(reel.curve))
    return (
        f'<section class="run"><header><h1>{html.escape(reel.title)}</h1>'
        f'<p class="say">{last.say}</p></header>'
        f'<div class="panels">{"".join(panels)}</div></section>'
    )


def _plane(plane: Plane, lines: list[Floats]) -> str:
    radius = 22 if len(plane.points) < FEW_POINTS else 12
    dots = "".join(
        f'<circle cx="{x:.0f}" cy="{y:.0f}" r="{radius}" fill="{colour}"/>'
        for (x, y), colour in zip(SIDE * plane.points, plane.colours, strict=True)
    )
    path = f'<path class="lines" d="{_path(lines)}"/>'
    return _plot("plane", f"<canvas></canvas>{_svg(dots + path)}", plane.axes)


def _curve(curve: Curve) -> str:
    paths = "".join(
        f'<path class="{name}" d="{_path([line])}"/>'
        for name, line in zip(("training", "validation"), curve.lines, strict=False)
    )
    across, up = curve.axes
    if len(curve.lines) > 1:
        across = across._replace(name=f"{across.name} (dashed: validation)")
    return _plot("curve", _svg(f'{paths}<path class="marker"/>'), [across, up])


def _graph(graph: Graph, has_responses: bool, is_shown: bool) -> str:
    edges = "".join(f'<path d="{_path([edge])}" stroke="#888"/>' for edge in graph.edges)
    dots = "".join(
        f'<circle cx="{x:.0f}" cy="{y:.0f}" r="5" fill="#888"/>' for x, y in SIDE * graph.dots
    )
    neurons = "".join(
        f'<canvas tabindex="0" role="img" title="{name}" aria-label="{name}" '
        f'style="left:{100 * x:.1f}%;top:{100 * y:.1f}%;width:{100 * graph.side:.1f}%"></canvas>'
        for name, (x, y) in zip(map(html.escape, graph.names), graph.places, strict=True)
    )
    words = "Blue is positive, and orange negative."
    if has_responses:
        words += " Point at a neuron to enlarge it."
    return (
        f'<figure class="graph"{"" if is_shown else " hidden"}><div class="area">'
        f"{_svg(edges + dots)}{neurons}</div><figcaption>{words}</figcaption></figure>"
    )


def _plot(kind: str, inside: str, axes: list[Axis]) -> str:
    across, up = (
        "".join(f"<span>{html.escape(words)}</span>" for words in (axis.low, axis.name, axis.high))
        for axis in axes
    )
    return (
        f'<figure class="plot {kind}"><div class="up">{up}</div><div class="area">{inside}</div>'
        f'<div class="across">{across}</div></figure>'
    )
