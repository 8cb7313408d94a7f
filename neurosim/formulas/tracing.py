"""Runs a user's function on symbols, or says how to write it so that it can be."""

import inspect
import math
import reprlib
from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache

import numpy as np

from neurosim.errors import InvalidTypeError, InvalidValueError, TooLargeError
from neurosim.formulas.expression import Expression, Symbol, Untraceable, Value, as_number
from neurosim.formulas.formula import Formula

MAX_STEPS = 500
NOT_ONE_FORMULA = (
    "so it is not one formula: it may not draw random numbers, or keep anything between calls"
)


class CannotTraceError(InvalidValueError):
    """A function cannot be run on symbols, though it may run on numbers."""


def by_name(function: Callable[..., Value], offered: Mapping[str, object], what: str) -> Expression:
    """Call a function with those of the offered arguments that it asks for."""
    wanted = _asked_for(function, tuple(offered), what)
    return _run(lambda: function(**{name: offered[name] for name in wanted}), what)


def _check_callable(function: object, what: str) -> None:
    if not callable(function):
        raise InvalidTypeError(f"{what} must be a function, not {reprlib.repr(function)}")


def _asked_for(function: Callable[..., Value], offered: tuple[str, ...], what: str) -> list[str]:
    """The names of a function's arguments. One with a default of its own may have any name."""
    _check_callable(function, what)
    choices = f"its arguments go by name, and may be any of {', '.join(offered)}"
    try:
        parameters = _parameters(function)
    except (TypeError, ValueError):
        raise InvalidTypeError(f"{what} does not name its arguments: {choices}") from None
    wanted = []
    for each in parameters:
        if each.name in offered and each.kind in (each.POSITIONAL_OR_KEYWORD, each.KEYWORD_ONLY):
            wanted.append(each.name)
        elif each.default is each.empty:
            raise InvalidTypeError(f"{what} asks for {str(each)!r}: {choices}")
    return wanted


def _parameters(function: Callable[..., Value]) -> Sequence[inspect.Parameter]:
    if inspect.ismethod(function):
        return _parameters_of_method(function.__func__)[1:]  # all but self
    return list(inspect.signature(function).parameters.values())


@lru_cache(maxsize=128)
def _parameters_of_method(function: Callable[..., Value]) -> Sequence[inspect.Parameter]:
    """A user's rule is traced anew for every step, and `inspect` is slow."""
    return list(inspect.signature(function).parameters.values())


def named(function: Callable[..., Value], arguments: Sequence[str], what: str) -> Formula:
    """The formula of a function that takes any of these arguments by name."""
    if isinstance(function, Formula):
        return function
    symbols = {name: Symbol(name) for name in arguments}
    return twice(lambda: Formula.of(arguments, by_name(function, symbols, what)), what)


def twice(trace: Callable[[], Formula], what: str) -> Formula:
    """Only a second run can show that a function does not always do the same."""
    formula = _within_limits(trace(), what)
    if trace() != formula:
        raise CannotTraceError(f"{what} gives another result each time, {NOT_ONE_FORMULA}")
    return formula


def of_net(function: Callable[[Value], Value], what: str) -> Formula:
    """The formula of a function of the net input, whatever it calls its one argument."""
    if isinstance(function, Formula):
        return function
    _check_callable(function, what)
    try:
        inspect.signature(function).bind(0.0)
    except TypeError:
        raise InvalidTypeError(f"{what} must take one argument, the net input") from None
    except ValueError:
        pass  # some functions written in C do not say what they take
    result = _run(lambda: function(Symbol("net")), what)
    formula = _within_limits(Formula.of(["net"], result), what)
    if not formula.is_joint and _differs_on_a_number(function, formula):
        raise CannotTraceError(f"{what} gives another result on a number, {NOT_ONE_FORMULA}")
    return formula


def _differs_on_a_number(function: Callable[[Value], Value], formula: Formula) -> bool:
    probe = np.float64(0.37)  # any number at which nothing special happens
    try:
        with np.errstate(all="ignore"):
            direct = float(function(probe))
    except (ArithmeticError, ValueError, TypeError, AttributeError):
        return False  # there is nothing to compare
    traced = formula.on_floats(float(probe))
    return math.isfinite(direct) and not math.isclose(direct, traced, rel_tol=1e-9, abs_tol=1e-13)


def _run(call: Callable[[], object], what: str) -> Expression:
    try:
        with np.errstate(all="ignore"):
            result = call()
    except Untraceable as error:
        raise CannotTraceError(f"{what} cannot be run on symbols, because {error}") from error
    except Exception as error:
        raise CannotTraceError(
            f"{what} cannot be run on symbols ({type(error).__name__}: {error}): write it with "
            "arithmetic and NumPy's functions, such as np.exp and np.where"
        ) from error
    try:
        return as_number(result)
    except Untraceable:
        shown = "a " + type(result).__name__ if isinstance(result, tuple | list) else repr(result)
        raise InvalidTypeError(f"{what} must return one number, not {shown:.60}") from None


def check_length(steps: int, what: str) -> None:
    if steps > MAX_STEPS:
        raise TooLargeError(f"{what} has {steps:,} operations, and the limit is {MAX_STEPS}")


def _within_limits(formula: Formula, what: str) -> Formula:
    check_length(len(formula.shape.steps), what)
    if any(map(math.isnan, formula.shape.constants + formula.settings)):
        raise InvalidValueError(f"{what} has a NaN among its numbers")
    return formula
