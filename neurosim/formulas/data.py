"""Activations and losses as JSON's types, and back. Nothing that is read is ever executed.

A formula is a list of steps such as ["exp", "#0"]. An operand is a number, an argument's name,
or "#n" for the result of step n. The last entry is the operand that is the result.
"""

import math
import reprlib
from collections.abc import Callable, Collection, Sequence
from typing import Any

from neurosim import checks
from neurosim.errors import FileFormatError
from neurosim.formulas import losses, tracing
from neurosim.formulas.activation import Activation, slope_arguments
from neurosim.formulas.expression import Applied, Expression, Operand, Setting, Symbol
from neurosim.formulas.formula import Formula
from neurosim.formulas.losses import Loss
from neurosim.formulas.operations import OPERATIONS, Operation

Record = dict[str, Any]


def record(
    value: object, what: str, required: Collection[str], optional: Collection[str] = ()
) -> Record:
    """A JSON object with these entries, and no others."""
    entries = mapping(value, what)
    for key in required:
        if key not in entries:
            raise FileFormatError(f"{what} lacks {key!r}")
    for key in entries:
        if key not in required and key not in optional:
            raise FileFormatError(f"{what} has the unknown entry {reprlib.repr(key)}")
    return entries


def mapping(value: object, what: str) -> Record:
    """A JSON object with any entries."""
    if not isinstance(value, dict):
        raise FileFormatError(f"{what} must be an object, not {reprlib.repr(value)}")
    return value


def listed(value: object, what: str) -> list[Any]:
    """A JSON list."""
    if not isinstance(value, list):
        raise FileFormatError(f"{what} must be a list, not {reprlib.repr(value)}")
    return value


def write_formula(formula: Formula) -> list[object]:
    steps: list[object] = []

    def step(operation: Operation, *operands: object) -> object:
        steps.append([operation.name, *operands])
        return f"#{len(steps) - 1}"

    def setting(name: str, value: float) -> object:
        return {name: _number(value)}

    values: list[object] = formula.values(formula.shape.arguments, setting, _number, step)
    return [*steps, values[formula.shape.results[0]]]


def _number(value: float) -> object:
    return value if math.isfinite(value) else str(value)  # JSON has no infinity


def _read_number(value: object, what: str) -> float:
    if value in ("inf", "-inf"):
        return float(str(value))
    return checks.number(value, what)


def read_formula(entries: object, arguments: Sequence[str], what: str) -> Formula:
    entries = listed(entries, what)
    if not entries:
        raise FileFormatError(f"{what} is empty")
    *steps, result = entries
    tracing.check_length(len(steps), what)
    known: dict[str, Expression] = {name: Symbol(name) for name in arguments}

    def operand(entry: object) -> Operand:
        if isinstance(entry, str) and entry in known:
            return known[entry]
        if isinstance(entry, dict) and len(entry) == 1:
            ((name, value),) = entry.items()
            return Setting(checks.name(name, f"a setting of {what}"), _read_number(value, what))
        return _read_number(entry, f"an operand of {what} that is no argument or earlier step")

    for n, step in enumerate(steps):
        match step:
            case [str(name), *operands] if _is_a_step(name, operands):
                known[f"#{n}"] = Applied(OPERATIONS[name], *map(operand, operands))
            case _:
                raise FileFormatError(f"{what} has the unknown step {reprlib.repr(step)}")
    return Formula.of(arguments, operand(result))


def _is_a_step(name: str, operands: Sequence[object]) -> bool:
    return name in OPERATIONS and len(operands) == OPERATIONS[name].operand_count


def write_activation(activation: Activation) -> Record | None:
    """None, for one that is Python code."""
    if activation.is_opaque:
        return None
    written: Record = {"function": write_formula(activation.printed)}
    if activation.value != activation.printed:
        written["stable"] = write_formula(activation.value)
    if activation.declared_slope:
        written["slope"] = write_formula(activation.declared_slope)
    if activation.bounds != (-math.inf, math.inf):
        written["bounds"] = [_number(end) for end in activation.bounds]
    if activation.levels:
        written["levels"] = list(activation.levels)
    if activation.rectifier:
        written["rectifier"] = True
    return written


def read_activation(name: str, written: object) -> Activation:
    what = f"the activation {name!r}"
    optional = ("stable", "slope", "bounds", "levels", "rectifier")
    given = record(written, what, ["function"], optional)

    def form(key: str, arguments: Sequence[str]) -> Formula | None:
        if key not in given:
            return None
        return read_formula(given[key], arguments, f"the {key} of {what}")

    function = read_formula(given["function"], ["net"], f"the function of {what}")
    return Activation(
        name,
        function,
        stable=form("stable", ["net"]),
        slope=form("slope", slope_arguments(function)),
        bounds=_read_bounds(given, what),
        levels=listed(given.get("levels", []), f"the levels of {what}"),
        rectifier=given.get("rectifier", False),
    )


def _read_bounds(given: Record, what: str) -> tuple[float, float]:
    what = f"the bounds of {what}"
    ends = listed(given.get("bounds", ["-inf", "inf"]), what)
    return checks.bounds([_read_number(end, what) for end in ends], what)


def write_loss(loss: Loss) -> Record:
    written: Record = {"name": loss.name, "function": write_formula(loss.value)}
    if loss.joint != loss.value:
        written["joint"] = write_formula(loss.joint)
    if loss.bounds != (-math.inf, math.inf):
        written["bounds"] = [_number(end) for end in loss.bounds]
    if loss.cancels:
        written["cancels"] = [str(each) for each in loss.cancels]
    return written


def read_loss(written: object, find: Callable[[str], Activation]) -> Loss:
    given = record(written, "the loss", ["name", "function"], ["joint", "bounds", "cancels"])
    function = read_formula(given["function"], losses.ARGUMENTS, "the loss")
    joint = None
    if "joint" in given:
        joint = read_formula(given["joint"], losses.ARGUMENTS, "the loss")
    return Loss(
        given["name"],
        function,
        joint=joint,
        bounds=_read_bounds(given, "the loss"),
        cancels=[find(each) for each in listed(given.get("cancels", []), "what the loss cancels")],
    )
