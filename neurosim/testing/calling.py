"""Hands a case to the user's function, in matrices or as a network, and reads the answer."""

import reprlib
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from neurosim.model.maths import Floats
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
    """The function's results by slot, as `Case.expected` has them, and the type it returned."""
    given, plan = arguments(task, case), case.step.before.plan
    try:
        with np.errstate(all="ignore"):
            answer = function(*given.values())
    except Exception as error:
        raise Unusable(f"crashed with {type(error).__name__}: {error}") from error
    values, returned = np.zeros(len(plan.senders)), type(answer)
    if task.kind == "forward":
        values[plan.outputs] = _array(answer, (len(plan.outputs),), "outputs")
    elif task.graph:
        answer = given["net"] if answer is None and task.kind == "step" else answer
        if isinstance(answer, Network):
            changed = answer._wiring.snapshot()
            answer = {key: changed.weights[slot] for key, slot in changed.plan.keys.items()}
        for key, slot in plan.keys.items():
            if isinstance(answer, Mapping) and key in answer:
                values[slot] = _array(answer[key], (), repr(key))
            elif not case.step.before.frozen[slot]:
                raise Unusable(f"returned {reprlib.repr(answer)}, which has no value for {key!r}")
    else:
        if answer is None and task.kind == "step":  # it worked in place
            answer = (given["weights"], given["biases"]) if task.biases else given["weights"]
        pair = _items(answer, 2, "a pair (weights, biases)") if task.biases else (answer, None)
        layers, parts = plan.layers, [np.zeros(len(plan.inputs))]
        sizes, flip = [len(layer) for layer in layers], 1 if task.rows == "receivers" else -1
        for n, bias in enumerate(
            _items(pair[1], len(sizes) - 1, "a list of biases") if task.biases else ()
        ):
            parts.append(_array(bias, (sizes[n + 1],), f"biases[{n}]"))
        parts = parts if task.biases else [np.zeros(plan.size)]
        for n, matrix in enumerate(_items(pair[0], len(sizes) - 1, "a list of matrices")):
            array = _array(matrix, (sizes[n + 1], sizes[n])[::flip], f"weights[{n}]")
            parts.append((array if flip > 0 else array.T).ravel())
        values = np.concatenate(parts)
    return values, returned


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
