"""A learning rule, in the form that the kernels are written for."""

from functools import lru_cache
from typing import Generic, NamedTuple

import numpy as np

from neurosim.arrays import Floats
from neurosim.engines.compiled.formulas import effort, regrouped
from neurosim.engines.compiled.tables import A, Style
from neurosim.formulas import operations as op
from neurosim.formulas.expression import Symbol
from neurosim.formulas.formula import Formula
from neurosim.formulas.learning import USUAL_CORRECTION, Learning
from neurosim.formulas.rule_tracing import CHANGE, CORRECTION
from neurosim.formulas.shape import Shape


class Choices(NamedTuple):
    """All that a learning kernel's code depends on. The settings are not among them."""

    style: Style
    correction: Shape
    change: Shape  # from g
    both: Shape  # the change for a single pattern, with the correction written into it
    memories: int
    backpropagates: bool
    keeps_zeros: bool  # padding stays 0 without being masked
    rests: bool  # where the deltas are 0, nothing changes

    @property
    def lanes(self) -> int:
        return self.style.lanes


class Settings(NamedTuple, Generic[A]):
    correction: A
    change: A
    both: A


class Prepared(NamedTuple):
    choices: Choices
    settings: Settings[Floats]
    correcting: int  # the effort for each weight and pattern
    changing: int  # and for each weight and update


def prepare(learning: Learning, style: Style) -> Prepared:
    return _prepare(learning.correction, learning.change, learning.backpropagates, style)


@lru_cache(maxsize=64)
def _prepare(correction: Formula, change: Formula, backpropagates: bool, style: Style) -> Prepared:
    names = change.shape.arguments[len(CHANGE) :]
    memories = {name: Symbol(f"memory{n}") for n, name in enumerate(names)}
    numbered = [symbol.name for symbol in memories.values()]
    by_weight = ["x", "w", "g", *numbered]
    depths = {"n": 0, "is_bias": 0}  # once for an update,
    depths |= {"y": 1, "t": 1, "delta": 1}  # for each neuron,
    depths |= dict.fromkeys(by_weight, 2)  # and for each of its weights

    from_g = Formula.of([*CHANGE, *numbered], *change.expressions(**memories))
    composed = from_g.expressions(g=correction.expression())
    both = Formula.of([*CORRECTION, "n", *numbered], *composed)
    fast_correction = regrouped(correction, depths)
    fast_change = regrouped(from_g, depths)
    fast_both = regrouped(both, depths)

    is_usual = correction == USUAL_CORRECTION
    choices = Choices(
        style=style,
        correction=fast_correction.shape,
        change=fast_change.shape,
        both=fast_both.shape,
        memories=len(names),
        backpropagates=backpropagates,
        keeps_zeros=is_usual and _keeps_zeros(change),
        rests=is_usual and not names and _is_a_multiple_of_g(change),
    )
    return Prepared(
        choices,
        Settings(
            correction=np.array(fast_correction.settings),
            change=np.array(fast_change.settings),
            both=np.array(fast_both.settings),
        ),
        correcting=effort(choices.correction, set(by_weight)),
        changing=effort(choices.change, set(by_weight)),
    )


def _keeps_zeros(change: Formula) -> bool:
    """Whether nothing changes where g, w and the memories are 0. It is tried at the first update
    and at a later one, for a weight and for a bias."""
    n = np.array([1.0, 1.0, 1000.0, 1000.0])
    is_bias = np.array([0.0, 1.0, 0.0, 1.0])
    zeros = np.zeros(len(n))
    memories = [zeros] * (len(change.shape.arguments) - len(CHANGE))
    with np.errstate(all="ignore"):
        results = change.on_arrays(zeros, zeros, n, is_bias, *memories)
    if not memories:
        results = [results]
    return not any(np.any(each) for each in results)


def _is_a_multiple_of_g(change: Formula) -> bool:
    result = change.expression()
    factors = result.operands if result.operation is op.MULTIPLY else [result]
    return any(isinstance(each, Symbol) and each.name == "g" for each in factors)
