"""One neuron opened up: its inputs, their weights, the sum, and the activation with its curve."""

from itertools import pairwise

import numpy as np

from neurosim.drawing import text
from neurosim.drawing.colours import BySign
from neurosim.drawing.figure import (
    PAD,
    RIM,
    Figure,
    Point,
    Shape,
    Stroke,
    Style,
    rounded,
    straight,
    three_dots,
)
from neurosim.drawing.ids import edge_id, label_id, node_id
from neurosim.drawing.options import Options
from neurosim.drawing.selection import DOTS, elided
from neurosim.drawing.text import LABEL, NAME, NOTE, Line
from neurosim.drawing.views import View
from neurosim.errors import InvalidValueError
from neurosim.model.plan import Link
from neurosim.notation.runs import Run, Runs, plain
from neurosim.symbols import Symbols

PITCH = 50  # from one sender to the next
DIAMETER = 44
HEAD = 8  # an arrowhead's length
PEN = 1.2  # of an arrow
PLOT = 54  # the height of the activation's box
MOST_SENDERS = 8
SIGNS = {"sum": "Σ", "product": "Π", "max": "max", "distance": "Σ(x − w)²"}


class Opened:
    def __init__(self, view: View, options: Options) -> None:
        self.view = view
        self.network = view.network
        self.plan = view.network.plan
        self.options = options
        self.theme = options.palette
        self.symbols = Symbols(self.plan, options.notation)
        self.i = self.plan.neuron(options.opened)
        self.name = self.plan.names[self.i]
        if self.plan.roles[self.i] == "input":
            raise InvalidValueError(f"{self.name} is an input, so there is nothing in it")
        self.labels = options.labels
        if self.labels == "auto":
            self.labels = "both" if options.weights else "symbols"
        description = f"{self.name}, {text.kind(self.plan, self.i)}, opened up."
        self.figure = Figure(f"The neuron {self.name}", description, self.theme.paper)

    def paint(self) -> Figure:
        """From left to right."""
        rows = self._rows()
        senders = [
            self._sender(link, y=((len(rows) - 1) / 2 - n) * PITCH) for n, link in enumerate(rows)
        ]
        weights = [link and self._weight(link) for link in rows]
        widest = max((each.width for each in weights if each), default=0)
        join = self._join()
        join.x = max(190, 2.6 * widest + 60, 0.45 * PITCH * len(rows))
        for link, sender, weight in zip(rows, senders, weights, strict=True):
            if link:
                self._edge(link, sender, join, weight)

        step = self.view.step
        net_input = step.net_input[self.name] if step else None
        output = step.output[self.name] if step else None
        net = self._words("net", self.symbols.of("net", self.i), net_input)
        out = self._words("output", self.symbols.of("signal", self.i), output)
        box = Shape(node_id(self.i), "box", PLOT + 14, PLOT)
        box.paint(fill=self.theme.neuron, border=self.theme.ink, pen=RIM)
        box.x = join.x + (join.width + box.width) / 2 + max(net.width + 24, 50)
        out.x = box.x + box.width / 2 + 46 + out.width / 2
        net.x = (join.x + join.width / 2 + box.x - box.width / 2) / 2 - 3
        net.y = 4 + net.height / 2
        self._arrow("net_line", join, box)
        self._arrow("output_line", box, out)
        self.figure.shapes += [*senders, join, net, box, out]
        self._caption(box)
        self._curve(box)
        return self.figure

    def _rows(self) -> list[Link | None]:
        """The bias and the connections, with None for those that are left out."""
        incoming = self.plan.incoming(self.i)
        rows = [None if n == DOTS else incoming[n] for n in elided(len(incoming), MOST_SENDERS)]
        bias = self.plan.biases[self.i]
        if self.options.biases is not None and not self.view.network.is_absent(bias):
            rows.insert(0, bias)
        return rows

    def _written(self, symbol: Runs, value: float | None) -> Runs:
        if value is None or self.labels not in ("values", "both"):
            return symbol
        number = text.number(value, self.options.digits)
        return plain(number) if self.labels == "values" else symbol + plain(f" = {number}")

    def _words(self, id: str, symbol: Runs, value: float | None) -> Shape:
        runs = self._written(symbol, value)
        return Shape.around(id, [Line(runs, NAME - 2, self.theme.ink)], pad=(2, 0))

    def _join(self) -> Shape:
        sign = SIGNS[self.plan.combinations[self.i].name]
        size = NAME + 7 if len(sign) == 1 else NAME
        shape = Shape.around("join", [Line(plain(sign), size, self.theme.ink)], "circle")
        shape.width = shape.height = max(DIAMETER + 8, shape.width + 12)
        shape.paint(fill=self.theme.neuron, border=self.theme.ink, pen=RIM)
        return shape

    def _sender(self, link: Link | None, y: float) -> Shape:
        ink = self.theme.ink
        if link is None:
            self.figure.shapes += three_dots("dots", (0.0, y), (0, 8), ink)
            return Shape("dots", "text", 1, 1, x=-9, y=y)
        if link.is_bias:
            one = "1" if self.symbols.sign_of_weight(link) > 0 else "−1"
            lines = [Line(plain(one), NAME - 2, ink)]
        else:
            lines = [Line(self.symbols.of("signal", link.sender), NAME, ink)]
            if self.view.step and self.labels in ("values", "both"):
                signal = self.view.step.output[self.plan.names[link.sender]]
                number = text.number(signal, self.options.digits)
                lines.append(Line(plain(number), NOTE, self.theme.soft))
        shape = Shape.around("unit" if link.is_bias else f"sender{link.sender}", lines, "circle")
        if shape.width > DIAMETER - 12:
            shape.kind = "box"
        shape.width, shape.height = max(DIAMETER, shape.width + 12), DIAMETER
        shape.x, shape.y = (DIAMETER - shape.width) / 2, y  # so that their right sides line up
        shape.paint(fill=self.theme.paper, border=ink, pen=RIM)
        return shape

    def _colour(self, link: Link, colours: BySign) -> str:
        return colours.of(self._value(link)) if self.options.weights else self.theme.ink

    def _value(self, link: Link) -> float:
        return self.symbols.sign_of_weight(link) * self.network.value(link)

    def _weight(self, link: Link) -> Shape | None:
        if self.labels is None:
            return None
        colour = self._colour(link, self.theme.words)
        lines = [Line(self._written(self.symbols.weight(link), self._value(link)), LABEL, colour)]
        if link.delayed:
            lines.append(Line(plain("delay 1"), NOTE - 1, self.theme.ink))
        shape = Shape.around(label_id(link), lines, "box", PAD)
        shape.paint(fill=self.theme.paper, border=self.theme.faded(colour, 0.6), pen=0.5)
        return shape

    def _edge(self, link: Link, sender: Shape, join: Shape, label: Shape | None) -> None:
        start = np.array([DIAMETER / 2, sender.y])
        centre = np.array([join.x, 0])
        along = (centre - start) / np.hypot(*(centre - start))
        tip = centre - along * join.width / 2
        points = straight(rounded(start), rounded(tip - HEAD * along))
        dash = "dotted" if self.network.is_frozen(link) else "solid"
        style = Style(self._colour(link, self.theme.lines), PEN, dash)
        self.figure.strokes.append(
            Stroke(edge_id(link), sender.id, join.id, points, style, rounded(tip))
        )
        if label:
            label.x, label.y = rounded(start + 0.27 * (centre - start))
            self.figure.shapes.append(label)

    def _arrow(self, id: str, source: Shape, target: Shape) -> None:
        tip = target.x - target.width / 2
        points = straight((source.x + source.width / 2, 0), (tip - HEAD, 0))
        style = Style(self.theme.ink, PEN)
        self.figure.strokes.append(Stroke(id, source.id, target.id, points, style, (tip, 0.0)))

    def _caption(self, box: Shape) -> None:
        name = text.activation(self.plan.activations[self.i])
        caption = Shape.around("caption", [Line(plain(name), LABEL, self.theme.soft)])
        caption.x, caption.y = box.x, -PLOT / 2 - 4 - caption.height / 2
        self.figure.shapes.append(caption)

    def _curve(self, box: Shape) -> None:
        """With its axes. An activation that has no curve of its own is written as f."""
        activation = self.plan.activations[self.i]
        ink = self.theme.ink
        nets = np.linspace(-4, 4, 33)
        outputs = None if activation.is_joint else activation.function(nets)
        if outputs is None or not np.isfinite(outputs).all():
            box.lines = [Line((Run("f", italic=True),), NAME + 5, ink)]
            return
        box.fill = "none"  # since strokes lie under shapes
        low, high = min(outputs.min(), 0), max(outputs.max(), 0)
        middle = (low + high) / 2
        scale = (PLOT - 16) / ((high - low) or 1)
        xs = box.x + nets * PLOT / 8
        ys = (outputs - middle) * scale
        zero = -middle * scale
        faint = Style(self.theme.faded(ink, 0.3), 0.6)
        lines: list[tuple[Point, Point, Style]] = [
            ((xs[0], zero), (xs[-1], zero), faint),
            ((box.x, 4 - PLOT / 2), (box.x, PLOT / 2 - 4), faint),
        ]
        lines += [
            (start, end, Style(ink, 1.5)) for start, end in pairwise(zip(xs, ys, strict=True))
        ]
        for n, (start, end, style) in enumerate(lines):
            self.figure.strokes.append(
                Stroke(f"curve{n}", box.id, box.id, straight(start, end), style)
            )
