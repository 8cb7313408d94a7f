"""Lines of text with italics and subscripts, and how much room they take."""

import re
import unicodedata
from typing import NamedTuple

from neurosim.formulas.activations import Activation
from neurosim.model.plan import Plan

MINUS = "−"
SUBSCRIPT = 0.7  # of the line's size
INDEXED = re.compile(r"([A-Za-z])([0-9]{1,7})")  # a name such as X1 or h12

# Widths in Times, in ems, rounded up. Measuring here keeps the geometry the same everywhere.
_WIDTHS = {
    char: width
    for chars, width in {
        " .,:;|/\\ijlt'": 0.28,
        "!()[]-`frI": 0.34,
        'aceszJ?"': 0.45,
        "0123456789bdghknopquvxy#$*_{}^": 0.5,
        "+<=>~FPS" + MINUS: 0.57,
        "BCELRTZ": 0.67,
        "ADGHKNOQUVXYw": 0.73,
        "%&@MWm": 0.95,
    }.items()
    for char in chars
}


class Run(NamedTuple):
    text: str
    italic: bool = False
    subscript: bool = False


class Line(NamedTuple):
    runs: tuple[Run, ...]
    size: float
    colour: str

    @property
    def width(self) -> float:
        return self.size * sum(
            sum(map(_width, run.text)) * (SUBSCRIPT if run.subscript else 1) + 0.1 * run.italic
            for run in self.runs
        )

    @property
    def height(self) -> float:
        return self.size * (1.3 if any(run.subscript for run in self.runs) else 1.15)


def _width(char: str) -> float:
    letter = unicodedata.normalize("NFD", char)[0]
    alphabet = unicodedata.category(char) in ("Ll", "Lu") and char < "\u0530"
    return _WIDTHS.get(letter, 0.75 if alphabet else 1.1)


def plain(text: str) -> tuple[Run, ...]:
    return (Run(text),)


def indexed(letter: str, index: str) -> tuple[Run, ...]:
    return Run(letter, italic=True), Run(index, subscript=True)


def at_step(step: str) -> tuple[Run, ...]:
    return (Run(f"({step})"),) if step else ()


def name(text: str) -> tuple[Run, ...]:
    """A letter and a number become a letter with a subscript. Other names stay as typed."""
    match = INDEXED.fullmatch(text)
    return indexed(*match.groups()) if match else plain(text)


def activation(activation: Activation) -> str:
    if not activation.built_in:
        return activation.name
    return re.sub(r"(re|ge|si|e)lu\b", _capitals, activation.name.replace("_", " "))


def kind(plan: Plan, i: int) -> str:
    """A neuron's activation, after its combination unless that is a sum."""
    name, combination = activation(plan.activations[i]), plan.combinations[i].name
    if combination == "sum":
        return name
    return combination if name == "linear" else f"{combination}, {name}"


def _capitals(match: re.Match[str]) -> str:
    """ReLU and SiLU, but GELU and ELU."""
    return {"re": "ReLU", "si": "SiLU"}.get(match[1], match[0].upper())


def significant(value: float, figures: int) -> str:
    return re.sub(r"e\+?(-?)0*", r"e\1", f"{value + 0.0:.{figures}g}")


def decimal(value: float, digits: int, figures: int = 1) -> str:
    """`digits` decimals, or `figures` significant figures where that would be a bare zero."""
    if abs(value) >= 1e9:
        return significant(value, digits + 1)
    text = f"{value + 0.0:.{digits}f}"
    return significant(value, figures) if value and not float(text) else text


def number(value: float, digits: int, figures: int = 1) -> str:
    return decimal(value, digits, figures).replace("-", MINUS)
