"""`Notation`, the value that says how a book writes things, and the presets."""

import dataclasses
import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, TypeAlias

from neurosim import checks
from neurosim.errors import InvalidTypeError, InvalidValueError
from neurosim.notation import reading
from neurosim.notation.runs import Level, Run, Runs, at_level, letters, merged, plain

NUMBERS = ("number", "unit", "place", "layer")
NEURON = ("name", "letter", "index", *NUMBERS)
WEIGHT = ("letter", "from", "to", "layer", "number")
BLANKS = ("name", "letter", "index", "from", "to", *NUMBERS)
FIRST_BLANK = 0xF8F0  # while a template is read, its blanks are characters for private use


def _template(default: str | None, *blanks: str) -> Any:
    """A field that is a symbol, and may have these blanks."""
    return dataclasses.field(default=default, metadata={"blanks": blanks})


@dataclass(frozen=True)
class Notation:
    """How a book writes things. Each symbol is maths, as in a label, with blanks to fill.

    >>> Notation(rate="η", weight="w_{<to><from>}", threshold=True).rate
    'η'
    >>> Notation.preset("layers", loss="C").signal
    'a^{(<layer>)}_{<index>}'

    A neuron has these blanks: `<name>`, its label or name; `<letter>`, that without its
    subscript; `<index>`; `<layer>`, which is 1 for the inputs; and its `<number>` among those of
    its role, its `<place>` in its layer, and its `<unit>` in the whole network. Where a number
    would not tell which neuron is meant, its name stands instead.

    A weight has `<from>` and `<to>`, the indices of its ends; its receiver's `<layer>`; its
    `<number>`; and its `<letter>`, which is V, U, W or S.

    Attributes:
        letters: One each for the inputs, hidden neurons and outputs that have their default names.
        neuron: What a picture calls such a neuron, unless by that name.
        index: What stands for a neuron in a subscript.
        input: An input's value.
        signal: Any other neuron's output.
        net: A neuron's net input.
        target: An output's target.
        delta: A neuron's delta.
        delta_input: The sum of the weighted deltas that are sent back to a neuron.
        weight: A connection's weight. By default the sender comes first if there are hidden
            neurons, and else second.
        bias: A neuron's bias. By default it is the weight from index 0, and comes first in a sum.
        new: What follows the symbol of a weight that has been changed.
        rate: The learning rate.
        loss: The loss.
        delta_is_gradient: Whether δ is +∂L/∂net, and not -∂L/∂net.
        gradients: Whether weights go down by the gradient ∂L/∂w, and not up by a correction Δw.
        threshold: Whether a threshold is taken from the sum, in place of a bias that is added.
    """

    letters: str = "xzy"
    neuron: str | None = _template(None, "letter", *NUMBERS)
    index: str = _template("<number>", "name", *NUMBERS)
    input: str = _template("<name>", *NEURON)
    signal: str = _template("<name>", *NEURON)
    net: str = _template(r"<letter>\_in_{<index>}", *NEURON)
    target: str = _template("t_{<index>}", *NEURON)
    delta: str = _template("δ_{<name>}", *NEURON)
    delta_input: str = _template(r"δ\_in_{<name>}", *NEURON)
    weight: str | None = _template(None, *WEIGHT)
    bias: str | None = _template(None, *WEIGHT)
    new: str = _template(r"\mathrm{(new)}")
    rate: str = _template("α")
    loss: str = _template("L")
    delta_is_gradient: bool = False
    gradients: bool = False
    threshold: bool = False

    def __post_init__(self) -> None:
        are_three = isinstance(self.letters, str) and len(self.letters) == 3
        if not are_three or len(set(self.letters)) < 3:
            raise InvalidValueError(f"letters must be three, such as 'xzy', not {self.letters!r}")
        checks.name(self.letters, "letters")
        for field in dataclasses.fields(self):
            value = getattr(self, field.name)
            if isinstance(field.default, bool):
                object.__setattr__(self, field.name, checks.flag(value, field.name))
            elif field.metadata and value != field.default and not _is_in_a_preset(field, value):
                _check_template(value, field.name, field.metadata["blanks"])

    @classmethod
    def preset(cls, name: str, **changes: Any) -> "Notation":
        """One of "sender_first", "receiver_first", "numbered", "units" and "layers", with any
        changes of your own."""
        preset = PRESETS[checks.choice(name, "notation", PRESETS)]
        return cls(**(preset | changes))

    def __repr__(self) -> str:
        changes = [f"{name}={value!r}" for name, value in changes_in(self).items()]
        return f"Notation({', '.join(changes)})"


PRESETS: dict[str, dict[str, Any]] = {
    "sender_first": {"weight": "<letter>_{<from><to>}"},
    "receiver_first": {"weight": "<letter>_{<to><from>}"},
    "numbered": {
        "letters": "iho",
        "neuron": "<letter>_{<number>}",
        "index": "<name>",
        "signal": "out_{<name>}",
        "net": "net_{<name>}",
        "target": "target_{<name>}",
        "weight": "w_{<number>}",
        "bias": "b_{<number>}",
        "new": "^+",
        "rate": "η",
        "loss": "E",
        "delta_is_gradient": True,
        "gradients": True,
    },
    "units": {
        "neuron": "<unit>",
        "index": "<name>",
        "input": "x_{<name>}",
        "signal": "O_{<name>}",
        "net": "I_{<name>}",
        "target": "T_{<name>}",
        "delta": "Err_{<name>}",
        "delta_input": r"Err\_in_{<name>}",
        "weight": "w_{<from><to>}",
        "bias": "θ_{<to>}",
        "rate": "l",
        "loss": "E",
    },
    "layers": {
        "neuron": "a^{(<layer>)}_{<place>}",
        "index": "<place>",
        "input": "a^{(<layer>)}_{<index>}",
        "signal": "a^{(<layer>)}_{<index>}",
        "net": "z^{(<layer>)}_{<index>}",
        "target": "y_{<index>}",
        "delta": "δ^{(<layer>)}_{<index>}",
        "delta_input": "e^{(<layer>)}_{<index>}",
        "weight": "w^{(<layer>)}_{<to><from>}",
        "bias": "b^{(<layer>)}_{<to>}",
        "rate": "η",
        "delta_is_gradient": True,
        "gradients": True,
    },
}

NotationLike: TypeAlias = Notation | str | None


def find(notation: object) -> Notation:
    """The notation that was given or named. None is the default."""
    if isinstance(notation, Notation):
        return notation
    if notation is not None and not (isinstance(notation, str) and notation in PRESETS):
        names = ", ".join(map(repr, PRESETS))
        raise InvalidValueError(f"notation must be one of {names} or a Notation, not {notation!r}")
    return _named(notation)


@lru_cache
def _named(name: str | None) -> Notation:
    return Notation() if name is None else Notation.preset(name)


def changes_in(notation: Notation) -> dict[str, object]:
    """What differs from the default."""
    values = {field: getattr(notation, field.name) for field in dataclasses.fields(notation)}
    return {field.name: value for field, value in values.items() if value != field.default}


def as_data(notation: Notation | str) -> object:
    """For a saved file: a preset's name, or what differs from the default."""
    return notation if isinstance(notation, str) else changes_in(notation)


def from_data(written: object) -> NotationLike:
    """The reverse of `as_data`."""
    if not isinstance(written, dict):
        find(written)  # which refuses all but None and a preset's name
        return None if written is None else str(written)
    known = [field.name for field in dataclasses.fields(Notation)]
    if unknown := [key for key in written if key not in known]:
        raise InvalidTypeError(f"a notation has no entry {unknown[0]!r}")
    return Notation(**written)


def _is_in_a_preset(field: dataclasses.Field[object], value: object) -> bool:
    """These need no checking, so the parser is not loaded until a symbol is written."""
    return any(field.name in each and each[field.name] == value for each in PRESETS.values())


def _check_template(template: object, what: str, blanks: tuple[str, ...]) -> None:
    text = checks.name(template, f"a notation's {what}")
    if unknown := [name for name in re.findall(r"<(\w+)>", text) if name not in blanks]:
        known = ", ".join(f"<{name}>" for name in blanks) or "none"
        raise InvalidValueError(f"a notation's {what} has no blank <{unknown[0]}>: it has {known}")
    try:
        _read(text)
    except InvalidValueError as error:
        raise InvalidValueError(f"a notation's {what} cannot be {text!r}: {error}") from None


@lru_cache(maxsize=512)
def _read(template: str) -> tuple[tuple[Run, str | None], ...]:
    """Each run, with the name of the blank that it is, if it is one."""
    stand_ins = {chr(FIRST_BLANK + n): name for n, name in enumerate(BLANKS)}
    for char, name in stand_ins.items():
        template = template.replace(f"<{name}>", char)
    return tuple(
        (run._replace(text=piece), stand_ins.get(piece))
        for run in reading.of_label(f"${template.strip().strip('$')}$")
        for piece in re.split(f"([{''.join(stand_ins)}])", run.text)
        if piece
    )


def filled(template: str, blanks: Mapping[str, Runs]) -> Runs:
    """Two indices side by side get a comma, unless each is one character."""
    runs: list[Run] = []
    last_filling: Runs = ()
    last_level: Level | None = None  # of the blank just filled, unless other text has followed
    for run, name in _read(template):
        if name is None:
            runs.append(run)
            last_level = None
            continue
        filling = at_level(blanks[name], run.level)
        is_next_index = run.level != "base" and run.level == last_level
        if is_next_index and len(letters(last_filling) + letters(filling)) > 2:
            runs += at_level(plain(","), run.level)
        runs += filling
        last_filling = filling
        last_level = run.level
    return merged(runs)
