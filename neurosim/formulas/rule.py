"""What a learning rule is. The built-in ones are in `rules.py`."""

import dataclasses
import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, ClassVar

from neurosim import checks
from neurosim.errors import InvalidValueError
from neurosim.formulas.activation import Activation
from neurosim.formulas.expression import Value
from neurosim.formulas.losses import LossLike


class Rule:
    """How weights learn. A rule of your own is a frozen dataclass whose fields are its settings,
    with one or both of two methods in plain NumPy. Each takes the arguments that it names.

    `correction(x, y, t, w, delta, is_bias)` is for one pattern and one weight w. x is the
    sender's signal (1 for a bias), and y, t and delta are the receiver's. By default it is
    `delta * x`. Where the receiver does not simply sum, a correction that asks for delta gets
    d(net)/dw as x. One that does not may ask for `apart`: how many steps the receiver lies from
    the winner, on the outputs' line or grid.

    `change(g, w, n, memory, is_bias)` is for the nth update, where g is the batch's mean or sum
    of corrections. `memory` holds any number of named values for each weight, each from 0. By
    default it is `self.learning_rate * g`.

    >>> import numpy as np
    >>> from dataclasses import dataclass
    >>> @dataclass(frozen=True)
    ... class SignDescent(Rule):
    ...     learning_rate: float = 0.01
    ...     def change(self, g):
    ...         return self.learning_rate * np.sign(g)
    """

    learning_rate: float
    """What the default `change` multiplies g by."""
    loss: LossLike = "squared"
    """What the deltas come from, if the correction asks for them."""

    title: ClassVar[str] = ""
    """What solutions call it, as in "One step of ...". By default, the class's name."""
    default_batch: ClassVar[int | str] = 1
    """The batch size, unless `train` is given one."""
    stops_when_right: ClassVar[bool] = False
    """Whether training ends after an epoch with no mistake."""
    outputs_only: ClassVar[bool] = False
    """Whether it can train outputs alone, even though it does not ask for t."""
    combine: ClassVar[str | None] = None
    """The only kind of neuron whose weights it can change, if there is only one."""

    # A subclass chooses its own arguments, so these two are declared to take any.
    correction: ClassVar[Callable[..., Value]] = lambda self, delta, x: delta * x
    """Which way one pattern would move one weight."""
    change: ClassVar[Callable[..., Value]] = lambda self, g: self.learning_rate * g
    """What an update adds to one weight."""

    def objection(self, output: str, activation: Activation) -> str | None:
        """Why this rule cannot train an output with this activation, if it cannot."""
        return None

    def target_levels(self, activation: Activation) -> tuple[float, ...]:
        """The only targets that a step output may have."""
        return activation.levels

    def __post_init__(self) -> None:
        for field in fields_of(self):
            if check := field.metadata.get("check"):
                object.__setattr__(self, field.name, check(getattr(self, field.name), field.name))


def fields_of(rule: Rule | type[Rule]) -> tuple[dataclasses.Field[Any], ...]:
    """Its fields, if it is a dataclass."""
    return dataclasses.fields(rule) if dataclasses.is_dataclass(rule) else ()


def settings_of(rule: Rule) -> dict[str, Any]:
    """Its fields and any other attributes, by name."""
    if isinstance(rule, SavedRule):
        return rule.settings
    declared = {field.name: getattr(rule, field.name) for field in fields_of(rule)}
    return declared | vars(rule)


def name_of(rule: Rule) -> str:
    return rule.name if isinstance(rule, SavedRule) else type(rule).__name__


def symbols_of(rule: Rule) -> dict[str, str]:
    """The letters by which solutions show a rule's settings. The others go by their names."""
    declared = {field.name: field.metadata.get("symbol") for field in fields_of(rule)}
    return {name: each for name, each in declared.items() if each}


def number(
    default: object = dataclasses.MISSING,
    *,
    least: float = 0,
    above: float = -math.inf,
    below: float = math.inf,
    symbol: str = "",
) -> Any:
    """A field of a rule that holds a number, and says which it allows."""

    def check(given: object, name: str) -> float:
        value = checks.number(given, name, low=least)
        if value <= above:
            raise InvalidValueError(f"{name} must be above {above:g}, not {value:g}")
        if value >= below:
            raise InvalidValueError(f"{name} must be below {below:g}, not {value}")
        return value

    return dataclasses.field(default=default, metadata={"check": check, "symbol": symbol})


def option(default: str, accepts: Callable[[Any], object]) -> Any:
    """A field of a rule that is kept as it was given, if `accepts` raises no error for it."""

    def check(given: object, name: str) -> object:
        accepts(given)
        return given

    return dataclasses.field(default=default, metadata={"check": check})


@dataclass(frozen=True, repr=False)
class SavedRule(Rule):
    """A user's rule as a file holds it: by name, without its formulas."""

    name: str
    settings: dict[str, Any]

    def __getattr__(self, name: str) -> Any:
        try:
            return vars(self)["settings"][name]
        except KeyError:
            raise AttributeError(name) from None

    def __repr__(self) -> str:
        listed = ", ".join(f"{key}={value!r}" for key, value in self.settings.items())
        return f"{self.name}({listed})"
