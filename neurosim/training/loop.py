"""The one epoch loop, for every rule and engine: what is learnt, when to stop, and what is kept.

The learning itself is done a `Stretch` at a time.
"""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from neurosim.engines import choice
from neurosim.engines.engine import Lesson
from neurosim.errors import DivergenceError, InvalidValueError
from neurosim.model.checkpoint import Checkpoint
from neurosim.model.wiring import Wiring
from neurosim.training import outcome
from neurosim.training.examples import Examples, Reader, check_length
from neurosim.training.history import History
from neurosim.training.outcome import Trial
from neurosim.training.progress import Progress
from neurosim.training.recording import Recorder
from neurosim.training.schedule import Rules, Schedule
from neurosim.training.settings import Settings
from neurosim.training.stretch import Stretch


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
        self.wiring = wiring
        self.inputs = inputs
        self.targets = targets
        self.validation = validation
        self.settings = settings
        self.schedule = Schedule(rules)
        self.learning = self.schedule.first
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
        self.best: tuple[Checkpoint, Examples] | None = None  # with the sample that suits it
        self._prepare()
        self.recorder: Recorder | None = None
        if settings.snapshots:
            start = wiring.snapshot()
            self.recorder = Recorder(start, self.lesson, settings.epochs, settings.snapshots)
            self.history.recording = self.recorder.recording

    def _prepare(self) -> None:
        """Check and convert all that depends on the structure."""
        reader = Reader(self.wiring, self.learning, self.inputs, self.targets)
        self.examples = reader.table(self.inputs, self.targets)
        self.held_out = None if self.validation is None else reader.held_out(self.validation)
        self._check_truncation()
        self.lesson = self._lesson()
        self.history.engine = choice.choose(
            self.settings.engine, self.wiring.plan, self.lesson.batch
        )
        reader.remember()
        self.structure = self.wiring.structure
        self.engine = choice.engine_of(self.structure, self.history.engine)
        self.sample = outcome.sample(self.examples)

    def _check_truncation(self) -> None:
        starts, truncate = self.examples.starts, self.settings.truncate
        if starts is not None:
            longest = int(np.diff(starts).max())
            check_length(self.wiring.plan, min(longest, truncate or longest))
        elif truncate:
            raise InvalidValueError("truncate is for sequences, and no connection has a delay")

    def _lesson(self) -> Lesson:
        examples, settings = self.examples, self.settings
        size = settings.batch_size or self.learning.rule.default_batch
        return Lesson(
            inputs=examples.inputs,
            targets=examples.targets,
            learning=self.learning if examples.starts is None else self.learning.with_gaps,
            batch=examples.patterns if size == "all" else min(int(size), examples.patterns),
            mean=settings.reduction == "mean",
            clip=settings.clip,
            starts=examples.starts,
            truncate=settings.truncate,
            last_only=examples.last_only,
        )

    def train(self) -> History:
        history = self.history
        start = Checkpoint(self.wiring, with_random=self.settings.shuffle)
        first = Trial(start.snapshot, self.sample)
        try:
            self._loop()
        except DivergenceError:
            if history.errors:  # the last finite epoch may have blown up already
                self._check_not_blown_up(start, first, history.errors[-1])
            raise
        finally:
            self.bar.close()

        if self.best:
            best, self.sample = self.best
            best.restore()
        if self.recorder:
            went_back = history.best_epoch not in (None, history.epochs)
            self.recorder.finish(history.epochs, self.wiring.snapshot(), went_back)

        if history.errors:
            kept_epoch = history.best_epoch or history.epochs
            self._check_not_blown_up(start, first, history.errors[kept_epoch - 1])
            if self.learning.backpropagates:
                history.diagnose_with(partial(outcome.saturation, self._as_it_is()))
        else:
            self._check_bounded(start)
        return history

    def _loop(self) -> None:
        history, settings = self.history, self.settings
        while history.epochs < settings.epochs and history.stopped_by == "epochs":
            if self.schedule.function:
                self._follow_schedule()
            self._advance()
            if self.held_out:
                self._validate(self.held_out)
            if settings.callback:
                self._call_back(settings.callback)

    def _follow_schedule(self) -> None:
        old, new = self.learning, self.schedule.after(self.history.epochs)
        self.learning = new
        if new.correction.shape != old.correction.shape or new.loss != old.loss:
            self._prepare()  # it may ask other things of the network and the targets
        else:
            learning = new if self.examples.starts is None else new.with_gaps
            self.lesson = self.lesson._replace(learning=learning)

    def _advance(self) -> None:
        stretch = Stretch(
            self.wiring,
            self.engine,
            self.lesson,
            goal=self.goal,
            shuffle=self.settings.shuffle,
            history=self.history,
            bar=self.bar,
            recorder=self.recorder,
        )
        if self.held_out or self.settings.callback or self.schedule.function:
            stretch.learn(most_epochs=1)  # each of these has its say after every epoch
        else:
            stretch.learn(most_epochs=self.settings.epochs - self.history.epochs)

    def _validate(self, held_out: Examples) -> None:
        """Early stopping: remember the best network so far, and give up when none is better."""
        history, patience = self.history, self.settings.patience
        state = self.wiring.snapshot().state
        outputs = self.engine.predict(state, held_out.inputs, held_out.starts)
        with np.errstate(all="ignore"):
            misses = np.where(np.isnan(held_out.targets), 0.0, held_out.targets - outputs)
            error = float(np.einsum("ij,ij->", misses, misses))
        history.validation_errors.append(error)
        if patience is None:
            return
        best = history.best_epoch
        lowest = math.inf if best is None else history.validation_errors[best - 1]
        if best is None or error < lowest or math.isnan(lowest):
            self.best = Checkpoint(self.wiring), self.sample
            history.best_epoch = history.epochs
        elif history.epochs - best >= patience and not history.converged:
            history.stopped_by = "validation"

    def _call_back(self, callback: Callable[[History], object]) -> None:
        answer = callback(self.history)
        says_stop = isinstance(answer, bool | np.bool_) and answer
        if says_stop and self.history.stopped_by == "epochs":
            self.history.stopped_by = "callback"
        if not self.wiring.still_has(self.structure):  # the callback rewired the network
            self._prepare()

    def _as_it_is(self) -> Trial:
        return Trial(self.wiring.snapshot(), self.sample)

    def _check_not_blown_up(self, start: Checkpoint, first: Trial, error: float) -> None:
        if outcome.blew_up(first, self._as_it_is(), error):
            start.restore()
            history = self.history
            raise outcome.diverged(
                self.wiring.plan,
                self.learning,
                when=f"by epoch {history.epochs}, in which E was {history.errors[-1]:.3g}",
                kept="The weights are unchanged",
            ) from None

    def _check_bounded(self, start: Checkpoint) -> None:
        """A rule with no targets has no error to judge by."""
        if outcome.grew_without_bound(start.snapshot.state, self.wiring.snapshot().state):
            start.restore()
            raise outcome.diverged(
                self.wiring.plan,
                self.learning,
                when=f"by epoch {self.history.epochs}, when the weights had grown a trillionfold",
                kept="They are unchanged",
            )
