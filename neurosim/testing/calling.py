"""Hands a case to the user's function in the task's conventions, and reads the answer."""

import math
import reprlib
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from neurosim.arrays import Floats
from neurosim.model.plan import Key, Snapshot
from neurosim.network import Network
from neurosim.testing.cases import Case
from neurosim.testing.task import Task

Function = Callable[..., Any]  # the user's


class Unusable(Exception):
    """The function crashed, or its answer cannot be compared."""

    def __init__(self, message: str, place: str = "", shape: tuple[int, ...] = ()) -> None:
        super().__init__(message)
        self.place = place  # the array at fault
        self.shape = shape  # which that array needs


class NotFinite(Unusable):
    """It ran, and its answer has the right shape."""


def _laid_out(rows: Floats, task: Task, is_table: bool) -> Floats:
    """Patterns, or one vector, in the task's shape."""
    if task.vectors == "columns":
        return rows.T.copy()
    return rows.copy() if is_table or task.vectors == "rows" else rows[0].copy()


def arguments(case: Case) -> dict[str, Any]:
    """Fresh copies, since the function may change them."""
    task = case.task
    given: dict[str, Any] = {"net": case.net.copy()} if task.graph else _matrices(case)
    is_training = task.kind == "training"
    given["inputs" if is_training else "x"] = _laid_out(case.x, task, task.takes_a_table)
    if task.kind != "forward":
        target = _laid_out(case.target, task, task.takes_a_table)
        given["targets" if is_training else "target"] = target
    if task.takes_a_rate:
        given["learning_rate"] = case.rate
    if is_training:
        given["epochs"] = case.epochs
    return given


def _matrices(case: Case) -> dict[str, list[Floats]]:
    task = case.task
    weights, biases = case.net.to_matrices()
    if isinstance(task.biases, str):
        pairs = zip(weights, biases, strict=True)
        weights = [np.column_stack([b, w] if task.biases == "first" else [w, b]) for w, b in pairs]
    given = {"weights": [w if task.rows == "receivers" else w.T.copy() for w in weights]}
    if task.biases is True:
        given["biases"] = [_laid_out(bias[None], task, is_table=False) for bias in biases]
    return given


def call(function: Function, case: Case) -> tuple[Floats, type]:
    """The function's results, as `Case.expected` has them, and the type it returned."""
    task = case.task
    given = arguments(case)
    try:
        with np.errstate(all="ignore"):
            answer = function(*given.values())
    except Exception as error:
        raise Unusable(f"crashed with {type(error).__name__}: {error}") from error
    returned = type(answer)
    if task.kind == "forward":
        return _from_outputs(answer, case), returned
    if answer is None and task.takes_a_rate:
        answer = _changed_in_place(given)
    read = _from_keys if task.graph else _from_matrices
    return read(answer, task, case.net.snapshot()), returned


def _changed_in_place(given: dict[str, Any]) -> object:
    """What a function that returns nothing might have returned."""
    if "net" in given:
        return given["net"]
    if "biases" in given:
        return given["weights"], given["biases"]
    return given["weights"]


def _from_outputs(answer: object, case: Case) -> Floats:
    task = case.task
    table = np.zeros((len(case.x), len(case.net.outputs)))
    outputs = _array(answer, _laid_out(table, task, task.takes_a_table).shape, "outputs")
    return outputs.T.ravel() if task.vectors == "columns" else outputs.ravel()


def _from_keys(answer: object, task: Task, network: Snapshot) -> Floats:
    if isinstance(answer, Network):
        changed = answer.snapshot()
        answer = changed.plan.by_key(changed.state.values)
    values = np.zeros(network.plan.parameter_count)
    first: dict[int, tuple[Key, float]] = {}
    for key, parameter in network.plan.keys.items():
        if isinstance(answer, Mapping) and key in answer:
            values[parameter] = value = float(_array(answer[key], (), repr(key)))
            other, its_value = first.setdefault(parameter, (key, value))
            if not math.isclose(value, its_value, rel_tol=1e-5, abs_tol=1e-9):
                raise Unusable(
                    f"returned {its_value:.6g} for {other!r} and {value:.6g} for {key!r}, but they "
                    "are tied: one weight, whose gradient is the sum over its uses"
                )
        elif not network.state.frozen[parameter]:
            raise Unusable(f"returned {reprlib.repr(answer)}, which has no value for {key!r}")
    return values


def _from_matrices(answer: object, task: Task, network: Snapshot) -> Floats:
    plan = network.plan
    depth = len(plan.layers) - 1
    values = np.zeros(plan.parameter_count)
    matrices = answer
    if task.biases is True:
        matrices, biases = _items(answer, 2, "a pair (weights, biases)")
        for n, bias in enumerate(_layers(biases, depth, "a list of biases")):
            layer = plan.layers[n + 1]
            values[plan.biases.parameters[layer]] = _array(bias, (len(layer),), f"biases[{n}]")
    parts = []
    for n, given in enumerate(_layers(matrices, depth, "a list of matrices")):
        layer = plan.layers[n + 1]
        senders = len(plan.layers[n])
        shape = len(layer), senders + 1 if isinstance(task.biases, str) else senders
        if task.rows == "receivers":
            matrix = _array(given, shape, f"weights[{n}]")
        else:
            matrix = _array(given, shape[::-1], f"weights[{n}]").T
        if isinstance(task.biases, str):
            column = 0 if task.biases == "first" else -1
            values[plan.biases.parameters[layer]] = matrix[:, column]
            matrix = np.delete(matrix, column, 1)
        parts.append(matrix.ravel())
    values[plan.connections.parameters] = np.concatenate(parts)
    return values


def _layers(answer: object, depth: int, what: str) -> list[object]:
    """An only layer needs no list around it."""
    if depth == 1 and not (isinstance(answer, list | tuple) and len(answer) == 1):
        return [answer]
    return _items(answer, depth, what)


def _items(answer: object, count: int, what: str) -> list[object]:
    is_a_scalar = isinstance(answer, np.ndarray) and answer.ndim == 0
    if isinstance(answer, list | tuple | np.ndarray) and not is_a_scalar and len(answer) == count:
        return list(answer)
    shown = " ".join(reprlib.repr(answer).split())
    raise Unusable(f"returned the wrong shape: {shown} for {what}, of length {count}")


def _array(answer: object, shape: tuple[int, ...], what: str) -> Floats:
    """Axes of length 1 make no difference, so a vector may be flat, a row or a column."""
    try:
        array = np.array(answer.tolist() if hasattr(answer, "tolist") else answer)
        array = array.astype(float, casting="same_kind")
    except (TypeError, ValueError, RuntimeError):
        raise Unusable(f"returned {reprlib.repr(answer)} for {what}, not numbers") from None
    if array.squeeze().shape != tuple(size for size in shape if size != 1):
        message = f"returned the wrong shape for {what}: {array.shape}, not {shape}"
        raise Unusable(message, what, shape)
    if not np.isfinite(array).all():
        which = "NaN" if np.isnan(array).any() else "an infinity"
        raise NotFinite(f"returned {which} in {what}", what, shape)
    return array.reshape(shape)
