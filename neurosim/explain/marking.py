"""Marks handwork with follow-through: one slip costs one mark."""

from collections.abc import Mapping
from dataclasses import dataclass

from neurosim.errors import InvalidValueError
from neurosim.explain import answers as reading
from neurosim.explain import feedback, recognising
from neurosim.explain.answers import OF_WEIGHTS, Answer
from neurosim.explain.document import Document
from neurosim.explain.following import Following, Verdict
from neurosim.explain.lines import Line
from neurosim.explain.outline import Outline
from neurosim.explain.quantities import Quantities
from neurosim.explain.solution import check_size
from neurosim.explain.terms import USUAL_DIGITS
from neurosim.explain.updating import Updating
from neurosim.explain.working import Working
from neurosim.model.plan import Key
from neurosim.notation.notation import NotationLike
from neurosim.symbols import Symbols
from neurosim.training.step import Step


@dataclass(repr=False)
class Marking(Document):
    """A `Document` with the feedback for a student.

    Attributes:
        slips: Each wrong answer as (quantity, key), in the order of the working. An answer that
            follows from the student's own earlier ones is no slip.
        mistake: The name in `neurosim.testing`'s catalogue of a mistake that gives these very
            numbers, or None.
        score: A mark for each answer, less one for each slip.
        out_of: How many answers there were. Those left blank do not count.
    """

    slips: list[tuple[str, Key | None]]
    mistake: str | None
    score: int
    out_of: int


def mark(
    step: Step, given: Mapping[str, object], notation: NotationLike, places: int | None
) -> Marking:
    plan = step.before.plan
    check_size(len(plan.connections) + plan.size, "nobody works that by hand")
    answers = reading.read(step, given, places)
    symbols = Symbols(plan, notation)
    verdicts = _judged(step, symbols, answers)
    slips = [answer for answer, verdict in verdicts.items() if not verdict.is_right]
    fewest_places = min(answer.places for answer in answers)
    honest = Following([], fewest_places, carries_on=False)  # the step with no slip in it
    _work(step, symbols, honest, answers)
    found = recognising.mistakes(step, verdicts, honest) if slips else []
    score = len(verdicts) - len(slips)
    return Marking(
        title=f"{score} out of {len(verdicts)}",
        sections=feedback.sections(verdicts, honest, found),
        digits=USUAL_DIGITS,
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
            doubted = [
                answer
                for answer, verdict in verdicts.items()
                if not verdict.is_right and answer.places <= places
            ]
            if verdicts and not doubted:
                continue
            sheet = Following(answers, places, carries_on)
            _work(step, symbols, sheet, answers)
            if not verdicts:  # the first way gives the lines that a slip is shown against
                verdicts = sheet.verdicts
            for answer in doubted:
                if sheet.verdicts[answer].is_right:
                    verdicts[answer] = sheet.verdicts[answer]
    return verdicts


def _work(step: Step, symbols: Symbols, sheet: Following, answers: list[Answer]) -> None:
    """Go through the solution, and then through whatever was answered that it has no line for."""
    of = Quantities(step, symbols, sheet)
    if any(answer.quantity == "gradient" for answer in answers):
        of.by_gradients = True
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
                quantity = of.change(link) if answer.quantity == "change" else of.new_weight(link)
                working.enter(Line(quantity, remark="it does not learn"))
        elif answer.quantity == "net_input":
            working.enter(Line(of.net(of.plan.neuron(answer.key))))
        else:
            raise InvalidValueError(f"{answer.key} has no {answer.quantity} in this step")
