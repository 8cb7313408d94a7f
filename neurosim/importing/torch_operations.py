"""What each of PyTorch's operations becomes in a blueprint. A method has the name and the arguments
of its function. A signal is an array of neurons' numbers, and a tensor of any other kind is
`Numbers`.
"""

import math
from collections import Counter
from collections.abc import Sequence
from typing import TypeAlias

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from neurosim.arrays import Ints
from neurosim.errors import InvalidValueError
from neurosim.formulas import activations
from neurosim.formulas.activation import Activation
from neurosim.formulas.activations import LINEAR, SOFTMAX
from neurosim.importing.blueprint import NOTHING, ONE, ZERO, Blueprint, Numbers
from neurosim.importing.torch_activations import LOG_SOFTMAX, OF_ONE_SIGNAL

Operand: TypeAlias = Ints | Numbers | float
Sizes: TypeAlias = int | Sequence[int]


class Unsupported(InvalidValueError):
    """Its message says what, within the operation."""


def numbers_of(operand: Operand | None) -> Numbers:
    if isinstance(operand, np.ndarray):
        raise Unsupported("with weights that depend on the input")
    return operand if isinstance(operand, Numbers) else Numbers.frozen(operand or 0.0)


class Layers:
    """Makes neurons, and names them after the module that is at work."""

    def __init__(self, blueprint: Blueprint) -> None:
        self.blueprint = blueprint
        self.module: str | None = ""  # None, if its name is only a number
        self.operation = ""
        self._uses: Counter[str] = Counter()

    def name(self, part: str = "") -> str | None:
        if self.module is None and not part:
            return None
        name = ".".join(filter(None, [self.module or self.operation, part]))
        self._uses[name] += 1
        return name if self._uses[name] == 1 else f"{name}#{self._uses[name]}"

    def layer(
        self,
        senders: Ints,
        weights: Numbers = ONE,
        biases: Numbers = ZERO,
        activation: Activation = LINEAR,
        *,
        combine: str = "sum",
        part: str = "",
    ) -> Ints:
        return self.blueprint.layer(self.name(part), senders, weights, biases, activation, combine)

    def activated(self, x: Ints, activation: Activation) -> Ints:
        return self.layer(x[..., None], activation=activation)

    def product(self, a: Ints, b: Ints, part: str = "") -> Ints:
        pairs = np.stack(np.broadcast_arrays(a, b), axis=-1)
        pairs[(pairs == NOTHING).any(axis=-1)] = NOTHING  # 0 times anything
        return self.layer(pairs, combine="product", part=part)


class Operations(Layers):
    # Arithmetic

    def add(self, input: Operand, other: Operand, alpha: float = 1) -> Ints:
        if isinstance(input, np.ndarray) and isinstance(other, np.ndarray):
            pairs = np.stack(np.broadcast_arrays(input, other), axis=-1)
            return self.layer(pairs, Numbers.frozen([1, alpha]))
        if isinstance(input, np.ndarray):
            return self.layer(input[..., None], ONE, _times(numbers_of(other), alpha))
        assert isinstance(other, np.ndarray)
        return self.layer(other[..., None], Numbers.frozen(alpha), numbers_of(input))

    def sub(self, input: Operand, other: Operand, alpha: float = 1) -> Ints:
        return self.add(input, other, -alpha)

    def rsub(self, input: Operand, other: Operand) -> Ints:
        return self.add(other, input, -1)

    def neg(self, input: Ints) -> Ints:
        return self.mul(input, -1.0)

    def mul(self, input: Operand, other: Operand) -> Ints:
        x, factor = (input, other) if isinstance(input, np.ndarray) else (other, input)
        assert isinstance(x, np.ndarray)
        if isinstance(factor, np.ndarray):
            return self.product(x, factor)
        weights = numbers_of(factor)
        return self.layer(x[..., None], weights.reshaped(*weights.values.shape, 1))

    def div(self, input: Operand, other: Operand) -> Ints:
        if isinstance(other, np.ndarray):
            return self.mul(input, self.activated(other, OF_ONE_SIGNAL["reciprocal"]()))
        return self.mul(input, Numbers.frozen(1 / numbers_of(other).values))

    def rdiv(self, input: Operand, other: Operand) -> Ints:
        return self.div(other, input)

    def maximum(self, input: Ints, other: Ints) -> Ints:
        if not (isinstance(input, np.ndarray) and isinstance(other, np.ndarray)):
            raise Unsupported("with a constant: use clamp")
        return self._largest(np.stack(np.broadcast_arrays(input, other), axis=-1))

    def _largest(self, windows: Ints) -> Ints:
        return self.layer(windows, combine="max")

    def sum(self, input: Ints, dim: Sizes | None = None, keepdim: bool = False) -> Ints:
        return self.layer(_gathered(input, dim, keepdim))

    def mean(self, input: Ints, dim: Sizes | None = None, keepdim: bool = False) -> Ints:
        windows = _gathered(input, dim, keepdim)
        return self.layer(windows, Numbers.frozen(1 / windows.shape[-1]))

    def amax(self, input: Ints, dim: Sizes | None = None, keepdim: bool = False) -> Ints:
        return self._largest(_gathered(input, dim, keepdim))

    # Layers

    def linear(self, input: Ints, weight: Numbers, bias: Numbers | None = None) -> Ints:
        return self.layer(input[..., None, :], numbers_of(weight), numbers_of(bias))

    def matmul(self, input: Operand, other: Operand) -> Ints:
        if isinstance(input, np.ndarray) and isinstance(other, Numbers) and other.values.ndim < 3:
            weights = Numbers(other.values.T, other.keys.T)
            return self.layer(input[..., None, :] if other.values.ndim == 2 else input, weights)
        if isinstance(input, Numbers) and isinstance(other, np.ndarray) and other.ndim == 2:
            return self.layer(other.T[:, None, :], input).T
        raise Unsupported("of two signals, as in attention")

    mm = matmul

    def addmm(self, input: Numbers, mat1: Ints, mat2: Numbers) -> Ints:
        return self.add(self.matmul(mat1, mat2), input)

    def dropout(self, input: Ints, p: float = 0.5, training: bool = True, **_: bool) -> Ints:
        if training and p:
            raise Unsupported("that stays on in evaluation: give it training=self.training")
        return input

    dropout1d = dropout2d = alpha_dropout = feature_alpha_dropout = dropout

    def batch_norm(
        self,
        input: Ints,
        running_mean: Numbers | None,
        running_var: Numbers | None,
        weight: Numbers | None = None,
        bias: Numbers | None = None,
        training: bool = False,
        momentum: float = 0.1,
        eps: float = 1e-5,
    ) -> Ints:
        """As in evaluation it is a fixed scale and shift, and it stays frozen."""
        if training or running_mean is None or running_var is None:
            raise Unsupported("without running statistics")
        scale = (weight.values if weight else 1) / np.sqrt(running_var.values + eps)
        shift = (bias.values if bias else 0) - scale * running_mean.values
        by_channel = _by_channel(dimensions=input.ndim - 2)
        weights = Numbers.frozen(scale.reshape(*by_channel, 1))
        return self.layer(input[..., None], weights, Numbers.frozen(shift.reshape(by_channel)))

    def prelu(self, input: Ints, weight: Numbers) -> Ints:
        """Its slopes are fixed at what they have learnt."""
        signals = self.activated(input, LINEAR)
        by_channel = _by_channel(dimensions=input.ndim - 2)
        slopes = np.broadcast_to(weight.values.reshape(by_channel), input.shape)
        leaky = {slope: activations.leaky_relu(slope) for slope in set(slopes.ravel().tolist())}
        for n, slope in zip(signals.ravel().tolist(), slopes.ravel().tolist(), strict=True):
            self.blueprint.drafts[n].activation = leaky[slope]
        return signals

    def softmax(self, input: Ints, dim: int | None = None, **_: object) -> Ints:
        return self._jointly(input, dim, SOFTMAX)

    def log_softmax(self, input: Ints, dim: int | None = None, **_: object) -> Ints:
        return self._jointly(input, dim, LOG_SOFTMAX)

    def _jointly(self, input: Ints, dim: int | None, activation: Activation) -> Ints:
        if input.shape[-1 if dim is None else dim] != input.size or input.size == 1:
            raise Unsupported("except over all the outputs of one pattern")
        return self.activated(input, activation)

    # Convolution and pooling

    def conv1d(
        self,
        input: Ints,
        weight: Numbers,
        bias: Numbers | None = None,
        stride: Sizes = 1,
        padding: Sizes | str = 0,
        dilation: Sizes = 1,
        groups: int = 1,
    ) -> Ints:
        channels, _, *kernel = numbers_of(weight).values.shape
        windows = _windows(input, kernel, stride, padding, dilation)
        *batch, channels_in = input.shape[: -len(kernel)]
        channel_axis = len(batch)
        places = windows.shape[channel_axis + 1 : -len(kernel)]
        fan_in = weight.values[0].size
        neurons = math.prod([*batch, channels, *places])
        self.blueprint.make_room(neurons, neurons * fan_in)

        # A neuron hears its window in each channel of its group.
        grouped = windows.reshape(*batch, groups, channels_in // groups, *places, -1)
        grouped = np.moveaxis(grouped, channel_axis + 1, -2)
        senders = grouped.reshape(*batch, groups, *places, fan_in)
        if groups > 1:
            senders = np.repeat(senders, channels // groups, axis=channel_axis)
        by_channel = _by_channel(dimensions=len(places))
        biases = bias.reshaped(*by_channel) if bias else ZERO
        return self.layer(senders, weight.reshaped(*by_channel, fan_in), biases)

    conv2d = conv1d

    def max_pool1d(
        self,
        input: Ints,
        kernel_size: Sizes,
        stride: Sizes | None = None,
        padding: Sizes = 0,
        dilation: Sizes = 1,
        ceil_mode: bool = False,
        return_indices: bool = False,
    ) -> Ints:
        kernel = self._each(kernel_size)
        windows = _windows(input, kernel, stride or kernel, padding, dilation, ceil_mode)
        return self._largest(self._flat(windows, input.ndim))

    max_pool2d = max_pool1d

    def avg_pool1d(
        self,
        input: Ints,
        kernel_size: Sizes,
        stride: Sizes | None = None,
        padding: Sizes = 0,
        ceil_mode: bool = False,
        count_include_pad: bool = True,
        divisor_override: int | None = None,
    ) -> Ints:
        kernel = self._each(kernel_size)
        windows = _windows(input, kernel, stride or kernel, padding, ceil_mode=ceil_mode)
        windows = self._flat(windows, input.ndim)
        if divisor_override:
            counts = np.array(divisor_override)
        elif count_include_pad and np.any(padding):
            counts = np.array(windows.shape[-1])
        else:
            counts = np.maximum((windows != NOTHING).sum(axis=-1, keepdims=True), 1)
        return self.layer(windows, Numbers.frozen(1 / counts))

    avg_pool2d = avg_pool1d

    def adaptive_avg_pool1d(self, input: Ints, output_size: Sizes) -> Ints:
        windows = self._adaptive(input, output_size)
        return self.layer(windows, Numbers.frozen(1 / (windows != NOTHING).sum(-1, keepdims=True)))

    def adaptive_max_pool1d(
        self, input: Ints, output_size: Sizes, return_indices: bool = False
    ) -> Ints:
        return self._largest(self._adaptive(input, output_size))

    adaptive_avg_pool2d = adaptive_avg_pool1d
    adaptive_max_pool2d = adaptive_max_pool1d

    def _adaptive(self, input: Ints, output_size: Sizes) -> Ints:
        """Windows of unequal sizes are filled up with `NOTHING`."""
        wanted = self._each(output_size)
        windows = input
        for axis, size in enumerate(wanted, input.ndim - len(wanted)):
            length = input.shape[axis]
            count = size or length  # None leaves the axis as it is
            edges = np.arange(count + 1) * length / count
            starts = np.floor(edges[:-1]).astype(int)
            stops = np.ceil(edges[1:]).astype(int)
            places = starts[:, None] + np.arange((stops - starts).max())
            places[places >= stops[:, None]] = length  # where a NOTHING is about to be put
            padded = np.insert(windows, length, NOTHING, axis)
            windows = np.moveaxis(np.take(padded, places, axis), axis + 1, -1)
        return self._flat(windows, input.ndim)

    def _each(self, sizes: Sizes) -> list[int]:
        """One for each dimension of the operation, whose name ends "1d" or "2d"."""
        if isinstance(sizes, Sequence):
            return list(sizes)
        return [sizes, sizes] if self.operation.endswith("2d") else [sizes]

    def _flat(self, windows: Ints, axes: int) -> Ints:
        self.blueprint.make_room(0, windows.size)
        return windows.reshape(*windows.shape[:axes], -1)


def _by_channel(dimensions: int) -> tuple[int, ...]:
    """The shape in which a value for each channel is broadcast over the dimensions after it."""
    return (-1,) + (1,) * dimensions


def _times(numbers: Numbers, factor: float) -> Numbers:
    return numbers if factor == 1 else Numbers.frozen(factor * numbers.values)


def _gathered(signals: Ints, dim: Sizes | None, keepdim: bool) -> Ints:
    """With these axes made into one, at the end."""
    axes = np.arange(signals.ndim) if dim is None else np.atleast_1d(dim) % signals.ndim
    moved = np.moveaxis(signals, axes.tolist(), range(-len(axes), 0))
    if keepdim:
        shape = [1 if n in axes else size for n, size in enumerate(signals.shape)]
    else:
        shape = [size for n, size in enumerate(signals.shape) if n not in axes]
    return moved.reshape(*shape, -1)


def _windows(
    signals: Ints,
    kernel: Sequence[int],
    stride: Sizes,
    padding: Sizes | str,
    dilation: Sizes = 1,
    ceil_mode: bool = False,
) -> Ints:
    """A view with the window's axes last. Padding is connections that are not made."""
    dimensions = len(kernel)
    others = signals.ndim - dimensions  # the axes of the batch and the channels
    steps = np.broadcast_to(stride, dimensions)
    gaps = np.broadcast_to(dilation, dimensions)
    spans = gaps * (np.array(kernel) - 1) + 1
    if not isinstance(padding, str):
        before = after = np.broadcast_to(padding, dimensions)
    elif padding == "same":
        before, after = (spans - 1) // 2, spans // 2
    else:
        before = after = np.zeros_like(spans)
    if ceil_mode:  # a last window may hang over the end, if it starts before the padding
        lengths = np.array(signals.shape[others:])
        extra = -(lengths + before + after - spans) % steps
        after = after + np.where(extra + after < spans, extra, 0)
    margins = [(0, 0)] * others + list(zip(before, after, strict=True))
    padded = np.pad(signals, margins, constant_values=NOTHING)
    view = sliding_window_view(padded, spans.tolist(), axis=tuple(range(others, signals.ndim)))
    strides = [1] * others + [*steps, *gaps]
    return view[tuple(slice(None, None, n) for n in strides)]
