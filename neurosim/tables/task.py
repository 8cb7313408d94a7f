"""Whether a target of whole numbers holds classes, such as digits, or amounts, such as counts."""

import numpy as np

from neurosim.arrays import Floats

FEW, SOME, MOST = 4, 10, 30  # different values
SAMPLE = 600  # rows


def could_be_classes(values: Floats) -> bool:
    distinct = len(np.unique(values))
    repeat = distinct <= 2 or 3 * distinct <= len(values)
    return not (values % 1).any() and distinct <= MOST and repeat


def are_amounts(values: Floats, signals: Floats) -> bool:
    """Amounts grow rare towards their largest, and rows that are alike have amounts that are near.
    Rows that are alike have the same class, and otherwise one whose number may be any."""
    kinds, counts = np.unique(values, return_counts=True)
    if len(kinds) <= FEW:
        return False
    beyond_the_peak = counts[counts.argmax() :]
    falls_steadily = (np.diff(beyond_the_peak) <= 2 * np.sqrt(beyond_the_peak[:-1]) + 1).all()
    tails_off = bool(falls_steadily and 5 * counts[-1] <= counts.max())
    if len(kinds) <= SOME and not (tails_off and kinds[0] == 0):
        return False

    some = np.unique(np.linspace(0, len(values) - 1, SAMPLE).astype(int))
    y, x = values[some], signals[some]
    if not np.ptp(y):
        return tails_off
    distances = (x**2).sum(axis=1) - 2 * x @ x.T  # from each row, but for a constant
    np.fill_diagonal(distances, np.inf)
    nearest = y[distances.argmin(axis=1)]
    nearest_other = y[np.where(y[:, None] == y, np.inf, distances).argmin(axis=1)]
    apart = abs(y[:, None] - y)
    are_ordered = abs(nearest_other - y).mean() < 0.5 * apart[apart > 0].mean()
    chance = (apart == 0).mean()
    are_clustered = (nearest == y).mean() > (1 + chance) / 2
    return bool(are_ordered or (tails_off and not are_clustered))
