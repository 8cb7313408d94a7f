"""Moves a network's numbers into its layout's order, and back."""

from functools import cached_property

import numpy as np

from neurosim.arrays import Bools, Floats, Ints, ints
from neurosim.engines.compiled.corrections import Sums
from neurosim.engines.compiled.layout import Layout
from neurosim.engines.compiled.panels import Packed
from neurosim.engines.compiled.tables import ALL_BITS, NOBODY, SPARSE, Panel
from neurosim.engines.compiled.vectors import CACHE_LINE, FLOAT_BYTES
from neurosim.model.storage import State

# Work is counted in multiplications within a vector, of which a core does some 30 a nanosecond.
LONGEST_CALL = 1_000_000_000  # Ctrl-C has to wait for a kernel
GATHERING = 20  # the work of a sparse weight
PER_INPUT = 4
PER_PANEL = 200


def scratch(size: int) -> Floats:
    """Zeros. Every array that a kernel writes to comes from here."""
    return np.zeros(size)


def aligned(size: int) -> Floats:
    """Zeros that start on a cache line."""
    space = scratch(size + CACHE_LINE)
    start = -(space.ctypes.data // FLOAT_BYTES) % CACHE_LINE
    return space[start : start + size]


class Packer:
    """Packs and unpacks for one layout. `size` is how many packed weights there are, and `uses`
    how many a row meets on its way forward."""

    def __init__(self, layout: Layout) -> None:
        self.layout = layout
        self.size = len(layout.parameters)
        self.uses = int(layout.starts()[-1])
        self.unused = np.flatnonzero(layout.parameters == NOBODY)
        sparse = [panel for panel in layout.panels if panel.form <= SPARSE]
        self.gathered = sum(panel.fan_in * panel.width for panel in sparse)
        self._last_masks: tuple[Bools, Floats, Ints] | None = None

    def work(self, effort_of_a_neuron: int) -> int:
        """For one row to go forward."""
        layout = self.layout
        neurons = layout.plane - layout.first_computing
        overhead = PER_INPUT * layout.first_computing + PER_PANEL * len(layout.panels)
        return self.uses + GATHERING * self.gathered + effort_of_a_neuron * neurons + overhead

    def pack(self, arrays: list[Floats]) -> Floats:
        """One after another."""
        packed = aligned(len(arrays) * self.size).reshape(len(arrays), self.size)
        for values, row in zip(arrays, packed, strict=True):
            values.take(self.layout.parameters, out=row, mode="wrap")  # which needs no buffer
            row[self.unused] = 0.0
        return packed

    def unpack(self, packed: Floats) -> Floats:
        """An input's bias has no place, and is 0."""
        plan = self.layout.plan
        values = packed.take(self.layout.places, axis=-1)
        values[..., plan.biases.parameters[: len(plan.inputs)]] = 0.0
        return values

    def state_from(self, packed: Floats, before: State, steps: int) -> State:
        values, *remembered = self.unpack(packed)
        memory = dict(zip(before.memory, remembered, strict=True))
        return State(values, before.frozen, memory, steps, before.rule)

    def packed(self, arrays: list[Floats], frozen: Bools) -> Packed[np.ndarray]:
        """The values and then the memories, with the masks that keep what is frozen."""
        last = self._last_masks
        if last is None or last[0] is not frozen:
            last = self._last_masks = frozen, *self._masks(frozen)
        _, free, masked = last
        return Packed(self.pack(arrays), free, masked)

    def _masks(self, frozen: Bools) -> tuple[Floats, Ints]:
        """Where the weights are free to change, and which panels have any that are not."""
        layout = self.layout
        fixed = frozen[layout.parameters]
        fixed[self.unused] = False  # padding alone calls for no mask
        panels = Panel(*layout.tables.panels.T)
        owners = panels.repeats == 0
        masked = (panels.tied != 0) | layout.gaps  # a weight's copies go through the same code
        masked[owners] |= np.logical_or.reduceat(fixed, panels.weights[owners])
        fixed[self.unused] = True
        free = aligned(self.size)
        free[~fixed] = ALL_BITS
        return free, masked.astype(np.int64)

    @cached_property
    def ties(self) -> tuple[Ints, Ints]:
        """As `Sums` has them."""
        parameters = self.layout.parameters
        copies = np.bincount(parameters[parameters != NOBODY])
        tied = np.flatnonzero((parameters != NOBODY) & (copies[parameters] > 1))
        counts = copies[copies > 1]
        places = tied[np.argsort(parameters[tied], kind="stable")]
        return ints([len(counts), 0, *counts.cumsum()]), places

    def sums(self, frozen: Bools, clip: float | None) -> Sums[np.ndarray]:
        once = scratch(self.size if clip else 0)
        if clip:
            once[self.layout.places[~frozen]] = ALL_BITS
        tie_starts, tie_places = self.ties
        return Sums(
            packed=aligned(self.size),
            tie_starts=tie_starts,
            tie_places=tie_places,
            once=once,
            clip=np.array([clip or 0.0], dtype=float),
        )
