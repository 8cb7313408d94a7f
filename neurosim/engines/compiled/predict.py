"""Predicting, with a row to each lane. It reads the storage where it lies, with no tiles."""

from typing import NamedTuple

import numba

from neurosim.engines.compiled.blocks import activate, softmax_share
from neurosim.engines.compiled.vectors import count_up, formula, inlined, load, spread, store, zeros
from neurosim.model.maths import Floats, Ints, where

ROWS = 16  # four vectors for each neuron
larger = formula(lambda a, b: where(b > a, b, a))


class Wires(NamedTuple):
    starts: Ints  # as in the plan
    senders: Ints
    outputs: Ints
    kinds: Ints  # by neuron
    dead_zones: Floats
    inputs: int
    softmax: bool


@inlined
def _forward(wires: Wires, weights: Floats, signals: Floats) -> None:
    for i in range(wires.inputs, len(wires.kinds)):
        net = zeros(4) + spread(weights, i, 0, 1)
        for slot in range(wires.starts[i], wires.starts[i + 1]):
            sender = wires.senders[numba.uintp(slot)]
            net += spread(weights, slot, 0, 1) * load(signals, ROWS * sender, 4)
        store(signals, ROWS * i, 4, activate(wires.kinds[i], net, wires.dead_zones[i])[0])
    if wires.softmax:
        top, total = load(signals, ROWS * wires.outputs[0], 4), zeros(4)
        for i in wires.outputs:
            top = larger(0, top, load(signals, ROWS * i, 4))
        for i in wires.outputs:
            share = softmax_share(0, load(signals, ROWS * i, 4), top)
            store(signals, ROWS * i, 4, share)
            total += share
        for i in wires.outputs:
            store(signals, ROWS * i, 4, load(signals, ROWS * i, 4) / total)


@inlined
def predict(
    wires: Wires, weights: Floats, signals: Floats, inputs: Floats, outputs: Floats, counters: Ints
) -> None:
    """Each thread claims rows until none is left."""
    first = ROWS * count_up(counters, 0)
    while first < len(outputs):
        count = min(ROWS, len(outputs) - first)
        for row in range(count):
            for i in range(wires.inputs):
                signals[numba.uintp(ROWS * i + row)] = inputs[
                    numba.uintp((first + row) * wires.inputs + i)
                ]
        _forward(wires, weights, signals)
        for row in range(count):
            for column, i in enumerate(wires.outputs):
                outputs[first + row, column] = signals[ROWS * i + row]
        first = ROWS * count_up(counters, 0)
