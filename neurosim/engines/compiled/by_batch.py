"""Learning in batches, a chunk of rows at a time.

A chunk is first propagated, with a group of rows to each share. Then it is corrected, with some
of the panels to each share. Both are matrix products, done in tiles that fit the registers.
"""

from typing import Generic, NamedTuple

from neurosim.engines.compiled.code import (
    Condition,
    Int,
    Variable,
    as_long_as,
    choose,
    loop,
    smaller,
    when,
    whole,
)
from neurosim.engines.compiled.corrections import Corrector, Rows, Sums
from neurosim.engines.compiled.job import Counts, Job, meets_goal, order_of, scale_of
from neurosim.engines.compiled.panels import Calls, Folded, Formed, Network, Packed
from neurosim.engines.compiled.rules import Choices, Settings
from neurosim.engines.compiled.tables import A, Tables
from neurosim.engines.compiled.team import STOP, Team
from neurosim.engines.compiled.vectors import Array, Vector, any_lane, constant

GROUP = 16  # rows


class Scratch(NamedTuple, Generic[A]):
    rows: A
    scale: A  # one number: what the finished sums are multiplied by
    errors: A  # by group of a chunk


def _net_inputs(panel: Formed, first: Int, count: int) -> None:
    """For a tile of so many rows, which share each weight that is loaded."""
    rows = [panel.network.row(first + n) for n in range(count)]
    biases = panel.biases()
    sums = [[Variable(bias) for bias in biases] for _ in rows]
    for sender in loop(0, panel.panel.fan_in):
        weights = panel.weights(sender)
        for row, nets in zip(rows, sums, strict=True):
            x = panel.signal(row.y, sender)
            for net, w in zip(nets, weights, strict=True):
                net.value += w * x
    for row, nets in zip(rows, sums, strict=True):
        for net, offset in zip(nets, panel.offsets, strict=True):
            row.net.store(panel.panel.at + offset, net.value)


def forward(network: Network, first: Int, stop: Int) -> None:
    """Panel by panel, so that a panel's weights stay in a near cache for all these rows."""
    for n in loop(0, network.sizes.panels):
        panel = network.panel(n)
        for formed in network.forms(panel):
            if isinstance(formed, Folded):
                for r in loop(first, stop):
                    formed.net_inputs(network.row(r))
                continue
            at_once = formed.tile_size
            left_over = stop - (stop - first) % at_once
            for r in loop(first, left_over, at_once):
                _net_inputs(formed, r, count=at_once)
            if at_once > 1:
                for r in loop(left_over, stop):
                    _net_inputs(formed, r, count=1)
        for r in loop(first, stop):
            row = network.row(r)
            first_nets = network.row(r).net.load(panel.at, network.lanes)
            network.fire(panel, row, first_nets)


def backward(choices: Choices, network: Network, first: Int, stop: Int) -> Vector:
    """Find every delta of these rows. Returns their error, to be added up over the lanes."""
    error = Variable(constant(0.0, network.lanes))
    for n in loop(0, network.sizes.panels):
        panel = network.panel(network.sizes.panels - 1 - n)
        for r in loop(first, stop):
            for squares in network.squared_misses(panel, network.row(r)):
                error.value += squares
        if choices.backpropagates:
            for formed in network.forms(panel):
                for r in loop(first, stop):
                    formed.keep_deltas(network.row(r))
                for tile in formed.tiles():
                    for r in loop(first, stop):
                        row = network.row(r)
                        formed.send_back(row, tile, formed.of_neurons(row.delta))
    return error.value


def learn(
    choices: Choices,
    tables: Tables[Array],
    calls: Calls[Array],
    packed: Packed[Array],
    settings: Settings[Array],
    job: Job[Array],
    sums: Sums[Array],
    scratch: Scratch[Array],
    chunk_rows: Int,
    cuts: Array,
    shares: Int,
    updates: Int,
    counters: Array,
    me: Int,
    threads: Int,
) -> None:
    """`cuts` has the panels at which each of the `shares` of the correcting starts and stops.
    Without `updates`, the corrections are only added up."""
    team = Team(counters, me, threads)
    network = Network(choices.style, tables, calls, packed.weights, scratch.rows)
    counts: Counts[Int] = job.counts.record(Counts)
    corrector = Corrector(choices, network, packed, settings, sums, size=counts.packed)

    # A panel is updated as soon as it is corrected, in round 0. If that needs the sums of the
    # others, for ties or for clipping, it waits for round 1.
    needs_all = (network.sizes.tied > 0) | any_lane(sums.clip.load(0) > 0.0)
    updating_round = choose(needs_all, whole(1), whole(0))

    def propagate(order: Array, group: Int, rows: Int) -> None:
        first = group * GROUP
        stop = smaller((group + 1) * GROUP, rows)
        for r in loop(first, stop):
            network.take_inputs(network.row(r), job.inputs, order[r])
            network.take_targets(network.row(r), job.targets, order[r])
        forward(network, first, stop)
        scratch.errors.store(group, backward(choices, network, first, stop).total())

    def add_errors(groups: Int, ends_epoch: Condition) -> None:
        for group in loop(0, groups):
            job.errors.add(epoch.value, scratch.errors.load(group))
        with when(ends_epoch), when(meets_goal(job, epoch.value)):
            counters[STOP] = epoch.value + 1

    epoch = Variable(whole(0))
    last = Variable(counts.epochs)
    steps = Variable(counts.steps)
    with as_long_as(lambda: epoch.value < last.value):
        order = order_of(job, counts, epoch.value)
        for start in loop(0, counts.rows, counts.batch):
            stop = smaller(start + counts.batch, counts.rows)
            steps.value += 1
            rule = corrector.rule_for(steps.value)
            scale = scale_of(counts, patterns=stop - start)
            for first in loop(start, stop, chunk_rows):
                count = smaller(chunk_rows, stop - first)
                rows = Rows(whole(0), count, resumes=first > start)
                ends_batch = first + count == stop
                groups = (count + (GROUP - 1)) // GROUP
                for group in team.stage(groups):
                    propagate(order + first, group, count)

                rounds = choose(ends_batch, updating_round + 1, whole(1))
                for round in loop(0, rounds):
                    with when(round == 1):
                        for _ in team.stage(whole(1)):
                            scratch.scale.store(0, corrector.finish(scale))
                    for share in team.stage(shares):
                        for n in loop(cuts[share], cuts[share + 1]):
                            with when(round == 0):
                                corrector.add_up(n, rows)
                            with when(ends_batch & (round == updating_round) & (updates != 0)):
                                finished = choose(needs_all, scratch.scale.load(0), scale)
                                corrector.update(n, rule, finished)
                        with when((share == 0) & (round == 0)):
                            add_errors(groups, ends_batch & (stop == counts.rows))
        with when(team.peek(STOP) > 0):
            last.value = team.peek(STOP)
        epoch.value += 1
