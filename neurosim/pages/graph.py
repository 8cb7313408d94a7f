"""The panel of a recorded run that shows the network."""

import numpy as np

from neurosim.arrays import Floats
from neurosim.drawing import views
from neurosim.drawing.compose import compose
from neurosim.drawing.figure import DOT, Stroke, points_along
from neurosim.drawing.ids import edge_id, node_id
from neurosim.drawing.options import Options, depths_in_use
from neurosim.drawing.parts import SMALL_CIRCLE
from neurosim.drawing.selection import select
from neurosim.model.plan import Link, Plan, Snapshot
from neurosim.notation.writing import written
from neurosim.symbols import Symbols

MOST_EDGES, WIDEST = 700, 24  # past which the network is elided
LARGEST_SIDE = 0.17  # of a neuron
BORDER = 0.01  # around them all
CORNERS = np.linspace(0, 1, 13)  # of the line that stands for a curve


class Graph:
    """Where the neurons and connections of one wiring lie: as in its diagram, but filling a square.

    Attributes:
        neurons: Those that are shown. Each is a square of this `side`, at one of the `places`.
        links: Those that are shown. Each is a line through the points of one of the `edges`.
        dots: They stand for what is left out.
    """

    def __init__(self, network: Snapshot) -> None:
        plan = network.plan
        options = _bare(plan)
        figure = compose(views.of_network(network), options)
        shapes = {shape.id: shape for shape in figure.shapes}
        strokes = {stroke.id: stroke for stroke in figure.strokes}
        self._bounds = figure.bounds()

        self.neurons = [i for i in plan.declared if node_id(i) in shapes]
        symbols = Symbols(plan)
        self.names = [written(symbols.name(i), "text") for i in self.neurons]
        centres = np.array([(shapes[node_id(i)].x, shapes[node_id(i)].y) for i in self.neurons])
        _, column_sizes = np.unique(centres[:, 0], return_counts=True)
        most_in_a_line = max(column_sizes.max(), len(plan.layers))
        self.side = min(LARGEST_SIDE, 22 / max(self._bounds.height, 1), 0.85 / most_in_a_line)
        self.places = self._placed(centres)

        dots = [(shape.x, shape.y) for shape in figure.shapes if shape.width == DOT]
        self.dots = self._placed(np.reshape(dots, (-1, 2)))
        self.links = [link for link in select(plan, options).links if edge_id(link) in strokes]
        self.edges = [self._edge(plan, link, strokes[edge_id(link)]) for link in self.links]

    def weights(self, network: Snapshot) -> Floats:
        """One for each edge."""
        return network.state.values[[link.parameter for link in self.links]]

    def _placed(self, points: Floats) -> Floats:
        """From the diagram to the panel. Neurons that are all in one line go in the middle."""
        bounds = self._bounds
        size = np.array([bounds.width, bounds.height])
        first_centre = bounds.left + SMALL_CIRCLE / 2, bounds.top - SMALL_CIRCLE / 2
        span = np.maximum(size - SMALL_CIRCLE, 1) * (1, -1)  # y goes downwards
        shares = np.where(size < SMALL_CIRCLE + 2, 0.5, (points - first_centre) / span)
        return np.asarray(self.side / 2 + BORDER + shares * (1 - 2 * BORDER - self.side))

    def _edge(self, plan: Plan, link: Link, stroke: Stroke) -> Floats:
        start = self.places[self.neurons.index(link.sender)]
        end = self.places[self.neurons.index(link.receiver)]
        if plan.depths[link.receiver] - plan.depths[link.sender] == 1 and not link.delayed:
            return np.array([start, end])
        return np.array([start, *self._placed(points_along(stroke.points, CORNERS)), end])


def _bare(plan: Plan) -> Options:
    return Options(
        names=False,
        labels=None,
        legend=False,
        captions=[""] * len(depths_in_use(plan)),
        direction="LR",
        elide=len(plan.connections) > MOST_EDGES or max(map(len, plan.layers)) > WIDEST,
    )
