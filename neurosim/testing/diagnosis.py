"""Judges the user's function on a case, and names its mistake only where the numbers prove it."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from neurosim.arrays import Floats
from neurosim.mistakes.catalogue import NOT_RESET, Candidate, candidates
from neurosim.mistakes.replay import Replay, Undefined
from neurosim.testing import rounding
from neurosim.testing.calling import Unusable, call
from neurosim.testing.cases import Case, Task

EVIDENCE = 3  # wrong cases that a mistake must reproduce


@dataclass
class Trial:
    case: Case
    expected: Floats
    allowed: Floats
    actual: Floats  # NaN if the function was unusable
    returned: type
    trouble: Unusable | None

    @property
    def wrong(self) -> list[int]:
        """The places of the results that are out by more than rounding."""
        return np.flatnonzero(abs(self.actual - self.expected) > self.allowed).tolist()

    @property
    def failed(self) -> bool:
        return bool(self.trouble or self.wrong)

    def gave(self, values: Floats) -> bool:
        """Whether the function's results are these. A mistake can magnify rounding errors."""
        asked = ~np.isnan(self.expected)
        slack = 4 * self.allowed + 1e-4 * abs(values - self.expected)
        return bool((abs(self.actual - values) <= slack)[asked].all())


def attempt(function: Callable[..., Any], task: Task, case: Case) -> Trial | None:
    """Try the function on a case, or return None if rounding could decide the outcome."""
    if (allowed := rounding.allowance(case, task.kind)) is None:
        return None
    expected = case.expected(task.kind)
    try:
        return Trial(case, expected, allowed, *call(function, task, case), None)
    except Unusable as trouble:
        return Trial(case, expected, allowed, expected * np.nan, object, trouble)


class Diagnosis(NamedTuple):
    name: str
    sentence: str
    replay: Replay | None  # the mistake, made on the smallest failing case


def diagnose(function: Callable[..., Any], task: Task, smallest: Trial) -> Diagnosis | None:
    trials = [trial for case in task.probes() if (trial := attempt(function, task, case))]
    if _accumulates(function, task, trials):
        return Diagnosis("not_reset", f"{NOT_RESET.says}. {NOT_RESET.fix}", None)
    for candidate in candidates():
        if _explains([smallest, *trials], task, candidate):
            replay = Replay.of(smallest.case.step, candidate.hooks, candidate.applies)
            runs = _results(replay, task) is not None
            return Diagnosis(candidate.name, candidate.sentence, replay if runs else None)
    return None


def _results(replay: Replay, task: Task) -> Floats | None:
    """As `Case.expected` has them."""
    try:
        replay.run(forward_only=task.kind == "forward")
    except Undefined:
        return None
    if task.kind == "forward":
        return np.array([replay.y[i] for i in replay.plan.outputs])
    return -replay.changes if task.kind == "gradients" else replay.after.values


def _explains(trials: list[Trial], task: Task, candidate: Candidate) -> bool:
    """Whether the mistake gives the function's numbers on every case where it would run."""
    evidence = 0
    for trial in trials:
        replay = Replay.of(trial.case.step, candidate.hooks, candidate.applies)
        if (values := _results(replay, task)) is not None:
            if not trial.gave(values):
                return False
            evidence += not trial.gave(trial.expected)
    return evidence >= EVIDENCE


def _accumulates(function: Callable[..., Any], task: Task, trials: list[Trial]) -> bool:
    """Whether each further call on a case adds that case's right change once more."""
    if task.kind == "forward":
        return False
    evidence = 0
    for trial in trials:
        first, second = (attempt(function, task, trial.case) for _ in range(2))
        if not first or not second or first.trouble:
            continue
        once = trial.expected - (trial.case.step.before.state.values if task.kind == "step" else 0)
        if not second.gave(first.actual + once):
            return False
        evidence += not second.gave(first.actual)
    return evidence >= EVIDENCE
