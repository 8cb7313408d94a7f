"""Calls the kernels for sequences."""

import numpy as np

from neurosim.arrays import Floats, Ints, ints
from neurosim.engines.compiled import by_sequence
from neurosim.engines.compiled.compiler import Compiled, compiled
from neurosim.engines.compiled.corrections import Sums
from neurosim.engines.compiled.engine import CompiledEngine
from neurosim.engines.compiled.job import Job
from neurosim.engines.compiled.packing import LONGEST_CALL, scratch
from neurosim.engines.compiled.panels import Packed
from neurosim.engines.compiled.sheltered import in_the_background
from neurosim.engines.engine import Lesson
from neurosim.formulas.learning import Learning
from neurosim.model.storage import State


def call(code: Compiled, arguments: tuple[object, ...], work: int) -> None:
    """A sequence cannot be cut into calls, so Ctrl-C must not have to wait for a long one."""
    if work > 2 * LONGEST_CALL:
        in_the_background(lambda: code.run(*arguments))
    else:
        code.run(*arguments)


class SequenceEngine(CompiledEngine):
    def predict(self, state: State, inputs: Floats, starts: Ints | None = None) -> Floats:
        assert starts is not None
        predictor = self.by_panels
        outputs = np.empty((len(inputs), len(self.plan.outputs)))
        arguments = (
            predictor.tables,
            predictor.table.calls,
            predictor.weights(state.values),
            np.ascontiguousarray(inputs, dtype=float),
            outputs,
            ints(starts),
            len(starts) - 1,
            self._rows(1 + min(len(inputs), by_sequence.WINDOW)),
        )
        code = compiled(by_sequence.predict, predictor.style, arguments)
        call(code, arguments, len(inputs) * predictor.work)
        return outputs

    def stretch(self, lesson: Lesson) -> int:
        return max(1, LONGEST_CALL // self._work(lesson))

    def _work(self, lesson: Lesson) -> int:
        """For a sequence of average length."""
        ready = self._ready(lesson.learning)
        steps = len(lesson.inputs) // lesson.patterns
        updates = 1
        if lesson.truncate:
            updates += steps // lesson.truncate
        return steps * ready.propagating + updates * ready.updating // lesson.batch

    def learn(
        self, state: State, lesson: Lesson, order: Ints, epochs: int, goal: float
    ) -> tuple[State, Floats]:
        packed = self.packer.packed([state.values, *state.memory.values()], state.frozen)
        sums = self.packer.sums(state.frozen, lesson.clip)
        job = self._job(state, lesson, order, epochs, goal)
        errors, steps = self._through(lesson, job, packed, sums, updates=True)
        return self.packer.state_from(packed.weights, state, steps), errors

    def corrections(
        self, state: State, inputs: Floats, targets: Floats, learning: Learning
    ) -> tuple[Floats, float]:
        starts = ints([0, len(inputs)])
        lesson = Lesson(inputs, targets, learning, batch=1, mean=False, starts=starts)
        packed = self.packer.packed([state.values], state.frozen)
        sums = self.packer.sums(state.frozen, clip=None)
        job = self._job(state, lesson, order=ints([[0]]), epochs=1, goal=0.0)
        errors, _ = self._through(lesson, job, packed, sums, updates=False)
        return self.packer.unpack(sums.packed), float(errors[0])

    def _through(
        self,
        lesson: Lesson,
        job: Job[np.ndarray],
        packed: Packed[np.ndarray],
        sums: Sums[np.ndarray],
        updates: bool,
    ) -> tuple[Floats, int]:
        """Each epoch's error, and how many updates the rule has then made."""
        assert lesson.starts is not None
        ready = self._ready(lesson.learning)
        layout = self.packer.layout
        sequences = job.order[0]
        lengths = lesson.starts[sequences + 1] - lesson.starts[sequences]
        longest = int(lengths.max())
        piece = min(lesson.truncate or longest, longest)
        carried_size = layout.plane if piece < longest else 0
        space = by_sequence.Scratch(
            rows=self._rows(1 + piece), carried=scratch(lesson.batch * carried_size)
        )
        results = ints([0, 0])
        arguments = (
            layout.tables,
            ready.table.calls,
            packed,
            ready.rule.settings,
            job,
            sums,
            space,
            lesson.starts,
            piece,
            int(lesson.last_only),
            carried_size,
            int(updates),
            results,
        )
        code = compiled(by_sequence.learn, ready.rule.choices, arguments)
        steps = len(job.errors) * int(lengths.sum())
        call(code, arguments, steps * ready.work_per_pattern(batch=piece))
        epochs, updates_made = results.tolist()
        return job.errors[:epochs], updates_made
