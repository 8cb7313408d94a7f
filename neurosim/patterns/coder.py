"""From the user's values to the signals of the inputs and outputs, and back."""

import math
import re
import reprlib
import unicodedata
from collections.abc import Mapping, Sequence
from typing import Any, NoReturn

import numpy as np
from numpy.typing import NDArray

from neurosim import checks
from neurosim.arrays import Bools, Floats
from neurosim.errors import InvalidValueError, TooLargeError
from neurosim.model.coding import Category, Coding, Label, Scale
from neurosim.model.plan import Plan
from neurosim.patterns.cells import as_array, is_gap, is_records, keys_of, number_or_nan

NO_PLACE = -1
FEW = 64  # numbers, below which Python adds them up faster than NumPy


def spelling(word: str) -> str:
    """What is the same in "Male", "MALE" and " male.". In a short code like "Aa", case counts."""
    text = " ".join(unicodedata.normalize("NFKC", word).split())
    return text if len(text) <= 2 else text.casefold().rstrip(".")


class Coder:
    """Reads patterns for the inputs, or for the outputs. Plain neurons are a column each.

    `what` is "input" or "target", for errors. A neuron's place is its position among `codings`.
    """

    def __init__(self, what: str, codings: Mapping[str, Coding | None]) -> None:
        self.what = what
        self.names = list(codings)
        self.width = len(codings)
        self.coded = any(codings.values())

        # By neuron
        scales = [each if isinstance(each, Scale) else None for each in codings.values()]
        self.center = np.array([each.center if each else 0.0 for each in scales])
        self.spread = np.array([each.spread if each else 1.0 for each in scales])
        self.scaled = any(each.changes_values for each in scales if each)
        fills = [each.fill if each else None for each in codings.values()]
        self.fills = np.array(fills, dtype=float)  # NaN where a gap is an error

        # By column
        self.places: dict[str, list[int]] = {}  # the neurons of each column
        self.labels: dict[str, dict[Label, int]] = {}  # the neuron of each label
        for place, (name, coding) in enumerate(codings.items()):
            column = coding.column if coding else name
            self.places.setdefault(column, []).append(place)
            if isinstance(coding, Category):
                self.labels.setdefault(column, {})[coding.label] = place
        self.columns = list(self.places)
        self.filled = {  # the columns that may have gaps
            column for column, own in self.places.items() if all(fills[n] is not None for n in own)
        }
        self.direct = not self.labels and len(self.columns) == self.width  # a column to a neuron

        # Named columns are taken by position only if no one has named ours, or there is just one.
        numbered = all(re.fullmatch(r"[XY]\d+", column) for column in self.columns)
        self.insists_on_names = not numbered and (self.coded or len(self.columns) > 1)

    def pattern(self, data: Any) -> Floats:
        """The signals for exactly one pattern."""
        signals, _ = self.encode(data)
        if len(signals) != 1:
            raise InvalidValueError(
                f"expected one {self.what} pattern, but got {len(signals)} rows; "
                "predict and train take whole tables, or sequences"
            )
        row: Floats = signals[0]
        return row

    def encode(self, data: Any, table: bool = False) -> tuple[Floats, bool]:
        """Signals of shape (rows, neurons), and whether `data` was a single pattern.

        With `table`, a flat list for a single column is read as one value a row.
        """
        cells, single = self._rows(data, table)
        signals = self._values(cells)
        if self.filled:
            signals = np.where(np.isnan(signals), self.fills, signals)
        if self.scaled:
            signals = (signals - self.center) / self.spread
        return signals, single

    def gaps(self, data: Any) -> Bools:
        """Which of the signals that `encode` gives were filled in."""
        cells, _ = self._rows(data, table=True)
        return np.isnan(self._values(cells))

    def _rows(self, data: Any, table: bool) -> tuple[NDArray[Any], bool]:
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
            self._refuse_width(cells, single)
        return cells, single

    def _values(self, cells: NDArray[Any]) -> Floats:
        """A number for each neuron, before scaling. A gap that can be filled is NaN."""
        if self.direct:
            return self._numbers(cells, self.columns)
        if len(cells) * self.width > checks.MAX_CELLS:
            raise TooLargeError(
                f"with a neuron for each category, these {self.what}s pass the limit of "
                f"{checks.MAX_CELLS:,} signals: use fewer rows at a time, or fewer categories"
            )
        numbers = np.empty((len(cells), self.width))
        for values, column in zip(cells.T, self.columns, strict=True):
            own = self.places[column]
            if column in self.labels:
                places = np.array(self._places_of(values, column), dtype=int)[:, None]
                numbers[:, own] = np.where(places == NO_PLACE, np.nan, places == own)
            else:
                numbers[:, own] = self._numbers(values[:, None], [column])
        return numbers

    def decode(self, signals: Floats) -> NDArray[Any]:
        """Values of shape (rows, columns). A category is the label whose neuron is highest."""
        values = signals * self.spread + self.center if self.scaled else signals
        if not self.labels:
            return values
        cells = np.empty((len(values), len(self.columns)), dtype=object)
        for n, (column, places) in enumerate(self.places.items()):
            if column in self.labels:
                labels = self.labels[column]
                highest = values[:, list(labels.values())].argmax(axis=1)
                cells[:, n] = np.array(list(labels), dtype=object)[highest]
            else:
                cells[:, n] = values[:, places[0]]
        return cells

    def new_codings(self, data: Any) -> dict[str, Coding]:
        """If `data` names its columns, and we take them by position: codings that remember them."""
        keys = list(keys_of(data))
        if self.coded or not keys or len(keys) != self.width or not self._could_be_columns(data):
            return {}
        if self._matching(data, keys) or not all(map(checks.is_name, keys)):
            return {}
        return {name: Scale(column) for name, column in zip(self.names, keys, strict=True)}

    def _could_be_columns(self, data: Any) -> bool:
        """A Series is one pattern, unless there is a single column: then its keys name rows."""
        return isinstance(data, Mapping) or data.ndim == 2 or len(self.columns) > 1

    def _matching(self, data: Any, keys: Sequence[str]) -> list[str] | None:
        """The names under which we look for our columns, or None to take them by position."""
        known = set(keys)
        if self.direct and known.issuperset(self.names) and not known.issuperset(self.columns):
            return self.names
        if isinstance(data, Mapping) or not known.isdisjoint(self.columns):
            return self.columns
        if data.ndim == 2 and self.insists_on_names:
            return self.columns
        return None

    def _cells(self, data: Any) -> NDArray[Any]:
        """The data as an array, with its columns in our order if it names them."""
        if type(data) is np.ndarray:
            return data
        if is_records(data):
            return np.array([self._cells(row) for row in data])
        keys = keys_of(data)
        columns = self._matching(data, list(keys)) if keys else None
        if columns is None:
            return as_array(data, self.what, "row", as_objects=bool(self.labels))
        if missing := [column for column in columns if column not in keys]:
            raise InvalidValueError(
                f"the {self.what}s lack {checks.listing(missing)}; they have {checks.listing(keys)}"
            )
        chosen = [data[keys[column]] for column in columns]
        return as_array(chosen, self.what, "column", as_objects=bool(self.labels)).T

    def _refuse_width(self, cells: NDArray[Any], single: bool) -> NoReturn:
        given = cells.shape[1]
        wanted = checks.count(len(self.columns), f"{self.what} value")
        hint = ""
        if single and len(self.columns) == 1:
            hint = "; give several patterns as rows, [[a], [b], ...]"
        elif self.what == "input" and cells.size == len(self.columns):
            hint = "; if that is one pattern, such as an image, flatten it with np.ravel"
        elif self.what == "target" and self.direct and (single or given == 1):
            hint = f"; class numbers become rows by np.eye({self.width})[classes]"
        raise InvalidValueError(
            f"the network takes {wanted} a pattern ({checks.listing(self.columns)}), "
            f"but got {given}{hint}"
        )

    def _numbers(self, cells: NDArray[Any], columns: Sequence[str]) -> Floats:
        if cells.dtype.kind in "cmM":  # complex numbers, durations and dates
            raise InvalidValueError(f"the {self.what}s must be real numbers, not {cells.dtype}")
        try:
            numbers = np.ascontiguousarray(cells, dtype=float)
        except (TypeError, ValueError, OverflowError):
            numbers = np.vectorize(number_or_nan, otypes=[float])(cells)
        # The sum takes no memory, and is finite only if every number is.
        total = sum(numbers.ravel().tolist()) if numbers.size < FEW else np.einsum("ij->", numbers)
        if not math.isfinite(total):
            for row, n in np.argwhere(~np.isfinite(numbers)):
                if not (columns[n] in self.filled and is_gap(cells[row, n])):
                    self._refuse_cell(row, columns[n], cells[row, n], "a finite number")
        return numbers

    def place(self, column: str, value: Any) -> int:
        """The neuron for a label, however it is spelt, or `NO_PLACE`. A number may come as text."""
        labels = self.labels[column]
        if not isinstance(value, Label | np.generic) or value != value:  # NaN is no label
            return NO_PLACE
        if value in labels:
            return labels[value]  # type: ignore[index]
        spelt = spelling(str(value))
        for label, place in labels.items():
            if spelling(str(label)) == spelt:
                return place
        return labels.get(number_or_nan(value), NO_PLACE)

    def _places_of(self, values: NDArray[Any], column: str) -> list[int]:
        """`NO_PLACE` stands for a gap."""
        places = [self.place(column, value) for value in values]
        for row, place in enumerate(places):
            if place == NO_PLACE and not (column in self.filled and is_gap(values[row])):
                known = checks.listing([repr(label) for label in self.labels[column]])
                self._refuse_cell(row, column, values[row], f"one of {known}")
        return places

    def _refuse_cell(self, row: int, column: str, value: object, wanted: str) -> NoReturn:
        shown = reprlib.repr(value.item() if isinstance(value, np.generic) else value)
        raise InvalidValueError(
            f"row {row} of the {self.what}s (counting from 0) has {shown} for {column}, "
            f"which must be {wanted}"
        )


def input_coder(plan: Plan) -> Coder:
    return Coder("input", {plan.names[i]: plan.codings[i] for i in plan.inputs})


def output_coder(plan: Plan) -> Coder:
    return Coder("target", {plan.names[i]: plan.codings[i] for i in plan.outputs})
