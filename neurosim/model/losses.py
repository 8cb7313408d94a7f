"""How an output neuron turns its target t and its output y into a delta."""

from typing import NamedTuple

from neurosim.model import checks
from neurosim.model.maths import Value, where

SQUARED, ERROR, TARGET = FORMS = range(3)

# Cross-entropy cancels the slope of a sigmoid or softmax, which leaves the plain error.
LOSSES = {"squared": SQUARED, "cross_entropy": ERROR}


class Teaching(NamedTuple):
    """How deltas are found: their form at the outputs, and whether they are sent back."""

    form: int
    backpropagate: bool


def teaching_for(loss: str) -> Teaching:
    """Backpropagation of the named loss L, so that every delta is -dL/dnet."""
    return Teaching(LOSSES[checks.choice(loss, "loss", LOSSES)], True)


def output_delta(form: int, t: Value, y: Value, slope: Value, coupling: Value) -> Value:
    """An output's own delta. `coupling` is the sum of (t - y) y under softmax, and else 0."""
    if form == SQUARED:
        return (t - y - coupling) * slope
    if form == ERROR:
        return t - y
    return where(y == t, 0.0, t)
