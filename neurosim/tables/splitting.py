"""Setting rows aside, so that a network is judged on rows that it has not seen."""

import numpy as np

from neurosim.arrays import Floats, Ints
from neurosim.tables.variables import Variable

FEW_ROWS = 20  # a table with fewer is not split


def dealt(kinds: list[Floats], rows: Ints, random: np.random.Generator) -> Ints:
    """The rows, shuffled within each kind. Every nth of them is then a sample in proportion."""
    rows = random.permutation(rows)
    return rows[np.lexsort([each[rows] for each in kinds])] if kinds else rows


def hold_out(rows: Ints, share: float, random: np.random.Generator) -> tuple[Ints, Ints]:
    """Training and held-out rows, from rows that were dealt."""
    taken = np.floor(share * np.arange(len(rows) + 1) + random.random())
    is_held_out = np.diff(taken) > 0
    is_held_out[0] &= not is_held_out.all()
    return np.sort(rows[~is_held_out]), np.sort(rows[is_held_out])


def with_every_label(variables: list[Variable], training: Ints, test: Ints) -> tuple[Ints, Ints]:
    """A label that only held-out rows have could not be learnt, so one of them goes to training."""
    for each in variables:
        if each.labels is not None:
            unseen = test[~each.gaps[test] & ~np.isin(each.numbers[test], each.numbers[training])]
            moved = unseen[np.unique(each.numbers[unseen], return_index=True)[1]]
            training, test = np.union1d(training, moved), np.setdiff1d(test, moved)
    return training, test


def is_to_be_learnt_whole(inputs: list[Variable], rows: Ints) -> bool:
    """Whether there are too few rows to split, or they are a whole truth table."""
    if len(rows) < FEW_ROWS:
        return True
    if len(rows) != 2 ** len(inputs):
        return False
    table = np.array([each.numbers[rows] for each in inputs])
    are_bits = all(len(np.unique(column)) == 2 for column in table)
    return are_bits and np.unique(table, axis=1).shape[1] == len(rows)
