"""`Table`: named columns of text, which know where each cell came from."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, NoReturn

import numpy as np

from neurosim import checks
from neurosim.arrays import Bools, Floats
from neurosim.errors import FileFormatError, InvalidValueError
from neurosim.patterns.coder import spelling
from neurosim.tables import cells


@dataclass(repr=False)
class Table:
    """What `read_table` returns. `how` says how the file was read."""

    source: str
    columns: dict[str, Sequence[str]]
    lines: Sequence[int]  # of each row in the file, or its position in a DataFrame
    how: str
    has_header: bool = True
    decimal: str = "."
    unit: str = "line"
    markers: Sequence[str] = cells.MISSING  # what stands for a missing value, besides nothing
    _numbers: dict[str, Floats] = field(default_factory=dict)

    @classmethod
    def of_frame(cls, frame: Any) -> "Table":
        """From a pandas DataFrame. Python prints floats exactly, so nothing is lost."""
        columns = [
            ["" if gone else str(value) for value, gone in zip(c.tolist(), c.isna(), strict=True)]
            for _, c in frame.items()
        ]
        named = dict(zip(column_names(map(str, frame.columns)), columns, strict=True))
        how = f"{checks.count(len(frame), 'row')} and {checks.count(len(named), 'column')}"
        return cls("the DataFrame", dict(named), range(len(frame)), how, unit="row", markers=())

    def __len__(self) -> int:
        return len(self.lines)

    def __repr__(self) -> str:
        return f"Table({self.source}: {self.how})"

    def find(self, which: str | int) -> str:
        """A column's name, from that name or, failing that, its number from 1."""
        names, text = list(self.columns), tidy(str(which))
        if name := self.named(text):
            return name
        if text.isdecimal() and len(text) < 10 and 1 <= int(text) <= len(names):
            return names[int(text) - 1]
        raise InvalidValueError(f"{self.source} has no column {which!r}; {self.menu()}")

    def named(self, text: str) -> str | None:
        """The column with this name or else, if there is just one, with it in other capitals."""
        if text in self.columns:
            return text
        alike = [name for name in self.columns if name.casefold() == text.casefold()]
        return alike[0] if len(alike) == 1 else None

    def menu(self) -> str:
        if not self.has_header:
            return f"it has no header, and its columns are numbered 1 to {len(self.columns)}"
        numbered = [f"{n} {name}" for n, name in enumerate(self.columns, 1)]
        return f"its columns are {checks.listing(numbered, 40)}"

    def numbers(self, column: str) -> Floats:
        """NaN where a cell is missing or is a word."""
        if column not in self._numbers:
            self._numbers[column] = cells.numbers(self.columns[column], self.decimal)
        return self._numbers[column]

    def missing(self, column: str) -> Bools:
        text, gone = self.columns[column], np.isnan(self.numbers(column))
        rows = np.flatnonzero(gone).tolist()
        markers = (*self.markers, *(() if gone.all() else cells.BLANKS))
        marks = {cell for cell in {text[row] for row in rows} if cells.is_missing(cell, markers)}
        gone[rows] = [text[row] in marks for row in rows]
        return gone

    def is_numeric(self, column: str) -> bool:
        """Whether it is meant to hold numbers, so that any word in it is a mistake.

        It is not if most cells are words; if it holds a few categories, such as 2, 4 and "more";
        or if it holds codes, such as 31562 and "ZX 79584".
        """
        is_number, there = np.isfinite(self.numbers(column)), ~self.missing(column)
        rows = np.flatnonzero(there & ~is_number).tolist()
        if not rows or 2 * len(rows) > there.sum():
            return not rows and bool(there.any())
        numbers = np.unique(self.numbers(column)[is_number])
        words = Counter(self.columns[column][row].strip() for row in rows)
        usual = max(2, there.sum() / 20)  # of the rows: what is rarer is a stray
        codes = sum(count for word, count in words.items() if re.match(r"[^\W\d].*\d", word))
        has_errors = any(word.startswith("#") for word in words)  # a spreadsheet's, as #DIV/0!
        are_categories = len(numbers) <= 10 and min(words.values()) >= usual and not has_errors
        are_codes = codes > usual and not (numbers % 1).any()
        return not (are_categories or are_codes)

    def strict_numbers(self, column: str, advice: str = "") -> Floats:
        """NaN where a cell is missing. A word is an error."""
        for row in np.flatnonzero(np.isnan(self.numbers(column)) & ~self.missing(column)).tolist():
            self.refuse(row, column, f"is not a number{advice}")
        if "%" in "".join(self.columns[column]):
            for row in np.flatnonzero(np.nan_to_num(self.numbers(column))).tolist():
                if "%" not in self.columns[column][row]:
                    self.refuse(row, column, "has no % sign, but others in its column have")
        return self.numbers(column)

    def words(self, column: str) -> list[str]:
        """Each cell in the commonest of the column's spellings of it."""
        commonest: dict[str, str] = {}
        spelt = {
            cell: commonest.setdefault(spelling(tidy(cell)), tidy(cell))
            for cell, _ in Counter(self.columns[column]).most_common()
        }
        return [spelt[cell] for cell in self.columns[column]]

    def refuse(self, row: Any, column: str, why: str) -> NoReturn:
        place = f"column {column!r}" if self.has_header else column
        cell = self.columns[column][row][:60]
        raise FileFormatError(
            f"{self.source}, {self.unit} {self.lines[row]}, {place}: {cell!r} {why}"
        )


def tidy(text: str) -> str:
    """On one line, with single spaces."""
    return " ".join(checks.UNPRINTABLE.sub(" ", unicodedata.normalize("NFC", text)).split())


def column_names(given: Iterable[str]) -> list[str]:
    """Tidy and distinct. A column with no name is called after its number."""
    names: dict[str, None] = {}
    for n, text in enumerate(given, 1):
        name = tidy(text) or f"column {n}"
        while name in names:
            name += f" ({n})"
        names[name] = None
    return list(names)
