"""The built-in activations. `net` is the net input, and y = f(net).

Each is written as a user would write it. To add one, add a definition here.
"""

import math
import re
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import TypeAlias

import numpy as np

from neurosim import checks
from neurosim.errors import InvalidValueError
from neurosim.formulas.activation import Activation
from neurosim.formulas.expression import Applied, Setting, Value, erfc
from neurosim.formulas.operations import PLACE

__all__ = ["Activation", "erfc", "find", "leaky_relu", "ternary_step"]

ActivationLike: TypeAlias = Activation | str

# A net input this near a threshold is on it, so that 0.3 - 0.1 - 0.2 is 0, as on paper.
TIE = Setting("tie", 1e-12)

USUAL_LEAK = 0.01


class BuiltIn(Activation):
    """One that a name is enough to find. Some are a family, with a number to tell them apart."""

    built_in = True
    number: float | None = None

    @property
    def dead_zone(self) -> float | None:
        """The number of the one family that is a step."""
        return self.number if self.levels else None

    def __str__(self) -> str:
        return self.name if self.number is None else f"{self.name}({self.number})"

    def __reduce__(self) -> tuple[Callable[[str], Activation], tuple[str]]:
        return find, (str(self),)


BUILT_IN: dict[str, Activation] = {}
FAMILIES: dict[str, Callable[[float], Activation]] = {}


def built_in(activation: Activation) -> Activation:
    """Let `find` know an activation by its name."""
    BUILT_IN[activation.name] = activation
    return activation


def family(make: Callable[..., Activation]) -> Callable[..., Activation]:
    """Let `find` know all that a function makes, by names such as "leaky_relu(0.2)"."""
    FAMILIES[make.__name__] = make
    return make


def _stable_sigmoid(net: Value) -> Value:
    """The exponent is never positive."""
    small = np.exp(-abs(net))
    return np.where(net >= 0, 1, small) / (1 + small)


SIGMOID = built_in(
    BuiltIn(
        "sigmoid",
        lambda net: 1 / (1 + np.exp(-net)),
        slope=lambda y: y * (1 - y),
        stable=_stable_sigmoid,
        bounds=(0, 1),
    )
)
built_in(
    BuiltIn(
        "bipolar_sigmoid",
        lambda net: 2 / (1 + np.exp(-net)) - 1,
        slope=lambda y: 0.5 * (1 + y) * (1 - y),
        stable=lambda net: np.tanh(0.5 * net),
        bounds=(-1, 1),
    )
)
built_in(BuiltIn("tanh", np.tanh, slope=lambda y: (1 + y) * (1 - y), bounds=(-1, 1)))
LINEAR = built_in(BuiltIn("linear", lambda net: net))
built_in(
    BuiltIn(
        "relu",
        lambda net: np.maximum(0, net),
        slope=lambda net: net > 0,
        bounds=(0, math.inf),
        rectifier=True,
    )
)


@family
def leaky_relu(slope: float = USUAL_LEAK) -> Activation:
    """The net input above 0, and `slope` times it below.

    >>> leaky_relu(0.2).function(-1.0)
    -0.2
    """
    leak = Setting("slope", checks.number(slope, "slope"))
    made = BuiltIn("leaky_relu", lambda net: np.where(net > 0, net, leak * net), rectifier=True)
    if slope != USUAL_LEAK:
        made.number = leak.value
    return made


built_in(leaky_relu())
built_in(
    BuiltIn(
        "softplus",
        lambda net: np.log(1 + np.exp(net)),
        slope=lambda net: 1 / (1 + np.exp(-net)),
        stable=lambda net: np.maximum(0, net) + np.log1p(np.exp(-abs(net))),
        bounds=(0, math.inf),
        rectifier=True,
    )
)
built_in(
    BuiltIn(
        "elu",
        lambda net: np.where(net > 0, net, np.expm1(net)),
        bounds=(-1, math.inf),
        rectifier=True,
    )
)
built_in(
    BuiltIn(
        "gelu",  # the net input, times the chance that a standard normal value lies below it
        lambda net: net * (erfc(-net / math.sqrt(2)) / 2),
        rectifier=True,
    )
)


def _stable_silu(net: Value) -> Value:
    """Far below 0, e^net would underflow before the product does, so e^-100 is kept for last."""
    far = net < -700
    small = np.exp(np.where(far, 100, 0) - abs(net))
    kept_for_last = np.where(far, math.exp(-100), 1)
    return np.where(net >= 0, net, net * small) / (1 + small) * kept_for_last


built_in(BuiltIn("silu", lambda net: net / (1 + np.exp(-net)), stable=_stable_silu, rectifier=True))
built_in(BuiltIn("radial", lambda net: np.exp(-net), slope=lambda y: -y, bounds=(0, math.inf)))


def _stable_softmax(net: Value) -> Value:
    """Taking the largest net input from each changes nothing, and no exponent is then positive."""
    top = np.max(net)
    share = np.exp(np.where(net == top, 0, net - top))
    return share / np.sum(share)


SOFTMAX = built_in(
    BuiltIn(
        "softmax",
        lambda net: np.exp(net) / np.sum(np.exp(net)),
        slope=lambda y, error: (error - np.sum(error * y)) * y,
        stable=_stable_softmax,
        bounds=(0, 1),
    )
)


def _first_of_the_largest(net: Value) -> Value:
    """1 for the first output whose net input is the largest, and 0 for the others."""
    place = Applied(PLACE, net)
    first = np.min(np.where(net >= np.max(net) - TIE, place, math.inf))
    return np.where(place == first, 1, 0)


WINNER = built_in(BuiltIn("winner", _first_of_the_largest, levels=(0, 1)))

# Among neurons that measure a distance, the winner is the nearest.
NEAREST = BuiltIn("winner", lambda net: _first_of_the_largest(-net), levels=(0, 1))


def _step(net: Value) -> Value:
    return np.where(net >= -TIE, 1, np.where(net < 0, 0, net))  # a NaN stays a NaN


built_in(BuiltIn("step", _step, slope=lambda: 0, levels=(0, 1)))
built_in(BuiltIn("bipolar_step", lambda net: 2 * _step(net) - 1, slope=lambda: 0, levels=(-1, 1)))


@family
def ternary_step(dead_zone: float) -> Activation:
    """Fausett's three-valued step: 0 for a net input within `dead_zone` of zero, else 1 or -1.

    >>> [ternary_step(0.2).function(net) for net in (-0.3, 0.2, 0.3)]
    [-1.0, 0.0, 1.0]
    """
    zone = Setting("dead_zone", checks.number(dead_zone, "dead_zone", low=0))
    made = BuiltIn(
        "ternary_step",
        lambda net: _step(net + zone) - _step(zone - net),
        slope=lambda: 0,
        levels=(-1, 0, 1),
    )
    made.number = zone.value
    return made


def find(activation: ActivationLike) -> Activation:
    """The activation that was given, or named as it prints: "tanh", "leaky_relu(0.2)"."""
    if isinstance(activation, Activation):
        return activation
    if isinstance(activation, str):
        found = BUILT_IN.get(activation) or _member_of_a_family(activation)
        if found:
            return found
    families = ", ".join(f"activations.{name}(number)" for name in FAMILIES)
    raise InvalidValueError(
        f"there is no activation {activation!r}: use one of {', '.join(BUILT_IN)}, "
        f"{families}, or your own Activation(name, function)"
    )


def several(activations: ActivationLike | Sequence[ActivationLike]) -> list[Activation]:
    """One, or a list to choose from."""
    if isinstance(activations, str) or not isinstance(activations, Sequence):
        return [find(activations)]
    return [find(each) for each in activations]


@lru_cache(maxsize=256)
def _member_of_a_family(text: str) -> Activation | None:
    match = re.fullmatch(r"(?P<family>\w+)\((?P<number>-?\d*\.?\d+(e[-+]?\d+)?)\)", text)
    if match is None or match["family"] not in FAMILIES:
        return None
    return FAMILIES[match["family"]](float(match["number"]))
