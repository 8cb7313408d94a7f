"""`Variable`: a table's column as numbers or as categories, and the codings of its neurons."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from neurosim.arrays import Bools, Floats, Ints
from neurosim.errors import TooLargeError
from neurosim.model.coding import Category, Coding, Label, Scale
from neurosim.patterns.coder import Coder
from neurosim.tables.table import Table

MOST_LABELS = 1000
LARGEST_EXACT = 2**53  # past which a float cannot tell whole numbers apart


@dataclass
class Variable:
    """For categories, `numbers` holds each row's place among the `labels`. A gap is NaN."""

    name: str
    numbers: Floats
    labels: list[Label] | None = None

    @property
    def gaps(self) -> Bools:
        return np.isnan(self.numbers)

    def values(self, rows: Ints) -> NDArray[Any]:
        """As a network takes them."""
        if self.labels is None:
            return self.numbers[rows]
        places = np.nan_to_num(self.numbers[rows], nan=-1).astype(int)
        return np.array([*self.labels, None], dtype=object).take(places)

    def codings(self, training: Ints, fills_gaps: bool) -> list[Coding]:
        """They are fitted on the training rows only.

        A gap takes the mean. But among categories that had gaps in training it is a kind of its
        own, for which all their neurons are 0.
        """
        numbers = self.numbers[training]
        there = numbers[~np.isnan(numbers)]
        if self.labels is None:
            center, spread = _center_and_spread(there)
            return [Scale(self.name, center, spread, center if fills_gaps else None)]
        shares = np.zeros(len(self.labels))
        if len(there) == len(numbers):
            shares = np.bincount(there.astype(int), minlength=len(self.labels)) / len(there)
        return [
            Category(self.name, label, share if fills_gaps else None)
            for label, share in zip(self.labels, shares.tolist(), strict=True)
        ]


def _center_and_spread(values: Floats) -> tuple[float, float]:
    if not len(values):
        return 0.0, 1.0
    unit = float(abs(values).max()) or 1.0  # so that squaring cannot overflow
    shares = values / unit
    spread = float(shares.std()) * unit if np.ptp(shares) else 1.0
    return float(shares.mean()) * unit, spread


def as_numbers(table: Table, column: str, advice: str) -> Variable:
    return Variable(column, table.strict_numbers(column, advice))


def as_categories(table: Table, column: str) -> Variable:
    """Whole numbers are labels as numbers, so 1 and 1.0 are one. 02134 and 1.10 stay text."""
    numbers = table.numbers(column)
    there = ~table.missing(column)
    words = table.words(column)
    are_whole = (numbers[there] % 1 == 0).all() and (abs(numbers[there]) < LARGEST_EXACT).all()
    are_padded = any(re.match(r"0\d", word) for word in set(words))
    values: Sequence[Label] = words
    if are_whole and not are_padded:
        values = [int(value) if value.is_integer() else value for value in numbers.tolist()]
    given = np.array(values, dtype=object)[there]
    labels = sorted(set(given))
    if len(labels) > MOST_LABELS:
        raise TooLargeError(
            f"{column!r} has {len(labels):,} different values, and the limit for categories is "
            f"{MOST_LABELS:,}: is it the right column?"
        )
    place_of = {label: place for place, label in enumerate(labels)}
    places = np.full(len(table), np.nan)
    places[there] = [place_of[value] for value in given]
    return Variable(column, places, labels)


def cells_of(variables: list[Variable], rows: Ints) -> NDArray[Any]:
    return np.array([each.values(rows) for each in variables]).T


def signals_of(variables: list[Variable], codings: list[Coding], rows: Ints) -> Floats:
    coder = Coder("input", {str(n): coding for n, coding in enumerate(codings)})
    signals, _ = coder.encode(cells_of(variables, rows))
    return signals
