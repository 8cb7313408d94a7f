"""A recorded run as pictures: all that a page or a GIF shows of it.

Places are shares of a panel's width and height, from its top left. A raster holds numbers of
colours in `PALETTE`.
"""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from neurosim.arrays import Floats
from neurosim.drawing import views
from neurosim.drawing.compose import compose
from neurosim.drawing.options import Options
from neurosim.drawing.parts import edge_id, node_id
from neurosim.drawing.selection import select
from neurosim.drawing.side_edges import points_along
from neurosim.engines.matrix import MatrixEngine
from neurosim.model.plan import Plan, Snapshot
from neurosim.notation.numerals import significant
from neurosim.notation.writing import written
from neurosim.patterns.coder import input_coder, output_coder
from neurosim.symbols import Symbols
from neurosim.training.history import History
from neurosim.training.recording import Moment, Recording

Raster = NDArray[np.uint8]
SIDE, EVERY = 80, 4  # points along the plane; and of those, each that a neuron's picture has
LEVELS = 15  # of each sign
MOST_POINTS, MOST_EDGES, WIDEST = 600, 700, 24

COLOURS = ("#e06c00", "#1c84c6", "#009e73", "#cc79a7", "#c9a400", "#7b68ee", "#a0522d", "#777777")
_SHARES = np.linspace(-1, 1, 2 * LEVELS + 1)
PALETTE = [(*bytes.fromhex(COLOURS[int(s > 0)][1:]), round(125 * abs(s))) for s in _SHARES]
CLASSES = len(PALETTE)  # the first of the classes' colours, and after those the colour of a curve
PALETTE += [(*bytes.fromhex(colour[1:]), 80) for colour in COLOURS]
PALETTE += [(*bytes.fromhex("1c84c6"), 255)]
PENS = [  # a colour, a width and an opacity for each level of a weight
    (COLOURS[int(s > 0)], round(0.3 + 3.2 * abs(s), 2), round(0.15 + 0.75 * abs(s), 2))
    for s in _SHARES
]


def levels(values: Floats) -> Raster:
    """From -1 to 1."""
    return (LEVELS * (np.clip(np.nan_to_num(values), -1, 1) + 1)).round().astype(np.uint8)


class Axis(NamedTuple):
    name: str
    low: str
    high: str


class Graph:
    """Where the neurons and connections of one wiring lie."""

    def __init__(self, network: Snapshot) -> None:
        plan = network.plan
        is_large = len(plan.connections) > MOST_EDGES or max(map(len, plan.layers)) > WIDEST
        bare = {
            "names": False,
            "labels": None,
            "legend": False,
            "elide": is_large,
            "direction": "LR",
        }
        options = Options.of(bare | {"captions": [""] * sum(map(bool, plan.layers))})
        figure = compose(views.of_network(network), options)
        shapes, strokes = {s.id: s for s in figure.shapes}, {s.id: s for s in figure.strokes}
        self.neurons = [i for i in plan.declared if node_id(i) in shapes]
        self.links = [link for link in select(plan, options).links if edge_id(link) in strokes]
        centres = np.array([(shapes[node_id(i)].x, shapes[node_id(i)].y) for i in self.neurons])
        left, bottom, right, top = figure.bounds()
        tallest = max(np.unique(centres[:, 0], return_counts=True)[1].max(), len(plan.layers))
        self.side = min(0.17, 22 / max(top - bottom, 1), 0.85 / tallest)

        def placed(points: Floats) -> Floats:
            shares = (points - (left + 9, top - 9)) / (
                max(right - left - 18, 1),
                -max(top - bottom - 18, 1),
            )
            shares = np.where(np.array([right - left, top - bottom]) < 20, 0.5, shares)
            return np.asarray(self.side / 2 + 0.01 + shares * (0.98 - self.side))

        symbols, self.places = Symbols(plan), placed(centres)
        self.names = [written(symbols.name(i), "text") for i in self.neurons]
        self.dots = placed(np.reshape([(s.x, s.y) for s in figure.shapes if s.width == 3], (-1, 2)))
        self.edges = []
        for link in self.links:
            points = points_along(np.array(strokes[edge_id(link)].points), np.linspace(0, 1, 13))
            ends = [self.places[self.neurons.index(i)] for i in (link.sender, link.receiver)]
            is_straight = (
                plan.depths[link.receiver] - plan.depths[link.sender] == 1 and not link.delayed
            )
            self.edges.append(
                np.array(ends if is_straight else [ends[0], *placed(points), ends[1]])
            )


@dataclass
class Picture:
    say: str
    graph: int
    weights: Raster  # a level for each of that graph's edges
    marker: tuple[float, float] | None  # on the error curve
    plane: Raster | None = None
    responses: list[Raster] = field(default_factory=list)  # for each of the graph's neurons
    lines: list[Floats] = field(default_factory=list)  # over the plane


class Plane:
    """The one or two inputs, with the data on them."""

    def __init__(self, recording: Recording) -> None:
        plan, x, t = recording.moments[0].network.plan, recording.inputs, recording.targets
        self.inputs = len(plan.inputs)
        self.span = _padded(np.hstack([x, t[:, :1] if t is not None else 0 * x])[:, :2])
        self.targets = (-1.0, 1.0) if t is None else (float(t.min()), float(t.max()))
        if self.inputs == 1 and t is not None:
            self.span[:, 1] = _padded(t.reshape(-1, 1))[:, 0]
        coders = input_coder(plan), input_coder(plan) if self.inputs == 2 else output_coder(plan)
        self.axes = []
        for axis, coder in enumerate(coders):
            n = axis if self.inputs == 2 else 0
            ends = (
                significant(each * coder.spread[n] + coder.center[n], 3)
                for each in self.span[:, axis]
            )
            self.axes.append(Axis(coder.columns[n], *ends))
        across, down = (np.arange(SIDE) + 0.5) / SIDE * np.diff(self.span, axis=0).T + self.span[
            :1
        ].T
        self.grid = across[:, None]
        if self.inputs == 2:
            self.grid = np.dstack(np.meshgrid(across, down[::-1])).reshape(-1, 2)
        some = slice(None, None, -(-len(x) // MOST_POINTS))
        self.points, self.colours = self._data(x[some], None if t is None else t[some])

    def placed(self, points: Floats) -> Floats:
        shares = (np.nan_to_num(points) - self.span[0]) / (self.span[1] - self.span[0])
        return np.asarray(np.clip(shares * (1, -1) + (0, 1), -50, 50))

    def _data(self, x: Floats, t: Floats | None) -> tuple[Floats, list[str]]:
        if t is None:
            return self.placed(np.hstack([x, 0 * x])[:, :2]), [COLOURS[-1]] * len(x)
        if self.inputs == 1:
            points = np.vstack([np.column_stack([x, each]) for each in t.T])
            return self.placed(points), [COLOURS[(k + 1) % 8] for k in range(t.shape[1]) for _ in x]
        classes = t.argmax(axis=1) if t.shape[1] > 1 else t[:, 0] > sum(self.targets) / 2
        return self.placed(x), [COLOURS[n % 8] for n in classes.tolist()]

    def draw(self, picture: Picture, network: Snapshot, engine: MatrixEngine, graph: Graph) -> None:
        plan = network.plan
        with np.errstate(all="ignore"):
            parts = np.array_split(self.grid, -(-len(self.grid) // engine.rows))
            kept = [*graph.neurons, *plan.outputs]
            signals = np.vstack(
                [engine.forward(network.state.values, x).signals[:, kept] for x in parts]
            )
        signals, outputs = (
            np.nan_to_num(signals[:, : len(graph.neurons)]),
            signals[:, len(graph.neurons) :],
        )
        picture.responses = [
            self._response(signals[:, n], plan, i) for n, i in enumerate(graph.neurons)
        ]
        picture.lines = _lines_of_a_map(network)
        if self.inputs == 1:
            picture.lines = [np.column_stack([self.grid, each]) for each in outputs.T[:8]]
        elif outputs.shape[1] > 1:
            classes = (CLASSES + outputs.argmax(axis=1) % 8).astype(np.uint8)
            picture.plane = None if picture.lines else classes.reshape(SIDE, SIDE)
        else:
            low, high = self.targets
            picture.plane = levels(2 * (outputs - low) / (high - low or 1) - 1).reshape(SIDE, SIDE)
        if self.inputs == 2 and "hidden" not in plan.roles:
            picture.lines += self._thresholds(network)
        picture.lines = [self.placed(line) for line in picture.lines]

    def _response(self, signal: Floats, plan: Plan, i: int) -> Raster:
        """Between its activation's bounds, if it has two. For one input, it is a curve."""
        activation, side = plan.activations[i], SIDE // EVERY
        low, *_, high = activation.levels or activation.bounds
        if not np.isfinite([low, high]).all():
            high = float(abs(signal).max()) or 1.0
            low = -high
        shares = np.clip(2 * (signal - low) / (high - low) - 1, -1, 1)
        if self.inputs == 2:
            return levels(shares.reshape(SIDE, SIDE)[EVERY // 2 :: EVERY, EVERY // 2 :: EVERY])
        curve = np.full((side, side), LEVELS, np.uint8)
        curve[((1 - shares) / 2 * (side - 3) + 1).round().astype(int), np.arange(SIDE) // EVERY] = (
            len(PALETTE) - 1
        )
        return curve

    def _thresholds(self, network: Snapshot) -> list[Floats]:
        """Where each output's net input is 0."""
        plan, lines, middle = network.plan, [], self.span.mean(axis=0)
        for i in set(plan.outputs) - plan.folded:
            w, incoming = np.zeros(2), plan.incoming(i)
            if (incoming.senders < 2).all() and not plan.joint:
                w[incoming.senders] = network.state.values[incoming.parameters]
            if w @ w > 1e-200:
                nearest = middle - w * (w @ middle + network.value(plan.biases[i])) / (w @ w)
                along = (
                    np.array([-w[1], w[0]]) / np.hypot(*w) * np.hypot(*np.ptp(self.span, axis=0))
                )
                lines.append(np.array([nearest - along, nearest + along]))
        return lines


def _padded(points: Floats) -> Floats:
    low, high = points.min(axis=0), points.max(axis=0)
    margin = 0.15 * np.where(high > low, high - low, 5)
    return np.array([low - margin, high + margin])


def _lines_of_a_map(network: Snapshot) -> list[Floats]:
    """Each joins the weights of a row or a column of outputs, if those are places on the plane."""
    plan, columns = network.plan, network.plan.output_kinds.columns
    is_a_map = all(
        plan.combinations[i].name == "distance" and plan.incoming(i).senders.tolist() == [0, 1]
        for i in plan.outputs
    )
    if not is_a_map or len(plan.inputs) != 2 or len(plan.outputs) % columns:
        return []
    weights = [network.state.values[plan.incoming(i).parameters] for i in plan.outputs]
    grid = np.reshape(weights, (-1, columns, 2))
    return [line for line in (*grid, *grid.swapaxes(0, 1)) if len(line) > 1]


class Curve:
    """The error by epoch, on a log scale if it spans a hundredfold."""

    def __init__(self, history: History) -> None:
        runs = [np.array(each) for each in (history.errors, history.validation_errors) if each]
        every = np.concatenate(runs)
        self.errors, self.is_log = runs[0], 0 < 100 * every.min() < every.max()
        self.low, self.high = every.min() if self.is_log else 0.0, every.max() or 1.0
        name = "E (log)" if self.is_log else "E"
        self.axes = [Axis("epoch", "1", f"{len(self.errors):,}")]
        self.axes.append(Axis(name, significant(self.low, 3), significant(self.high, 3)))
        epochs = np.unique(np.linspace(0, len(self.errors) - 1, 400).round().astype(int))
        self.lines = [
            np.array([self.place(n, run[n]) for n in epochs if n < len(run)]) for run in runs
        ]

    def place(self, epoch: int, error: float) -> tuple[float, float]:
        low, high, value = (
            np.log([self.low, self.high, error]) if self.is_log else (0, self.high, error)
        )
        return 0.02 + 0.96 * epoch / max(len(self.errors) - 1, 1), 0.96 - 0.92 * float(
            (value - low) / (high - low)
        )


class Reel:
    def __init__(self, history: History, recording: Recording, title: str) -> None:
        self.title, self.moments = title, recording.moments
        plan = self.moments[0].network.plan
        has_a_plane = all(
            len(each.inputs) == len(plan.inputs) <= 2 and not each.is_recurrent
            for each in (moment.network.plan for moment in self.moments)
        )
        self.plane = Plane(recording) if has_a_plane and input_coder(plan).direct else None
        self.curve = Curve(history) if history.errors else None
        firsts = {moment.network.plan: moment.network for moment in self.moments}
        self.graphs = [Graph(network) for network in firsts.values()]
        numbers, engines = {plan: n for n, plan in enumerate(firsts)}, dict[Plan, MatrixEngine]()
        weights = [
            self._weights(moment, self.graphs[numbers[moment.network.plan]])
            for moment in self.moments
        ]
        largest = float(np.percentile(abs(np.concatenate([[1e-9], *weights])), 99.5))
        self.pictures = []
        for moment, values in zip(self.moments, weights, strict=True):
            plan, done = moment.network.plan, int(moment.epochs)
            marker = (
                self.curve.place(done - 1, history.errors[done - 1])
                if self.curve and done
                else None
            )
            self.pictures.append(
                Picture(_say(moment, history), numbers[plan], levels(values / largest), marker)
            )
            if self.plane:
                engine = engines.get(plan) or engines.setdefault(plan, MatrixEngine(plan))
                self.plane.draw(
                    self.pictures[-1], moment.network, engine, self.graphs[numbers[plan]]
                )

    def _weights(self, moment: Moment, graph: Graph) -> Floats:
        return moment.network.state.values[[link.parameter for link in graph.links]]


def _say(moment: Moment, history: History) -> str:
    done, within = int(moment.epochs), moment.patterns
    if within:
        return f"Epoch {done + 1:,}, after pattern {within:,}"
    if moment.was_kept:
        return f"The network that was kept, from epoch {history.best_epoch:,}"
    error = f", E = {significant(history.errors[done - 1], 4)}" if done and history.errors else ""
    return f"After epoch {done:,}{error}" if done else "At the start"
