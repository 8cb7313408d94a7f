"""Learning in batches, a chunk of rows at a time.

A chunk is first propagated, with a group of rows to each share. Then it is corrected, with some
of the blocks to each share.
"""

from typing import Any, NamedTuple

from neurosim.engines.compiled import blocks, team
from neurosim.engines.compiled.blocks import ADAM, Job, Rows, Update
from neurosim.engines.compiled.packing import Packed
from neurosim.engines.compiled.tiles import Tiles
from neurosim.engines.compiled.vectors import (
    gather,
    inlined,
    load,
    prefetch,
    spread,
    store,
    totals,
    zeros,
)
from neurosim.model import updates
from neurosim.model.maths import Floats, Ints

GROUP = 8


class Batching(NamedTuple):
    batch: int
    mean: bool
    learning: bool  # if not, the corrections are only added up
    chunk: int
    corrections: Floats  # packed
    scratch: Floats  # by row of a chunk: its coupling, and then its group's error
    shares: Ints  # the blocks at which each share of the correcting starts and stops


@inlined
def _forward(tiles: Tiles, weights: Floats, rows: Rows, row: int, count: int) -> None:
    """Block by block, so that a block's weights stay in the nearest cache for all the rows."""
    signals, size = rows.signals, tiles.size
    for block in tiles.blocks:
        bias = load(weights, block.start, 1)
        if block.dense:
            for here in range(row, row + count * size, 2 * size):
                one, other, sender = zeros(4), zeros(4), here + block.first
                for at in range(block.start + 4, block.stop, 16):
                    one += load(weights, at, 4) * load(signals, sender, 1)
                    other += load(weights, at, 4) * load(signals, sender + size, 1)
                    sender += 4
                store(signals, here + block.at, 4, bias + totals(one))
                store(signals, here + block.at + size, 4, bias + totals(other))
        else:
            nets = zeros(GROUP) + bias
            for at in range(block.start + 4, block.stop, 4):
                nets += load(weights, at, 1) * gather(signals, row, size, tiles.senders, at, GROUP)
            store(signals, row + block.at, size, nets)
        for here in range(row, row + count * size, size):
            blocks.arrive(tiles, block, rows, here, load(signals, here + block.at, 1))
    for n in range(count if tiles.softmax else 0):
        blocks.share_out(tiles, rows, row + n * size)


@inlined
def _propagate(
    tiles: Tiles, weights: Floats, rows: Rows, job: Job, patterns: Ints, first: int, scratch: Floats
) -> None:
    """Forward and backward, for one group of a chunk's rows."""
    group, size = range(first, min(first + GROUP, len(patterns))), tiles.size
    for n in group:
        blocks.take_inputs(tiles, rows, n * size, job.inputs, patterns[n])
    _forward(tiles, weights, rows, first * size, len(group))
    for n in group:
        scratch[n] = blocks.coupling_of(tiles, rows, n * size, job, patterns[n])
    error = zeros(1)
    for block in tiles.blocks[::-1]:
        for n in group:
            error += blocks.send_back(
                tiles, block, weights, rows, n * size, job, patterns[n], scratch[n]
            )
    scratch[first] = blocks.add_lanes(error)


@inlined
def _correct(
    tiles: Tiles, packed: Packed, rows: Rows, b: int, count: int,
    so_far: Floats, resuming: bool, scale: float, update: Update,
) -> None:  # fmt: skip
    """Add up a block's delta * x over `count` rows. With a `scale`, the batch is whole: learn."""
    block, masked, size = tiles.blocks[b], packed.masked[b], tiles.size
    for at in range(block.start, block.start + 4 if block.dense else block.stop, 4):
        g, bias = load(so_far, at, 1) if resuming else zeros(1), at == block.start
        for row in range(0, count * size, size):
            delta = load(rows.deltas, row + block.at, 1)
            g += delta if bias else delta * gather(rows.signals, row, 0, tiles.senders, at, 1)
        if scale:
            blocks.learn_one(packed, at, g * scale, update, update.decays and not bias, masked)
        else:
            store(so_far, at, 4, g)
    sender, position = block.first, block.at
    for at in range(block.start + 4, block.stop if block.dense else 0, 32):
        one, other, row = zeros(4), zeros(4), 0  # two tiles; the second may be past the end
        while row < count * size:
            each = spread(rows.deltas, row + position, 1, 4)
            one += each * load(rows.signals, row + sender, 1)
            other += each * load(rows.signals, row + sender + 4, 1)
            prefetch(rows.signals, row + sender + 16)
            row += size
        for tile in range(at, min(at + 32, block.stop), 16):
            total: Any = one if tile == at else other
            if resuming:
                total += load(so_far, tile, 4)
            if scale:
                blocks.learn_four(packed, tile, total * scale, update, update.decays, masked)
            else:
                store(so_far, tile, 4, total)
        sender += 8


@inlined
def learn(
    formula: int, decays: bool,
    tiles: Tiles, packed: Packed, rows: Rows, job: Job, how: Batching, counters: Ints, me: int,
) -> None:  # fmt: skip
    goal, done, shares = 0, job.steps, len(how.shares) - 1
    for epoch in range(len(job.errors)):
        order = job.order[epoch * (len(job.order) > 1)]
        for start in range(0, len(order), how.batch):
            stop, done, k = min(start + how.batch, len(order)), done + 1, job.constants
            k = updates.adam_constants(k, float(done)) if formula == ADAM else k
            update = Update(formula, decays, k, job.decay)
            for first in range(start, stop, how.chunk):
                patterns = order[first : min(first + how.chunk, stop)]
                groups = (len(patterns) + GROUP - 1) // GROUP
                goal += groups
                for group in range(groups):
                    if team.claim(counters, group, goal):
                        _propagate(
                            tiles, packed.weights, rows, job, patterns, group * GROUP, how.scratch
                        )
                        team.finish(counters)
                team.wait(counters, goal)

                scale = 1 / (stop - start) if how.mean else 1.0
                scale = scale if how.learning and first + how.chunk >= stop else 0.0
                goal += shares
                for share in range(shares):
                    if team.claim(counters, share, goal):
                        for b in range(how.shares[share], how.shares[share + 1]):
                            so_far, resuming = how.corrections, first > start
                            _correct(
                                tiles,
                                packed,
                                rows,
                                b,
                                len(patterns),
                                so_far,
                                resuming,
                                scale,
                                update,
                            )
                        for group in range(0 if share else groups):
                            job.errors[epoch] += how.scratch[group * GROUP]
                        team.finish(counters)
                team.wait(counters, goal)
