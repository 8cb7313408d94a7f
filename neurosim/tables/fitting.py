"""`fit`: from a table to a trained network, with a report on rows that it has not seen."""

import inspect
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from neurosim import checks
from neurosim.errors import InvalidTypeError, InvalidValueError
from neurosim.formulas.activations import ActivationLike
from neurosim.formulas.rule import Rule
from neurosim.network import Network
from neurosim.tables import report
from neurosim.tables.problem import Problem, Wishes
from neurosim.tables.reading import table_from
from neurosim.tables.table import Table
from neurosim.tables.training import Trainer
from neurosim.training.history import History

Columns = str | int | Sequence[str | int]


@dataclass(repr=False)
class Fit:
    """What `fit` returns. It prints as a report."""

    net: Network
    """The trained network, which takes and gives the table's own values."""
    history: History
    """Of its training."""
    scores: dict[str, float]
    """For each target, the accuracy or the root-mean-square error on the held-out rows, or on the
    training rows if there are none."""
    baselines: dict[str, float]
    """The scores of always guessing the training rows' commonest class, or their mean."""
    held_out: list[int]
    """The positions in the table of the rows that were kept from training."""
    report: str
    """What was read, left out, chosen and scored, in words."""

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
        epochs: The most passes over the training rows.
        batch_size: Rows for each update: by default 32 or, from 5,000 training rows, 128.
        holdout: The share of rows kept for the report: by default 0.2, or 0 for a truth table.
        task: "classes" or "numbers", if the targets should not decide that.
        inputs: Exactly these columns. By default all but targets, identifiers and `ignore`.
        ignore: Columns to leave out.
        categorical: Columns to take as categories although they hold numbers.
        seed: Of the split, the weights and the shuffling.
        training: Further arguments of `Network.train`, such as `engine` and `tolerance`.
    """
    checks.choice(task, "task", (None, "classes", "numbers"))
    known = inspect.signature(Network.train).parameters.keys() - {"self", "targets"}
    if unknown := training.keys() - known:
        raise InvalidTypeError(f"fit has no option {min(unknown)!r}")
    if isinstance(target, np.ndarray) or hasattr(target, "iloc"):
        raise InvalidTypeError("target names a column; for arrays, see neurosim.sklearn")
    if epochs is not None:
        checks.whole(epochs, "epochs")
    if batch_size is not None and not isinstance(batch_size, str):
        batch_size = checks.whole(batch_size, "batch_size", 1)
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

    trainer = Trainer(problem, rule=rule, batch_size=batch_size, seed=seed, options=training)
    shape, epochs = trainer.choose(_sizes(hidden), activation, epochs)
    net, history = trainer.train(shape, epochs)
    judged = report.judge(problem, net)
    summary = report.summary(problem, net, trainer.rule, history)
    return Fit(
        net=net,
        history=history,
        scores=judged.scores,
        baselines=judged.baselines,
        held_out=problem.held_out.tolist(),
        report="\n".join([*problem.notes, *summary, "", *judged.lines]),
    )


def _listed(value: Any) -> list[Any]:
    """What the user gave as none, one or several."""
    if value is None:
        return []
    is_several = isinstance(value, Iterable) and not isinstance(value, str)
    return list(value) if is_several else [value]


def _sizes(hidden: int | Sequence[int] | None) -> list[int] | None:
    if hidden is None:
        return None
    sizes = _listed(hidden)
    return [] if sizes == [0] else sizes


def _names(table: Table, columns: Columns | None) -> list[str]:
    return list(dict.fromkeys(map(table.find, _listed(columns))))
