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
        task, (plan, state), rows = self.task, self.net.snapshot(), len(self.x)
        learning = learning_of(task.rule_at(self.rate))
        size = rows if task.kind != "training" or task.batch is True else int(task.batch) or 1
        batches = [range(start, min(start + size, rows)) for start in range(0, rows, size)]
        gaps = np.full((rows - len(self.target), self.target.shape[1]), np.nan)
        start, targets = Snapshot(plan, ready_for(learning, state)), np.vstack([gaps, self.target])
        return Lesson(
            start, self.x, targets, learning, batches, self.epochs, task.reduction == "mean"
        )

    @cached_property
    def steps(self) -> list[Step]:
        """One for each update. The network keeps its weights."""
        lesson, wiring, steps = self.lesson, wiring_of(self.net), list[Step]()
        before = wiring.snapshot().state
        try:
            for rows in lesson.batches * self.epochs:
                if steps:
                    wiring.set_state(steps[-1].after)
                x, t = lesson.inputs[rows], lesson.targets[rows]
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
        values, own = step.after.values.copy(), step.own_plan
        values[own.biases.parameters[own.inputs]] = np.nan
        return values

    @property
    def weights(self) -> int:
        return len(self.lesson.start.plan.connections)
