"""Whatever the user passed as patterns, as an array of cells."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from neurosim import checks
from neurosim.errors import InvalidValueError


def is_records(data: object) -> bool:
    """Whether this is a list with a dict for each row."""
    return isinstance(data, list) and bool(data) and all(isinstance(row, Mapping) for row in data)


def keys_of(data: Any) -> dict[str, Any]:
    """The keys of a dict, a DataFrame or a Series, by their text. Empty if nothing has a name."""
    is_sparse = hasattr(data, "toarray")  # one kind of sparse matrix is also a dict
    if is_sparse or not hasattr(data, "keys"):
        return {}
    keys = list(data.keys())
    if isinstance(data, Mapping) or any(isinstance(key, str) for key in keys):
        return {str(key): key for key in keys}
    return {}


def as_array(data: Any, what: str, part: str, as_objects: bool) -> NDArray[Any]:
    """`part` says what the data is a sequence of: "row" or "column"."""
    data = checks.dense(data, f"the {what}s")
    try:
        cells = np.asarray(data, dtype=object if as_objects else None)
    except ValueError:  # the parts are of different lengths, which is named below
        cells = np.fromiter(data, dtype=object)
    if cells.dtype == object and cells.ndim == 1:
        sizes = [np.size(np.asarray(cell, dtype=object)) for cell in cells]
        for n, size in enumerate(sizes):
            if size != sizes[0]:
                raise InvalidValueError(
                    f"{part} {n} of the {what}s has {checks.count(size, 'value')}, "
                    f"but {part} 0 has {sizes[0]}"
                )
    return cells


def is_gap(cell: object) -> bool:
    """None, NaN, pandas' NA, or text with nothing in it."""
    if isinstance(cell, str):
        return not cell.strip()
    return str(cell) in ("None", "nan", "<NA>")


def number_or_nan(cell: Any) -> float:
    try:
        return float(cell)
    except (TypeError, ValueError, OverflowError):
        return math.nan
