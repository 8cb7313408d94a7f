"""Lines of text in a picture, and how much room they take."""

import re
import unicodedata
from typing import NamedTuple

from neurosim.formulas.activations import Activation
from neurosim.model.plan import Plan
from neurosim.notation.characters import MINUS
from neurosim.notation.numerals import decimal
from neurosim.notation.reading import of_label
from neurosim.notation.runs import Run, Runs, scripted

# Graphviz's default font is measured as one typeface and shown as another.
FONT = "Liberation Serif,Times New Roman,Times,serif"
NAME, LABEL, NOTE = 15, 11, 10  # font sizes
SUBSCRIPT = 0.7  # of the line's size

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


class Line(NamedTuple):
    runs: Runs
    size: float
    colour: str

    @property
    def width(self) -> float:
        """A subscript and a superscript stand one above the other."""
        parts = scripted(self.runs)
        return sum(
            self.size * ems(base) + self.script_size * max(ems(sub), ems(sup))
            for base, sub, sup in parts
        )

    @property
    def script_size(self) -> int:
        """Graphviz has only whole sizes."""
        return round(SUBSCRIPT * self.size)

    @property
    def height(self) -> float:
        levels = {run.level for run in self.runs}
        below = 0.15 if "sub" in levels else 0
        above = 0.3 if "sup" in levels else 0
        return self.size * (1.15 + below + above)

    @property
    def ascent(self) -> float:
        """From its top to its baseline."""
        return self.size * (1.1 if any(run.level == "sup" for run in self.runs) else 0.9)


def ems(runs: Runs) -> float:
    return sum(map(_run_width, runs))


def _run_width(run: Run) -> float:
    width = sum(map(_width, run.text))
    if run.bold:
        width *= 1.1
    return width + 0.1 if run.italic else width  # its last letter leans out


def _width(char: str) -> float:
    if unicodedata.combining(char):
        return 0
    letter = unicodedata.normalize("NFD", char)[0]
    is_european = unicodedata.category(char) in ("Ll", "Lu") and char < "\u0530"
    return _WIDTHS.get(letter, 0.75 if is_european else 1.1)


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


def common_kind(plan: Plan, neurons: list[int]) -> str:
    kinds = {kind(plan, i) for i in neurons}
    return kinds.pop() if len(kinds) == 1 else "mixed"


def modules(plan: Plan, neurons: list[int]) -> list[str]:
    """Where they are named as an imported model's are, such as fc1[0]: fc1, if there are few."""
    names = [re.fullmatch(r"(.+)\[[\d,]*\]", plan.names[i]) for i in neurons]
    found = list(dict.fromkeys(name[1] for name in names if name))
    return found if all(names) and len(found) < 5 else []


def of_caption(caption: str) -> list[Runs]:
    return [of_label(line) for line in caption.split("\n") if line]


def _capitals(match: re.Match[str]) -> str:
    """ReLU and SiLU, but GELU and ELU."""
    return {"re": "ReLU", "si": "SiLU"}.get(match[1], match[0].upper())


def number(value: float, digits: int, figures: int = 1) -> str:
    return decimal(value, digits, figures).replace("-", MINUS)
