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
from neurosim.formulas.rule import Rule, name_of
from neurosim.model.plan import Plan, Snapshot
from neurosim.model.storage import State

LEAST, USUAL, MOST = 3, 100, 1000  # snapshots
MOST_VALUES = 20_000_000  # in all of them
MOST_ROWS = 5000  # of the data
WATCHED = 20_000  # updates of a perceptron, up to which each is looked at
FEW_EPOCHS = 30  # in a shorter run, snapshots are taken within epochs too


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
        self.most = max(LEAST, min(most, MOST_VALUES // len(start.state.values)))
        self.rows = lesson.patterns
        self.batch = lesson.batch
        self.per_epoch = math.ceil(self.rows / self.batch)
        self.last = epochs * self.per_epoch

        # A perceptron or a map does much within an epoch, and backpropagation little.
        self.is_eager = lesson.learning.rule.stops_when_right
        is_quick = self.is_eager or epochs < FEW_EPOCHS or not lesson.learning.needs_targets
        self.grain = 1 if is_quick else self.per_epoch  # a pause comes at a multiple of this

        some = np.unique(np.linspace(0, len(lesson.inputs) - 1, MOST_ROWS).astype(int))
        targets = lesson.targets[some] if lesson.learning.needs_targets else None
        title = _title(start.plan, lesson.learning.rule)
        self.recording = Recording(title, lesson.inputs[some], targets)
        self.pending: list[Moment] = []  # those of an epoch that may yet be undone
        self.due = 0
        self.passed(0, 0, start.plan, start.state)
        self.commit()

    def _due_after(self, updates: int) -> int:
        """The next pause. Each is the same multiple of the one before, such that the snapshots that
        are left just reach the end."""
        taken = len(self.recording.moments) + len(self.pending)
        left = self.most - taken - 2  # two are held back for the end
        if self.is_eager and updates < WATCHED and left > self.most // 3:
            return updates + 1
        if left <= 0:
            return self.last
        done = updates // self.grain
        base = max(done, 1)
        ratio = (self.last / self.grain / base) ** (1 / left)
        grains = max(done + 1, round(base * ratio))
        return min(self.last, self.grain * grains)

    def epochs_to_go(self, done: int) -> int:
        """Whole ones, before the next pause."""
        return self.due // self.per_epoch - done

    def patterns_to_go(self, epochs: int, patterns: int) -> int:
        return max(1, self.due - self._updates(epochs, patterns)) * self.batch

    def _updates(self, epochs: int, patterns: int) -> int:
        return epochs * self.per_epoch + math.ceil(patterns / self.batch)

    def passed(self, epochs: int, patterns: int, plan: Plan, state: State) -> None:
        """Training has come this far. Take a snapshot if one is due."""
        updates = self._updates(epochs, patterns)
        if updates < self.due:
            return
        if self._is_new(plan, state):
            time = epochs + patterns / self.rows
            self.pending.append(Moment(time, patterns, _without_memory(plan, state)))
        self.due = self._due_after(updates)

    def _is_new(self, plan: Plan, state: State) -> bool:
        """An update that changes nothing needs no picture."""
        moments = self.pending or self.recording.moments
        if not moments:
            return True
        last = moments[-1].network
        return last.plan is not plan or not np.array_equal(last.state.values, state.values)

    def commit(self) -> None:
        """The epoch has ended, so its snapshots stand."""
        self.recording.moments += self.pending
        self.pending = []

    def finish(self, epochs: int, last: Snapshot, was_kept: bool) -> None:
        """End with the network as training left it."""
        moments = self.recording.moments
        if moments[-1].epochs == epochs and not was_kept:
            moments.pop()
        del moments[self.most - 1 :]
        moments.append(Moment(epochs, 0, _without_memory(last.plan, last.state), was_kept))


def _without_memory(plan: Plan, state: State) -> Snapshot:
    """No picture shows what the rule remembers."""
    return Snapshot(plan, state._replace(memory={}, rule=None))


def _title(plan: Plan, rule: Rule) -> str:
    """Such as "2-4-1, Backprop at 0.5"."""
    sizes = "-".join(str(len(layer)) for layer in plan.layers if layer)
    rate = getattr(rule, "learning_rate", None)
    at_rate = f" at {rate:g}" if isinstance(rate, float | int) else ""
    return f"{sizes}, {name_of(rule)}{at_rate}"
