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
    # A row is held out wherever the running total of the shares passes a whole number.
    taken = np.floor(share * np.arange(len(rows) + 1) + random.random())
    is_held_out = np.diff(taken) > 0
    if is_held_out.all():
        is_held_out[0] = False
    return np.sort(rows[~is_held_out]), np.sort(rows[is_held_out])


def needed_in_training(variable: Variable, training: Ints, held_out: Ints) -> Ints:
    """A held-out row for each label that no training row has, which could not else be learnt.
    Numbers likewise need one, if the training rows have only gaps."""
    numbers = variable.numbers
    present = held_out[~variable.gaps[held_out]]
    if variable.labels is None:
        return present[:1] if variable.gaps[training].all() else present[:0]
    unseen = present[~np.isin(numbers[present], numbers[training])]
    _, firsts = np.unique(numbers[unseen], return_index=True)
    return unseen[firsts]


def is_to_be_learnt_whole(inputs: list[Variable], rows: Ints) -> bool:
    """Whether there are too few rows to split, or they are a whole truth table."""
    if len(rows) < FEW_ROWS:
        return True
    if len(rows) != 2 ** len(inputs):
        return False
    table = np.array([each.numbers[rows] for each in inputs])
    are_bits = all(len(np.unique(column)) == 2 for column in table)
    return are_bits and np.unique(table, axis=1).shape[1] == len(rows)
