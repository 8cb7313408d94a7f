"""Calls the kernels: packs the weights, runs a short stretch, and unpacks them."""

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
from neurosim.engines.compiled.layout import PLANES, Layout
from neurosim.engines.compiled.packing import LONGEST_CALL, Packer, aligned, scratch
from neurosim.engines.compiled.panels import Packed
from neurosim.engines.compiled.predictor import ByPanels, ByRows
from neurosim.engines.engine import Engine, Lesson
from neurosim.formulas.formula import Formula
from neurosim.formulas.learning import Learning
from neurosim.model.plan import Plan
from neurosim.model.storage import State

WIDE = 30_000  # weights. A generation with fewer is over before threads could agree on it
CHUNK_CELLS = 2**22  # numbers that a batch holds at once


class Ready(NamedTuple):
    """A rule, for one network."""

    rule: rules.Prepared
    table: CallTable
    propagating: int  # the work of one pattern, and that of one update
    updating: int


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
        joint = 2000 if self.plan.joint else 0
        by_rows = 3 * len(self.plan.connections) + 30 * self.plan.size + joint
        return not self.plan.folded and by_rows < self.packer.work(effort_of_a_neuron=30)

    # Learning

    def _ready(self, learning: Learning) -> Ready:
        last = self._last_ready
        if last is None or last[0] is not learning:
            rule, table, packer = (
                rules.prepare(learning, self.packer.layout.style),
                self._table(learning),
                self.packer,
            )
            propagating = 2 * packer.work(table.effort) + rule.correcting * packer.uses
            ready = Ready(rule, table, propagating, rule.changing * packer.size + 1000)
            last = self._last_ready = learning, ready
        return last[1]

    def _table(self, learning: Learning) -> CallTable:
        activations, last = self.plan.output_activations, self._last_table
        formulas = learning.output_deltas(self.plan.output_kinds)
        if last is None or last[0] != formulas:
            kinds, own = self.packer.layout.kinds, dict(zip(activations, formulas, strict=True))
            fire = [calls.for_learning(each, own[each] if out else None) for each, out in kinds]
            last = self._last_table = formulas, CallTable(self.lanes, fire)
        return last[1]

    def stretch(self, lesson: Lesson) -> int:
        ready = self._ready(lesson.learning)
        return LONGEST_CALL // (ready.propagating + ready.updating // lesson.batch) or 1

    def learn(
        self, state: State, lesson: Lesson, order: Ints, epochs: int, goal: float
    ) -> tuple[State, Floats]:
        ready, batch, rows = self._ready(lesson.learning), lesson.batch, order.shape[1]
        if batch > 1 and batch * ready.propagating > LONGEST_CALL:  # its corrections come in parts
            return super().learn(state, lesson, order, epochs, goal)
        numbers = self.packer.pack([state.values, *state.memory.values()])
        packed = Packed(numbers, *self.packer.masks(state.frozen))
        job = self._job(state, lesson, order, epochs, goal)
        threads = team.size(epochs * rows * (ready.propagating + ready.updating // batch))
        if batch == 1 and not lesson.clip:
            counters = self._by_pattern(ready, packed, job, threads, state.frozen)
        else:
            sums = self.packer.sums(state.frozen, lesson.clip)
            counters = self._by_batch(ready, packed, job, threads, batch, sums, updates=True)
        epochs = int(counters[team.STOP]) or epochs
        steps = state.steps + epochs * -(-rows // batch)
        return self.packer.state_from(numbers, state, steps), job.errors[:epochs]

    def corrections(
        self, state: State, inputs: Floats, targets: Floats, learning: Learning
    ) -> tuple[Floats, float]:
        ready, packer = self._ready(learning), self.packer
        packed = Packed(packer.pack([state.values]), *packer.masks(state.frozen))
        at_once = GROUP * (LONGEST_CALL // ready.propagating // GROUP or 1)
        total, sums, error = np.zeros(packer.size), packer.sums(state.frozen, clip=None), 0.0
        for start in range(0, len(inputs), at_once):
            order = np.arange(start, min(start + at_once, len(inputs)))[None]
            lesson = Lesson(inputs, targets, learning, batch=order.size, mean=False)
            job = self._job(state, lesson, order, epochs=1, goal=0.0)
            threads = team.size(order.size * ready.propagating)
            self._by_batch(ready, packed, job, threads, order.size, sums, updates=False)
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
        tables, rule = self.packer.layout.tables, ready.rule
        arguments = (tables, ready.table.calls, packed, rule.settings, *more)
        code = compiled(kernel, rule.choices, arguments + team.EXAMPLES)
        return team.run(code.run, arguments, threads)

    def _rows(self, count: int) -> Floats:
        return scratch(count * len(PLANES) * self.packer.layout.plane + 8)

    def _by_pattern(
        self,
        ready: Ready,
        packed: Packed[np.ndarray],
        job: Job[np.ndarray],
        threads: int,
        frozen: Bools,
    ) -> Ints:
        stages, cuts = self._stages(threads) if threads > 1 else self._one_stage
        seen = (
            aligned(len(self.packer.layout.tables.senders)) if self.packer.gathered else scratch(0)
        )
        more = job, self._rows(2), seen, stages, len(stages), cuts
        threads = min(threads, int(stages[:, 0].max()))
        if self.plan.has_ties or self.plan.folded:
            sums = self.packer.sums(frozen, clip=None)
            return self._run(by_pattern.learn_with_ties, ready, packed, (sums, *more), threads)
        return self._run(by_pattern.learn, ready, packed, more, threads)

    @cached_property
    def _one_stage(self) -> tuple[Ints, Ints]:
        return self._stages(threads=1)

    def _stages(self, threads: int) -> tuple[Ints, Ints]:
        """Each wide generation in shares, and what lies between them in one."""
        layout, starts = self.packer.layout, self.packer.layout.starts()
        lists, done = [], 0
        for first, stop in layout.generation_spans():
            shares = min(threads, stop - first, 2 * (starts[stop] - starts[first]) // WIDE)
            is_joint = layout.kinds[layout.panels[first].kind].activation.is_joint
            is_tied = layout.panels[first].tied  # and so corrected on one core
            if shares > 1 and not (is_joint or is_tied):
                if done < first:
                    lists.append([done, first])
                lists.append(layout.shares(first, stop, shares))
                done = stop
        lists.append([done, len(layout.panels)])
        begins = np.cumsum([0, *map(len, lists)])
        stages = [by_pattern.Stage(len(each) - 1, begins[n]) for n, each in enumerate(lists)]
        return ints(stages), ints([cut for each in lists for cut in each])

    def _by_batch(
        self,
        ready: Ready,
        packed: Packed[np.ndarray],
        job: Job[np.ndarray],
        threads: int,
        batch: int,
        sums: Sums[np.ndarray],
        updates: bool,
    ) -> Ints:
        layout = self.packer.layout
        room = CHUNK_CELLS // (GROUP * len(PLANES) * layout.plane) or 1
        groups = min(-(-batch // GROUP), team.MOST // 2, room)
        chunk = min(batch, GROUP * groups)
        if chunk * ready.propagating < 20 * WIDE:
            threads = 1
        cuts = ints(layout.correcting_shares(threads))
        space = by_batch.Scratch(rows=self._rows(chunk), scale=scratch(1), errors=scratch(groups))
        more = job, sums, space, chunk, cuts, threads, int(updates)
        return self._run(by_batch.learn, ready, packed, more, threads)
