"""Marks handwork with follow-through, names its mistake, and says what to do about it."""

import math
from collections.abc import Hashable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from neurosim.arrays import Floats
from neurosim.errors import InvalidValueError
from neurosim.explain import answers as reading
from neurosim.explain.answers import OF_WEIGHTS, Answer
from neurosim.explain.document import Document
from neurosim.explain.following import Following, Verdict
from neurosim.explain.lines import Line, in_decimals
from neurosim.explain.outline import Outline
from neurosim.explain.quantities import Quantities
from neurosim.explain.sections import Prose, Section
from neurosim.explain.solution import check_size
from neurosim.explain.terms import Quantity
from neurosim.explain.updating import Updating
from neurosim.explain.working import Working
from neurosim.mistakes.catalogue import Candidate, candidates
from neurosim.mistakes.replay import Undefined, can_replay
from neurosim.mistakes.runs import Lesson, Run
from neurosim.model.plan import Key
from neurosim.notation import numerals
from neurosim.notation.notation import NotationLike
from neurosim.symbols import Symbols
from neurosim.training.step import Step

MOST_REPLAYED = 400  # connections, past which no mistake is looked for
EVIDENCE = 20  # the odds against a chance match, at which a mistake is named


@dataclass(repr=False)
class Marking(Document):
    """A `Document` with the feedback for a student.

    Attributes:
        slips: Each wrong answer as (quantity, key), in the order of the working. An answer that
            follows from the student's own earlier ones is no slip.
        mistake: The name in `neurosim.testing`'s catalogue of a mistake that gives these very
            numbers, or None.
        score, out_of: A mark for each answer, less one for each slip.
    """

    slips: list[tuple[str, Key | None]]
    mistake: str | None
    score: int
    out_of: int


def mark(
    step: Step, given: Mapping[str, Any], notation: NotationLike, places: int | None
) -> Marking:
    plan = step.before.plan
    check_size(len(plan.connections) + plan.size, "nobody works that by hand")
    answers, symbols = reading.read(step, given, places), Symbols(plan, notation)
    verdicts = _judged(step, symbols, answers)
    slips = [answer for answer, verdict in verdicts.items() if not verdict.is_right]
    honest = Following([], min(answer.places for answer in answers), carries_on=False)
    _work(step, symbols, honest, answers)
    found = list(_mistakes(step, verdicts, honest)) if slips else []
    score = len(verdicts) - len(slips)
    return Marking(
        title=f"{score} out of {len(verdicts)}",
        sections=_feedback(verdicts, honest, found),
        digits=4,
        slips=[(answer.quantity, answer.key) for answer in slips],
        mistake=found[0].name if found else None,
        score=score,
        out_of=len(verdicts),
    )


def _judged(step: Step, symbols: Symbols, answers: list[Answer]) -> dict[Answer, Verdict]:
    """An answer is right if any honest way of working to its places, or to more, would give it."""
    verdicts: dict[Answer, Verdict] = {}
    for places in sorted({answer.places for answer in answers}, reverse=True):
        for carries_on in (True, False):
            doubted = [each for each in verdicts if not verdicts[each].is_right]
            doubted = [each for each in doubted if each.places <= places]
            if verdicts and not doubted:
                continue
            sheet = Following(answers, places, carries_on)
            _work(step, symbols, sheet, answers)
            verdicts = verdicts or sheet.verdicts
            verdicts |= {a: sheet.verdicts[a] for a in doubted if sheet.verdicts[a].is_right}
    return verdicts


def _work(step: Step, symbols: Symbols, sheet: Following, answers: list[Answer]) -> None:
    """Go through the solution, and then through whatever was answered that it has no line for."""
    of = Quantities(step, symbols, sheet, math.inf)
    of.by_gradients |= any(answer.quantity == "gradient" for answer in answers)
    working = Working(of, every_change=True)
    Outline(working, asked=step.before.plan.inputs).sections()
    for answer in answers:
        if answer.place in sheet.values:
            continue
        if answer.quantity == "error":
            working.squared_error()
        elif answer.quantity in OF_WEIGHTS:
            link = next(each for each in of.plan.links if each.parameter == answer.place[1])
            if answer.quantity == "gradient":
                Updating(working).gradient(link)
            else:
                quantity = getattr(of, answer.quantity)(link)
                working.enter(Line(quantity, remark="it does not learn"))
        elif answer.quantity == "net_input":
            working.enter(Line(of.net(of.plan.neuron(answer.key))))
        else:
            raise InvalidValueError(f"{answer.key} has no {answer.quantity} in this step")


def _mistakes(
    step: Step, verdicts: Mapping[Answer, Verdict], honest: Following
) -> Iterator[Candidate]:
    """Those that give all of the student's numbers, and by more than chance."""
    plan = step.before.plan
    if not can_replay(plan, step.learning) or len(plan.connections) > MOST_REPLAYED:
        return
    named, lesson = set(), Lesson.of(step)
    for candidate in candidates(in_batches=step.is_batch, in_runs=bool(step.learning.memories)):
        if candidate.name in named or candidate.planted.hooks.keys() & {"batches", "epochs"}:
            continue
        try:
            values = _replayed(Run(lesson, [candidate.planted]))
        except Undefined:
            continue
        odds = 1.0
        for answer, verdict in verdicts.items():
            if answer.place not in values:
                continue
            wrong, (low, high) = (
                verdict.line.subject.sign * values[answer.place],
                honest.ranges[answer.place],
            )
            off = abs(wrong - honest.values[answer.place])
            slack = answer.half + (high - low) + 0.01 * off + 1e-9
            if not abs(answer.value - wrong) <= slack:
                break
            odds *= 1.0 if verdict.is_right else max(1.0, off / slack)
        else:
            if odds >= EVIDENCE:
                named.add(candidate.name)
                yield candidate


def _replayed(run: Run) -> dict[Hashable, float]:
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


def _feedback(
    verdicts: Mapping[Answer, Verdict], honest: Following, mistakes: list[Candidate]
) -> list[Section]:
    sections, followed = list[Section](), list[Quantity]()
    for answer, (is_right, line) in verdicts.items():
        is_true = honest.ranges[answer.place].has(answer.value, answer.half)
        if is_right and not is_true:
            followed.append(line.subject)
        elif not is_right:
            printed = in_decimals(line, min(max(answer.places, 4), 8))
            sections.append(Section("", [_advice(answer, line)], [printed]))
    if not sections:
        return [Section("", [["All the answers are right."]])]
    if mistakes:
        first, *others = mistakes
        prose: list[Prose] = [[f"One mistake explains your numbers. {first.sentence}"]]
        prose += [[f"The same numbers come from another: {each.sentence}"] for each in others[:2]]
        sections.insert(0, Section("", prose))
    if followed:
        listed: Prose = ["These follow rightly from your own earlier values, and cost no mark: "]
        for n, subject in enumerate(followed):
            listed += [", ", subject] if n else [subject]
        sections.append(Section("", [[*listed, "."]]))
    return sections


def _advice(answer: Answer, line: Line) -> Prose:
    right = float(line.subject.value)
    prose: Prose = ["For ", line.subject, f" you have {answer.text}. "]
    slack = 2 * answer.half + 0.02 * abs(answer.value)
    if right and abs(right + answer.value) <= slack:
        prose.append("Check its sign. ")
    elif answer.value and any(abs(right * 10.0**n - answer.value) <= slack for n in (-2, -1, 1, 2)):
        prose.append("Check its decimal point. ")
    elif abs(right - answer.value) <= 4 * answer.half:
        prose.append(f"Check how you rounded {numerals.significant(right, 8)}. ")
    return [*prose, "From the values before it:" if line.formula else "It should be:"]
