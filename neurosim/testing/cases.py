"""A case on which the user's function is tried, and what the message engine makes of it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from neurosim.arrays import Floats
from neurosim.engines.updates import ready_for
from neurosim.formulas.learning import learning_of
from neurosim.mistakes.runs import Lesson
from neurosim.model.plan import Snapshot
from neurosim.network import Network, wiring_of
from neurosim.testing.task import Task
from neurosim.training.step import Step, record


@dataclass(frozen=True, eq=False)
class Case:
    """`x` and `target` have a row for each pattern or, with delays, for each step. A sequence's
    target may be one row, for its last step."""

    task: Task
    net: Network
    x: Floats
    target: Floats
    rate: float
    epochs: int = 1

    @cached_property
    def lesson(self) -> Lesson:
        plan, state = self.net.snapshot()
        learning = learning_of(self.task.rule_at(self.rate))
        gaps = np.full((len(self.x) - len(self.target), self.target.shape[1]), np.nan)
        return Lesson(
            start=Snapshot(plan, ready_for(learning, state)),
            inputs=self.x,
            targets=np.vstack([gaps, self.target]),
            learning=learning,
            batches=self._batches(),
            epochs=self.epochs,
            averages=self.task.reduction == "mean",
        )

    def _batches(self) -> list[range]:
        rows = len(self.x)
        if self.task.kind != "training" or self.task.batch is True:
            return [range(rows)]
        size = self.task.batch_size or 1
        return [range(start, min(start + size, rows)) for start in range(0, rows, size)]

    @cached_property
    def steps(self) -> list[Step]:
        """One for each update. The network keeps its weights."""
        lesson = self.lesson
        wiring = wiring_of(self.net)
        steps: list[Step] = []
        before = wiring.snapshot().state
        try:
            for rows in lesson.batches * self.epochs:
                if steps:
                    wiring.set_state(steps[-1].after)
                x = lesson.inputs[rows]
                t = lesson.targets[rows]
                steps.append(record(wiring, x, t, lesson.learning, self.task.reduction))
        finally:
            wiring.set_state(before)
        return steps

    @cached_property
    def expected(self) -> Floats:
        """Each output or, by parameter, each gradient or new weight. NaN where nothing is asked."""
        step = self.steps[-1]
        plan, before = step.before
        if self.task.kind == "forward":
            return np.array([step.output[plan.names[i]] for i in plan.outputs])
        if self.task.kind == "gradients":
            return np.where(before.frozen, np.nan, 0.0 - step.changes)
        own = step.own_plan
        values = step.after.values.copy()
        values[own.biases.parameters[own.inputs]] = np.nan  # an input has no bias
        return values

    @property
    def weights(self) -> int:
        """How many there are."""
        return len(self.lesson.start.plan.connections)
