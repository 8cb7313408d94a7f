"""Gives the neurons, edges and labels their places in a figure.

The edges that run on to a later column decide the layout, and the others go round them.
"""

from collections.abc import Sequence

import numpy as np

from neurosim.arrays import Floats, Ints, ints
from neurosim.drawing import side_edges
from neurosim.drawing.figure import MARGIN, Figure, Point, Shape, Stroke
from neurosim.drawing.ids import edge_id, node_id
from neurosim.drawing.layout import Layout, spaced
from neurosim.drawing.parts import Parts
from neurosim.drawing.selection import UNIT, Selection
from neurosim.drawing.side_edges import HEAD, Wanted

ARROWS = 48  # edges, past which arrowheads would only be clutter
TRIES = 10  # layouts, each larger, to find room for loops and return arcs
GROWTH = 1.15


class Placer:
    """It places the first view's parts, and leaves room for the labels of all the views."""

    def __init__(self, views: list[Parts], nodes: list[Shape], least_gap: float) -> None:
        self.parts = views[0]
        self.nodes = nodes
        self.links = self.parts.selection.links
        labels = [[each.label(link) for link in self.links] for each in views]
        self.labels = labels[0]

        columns = self.parts.selection.columns
        column = ints([n for n, each in enumerate(columns) for _ in each.rows])
        self.ends = _ends(self.parts.selection, column)
        is_onward = column[self.ends[:, 0]] < column[self.ends[:, 1]]
        self.onward = np.flatnonzero(is_onward)
        self.aside = np.flatnonzero(~is_onward)
        room = np.max([self._halves(each) for each in labels], axis=0)
        self.layout = self._lay_out(column, room, least_gap)

    def _lay_out(self, column: Ints, room: Floats, least_gap: float) -> Layout:
        """`room` has the half sizes of each edge's label."""
        parts = self.parts
        ends = self.ends[self.onward]
        labelled = np.flatnonzero(room[self.onward, 0])
        typical = parts.typical_label() if parts.selection.labels and len(labelled) else None
        band = ints([band for each in parts.selection.columns for band in each.bands])
        halves = self._halves(self.nodes)
        least_pitch = 0.0
        if len(self.aside):  # a loop and its label must fit between two neurons
            least_pitch = 2 * (halves[:, 1].max() + room[self.aside, 1].max()) + 40
        boxes = spaced(
            column,
            band,
            halves,
            fan=int(np.bincount(ends[:, 0], minlength=1).max()),
            label=self._halves([typical])[0],
            least_gap=least_gap,
            least_pitch=least_pitch,
        )
        layout = Layout(boxes, ends, labelled, room[self.onward][labelled])
        width = parts.options.most_points
        if width and parts.across:
            layout.squeeze(width - 2 * MARGIN - 20, least_gap)
        layout.arrange(may_slide=not band.any())
        return layout

    def add_to(self, figure: Figure) -> None:
        """The figure must be empty."""
        if positions := self.parts.options.places(self.parts.plan):
            self._add_at(positions, figure)
            return
        wanted = self._wanted(self.aside)
        for _ in range(TRIES):
            figure.shapes = self._placed_nodes() + self._placed_labels()
            figure.strokes = self._onward_strokes()
            if side_edges.add_all(figure, wanted):
                break
            self.layout.grow(GROWTH)
            self.layout.arrange(may_slide=False)

    def _add_at(self, positions: dict[int, Point], figure: Figure) -> None:
        """There are then no columns to go by, and every edge finds its own way."""
        by_id = {node_id(i): position for i, position in positions.items()}
        figure.shapes = self._placed_nodes()
        for node in self.nodes:
            node.x, node.y = by_id.get(node.id, (node.x, node.y))
        side_edges.add_all(figure, self._wanted(np.arange(len(self.links))))

    def _halves(self, shapes: Sequence[Shape | None]) -> Floats:
        """Half the size of each, as (du, dv)."""
        sizes = np.array([(s.width, s.height) if s else (0, 0) for s in shapes]).reshape(-1, 2) / 2
        return np.asarray(sizes if self.parts.across else sizes[:, ::-1])

    def _on_the_page(self, points: Floats) -> Floats:
        """From (u, v) to (x, y)."""
        turned: Floats = points * (1, -1) if self.parts.across else points[..., ::-1]
        return turned.round(2)

    def _moved(self, shapes: list[Shape], u: Floats, v: Floats) -> list[Shape]:
        centres = self._on_the_page(np.array([u, v]).T).tolist()
        for shape, centre in zip(shapes, centres, strict=True):
            shape.x, shape.y = centre
        return shapes

    def _placed_nodes(self) -> list[Shape]:
        return self._moved(self.nodes, self.layout.nodes.u, self.layout.nodes.v)

    def _placed_labels(self) -> list[Shape]:
        """Some of the places are only for the labels of other views."""
        layout = self.layout
        labels = [self.labels[n] for n in self.onward[layout.labelled]]
        own = [n for n, label in enumerate(labels) if label]
        v = layout.curves.at(layout.labelled).v(layout.label_u)
        return self._moved([label for label in labels if label], layout.label_u[own], v[own])

    def _tail_and_head(self, edges: Ints) -> list[list[int]]:
        """In a backward pass, the arrows point from the receiver to the sender."""
        ends = self.ends[edges]
        nodes: list[list[int]] = (ends[:, ::-1] if self.parts.view.backward else ends).tolist()
        return nodes

    def _onward_strokes(self) -> list[Stroke]:
        layout = self.layout
        curves = layout.curves
        corner = np.array([node.corner for node in self.nodes])
        middle = (curves.u0 + curves.u1) / 2
        start = curves.leaving(
            layout.nodes.at(layout.source), corner[layout.source], curves.u0, middle
        )
        stop = curves.leaving(
            layout.nodes.at(layout.target), corner[layout.target], curves.u1, middle
        )
        if self.parts.view.backward:
            start, stop = stop, start
        tips: list[Point | None] = [None] * len(self.onward)
        if len(self.onward) <= ARROWS:
            tips = self._on_the_page(np.array([stop, curves.v(stop)]).T).tolist()
            stop = stop - np.sign(stop - start) * HEAD / np.hypot(1, curves.slope(stop))
        points = self._on_the_page(curves.bezier(start, stop)).tolist()

        links = [self.links[n] for n in self.onward.tolist()]
        strokes = []
        for n, (tail, head) in enumerate(self._tail_and_head(self.onward)):
            link = links[n]
            source, target = self.nodes[tail].id, self.nodes[head].id
            strokes.append(
                Stroke(edge_id(link), source, target, points[n], self.parts.style(link), tips[n])
            )
        return strokes

    def _wanted(self, edges: Ints) -> list[Wanted]:
        return [
            Wanted(
                id=edge_id(self.links[n]),
                source=self.nodes[tail],
                target=self.nodes[head],
                label=self.labels[n],
                style=self.parts.style(self.links[n]),
            )
            for n, (tail, head) in zip(edges, self._tail_and_head(edges), strict=True)
        ]


def _ends(selection: Selection, column: Ints) -> Ints:
    """The two nodes of each link. A bias comes from the unit in the column before its neuron's."""
    rows = [row for each in selection.columns for row in each.rows]
    node_of = {row: n for n, row in enumerate(rows)}
    unit_in = {column[n]: n for n, row in enumerate(rows) if row == UNIT}
    targets = [node_of[link.receiver] for link in selection.links]
    sources = [
        unit_in[column[target] - 1] if link.is_bias else node_of[link.sender]
        for link, target in zip(selection.links, targets, strict=True)
    ]
    return ints([sources, targets]).T
