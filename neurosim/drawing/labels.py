"""Where each label sits on its edge: clear of all else, and in as few columns as can be."""

import numpy as np

from neurosim.arrays import Floats, Ints
from neurosim.drawing.geometry import Boxes, Curves

PLACES = 36  # tried between each two layers
CLEAR = 2.5  # points between a label and another edge or label
ARROW = 11  # room for an arrowhead


FAVOURITE = 0.3  # of the way from one layer to the next, where other things are equal
ON_A_LABEL, ON_A_NEURON = 10, 100  # what each costs, where lying on an edge costs 1


def place(
    curves: Curves, nodes: Boxes, labelled: Ints, du: Floats, dv: Floats
) -> tuple[Floats, int]:
    """The u of each label, given its half sizes, and how many found no clear place.

    A spot is a place that one label could have: on its edge, in one column of a grid.
    """
    layers, first = np.unique(nodes.u, return_index=True)
    inset = np.maximum.reduceat(nodes.inset, first)
    starts, stops = (layers + inset)[:-1], (layers - inset)[1:]
    grid = np.linspace(starts, stops, PLACES, endpoint=False).T.ravel()
    edge, column = _candidates(curves.at(labelled), grid)
    spots = Boxes(grid[column], curves.at(labelled[edge]).v(grid[column]), du[edge], dv[edge])

    # Count what each spot would cover. Only edges and neurons near its column can matter.
    covered = np.zeros(len(edge))
    reach = du.max() + ARROW
    by_column = np.split(np.argsort(column, kind="stable"), np.bincount(column).cumsum())
    for u, here in zip(grid, by_column, strict=False):
        boxes = spots.at(here[:, None])
        near = np.flatnonzero((curves.u0 < u + reach) & (curves.u1 > u - reach))
        crossed = curves.at(near).clearance(boxes.grown(CLEAR, CLEAR)) < 0
        is_anothers = near != labelled[edge[here, None]]
        neurons = nodes.at(abs(nodes.u - u) < reach + nodes.du).grown(ARROW, CLEAR)
        covered[here] = (crossed & is_anothers).sum(axis=1)
        covered[here] += ON_A_NEURON * neurons.overlap(boxes).sum(axis=1)

    chosen = np.full(len(du), -1)

    def take(spot: int) -> None:
        chosen[edge[spot]] = spot
        covered[spots.overlap(spots.at(spot).grown(CLEAR, CLEAR / 2))] += ON_A_LABEL

    # Fill whichever column takes most labels, favouring those that have few other places.
    off_favourite = abs(np.arange(len(grid)) % PLACES / PLACES - FAVOURITE)
    while (free := np.flatnonzero((covered == 0) & (chosen[edge] < 0))).size:
        need = 1 + 4 / np.bincount(edge[free])[edge[free]]
        worth = np.bincount(column[free], need, len(grid))
        best = np.argmax(worth - 1e-3 * off_favourite)
        for spot in free[column[free] == best]:
            if covered[spot] == 0:
                take(spot)

    crowded = np.flatnonzero(chosen < 0)
    for label in crowded:
        own = np.flatnonzero(edge == label)
        take(own[covered[own].argmin()])
    return spots.u[chosen], len(crowded)


def _candidates(curves: Curves, grid: Floats) -> tuple[Ints, Ints]:
    """Every pair of an edge and a column of the grid that it passes, up to six layers' worth."""
    first = np.searchsorted(grid, curves.u0, side="right")
    counts = np.minimum(np.searchsorted(grid, curves.u1) - first, 6 * PLACES)
    edge = np.repeat(np.arange(len(first)), counts)
    earlier_pairs = counts.cumsum() - counts
    along_its_edge = np.arange(len(edge)) - earlier_pairs[edge]
    return edge, first[edge] + along_its_edge
