"""Calls the kernels: packs the weights, runs a short stretch, and unpacks them."""

import math
from functools import cached_property
from typing import NamedTuple

import numpy as np

from neurosim.arrays import Bools, Floats, Ints, ints
from neurosim.engines.compiled import by_batch, by_pattern, calls, compiler, rules, team
from neurosim.engines.compiled.by_batch import GROUP
from neurosim.engines.compiled.calls import CallTable
from neurosim.engines.compiled.compiler import Kernel, compiled
from neurosim.engines.compiled.corrections import Sums
from neurosim.engines.compiled.job import Counts, Job
from neurosim.engines.compiled.layout import Layout
from neurosim.engines.compiled.packing import LONGEST_CALL, Packer, aligned, scratch
from neurosim.engines.compiled.panels import Packed
from neurosim.engines.compiled.predictor import ByPanels, ByRows, is_better_by_rows
from neurosim.engines.compiled.tables import PLANES
from neurosim.engines.compiled.vectors import CACHE_LINE
from neurosim.engines.engine import Engine, Lesson
from neurosim.formulas.formula import Formula
from neurosim.formulas.learning import Learning
from neurosim.model.plan import Plan
from neurosim.model.storage import State

WIDE = 30_000  # weights. A generation with fewer is over before threads could agree on it
CHUNK_CELLS = 2**22  # numbers that a batch holds at once
WORTH_SHARING = 20 * WIDE  # the work of the smallest chunk that threads share
PER_UPDATE = 1000  # its work, beside that for each weight


class Ready(NamedTuple):
    """A rule, for one network."""

    rule: rules.Prepared
    table: CallTable
    propagating: int  # the work of one pattern,
    updating: int  # and that of one update

    def work_per_pattern(self, batch: int) -> int:
        return self.propagating + self.updating // batch


class CompiledEngine(Engine):
    def __init__(self, plan: Plan) -> None:
        super().__init__(plan)
        self.lanes = compiler.this_processor().lanes
        self._last_table: tuple[list[Formula], CallTable] | None = None
        self._last_ready: tuple[Learning, Ready] | None = None

    @cached_property
    def packer(self) -> Packer:
        return Packer(Layout(self.plan, self.lanes))

    # Predicting

    @cached_property
    def by_panels(self) -> ByPanels:
        return ByPanels(self.plan, self.packer)

    @cached_property
    def by_rows(self) -> ByRows:
        return ByRows(self.plan, self.lanes)

    def predict(self, state: State, inputs: Floats, starts: Ints | None = None) -> Floats:
        inputs = np.ascontiguousarray(inputs, dtype=float)
        if len(inputs) >= 2 * GROUP and self._is_narrow_or_sparse:
            return self.by_rows.predict(state.values, inputs)
        return self.by_panels.predict(state.values, inputs)

    @cached_property
    def _is_narrow_or_sparse(self) -> bool:
        return is_better_by_rows(self.plan, self.packer)

    # Learning

    def _ready(self, learning: Learning) -> Ready:
        last = self._last_ready
        if last is None or last[0] is not learning:
            packer = self.packer
            rule = rules.prepare(learning, packer.layout.style)
            table = self._table(learning)
            there_and_back = 2 * packer.work(table.effort)
            ready = Ready(
                rule,
                table,
                propagating=there_and_back + rule.correcting * packer.uses,
                updating=rule.changing * packer.size + PER_UPDATE,
            )
            last = self._last_ready = learning, ready
        return last[1]

    def _table(self, learning: Learning) -> CallTable:
        formulas = learning.output_deltas(self.plan.output_kinds)
        last = self._last_table
        if last is None or last[0] != formulas:
            own_deltas = dict(zip(self.plan.output_activations, formulas, strict=True))
            firings = [
                calls.for_learning(activation, own_deltas[activation] if is_output else None)
                for activation, is_output in self.packer.layout.kinds
            ]
            last = self._last_table = formulas, CallTable(self.lanes, firings)
        return last[1]

    def stretch(self, lesson: Lesson) -> int:
        ready = self._ready(lesson.learning)
        return max(1, LONGEST_CALL // ready.work_per_pattern(lesson.batch))

    def learn(
        self, state: State, lesson: Lesson, order: Ints, epochs: int, goal: float
    ) -> tuple[State, Floats]:
        ready = self._ready(lesson.learning)
        batch = lesson.batch
        rows = order.shape[1]
        if batch > 1 and batch * ready.propagating > LONGEST_CALL:  # its corrections come in parts
            return super().learn(state, lesson, order, epochs, goal)
        packed = self.packer.packed([state.values, *state.memory.values()], state.frozen)
        job = self._job(state, lesson, order, epochs, goal)
        threads = team.size(epochs * rows * ready.work_per_pattern(batch))
        if batch == 1 and not lesson.clip:
            counters = self._by_pattern(ready, packed, job, threads, state.frozen)
        else:
            sums = self.packer.sums(state.frozen, lesson.clip)
            counters = self._by_batch(ready, packed, job, threads, sums, batch=batch, updates=True)
        if counters[team.STOP]:
            epochs = int(counters[team.STOP])
        steps = state.steps + epochs * math.ceil(rows / batch)
        return self.packer.state_from(packed.weights, state, steps), job.errors[:epochs]

    def corrections(
        self, state: State, inputs: Floats, targets: Floats, learning: Learning
    ) -> tuple[Floats, float]:
        ready = self._ready(learning)
        packer = self.packer
        packed = packer.packed([state.values], state.frozen)
        sums = packer.sums(state.frozen, clip=None)
        at_once = GROUP * max(1, LONGEST_CALL // ready.propagating // GROUP)
        total = np.zeros(packer.size)
        error = 0.0
        for start in range(0, len(inputs), at_once):
            order = np.arange(start, min(start + at_once, len(inputs)))[None]
            lesson = Lesson(inputs, targets, learning, batch=order.size, mean=False)
            job = self._job(state, lesson, order, epochs=1, goal=0.0)
            threads = team.size(order.size * ready.propagating)
            self._by_batch(ready, packed, job, threads, sums, batch=order.size, updates=False)
            total += sums.packed
            error += float(job.errors[0])
        return packer.unpack(total), error

    def _job(
        self, state: State, lesson: Lesson, order: Ints, epochs: int, goal: float
    ) -> Job[np.ndarray]:
        rows = order.shape[1]
        counts = Counts(
            epochs=epochs,
            rows=rows,
            order_step=rows if len(order) > 1 else 0,
            steps=state.steps,
            packed=self.packer.size,
            batch=lesson.batch,
            mean=lesson.mean,
        )
        return Job(
            counts=ints(counts),
            inputs=np.ascontiguousarray(lesson.inputs, dtype=float),
            targets=np.ascontiguousarray(lesson.targets, dtype=float),
            order=np.ascontiguousarray(order, dtype=np.int64),
            goal=np.array([float(goal)]),
            errors=scratch(epochs),
        )

    def _run(
        self,
        kernel: Kernel,
        ready: Ready,
        packed: Packed[np.ndarray],
        more: tuple[object, ...],
        threads: int,
    ) -> Ints:
        """Every learning kernel starts with the same arguments, and then has `more`."""
        tables = self.packer.layout.tables
        arguments = (tables, ready.table.calls, packed, ready.rule.settings, *more)
        code = compiled(kernel, ready.rule.choices, arguments + team.EXAMPLES)
        return team.run(code.run, arguments, threads)

    def _rows(self, count: int) -> Floats:
        return scratch(count * len(PLANES) * self.packer.layout.plane + CACHE_LINE)

    def _by_pattern(
        self,
        ready: Ready,
        packed: Packed[np.ndarray],
        job: Job[np.ndarray],
        threads: int,
        frozen: Bools,
    ) -> Ints:
        stages, cuts = self._stages(threads) if threads > 1 else self._one_stage
        seen = scratch(0)
        if self.packer.gathered:
            seen = aligned(len(self.packer.layout.tables.senders))
        more = job, self._rows(2), seen, stages, len(stages), cuts
        most_shares = int(stages[:, 0].max())
        threads = min(threads, most_shares)
        if self.plan.has_ties or self.plan.folded:
            sums = self.packer.sums(frozen, clip=None)
            return self._run(by_pattern.learn_with_ties, ready, packed, (sums, *more), threads)
        return self._run(by_pattern.learn, ready, packed, more, threads)

    @cached_property
    def _one_stage(self) -> tuple[Ints, Ints]:
        return self._stages(threads=1)

    def _stages(self, threads: int) -> tuple[Ints, Ints]:
        """Each wide generation in shares, and what lies between them in one."""
        layout = self.packer.layout
        starts = layout.starts()
        cuts_by_stage = []
        done = 0
        for first, stop in layout.generation_spans():
            weights = starts[stop] - starts[first]
            shares = min(threads, stop - first, 2 * weights // WIDE)
            is_joint = layout.kinds[layout.panels[first].kind].activation.is_joint
            is_tied = layout.panels[first].tied  # and so corrected on one core
            if shares > 1 and not (is_joint or is_tied):
                if done < first:
                    cuts_by_stage.append([done, first])
                cuts_by_stage.append(layout.shares(first, stop, shares))
                done = stop
        cuts_by_stage.append([done, len(layout.panels)])

        stages = []
        all_cuts: list[int] = []
        for cuts in cuts_by_stage:
            stages.append(by_pattern.Stage(shares=len(cuts) - 1, cuts=len(all_cuts)))
            all_cuts += cuts
        return ints(stages), ints(all_cuts)

    def _by_batch(
        self,
        ready: Ready,
        packed: Packed[np.ndarray],
        job: Job[np.ndarray],
        threads: int,
        sums: Sums[np.ndarray],
        *,
        batch: int,
        updates: bool,
    ) -> Ints:
        layout = self.packer.layout
        room = max(1, CHUNK_CELLS // (GROUP * len(PLANES) * layout.plane))
        groups = min(math.ceil(batch / GROUP), team.MOST // 2, room)
        chunk = min(batch, GROUP * groups)
        if chunk * ready.propagating < WORTH_SHARING:
            threads = 1
        cuts = ints(layout.correcting_shares(threads))
        space = by_batch.Scratch(rows=self._rows(chunk), scale=scratch(1), errors=scratch(groups))
        more = job, sums, space, chunk, cuts, threads, int(updates)
        return self._run(by_batch.learn, ready, packed, more, threads)
