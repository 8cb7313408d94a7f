"""How each part of a diagram looks, and what is written on it. Nothing here has a place yet."""

import math
from collections.abc import Callable
from functools import partial

import numpy as np

from neurosim import checks
from neurosim.drawing import text
from neurosim.drawing.colours import PALE, TINTS, ink_on, shade
from neurosim.drawing.figure import PAD, RIM, Shape, Style
from neurosim.drawing.ids import label_id, node_id
from neurosim.drawing.options import Options
from neurosim.drawing.selection import DOTS, UNIT, Column, Selection
from neurosim.drawing.text import LABEL, NAME, NOTE, Line
from neurosim.drawing.views import View
from neurosim.model.coding import Scale
from neurosim.model.plan import Link
from neurosim.notation.characters import MINUS
from neurosim.notation.runs import Run, Runs, indexed, plain
from neurosim.symbols import Symbols

DENSE = 100  # edges, past which they are drawn more lightly, so that the neurons stand out
MARKED = 300  # edges, past which marks would only be clutter
SMALL_CIRCLE = 18  # with no name in it
LEAST_CIRCLE, MOST_CIRCLE = 38, 54  # diameters; a neuron that needs more becomes a box


class Parts:
    """Those of one view."""

    def __init__(self, view: View, selection: Selection, options: Options) -> None:
        self.plan = view.network.plan
        self.symbols = Symbols(self.plan, options.notation)
        self.view = view.under(self.symbols)
        self.selection = selection
        self.options = options
        self.theme = options.palette
        self.across = options.direction == "LR" if options.direction else not self.plan.is_unrolled
        self.on_edges = np.array([self.view.on_edge(link) for link in selection.links])
        sizes = abs(self.on_edges)
        self.largest = float(sizes[np.isfinite(sizes)].max(initial=0)) or 1.0
        self.fading = not selection.highlighted.isdisjoint(selection.links)
        self.captions = options.layer_captions(self.plan)
        self.fills = options.fills(self.plan)
        self.shades = {} if selection.labels or self.fills else self._shades()
        self.tints = self._tints()

    def _shades(self) -> dict[int, str]:
        """Where a trace has no room for its numbers, they show as shades."""
        values = self.view.in_neurons
        if not values:
            return {}
        shades = {}
        for column in self.selection.columns:
            known = {i for i in column.neurons if math.isfinite(values[i])}
            largest = max((abs(values[i]) for i in known), default=0)
            for i in known.intersection(column.rows):
                shades[i] = shade(values[i], largest, self.theme)
        return shades

    def _tints(self) -> dict[int, str]:
        """A colour for each tied parameter or, if the colours are too few, one for them all."""
        if not self.plan.has_ties:
            return {}
        links = list(self.selection.links)
        if self._bias_inside:
            links += [self.plan.biases[i] for i in self.selection.neurons]
        tied = dict.fromkeys(
            link.parameter
            for link in links
            if self.plan.use_counts[link.parameter] > 1 and not self.view.network.is_absent(link)
        )
        if len(tied) > len(TINTS):
            return dict.fromkeys(tied, TINTS[0])
        return dict(zip(tied, TINTS, strict=False))

    def _tint(self, link: Link) -> str | None:
        colour = self.tints.get(link.parameter)
        return colour and self.theme.faded(colour, PALE)

    def _words(self, symbol: Callable[[], Runs], value: float, labels: str | None) -> Runs:
        """The symbol is worked out only if it is shown."""
        if labels == "symbols":
            return symbol()
        negligible = abs(value) < min(1e-5 * self.largest, 0.1**self.options.digits / 2)
        number = text.number(0 if negligible else value, self.options.digits)
        return plain(number) if labels == "values" else (*symbol(), Run(f" = {number}"))

    # Neurons

    def nodes(self, views: list["Parts"]) -> list[list[Shape]]:
        """Each column's shapes, large enough for what any of the views writes in them.

        Circles are all of one size, as are the boxes of a column.
        """
        by_column = []
        diameter: float = LEAST_CIRCLE if self.options.names else SMALL_CIRCLE
        for depth, column in enumerate(self.selection.columns):
            shapes = [self._node(row, column, f"{depth}_{n}") for n, row in enumerate(column.rows)]
            by_column.append(shapes)
            needs = [view._neuron(i, column) for view in views for i in column.shown]
            needed = max(map(_diameter, needs), default=0)
            if needed <= MOST_CIRCLE:
                diameter = max(diameter, needed)
                continue
            width = max(each.width for each in needs) + 16
            height = max(each.height for each in needs) + 10
            for row, shape in zip(column.rows, shapes, strict=True):
                if row not in (DOTS, UNIT):
                    shape.kind = "box"
                    shape.width, shape.height = width, max(height, 30)
        for shapes in by_column:
            for shape in shapes:
                if shape.kind == "circle":
                    shape.width = shape.height = diameter
        return by_column

    def _node(self, row: int, column: Column, place: str) -> Shape:
        if row == DOTS:
            return Shape(f"dots{place}", "text", 24, 24)
        if row == UNIT:
            unit = Shape.around(f"unit{place}", self._name(plain("1"), self.theme.ink), "circle")
            unit.paint(fill=self.theme.paper, border=self.theme.ink, pen=RIM)
            return unit
        return self._neuron(row, column)

    def _neuron(self, i: int, column: Column) -> Shape:
        theme = self.theme
        bias = self.plan.biases[i]
        is_lit = bias in self.selection.highlighted
        if i in self.selection.dropped:
            fill = "none"
            lines = self._name(self.symbols.name(i), theme.faded(theme.ink, 0.45))
        else:
            fill = theme.highlight if is_lit else self._fill(i)
            ink = ink_on(fill, theme)
            soft = theme.soft if ink == theme.ink else ink
            lines = self._name(self.symbols.name(i), ink)
            lines += [Line(note, NOTE, soft) for note in self._notes(i, column)]
        shape = Shape.around(node_id(i), lines, "circle")
        shape.paint(fill=fill, border=theme.ink, pen=2 * RIM if is_lit else RIM)
        if self._shows_bias(i) and self.view.network.is_frozen(bias):
            shape.dash = "dotted"
        return shape

    def _fill(self, i: int) -> str:
        usual = self.theme.paper if self.plan.roles[i] == "input" else self.theme.neuron
        return self.fills.get(i) or self.shades.get(i) or usual

    def _name(self, name: Runs, ink: str) -> list[Line]:
        if not self.options.names:
            return []
        is_a_symbol = len(name) > 1 or name[0].italic
        return [Line(name, NAME if is_a_symbol else NAME - 2, ink)]

    @property
    def _bias_inside(self) -> bool:
        return self.options.biases == "inside" and self.view.in_neurons is None

    def _shows_bias(self, i: int) -> bool:
        """One that is absent has no symbol, and only a sum is expected to have one."""
        if not self._bias_inside or self.plan.roles[i] == "input":
            return False
        is_expected = i not in self.plan.folded and self.selection.labels == "values"
        return is_expected or not self.view.network.is_absent(self.plan.biases[i])

    @property
    def has_numbers_inside(self) -> bool:
        return any(
            self._number(i) for i in self.selection.neurons if i not in self.selection.dropped
        )

    def _notes(self, i: int, column: Column) -> list[Runs]:
        """What stands under a neuron's name."""
        notes = [self._number(i)]
        if self.options.names:
            notes.append(self._scaling(i))
            if len(column.activations) > 1:
                notes.append(plain(text.kind(self.plan, i)))
        notes.append(self.view.room)
        return [note for note in notes if note]

    def _number(self, i: int) -> Runs:
        """The neuron's own, if the view has one for it, or else its bias."""
        view = self.view
        labels = self.selection.labels
        if not labels:
            return ()
        briefly = "values" if labels == "both" else labels
        if view.in_neurons is not None and view.neuron_symbol:
            if math.isnan(view.in_neurons[i]):
                return ()
            symbol = partial(view.neuron_symbol, self.symbols, i)
            return self._words(symbol, view.in_neurons[i], briefly)
        if not self._shows_bias(i):
            return ()
        bias = self.plan.biases[i]
        # A symbol says which biases are tied, or which number a notation gives this one.
        is_telling = self._tint(bias) or "<number>" in (self.symbols.notation.bias or "")
        symbol = partial(view.edge_symbol, self.symbols, bias)
        return self._words(symbol, view.on_edge(bias), labels if is_telling else briefly)

    def _scaling(self, i: int) -> Runs:
        scale = self.plan.codings[i]
        if not isinstance(scale, Scale) or not scale.changes_values:
            return ()
        center = text.number(abs(scale.center), self.options.digits)
        spread = text.number(scale.spread, self.options.digits)
        add, take = ("+", MINUS) if scale.center >= 0 else (MINUS, "+")
        if self.plan.roles[i] == "input":
            return plain(f"(value {take} {center}) / {spread}")
        return plain(f"value = {spread} y {add} {center}")

    # Connections

    def _strength(self, link: Link) -> float:
        return 0.3 if self.fading and link not in self.selection.highlighted else 1

    def style(self, link: Link) -> Style:
        style = self._own_style(link)
        if len(self.selection.links) <= DENSE or link in self.selection.highlighted:
            return style
        if self.shades:
            strength = 0.3
        elif self.options.weights:
            strength = 1
        else:
            strength = 0.55
        return Style(self.theme.faded(style.colour, strength), 0.6 * style.pen, style.dash)

    def _own_style(self, link: Link) -> Style:
        """Its colour shows its number's sign, and its width the size."""
        theme = self.theme
        value = self.view.on_edge(link)
        dash = "dotted" if self.view.network.is_frozen(link) else "solid"
        if not self.options.weights:
            return Style(theme.faded(theme.ink, self._strength(link)), 0.9, dash)
        if value == 0 or not math.isfinite(value):
            return Style(theme.faded(theme.ink, 0.4 * self._strength(link)), 0.7, dash)
        colour = theme.lines.of(value)
        if self.fading:
            colour = theme.faded(colour, self._strength(link))
        if value < 0 and dash == "solid":
            dash = theme.negative_dash
        return Style(colour, 0.7 + 2.0 * abs(value) / self.largest, dash)

    def label(self, link: Link) -> Shape | None:
        """A label has a rim, so that the line that runs into it cannot be read as a minus."""
        if self.view.is_bare:
            return None
        theme = self.theme
        labels = self.selection.labels
        value = self.view.on_edge(link)
        if not labels or math.isnan(value):
            return self._mark(link)
        is_named = link.parameter in self.plan.weight_labels
        if is_named and self.options.labels == "auto" and labels == "values":
            labels = "both"
        words = self._words(partial(self.view.edge_symbol, self.symbols, link), value, labels)
        ink = theme.faded(self._ink_for(value), max(0.65, self._strength(link)))
        lines = [Line(words, LABEL, ink)]
        if link.delayed:
            lines.append(Line(plain("delay 1"), NOTE - 1, theme.ink))
        is_lit = link in self.selection.highlighted
        shape = Shape.around(label_id(link), lines, "box", PAD)
        shape.paint(
            fill=theme.highlight if is_lit else self._tint(link) or theme.paper,
            border=theme.faded(self.style(link).colour, 0.6),
            pen=0.5,
        )
        return shape

    def _ink_for(self, value: float) -> str:
        if not self.options.weights:
            return self.theme.ink
        return self.theme.words.of(value) if value else self.theme.soft

    def _mark(self, link: Link) -> Shape | None:
        """With no label: a black square for a delay, and a dot of its colour for a tied weight."""
        theme = self.theme
        if len(self.selection.links) > MARKED or not self.options.names:
            return None
        if link.delayed:
            return Shape(label_id(link), "square", 6, 6, fill=theme.ink, border=theme.ink)
        if tint := self._tint(link):
            return Shape(label_id(link), "circle", 7, 7, fill=tint, border=theme.soft, pen=0.5)
        return None

    def typical_label(self) -> Shape:
        words = self._words(lambda: indexed("W", "11"), -1.0, self.selection.labels)
        return Shape.around("", [Line(words, LABEL, "")], "box", PAD)

    # Columns

    def caption(self, column: Column) -> list[Line]:
        own = self.captions.get(self.plan.depths[column.neurons[0]]) if column.neurons else None
        if own is None or column.layers > 1:
            lines = [plain(words) for words in self.contents(column)]
        else:
            lines = text.of_caption(own)
        return [Line(runs, LABEL, self.theme.soft) for runs in lines]

    def contents(self, column: Column) -> list[str]:
        """What a column holds: how many neurons of each role, and their activation."""
        if not column.neurons:
            return []
        if column.layers > 1:
            return [f"{column.layers:,} more layers", checks.count(len(column.neurons), "neuron")]
        last = self.plan.steps[column.neurons[-1]]
        roles = [self.plan.roles[i] for i in column.neurons if self.plan.steps[i] == last]
        counts = [
            f"{n:,} hidden" if role == "hidden" else checks.count(n, role)
            for role in ("input", "hidden", "output")
            if (n := roles.count(role))
        ]
        kinds = column.activations if len(column.activations) < 2 else ["mixed"]
        return [*text.modules(self.plan, column.neurons), ", ".join(counts), *kinds]


def _diameter(shape: Shape) -> float:
    """Of the smallest circle that holds the shape's lines with a little room."""
    top = shape.height / 2
    radius = 0.0
    for line in shape.lines:
        furthest = max(abs(top), abs(top - line.height)) - 0.2 * line.size
        radius = max(radius, math.hypot(line.width / 2, furthest))
        top -= line.height
    return 2 * radius + 4
