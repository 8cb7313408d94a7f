"""`Table`: named columns of text, which know where each cell came from."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NoReturn

import numpy as np

from neurosim import checks
from neurosim.arrays import Bools, Floats
from neurosim.errors import FileFormatError, InvalidValueError
from neurosim.patterns.coder import spelling
from neurosim.tables import cells

MOST_NUMBERED_CATEGORIES = 10  # such as the 2 and the 4 of 2, 4 and "more"
STRAY = 1 / 20  # of the rows: a word that is rarer among numbers is a mistake


@dataclass(repr=False)
class Table:
    """What `read_table` returns. Its cells are text, and its length is its number of rows."""

    source: str
    """The file's name, as messages give it."""
    columns: Mapping[str, Sequence[str]]
    """The cells of each column, by its name."""
    lines: Sequence[int]
    """Each row's line in the file, or its position in a DataFrame."""
    how: str
    """How the file was read, in words."""
    has_header: bool = True
    """Whether the names came from the file. If not, they are "column 1" and so on."""
    decimal: str = "."
    """The decimal mark."""
    unit: str = "line"
    """What messages call one of the `lines`."""
    markers: Sequence[str] = cells.MISSING
    """What stands for a missing value, besides an empty cell."""
    _numbers: dict[str, Floats] = field(default_factory=dict)

    @classmethod
    def of_frame(cls, frame: Any) -> "Table":
        """From a pandas DataFrame. Python prints floats exactly, so nothing is lost."""
        names = column_names(map(str, frame.columns))
        columns = {}
        for name, (_, series) in zip(names, frame.items(), strict=True):
            values = zip(series.tolist(), series.isna(), strict=True)
            columns[name] = ["" if is_missing else str(value) for value, is_missing in values]
        how = f"{checks.count(len(frame), 'row')} and {checks.count(len(names), 'column')}"
        return cls("the DataFrame", columns, range(len(frame)), how, unit="row", markers=())

    def __len__(self) -> int:
        return len(self.lines)

    def __repr__(self) -> str:
        return f"Table({self.source}: {self.how})"

    def find(self, which: str | int) -> str:
        """A column's name, from that name or, failing that, its number from 1."""
        names = list(self.columns)
        text = tidy(str(which))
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
        """The columns that there are, in words for a message."""
        if not self.has_header:
            return f"it has no header, and its columns are numbered 1 to {len(self.columns)}"
        numbered = [f"{n} {name}" for n, name in enumerate(self.columns, 1)]
        return f"its columns are {checks.listing(numbered, 40)}"

    def numbers(self, column: str) -> Floats:
        """A column's values, with NaN where a cell is missing or is a word."""
        if column not in self._numbers:
            self._numbers[column] = cells.numbers(self.columns[column], self.decimal)
        return self._numbers[column]

    def missing(self, column: str) -> Bools:
        """Which of a column's cells are gaps."""
        text = self.columns[column]
        is_gap = np.isnan(self.numbers(column))
        has_numbers = not is_gap.all()
        markers = (*self.markers, *cells.BLANKS) if has_numbers else self.markers
        rows = np.flatnonzero(is_gap).tolist()
        distinct = {text[row] for row in rows}
        marks = {cell for cell in distinct if cells.is_missing(cell, markers)}
        is_gap[rows] = [text[row] in marks for row in rows]
        return is_gap

    def is_numeric(self, column: str) -> bool:
        """Whether it is meant to hold numbers, so that any word in it is a mistake.

        It is not if most cells are words; if it holds a few categories, such as 2, 4 and "more";
        or if it holds codes, such as 31562 and "ZX 79584".
        """
        is_number = np.isfinite(self.numbers(column))
        there = ~self.missing(column)
        rows_of_words = np.flatnonzero(there & ~is_number).tolist()
        if not rows_of_words:
            return bool(there.any())
        if len(rows_of_words) > there.sum() / 2:
            return False

        numbers = np.unique(self.numbers(column)[is_number])
        words = Counter(self.columns[column][row].strip() for row in rows_of_words)
        often = max(2, there.sum() * STRAY)
        has_strays = min(words.values()) < often
        has_errors = any(word.startswith("#") for word in words)  # a spreadsheet's, as #DIV/0!
        if len(numbers) <= MOST_NUMBERED_CATEGORIES and not has_strays and not has_errors:
            return False
        codes = sum(count for word, count in words.items() if re.match(r"[^\W\d].*\d", word))
        are_codes = codes > often and not (numbers % 1).any()
        return not are_codes

    def strict_numbers(self, column: str, advice: str = "") -> Floats:
        """A column's values, with NaN where a cell is missing. A word is an error."""
        text = self.columns[column]
        numbers = self.numbers(column)
        is_word = np.isnan(numbers) & ~self.missing(column)
        if is_word.any():
            self.refuse(int(is_word.argmax()), column, f"is not a number{advice}")
        if "%" in "".join(text):
            for row in np.flatnonzero(np.nan_to_num(numbers)).tolist():  # 0 needs no sign
                if "%" not in text[row]:
                    self.refuse(row, column, "has no % sign, but others in its column have")
        return numbers

    def words(self, column: str) -> list[str]:
        """Each cell in the commonest of the column's spellings of it."""
        commonest: dict[str, str] = {}
        word_of = {}
        for cell, _ in Counter(self.columns[column]).most_common():
            word = tidy(cell)
            word_of[cell] = commonest.setdefault(spelling(word), word)
        return [word_of[cell] for cell in self.columns[column]]

    def refuse(self, row: int, column: str, why: str) -> NoReturn:
        """Raise `FileFormatError` for a cell, and say where in the file it is."""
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
