"""The few operations, beyond arithmetic, from which every formula is built.

Each takes a float or a NumPy array, and the compiled engine adds its own vectors. That is
how a formula is written once and runs on all three engines.
"""

import math
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Value: TypeAlias = Any  # a float, an array of floats, or a compiled vector
Floats: TypeAlias = NDArray[np.float64]
Ints: TypeAlias = NDArray[np.int64]
Bools: TypeAlias = NDArray[np.bool_]


def where(condition: Value, yes: Value, no: Value) -> Value:
    if condition is True:
        return yes
    return no if condition is False else np.where(condition, yes, no)


def exp(x: Value) -> Value:
    """e to the x, for x <= 0. No formula needs more, so none can overflow."""
    return math.exp(x) if isinstance(x, float) else np.exp(x)


def tanh(x: Value) -> Value:
    return math.tanh(x) if isinstance(x, float) else np.tanh(x)


def sqrt(x: Value) -> Value:
    return math.sqrt(x) if isinstance(x, float) else np.sqrt(x)
