"""What the user can choose about a diagram."""

from collections.abc import Iterable
from dataclasses import dataclass, fields
from typing import Any, NamedTuple

from neurosim import checks
from neurosim.errors import InvalidTypeError
from neurosim.model.plan import Part
from neurosim.notation.notation import NotationLike


class Theme(NamedTuple):
    paper: str
    ink: str
    soft: str  # captions, and the numbers in a neuron
    neuron: str
    highlight: str
    lines: tuple[str, str]  # positive, negative
    words: tuple[str, str]  # the same, dark enough to read
    negative_dash: str = "solid"


# Tied weights take these in turn, faded, behind their labels.
TINTS = ("#009e73", "#cc79a7", "#e6b800", "#7b68ee", "#56b4e9", "#a0522d", "#888888", "#9acd32")

THEMES = {
    "light": Theme(
        *("#ffffff", "#222222", "#4a4a4a", "#f0f0f0", "#ffe98a"),
        lines=("#0072b2", "#d55e00"),
        words=("#005a8d", "#a84500"),
    ),
    "dark": Theme(
        *("#16181d", "#e8e8e8", "#bcc0c8", "#2b2f38", "#5c4d00"),
        lines=("#56b4e9", "#f0913a"),
        words=("#8ccdf2", "#f7b271"),
    ),
    "print": Theme(
        *("#ffffff", "#000000", "#222222", "#f2f2f2", "#d0d0d0"),
        lines=("#000000", "#808080"),
        words=("#000000", "#000000"),
        negative_dash="dashed",
    ),
}


@dataclass(frozen=True)
class Options:
    """The keywords of `Network.draw` and `Trace.draw`. `docs/diagrams.md` shows each."""

    labels: str | None = "auto"
    weights: bool = True
    biases: str | None = "inside"
    notation: NotationLike = None
    direction: str | None = None
    theme: str = "light"
    digits: int = 2
    highlight: Iterable[Part] | Part = ()
    elide: bool | None = None
    grids: bool = True
    legend: bool = True

    def __post_init__(self) -> None:
        checks.choice(self.labels, "labels", ("auto", "values", "symbols", "both", None))
        checks.choice(self.biases, "biases", ("inside", "units", None))
        checks.choice(self.direction, "direction", ("LR", "BT", None))
        checks.choice(self.theme, "theme", THEMES)
        checks.whole(self.digits, "digits", high=15)
        checks.flag(self.elide or False, "elide")
        checks.flag(self.weights, "weights")
        checks.flag(self.grids, "grids")
        checks.flag(self.legend, "legend")

    @classmethod
    def of(cls, keywords: dict[str, Any]) -> "Options":
        known = [field.name for field in fields(cls)]
        if unknown := [key for key in keywords if key not in known]:
            hint = checks.suggest(unknown[0], known)
            raise InvalidTypeError(f"a diagram has no option {unknown[0]!r}: {hint}")
        return cls(**keywords)


def blend(colour: str, paper: str, strength: float) -> str:
    """The colour, faded towards the paper's."""
    pairs = zip(bytes.fromhex(colour[1:]), bytes.fromhex(paper[1:]), strict=True)
    return "#" + bytes(round(strength * a + (1 - strength) * b) for a, b in pairs).hex()
