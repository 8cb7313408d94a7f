"""The one epoch loop, for every rule and engine: order, batches, stopping and history.

The engine is handed a stretch of work at a time: many short epochs, or part of a long one.
A stretch that is interrupted, overflows, or runs past the stop rule is undone from a
checkpoint, so the network is always left as it was at the end of some epoch.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from neurosim.engines import choice
from neurosim.engines.engine import Lesson
from neurosim.errors import DivergenceError, InvalidTypeError, InvalidValueError
from neurosim.model import checks
from neurosim.model.maths import Floats
from neurosim.model.rules import Perceptron, Rule
from neurosim.model.storage import Checkpoint
from neurosim.model.wiring import Wiring
from neurosim.training import suitability
from neurosim.training.history import History
from neurosim.training.progress import Progress

EXPECTED = 1_000  # epochs, at the least, of a run that can stop early
STRETCH = 5_000  # microseconds of short epochs at a time
PART = 60_000  # microseconds of one long epoch at a time


def diverged(rule: Rule, when: str, kept: str) -> DivergenceError:
    return DivergenceError(
        f"training diverged {when}, with a learning rate of {rule.learning_rate:g}: "
        f"lower learning_rate, or scale the inputs. {kept}."
    )


@dataclass
class Run:
    """One call of `Network.train`, which describes the settings."""

    wiring: Wiring
    inputs: Any
    targets: Any
    rule: Rule
    epochs: int
    tolerance: float | None
    batch_size: int | str | None
    engine: str
    reduction: str = "mean"
    shuffle: bool = False
    validation: tuple[Any, Any] | None = None
    patience: int | None = None
    callback: Callable[[History], object] | None = None
    progress: bool = False

    def train(self) -> History:
        self._check_settings()
        self._prepare()
        self.history = History(self._choose(0))
        self.bar = Progress(self.epochs, self.progress)
        try:
            while self.history.epochs < self.epochs and self.history.stopped_by == "epochs":
                self._advance()
                if self.held_out:
                    self._validate(*self.held_out)
                if self.callback:
                    self._call_back(self.callback)
        finally:
            self.bar.close()
        if self.best:
            self.best.restore()
        return self.history

    def _check_settings(self) -> None:
        self.epochs = checks.whole(self.epochs, "epochs")
        checks.choice(self.reduction, "reduction", ("mean", "sum"))
        checks.flag(self.shuffle, "shuffle")
        if isinstance(self.batch_size, str):
            checks.choice(self.batch_size, "a batch_size that is not a number", ("all",))
        elif self.batch_size is not None:
            self.batch_size = checks.whole(self.batch_size, "batch_size", low=1)
        if self.patience is not None:
            checks.whole(self.patience, "patience", low=1)
        if self.callback is not None and not callable(self.callback):
            raise InvalidTypeError("callback must be a function that takes the history")
        if self.validation is not None and not (
            isinstance(self.validation, tuple | list) and len(self.validation) == 2
        ):
            raise InvalidTypeError("validation must be a pair: (inputs, targets)")
        tolerance = 0 if self.tolerance is None else self.tolerance
        self.goal = checks.number(tolerance, "tolerance", low=0)
        if isinstance(self.rule, Perceptron):
            self.goal = max(self.goal, 1.0)  # a mistake adds at least 1 to E

    def _prepare(self) -> None:
        """Check and convert all that depends on the structure."""
        suitability.check_rule(self.wiring, self.rule)
        self.plan = self.wiring.plan
        x, t = suitability.patterns(self.plan, self.inputs, self.targets, self.rule)
        size = self.batch_size or self.rule.default_batch
        batch = len(x) if size == "all" else min(int(size), len(x))
        self.lesson = Lesson(x, t, self.rule, batch, self.reduction == "mean")
        self.held_out: tuple[Floats, Floats] | None = None
        self.best: Checkpoint | None = None
        if self.validation is not None:
            try:
                self.held_out = suitability.patterns(self.plan, *self.validation, self.rule)
            except InvalidValueError as error:
                raise InvalidValueError(f"in the validation rows, {error}") from None

    def _choose(self, done: int) -> str:
        """A run that can stop early is expected to last as long again as it has so far."""
        early = self.goal or self.callback or (self.held_out and self.patience)
        epochs = min(self.epochs, max(EXPECTED, done)) if early else self.epochs
        job = epochs * len(self.lesson.inputs), self.lesson.batch, self.rule.formula
        return choice.choose(self.engine, self.plan, *job)

    def _advance(self) -> None:
        """Train for one or more whole epochs, ending early at the first that meets the goal."""
        done, storage = self.history.epochs, self.wiring.storage
        self.history.engine = self._choose(done)
        cost = choice.microseconds(
            self.history.engine, self.plan, self.lesson.batch, self.rule.formula
        )
        stretch = min(PART, STRETCH + 0.2 * len(storage.weights))  # long beside a checkpoint
        count = min(self.epochs - done, int(stretch / cost / len(self.lesson.inputs)) or 1)
        if self.held_out or self.callback:
            count = 1
        elif self.goal:
            count = min(count, 4 + 2 * done)  # so that little is wasted past the goal
        checkpoint = Checkpoint(storage, self.wiring.random if self.shuffle else None)
        try:
            while True:
                errors = self._learn(count, cost)
                met = np.flatnonzero(errors < self.goal)
                if len(met) and met[0] + 1 < count:
                    count = int(met[0]) + 1
                elif math.isfinite(errors.max()) and storage.is_finite():
                    break
                elif count > 1:
                    count //= 2
                else:
                    kept = f"from the end of epoch {done}" if done else "unchanged"
                    raise diverged(self.rule, f"in epoch {done + 1}", f"The weights are {kept}")
                checkpoint.restore()
        except BaseException:
            checkpoint.restore()
            raise
        self.history.errors += errors.tolist()
        if len(met):
            self.history.stopped_by = "convergence"

    def _learn(self, count: int, cost: float) -> Floats:
        rows, batch = len(self.lesson.inputs), self.lesson.batch
        order = np.arange(rows, dtype=np.int64)[None]
        if self.shuffle:
            order = self.wiring.random.permuted(order.repeat(count, axis=0), axis=1)
        part = batch * (int(PART / cost / batch) or 1)
        errors = np.zeros(count)
        self.wiring.storage.adopt(self.rule)
        with choice.running(self.wiring, self.history.engine) as engine:
            for start in range(0, rows, part):
                errors += engine.learn(self.lesson, order[:, start : start + part], count)
                done = self.history.epochs + count * min(1, (start + part) / rows)
                self.bar.show(done, self.history.errors)
        return errors

    def _validate(self, inputs: Floats, targets: Floats) -> None:
        history = self.history
        with choice.running(self.wiring, history.engine) as engine:
            misses = targets - engine.predict(inputs)
        error = float(np.vdot(misses, misses))
        history.validation_errors.append(error)
        if self.patience is None:
            return
        best = history.best_epoch if self.best else None
        if best is None or error < history.validation_errors[best - 1]:
            self.best, history.best_epoch = Checkpoint(self.wiring.storage), history.epochs
        elif history.epochs - best >= self.patience and not history.converged:
            history.stopped_by = "validation"

    def _call_back(self, callback: Callable[[History], object]) -> None:
        answer = callback(self.history)
        if isinstance(answer, bool | np.bool_) and answer and self.history.stopped_by == "epochs":
            self.history.stopped_by = "callback"
        if self.wiring.plan is not self.plan:  # the callback rewired the network
            self.history.best_epoch = None
            self._prepare()
