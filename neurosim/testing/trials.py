"""Tries the user's function on cases, and judges its results."""

from dataclasses import dataclass

import numpy as np

from neurosim.arrays import Floats
from neurosim.errors import DivergenceError, InvalidValueError
from neurosim.testing import generating, rounding
from neurosim.testing.calling import Function, Unusable, call
from neurosim.testing.cases import Case
from neurosim.testing.task import Task

SLACK = 4  # times the error that a right function is allowed
MAGNIFIED = 1e-4  # of a mistake's effect: what it may add to that


@dataclass
class Trial:
    """What the function made of a case. The arrays are laid out as `Case.expected` is."""

    case: Case
    allowed: Floats  # the error that rounding could cause
    actual: Floats  # NaN if the function was unusable
    returned: type
    trouble: Unusable | None

    @property
    def wrong(self) -> list[int]:
        """The places of the results that are out by more than rounding."""
        return np.flatnonzero(abs(self.actual - self.case.expected) > self.allowed).tolist()

    @property
    def failed(self) -> bool:
        return bool(self.trouble or self.wrong)

    @property
    def crash(self) -> BaseException | None:
        """What the function raised, if anything."""
        return self.trouble.__cause__ if self.trouble else None

    def gave(self, values: Floats) -> bool:
        """Whether the function's results are these. A mistake can magnify rounding errors."""
        expected = self.case.expected
        slack = SLACK * self.allowed + MAGNIFIED * abs(values - expected)
        are_alike = np.isfinite(values) & (abs(self.actual - values) <= slack)
        return bool((are_alike | np.isnan(expected)).all())


def attempt(function: Function, case: Case) -> Trial | None:
    """Try the function on a case, or return None if the case cannot tell right from wrong."""
    try:
        allowed = rounding.allowance(case)
    except (rounding.Undecided, DivergenceError):
        return None
    try:
        actual, returned = call(function, case)
    except Unusable as trouble:
        nothing = np.full_like(case.expected, np.nan)
        return Trial(case, allowed, actual=nothing, returned=object, trouble=trouble)
    return Trial(case, allowed, actual=actual, returned=returned, trouble=None)


def first_failure(function: Function, task: Task) -> Trial | None:
    judged = False
    for case in generating.cases(task):
        trial = attempt(function, case)
        if trial is None:
            continue
        if trial.failed:
            return trial
        judged = True
    if not judged:
        raise InvalidValueError("every case saturated or sat on a kink, so nothing was checked")
    return None
