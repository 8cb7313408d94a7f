"""Edges that do not run from one column to a later one: loops, return arcs, and the edges from one
step to the next. Each takes the plainest curve that is clear of all that is already drawn."""

from collections.abc import Iterator
from itertools import product
from typing import NamedTuple

import numpy as np

from neurosim.arrays import Floats
from neurosim.drawing.figure import Figure, Point, Shape, Stroke

HEAD = 9  # from an edge's end to its arrow's tip
CLEAR = 3
ALONG = np.linspace(0, 1, 81)
LABEL_PLACES = (0.5, 0.4, 0.6, 0.3, 0.7, 0.22, 0.78)
BLOCKED = 1000  # the cost of touching a shape
THOROUGH = 150  # edges, past which each simply takes its plainest curve


class Wanted(NamedTuple):
    id: str
    source: Shape
    target: Shape
    label: Shape | None
    style: tuple[str, float, str]


def points_along(curve: Floats, at: Floats = ALONG) -> Floats:
    t = at[:, None]
    a, b, c, d = curve
    points: Floats = (1 - t) ** 3 * a + 3 * t * (1 - t) ** 2 * b + 3 * t**2 * (1 - t) * c + t**3 * d
    return points


def _heading(angle: float) -> Floats:
    return np.array([np.cos(angle), np.sin(angle)])


def _rim(shape: Shape, angle: float) -> Floats:
    heading, half = _heading(angle), np.array([shape.width, shape.height]) / 2
    reach = half[0] if shape.kind == "circle" else 1 / (abs(heading) / half).max()
    point: Floats = np.array([shape.x, shape.y]) + reach * heading
    return point


def _curve(edge: Wanted, leaves: float, arrives: float, reach: float) -> tuple[Floats, Floats]:
    """Its four control points, and its tip. The angles are those at which it meets each rim."""
    start, tip = _rim(edge.source, leaves), _rim(edge.target, arrives)
    end = tip + HEAD * _heading(arrives)
    inner = start + reach * _heading(leaves), end + (reach - HEAD) * _heading(arrives)
    return np.array([start, *inner, end]), tip


def _candidates(edge: Wanted, middle_y: float) -> Iterator[tuple[float, Floats, Floats]]:
    """Curves, each with the cost of being so roundabout, from the least."""
    if edge.source is edge.target:
        outward = (6, 2) if edge.source.y < middle_y - 1 else (2, 6)  # in eighths of a turn
        for size, (n, side) in product((44, 62, 84), enumerate((*outward, 4, 0, 1, 3, 5, 7))):
            middle = side * np.pi / 4
            yield size / 10 + n / 4, *_curve(edge, middle + 0.45, middle - 0.45, size)
        return
    dx, dy = edge.target.x - edge.source.x, edge.target.y - edge.source.y
    direct, distance = np.arctan2(dy, dx), np.hypot(dx, dy)
    for turn in (0, 0.35, -0.35, 0.6, -0.6, 0.9, -0.9, 1.2, -1.2, 1.5, -1.5):
        for fullness in (0.25, 0.45, 0.75) if abs(turn) > 0.5 else (0.2,):
            curve = _curve(edge, direct - turn, direct + np.pi + turn, HEAD + fullness * distance)
            yield 4 * abs(turn) + 4 * fullness + 0.1 * (turn < 0), *curve


class Router:
    def __init__(self, figure: Figure) -> None:
        self.figure = figure
        self.shapes = list(figure.shapes)
        self.middle_y = sum(figure.bounds()[1::2]) / 2
        self.lines = [points_along(np.array(stroke.points)) for stroke in figure.strokes]

    def add(self, edge: Wanted, thorough: bool) -> bool:
        """Draw an edge with its label. False if it could not be kept clear."""
        others = [
            each for each in self.shapes if each is not edge.source and each is not edge.target
        ]
        boxes, all_boxes = _boxes(others), _boxes(self.shapes)
        drawn = np.concatenate([np.empty((0, 2)), *self.lines])
        best = None
        for cost, curve, tip in _candidates(edge, self.middle_y):
            if best and (cost >= best[0] or not thorough):
                continue
            line = points_along(curve)
            cost += BLOCKED * _touches(line, boxes, (CLEAR, CLEAR)).any()
            near = np.hypot(*(line[4:-4:2, None] - drawn).T).min(axis=0, initial=np.inf) < 6
            cost += 0.5 * near.sum()  # a crossing is cheap, and running along another edge is not
            place, is_clear = _place(edge.label, curve, all_boxes, drawn)
            cost += 0 if is_clear else BLOCKED
            if best is None or cost < best[0]:
                best = cost, curve, tip, place
        assert best is not None
        cost, curve, tip, place = best
        points = [_point(each) for each in curve]
        stroke = Stroke(edge.id, edge.source.id, edge.target.id, points, _point(tip), *edge.style)
        self.figure.strokes.append(stroke)
        self.lines.append(points_along(curve))
        if edge.label:
            edge.label.x, edge.label.y = _point(place)
            self.figure.shapes.append(edge.label)
            self.shapes.append(edge.label)
        return bool(cost < BLOCKED)


def _point(point: Floats) -> Point:
    return round(float(point[0]), 2), round(float(point[1]), 2)


def _boxes(shapes: list[Shape]) -> Floats:
    return np.array([(s.x, s.y, s.width / 2, s.height / 2) for s in shapes]).reshape(-1, 4)


def _touches(points: Floats, boxes: Floats, margin: tuple[float, float]) -> np.ndarray:
    """For each point, whether it is within a margin of any box."""
    inside = abs(points[:, None] - boxes[:, :2]) < boxes[:, 2:] + margin
    return np.asarray(np.any(np.all(inside, axis=2), axis=1))


def _place(label: Shape | None, curve: Floats, boxes: Floats, lines: Floats) -> tuple[Floats, bool]:
    places = points_along(curve, np.array(LABEL_PLACES))
    if label is None:
        return places[0], True
    half = label.width / 2 + CLEAR, label.height / 2 + CLEAR
    as_boxes = np.hstack([lines, np.zeros_like(lines)])
    crowded = _touches(places, boxes, half) | _touches(places, as_boxes, (half[0] + 2, half[1] + 2))
    return places[crowded.argmin()], not crowded.all()


def add_layer_loop(figure: Figure, neurons: list[Shape], side: float, label: Shape) -> None:
    """A frame round a layer, with one loop on the side at this angle, in the label's colour."""
    boxes, colour = _boxes(neurons), label.lines[0].colour
    low, high = (boxes[:, :2] - boxes[:, 2:]).min(axis=0), (boxes[:, :2] + boxes[:, 2:]).max(axis=0)
    frame = Shape(f"{label.id}_frame", "box", *_point(high - low + 10), [], "none", colour, 0.8)
    frame.x, frame.y = _point((low + high) / 2)
    edge, out, along = _rim(frame, side), _heading(side), _heading(side + np.pi / 2)
    start, tip = edge + 10 * along, edge - 10 * along
    curve = [start, edge + 46 * out + 34 * along, edge + 46 * out - 34 * along]
    curve.append(tip + HEAD * (curve[2] - tip) / np.hypot(*(curve[2] - tip)))
    label.x, label.y = _point(edge + out * (40 + abs(out) @ (label.width, label.height) / 2))
    figure.shapes += [frame, label]
    points, ends = [_point(each) for each in curve], (frame.id, frame.id)
    figure.strokes.append(
        Stroke(f"{label.id}_line", *ends, points, _point(tip), colour, 1.4, "solid")
    )


def add_all(figure: Figure, edges: list[Wanted]) -> bool:
    """The shortest first. False if some could not be kept clear."""

    def length(edge: Wanted) -> float:
        return abs(edge.source.x - edge.target.x) + abs(edge.source.y - edge.target.y)

    if not edges:
        return True
    router, thorough = Router(figure), len(edges) + len(figure.strokes) <= THOROUGH
    if not thorough:
        router.lines, router.shapes = [], []
    clear = [router.add(edge, thorough) for edge in sorted(edges, key=length)]
    return all(clear) or not thorough
