"""The compiled loops: learning pattern by pattern, learning in batches, and predicting."""

from typing import Any, NamedTuple

import numba

from neurosim.engines.compiled import blocks as steps
from neurosim.engines.compiled.blocks import ADAM, PLAIN, Packed, Rows, inlined
from neurosim.engines.compiled.tiles import Tiles
from neurosim.engines.compiled.vectors import (
    add_up,
    count_up,
    gather,
    is_zero,
    load,
    peek,
    spread,
    store,
    zeros,
)
from neurosim.model import updates
from neurosim.model.maths import Bools, Floats, Ints

GROUP = 8  # rows that go forward together
CLAIMED, FINISHED = 0, 16  # two counters of tasks, a cache line apart


class Job(NamedTuple):
    inputs: Floats  # flat
    targets: Floats
    order: Ints  # (1 or epochs, rows)
    errors: Floats  # by epoch: the result
    form: int
    backpropagate: bool
    constants: updates.Constants
    decay: float
    steps: int


@inlined
def pack(tiles: Tiles, packed: Packed, weights: Floats, locked: Bools, memory: Floats) -> None:
    for b, block in enumerate(tiles.blocks):
        masked = block.gaps
        for at in range(numba.uintp(block.start), numba.uintp(block.stop)):
            if tiles.slots[at] >= 0:
                slot = numba.uintp(tiles.slots[at])
                packed.weights[at] = weights[slot]
                if len(locked):
                    packed.free[at] = not locked[slot]
                    masked |= locked[slot]
                if len(memory):
                    packed.first[at], packed.second[at] = memory[0, slot], memory[-1, slot]
        packed.masked[b] = masked


@inlined
def unpack(tiles: Tiles, values: Floats, into: Floats) -> None:
    for at, slot in enumerate(tiles.slots):
        if slot >= 0:
            into[numba.uintp(slot)] = values[at]


@inlined
def by_pattern(rule: int, decays: bool, tiles: Tiles, packed: Packed, rows: Rows, job: Job) -> None:
    """Each pattern's changes are made during the next one's forward pass, so that the weights
    are read once rather than twice. One more pass at the end makes the last pattern's."""
    row, before, k = 0, tiles.size, job.constants
    count, done, epoch, place = job.order.shape[1], 0, 0, 0
    error, pattern = zeros(1), 0
    while True:
        last = epoch == len(job.errors)
        if not last:
            pattern = job.order[numba.uintp(epoch * (len(job.order) > 1)), numba.uintp(place)]
            steps.take_inputs(tiles, rows, row, job.inputs, pattern)
        if rule == ADAM and done:
            k = updates.adam_constants(job.constants, float(job.steps + done))
        for b in range(numba.uintp(len(tiles.blocks))):
            block, masked = tiles.blocks[b], packed.masked[b]
            delta = load(rows.deltas, before + block.at, 1)
            changing = done > 0 and (rule != PLAIN or decays or not is_zero(delta))
            net = load(packed.weights, block.start, 1)
            if changing:
                net = steps.learn_one(packed, block.start, delta, rule, k, False, 0.0, masked)
            if block.dense:
                sums, sender = zeros(4), block.first
                for at in range(block.start + 4, block.stop, 16):
                    w = load(packed.weights, at, 4)
                    if changing:
                        g = delta * spread(rows.signals, before + sender, 1, 4)
                        w = steps.learn_four(packed, at, g, rule, k, decays, job.decay, masked)
                    sums += w * spread(rows.signals, row + sender, 1, 4)
                    sender += 4
                net += add_up(sums)
            else:
                for at in range(block.start + 4, block.stop, 4):
                    w1 = load(packed.weights, at, 1)
                    if changing:
                        g1 = delta * gather(rows.signals, before, 0, tiles.senders, at, 1)
                        w1 = steps.learn_one(packed, at, g1, rule, k, decays, job.decay, masked)
                    net += w1 * gather(rows.signals, row, 0, tiles.senders, at, 1)
            steps.fire(tiles, block, rows, row, net, True)
        if last:
            return
        if tiles.softmax:
            steps.share_out(tiles, rows, row)
        coupling = steps.coupling_of(tiles, rows, row, job, pattern)
        for b in range(len(tiles.blocks) - 1, -1, -1):
            block = tiles.blocks[numba.uintp(b)]
            error += steps.send_back(
                tiles, block, packed.weights, rows, row, job, pattern, coupling
            )
        row, before, done, place = before, row, done + 1, place + 1
        if place == count:
            job.errors[epoch] = steps.add_lanes(error)
            error, epoch, place = zeros(1), epoch + 1, 0


@inlined
def forward(
    tiles: Tiles, weights: Floats, rows: Rows, row: int, count: int, learning: bool
) -> None:
    """Up to GROUP rows at once, so that each weight is loaded once for all of them."""
    for block in tiles.blocks:
        nets = zeros(GROUP) + load(weights, block.start, 1)
        if block.dense:
            sender = row + block.first
            for at in range(block.start + 4, block.stop, 4):
                nets += load(weights, at, 1) * spread(rows.signals, sender, tiles.size, GROUP)
                sender += 1
        else:
            for at in range(block.start + 4, block.stop, 4):
                signals = gather(rows.signals, row, tiles.size, tiles.senders, at, GROUP)
                nets += load(weights, at, 1) * signals
        store(rows.signals, row + block.at, tiles.size, nets)
        for n in range(count):
            here = row + n * tiles.size
            steps.fire(tiles, block, rows, here, load(rows.signals, here + block.at, 1), learning)
    for n in range(count if tiles.softmax else 0):
        steps.share_out(tiles, rows, row + n * tiles.size)


@inlined
def predict(
    tiles: Tiles, weights: Floats, rows: Rows, inputs: Floats, outputs: Floats, tasks: Ints
) -> None:
    """Threads claim groups of rows until none is left."""
    first = GROUP * count_up(tasks, CLAIMED)
    while first < len(outputs):
        count = min(GROUP, len(outputs) - first)
        for n in range(count):
            steps.take_inputs(tiles, rows, n * tiles.size, inputs, first + n)
        forward(tiles, weights, rows, 0, count, False)
        for n in range(count):
            for column, position in enumerate(tiles.outputs):
                outputs[first + n, column] = rows.signals[n * tiles.size + position]
        first = GROUP * count_up(tasks, CLAIMED)


class Batching(NamedTuple):
    batch: int
    mean: bool
    learning: bool  # if not, the corrections are only added up
    chunk: int  # the most rows held at once
    corrections: Floats  # packed
    scratch: Floats  # by row of a chunk: its coupling, and then its error
    shares: Ints  # the blocks at which each task of correcting starts
    tasks: Ints


@inlined
def propagate(
    tiles: Tiles, weights: Floats, rows: Rows, job: Job, patterns: Ints, first: int, scratch: Floats
) -> None:
    """Forward and backward, for one group of a chunk's rows."""
    group = range(first, min(first + GROUP, len(patterns)))
    for n in group:
        steps.take_inputs(tiles, rows, n * tiles.size, job.inputs, patterns[n])
    forward(tiles, weights, rows, first * tiles.size, len(group), True)
    for n in group:
        scratch[n] = steps.coupling_of(tiles, rows, n * tiles.size, job, patterns[n])
    error = zeros(1)
    for block in tiles.blocks[::-1]:
        for n in group:
            error += steps.send_back(
                tiles, block, weights, rows, n * tiles.size, job, patterns[n], scratch[n]
            )
    scratch[first] = steps.add_lanes(error)


@inlined
def correct(
    rule: int,
    decays: bool,
    tiles: Tiles,
    packed: Packed,
    rows: Rows,
    b: int,
    count: int,
    so_far: Floats,
    resuming: bool,
    scale: float,
    k: Any,
    decay: float,
) -> None:
    """Add up a block's delta * x over `count` rows. With a `scale`, the batch is whole: learn."""
    block, masked, size = tiles.blocks[b], packed.masked[b], tiles.size
    for at in range(block.start, block.start + 4 if block.dense else block.stop, 4):
        g = load(so_far, at, 1) if resuming else zeros(1)
        for row in range(0, count * size, size):
            delta = load(rows.deltas, row + block.at, 1)
            g += (
                delta * gather(rows.signals, row, 0, tiles.senders, at, 1)
                if at > block.start
                else delta
            )
        if scale:
            steps.learn_one(
                packed, at, g * scale, rule, k, decays and at > block.start, decay, masked
            )
        else:
            store(so_far, at, 4, g)
    sender = block.first
    for at in range(block.start + 4, block.stop if block.dense else 0, 16):
        even, odd, row = load(so_far, at, 4) if resuming else zeros(4), zeros(4), 0
        for _ in range(count >> 1):  # two sums, so that neither waits for its last addition
            even += load(rows.deltas, row + block.at, 1) * spread(rows.signals, row + sender, 1, 4)
            row += size
            odd += load(rows.deltas, row + block.at, 1) * spread(rows.signals, row + sender, 1, 4)
            row += size
        if count & 1:
            even += load(rows.deltas, row + block.at, 1) * spread(rows.signals, row + sender, 1, 4)
        if scale:
            steps.learn_four(packed, at, (even + odd) * scale, rule, k, decays, decay, masked)
        else:
            store(so_far, at, 4, even + odd)
        sender += 4


@inlined
def by_batch(
    rule: int, decays: bool, tiles: Tiles, packed: Packed, rows: Rows, job: Job, how: Batching
) -> None:
    """Every thread runs this. A chunk of rows is first propagated, a group to a task, and then
    corrected, a share of the blocks to a task. A thread claims the next task, and waits until
    all earlier stages are finished. So any number of threads gives the same bits."""
    task, stage, done = count_up(how.tasks, CLAIMED), 0, job.steps
    for epoch in range(len(job.errors)):
        order = job.order[epoch * (len(job.order) > 1)]
        for start in range(0, len(order), how.batch):
            stop, done = min(start + how.batch, len(order)), done + 1
            k = (
                updates.adam_constants(job.constants, float(done))
                if rule == ADAM
                else job.constants
            )
            for first in range(start, stop, how.chunk):
                patterns = order[first : min(first + how.chunk, stop)]
                groups = (len(patterns) + GROUP - 1) // GROUP
                scale = 1 / (stop - start) if how.mean else 1.0
                scale = scale if how.learning and first + how.chunk >= stop else 0.0
                while task < stage + groups + len(how.shares) - 1:
                    n = task - stage
                    while peek(how.tasks, FINISHED) < stage + groups * (n >= groups):
                        pass
                    if n < groups:
                        propagate(
                            tiles, packed.weights, rows, job, patterns, n * GROUP, how.scratch
                        )
                    else:
                        for b in range(how.shares[n - groups], how.shares[n - groups + 1]):
                            correct(
                                rule,
                                decays,
                                tiles,
                                packed,
                                rows,
                                b,
                                len(patterns),
                                how.corrections,
                                first > start,
                                scale,
                                k,
                                job.decay,
                            )
                        for group in range(groups if n == groups else 0):
                            job.errors[epoch] += how.scratch[group * GROUP]
                    count_up(how.tasks, FINISHED)
                    task = count_up(how.tasks, CLAIMED)
                stage += groups + len(how.shares) - 1
