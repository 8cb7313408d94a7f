"""Sequences, with a row for each step.

The layout names a delayed sender by its position in the row before. So the panels' usual steps
carry signals forward through time, and deltas back, with nothing unrolled.
"""

from typing import Generic, NamedTuple

from neurosim.engines.compiled import by_batch
from neurosim.engines.compiled.code import (
    Int,
    Variable,
    as_long_as,
    choose,
    either,
    loop,
    smaller,
    when,
    whole,
)
from neurosim.engines.compiled.corrections import Corrector, Rows, Sums
from neurosim.engines.compiled.job import Counts, Job, meets_goal, order_of, scale_of
from neurosim.engines.compiled.panels import Calls, Network, Packed
from neurosim.engines.compiled.rules import Choices, Settings
from neurosim.engines.compiled.tables import A, Style, Tables
from neurosim.engines.compiled.vectors import Array, constant

WINDOW = 32  # steps that are predicted, or corrected, at a time


class Scratch(NamedTuple, Generic[A]):
    rows: A  # row 0 holds what the first step starts from
    carried: A  # for each sequence of a batch, the outputs at the end of its last piece


def _forward(network: Network, inputs: Array, first: Int, count: Int) -> None:
    """So many steps, into the rows from 1 on."""
    for step in loop(0, count):
        row = network.row(step + 1)
        network.take_inputs(row, inputs, first + step)
        for n in loop(0, network.sizes.panels):
            panel = network.panel(n)
            nets = Variable(constant(0.0, network.lanes))
            for formed in network.forms(panel):
                nets.value = formed.net_inputs(row)
            network.fire(panel, row, nets.value)


def _copy_outputs(network: Network, source: Array, target: Array) -> None:
    for at in loop(0, network.sizes.plane, network.lanes):
        target.store(at, source.load(at, network.lanes))


def _clear_outputs(network: Network, target: Array) -> None:
    for at in loop(0, network.sizes.plane, network.lanes):
        target.store(at, constant(0.0, network.lanes))


def predict(
    style: Style,
    tables: Tables[Array],
    calls: Calls[Array],
    weights: Array,
    inputs: Array,
    outputs: Array,
    starts: Array,
    sequences: Int,
    rows: Array,
) -> None:
    network = Network(style, tables, calls, weights, rows)
    for sequence in loop(0, sequences):
        _clear_outputs(network, network.row(0).y)
        for first in loop(starts[sequence], starts[sequence + 1], WINDOW):
            count = smaller(WINDOW, starts[sequence + 1] - first)
            _forward(network, inputs, first, count)
            for step in loop(0, count):
                network.give_outputs(network.row(step + 1), outputs, first + step)
            _copy_outputs(network, network.row(count).y, network.row(0).y)


def learn(
    choices: Choices,
    tables: Tables[Array],
    calls: Calls[Array],
    packed: Packed[Array],
    settings: Settings[Array],
    job: Job[Array],
    sums: Sums[Array],
    scratch: Scratch[Array],
    starts: Array,
    piece: Int,
    last_only: Int,
    carried_size: Int,
    updates: Int,
    results: Array,
) -> None:
    """A batch's sequences are cut into pieces of `piece` steps, with an update for each. If only
    their last steps have targets, only their last pieces are learnt from.

    `results` gets how many epochs there were, and how many updates the rule has now made.
    """
    network = Network(choices.style, tables, calls, packed.weights, scratch.rows)
    counts: Counts[Int] = job.counts.record(Counts)
    corrector = Corrector(choices, network, packed, settings, sums, size=counts.packed)

    def run_up_to(begin: Int, stop: Int, position: Int) -> None:
        """Forward from `position`. The rows are left with the steps from `begin` to `stop`."""
        at = Variable(position)
        with as_long_as(lambda: at.value < stop):
            end = choose(at.value < begin, smaller(at.value + piece, begin), stop)
            count = end - at.value
            for step in loop(0, count):
                network.take_targets(network.row(step + 1), job.targets, at.value + step)
            _forward(network, job.inputs, at.value, count)
            with when(end < stop):
                _copy_outputs(network, network.row(count).y, network.row(0).y)
            at.value = end

    def go_back(count: Int, epoch: Int, sequences_so_far: Int) -> None:
        """Find the deltas of so many steps, from the last, and add up their corrections."""
        error = Variable(constant(0.0, choices.lanes))
        for step in loop(0, count):
            error.value += by_batch.backward(choices, network, count - step, count - step + 1)
        job.errors.add(epoch, error.value.total())
        for first in loop(1, count + 1, WINDOW):
            stop = smaller(first + WINDOW, count + 1)
            rows = Rows(first, stop, resumes=(sequences_so_far > 0) | (first > 1))
            for n in loop(0, network.sizes.panels):
                corrector.add_up(n, rows)

    def learn_a_piece(sequence: Int, place: Int, active: Variable[Int]) -> None:
        """The next piece, if any is left, of the sequence at this place in the batch."""
        first, end = starts[sequence], starts[sequence + 1]
        skips = (last_only != 0) & (end - first > piece)
        begin = choose(skips, end - piece, first + done.value)
        stop = smaller(begin + piece, end)
        carried = scratch.carried + place * carried_size
        with when(begin < end):
            for is_first in either(done.value == 0):
                if is_first:
                    _clear_outputs(network, network.row(0).y)
                else:
                    _copy_outputs(network, carried, network.row(0).y)
            run_up_to(begin, stop, position=first + done.value)
            with when(stop < end):
                _copy_outputs(network, network.row(stop - begin).y, carried)
                unfinished.value += 1
            go_back(stop - begin, epoch.value, sequences_so_far=active.value)
            active.value += 1

    epoch = Variable(whole(0))
    last = Variable(counts.epochs)
    steps = Variable(counts.steps)
    done = Variable(whole(0))  # steps of each sequence in the batch
    unfinished = Variable(whole(0))  # sequences that have another piece
    with as_long_as(lambda: epoch.value < last.value):
        order = order_of(job, counts, epoch.value)
        for start in loop(0, counts.rows, counts.batch):
            done.value = whole(0)
            unfinished.value = whole(1)
            with as_long_as(lambda: unfinished.value > 0):
                active = Variable(whole(0))  # sequences that have a part in this update
                unfinished.value = whole(0)
                for n in loop(start, smaller(start + counts.batch, counts.rows)):
                    learn_a_piece(order[n], place=n - start, active=active)
                scale = corrector.finish(scale_of(counts, patterns=active.value))
                with when(updates != 0):
                    steps.value += 1
                    rule = corrector.rule_for(steps.value)
                    for n in loop(0, network.sizes.panels):
                        corrector.update(n, rule, scale)
                done.value += piece
        with when(meets_goal(job, epoch.value)):
            last.value = epoch.value + 1
        epoch.value += 1
    results[0] = last.value
    results[1] = steps.value
