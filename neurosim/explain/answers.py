"""A student's answers, each with the precision in which it was written."""

import numbers
import re
import reprlib
from collections.abc import Hashable, Iterator, Mapping
from decimal import Decimal
from fractions import Fraction
from typing import Any, NamedTuple, cast

import numpy as np

from neurosim import checks
from neurosim.errors import InvalidTypeError, InvalidValueError
from neurosim.model.plan import Key
from neurosim.notation import numerals
from neurosim.notation.characters import MINUS
from neurosim.training.step import Step

OF_NEURONS = ("net_input", "output", "delta_input", "delta")
OF_WEIGHTS = ("gradient", "change", "new_weight")
OF_THE_STEP = ("loss", "error")
LEAST, MOST = 2, 11  # decimals to which anyone works
NUMERAL = re.compile(r"[-+]?(\d{1,99}\.?\d{0,99}|\.\d{1,99})(e[-+]?\d{1,3})?")
FRACTION = re.compile(r"[-+]?\d{1,99}/0*[1-9]\d{0,99}")


class Answer(NamedTuple):
    """`place` is the key of its quantity. The value that it stands for is within `half` of it."""

    quantity: str
    key: Key | None
    place: tuple[Hashable, ...]
    text: str
    value: Fraction
    half: float
    places: int  # to which the student worked, at least


def read(step: Step, given: Mapping[str, Any], places: int | None) -> list[Answer]:
    """Those that are None or empty were left blank."""
    if places is not None:
        checks.whole(places, "places", high=15)
    answers = []
    for quantity, key, place, written in _listed(step, given):
        what = f"the answer for {quantity}" + ("" if key is None else f" of {key!r}")
        if text := _text(written, what):
            answer = Answer(quantity, key, place, text, *_precision(text, places, what))
            if _takes_no_work(answer, step):
                answer = answer._replace(half=min(answer.half, 10.0**-LEAST / 2))
            answers.append(answer)
    if not answers:
        raise InvalidValueError("there is nothing to mark: give answers, as in output={'Y1': 0.75}")
    return answers


def _takes_no_work(answer: Answer, step: Step) -> bool:
    """A 0, a bare digit or a weight left as it was is not just a rough answer."""
    if answer.quantity == "new_weight":
        old = step.before.state.values[cast(int, answer.place[1])]
        if abs(float(answer.value)) == abs(old):
            return True
    return not answer.value or len(answer.text.lstrip("+-")) == 1


def _listed(
    step: Step, given: Mapping[str, Any]
) -> Iterator[tuple[str, Key | None, tuple[Hashable, ...], object]]:
    plan, known = step.before.plan, (*OF_NEURONS, *OF_WEIGHTS, *OF_THE_STEP)
    has = {
        "loss": step.loss is not None,
        "error": step.error is not None,
        "gradient": step.learning.descends,
        "delta_input": step.learning.backpropagates,
    }
    for quantity, answers in given.items():
        if quantity not in known:
            hint = checks.suggest(quantity, known)
            raise InvalidTypeError(f"there is no quantity {quantity!r} to mark: {hint}")
        if not has.get(quantity, True):
            raise InvalidValueError(f"a step of {step.learning.name} has no {quantity} to mark")
        if quantity in OF_THE_STEP:
            yield quantity, None, (quantity,), answers
            continue
        if not isinstance(answers, Mapping):
            raise InvalidTypeError(f"{quantity} must be a dict, such as {{'Y1': 0.75}}")
        for part, written in answers.items():
            if quantity in OF_NEURONS:
                i = plan.neuron(part)
                yield quantity, plan.names[i], (quantity, i), written
            else:
                link = step.own_plan.link(part)
                yield quantity, step.own_plan.key(link), (quantity, link.parameter), written


def _text(written: object, what: str) -> str:
    if written is None:
        return ""
    if isinstance(written, str):
        text = "".join(written.split()).replace(MINUS, "-").lower()
        if re.fullmatch(r"[-+]?[1-9]\d{0,2},\d{3}", text):
            raise InvalidValueError(f"{what} is {written!r}, whose comma could mean two things")
        return text.replace(",", ".")
    if isinstance(written, Fraction):
        return f"{written.numerator}/{written.denominator}"
    if isinstance(written, Decimal | np.float32):
        return str(written).lower()
    if isinstance(written, numbers.Real):  # 0.1 + 0.2 was not written to 17 places
        return numerals.significant(checks.number(written, what), 15)
    raise InvalidTypeError(f"{what} must be a number or text, not {reprlib.repr(written)}")


def _precision(text: str, asked: int | None, what: str) -> tuple[Fraction, float, int]:
    if FRACTION.fullmatch(text):
        return Fraction(text), 0.0, MOST
    if not NUMERAL.fullmatch(text) or abs(Fraction(text)) > 1e300:
        raise InvalidValueError(f"{what} is {reprlib.repr(text)}, which is not a number")
    unit = float(numerals.last_place(text))
    unit = max(min(unit, 10.0**-asked if asked is not None else unit), 1e-300)
    return Fraction(text), unit / 2, min(max(round(-np.log10(unit)), LEAST), MOST)
