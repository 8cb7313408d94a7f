"""What an activation is. The built-in ones are in `activations.py`."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from functools import cached_property

import numpy as np

from neurosim import checks
from neurosim.errors import InvalidValueError, TooLargeError
from neurosim.formulas import tracing
from neurosim.formulas.derivative import derivative as derive
from neurosim.formulas.expression import Applied, Expression, Symbol, Value
from neurosim.formulas.formula import Formula
from neurosim.formulas.operations import Opaque

Function = Callable[..., Value]

# A file of format version 1 means the built-in by each of these names.
RESERVED = (
    "sigmoid",
    "bipolar_sigmoid",
    "tanh",
    "linear",
    "relu",
    "leaky_relu",
    "softmax",
    "step",
    "bipolar_step",
    "ternary_step",
)


class Activation:
    """A neuron's activation function, written in plain NumPy. Its derivative is derived.

    >>> import numpy as np
    >>> swish = Activation("swish", lambda net: net / (1 + np.exp(-net)))
    >>> swish.function(0.0), swish.derivative(0.0)
    (0.0, 0.5)

    A function with `np.sum` or `np.max` in it is *joint*, as softmax is: those run across all
    the outputs, which then fire together.

    Args:
        name: What pictures, solutions and files call it.
        function: y = f(net), as a solution should print it.
        derivative: f'(net), if it should not be derived. A function that cannot be run on
            symbols, such as `math.sin`, needs this, and runs on the light engines only.
        slope: f'(net) as the textbooks print it, in terms of any of `net` and `y`. For a joint
            function, an output's delta, in terms of those and `error`, which is -dL/dy.
        stable: The same function in a form that cannot overflow, for the engines to use.
        bounds: The least and the greatest output. Targets must lie within them.
        levels: The only outputs, if it is a step function.
        rectifier: Whether it is of the ReLU's kind, after which outputs are linear by default.
    """

    name: str
    """What pictures, solutions and files call it."""
    bounds: tuple[float, float]
    """The least and the greatest output."""
    levels: tuple[float, ...]
    """The only outputs of a step function. Any other has none."""
    rectifier: bool
    """Whether it is of the ReLU's kind."""
    printed: Formula
    """f(net), as solutions show it."""
    value: Formula
    """f(net), as the engines work it out: the stable form, if it has one."""
    declared_slope: Formula | None
    """The slope or the derivative that was given, if one was."""
    built_in = False
    """Whether its name is enough to find it."""

    def __init__(
        self,
        name: str,
        function: Function,
        derivative: Function | None = None,
        *,
        slope: Function | None = None,
        stable: Function | None = None,
        bounds: tuple[float, float] = (-math.inf, math.inf),
        levels: Sequence[float] = (),
        rectifier: bool = False,
    ) -> None:
        self.name = checks.name(name, "an activation's name")
        if name in RESERVED and not self.built_in:
            raise InvalidValueError(f"{name!r} is built in: give your activation another name")
        if derivative is not None and slope is not None:
            raise InvalidValueError(f"give activation {name!r} a derivative or a slope, not both")
        what = f"activation {name!r}"
        self.bounds = checks.bounds(bounds, f"the bounds of {what}")
        self.levels = tuple(checks.number(level, f"a level of {what}") for level in levels)
        self.rectifier = checks.flag(rectifier, "rectifier")

        declared = derivative is not None or slope is not None
        self.printed = _formula(function, what, may_be_opaque=declared)
        self.value = self.printed
        if stable is not None:
            self.value = tracing.of_net(stable, f"the stable form of {what}")
            if not self.built_in and not _alike(self.value, self.printed):
                raise InvalidValueError(f"the stable form of {what} is not the same function")
        self.declared_slope = None
        if slope is not None:
            self.declared_slope = tracing.named(
                slope, slope_arguments(self.value), f"the slope of {what}"
            )
        elif derivative is not None:
            of_net = _formula(derivative, f"the derivative of {what}", may_be_opaque=True)
            self.declared_slope = Formula.of(slope_arguments(self.value), of_net.expression())
        self._check_that_all_forms_are_joint_or_none(what)

    def _check_that_all_forms_are_joint_or_none(self, what: str) -> None:
        if self.is_joint:
            if self.declared_slope and "error" not in self.declared_slope.uses:
                raise InvalidValueError(
                    f"the outputs of {what} depend on each other, so it has no one derivative: "
                    "leave that out, and it is derived"
                )
        elif self.printed.is_joint or self.slope.is_joint:
            raise InvalidValueError(f"some forms of {what} use np.sum or np.max, and some do not")

    @property
    def is_joint(self) -> bool:
        """Whether the outputs that have it depend on each other."""
        return self.value.is_joint

    @property
    def is_opaque(self) -> bool:
        """Whether it is Python code that could not be run on symbols."""
        return self.printed.is_opaque or self.slope.is_opaque

    @property
    def is_flat(self) -> bool:
        """Whether its slope is 0 everywhere."""
        return not self.slope.uses and self.slope.shape.constants == (0,)

    @cached_property
    def is_piecewise_linear(self) -> bool:
        """Whether its slope is constant between kinks, as a ReLU's is."""
        if self.is_opaque or self.is_joint:
            return False
        slope = Formula.of(["net"], derive(self.printed, "net"))
        curvature = Formula.of(["net"], derive(slope, "net"))
        return not curvature.uses

    @cached_property
    def slope(self) -> Formula:
        """f'(net), from net and y. For a joint activation it is the delta, and takes the error."""
        return self.declared_slope or self.derived_slope

    @cached_property
    def derived_slope(self) -> Formula:
        """The slope by the chain rule, whether or not one was given."""
        factor = Symbol("error") if self.is_joint else 1
        slope = derive(self.printed, "net", times_this=factor, result="y")
        return Formula.of(slope_arguments(self.value), slope)

    @cached_property
    def own_slope(self) -> Formula:
        """What a neuron can work out alone. Under a joint activation that is nothing, so 1."""
        return Formula.of(["net", "y"], 1) if self.is_joint else self.slope

    def function(self, net: Value) -> Value:
        """f(net), for a number or an array, or within another formula."""
        if isinstance(net, Expression):
            return self.value.expression(net=net)
        return self.value(net)

    def derivative(self, net: Value) -> Value:
        """f'(net), for a number or an array, or within another formula."""
        if self.is_joint:
            raise InvalidValueError(f"the outputs of {self} have no derivative each on its own")
        if isinstance(net, Expression):
            return self.slope.expression(net=net, y=self.function(net))
        return self.slope(net, self.function(net))

    @property
    def dead_zone(self) -> float | None:
        """How far from 0 a three-valued step still gives 0."""
        return None

    def __eq__(self, other: object) -> bool:
        if isinstance(other, Activation):
            return self is other or self._facts == other._facts
        return other in (self.name, str(self))

    @property
    def _facts(self) -> tuple[object, ...]:
        formulas = self.printed, self.value, self.declared_slope
        return str(self), self.built_in, formulas, self.bounds, self.levels, self.rectifier

    def __hash__(self) -> int:
        return hash(self.name)

    def __str__(self) -> str:
        return self.name

    def __repr__(self) -> str:
        return f"Activation({self})"


def slope_arguments(function: Formula) -> tuple[str, ...]:
    """What the slope of an activation with this function may be written in terms of."""
    return ("net", "y", "error") if function.is_joint else ("net", "y")


def _alike(one: Formula, other: Formula) -> bool:
    """Whether they agree at a few net inputs on each side of 0."""
    nets = np.array([-1.7, -0.3, 0.6, 2.1])
    return np.allclose(one(nets), other(nets), rtol=1e-6, atol=1e-9, equal_nan=True)


def _formula(function: Function, what: str, may_be_opaque: bool) -> Formula:
    try:
        return tracing.of_net(function, what)
    except (tracing.CannotTraceError, TooLargeError) as error:
        if may_be_opaque:
            return Formula.of(["net"], Applied(Opaque(function), Symbol("net")))
        hint = "Or give its derivative too, and it runs as Python, on the light engines"
        raise type(error)(f"{error}. {hint}") from error.__cause__
