"""`fit`: from a table to a trained network, with a report on rows that it has not seen."""

import inspect
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from neurosim import checks
from neurosim.arrays import Ints
from neurosim.errors import InvalidTypeError, InvalidValueError
from neurosim.formulas.activations import ActivationLike
from neurosim.formulas.learning import learning_of
from neurosim.formulas.rule import Rule
from neurosim.formulas.rules import Adam
from neurosim.network import Network
from neurosim.tables import design, report
from neurosim.tables.design import Variable
from neurosim.tables.reading import read_table
from neurosim.tables.table import Table
from neurosim.training.history import History

Columns = str | int | Sequence[str | int]
FEW_ROWS = 20  # a table with fewer is not split
BATCH, UPDATES = 32, 2000


@dataclass(repr=False)
class Fit:
    """A trained `net` and its `history`. It prints as a report.

    `scores` holds, for each target, the accuracy or the root-mean-square error on the rows
    `held_out` (their positions in the table), or on the training rows if there are none.
    """

    net: Network
    history: History
    scores: dict[str, float]
    held_out: list[int]
    report: str

    def __repr__(self) -> str:
        return self.report


def table_from(data: Any, expect: Sequence[str]) -> Table:
    if isinstance(data, Table):
        return data
    if hasattr(data, "isna") and hasattr(data, "columns"):
        return Table.of_frame(data)
    if isinstance(data, str) or hasattr(data, "__fspath__"):
        return read_table(data, expect=expect)
    raise InvalidTypeError(f"give a path, a Table or a DataFrame, not a {type(data).__name__}")


def _listed(value: Any) -> list[Any]:
    return (
        []
        if value is None
        else [value]
        if isinstance(value, str | int | np.integer)
        else list(value)
    )


def default_rule(classes: bool, rows: int) -> Adam:
    """The fewer the rows, the more the weights decay, which keeps them from being memorised."""
    return Adam(
        0.01, weight_decay=min(0.005, 0.5 / rows), loss="cross_entropy" if classes else "squared"
    )


def fit(
    data: Any,
    target: Columns | None = None,
    *,
    hidden: int | Sequence[int] | None = None,
    activation: ActivationLike = "tanh",
    rule: Any = None,
    epochs: int | None = None,
    batch_size: int | str | None = None,
    holdout: float | None = None,
    task: str | None = None,
    inputs: Columns | None = None,
    ignore: Columns = (),
    categorical: Columns = (),
    seed: int | None = None,
    **training: Any,
) -> Fit:
    """Train a network on a file, a `Table` or a DataFrame. Columns go by name, or number from 1.

    Args:
        target: The column or columns to learn.
        hidden: The size of each hidden layer: by default 8, or none for a perceptron or delta rule.
        rule: A rule, or a function that adapts the default one, which is Adam.
        epochs: By default, enough for 2,000 updates, and at least 20.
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
        raise InvalidTypeError(
            "target names a column of the table; for arrays, see neurosim.sklearn"
        )
    table = table_from(data, [str(each) for each in _listed(target)])
    if not (wanted := list(dict.fromkeys(map(table.find, _listed(target))))):
        raise InvalidValueError(f"say which column of {table.source} is the target; {table.menu()}")
    notes = [f"Read {table.source}: {table.how}."]
    given = _inputs(table, wanted, inputs, ignore, categorical, notes)
    targets = [design.target_variable(table, column, task, notes) for column in wanted]
    rows = _complete_rows(table, given + targets, notes)
    learn, test = _split(rows, given, targets, holdout, seed)

    default = default_rule(all(each.labels for each in targets), len(learn))
    chosen: Rule = (
        rule(default) if callable(rule) and not isinstance(rule, type) else rule or default
    )
    deep = learning_of(chosen).backpropagates
    usual = [8] if deep else []
    sizes = _listed(usual if hidden is None else hidden or ())
    net = design.build(given, targets, learn, sizes, activation, seed, chosen)
    batch_size = batch_size or (BATCH if deep and chosen.default_batch == 1 else None)
    epochs = max(20, -(-UPDATES // -(-len(learn) // BATCH))) if epochs is None else epochs
    training = {"batch_size": batch_size, "shuffle": True, **training}
    history = net.train(_cells(given, learn), _cells(targets, learn), chosen, epochs, **training)

    judged = test if len(test) else learn
    answers = net.predict(_cells(given, judged))
    scores, lines = report.judge(targets, judged, answers, held_out=bool(len(test)))
    summary = report.summary(given, targets, net, history, len(learn))
    return Fit(
        net,
        history,
        scores,
        test.tolist(),
        "\n".join([*dict.fromkeys(notes), *summary, "", *lines]),
    )


def _inputs(
    table: Table, targets: list[str], inputs: Any, ignore: Any, categorical: Any, notes: list[str]
) -> list[Variable]:
    unwanted = {*targets, *map(table.find, _listed(ignore))}
    words = set(map(table.find, _listed(categorical)))
    columns = table.columns if inputs is None else dict.fromkeys(map(table.find, _listed(inputs)))
    variables = []
    for column in (each for each in columns if each not in unwanted):
        if (
            inputs is None
            and column not in words
            and (why := design.why_not_an_input(table, column))
        ):
            notes.append(f"Left out {column}: {why} (the inputs option can keep it).")
        elif column in words or not table.is_numeric(column):
            variables.append(design.as_categories(table, column))
        else:
            advice = "; mend it, or name the column in --categorical or --ignore"
            variables.append(design.as_numbers(table, column, advice))
    if not variables:
        raise InvalidValueError(f"no column is left as an input. {' '.join(notes)}")
    return variables


def _complete_rows(table: Table, variables: list[Variable], notes: list[str]) -> Ints:
    gaps = {each.name: gone for each in variables if (gone := table.missing(each.name)).any()}
    rows = np.flatnonzero(~np.any([np.zeros(len(table), bool), *gaps.values()], axis=0))
    where = checks.listing([f"{gone.sum():,} in {name}" for name, gone in gaps.items()])
    marks = {
        table.columns[name][row].strip()
        for name in gaps
        for row in np.flatnonzero(gaps[name]).tolist()
    }
    where += f"; marked {checks.listing(sorted(marks - {''}))}" if marks - {""} else ""
    if gaps:
        notes.append(
            f"Left out {checks.count(len(table) - len(rows), 'row')} with missing cells ({where})."
        )
    if not len(rows):
        raise InvalidValueError(f"{table.source} has no row without a missing cell ({where})")
    return rows


def _split(
    rows: Ints,
    inputs: list[Variable],
    targets: list[Variable],
    share: float | None,
    seed: int | None,
) -> tuple[Ints, Ints]:
    """Training and held-out rows. Each class is held out in proportion, and never wholly."""
    if share is None:
        truth_table = (
            len(rows) == 2 ** len(inputs) == len(set(map(tuple, _cells(inputs, rows[:4096]))))
        )
        share = (
            0
            if len(rows) < FEW_ROWS
            or (truth_table and all(len(set(v.values[rows])) == 2 for v in inputs))
            else 0.2
        )
    share = checks.number(share, "holdout", 0, 0.9)
    random = np.random.default_rng(None if seed is None else [checks.whole(seed, "seed"), 1])
    groups: dict[Any, list[int]] = {}
    for row in random.permutation(rows).tolist():
        groups.setdefault(tuple(each.values[row] for each in targets if each.labels), []).append(
            row
        )
    test = [
        row
        for group in groups.values()
        for row in group[: min(round(share * len(group)), len(group) - 1)]
    ]
    return np.setdiff1d(rows, test), np.sort(np.array(test, dtype=np.int64))


def _cells(variables: list[Variable], rows: Ints) -> NDArray[Any]:
    return np.array([each.values[rows] for each in variables]).T
