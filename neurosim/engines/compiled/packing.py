"""A working copy of the storage in the tiles' layout, which lives for one call."""

from typing import NamedTuple

import numba

from neurosim.engines.compiled.tiles import Tiles
from neurosim.engines.compiled.vectors import inlined
from neurosim.model.maths import Bools, Floats


class Packed(NamedTuple):
    weights: Floats
    free: Floats  # 1 where a weight may change
    first: Floats  # the optimiser's memory
    second: Floats
    masked: Bools  # by block: whether `free` is needed


@inlined
def pack(tiles: Tiles, packed: Packed, weights: Floats, locked: Bools, memory: Floats) -> None:
    for b, block in enumerate(tiles.blocks):
        masked = block.gaps
        for at in range(numba.uintp(block.start), numba.uintp(block.stop)):
            if tiles.slots[at] >= 0:
                slot = numba.uintp(tiles.slots[at])
                packed.weights[at], packed.free[at] = weights[slot], not locked[slot]
                masked |= locked[slot]
                if len(memory):
                    packed.first[at], packed.second[at] = memory[0, slot], memory[-1, slot]
        packed.masked[b] = masked


@inlined
def unpack(tiles: Tiles, values: Floats, into: Floats) -> None:
    for at, slot in enumerate(tiles.slots):
        if slot >= 0:
            into[numba.uintp(slot)] = values[at]
