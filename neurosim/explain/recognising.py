"""Finds the known mistakes that give a student's numbers."""

from collections.abc import Hashable, Mapping

from neurosim.arrays import Floats
from neurosim.explain.answers import Answer
from neurosim.explain.following import Following, Verdict
from neurosim.mistakes.catalogue import Candidate, candidates
from neurosim.mistakes.replay import Undefined, can_replay
from neurosim.mistakes.runs import Lesson, Run
from neurosim.training.step import Step

MOST_REPLAYED = 400  # connections, past which no mistake is looked for
EVIDENCE = 20  # the odds against a chance match, at which a mistake is named
MAGNIFIED = 0.01  # of a mistake's effect: what it may add to the errors of rounding
NOISE = 1e-9


def mistakes(step: Step, verdicts: Mapping[Answer, Verdict], honest: Following) -> list[Candidate]:
    """Those that give all of the student's numbers, and by more than chance."""
    plan = step.before.plan
    if not can_replay(plan, step.learning) or len(plan.connections) > MOST_REPLAYED:
        return []
    lesson = Lesson.of(step)
    found: dict[str, Candidate] = {}
    for candidate in candidates(in_batches=step.is_batch, in_runs=bool(step.learning.memories)):
        changes_the_loops = candidate.planted.hooks.keys() & {"batches", "epochs"}
        if candidate.name in found or changes_the_loops:
            continue
        try:
            values = _replayed(Run(lesson, [candidate.planted]))
        except Undefined:
            continue
        if _odds(values, verdicts, honest) >= EVIDENCE:
            found[candidate.name] = candidate
    return list(found.values())


def _replayed(run: Run) -> dict[Hashable, float]:
    """Each value of the run, by its key in the working."""
    run.train()
    columns: dict[str, list[float] | Floats] = {
        "net_input": run.last.net,
        "output": run.last.y,
        "delta": run.last.delta,
        "gradient": run.g,
        "change": run.change,
        "new_weight": run.weights,
    }
    return {(name, n): float(each) for name, row in columns.items() for n, each in enumerate(row)}


def _odds(
    values: Mapping[Hashable, float], verdicts: Mapping[Answer, Verdict], honest: Following
) -> float:
    """Against the slips landing on a mistake's values by chance, or 0 if any answer misses them."""
    odds = 1.0
    for answer, verdict in verdicts.items():
        if answer.place not in values:
            continue
        mistaken = verdict.line.subject.sign * values[answer.place]
        effect = abs(mistaken - honest.values[answer.place])
        low, high = honest.ranges[answer.place]
        slack = answer.half + (high - low) + MAGNIFIED * effect + NOISE
        is_a_match = abs(answer.value - mistaken) <= slack
        if not is_a_match:
            return 0.0
        if not verdict.is_right:
            odds *= max(1.0, effect / slack)
    return odds
