"""Activation functions, each beside its slope. `net` is the net input and y = f(net)."""

import math
from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass, field
from functools import partial
from operator import attrgetter
from typing import Any, TypeAlias

import numpy as np

from neurosim.errors import InvalidTypeError, InvalidValueError
from neurosim.model import checks
from neurosim.model.maths import Floats, Value, exp, tanh, where

# A net input this near a threshold is on it, so that 0.3 - 0.1 - 0.2 is 0, as on paper.
TIE = 1e-12
LEAK = 0.01


def sigmoid(net: Value) -> Value:
    """1 / (1 + e^-net), arranged so that the exponent is never positive."""
    small = exp(-abs(net))
    return where(net >= 0.0, 1.0, small) / (1.0 + small)


def sigmoid_slope(net: Value, y: Value) -> Value:
    return y * (1.0 - y)


def bipolar_sigmoid(net: Value) -> Value:
    """2 / (1 + e^-net) - 1, in the form that keeps its digits near zero."""
    return tanh(0.5 * net)


def bipolar_sigmoid_slope(net: Value, y: Value) -> Value:
    return 0.5 * (1.0 + y) * (1.0 - y)


def tanh_slope(net: Value, y: Value) -> Value:
    return (1.0 + y) * (1.0 - y)


def linear(net: Value) -> Value:
    return net


def linear_slope(net: Value, y: Value) -> Value:
    return 1.0


def relu(net: Value) -> Value:
    return where(net <= 0.0, 0.0, net)


def relu_slope(net: Value, y: Value) -> Value:
    return where(net > 0.0, 1.0, 0.0)


def leaky_relu(net: Value) -> Value:
    return where(net > 0.0, net, LEAK * net)


def leaky_relu_slope(net: Value, y: Value) -> Value:
    return where(net > 0.0, 1.0, LEAK)


def softmax_share(net: Value, top: Value) -> Value:
    """e^(net - top), where top is the largest net input. y is this over the sum of all."""
    return exp(where(net == top, 0.0, net - top))


def softmax_slope(net: Value, y: Value) -> Value:
    """The factor y of softmax's delta. `losses.output_delta` couples the outputs."""
    return y


def step(net: Value) -> Value:
    return where(net >= -TIE, 1.0, where(net < 0.0, 0.0, net))  # a NaN stays a NaN


def bipolar_step(net: Value) -> Value:
    return 2.0 * step(net) - 1.0


def ternary(net: Value, dead_zone: Value) -> Value:
    """1 above the dead zone, -1 below it, and 0 inside it or on its edge."""
    return step(net + dead_zone) - step(dead_zone - net)


def step_slope(net: Value, y: Value) -> Value:
    return 0.0


@dataclass(frozen=True, eq=False, repr=False)
class Activation:
    """A neuron's activation function and its derivative. Both take one net input.

    >>> import math
    >>> wave = Activation("sine", math.sin, math.cos)
    >>> wave.function(0.0), wave.derivative(0.0)
    (0.0, 1.0)
    """

    name: str
    function: Callable[[Value], Value]
    derivative: Callable[[Value], Value]
    _: KW_ONLY
    bounds: tuple[float, float] = (-math.inf, math.inf)  # targets must lie within these
    levels: tuple[float, ...] = ()  # the only outputs of a step function
    dead_zone: float | None = None
    formula: Callable[[Value, Value], Value] | None = None  # a built-in's slope, from net and y
    output: Callable[[float], float] = field(init=False)  # f(net) for one neuron, as a float
    slope: Callable[[float, float], float] = field(init=False)  # f'(net), given net and y

    def __post_init__(self) -> None:
        object.__setattr__(self, "output", self.function if self.formula else self._own_output)
        object.__setattr__(self, "slope", self.formula or self._own_slope)
        checks.name(self.name, "an activation's name")
        if not (callable(self.function) and callable(self.derivative)):
            raise InvalidTypeError(f"activation {self.name!r} needs a function and a derivative")
        if not self.built_in and self.name in (*BUILT_IN, "ternary_step"):
            raise InvalidValueError(f"{self.name!r} is built in: give your activation another name")

    @property
    def built_in(self) -> bool:
        return self.formula is not None

    def _own_output(self, net: float) -> float:
        return float(self.function(net))

    def _own_slope(self, net: float, y: float) -> float:
        return float(self.derivative(net))

    def outputs(self, net: Floats) -> Value:
        """f(net), for an array. A user's own function is given one number at a time."""
        return self.function(net) if self.formula else np.vectorize(self.function, "d")(net)

    def slopes(self, net: Floats, y: Floats) -> Value:
        """f'(net), for an array."""
        return self.formula(net, y) if self.formula else np.vectorize(self.derivative, "d")(net)

    def __eq__(self, other: object) -> bool:
        if isinstance(other, Activation) and self.built_in:
            return str(self) == str(other) and other.built_in
        if isinstance(other, Activation):
            parts = attrgetter("name", "function", "derivative")
            return bool(parts(self) == parts(other))
        return self.name == other

    def __hash__(self) -> int:
        return hash(self.name)

    def __str__(self) -> str:
        return self.name if self.dead_zone is None else f"{self.name}({self.dead_zone})"

    def __repr__(self) -> str:
        return f"Activation({self})"


ActivationLike: TypeAlias = Activation | str


def _derivative(function: Any, slope: Any, net: Value) -> Value:
    return slope(net, function(net))


def _built_in(name: str, function: Any, slope: Any, **facts: Any) -> Activation:
    return Activation(name, function, partial(_derivative, function, slope), formula=slope, **facts)


BUILT_IN = {
    each.name: each
    for each in (
        _built_in("sigmoid", sigmoid, sigmoid_slope, bounds=(0, 1)),
        _built_in("bipolar_sigmoid", bipolar_sigmoid, bipolar_sigmoid_slope, bounds=(-1, 1)),
        _built_in("tanh", tanh, tanh_slope, bounds=(-1, 1)),
        _built_in("linear", linear, linear_slope),
        _built_in("relu", relu, relu_slope, bounds=(0, math.inf)),
        _built_in("leaky_relu", leaky_relu, leaky_relu_slope),
        # Alone, a softmax neuron passes its net input on. The engines then share out the outputs.
        _built_in("softmax", linear, softmax_slope, bounds=(0, 1)),
        _built_in("step", step, step_slope, levels=(0, 1)),
        _built_in("bipolar_step", bipolar_step, step_slope, levels=(-1, 1)),
    )
}
SOFTMAX = BUILT_IN["softmax"]


def ternary_step(dead_zone: float) -> Activation:
    """Fausett's three-valued step: 0 for a net input within `dead_zone` of zero, else 1 or -1.

    >>> [ternary_step(0.2).function(net) for net in (-0.3, 0.2, 0.3)]
    [-1.0, 0.0, 1.0]
    """
    dead_zone = checks.number(dead_zone, "dead_zone", low=0)
    function = partial(ternary, dead_zone=dead_zone)
    return _built_in("ternary_step", function, step_slope, levels=(-1, 0, 1), dead_zone=dead_zone)


def find(activation: ActivationLike) -> Activation:
    """The activation that was given, or named."""
    if isinstance(activation, Activation):
        return BUILT_IN.get(activation.name, activation)
    if isinstance(activation, str) and activation in BUILT_IN:
        return BUILT_IN[activation]
    raise InvalidValueError(
        f"there is no activation {activation!r}: use one of {', '.join(BUILT_IN)}, "
        "activations.ternary_step(dead_zone), or your own Activation(name, function, derivative)"
    )
