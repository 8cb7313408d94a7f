"""What every engine offers. An engine only propagates: its input is already checked."""

from abc import ABC, abstractmethod
from typing import NamedTuple

import numpy as np

from neurosim.arrays import Floats, Ints
from neurosim.engines.updates import clipped, update
from neurosim.formulas.learning import Learning
from neurosim.model.plan import Plan
from neurosim.model.storage import State

BATCHES_IN_A_STRETCH = 64


class Lesson(NamedTuple):
    """The patterns to learn, as signals, and how to learn them."""

    inputs: Floats
    targets: Floats  # zeros, for a rule that takes none
    learning: Learning
    batch: int
    mean: bool  # average a batch's corrections, rather than sum them
    clip: float | None = None  # the greatest length of a batch's corrections
    starts: Ints | None = None  # for sequences: the row at which each starts, and then the end
    truncate: int | None = None  # the steps from one update to the next
    last_only: bool = False  # each sequence has a target for its last step alone

    @property
    def patterns(self) -> int:
        return len(self.inputs) if self.starts is None else len(self.starts) - 1


class Engine(ABC):
    """Made once for each plan. It is given a state, and never touches the network itself, so any
    number of threads may use it at once."""

    def __init__(self, plan: Plan) -> None:
        self.plan = plan

    @abstractmethod
    def predict(self, state: State, inputs: Floats, starts: Ints | None = None) -> Floats:
        """Outputs (rows, outputs) for inputs (rows, inputs). With delays, the rows are steps, and
        `starts` says where each sequence starts."""

    @abstractmethod
    def corrections(
        self, state: State, inputs: Floats, targets: Floats, learning: Learning
    ) -> tuple[Floats, float]:
        """Each parameter's correction, and the error E, both summed over the rows. With delays,
        those are one sequence."""

    def stretch(self, lesson: Lesson) -> int:
        """How many patterns to learn in one call, between looks at the progress."""
        return BATCHES_IN_A_STRETCH * lesson.batch

    def learn(
        self, state: State, lesson: Lesson, order: Ints, epochs: int, goal: float
    ) -> tuple[State, Floats]:
        """Present the patterns `order[n]` in epoch n, or `order[0]` in all, until an epoch's E is
        below the goal. Returns the new state, and each epoch's E."""
        errors = []
        with np.errstate(all="ignore"):  # training reports an overflow itself
            for epoch in range(epochs):
                patterns = order[epoch] if len(order) > 1 else order[0]
                total = 0.0
                for start in range(0, len(patterns), lesson.batch):
                    batch = patterns[start : start + lesson.batch]
                    state, error = self.learn_batch(state, lesson, batch)
                    total += error
                errors.append(total)
                if total < goal:
                    break
        return state, np.array(errors)

    def learn_batch(self, state: State, lesson: Lesson, batch: Ints) -> tuple[State, float]:
        """One update, from the patterns with these numbers. Returns the new state, and their E."""
        inputs = lesson.inputs.take(batch, axis=0)
        targets = lesson.targets.take(batch, axis=0)
        g, error = self.corrections(state, inputs, targets, lesson.learning)
        if lesson.mean and len(batch) > 1:
            g *= 1 / len(batch)
        state, _ = update(self.plan, state, clipped(g, state, lesson.clip), lesson.learning)
        return state, error
