"""Columns that would give the answer away, and so make a score false.

A file is often sorted by its target. Its row numbers then foretell the target, although they say
nothing of a new row. Wherever the target is looked at here, it is on the training rows only.
"""

import math
import re

import numpy as np

from neurosim.arrays import Floats, Ints
from neurosim.tables.table import Table
from neurosim.tables.variables import Variable

MOST_CATEGORIES = 100
FEWEST_NUMBERS = 4  # from which a column can be taken for an identifier
FEWEST_FOR_A_PATTERN = 8  # cells; fewer may well be distinct, or in order, by chance
DISTINCT = 0.9  # the share of an identifier's cells that differ
MANY_IDS = 20  # past which a column called "id" is one, even if they repeat
SMALLEST_CODE = 10_000
MOST_CLASSES = 10  # a target with no more values is sorted in blocks
MOST_GROUPS = 1000  # different values of an input, for each of which the answer is looked at
NEARLY_A_LINE = 0.999  # a correlation
EXCEPTIONS = 0.02  # of the rows that do not have the commonest answer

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
    """A reason to leave a column out unless it is asked for. `is_alone` if it is the only input."""
    there = ~table.missing(column)
    if not there.any():
        return "it is empty"
    if not table.is_numeric(column):
        words = np.array(table.words(column), dtype=object)[there]
        return _why_not_these_words(set(words), len(words), is_alone)

    values = table.numbers(column)[there]
    if len(values) < FEWEST_NUMBERS or (values % 1).any():
        return None
    distinct = len(np.unique(values))
    is_distinct = distinct >= DISTINCT * len(values)
    if ID_NAME.search(column) and (is_distinct or distinct > MANY_IDS):
        return IDENTIFIER
    if not is_distinct:
        return None
    if NUMBER_NAME.search(column):
        return IDENTIFIER
    if NO_NAME.fullmatch(column) and not is_alone:
        is_first = column == next(iter(table.columns))
        labels_the_rows = is_first and (table.has_header or _are_codes(values))
        return IDENTIFIER if labels_the_rows or _is_a_counter(values) else None
    if MEASURE_NAME.search(column) or not _is_a_counter(values):
        return None

    counter = table.numbers(column)
    rows = training[there[training]]
    rows = rows[np.argsort(counter[rows])]
    if len(rows) and any(_may_be_sorted(each, counter, rows, is_alone) for each in targets):
        return "it seems to number the rows"
    return None


def _why_not_these_words(words: set[str], rows: int, is_alone: bool) -> str | None:
    if len(words) > 2 and all(map(DATE.match, words)):
        return "it holds dates"
    hardly_repeat = rows >= FEWEST_FOR_A_PATTERN and len(words) >= DISTINCT * rows
    if hardly_repeat or (rows > 2 and len(words) == rows and not is_alone):
        is_prose = 2 * sum(word.count(" ") >= 2 for word in words) > len(words)
        return "it looks like free text" if is_prose else IDENTIFIER
    if len(words) > MOST_CATEGORIES:
        return f"it has {len(words):,} different words"
    return None


def _is_a_counter(values: Floats) -> bool:
    """Whether whole numbers lie too close to have missed each other by chance, or run in order."""
    if len(values) < FEWEST_FOR_A_PATTERN or len(np.unique(values)) < len(values):
        return False
    ties_by_chance = len(values) ** 2 / (2 * np.ptp(values))
    steps = np.diff(values)
    return bool(ties_by_chance > 4 or (steps > 0).all() or (steps < 0).all())


def _are_codes(values: Floats) -> bool:
    """Large, and not rounded as a price or a population would be."""
    are_round = (values % 10 == 0).mean() >= 0.5
    return bool(values.min() >= SMALLEST_CODE and not are_round)


def _may_be_sorted(target: Variable, counter: Floats, rows: Ints, is_alone: bool) -> bool:
    """Whether the target follows the counter as it would if the file had been sorted by it.
    `rows` is in the counter's order."""
    x, y = counter[rows], target.numbers[rows]
    kinds = len(np.unique(y))
    if target.labels is None and kinds > MOST_CLASSES:
        return _look_like_sorted_values(x, y)
    is_dense = np.ptp(x) < 10 * len(rows)
    is_in_blocks = np.count_nonzero(np.diff(y)) < kinds
    return bool(is_dense and (is_in_blocks or not is_alone))


def _look_like_sorted_values(x: Floats, y: Floats) -> bool:
    """Those go one way, by uneven steps, and turn back only where a new group starts. A smooth
    function of x goes by even steps, and a noisy one often turns back a little."""
    rises = np.diff(y)
    if np.median(rises) < 0 or (rises < 0).mean() >= 0.5:
        rises = -rises
    is_back = rises < 0
    often_turns_back = is_back.mean() > 0.2
    turns_back_a_little = (rises[is_back] > -np.ptp(y) / 5).any()
    if often_turns_back or turns_back_a_little:
        return False
    slopes = (rises / np.diff(x))[~is_back]
    unevenness = np.median(abs(np.diff(slopes)))
    return bool(unevenness >= 0.4 * np.median(slopes))


def gives_the_answer(given: Variable, target: Variable, training: Ints) -> bool:
    """Whether this input alone settles the target in about 99 of 100 training rows."""
    rows = training[~given.gaps[training]]
    if len(rows) < max(10, len(training) / 2):
        return False
    rows = rows[np.argsort(given.numbers[rows], kind="stable")]
    x, y = given.numbers[rows], target.numbers[rows]
    if not np.ptp(x) or not np.ptp(y):
        return False
    if _each_value_has_one_answer(x, y):
        return True
    if given.labels is not None:
        return False
    if target.labels is None:
        return _lie_on_a_line(x, y)
    return _thresholds_part_the_classes(x, y)


def _each_value_has_one_answer(x: Floats, y: Floats) -> bool:
    """That shows something only if the values repeat."""
    kinds, groups = np.unique(x, return_inverse=True)
    if len(kinds) > min(len(x) / 3, MOST_GROUPS):
        return False
    usual = np.array([np.median(y[groups == n]) for n in range(len(kinds))])
    return bool((y != usual[groups]).sum() <= _exceptions_allowed(y))


def _lie_on_a_line(x: Floats, y: Floats) -> bool:
    correlation = np.corrcoef(x / abs(x).max(), y / abs(y).max())[0, 1]  # so as not to overflow
    return bool(abs(correlation) > NEARLY_A_LINE)


def _thresholds_part_the_classes(x: Floats, y: Floats) -> bool:
    """`x` is in rising order."""
    allowed = _exceptions_allowed(y)
    changes = np.diff(y) != 0
    is_in_blocks = changes.sum() < len(np.unique(y)) + allowed
    changes_at_one_x = (changes & (np.diff(x) == 0)).sum()
    return bool(is_in_blocks and changes_at_one_x <= allowed)


def _exceptions_allowed(y: Floats) -> float:
    _, counts = np.unique(y, return_counts=True)
    return EXCEPTIONS * float(len(y) - counts.max())


def originals(variables: list[Variable], rows: Ints) -> Ints:
    """For each row, the first that is just like it. Where the columns have so few values that
    rows must repeat, new rows will too, and so each counts as an original."""
    combinations = math.prod(len(np.unique(each.numbers[rows])) for each in variables)
    if combinations < len(rows) ** 2:
        return rows
    table = np.column_stack([each.numbers for each in variables])
    firsts: dict[bytes, int] = {}
    return np.array([firsts.setdefault(table[row].tobytes(), row) for row in rows.tolist()])
