"""Runs a rule's two methods on symbols, or says how to write them so that they can be."""

import copy
import difflib
import inspect
import numbers
from dataclasses import FrozenInstanceError

from neurosim.errors import InvalidTypeError, InvalidValueError
from neurosim.formulas import tracing
from neurosim.formulas.expression import Expression, Setting, Symbol, as_number
from neurosim.formulas.formula import Formula
from neurosim.formulas.rule import Rule, name_of, settings_of

CORRECTION = ("x", "y", "t", "w", "delta", "is_bias")
CHANGE = ("g", "w", "n", "is_bias")  # and then each memory
MISSPELT = 0.82  # a name that is this like a method's was meant to be it


class Memory:
    """What a rule's `change` is given as `memory`. Any name can be read, and set.

    Every ordinary name is the user's, so it keeps those that it has seen under `__names__`.
    """

    def __init__(self) -> None:
        vars(self)["__names__"] = {}

    def __getattr__(self, name: str) -> Expression:
        if name.startswith("__"):
            raise AttributeError(name)
        vars(self)["__names__"].setdefault(name)
        return Symbol(f"memory.{name}")

    def __setattr__(self, name: str, value: object) -> None:
        vars(self)["__names__"].setdefault(name)
        vars(self)[name] = as_number(value)


def check_methods(rule: Rule) -> None:
    """Raise an error for a slip that would leave a formula unused."""
    for method in ("correction", "change"):
        _check_takes_self(rule, method)
        _check_not_misspelt(rule, method)
    kind = type(rule)
    if kind.correction is Rule.correction and kind.change is Rule.change:
        raise InvalidTypeError(
            f"{name_of(rule)} has no formula: give it a method correction(self, x, y, t, w, delta) "
            "or change(self, g, w, n, memory), with those of the arguments that it needs"
        )
    if kind.change is Rule.change and not hasattr(rule, "learning_rate"):
        raise InvalidTypeError(f"{name_of(rule)} needs a learning_rate, or a method change")


def _check_takes_self(rule: Rule, method: str) -> None:
    function = inspect.getattr_static(type(rule), method)
    if not inspect.isfunction(function):
        return
    arguments = function.__code__.co_varnames
    if arguments and arguments[0] in (*CORRECTION, *CHANGE, "apart", "memory"):
        raise InvalidTypeError(f"{name_of(rule)}.{method} needs self as its first argument")


def _check_not_misspelt(rule: Rule, method: str) -> None:
    kind = type(rule)
    if method in vars(kind):
        return
    methods = [name for name in vars(kind) if callable(getattr(kind, name))]
    near = difflib.get_close_matches(method, methods, n=1, cutoff=MISSPELT)
    if near:
        raise InvalidTypeError(f"{name_of(rule)}.{near[0]} would never be called: name it {method}")


def trace(rule: Rule) -> tuple[Formula, Formula]:
    """Its correction, which may also take `apart`, and its change."""
    name = name_of(rule)
    symbolic = _with_symbols(rule)
    before = dict(vars(symbolic))
    try:
        arguments = (*CORRECTION, "apart")
        correction = tracing.named(symbolic.correction, arguments, f"{name}.correction")
        what = f"{name}.change"
        change = tracing.twice(lambda: _trace_change(symbolic, what), what)
    except tracing.CannotTraceError as error:
        changed = any(value is not before.get(key) for key, value in vars(symbolic).items())
        if changed or isinstance(error.__cause__, FrozenInstanceError):
            raise InvalidValueError(
                f"{name} keeps something on self, but each weight needs its own: give change the "
                "argument memory, and write memory.name for self.name"
            ) from None
        raise
    return correction, change


def _with_symbols(rule: Rule) -> Rule:
    """A copy of the rule in which each number knows its name."""
    symbolic = copy.copy(rule)
    for name, value in settings_of(rule).items():
        if isinstance(value, numbers.Real) and not isinstance(value, bool):
            object.__setattr__(symbolic, name, Setting(name, float(value)))
    return symbolic


def _trace_change(rule: Rule, what: str) -> Formula:
    """Its results are the change, and then each memory's new value."""
    memory = Memory()
    offered: dict[str, object] = {name: Symbol(name) for name in CHANGE}
    change = tracing.by_name(rule.change, offered | {"memory": memory}, what)
    new_values = dict(vars(memory))
    names = tuple(new_values.pop("__names__"))
    for name in names:
        if name not in new_values:
            raise InvalidValueError(f"{what} reads memory.{name}, but never sets it")
        if not name.isidentifier():
            raise InvalidValueError(f"{what} has the memory {name!r}, which is not a Python name")
    arguments = [*CHANGE, *(f"memory.{name}" for name in names)]
    return Formula.of(arguments, change, *(new_values[name] for name in names))
