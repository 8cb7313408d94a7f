"""Finds the table among a file's rows: below any titles, and above any totals."""

import math
import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from itertools import chain, islice
from typing import NoReturn

import numpy as np

from neurosim import checks
from neurosim.errors import FileFormatError, TooLargeError
from neurosim.system import FilePath
from neurosim.tables import cells
from neurosim.tables.cells import Row, filled
from neurosim.tables.table import tidy

MAX_CELLS = 50_000_000
MAX_COLUMNS = 20_000
SAMPLE = 200  # rows from which the layout is judged
TOTALS = re.compile(r"((grand )?totals?|sum|summe|gesamt):?", re.IGNORECASE)
MEANS = re.compile(r"(average|mean):?", re.IGNORECASE)


def find(
    rows: Iterator[Row], separator: str, path: FilePath, notes: list[str]
) -> tuple[list[int], list[list[str]]]:
    """Each row's line, and the columns: without titles above them, or R's row names beside them."""
    sample = list(islice(rows, SAMPLE))
    if not sample:
        raise FileFormatError(f"{path} is empty")
    width, padded = _width(sample, separator)
    if width > MAX_COLUMNS:
        raise TooLargeError(f"{path} has {width:,} columns, and the limit is {MAX_COLUMNS:,}")
    titles = next((n for n, (_, row) in enumerate(sample) if not _is_title(row, width)), 0)
    has_row_names = titles > 0 and _is_header_of_r([row for _, row in sample[titles - 1 :]], padded)
    if has_row_names:
        titles -= 1
        line, names = sample[titles]
        sample[titles] = line, ["row names", *filled(names)]
        notes.append("leaving out the row names")
    if titles:
        notes.append(f"under {checks.count(titles, 'title line')}")
    lines, columns = _columns(chain(sample[titles:], rows), width, padded, path)
    if has_row_names:
        del columns[0]
    return lines, columns


def _width(sample: list[Row], separator: str) -> tuple[int, bool]:
    """How many cells a row has, and whether tabs or spaces are repeated to line them up."""
    below_any_titles = sample[len(sample) // 3 :]
    most = max(len(filled(row)) for _, row in below_any_titles)
    body = [row for _, row in sample if len(filled(row)) > most / 2]
    is_uneven = len({len(row) for row in body[1:]}) > 1
    padded = separator == " " or (separator == "\t" and is_uneven)
    counts = Counter(len(filled(row) if padded else row) for row in body)
    return max(counts, key=lambda width: (counts[width], width)), padded


def _is_title(row: list[str], width: int) -> bool:
    """Whether a row above the table starts with words, and is too short to be one of its rows."""
    words = filled(row)
    if len(words) == width:
        return False
    if words[0].lstrip().startswith("#"):
        return True
    is_short = len(row) != width or (len(words) == 1 and bool(row[0].strip()))
    is_mostly_words = sum(map(cells.is_number, words)) <= len(words) / 2
    return width > 1 and is_short and is_mostly_words and not cells.is_number(words[0])


def _is_header_of_r(rows: list[list[str]], padded: bool) -> bool:
    """R starts each row with a name of its own, and leaves the header one cell short."""
    first, *below = [filled(row) for row in rows] if padded else rows
    if len(first) < 2 or len(below[0]) != len(first) + 1 or first[0].lstrip().startswith("#"):
        return False
    are_distinct = len({row[0] for row in below}) == len(below)
    return are_distinct and any(map(cells.is_number, below[0]))


def _columns(
    rows: Iterator[Row], width: int, padded: bool, path: FilePath
) -> tuple[list[int], list[list[str]]]:
    """Each row's line, and the columns from the first that holds anything to the last."""
    lines: list[int] = []
    flat: list[str] = []
    short: list[Row] = []
    for line, row in rows:
        if len(row) != width:
            if padded:
                row = filled(row)
            elif not filled(row[width:]):
                row = row[:width]
            if len(row) > width:
                _refuse_row(path, line, row, width)
            if len(row) < width:
                short.append((line, row))
                row = row + [""] * (width - len(row))
        lines.append(line)
        flat += row
        if len(flat) > MAX_CELLS:
            raise TooLargeError(f"{path} has more than the limit of {MAX_CELLS:,} cells")
    columns = [flat[n::width] for n in range(width)]
    used = [n for n, column in enumerate(columns) if any(cell.strip() for cell in column)]
    start, stop = used[0], used[-1] + 1
    for line, row in short:  # fine only if all that it lacks is trailing separators
        if len(row) < stop:
            _refuse_row(path, line, row, stop)
    return lines, columns[start:stop]


def _refuse_row(path: FilePath, line: int, row: list[str], width: int) -> NoReturn:
    raise FileFormatError(
        f"{path}, line {line} has {checks.count(len(row), 'cell')}, but the other rows have "
        f"{width}: mend it, or give the separator if that was misjudged"
    )


def ends_in_totals(columns: list[list[str]]) -> bool:
    *above, last = columns[0]
    if not above or last in above:
        return False
    if MEANS.fullmatch(last.strip()):  # "average" may well be a category, so the numbers must agree
        numeric = [column for column in columns if cells.is_number(column[-1])]
        return sum(map(_ends_in_its_mean, numeric)) > len(numeric) / 2
    return bool(TOTALS.fullmatch(last.strip()))


def _ends_in_its_mean(column: list[str]) -> bool:
    """With either decimal mark, and as nearly as rounding allows."""
    for mark in cells.MARKS:
        numbers = cells.numbers(column, mark)
        above = numbers[:-1][~np.isnan(numbers[:-1])]
        _, _, decimals = column[-1].strip(" %").partition(mark)
        rounding = 0.5 * 0.1 ** len(decimals)
        if len(above) and math.isclose(numbers[-1], above.mean(), rel_tol=1e-3, abs_tol=rounding):
            return True
    return False


def has_header(
    columns: list[list[str]], expect: Collection[str], path: FilePath, line: int
) -> bool:
    """A header has words over the numbers or, in a table of words, words that never come again."""
    columns = [column[:SAMPLE] for column in columns]
    heads = [tidy(column[0]) for column in columns]
    expected = {name.casefold() for name in expect if not cells.is_number(name)}
    if any(head.casefold() in expected for head in heads):
        return True

    over_numbers = []
    a_head_repeats = False
    for head, column in zip(heads, columns, strict=True):
        if _mostly_numbers(column[1:] or column):
            if not cells.is_missing(head):
                over_numbers.append(head)
        elif any(column) and column[0] in column[1:]:
            a_head_repeats = True
    if not over_numbers:
        return not a_head_repeats

    words = [head for head in over_numbers if not cells.is_number(head)]
    half = len(over_numbers) / 2
    if len(words) > half or (len(words) == half and not a_head_repeats):
        return True
    # pandas heads unnamed columns 0, 1, 2, ..., but in a short table that may be a row.
    may_be_numbering = _count_upwards(over_numbers) and len(columns[0]) > 20 and not a_head_repeats
    if words or may_be_numbering:
        stray = f" with the stray word {words[0]!r}" if words else ""
        raise FileFormatError(
            f"{path}, line {line} ({checks.listing(heads, 6)}) could be a header or a row{stray}: "
            "say which with --header or --no-header"
        )
    return False


def _count_upwards(heads: list[str]) -> bool:
    """From 0 or from 1."""
    counting = [str(n) for n in range(len(heads) + 1)]
    return len(heads) > 2 and heads in (counting[:-1], counting[1:])


def _mostly_numbers(column: Sequence[str]) -> bool:
    present = [cell for cell in column[:30] if not cells.is_missing(cell)]
    return bool(present) and sum(map(cells.is_number, present)) >= len(present) / 2
