"""One stretch of training: many short epochs, or a long one in parts.

The engine works on a state of its own, and the network takes that only after whole, finite epochs.
So an interrupt or an overflow leaves the network as it was at the end of some epoch.
"""

import math

import numpy as np

from neurosim.arrays import Floats, Ints
from neurosim.engines.engine import Engine, Lesson
from neurosim.engines.updates import ready_for
from neurosim.errors import DivergenceError
from neurosim.model.atomic import all_or_nothing
from neurosim.model.checkpoint import Checkpoint
from neurosim.model.storage import State
from neurosim.model.wiring import Wiring
from neurosim.training import outcome
from neurosim.training.history import History
from neurosim.training.progress import Progress
from neurosim.training.recording import Recorder


class Stretch:
    """It ends early at the first epoch whose error is below `goal`."""

    def __init__(
        self,
        wiring: Wiring,
        engine: Engine,
        lesson: Lesson,
        *,
        goal: float,
        shuffle: bool,
        history: History,
        bar: Progress,
        recorder: Recorder | None,
    ) -> None:
        self.wiring = wiring
        self.engine = engine
        self.lesson = lesson
        self.goal = goal
        self.shuffle = shuffle
        self.history = history
        self.bar = bar
        self.recorder = recorder
        self.start = Checkpoint(wiring, with_random=shuffle)
        self.patterns = engine.stretch(lesson)  # how many the engine likes to be given at once

    def learn(self, most_epochs: int) -> None:
        """Train for one or more whole epochs, and enter them in the history."""
        all_or_nothing(lambda: self._learn(self._epochs_to_try(most_epochs)), self.start.restore)

    def _epochs_to_try(self, most: int) -> int:
        done = self.history.epochs
        epochs = min(most, self.patterns // self.lesson.patterns)
        if self.goal and self.shuffle:
            epochs = min(epochs, 4 + 2 * done)  # so that few orders are drawn in vain
        if self.recorder:
            epochs = min(epochs, self.recorder.epochs_to_go(done))
        return max(1, epochs)

    def _learn(self, epochs: int) -> None:
        state, errors = self._try(epochs)
        while not (math.isfinite(errors.max()) and outcome.is_finite(state)):
            if epochs == 1:
                raise self._diverged()
            epochs //= 2  # to keep the epochs that came before the overflow
            self.start.restore()
            state, errors = self._try(epochs)

        if self.shuffle and len(errors) < epochs:  # leave the generator where the run ends
            self.start.restore()
            self._orders(len(errors))
        self._keep(state, errors)

    def _try(self, epochs: int) -> tuple[State, Floats]:
        """The state after so many epochs, and the error of each."""
        state = ready_for(self.lesson.learning, self.start.snapshot.state)
        orders = self._orders(epochs)
        batches = max(1, self.patterns // self.lesson.batch)
        part = batches * self.lesson.batch
        done = self.history.epochs
        must_pause = self.recorder is not None and self.recorder.epochs_to_go(done) < 1
        if epochs == 1 and (part < self.lesson.patterns or must_pause):
            return self._one_epoch_in_parts(state, orders, part)
        state, errors = self.engine.learn(state, self.lesson, orders, epochs, self.goal)
        self.bar.show(done + len(errors), self.history.errors)
        return state, errors

    def _orders(self, epochs: int) -> Ints:
        """The order of the patterns in each of so many epochs or, if not shuffled, in all."""
        order = np.arange(self.lesson.patterns, dtype=np.int64)[None]
        if self.shuffle:
            return self.wiring.random.permuted(order.repeat(epochs, axis=0), axis=1)
        return order

    def _one_epoch_in_parts(self, state: State, order: Ints, part: int) -> tuple[State, Floats]:
        """Between the parts the bar moves, the recorder looks, and Ctrl-C is noticed."""
        epochs, patterns = self.history.epochs, self.lesson.patterns
        error = np.zeros(1)
        done = 0
        while done < patterns:
            size = part
            if self.recorder:
                size = min(size, self.recorder.patterns_to_go(epochs, done))
            rows = order[:, done : done + size]
            state, more = self.engine.learn(state, self.lesson, rows, epochs=1, goal=0.0)
            error = error + more
            done += size
            if self.recorder and done < patterns:
                self.recorder.passed(epochs, done, self.start.snapshot.plan, state)
            self.bar.show(epochs + min(1, done / patterns), self.history.errors)
        return state, error

    def _keep(self, state: State, errors: Floats) -> None:
        history = self.history
        self.wiring.set_state(state)
        history.epochs += len(errors)
        if self.recorder:
            self.recorder.passed(history.epochs, 0, self.start.snapshot.plan, state)
            self.recorder.commit()
        if self.lesson.learning.needs_targets:
            history.errors += errors.tolist()
        if errors[-1] < self.goal:
            history.stopped_by = "convergence"

    def _diverged(self) -> DivergenceError:
        done = self.history.epochs
        kept = f"from the end of epoch {done}" if done else "unchanged"
        return outcome.diverged(
            self.wiring.plan,
            self.lesson.learning,
            when=f"in epoch {done + 1}",
            kept=f"The weights are {kept}",
        )
