"""Recorded runs as a GIF, from the same pictures as the page."""

from __future__ import annotations

import io
from typing import TYPE_CHECKING

import numpy as np

from neurosim.arrays import Floats
from neurosim.pages.curve import Axis, Curve
from neurosim.pages.graph import Graph
from neurosim.pages.palette import BLUE, ORANGE, PALETTE, PENS, Raster
from neurosim.pages.plane import FEW_POINTS, Plane
from neurosim.pages.reel import Picture, Reel
from neurosim.system import require

if TYPE_CHECKING:
    from PIL import Image, ImageDraw, ImageFont
else:
    Image = require("PIL.Image", "pillow")
    ImageDraw = require("PIL.ImageDraw", "pillow")
    ImageFont = require("PIL.ImageFont", "pillow")

FINE = 2  # it is drawn so much larger, for smooth lines

# In the larger picture's pixels:
PANEL = 300 * FINE
GAP = 44 * FINE  # between panels
MARGIN = 30 * FINE  # to the left of a row, and below it
HEADING = 44 * FINE
LETTERS = 15 * FINE
ROW = HEADING + PANEL + MARGIN
NARROWEST = 560 * FINE  # so that a heading fits

# In milliseconds:
SLOW, QUICK, LAST = 600, 120, 2500
MANY_FRAMES = 40  # from which each is quick

INK, SOFT, FAINT, ACCENT = "#222222", "#595959", "#cccccc", "#6b3fc4"

Font = ImageFont.FreeTypeFont | ImageFont.ImageFont


def gif(reels: list[Reel], timeline: list[list[int]]) -> bytes:
    """`timeline` has, for each frame, which picture each reel shows."""
    font = ImageFont.load_default(LETTERS)
    frames = [_frame(reels, shown, font) for shown in timeline]
    pace = SLOW if len(frames) < MANY_FRAMES else QUICK
    durations = [pace] * (len(frames) - 1) + [LAST]
    file = io.BytesIO()
    frames[0].save(file, "GIF", save_all=True, append_images=frames[1:], duration=durations, loop=0)
    return file.getvalue()


def _frame(reels: list[Reel], shown: list[int], font: Font) -> Image.Image:
    """A row of panels for each run."""
    pictures = [reel.pictures[n] for reel, n in zip(reels, shown, strict=True)]
    rows = [_panels(reel, picture) for reel, picture in zip(reels, pictures, strict=True)]
    width = max(max(map(len, rows)) * (PANEL + GAP), NARROWEST) + 10 * FINE
    image = Image.new("RGB", (width, len(rows) * ROW), "white")
    for row, panels in enumerate(rows):
        heading = f"{reels[row].title[:60]}.   {pictures[row].say}"
        ImageDraw.Draw(image).text((MARGIN, row * ROW + 12 * FINE), heading, INK, font)
        for column, panel in enumerate(panels):
            panel.put_on(image, MARGIN + column * (PANEL + GAP), row * ROW + HEADING, font)
    return image.reduce(FINE).quantize(128, Image.Quantize.FASTOCTREE, dither=Image.Dither.NONE)


class Panel:
    """Places on it are shares of its side. Widths and radii are in the GIF's own pixels."""

    def __init__(self, axes: list[Axis], shading: Raster | None = None) -> None:
        self.axes = axes
        self.image = _square(shading, PANEL)
        self.pen = ImageDraw.Draw(self.image, "RGBA")

    def line(self, points: Floats, colour: str, width: float) -> None:
        self.pen.line((PANEL * points).ravel().tolist(), colour, max(1, round(FINE * width)))

    def dot(self, place: Floats, colour: str, radius: float, rim: str | None = None) -> None:
        self.pen.circle(tuple(PANEL * place), FINE * radius, colour, rim)

    def neuron(self, place: Floats, share: float, response: Raster | None) -> None:
        side = round(PANEL * share)
        x, y = (PANEL * place - side / 2).round().astype(int).tolist()
        self.image.paste(_square(response, side), (x, y))
        self.pen.rectangle((x, y, x + side, y + side), outline=SOFT, width=FINE)

    def put_on(self, image: Image.Image, left: int, top: int, font: Font) -> None:
        if self.axes:
            self.pen.rectangle((0, 0, PANEL - 1, PANEL - 1), outline=FAINT, width=FINE)
            across, up = (_ruler(axis, font) for axis in self.axes)
            image.paste(across, (left, top + PANEL))
            image.paste(up.rotate(90, expand=True), (left - up.height, top))
        image.paste(self.image, (left, top))


def _panels(reel: Reel, picture: Picture) -> list[Panel]:
    panels = [_graph(reel.graphs[picture.graph], picture)]
    if reel.plane:
        panels.append(_plane(reel.plane, picture))
    if reel.curve:
        panels.append(_curve(reel.curve, picture))
    return panels


def _graph(graph: Graph, picture: Picture) -> Panel:
    panel = Panel(axes=[])
    for edge, level in zip(graph.edges, picture.weights, strict=True):
        colour, width, opacity = PENS[level]
        panel.line(edge, f"{colour}{round(255 * opacity):02x}", width=0.7 * width)
    for dot in graph.dots:
        panel.dot(dot, SOFT, radius=1.5)
    responses = picture.answers.responses
    for n, place in enumerate(graph.places):
        panel.neuron(place, graph.side, responses[n] if responses else None)
    return panel


def _plane(plane: Plane, picture: Picture) -> Panel:
    panel = Panel(plane.axes, picture.answers.shading)
    radius = 6 if len(plane.points) < FEW_POINTS else 3.3
    for point, colour in zip(plane.points, plane.colours, strict=True):
        panel.dot(point, colour, radius, rim="white")
    for line in picture.answers.lines:
        panel.line(line, INK, width=2)
    return panel


def _curve(curve: Curve, picture: Picture) -> Panel:
    panel = Panel(curve.axes)
    for line, colour in zip(curve.lines, (BLUE, ORANGE), strict=False):
        panel.line(line, colour, width=2)
    if picture.marker:
        panel.dot(np.array(picture.marker), ACCENT, radius=6)
    return panel


def _square(raster: Raster | None, side: int) -> Image.Image:
    if raster is None:
        return Image.new("RGB", (side, side), "white")
    colours = np.array(PALETTE)[raster]
    rgb, alpha = colours[..., :3], colours[..., 3:]
    on_white = 255 + (rgb - 255) * alpha / 255
    image = Image.fromarray(on_white.astype(np.uint8))
    return image.resize((side, side), Image.Resampling.BILINEAR)


def _ruler(axis: Axis, font: Font) -> Image.Image:
    ruler = Image.new("RGB", (PANEL, LETTERS + 7 * FINE), "white")
    pen = ImageDraw.Draw(ruler)
    y = ruler.height / 2
    pen.text((0, y), axis.low, SOFT, font, anchor="lm")
    pen.text((PANEL / 2, y), axis.name[:24], SOFT, font, anchor="mm")
    pen.text((PANEL, y), axis.high, SOFT, font, anchor="rm")
    return ruler
