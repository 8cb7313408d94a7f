"""Compiles how each kind of neuron fires and finds its delta, and lists that for the kernels."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from neurosim.arrays import ints
from neurosim.engines.compiled.code import Int
from neurosim.engines.compiled.compiler import Compiled, compiled
from neurosim.engines.compiled.formulas import Mapped, effort, map_over_neurons
from neurosim.engines.compiled.layout import PLANES
from neurosim.engines.compiled.panels import Call, Calls
from neurosim.engines.compiled.vectors import Array
from neurosim.formulas.activation import Activation
from neurosim.formulas.expression import Symbol
from neurosim.formulas.formula import Formula

EXAMPLES = Array(""), Int(""), Int(""), Array(""), Array("")

# A formula, and the planes that its results go to.
Use = tuple[Formula, tuple[str, ...]]


def answering(activation: Activation) -> Use:
    return activation.value, ("y",)


@lru_cache(maxsize=256)
def firing(activation: Activation) -> Use:
    """The output and the slope, and no deltas have arrived yet."""
    y = activation.value.expression()
    return Formula.of(["net"], y, activation.own_slope.expression(y=y), 0), ("y", "slope", "delta")


@lru_cache(maxsize=256)
def finding_delta(own_delta: Formula) -> Use:
    """The output's own delta, with that from what has arrived, if it feeds other neurons."""
    whole = own_delta.expression() + Symbol("delta") * Symbol("slope")
    return Formula.of(PLANES, whole), ("delta",)


class CallTable:
    """It keeps the machine code alive for as long as the kernels may call it."""

    def __init__(self, lanes: int, fire: Sequence[Use], find_delta: Sequence[Use | None]) -> None:
        self.lanes = lanes
        self.code: list[Compiled] = []
        self.settings: list[float] = []
        tables = [ints([self._call(use) for use in uses]) for uses in (fire, find_delta)]
        self.calls: Calls[np.ndarray] = Calls(tables[0], tables[1], np.array(self.settings))
        uses = filter(None, (*fire, *find_delta))
        self.effort = max(effort(formula.shape, set(PLANES)) for formula, _ in uses)

    def _call(self, use: Use | None) -> Call[int]:
        if use is None:
            return Call(0, 0)
        formula, into = use
        code = compiled(map_over_neurons, Mapped(formula.shape, into, self.lanes), EXAMPLES)
        call = Call(code.address, len(self.settings))
        self.code.append(code)
        self.settings += formula.settings
        return call
