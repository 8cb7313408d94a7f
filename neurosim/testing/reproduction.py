"""Python that a user can paste to see a failure again."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from neurosim.model.plan import Key, Link
from neurosim.network import Network
from neurosim.testing.calling import arguments
from neurosim.testing.cases import Task
from neurosim.testing.diagnosis import Trial


class Result(NamedTuple):
    """One of the function's results: its place in a trial's arrays, and what it belongs to."""

    place: int
    link: Link  # for an output, its bias


def key_of(trial: Trial, result: Result) -> Key:
    """In the user's own network, which the link's is not if that was unrolled."""
    step = trial.case.step
    if step.own_plan is step.before.plan:
        return step.own_plan.key(result.link)
    return step.own_plan.key(step.own_plan.uses(result.link.parameter)[0])


def place_of(task: Task, trial: Trial, result: Result) -> str:
    """A result as the user's own code would index it, such as weights[1][0][1]."""
    plan, link = trial.case.step.before.plan, result.link
    if task.kind == "forward":
        shape = *trial.case.x.shape[:-1], len(trial.case.net.outputs)
        return "outputs" + "".join(f"[{n}]" for n in np.unravel_index(result.place, shape))
    if task.graph:
        attribute = "bias" if link.is_bias else "weight"
        keyed = issubclass(trial.returned, Mapping)
        return (
            f"result[{key_of(trial, result)!r}]"
            if keyed
            else f"net[{key_of(trial, result)!r}].{attribute}"
        )
    depth = plan.depths[link.receiver]
    indices = [plan.layers[depth].index(link.receiver)]
    if not link.is_bias:
        indices.append(plan.layers[depth - 1].index(link.sender))
    indices = indices if task.rows == "receivers" else indices[::-1]
    name = ("d_" if task.kind == "gradients" else "") + ("biases" if link.is_bias else "weights")
    return name + "".join(f"[{n}]" for n in (depth - 1, *indices))


def code(name: str, task: Task, trial: Trial, result: Result | None, calls: int) -> str:
    """Call the function on the case and, given a result, assert its value."""
    given = arguments(task, trial.case)
    lines = []
    for key, value in given.items():
        lines += _building(value) if key == "net" else [f"{key} = {_literal(value)}"]
    call, prefix = f"{name}({', '.join(given)})", "d_" * (task.kind == "gradients")
    place = trial.trouble.place if trial.trouble and not task.graph else ""
    if (result is None and not place) or trial.returned is type(None):
        lines.append(call)
    elif task.kind == "forward":
        lines.append(f"outputs = np.atleast_1d({call})")
    elif task.graph:
        lines.append(f"{'net' if trial.returned is Network else 'result'} = {call}")
    else:
        lines.append(f"{prefix}weights{f', {prefix}biases' * task.biases} = {call}")
    if calls > 1:
        lines = [f"for _ in range({calls}):", *(f"    {line}" for line in lines)]
    if trial.trouble and place:
        array = place if task.kind == "forward" else prefix + place
        lines.append(
            f"assert np.shape({array}) == {trial.trouble.shape} and np.isfinite({array}).all()"
        )
    if result is not None:
        expected, allowed = trial.expected[result.place], trial.allowed[result.place]
        right = f"{expected + 0.0:.12g}, rtol=0, atol={allowed:.1e}"
        lines.append(f"assert np.isclose({place_of(task, trial, result)}, {right})")
    return "\n".join(["import numpy as np" + ", neurosim as ns" * task.graph, *lines])


def _literal(value: Any) -> str:
    if isinstance(value, list):
        return f"[{', '.join(map(_literal, value))}]"
    return f"np.array({value.tolist()})" if isinstance(value, np.ndarray) else repr(value)


def _building(net: Network) -> list[str]:
    lines = ["net = ns.Network()", "; ".join(f"net.add_input({n.name!r})" for n in net.inputs)]
    for n in net.hidden + net.outputs:
        activation = n.activation
        frozen = ", bias_frozen=True" * n.bias_frozen
        function = repr(str(activation)) if activation.built_in else activation.name
        lines.append(f"net.add_{n.role}({n.name!r}, {function}, {n.bias}{frozen})")
    for delay, option in ((0, ""), (1, ", delay=1")):
        wires = [
            (c.source.name, c.target.name, c.weight) for c in net.connections if c.delay == delay
        ]
        if wires:
            lines.append(f"for wire in {wires}: net.connect(*wire{option})")
    groups: dict[int, list[Key]] = {}
    for key, number in net.snapshot().plan.tie_numbers.items():
        groups.setdefault(number, []).append(key)
    return lines + [f"net.tie({', '.join(map(repr, keys))})" for keys in groups.values()]
