"""The kinds of NumPy array that pass between the parts of neurosim."""

from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats: TypeAlias = NDArray[np.float64]
Ints: TypeAlias = NDArray[np.int64]
Bools: TypeAlias = NDArray[np.bool_]
Selector: TypeAlias = slice | Ints


def ints(values: ArrayLike) -> Ints:
    return np.array(values, dtype=np.int64)


def selector(indices: ArrayLike) -> Selector:
    """Indices for NumPy: a slice where they are consecutive, because that copies nothing."""
    array = ints(indices)
    if len(array) and (np.diff(array) == 1).all():
        return slice(int(array[0]), int(array[-1]) + 1)
    return array
