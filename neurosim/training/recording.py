"""Snapshots of a run, bounded in number however long it is.

Most changes come early, so the gaps grow in proportion to what has been done. That also suits a run
that stops long before its last epoch.
"""

import math
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from neurosim.arrays import Floats
from neurosim.engines.engine import Lesson
from neurosim.formulas.rule import name_of
from neurosim.model.plan import Plan, Snapshot
from neurosim.model.storage import State

USUAL, MOST = 100, 1000  # snapshots
MOST_VALUES = 20_000_000  # in all of them
MOST_ROWS = 5000  # of the data
WATCHED = 20_000  # updates of a perceptron, up to which each is looked at


class Moment(NamedTuple):
    epochs: float  # that were done, with a share of the next
    patterns: int  # of that next epoch
    network: Snapshot
    was_kept: bool = False  # it is the best one, to which the network went back at the end


@dataclass(repr=False)
class Recording:
    """The network at some moments of a run, with the data as signals. `Playback` shows it."""

    title: str
    inputs: Floats
    targets: Floats | None
    moments: list[Moment] = field(default_factory=list)

    def __repr__(self) -> str:
        return f"Recording({self.title}, {len(self.moments)} moments)"


class Recorder:
    """Says where training must pause. Time is counted in updates."""

    def __init__(self, start: Snapshot, lesson: Lesson, epochs: int, most: int) -> None:
        self.most = max(3, min(most, MOST_VALUES // len(start.state.values)))
        self.rows, self.batch = lesson.patterns, lesson.batch
        self.per_epoch = -(-self.rows // self.batch)
        self.last, rule = epochs * self.per_epoch, lesson.learning.rule
        # A perceptron or a map does much within an epoch, and backpropagation little.
        self.is_eager = rule.stops_when_right
        is_quick = self.is_eager or epochs < 30 or not lesson.learning.needs_targets
        self.grain = 1 if is_quick else self.per_epoch
        some = np.unique(np.linspace(0, len(lesson.inputs) - 1, MOST_ROWS).astype(int))
        targets = lesson.targets[some] if lesson.learning.needs_targets else None
        sizes = "-".join(str(len(layer)) for layer in start.plan.layers if layer)
        rate = getattr(rule, "learning_rate", None)
        title = f"{sizes}, {name_of(rule)}" + (
            f" at {rate:g}" if isinstance(rate, float | int) else ""
        )
        self.recording = Recording(title, lesson.inputs[some], targets)
        self.pending: list[Moment] = []  # those of an epoch that may yet be undone
        self.passed(0, 0, *start)
        self.commit()

    def due_after(self, updates: int) -> int:
        """The next pause."""
        left = self.most - 2 - len(self.recording.moments) - len(self.pending)
        if self.is_eager and updates < WATCHED and left > self.most // 3:
            return updates + 1
        done = updates // self.grain
        ratio = (self.last / self.grain / max(done, 1)) ** (1 / left) if left > 0 else math.inf
        return min(
            self.last, self.grain * max(done + 1, round(min(max(done, 1) * ratio, self.last)))
        )

    def epochs_to_go(self, done: int) -> int:
        """Whole ones, before the next pause."""
        return self.due // self.per_epoch - done

    def patterns_to_go(self, epochs: int, patterns: int) -> int:
        return max(1, self.due - self._updates(epochs, patterns)) * self.batch

    def _updates(self, epochs: int, patterns: int) -> int:
        return epochs * self.per_epoch + -(-patterns // self.batch)

    def passed(self, epochs: int, patterns: int, plan: Plan, state: State) -> None:
        """An update that changes nothing needs no picture."""
        updates, moments = self._updates(epochs, patterns), self.pending or self.recording.moments
        if moments and updates < self.due:
            return
        before = moments[-1].network if moments else None
        if not (
            before and before.plan is plan and np.array_equal(before.state.values, state.values)
        ):
            network = Snapshot(plan, state._replace(memory={}, rule=None))
            self.pending.append(Moment(epochs + patterns / self.rows, patterns, network))
        self.due: int = self.due_after(updates)

    def commit(self) -> None:
        self.recording.moments += self.pending
        self.pending = []

    def finish(self, epochs: int, last: Snapshot, was_kept: bool) -> None:
        moment = Moment(
            epochs, 0, Snapshot(last.plan, last.state._replace(memory={}, rule=None)), was_kept
        )
        moments = self.recording.moments
        if moments[-1].epochs == epochs and not was_kept:
            moments.pop()
        moments[self.most - 1 :] = [moment]
