"""Learning pattern by pattern.

Each pattern's changes are made during the next one's forward pass, so that the weights are
read once rather than twice. One more pass at the end makes the last pattern's changes.
"""

from typing import Any

import numba

from neurosim.engines.compiled import blocks, team
from neurosim.engines.compiled.blocks import ADAM, PLAIN, Job, Rows, Update
from neurosim.engines.compiled.packing import Packed
from neurosim.engines.compiled.tiles import Tiles
from neurosim.engines.compiled.vectors import apart, gather, inlined, is_zero, load, totals, zeros
from neurosim.model import updates
from neurosim.model.maths import Floats, Ints


@inlined
def _dense(
    block: Any, packed: Packed, signals: Floats, row: int, before: int,
    delta: Any, update: Update, changing: bool, masked: bool,
) -> Any:  # fmt: skip
    sums, each, at, sender = zeros(4), apart(delta), block.start + 4, block.first
    stop = block.stop
    while at < stop:
        w = load(packed.weights, at, 4)
        if changing:
            g = each * load(signals, before + sender, 1)
            w = blocks.learn_four(packed, at, g, update, update.decays, masked)
        sums += w * load(signals, row + sender, 1)
        at, sender = at + 16, sender + 4
    return totals(sums)


@inlined
def _sparse(
    block: Any, packed: Packed, signals: Floats, row: int, before: int,
    delta: Any, update: Update, changing: bool, masked: bool, senders: Any,
) -> Any:  # fmt: skip
    total, at, stop = zeros(1), block.start + 4, block.stop
    while at < stop:
        w = load(packed.weights, at, 1)
        if changing:
            g = delta * gather(signals, before, 0, senders, at, 1)
            w = blocks.learn_one(packed, at, g, update, update.decays, masked)
        total += w * gather(signals, row, 0, senders, at, 1)
        at += 4
    return total


@inlined
def _sweep(
    tiles: Tiles,
    packed: Packed,
    rows: Rows,
    b: int,
    row: int,
    before: int,
    update: Update,
    pending: bool,
) -> None:
    """Make a block's changes from the pattern `before`, and fire it for the pattern in `row`."""
    block, masked = tiles.blocks[numba.uintp(b)], packed.masked[numba.uintp(b)]
    delta = load(rows.deltas, before + block.at, 1)
    changing = pending and (update.formula != PLAIN or update.decays or not is_zero(delta))
    if update.formula == PLAIN:  # the rate can multiply four deltas, rather than every weight
        rate = update.constants[0]
        delta *= rate
        update = Update(
            update.formula, update.decays, (1.0, 0.0, 0.0, 0.0, 0.0), update.decay * rate
        )
    bias = load(packed.weights, block.start, 1)
    if changing:
        bias = blocks.learn_one(packed, block.start, delta, update, False, masked)
    given = block, packed, rows.signals, row, before, delta, update
    if not block.dense:
        weighted = _sparse(*given, changing, masked, tiles.senders)
    elif not changing:  # with constant flags, each of these is a loop that tests nothing
        weighted = _dense(*given, False, False)
    elif masked:
        weighted = _dense(*given, True, True)
    else:
        weighted = _dense(*given, True, False)
    blocks.arrive(tiles, block, rows, row, bias + weighted)


@inlined
def _backward(tiles: Tiles, weights: Floats, rows: Rows, row: int, job: Job, pattern: int) -> Any:
    if tiles.softmax:
        blocks.share_out(tiles, rows, row)
    coupling, error = blocks.coupling_of(tiles, rows, row, job, pattern), zeros(1)
    for b in range(len(tiles.blocks) - 1, -1, -1):
        block = tiles.blocks[numba.uintp(b)]
        error += blocks.send_back(tiles, block, weights, rows, row, job, pattern, coupling)
    return blocks.add_lanes(error)


@inlined
def learn(
    formula: int, decays: bool, shared: bool,
    tiles: Tiles, packed: Packed, rows: Rows, job: Job, stages: Ints, counters: Ints, me: int,
) -> None:  # fmt: skip
    """A row of `stages` holds the blocks at which its shares start and stop. The last stage has
    one share, which also goes backward and takes the next inputs. Unless `shared`, that is all."""
    count, shares = job.order.shape[1], stages.shape[1] - 1
    total, k = count * len(job.errors), job.constants
    row, before, epoch, place, pattern, goal = tiles.size, 0, 0, 0, 0, 0
    for done in range(-1, total + 1):  # at -1 there is only the first pattern to take
        if formula == ADAM and done > 0:
            k = updates.adam_constants(job.constants, float(job.steps + done))
        update, present, its_epoch = Update(formula, decays, k, job.decay), pattern, epoch
        if done >= 0:
            epoch, place = (epoch + 1, 0) if place + 1 == count else (epoch, place + 1)
        if done + 1 < total:
            pattern = job.order[numba.uintp(epoch * (len(job.order) > 1)), numba.uintp(place)]
        for stage in range(len(stages) if shared else 1):
            last = not shared or stage == len(stages) - 1
            goal += 1 if last else shares
            for turn in range(1 if last else shares):
                share = 0 if last else (me + turn) % shares
                if shared and not team.claim(counters, share, goal):
                    continue
                for b in range(stages[stage, share], stages[stage, share + 1] if done >= 0 else 0):
                    _sweep(tiles, packed, rows, b, row, before, update, done > 0)
                if last and done + 1 < total:
                    blocks.take_inputs(tiles, rows, before, job.inputs, pattern)
                if last and 0 <= done < total:
                    error = _backward(tiles, packed.weights, rows, row, job, present)
                    job.errors[numba.uintp(its_epoch)] += error
                if shared:
                    team.finish(counters)
            if shared:
                team.wait(counters, goal)
        row, before = before, row
