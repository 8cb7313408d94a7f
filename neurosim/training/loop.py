"""The one epoch loop, for every rule and engine: order, batches, stopping and history.

The engine is handed a stretch of work at a time: many short epochs, or part of a long one. It
works on a state of its own, and the network takes that only after whole, finite epochs. So an
interrupt or an overflow leaves the network as it was at the end of some epoch.
"""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from neurosim.arrays import Floats, Ints
from neurosim.engines import choice
from neurosim.engines.engine import Engine, Lesson
from neurosim.engines.updates import ready_for
from neurosim.errors import DivergenceError, InvalidValueError
from neurosim.model.atomic import all_or_nothing
from neurosim.model.checkpoint import Checkpoint
from neurosim.model.storage import State
from neurosim.model.wiring import Wiring
from neurosim.training import outcome, recording
from neurosim.training.examples import Examples, Reader, check_length
from neurosim.training.history import History
from neurosim.training.progress import Progress
from neurosim.training.schedule import Rules, Schedule
from neurosim.training.settings import Settings


class Run:
    """One call of `Network.train`."""

    def __init__(
        self,
        wiring: Wiring,
        inputs: Any,
        targets: Any,
        rules: Rules,
        settings: Settings,
        validation: tuple[Any, Any] | None = None,
    ) -> None:
        self.wiring, self.settings, self.schedule = wiring, settings, Schedule(rules)
        self.learning = self.schedule.first
        self.inputs, self.targets, self.validation = inputs, targets, validation
        if not self.learning.needs_targets and (settings.tolerance or validation is not None):
            raise InvalidValueError(
                f"{self.learning.name} takes no targets, so there is no error for tolerance or "
                "validation to judge by"
            )
        self.goal = settings.tolerance or 0.0
        if self.learning.rule.stops_when_right:
            self.goal = max(self.goal, 1.0)  # a mistake adds at least 1 to E
        self.history = History(settings.engine)
        self.bar = Progress(settings.epochs, settings.progress)
        self.best: Checkpoint | None = None
        self._prepare()
        self.recorder: recording.Recorder | None = None
        if settings.record:
            most = recording.USUAL if settings.record is True else settings.record
            self.recorder = recording.Recorder(
                wiring.snapshot(), self.lesson, settings.epochs, most
            )
            self.history.recording = self.recorder.recording

    def _prepare(self) -> None:
        """Check and convert all that depends on the structure."""
        reader = Reader(self.wiring, self.learning, self.inputs, self.targets)
        self.examples = reader.table(self.inputs, self.targets)
        self.held_out = None if self.validation is None else reader.held_out(self.validation)
        inputs, targets, starts, last_only = self.examples
        rows, truncate = len(inputs), self.settings.truncate
        if starts is not None:
            rows, longest = len(starts) - 1, int(np.diff(starts).max())
            check_length(self.wiring.plan, min(longest, truncate or longest))
        elif truncate:
            raise InvalidValueError("truncate is for sequences, and no connection has a delay")
        size = self.settings.batch_size or self.learning.rule.default_batch
        batch = rows if size == "all" else min(int(size), rows)
        self.lesson = Lesson(
            inputs=inputs,
            targets=targets,
            learning=self.learning if starts is None else self.learning.with_gaps,
            batch=batch,
            mean=self.settings.reduction == "mean",
            clip=self.settings.clip,
            starts=starts,
            truncate=truncate,
            last_only=last_only,
        )
        self.history.engine = choice.choose(self.settings.engine, self.wiring.plan, batch)
        reader.remember()
        self.structure = self.wiring.structure
        self.engine: Engine = choice.engine_of(self.structure, self.history.engine)
        self.sample = outcome.sample(self.examples)

    def train(self) -> History:
        history, settings = self.history, self.settings
        start, first_sample = Checkpoint(self.wiring, with_random=settings.shuffle), self.sample
        last_sample = first_sample
        try:
            while history.epochs < settings.epochs and history.stopped_by == "epochs":
                if self.schedule.function:
                    self._follow_schedule()
                self._advance()
                if self.held_out:
                    self._validate(self.held_out)
                if history.best_epoch == history.epochs:
                    last_sample = self.sample
                if settings.callback:
                    self._call_back(settings.callback)
        except DivergenceError:
            if history.errors:  # the last finite epoch may have blown up already
                self._check_not_blown_up(start, first_sample, self.sample, history.errors[-1])
            raise
        finally:
            self.bar.close()
        if self.best:
            self.best.restore()
        else:
            last_sample = self.sample
        if self.recorder:
            went_back = history.best_epoch not in (None, history.epochs)
            self.recorder.finish(history.epochs, self.wiring.snapshot(), went_back)
        if history.errors:
            error = history.errors[(history.best_epoch or history.epochs) - 1]
            self._check_not_blown_up(start, first_sample, last_sample, error)
        elif outcome.grew_without_bound(start.snapshot.state, self.wiring.snapshot().state):
            start.restore()
            when = f"by epoch {history.epochs}, when the weights had grown a trillionfold"
            raise outcome.diverged(self.wiring.plan, self.learning, when, "They are unchanged")
        if history.errors and self.learning.backpropagates:
            history.diagnose_with(partial(outcome.saturation, self.wiring.snapshot(), last_sample))
        return history

    def _check_not_blown_up(
        self, start: Checkpoint, first_sample: Examples, sample: Examples, error: float
    ) -> None:
        if outcome.blew_up((start.snapshot, first_sample), (self.wiring.snapshot(), sample), error):
            start.restore()
            when = f"by epoch {self.history.epochs}, in which E was {self.history.errors[-1]:.3g}"
            raise outcome.diverged(
                self.wiring.plan, self.learning, when, "The weights are unchanged"
            ) from None

    def _follow_schedule(self) -> None:
        before, self.learning = self.learning, self.schedule.after(self.history.epochs)
        if (
            self.learning.correction.shape != before.correction.shape
            or self.learning.loss != before.loss
        ):
            self._prepare()  # it may ask other things of the network and the targets
        learning = self.learning if self.lesson.starts is None else self.learning.with_gaps
        self.lesson = self.lesson._replace(learning=learning)

    def _advance(self) -> None:
        """Train for one or more whole epochs, ending early at the first that meets the goal."""
        checkpoint = Checkpoint(self.wiring, with_random=self.settings.shuffle)
        all_or_nothing(partial(self._learn_a_stretch, checkpoint), checkpoint.restore)

    def _learn_a_stretch(self, checkpoint: Checkpoint) -> None:
        history = self.history
        stretch = self.engine.stretch(self.lesson)
        count = min(self.settings.epochs - history.epochs, stretch // self.lesson.patterns or 1)
        if self.held_out or self.settings.callback or self.schedule.function:
            count = 1
        elif self.goal and self.settings.shuffle:
            count = min(count, 4 + 2 * history.epochs)  # so that few orders are drawn in vain
        if self.recorder:
            count = max(1, min(count, self.recorder.epochs_to_go(history.epochs)))
        start = ready_for(self.learning, checkpoint.snapshot.state)

        state, errors = self._learn(start, self._order(count), count, stretch)
        while not (math.isfinite(errors.max()) and outcome.is_finite(state)):
            if count == 1:
                done = history.epochs
                kept = f"from the end of epoch {done}" if done else "unchanged"
                when = f"in epoch {done + 1}"
                raise outcome.diverged(
                    self.wiring.plan, self.learning, when, f"The weights are {kept}"
                )
            count //= 2
            checkpoint.restore()
            state, errors = self._learn(start, self._order(count), count, stretch)
        if self.settings.shuffle and len(errors) < count:  # leave the generator where the run ends
            checkpoint.restore()
            self._order(len(errors))

        self.wiring.set_state(state)
        history.epochs += len(errors)
        if self.recorder:
            self.recorder.passed(history.epochs, 0, self.structure.plan, state)
            self.recorder.commit()
        if self.learning.needs_targets:
            history.errors += errors.tolist()
        if errors[-1] < self.goal:
            history.stopped_by = "convergence"

    def _order(self, epochs: int) -> Ints:
        """The order of the rows in each of so many epochs or, unless they are shuffled, in all."""
        order = np.arange(self.lesson.patterns, dtype=np.int64)[None]
        if self.settings.shuffle:
            return self.wiring.random.permuted(order.repeat(epochs, axis=0), axis=1)
        return order

    def _learn(self, state: State, order: Ints, epochs: int, stretch: int) -> tuple[State, Floats]:
        rows, batch, history = self.lesson.patterns, self.lesson.batch, self.history
        part = batch * (stretch // batch or 1)
        pauses = self.recorder and self.recorder.epochs_to_go(history.epochs) < 1
        if epochs > 1 or (part >= rows and not pauses):
            state, errors = self.engine.learn(state, self.lesson, order, epochs, self.goal)
            self.bar.show(history.epochs + len(errors), history.errors)
            return state, errors
        errors, done = np.zeros(1), 0
        while done < rows:
            size = (
                min(part, self.recorder.patterns_to_go(history.epochs, done))
                if self.recorder
                else part
            )
            state, more = self.engine.learn(state, self.lesson, order[:, done : done + size], 1, 0)
            errors, done = errors + more, done + size
            if self.recorder and done < rows:
                self.recorder.passed(history.epochs, done, self.structure.plan, state)
            self.bar.show(history.epochs + min(1, done / rows), history.errors)
        return state, errors

    def _validate(self, held_out: Examples) -> None:
        history, patience = self.history, self.settings.patience
        outputs = self.engine.predict(
            self.wiring.snapshot().state, held_out.inputs, held_out.starts
        )
        with np.errstate(all="ignore"):
            misses = np.where(np.isnan(held_out.targets), 0.0, held_out.targets - outputs)
            error = float(np.einsum("ij,ij->", misses, misses))
        history.validation_errors.append(error)
        if patience is None:
            return
        best = history.best_epoch
        lowest = math.inf if best is None else history.validation_errors[best - 1]
        if best is None or error < lowest or math.isnan(lowest):
            self.best, history.best_epoch = Checkpoint(self.wiring), history.epochs
        elif history.epochs - best >= patience and not history.converged:
            history.stopped_by = "validation"

    def _call_back(self, callback: Callable[[History], object]) -> None:
        answer = callback(self.history)
        if isinstance(answer, bool | np.bool_) and answer and self.history.stopped_by == "epochs":
            self.history.stopped_by = "callback"
        if self.wiring.structure is not self.structure:  # the callback rewired the network
            self._prepare()
