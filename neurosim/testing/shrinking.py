"""From a case on which the function fails to the smallest and roundest one on which it does."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import product

import numpy as np

from neurosim.arrays import Floats
from neurosim.errors import WiringError
from neurosim.model.neuron import Neuron
from neurosim.network import Network, wiring_of
from neurosim.testing.calling import Function
from neurosim.testing.cases import Case
from neurosim.testing.generating import (
    COARSE,
    FAR,
    FINE,
    LARGE,
    RATES,
    WHOLE,
    Maker,
    Stream,
    stretched,
)
from neurosim.testing.trials import Trial, attempt

Fails = Callable[[Case], bool]  # tries the function on a case, and keeps the trial if it fails
SEARCHED = 7  # neurons, up to which every shape is tried
SIMPLIFIED = 60  # weights, up to which each is made round


def smallest_failure(function: Function, failure: Trial) -> Trial:
    """Each failure is kept, since a function that remembers earlier calls does not fail in the same
    way twice. A wrong number says more than a crash, so it is not shrunk to one."""
    latest = failure

    def fails(case: Case) -> bool:
        nonlocal latest
        trial = attempt(function, case)
        if trial and (trial.wrong or (trial.trouble and latest.trouble)):
            latest = trial
            return True
        return False

    _shrink(failure.case, fails)
    return latest


def _shrink(case: Case, fails: Fails) -> None:
    """Try ever simpler cases, going on from each that fails."""
    if case.weights > LARGE:
        return
    case = _smallest(case, fails)
    if not case.task.graph:
        reshaped = next(filter(fails, _other_shapes(case)), case)
        case = _smallest(reshaped, fails)
    if case.weights <= SIMPLIFIED:
        _try_rounder(case, fails)


def _smallest(case: Case, fails: Fails) -> Case:
    while smaller := next(filter(fails, _smaller(case)), None):
        case = smaller
    return case


def _shorter(case: Case) -> Iterator[Case]:
    """With an epoch or a row fewer."""
    if case.epochs > 1:
        yield replace(case, epochs=case.epochs - 1)
    rows_are_fixed = case.task.batch_size is not None and case.task.kind != "training"
    if len(case.x) > 1 and not rows_are_fixed:
        for row in reversed(range(len(case.x))):
            target = np.delete(case.target, row, 0) if len(case.target) > 1 else case.target
            yield replace(case, x=np.delete(case.x, row, 0), target=target)


def _smaller(case: Case) -> Iterator[Case]:
    yield from _shorter(case)
    yield from _with_a_neuron_fewer(case)
    if case.task.graph:
        yield from _with_a_connection_fewer(case)


def _with_a_neuron_fewer(case: Case) -> Iterator[Case]:
    net = case.net
    for neuron in reversed(net.neurons):
        if _must_stay(neuron, case):
            continue
        x = case.x
        target = case.target
        if neuron.role == "input":
            x = np.delete(x, net.inputs.index(neuron), axis=1)
        elif neuron.role == "output":
            target = np.delete(target, net.outputs.index(neuron), axis=1)
        other = net.copy()
        other.remove(neuron.name)
        if _is_still_a_case(other, case, target):
            if not case.task.graph:
                other = _renumbered(other, case)
            yield replace(case, net=other, x=x, target=target)


def _must_stay(neuron: Neuron, case: Case) -> bool:
    """As the only input, the only output or the last of its layer, or in a layer of fixed size."""
    net = case.net
    if case.task.graph:
        fellows = [each for each in net.neurons if each.role == neuron.role]
        return neuron.role != "hidden" and len(fellows) == 1
    plan = net.snapshot().plan
    depth = plan.depths[plan.index[neuron.name]]
    is_fixed = case.task.sizes is not None and case.task.sizes[depth] is not None
    return is_fixed or len(plan.layers[depth]) == 1


def _with_a_connection_fewer(case: Case) -> Iterator[Case]:
    for connection in reversed(case.net.connections):
        other = case.net.copy()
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
    task = case.task
    most = min(len(case.net.neurons) - 1, SEARCHED)
    shapes: list[tuple[int, ...]] = []
    for shape in task.shapes:
        widest = most - (len(shape) - 1)  # with one neuron in each other layer
        choices = [[size] if size else range(1, widest + 1) for size in shape]
        shapes += [sizes for sizes in product(*choices) if sum(sizes) <= most]
    shapes.sort(key=lambda sizes: (sum(sizes), len(sizes)))
    for n, sizes in enumerate(shapes):
        for grain in (FINE, COARSE, WHOLE):
            maker = Maker(task, Stream.SHAPES, n, grain=grain)
            other = maker.case(maker.layered(sizes, sizes), case.rate, len(case.x), case.epochs)
            if len(other.net.neurons) <= most:
                yield other
                if (reach := abs(case.x).max()) > 2:  # it may take a large net input
                    yield from (stretched(other, FAR), stretched(other, -FAR))
                    yield replace(other, x=other.x * np.floor(reach))


def _try_rounder(case: Case, fails: Fails) -> None:
    """Simpler weights, inputs and targets, and then the usual rate."""
    first = case
    state = case.net.snapshot().state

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
    usual_rate = case.task.learning_rate or RATES[0]
    if usual_rate != case.rate:
        fails(replace(case, rate=usual_rate))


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
        choices = (0.0, 1.0, -1.0, 0.5, float(round(value)), round(4 * value) / 4)
        for simpler in dict.fromkeys(choices):
            if simpler == value:
                break
            other = values.copy()
            other[place] = simpler
            if bounds[0] <= simpler <= bounds[1] and fails(trial := case_with(other)):
                case = trial
                values = other
                break
    return case
