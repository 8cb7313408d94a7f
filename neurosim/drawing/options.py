"""What the user can choose about a diagram."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, fields
from typing import Any, TypeAlias

from neurosim import checks
from neurosim.drawing.colours import THEMES, Theme, fill_of
from neurosim.drawing.figure import INCH, Point
from neurosim.errors import InvalidTypeError, InvalidValueError
from neurosim.model.neuron import Neuron
from neurosim.model.plan import Part, Plan
from neurosim.notation import reading
from neurosim.notation.notation import NotationLike

POINTS = {"pt": 72 / 72.27, "bp": 1.0, "px": 0.75, "in": 72.0, "cm": 72 / 2.54, "mm": 72 / 25.4}
FARTHEST = 200  # inches

# A Mapping's keys are invariant, so only Any takes a dict of layers' numbers, of names, or of both.
ByLayer: TypeAlias = Sequence[str | None] | Mapping[Any, str | None]
Neurons: TypeAlias = Iterable[str | Neuron] | str | Neuron


@dataclass(frozen=True)
class Options:
    """The keywords of `Network.draw` and `Trace.draw`. `docs/diagrams.md` shows each."""

    labels: str | None = "auto"
    weights: bool = True
    biases: str | None = "inside"
    names: bool = True
    notation: NotationLike = None
    digits: int = 2
    highlight: Iterable[Part] | Part = ()
    chain: Neurons = ()
    dropped: Neurons = ()
    opened: str | Neuron | None = None
    captions: ByLayer = ()
    colours: ByLayer | bool = False
    theme: str | None = None
    legend: bool = True
    direction: str | None = None
    width: float | str | None = None
    positions: Mapping[Any, tuple[float, float]] = field(default_factory=dict)
    elide: bool | None = None
    grids: bool = True

    def __post_init__(self) -> None:
        checks.choice(self.labels, "labels", ("auto", "values", "symbols", "both", None))
        checks.choice(self.biases, "biases", ("inside", "units", None))
        checks.choice(self.direction, "direction", ("LR", "BT", None))
        checks.choice(self.theme, "theme", (*THEMES, None))
        checks.whole(self.digits, "digits", high=15)
        checks.flag(self.elide or False, "elide")
        checks.flag(self.weights, "weights")
        checks.flag(self.names, "names")
        checks.flag(self.grids, "grids")
        checks.flag(self.legend, "legend")
        # These are read more than once, and may have come as generators.
        object.__setattr__(self, "chain", _listed(self.chain))
        object.__setattr__(self, "dropped", _listed(self.dropped))
        if isinstance(self.highlight, Iterator):
            object.__setattr__(self, "highlight", list(self.highlight))
        if not isinstance(self.positions, Mapping):
            raise InvalidTypeError("positions must be a dict, such as {'Z1': (2, 0.5)}")

    @classmethod
    def of(cls, keywords: dict[str, Any]) -> "Options":
        known = [field.name for field in fields(cls)]
        if unknown := [key for key in keywords if key not in known]:
            hint = checks.suggest(unknown[0], known)
            raise InvalidTypeError(f"a diagram has no option {unknown[0]!r}: {hint}")
        return cls(**keywords)

    @property
    def most_points(self) -> float | None:
        """The width. A number is in points already."""
        width = self.width
        if isinstance(width, str):
            if not (match := re.fullmatch(rf"(\d*\.?\d+) ?({'|'.join(POINTS)})?", width.strip())):
                raise InvalidValueError(
                    f"width must be such as '8cm', '3.5in' or 240, not {width!r}"
                )
            width = float(match[1]) * POINTS[match[2] or "bp"]
        return None if width is None else checks.number(width, "the width in points", low=20)

    @property
    def palette(self) -> Theme:
        return THEMES[self.theme or "light"]

    def chain_neurons(self, plan: Plan) -> list[int]:
        return [plan.neuron(each) for each in _listed(self.chain)]

    def dropped_neurons(self, plan: Plan) -> set[int]:
        return {plan.neuron(each) for each in _listed(self.dropped)}

    def places(self, plan: Plan) -> dict[int, Point]:
        """The positions, in points."""
        places = {}
        for neuron, position in self.positions.items():
            what = f"the position of {plan.names[plan.neuron(neuron)]}"
            if not isinstance(position, Iterable) or len(pair := list(position)) != 2:
                raise InvalidValueError(f"{what} must be (x, y), in inches")
            x, y = (INCH * checks.number(each, what, -FARTHEST, FARTHEST) for each in pair)
            places[plan.neuron(neuron)] = x, y
        return places

    def layer_captions(self, plan: Plan) -> dict[int, str]:
        """By depth. A caption of "" leaves a layer with none."""
        found = _by_depth(self.captions, plan, "captions")
        for caption in found.values():
            if not isinstance(caption, str):
                raise InvalidTypeError(f"a caption must be text, not {caption!r}")
            if caption:
                for line in caption.split("\n"):
                    reading.checked(line, "a caption")
        return found

    @property
    def neuron_colours(self) -> dict[str | Neuron, str | None]:
        """Those of the colours that are not for a whole layer."""
        if not isinstance(self.colours, Mapping):
            return {}
        return {key: colour for key, colour in self.colours.items() if not isinstance(key, int)}

    def _layer_colours(self, plan: Plan) -> ByLayer:
        if isinstance(self.colours, Mapping):
            return {key: colour for key, colour in self.colours.items() if isinstance(key, int)}
        if not isinstance(self.colours, bool):
            return self.colours
        layers = len(depths_in_use(plan)) if self.colours else 0
        return ["green", *["blue"] * (layers - 2), "orange"][:layers]

    def fills(self, plan: Plan) -> dict[int, str]:
        """By neuron. A neuron's own colour goes before its layer's."""
        fills = {}
        for depth, layer_colour in _by_depth(self._layer_colours(plan), plan, "colours").items():
            fills.update(dict.fromkeys(plan.layers[depth], fill_of(layer_colour, self.palette)))
        for neuron, colour in self.neuron_colours.items():
            i = plan.neuron(neuron)
            fills[i] = fill_of(colour, self.palette)
        return fills


def depths_in_use(plan: Plan) -> list[int]:
    """The layers that hold a neuron. Captions and colours count only these."""
    return [depth for depth, layer in enumerate(plan.layers) if layer]


def _listed(neurons: Neurons) -> list[str | Neuron]:
    if isinstance(neurons, str) or not isinstance(neurons, Iterable):
        return [neurons]
    return list(neurons)


def _by_depth(given: ByLayer, plan: Plan, what: str) -> dict[int, str]:
    """From a list with one for each layer, or a dict by layer from 0 or, backwards, from -1."""
    depths = depths_in_use(plan)
    if isinstance(given, str) or not isinstance(given, Mapping | Sequence):
        raise InvalidTypeError(f"{what} must be a list with one for each layer, or a dict")
    if not isinstance(given, Mapping) and given and len(given) != len(depths):
        raise InvalidValueError(
            f"there are {len(depths)} layers, counting the inputs, but {len(given)} {what}: use "
            "None for a layer that stays as it is"
        )
    pairs = given.items() if isinstance(given, Mapping) else enumerate(given)
    return {
        depths[checks.whole(n, f"a layer in {what}", -len(depths), len(depths) - 1)]: value
        for n, value in pairs
        if value is not None
    }
