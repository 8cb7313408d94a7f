"""Python that a user can paste to see a failure again."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from neurosim.model.plan import ONE, Key, Link
from neurosim.network import Network
from neurosim.symbols import timeless
from neurosim.testing.calling import arguments
from neurosim.testing.cases import Case
from neurosim.testing.trials import Trial


class Result(NamedTuple):
    """One of the function's results: its place in a trial's arrays, and what it belongs to."""

    place: int
    link: Link  # for an output, its bias


def key_of(case: Case, result: Result) -> Key:
    """In the user's own network, which the link's is not if that was unrolled."""
    step = case.steps[-1]
    if step.own_plan is step.before.plan:
        return step.own_plan.key(result.link)
    if case.task.kind == "forward":
        return timeless(step.before.plan, result.link.receiver)
    return step.own_plan.key(step.own_plan.uses(result.link.parameter)[0])


def place_of(trial: Trial, result: Result) -> tuple[str, tuple[int, ...], tuple[int, ...]]:
    """A result as the user's own code has it: which array, its indices there, and its shape."""
    case, task = trial.case, trial.case.task
    plan, key = case.steps[-1].own_plan, key_of(case, result)
    if task.kind == "forward":
        shape = (len(case.x),) * task.takes_a_table + (len(case.net.outputs),)
        indices = tuple(map(int, np.unravel_index(result.place, shape)))
        order = -1 if task.vectors == "columns" else 1
        return "outputs", indices[::order], shape[::order]
    if task.graph and issubclass(trial.returned, Mapping):
        return f"result[{key!r}]", (), ()
    if task.graph:
        return f"net[{key!r}].{'bias' if isinstance(key, str) else 'weight'}", (), ()
    link, prefix = plan.link(key), "d_" if task.kind == "gradients" else ""
    depth = plan.depths[link.receiver]
    senders, receivers = plan.layers[depth - 1 : depth + 1]
    if link.is_bias and task.biases is True:
        return f"{prefix}biases[{depth - 1}]", (receivers.index(link.receiver),), (len(receivers),)
    columns = {"first": [ONE, *senders], "last": [*senders, ONE]}.get(str(task.biases), senders)
    indices = receivers.index(link.receiver), columns.index(link.sender)
    order = 1 if task.rows == "receivers" else -1
    return (
        f"{prefix}weights[{depth - 1}]",
        indices[::order],
        (len(receivers), len(columns))[::order],
    )


def code(name: str, trial: Trial, result: Result | None, calls: int) -> str:
    """Call the function on the case and, given a result, assert its value."""
    task, given, lines = trial.case.task, arguments(trial.case), list[str]()
    for key, value in given.items():
        lines += _building(value) if key == "net" else [f"{key} = {_literal(value)}"]
    call, prefix = f"{name}({', '.join(given)})", "d_" if task.kind == "gradients" else ""
    place = trial.trouble.place if trial.trouble and not task.graph else ""
    if (result is None and not place) or trial.returned is type(None):
        lines.append(call)
    elif task.kind == "forward":
        lines.append(f"outputs = {call}")
    elif task.graph:
        lines.append(f"{'net' if trial.returned is Network else 'result'} = {call}")
    else:
        biases = f", {prefix}biases" if task.biases is True else ""
        lines.append(f"{prefix}weights{biases} = {call}")
    if calls > 1:
        lines = [f"for _ in range({calls}):", *(f"    {line}" for line in lines)]
    if trial.trouble and place:
        array = place if task.kind == "forward" else prefix + place
        shape = tuple(size for size in trial.trouble.shape if size != 1)
        lines.append(f"assert np.squeeze({array}).shape == {shape} and np.isfinite({array}).all()")
    if result is not None:
        array, indices, shape = place_of(trial, result)
        got = f"np.ravel({array})[{np.ravel_multi_index(indices, shape)}]" if shape else array
        expected, allowed = trial.case.expected[result.place], trial.allowed[result.place]
        lines.append(f"assert np.isclose({got}, {expected + 0.0:.12g}, rtol=0, atol={allowed:.1e})")
    return "\n".join(["import numpy as np" + (", neurosim as ns" if task.graph else ""), *lines])


def _literal(value: Any) -> str:
    if isinstance(value, list):
        return f"[{', '.join(map(_literal, value))}]"
    return f"np.array({value.tolist()})" if isinstance(value, np.ndarray) else repr(value)


def _building(net: Network) -> list[str]:
    lines = ["net = ns.Network()", "; ".join(f"net.add_input({n.name!r})" for n in net.inputs)]
    for n in net.hidden + net.outputs:
        activation = n.activation
        frozen = ", bias_frozen=True" if n.bias_frozen else ""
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
