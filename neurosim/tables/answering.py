"""A network's answers for a table: one row for each of its rows."""

import csv
import io
import re
from dataclasses import replace
from typing import Any

import numpy as np

from neurosim import checks
from neurosim.errors import InvalidValueError
from neurosim.model.coding import Label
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
    rows = np.empty((len(table), len(columns)), object if coder.labels else float)
    whole = np.ones(len(table), bool)
    for n, (name, column) in enumerate(zip(coder.columns, columns, strict=True)):
        marked = replace(table, markers=_markers(table, coder, name))
        if name in coder.labels:
            rows[:, n] = _labels(marked, column, coder, name)
        else:
            rows[:, n] = marked.strict_numbers(column)
        if name not in coder.filled:
            whole &= ~marked.missing(column)
    if plan.is_recurrent and not whole.all():
        raise InvalidValueError(
            f"the network has delays, so the rows of {table.source} are steps of one sequence, but "
            f"step {whole.argmin() + 1} has a missing cell, on which all later answers depend"
        )
    answers = np.full((len(table), len(targets.columns)), None)
    answers[whole] = net.predict(rows[whole], engine)
    return dict(zip(targets.columns, answers.T.tolist(), strict=True))


def _markers(table: Table, coder: Coder, name: str) -> list[str]:
    """What stands for a gap in an input. The network knows better than a few new rows can."""
    if name in coder.labels:
        return [marker for marker in table.markers if marker not in coder.labels[name]]
    return [*table.markers, *cells.BLANKS]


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


def _labels(table: Table, column: str, coder: Coder, name: str) -> list[Label | None]:
    """Each cell as the label that the network knows it by, or None for a gap."""
    words = table.words(column)
    number_of = dict(zip(words, table.numbers(column).tolist(), strict=True))
    known = {place: label for label, place in coder.labels[name].items()}
    found = {}
    for word, number in number_of.items():
        place = coder.place(name, word)
        if place not in known:
            place = coder.place(name, number)
        found[word] = known.get(place)
    for row in np.flatnonzero(~table.missing(column)).tolist():
        if found[words[row]] is None:
            seen = checks.listing(known.values())
            table.refuse(row, column, f"was never seen in training, which had {seen}")
    return [found[word] for word in words]


def as_csv(answers: dict[str, list[Any]]) -> str:
    """A header and the rows. Text that a spreadsheet would run as a formula gets a leading '."""

    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(map(_harmless, answers))
    for row in zip(*answers.values(), strict=True):
        writer.writerow(map(_harmless, row))
    return text.getvalue()


def _harmless(value: object) -> object:
    if not isinstance(value, str) or cells.is_number(value):
        return value
    return f"'{value}" if value.lstrip().startswith(("=", "+", "-", "@")) else value
