"""Calls the kernels for sequences."""

import numpy as np

from neurosim.arrays import Floats, Ints, ints
from neurosim.engines.compiled import by_sequence
from neurosim.engines.compiled.compiler import Compiled, compiled
from neurosim.engines.compiled.corrections import Sums
from neurosim.engines.compiled.engine import CompiledEngine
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
        predictor, outputs = self.by_panels, np.empty((len(inputs), len(self.plan.outputs)))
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
        return LONGEST_CALL // self._work(lesson) or 1

    def _work(self, lesson: Lesson) -> int:
        """For a sequence of average length."""
        ready, steps = self._ready(lesson.learning), len(lesson.inputs) // lesson.patterns
        updates = 1 + steps // (lesson.truncate or steps + 1)
        return steps * ready.propagating + updates * ready.updating // lesson.batch

    def learn(
        self, state: State, lesson: Lesson, order: Ints, epochs: int, goal: float
    ) -> tuple[State, Floats]:
        numbers = self.packer.pack([state.values, *state.memory.values()])
        sums = self.packer.sums(state.frozen, lesson.clip)
        errors, steps = self._through(
            state, numbers, sums, lesson, order, epochs, goal, updates=True
        )
        return self.packer.state_from(numbers, state, steps), errors

    def corrections(
        self, state: State, inputs: Floats, targets: Floats, learning: Learning
    ) -> tuple[Floats, float]:
        lesson = Lesson(
            inputs, targets, learning, batch=1, mean=False, starts=ints([0, len(inputs)])
        )
        numbers, sums = self.packer.pack([state.values]), self.packer.sums(state.frozen, clip=None)
        errors, _ = self._through(state, numbers, sums, lesson, ints([[0]]), 1, 0.0, updates=False)
        return self.packer.unpack(sums.packed), float(errors[0])

    def _through(
        self,
        state: State,
        numbers: Floats,
        sums: Sums[np.ndarray],
        lesson: Lesson,
        order: Ints,
        epochs: int,
        goal: float,
        updates: bool,
    ) -> tuple[Floats, int]:
        """Each epoch's error, and how many updates the rule has then made."""
        assert lesson.starts is not None
        ready, layout = self._ready(lesson.learning), self.packer.layout
        lengths = lesson.starts[order[0] + 1] - lesson.starts[order[0]]
        longest = int(lengths.max())
        piece = min(lesson.truncate or longest, longest)
        carried_size = layout.plane if piece < longest else 0
        job, results = self._job(state, lesson, order, epochs, goal), ints([0, 0])
        arguments = (
            layout.tables,
            ready.table.calls,
            Packed(numbers, *self.packer.masks(state.frozen)),
            ready.rule.settings,
            job,
            sums,
            by_sequence.Scratch(
                rows=self._rows(1 + piece), carried=scratch(lesson.batch * carried_size)
            ),
            lesson.starts,
            piece,
            int(lesson.last_only),
            carried_size,
            int(updates),
            results,
        )
        code = compiled(by_sequence.learn, ready.rule.choices, arguments)
        steps = epochs * int(lengths.sum())
        call(code, arguments, steps * (ready.propagating + ready.updating // piece))
        return job.errors[: results[0]], int(results[1])
