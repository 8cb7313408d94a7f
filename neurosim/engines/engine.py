"""What every engine offers. An engine only propagates: its input is already checked."""

from abc import ABC, abstractmethod
from typing import NamedTuple

import numpy as np

from neurosim.arrays import Floats, Ints
from neurosim.engines.updates import update
from neurosim.formulas.learning import Learning
from neurosim.model.plan import Plan
from neurosim.model.storage import State


class Lesson(NamedTuple):
    """The patterns to learn, as signals, and how to learn them."""

    inputs: Floats
    targets: Floats  # zeros, for a rule that takes none
    learning: Learning
    batch: int
    mean: bool  # average a batch's corrections, rather than sum them


class Engine(ABC):
    """Made once for each plan. It is given a state, and never touches the network itself, so any
    number of threads may use it at once."""

    def __init__(self, plan: Plan) -> None:
        self.plan = plan

    @abstractmethod
    def predict(self, state: State, inputs: Floats) -> Floats:
        """Outputs (rows, outputs) for inputs (rows, inputs)."""

    @abstractmethod
    def corrections(
        self, state: State, inputs: Floats, targets: Floats, learning: Learning
    ) -> tuple[Floats, float]:
        """Each parameter's correction, and the error E, both summed over the rows."""

    def stretch(self, lesson: Lesson) -> int:
        """How many patterns to learn in one call, between looks at the progress."""
        return 64 * lesson.batch

    def learn(
        self, state: State, lesson: Lesson, order: Ints, epochs: int, goal: float
    ) -> tuple[State, Floats]:
        """Present the rows `order[n]` in epoch n, or `order[0]` in all, until an epoch's E is
        below the goal. Returns the new state, and each epoch's E."""
        inputs, targets, learning, batch, mean = lesson
        errors = []
        with np.errstate(all="ignore"):  # training reports an overflow itself
            for epoch in range(epochs):
                if epoch < len(order):
                    x, t = inputs.take(order[epoch], axis=0), targets.take(order[epoch], axis=0)
                total = 0.0
                for start in range(0, len(x), batch):
                    rows = slice(start, start + batch)
                    g, error = self.corrections(state, x[rows], t[rows], learning)
                    if mean and batch > 1:
                        g *= 1 / min(batch, len(x) - start)
                    state, _ = update(self.plan, state, g, learning)
                    total += error
                errors.append(total)
                if total < goal:
                    break
        return state, np.array(errors)
