"""How each part of a diagram looks, and what is written on it. Nothing here has a place yet."""

import math
from collections.abc import Callable
from functools import partial

import numpy as np

from neurosim import checks
from neurosim.drawing import text
from neurosim.drawing.colours import THEMES, TINTS, blend, ink_on, shade
from neurosim.drawing.figure import Shape
from neurosim.drawing.options import Options
from neurosim.drawing.selection import DOTS, UNIT, Column, Selection
from neurosim.drawing.text import Line
from neurosim.drawing.views import View
from neurosim.model.coding import Scale
from neurosim.model.plan import Link
from neurosim.notation.characters import MINUS
from neurosim.notation.runs import Run, Runs, indexed, plain
from neurosim.symbols import Symbols

NAME, LABEL, NOTE = 15, 11, 10  # font sizes
PAD = 3, 0.5  # around a label's text
DENSE = 100  # edges, past which they are drawn more lightly, so that the neurons stand out
MARKED = 300  # edges, past which marks would only be clutter
SMALL_CIRCLE = 18  # with no name in it
LEAST_CIRCLE, MOST_CIRCLE = 38, 54  # diameters; a neuron that needs more becomes a box


def node_id(neuron: int) -> str:
    return f"n{neuron}"


def edge_id(link: Link) -> str:
    return f"edge_{'bias' if link.is_bias else link.sender}_{link.receiver}"


def label_id(link: Link) -> str:
    return edge_id(link).replace("edge", "label")


class Parts:
    def __init__(self, view: View, selection: Selection, options: Options) -> None:
        self.symbols = Symbols(view.network.plan, options.notation)
        view = view.under(self.symbols)
        self.view, self.selection, self.options = view, selection, options
        self.plan, self.theme = view.network.plan, THEMES[options.theme or "light"]
        self.across = options.direction == "LR" if options.direction else not self.plan.is_unrolled
        self.on_edges = np.array([view.on_edge(link) for link in selection.links])
        sizes = abs(self.on_edges)
        self.largest = float(sizes[np.isfinite(sizes)].max(initial=0)) or 1.0
        self.fading = not selection.highlighted.isdisjoint(selection.links)
        self.numbers_inside = False
        self.captions, self.fills = options.layer_captions(self.plan), options.fills(self.plan)
        self.shades = {} if selection.labels or self.fills else self._shades()
        biases = [self.plan.biases[i] for c in selection.columns for i in c.rows if i >= 0]
        shown = [*selection.links, *(biases if self._bias_inside else [])]
        tied = dict.fromkeys(link.parameter for link in shown if self._is_tied(link))
        self.has_tints_for_all = len(tied) <= len(TINTS)
        self.tints = dict(
            zip(tied, TINTS if self.has_tints_for_all else TINTS[:1] * len(tied), strict=False)
        )

    def _shades(self) -> dict[int, str]:
        """Where a trace has no room for its numbers, they show as shades."""
        values, shades = self.view.in_neurons or [], dict[int, str]()
        for column in self.selection.columns:
            known = {i for i in column.neurons if values and math.isfinite(values[i])}
            largest = max((abs(values[i]) for i in known), default=0)
            shades |= {i: shade(values[i], largest, self.theme) for i in column.rows if i in known}
        return shades

    def _words(self, symbol: Callable[[], Runs], value: float, labels: str | None) -> Runs:
        negligible = abs(value) < min(1e-5 * self.largest, 0.1**self.options.digits / 2)
        number = text.number(0 if negligible else value, self.options.digits)
        if labels == "values":
            return plain(number)
        return symbol() if labels == "symbols" else (*symbol(), Run(f" = {number}"))

    def nodes(self, views: list["Parts"]) -> list[Shape]:
        """Every column's shapes in turn, large enough for what any of the views writes in them.

        Circles are all of one size, as are the boxes of a column.
        """
        nodes: list[Shape] = []
        diameter: float = LEAST_CIRCLE if self.options.names else SMALL_CIRCLE
        for depth, column in enumerate(self.selection.columns):
            rows = [(row, column, f"{depth}_{n}") for n, row in enumerate(column.rows)]
            shapes = [self._node(*row) for row in rows]
            needs = [view._node(*row) for view in views for row in rows if row[0] >= 0]
            nodes += shapes
            if (needed := max(map(_diameter, needs), default=0)) <= MOST_CIRCLE:
                diameter = max(diameter, needed)
                continue
            width, height = max(s.width for s in needs) + 16, max(s.height for s in needs) + 10
            for shape in shapes:
                if shape.id.startswith("n"):
                    shape.kind, shape.width, shape.height = "box", width, max(height, 30)
        for shape in nodes:
            if shape.kind == "circle":
                shape.width = shape.height = diameter
        return nodes

    def _node(self, i: int, column: Column, place: str) -> Shape:
        plan, theme, view = self.plan, self.theme, self.view
        if i == DOTS:
            return Shape(f"dots{place}", "text", 24, 24)
        computes = i != UNIT and plan.roles[i] != "input"
        fill = (
            self.fills.get(i) or self.shades.get(i) or (theme.neuron if computes else theme.paper)
        )
        is_lit = i != UNIT and plan.biases[i] in self.selection.highlighted
        fill = "none" if i in self.selection.dropped else theme.highlight if is_lit else fill
        ink = ink_on(fill, theme) if fill != "none" else blend(theme.ink, theme.paper, 0.45)
        name = plain("1") if i == UNIT else self.symbols.name(i)
        notes = [] if i == UNIT or i in self.selection.dropped else self._notes(i, column)
        lines = [Line(name, NAME if len(name) > 1 or name[0].italic else NAME - 2, ink)]
        lines = lines if self.options.names else []
        lines += [Line(note, NOTE, theme.soft if ink == theme.ink else ink) for note in notes]
        shape = Shape.around(f"unit{place}" if i == UNIT else node_id(i), lines, "circle")
        shape.fill, shape.border, shape.pen = fill, theme.ink, 2.2 if is_lit else 1.1
        if computes and self._shows_bias(i) and view.network.is_frozen(plan.biases[i]):
            shape.dash = "dotted"
        return shape

    def _is_tied(self, link: Link) -> bool:
        if not self.plan.has_ties or self.plan.use_counts[link.parameter] < 2:
            return False
        network = self.view.network
        is_no_bias_at_all = link.is_bias and network.is_frozen(link) and not network.value(link)
        return not is_no_bias_at_all

    def tint(self, link: Link) -> str | None:
        """The colour that a tied weight shares with its fellows or, if the colours are too few,
        with all that are tied."""
        colour = self.tints.get(link.parameter)
        return colour and blend(colour, self.theme.paper, 0.35)

    @property
    def _bias_inside(self) -> bool:
        return self.options.biases == "inside" and self.view.in_neurons is None

    def _shows_bias(self, i: int) -> bool:
        """One that is absent has no symbol, and only a sum is expected to have one."""
        network, bias = self.view.network, self.plan.biases[i]
        is_expected = i not in self.plan.folded and self.selection.labels == "values"
        has_none = not is_expected and network.is_frozen(bias) and not network.value(bias)
        return self._bias_inside and self.plan.roles[i] != "input" and not has_none

    def _notes(self, i: int, column: Column) -> list[Runs]:
        """What stands under a neuron's name."""
        plan, view, notes = self.plan, self.view, []
        if labels := self.selection.labels:
            briefly = "values" if labels == "both" else labels
            if view.in_neurons is not None and view.neuron_symbol:
                if not math.isnan(view.in_neurons[i]):
                    symbol = partial(view.neuron_symbol, self.symbols, i)
                    notes.append(self._words(symbol, view.in_neurons[i], briefly))
            elif self._shows_bias(i):
                bias = plan.biases[i]
                # A symbol says which biases are tied, or which number a notation gives this one.
                is_telling = self.tint(bias) or "<number>" in (self.symbols.notation.bias or "")
                symbol = partial(view.edge_symbol, self.symbols, bias)
                notes.append(
                    self._words(symbol, view.on_edge(bias), labels if is_telling else briefly)
                )
            self.numbers_inside |= bool(notes)
        if (
            isinstance(scale := plan.codings[i], Scale)
            and scale.changes_values
            and self.options.names
        ):
            center = text.number(abs(scale.center), self.options.digits)
            spread = text.number(scale.spread, self.options.digits)
            add, take = ("+", MINUS) if scale.center >= 0 else (MINUS, "+")
            into, out = f"(value {take} {center}) / {spread}", f"value = {spread} y {add} {center}"
            notes.append(plain(into if plan.roles[i] == "input" else out))
        if len(column.activations) > 1 and self.options.names:
            notes.append(plain(text.kind(plan, i)))
        return [*notes, view.room] if view.room else notes

    def _strength(self, link: Link) -> float:
        return 0.3 if self.fading and link not in self.selection.highlighted else 1

    def style(self, link: Link) -> tuple[str, float, str]:
        """An edge's colour, width and dash."""
        colour, width, dash = self._style(link)
        if len(self.selection.links) > DENSE and link not in self.selection.highlighted:
            strength = 0.3 if self.shades else 1 if self.options.weights else 0.55
            return blend(colour, self.theme.paper, strength), 0.6 * width, dash
        return colour, width, dash

    def _style(self, link: Link) -> tuple[str, float, str]:
        value, theme = self.view.on_edge(link), self.theme
        dash = "dotted" if self.view.network.is_frozen(link) else "solid"
        if not self.options.weights:
            return blend(theme.ink, theme.paper, self._strength(link)), 0.9, dash
        if not (value and math.isfinite(value)):
            return blend(theme.ink, theme.paper, 0.4 * self._strength(link)), 0.7, dash
        colour = theme.lines[int(value < 0)]
        return (
            blend(colour, theme.paper, self._strength(link)) if self.fading else colour,
            0.7 + 2.0 * abs(value) / self.largest,
            theme.negative_dash if value < 0 and dash == "solid" else dash,
        )

    def label(self, link: Link) -> Shape | None:
        """A label has a rim, so that the line that runs into it cannot be read as a minus."""
        value, theme = self.view.on_edge(link), self.theme
        if self.view.is_bare:
            return None
        if not self.selection.labels or math.isnan(value):
            return self._mark(link)
        colour = theme.words[int(value < 0)] if value else theme.soft
        colour = colour if self.options.weights else theme.ink
        colour = blend(colour, theme.paper, max(0.65, self._strength(link)))
        labels = self.selection.labels
        if self.options.labels == "auto" and labels == "values" and self._has_a_label(link):
            labels = "both"
        words = self._words(partial(self.view.edge_symbol, self.symbols, link), value, labels)
        lines = [Line(words, LABEL, colour)]
        if link.delayed:
            lines.append(Line(plain("delay 1"), NOTE - 1, theme.ink))
        shape = Shape.around(label_id(link), lines, "box", PAD)
        shape.fill = self.tint(link) or theme.paper
        if link in self.selection.highlighted:
            shape.fill = theme.highlight
        shape.border, shape.pen = blend(self.style(link)[0], theme.paper, 0.6), 0.5
        return shape

    def _has_a_label(self, link: Link) -> bool:
        return link.parameter in self.plan.weight_labels

    def _mark(self, link: Link) -> Shape | None:
        """With no label: a black square for a delay, and a dot of its colour for a tied weight."""
        if len(self.selection.links) > MARKED or not self.options.names:
            return None
        if link.delayed:
            return Shape(label_id(link), "square", 6, 6, [], self.theme.ink, self.theme.ink)
        if tint := self.tint(link):
            return Shape(label_id(link), "circle", 7, 7, [], tint, self.theme.soft, 0.5)
        return None

    def typical_label(self) -> Shape:
        words = self._words(lambda: indexed("W", "11"), -1.0, self.selection.labels)
        return Shape.around("", [Line(words, LABEL, "")], "box", PAD)

    def caption(self, column: Column) -> list[Runs]:
        own = self.captions.get(self.plan.depths[column.neurons[0]]) if column.neurons else None
        if own is None or column.layers > 1:
            return [plain(words) for words in self.contents(column)]
        return text.of_caption(own)

    def contents(self, column: Column) -> list[str]:
        """What a column holds: how many neurons of each role, and their activation."""
        if column.layers > 1:
            return [f"{column.layers:,} more layers", checks.count(len(column.neurons), "neuron")]
        last = self.plan.steps[column.neurons[-1]] if column.neurons else None
        roles = [self.plan.roles[i] for i in column.neurons if self.plan.steps[i] == last]
        counts = [
            f"{n:,} hidden" if role == "hidden" else checks.count(n, role)
            for role in ("input", "hidden", "output")
            if (n := roles.count(role))
        ]
        names = column.activations
        return (
            [
                *text.modules(self.plan, column.neurons),
                ", ".join(counts),
                *(names if len(names) < 2 else ["mixed"]),
            ]
            if counts
            else []
        )


def _diameter(shape: Shape) -> float:
    """Of the smallest circle that holds the shape's lines with a little room."""
    top, widest = shape.height / 2, 0.0
    for line in shape.lines:
        furthest = max(abs(top), abs(top - line.height)) - 0.2 * line.size
        widest, top = max(widest, math.hypot(line.width / 2, furthest)), top - line.height
    return 2 * widest + 4
