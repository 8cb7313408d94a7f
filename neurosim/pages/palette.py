"""The colours of a recorded run. A raster holds numbers of colours in `PALETTE`."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from neurosim.arrays import Floats, Ints

Raster = NDArray[np.uint8]

ORANGE, BLUE, GREY = "#e06c00", "#1c84c6", "#777777"
COLOURS = (ORANGE, BLUE, "#009e73", "#cc79a7", "#c9a400", "#7b68ee", "#a0522d", GREY)  # of classes
LEVELS = 15  # of each sign
_SHARES = np.linspace(-1, 1, 2 * LEVELS + 1)


class Pen(NamedTuple):
    colour: str
    width: float
    opacity: float


def _of_sign(share: float) -> str:
    return BLUE if share > 0 else ORANGE


def _rgba(colour: str, alpha: int) -> tuple[int, ...]:
    return *bytes.fromhex(colour[1:]), alpha


def _pen(share: float) -> Pen:
    size = abs(share)
    return Pen(_of_sign(share), round(0.3 + 3.2 * size, 2), round(0.15 + 0.75 * size, 2))


PENS = [_pen(share) for share in _SHARES]  # for each level of a weight
PALETTE = [
    *(_rgba(_of_sign(share), round(125 * abs(share))) for share in _SHARES),
    *(_rgba(colour, 80) for colour in COLOURS),
    _rgba(BLUE, 255),
]
CLEAR = LEVELS  # the level of 0
FIRST_CLASS = len(_SHARES)
CURVE = len(PALETTE) - 1


def levels(values: Floats) -> Raster:
    """For values from -1 to 1."""
    return (LEVELS * (np.clip(np.nan_to_num(values), -1, 1) + 1)).round().astype(np.uint8)


def regions(classes: Ints) -> Raster:
    return (FIRST_CLASS + classes % len(COLOURS)).astype(np.uint8)


def of_class(n: int) -> str:
    return COLOURS[n % len(COLOURS)]
