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


def filled(row: list[str]) -> list[str]:
    return [cell for cell in row if cell.strip()]


def is_missing(cell: str, markers: Sequence[str] = MISSING + BLANKS) -> bool:
    return cell.strip().lower() in ("", *map(str.lower, markers))


def number(cell: str, mark: str) -> float:
    """The cell's value with this decimal mark, or NaN. A % or currency sign is passed over."""
    text = cell.strip().translate(_TO_PLAIN)
    text = f"-{text[1:-1]}" if text[:1] + text[-1:] == "()" else text  # an accountant's negative
    text = "-" + text[1:].strip(_UNITS) if text[:1] == "-" else text.strip(_UNITS)
    value = float(text.translate(_TO_PYTHON[mark])) if _NUMBER[mark].fullmatch(text) else math.nan
    return value if math.isfinite(value) else math.nan


def is_number(cell: str) -> bool:
    return not all(math.isnan(number(cell, mark)) for mark in MARKS)


def numbers(cells: Sequence[str], mark: str) -> Floats:
    """A column's values, with NaN for each cell that is missing or is not a number."""
    joined = "\n".join(cells)
    if not re.search("[,_]" if mark == "." else "[._]", joined):  # Python's float can read them
        with suppress(ValueError):
            plain = cells if mark == "." else joined.replace(",", ".").split("\n")
            values = np.array([cell or "nan" for cell in plain] if "" in plain else plain, float)
            return np.where(np.isfinite(values), values, np.nan).reshape(len(cells))
    known = {cell: number(cell, mark) for cell in set(cells)}
    return np.array([known[cell] for cell in cells], float)


def mark_shown_by(cell: str) -> str | None:
    """The only decimal mark with which the cell is a number, or "?" if it is two numbers."""
    dot, comma = (number(cell, mark) for mark in MARKS)
    if math.isnan(dot) != math.isnan(comma):
        return "," if math.isnan(dot) else "."
    return None if dot == comma or math.isnan(dot) else "?"
