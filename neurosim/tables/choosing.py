"""Chooses a network's shape, and how long to train it, on rows set aside from the training rows."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from neurosim.arrays import Bools, Floats
from neurosim.errors import DivergenceError
from neurosim.formulas.activations import ActivationLike
from neurosim.formulas.rule import Rule
from neurosim.formulas.rules import Adam
from neurosim.network import Network
from neurosim.tables.building import Shape

SHAPES = [
    Shape((), "tanh"),
    Shape((8,), "tanh"),
    Shape((64,), "leaky_relu"),
    Shape((24, 24), "tanh"),
]
FOLDS = 5  # a fifth of the rows are set aside at a time
ENOUGH = 60  # rows to judge by; a small table sets several fifths aside in turn
MOST_ROWS = 20_000

FIRST_LOOK = 20  # updates
PATIENCE = 300  # updates
MOST_UPDATES = 15_000
LEAST_PATIENCE = 4  # epochs
FEWEST_EPOCHS, MOST_EPOCHS = 40, 2000  # at which a search is cut off
REAL_GAIN = 0.02  # of the error

RATE_SHARES = (1, 1, 1, 0.3, 0.1)  # in each fifth of a run

# A row's error is the sum of its outputs' squared misses. A wrong class makes that about 1, and a
# number is scaled so that guessing its mean does. Less than this is not worth a longer search.
NEGLIGIBLE_FOR_CLASSES, NEGLIGIBLE_FOR_NUMBERS = 0.03, 0.001


class Trial(NamedTuple):
    shape: Shape
    epochs: int
    errors: Floats  # of each row that was set aside


def candidates(hidden: list[int] | None, activation: ActivationLike | None) -> list[Shape]:
    """The simplest come first."""
    if hidden is not None:
        return [Shape(hidden, activation or "tanh")]
    return [Shape(shape.hidden, activation or shape.activation) for shape in SHAPES]


def slowing(rule: Adam, epochs: int) -> Callable[[int], Rule]:
    """The rate falls over the second half of a run, so that the last batches leave no mark."""
    rules = [replace(rule, learning_rate=rule.learning_rate * share) for share in RATE_SHARES]
    return lambda done: rules[len(rules) * done // epochs]


class Fold(NamedTuple):
    net: Network
    learnt: tuple[Floats, Floats]
    aside: tuple[Floats, Floats]


@dataclass
class Search:
    """Tries shapes in turn.

    Attributes:
        make: Gives a new network that takes signals.
        inputs: Signals, in an order in which every fifth row is a fair sample.
        options: Further arguments of `Network.train`.
    """

    make: Callable[[Shape], Network]
    inputs: Floats
    targets: Floats
    are_classes: bool
    rule: Rule
    batch_size: int | str | None
    engine: str
    options: dict[str, Any]
    most_epochs: int | None

    @property
    def negligible(self) -> float:
        return NEGLIGIBLE_FOR_CLASSES if self.are_classes else NEGLIGIBLE_FOR_NUMBERS

    def best(self, shapes: list[Shape]) -> tuple[Trial | None, list[Shape]]:
        """The best, and all that were tried. A larger one must do better than chance explains."""
        best = None
        tried = []
        for shape in shapes:
            tried.append(shape)
            try:
                trial = self._try(shape)
            except DivergenceError:
                continue
            if best is None or _is_clearly_better(trial.errors, best.errors):
                best = trial
            if trial.errors.mean() < self.negligible:
                break
        return best, tried

    def _try(self, shape: Shape) -> Trial:
        """Train until the error has not fallen for as long again as it took to get there."""
        rows = len(self.inputs)
        count = min(FOLDS, math.ceil(FOLDS * ENOUGH / rows))
        folds = [self._fold(shape, np.arange(rows) % FOLDS == n) for n in range(count)]
        batch = self.batch_size if isinstance(self.batch_size, int) else rows
        updates_in_an_epoch = math.ceil((1 - 1 / FOLDS) * rows / batch)
        first_look = math.ceil(FIRST_LOOK / updates_in_an_epoch)
        patience = max(LEAST_PATIENCE, PATIENCE // updates_in_an_epoch)
        affordable = min(MOST_EPOCHS, max(FEWEST_EPOCHS, MOST_UPDATES // updates_in_an_epoch))
        most = self.most_epochs or affordable

        done = last_gain = min(first_look, most)
        best = Trial(shape, done, self._go_on(folds, done))
        while done < min(most, 2 * last_gain + patience):
            more = min(max(first_look, done // 2), most - done)
            done += more
            trial = Trial(shape, done, self._go_on(folds, more))
            gain = best.errors.mean() - trial.errors.mean()
            if gain > REAL_GAIN * best.errors.mean() + self.negligible / 10:
                last_gain = done
            if gain > 0:
                best = trial
        return best

    def _fold(self, shape: Shape, is_aside: Bools) -> Fold:
        learnt = self.inputs[~is_aside], self.targets[~is_aside]
        return Fold(self.make(shape), learnt, (self.inputs[is_aside], self.targets[is_aside]))

    def _go_on(self, folds: list[Fold], epochs: int) -> Floats:
        """The errors after so many more epochs."""
        errors = []
        for net, learnt, (inputs, targets) in folds:
            net.train(
                *learnt,
                self.rule,
                epochs,
                batch_size=self.batch_size,
                shuffle=True,
                engine=self.engine,
                progress=False,
                **self.options,
            )
            errors.append(((net.predict(inputs, self.engine) - targets) ** 2).sum(axis=1))
        return np.concatenate(errors)


def _is_clearly_better(errors: Floats, others: Floats) -> bool:
    """By more than one standard error or, on a few rows, by more than about two."""
    gains = others - errors
    standard_error = gains.std() / math.sqrt(len(gains))
    return bool(gains.mean() > (1 + 20 / len(gains)) * standard_error)
