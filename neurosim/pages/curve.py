"""The panel of a recorded run that shows its error."""

from typing import NamedTuple

import numpy as np

from neurosim.drawing.figure import Point
from neurosim.notation.numerals import significant
from neurosim.training.history import History

MOST_POINTS = 400


class Axis(NamedTuple):
    """The words along one side of a panel."""

    name: str
    low: str
    high: str


class Curve:
    """The error by epoch, on a log scale if it spans a hundredfold. `lines` has that of the
    training rows, and then that of any validation rows."""

    def __init__(self, history: History) -> None:
        runs = [np.array(each) for each in (history.errors, history.validation_errors) if each]
        every = np.concatenate(runs)
        self.epochs = len(history.errors)
        self.is_log = 0 < 100 * every.min() < every.max()
        self.low = every.min() if self.is_log else 0.0
        self.high = every.max() or 1.0
        name = "E (log)" if self.is_log else "E"
        self.axes = [
            Axis("epoch", "1", f"{self.epochs:,}"),
            Axis(name, significant(self.low, 3), significant(self.high, 3)),
        ]
        some = np.unique(np.linspace(0, self.epochs - 1, MOST_POINTS).round().astype(int))
        self.lines = [
            np.array([self.place(n, run[n]) for n in some if n < len(run)]) for run in runs
        ]

    def place(self, epoch: int, error: float) -> Point:
        """Epochs count from 0. A margin keeps the curve off the panel's frame."""
        low, high = self.low, self.high
        if self.is_log:
            low, high, error = np.log([low, high, error])
        height = float((error - low) / (high - low))
        return 0.02 + 0.96 * epoch / max(self.epochs - 1, 1), 0.96 - 0.92 * height
