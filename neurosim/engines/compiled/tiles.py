"""Lays a network out for vectors: blocks of four neurons, one neuron to a lane.

The four share a generation and an activation. A block's weights start with a vector of biases.
In a *dense* block the senders are one run of positions, and a missing connection is a frozen
zero. Its weights follow in tiles of four senders: a vector for each of the four neurons.
In a sparse block each lane lists its own senders, and each vector has one weight for each lane.
"""

from typing import Any, NamedTuple

import numpy as np

from neurosim.engines.compiled.lanes import WIDTH
from neurosim.model.activations import BUILT_IN
from neurosim.model.maths import Floats, Ints
from neurosim.model.plan import Plan

KINDS = [*BUILT_IN, "ternary_step"]
BLOCK = np.dtype(
    [
        ("at", "i8"),  # the position of its first neuron
        ("start", "i8"),  # where its weights start, and stop
        ("stop", "i8"),
        ("first", "i8"),  # the position of its first sender, if it is dense
        ("kind", "i8"),  # its activation, in KINDS
        ("generation", "i8"),
        ("dead_zone", "f8"),
        ("fires", "i1"),  # how many blocks fire once it has its net inputs: 1, 4 or 0
        ("dense", "?"),
        ("output", "?"),
        ("deep", "?"),  # whether any sender has a delta to receive
        ("gaps", "?"),  # whether it is dense but lacks some connections
    ],
    align=True,
)


class Tiles(NamedTuple):
    blocks: np.ndarray
    slots: Ints  # for each packed weight, its slot in the storage, or -1
    senders: np.ndarray  # for each packed weight, its sender's position
    live: Floats  # by position: 1 for a neuron, 0 for padding
    columns: Ints  # by position: which input or output it is
    outputs: Ints  # the outputs' positions
    inputs: int  # how many there are; they take the first positions
    size: int  # positions to a row. The last is always 0, for sparse lanes with no sender left
    softmax: bool


def _padded(count: Any) -> Any:
    return -(-count // WIDTH) * WIDTH


def lay_out(plan: Plan) -> Tiles:
    inputs, fan_in = len(plan.inputs), np.diff(plan.starts)
    groups: dict[object, list[int]] = {}
    for i in range(inputs, plan.size):
        groups.setdefault((plan.generations[i], plan.roles[i], plan.activations[i]), []).append(i)

    # Neurons with about as many senders go together, so that few lanes are idle.
    members: list[int] = []
    fires: list[int] = []
    for group in groups.values():
        members += sorted(group, key=fan_in.__getitem__) + [-1] * (-len(group) % WIDTH)
        fours, ones = divmod(len(members) // WIDTH - len(fires), 4)
        fires += [0, 0, 0, 4] * fours + [1] * ones
    lanes, base = np.array(members), _padded(inputs)
    position = np.arange(plan.size)
    position[lanes[lanes >= 0]] = base + np.flatnonzero(lanes >= 0)
    size = (base + len(lanes)) // 16 * 16 + 24  # an odd number of cache lines keeps rows apart
    live, columns = np.zeros(size), np.zeros(size, np.int64)
    live[position], columns[position[plan.outputs]] = 1, range(len(plan.outputs))
    columns[:inputs] = range(inputs)

    blocks = np.zeros(len(lanes) // WIDTH, BLOCK)
    leaders = [(plan.activations[i], plan.roles[i]) for i in lanes[::WIDTH]]
    blocks["at"] = base + WIDTH * np.arange(len(blocks))
    blocks["kind"] = [KINDS.index(activation.name) for activation, _ in leaders]
    blocks["generation"] = np.array(plan.generations)[lanes[::WIDTH]]
    blocks["fires"] = fires
    blocks["dead_zone"] = [activation.dead_zone or 0 for activation, _ in leaders]
    blocks["output"] = [role == "output" for _, role in leaders]

    wired = np.arange(plan.size, len(plan.senders))
    sender, receiver = position[plan.senders[wired]], plan.receivers[wired]
    block, lane = np.divmod(position[receiver] - base, WIDTH)
    low, high = np.full(len(blocks), size), np.zeros(len(blocks), np.int64)
    np.minimum.at(low, block, sender // WIDTH * WIDTH)
    np.maximum.at(high, block, _padded(sender + 1))
    low, needed = np.minimum(low, high), np.where(lanes < 0, 0, fan_in[lanes]).reshape(-1, WIDTH)
    dense = high - low <= 3 * needed.max(axis=1) + WIDTH
    lengths = WIDTH * (1 + np.where(dense, high - low, needed.max(axis=1)))
    blocks["stop"], blocks["start"] = lengths.cumsum(), lengths.cumsum() - lengths
    blocks["first"], blocks["dense"], blocks["deep"] = low, dense, high > base
    alive = np.append(0, live.cumsum())
    full = (alive[high] - alive[low]) * (lanes >= 0).reshape(-1, WIDTH).sum(axis=1)
    blocks["gaps"] = dense & (needed.sum(axis=1) < full)

    slots, senders = np.full(lengths.sum(), -1), np.full(lengths.sum(), size - 1, np.int32)
    slots[(blocks["start"][:, None] + np.arange(WIDTH)).ravel()] = lanes
    tile, within = np.divmod(sender - low[block], WIDTH)
    in_tiles = WIDTH * (WIDTH * tile + lane) + within
    in_lanes = WIDTH * (wired - plan.starts[receiver]) + lane
    packed = blocks["start"][block] + WIDTH + np.where(dense[block], in_tiles, in_lanes)
    slots[packed], senders[packed] = wired, sender
    return Tiles(
        blocks, slots, senders, live, columns, position[plan.outputs], inputs, size, plan.softmax
    )
