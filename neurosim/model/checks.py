"""Checks on single values, made at the moment they are given."""

import difflib
import math
import numbers
import re
import reprlib
from collections.abc import Collection
from typing import Any, TypeVar

import numpy as np

from neurosim.errors import InvalidTypeError, InvalidValueError

T = TypeVar("T")

# Control characters, line separators, and code points that XML cannot hold.
UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff\ufffe\uffff]")


def number(value: Any, what: str, low: float = -math.inf, high: float = math.inf) -> float:
    """A finite float from `low` to `high`."""
    if not isinstance(value, float | numbers.Real):
        raise InvalidTypeError(f"{what} must be a number, not {reprlib.repr(value)}")
    if not abs(value if isinstance(value, int) else float(value)) < 2**1024:
        raise InvalidValueError(f"{what} must be a finite number, not {reprlib.repr(value)}")
    if not low <= float(value) <= high:
        limits = f"at least {low:g}" if high == math.inf else f"from {low:g} to {high:g}"
        raise InvalidValueError(f"{what} must be {limits}, not {value}")
    return float(value)


def whole(value: Any, what: str, low: int = 0, high: float = math.inf) -> int:
    """An int from `low` to `high`."""
    if isinstance(value, bool) or not isinstance(value, int | np.integer):
        raise InvalidTypeError(f"{what} must be a whole number, not {reprlib.repr(value)}")
    number(value, what, low, high)
    return int(value)


def flag(value: Any, what: str) -> bool:
    """True or False. The text "false" would count as true, so it is refused."""
    if not isinstance(value, int | np.bool_):
        raise InvalidTypeError(f"{what} must be True or False, not {reprlib.repr(value)}")
    return bool(value)


def choice(value: T, what: str, choices: Collection[Any]) -> T:
    """One of the choices."""
    if not isinstance(value, str | None) or value not in choices:
        listed = ", ".join(map(repr, choices))
        raise InvalidValueError(f"{what} must be one of {listed}, not {reprlib.repr(value)}")
    return value


def name(value: Any, what: str) -> str:
    """Text that can be shown on one line."""
    if not isinstance(value, str):
        raise InvalidTypeError(f"{what} must be text, not {reprlib.repr(value)}")
    if not value.strip():
        raise InvalidValueError(f"{what} cannot be empty")
    if UNPRINTABLE.search(value):
        raise InvalidValueError(f"{what} cannot hold a control character, as {value!r} does")
    return str(value)


def suggest(wanted: object, known: Collection[str]) -> str:
    """The end of an error message: the nearest known name, or the first few."""
    some = [each for each, _ in zip(known, range(2000), strict=False)]
    if near := difflib.get_close_matches(str(wanted), some, n=1, cutoff=0.7):
        return f"did you mean {near[0]!r}?"
    return f"there are {listing(known)}" if known else "there are none"


def listing(names: Collection[Any], most: int = 12) -> str:
    """Names joined by commas, cut short if there are many."""
    shown = ", ".join(str(each) for each, _ in zip(names, range(most), strict=False))
    return shown if len(names) <= most else f"{shown} and {len(names) - most:,} more"


def count(n: int, noun: str) -> str:
    """A number with its noun: "1 row", "2 rows"."""
    return f"{n:,} {noun}" + ("" if n == 1 else "s")
