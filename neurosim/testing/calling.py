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


def arguments(task: Task, case: Case) -> dict[str, Any]:
    """Fresh copies, since the function may change them."""
    weights, biases = ([], []) if task.graph else case.net.to_matrices(task.rows)
    given: dict[str, Any] = {"net": case.net.copy()} if task.graph else {"weights": weights}
    given |= {"biases": biases} if task.biases and not task.graph else {}
    given |= {"x": case.x.copy()}
    given |= {"target": case.target.copy()} if task.kind != "forward" else {}
    return given | ({"learning_rate": case.rule.learning_rate} if task.kind == "step" else {})


def call(function: Callable[..., Any], task: Task, case: Case) -> Floats:
    """The function's results by slot, as `Case.expected` has them."""
    given, plan = arguments(task, case), case.step.before.plan
    try:
        with np.errstate(all="ignore"):
            answer = function(*given.values())
    except Exception as error:
        raise Unusable(f"crashed with {type(error).__name__}: {error}") from error
    values = np.zeros(len(plan.senders))
    if task.kind == "forward":
        values[plan.outputs] = _array(answer, (len(plan.outputs),), "the outputs")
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
        raise Unusable(f"returned the wrong shape for {what}: {array.shape}, not {shape}")
    if not np.isfinite(array).all():
        raise Unusable(f"returned {'NaN' if np.isnan(array).any() else 'an infinity'} in {what}")
    return array.reshape(shape)


def code(name: str, task: Task, case: Case, slot: int | None, expected: float, slack: float) -> str:
    """Python that calls the function on this case and, given a slot, asserts its value."""
    given, plan = arguments(task, case), case.step.before.plan
    lines = ["import numpy as np, neurosim as ns" if task.graph else "import numpy as np"]
    for key, value in given.items():
        lines += _building(value) if key == "net" else [f"{key} = {_literal(value)}"]
    lines.append(f"result = {name}({', '.join(given)})")
    if slot is None:
        return "\n".join(lines)
    receiver = int(plan.receivers[slot])
    depth = plan.depths[receiver]
    if task.kind == "forward":
        found = f"np.ravel(result)[{plan.outputs.index(slot)}]"
    elif task.graph:
        part = f"(result or net)[{plan.key(slot)!r}].{'bias' if slot < plan.size else 'weight'}"
        found = f"result[{plan.key(slot)!r}]"
        found = (
            f"({found} if isinstance(result, dict) else {part})" if task.kind == "step" else found
        )
    else:
        place = [plan.layers[depth].index(receiver)]
        if slot >= plan.size:
            place.append(plan.layers[depth - 1].index(plan.senders[slot]))
        found = "result"
        if task.kind == "step":
            found = "(result or (weights, biases))" if task.biases else "(result or weights)"
        found += f"[{int(slot < plan.size)}]" if task.biases else ""
        found += "".join(
            f"[{n}]" for n in (depth - 1, *place[:: 1 if task.rows == "receivers" else -1])
        )
    return "\n".join([*lines, f"assert abs({found} - {expected:.12g}) <= {slack:.1e}"])


def _literal(value: Any) -> str:
    if isinstance(value, list):
        return f"[{', '.join(map(_literal, value))}]"
    return f"np.array({value.tolist()})" if isinstance(value, np.ndarray) else repr(value)


def _building(net: Network) -> list[str]:
    lines = ["net = ns.Network()", "; ".join(f"net.add_input({n.name!r})" for n in net.inputs)]
    for n in net.hidden + net.outputs:
        activation = n.activation
        named = (
            f"ns.activations.{activation}"
            if activation.dead_zone is not None
            else repr(activation.name)
        )
        frozen = ", bias_frozen=True" * n.bias_frozen
        function = named if activation.built_in else activation.name
        lines.append(f"net.add_{n.role}({n.name!r}, {function}, {n.bias}{frozen})")
    wires = [(c.source.name, c.target.name, c.weight) for c in net.connections]
    return [*lines, f"for wire in {wires}: net.connect(*wire)"]
