"""One neuron opened up: its inputs, their weights, the sum, and the activation with its curve."""

from itertools import pairwise

import numpy as np

from neurosim.drawing import text
from neurosim.drawing.colours import THEMES, blend
from neurosim.drawing.figure import Figure, Point, Shape, Stroke, straight
from neurosim.drawing.options import Options
from neurosim.drawing.parts import LABEL, NAME, NOTE, PAD, edge_id, label_id, node_id
from neurosim.drawing.selection import DOTS, elided
from neurosim.drawing.text import Line
from neurosim.drawing.views import View
from neurosim.errors import InvalidValueError
from neurosim.model.plan import Link
from neurosim.notation.runs import Runs, plain
from neurosim.symbols import Symbols

PITCH, DIAMETER, HEAD, PLOT = 50, 44, 8, 54
SIGNS = {"sum": "Σ", "product": "Π", "max": "max", "distance": "Σ(x − w)²"}


class Opened:
    def __init__(self, view: View, options: Options) -> None:
        self.network, self.plan, self.options = view.network, view.network.plan, options
        self.step, self.theme = view.step, THEMES[options.theme or "light"]
        self.symbols, self.i = (
            Symbols(self.plan, options.notation),
            self.plan.neuron(options.opened),
        )
        if self.plan.roles[self.i] == "input":
            raise InvalidValueError(
                f"{self.plan.names[self.i]} is an input, so there is nothing in it"
            )
        self.labels = options.labels
        if self.labels == "auto":
            self.labels = "both" if options.weights else "symbols"
        name, kind = self.plan.names[self.i], text.kind(self.plan, self.i)
        self.figure = Figure(
            f"The neuron {name}", f"{name}, {kind}, opened up.", self.theme.paper, [], []
        )

    def paint(self) -> Figure:
        plan, i, bias = self.plan, self.i, self.plan.biases[self.i]
        incoming = plan.incoming(i)
        rows = [None if n == DOTS else incoming[n] for n in elided(len(incoming), 8)]
        is_absent = self.network.is_frozen(bias) and not self.network.value(bias)
        rows = rows if is_absent or self.options.biases is None else [bias, *rows]
        senders = [self._sender(link, (len(rows) - 1) / 2 - n) for n, link in enumerate(rows)]
        weights = [link and self._weight(link) for link in rows]
        widest = max((each.width for each in weights if each), default=0)
        join = self._body("join", SIGNS[plan.combinations[i].name])
        join.x = max(190, 2.6 * widest + 60, 0.45 * PITCH * len(rows))
        for link, sender, weight in zip(rows, senders, weights, strict=True):
            if link:
                self._edge(link, sender, join, weight)
        net = self._words(
            "net", self.symbols.of("net", i), self.step.net_input if self.step else None
        )
        box = Shape(node_id(i), "box", PLOT + 14, PLOT, [], self.theme.neuron, self.theme.ink, 1.1)
        box.x = join.x + (join.width + box.width) / 2 + max(net.width + 24, 50)
        out = self._words(
            "output", self.symbols.of("signal", i), self.step.output if self.step else None
        )
        out.x = box.x + box.width / 2 + 46 + out.width / 2
        net.x, net.y = (join.x + join.width / 2 + box.x - box.width / 2) / 2 - 3, 4 + net.height / 2
        self._arrow("net_line", join, box)
        self._arrow("output_line", box, out)
        self.figure.shapes += [*senders, join, net, box, out]
        self._curve(box)
        return self.figure

    def _line(self, symbol: Runs, value: float | None, size: float, colour: str) -> Line:
        number = "" if value is None else text.number(value, self.options.digits)
        if not number or self.labels not in ("values", "both"):
            return Line(symbol, size, colour)
        return Line(
            plain(number) if self.labels == "values" else symbol + plain(f" = {number}"),
            size,
            colour,
        )

    def _words(self, id: str, symbol: Runs, values: dict[str, float] | None) -> Shape:
        value = values[self.plan.names[self.i]] if values else None
        return Shape.around(id, [self._line(symbol, value, NAME - 2, self.theme.ink)], pad=(2, 0))

    def _body(self, id: str, sign: str) -> Shape:
        shape = Shape.around(
            id, [Line(plain(sign), NAME + 7 if len(sign) == 1 else NAME, self.theme.ink)], "circle"
        )
        shape.width = shape.height = max(DIAMETER + 8, shape.width + 12)
        shape.fill, shape.border, shape.pen = self.theme.neuron, self.theme.ink, 1.1
        return shape

    def _sender(self, link: Link | None, row: float) -> Shape:
        ink = self.theme.ink
        if link is None:
            for k in (-1, 0, 1):
                self.figure.shapes.append(
                    Shape(f"dots_{k + 1}", "circle", 3, 3, [], ink, y=row * PITCH + 8 * k)
                )
            return Shape("dots", "text", 1, 1, x=-9, y=row * PITCH)
        if link.is_bias:
            lines = [
                Line(plain("1" if self.symbols.sign_of_weight(link) > 0 else "−1"), NAME - 2, ink)
            ]
        else:
            lines = [Line(self.symbols.of("signal", link.sender), NAME, ink)]
            if self.step and self.labels in ("values", "both"):
                number = text.number(
                    self.step.output[self.plan.names[link.sender]], self.options.digits
                )
                lines.append(Line(plain(number), NOTE, self.theme.soft))
        shape = Shape.around("unit" if link.is_bias else f"sender{link.sender}", lines, "circle")
        if shape.width > DIAMETER - 12:
            shape.kind = "box"
        shape.width, shape.height = max(DIAMETER, shape.width + 12), DIAMETER
        shape.x, shape.y = (DIAMETER - shape.width) / 2, row * PITCH
        shape.fill, shape.border, shape.pen = self.theme.paper, ink, 1.1
        return shape

    def _colour(self, link: Link, of: tuple[str, str]) -> str:
        return of[self._value(link) < 0] if self.options.weights else self.theme.ink

    def _value(self, link: Link) -> float:
        return self.symbols.sign_of_weight(link) * self.network.value(link)

    def _weight(self, link: Link) -> Shape | None:
        if self.labels is None:
            return None
        colour = self._colour(link, self.theme.words)
        lines = [self._line(self.symbols.weight(link), self._value(link), LABEL, colour)]
        lines += [Line(plain("delay 1"), NOTE - 1, self.theme.ink)] if link.delayed else []
        shape = Shape.around(label_id(link), lines, "box", PAD)
        shape.fill, shape.border, shape.pen = (
            self.theme.paper,
            blend(colour, self.theme.paper, 0.6),
            0.5,
        )
        return shape

    def _edge(self, link: Link, sender: Shape, join: Shape, label: Shape | None) -> None:
        start, centre = np.array([DIAMETER / 2, sender.y]), np.array([join.x, 0])
        along = (centre - start) / np.hypot(*(centre - start))
        tip = centre - along * join.width / 2
        points = straight(_point(start), _point(tip - HEAD * along))
        dash = "dotted" if self.network.is_frozen(link) else "solid"
        colour = self._colour(link, self.theme.lines)
        self.figure.strokes.append(
            Stroke(edge_id(link), sender.id, join.id, points, _point(tip), colour, 1.2, dash)
        )
        if label:
            label.x, label.y = _point(start + 0.27 * (centre - start))
            self.figure.shapes.append(label)

    def _arrow(self, id: str, a: Shape, b: Shape) -> None:
        tip = b.x - b.width / 2, 0.0
        points = straight((a.x + a.width / 2, 0), (tip[0] - HEAD, 0))
        self.figure.strokes.append(
            Stroke(id, a.id, b.id, points, tip, self.theme.ink, 1.2, "solid")
        )

    def _curve(self, box: Shape) -> None:
        """The box is left open, since strokes lie under shapes."""
        activation, ink = self.plan.activations[self.i], self.theme.ink
        caption = Shape.around(
            "caption", [Line(plain(text.activation(activation)), LABEL, self.theme.soft)]
        )
        caption.x, caption.y = box.x, -PLOT / 2 - 4 - caption.height / 2
        self.figure.shapes.append(caption)
        nets = np.linspace(-4, 4, 33)
        ys = np.full(1, np.nan) if activation.is_joint else activation.function(nets)
        if not np.isfinite(ys).all():
            box.lines = [Line((plain("f")[0]._replace(italic=True),), NAME + 5, ink)]
            return
        box.fill, low, high = "none", min(ys.min(), 0), max(ys.max(), 0)
        xs, scale = box.x + nets * PLOT / 8, (PLOT - 16) / ((high - low) or 1)
        ys, axis = (ys - (low + high) / 2) * scale, -(low + high) / 2 * scale
        faint = blend(ink, self.theme.paper, 0.3)
        lines = [
            ((xs[0], axis), (xs[-1], axis), faint, 0.6),
            ((box.x, 4 - PLOT / 2), (box.x, PLOT / 2 - 4), faint, 0.6),
        ]
        lines += [(a, b, ink, 1.5) for a, b in pairwise(zip(xs, ys, strict=True))]
        for n, (start, end, colour, pen) in enumerate(lines):
            self.figure.strokes.append(
                Stroke(
                    f"curve{n}", box.id, box.id, straight(start, end), None, colour, pen, "solid"
                )
            )


def _point(point: np.ndarray) -> Point:
    return round(float(point[0]), 2), round(float(point[1]), 2)
