"""The classic networks. Each recipe is a few public calls, and returns an ordinary `Network`."""

import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from neurosim import checks, layers
from neurosim.arrays import Floats
from neurosim.errors import InvalidValueError
from neurosim.formulas.activation import Activation
from neurosim.formulas.activations import ActivationLike, ternary_step
from neurosim.model.neuron import Neuron
from neurosim.model.wiring import check_size
from neurosim.network import Network


def _table(values: ArrayLike, what: str, flat_is_a_column: bool = False) -> Floats:
    """With a row for each. A flat list is one row, unless it is said to be a column."""
    try:
        table = np.asarray(values, dtype=float)
    except (TypeError, ValueError):
        raise InvalidValueError(f"{what} must be equally long rows of numbers") from None
    if not table.size or not np.isfinite(table).all():
        raise InvalidValueError(f"{what} must hold one or more numbers, and all of them finite")
    if table.ndim > 1:
        return table.reshape(len(table), -1)
    return table.reshape(-1, 1) if flat_is_a_column else table.reshape(1, -1)


def _bipolar(patterns: Floats) -> Floats:
    if not (np.isin(patterns, (0, 1)).all() or np.isin(patterns, (-1, 1)).all()):
        raise InvalidValueError("the patterns must be all of 0 and 1, or all of -1 and 1")
    return np.where(patterns > 0, 1.0, -1.0)


def _outputs(net: Network, count: int, activation: ActivationLike, letter: str) -> list[Neuron]:
    """With no biases."""
    return [
        net.add_output(f"{letter}{k + 1}", activation, 0, bias_frozen=True) for k in range(count)
    ]


def hopfield(patterns: ArrayLike) -> Network:
    """A memory of these patterns, which are rows of 0 and 1, or of -1 and 1. `settle` recalls them.

    >>> hopfield([[1, 1, 1, 0]]).settle([0, 0, 1, 0], order=["Y1", "Y4", "Y3", "Y2"]).states[-1]
    array([1., 1., 1., 0.])
    """
    given = _table(patterns, "the patterns")
    bipolar = _bipolar(given)
    size = given.shape[1]
    check_size(size, size * (size - 1))
    net = Network()
    activation = "step" if (given == 0).any() else "bipolar_step"
    neurons = _outputs(net, size, activation, "Y")
    for (i, j), weight in np.ndenumerate(bipolar.T @ bipolar):
        if i != j and weight:
            net.connect(neurons[i], neurons[j], weight, delay=1)
    return net


def bam(first: ArrayLike, second: ArrayLike) -> Network:
    """A bidirectional associative memory of pairs of patterns, in the layers A and B.

    Its states are -1 and 1, or 0 for "unknown". Let it `settle` with one layer after the other in
    `order`. A loop of 0.5 on each neuron keeps its state when the other layer's vote is even.
    """
    a = _bipolar(_table(first, "the patterns"))
    b = _bipolar(_table(second, "the patterns"))
    if len(a) != len(b):
        raise InvalidValueError(f"patterns come in pairs, but there are {len(a)} and {len(b)}")
    check_size(0, 2 * a.shape[1] * b.shape[1])
    net = Network()
    left = _outputs(net, a.shape[1], ternary_step(0), "A")
    right = _outputs(net, b.shape[1], ternary_step(0), "B")
    for (i, j), weight in np.ndenumerate(a.T @ b):
        net.connect(left[i], right[j], weight, delay=1)
        net.connect(right[j], left[i], weight, delay=1)
    for neuron in left + right:
        net.connect(neuron, neuron, 0.5, delay=1)
    return net


def maxnet(size: int, inhibition: float | None = None) -> Network:
    """Neurons that inhibit each other, so that `settle` leaves only the largest above 0.

    `inhibition` is by default 1 / (size + 1).
    """
    size = checks.whole(size, "size", low=1)
    check_size(size, size * size)
    if inhibition is None:
        inhibition = 1 / (size + 1)
    weight = -checks.number(inhibition, "inhibition", low=0, high=1)
    net = Network()
    neurons = _outputs(net, size, "relu", "Y")
    for source in neurons:
        for target in neurons:
            net.connect(source, target, 1 if source is target else weight, delay=1)
    return net


def lvq(prototypes: ArrayLike, seed: int | None = None) -> Network:
    """An output for each row of weights. The one that is nearest to a pattern wins.

    For `LVQ`, an output's target is 1 if its class is the pattern's, and else 0.
    """
    weights = _table(prototypes, "the weights")
    check_size(0, weights.size)
    net = Network(seed)
    inputs = [net.add_input() for _ in range(weights.shape[1])]
    for row in weights:
        output = net.add_output(activation="winner", combine="distance")
        for neuron, weight in zip(inputs, row, strict=True):
            net.connect(neuron, output, weight)
    return net


def som(
    inputs: int,
    shape: int | tuple[int, int],
    *,
    weights: ArrayLike | None = None,
    seed: int | None = None,
) -> Network:
    """A self-organising map for `Kohonen`: so many outputs on a line, or a grid (rows, columns).

    `weights` has a row for each output, in C order. By default they are random, from 0 to 1.
    """
    sizes = [checks.whole(size, "the shape", low=1) for size in np.ravel(shape).tolist()]
    if len(sizes) not in (1, 2):
        raise InvalidValueError(f"the shape must be a length, or (rows, columns), not {shape!r}")
    inputs = checks.whole(inputs, "inputs", low=1)
    outputs = math.prod(sizes)
    check_size(outputs, outputs * inputs)
    wanted = outputs, inputs
    if seed is not None:
        checks.whole(seed, "seed")
    if weights is None:
        weights = np.random.default_rng(seed).random(wanted)
    if (found := _table(weights, "the weights").shape) != wanted:
        raise InvalidValueError(f"the weights must have shape {wanted}, not {found}")
    net = lvq(weights, seed)
    for neuron, place in zip(net.outputs, np.ndindex(*sizes), strict=True):
        neuron.cell = (0, *place)
    return net


def radial_basis(
    centres: ArrayLike, inputs: ArrayLike, targets: ArrayLike, width: float = 1
) -> Network:
    """Hidden neurons that answer exp(-distance^2 / width^2) about frozen centres, and linear
    outputs, whose weights fit the targets by least squares."""
    points = _table(centres, "the centres")
    x = _table(inputs, "the inputs")
    t = _table(targets, "the targets", flat_is_a_column=True)
    if points.shape[1] != x.shape[1] or len(x) != len(t):
        raise InvalidValueError(
            f"the centres {points.shape} and the inputs {x.shape} need equally many columns, and "
            f"the inputs and the targets {t.shape} equally many rows"
        )
    if checks.number(width, "width") <= 0:
        raise InvalidValueError(f"width must be above 0, not {width}")
    check_size(0, points.size)
    bell = "radial" if width == 1 else Activation("gaussian", lambda net: np.exp(-net / width**2))
    net = Network()
    senders = [net.add_input() for _ in range(x.shape[1])]
    hidden = [net.add_hidden(activation=bell, combine="distance") for _ in points]
    for (j, i), weight in np.ndenumerate(points):
        net.connect(senders[i], hidden[j], weight, frozen=True)

    answers = [np.exp(-((x - centre) ** 2).sum(axis=1) / width**2) for centre in points]
    signals = np.column_stack([*answers, np.ones(len(x))])  # the 1 is the bias's signal
    solution = np.linalg.lstsq(signals, t, rcond=None)[0]
    for *weights, bias in solution.T:
        output = net.add_output(activation="linear", bias=bias)
        for neuron, weight in zip(hidden, weights, strict=True):
            net.connect(neuron, output, weight)
    return net


def pooling(
    shape: tuple[int, int] | tuple[int, int, int], size: int = 2, **options: Any
) -> Network:
    """An image of this shape, and its pooled outputs. The options are those of `layers.pool`.

    >>> pooling((2, 4)).predict([1, 5, 2, 0, 3, 4, 7, 1])
    array([5., 7.])
    """
    net = Network()
    layers.pool(net, layers.inputs(net, *np.ravel(shape).tolist()), size, output=True, **options)
    return net


def _with_outputs(
    net: Network, memory: layers.Grid, count: int, activation: ActivationLike
) -> Network:
    count = checks.whole(count, "outputs", low=1)
    outputs = [net.add_output(activation=activation) for _ in range(count)]
    net.connect_all(memory, outputs)
    return net


def lstm(
    inputs: int,
    hidden: int,
    outputs: int,
    *,
    output_activation: ActivationLike = "linear",
    seed: int | None = None,
) -> Network:
    """So many cells of `layers.lstm`, between inputs and outputs."""
    net = Network(seed)
    memory = layers.lstm(net, layers.inputs(net, inputs), hidden)
    return _with_outputs(net, memory, outputs, output_activation)


def gru(
    inputs: int,
    hidden: int,
    outputs: int,
    *,
    output_activation: ActivationLike = "linear",
    seed: int | None = None,
) -> Network:
    """So many cells of `layers.gru`, between inputs and outputs."""
    net = Network(seed)
    memory = layers.gru(net, layers.inputs(net, inputs), hidden)
    return _with_outputs(net, memory, outputs, output_activation)
