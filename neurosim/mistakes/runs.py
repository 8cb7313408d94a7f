"""A run of training done again with mistakes planted in it. One step is a run of one update.

The points are as in `replay.py`, but a hook is given (run, the right value), and the values
are arrays by parameter. They are "batches" and "epochs", once; and for each update "rule",
"divisor", "g", "n", "memory", "change" and "kept", which is the memory afterwards.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple, TypeVar

import numpy as np

from neurosim.arrays import Floats
from neurosim.formulas.learning import Learning, learning_of
from neurosim.formulas.rule import Rule
from neurosim.mistakes.replay import Exercise, Planted, Replay
from neurosim.model.plan import Plan, Snapshot
from neurosim.model.unrolling import carried, unrolled
from neurosim.training.step import Step

T = TypeVar("T")
Memory = dict[str, Floats]

_unrolled = lru_cache(maxsize=256)(unrolled)


class Lesson(NamedTuple):
    """What a run is asked to do. A row of the targets that is NaN has none."""

    start: Snapshot
    inputs: Floats
    targets: Floats
    learning: Learning
    batches: list[range]  # the rows of each update in an epoch
    epochs: int
    averages: bool

    @classmethod
    def of(cls, step: Step) -> Lesson:
        """One update, on the step's own patterns."""
        plan = step.before.plan
        x = [step.output[plan.names[i]] for i in plan.inputs if plan.steps[i] != 0]
        t = [step.target.get(plan.names[i], np.nan) for i in plan.outputs]
        targets = np.reshape(t, (-1, len(step.own_plan.outputs)))
        rows = len(targets)
        return cls(
            start=Snapshot(step.own_plan, step.before.state),
            inputs=np.reshape(x, (rows, -1)),
            targets=targets,
            learning=step.learning,
            batches=[range(rows)],
            epochs=1,
            averages=step.divisor > 1,
        )

    @property
    def batch_size(self) -> int:
        """The last batch may be shorter."""
        return len(self.batches[0])

    def plan_for(self, rows: int) -> Plan:
        own = self.start.plan
        if own.is_recurrent:
            return _unrolled(own, rows)
        return _unrolled(own, rows, "pattern") if rows > 1 else own

    def exercise(self, rows: Sequence[int]) -> Exercise:
        own = self.start.plan
        plan = self.plan_for(len(rows))
        at_step_0 = [0.0] * len(carried(own)) if own.is_recurrent else []
        targets = zip(plan.outputs, self.targets[list(rows)].ravel().tolist(), strict=True)
        return Exercise(
            plan=plan,
            inputs=at_step_0 + self.inputs[list(rows)].ravel().tolist(),
            targets={i: target for i, target in targets if not math.isnan(target)},
            divisor=len(rows) if self.averages and not own.is_recurrent else 1,
        )


class Run:
    """After `train`, `last` is the last step, and `g` and `change` are of the last update."""

    def __init__(self, lesson: Lesson, planted: Sequence[Planted]) -> None:
        self.lesson = lesson
        self.planted = planted
        self.rule = lesson.learning.rule
        self.plan, state = lesson.start
        self.weights = state.values
        self.frozen = state.frozen
        self.memory = self.old_memory = state.memory
        self.updates = state.steps  # how many are done, as with the epochs and the batches
        self.epoch = 0
        self.batch = 0
        self.g = self.change = np.zeros(len(state.values))
        self.last: Replay

    def at(self, point: str, value: T) -> T:
        """The value as the planted mistakes leave it."""
        for hooks, _ in self.planted:
            if point in hooks:
                value = hooks[point](self, value)
        return value

    def feed_forward(self) -> None:
        lesson = self.lesson
        exercise = lesson.exercise(lesson.batches[0])
        self.last = Replay(exercise, self.weights, lesson.learning, self.planted)
        with np.errstate(all="ignore"):
            self.last.forward()

    def train(self) -> None:
        lesson = self.lesson
        rule = self.at("rule", self.rule)
        learning = lesson.learning if rule is self.rule else learning_of(rule)
        exercises = [lesson.exercise(rows) for rows in self.at("batches", lesson.batches)]
        with np.errstate(all="ignore"):
            for epoch in range(self.at("epochs", lesson.epochs)):
                for batch, exercise in enumerate(exercises):
                    self.epoch = epoch
                    self.batch = batch
                    self._update(exercise, learning)

    def _update(self, exercise: Exercise, learning: Learning) -> None:
        exercise = exercise._replace(divisor=self.at("divisor", exercise.divisor))
        self.last = Replay(exercise, self.weights, learning, self.planted)
        self.last.forward()
        self.last.backward()
        self.g = self.at("g", self.last.corrections())
        if learning.memories:
            n = self.at("n", self.updates + 1.0)
            self.old_memory = self.at("memory", self.memory)
            old = [self.old_memory[name] for name in learning.memories]
            is_bias = self.plan.is_bias.astype(float)
            change, *kept = learning.change.on_arrays(self.g, self.weights, n, is_bias, *old)
            self.memory = self.at("kept", dict(zip(learning.memories, kept, strict=True)))
        else:
            change = learning.rule.learning_rate * self.g
        self.change = np.where(self.frozen, 0.0, self.at("change", change))
        self.weights = self.weights + self.change
        self.updates += 1

    # For the mistakes to use

    @property
    def plain_change(self) -> Floats:
        """What plain descent would make of the corrections."""
        return self.rule.learning_rate * self.g

    def setting(self, name: str) -> float:
        """One of the rule's settings, or 0."""
        return float(getattr(self.rule, name, 0.0))

    def with_settings(self, **settings: float) -> Rule:
        """The rule with those of these that it has."""
        its_own = {name: value for name, value in settings.items() if self.setting(name)}
        return replace(self.rule, **its_own)  # type: ignore[type-var]

    def layers(self) -> Floats:
        """By parameter: which layer of weights it is in, counted from 1."""
        layers = np.zeros(len(self.weights))
        layers[self.plan.links.parameters] = self.plan.depths[self.plan.links.receivers]
        return layers
