"""The player's diagram, and how each frame changes it. Every place is worked out here, so the page
needs no layout of its own to be right."""

from dataclasses import replace
from typing import Any

import numpy as np

from neurosim.drawing import svg, text, views
from neurosim.drawing.compose import compose
from neurosim.drawing.figure import MARGIN, Shape, Stroke
from neurosim.drawing.options import Options
from neurosim.drawing.parts import LABEL, PAD, Parts, edge_id, label_id, node_id
from neurosim.drawing.selection import LEGIBLE, select
from neurosim.drawing.side_edges import points_along
from neurosim.drawing.text import Line
from neurosim.explain.as_html import key_of
from neurosim.model.plan import Link, Snapshot
from neurosim.notation.runs import plain
from neurosim.pages.frames import Frame
from neurosim.training.step import Step

Box = list[list[float]]  # its span across, and its span down


class Stage:
    """Each neuron has a spare line for its latest number. Where there are too many weights to show
    them all, each appears while it is spoken of."""

    def __init__(self, step: Step, frames: list[Frame], options: Options) -> None:
        self.plan, self.options = step.before.plan, options
        room = max((plain(frame.note) for frame in frames), key=text.ems)
        is_bare = len(self.plan.connections) > LEGIBLE or options.labels is None
        before, after = (
            replace(views.of_network(Snapshot(self.plan, state))[0], room=room, is_bare=is_bare)
            for state in (step.before.state, step.after)
        )
        has_symbols = options.labels in ("both", "symbols") or (
            options.labels == "auto"
            and (options.notation or self.plan.notation or step.own_plan.has_ties)
        )
        options = replace(
            options, labels="both" if has_symbols else "values", elide=False, legend=False
        )
        self.figure = compose([before, after], options)
        selection = select(self.plan, options)
        self.before, self.after = (
            Parts(replace(view, is_bare=False), selection, options) for view in (before, after)
        )
        self.before.largest = self.after.largest = max(self.before.largest, self.after.largest)
        self.shapes = {shape.id: shape for shape in self.figure.shapes}
        self.strokes = {stroke.id: stroke for stroke in self.figure.strokes}
        self.new_neurons = {shape.id: shape for shape in self.after.nodes([self.after])}
        for i in range(self.plan.size):
            self._note(i, "")
        self.picture = svg.picture(self.figure)
        self._taken = np.array([(s.x, s.y, s.width / 2, s.height / 2) for s in self.figure.shapes])
        self.colours = self.figure.colours()

    def bounds(self) -> Box:
        left, bottom, right, top = self.figure.bounds()
        return [[left - MARGIN, right + MARGIN], [-top - MARGIN, -bottom + MARGIN]]

    def smallest_text(self) -> float:
        lines = [line for shape in self.figure.shapes for line in shape.lines]
        lines += [
            line for link in self.plan.connections for line in self._label(self.after, link).lines
        ]
        has_scripts = (any(run.level != "base" for run in line.runs) for line in lines)
        return min(
            line.script_size if has else line.size
            for line, has in zip(lines, has_scripts, strict=True)
        )

    def show(self, frame: Frame) -> dict[str, Any]:
        """`parts` stay as they become, and the rest is for this frame only."""
        parts, marks, focus = list[Shape | Stroke](), dict[str, str](), list[Shape]()
        shown: dict[str, Any] = {
            "say": frame.say,
            "term": frame.term,
            "lines": [*map(key_of, frame.lines)],
        }
        if frame.neuron is not None:
            parts.append(self._note(frame.neuron, frame.note))
            marks[node_id(frame.neuron)] = "waiting" if frame.message else "firing"
            focus.append(self.shapes[node_id(frame.neuron)])
        if link := frame.link:
            for use in self.plan.uses(link.parameter) if frame.changes else []:
                parts += self._change(use)
            if link.is_bias:
                marks[node_id(link.receiver)] = "firing"
            else:
                marks[edge_id(link)] = "lit"
                focus += self._on_the_edge(frame, link, shown)
                focus.append(self.shapes[node_id(link.sender)])
            focus.append(self.shapes[node_id(link.receiver)])
        if not focus:
            focus = [
                self.shapes[node_id(i)]
                for i in (self.plan.outputs if frame.lines else self.plan.declared)
            ]
        for part in parts:
            self.colours += [part.colour] if isinstance(part, Stroke) else _colours(part)
        written = {p.id: svg.stroke(p) if isinstance(p, Stroke) else svg.shape(p) for p in parts}
        return shown | {"parts": written, "marks": marks, "focus": [*map(_box, focus)]}

    def _note(self, i: int, note: str) -> Shape:
        shape, ink = self.shapes[node_id(i)], self.before.theme.ink
        shape.lines = [*shape.lines[:-1], shape.lines[-1]._replace(runs=plain(note), colour=ink)]
        return shape

    def _label(self, parts: Parts, link: Link) -> Shape:
        label = parts.label(link)
        assert label is not None
        return label

    def _change(self, link: Link) -> list[Shape | Stroke]:
        """Its number, its colour and its width all follow the new weight."""
        if link.is_bias:
            shape = self.shapes[node_id(link.receiver)]
            shape.lines = [*self.new_neurons[shape.id].lines[:-1], shape.lines[-1]]
            return [shape]
        colour, pen, dash = self.after.style(link)
        changed: list[Shape | Stroke] = [
            self.strokes[edge_id(link)]._replace(colour=colour, pen=pen, dash=dash)
        ]
        if old := self.shapes.get(label_id(link)):
            self.shapes[old.id] = replace(self._label(self.after, link), x=old.x, y=old.y)
            changed.append(self.shapes[old.id])
        return changed

    def _on_the_edge(self, frame: Frame, link: Link, shown: dict[str, Any]) -> list[Shape]:
        """The weight, and any message, which comes to rest near the neuron that hears it."""
        stroke, is_back = self.strokes[edge_id(link)], frame.neuron == link.sender
        found, taken = [], self._taken
        label = self.shapes.get(label_id(link))
        if label is None:
            label = self._label(self.after if frame.changes else self.before, link)
            _place(label, stroke, 0.4 if is_back else 0.6 if frame.message else 0.5, taken)
            shown["label"] = svg.shape(label)
            self.colours += _colours(label)
            taken = np.vstack([taken, [label.x, label.y, label.width / 2, label.height / 2]])
        if frame.message:
            token = Shape.around(
                "token", [Line(plain(frame.message), LABEL, "none")], "box", (PAD[0] + 2, 1.5)
            )
            _place(token, stroke, 0.2 if is_back else 0.8, taken)
            x, y = stroke.points[-1 if is_back else 0]
            shown |= {"token": svg.shape(token), "from": [round(x - token.x), round(token.y - y)]}
            found.append(token)
        return [*found, label]


def _colours(shape: Shape) -> list[str]:
    return [shape.fill, shape.border, *(line.colour for line in shape.lines)]


def _box(shape: Shape) -> Box:
    across, down = shape.width / 2 + 3, shape.height / 2 + 3
    return [
        [round(shape.x - across), round(shape.x + across)],
        [round(-shape.y - down), round(-shape.y + down)],
    ]


def _place(shape: Shape, stroke: Stroke, wanted: float, taken: np.ndarray) -> None:
    """As near to a place along the stroke as it can be without touching any other shape."""
    along = np.linspace(0, 1, 41)
    steps = np.array([(x, y) for x in range(-6, 7, 2) for y in range(-8, 9)]) * 7.0
    places = (points_along(np.array(stroke.points), along)[:, None] + steps).reshape(-1, 2)
    costs = (40 * abs(along - wanted)[:, None] + 2 * np.hypot(*steps.T)).ravel()
    reach = taken[:, 2:] + np.array([shape.width, shape.height]) / 2 + 1.5
    for some in np.array_split(np.argsort(costs, kind="stable"), 50):
        is_clear = ~(abs(places[some, None] - taken[:, :2]) < reach).all(axis=2).any(axis=1)
        if is_clear.any():
            break
    shape.x, shape.y = places[some[is_clear.argmax()]].round(1).tolist()
