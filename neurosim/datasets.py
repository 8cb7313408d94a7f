"""Small data sets to watch a network learn. Each gives (inputs, targets), with a row of each for a
pattern, in a shuffled order. Inputs lie within about -1 and 1.

Two classes have one target, of 0 or 1 or, if `bipolar`, of -1 or 1. More have a target each.
"""

import numpy as np

from neurosim import checks
from neurosim.arrays import Floats, Ints

Data = tuple[Floats, Floats]
GATES = {"and": "0001", "or": "0111", "xor": "0110", "nand": "1110", "nor": "1000", "xnor": "1001"}
MOST = 1_000_000


def gate(name: str, *, bipolar: bool = False) -> Data:
    """The truth table of "and", "or", "xor", "nand", "nor" or "xnor", in the usual order.

    >>> gate("xor")[1].ravel().tolist()
    [0.0, 1.0, 1.0, 0.0]
    """
    outputs = [[float(bit)] for bit in GATES[checks.choice(name, "the gate", GATES)]]
    inputs, targets = np.array([[0.0, 0], [0, 1], [1, 0], [1, 1]]), np.array(outputs)
    return (
        (2 * inputs - 1, 2 * targets - 1) if checks.flag(bipolar, "bipolar") else (inputs, targets)
    )


def blobs(
    rows: int = 100, classes: int = 2, *, noise: float = 0.17, bipolar: bool = False, seed: int = 0
) -> Data:
    """A round cloud for each class."""
    kinds, _ = _places(rows, classes)
    return _finished(
        _polar(0.6, 2 * np.pi * kinds / classes + np.pi / 4), kinds, noise, bipolar, seed
    )


def circles(
    rows: int = 200, classes: int = 2, *, noise: float = 0.06, bipolar: bool = False, seed: int = 0
) -> Data:
    """A ring for each class, one within another."""
    kinds, along = _places(rows, classes)
    return _finished(
        _polar(0.9 * (kinds + 0.7) / (classes - 0.3), 2 * np.pi * along),
        kinds,
        noise,
        bipolar,
        seed,
    )


def moons(rows: int = 200, *, noise: float = 0.06, bipolar: bool = False, seed: int = 0) -> Data:
    """Two half rings that hook into each other."""
    kinds, along = _places(rows, 2)
    points = _polar(0.6, np.pi * (along + kinds)) + np.outer(2 * kinds - 1, (0.3, 0.15))
    return _finished(points, kinds, noise, bipolar, seed)


def spirals(
    rows: int = 200, classes: int = 2, *, noise: float = 0.02, bipolar: bool = False, seed: int = 0
) -> Data:
    """An arm for each class, which goes round one and a half times."""
    kinds, along = _places(rows, classes)
    points = _polar(0.1 + 0.9 * along, 2 * np.pi * (1.5 * along + kinds / classes))
    return _finished(points, kinds, noise, bipolar, seed)


def wave(rows: int = 60, *, noise: float = 0.08, seed: int = 0) -> Data:
    """One input, and sin(πx) for a network to fit."""
    random = np.random.default_rng(checks.whole(seed, "seed"))
    x = random.uniform(-1, 1, (checks.whole(rows, "rows", 1, MOST), 1))
    return x, random.normal(np.sin(np.pi * x), checks.number(noise, "noise", low=0))


def _places(rows: int, classes: int) -> tuple[Ints, Floats]:
    """Each pattern's class, and its place from 0 to 1 among that class's."""
    n = np.arange(checks.whole(rows, "rows", checks.whole(classes, "classes", 2, 100), MOST))
    return n % classes, n / rows


def _polar(radius: Floats | float, angle: Floats) -> Floats:
    return np.column_stack([radius * np.cos(angle), radius * np.sin(angle)])


def _finished(points: Floats, kinds: Ints, noise: float, bipolar: bool, seed: int) -> Data:
    random = np.random.default_rng(checks.whole(seed, "seed"))
    order, targets = random.permutation(len(kinds)), np.eye(kinds.max() + 1)[kinds]
    targets = targets[:, 1:] if targets.shape[1] == 2 else targets
    inputs = random.normal(points, checks.number(noise, "noise", low=0))
    return inputs[order], (2 * targets - 1 if checks.flag(bipolar, "bipolar") else targets)[order]
