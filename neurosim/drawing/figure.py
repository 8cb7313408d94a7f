"""A finished picture, in points with y upwards. Every format is written from this."""

from dataclasses import dataclass, field
from typing import NamedTuple

from neurosim.drawing.text import Line

Point = tuple[float, float]
MARGIN = 9


@dataclass
class Shape:
    """A "circle", a rounded "box", a "square", or bare "text", with lines of text at its centre."""

    id: str
    kind: str
    width: float
    height: float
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
        return cls(id, kind, width + 2 * pad[0], height + 2 * pad[1], lines)

    @property
    def corner(self) -> float:
        side = min(self.width, self.height)
        return side / 2 if self.kind == "circle" else min(12, side / 3)  # as Graphviz rounds it


class Stroke(NamedTuple):
    """A cubic curve between two shapes, with an arrowhead from its end to `tip`."""

    id: str
    source: str
    target: str
    points: list[Point]
    tip: Point | None
    colour: str
    pen: float
    dash: str

    @property
    def head(self) -> list[Point]:
        """The corners of its arrowhead."""
        (x, y), (tip_x, tip_y) = self.points[-1], self.tip or self.points[-1]
        dx, dy = (0.24 + 0.06 * self.pen) * (tip_x - x), (0.24 + 0.06 * self.pen) * (tip_y - y)
        return [(x - dy, y + dx), (tip_x, tip_y), (x + dy, y - dx)]


def straight(start: Point, end: Point) -> list[Point]:
    """The four points of a straight stroke."""
    (x, y), dx, dy = start, end[0] - start[0], end[1] - start[1]
    return [(float(x + k * dx / 3), float(y + k * dy / 3)) for k in range(4)]


@dataclass
class Figure:
    title: str
    description: str
    paper: str
    shapes: list[Shape]  # painted over the strokes
    strokes: list[Stroke]
    scale: float = 1.0  # at which it is shown

    def fit(self, width: float | None) -> None:
        """It is never made larger."""
        self.scale = min(1.0, width / self.size[0]) if width else 1.0

    def colours(self) -> list[str]:
        """Each use of a colour, in an order that does not depend on the theme."""
        found = [self.paper, *(stroke.colour for stroke in self.strokes)]
        for shape in self.shapes:
            found += [shape.fill, shape.border, *(line.colour for line in shape.lines)]
        return found

    @property
    def size(self) -> tuple[float, float]:
        """Its width and height with its margin, before it is scaled."""
        left, bottom, right, top = self.bounds()
        return right - left + 2 * MARGIN, top - bottom + 2 * MARGIN

    def bounds(self) -> tuple[float, float, float, float]:
        """Left, bottom, right and top."""
        points = [
            (shape.x + side * shape.width / 2, shape.y + side * shape.height / 2)
            for shape in self.shapes
            for side in (-1, 1)
        ]
        for stroke in self.strokes:
            (x0, y0), (x1, y1), (x2, y2), (x3, y3) = stroke.points
            if abs((x1 - x0) * (y3 - y0) - (y1 - y0) * (x3 - x0)) > 1:  # it bends
                for t in (0.2, 0.35, 0.5, 0.65, 0.8):
                    a, b, c, d = (1 - t) ** 3, 3 * t * (1 - t) ** 2, 3 * t * t * (1 - t), t**3
                    points += [
                        (a * x0 + b * x1 + c * x2 + d * x3, a * y0 + b * y1 + c * y2 + d * y3)
                    ]
        xs, ys = zip(*points or [(0, 0)], strict=True)
        return min(xs), min(ys), max(xs), max(ys)
