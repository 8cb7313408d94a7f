"""Hypothesis strategies for networks and their data. All are valid by construction.

`values` is the strategy for every weight, bias and input. By default it gives multiples of 1/32
from -2 to 2, which are exact in float32 too and shrink towards 0, 1, -1 and 0.5.
"""

from collections.abc import Sequence
from fractions import Fraction
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from hypothesis import strategies as st
from hypothesis.errors import InvalidArgument

from neurosim.arrays import Floats
from neurosim.formulas.activation import Activation
from neurosim.formulas.activations import ActivationLike, several
from neurosim.model.neuron import Connection, Neuron
from neurosim.network import Network
from neurosim.patterns.coder import input_coder, output_coder

DIFFERENTIABLE = ("sigmoid", "linear", "tanh", "bipolar_sigmoid", "relu", "leaky_relu")
Values = st.SearchStrategy[float]
Activations = ActivationLike | Sequence[ActivationLike]


def round_numbers(low: float = -2, high: float = 2) -> Values:
    """The multiples of 1/32 from `low` to `high`. The roundest is the simplest."""
    numbers = [Fraction(n, 32) for n in range(int(np.ceil(low * 32)), int(np.floor(high * 32)) + 1)]
    numbers.sort(key=lambda n: (abs(n) > 1, n.denominator, abs(n), n < 0))
    return st.sampled_from([float(n) for n in numbers])


ROUND = round_numbers()
_RARELY = st.sampled_from([False, False, False, True])
_SEEDS = st.integers(0, 2**16)


class _Wire(NamedTuple):
    back: int  # how far back its sender is, among those so far
    weight: float
    frozen: bool


class _Bias(NamedTuple):
    value: float
    frozen: bool


class _Drawn(NamedTuple):
    """A neuron carries its own wiring, so that shrinking can delete it whole."""

    activation: Activation
    combine: str
    bias: _Bias
    wires: list[_Wire]


def _array(draw: st.DrawFn, values: Values, *shape: int) -> Floats:
    return np.array([draw(values) for _ in range(int(np.prod(shape)))], float).reshape(shape)


@st.composite
def networks(
    draw: st.DrawFn,
    *,
    max_inputs: int = 3,
    min_hidden: int = 0,
    max_hidden: int = 5,
    max_outputs: int = 3,
    max_connections: int = 40,
    activations: Activations = DIFFERENTIABLE,
    output_activations: Activations | None = None,
    frozen: bool = True,
    biases: bool = True,
    ties: bool = False,
    delays: bool = False,
    combines: Sequence[str] = ("sum",),
    values: Values = ROUND,
) -> Network:
    """Any acyclic wiring: skip connections, dead ends, neurons with no inputs, outputs that
    feed others, and (unless `frozen` is false) frozen weights and biases.

    Each neuron draws its own activation, and one of `combines`. If "softmax" is among
    `output_activations`, some networks have it on all their outputs. Without `biases`, each is 0
    and frozen.

    With `ties`, some weights and some biases are shared. With `delays`, every network has at
    least one delayed connection, so that its patterns are sequences.
    """
    inner = several(activations)
    final = inner if output_activations is None else several(output_activations)
    plain = [each for each in final if not each.is_joint]
    if not plain and max_outputs < 2:
        raise InvalidArgument(f"{final[0]} needs max_outputs of 2 or more")
    chosen = draw(st.sampled_from(final)) if max_outputs > 1 else plain[0]
    rarely = _RARELY if frozen else st.just(False)

    wires = st.lists(st.builds(_Wire, st.integers(0, 30), values, rarely), max_size=12)
    bias = st.builds(_Bias, values, rarely) if biases else st.just(_Bias(0.0, frozen=True))

    def neurons(kinds: Sequence[Activation], least: int, most: int) -> list[_Drawn]:
        one = st.builds(_Drawn, st.sampled_from(kinds), st.sampled_from(combines), bias, wires)
        return draw(st.lists(one, min_size=least, max_size=most))

    net = Network(seed=draw(_SEEDS))
    senders = [net.add_input() for _ in range(draw(st.integers(1, max_inputs)))]
    hidden = neurons(inner, min_hidden, max_hidden)
    if chosen.is_joint:
        outputs = neurons([chosen], 2, max_outputs)
    else:
        outputs = neurons(plain, 1, max_outputs)
    flow: list[tuple[Neuron, list[_Wire]]] = []
    for add, drawn in ((net.add_hidden, hidden), (net.add_output, outputs)):
        for activation, combine, (value, is_frozen), incoming in drawn:
            neuron = add(None, activation, value, bias_frozen=is_frozen, combine=combine)
            flow.append((neuron, incoming))
    if draw(_RARELY):  # signals need not flow in the order of creation
        flow = list(draw(st.permutations(flow)))
    for neuron, incoming in flow:
        for wire in incoming:
            source = senders[-1 - wire.back % len(senders)]
            if (source, neuron) not in net and len(net.connections) < max_connections:
                net.connect(source, neuron, wire.weight, frozen=wire.frozen)
        if not neuron.activation.is_joint:
            senders.append(neuron)
    if delays:
        _add_delays(draw, net, senders, values)
    if ties:
        _add_ties(draw, net, net.connections, least=1)
    if ties and biases:
        _add_ties(draw, net, net.hidden + net.outputs, least=0)
    return net


def _add_delays(draw: st.DrawFn, net: Network, senders: list[Neuron], values: Values) -> None:
    receivers = net.hidden + net.outputs
    wire = st.tuples(st.sampled_from(senders[::-1]), st.sampled_from(receivers), values)
    for source, target, weight in draw(st.lists(wire, min_size=1, max_size=6)):
        if (source, target) in net:
            net.disconnect(source, target)
        net.connect(source, target, weight, delay=1)


def _add_ties(
    draw: st.DrawFn, net: Network, parts: Sequence[Connection | Neuron], least: int
) -> None:
    if len(parts) > 1:
        pairs = st.lists(st.sampled_from(parts), min_size=2, max_size=2, unique_by=id)
        for pair in draw(st.lists(pairs, min_size=least, max_size=4)):
            net.tie(*pair)


@st.composite
def layered_networks(
    draw: st.DrawFn,
    *,
    sizes: Sequence[int] | None = None,
    min_layers: int = 1,
    max_layers: int = 3,
    min_width: int = 1,
    max_width: int = 4,
    activations: Activations = "sigmoid",
    output_activations: Activations | None = None,
    biases: bool = True,
    values: Values = ROUND,
) -> Network:
    """Fully connected networks with `min_layers` to `max_layers` layers of weights, or with
    exactly these `sizes`. One activation is drawn for the hidden layers and one for the outputs,
    which by default follows `Network.layered`.
    """
    activation = draw(st.sampled_from(several(activations)))
    final = None
    if output_activations is not None:
        final = draw(st.sampled_from(several(output_activations)))
    if sizes is None:
        widths = st.integers(min_width, max_width)
        sizes = draw(st.lists(widths, min_size=min_layers + 1, max_size=max_layers + 1))
        if final is not None and final.is_joint:
            sizes[-1] = max(2, sizes[-1])
    return Network.from_matrices(
        [_array(draw, values, after, before) for before, after in pairwise(sizes)],
        [_array(draw, values, size) for size in sizes[1:]] if biases else None,
        activation=activation,
        output_activation=final,
        seed=draw(_SEEDS),
    )


@st.composite
def patterns(draw: st.DrawFn, net: Network, *, values: Values = ROUND) -> tuple[Any, Any]:
    """One (x, target) for the network. Each target is within its output's reach.

    With delays, x is a sequence of up to four steps. The target has a row for each, or one for the
    last.
    """
    if not net.snapshot().plan.is_recurrent:
        return _one_step(draw, net, values)
    steps = [_one_step(draw, net, values) for _ in range(draw(st.integers(1, 4)))]
    targets = np.array([target for _, target in steps])
    return np.array([x for x, _ in steps]), targets[-1:] if draw(_RARELY) else targets


def _one_step(draw: st.DrawFn, net: Network, values: Values) -> tuple[Any, Any]:
    x = _array(draw, values, len(net.inputs))
    plan = net.snapshot().plan
    if plan.joint:
        winners = [draw(st.sampled_from(group)) for group in plan.joint_groups]
        target = np.isin(plan.outputs, winners).astype(float)
    else:
        target = np.array([draw(_targets(neuron, values)) for neuron in net.outputs], float)
    return input_coder(plan).decode(x[None])[0], output_coder(plan).decode(target[None])[0]


def _targets(neuron: Neuron, values: Values) -> Values:
    if levels := neuron.activation.levels:
        return st.sampled_from([levels[-1], levels[0]])
    low, high = neuron.activation.bounds

    def within_reach(value: float) -> float:
        if low <= value <= high:
            return value
        return min(max(abs(value) % 1, low), high)  # so that few of them pile up on a bound

    return values.map(within_reach)


@st.composite
def datasets(
    draw: st.DrawFn, net: Network, *, min_rows: int = 1, max_rows: int = 6, values: Values = ROUND
) -> tuple[Any, Any]:
    """(inputs, targets) for the network, with a row for each pattern or, with delays, two lists."""
    rows = draw(st.lists(patterns(net, values=values), min_size=min_rows, max_size=max_rows))
    if net.snapshot().plan.is_recurrent:
        return [x for x, _ in rows], [target for _, target in rows]
    return np.array([x for x, _ in rows]), np.array([target for _, target in rows])


class Separable(NamedTuple):
    """Patterns, and a line that separates them.

    Attributes:
        inputs: A row for each pattern.
        targets: Of shape (rows, 1).
        weights: The line's, with one for each input.
        bias: The line's.
        margin: The least `abs(weights @ x + bias)`, over the length of (weights, bias).
    """

    inputs: Floats
    targets: Floats
    weights: Floats
    bias: float
    margin: float


@st.composite
def separable_datasets(
    draw: st.DrawFn,
    *,
    max_inputs: int = 3,
    min_rows: int = 1,
    max_rows: int = 12,
    bipolar: bool = True,
) -> Separable:
    """Data that one perceptron can learn, with targets of -1 and 1, or else 0 and 1.

    Each example has `inputs` and `targets`, the `weights` and `bias` of a line that separates
    them, and the `margin` by which it does.
    """
    whole = st.integers(-3, 3).map(float)
    size = draw(st.integers(1, max_inputs))
    rows = draw(st.integers(min_rows, max_rows))
    weights = _array(draw, whole, size)
    inputs = _array(draw, whole, rows, size)
    bias = draw(whole) + 0.5  # so that no pattern, being whole numbers, is on the line
    net = inputs @ weights + bias
    targets = np.where(net > 0, 1.0, -1.0 if bipolar else 0.0)[:, None]
    margin = abs(net).min() / np.sqrt(weights @ weights + bias * bias)
    return Separable(
        inputs=inputs, targets=targets, weights=weights, bias=bias, margin=float(margin)
    )
