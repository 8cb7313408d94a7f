"""Names the function's mistake, but only where the numbers prove it."""

from collections.abc import Iterator, Sequence
from itertools import combinations, islice, product
from typing import NamedTuple

import numpy as np

from neurosim.arrays import Floats
from neurosim.mistakes import catalogue
from neurosim.mistakes.catalogue import EVERYWHERE, MISTAKES, Candidate
from neurosim.mistakes.replay import Undefined
from neurosim.mistakes.runs import Run
from neurosim.testing import generating
from neurosim.testing.cases import Case
from neurosim.testing.trials import Function, Trial, attempt

PROBES, EVIDENCE = 24, 3  # cases to try, and wrong ones among them that a mistake must reproduce
WORK = 600_000  # links replayed, at most, in each search
USUAL_RATES = (0.1, 0.01, 0.5, 0.05, 0.2, 0.3, 0.25, 0.001)


class Diagnosis(NamedTuple):
    mistakes: tuple[Candidate, ...]
    run: Run | None  # with them, on the smallest failing case


def diagnose(function: Function, smallest: Trial) -> Diagnosis | None:
    task = smallest.case.task
    count = PROBES if smallest.case.weights <= generating.LARGE else EVIDENCE
    trials = list(
        filter(None, (attempt(function, c) for c in islice(generating.probes(task), count)))
    )
    if _accumulates(function, trials):
        says, fix, *_ = MISTAKES["not_reset"]
        return Diagnosis((Candidate("not_reset", says, fix, catalogue.NOTHING),), None)
    wrong = [trial for trial in trials if trial.wrong]
    if not wrong:
        return None
    # Most guesses are ruled out by their first case, so that is a small one with a hidden layer.
    first = min(wrong, key=lambda trial: (not trial.case.net.hidden, _work(trial.case)))
    trials = [first, smallest, *(trial for trial in trials if trial is not first)]
    for guess in _guesses(first):
        if _explains(trials, guess):
            return Diagnosis(guess, _run(smallest.case, guess))
    return None


def _work(case: Case) -> int:
    return case.epochs * len(case.x) * (case.weights + 3 * len(case.net.neurons))


def _guesses(trial: Trial) -> Iterator[tuple[Candidate, ...]]:
    """Each mistake alone, and then pairs of those that make a difference to this case."""
    case, task = trial.case, trial.case.task
    singles = list(catalogue.candidates(bool(task.batch), task.kind == "training"))
    singles += map(catalogue.fixed_rate, likely_rates(case, trial.actual))
    most, alike = WORK // _work(case), dict[bytes, list[Candidate]]()
    for candidate in singles[: max(most, 60)]:
        run = _run(case, [candidate])
        if run is None or trial.gave(results_of(run, case)):
            yield (candidate,)
        if run is not None:
            alike.setdefault(_effect(results_of(run, case), case), []).append(candidate)
    alike.pop(_effect(case.expected, case), None)
    groups = [pair for pair in combinations(alike.values(), 2) if pair[0][0].place == EVERYWHERE]
    for ones, others in sorted(groups, key=lambda pair: pair[1][0].place != EVERYWHERE)[:most]:
        run = _run(case, [ones[0], others[0]])  # each stands for those with the same effect
        if run and trial.gave(results_of(run, case)):
            yield from (pair for pair in product(ones, others) if pair[0].name != pair[1].name)


def _effect(results: Floats, case: Case) -> bytes:
    return (np.where(np.isnan(case.expected), 0, results).round(9) + 0.0).tobytes()


def likely_rates(case: Case, actual: Floats) -> list[float]:
    """Those that the function may use in place of the one that it is given."""
    if case.task.kind != "step":
        return list(USUAL_RATES) if case.task.kind == "training" else []
    before = case.lesson.start.state.values
    right, made = np.nan_to_num(case.expected - before), np.nan_to_num(actual - before)
    rate = case.rate * float(right @ made) / (float(right @ right) or 1.0)
    return [float(f"{rate:.3g}")] if 1e-6 < rate < 1e3 else []


def _run(case: Case, mistakes: Sequence[Candidate]) -> Run | None:
    run = Run(case.lesson, [each.planted for each in mistakes])
    try:
        if case.task.kind == "forward":
            run.feed_forward()
        else:
            run.train()
    except Undefined:
        return None
    return run


def results_of(run: Run, case: Case) -> Floats:
    """As `Case.expected` has them."""
    if case.task.kind == "forward":
        return np.array([run.last.y[i] for i in run.last.plan.outputs])
    change = run.weights - case.lesson.start.state.values
    return -change if case.task.kind == "gradients" else run.weights


def _explains(trials: list[Trial], mistakes: Sequence[Candidate]) -> bool:
    """Whether they give the function's numbers on every case where they would run."""
    evidence = 0
    for trial in trials:
        if run := _run(trial.case, mistakes):
            values = results_of(run, trial.case)
            has_blown_up = not abs(values).max() < 1e3 * (1 + np.nanmax(abs(trial.case.expected)))
            if not trial.gave(values) and not has_blown_up:
                return False
            evidence += trial.gave(values) and not trial.gave(trial.case.expected)
    return evidence >= EVIDENCE


def _accumulates(function: Function, trials: list[Trial]) -> bool:
    """Whether each further call on a case adds that case's right change once more."""
    evidence = 0
    for case in (trial.case for trial in trials if trial.case.task.kind in ("step", "gradients")):
        first, second = attempt(function, case), attempt(function, case)
        if not first or not second or first.trouble:
            continue
        start = case.lesson.start.state.values if case.task.kind == "step" else 0
        if not second.gave(first.actual + case.expected - start):
            return False
        evidence += not second.gave(first.actual)
    return evidence >= EVIDENCE
