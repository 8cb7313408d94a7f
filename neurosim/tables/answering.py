"""A network's answers for a table: one row for each of its rows."""

import csv
import io
import re
from dataclasses import replace
from typing import Any

import numpy as np

from neurosim import checks
from neurosim.errors import InvalidValueError
from neurosim.network import Network
from neurosim.patterns.coder import Coder, input_coder, output_coder
from neurosim.tables import cells
from neurosim.tables.reading import table_from
from neurosim.tables.table import Table


def predict_table(net: Network, data: Any, engine: str = "auto") -> dict[str, list[Any]]:
    """Each target's answers for a file, a `Table` or a DataFrame, whose columns go by name.

    A gap is filled as its column's coding says, which it does in any network from `fit`. If not,
    the row's answer is None. If the network has delays, the rows are the steps of one sequence.
    """
    plan = net.snapshot().plan
    plan.check_runnable()
    coder, targets = input_coder(plan), output_coder(plan)
    table = table_from(data, coder.columns)
    columns = _match(coder, targets, table)
    labels = {label for known in coder.labels.values() for label in known}
    table = replace(table, markers=[each for each in table.markers if each not in labels])
    whole = np.ones(len(table), bool)
    for name, column in zip(coder.columns, columns, strict=True):
        if name not in coder.filled:
            whole &= ~table.missing(column)
    if plan.is_recurrent and not whole.all():
        raise InvalidValueError(
            f"the network has delays, so the rows of {table.source} are steps of one sequence, but "
            f"step {whole.argmin() + 1} has a missing cell, on which all later answers depend"
        )
    rows = np.empty((len(table), len(columns)), object if coder.labels else float)
    for n, (name, column) in enumerate(zip(coder.columns, columns, strict=True)):
        if name in coder.labels:
            rows[:, n] = _labels(table, column, coder, name)
        else:
            rows[:, n] = table.strict_numbers(column)
    answers = np.full((len(table), len(targets.columns)), None)
    answers[whole] = net.predict(rows[whole], engine)
    return dict(zip(targets.columns, answers.T.tolist(), strict=True))


def _match(inputs: Coder, targets: Coder, table: Table) -> list[str]:
    """The table's column for each input. With no names on one side, they go by position."""
    ours, theirs = inputs.columns, list(table.columns)
    missing = [name for name in ours if not table.named(name)]
    unnamed = all(re.fullmatch(r"(column |X)\d+", name) for name in ours)
    if len(ours) == len(theirs) and (not table.has_header or (unnamed and missing == ours)):
        return theirs
    # Numbered columns mean the same only if the file still has all those that it was trained on.
    if not table.has_header and (missing or set(targets.columns) - set(theirs)):
        raise InvalidValueError(
            f"{table.source} has no header and {checks.count(len(theirs), 'column')}, but the "
            f"network takes {len(ours)}: {checks.listing(ours)}"
        )
    if missing:
        raise InvalidValueError(f"{table.source} lacks {checks.listing(missing)}; {table.menu()}")
    return [table.find(name) for name in ours]


def _labels(table: Table, column: str, coder: Coder, name: str) -> list[Any]:
    words, numbers = table.words(column), table.numbers(column).tolist()
    known = {place: label for label, place in coder.labels[name].items()}
    found = {
        word: known.get(coder.place(name, word), known.get(coder.place(name, number)))
        for word, number in dict(zip(words, numbers, strict=True)).items()
    }
    for row in np.flatnonzero(~table.missing(column)).tolist():
        if found[words[row]] is None:
            seen = checks.listing(known.values())
            table.refuse(row, column, f"was never seen in training, which had {seen}")
    return [found[word] for word in words]


def as_csv(answers: dict[str, list[Any]]) -> str:
    """A header and the rows. Text that a spreadsheet would run as a formula gets a leading '."""

    def cell(value: Any) -> Any:
        risky = (
            isinstance(value, str)
            and value.lstrip()[:1] in tuple("=+-@")
            and not cells.is_number(value)
        )
        return f"'{value}" if risky else value

    text = io.StringIO()
    rows = (answers, *zip(*answers.values(), strict=True))
    csv.writer(text, lineterminator="\n").writerows(map(cell, row) for row in rows)
    return text.getvalue()
