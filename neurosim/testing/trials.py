"""Tries the user's function on cases, and judges its results."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from neurosim.arrays import Floats
from neurosim.errors import DivergenceError, InvalidValueError
from neurosim.testing import generating, rounding
from neurosim.testing.calling import Unusable, call
from neurosim.testing.cases import Case
from neurosim.testing.task import Task

Function = Callable[..., Any]


@dataclass
class Trial:
    case: Case
    allowed: Floats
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

    def gave(self, values: Floats) -> bool:
        """Whether the function's results are these. A mistake can magnify rounding errors."""
        expected = self.case.expected
        slack = 4 * self.allowed + 1e-4 * abs(values - expected)
        are_alike = np.isfinite(values) & (abs(self.actual - values) <= slack)
        return bool((are_alike | np.isnan(expected)).all())


def attempt(function: Function, case: Case) -> Trial | None:
    """Try the function on a case, or return None if the case cannot tell right from wrong."""
    try:
        allowed = rounding.allowance(case)
    except (rounding.Undecided, DivergenceError):
        return None
    try:
        return Trial(case, allowed, *call(function, case), None)
    except Unusable as trouble:
        return Trial(case, allowed, case.expected * np.nan, object, trouble)


def first_failure(function: Function, task: Task) -> Trial | None:
    judged = False
    for case in generating.cases(task):
        trial = attempt(function, case)
        if trial and trial.failed:
            return trial
        judged |= trial is not None
    if not judged:
        raise InvalidValueError("every case saturated or sat on a kink, so nothing was checked")
    return None
