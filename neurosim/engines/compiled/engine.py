"""Calls the kernels: packs the weights, runs a short stretch, and puts the weights back."""

from functools import cached_property, partial
from itertools import pairwise
from typing import Any

import numpy as np

from neurosim.engines.compiled import team
from neurosim.engines.compiled.blocks import Job, Rows
from neurosim.engines.compiled.by_batch import GROUP, Batching
from neurosim.engines.compiled.cache import kernel
from neurosim.engines.compiled.packing import Packed
from neurosim.engines.compiled.predict import ROWS, Wires
from neurosim.engines.compiled.tiles import KINDS, Tiles, lay_out
from neurosim.engines.engine import Engine, Lesson
from neurosim.model.losses import Teaching
from neurosim.model.maths import Floats, Ints
from neurosim.model.wiring import Wiring

# Work is counted in weights times rows.
LONGEST_CALL = 100_000_000  # Ctrl-C has to wait for a kernel
WIDE = 30_000  # a generation with less is over before threads could agree on it
CHUNK_CELLS = 2**22  # signals that a batch holds at once


def _aligned(count: int, size: int) -> list[Floats]:
    """Arrays of zeros that start on cache lines."""
    stride = size + 8 - size % 8
    space = np.zeros(count * stride + 8)
    start = -space.ctypes.data % 64 // 8
    return [space[start + n * stride :][:size] for n in range(count)]


def _flat(table: Floats) -> Floats:
    """Always read-only, since Numba would compile again for an array that differs in that."""
    flat = table.ravel()
    flat.flags.writeable = False
    return flat


class CompiledEngine(Engine):
    def __init__(self, wiring: Wiring) -> None:
        super().__init__(wiring)
        self.work = len(self.plan.wired) + 40 * self.plan.size  # for one row
        self.rows_a_call = max(ROWS, LONGEST_CALL // self.work)

    @cached_property
    def wires(self) -> Wires:
        plan = self.plan
        kinds = np.array([KINDS.index(each.name) for each in plan.activations])
        zones = np.array([each.dead_zone or 0.0 for each in plan.activations])
        outputs = np.array(plan.outputs)
        return Wires(
            plan.starts, plan.senders, outputs, kinds, zones, len(plan.inputs), plan.softmax
        )

    def predict(self, inputs: Floats) -> Floats:
        outputs = np.empty((len(inputs), len(self.plan.outputs)))
        compiled, wires = kernel("predict"), self.wires

        def work(rows: slice, counters: Ints, me: int) -> None:
            (signals,) = _aligned(1, ROWS * self.plan.size)
            compiled(
                wires, self.storage.weights, signals, _flat(inputs[rows]), outputs[rows], counters
            )

        for start in range(0, len(inputs), self.rows_a_call):
            count = min(self.rows_a_call, len(inputs) - start)
            threads = team.size(count * self.work, count // ROWS)
            team.run(partial(work, slice(start, start + count)), threads)
        return outputs

    @cached_property
    def tiles(self) -> Tiles:
        return lay_out(self.plan)

    def _shares(self, first: int, stop: int, count: int) -> list[int]:
        """Where to cut these blocks into shares with about as many weights each."""
        blocks = self.tiles.blocks
        cuts = np.linspace(blocks["start"][first], blocks["stop"][stop - 1], count + 1)
        allowed = np.append(0, 1 + np.flatnonzero(blocks["fires"]))  # not within a four
        return allowed[allowed.searchsorted(blocks["start"].searchsorted(cuts))].tolist()  # type: ignore[no-any-return]

    @cached_property
    def stages(self) -> Ints:
        """For learning by pattern: each wide generation in shares, and what lies between in one."""
        blocks, shares, stages, done = self.tiles.blocks, team.size(10**12, 4), [], 0
        edges = np.flatnonzero(np.diff(blocks["generation"], prepend=-1, append=-1))
        for first, stop in pairwise(edges.tolist()):
            if shares > 1 and blocks["stop"][stop - 1] - blocks["start"][first] >= WIDE:
                stages += [[done] + [first] * shares] * (done < first)
                stages.append(self._shares(first, done := stop, shares))
        return np.array([*stages, [done] + [len(blocks)] * shares])

    @cached_property
    def shares(self) -> dict[bool, Ints]:
        """For correcting a batch: the blocks in one share, or in several."""
        count = len(self.tiles.blocks)
        return {False: np.array([0, count]), True: np.array(self._shares(0, count, team.MOST))}

    def _pack(self, memory: Floats) -> Packed:
        weights, free, *remembered = _aligned(2 + len(memory), len(self.tiles.slots))
        first, second = (remembered[0], remembered[-1]) if remembered else (free, free)
        packed = Packed(weights, free, first, second, np.empty(len(self.tiles.blocks), bool))
        kernel("pack")(self.tiles, packed, self.storage.weights, self.storage.locked, memory)
        return packed

    def _rows(self, count: int) -> Rows:
        return Rows(*_aligned(3, count * self.tiles.size))

    def corrections(
        self, inputs: Floats, targets: Floats, teaching: Teaching
    ) -> tuple[Floats, float]:
        packed, errors = self._pack(np.empty((0, 0))), np.zeros(1)
        total, g = np.zeros(len(self.tiles.slots)), np.zeros(len(self.plan.senders))
        for start in range(0, len(inputs), self.rows_a_call):
            order = np.arange(start, min(start + self.rows_a_call, len(inputs)))[None]
            job = Job(_flat(inputs), _flat(targets), order, errors, *teaching, (0.0,) * 5, 0.0, 0)
            total += self._by_batch(kernel("by_batch"), packed, job, order.size, False, False)
        kernel("unpack")(self.tiles, total, g)
        return g, float(errors[0])

    def learn(self, lesson: Lesson, order: Ints, epochs: int) -> Floats:
        inputs, targets, rule, batch, mean = lesson
        if batch > self.rows_a_call:  # too long for one call, so its corrections come in parts
            return super().learn(lesson, order, epochs)
        storage, variant = self.storage, (rule.formula, bool(rule.weight_decay))
        packed, order = self._pack(storage.memory), np.ascontiguousarray(order)
        settings = (*rule.teaching, rule.constants, rule.weight_decay, storage.steps)
        job = Job(_flat(inputs), _flat(targets), order, np.zeros(epochs), *settings)
        if batch > 1:
            self._by_batch(kernel("by_batch", *variant), packed, job, batch, mean, True)
        else:
            shared, shares = len(self.stages) > 1, self.stages.shape[1] - 1
            compiled = kernel("by_pattern", *variant, shared)
            threads = team.size(epochs * order.shape[1] * self.work, shares * shared)
            team.run(
                partial(compiled, self.tiles, packed, self._rows(2), job, self.stages), threads
            )
        results = packed.weights, packed.first, packed.second
        for values, into in zip(results, (storage.weights, *storage.memory), strict=False):
            kernel("unpack")(self.tiles, values, into)
        storage.steps += epochs * -(-order.shape[1] // batch)
        return job.errors

    def _by_batch(
        self, compiled: Any, packed: Packed, job: Job, batch: int, mean: bool, learning: bool
    ) -> Floats:
        groups = min(-(-batch // GROUP), team.MOST, CHUNK_CELLS // (GROUP * self.tiles.size) or 1)
        chunk, corrections = GROUP * groups, np.empty(len(self.tiles.slots))
        shared = min(batch, chunk) * self.work >= 10 * WIDE
        how = Batching(
            batch, mean, learning, chunk, corrections, np.empty(chunk), self.shares[shared]
        )
        threads = team.size(
            len(job.errors) * job.order.shape[1] * self.work, max(2, groups) * shared
        )
        team.run(partial(compiled, self.tiles, packed, self._rows(chunk), job, how), threads)
        return corrections
