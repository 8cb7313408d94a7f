"""Losses: what backpropagation makes smaller. To add one, add a definition here."""

import math
from collections.abc import Sequence
from functools import cached_property
from typing import TypeAlias

import numpy as np

from neurosim import checks
from neurosim.errors import InvalidValueError
from neurosim.formulas import tracing
from neurosim.formulas.activation import Activation, Function
from neurosim.formulas.activations import SIGMOID, SOFTMAX, ActivationLike, find
from neurosim.formulas.derivative import derivative
from neurosim.formulas.expression import Constant, Expression, Symbol, Value
from neurosim.formulas.formula import Formula

ARGUMENTS = ("t", "y", "outputs")
SATURATED = 1e-6  # an output this near 0 or 1 has lost the digits that its logarithm needs


class Loss:
    """A loss, written in plain NumPy for one output. L is its sum over the outputs.

    >>> quartic = Loss("quartic", lambda t, y: (t - y) ** 4)
    >>> quartic.function(3, 1)
    16.0

    Args:
        name: What solutions and files call it.
        function: Of any of `t`, `y` and `outputs` (how many there are), by name.
        joint: The function for outputs that depend on each other, if it is another.
        bounds: What the outputs' activation must keep y within.
        cancels: Activations whose slope it cancels, which leaves a delta of t - y.
    """

    name: str
    """What solutions and files call it."""
    value: Formula
    """One output's share of L, from t, y and the number of outputs."""
    joint: Formula
    """The same, for outputs that depend on each other."""
    bounds: tuple[float, float]
    """What the outputs' activation must keep y within."""
    cancels: tuple[Activation, ...]
    """The activations under which an output's delta is just t - y."""

    def __init__(
        self,
        name: str,
        function: Function,
        *,
        joint: Function | None = None,
        bounds: tuple[float, float] = (-math.inf, math.inf),
        cancels: Sequence[ActivationLike] = (),
    ) -> None:
        self.name = checks.name(name, "a loss's name")
        self.value = self.joint = _formula(function, f"loss {name!r}")
        if joint is not None:
            self.joint = _formula(joint, f"the joint form of loss {name!r}")
        self.bounds = checks.bounds(bounds, f"the bounds of loss {name!r}")
        self.cancels = tuple(find(each) for each in cancels)

    @property
    def built_in(self) -> bool:
        """Whether its name is enough to find it."""
        return LOSSES.get(self.name) == self

    def function(self, t: float, y: float, outputs: int = 1) -> float:
        """One output's share of L."""
        share: float = self.value(t, y, outputs)
        return share

    def slope(self, t: float, y: float, outputs: int = 1) -> float:
        """dL/dy, for an output that does not depend on the others."""
        error = Formula.of(ARGUMENTS, self._errors[self.value])
        return -float(error(t, y, outputs))

    def formula_at(self, activation: Activation, y: Sequence[float]) -> Formula:
        """The formula that gives the loss at these outputs. Where they are saturated,
        cross-entropy is worked out from the net input."""
        is_saturated = min(y) < SATURATED or max(y) > 1 - SATURATED
        if is_saturated and self == "cross_entropy" and activation in FROM_NET:
            return FROM_NET[activation]
        return self.formula_for(activation)

    def formula_for(self, activation: Activation) -> Formula:
        """The formula for outputs with this activation."""
        return self.joint if activation.is_joint else self.value

    def delta(self, activation: Activation) -> Expression:
        """An output's own delta, -dL/dnet, in terms of t, y, net, its slope and `outputs`."""
        if activation in self.cancels:
            return Symbol("t") - Symbol("y")
        return self.derived_delta(activation)

    def derived_delta(self, activation: Activation) -> Expression:
        """The same by the chain rule, with nothing cancelled."""
        error = self._errors[self.formula_for(activation)]
        if activation.is_joint:
            return activation.slope.expression(error=error)
        return error * Symbol("slope")

    @cached_property
    def _errors(self) -> dict[Formula, Expression]:
        """-dL/dy."""
        forms = self.value, self.joint
        return {formula: derivative(formula, "y", times_this=-1) for formula in forms}

    def __getstate__(self) -> dict[str, object]:
        return {key: value for key, value in vars(self).items() if key != "_errors"}

    def __eq__(self, other: object) -> bool:
        if isinstance(other, Loss):
            return self is other or self.__getstate__() == other.__getstate__()
        return self.name == other and self.built_in

    def __hash__(self) -> int:
        return hash(self.name)

    def __str__(self) -> str:
        return self.name

    def __repr__(self) -> str:
        return f"Loss({self.name})"


def _formula(function: Function, what: str) -> Formula:
    formula = tracing.named(function, ARGUMENTS, what)
    if formula.is_joint:
        raise InvalidValueError(
            f"{what} sums or averages over the outputs: write the loss of one output, since L is "
            "already their sum, and for a mean divide by the argument `outputs`"
        )
    slope = derivative(formula, "y")
    if isinstance(slope, Constant) and slope.value == 0:
        raise InvalidValueError(
            f"{what} does not depend on y, or only by jumps, so nothing could be learnt from it"
        )
    return formula


LossLike: TypeAlias = Loss | str

LOSSES = {
    loss.name: loss
    for loss in (
        Loss("squared", lambda t, y: (t - y) ** 2 / 2),
        Loss("sum_squared", lambda t, y: (t - y) ** 2),
        Loss("mean_squared", lambda t, y, outputs: (t - y) ** 2 / outputs),
        Loss("absolute", lambda t, y: abs(t - y)),
        Loss(
            "cross_entropy",
            lambda t, y: -(t * np.log(y) + (1 - t) * np.log(1 - y)),
            joint=lambda t, y: -(t * np.log(y)),
            bounds=(0, 1),
            cancels=(SIGMOID, SOFTMAX),
        ),
    )
}


def _binary_from_net(t: Value, net: Value) -> Value:
    """-(t ln y + (1 - t) ln(1 - y)), where y is the sigmoid of net."""
    return np.where(net > 0, 1 - t, -t) * net + np.log1p(np.exp(-abs(net)))


def _softmax_from_net(t: Value, net: Value) -> Value:
    """-t ln y, where y is the softmax of net."""
    top = np.max(net)
    return t * (np.log(np.sum(np.exp(net - top))) + (top - net))


FROM_NET = {
    SIGMOID: tracing.named(_binary_from_net, ("t", "net"), "cross-entropy"),
    SOFTMAX: tracing.named(_softmax_from_net, ("t", "net"), "cross-entropy"),
}


def find_loss(loss: LossLike) -> Loss:
    """The loss that was given, or named."""
    if isinstance(loss, Loss):
        return loss
    if isinstance(loss, str) and loss in LOSSES:
        return LOSSES[loss]
    raise InvalidValueError(
        f"loss must be one of {', '.join(map(repr, LOSSES))}, or your own "
        f"Loss(name, function), not {loss!r}"
    )
