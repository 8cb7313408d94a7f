"""Compiles how each kind of neuron fires, and lists that for the kernels."""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from neurosim.arrays import ints
from neurosim.engines.compiled.code import Int
from neurosim.engines.compiled.compiler import Compiled, compiled
from neurosim.engines.compiled.formulas import Mapped, effort, map_over_neurons
from neurosim.engines.compiled.panels import Call, Calls
from neurosim.engines.compiled.vectors import Array, Vector
from neurosim.formulas.activation import Activation
from neurosim.formulas.expression import Constant
from neurosim.formulas.formula import Formula


class Firing(NamedTuple):
    """A formula of the net input and the target, and the planes that its results go to."""

    formula: Formula
    into: tuple[str, ...]


def for_answering(activation: Activation) -> Firing:
    return Firing(activation.value, into=("y",))


@lru_cache(maxsize=256)
def for_learning(activation: Activation, own_delta: Formula | None) -> Firing:
    """An output finds its own delta as soon as it has fired. Nothing has yet arrived."""
    y = activation.value.expression()
    slope = activation.own_slope.expression(y=y)
    delta = Constant(0) if own_delta is None else own_delta.expression(y=y, slope=slope)
    results = {"y": y, "slope": slope, "arriving": Constant(0), "delta": delta}
    return Firing(Formula.of(["net", "t"], *results.values()), into=tuple(results))


class CallTable:
    """It keeps the machine code alive for as long as the kernels may call it."""

    def __init__(self, lanes: int, firings: Sequence[Firing]) -> None:
        # Of the arguments of `map_over_neurons`, whose kinds are all that matters.
        examples = Array(""), Int(""), Int(""), Array(""), Array(""), Vector(lanes, "")
        self.code: list[Compiled] = []
        calls: list[Call[int]] = []
        settings: list[float] = []
        for formula, into in firings:
            code = compiled(map_over_neurons, Mapped(formula.shape, into, lanes), examples)
            self.code.append(code)
            calls.append(Call(code.address, settings=len(settings)))
            settings += formula.settings
        self.calls: Calls[np.ndarray] = Calls(ints(calls), np.array(settings))
        self.effort = max(effort(formula.shape, {"net", "t"}) for formula, _ in firings)
