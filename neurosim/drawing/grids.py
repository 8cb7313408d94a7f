"""A network with two-dimensional convolutions, drawn as the textbooks draw one.

Each channel is a grid of cells. Lines join one cell of a layer to the window that it sees, and
its kernel is written out below. A layer that is not a grid is a column of neurons.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from neurosim import checks
from neurosim.drawing import text
from neurosim.drawing.colours import shade
from neurosim.drawing.figure import (
    RIM,
    Bounds,
    Figure,
    Point,
    Shape,
    Stroke,
    Style,
    bounds_of,
    straight,
    three_dots,
)
from neurosim.drawing.ids import node_id
from neurosim.drawing.options import Options
from neurosim.drawing.selection import DOTS, LEGIBLE, MAX_NODES, elided, links_of, neurons_at
from neurosim.drawing.text import LABEL, NOTE, Line
from neurosim.drawing.views import View
from neurosim.model.neuron import Cell
from neurosim.model.plan import Link, Plan
from neurosim.notation.runs import plain
from neurosim.symbols import Symbols

SIDE = 130  # the most, of a grid
LARGEST_CELL = 36
ROOMY_CELL = 30  # it has its number written in it
DIAMETER = 30  # of a neuron in a column
BETWEEN_LAYERS = 95
BETWEEN_CHANNELS = 14
ROOM_FOR_DOTS = 20
MOST_CHANNELS = 4
MOST_IN_A_COLUMN = 6
MOST_WRITTEN, WIDEST_WRITTEN = 49, 5  # the cells and the columns of a kernel that shows its numbers


class Grid(NamedTuple):
    channels: int
    rows: int
    columns: int


def _cell(plan: Plan, i: int) -> Cell:
    """A line of cells is a grid of one column."""
    cell = plan.cells[i] or ()
    return (*cell, 0) if len(cell) == 2 else cell[:3]


def _grid_of(plan: Plan, layer: list[int]) -> Grid | None:
    """If the layer is exactly a grid."""
    cells = {_cell(plan, i) for i in layer}
    if not layer or any(len(cell) != 3 for cell in cells):
        return None
    grid = Grid(*(np.array(list(cells)).max(axis=0) + 1).tolist())
    is_whole = len(cells) == len(layer) == grid.channels * grid.rows * grid.columns
    return grid if is_whole else None


def suits(plan: Plan) -> bool:
    """Whether some layer is a grid. A small convolution in one dimension is clearer as neurons."""
    if not any(plan.cells) or plan.is_recurrent or plan.is_unrolled:
        return False
    grids = [grid for layer in plan.layers if (grid := _grid_of(plan, layer))]
    cells = sum(min(channels, MOST_CHANNELS) * rows * columns for channels, rows, columns in grids)
    is_small = len(plan.connections) <= LEGIBLE and all(grid.columns == 1 for grid in grids)
    is_a_convolution = plan.has_ties or bool(plan.folded) or len(grids) > 1
    return 0 < cells <= 2 * MAX_NODES and is_a_convolution and not is_small


@dataclass
class Layer:
    neurons: list[int]
    grid: Grid | None
    shown: dict[int, Shape]
    dots: list[Shape]

    def bounds(self) -> Bounds:
        return bounds_of(self.shown.values())

    @property
    def first(self) -> Shape:
        """A stroke to the whole layer names this as its end."""
        return next(iter(self.shown.values()))

    def anchors(self, on_the_right: bool) -> list[tuple[Shape, Point]]:
        """Where lines meet it: at each neuron of a column, or at the corners of the grids."""

        def side(bounds: Bounds) -> float:
            return bounds.right if on_the_right else bounds.left

        if self.grid:
            bounds = self.bounds()
            return [(self.first, (side(bounds), y)) for y in (bounds.bottom, bounds.top)]
        return [(each, (side(bounds_of([each])), each.y)) for each in self.shown.values()]


class Painter:
    def __init__(self, view: View, options: Options) -> None:
        self.plan = view.network.plan
        self.symbols = Symbols(self.plan, options.notation)
        self.view = view.under(self.symbols)
        self.options = options
        self.theme = options.palette
        self.chosen = neurons_at(links_of(self.plan, options.highlight))
        self.captions = options.layer_captions(self.plan)
        self.fills = options.fills(self.plan)
        self.figure = Figure(view.title, "", self.theme.paper)

    def paint(self) -> Figure:
        layers: list[Layer] = []
        left = 0.0
        for neurons in filter(None, self.plan.layers):
            grid = _grid_of(self.plan, neurons)
            layer = self._grids(neurons, grid, left) if grid else self._column(neurons, left)
            left = layer.bounds().right + BETWEEN_LAYERS
            self.figure.shapes += [*layer.shown.values(), *layer.dots]
            layers.append(layer)
        bounds = self.figure.bounds()
        self._skips(layers, bounds.top)
        for n, layer in enumerate(layers):
            window = self._join(layers[n - 1], layer) if n else []
            caption = self._caption(n, layer, bounds.bottom)
            if self._has_a_kernel(window) and self.options.weights and self.options.labels:
                self._kernel(n, window, caption.x, bounds.bottom - max(50, caption.height + 22))
        words = "; ".join(", ".join(self._words(layer)) for layer in layers)
        connections = checks.count(len(self.plan.connections), "connection")
        self.figure.description = f"{words}. {connections}."
        return self.figure

    def _number(self, value: float) -> list[Line]:
        written = plain(text.number(value, self.options.digits))
        return [] if np.isnan(value) else [Line(written, NOTE, self.theme.ink)]

    def _fill(self, shown: dict[int, Shape], roomy: bool) -> None:
        """A trace shades each neuron by its value."""
        values = self.view.in_neurons
        largest = 0.0
        if values:
            largest = max((abs(values[i]) for i in shown if np.isfinite(values[i])), default=0)
        for i, shape in shown.items():
            if i in self.chosen:
                shape.fill = self.theme.highlight
            elif i in self.fills:
                shape.fill = self.fills[i]
            elif values:
                shape.fill = shade(values[i], largest, self.theme)
            if roomy and self.options.labels and self.options.names:
                name = [Line(self.symbols.name(i), LABEL, self.theme.ink)]
                lines = self._number(values[i]) if values else name
                if all(line.width <= shape.width - 2 for line in lines):
                    shape.lines = lines

    def _grids(self, neurons: list[int], grid: Grid, left: float) -> Layer:
        channels, rows, columns = grid
        kept = list(range(channels)) if channels <= MOST_CHANNELS else [0, 1, DOTS, channels - 1]
        size = min(LARGEST_CELL, SIDE / max(rows, columns) / (1 if channels < 3 else 1.5))
        heights = [ROOM_FOR_DOTS if channel == DOTS else rows * size for channel in kept]
        top = (sum(heights) + BETWEEN_CHANNELS * (len(kept) - 1)) / 2
        drops = np.cumsum([0, *(height + BETWEEN_CHANNELS for height in heights[:-1])])
        top_of = dict(zip(kept, (top - drops).tolist(), strict=True))
        border = self.theme.faded(self.theme.ink, 0.55)
        shown = {}
        for i in neurons:
            channel, row, column = _cell(self.plan, i)
            if channel in top_of:
                x, y = left + (column + 0.5) * size, top_of[channel] - (row + 0.5) * size
                shown[i] = Shape(node_id(i), "square", size, size, x=x, y=y)
                shown[i].paint(fill=self.theme.paper, border=border, pen=0.5)
        self._fill(shown, roomy=size >= ROOMY_CELL)
        dots = []
        if DOTS in top_of:
            dots = self._dots(neurons, left + columns * size / 2, top_of[DOTS] - ROOM_FOR_DOTS / 2)
        return Layer(neurons, grid, shown, dots)

    def _column(self, neurons: list[int], left: float) -> Layer:
        places = elided(len(neurons), MOST_IN_A_COLUMN)
        shown = {}
        dots = []
        for n, place in enumerate(places):
            x, y = left + DIAMETER / 2, ((len(places) - 1) / 2 - n) * (DIAMETER + 10)
            if place == DOTS:
                dots = self._dots(neurons, x, y)
            else:
                i = neurons[place]
                shown[i] = Shape(node_id(i), "circle", DIAMETER, DIAMETER, x=x, y=y)
                shown[i].paint(fill=self.theme.neuron, border=self.theme.ink, pen=RIM)
        self._fill(shown, roomy=True)
        return Layer(neurons, None, shown, dots)

    def _dots(self, neurons: list[int], x: float, y: float) -> list[Shape]:
        return three_dots(f"dots{neurons[0]}", (x, y), (0, 7), self.theme.ink)

    def _line(self, source: Shape, target: Shape, points: list[Point], style: Style) -> None:
        name = f"line{len(self.figure.strokes)}"
        self.figure.strokes.append(Stroke(name, source.id, target.id, points, style))

    def _join(self, before: Layer, layer: Layer) -> list[Link]:
        """Returns the links of the one cell whose window is shown, if this is a convolution."""
        if layer.grid and before.grid:
            return self._window(before, layer)
        faint = Style(self.theme.faded(self.theme.ink, 0.3), 0.5)
        for source, start in before.anchors(on_the_right=True):
            for target, end in layer.anchors(on_the_right=False):
                self._line(source, target, straight(start, end), faint)
        return []

    def _skips(self, layers: list[Layer], top: float) -> None:
        """An arrow over the top for all that goes from one layer to a later one than the next."""
        layer_of = np.zeros(self.plan.size, np.int64)
        for n, layer in enumerate(layers):
            layer_of[layer.neurons] = n
        wired = self.plan.connections
        joined = np.zeros((len(layers), len(layers)), bool)
        joined[layer_of[wired.senders], layer_of[wired.receivers]] = True
        for a, b in np.argwhere(joined).tolist():
            if b - a > 1:
                source, target = layers[a].bounds(), layers[b].bounds()
                over = top + 30 + 10 * (b - a)
                tip = target.top + 3
                skip = Stroke(
                    id=f"skip{a}_{b}",
                    source=layers[a].first.id,
                    target=layers[b].first.id,
                    points=[
                        (source.x, source.top + 3),
                        (source.x, over),
                        (target.x, over),
                        (target.x, tip + 8),
                    ],
                    style=Style(self.theme.ink, RIM),
                    tip=(target.x, tip),
                )
                self.figure.strokes.append(skip)

    def _window(self, before: Layer, layer: Layer) -> list[Link]:
        """That of a highlighted cell, or else of the first that has its whole kernel."""
        plan = self.plan
        fullest = max(layer.shown, key=lambda i: (i in self.chosen, plan.fan_in[i]))
        depth = plan.depths[before.neurons[0]]
        links = [link for link in plan.incoming(fullest) if plan.depths[link.sender] == depth]
        by_channel: dict[int, list[Shape]] = {}
        for link in links:
            if link.sender in before.shown:
                channel, *_ = _cell(plan, link.sender)
                by_channel.setdefault(channel, []).append(before.shown[link.sender])

        cell = layer.shown[fullest]
        near = self._frame(f"window{fullest}_0", [cell])
        style = Style(self.theme.lines.positive, 0.8)
        for n, seen in enumerate(by_channel.values(), 1):
            far = self._frame(f"window{fullest}_{n}", seen)
            for start, end in ((far.top, near.top), (far.bottom, near.bottom)):
                self._line(seen[0], cell, straight((far.right, start), (near.left, end)), style)
        for shape in (*before.shown.values(), *layer.shown.values()):
            if shape.fill == self.theme.paper:  # so that the lines show through
                shape.fill = "none"
        return links

    def _frame(self, id: str, cells: list[Shape]) -> Bounds:
        bounds = bounds_of(cells)
        frame = Shape(id, "square", bounds.width, bounds.height, x=bounds.x, y=bounds.y)
        frame.paint(fill="none", border=self.theme.lines.positive, pen=1.8)
        self.figure.shapes.append(frame)
        return bounds

    def _words(self, layer: Layer) -> list[str]:
        first = layer.neurons[0]
        role = self.plan.roles[first]
        if layer.grid:
            dimensions = len(self.plan.cells[first] or ())
            size = " × ".join(map(str, layer.grid[:dimensions]))
        else:
            size = f"{len(layer.neurons):,}"
        plural = "s" if role != "hidden" and len(layer.neurons) > 1 else ""
        words = [*text.modules(self.plan, layer.neurons), f"{size} {role}{plural}"]
        if role != "input":
            words.append(text.common_kind(self.plan, layer.neurons))
        return words

    def _caption(self, n: int, layer: Layer, bottom: float) -> Shape:
        own = self.captions.get(self.plan.depths[layer.neurons[0]])
        words = map(plain, self._words(layer)) if own is None else text.of_caption(own)
        lines = [Line(runs, LABEL, self.theme.soft) for runs in words]
        caption = Shape.around(f"caption{n}", lines)
        caption.x, caption.y = layer.bounds().x, bottom - 10 - caption.height / 2
        self.figure.shapes.append(caption)
        return caption

    def _has_a_kernel(self, window: list[Link]) -> bool:
        """Pooling, and scaling by a fixed number, have none to show."""
        network = self.view.network
        learns = not all(map(network.is_frozen, window))
        return learns or len(set(map(network.value, window))) > 1

    def _kernel(self, n: int, links: list[Link], middle: float, top: float) -> None:
        """The shared weights of the framed cell, from the senders' first channel."""
        cells = np.array([_cell(self.plan, link.sender) for link in links])
        first = cells[:, 0] == cells[:, 0].min()
        places = cells[first, 1:] - cells[first, 1:].min(axis=0)
        rows, columns = (places.max(axis=0) + 1).tolist()
        values = [self.view.on_edge(link) for link, kept in zip(links, first, strict=True) if kept]
        if np.isnan(values).all():
            return
        largest = np.nanmax(np.abs(values))
        is_written = rows * columns <= MOST_WRITTEN and columns <= WIDEST_WRITTEN
        size = ROOMY_CELL + 5 * max(0, self.options.digits - 2) if is_written else 100 / columns
        for (row, column), value in zip(places.tolist(), values, strict=True):
            shape = Shape(f"kernel{n}_{row}_{column}", "square", size, size)
            shape.x = middle + (column - (columns - 1) / 2) * size
            shape.y = top - (row + 0.5) * size
            fill = shade(value, largest, self.theme)
            shape.paint(fill=fill, border=self.theme.lines.positive, pen=0.6)
            if is_written:
                shape.lines = self._number(value)
            self.figure.shapes.append(shape)

        if self.view.edge_meaning == "weight":
            words = ["the marked window's kernel"]
        else:
            words = [f"each {self.view.edge_meaning} in the marked window"]
        if not first.all():
            words.append("from the first channel")
        note = Shape.around(f"key{n}", [Line(plain(each), NOTE, self.theme.soft) for each in words])
        note.x, note.y = middle, top - rows * size - 4 - note.height / 2
        self.figure.shapes.append(note)
