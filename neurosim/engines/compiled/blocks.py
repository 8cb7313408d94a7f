"""The steps of backpropagation for one block of four neurons. The kernels inline them.

`row` is where a pattern's positions start in the signals, slopes and deltas.
"""

from functools import partial
from typing import Any, NamedTuple

import numba

from neurosim.engines.compiled.packing import Packed
from neurosim.engines.compiled.tiles import KINDS, Tiles
from neurosim.engines.compiled.vectors import (
    add_up,
    apart,
    floats,
    formula,
    gather,
    inlined,
    load,
    scatter_add,
    store,
    zeros,
)
from neurosim.model import activations, losses, updates
from neurosim.model.maths import Floats, Ints, sqrt, where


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


class Update(NamedTuple):
    formula: int  # these two are constants in each kernel, so testing them costs nothing
    decays: bool
    constants: updates.Constants
    decay: float


class Rows(NamedTuple):
    signals: Floats
    slopes: Floats
    deltas: Floats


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
numba.extending.overload(sqrt)(lambda x: lambda x: x**0.5)


@inlined
def take_inputs(tiles: Tiles, rows: Rows, row: int, inputs: Floats, pattern: int) -> None:
    start, whole = pattern * tiles.inputs, tiles.inputs & ~3
    for i in range(0, whole, 4):
        store(rows.signals, row + i, 4, load(inputs, start + i, 1))
    if whole < tiles.inputs:
        store(rows.signals, row + whole, 4, _columns(tiles, inputs, start, whole))


@inlined
def _columns(tiles: Tiles, table: Floats, start: int, at: int) -> Any:
    """What a row of the inputs or targets holds for the four positions from `at`."""
    return only_live(0, load(tiles.live, at, 1), gather(table, start, 0, tiles.columns, at, 1))


@inlined
def fire(tiles: Tiles, block: Any, rows: Rows, row: int, net: Any) -> None:
    """y = f(net). The slope is kept for the way back, and the arriving deltas start from 0."""
    y, slope = activate(block.kind, net, block.dead_zone)
    at = row + block.at
    store(rows.signals, at, 4, only_live(0, load(tiles.live, block.at, 1), y))
    store(rows.slopes, at, 4, slope)
    store(rows.deltas, at, 4, zeros(1))


@inlined
def fire_four(tiles: Tiles, block: Any, rows: Rows, row: int) -> None:
    """The same for the four blocks that end with this, whose signals hold their net inputs.
    One activation is a long chain of steps, so four side by side take half the time."""
    first = block.at - 12
    y, slope = activate(block.kind, load(rows.signals, row + first, 4), block.dead_zone)
    store(rows.signals, row + first, 4, only_live(0, load(tiles.live, first, 4), y))
    store(rows.slopes, row + first, 4, slope)
    store(rows.deltas, row + first, 4, zeros(4))


@inlined
def arrive(tiles: Tiles, block: Any, rows: Rows, row: int, net: Any) -> None:
    """A block has its net inputs. It fires alone, or waits to fire as one of four."""
    if block.fires == 1:
        fire(tiles, block, rows, row, net)
        return
    store(rows.signals, row + block.at, 4, net)
    if block.fires == 4:
        fire_four(tiles, block, rows, row)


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
    return _columns(tiles, targets, pattern * len(tiles.outputs), block.at)


@inlined
def coupling_of(tiles: Tiles, rows: Rows, row: int, job: Job, pattern: int) -> Any:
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
    job: Job,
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
            to, each = row + block.first + skipped, apart(delta)
            k, stop = block.start + 4 + 4 * skipped, block.stop
            while k < stop:
                arriving = add_up(load(weights, k, 4) * each)
                store(rows.deltas, to, 4, load(rows.deltas, to, 1) + arriving)
                k, to = k + 16, to + 4
        else:
            for k in range(block.start + 4, block.stop, 4):
                scatter_add(rows.deltas, row, tiles.senders, k, load(weights, k, 1) * delta)
    return error


def _learner(count: int) -> Any:
    @inlined
    def learn(packed: Packed, at: int, g: Any, update: Update, decays: bool, masked: bool) -> Any:
        """Change `count` vectors of weights by the rule, and return them."""
        weights = load(packed.weights, at, count)
        g = decayed(decays, g, weights, update.decay)
        memory = load(packed.first, at, count), load(packed.second, at, count)
        change, first, second = change_by(update.formula, g, memory[0], memory[1], update.constants)
        if masked:
            free = load(packed.free, at, count)
            change = only_live(0, free, change)
            first, second = only_live(0, free, first), only_live(0, free, second)
        if REMEMBERS[update.formula] > 0:
            store(packed.first, at, 4, first)
        if REMEMBERS[update.formula] > 1:
            store(packed.second, at, 4, second)
        weights += change
        store(packed.weights, at, 4, weights)
        return weights

    return learn


REMEMBERS = tuple(len(names) for _, names in updates.FORMULAS.values())
learn_one, learn_four = _learner(1), _learner(4)
