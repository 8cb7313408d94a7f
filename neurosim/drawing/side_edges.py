"""Edges that do not run from one column to a later one: loops, return arcs, and the edges from one
step to the next. Each takes the plainest curve that is clear of all that is already drawn."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from neurosim.arrays import Bools, Floats
from neurosim.drawing.figure import Figure, Shape, Stroke, Style, boxes_of, points_along, rounded

HEAD = 9  # from an edge's end to its arrow's tip
CLEAR = 3
ALONG = np.linspace(0, 1, 81)
LABEL_PLACES = np.array([0.5, 0.4, 0.6, 0.3, 0.7, 0.22, 0.78])
LOOP_SIZES = (44, 62, 84)
LOOP_OPENING = 0.45  # radians, from a loop's middle to each of its ends
TURNS = (0, 0.35, -0.35, 0.6, -0.6, 0.9, -0.9, 1.2, -1.2, 1.5, -1.5)  # radians off the direct way
BLOCKED = 1000  # the cost of touching a shape
THOROUGH = 150  # edges, past which each simply takes its plainest curve


class Wanted(NamedTuple):
    id: str
    source: Shape
    target: Shape
    label: Shape | None
    style: Style


class Route(NamedTuple):
    curve: Floats  # its four control points
    tip: Floats
    cost: float


def _heading(angle: float) -> Floats:
    return np.array([np.cos(angle), np.sin(angle)])


def _rim(shape: Shape, angle: float) -> Floats:
    heading = _heading(angle)
    half = np.array([shape.width, shape.height]) / 2
    reach = half[0] if shape.kind == "circle" else 1 / (abs(heading) / half).max()
    point: Floats = np.array([shape.x, shape.y]) + reach * heading
    return point


def _route(edge: Wanted, leaves: float, arrives: float, *, reach: float, cost: float) -> Route:
    """The angles are those at which it meets each rim."""
    start = _rim(edge.source, leaves)
    tip = _rim(edge.target, arrives)
    end = tip + HEAD * _heading(arrives)
    after_start = start + reach * _heading(leaves)
    before_end = end + (reach - HEAD) * _heading(arrives)
    return Route(np.array([start, after_start, before_end, end]), tip, cost)


def _loops(edge: Wanted, middle_y: float) -> Iterator[Route]:
    """The best is small, and points away from the middle of the figure."""
    right, up, left, down = 0, 2, 4, 6  # in eighths of a turn
    outward, inward = (down, up) if edge.source.y < middle_y - 1 else (up, down)
    for size in LOOP_SIZES:
        for n, side in enumerate((outward, inward, left, right, 1, 3, 5, 7)):
            middle = side * np.pi / 4
            leaves, arrives = middle + LOOP_OPENING, middle - LOOP_OPENING
            yield _route(edge, leaves, arrives, reach=size, cost=size / 10 + n / 4)


def _arcs(edge: Wanted) -> Iterator[Route]:
    """The more roundabout, the more each costs."""
    dx, dy = edge.target.x - edge.source.x, edge.target.y - edge.source.y
    direct = np.arctan2(dy, dx)
    distance = np.hypot(dx, dy)
    for turn in TURNS:
        fullnesses = (0.25, 0.45, 0.75) if abs(turn) > 0.5 else (0.2,)
        for fullness in fullnesses:
            cost = 4 * abs(turn) + 4 * fullness
            if turn < 0:  # so that a tie always goes the same way
                cost += 0.1
            leaves, arrives = direct - turn, direct + np.pi + turn
            yield _route(edge, leaves, arrives, reach=HEAD + fullness * distance, cost=cost)


class Router:
    """Unless it is `thorough`, it takes no notice of what the figure already holds."""

    def __init__(self, figure: Figure, thorough: bool) -> None:
        self.figure = figure
        self.thorough = thorough
        self.middle_y = figure.bounds().y
        self.shapes: list[Shape] = []
        self.lines: list[Floats] = []
        if thorough:
            self.shapes += figure.shapes
            self.lines += [points_along(stroke.points, ALONG) for stroke in figure.strokes]

    def add(self, edge: Wanted) -> bool:
        """Draw an edge with its label. False if it could not be kept clear."""
        route, place = self._best(edge)
        points = [rounded(each) for each in route.curve]
        self.figure.strokes.append(
            Stroke(edge.id, edge.source.id, edge.target.id, points, edge.style, rounded(route.tip))
        )
        self.lines.append(points_along(route.curve, ALONG))
        if edge.label:
            edge.label.x, edge.label.y = rounded(place)
            self.figure.shapes.append(edge.label)
            self.shapes.append(edge.label)
        return bool(route.cost < BLOCKED)

    def _best(self, edge: Wanted) -> tuple[Route, Floats]:
        """The route, with all its costs, and the place of the label."""
        boxes = boxes_of(self.shapes)
        others = boxes_of(s for s in self.shapes if s is not edge.source and s is not edge.target)
        drawn = np.concatenate([np.empty((0, 2)), *self.lines])

        def judged(route: Route) -> tuple[Route, Floats]:
            line = points_along(route.curve, ALONG)
            cost = route.cost
            if _touches(line, others, (CLEAR, CLEAR)).any():
                cost += BLOCKED
            away = np.hypot(*(line[4:-4:2, None] - drawn).T).min(axis=0, initial=np.inf)
            cost += 0.5 * (away < 6).sum()  # a crossing is cheap, and running along another is not
            place, is_clear = _place(edge.label, route.curve, boxes, drawn)
            if not is_clear:
                cost += BLOCKED
            return route._replace(cost=cost), place

        routes = _loops(edge, self.middle_y) if edge.source is edge.target else _arcs(edge)
        best, best_place = judged(next(routes))
        if self.thorough:
            for route in routes:
                if route.cost < best.cost:  # judging it can only add to its cost
                    route, place = judged(route)
                    if route.cost < best.cost:
                        best, best_place = route, place
        return best, best_place


def _touches(points: Floats, boxes: Floats, margin: tuple[float, float]) -> Bools:
    """For each point, whether it is within a margin of any box."""
    inside = abs(points[:, None] - boxes[:, :2]) < boxes[:, 2:] + margin
    return np.asarray(np.any(np.all(inside, axis=2), axis=1))


def _place(label: Shape | None, curve: Floats, boxes: Floats, lines: Floats) -> tuple[Floats, bool]:
    """Where a label goes on a curve, and whether it is clear there."""
    places = points_along(curve, LABEL_PLACES)
    if label is None:
        return places[0], True
    dx, dy = label.width / 2 + CLEAR, label.height / 2 + CLEAR
    lines_as_boxes = np.hstack([lines, np.zeros_like(lines)])
    crowded = _touches(places, boxes, (dx, dy)) | _touches(places, lines_as_boxes, (dx + 2, dy + 2))
    return places[crowded.argmin()], not crowded.all()


def add_layer_loop(figure: Figure, neurons: list[Shape], side: float, label: Shape) -> None:
    """A frame round a layer, with one loop on the side at this angle, in the label's colour."""
    colour = label.lines[0].colour
    boxes = boxes_of(neurons)
    low = (boxes[:, :2] - boxes[:, 2:]).min(axis=0)
    high = (boxes[:, :2] + boxes[:, 2:]).max(axis=0)
    width, height = rounded(high - low + 10)
    frame = Shape(f"{label.id}_frame", "box", width, height, border=colour, pen=0.8)
    frame.x, frame.y = rounded((low + high) / 2)

    root = _rim(frame, side)
    out, along = _heading(side), _heading(side + np.pi / 2)
    start, tip = root + 10 * along, root - 10 * along
    after_start = root + 46 * out + 34 * along
    before_end = root + 46 * out - 34 * along
    end = tip + HEAD * (before_end - tip) / np.hypot(*(before_end - tip))
    points = [rounded(each) for each in (start, after_start, before_end, end)]
    label.x, label.y = rounded(root + out * (40 + abs(out) @ (label.width, label.height) / 2))
    figure.shapes += [frame, label]
    figure.strokes.append(
        Stroke(f"{label.id}_line", frame.id, frame.id, points, Style(colour, 1.4), rounded(tip))
    )


def add_all(figure: Figure, edges: list[Wanted]) -> bool:
    """The shortest first. False if some could not be kept clear."""

    def length(edge: Wanted) -> float:
        return abs(edge.source.x - edge.target.x) + abs(edge.source.y - edge.target.y)

    if not edges:
        return True
    router = Router(figure, thorough=len(edges) + len(figure.strokes) <= THOROUGH)
    are_clear = [router.add(edge) for edge in sorted(edges, key=length)]
    return all(are_clear) or not router.thorough
