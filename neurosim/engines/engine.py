"""What every engine offers. An engine only propagates: its input is already checked."""

from abc import ABC, abstractmethod
from typing import NamedTuple

import numpy as np

from neurosim.model.losses import Teaching
from neurosim.model.maths import Floats, Ints
from neurosim.model.rules import Rule
from neurosim.model.wiring import Wiring


class Lesson(NamedTuple):
    """The patterns to learn, as signals, and how to learn them."""

    inputs: Floats
    targets: Floats
    rule: Rule
    batch: int
    mean: bool  # average a batch's corrections, rather than sum them


class Engine(ABC):
    """Made once for each structure. It may keep indices, but never a weight's value."""

    def __init__(self, wiring: Wiring) -> None:
        self.plan, self.storage = wiring.plan, wiring.storage

    @abstractmethod
    def predict(self, inputs: Floats) -> Floats:
        """Outputs (rows, outputs) for inputs (rows, inputs)."""

    @abstractmethod
    def corrections(
        self, inputs: Floats, targets: Floats, teaching: Teaching
    ) -> tuple[Floats, float]:
        """delta * x for every slot, and the error E, both summed over the rows."""

    def learn(self, lesson: Lesson, order: Ints, epochs: int) -> Floats:
        """Present the rows `order[n]` in epoch n, or `order[0]` in all. Returns each epoch's E."""
        inputs, targets, rule, batch, mean = lesson
        teaching, errors = rule.teaching, np.zeros(epochs)
        for epoch in range(epochs):
            if epoch < len(order):
                x, t = inputs.take(order[epoch], axis=0), targets.take(order[epoch], axis=0)
            total = 0.0
            for start in range(0, len(x), batch):
                rows = slice(start, start + batch)
                g, error = self.corrections(x[rows], t[rows], teaching)
                if mean and batch > 1:
                    g *= 1 / min(batch, len(x) - start)
                self.storage.update(g, rule, self.plan.size)
                total += error
            errors[epoch] = total
        return errors
