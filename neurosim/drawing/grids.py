"""A network with two-dimensional convolutions, drawn as the textbooks draw one.

Each channel is a grid of cells. Lines join one cell of a layer to the window that it sees, and
its kernel is written out below. A layer that is not a grid is a column of neurons.
"""

from dataclasses import dataclass

import numpy as np

from neurosim import checks
from neurosim.drawing import text
from neurosim.drawing.figure import Figure, Point, Shape, Stroke
from neurosim.drawing.options import THEMES, Options, blend
from neurosim.drawing.parts import LABEL, NOTE, node_id
from neurosim.drawing.selection import DOTS, MAX_NODES, elided, links_of, neurons_at
from neurosim.drawing.text import Line
from neurosim.drawing.views import View
from neurosim.model.plan import Link, Plan
from neurosim.notation.runs import plain
from neurosim.symbols import Symbols

SIDE, LARGEST_CELL, ROOMY_CELL = 130, 36, 30  # a cell that is roomy has its number written in it
GAP, BETWEEN_CHANNELS, DIAMETER = 95, 14, 30
MOST_CHANNELS, MOST_WRITTEN = 4, 49


def _shape_of(plan: Plan, layer: list[int]) -> tuple[int, ...] | None:
    """(channels, rows, columns), if the layer is exactly such a grid."""
    cells = {plan.cells[i] for i in layer}
    if not layer or any(cell is None or len(cell) != 3 for cell in cells):
        return None
    shape = tuple((np.array(list(cells)).max(axis=0) + 1).tolist())
    is_whole = len(cells) == len(layer) == shape[0] * shape[1] * shape[2]
    return shape if is_whole else None


def suits(plan: Plan) -> bool:
    """Whether some layer is a grid, and every connection joins one layer to the next."""
    if not any(plan.cells) or plan.is_recurrent or plan.is_unrolled:
        return False
    spans = plan.depths[plan.connections.receivers] - plan.depths[plan.connections.senders]
    shapes = list(filter(None, (_shape_of(plan, layer) for layer in plan.layers)))
    cells = sum(min(channels, MOST_CHANNELS) * rows * columns for channels, rows, columns in shapes)
    return 0 < cells <= 2 * MAX_NODES and bool((spans == 1).all())


@dataclass
class Layer:
    neurons: list[int]
    shape: tuple[int, ...] | None
    shown: dict[int, Shape]
    dots: list[Shape]


class Painter:
    def __init__(self, view: View, options: Options) -> None:
        self.symbols = Symbols(view.network.plan, options.notation)
        self.view, self.options, self.plan = view.under(self.symbols), options, view.network.plan
        self.theme = THEMES[options.theme]
        self.chosen = neurons_at(links_of(self.plan, options.highlight))
        self.figure = Figure(view.title, "", self.theme.paper, [], [])

    def paint(self) -> Figure:
        layers, left = list[Layer](), 0.0
        for neurons in filter(None, self.plan.layers):
            shape = _shape_of(self.plan, neurons)
            layer = self._grids(neurons, shape, left) if shape else self._column(neurons, left)
            left = _box(list(layer.shown.values()))[2] + GAP
            self.figure.shapes += [*layer.shown.values(), *layer.dots]
            layers.append(layer)
        bottom = self.figure.bounds()[1]
        for n, layer in enumerate(layers):
            kernel = self._join(layers[n - 1], layer) if n else []
            self._caption(n, layer, kernel, bottom)
        words = "; ".join(", ".join(self._words(layer)) for layer in layers)
        self.figure.description = (
            f"{words}. {checks.count(len(self.plan.connections), 'connection')}."
        )
        return self.figure

    def _shade(self, value: float, largest: float) -> str:
        strength = 0.6 * abs(value) / largest if largest and np.isfinite(value) else 0
        return blend(self.theme.lines[int(value < 0)], self.theme.paper, strength)

    def _number(self, value: float) -> list[Line]:
        written = plain(text.number(value, self.options.digits))
        return [] if np.isnan(value) else [Line(written, NOTE, self.theme.ink)]

    def _fill(self, shown: dict[int, Shape], roomy: bool) -> None:
        """A trace shades each neuron by its value."""
        values = self.view.in_neurons
        largest = (
            max((abs(values[i]) for i in shown if np.isfinite(values[i])), default=0)
            if values
            else 0
        )
        for i, shape in shown.items():
            if values:
                shape.fill = self._shade(values[i], largest)
            if roomy and self.options.labels:
                name = [Line(self.symbols.name(i), LABEL, self.theme.ink)]
                shape.lines = self._number(values[i]) if values else name
                if any(line.width > shape.width - 2 for line in shape.lines):
                    shape.lines = []
            if i in self.chosen:
                shape.fill = self.theme.highlight

    def _grids(self, neurons: list[int], shape: tuple[int, ...], left: float) -> Layer:
        channels, rows, columns = shape
        few = channels <= MOST_CHANNELS
        kept = list(range(channels)) if few else [0, 1, DOTS, channels - 1]
        size = min(LARGEST_CELL, SIDE / max(rows, columns) / (1 if channels < 3 else 1.5))
        heights = [20 if channel == DOTS else rows * size for channel in kept]
        tops = (sum(heights) + BETWEEN_CHANNELS * (len(kept) - 1)) / 2 - np.cumsum(
            [0, *(height + BETWEEN_CHANNELS for height in heights)]
        )
        top_of, shown = dict(zip(kept, tops.tolist(), strict=False)), {}
        for i in neurons:
            channel, row, column = self.plan.cells[i] or ()
            if channel in top_of:
                x, y = left + (column + 0.5) * size, top_of[channel] - (row + 0.5) * size
                look = self.theme.paper, blend(self.theme.ink, self.theme.paper, 0.55), 0.5
                shown[i] = Shape(node_id(i), "square", size, size, [], *look, x=x, y=y)
        self._fill(shown, size >= ROOMY_CELL)
        dots = [] if few else self._dots(neurons[0], left + columns * size / 2, top_of[DOTS] - 10)
        return Layer(neurons, shape, shown, dots)

    def _column(self, neurons: list[int], left: float) -> Layer:
        places, shown, dots = elided(len(neurons), 6), {}, []
        for n, place in enumerate(places):
            x, y = left + DIAMETER / 2, ((len(places) - 1) / 2 - n) * (DIAMETER + 10)
            if place == DOTS:
                dots = self._dots(neurons[0], x, y)
            else:
                look = self.theme.neuron, self.theme.ink, 1.1
                i = neurons[place]
                shown[i] = Shape(node_id(i), "circle", DIAMETER, DIAMETER, [], *look, x=x, y=y)
        self._fill(shown, roomy=True)
        return Layer(neurons, None, shown, dots)

    def _dots(self, name: int, x: float, y: float) -> list[Shape]:
        ink = self.theme.ink
        return [
            Shape(f"dots{name}_{k}", "circle", 3, 3, [], ink, x=x, y=y + 7 * (k - 1))
            for k in range(3)
        ]

    def _line(self, a: Shape, start: Point, b: Shape, end: Point, colour: str, pen: float) -> None:
        points = [
            (start[0] + k * (end[0] - start[0]) / 3, start[1] + k * (end[1] - start[1]) / 3)
            for k in range(4)
        ]
        name = f"line{len(self.figure.strokes)}"
        self.figure.strokes.append(Stroke(name, a.id, b.id, points, None, colour, pen, "solid"))

    def _join(self, before: Layer, layer: Layer) -> list[Link]:
        """Returns the links of the one cell whose window is shown, if this is a convolution."""
        if layer.shape and before.shape:
            return self._window(before, layer)
        faint = blend(self.theme.ink, self.theme.paper, 0.3)
        for a, start in self._anchors(before, side=2):
            for b, end in self._anchors(layer, side=0):
                self._line(a, start, b, end, faint, 0.5)
        return []

    def _anchors(self, layer: Layer, side: int) -> list[tuple[Shape, Point]]:
        """On its left (0) or right (2): each neuron of a column, or the corners of the grids."""
        shapes = list(layer.shown.values())
        if layer.shape:
            box = _box(shapes)
            return [(shapes[0], (box[side], box[1])), (shapes[0], (box[side], box[3]))]
        return [(each, (_box([each])[side], each.y)) for each in shapes]

    def _window(self, before: Layer, layer: Layer) -> list[Link]:
        """That of a highlighted cell, or else of the first that has its whole kernel."""
        fullest = max(layer.shown, key=lambda i: (i in self.chosen, self.plan.fan_in[i]))
        links, cell = list(self.plan.incoming(fullest)), layer.shown[fullest]
        windows: dict[int, list[Shape]] = {}
        for link in links:
            if link.sender in before.shown:
                channel, *_ = self.plan.cells[link.sender] or ()
                windows.setdefault(channel, []).append(before.shown[link.sender])
        colour = self.theme.lines[0]
        for n, seen in enumerate([[cell], *windows.values()]):
            left, bottom, right, top = _box(seen)
            frame = Shape(
                f"window{fullest}_{n}",
                "square",
                right - left,
                top - bottom,
                [],
                "none",
                colour,
                1.8,
            )
            frame.x, frame.y = (left + right) / 2, (bottom + top) / 2
            self.figure.shapes.append(frame)
            if seen[0] is not cell:
                for y, end in ((top, cell.y + cell.height / 2), (bottom, cell.y - cell.height / 2)):
                    self._line(
                        seen[0], (right, y), cell, (cell.x - cell.width / 2, end), colour, 0.8
                    )
        for shape in (*before.shown.values(), *layer.shown.values()):
            if shape.fill == self.theme.paper:  # so that the lines show through
                shape.fill = "none"
        return links

    def _words(self, layer: Layer) -> list[str]:
        role = self.plan.roles[layer.neurons[0]]
        size = " × ".join(map(str, layer.shape)) if layer.shape else f"{len(layer.neurons):,}"
        plural = "s" if role != "hidden" and len(layer.neurons) > 1 else ""
        names = {text.kind(self.plan, i) for i in layer.neurons}
        kind = [] if role == "input" else [names.pop() if len(names) == 1 else "mixed"]
        return [f"{size} {role}{plural}", *kind]

    def _caption(self, n: int, layer: Layer, links: list[Link], bottom: float) -> None:
        left, _, right, _ = _box(list(layer.shown.values()))
        lines = [Line(plain(words), LABEL, self.theme.soft) for words in self._words(layer)]
        caption = Shape.around(f"caption{n}", lines)
        caption.x, caption.y = (left + right) / 2, bottom - 10 - caption.height / 2
        self.figure.shapes.append(caption)
        if links and self.options.weights and self.options.labels:
            self._kernel(n, links, caption.x, bottom - 50)

    def _kernel(self, n: int, links: list[Link], middle: float, top: float) -> None:
        """The shared weights of the framed cell, from the senders' first channel."""
        cells = np.array([self.plan.cells[link.sender] for link in links])
        first = cells[:, 0] == cells[:, 0].min()
        places = cells[first, 1:] - cells[first, 1:].min(axis=0)
        rows, columns = (places.max(axis=0) + 1).tolist()
        values = [self.view.on_edge(link) for link, kept in zip(links, first, strict=True) if kept]
        if np.isnan(values).all():
            return
        written = rows * columns <= MOST_WRITTEN and columns <= 5
        size = ROOMY_CELL + 5 * max(0, self.options.digits - 2) if written else 100 / columns
        for (row, column), value in zip(places.tolist(), values, strict=True):
            look = self._shade(value, np.nanmax(np.abs(values))), self.theme.lines[0], 0.6
            shape = Shape(
                f"kernel{n}_{row}_{column}",
                "square",
                size,
                size,
                self._number(value) if written else [],
                *look,
            )
            shape.x, shape.y = (
                middle + (column - (columns - 1) / 2) * size,
                top - (row + 0.5) * size,
            )
            self.figure.shapes.append(shape)
        words = [f"each {self.view.edge_meaning} in the marked window"]
        if self.view.edge_meaning == "weight":
            words = ["the marked window's kernel"]
        words += [] if first.all() else ["from the first channel"]
        note = Shape.around(f"key{n}", [Line(plain(each), NOTE, self.theme.soft) for each in words])
        note.x, note.y = middle, top - rows * size - 4 - note.height / 2
        self.figure.shapes.append(note)


def _box(shapes: list[Shape]) -> tuple[float, float, float, float]:
    return Figure("", "", "", shapes, []).bounds()
