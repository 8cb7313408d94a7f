"""Recorded runs as one page. Its rasters are one compressed block of bytes."""

import base64
import html
import zlib

import numpy as np

from neurosim.arrays import Floats
from neurosim.pages import page as pages
from neurosim.pages.reel import PALETTE, PENS, Axis, Graph, Picture, Reel


def page(reels: list[Reel], timeline: list[list[int]], theme: str | None) -> str:
    """`timeline` has, for each place of the slider, which picture each reel shows."""
    block = bytearray()

    def stored(raster: np.ndarray) -> list[int]:
        """Where it starts, and its width."""
        block.extend(raster.tobytes())
        return [len(block) - raster.size, raster.shape[-1]]

    def described(picture: Picture) -> dict[str, object]:
        return {
            "say": picture.say,
            "graph": picture.graph,
            "weights": stored(picture.weights)[0],
            "plane": None if picture.plane is None else stored(picture.plane),
            "responses": stored(np.array(picture.responses)) if picture.responses else None,
            "lines": _path(picture.lines),
            "marker": _path([np.array([picture.marker] * 2)] if picture.marker else []),
        }

    runs = [[described(picture) for picture in reel.pictures] for reel in reels]
    packed = base64.b64encode(zlib.compress(block)).decode()
    data = {"runs": runs, "timeline": timeline, "palette": PALETTE, "pens": PENS, "block": packed}
    body = f"<main>{''.join(map(_run, reels))}</main>\n{pages.controls({})}"
    return pages.assemble("run", "; ".join(reel.title for reel in reels), body, data, theme)


def _path(lines: list[Floats]) -> str:
    return "".join("M" + "L".join(f"{x:.0f} {y:.0f}" for x, y in 1000 * line) for line in lines)


def _svg(inside: str) -> str:
    return (
        f'<svg viewBox="0 0 1000 1000" preserveAspectRatio="none" aria-hidden="true">{inside}</svg>'
    )


def _run(reel: Reel) -> str:
    panels = [_graph(graph, bool(reel.plane), graph is reel.graphs[-1]) for graph in reel.graphs]
    if plane := reel.plane:
        radius = 22 if len(plane.points) < 50 else 12
        dots = "".join(
            f'<circle cx="{x:.0f}" cy="{y:.0f}" r="{radius}" fill="{colour}"/>'
            for (x, y), colour in zip(1000 * plane.points, plane.colours, strict=True)
        )
        lines = f'<path class="lines" d="{_path(reel.pictures[-1].lines)}"/>'
        panels.append(_plot("plane", f"<canvas></canvas>{_svg(dots + lines)}", plane.axes))
    if curve := reel.curve:
        names = ("training", "validation")
        lines = "".join(
            f'<path class="{n}" d="{_path([line])}"/>'
            for n, line in zip(names, curve.lines, strict=False)
        )
        key = " (dashed: validation)" if len(curve.lines) > 1 else ""
        axes = [curve.axes[0]._replace(name="epoch" + key), curve.axes[1]]
        panels.append(_plot("curve", _svg(f'{lines}<path class="marker"/>'), axes))
    return (
        f'<section class="run"><header><h1>{html.escape(reel.title)}</h1>'
        f'<p class="say">{reel.pictures[-1].say}</p></header>'
        f'<div class="panels">{"".join(panels)}</div></section>'
    )


def _graph(graph: Graph, has_responses: bool, is_shown: bool) -> str:
    edges = "".join(f'<path d="{_path([edge])}" stroke="#888"/>' for edge in graph.edges)
    dots = "".join(
        f'<circle cx="{x:.0f}" cy="{y:.0f}" r="5" fill="#888"/>' for x, y in 1000 * graph.dots
    )
    neurons = "".join(
        f'<canvas tabindex="0" role="img" title="{name}" aria-label="{name}" '
        f'style="left:{100 * x:.1f}%;top:{100 * y:.1f}%;width:{100 * graph.side:.1f}%"></canvas>'
        for name, (x, y) in zip(map(html.escape, graph.names), graph.places, strict=True)
    )
    words = "Blue is positive, and orange negative."
    words += " Point at a neuron to enlarge it." if has_responses else ""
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
