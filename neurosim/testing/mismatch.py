"""The error that a failed check raises."""

from functools import cached_property
from typing import Any

from neurosim.arrays import Floats
from neurosim.drawing.diagram import Diagram
from neurosim.errors import NeurosimError
from neurosim.explain.outline import weights_backwards
from neurosim.explain.solution import MOST, working_for
from neurosim.testing import message, reproduction
from neurosim.testing.diagnosis import Diagnosis
from neurosim.testing.reproduction import Result
from neurosim.testing.trials import Trial
from neurosim.trace import Trace

UNKNOWN = (
    "no known mistake, and no two together, give these numbers on other networks too. Mend this "
    "result first, and check again."
)
DIGITS = 6  # decimals in the message's working
MOST_HIGHLIGHTED = 40


class Mismatch(NeurosimError, AssertionError):
    """The user's function disagrees with the message engine.

    Attributes:
        passes_with: The fewest options that must change for it to pass, or None if none would do.
        network: The smallest failing network, before the step.
        x: Its input. A batch has a row for each pattern.
        target: Its target, laid out in the same way.
        learning_rate: The rate of that case.
        epochs: How many it has, which is 1 except in `check_training`.
        trace: The right step, or the last of them, which can `explain()` itself.
        wrong: The key of each wrong weight, bias or output, in the order of the algorithm.
        quantity: The symbol of the first of those. None after a crash, a wrong shape or a NaN.
        expected: Its right value, or None.
        actual: The function's value for it, or None.
        code: Python that reproduces the failure.
        diagnosis: The mistake and its fix, or None if no known mistake gives the same numbers.
        mistake: That mistake's name in the catalogue, or None. Two are joined by "+".
    """

    def __init__(
        self,
        name: str,
        options: dict[str, Any],
        trial: Trial,
        diagnosis: Diagnosis | None,
        passes_with: dict[str, Any] | None,
        is_wrong_on_batches: bool,
    ) -> None:
        case = trial.case
        self.passes_with = passes_with
        self.network = case.net
        self.x: Floats = case.x if case.task.takes_a_table else case.x[0]
        self.target: Floats = case.target if case.task.takes_a_table else case.target[0]
        self.learning_rate = case.rate
        self.epochs = case.epochs
        self.trace = Trace(case.steps[-1])

        mistakes = diagnosis.mistakes if diagnosis else ()
        self.mistake = "+".join(each.name for each in mistakes) or None
        self.diagnosis = " Also: ".join(each.sentence for each in mistakes) or None

        results = _wrong_results(trial)
        first = results[0] if results else None
        self.wrong = [reproduction.key_of(case, result) for result in results]
        shows_only_when_called_again = diagnosis is not None and diagnosis.run is None
        calls = 2 if shows_only_when_called_again else 1
        self.code = reproduction.code(name, trial, first, calls)

        self.quantity: str | None = None
        self.expected: float | None = None
        self.actual: float | None = None
        working = working_for(case.steps[-1], case.task.notation, DIGITS, MOST)
        rows = []
        if passes_with:
            rows += message.call_that_passes(
                name, case.task, options | passes_with, is_wrong_on_batches
            )
        if first is None:
            rows += message.trouble(name, trial)
        else:
            lines = message.lines_for(working, case.task, first.link)
            self.quantity = lines[-1].subject.symbol("text")
            self.expected = float(case.expected[first.place])
            self.actual = float(trial.actual[first.place])
            rows += message.first_wrong(name, trial, first, working) + message.rows_of(lines)
        if not passes_with:
            rows += ["", *message.wrapped(f"Diagnosis: {self.diagnosis or UNKNOWN}")]
            if diagnosis and diagnosis.run and results and len(case.steps) == 1:
                rows += message.origin(working, getattr(diagnosis.run, "last", None), case.task)
            rows += message.to_reproduce(self.code)
        elif mistakes:
            says = " Also: ".join(each.says + "." for each in mistakes)
            rows += ["", *message.wrapped(f"If you did mean these options: {says}")]
        rows.append("This error also has .network, .code, .diagram and .trace.explain().")
        super().__init__("\n".join(rows))

    @cached_property
    def diagram(self) -> Diagram:
        """The network, with what went wrong highlighted."""
        return self.network.draw(highlight=self.wrong[:MOST_HIGHLIGHTED])


def _wrong_results(trial: Trial) -> list[Result]:
    """In the order of the algorithm."""
    plan = trial.case.steps[-1].before.plan
    wrong = set(trial.wrong)
    if trial.case.task.kind == "forward":
        order = [Result(place, plan.biases[i]) for place, i in enumerate(plan.outputs)]
    else:
        order = [Result(link.parameter, link) for link in weights_backwards(plan)]
    return [result for result in order if result.place in wrong]
