"""What a student is told about their handwork."""

from collections.abc import Mapping

from neurosim.explain.answers import Answer
from neurosim.explain.digits import in_decimals
from neurosim.explain.following import Following, Verdict
from neurosim.explain.lines import Line
from neurosim.explain.sections import Prose, Section, with_commas
from neurosim.explain.terms import USUAL_DIGITS, Quantity
from neurosim.mistakes.catalogue import Candidate
from neurosim.notation import numerals

MOST_DIGITS = 8  # of a right value
MOST_OTHERS = 2  # mistakes that are told beside the likeliest
ROUGHLY = 0.02  # of an answer: how near it must be for a hint at its sign or its decimal point


def sections(
    verdicts: Mapping[Answer, Verdict], honest: Following, mistakes: list[Candidate]
) -> list[Section]:
    """Any mistake that explains the slips, each slip, and what follows rightly from them."""
    slips: list[Section] = []
    followed: list[Quantity] = []
    for answer, (is_right, line) in verdicts.items():
        if not is_right:
            slips.append(_slip(answer, line))
        elif not honest.ranges[answer.place].has(answer.value, answer.half):
            followed.append(line.subject)
    if not slips:
        return [Section("", [["All the answers are right."]])]
    told = [_explanation(mistakes)] if mistakes else []
    told += slips
    if followed:
        opening = "These follow rightly from your own earlier values, and cost no mark: "
        told.append(Section("", [[opening, *with_commas(followed), "."]]))
    return told


def _explanation(mistakes: list[Candidate]) -> Section:
    first, *others = mistakes
    prose: list[Prose] = [[f"One mistake explains your numbers. {first.sentence}"]]
    for other in others[:MOST_OTHERS]:
        prose.append([f"The same numbers come from another: {other.sentence}"])
    return Section("", prose)


def _slip(answer: Answer, line: Line) -> Section:
    prose: Prose = ["For ", line.subject, f" you have {answer.text}. "]
    if hint := _hint(answer, float(line.subject.value)):
        prose.append(hint)
    prose.append("From the values before it:" if line.formula else "It should be:")
    digits = min(max(answer.places, USUAL_DIGITS), MOST_DIGITS)
    return Section("", [prose], [in_decimals(line, digits)])


def _hint(answer: Answer, right: float) -> str:
    unit = 2 * answer.half

    def is_roughly(value: float) -> bool:
        return abs(value - answer.value) <= unit + ROUGHLY * abs(answer.value)

    if right != 0 and is_roughly(-right):
        return "Check its sign. "
    if answer.value != 0 and any(is_roughly(right * 10.0**shift) for shift in (-2, -1, 1, 2)):
        return "Check its decimal point. "
    if abs(right - answer.value) <= 2 * unit:
        return f"Check how you rounded {numerals.significant(right, MOST_DIGITS)}. "
    return ""
