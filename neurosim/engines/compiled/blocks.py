"""The steps of backpropagation for one block of four neurons. The kernels inline them.

`row` is where a pattern's positions start in the signals, slopes and deltas.
"""

from functools import partial
from typing import Any, NamedTuple

import numba

from neurosim.engines.compiled.tiles import KINDS, Tiles
from neurosim.engines.compiled.vectors import (
    floats,
    formula,
    gather,
    load,
    scatter_add,
    store,
    totals,
    zeros,
)
from neurosim.model import activations, losses, updates
from neurosim.model.maths import Floats, where


class Packed(NamedTuple):
    """A working copy of the storage in the tiles' layout, which lives for one call."""

    weights: Floats
    free: Floats  # 1 where a weight may change
    first: Floats  # the optimiser's memory
    second: Floats
    masked: Any  # by block: whether `free` is needed


class Rows(NamedTuple):
    signals: Floats
    slopes: Floats
    deltas: Floats


def inlined(function: Any) -> Any:
    # Without reference counts (`_nrt`), passing arrays to a step costs nothing.
    return numba.njit(forceinline=True, _nrt=False, error_model="numpy", no_cpython_wrapper=True)(
        function
    )


def _activation(name: str, net: Any, dead_zone: Any) -> tuple[Any, Any]:
    if name == "ternary_step":
        return activations.ternary(net, dead_zone), 0.0
    activation = activations.BUILT_IN[name]
    y = activation.function(net)
    return y, activation.slopes(net, y)


FORMULAS = list(updates.FORMULAS)
PLAIN, ADAM = FORMULAS.index("plain"), FORMULAS.index("adam")
activate = formula(*(partial(_activation, name) for name in KINDS), results=2)
output_delta = formula(*(partial(losses.output_delta, form) for form in losses.FORMS))
change_by = formula(*(each for each, _ in updates.FORMULAS.values()), results=3)
decayed = formula(lambda g, weight, decay: g, updates.decayed)
softmax_share = formula(activations.softmax_share)
only_live = formula(lambda live, value: where(live > 0.0, value, 0.0))
numba.extending.register_jitable(updates.adam_constants)
numba.extending.overload(updates.sqrt)(lambda x: lambda x: x**0.5)


@inlined
def take_inputs(tiles: Tiles, rows: Rows, row: int, inputs: Floats, pattern: int) -> None:
    start, whole = pattern * tiles.inputs, tiles.inputs & ~3
    for i in range(0, whole, 4):
        store(rows.signals, row + i, 4, load(inputs, start + i, 1))
    for i in range(tiles.inputs & 3):
        rows.signals[numba.uintp(row + whole + i)] = inputs[numba.uintp(start + whole + i)]


@inlined
def fire(tiles: Tiles, block: Any, rows: Rows, row: int, net: Any, learning: bool) -> None:
    """y = f(net). The slope is kept for the way back, and the arriving deltas start from 0."""
    y, slope = activate(block.kind, net, block.dead_zone)
    store(rows.signals, row + block.at, 4, only_live(0, load(tiles.live, block.at, 1), y))
    if learning:
        store(rows.slopes, row + block.at, 4, slope)
        store(rows.deltas, row + block.at, 4, zeros(1))


@inlined
def share_out(tiles: Tiles, rows: Rows, row: int) -> None:
    """Softmax, over outputs that so far hold their net inputs."""
    top, total = rows.signals[row + tiles.outputs[0]], zeros(1)
    for position in tiles.outputs:
        top = max(top, rows.signals[numba.uintp(row + position)])
    for block in tiles.blocks:
        if block.output:
            shares = softmax_share(0, load(rows.signals, row + block.at, 1), top)
            shares = only_live(0, load(tiles.live, block.at, 1), shares)
            store(rows.signals, row + block.at, 4, shares)
            total += shares
    for block in tiles.blocks:
        if block.output:
            y = load(rows.signals, row + block.at, 1) / add_lanes(total)
            store(rows.signals, row + block.at, 4, y)
            store(rows.slopes, row + block.at, 4, y)


@inlined
def add_lanes(vector: Any) -> Any:
    a, b, c, d = floats(vector)
    return (a + b) + (c + d)


@inlined
def target_of(tiles: Tiles, block: Any, targets: Floats, pattern: int) -> Any:
    t = gather(targets, pattern * len(tiles.outputs), 0, tiles.columns, block.at, 1)
    return only_live(0, load(tiles.live, block.at, 1), t)


@inlined
def coupling_of(tiles: Tiles, rows: Rows, row: int, job: Any, pattern: int) -> Any:
    """The sum of (t - y) y under softmax and the squared loss."""
    if not (tiles.softmax and job.form == losses.SQUARED):
        return 0.0
    total = zeros(1)
    for block in tiles.blocks:
        if block.output:
            y = load(rows.signals, row + block.at, 1)
            total += (target_of(tiles, block, job.targets, pattern) - y) * y
    return add_lanes(total)


@inlined
def send_back(
    tiles: Tiles,
    block: Any,
    weights: Floats,
    rows: Rows,
    row: int,
    job: Any,
    pattern: int,
    coupling: float,
) -> Any:
    """Finish the block's deltas, and send them to its senders. Returns its (t - y)^2."""
    at = row + block.at
    slope, error = load(rows.slopes, at, 1), zeros(1)
    delta = load(rows.deltas, at, 1) * slope
    if block.output:
        t, y = target_of(tiles, block, job.targets, pattern), load(rows.signals, at, 1)
        delta += output_delta(job.form, t, y, slope, coupling)
        error = (t - y) * (t - y)
    store(rows.deltas, at, 4, delta)
    if block.deep and job.backpropagate:
        if block.dense:
            skipped = max(0, ((tiles.inputs + 3) & ~3) - block.first)  # inputs need no delta
            to = row + block.first + skipped
            for k in range(block.start + 4 + 4 * skipped, block.stop, 16):
                store(
                    rows.deltas,
                    to,
                    4,
                    load(rows.deltas, to, 1) + totals(load(weights, k, 4) * delta),
                )
                to += 4
        else:
            for k in range(block.start + 4, block.stop, 4):
                scatter_add(rows.deltas, row, tiles.senders, k, load(weights, k, 1) * delta)
    return error


def _learner(count: int) -> Any:
    @inlined
    def learn(
        packed: Packed, at: int, g: Any, rule: int, k: Any, decays: bool, decay: float, masked: bool
    ) -> Any:
        """Change `count` vectors of weights by the rule, and return them."""
        weights = load(packed.weights, at, count)
        g = decayed(decays, g, weights, decay)
        change, first, second = change_by(
            rule, g, load(packed.first, at, count), load(packed.second, at, count), k
        )
        if masked:
            free = load(packed.free, at, count)
            change, first, second = (
                only_live(0, free, change),
                only_live(0, free, first),
                only_live(0, free, second),
            )
        if REMEMBERS[rule] > 0:
            store(packed.first, at, 4, first)
        if REMEMBERS[rule] > 1:
            store(packed.second, at, 4, second)
        store(packed.weights, at, 4, weights + change)
        return weights + change

    return learn


REMEMBERS = tuple(len(names) for _, names in updates.FORMULAS.values())
learn_one, learn_four = _learner(1), _learner(4)
