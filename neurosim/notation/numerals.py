"""Numbers as digits, and floats as the fractions that they stand for."""

import math
import re
from fractions import Fraction
from functools import lru_cache
from typing import TypeAlias

Number: TypeAlias = Fraction | float
SHORT = 10  # significant figures, up to which a number is taken to be as someone typed it
LARGE = 1e9  # from here on, a number has a power of ten
MOST_PLACES = 15  # decimals that may be asked for


def size(value: Number) -> Number:
    return -value if value < 0 else value


def is_finite(value: Number) -> bool:
    """A fraction may be too large for a float."""
    return size(value) < 1e308


def vanishes(value: Number, digits: int) -> bool:
    """Whether it is not 0, but would look like 0 with this many decimals."""
    return value != 0 and float(f"{float(value):.{digits}f}") == 0


def significant(value: Number, figures: int) -> str:
    """With 1e-7 for Python's 1e-07. Adding 0.0 turns -0.0 into 0.0."""
    return re.sub(r"e\+?(-?)0*", r"e\1", f"{float(value) + 0.0:.{figures}g}")


def decimal(value: Number, digits: int, figures: int = 1) -> str:
    """`digits` decimals, or `figures` significant figures where that would be a bare zero."""
    if size(value) >= LARGE:
        return significant(value, digits + 1)
    text = f"{float(value) + 0.0:.{digits}f}"
    return significant(value, figures) if value and not float(text) else text


def is_short(value: Number) -> bool:
    """Whether it is a short decimal, but for the last bits."""
    return math.isclose(float(significant(value, SHORT)), value, rel_tol=1e-14)


@lru_cache(maxsize=4096)
def exact(value: Number) -> Fraction:
    """The simplest fraction that a float could stand for.

    >>> exact(0.1 + 0.2), exact(1 / 35)
    (Fraction(3, 10), Fraction(1, 35))
    """
    if isinstance(value, Fraction):
        return value
    if is_short(value):
        return Fraction(significant(value, SHORT))
    simple = Fraction(value).limit_denominator(100_000)
    return simple if math.isclose(simple, value, rel_tol=1e-14) else Fraction(repr(value))


def rounded(value: Number, digits: int) -> Fraction:
    """As taught at school: a half goes away from zero."""
    whole = Fraction(math.floor(abs(exact(value)) * 10**digits + Fraction(1, 2)), 10**digits)
    return -whole if value < 0 else whole


def last_place(numeral: str) -> Fraction:
    """One unit in the last place of a number as it is written."""
    mantissa, _, power = numeral.lower().partition("e")
    decimals = mantissa.partition(".")[2]
    return Fraction(10) ** (int(power or 0) - len(decimals))


def figures_in(numeral: str) -> int:
    """How many significant figures it shows."""
    mantissa = numeral.partition("e")[0]
    return len(re.sub(r"\D", "", mantissa).lstrip("0"))
