"""From a case on which the function fails to the smallest and roundest one on which it does."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import product

import numpy as np

from neurosim.arrays import Floats
from neurosim.errors import WiringError
from neurosim.network import Network, wiring_of
from neurosim.testing.cases import Case
from neurosim.testing.generating import FAR, LARGE, RATES, Maker, stretched

Fails = Callable[[Case], bool]
SEARCHED = 7  # neurons, up to which every shape is tried
SIMPLIFIED = 60  # weights, up to which each is made round


def shrunk(case: Case, fails: Fails) -> Case:
    if case.weights > LARGE:
        return case
    case = _smallest(case, fails)
    if not case.task.graph:
        case = _smallest(next(filter(fails, _other_shapes(case)), case), fails)
    return _rounder(case, fails) if case.weights <= SIMPLIFIED else case


def _smallest(case: Case, fails: Fails) -> Case:
    while smaller := next(filter(fails, _smaller(case)), None):
        case = smaller
    return case


def _shorter(case: Case) -> Iterator[Case]:
    """With an epoch or a row fewer."""
    if case.epochs > 1:
        yield replace(case, epochs=case.epochs - 1)
    rows_are_fixed = type(case.task.batch) is int and case.task.kind != "training"
    if len(case.x) > 1 and not rows_are_fixed:
        for row in reversed(range(len(case.x))):
            target = np.delete(case.target, row, 0) if len(case.target) > 1 else case.target
            yield replace(case, x=np.delete(case.x, row, 0), target=target)


def _smaller(case: Case) -> Iterator[Case]:
    yield from _shorter(case)
    net, task = case.net, case.task
    plan = net.snapshot().plan
    for neuron in reversed(net.neurons):
        depth = plan.depths[plan.index[neuron.name]]
        fellows = getattr(net, f"{neuron.role}s", None) if task.graph else plan.layers[depth]
        is_fixed = task.sizes is not None and task.sizes[depth] is not None
        if (fellows is not None and len(fellows) == 1) or is_fixed:
            continue
        x, target, other = case.x, case.target, net.copy()
        if neuron.role == "input":
            x = np.delete(x, net.inputs.index(neuron), 1)
        elif neuron.role == "output":
            target = np.delete(target, net.outputs.index(neuron), 1)
        other.remove(neuron.name)
        if _is_still_a_case(other, case, target):
            yield replace(
                case, net=other if task.graph else _renumbered(other, case), x=x, target=target
            )
    if task.graph:
        for connection in reversed(net.connections):
            other = net.copy()
            other.disconnect(connection.source.name, connection.target.name)
            if _is_still_a_case(other, case, case.target):
                yield replace(case, net=other)


def _is_still_a_case(net: Network, case: Case, target: Floats) -> bool:
    plan = net.snapshot().plan
    try:
        plan.check_runnable()
    except WiringError:
        return False
    has_a_class = not plan.joint or bool((target.sum(axis=1) == 1).all())
    return has_a_class and plan.is_recurrent == case.task.delays


def _renumbered(net: Network, case: Case) -> Network:
    weights, biases = net.to_matrices()
    return Network.from_matrices(
        weights,
        biases if case.task.biases else None,
        activation=(net.hidden + net.outputs)[0].activation,
        output_activation=net.outputs[0].activation,
        seed=0,
    )


def _other_shapes(case: Case) -> Iterator[Case]:
    """With fewer neurons. Taking one away at a time cannot turn 3-3 into 2-2, or drop a layer."""
    task, most = case.task, min(len(case.net.neurons) - 1, SEARCHED)
    shapes = [
        sizes
        for shape in task.shapes
        for sizes in product(
            *([size] if size else range(1, most - len(shape) + 2) for size in shape)
        )
        if sum(sizes) <= most
    ]
    for n, sizes in enumerate(sorted(shapes, key=lambda sizes: (sum(sizes), len(sizes)))):
        for grain in (256, 32, 1):
            maker = Maker(task, 3, n, grain=grain)
            other = maker.case(maker.layered(sizes, sizes), case.rate, len(case.x), case.epochs)
            if len(other.net.neurons) <= most:
                yield other
                if (reach := abs(case.x).max()) > 2:  # it may take a large net input
                    yield from (stretched(other, FAR), stretched(other, -FAR))
                    yield replace(other, x=other.x * np.floor(reach))


def _rounder(case: Case, fails: Fails) -> Case:
    first, state = case, case.net.snapshot().state

    def with_weights(values: Floats) -> Case:
        net = first.net.copy()
        wiring_of(net).set_state(state._replace(values=values))
        return replace(first, net=net)

    case = _simplified(case, state.values, with_weights, fails)
    case = _simplified(case, case.x, lambda x: replace(case, x=x), fails)
    activation = case.net.outputs[0].activation
    if not (activation.is_joint or activation.levels):
        case = _simplified(
            case, case.target, lambda t: replace(case, target=t), fails, activation.bounds
        )
    usual = replace(case, rate=case.task.learning_rate or RATES[0])
    return usual if usual.rate != case.rate and fails(usual) else case


def _simplified(
    case: Case,
    values: Floats,
    case_with: Callable[[Floats], Case],
    fails: Fails,
    bounds: tuple[float, float] = (-np.inf, np.inf),
) -> Case:
    """Each value in turn becomes the simplest that still fails."""
    for place in np.ndindex(values.shape):
        value = float(values[place])
        for simpler in dict.fromkeys(
            (0.0, 1.0, -1.0, 0.5, float(round(value)), round(4 * value) / 4)
        ):
            if simpler == value:
                break
            other = values.copy()
            other[place] = simpler
            if bounds[0] <= simpler <= bounds[1] and fails(trial := case_with(other)):
                case, values = trial, other
                break
    return case
