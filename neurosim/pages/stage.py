"""The player's diagram, and how each frame changes it. Every place is worked out here, so the page
needs no layout of its own to be right."""

from dataclasses import replace

import numpy as np

from neurosim.arrays import Floats
from neurosim.drawing import svg, text, views
from neurosim.drawing.compose import compose
from neurosim.drawing.figure import MARGIN, PAD, Shape, Stroke, boxes_of, points_along
from neurosim.drawing.ids import edge_id, label_id, node_id
from neurosim.drawing.options import Options
from neurosim.drawing.parts import Parts
from neurosim.drawing.selection import LEGIBLE, select
from neurosim.drawing.text import LABEL, Line
from neurosim.explain.as_html import key_of
from neurosim.model.plan import Link, Snapshot
from neurosim.notation.runs import plain
from neurosim.pages.frames import Frame
from neurosim.training.step import Step

Box = list[list[float]]  # its span across, and its span down


# Where a label or a message may go: at places along its stroke, and on a grid around each.
ALONG = np.linspace(0, 1, 41)
ASIDE = 7.0 * np.array([(x, y) for x in range(-6, 7, 2) for y in range(-8, 9)])
# Where each would like to be, from the sender at 0 to the receiver at 1.
MESSAGE_AT, MESSAGE_BACK_AT = 0.8, 0.2
LABEL_AT, LABEL_BACK_AT, LABEL_ALONE_AT = 0.6, 0.4, 0.5


class Stage:
    """Each neuron has a spare line for its latest number. Where there are too many weights to show
    them all, each appears while it is spoken of.

    Attributes:
        picture: The SVG, as it is before the first frame.
        colours: Each use of a colour, in that and in the frames that have been shown.
    """

    def __init__(self, step: Step, frames: list[Frame], options: Options) -> None:
        self.plan = step.before.plan
        (before,) = views.of_network(step.before)
        (after,) = views.of_network(Snapshot(self.plan, step.after))
        room = max((plain(frame.note) for frame in frames), key=text.ems)
        is_bare = len(self.plan.connections) > LEGIBLE or options.labels is None
        options = replace(options, labels=_labels(step, options), elide=False, legend=False)
        drawn = [replace(view, room=room, is_bare=is_bare) for view in (before, after)]
        self.figure = compose(drawn, options)
        self.shapes = {shape.id: shape for shape in self.figure.shapes}
        self.strokes = {stroke.id: stroke for stroke in self.figure.strokes}

        selection = select(self.plan, options)
        self.before = Parts(replace(before, room=room), selection, options)
        self.after = Parts(replace(after, room=room), selection, options)
        self.before.largest = self.after.largest = max(self.before.largest, self.after.largest)
        self.new_neurons = {
            shape.id: shape for column in self.after.nodes([self.after]) for shape in column
        }
        for i in range(self.plan.size):
            self._note(i, "")
        self.picture = svg.picture(self.figure)
        self.colours = self.figure.colours()
        self._taken = boxes_of(self.figure.shapes)

    def bounds(self) -> Box:
        left, bottom, right, top = self.figure.bounds()
        return [[left - MARGIN, right + MARGIN], [-top - MARGIN, -bottom + MARGIN]]

    def smallest_text(self) -> float:
        labels = [_label(self.after, link) for link in self.plan.connections]
        shapes = self.figure.shapes + labels
        return min(_smallest_size(line) for shape in shapes for line in shape.lines)

    def show(self, frame: Frame) -> dict[str, object]:
        """What the page's script needs. `parts` stay as they become, and the rest is for this frame
        only. `focus` has what should be in view, the most important first."""
        shown: dict[str, object] = {
            "say": frame.say,
            "term": frame.term,
            "lines": [key_of(line) for line in frame.lines],
        }
        changed: list[Shape | Stroke] = []
        marks = {}
        focus = []
        if frame.neuron is not None:
            changed.append(self._note(frame.neuron, frame.note))
            marks[node_id(frame.neuron)] = "waiting" if frame.message else "firing"
            focus.append(self._neuron(frame.neuron))
        if link := frame.link:
            if frame.changes:
                for use in self.plan.uses(link.parameter):
                    changed += self._change(use)
            if link.is_bias:
                marks[node_id(link.receiver)] = "firing"
            else:
                marks[edge_id(link)] = "lit"
                focus += self._on_the_edge(frame, link, shown)
                focus.append(self._neuron(link.sender))
            focus.append(self._neuron(link.receiver))
        if not focus:
            neurons = self.plan.outputs if frame.lines else self.plan.declared
            focus = [self._neuron(i) for i in neurons]
        shown["parts"] = {part.id: self._written(part) for part in changed}
        shown["marks"] = marks
        shown["focus"] = [_box(shape) for shape in focus]
        return shown

    def _neuron(self, i: int) -> Shape:
        return self.shapes[node_id(i)]

    def _written(self, part: Shape | Stroke) -> str:
        """As SVG. Its colours are noted, for the dark theme."""
        if isinstance(part, Stroke):
            self.colours.append(part.style.colour)
            return svg.stroke(part)
        self.colours += part.colours()
        return svg.shape(part)

    def _note(self, i: int, note: str) -> Shape:
        shape = self._neuron(i)
        *others, spare = shape.lines
        shape.lines = [*others, spare._replace(runs=plain(note), colour=self.before.theme.ink)]
        return shape

    def _change(self, link: Link) -> list[Shape | Stroke]:
        """Its number, its colour and its width all follow the new weight."""
        if link.is_bias:
            shape = self._neuron(link.receiver)
            shape.lines = [*self.new_neurons[shape.id].lines[:-1], shape.lines[-1]]
            return [shape]
        stroke = self.strokes[edge_id(link)]._replace(style=self.after.style(link))
        old = self.shapes.get(label_id(link))
        if old is None:
            return [stroke]
        self.shapes[old.id] = replace(_label(self.after, link), x=old.x, y=old.y)
        return [stroke, self.shapes[old.id]]

    def _on_the_edge(self, frame: Frame, link: Link, shown: dict[str, object]) -> list[Shape]:
        """Add the weight to `shown`, and any message, which comes to rest near the neuron that
        hears it. Returns their shapes."""
        stroke = self.strokes[edge_id(link)]
        is_back = frame.neuron == link.sender
        taken = self._taken
        label = self.shapes.get(label_id(link))
        if label is None:
            label = _label(self.after if frame.changes else self.before, link)
            beside_a_message = LABEL_BACK_AT if is_back else LABEL_AT
            _place(label, stroke, beside_a_message if frame.message else LABEL_ALONE_AT, taken)
            shown["label"] = self._written(label)
            taken = np.vstack([taken, boxes_of([label])])
        if not frame.message:
            return [label]

        words = [Line(plain(frame.message), LABEL, "none")]
        token = Shape.around("token", words, "box", pad=(PAD[0] + 2, 1.5))
        _place(token, stroke, MESSAGE_BACK_AT if is_back else MESSAGE_AT, taken)
        x, y = stroke.points[-1] if is_back else stroke.points[0]
        shown["token"] = svg.shape(token)
        shown["from"] = [round(x - token.x), round(token.y - y)]
        return [token, label]


def _labels(step: Step, options: Options) -> str:
    """The values are always shown."""
    if options.labels == "auto":
        has_symbols = bool(options.notation or step.before.plan.notation or step.own_plan.has_ties)
    else:
        has_symbols = options.labels in ("both", "symbols")
    return "both" if has_symbols else "values"


def _label(parts: Parts, link: Link) -> Shape:
    label = parts.label(link)
    assert label is not None
    return label


def _smallest_size(line: Line) -> float:
    has_scripts = any(run.level != "base" for run in line.runs)
    return line.script_size if has_scripts else line.size


def _box(shape: Shape) -> Box:
    across, down = shape.width / 2 + 3, shape.height / 2 + 3
    return [
        [round(shape.x - across), round(shape.x + across)],
        [round(-shape.y - down), round(-shape.y + down)],
    ]


def _place(shape: Shape, stroke: Stroke, wanted: float, taken: Floats) -> None:
    """As near to a place along the stroke as it can be without touching any other shape."""
    places = (points_along(stroke.points, ALONG)[:, None] + ASIDE).reshape(-1, 2)
    costs = (40 * abs(ALONG - wanted)[:, None] + 2 * np.hypot(*ASIDE.T)).ravel()
    centres, halves = taken[:, :2], taken[:, 2:]
    reach = halves + np.array([shape.width, shape.height]) / 2 + 1.5
    # One of the best few is nearly always clear, so they are looked at some at a time.
    for some in np.array_split(np.argsort(costs, kind="stable"), 50):
        touches = (abs(places[some, None] - centres) < reach).all(axis=2)
        is_clear = ~touches.any(axis=1)
        if is_clear.any():
            break
    shape.x, shape.y = places[some[is_clear.argmax()]].round(1).tolist()
