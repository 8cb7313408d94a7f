"""The same mathematics as matrix products, in plain NumPy: one matrix for each generation.

This shares no propagation code with the message engine, so their agreement is evidence.
Signals have a row for each pattern and a column for each neuron.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from neurosim.arrays import Floats, Ints, Selector, selector
from neurosim.engines.engine import Engine
from neurosim.engines.folds import folds_of
from neurosim.formulas.learning import Learning
from neurosim.model.plan import Plan, grouped
from neurosim.model.storage import State

CELLS = 2**18  # numbers held at once, which bounds the memory that a long table takes
FEWEST_ROWS = 32  # at once. With fewer, a large network's matrix products would be slow
SMALL_MATRIX = 128 * 128  # cells. It is not worth splitting, however many of them are 0
CELLS_PER_WEIGHT = 8  # what a larger one may spend on zeros


class Block:
    """Neurons of one generation, and the matrix (receivers, senders) of their weights."""

    def __init__(self, plan: Plan, neurons: range) -> None:
        links = plan.incoming(neurons)
        senders, columns = np.unique(links.senders, return_inverse=True)
        self.neurons = slice(neurons.start, neurons.stop)
        self.senders = selector(senders)
        self.shape = len(neurons), len(senders)
        self.weights = selector(links.parameters)
        self.biases = selector(plan.biases.parameters[self.neurons])
        self.places = slice(plan.starts[neurons.start], plan.starts[neurons.stop])
        self.fed_by_inputs_alone = bool(senders.max(initial=0) < len(plan.inputs))
        self.is_full = len(links) == len(neurons) * len(senders)
        self.cells = None if self.is_full else (links.receivers - neurons.start, columns)
        groups = grouped(plan.activations[self.neurons], start=neurons.start)
        self.groups = [(each, group) for each, group in groups if not each.is_joint]
        self.folds = folds_of(plan, neurons)  # for these, the matrix product is set aside

    def matrix(self, values: Floats) -> Floats:
        """With a 0 for each connection that is missing."""
        if self.is_full:
            return values[self.weights].reshape(self.shape)
        matrix = np.zeros(self.shape)
        matrix[self.cells] = values[self.weights]
        return matrix


def _split(plan: Plan, neurons: range) -> Iterator[Block]:
    """A generation as one block or, if its matrix would be large and mostly zeros, as several."""
    block = Block(plan, neurons)
    receivers, senders = block.shape
    if receivers * senders <= SMALL_MATRIX + CELLS_PER_WEIGHT * len(plan.incoming(neurons)):
        yield block
    else:
        half = len(neurons) // 2
        yield from _split(plan, neurons[:half])
        yield from _split(plan, neurons[half:])


def blocks_of(plan: Plan) -> list[Block]:
    return [block for band in plan.bands for block in _split(plan, band)]


class Pass(NamedTuple):
    net: Floats
    signals: Floats


class OutputGroup(NamedTuple):
    """Outputs that have the same activation."""

    first: int  # the place of one of them among the outputs
    columns: Selector  # the places of them all
    neurons: Selector


def _output_groups(plan: Plan) -> list[OutputGroup]:
    outputs = np.array(plan.outputs)
    places = np.arange(len(outputs))
    return [
        OutputGroup(int(places[columns][0]), columns, selector(outputs[columns]))
        for _, columns in plan.output_groups
    ]


class MatrixEngine(Engine):
    def __init__(self, plan: Plan) -> None:
        super().__init__(plan)
        self.blocks = blocks_of(plan)
        self.inputs = slice(len(plan.inputs))
        self.outputs = plan.output_places
        self.output_groups = _output_groups(plan)
        self.folds = [fold for block in self.blocks for fold in block.folds]
        terms = sum(fold.places.size for fold in self.folds)
        fewest = 1 if self.folds else FEWEST_ROWS
        self.rows = max(fewest, CELLS // (plan.size + terms))  # how many to take at once

    def forward(self, values: Floats, inputs: Floats) -> Pass:
        """net = signals W' + bias, then signals = f(net), for each generation in turn."""
        net, signals = np.empty((2, len(inputs), self.plan.size))
        signals[:, self.inputs] = inputs
        for block in self.blocks:
            weighted = signals[:, block.senders] @ block.matrix(values).T
            net[:, block.neurons] = weighted + values[block.biases]
            for fold in block.folds:
                biases = values[self.plan.biases.parameters[fold.neurons]]
                net[:, fold.neurons] = fold.joined(values, signals) + biases
            for activation, group in block.groups:
                signals[:, group] = activation.value.on_arrays(net[:, group])
        if self.plan.joint:
            for outputs in self.output_groups:
                together = net[:, outputs.neurons]
                signals[:, outputs.neurons] = self.plan.joint.value.on_arrays(together)
        return Pass(net, signals)

    def slopes(self, done: Pass) -> Floats:
        """f'(net), or 1 where a neuron has no slope of its own."""
        slopes = np.ones(done.net.shape)
        for block in self.blocks:
            for activation, group in block.groups:
                net, y = done.net[:, group], done.signals[:, group]
                slopes[:, group] = activation.slope.on_arrays(net, y)
        return slopes

    def backward(
        self,
        values: Floats,
        done: Pass,
        targets: Floats,
        learning: Learning,
        to_inputs: bool = False,
    ) -> Floats:
        """deltas = (later deltas W) * f'(net), for each generation from the last."""
        slopes = self.slopes(done)
        arriving, deltas = np.zeros((2, *done.net.shape))
        formulas = learning.output_deltas(self.plan.output_kinds)
        for first, columns, group in self.output_groups:
            t, y, net = targets[:, columns], done.signals[:, group], done.net[:, group]
            deltas[:, group] = formulas[first].on_arrays(t, y, net, slopes[:, group])
        if learning.backpropagates:
            for block in reversed(self.blocks):
                deltas[:, block.neurons] += arriving[:, block.neurons] * slopes[:, block.neurons]
                if to_inputs or not block.fed_by_inputs_alone:
                    self._send_back(block, values, done.signals, deltas, arriving)
        if to_inputs:
            deltas[:, self.inputs] = arriving[:, self.inputs]
        return np.asarray(deltas)

    def _send_back(
        self, block: Block, values: Floats, signals: Floats, deltas: Floats, arriving: Floats
    ) -> None:
        """Add the block's weighted deltas to what has arrived at its senders."""
        of_sums = deltas[:, block.neurons].copy()
        for fold in block.folds:
            shares = deltas[:, fold.neurons, None] * fold.by_signal(values, signals)
            np.add.at(arriving.T, fold.senders, shares.transpose(1, 2, 0))
            of_sums[:, fold.neurons - block.neurons.start] = 0
        arriving[:, block.senders] += of_sums @ block.matrix(values)

    def predict(self, state: State, inputs: Floats, starts: Ints | None = None) -> Floats:
        outputs = np.empty((len(inputs), len(self.plan.outputs)))
        with np.errstate(all="ignore"):
            for start in range(0, len(inputs), self.rows):
                rows = slice(start, start + self.rows)
                outputs[rows] = self.forward(state.values, inputs[rows]).signals[:, self.outputs]
        return outputs

    def signals(self, state: State, inputs: Floats) -> Floats:
        """Every neuron's output, for each row."""
        with np.errstate(all="ignore"):
            return self.forward(state.values, inputs).signals

    def corrections(
        self, state: State, inputs: Floats, targets: Floats, learning: Learning
    ) -> tuple[Floats, float]:
        values = state.values
        by_matrices = learning.is_delta_times_x and not self.folds
        step = self.rows if by_matrices else max(1, CELLS // len(self.plan.links))
        error = 0.0
        for start in range(0, len(inputs), step):
            t = targets[start : start + step]
            done = self.forward(values, inputs[start : start + step])
            deltas = self.backward(values, done, t, learning)
            if by_matrices:
                g = self._deltas_times_signals(deltas, done.signals)
            else:
                g = self._by_formula(values, done.signals, t, deltas, learning)
            if start == 0:
                total = g
            else:
                total += g
            misses = t - done.signals[:, self.outputs]
            if learning.has_gaps:
                misses[np.isnan(t)] = 0
            error += float(np.vdot(misses, misses))
        return self.plan.by_parameter(total), error

    def _deltas_times_signals(self, deltas: Floats, signals: Floats) -> Floats:
        """G = deltas' signals, for each generation."""
        g = np.empty(len(self.plan.links))
        of_biases, of_weights = self.plan.split(g)
        of_biases[:] = deltas.sum(axis=0)
        for block in self.blocks:
            delta = deltas[:, block.neurons]
            x = signals[:, block.senders]
            if block.is_full:
                np.dot(delta.T, x, out=of_weights[block.places].reshape(block.shape))
            else:
                of_weights[block.places] = np.dot(delta.T, x)[block.cells]
        return g

    def _by_formula(
        self, values: Floats, signals: Floats, targets: Floats, deltas: Floats, learning: Learning
    ) -> Floats:
        """Any other correction is no matrix product, so it is worked out for every link and row."""
        links = self.plan.links
        x = np.where(links.is_bias, 1.0, signals[:, links.senders])
        if learning.backpropagates:
            of_connections = x[:, len(self.plan.biases) :]
            for fold in self.folds:
                of_connections[:, fold.places] = fold.by_weight(values, signals)
        targets_by_neuron = np.zeros(signals.shape)
        targets_by_neuron[:, self.outputs] = targets
        y = signals[:, links.receivers]
        t = targets_by_neuron[:, links.receivers]
        w = values[links.parameters]
        delta = deltas[:, links.receivers]
        g = learning.correction.on_arrays(x, y, t, w, delta, links.is_bias.astype(float))
        return np.asarray(np.broadcast_to(g, x.shape).sum(axis=0))
