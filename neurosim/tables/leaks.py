"""Columns that would give the answer away, and so make a score false.

A file is often sorted by its target. Its row numbers then foretell the target, although they say
nothing of a new row. Wherever the target is looked at here, it is on the training rows only.
"""

import re

import numpy as np

from neurosim.arrays import Floats, Ints
from neurosim.tables.table import Table
from neurosim.tables.variables import Variable

MOST_CATEGORIES = 100
DATE = re.compile(r"\d{1,4}([-./])\d\d?\1(\d{4}|\d\d)\b")
NO_NAME = re.compile(r"column \d+|Unnamed: \d+")
ID_NAME = re.compile(r"(?i:(^|[\W_])id\.?$|^id[\W_])|[a-z]I[dD]$")
NUMBER_NAME = re.compile(r"(?i)(^|[\W_])(key|no|nr|row|rownames|serial)\.?$|^(#|index|idx)$")
MEASURE_NAME = re.compile(
    r"^x\d?$|(?i:^t$|\(.+\)|(^|[\W_])(time|year|month|week|day|hour|minute|second|age|dose|"
    r"temp|temperature|height|weight|mass|size|length|distance|speed|price|score|angle)s?($|[\W_]))"
)
IDENTIFIER = "it looks like an identifier"


def why_not_an_input(
    table: Table, column: str, targets: list[Variable], training: Ints, is_alone: bool
) -> str | None:
    """A reason to leave a column out unless it is asked for."""
    there = ~table.missing(column)
    if not there.any():
        return "it is empty"
    if not table.is_numeric(column):
        words = np.array(table.words(column), dtype=object)[there]
        return _why_not_these_words(set(words), len(words), is_alone)

    values = table.numbers(column)[there]
    if len(values) < 4 or (values % 1).any():
        return None
    distinct = len(np.unique(values))
    is_distinct = distinct >= 0.9 * len(values)
    if ID_NAME.search(column) and (is_distinct or distinct > 20):
        return IDENTIFIER
    if not is_distinct:
        return None
    if NUMBER_NAME.search(column):
        return IDENTIFIER
    is_first = column == next(iter(table.columns))
    if NO_NAME.fullmatch(column) and not is_alone:
        is_one = (
            (is_first and table.has_header) or _counts(values) or (is_first and _is_code(values))
        )
        return IDENTIFIER if is_one else None
    if MEASURE_NAME.search(column) or not _counts(values):
        return None
    order = training[there[training]]
    order = order[np.argsort(table.numbers(column)[order])]
    if any(_may_be_sorted(each, table.numbers(column), order, is_alone) for each in targets):
        return "it seems to number the rows"
    return None


def _why_not_these_words(words: set[str], rows: int, is_alone: bool) -> str | None:
    if len(words) > 2 and all(map(DATE.match, words)):
        return "it holds dates"
    if (rows >= 8 and len(words) >= 0.9 * rows) or (len(words) == rows > 2 and not is_alone):
        return IDENTIFIER
    return f"it has {len(words):,} different words" if len(words) > MOST_CATEGORIES else None


def _counts(values: Floats) -> bool:
    """Whether whole numbers lie too close to have missed each other by chance, or run in order."""
    if len(values) < 8 or len(np.unique(values)) < len(values):
        return False
    expected_ties = len(values) ** 2 / (2 * np.ptp(values))
    steps = np.diff(values)
    return bool(expected_ties > 4 or (steps > 0).all() or (steps < 0).all())


def _is_code(values: Floats) -> bool:
    """Large, and not rounded as a price or a population would be."""
    return bool(values.min() >= 10_000 and (values % 10 == 0).mean() < 0.5)


def _may_be_sorted(target: Variable, counter: Floats, order: Ints, is_alone: bool) -> bool:
    """Whether the target follows the counter as it would if the rows had been sorted by it."""
    y, is_dense = target.numbers[order], np.ptp(counter[order]) < 10 * len(order)
    changes = np.diff(y)
    if target.labels is not None or len(np.unique(y)) <= 10:
        in_blocks = np.count_nonzero(changes) < len(np.unique(y))
        return bool(is_dense and (in_blocks or not is_alone))
    # Sorted values go one way, by uneven steps, and turn back only where a new group starts.
    changes = changes if np.median(changes) >= 0 and (changes < 0).mean() < 0.5 else -changes
    is_back = changes < 0
    if is_back.mean() > 0.2 or (changes[is_back] > -np.ptp(y) / 5).any():
        return False
    slopes = (changes / np.diff(counter[order]))[~is_back]
    return bool(np.median(abs(np.diff(slopes))) >= 0.4 * np.median(slopes))


def gives_the_answer(given: Variable, target: Variable, training: Ints) -> bool:
    """Whether this input alone settles the target in about 99 of 100 training rows."""
    rows = training[~given.gaps[training]]
    if len(rows) < max(10, len(training) / 2):
        return False
    order = np.argsort(given.numbers[rows], kind="stable")
    x, y = given.numbers[rows][order], target.numbers[rows][order]
    kinds, groups = np.unique(x, return_inverse=True)
    if not np.ptp(y) or len(kinds) == 1:
        return False
    if 3 * len(kinds) <= len(rows):  # few values: does each have one answer?
        usual = np.array([np.median(y[groups == n]) for n in range(min(len(kinds), 1000))])
        if len(kinds) <= 1000 and (y != usual[groups]).sum() <= _allowed(y):
            return True
    if given.labels is not None:
        return False
    if target.labels is None:
        return bool(abs(np.corrcoef(x / abs(x).max(), y / abs(y).max())[0, 1]) > 0.999)
    changes = np.diff(y) != 0
    in_blocks = changes.sum() < len(np.unique(y)) + _allowed(y)
    return bool(in_blocks and (changes & (np.diff(x) == 0)).sum() <= _allowed(y))


def _allowed(y: Floats) -> float:
    """Exceptions: 2 in 100 of the rows that do not have the commonest answer."""
    return 0.02 * float(len(y) - np.unique(y, return_counts=True)[1].max())
