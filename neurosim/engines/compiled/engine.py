"""Calls the kernels: packs the weights, runs a short stretch, and puts the weights back."""

from collections.abc import Callable
from threading import Thread
from typing import Any

import numba
import numpy as np

from neurosim.engines.compiled.blocks import Packed, Rows
from neurosim.engines.compiled.cache import kernel
from neurosim.engines.compiled.kernels import GROUP, Batching, Job
from neurosim.engines.compiled.tiles import lay_out
from neurosim.engines.engine import Engine, Lesson
from neurosim.model.losses import Teaching
from neurosim.model.maths import Floats, Ints
from neurosim.model.wiring import Wiring

# Work is counted in packed weights times rows.
LONGEST_CALL = 100_000_000  # Ctrl-C has to wait for a kernel
WORTH_A_THREAD = 5_000_000
WORTH_SHARING = 500_000  # a batch with less than this is over before threads could agree
NO_MEMORY, NO_LOCKS = np.empty((0, 0)), np.empty(0, bool)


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


def _together(work: Callable[[], None], threads: int) -> None:
    helpers = [Thread(target=work) for _ in range(min(threads, numba.config.NUMBA_NUM_THREADS) - 1)]
    for helper in helpers:
        helper.start()
    work()
    for helper in helpers:
        helper.join()


class CompiledEngine(Engine):
    def __init__(self, wiring: Wiring) -> None:
        super().__init__(wiring)
        self.tiles = lay_out(self.plan)
        self.work = len(self.tiles.slots) + 30 * self.tiles.size  # for one row
        self.rows_a_call = max(GROUP, LONGEST_CALL // self.work)

    def _pack(self, locked: Any, memory: Floats) -> Packed:
        weights, *others = _aligned(1 + bool(len(locked)) + len(memory), len(self.tiles.slots))
        free, first, second = [*others, weights, weights, weights][:3]  # an unused one is any array
        packed = Packed(
            weights,
            free,
            first,
            second if len(memory) > 1 else first,
            np.empty(len(self.tiles.blocks), bool),
        )
        kernel("pack")(self.tiles, packed, self.storage.weights, locked, memory)
        return packed

    def _rows(self, count: int) -> Rows:
        return Rows(*_aligned(3, count * self.tiles.size))

    def predict(self, inputs: Floats) -> Floats:
        weights = self._pack(NO_LOCKS, NO_MEMORY).weights
        outputs = np.empty((len(inputs), len(self.plan.outputs)))
        for start in range(0, len(inputs), self.rows_a_call):
            part = slice(start, start + self.rows_a_call)
            self._predict(weights, inputs[part], outputs[part])
        return outputs

    def _predict(self, weights: Floats, inputs: Floats, outputs: Floats) -> None:
        run, tasks = kernel("predict"), np.zeros(1, np.int64)
        _together(
            lambda: run(self.tiles, weights, self._rows(GROUP), _flat(inputs), outputs, tasks),
            min(len(inputs) * self.work // WORTH_A_THREAD, len(inputs) // GROUP),
        )

    def corrections(
        self, inputs: Floats, targets: Floats, teaching: Teaching
    ) -> tuple[Floats, float]:
        packed, errors = self._pack(NO_LOCKS, NO_MEMORY), np.zeros(1)
        total, g = np.zeros(len(self.tiles.slots)), np.zeros(len(self.plan.senders))
        for start in range(0, len(inputs), self.rows_a_call):
            order = np.arange(start, min(start + self.rows_a_call, len(inputs)))[None]
            job = Job(_flat(inputs), _flat(targets), order, errors, *teaching, (0.0,) * 5, 0.0, 0)
            total += self._by_batch(
                kernel("by_batch"), packed, job, order.size, False, learning=False
            )
        kernel("unpack")(self.tiles, total, g)
        return g, float(errors[0])

    def learn(self, lesson: Lesson, order: Ints, epochs: int) -> Floats:
        inputs, targets, rule, batch, mean = lesson
        if batch > self.rows_a_call:  # too long for one call, so its corrections come in parts
            return super().learn(lesson, order, epochs)
        storage, variant = self.storage, (rule.formula, bool(rule.weight_decay))
        packed = self._pack(storage.locked, storage.memory)
        job = Job(
            *(_flat(inputs), _flat(targets), np.ascontiguousarray(order), np.zeros(epochs)),
            *(*rule.teaching, rule.constants, rule.weight_decay, storage.steps),
        )
        if batch == 1:
            kernel("by_pattern", *variant)(self.tiles, packed, self._rows(2), job)
        else:
            self._by_batch(kernel("by_batch", *variant), packed, job, batch, mean, learning=True)
        results = packed.weights, packed.first, packed.second
        for values, into in zip(results, (storage.weights, *storage.memory), strict=False):
            kernel("unpack")(self.tiles, values, into)
        storage.steps += epochs * -(-order.shape[1] // batch)
        return job.errors

    def _by_batch(
        self, run: Any, packed: Packed, job: Job, batch: int, mean: bool, learning: bool
    ) -> Floats:
        groups = min(-(-batch // GROUP), 8, max(1, 2**22 // (GROUP * self.tiles.size)))
        chunk, length = GROUP * groups, len(self.tiles.slots)
        shared = min(batch, chunk) * self.work >= WORTH_SHARING
        shares = np.searchsorted(
            self.tiles.blocks["start"], np.linspace(0, length, 9 if shared else 2)
        )
        how = Batching(
            batch,
            mean,
            learning,
            chunk,
            np.empty(length),
            np.empty(chunk),
            shares,
            np.zeros(32, np.int64),
        )
        rows, work = self._rows(chunk), len(job.errors) * job.order.shape[1] * self.work
        _together(
            lambda: run(self.tiles, packed, rows, job, how),
            min(groups, work // WORTH_A_THREAD) * shared,
        )
        return how.corrections
