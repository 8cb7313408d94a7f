"""How a neuron combines its messages: net = bias + the join of a term for each connection.

To add a way, add a definition here. Each engine, picture and solution works from it.
"""

import math
from collections.abc import Sequence
from functools import reduce
from itertools import accumulate

import numpy as np

from neurosim import checks
from neurosim.formulas import operations as op
from neurosim.formulas import tracing
from neurosim.formulas.activation import Function
from neurosim.formulas.derivative import derivative
from neurosim.formulas.formula import Formula
from neurosim.formulas.operations import Operation

COMBINATIONS: dict[str, "Combination"] = {}


class Combination:
    """A way to make a net input from signals and weights.

    Args:
        term: What a connection delivers, from its weight w and its sender's signal x.
        join: Puts two terms together. They are taken in their connections' order of creation.
        neutral: The join of no terms.
        share: d(net)/d(term), from the term and the joins of those `before` and `after` it.
        written: The term, as a picture labels it.
    """

    def __init__(
        self,
        name: str,
        *,
        term: Function,
        join: Operation,
        neutral: float,
        share: Function,
        written: str = "{x}{w}",
    ) -> None:
        self.name = name
        self.join = join
        self.neutral = float(neutral)
        self.written = written
        self.term = tracing.named(term, ("w", "x"), name)
        self.share = tracing.named(share, ("before", "term", "after"), name)
        self.by_weight = Formula.of(("w", "x"), derivative(self.term, "w"))
        self.by_signal = Formula.of(("w", "x"), derivative(self.term, "x"))
        COMBINATIONS[name] = self

    def joined(self, terms: Sequence[float]) -> float:
        """With no terms, the net input is just the bias."""
        if len(terms) == 0:
            return 0.0
        return float(reduce(self.join.on_floats, terms))

    def shares(self, terms: Sequence[float]) -> list[float]:
        """d(net)/d(term), for each."""
        join = self.join.on_floats
        before = accumulate(terms[:-1], join, initial=self.neutral)
        from_the_end = list(accumulate(reversed(terms[1:]), join, initial=self.neutral))
        return list(map(self.share.on_floats, before, terms, reversed(from_the_end)))

    def __reduce__(self) -> tuple[object, ...]:
        return find, (self.name,)

    def __repr__(self) -> str:
        return self.name


SUM = Combination("sum", term=lambda w, x: w * x, join=op.ADD, neutral=0, share=lambda: 1)

# Nothing is divided, so a gate may be exactly 0.
Combination(
    "product",
    term=lambda w, x: w * x,
    join=op.MULTIPLY,
    neutral=1,
    share=lambda before, after: before * after,
)

# The first of equals takes the delta.
Combination(
    "max",
    term=lambda w, x: w * x,
    join=op.MAXIMUM,
    neutral=-math.inf,
    share=lambda before, term, after: np.where((term > before) & (term >= after), 1, 0),
)

DISTANCE = Combination(
    "distance",
    term=lambda w, x: (x - w) ** 2,
    join=op.ADD,
    neutral=0,
    share=lambda: 1,
    written="({x} − {w})²",
)


def find(name: object, what: str = "combine") -> Combination:
    return COMBINATIONS[str(checks.choice(name, what, tuple(COMBINATIONS)))]
