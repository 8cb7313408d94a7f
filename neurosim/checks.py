"""Checks on single values, made at the moment they are given."""

import difflib
import math
import numbers
import re
import reprlib
import sys
from collections.abc import Collection
from itertools import islice
from types import ModuleType
from typing import Any, TypeVar

import numpy as np

from neurosim.errors import InvalidTypeError, InvalidValueError, TooLargeError

MAX_CELLS = 500_000_000  # of a table of signals
MOST_COMPARED = 2000  # names, in search of the one that was meant

T = TypeVar("T")

# Control characters, line separators, and code points that XML cannot hold.
UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff\ufffe\uffff]")


def number(value: object, what: str, low: float = -math.inf, high: float = math.inf) -> float:
    """A finite float from `low` to `high`."""
    if not isinstance(value, float | numbers.Real):  # float is named too because it is quicker
        raise InvalidTypeError(f"{what} must be a number, not {reprlib.repr(value)}")
    try:
        result = float(value)
    except OverflowError:
        result = math.inf
    if not math.isfinite(result):
        raise InvalidValueError(f"{what} must be a finite number, not {reprlib.repr(value)}")
    if not low <= result <= high:
        limits = f"at least {low:g}" if high == math.inf else f"from {low:g} to {high:g}"
        raise InvalidValueError(f"{what} must be {limits}, not {value}")
    return result


def is_finite_float(value: object) -> bool:
    """The quick way past `number`, for values that come by the million."""
    return type(value) is float and math.isfinite(value)


def whole(value: object, what: str, low: int = 0, high: float = math.inf) -> int:
    """An int from `low` to `high`."""
    if isinstance(value, bool) or not isinstance(value, int | np.integer):
        raise InvalidTypeError(f"{what} must be a whole number, not {reprlib.repr(value)}")
    number(value, what, low, high)
    return int(value)


def bounds(value: Any, what: str) -> tuple[float, float]:
    """A least and a greatest number, either of which may be infinite."""
    match value:
        case [numbers.Real(), numbers.Real()]:
            ends = [end if abs(end) == math.inf else number(end, what) for end in value]
            if ends[0] < ends[1]:
                return float(ends[0]), float(ends[1])
    raise InvalidValueError(f"{what} must be a pair (least, greatest), not {reprlib.repr(value)}")


def flag(value: object, what: str) -> bool:
    """True or False. The text "false" would count as true, so it is refused."""
    if not isinstance(value, int | np.bool_):
        raise InvalidTypeError(f"{what} must be True or False, not {reprlib.repr(value)}")
    return bool(value)


def choice(value: T, what: str, choices: Collection[object]) -> T:
    """One of the choices."""
    if not isinstance(value, str | None) or value not in choices:
        listed = ", ".join(map(repr, choices))
        raise InvalidValueError(f"{what} must be one of {listed}, not {reprlib.repr(value)}")
    return value


def name(value: object, what: str) -> str:
    """Text that can be shown on one line."""
    if not isinstance(value, str):
        raise InvalidTypeError(f"{what} must be text, not {reprlib.repr(value)}")
    if not value.strip():
        raise InvalidValueError(f"{what} cannot be empty")
    if UNPRINTABLE.search(value):
        raise InvalidValueError(f"{what} cannot hold a control character, as {value!r} does")
    return str(value)


def is_name(text: str) -> bool:
    """Whether `name` would take it."""
    return bool(text.strip()) and not UNPRINTABLE.search(text)


def dense(values: Any, what: str) -> Any:
    """Values that NumPy will read as they are meant: it would see through a mask, and would take
    a sparse matrix for one value."""
    if hasattr(values, "toarray"):
        if math.prod(values.shape) > MAX_CELLS:
            raise TooLargeError(
                f"{what}: a sparse matrix of shape {values.shape} is past the limit of "
                f"{MAX_CELLS:,} cells; use fewer rows at a time"
            )
        return values.toarray()
    masks = sys.modules.get("numpy.ma")  # without it, there can be no masked array
    if masks and _holds_masked(values, masks):
        raise InvalidValueError(
            f"{what}: a masked array hides some values; leave those rows out, or use .filled(value)"
        )
    return values


def _holds_masked(values: object, masks: ModuleType) -> bool:
    if isinstance(values, list | tuple):
        arrays = (each for each in values if isinstance(each, masks.MaskedArray))
        return any(map(masks.is_masked, arrays))
    return isinstance(values, masks.MaskedArray) and bool(masks.is_masked(values))


def suggest(wanted: object, known: Collection[str]) -> str:
    """The end of an error message: the nearest known name, or the first few."""
    some = list(islice(known, MOST_COMPARED))
    if near := difflib.get_close_matches(str(wanted), some, n=1, cutoff=0.7):
        return f"did you mean {near[0]!r}?"
    return f"there are {listing(known)}" if known else "there are none"


def listing(names: Collection[object], most: int = 12) -> str:
    """Names joined by commas, cut short if there are many."""
    shown = ", ".join(str(each) for each in islice(names, most))
    return shown if len(names) <= most else f"{shown} and {len(names) - most:,} more"


def count(n: int, noun: str) -> str:
    """A number with its noun: "1 row", "2 rows"."""
    return f"1 {noun}" if n == 1 else f"{n:,} {noun}s"
