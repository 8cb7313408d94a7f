"""`fit`: from a table to a trained network, with a report on rows that it has not seen."""

import inspect
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from neurosim import checks
from neurosim.errors import InvalidTypeError, InvalidValueError
from neurosim.formulas.activations import ActivationLike
from neurosim.formulas.learning import learning_of
from neurosim.formulas.rule import Rule
from neurosim.model.coding import Scale
from neurosim.network import Network
from neurosim.tables import building, choosing, report
from neurosim.tables.building import Shape
from neurosim.tables.problem import Problem, Wishes, signals_of
from neurosim.tables.reading import table_from
from neurosim.tables.table import Table
from neurosim.tables.variables import cells_of
from neurosim.training.history import History

Columns = str | int | Sequence[str | int]
BATCH, UPDATES = 32, 2000


@dataclass(repr=False)
class Fit:
    """A trained `net` and its `history`. It prints as a report.

    `scores` holds, for each target, the accuracy or the root-mean-square error on the rows
    `held_out` (their positions in the table), or on the training rows if there are none.
    `baselines` holds those of always guessing the training rows' commonest class, or their mean.
    """

    net: Network
    history: History
    scores: dict[str, float]
    baselines: dict[str, float]
    held_out: list[int]
    report: str

    def __repr__(self) -> str:
        return self.report


def fit(
    data: Any,
    target: Columns | None = None,
    *,
    hidden: int | Sequence[int] | None = None,
    activation: ActivationLike | None = None,
    rule: Rule | Callable[[Rule], Rule] | None = None,
    epochs: int | None = None,
    batch_size: int | str | None = None,
    holdout: float | None = None,
    task: str | None = None,
    inputs: Columns | None = None,
    ignore: Columns | None = None,
    categorical: Columns | None = None,
    seed: int | None = None,
    **training: Any,
) -> Fit:
    """Train a network on a file, a `Table` or a DataFrame. Columns go by name, or number from 1.

    Unless they are given, the hidden layers and the epochs are chosen on rows that are set aside
    from the training rows.

    Args:
        target: The column or columns to learn.
        hidden: The size of each hidden layer, or 0 for none.
        activation: Of the hidden neurons. If only `hidden` is given, it is tanh.
        rule: A rule, or a function that adapts the default one, which is Adam.
        holdout: The share of rows kept for the report: by default 0.2, or 0 for a truth table.
        task: "classes" or "numbers", if the targets should not decide that.
        inputs: Exactly these columns. By default all but targets, identifiers and `ignore`.
        categorical: Inputs to take as categories although they hold numbers.
        training: Further arguments of `Network.train`, such as `engine` and `tolerance`.
    """
    checks.choice(task, "task", (None, "classes", "numbers"))
    if unknown := training.keys() - inspect.signature(Network.train).parameters.keys():
        raise InvalidTypeError(f"fit has no option {min(unknown)!r}")
    if isinstance(target, np.ndarray) or hasattr(target, "iloc"):
        raise InvalidTypeError("target names a column; for arrays, see neurosim.sklearn")
    if epochs is not None:
        checks.whole(epochs, "epochs")
    table = table_from(data, [str(each) for each in _listed(target)])
    wishes = Wishes(
        targets=_names(table, target),
        inputs=None if inputs is None else _names(table, inputs),
        ignore=_names(table, ignore),
        categorical=_names(table, categorical),
        task=task,
    )
    if not wishes.targets:
        raise InvalidValueError(f"say which column of {table.source} is the target; {table.menu()}")
    random = np.random.default_rng(None if seed is None else [checks.whole(seed, "seed"), 1])
    problem = Problem(table, wishes, holdout, random)

    fitting = Fitting(problem, rule, batch_size, seed, training)
    sizes = None if hidden is None else _listed(hidden or ())
    net, history = fitting.train(*fitting.choose(sizes, activation, epochs))
    judged = report.judge(problem, net)
    lines = [*problem.notes, *report.summary(problem, net, history), "", *judged.lines]
    held_out = problem.held_out.tolist()
    return Fit(net, history, judged.scores, judged.baselines, held_out, "\n".join(lines))


def _listed(value: Any) -> list[Any]:
    if value is None:
        return []
    return [value] if isinstance(value, str | int | np.integer) else list(value)


def _names(table: Table, columns: Columns | None) -> list[str]:
    return list(dict.fromkeys(map(table.find, _listed(columns))))


def _adapted(default: Rule, given: Any) -> Rule:
    if given is None:
        return default
    is_a_function = callable(given) and not isinstance(given, type)
    return learning_of(given(default) if is_a_function else given).rule


class Fitting:
    """The user's settings, with a default for each that they left out."""

    def __init__(
        self,
        problem: Problem,
        rule: Rule | Callable[[Rule], Rule] | None,
        batch_size: int | str | None,
        seed: int | None,
        options: dict[str, Any],
    ) -> None:
        self.problem, self.seed, self.options = problem, seed, options
        self.inputs, self.targets = problem.input_codings(), problem.target_codings()
        rows = len(problem.training)
        self.are_classes = all(each.labels for each in problem.targets)
        self.default = building.default_rule(self.are_classes, rows)
        self.rule = _adapted(self.default, rule)
        self.is_ours = self.rule is self.default
        self.backpropagates = learning_of(self.rule).backpropagates
        self.outputs = building.output_activations(self.targets, self.rule)
        if batch_size is None and self.backpropagates and self.rule.default_batch == 1:
            batch_size = BATCH if rows < 5000 else 4 * BATCH
        self.batch_size = batch_size

    def choose(
        self, hidden: list[int] | None, activation: ActivationLike | None, epochs: int | None
    ) -> tuple[Shape, int]:
        usual = [8] if self.backpropagates else []
        shape = Shape(usual if hidden is None else hidden, activation or "tanh")
        updates_in_an_epoch = math.ceil(len(self.problem.training) / BATCH)
        length = max(20, math.ceil(UPDATES / updates_in_an_epoch)) if epochs is None else epochs
        has_a_goal = any(self.options.get(name) for name in ("tolerance", "validation", "callback"))
        if self.problem.is_learnt_whole or len(self.problem.training) < 10 or epochs == 0:
            return shape, length
        if not self.backpropagates or (hidden is not None and (epochs or has_a_goal)):
            return shape, length

        best, tried = self._search(epochs).best(choosing.candidates(hidden, activation))
        if best is None:  # all diverged, as the run itself will now say
            return shape, length
        chosen = [report.choice(best.shape, tried)] if hidden is None else []
        if epochs is None and not has_a_goal:
            length = math.ceil(1.3 * best.epochs) if self.is_ours else best.epochs
            chosen.append("the epochs, by early stopping")
        self.problem.notes.append(
            f"Chosen on rows set aside from the training rows: {'; '.join(chosen)}."
        )
        return best.shape, length

    def _search(self, epochs: int | None) -> choosing.Search:
        problem = self.problem
        rows = problem.random.permutation(problem.training)[: choosing.MOST_ROWS]
        rows = problem.dealt(rows)
        x = signals_of(problem.inputs, self.inputs, rows)
        t = signals_of(problem.targets, self.targets, rows)

        def make(shape: Shape) -> Network:
            inputs = [Scale(f"X{n}") for n in range(x.shape[1])]
            targets = [Scale(f"Y{n}") for n in range(t.shape[1])]
            return building.build(inputs, targets, shape, self.outputs, self.seed)

        return choosing.Search(
            make=make,
            inputs=x,
            targets=t,
            are_classes=self.are_classes,
            rule=self.rule,
            batch_size=self.batch_size,
            engine=self.options.get("engine", "auto"),
            most_epochs=epochs,
        )

    def train(self, shape: Shape, epochs: int) -> tuple[Network, History]:
        problem = self.problem
        net = building.build(self.inputs, self.targets, shape, self.outputs, self.seed)
        x, t = (cells_of(each, problem.training) for each in (problem.inputs, problem.targets))
        rules = choosing.slowing(self.default, epochs) if self.is_ours and epochs else self.rule
        options = {"batch_size": self.batch_size, "shuffle": True, **self.options}
        return net, net.train(x, t, rules, epochs, **options)
