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
    inputs = np.array([[0.0, 0], [0, 1], [1, 0], [1, 1]])
    targets = np.array([[float(bit)] for bit in GATES[checks.choice(name, "the gate", GATES)]])
    if checks.flag(bipolar, "bipolar"):
        return 2 * inputs - 1, 2 * targets - 1
    return inputs, targets


def blobs(
    rows: int = 100, classes: int = 2, *, noise: float = 0.17, bipolar: bool = False, seed: int = 0
) -> Data:
    """A round cloud for each class."""
    kinds, _ = _places(rows, classes)
    points = _polar(0.6, 2 * np.pi * kinds / classes + np.pi / 4)
    return _finished(points, kinds, noise=noise, bipolar=bipolar, seed=seed)


def circles(
    rows: int = 200, classes: int = 2, *, noise: float = 0.06, bipolar: bool = False, seed: int = 0
) -> Data:
    """A ring for each class, one within another."""
    kinds, along = _places(rows, classes)
    radius = 0.9 * (kinds + 0.7) / (classes - 0.3)  # so that the outermost is 0.9
    points = _polar(radius, 2 * np.pi * along)
    return _finished(points, kinds, noise=noise, bipolar=bipolar, seed=seed)


def moons(rows: int = 200, *, noise: float = 0.06, bipolar: bool = False, seed: int = 0) -> Data:
    """Two half rings that hook into each other."""
    kinds, along = _places(rows, 2)
    points = _polar(0.6, np.pi * (along + kinds)) + np.outer(2 * kinds - 1, (0.3, 0.15))
    return _finished(points, kinds, noise=noise, bipolar=bipolar, seed=seed)


def spirals(
    rows: int = 200, classes: int = 2, *, noise: float = 0.02, bipolar: bool = False, seed: int = 0
) -> Data:
    """An arm for each class, which goes round one and a half times."""
    kinds, along = _places(rows, classes)
    points = _polar(0.1 + 0.9 * along, 2 * np.pi * (1.5 * along + kinds / classes))
    return _finished(points, kinds, noise=noise, bipolar=bipolar, seed=seed)


def wave(rows: int = 60, *, noise: float = 0.08, seed: int = 0) -> Data:
    """One input, and sin(πx) for a network to fit."""
    random = np.random.default_rng(checks.whole(seed, "seed"))
    x = random.uniform(-1, 1, (checks.whole(rows, "rows", 1, MOST), 1))
    return x, random.normal(np.sin(np.pi * x), checks.number(noise, "noise", low=0))


def _places(rows: int, classes: int) -> tuple[Ints, Floats]:
    """Each pattern's class, and its place from 0 to 1 among that class's."""
    checks.whole(classes, "classes", low=2, high=100)
    n = np.arange(checks.whole(rows, "rows", low=classes, high=MOST))
    return n % classes, n / rows


def _polar(radius: Floats | float, angle: Floats) -> Floats:
    return np.column_stack([radius * np.cos(angle), radius * np.sin(angle)])


def _finished(points: Floats, kinds: Ints, *, noise: float, bipolar: bool, seed: int) -> Data:
    random = np.random.default_rng(checks.whole(seed, "seed"))
    order = random.permutation(len(kinds))
    inputs = random.normal(points, checks.number(noise, "noise", low=0))
    classes = kinds.max() + 1
    targets = np.eye(classes)[kinds]
    if classes == 2:
        targets = targets[:, 1:]
    if checks.flag(bipolar, "bipolar"):
        targets = 2 * targets - 1
    return inputs[order], targets[order]
