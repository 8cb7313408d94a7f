"""Trains a network on a problem: with the user's settings, and a default for each of the rest."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from neurosim.errors import InvalidTypeError
from neurosim.formulas.activations import ActivationLike
from neurosim.formulas.learning import learning_of
from neurosim.formulas.rule import Rule
from neurosim.model.coding import Scale
from neurosim.network import Network
from neurosim.tables import building, choosing, report
from neurosim.tables.building import Shape
from neurosim.tables.problem import Problem
from neurosim.tables.variables import cells_of, signals_of
from neurosim.training.history import History

RuleWish = Rule | Callable[[Rule], Rule] | None

BATCH, LARGE_BATCH = 32, 128
MANY_ROWS = 5000  # from which batches are large
FEWEST_TO_SEARCH = 10  # rows
LONGER = 1.3  # than the best trial, since the default rule slows down near the end

# Where nothing is searched for:
HIDDEN = 8
UPDATES = 2000
FEWEST_EPOCHS = 20

GOALS = ("tolerance", "validation", "callback")  # options of `train` that end a run themselves
STEP_OPTIONS = ("reduction", "clip")  # those that change each update, so that trials need them too


class Trainer:
    """`options` holds further arguments of `Network.train`."""

    def __init__(
        self,
        problem: Problem,
        *,
        rule: RuleWish,
        batch_size: int | str | None,
        seed: int | None,
        options: dict[str, Any],
    ) -> None:
        self.problem = problem
        self.seed = seed
        self.options = options
        self.rows = len(problem.training)
        self.inputs = problem.input_codings()
        self.targets = problem.target_codings()
        self.are_classes = all(each.labels for each in problem.targets)
        self.default_rule = building.default_rule(self.are_classes, self.rows)
        self.rule = _adapted(self.default_rule, rule)
        self.backpropagates = learning_of(self.rule).backpropagates
        self.output_activations = building.output_activations(self.targets, self.rule)
        if batch_size is None and self.backpropagates and self.rule.default_batch == 1:
            batch_size = BATCH if self.rows < MANY_ROWS else LARGE_BATCH
        self.batch_size = batch_size

    def choose(
        self, hidden: list[int] | None, activation: ActivationLike | None, epochs: int | None
    ) -> tuple[Shape, int]:
        """The shape and the epochs. What is given is kept."""
        length = self._usual_epochs() if epochs is None else epochs
        has_a_goal = any(self.options.get(name) for name in GOALS)
        needs_epochs = epochs is None and not has_a_goal
        best = None
        if (hidden is None or needs_epochs) and epochs != 0 and self._can_search():
            best, tried = self._search(epochs).best(choosing.candidates(hidden, activation))
        if best is None:  # if every trial diverged, the run itself will say so
            return self._usual_shape(hidden, activation), length

        chosen = []
        if hidden is None:
            chosen.append(report.choice(best.shape, tried))
        if needs_epochs:
            slows = self.rule is self.default_rule
            length = math.ceil(LONGER * best.epochs) if slows else best.epochs
            chosen.append("the epochs, by early stopping")
        self.problem.notes.append(
            f"Chosen on rows set aside from the training rows: {'; '.join(chosen)}."
        )
        return best.shape, length

    def train(self, shape: Shape, epochs: int) -> tuple[Network, History]:
        net = building.build(self.inputs, self.targets, shape, self.output_activations, self.seed)
        inputs = cells_of(self.problem.inputs, self.problem.training)
        targets = cells_of(self.problem.targets, self.problem.training)
        slows = self.rule is self.default_rule and epochs > 0
        rules = choosing.slowing(self.default_rule, epochs) if slows else self.rule
        options = {"batch_size": self.batch_size, "shuffle": True, **self.options}
        return net, net.train(inputs, targets, rules, epochs, **options)

    def _usual_shape(self, hidden: list[int] | None, activation: ActivationLike | None) -> Shape:
        if hidden is None:
            hidden = [HIDDEN] if self.backpropagates else []
        return Shape(hidden, activation or "tanh")

    def _usual_epochs(self) -> int:
        updates_in_an_epoch = math.ceil(self.rows / BATCH)
        return max(FEWEST_EPOCHS, math.ceil(UPDATES / updates_in_an_epoch))

    def _can_search(self) -> bool:
        has_rows_to_spare = self.rows >= FEWEST_TO_SEARCH and not self.problem.is_learnt_whole
        return self.backpropagates and has_rows_to_spare

    def _search(self, epochs: int | None) -> choosing.Search:
        problem = self.problem
        distinct = np.setdiff1d(problem.training, problem.copies)
        rows = distinct if len(distinct) >= 10 else problem.training
        rows = problem.dealt(problem.random.permutation(rows)[: choosing.MOST_ROWS])
        return choosing.Search(
            make=self._network_for_signals,
            inputs=signals_of(problem.inputs, self.inputs, rows),
            targets=signals_of(problem.targets, self.targets, rows),
            are_classes=self.are_classes,
            rule=self.rule,
            batch_size=self.batch_size,
            engine=self.options.get("engine", "auto"),
            options={name: self.options[name] for name in STEP_OPTIONS if name in self.options},
            most_epochs=epochs,
        )

    def _network_for_signals(self, shape: Shape) -> Network:
        """It codes nothing, so that the rows are coded only once for all the trials."""
        inputs = [Scale(f"X{n}") for n in range(len(self.inputs))]
        targets = [Scale(f"Y{n}") for n in range(len(self.targets))]
        return building.build(inputs, targets, shape, self.output_activations, self.seed)


def _adapted(default: Rule, wish: RuleWish) -> Rule:
    if wish is None:
        return default
    if callable(wish) and not isinstance(wish, type):
        try:
            wish = wish(default)
        except TypeError as error:
            raise InvalidTypeError(
                f"in fit, a function for a rule is given the default rule to adapt ({error}); "
                "to vary a rule by epoch, use Network.train"
            ) from error
    return learning_of(wish).rule
