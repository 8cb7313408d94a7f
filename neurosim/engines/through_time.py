"""Sequences on a light engine, which runs the unrolled plan as it would any other."""

from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from neurosim.arrays import Floats, Ints
from neurosim.engines.engine import Engine, Lesson
from neurosim.engines.matrix import MatrixEngine
from neurosim.engines.message_engine import MessageEngine
from neurosim.engines.updates import clipped, update
from neurosim.formulas.learning import Learning
from neurosim.model.plan import Plan
from neurosim.model.storage import State
from neurosim.model.unrolling import carried, from_rest, unrolled

WINDOW = 32  # steps that are unrolled at a time, where no delta has to go back through them

Light = MatrixEngine | MessageEngine


class Group(NamedTuple):
    """Sequences that have the same number of steps to go."""

    engine: Light
    which: Ints  # their places in the batch
    rows: Ints  # (sequences, steps)
    inputs: Floats  # for the unrolled plan


class ThroughTime(Engine):
    """`carry` has a row for each sequence: the latest outputs of the neurons that are carried."""

    def __init__(self, plan: Plan, kind: type[Light]) -> None:
        super().__init__(plan)
        self.carried = carried(plan)

        @lru_cache(maxsize=64)
        def engine_for(steps: int) -> Light:
            return kind(unrolled(plan, steps))

        self.engine_for = engine_for

    def _alike(self, inputs: Floats, first: Ints, counts: Ints, carry: Floats) -> Iterator[Group]:
        """So many steps of each sequence, from its row `first`. Those as long go together."""
        for steps in np.unique(counts[counts > 0]).tolist():
            which = np.flatnonzero(counts == steps)
            rows = first[which, None] + np.arange(steps)
            flat = np.hstack([carry[which], inputs[rows].reshape(len(which), -1)])
            yield Group(self.engine_for(steps), which, rows, flat)

    def _advance(self, state: State, group: Group, carry: Floats) -> Floats:
        """Go forward, and keep what is carried. Returns the outputs."""
        plan = group.engine.plan
        steps = group.rows.shape[1]
        signals = group.engine.signals(state, group.inputs)
        last = [plan.index[f"{self.plan.names[i]}@{steps}"] for i in self.carried]
        carry[group.which] = signals[:, last]
        return signals[:, plan.output_places].reshape(len(signals), steps, -1)

    def _run(
        self, state: State, inputs: Floats, first: Ints, counts: Ints, carry: Floats
    ) -> Iterator[tuple[Ints, Floats]]:
        """Forward alone. Gives some rows at a time, with their outputs."""
        for done in range(0, counts.max(), WINDOW):
            steps = np.minimum(counts - done, WINDOW)
            for group in self._alike(inputs, first + done, steps, carry):
                yield group.rows, self._advance(state, group, carry)

    def predict(self, state: State, inputs: Floats, starts: Ints | None = None) -> Floats:
        assert starts is not None
        outputs = np.empty((len(inputs), len(self.plan.outputs)))
        carry = np.zeros((len(starts) - 1, len(self.carried)))
        for rows, found in self._run(state, inputs, starts[:-1], np.diff(starts), carry):
            outputs[rows] = found
        return outputs

    def corrections(
        self, state: State, inputs: Floats, targets: Floats, learning: Learning
    ) -> tuple[Floats, float]:
        """For one sequence."""
        flat = from_rest(self.plan, inputs[None])
        engine = self.engine_for(len(inputs))
        return engine.corrections(state, flat, targets.reshape(1, -1), learning)

    def learn_batch(self, state: State, lesson: Lesson, batch: Ints) -> tuple[State, float]:
        """An update for each piece of the sequences. No delta goes back past a piece's start."""
        assert lesson.starts is not None
        first = lesson.starts[batch]
        stops = lesson.starts[batch + 1]
        carry = np.zeros((len(batch), len(self.carried)))
        total = 0.0
        piece = lesson.truncate or int((stops - first).max())
        if lesson.last_only:  # there is nothing to learn from before the last piece
            silent = np.maximum(stops - first - piece, 0)
            for _ in self._run(state, lesson.inputs, first, silent, carry):
                pass
            first = first + silent
        while (counts := np.minimum(stops - first, piece)).any():
            g = np.zeros(len(state.values))
            first_after = first + counts
            goes_on = first_after < stops
            for group in self._alike(lesson.inputs, first, counts, carry):
                targets = lesson.targets[group.rows].reshape(len(group.which), -1)
                more, error = group.engine.corrections(
                    state, group.inputs, targets, lesson.learning
                )
                g += more
                total += error
                if goes_on[group.which].any():
                    self._advance(state, group, carry)
            if lesson.mean:
                g *= 1 / np.count_nonzero(counts)
            state, _ = update(self.plan, state, clipped(g, state, lesson.clip), lesson.learning)
            first = first_after
        return state, total
