"""Python that a user can paste to see a failure again."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from neurosim.model.plan import ONE, Key, Link
from neurosim.network import Network
from neurosim.symbols import timeless
from neurosim.testing.calling import arguments
from neurosim.testing.cases import Case
from neurosim.testing.task import Task
from neurosim.testing.trials import Trial


class Result(NamedTuple):
    """One of the function's results: its place in a trial's arrays, and what it belongs to."""

    place: int
    link: Link  # for an output, its bias


class Place(NamedTuple):
    """A result as the user's own code has it."""

    array: str
    indices: tuple[int, ...] = ()
    shape: tuple[int, ...] = ()

    @property
    def transposed(self) -> "Place":
        return Place(self.array, self.indices[::-1], self.shape[::-1])

    def __str__(self) -> str:
        return self.array + "".join(f"[{n}]" for n in self.indices)


def key_of(case: Case, result: Result) -> Key:
    """In the user's own network, which the link's is not if that was unrolled."""
    step = case.steps[-1]
    if step.own_plan is step.before.plan:
        return step.own_plan.key(result.link)
    if case.task.kind == "forward":
        return timeless(step.before.plan, result.link.receiver)
    return step.own_plan.key(step.own_plan.uses(result.link.parameter)[0])


def place_of(trial: Trial, result: Result) -> Place:
    case = trial.case
    if case.task.kind == "forward":
        return _among_outputs(case, result.place)
    key = key_of(case, result)
    if not case.task.graph:
        return _in_matrices(case, key)
    if issubclass(trial.returned, Mapping):
        return Place(f"result[{key!r}]")
    return Place(f"net[{key!r}].{'bias' if isinstance(key, str) else 'weight'}")


def _among_outputs(case: Case, place: int) -> Place:
    outputs = len(case.net.outputs)
    shape = (len(case.x), outputs) if case.task.takes_a_table else (outputs,)
    indices = tuple(map(int, np.unravel_index(place, shape)))
    found = Place("outputs", indices, shape)
    return found.transposed if case.task.vectors == "columns" else found


def _in_matrices(case: Case, key: Key) -> Place:
    task = case.task
    plan = case.steps[-1].own_plan
    link = plan.link(key)
    layer = plan.depths[link.receiver] - 1
    senders = plan.layers[layer]
    receivers = plan.layers[layer + 1]
    row = receivers.index(link.receiver)
    if link.is_bias and task.biases is True:
        return Place(f"{_prefix(task)}biases[{layer}]", (row,), (len(receivers),))
    if task.biases == "first":
        senders = [ONE, *senders]
    elif task.biases == "last":
        senders = [*senders, ONE]
    indices = row, senders.index(link.sender)
    found = Place(f"{_prefix(task)}weights[{layer}]", indices, (len(receivers), len(senders)))
    return found if task.rows == "receivers" else found.transposed


def _prefix(task: Task) -> str:
    return "d_" if task.kind == "gradients" else ""


def code(name: str, trial: Trial, result: Result | None, calls: int) -> str:
    """Call the function on the case and, given a result, assert its value."""
    given = arguments(trial.case)
    lines: list[str] = []
    for key, value in given.items():
        lines += _building(value) if key == "net" else [f"{key} = {_literal(value)}"]
    assertions = _assertions(trial, result)
    call = f"{name}({', '.join(given)})"
    is_kept = assertions and trial.returned is not type(None)
    lines.append(f"{_names_of_results(trial)} = {call}" if is_kept else call)
    if calls > 1:
        lines = [f"for _ in range({calls}):", *(f"    {line}" for line in lines)]
    imports = "numpy as np, neurosim as ns" if trial.case.task.graph else "numpy as np"
    return "\n".join([f"import {imports}", *lines, *assertions])


def _names_of_results(trial: Trial) -> str:
    task = trial.case.task
    if task.kind == "forward":
        return "outputs"
    if task.graph:
        return "net" if trial.returned is Network else "result"
    prefix = _prefix(task)
    return f"{prefix}weights, {prefix}biases" if task.biases is True else f"{prefix}weights"


def _assertions(trial: Trial, result: Result | None) -> list[str]:
    """A crash needs none."""
    task = trial.case.task
    if trial.trouble and trial.trouble.place and not task.graph:
        array = _prefix(task) + trial.trouble.place
        shape = tuple(size for size in trial.trouble.shape if size != 1)
        return [f"assert np.squeeze({array}).shape == {shape} and np.isfinite({array}).all()"]
    if result is None:
        return []
    array, indices, shape = place_of(trial, result)
    got = f"np.ravel({array})[{np.ravel_multi_index(indices, shape)}]" if shape else array
    expected = trial.case.expected[result.place]
    allowed = trial.allowed[result.place]
    return [f"assert np.isclose({got}, {expected + 0.0:.12g}, rtol=0, atol={allowed:.1e})"]


def _literal(value: object) -> str:
    if isinstance(value, list):
        return f"[{', '.join(map(_literal, value))}]"
    return f"np.array({value.tolist()})" if isinstance(value, np.ndarray) else repr(value)


def _building(net: Network) -> list[str]:
    lines = ["net = ns.Network()"]
    lines.append("; ".join(f"net.add_input({neuron.name!r})" for neuron in net.inputs))
    for neuron in net.hidden + net.outputs:
        activation = neuron.activation
        function = repr(str(activation)) if activation.built_in else activation.name
        frozen = ", bias_frozen=True" if neuron.bias_frozen else ""
        lines.append(f"net.add_{neuron.role}({neuron.name!r}, {function}, {neuron.bias}{frozen})")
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
