"""Recorded runs as a GIF, from the same pictures as the page."""

import io
from typing import Any

import numpy as np

from neurosim.arrays import Floats
from neurosim.pages.reel import COLOURS, PALETTE, PENS, Axis, Picture, Raster, Reel
from neurosim.system import require

PANEL, GAP, HEADING, LETTERS = 300, 44, 44, 15  # pixels
FINE = 2  # it is drawn so much larger, for smooth lines
INK, SOFT, ACCENT = "#222222", "#595959", "#6b3fc4"


def gif(reels: list[Reel], timeline: list[list[int]]) -> bytes:
    """A row for each run."""
    images = require("PIL.Image", "pillow")
    panels = max(1 + bool(reel.plane) + bool(reel.curve) for reel in reels)
    size = max(panels * (PANEL + GAP), 560) + 10, len(reels) * (HEADING + PANEL + GAP - 14)
    frames = []
    for shown in timeline:
        image = images.new("RGB", (FINE * size[0], FINE * size[1]), "white")
        for row, (reel, n) in enumerate(zip(reels, shown, strict=True)):
            _Row(image, row * (HEADING + PANEL + GAP - 14)).draw(reel, reel.pictures[n])
        frames.append(
            image.reduce(FINE).quantize(128, images.Quantize.FASTOCTREE, dither=images.Dither.NONE)
        )
    file, pace = io.BytesIO(), 600 if len(frames) < 40 else 120
    durations = [pace] * (len(frames) - 1) + [2500]
    frames[0].save(file, "GIF", save_all=True, append_images=frames[1:], duration=durations, loop=0)
    return file.getvalue()


class _Row:
    def __init__(self, image: Any, top: int) -> None:
        self.images, self.drawing = (
            require(f"PIL.{name}", "pillow") for name in ("Image", "ImageDraw")
        )
        self.image, self.top, self.left = image, FINE * top, FINE * (GAP - 14)
        self.font = require("PIL.ImageFont", "pillow").load_default(FINE * LETTERS)
        self.side = FINE * PANEL

    def draw(self, reel: Reel, picture: Picture) -> None:
        words = f"{reel.title[:60]}.   {picture.say}"
        self.drawing.Draw(self.image).text((self.left, self.top + FINE * 12), words, INK, self.font)
        self._graph(reel, picture)
        if plane := reel.plane:
            panel, pen = self._panel(picture.plane)
            for point, colour in zip(plane.points, plane.colours, strict=True):
                pen.circle(
                    tuple(self.side * point),
                    FINE * (6 if len(plane.points) < 50 else 3.3),
                    colour,
                    "white",
                )
            for line in picture.lines:
                self._line(pen, line, INK, 2)
            self._put(panel, plane.axes)
        if curve := reel.curve:
            panel, pen = self._panel(None)
            for line, colour in zip(curve.lines, COLOURS[1::-1], strict=False):
                self._line(pen, line, colour, 2)
            if picture.marker:
                pen.circle(tuple(self.side * np.array(picture.marker)), FINE * 6, ACCENT)
            self._put(panel, curve.axes)

    def _graph(self, reel: Reel, picture: Picture) -> None:
        graph, (panel, pen) = reel.graphs[picture.graph], self._panel(None)
        for edge, level in zip(graph.edges, picture.weights, strict=True):
            colour, width, opacity = PENS[level]
            self._line(pen, edge, f"{colour}{round(255 * opacity):02x}", 0.7 * width)
        for dot in graph.dots:
            pen.circle(tuple(self.side * dot), FINE * 1.5, SOFT)
        side = round(self.side * graph.side)
        for n, place in enumerate(graph.places):
            x, y = (self.side * place - side / 2).round().astype(int).tolist()
            panel.paste(
                self._raster(picture.responses[n] if picture.responses else None, side), (x, y)
            )
            pen.rectangle((x, y, x + side, y + side), outline=SOFT, width=FINE)
        self._put(panel, [])

    def _raster(self, raster: Raster | None, side: int) -> Any:
        if raster is None:
            return self.images.new("RGB", (side, side), "white")
        colours = np.array(PALETTE)[raster]
        on_white = 255 + (colours[..., :3] - 255) * colours[..., 3:] / 255
        return self.images.fromarray(on_white.astype(np.uint8)).resize(
            (side, side), self.images.Resampling.BILINEAR
        )

    def _panel(self, raster: Raster | None) -> tuple[Any, Any]:
        panel = self._raster(raster, self.side)
        return panel, self.drawing.Draw(panel, "RGBA")

    def _line(self, pen: Any, points: Floats, colour: str, width: float) -> None:
        pen.line((self.side * points).ravel().tolist(), colour, max(1, round(FINE * width)))

    def _put(self, panel: Any, axes: list[Axis]) -> None:
        top = self.top + FINE * HEADING
        if axes:
            self.drawing.Draw(panel).rectangle(
                (0, 0, self.side - 1, self.side - 1), outline="#cccccc", width=FINE
            )
            across, up = map(self._ruler, axes)
            self.image.paste(across, (self.left, top + self.side))
            self.image.paste(up.rotate(90, expand=True), (self.left - up.height, top))
        self.image.paste(panel, (self.left, top))
        self.left += self.side + FINE * GAP

    def _ruler(self, axis: Axis) -> Any:
        ruler = self.images.new("RGB", (self.side, FINE * (LETTERS + 7)), "white")
        marks = (
            (0, axis.low, "lm"),
            (self.side / 2, axis.name[:24], "mm"),
            (self.side, axis.high, "rm"),
        )
        for x, words, anchor in marks:
            self.drawing.Draw(ruler).text((x, ruler.height / 2), words, SOFT, self.font, anchor)
        return ruler
