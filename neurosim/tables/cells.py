"""What the text in a cell means: missing, a number as people write it, or a word."""

import math
import re
from collections.abc import Sequence
from contextlib import suppress

import numpy as np

from neurosim.arrays import Floats

Row = tuple[int, list[str]]  # a line's number, and its cells

MISSING = ("NA", "N/A", "#N/A", "NaN", "null", "<NA>", "?")
BLANKS = ("-", ".")  # missing among numbers, but labels among words

MARKS = (".", ",")
_UNITS = " \xa0\u202f%$€£"


def _pattern(mark: str, grouping: str) -> re.Pattern[str]:
    whole = rf"(?:[1-9]\d{{0,2}}(?:[{grouping}' \xa0\u202f]\d{{3}})+|\d+)"
    return re.compile(rf"[-+]?(?:{whole}(?:[{mark}]\d*)?|[{mark}]\d+)(?:[eE][-+]?\d+)?", re.ASCII)


_TO_PLAIN = str.maketrans("−－．０１２３４５６７８９", "--.0123456789")
_NUMBER = {".": _pattern(".", ","), ",": _pattern(",", ".")}
_TO_PYTHON = {
    ".": str.maketrans("", "", ",' \xa0\u202f"),
    ",": str.maketrans(",", ".", ".' \xa0\u202f"),
}


class StoredNumber(str):
    """The text of what a workbook holds as a number. Its point is surely a decimal point."""


def filled(row: list[str]) -> list[str]:
    return [cell for cell in row if cell.strip()]


def is_missing(cell: str, markers: Sequence[str] = MISSING + BLANKS) -> bool:
    return cell.strip().lower() in ("", *map(str.lower, markers))


def number(cell: str, mark: str) -> float:
    """The cell's value with this decimal mark, or NaN. A % or currency sign is passed over."""
    text = cell.strip().translate(_TO_PLAIN)
    if text.startswith("(") and text.endswith(")"):  # an accountant's negative
        text = f"-{text[1:-1]}"
    sign = "-" if text.startswith("-") else ""
    text = sign + text.removeprefix("-").strip(_UNITS)
    if not _NUMBER[mark].fullmatch(text):
        return math.nan
    value = float(text.translate(_TO_PYTHON[mark]))
    return value if math.isfinite(value) else math.nan


def is_number(cell: str) -> bool:
    return not all(math.isnan(number(cell, mark)) for mark in MARKS)


def numbers(cells: Sequence[str], mark: str) -> Floats:
    """A column's values, with NaN for each cell that is missing or is not a number."""
    with suppress(ValueError):
        return _plain_numbers(cells, mark)
    known = {cell: number(cell, mark) for cell in set(cells)}
    return np.array([known[cell] for cell in cells], float)


def _plain_numbers(cells: Sequence[str], mark: str) -> Floats:
    """The quick way. It raises ValueError unless Python's `float` reads every cell rightly."""
    joined = "\n".join(cells)
    if re.search("[,_]" if mark == "." else "[._]", joined):
        raise ValueError("the digits are grouped")
    plain = cells if mark == "." else joined.replace(",", ".").split("\n")
    if "" in plain:
        plain = [cell or "nan" for cell in plain]
    values = np.array(plain, float)
    return np.where(np.isfinite(values), values, np.nan).reshape(len(cells))


def mark_shown_by(cell: str) -> str | None:
    """The only decimal mark with which the cell is a number, or "?" if it is two numbers."""
    dot, comma = (number(cell, mark) for mark in MARKS)
    if math.isnan(dot) != math.isnan(comma):
        return "," if math.isnan(dot) else "."
    return None if dot == comma or math.isnan(dot) else "?"
