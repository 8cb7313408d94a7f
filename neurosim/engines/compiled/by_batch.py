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
    either,
    loop,
    smaller,
    when,
    whole,
)
from neurosim.engines.compiled.formulas import Partial
from neurosim.engines.compiled.job import Counts, Job, meets_goal, order_of
from neurosim.engines.compiled.layout import UNROLLED, A, Tables
from neurosim.engines.compiled.panels import Calls, Formed, Learner, Network, Packed
from neurosim.engines.compiled.rules import Choices, Settings
from neurosim.engines.compiled.team import STOP, Team
from neurosim.engines.compiled.vectors import Array, Vector, as_float, constant

GROUP = 16  # rows


class Scratch(NamedTuple, Generic[A]):
    rows: A
    sums: A  # the batch's corrections so far, packed
    errors: A  # by group of a chunk


def _at_once(panel: Formed) -> int:
    """How many rows, or senders, a tile takes. Wide vectors come with twice as many registers."""
    if panel.is_sparse:
        return 1
    return min(UNROLLED, 2 * panel.lanes // len(panel.offsets))


def _net_inputs(panel: Formed, first: Int, count: int) -> None:
    rows = [panel.network.row(first + n) for n in range(count)]
    biases = [panel.load(panel.bias(offset)) for offset in panel.offsets]
    sums = [[Variable(bias) for bias in biases] for _ in rows]
    for sender in loop(0, panel.panel.fan_in):
        weights = [panel.load(panel.weight(sender, offset)) for offset in panel.offsets]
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
            at_once = _at_once(formed)
            left_over = stop - (stop - first) % at_once
            for row in loop(first, left_over, at_once):
                _net_inputs(formed, row, at_once)
            if at_once > 1:
                for row in loop(left_over, stop):
                    _net_inputs(formed, row, 1)
        for row in loop(first, stop):
            network.fire(
                panel, network.row(row), network.row(row).net.load(panel.at, network.lanes)
            )


def _backward(choices: Choices, network: Network, first: Int, stop: Int) -> Vector:
    """Find every delta of these rows. Returns their error."""
    error = Variable(constant(0.0, network.lanes))
    for n in loop(0, network.sizes.panels):
        panel = network.panel(network.sizes.panels - 1 - n)
        for r in loop(first, stop):
            for squares in network.squared_misses(panel, network.row(r)):
                error.value += squares
        if choices.backpropagates:
            for formed in network.forms(panel):
                for r in loop(first, stop):
                    row = network.row(r)
                    for offset, delta in zip(formed.offsets, formed.deltas(row), strict=True):
                        row.delta.store(panel.at + offset, delta)
                for tile in formed.tiles():
                    for r in loop(first, stop):
                        row = network.row(r)
                        formed.send_back(row, tile, formed.of_neurons(row.delta))
    return error.value.total()


class Chunk(NamedTuple):
    rows: Int  # how many it has
    resumes: Condition  # an earlier chunk has begun the batch


def _correct(
    panel: Formed, correction: Partial, chunk: Chunk, sums: Array, first: Int | None
) -> None:
    """Add up the corrections over a chunk's rows, for a tile of senders or, with None, for the
    biases. Unless the chunk resumes a batch, the sums start from 0."""
    lanes, weights = panel.lanes, panel.network.weights
    if first is None:
        senders: list[Int | None] = [None]
        places = [[panel.bias(offset) for offset in panel.offsets]]
    else:
        senders = [first + n for n in range(_at_once(panel))]
        places = [[panel.weight(first + n, v) for v in panel.offsets] for n in range(len(senders))]
    correction = correction.given(is_bias=constant(first is None)).spread(lanes)
    totals = [[Variable(constant(0.0, lanes)) for _ in each] for each in places]
    for r in loop(0, chunk.rows):
        row = panel.network.row(r)
        receivers = panel.receivers(correction, row, panel.of_neurons(row.delta))
        for sender, its_places, its_totals in zip(senders, places, totals, strict=True):
            x = constant(1) if sender is None else panel.signal(row.y, sender)
            for receiver, place, total in zip(receivers, its_places, its_totals, strict=True):
                (g,) = receiver.given(x=x, w=weights.load(place, lanes)).results(lanes)
                total.value += g
    for resumes in either(chunk.resumes):
        for its_places, its_totals in zip(places, totals, strict=True):
            for place, total in zip(its_places, its_totals, strict=True):
                sums.store(place, total.value + sums.load(place, lanes) if resumes else total.value)


def learn(
    choices: Choices,
    tables: Tables[Array],
    calls: Calls[Array],
    packed: Packed[Array],
    settings: Settings[Array],
    job: Job[Array],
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
    lanes, team = choices.lanes, Team(counters, me, threads)
    network = Network(lanes, tables, calls, packed.weights, scratch.rows)
    counts: Counts[Int] = job.counts.record(Counts)
    learner = Learner(lanes, packed, counts.packed, choices.memories)
    correction = Partial.start(choices.correction, settings.correction).given()
    formula = Partial.start(choices.change, settings.change).given()

    def propagate(order: Array, group: Int, rows: Int) -> None:
        first, stop = group * GROUP, smaller((group + 1) * GROUP, rows)
        for r in loop(first, stop):
            network.take_inputs(network.row(r), job.inputs, order[r])
            network.take_targets(network.row(r), job.targets, order[r])
        forward(network, first, stop)
        scratch.errors.store(group, _backward(choices, network, first, stop))

    def update(rule: Partial, scale: Vector, n: Int) -> None:
        panel = network.panel(n)
        first_weight = panel.weights + panel.width
        end = first_weight + panel.fan_in * panel.width
        for is_bias, start, stop in ((1, panel.weights, first_weight), (0, first_weight, end)):
            for_these = rule.given(is_bias=constant(is_bias)).spread(lanes)
            for masked in either(packed.masked[n] != 0) if choices.keeps_zeros else [True]:
                for place in loop(start, stop, lanes):
                    g = scratch.sums.load(place, lanes) * scale
                    learner.learn(for_these, place, masked, g=g)

    epoch, last, steps = Variable(whole(0)), Variable(counts.epochs), Variable(counts.steps)
    with as_long_as(lambda: epoch.value < last.value):
        order = order_of(job, counts, epoch.value)
        for start in loop(0, counts.rows, counts.batch):
            stop = smaller(start + counts.batch, counts.rows)
            steps.value += 1
            rule = formula.given(n=as_float(steps.value))
            scale = 1.0 / as_float(choose(counts.mean != 0, stop - start, whole(1)))
            for first in loop(start, stop, chunk_rows):
                chunk = Chunk(rows=smaller(chunk_rows, stop - first), resumes=first > start)
                ends_batch = first + chunk.rows == stop
                groups = (chunk.rows + (GROUP - 1)) // GROUP
                for group in team.stage(groups):
                    propagate(order + first, group, chunk.rows)

                for share in team.stage(shares):
                    for n in loop(cuts[share], cuts[share + 1]):
                        panel = network.panel(n)
                        for formed in network.forms(panel):
                            _correct(formed, correction, chunk, scratch.sums, None)
                            for sender in loop(0, panel.fan_in, _at_once(formed)):
                                _correct(formed, correction, chunk, scratch.sums, sender)
                        with when(ends_batch & (updates != 0)):
                            update(rule, scale, n)
                    with when(share == 0):
                        for group in loop(0, groups):
                            job.errors.add(epoch.value, scratch.errors.load(group))
                        ends_epoch = ends_batch & (stop == counts.rows)
                        with when(ends_epoch), when(meets_goal(job, epoch.value)):
                            counters[STOP] = epoch.value + 1
        with when(team.peek(STOP) > 0):
            last.value = team.peek(STOP)
        epoch.value += 1
