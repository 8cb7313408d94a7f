"""Whether a target of whole numbers holds classes, such as digits, or amounts, such as counts."""

import numpy as np

from neurosim.arrays import Floats, Ints

# Numbers of different values:
FEW = 4  # are always classes
SOME = 10  # are classes unless they look like counts from 0
MOST = 30  # that can be classes

SAMPLE = 600  # rows, each of which is compared with all the others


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
    tails_off = _tails_off(counts)
    if len(kinds) <= SOME and not (tails_off and kinds[0] == 0):
        return False

    some = np.unique(np.linspace(0, len(values) - 1, SAMPLE).astype(int))
    y = values[some]
    if not np.ptp(y):
        return tails_off
    distances = _distances(signals[some])
    return _are_ordered(y, distances) or (tails_off and not _are_clustered(y, distances))


def _tails_off(counts: Ints) -> bool:
    """Whether the counts fall from their peak to a fifth of it, and rise only as chance allows."""
    tail = counts[counts.argmax() :]
    by_chance = 2 * np.sqrt(tail[:-1]) + 1
    return bool((np.diff(tail) <= by_chance).all() and tail[-1] <= tail[0] / 5)


def _distances(x: Floats) -> Floats:
    """From each row to each other. They are squared, and each row's are all short by its own
    squared length, which leaves their order as it is."""
    distances: Floats = (x**2).sum(axis=1) - 2 * x @ x.T
    np.fill_diagonal(distances, np.inf)
    return distances


def _are_ordered(y: Floats, distances: Floats) -> bool:
    """Whether the nearest row with another value has one that is much nearer than most are."""
    apart = abs(y[:, None] - y)
    nearest_other = np.where(apart == 0, np.inf, distances).argmin(axis=1)
    return bool(abs(y[nearest_other] - y).mean() < 0.5 * apart[apart > 0].mean())


def _are_clustered(y: Floats, distances: Floats) -> bool:
    """Whether the nearest row has the same value: more often than halfway from chance to always."""
    by_chance = (y[:, None] == y).mean()
    nearest = distances.argmin(axis=1)
    return bool((y[nearest] == y).mean() > (1 + by_chance) / 2)
