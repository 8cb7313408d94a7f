"""Every import is checked against its original, and refused if they differ."""

import numpy as np

from neurosim.arrays import Floats
from neurosim.errors import InvalidValueError
from neurosim.model.wiring import Wiring
from neurosim.training import passes

SCALES = (1.0, 1.0, 0.1, 3.0, 10.0, 1.0)  # of the inputs that are tried

# The difference that is allowed, as a share of the outputs' size: so many roundings, within limits.
ROUNDINGS, STRICTEST, LOOSEST = 2000, 1e-9, 0.05


def samples(*shape: int) -> Floats:
    """The same every time, and with no effect on anyone's random numbers."""
    values = np.random.default_rng(0).normal(size=(len(SCALES), *shape))
    values[-1] = abs(values[-1])  # for a model that takes a logarithm or a root of its inputs
    return np.array([scale * pattern for scale, pattern in zip(SCALES, values, strict=True)])


def answers(wiring: Wiring, inputs: Floats) -> Floats:
    with np.errstate(all="ignore"):
        return np.asarray(passes.predict(wiring, inputs, "matrix", decode=True), float)


def check(ours: Floats, theirs: Floats, precision: float, what: str, hint: str) -> None:
    """Each has a row for each pattern. `precision` is that of the original's own arithmetic."""
    if ours.shape != theirs.shape:
        raise InvalidValueError(
            f"cannot convert this {what}: its outputs change their shape. {hint}"
        )
    usable = np.isfinite(theirs)
    if not usable.any():
        raise InvalidValueError(f"cannot convert this {what}: its outputs are not finite numbers")
    sizes = np.where(usable, abs(theirs), 0).max(axis=1, keepdims=True)
    allowed = np.clip(ROUNDINGS * precision, STRICTEST, LOOSEST) * (1 + sizes)
    with np.errstate(all="ignore"):
        off = np.where(usable, abs(ours - theirs), 0)
    if not (off <= allowed).all():
        raise InvalidValueError(
            f"cannot convert this {what}: the network would differ by {off.max():.3g}. {hint}"
        )
