"""The same mathematics as matrix products, in plain NumPy: one matrix for each generation.

This shares no propagation code with the message engine, so their agreement is evidence.
Signals have a row for each pattern and a column for each neuron.
"""

from collections.abc import Iterator

import numpy as np

from neurosim.engines.engine import Engine
from neurosim.model.activations import softmax_share
from neurosim.model.losses import Teaching, output_delta
from neurosim.model.maths import Floats
from neurosim.model.plan import Plan, grouped, selector
from neurosim.model.wiring import Wiring

CELLS = 1 << 18  # signals held at once, which bounds the memory that a long table takes


class Block:
    """Neurons of one generation, and the matrix (receivers, senders) of their weights."""

    def __init__(self, plan: Plan, neurons: range) -> None:
        self.neurons = slice(neurons.start, neurons.stop)
        self.slots = slice(plan.starts[neurons.start], plan.starts[neurons.stop])
        senders, columns = np.unique(plan.senders[self.slots], return_inverse=True)
        self.senders, self.shape = selector(senders), (len(neurons), len(senders))
        self.first = bool(senders.max(initial=0) < len(plan.inputs))  # fed by inputs alone
        self.full = len(columns) == len(neurons) * len(senders)
        self.cells = None if self.full else (plan.receivers[self.slots] - neurons.start, columns)
        self.groups = grouped(plan.activations[self.neurons], neurons.start)

    def matrix(self, weights: Floats) -> Floats:
        if self.full:
            return weights[self.slots].reshape(self.shape)
        matrix = np.zeros(self.shape)
        matrix[self.cells] = weights[self.slots]
        return matrix


def _split(plan: Plan, neurons: range) -> Iterator[Block]:
    """A generation as one block or, if its matrix would be large and mostly zeros, as several."""
    block = Block(plan, neurons)
    if block.shape[0] * block.shape[1] <= 16384 + 8 * (block.slots.stop - block.slots.start):
        yield block
    else:
        yield from _split(plan, neurons[: len(neurons) // 2])
        yield from _split(plan, neurons[len(neurons) // 2 :])


def blocks_of(plan: Plan) -> list[Block]:
    return [block for band in plan.bands for block in _split(plan, band)]


class MatrixEngine(Engine):
    def __init__(self, wiring: Wiring) -> None:
        super().__init__(wiring)
        self.blocks = blocks_of(self.plan)
        self.inputs, self.outputs = slice(len(self.plan.inputs)), selector(self.plan.outputs)
        self.rows = max(32, CELLS // self.plan.size)

    def forward(self, inputs: Floats) -> tuple[Floats, Floats]:
        """net = signals W' + bias, then signals = f(net), for each generation in turn."""
        weights = self.storage.weights
        net, signals = np.empty((2, len(inputs), self.plan.size))
        signals[:, self.inputs] = inputs
        for block in self.blocks:
            weighted = signals[:, block.senders] @ block.matrix(weights).T
            net[:, block.neurons] = weighted + weights[block.neurons]
            for activation, group in block.groups:
                signals[:, group] = activation.outputs(net[:, group])
        if self.plan.softmax:
            final = net[:, self.outputs]
            shares = softmax_share(final, final.max(axis=1, keepdims=True))
            signals[:, self.outputs] = shares / shares.sum(axis=1, keepdims=True)
        return net, signals

    def backward(self, net: Floats, signals: Floats, targets: Floats, teaching: Teaching) -> Floats:
        """deltas = (later deltas W) * f'(net), for each generation from the last."""
        slopes, arriving, deltas = np.zeros((3, *net.shape))
        for block in self.blocks:
            for activation, group in block.groups:
                slopes[:, group] = activation.slopes(net[:, group], signals[:, group])
        y = signals[:, self.outputs]
        coupling = ((targets - y) * y).sum(axis=1, keepdims=True) if self.plan.softmax else 0.0
        slope = slopes[:, self.outputs]
        deltas[:, self.outputs] = output_delta(teaching.form, targets, y, slope, coupling)
        for block in reversed(self.blocks) if teaching.backpropagate else ():
            deltas[:, block.neurons] += arriving[:, block.neurons] * slopes[:, block.neurons]
            if not block.first:
                matrix = block.matrix(self.storage.weights)
                arriving[:, block.senders] += deltas[:, block.neurons] @ matrix
        return np.asarray(deltas)

    def predict(self, inputs: Floats) -> Floats:
        outputs = np.empty((len(inputs), len(self.plan.outputs)))
        for start in range(0, len(inputs), self.rows):
            rows = slice(start, start + self.rows)
            outputs[rows] = self.forward(inputs[rows])[1][:, self.outputs]
        return outputs

    def corrections(
        self, inputs: Floats, targets: Floats, teaching: Teaching
    ) -> tuple[Floats, float]:
        total, error = self._corrections(inputs[: self.rows], targets[: self.rows], teaching)
        for start in range(self.rows, len(inputs), self.rows):
            rows = slice(start, start + self.rows)
            g, more = self._corrections(inputs[rows], targets[rows], teaching)
            total += g
            error += more
        return total, error

    def _corrections(
        self, inputs: Floats, targets: Floats, teaching: Teaching
    ) -> tuple[Floats, float]:
        """G = deltas' signals, for each generation."""
        net, signals = self.forward(inputs)
        deltas = self.backward(net, signals, targets, teaching)
        g = np.empty(len(self.plan.senders))
        g[: self.plan.size] = deltas.sum(axis=0)
        for block in self.blocks:
            factors = deltas[:, block.neurons].T, signals[:, block.senders]
            if block.full:
                np.dot(*factors, out=g[block.slots].reshape(block.shape))
            else:
                g[block.slots] = np.dot(*factors)[block.cells]
        misses = targets - signals[:, self.outputs]
        return g, float(np.vdot(misses, misses))
