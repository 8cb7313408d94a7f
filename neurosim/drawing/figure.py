"""A finished picture, in points with y upwards. Every format is written from this."""

from collections.abc import Iterable, Iterator
from dataclasses import KW_ONLY, dataclass, field
from typing import NamedTuple

import numpy as np

from neurosim.arrays import Floats
from neurosim.drawing.text import Line

Point = tuple[float, float]

INCH = 72  # points
MARGIN = 9
PAD = 3, 0.5  # around a label's text
RIM = 1.1  # the width of a neuron's outline
DOT = 3  # the diameter of each of three dots


class Bounds(NamedTuple):
    left: float
    bottom: float
    right: float
    top: float

    @property
    def width(self) -> float:
        return self.right - self.left

    @property
    def height(self) -> float:
        return self.top - self.bottom

    @property
    def x(self) -> float:
        """Of its centre."""
        return (self.left + self.right) / 2

    @property
    def y(self) -> float:
        """Of its centre."""
        return (self.bottom + self.top) / 2


@dataclass
class Shape:
    """A "circle", a rounded "box", a "square", or bare "text", with lines of text at its centre."""

    id: str
    kind: str
    width: float
    height: float
    _: KW_ONLY
    lines: list[Line] = field(default_factory=list)
    fill: str = "none"
    border: str = "none"
    pen: float = 1.0
    dash: str = "solid"
    x: float = 0.0
    y: float = 0.0

    @classmethod
    def around(cls, id: str, lines: list[Line], kind: str = "text", pad: Point = (0, 0)) -> "Shape":
        width = max((line.width for line in lines), default=0)
        height = sum(line.height for line in lines)
        return cls(id, kind, width + 2 * pad[0], height + 2 * pad[1], lines=lines)

    def paint(self, *, fill: str, border: str, pen: float) -> None:
        self.fill = fill
        self.border = border
        self.pen = pen

    @property
    def corner(self) -> float:
        """The radius of its corners."""
        side = min(self.width, self.height)
        return side / 2 if self.kind == "circle" else min(12, side / 3)  # as Graphviz rounds it

    def colours(self) -> list[str]:
        return [self.fill, self.border, *(line.colour for line in self.lines)]

    def baselines(self) -> Iterator[tuple[Line, float]]:
        """Each line of text, with the y on which it stands."""
        top = self.y + sum(line.height for line in self.lines) / 2
        for line in self.lines:
            yield line, top - line.ascent
            top -= line.height


class Style(NamedTuple):
    """Of a line. Its dash is "solid", "dashed" or "dotted"."""

    colour: str
    pen: float
    dash: str = "solid"


class Stroke(NamedTuple):
    """A cubic curve between two shapes, with an arrowhead from its end to `tip`."""

    id: str
    source: str
    target: str
    points: list[Point]
    style: Style
    tip: Point | None = None

    @property
    def head(self) -> list[Point]:
        """The corners of its arrowhead."""
        x, y = self.points[-1]
        tip_x, tip_y = self.tip or (x, y)
        spread = 0.24 + 0.06 * self.style.pen
        dx, dy = spread * (tip_x - x), spread * (tip_y - y)
        return [(x - dy, y + dx), (tip_x, tip_y), (x + dy, y - dx)]

    @property
    def bends(self) -> bool:
        """Whether it sets out in another direction than that of its end."""
        (x0, y0), (x1, y1), _, (x3, y3) = self.points
        return abs((x1 - x0) * (y3 - y0) - (y1 - y0) * (x3 - x0)) > 1

    def at(self, t: float) -> Point:
        """From its start, at 0, to its end, at 1."""
        (x0, y0), (x1, y1), (x2, y2), (x3, y3) = self.points
        a, b, c, d = (1 - t) ** 3, 3 * t * (1 - t) ** 2, 3 * t * t * (1 - t), t**3
        return a * x0 + b * x1 + c * x2 + d * x3, a * y0 + b * y1 + c * y2 + d * y3


@dataclass
class Figure:
    title: str
    description: str
    paper: str
    shapes: list[Shape] = field(default_factory=list)  # painted over the strokes
    strokes: list[Stroke] = field(default_factory=list)
    scale: float = 1.0  # at which it is shown

    def fit(self, width: float | None) -> None:
        """It is never made larger."""
        self.scale = min(1.0, width / self.size[0]) if width else 1.0

    @property
    def summary(self) -> str:
        """The description, without its list of numbers."""
        return self.description.partition(" Each ")[0]

    def colours(self) -> list[str]:
        """Each use of a colour, in an order that does not depend on the theme."""
        found = [self.paper, *(stroke.style.colour for stroke in self.strokes)]
        for shape in self.shapes:
            found += shape.colours()
        return found

    @property
    def size(self) -> tuple[float, float]:
        """Its width and height with its margin, before it is scaled."""
        bounds = self.bounds()
        return bounds.width + 2 * MARGIN, bounds.height + 2 * MARGIN

    def bounds(self) -> Bounds:
        return bounds_of(self.shapes, self.strokes)


def bounds_of(shapes: Iterable[Shape], strokes: Iterable[Stroke] = ()) -> Bounds:
    points = []
    for shape in shapes:
        points.append((shape.x - shape.width / 2, shape.y - shape.height / 2))
        points.append((shape.x + shape.width / 2, shape.y + shape.height / 2))
    for stroke in strokes:
        if stroke.bends:  # a straight one lies between its two shapes
            points += map(stroke.at, (0.2, 0.35, 0.5, 0.65, 0.8))
    xs, ys = zip(*points or [(0, 0)], strict=True)
    return Bounds(min(xs), min(ys), max(xs), max(ys))


def boxes_of(shapes: Iterable[Shape]) -> Floats:
    """A row for each: its x and y, and half its width and height."""
    return np.array([(s.x, s.y, s.width / 2, s.height / 2) for s in shapes]).reshape(-1, 4)


def three_dots(id: str, middle: Point, step: Point, colour: str) -> list[Shape]:
    """They stand for what is left out."""
    (x, y), (dx, dy) = middle, step
    return [
        Shape(f"{id}_{n}", "circle", DOT, DOT, fill=colour, x=x + side * dx, y=y + side * dy)
        for n, side in enumerate((-1, 0, 1))
    ]


def straight(start: Point, end: Point) -> list[Point]:
    """The four points of a straight stroke."""
    x, y = start
    dx, dy = end[0] - x, end[1] - y
    return [(float(x + k * dx / 3), float(y + k * dy / 3)) for k in range(4)]


def points_along(curve: Floats | list[Point], at: Floats) -> Floats:
    """As `Stroke.at`, for many places at once."""
    t = at[:, None]
    a, b, c, d = np.asarray(curve)
    points: Floats = (1 - t) ** 3 * a + 3 * t * (1 - t) ** 2 * b + 3 * t**2 * (1 - t) * c + t**3 * d
    return points


def rounded(point: Floats) -> Point:
    return round(float(point[0]), 2), round(float(point[1]), 2)
