"""Reads a printed solution as a student would, and redoes its lines."""

import math
import re
from fractions import Fraction

import numpy as np

NUMBER = r"\d+\.?\d*(?:e-?\d+)?"
FUNCTIONS = {
    name: np.vectorize(getattr(math, name), "d")
    for name in ("exp", "tanh", "sqrt", "erfc", "sin", "cos", "floor", "sinh", "cosh")
}
FUNCTIONS |= {"ln": np.log, "sign": np.sign, "abs": abs, "arctan": np.arctan}
FUNCTIONS |= {"max": lambda *terms: np.max(terms), "min": lambda *terms: np.min(terms)}


def equations(text):
    """Each printed line as [subject, ..., result], with wrapped rows joined and no remark."""
    notes = r"(  |\n +)\((a|as|the|it|its|over|not|nothing|above|below|at|within) .*"
    joined = re.sub(r"\n {4,}", " ", re.sub(notes, "", text))
    return [row.strip().split(" = ") for row in joined.splitlines() if re.match(r"  \S.* = ", row)]


def values(text):
    """Each result, by its symbol."""
    return {line[0]: Fraction(line[-1]) for line in equations(text)}


def is_numeric(side):
    rest = re.sub(rf"{NUMBER}|\b({'|'.join(FUNCTIONS)})\(", "", side)
    return bool(re.fullmatch(r"[-+×/^(),| ]*", rest))


def redone(side, number=float):
    code = re.sub(r"\|([^|]*)\|", r"abs(\1)", side).replace("×", "*").replace("^", "**")
    with np.errstate(all="ignore"):
        return eval(re.sub(NUMBER, r"N('\g<0>')", code), {**FUNCTIONS, "N": number})


def last_place(numeral):
    mantissa, _, power = numeral.partition("e")
    return 10.0 ** (int(power or 0) - len(mantissa.partition(".")[2]))


def assert_arithmetic_holds(text):
    """Each line, redone from the numbers that it shows, is within one unit in its last place."""
    lines = [line for line in equations(text) if len(line) > 2 and is_numeric(line[-2])]
    for *sides, result in lines:
        off = abs(Fraction(float(redone(sides[-1]))) - Fraction(result))
        assert off <= last_place(result), " = ".join([*sides, result])
    return len(lines)
