"""A network with two-dimensional convolutions, drawn as the textbooks draw one.

Each channel is a grid of cells. Lines join one cell of a layer to the window that it sees, and
its kernel is written out below. A layer that is not a grid is a column of neurons.
"""

from dataclasses import dataclass

import numpy as np

from neurosim import checks
from neurosim.drawing import text
from neurosim.drawing.colours import THEMES, blend, shade
from neurosim.drawing.figure import Figure, Point, Shape, Stroke, straight
from neurosim.drawing.options import Options
from neurosim.drawing.parts import LABEL, NOTE, node_id
from neurosim.drawing.selection import DOTS, LEGIBLE, MAX_NODES, elided, links_of, neurons_at
from neurosim.drawing.text import Line
from neurosim.drawing.views import View
from neurosim.model.neuron import Cell
from neurosim.model.plan import Link, Plan
from neurosim.notation.runs import plain
from neurosim.symbols import Symbols

SIDE, LARGEST_CELL, ROOMY_CELL = 130, 36, 30  # a cell that is roomy has its number written in it
GAP, BETWEEN_CHANNELS, DIAMETER = 95, 14, 30
MOST_CHANNELS, MOST_WRITTEN = 4, 49


def _cell(plan: Plan, i: int) -> Cell:
    """A line of cells is a grid of one column."""
    return (*(plan.cells[i] or ()), 0)[:3]


def _shape_of(plan: Plan, layer: list[int]) -> tuple[int, ...] | None:
    """(channels, rows, columns), if the layer is exactly such a grid."""
    cells = {_cell(plan, i) for i in layer}
    if not layer or any(len(cell) != 3 for cell in cells):
        return None
    shape = tuple((np.array(list(cells)).max(axis=0) + 1).tolist())
    is_whole = len(cells) == len(layer) == shape[0] * shape[1] * shape[2]
    return shape if is_whole else None


def suits(plan: Plan) -> bool:
    """Whether some layer is a grid. A small convolution in one dimension is clearer as neurons."""
    if not any(plan.cells) or plan.is_recurrent or plan.is_unrolled:
        return False
    shapes = list(filter(None, (_shape_of(plan, layer) for layer in plan.layers)))
    cells = sum(min(channels, MOST_CHANNELS) * rows * columns for channels, rows, columns in shapes)
    is_small = len(plan.connections) <= LEGIBLE and all(shape[2] == 1 for shape in shapes)
    is_a_convolution = plan.has_ties or bool(plan.folded) or len(shapes) > 1
    return 0 < cells <= 2 * MAX_NODES and is_a_convolution and not is_small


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
        self.theme = THEMES[options.theme or "light"]
        self.chosen = neurons_at(links_of(self.plan, options.highlight))
        self.captions, self.fills = options.layer_captions(self.plan), options.fills(self.plan)
        self.figure = Figure(view.title, "", self.theme.paper, [], [])

    def paint(self) -> Figure:
        layers, left = list[Layer](), 0.0
        for neurons in filter(None, self.plan.layers):
            shape = _shape_of(self.plan, neurons)
            layer = self._grids(neurons, shape, left) if shape else self._column(neurons, left)
            left = _box(list(layer.shown.values()))[2] + GAP
            self.figure.shapes += [*layer.shown.values(), *layer.dots]
            layers.append(layer)
        _, bottom, _, top = self.figure.bounds()
        self._skips(layers, top)
        for n, layer in enumerate(layers):
            kernel = self._join(layers[n - 1], layer) if n else []
            self._caption(n, layer, kernel, bottom)
        words = "; ".join(", ".join(self._words(layer)) for layer in layers)
        self.figure.description = (
            f"{words}. {checks.count(len(self.plan.connections), 'connection')}."
        )
        return self.figure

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
            if i in self.fills:
                shape.fill = self.fills[i]
            elif values:
                shape.fill = shade(values[i], largest, self.theme)
            if roomy and self.options.labels and self.options.names:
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
            channel, row, column = _cell(self.plan, i)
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
        name = f"line{len(self.figure.strokes)}"
        self.figure.strokes.append(
            Stroke(name, a.id, b.id, straight(start, end), None, colour, pen, "solid")
        )

    def _join(self, before: Layer, layer: Layer) -> list[Link]:
        """Returns the links of the one cell whose window is shown, if this is a convolution."""
        if layer.shape and before.shape:
            return self._window(before, layer)
        faint = blend(self.theme.ink, self.theme.paper, 0.3)
        for a, start in self._anchors(before, side=2):
            for b, end in self._anchors(layer, side=0):
                self._line(a, start, b, end, faint, 0.5)
        return []

    def _skips(self, layers: list[Layer], top: float) -> None:
        """An arrow over the top for all that goes from one layer to a later one than the next."""
        place, wired = np.zeros(self.plan.size, np.int64), self.plan.connections
        for n, layer in enumerate(layers):
            place[layer.neurons] = n
        pairs = np.unique(place[wired.senders] * len(layers) + place[wired.receivers])
        for a, b in (divmod(pair, len(layers)) for pair in pairs.tolist()):
            if b - a > 1:
                shapes = [list(layers[n].shown.values()) for n in (a, b)]
                (x0, y0), (x1, y1) = (
                    ((box[0] + box[2]) / 2, box[3] + 3) for box in map(_box, shapes)
                )
                over = top + 30 + 10 * (b - a)
                points = [(x0, y0), (x0, over), (x1, over), (x1, y1 + 8)]
                ends = shapes[0][0].id, shapes[1][0].id
                self.figure.strokes.append(
                    Stroke(f"skip{a}_{b}", *ends, points, (x1, y1), self.theme.ink, 1.1, "solid")
                )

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
        links = [
            link
            for link in links
            if self.plan.depths[link.sender] == self.plan.depths[before.neurons[0]]
        ]
        windows: dict[int, list[Shape]] = {}
        for link in links:
            if link.sender in before.shown:
                channel, *_ = _cell(self.plan, link.sender)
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
        shape = layer.shape and layer.shape[: len(self.plan.cells[layer.neurons[0]] or ())]
        size = " × ".join(map(str, shape)) if shape else f"{len(layer.neurons):,}"
        plural = "s" if role != "hidden" and len(layer.neurons) > 1 else ""
        names = {text.kind(self.plan, i) for i in layer.neurons}
        kind = [] if role == "input" else [names.pop() if len(names) == 1 else "mixed"]
        return [*text.modules(self.plan, layer.neurons), f"{size} {role}{plural}", *kind]

    def _caption(self, n: int, layer: Layer, links: list[Link], bottom: float) -> None:
        left, _, right, _ = _box(list(layer.shown.values()))
        own = self.captions.get(self.plan.depths[layer.neurons[0]])
        words = map(plain, self._words(layer)) if own is None else text.of_caption(own)
        lines = [Line(runs, LABEL, self.theme.soft) for runs in words]
        caption = Shape.around(f"caption{n}", lines)
        caption.x, caption.y = (left + right) / 2, bottom - 10 - caption.height / 2
        self.figure.shapes.append(caption)
        network = (
            self.view.network
        )  # pooling, and scaling by a fixed number, have no kernel to show
        is_plain = all(map(network.is_frozen, links)) and len({*map(network.value, links)}) < 2
        if not is_plain and self.options.weights and self.options.labels:
            self._kernel(n, links, caption.x, bottom - max(50, caption.height + 22))

    def _kernel(self, n: int, links: list[Link], middle: float, top: float) -> None:
        """The shared weights of the framed cell, from the senders' first channel."""
        cells = np.array([_cell(self.plan, link.sender) for link in links])
        first = cells[:, 0] == cells[:, 0].min()
        places = cells[first, 1:] - cells[first, 1:].min(axis=0)
        rows, columns = (places.max(axis=0) + 1).tolist()
        values = [self.view.on_edge(link) for link, kept in zip(links, first, strict=True) if kept]
        if np.isnan(values).all():
            return
        written = rows * columns <= MOST_WRITTEN and columns <= 5
        size = ROOMY_CELL + 5 * max(0, self.options.digits - 2) if written else 100 / columns
        for (row, column), value in zip(places.tolist(), values, strict=True):
            look = shade(value, np.nanmax(np.abs(values)), self.theme), self.theme.lines[0], 0.6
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
