"""Layers that share weights, pool or take time. Each is a few public calls, to read as a lesson.

A grid of neurons is a NumPy array of them, which `connect_all` takes as it is.
"""

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import ArrayLike, NDArray

from neurosim import checks
from neurosim.arrays import Floats, Ints
from neurosim.errors import InvalidValueError
from neurosim.formulas.activations import ActivationLike
from neurosim.model.neuron import LAST_PLACE, Connection, Neuron
from neurosim.model.wiring import check_size
from neurosim.network import Network

Grid = NDArray[np.object_]
Size = int | Sequence[int]
Place = tuple[int, ...]
IN_A_CELL = 9  # neurons, of an LSTM or of a GRU


@contextmanager
def _adding(net: Network) -> Iterator[list[Neuron]]:
    """A list for the new neurons, which are removed again if the layer cannot be finished."""
    added: list[Neuron] = []
    try:
        yield added
    except BaseException:
        for neuron in added:
            net.remove(neuron)
        raise


def inputs(net: Network, *shape: int) -> Grid:
    """Add a grid of inputs, such as (8, 8) or (3, 8, 8). A pattern lists them in C order."""
    sizes = [checks.whole(size, "a size of the grid", low=1) for size in shape]
    check_size(math.prod(sizes), 0)
    with _adding(net) as added:
        for _ in np.ndindex(*sizes):
            added.append(net.add_input())
    return np.array(added, dtype=object).reshape(sizes)


def conv1d(net: Network, senders: Any, kernel: int, **options: Any) -> Grid:
    """Add a convolution over senders of shape (length,) or (channels, length).

    Returns its neurons, of shape (channels, length). The options are those of `conv2d`.

    >>> net = Network()
    >>> _ = conv1d(net, inputs(net, 4), 2, stride=2, weights=[1, 2], bias=1, output=True)
    >>> net.predict([1, 2, 3, 4])
    array([ 6., 12.])
    """
    return _convolution(net, _grid(net, senders, dimensions=1), kernel, **options)


def conv2d(net: Network, senders: Any, kernel: Size, **options: Any) -> Grid:
    """Add a convolution over senders of shape (rows, columns) or (channels, rows, columns).

    Returns its neurons, of shape (channels, rows, columns). As in PyTorch, the kernel is not
    flipped. Sizes are one number, or a pair.

    Args:
        kernel: The size of the window.
        channels: How many kernels there are, each with a grid of neurons; 1 by default.
        stride: How far the window moves; 1 by default.
        padding: Zeros on each side, which are simply connections that are not made.
        activation: By default "relu", or "linear" for outputs.
        output: Whether the neurons are outputs, rather than hidden.
        weights: The kernels, of shape (channels, senders' channels, rows, columns), where leading
            sizes of 1 may be left out. By default they are small and random.
        bias: One number, or one for each channel. By default it is small and random.
    """
    return _convolution(net, _grid(net, senders, dimensions=2), kernel, **options)


def _convolution(
    net: Network,
    below: Grid,
    kernel: Size,
    *,
    channels: int = 1,
    stride: Size = 1,
    padding: Size = 0,
    activation: ActivationLike | None = None,
    output: bool = False,
    weights: ArrayLike | None = None,
    bias: ArrayLike | None = None,
) -> Grid:
    dimensions = below.ndim - 1
    window = _sizes(kernel, "kernel", dimensions)
    step = _sizes(stride, "stride", dimensions)
    margin = _sizes(padding, "padding", dimensions, least=0)
    extent = (below.shape[1:] + 2 * margin - window) // step + 1
    if (extent < 1).any() or (margin >= window).any():
        raise InvalidValueError(
            f"a kernel of {window.tolist()} does not suit senders of shape {below.shape} with a "
            f"padding of {margin.tolist()}: it must fit within them, and be wider than the padding"
        )
    shape = checks.whole(channels, "channels", low=1), *extent.tolist()
    kernels = _given(weights, (channels, len(below), *window.tolist()), "weights")
    if np.isscalar(bias):
        bias = np.repeat(bias, channels)
    biases = _given(bias, (channels,), "bias")
    neurons = math.prod(shape)
    check_size(neurons, neurons * len(below) * int(window.prod()))
    add = net.add_output if checks.flag(output, "output") else net.add_hidden
    if not activation:
        activation = "linear" if output else "relu"

    uses: dict[Place, list[Connection]] = {}  # of each weight of each kernel
    with _adding(net) as added:
        for channel, *place in np.ndindex(*shape):
            own_bias = None if biases is None else float(biases[channel])
            neuron = add(activation=activation, bias=own_bias)
            added.append(neuron)
            seen = _under_the_window(below, corner=place * step - margin, window=window)
            connections = net.connect_all(seen.values(), neuron)
            for offset, connection in zip(seen, connections, strict=True):
                uses.setdefault((channel, *offset), []).append(connection)
        grid = np.array(added, dtype=object).reshape(shape)

        for place_in_kernels, connections in uses.items():
            if len(connections) > 1:
                net.tie(*connections)
            if kernels is not None:
                connections[0].weight = kernels[place_in_kernels]
        for channel_grid in grid:  # a channel has one bias
            if channel_grid.size > 1:
                net.tie(*channel_grid.flat)
    _give_cells(below)
    _give_cells(grid)
    return grid


def _under_the_window(below: Grid, corner: Ints, window: Ints) -> dict[Place, Neuron]:
    """The senders, by their channel and their offset in the window. The padding has none."""
    seen: dict[Place, Neuron] = {}
    for offset in np.ndindex(*window):
        at = corner + offset
        if (at >= 0).all() and (at < below.shape[1:]).all():
            for channel in range(len(below)):
                seen[channel, *offset] = below[channel, *at]
    return seen


def _give_cells(grid: Grid) -> None:
    """This is how a picture knows of the grid."""
    for cell, neuron in np.ndenumerate(grid):
        neuron.cell = cell


def _flat(net: Network, senders: Any) -> list[Neuron]:
    """From neurons or names, in a list or a grid."""
    return [net[each] for each in np.array(senders, dtype=object).flat]


def _grid(net: Network, senders: Any, dimensions: int) -> Grid:
    """With the channels first."""
    given = np.array(senders, dtype=object)
    if given.ndim not in (dimensions, dimensions + 1) or not given.size:
        wanted = "length" if dimensions == 1 else "rows, columns"
        raise InvalidValueError(
            f"the senders have shape {given.shape}, not ({wanted}) or (channels, {wanted}): "
            "np.reshape(neurons, shape) arranges a list"
        )
    found = np.array(_flat(net, given), dtype=object)
    return found.reshape(-1, *given.shape[-dimensions:])


def _sizes(size: Size, what: str, dimensions: int, least: int = 1) -> Ints:
    """One for each dimension."""
    sizes = list(size) if isinstance(size, Sequence) else [size] * dimensions
    if len(sizes) != dimensions:
        raise InvalidValueError(f"{what} must be one number or {dimensions}, not {size!r}")
    return np.array([checks.whole(each, what, least, LAST_PLACE) for each in sizes])


def _given(values: ArrayLike | None, shape: tuple[int, ...], what: str) -> Floats | None:
    """Numbers of this shape, from which leading sizes of 1 may have been left out."""
    if values is None:
        return None
    try:
        array = np.asarray(values)
    except ValueError:
        raise InvalidValueError(f"{what} must have shape {shape}, not uneven rows") from None
    if np.array(array, ndmin=len(shape)).shape != shape:
        raise InvalidValueError(f"{what} must have shape {shape}, not {array.shape}")
    return np.reshape([checks.number(each, what) for each in array.flat], shape)


def elman(net: Network, senders: Any, size: int, activation: ActivationLike = "tanh") -> Grid:
    """Add hidden neurons that each hear all the senders, and each other from a step before.

    >>> net = Network(seed=0)
    >>> _ = net.connect_all(elman(net, inputs(net, 2), 8), net.add_output())
    >>> net
    Network(2 inputs, 8 hidden, 1 output, 88 connections)
    """
    size = checks.whole(size, "size", low=1)
    check_size(size, size * size)
    senders = _flat(net, senders)
    with _adding(net) as added:
        for _ in range(size):
            added.append(net.add_hidden(activation=activation))
        net.connect_all(senders, added)
        net.connect_all(added, added, delay=1)
    return np.array(added, dtype=object)


def pool(
    net: Network,
    senders: Any,
    size: Size = 2,
    *,
    stride: Size | None = None,
    mean: bool = False,
    output: bool = False,
) -> Grid:
    """Add the maximum, or the `mean`, of each window of senders, in each channel on its own.

    The senders have shape (rows, columns) or (channels, rows, columns). By default the windows do
    not overlap. The weights are frozen.
    """
    below = _grid(net, senders, dimensions=2)
    window = _sizes(size, "size", dimensions=2)
    down, across = window if stride is None else _sizes(stride, "stride", dimensions=2)
    if (window > below.shape[1:]).any():
        raise InvalidValueError(f"a window of {window.tolist()} does not fit {below.shape}")
    windows = sliding_window_view(below, window.tolist(), axis=(1, 2))[:, ::down, ::across]
    check_size(0, windows.size)
    add = net.add_output if checks.flag(output, "output") else net.add_hidden
    combine = "sum" if checks.flag(mean, "mean") else "max"
    weight = 1 / window.prod() if mean else 1
    shape = windows.shape[:3]
    with _adding(net) as added:
        for cell in np.ndindex(*shape):
            neuron = add(activation="linear", bias=0, bias_frozen=True, combine=combine)
            added.append(neuron)
            net.connect_all(windows[cell], neuron, weight, frozen=True)
    grid = np.array(added, dtype=object).reshape(shape)
    _give_cells(below)
    _give_cells(grid)
    return grid


class _Cells:
    """The parts of some gated cells. Each part is a row of neurons, with one for each cell."""

    def __init__(self, net: Network, size: int, prefix: str, added: list[Neuron]) -> None:
        self.net = net
        self.size = size
        self.prefix = prefix
        self.added = added

    def row(
        self,
        name: str,
        activation: str,
        bias: float | None = None,
        frozen: bool = False,
        combine: str = "sum",
    ) -> list[Neuron]:
        names = [f"{self.prefix}{name}{k + 1}" for k in range(self.size)]
        if names[0] in self.net:
            raise InvalidValueError(f"the name {names[0]!r} is taken: give these cells a prefix")
        for each in names:
            neuron = self.net.add_hidden(
                each, activation, bias, bias_frozen=frozen, combine=combine
            )
            self.added.append(neuron)
        return self.added[-self.size :]

    def fixed(self, name: str, activation: str = "linear", combine: str = "sum") -> list[Neuron]:
        """A row that learns nothing."""
        return self.row(name, activation, bias=0, frozen=True, combine=combine)

    def wire(
        self, sources: list[Neuron], targets: list[Neuron], weight: float = 1, delay: int = 0
    ) -> None:
        """Connect two rows, within each cell."""
        for source, target in zip(sources, targets, strict=True):
            self.net.connect(source, target, weight, frozen=True, delay=delay)


def lstm(net: Network, senders: Any, size: int, prefix: str = "") -> Grid:
    """Add LSTM cells, as PyTorch has them but with one bias to a gate. Returns their outputs h.

    c = f * (c a step before) + i * g, and h = o * tanh(c). Cell 1's neurons are named i1, f1, g1,
    o1, kept1, new1, c1, squashed1 and h1. A second layer needs a `prefix` for its names.
    """
    size = checks.whole(size, "size", low=1)
    check_size(IN_A_CELL * size, 4 * size * size)
    senders = _flat(net, senders)
    with _adding(net) as added:
        cells = _Cells(net, size, prefix, added)
        i = cells.row("i", "sigmoid")
        f = cells.row("f", "sigmoid", bias=1)  # so that at first it remembers
        g = cells.row("g", "tanh")
        o = cells.row("o", "sigmoid")
        kept = cells.fixed("kept", combine="product")
        new = cells.fixed("new", combine="product")
        c = cells.fixed("c")
        squashed = cells.fixed("squashed", "tanh")
        h = cells.fixed("h", combine="product")

        gates = i + f + g + o
        net.connect_all(senders, gates)
        net.connect_all(h, gates, delay=1)
        # kept = f * (c a step before)
        cells.wire(f, kept)
        cells.wire(c, kept, delay=1)
        # new = i * g
        cells.wire(i, new)
        cells.wire(g, new)
        # c = kept + new
        cells.wire(kept, c)
        cells.wire(new, c)
        # h = o * tanh(c)
        cells.wire(c, squashed)
        cells.wire(o, h)
        cells.wire(squashed, h)
    return np.array(h, dtype=object)


def gru(net: Network, senders: Any, size: int, prefix: str = "") -> Grid:
    """Add GRU cells, as PyTorch has them but with one bias to a gate. Returns their outputs h.

    n = tanh(W x + b + r * past), and h = (1 - z) * n + z * (h a step before). Cell 1's neurons are
    named r1, z1, past1, reset1, n1, open1, new1, kept1 and h1. A second layer needs a `prefix`.
    """
    size = checks.whole(size, "size", low=1)
    check_size(IN_A_CELL * size, 3 * size * size)
    senders = _flat(net, senders)
    with _adding(net) as added:
        cells = _Cells(net, size, prefix, added)
        r = cells.row("r", "sigmoid")
        z = cells.row("z", "sigmoid")
        past = cells.row("past", "linear")
        reset = cells.fixed("reset", combine="product")
        n = cells.row("n", "tanh")
        not_z = cells.row("open", "linear", bias=1, frozen=True)
        new = cells.fixed("new", combine="product")
        kept = cells.fixed("kept", combine="product")
        h = cells.fixed("h")

        net.connect_all(senders, r + z + n)
        net.connect_all(h, r + z + past, delay=1)
        # n also hears reset = r * past
        cells.wire(r, reset)
        cells.wire(past, reset)
        cells.wire(reset, n)
        # new = (1 - z) * n
        cells.wire(z, not_z, weight=-1)
        cells.wire(not_z, new)
        cells.wire(n, new)
        # kept = z * (h a step before)
        cells.wire(z, kept)
        cells.wire(h, kept, delay=1)
        # h = new + kept
        cells.wire(new, h)
        cells.wire(kept, h)
    return np.array(h, dtype=object)
