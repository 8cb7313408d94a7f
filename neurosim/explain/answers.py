"""A student's answers, each with the precision in which it was written."""

import numbers
import re
import reprlib
from collections.abc import Hashable, Iterator, Mapping
from decimal import Decimal
from fractions import Fraction
from typing import NamedTuple, cast

import numpy as np

from neurosim import checks
from neurosim.errors import InvalidTypeError, InvalidValueError, NotFoundError
from neurosim.model.plan import Key
from neurosim.notation import numerals
from neurosim.notation.characters import MINUS
from neurosim.training.step import Step

OF_NEURONS = ("net_input", "output", "delta_input", "delta")
OF_WEIGHTS = ("gradient", "change", "new_weight")
OF_THE_STEP = ("loss", "error")
LEAST = 2  # decimals to which anyone works
MOST = 11
LARGEST = 1e300  # so that a float can hold an answer, and one unit in its last place
SMALLEST = 1e-300
NUMERAL = re.compile(r"[-+]?(\d{1,99}\.?\d{0,99}|\.\d{1,99})(e[-+]?\d{1,3})?")
FRACTION = re.compile(r"[-+]?\d{1,99}/0*[1-9]\d{0,99}")


class Answer(NamedTuple):
    """One number that a student wrote."""

    quantity: str  # such as "delta"
    key: Key | None  # the neuron or the weight, by name
    place: tuple[Hashable, ...]  # the key of its `Quantity` in the working
    text: str
    value: Fraction
    half: float  # of a unit in its last place: the value that it stands for is within this
    places: int  # to which the student worked, at least


class Precision(NamedTuple):
    half: float
    places: int


def read(step: Step, given: Mapping[str, object], places: int | None) -> list[Answer]:
    """Those that are None or empty were left blank."""
    if places is not None:
        checks.whole(places, "places", high=numerals.MOST_PLACES)
    answers = []
    for quantity, key, place, written in _listed(step, given):
        what = f"the answer for {quantity}" + ("" if key is None else f" of {key!r}")
        text = _text(written, what)
        if not text:
            continue
        precision = _precision(text, places, what)
        answer = Answer(
            quantity=quantity,
            key=key,
            place=place,
            text=text,
            value=Fraction(text),
            half=precision.half,
            places=precision.places,
        )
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
    step: Step, given: Mapping[str, object]
) -> Iterator[tuple[str, Key | None, tuple[Hashable, ...], object]]:
    """The quantity, key and place of each answer, and what was written."""
    known = (*OF_NEURONS, *OF_WEIGHTS, *OF_THE_STEP)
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
            key, number = _find(step, quantity, part)
            yield quantity, key, (quantity, number), written


def _find(step: Step, quantity: str, part: Key) -> tuple[Key, int]:
    """A neuron's or a weight's key, and the number of that neuron or parameter."""
    try:
        if quantity in OF_NEURONS:
            i = step.before.plan.neuron(part)
            return step.before.plan.names[i], i
        link = step.own_plan.link(part)
        return step.own_plan.key(link), link.parameter
    except NotFoundError as error:
        raise NotFoundError(
            f"{error}. Answers go by names, not symbols: 'Y1' for a neuron or its bias, and "
            "('Z1', 'Y1') for a weight"
        ) from None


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


def _precision(text: str, asked: int | None, what: str) -> Precision:
    """That in which it is written, or that which was `asked` for if that is finer."""
    if FRACTION.fullmatch(text):
        return Precision(half=0.0, places=MOST)
    if not NUMERAL.fullmatch(text) or abs(Fraction(text)) > LARGEST:
        raise InvalidValueError(f"{what} is {reprlib.repr(text)}, which is not a number")
    unit = max(float(numerals.last_place(text)), SMALLEST)
    if asked is not None:
        unit = min(unit, 10.0**-asked)
    decimals = round(-np.log10(unit))
    return Precision(half=unit / 2, places=min(max(decimals, LEAST), MOST))
