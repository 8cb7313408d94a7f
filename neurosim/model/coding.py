"""What an input or an output stands for, where that is a column of the user's table."""

import math
from dataclasses import dataclass
from typing import TypeAlias

from neurosim import checks

Label: TypeAlias = str | int | float


@dataclass(frozen=True)
class Scale:
    """The neuron's signal is (value - center) / spread, for the value in a numeric column.

    `fill` is the value that a gap takes. With none, a gap is an error.
    """

    column: str
    center: float = 0.0
    spread: float = 1.0
    fill: float | None = None

    def __post_init__(self) -> None:
        checks.name(self.column, "a column's name")
        checks.number(self.center, f"the center of {self.column}")
        checks.number(self.spread, f"the spread of {self.column}", low=math.ulp(0))
        if self.fill is not None:
            checks.number(self.fill, f"the fill of {self.column}")

    @property
    def changes_values(self) -> bool:
        """If not, it only names the column."""
        return (self.center, self.spread) != (0, 1)


@dataclass(frozen=True)
class Category:
    """The neuron's signal is 1 where the column holds this label, and 0 elsewhere.

    `fill` is its signal at a gap. With none, a gap is an error.
    """

    column: str
    label: Label
    fill: float | None = None

    def __post_init__(self) -> None:
        checks.name(self.column, "a column's name")
        if not isinstance(self.label, str):
            checks.number(self.label, f"a label of {self.column}")
        if self.fill is not None:
            checks.number(self.fill, f"the fill of {self.column}")


Coding: TypeAlias = Scale | Category
