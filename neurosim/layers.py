"""Layers that share weights, pool or take time. Each is a few public calls, to read as a lesson.

A grid of neurons is a NumPy array of them, which `connect_all` takes as it is.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import ArrayLike, NDArray

from neurosim import checks
from neurosim.errors import InvalidValueError
from neurosim.formulas.activations import ActivationLike
from neurosim.model.neuron import Connection, Neuron
from neurosim.model.wiring import check_size
from neurosim.network import Network

Grid = NDArray[np.object_]
Size = int | Sequence[int]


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
    check_size(int(np.prod(sizes, dtype=object)), 0)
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
    return _convolution(net, senders, 1, kernel, **options)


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
    return _convolution(net, senders, 2, kernel, **options)


def _convolution(
    net: Network,
    senders: Any,
    dimensions: int,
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
    below = _grid(net, senders, dimensions)
    window, step = _sizes(kernel, "kernel", dimensions, 1), _sizes(stride, "stride", dimensions, 1)
    margin = _sizes(padding, "padding", dimensions, 0)
    extent = (below.shape[1:] + 2 * margin - window) // step + 1
    if (extent < 1).any() or (margin >= window).any():
        raise InvalidValueError(
            f"a kernel of {window.tolist()} does not suit senders of shape {below.shape} with a "
            f"padding of {margin.tolist()}: it must fit within them, and be wider than the padding"
        )
    shape = checks.whole(channels, "channels", low=1), *extent.tolist()
    kernels = _given(weights, (channels, len(below), *window.tolist()), "weights")
    biases = _given(np.repeat(bias, channels) if np.isscalar(bias) else bias, (channels,), "bias")
    neurons = int(np.prod(shape, dtype=object))
    check_size(neurons, neurons * len(below) * int(window.prod()))
    add = net.add_output if checks.flag(output, "output") else net.add_hidden
    activation = activation or ("linear" if output else "relu")

    uses: dict[tuple[int, ...], list[Connection]] = {}  # of each weight of each kernel
    with _adding(net) as added:
        for channel, *place in np.ndindex(*shape):
            added.append(
                add(activation=activation, bias=None if biases is None else biases[channel])
            )
            seen: dict[tuple[int, ...], Neuron] = {}  # the sender under each weight of the kernel
            for offset in np.ndindex(*window):
                at = place * step - margin + offset
                if (at >= 0).all() and (at < below.shape[1:]).all():
                    seen |= {(channel, c, *offset): below[c, *at] for c in range(len(below))}
            for key, connection in zip(
                seen, net.connect_all(seen.values(), added[-1]), strict=True
            ):
                uses.setdefault(key, []).append(connection)
        grid = np.array(added, dtype=object).reshape(shape)
        for shared in [*uses.values(), *(list(each.flat) for each in grid)]:
            if len(shared) > 1:
                net.tie(*shared)
        if kernels is not None:
            for key, connections in uses.items():
                connections[0].weight = kernels[key]
    for each in (below, grid):
        for cell, neuron in np.ndenumerate(each):
            neuron.cell = cell  # which is how a picture knows of the grid
    return grid


def _grid(net: Network, senders: Any, dimensions: int) -> Grid:
    """With the channels first."""
    given = np.array(senders, dtype=object)
    if given.ndim not in (dimensions, dimensions + 1) or not given.size:
        wanted = "length" if dimensions == 1 else "rows, columns"
        raise InvalidValueError(
            f"the senders have shape {given.shape}, not ({wanted}) or (channels, {wanted}): "
            "np.reshape(neurons, shape) arranges a list"
        )
    found = np.array([net[each] for each in given.flat], dtype=object)
    return found.reshape(-1, *given.shape[-dimensions:])


def _sizes(size: Size, what: str, dimensions: int, least: int) -> NDArray[np.int64]:
    sizes = list(size) if isinstance(size, Sequence) else [size] * dimensions
    if len(sizes) != dimensions:
        raise InvalidValueError(f"{what} must be one number or {dimensions}, not {size!r}")
    return np.array([checks.whole(each, what, least, 10**6) for each in sizes])


def _given(values: ArrayLike | None, shape: tuple[int, ...], what: str) -> NDArray[Any] | None:
    if values is None:
        return None
    array = np.asarray(values)
    if (1,) * (len(shape) - array.ndim) + array.shape != shape:
        raise InvalidValueError(f"{what} must have shape {shape}, not {array.shape}")
    return np.reshape([checks.number(each, what) for each in array.flat], shape)


def elman(net: Network, senders: Any, size: int, activation: ActivationLike = "tanh") -> Grid:
    """Add hidden neurons that each hear all the senders, and each other from a step before.

    >>> net = Network(seed=0)
    >>> _ = net.connect_all(elman(net, inputs(net, 2), 8), net.add_output())
    >>> net
    Network(2 inputs, 8 hidden, 1 output, 88 connections)
    """
    check_size(checks.whole(size, "size", low=1), size * size)
    senders = [net[each] for each in np.array(senders, dtype=object).flat]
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
    below, window = _grid(net, senders, 2), _sizes(size, "size", 2, 1)
    down, across = window if stride is None else _sizes(stride, "stride", 2, 1)
    if (window > below.shape[1:]).any():
        raise InvalidValueError(f"a window of {window.tolist()} does not fit {below.shape}")
    windows = sliding_window_view(below, window.tolist(), (1, 2))[:, ::down, ::across]
    check_size(0, windows.size)
    add = net.add_output if checks.flag(output, "output") else net.add_hidden
    combine, weight = ("sum", 1 / window.prod()) if checks.flag(mean, "mean") else ("max", 1)
    with _adding(net) as added:
        for cell in np.ndindex(*windows.shape[:3]):
            added.append(add(activation="linear", bias=0, bias_frozen=True, combine=combine))
            net.connect_all(windows[cell], added[-1], weight, frozen=True)
            added[-1].cell = cell
    for cell, neuron in np.ndenumerate(below):
        neuron.cell = cell
    return np.array(added, dtype=object).reshape(windows.shape[:3])


class _Cells:
    """The parts of some gated cells. Each part is a row of neurons, with one for each cell."""

    def __init__(self, net: Network, size: int, prefix: str, added: list[Neuron]) -> None:
        self.net, self.size, self.prefix, self.added = net, size, prefix, added

    def row(self, name: str, activation: str, **options: Any) -> list[Neuron]:
        if (first := f"{self.prefix}{name}1") in self.net:
            raise InvalidValueError(f"the name {first!r} is taken: give these cells a prefix")
        for k in range(1, self.size + 1):
            self.added.append(self.net.add_hidden(f"{self.prefix}{name}{k}", activation, **options))
        return self.added[-self.size :]

    def fixed(self, name: str, activation: str = "linear", combine: str = "sum") -> list[Neuron]:
        return self.row(name, activation, bias=0, bias_frozen=True, combine=combine)

    def wire(
        self, sources: list[Neuron], targets: list[Neuron], w: float = 1, delay: int = 0
    ) -> None:
        """Within each cell."""
        for source, target in zip(sources, targets, strict=True):
            self.net.connect(source, target, w, frozen=True, delay=delay)


def lstm(net: Network, senders: Any, size: int, prefix: str = "") -> Grid:
    """Add LSTM cells, as PyTorch has them but with one bias to a gate. Returns their outputs h.

    c = f * (c a step before) + i * g, and h = o * tanh(c). Cell 1's neurons are named i1, f1, g1,
    o1, kept1, new1, c1, squashed1 and h1. A second layer needs a `prefix` for its names.
    """
    check_size(9 * checks.whole(size, "size", low=1), 4 * size * size)
    senders = [net[each] for each in np.array(senders, dtype=object).flat]
    with _adding(net) as added:
        cells = _Cells(net, size, prefix, added)
        i, f = cells.row("i", "sigmoid"), cells.row("f", "sigmoid", bias=1)  # so it first remembers
        g, o = cells.row("g", "tanh"), cells.row("o", "sigmoid")
        kept, new = cells.fixed("kept", combine="product"), cells.fixed("new", combine="product")
        c, squashed = cells.fixed("c"), cells.fixed("squashed", "tanh")
        h = cells.fixed("h", combine="product")

        net.connect_all(senders, i + f + g + o)
        net.connect_all(h, i + f + g + o, delay=1)
        cells.wire(f, kept)
        cells.wire(c, kept, delay=1)
        cells.wire(i + g, new + new)
        cells.wire(kept + new, c + c)
        cells.wire(c, squashed)
        cells.wire(o + squashed, h + h)
    return np.array(h, dtype=object)


def gru(net: Network, senders: Any, size: int, prefix: str = "") -> Grid:
    """Add GRU cells, as PyTorch has them but with one bias to a gate. Returns their outputs h.

    n = tanh(W x + b + r * past), and h = (1 - z) * n + z * (h a step before). Cell 1's neurons are
    named r1, z1, past1, reset1, n1, open1, new1, kept1 and h1. A second layer needs a `prefix`.
    """
    check_size(9 * checks.whole(size, "size", low=1), 3 * size * size)
    senders = [net[each] for each in np.array(senders, dtype=object).flat]
    with _adding(net) as added:
        cells = _Cells(net, size, prefix, added)
        r, z, past = (
            cells.row("r", "sigmoid"),
            cells.row("z", "sigmoid"),
            cells.row("past", "linear"),
        )
        reset, n = cells.fixed("reset", combine="product"), cells.row("n", "tanh")
        not_z = cells.row("open", "linear", bias=1, bias_frozen=True)
        new, kept = cells.fixed("new", combine="product"), cells.fixed("kept", combine="product")
        h = cells.fixed("h")

        net.connect_all(senders, r + z + n)
        net.connect_all(h, r + z + past, delay=1)
        cells.wire(r + past, reset + reset)
        cells.wire(reset, n)
        cells.wire(z, not_z, w=-1)
        cells.wire(not_z + n, new + new)
        cells.wire(z, kept)
        cells.wire(h, kept, delay=1)
        cells.wire(new + kept, h + h)
    return np.array(h, dtype=object)
