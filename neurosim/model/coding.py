"""From the user's values to the signals of the inputs and outputs, and back."""

import math
import re
import reprlib
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NoReturn, TypeAlias

import numpy as np
from numpy.typing import NDArray

from neurosim.errors import InvalidValueError, TooLargeError
from neurosim.model import checks
from neurosim.model.maths import Floats

Label: TypeAlias = str | int | float
MAX_SIGNALS = 500_000_000


@dataclass(frozen=True)
class Scale:
    """The neuron's signal is (value - center) / spread, for the value in a numeric column."""

    column: str
    center: float = 0.0
    spread: float = 1.0

    def __post_init__(self) -> None:
        checks.name(self.column, "a column's name")
        checks.number(self.center, f"the center of {self.column}")
        checks.number(self.spread, f"the spread of {self.column}", low=math.ulp(0))


@dataclass(frozen=True)
class Category:
    """The neuron's signal is 1 where the column holds this label, and 0 elsewhere."""

    column: str
    label: Label

    def __post_init__(self) -> None:
        checks.name(self.column, "a column's name")
        if not isinstance(self.label, str):
            checks.number(self.label, f"a label of {self.column}")


Coding: TypeAlias = Scale | Category


def spelling(word: str) -> str:
    """What is the same in "Male", "MALE" and " male.". In a short code like "Aa", case counts."""
    text = " ".join(unicodedata.normalize("NFKC", word).split())
    return text if len(text) <= 2 else text.casefold().rstrip(".")


class Coder:
    """Reads patterns for the inputs, or for the outputs. Plain neurons are a column each."""

    def __init__(self, what: str, codings: Mapping[str, Coding | None]) -> None:
        self.what, self.width = what, len(codings)
        self.coded = any(codings.values())
        scales = [each if isinstance(each, Scale) else None for each in codings.values()]
        self.center = np.array([each.center if each else 0.0 for each in scales])
        self.spread = np.array([each.spread if each else 1.0 for each in scales])
        self.places: dict[str, list[int]] = {}  # the neurons of each column
        self.labels: dict[str, dict[Label, int]] = {}  # the neuron of each label
        for place, (name, coding) in enumerate(codings.items()):
            column = coding.column if coding else name
            self.places.setdefault(column, []).append(place)
            if isinstance(coding, Category):
                self.labels.setdefault(column, {})[coding.label] = place
        self.columns = list(self.places)
        # Named columns are taken by position only if no one has named ours, or there is just one.
        numbered = all(re.fullmatch(r"[XY]\d+", column) for column in self.columns)
        self.insists = not numbered and (self.coded or len(self.columns) > 1)
        self.direct = not self.labels and len(self.columns) == self.width

    def pattern(self, data: Any) -> Floats:
        """The signals for exactly one pattern."""
        signals, _ = self.encode(data)
        if len(signals) != 1:
            raise InvalidValueError(
                f"expected one {self.what} pattern, but got {len(signals)} rows; "
                "predict and train take whole tables"
            )
        return signals[0]  # type: ignore[no-any-return]

    def encode(self, data: Any, table: bool = False) -> tuple[Floats, bool]:
        """Signals of shape (rows, neurons), and whether `data` was a single pattern.

        With `table`, a flat list for a single column is read as one value a row.
        """
        cells = self._cells(data)
        if table and cells.ndim == 1 and len(self.columns) == 1:
            cells = cells[:, None]
        single = cells.ndim < 2
        if single:
            cells = cells.reshape(1, -1)
        if cells.ndim > 2:
            raise InvalidValueError(
                f"the {self.what}s have shape {cells.shape}: flatten each pattern to one row"
            )
        if cells.shape[1] != len(self.columns):
            self._refuse_width(cells.shape[1], single)
        if self.direct:
            signals = self._numbers(cells, self.columns)
        elif len(cells) * self.width > MAX_SIGNALS:
            raise TooLargeError(
                f"with a neuron for each category, these {self.what}s pass the limit of "
                f"{MAX_SIGNALS:,} signals: use fewer rows at a time, or fewer categories"
            )
        else:
            signals = np.zeros((len(cells), self.width))
            for values, column in zip(cells.T, self.columns, strict=True):
                if column in self.labels:
                    signals[range(len(cells)), self._places_of(values, column)] = 1.0
                else:
                    signals[:, self.places[column]] = self._numbers(values[:, None], [column])
        return (signals - self.center) / self.spread if self.coded else signals, single

    def decode(self, signals: Floats) -> NDArray[Any]:
        """Values of shape (rows, columns). A category is the label whose neuron is highest."""
        values = signals * self.spread + self.center if self.coded else signals
        if not self.labels:
            return values
        cells = np.empty((len(values), len(self.columns)), dtype=object)
        for n, (column, places) in enumerate(self.places.items()):
            if column in self.labels:
                labels = np.array(list(self.labels[column]), dtype=object)
                cells[:, n] = labels[values[:, list(self.labels[column].values())].argmax(axis=1)]
            else:
                cells[:, n] = values[:, places[0]]
        return cells

    def _cells(self, data: Any) -> NDArray[Any]:
        """The data as an array, with its columns in our order if it names them."""
        if type(data) is np.ndarray:
            return data
        if isinstance(data, list) and data and all(isinstance(row, Mapping) for row in data):
            return np.array([self._cells(row) for row in data])
        if hasattr(data, "keys"):  # a dict, or a pandas DataFrame or Series
            names = {str(key): key for key in data.keys()}  # noqa: SIM118
            named = any(isinstance(key, str) for key in names.values())
            if (
                isinstance(data, Mapping)
                or (named and not names.keys().isdisjoint(self.columns))
                or (named and data.ndim == 2 and self.insists)
            ):
                if missing := [column for column in self.columns if column not in names]:
                    raise InvalidValueError(
                        f"the {self.what}s lack {checks.listing(missing)}; "
                        f"they have {checks.listing(names)}"
                    )
                return self._array([data[names[column]] for column in self.columns], "column").T
        return self._array(data, "row")

    def _array(self, data: Any, part: str) -> NDArray[Any]:
        try:
            cells = np.asarray(data, dtype=object if self.labels else None)
        except ValueError:
            cells = np.fromiter(data, dtype=object)
        if cells.dtype == object and cells.ndim == 1:
            sizes = [np.size(np.asarray(cell, dtype=object)) for cell in cells]
            for n in np.flatnonzero(np.diff(sizes)) + 1:
                raise InvalidValueError(
                    f"{part} {n} of the {self.what}s has {checks.count(sizes[n], 'value')}, "
                    f"but {part} 0 has {sizes[0]}"
                )
        return cells

    def _refuse_width(self, given: int, single: bool) -> NoReturn:
        wanted = checks.count(len(self.columns), f"{self.what} value")
        hint = ""
        if single and len(self.columns) == 1:
            hint = "; give several patterns as rows, [[a], [b], ...]"
        elif self.what == "target" and self.direct and (single or given == 1):
            hint = f"; class numbers become rows by np.eye({self.width})[classes]"
        raise InvalidValueError(
            f"the network takes {wanted} a pattern ({checks.listing(self.columns)}), "
            f"but got {given}{hint}"
        )

    def _numbers(self, cells: NDArray[Any], columns: Sequence[str]) -> Floats:
        if cells.dtype.kind in "cmM":
            raise InvalidValueError(f"the {self.what}s must be real numbers, not {cells.dtype}")
        try:
            numbers = np.ascontiguousarray(cells, dtype=float)
        except (TypeError, ValueError, OverflowError):
            numbers = np.vectorize(_number_or_nan, "d")(cells)
        # The sum takes no memory, and is finite only if every number is.
        if not math.isfinite(np.einsum("ij->", numbers)):
            for row, n in np.argwhere(~np.isfinite(numbers))[:1]:
                self._refuse_cell(row, columns[n], cells[row, n], "a finite number")
        return numbers

    def place(self, column: str, value: Any) -> int:
        """The neuron for a label, however it is spelt, or -1. A number may come as text."""
        labels = self.labels[column]
        if not isinstance(value, Label | np.generic):
            return -1
        if value in labels:
            return labels[value]  # type: ignore[index]
        spelt = (
            place for label, place in labels.items() if spelling(str(label)) == spelling(str(value))
        )
        return next(spelt, labels.get(_number_or_nan(value), -1))

    def _places_of(self, values: NDArray[Any], column: str) -> list[int]:
        labels, places = self.labels[column], [self.place(column, value) for value in values]
        if -1 in places:
            row, known = places.index(-1), checks.listing([repr(label) for label in labels])
            self._refuse_cell(row, column, values[row], f"one of {known}")
        return places

    def _refuse_cell(self, row: int, column: str, value: Any, wanted: str) -> NoReturn:
        shown = reprlib.repr(value.item() if isinstance(value, np.generic) else value)
        raise InvalidValueError(
            f"row {row} of the {self.what}s (counting from 0) has {shown} for {column}, "
            f"which must be {wanted}"
        )


def _number_or_nan(cell: Any) -> float:
    try:
        return float(cell)
    except (TypeError, ValueError, OverflowError):
        return math.nan
