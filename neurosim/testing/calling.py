"""Hands a case to the user's function, in matrices or as a network, and reads the answer."""

import math
import reprlib
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from neurosim.arrays import Floats
from neurosim.model.plan import Key, Snapshot
from neurosim.network import Network
from neurosim.testing.cases import Case, Task


class Unusable(Exception):
    """The function crashed, or its answer cannot be compared."""

    def __init__(self, message: str, place: str = "", shape: tuple[int, ...] = ()) -> None:
        super().__init__(message)
        self.place, self.shape = place, shape  # the array at fault, and the shape that it needs


def arguments(task: Task, case: Case) -> dict[str, Any]:
    """Fresh copies, since the function may change them."""
    weights, biases = ([], []) if task.graph else case.net.to_matrices(task.rows)
    given: dict[str, Any] = {"net": case.net.copy()} if task.graph else {"weights": weights}
    given |= {"biases": biases} if task.biases and not task.graph else {}
    given |= {"x": case.x.copy()}
    given |= {"target": case.target.copy()} if task.kind != "forward" else {}
    return given | ({"learning_rate": case.rule.learning_rate} if task.kind == "step" else {})


def call(function: Callable[..., Any], task: Task, case: Case) -> tuple[Floats, type]:
    """The function's results, as `Case.expected` has them, and the type it returned."""
    given = arguments(task, case)
    try:
        with np.errstate(all="ignore"):
            answer = function(*given.values())
    except Exception as error:
        raise Unusable(f"crashed with {type(error).__name__}: {error}") from error
    returned = type(answer)
    if task.kind == "forward":
        shape = *case.x.shape[:-1], len(case.net.outputs)
        return _array(answer, shape, "outputs").ravel(), returned
    if answer is None and task.kind == "step":  # it worked in place
        if task.graph:
            answer = given["net"]
        else:
            answer = (given["weights"], given["biases"]) if task.biases else given["weights"]
    read = _from_keys if task.graph else _from_matrices
    return read(answer, task, case.net.snapshot()), returned


def _from_keys(answer: Any, task: Task, network: Snapshot) -> Floats:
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


def _from_matrices(answer: Any, task: Task, network: Snapshot) -> Floats:
    plan, values = network.plan, np.zeros(network.plan.parameter_count)
    depth, matrices = len(plan.layers) - 1, answer
    if task.biases:
        matrices, biases = _items(answer, 2, "a pair (weights, biases)")
        for n, bias in enumerate(_items(biases, depth, "a list of biases")):
            layer = plan.layers[n + 1]
            values[plan.biases.parameters[layer]] = _array(bias, (len(layer),), f"biases[{n}]")
    parts = []
    for n, matrix in enumerate(_items(matrices, depth, "a list of matrices")):
        senders, receivers = len(plan.layers[n]), len(plan.layers[n + 1])
        if task.rows == "receivers":
            parts.append(_array(matrix, (receivers, senders), f"weights[{n}]").ravel())
        else:
            parts.append(_array(matrix, (senders, receivers), f"weights[{n}]").T.ravel())
    values[plan.connections.parameters] = np.concatenate(parts)
    return values


def _items(answer: Any, count: int, what: str) -> Any:
    if not isinstance(answer, list | tuple | np.ndarray) or len(answer) != count:
        shown = " ".join(reprlib.repr(answer).split())
        raise Unusable(f"returned the wrong shape: {shown} for {what}, of length {count}")
    return answer


def _array(answer: Any, shape: tuple[int, ...], what: str) -> Floats:
    try:
        array = np.array(answer.tolist() if hasattr(answer, "tolist") else answer)
        array = array.astype(float, casting="same_kind")
    except (TypeError, ValueError):
        raise Unusable(f"returned {reprlib.repr(answer)} for {what}, not numbers") from None
    if array.shape != shape and not (shape == (1,) and array.shape == ()):
        raise Unusable(
            f"returned the wrong shape for {what}: {array.shape}, not {shape}", what, shape
        )
    if not np.isfinite(array).all():
        raise Unusable(
            f"returned {'NaN' if np.isnan(array).any() else 'an infinity'} in {what}", what, shape
        )
    return array.reshape(shape)
