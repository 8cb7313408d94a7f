"""A run of training done again with mistakes planted in it. One step is a run of one update.

The points are as in `replay.py`, but a hook is given (run, None, the right value), and the values
are arrays by parameter. They are "batches" and "epochs", once; and for each update "rule",
"divisor", "g", "n", "memory", "change" and "kept", which is the memory afterwards.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple, TypeVar

import numpy as np

from neurosim.arrays import Floats
from neurosim.formulas.learning import Learning, learning_of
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
        plan, own = step.before.plan, step.own_plan
        x = [step.output[plan.names[i]] for i in plan.inputs if plan.steps[i] != 0]
        t = [step.target.get(plan.names[i], np.nan) for i in plan.outputs]
        targets = np.reshape(t, (-1, len(own.outputs)))
        inputs, start = np.reshape(x, (len(targets), -1)), Snapshot(own, step.before.state)
        return cls(start, inputs, targets, step.learning, [range(len(inputs))], 1, step.divisor > 1)

    def plan_for(self, rows: int) -> Plan:
        own = self.start.plan
        if own.is_recurrent:
            return _unrolled(own, rows)
        return _unrolled(own, rows, "pattern") if rows > 1 else own

    def exercise(self, rows: Sequence[int]) -> Exercise:
        own, plan = self.start.plan, self.plan_for(len(rows))
        start = [0.0] * len(carried(own)) if own.is_recurrent else []
        t = zip(plan.outputs, self.targets[list(rows)].ravel().tolist(), strict=True)
        divisor = len(rows) if self.averages and not own.is_recurrent else 1
        inputs = start + self.inputs[list(rows)].ravel().tolist()
        return Exercise(plan, inputs, {i: each for i, each in t if each == each}, divisor)


class Run:
    """After `train`, `last` is the last step, and `g` and `change` are of the last update."""

    def __init__(self, lesson: Lesson, planted: Sequence[Planted]) -> None:
        self.lesson, self.planted, self.rule = lesson, planted, lesson.learning.rule
        self.plan, state = lesson.start
        self.weights, self.frozen, self.memory = state.values, state.frozen, state.memory
        self.updates, self.epoch, self.batch = state.steps, 0, 0  # those that are done
        self.g = self.change = np.zeros(len(state.values))
        self.old_memory = self.memory
        self.last: Replay

    def at(self, point: str, value: T) -> T:
        for hooks, _ in self.planted:
            value = hooks[point](self, None, value) if point in hooks else value
        return value

    def feed_forward(self) -> None:
        lesson = self.lesson
        exercise = lesson.exercise(lesson.batches[0])
        self.last = Replay(exercise, self.weights, lesson.learning, self.planted)
        with np.errstate(all="ignore"):
            self.last.forward()

    def train(self) -> None:
        lesson, rule = self.lesson, self.at("rule", self.rule)
        learning = lesson.learning if rule is self.rule else learning_of(rule)
        exercises = [lesson.exercise(rows) for rows in self.at("batches", lesson.batches)]
        with np.errstate(all="ignore"):
            for epoch in range(self.at("epochs", lesson.epochs)):
                for batch, exercise in enumerate(exercises):
                    self.epoch, self.batch = epoch, batch
                    self._update(exercise, learning)

    def _update(self, exercise: Exercise, learning: Learning) -> None:
        exercise = exercise._replace(divisor=self.at("divisor", exercise.divisor))
        self.last = Replay(exercise, self.weights, learning, self.planted)
        self.last.forward()
        self.last.backward()
        self.g = self.at("g", self.last.corrections())
        n, change = self.at("n", self.updates + 1.0), learning.rule.learning_rate * self.g
        if learning.memories:
            memory = self.old_memory = self.at("memory", self.memory)
            given = self.g, self.weights, n, self.plan.is_bias, *map(memory.get, learning.memories)
            change, *kept = learning.change.on_arrays(*given)
            self.memory = self.at("kept", dict(zip(learning.memories, kept, strict=True)))
        self.change = np.where(self.frozen, 0.0, self.at("change", change))
        self.weights, self.updates = self.weights + self.change, self.updates + 1

    # For the mistakes to use

    def has(self, setting: str) -> float:
        """One of the rule's settings, or 0."""
        return float(getattr(self.rule, setting, 0.0))

    def with_settings(self, **settings: float) -> object:
        """The rule with those of these that it has."""
        return replace(self.rule, **{k: v for k, v in settings.items() if self.has(k)})  # type: ignore[type-var]

    def layers(self) -> Floats:
        """By parameter: which layer of weights it is in, counted from 1."""
        layers = np.zeros(len(self.weights))
        layers[self.plan.links.parameters] = self.plan.depths[self.plan.links.receivers]
        return layers
