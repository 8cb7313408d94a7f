"""The colours of a diagram."""

import re
from typing import NamedTuple

from neurosim import checks
from neurosim.errors import InvalidValueError


class BySign(NamedTuple):
    positive: str
    negative: str

    def of(self, value: float) -> str:
        return self.negative if value < 0 else self.positive


class Theme(NamedTuple):
    paper: str
    ink: str
    soft: str  # captions, and the numbers in a neuron
    neuron: str
    highlight: str
    lines: BySign
    words: BySign  # the same, dark enough to read
    negative_dash: str = "solid"

    def faded(self, colour: str, strength: float) -> str:
        """From the paper's colour, at 0, to this one, at 1."""
        pairs = zip(bytes.fromhex(colour[1:]), bytes.fromhex(self.paper[1:]), strict=True)
        return "#" + bytes(round(strength * a + (1 - strength) * b) for a, b in pairs).hex()


# Tied weights take these in turn, faded, behind their labels.
TINTS = ("#009e73", "#cc79a7", "#e6b800", "#7b68ee", "#56b4e9", "#a0522d", "#888888", "#9acd32")

THEMES = {
    "light": Theme(
        paper="#ffffff",
        ink="#222222",
        soft="#4a4a4a",
        neuron="#f0f0f0",
        highlight="#ffe98a",
        lines=BySign("#0072b2", "#d55e00"),
        words=BySign("#005a8d", "#a84500"),
    ),
    "dark": Theme(
        paper="#16181d",
        ink="#e8e8e8",
        soft="#bcc0c8",
        neuron="#2b2f38",
        highlight="#5c4d00",
        lines=BySign("#56b4e9", "#f0913a"),
        words=BySign("#8ccdf2", "#f7b271"),
    ),
    "print": Theme(
        paper="#ffffff",
        ink="#000000",
        soft="#222222",
        neuron="#f2f2f2",
        highlight="#d0d0d0",
        lines=BySign("#000000", "#808080"),
        words=BySign("#000000", "#000000"),
        negative_dash="dashed",
    ),
}

# These are faded towards the paper, so that text on them can be read in any theme.
NAMED = {
    "green": "#009e73",
    "blue": "#2b8cdb",
    "orange": "#f08c00",
    "purple": "#7b68ee",
    "yellow": "#e6c800",
    "red": "#e03c3c",
    "pink": "#e67eb4",
    "brown": "#a0522d",
    "grey": "#888888",
    "gray": "#888888",
}
PALE = 0.35  # the strength of a colour that lies behind text


def fill_of(colour: object, theme: Theme) -> str:
    """For a name or for #rrggbb, which is used as it is."""
    if isinstance(colour, str) and re.fullmatch(r"#([0-9a-fA-F]{3}){1,2}", colour):
        return (colour if len(colour) == 7 else re.sub(r"(\w)", r"\1\1", colour)).lower()
    if not isinstance(colour, str) or colour not in NAMED:
        raise InvalidValueError(
            f"a colour is #rrggbb or one of {checks.listing(NAMED)}, not {colour!r}"
        )
    return theme.faded(NAMED[colour], PALE)


def ink_on(fill: str, theme: Theme) -> str:
    """The theme's own, unless its paper would stand out more."""

    def lightness(colour: str) -> float:
        red, green, blue = bytes.fromhex(colour[1:])
        return 0.3 * red + 0.59 * green + 0.11 * blue

    return max(theme.ink, theme.paper, key=lambda each: abs(lightness(each) - lightness(fill)))


def shade(value: float, largest: float, theme: Theme) -> str:
    """For a neuron's value, or a weight's."""
    strength = 0.7 * abs(value) / largest if largest and abs(value) <= largest else 0
    return theme.faded(theme.lines.of(value), strength)
