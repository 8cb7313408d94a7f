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
from neurosim.testing.calling import Function
from neurosim.testing.cases import Case
from neurosim.testing.trials import Trial, attempt

PROBES = 24  # cases to try
EVIDENCE = 3  # wrong ones among them that a mistake must reproduce
LIKELIEST = 60  # mistakes that are tried however much work they take
BLOWN_UP = 1e3  # times the right results, past which a mistake's are too wild to compare
WORK = 600_000  # links replayed, at most, in each search
USUAL_RATES = (0.1, 0.01, 0.5, 0.05, 0.2, 0.3, 0.25, 0.001)


class Diagnosis(NamedTuple):
    mistakes: tuple[Candidate, ...]
    run: Run | None  # with them, on the smallest failing case


def diagnose(function: Function, smallest: Trial) -> Diagnosis | None:
    task = smallest.case.task
    count = PROBES if smallest.case.weights <= generating.LARGE else EVIDENCE
    attempts = [attempt(function, case) for case in islice(generating.probes(task), count)]
    trials = [trial for trial in attempts if trial is not None]
    if _accumulates(function, trials):
        mistake = MISTAKES["not_reset"]
        candidate = Candidate("not_reset", mistake.says, mistake.fix, catalogue.NOTHING)
        return Diagnosis((candidate,), None)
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
    """Of replaying it, in links. A neuron takes as long as about three."""
    return case.epochs * len(case.x) * (case.weights + 3 * len(case.net.neurons))


def _guesses(trial: Trial) -> Iterator[tuple[Candidate, ...]]:
    """Each mistake alone, and then pairs of those that make a difference to this case."""
    case = trial.case
    singles = list(
        catalogue.candidates(in_batches=bool(case.task.batch), in_runs=case.task.kind == "training")
    )
    singles += map(catalogue.fixed_rate, likely_rates(case, trial.actual))
    most = WORK // _work(case)
    by_effect: dict[bytes, list[Candidate]] = {}
    for candidate in singles[: max(most, LIKELIEST)]:
        run = _run(case, [candidate])
        if run is None:  # this case cannot rule it out
            yield (candidate,)
            continue
        results = results_of(run, case)
        if trial.gave(results):
            yield (candidate,)
        by_effect.setdefault(_effect(results, case), []).append(candidate)
    by_effect.pop(_effect(case.expected, case), None)
    yield from _pairs(trial, list(by_effect.values()), most)


def _pairs(
    trial: Trial, groups: list[list[Candidate]], most: int
) -> Iterator[tuple[Candidate, Candidate]]:
    """The mistakes of a group have the same effect, so its first stands for them all. At least one
    of a pair is made in every layer, and the pairs in which both are come first."""
    likely = []
    unlikely = []
    for ones, others in combinations(groups, 2):
        if ones[0].place == others[0].place == EVERYWHERE:
            likely.append((ones, others))
        elif ones[0].place == EVERYWHERE:
            unlikely.append((ones, others))
    for ones, others in (likely + unlikely)[:most]:
        run = _run(trial.case, [ones[0], others[0]])
        if run and trial.gave(results_of(run, trial.case)):
            for one, other in product(ones, others):
                if one.name != other.name:
                    yield one, other


def _effect(results: Floats, case: Case) -> bytes:
    """The same for any results that differ only in their last bits, or in what was not asked."""
    return (np.where(np.isnan(case.expected), 0, results).round(9) + 0.0).tobytes()


def likely_rates(case: Case, actual: Floats) -> list[float]:
    """Those that the function may use in place of the one that it is given."""
    if case.task.kind == "training":
        return list(USUAL_RATES)
    if case.task.kind != "step":
        return []
    before = case.lesson.start.state.values
    right = np.nan_to_num(case.expected - before)
    made = np.nan_to_num(actual - before)
    rate = case.rate * float(right @ made) / (float(right @ right) or 1.0)  # by least squares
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
        run = _run(trial.case, mistakes)
        if run is None:
            continue
        values = results_of(run, trial.case)
        if not trial.gave(values):
            is_tame = abs(values).max() < BLOWN_UP * (1 + np.nanmax(abs(trial.case.expected)))
            if is_tame:
                return False
        elif not trial.gave(trial.case.expected):
            evidence += 1
    return evidence >= EVIDENCE


def _accumulates(function: Function, trials: list[Trial]) -> bool:
    """Whether each further call on a case adds that case's right change once more."""
    evidence = 0
    for trial in trials:
        case = trial.case
        if case.task.kind not in ("step", "gradients"):
            return False
        first = attempt(function, case)
        second = attempt(function, case)
        if not first or not second or first.trouble:
            continue
        start = case.lesson.start.state.values if case.task.kind == "step" else 0
        if not second.gave(first.actual + case.expected - start):
            return False
        if not second.gave(first.actual):
            evidence += 1
    return evidence >= EVIDENCE
