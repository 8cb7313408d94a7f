"""Predicting. Each thread claims some rows at a time, until none is left."""

from collections.abc import Iterator
from typing import Generic, NamedTuple

from neurosim.engines.compiled import by_batch
from neurosim.engines.compiled.code import Int, Variable, as_long_as, loop, smaller, whole
from neurosim.engines.compiled.panels import Calls, Network, call_fire
from neurosim.engines.compiled.tables import A, N, Style, Tables
from neurosim.engines.compiled.team import FINISHED, Team
from neurosim.engines.compiled.vectors import Array

VECTORS = 4  # of rows, for each neuron
NEXT_ROW = FINISHED  # with no stages, the team's count of finished shares is free to count rows


def _claims(team: Team, rows: Int, at_once: int) -> Iterator[tuple[Int, Int]]:
    """The first row of each claim, and how many it has."""
    first = Variable(team.change("add", NEXT_ROW, at_once))
    with as_long_as(lambda: first.value < rows):
        yield first.value, smaller(at_once, rows - first.value)
        first.value = team.change("add", NEXT_ROW, at_once)


def by_panels(
    style: Style,
    tables: Tables[Array],
    calls: Calls[Array],
    weights: Array,
    inputs: Array,
    outputs: Array,
    rows: Int,
    scratch: Array,
    scratch_size: Int,
    counters: Array,
    me: Int,
    threads: Int,
) -> None:
    """With a neuron to each lane, as in learning. It suits wide layers, and single rows."""
    network = Network(style, tables, calls, weights, scratch + me * scratch_size)
    for first, count in _claims(Team(counters, me, threads), rows, by_batch.GROUP):
        for n in loop(0, count):
            network.take_inputs(network.row(n), inputs, first + n)
        by_batch.forward(network, whole(0), count)
        for n in loop(0, count):
            network.give_outputs(network.row(n), outputs, first + n)


class WireSizes(NamedTuple, Generic[N]):
    inputs: N
    outputs: N
    neurons: N


class Wires(NamedTuple, Generic[A]):
    """A plan's own arrays."""

    sizes: A
    starts: A
    senders: A
    weights: A  # the parameter of each connection
    biases: A  # and of each neuron
    kinds: A
    outputs: A
    live: A  # all bits set, for each row


def by_rows(
    style: Style,
    wires: Wires[Array],
    calls: Calls[Array],
    values: Array,
    inputs: Array,
    outputs: Array,
    rows: Int,
    scratch: Array,
    scratch_size: Int,
    counters: Array,
    me: Int,
    threads: Int,
) -> None:
    """With a row to each lane, so that no lane is idle however narrow or sparse the network."""
    lanes = style.lanes
    sizes: WireSizes[Int] = wires.sizes.record(WireSizes)
    signals = (scratch + me * scratch_size).aligned()
    width = VECTORS * lanes
    offsets = range(0, width, lanes)
    for first, count in _claims(Team(counters, me, threads), rows, width):
        for n in loop(0, count):
            given = inputs + (first + n) * sizes.inputs
            for i in loop(0, sizes.inputs):
                signals.store(i * width + n, given.load(i))

        for i in loop(sizes.inputs, sizes.neurons):
            bias = values.load(wires.biases[i]).spread(lanes)
            nets = [Variable(bias) for _ in offsets]
            for connection in loop(wires.starts[i], wires.starts[i + 1]):
                weight = values.load(wires.weights[connection]).spread(lanes)
                sender = signals + wires.senders[connection] * width
                for net, offset in zip(nets, offsets, strict=True):
                    net.value += weight * sender.load(offset, lanes)
            own = signals + i * width
            for net, offset in zip(nets, offsets, strict=True):
                own.store(offset, net.value)
            call_fire(
                calls,
                wires.kinds[i],
                first=own,
                plane=whole(0),  # so that each output takes the place of its net input
                count=whole(width),
                live=wires.live,
                nets=nets[0].value,
            )

        for n in loop(0, count):
            answers = outputs + (first + n) * sizes.outputs
            for k in loop(0, sizes.outputs):
                answers.store(k, signals.load(wires.outputs[k] * width + n))
