"""Neurons that do not simply sum, for the matrix engine. No matrix product serves them, so their
terms are an array (patterns, neurons, connections)."""

from typing import cast

import numpy as np

from neurosim.arrays import Floats, ints
from neurosim.formulas.combinations import Combination
from neurosim.formulas.formula import Formula
from neurosim.model.plan import Plan


class Fold:
    """Neurons of one generation, with the same combination and equally many connections."""

    def __init__(self, plan: Plan, combination: Combination, neurons: list[int]) -> None:
        self.combination = combination
        self.join = cast(np.ufunc, combination.join.on_arrays)
        self.neurons = ints(neurons)
        self.places = ints([plan.places_by_age(i) for i in neurons])
        self.senders = plan.connections.senders[self.places]
        self.weights = plan.connections.parameters[self.places]

    def _for_each(self, formula: Formula, values: Floats, signals: Floats) -> Floats:
        """A formula of w and x, for each pattern, neuron and connection."""
        x = signals[:, self.senders]
        return np.broadcast_to(formula.on_arrays(values[self.weights], x), x.shape)

    def joined(self, values: Floats, signals: Floats) -> Floats:
        """The net inputs, but for the biases."""
        terms = self._for_each(self.combination.term, values, signals)
        return np.asarray(self.join.reduce(terms, axis=-1))

    def _shares(self, values: Floats, signals: Floats) -> Floats:
        """d(net)/d(term)."""
        combination = self.combination
        terms = self._for_each(combination.term, values, signals)
        before, after = np.full((2, *terms.shape), combination.neutral)
        before[..., 1:] = self.join.accumulate(terms[..., :-1], axis=-1)
        from_the_end = self.join.accumulate(terms[..., :0:-1], axis=-1)
        after[..., :-1] = from_the_end[..., ::-1]
        return np.asarray(combination.share.on_arrays(before, terms, after))

    def by_signal(self, values: Floats, signals: Floats) -> Floats:
        """d(net)/dx."""
        slopes = self._for_each(self.combination.by_signal, values, signals)
        return self._shares(values, signals) * slopes

    def by_weight(self, values: Floats, signals: Floats) -> Floats:
        """d(net)/dw."""
        slopes = self._for_each(self.combination.by_weight, values, signals)
        return self._shares(values, signals) * slopes


def folds_of(plan: Plan, neurons: range) -> list[Fold]:
    groups: dict[tuple[Combination, int], list[int]] = {}
    for i in neurons:
        if i in plan.folded:
            groups.setdefault((plan.combinations[i], int(plan.fan_in[i])), []).append(i)
    return [Fold(plan, combination, group) for (combination, _), group in groups.items()]
