"""The error that a failed check raises, and its one screen of explanation."""

import textwrap
import traceback
from functools import cached_property

from neurosim.drawing.diagram import Diagram
from neurosim.errors import NeurosimError
from neurosim.explain.as_text import text_rows
from neurosim.explain.lines import Line
from neurosim.explain.outline import weights_backwards
from neurosim.explain.solution import MOST, working_for
from neurosim.explain.updating import Updating
from neurosim.explain.working import Working
from neurosim.mistakes.replay import Replay
from neurosim.model.plan import Link
from neurosim.testing import reproduction
from neurosim.testing.cases import Task
from neurosim.testing.diagnosis import Diagnosis, Trial
from neurosim.testing.reproduction import Result
from neurosim.trace import Trace

WIDTH = 96
UNKNOWN = (
    "no single known mistake gives these numbers on larger networks too. There may be several: "
    "mend this result first, and check again."
)
CODE = 14  # lines of code that the message has room for


class Mismatch(NeurosimError, AssertionError):
    """The user's function disagrees with the message engine.

    Attributes:
        network: The smallest failing network, before the step.
        x, target, learning_rate: The rest of that case.
        trace: The right step, which can `explain()` itself.
        wrong: The key of each wrong weight, bias or output, in the order of the algorithm.
        quantity, expected, actual: The first of those. None after a crash, a wrong shape or a NaN.
        code: Python that reproduces the failure.
        diagnosis: The mistake and its fix, or None if no known mistake gives the same numbers.
        mistake: That mistake's name in the catalogue, or None.
    """

    def __init__(self, name: str, task: Task, trial: Trial, diagnosis: Diagnosis | None) -> None:
        case, plan = trial.case, trial.case.step.before.plan
        self.network, self.x, self.target = case.net, case.x, case.target
        self.learning_rate, self.trace = case.rule.learning_rate, Trace(case.step)
        self.mistake = diagnosis.name if diagnosis else None
        self.diagnosis = diagnosis.sentence if diagnosis else None
        wrong = set(trial.wrong)
        if task.kind == "forward":
            order = [Result(place, plan.biases[i]) for place, i in enumerate(plan.outputs)]
        else:
            order = [Result(link.parameter, link) for link in weights_backwards(plan)]
        results = [result for result in order if result.place in wrong]
        self.wrong = [reproduction.key_of(trial, result) for result in results]
        self.quantity: str | None = None
        self.expected: float | None = None
        self.actual: float | None = None

        sizes = "-".join(str(len(layer)) for layer in plan.layers)
        where = (
            f"a network of {len(case.net.neurons)} neurons" if task.graph else f"a {sizes} network"
        )
        working, first = (
            working_for(case.step, task.notation, 6, MOST),
            results[0] if results else None,
        )
        convention = "δ = ∂L/∂net" if working.of.delta_sign < 0 else "δ = -∂L/∂net"
        self.code = reproduction.code(name, task, trial, first, 1 + (self.mistake == "not_reset"))
        if first is None:
            rows = _trouble(name, where, trial)
            if not (diagnosis or task.graph or task.sizes) and len(task.depths) > 1:
                rows.append("If it is for one depth only, say so: layers=2 is one hidden layer.")
        else:
            lines, key = _working(working, task, first.link), self.wrong[0]
            self.quantity = lines[-1].subject.symbol("text")
            self.expected = float(trial.expected[first.place])
            self.actual = float(trial.actual[first.place])
            own = "the output of" if task.kind == "forward" else "the bias of"
            rows = [
                f"{name} is wrong on {where}.",
                f"The first wrong result is {reproduction.place_of(task, trial, first)}: "
                + (f"{own} {key}." if isinstance(key, str) else f"from {key[0]} to {key[1]}."),
                f"Expected {self.expected + 0.0:.8g}, but got {self.actual + 0.0:.8g}. "
                f"With {convention}, it should be:",
                *_rows(lines),
            ]
        rows += ["", *_wrapped(f"Diagnosis: {self.diagnosis or UNKNOWN}")]
        if diagnosis and diagnosis.replay and results:
            rows += _origin(working, diagnosis.replay, task)
        code = self.code.splitlines()
        if len(code) <= CODE and max(map(len, code)) <= 2 * WIDTH:
            rows += ["", "To reproduce it:", *(f"  {line}" for line in code)]
        rows.append("This error also has .network, .code, .diagram and .trace.explain().")
        super().__init__("\n".join(rows))

    @cached_property
    def diagram(self) -> Diagram:
        """The network, with what went wrong highlighted."""
        return self.network.draw(highlight=self.wrong[:40])


def _wrapped(text: str) -> list[str]:
    return textwrap.wrap(text, WIDTH, subsequent_indent="  ", max_lines=4)


def _rows(lines: list[Line]) -> list[str]:
    return [row for line in lines for row in text_rows(line)]


def _working(working: Working, task: Task, link: Link) -> list[Line]:
    if task.kind == "forward":
        return working.net_input(link.receiver) + working.activation(link.receiver)
    updating = Updating(working)
    if task.kind == "gradients":
        return updating.penalised_gradient(link)
    return updating.change(link) + updating.update(link)


def _trouble(name: str, where: str, trial: Trial) -> list[str]:
    rows = _wrapped(f"On {where}, {name} {trial.trouble}")
    if trial.trouble and (crash := trial.trouble.__cause__):
        ours, *frames = traceback.extract_tb(crash.__traceback__)
        frame = [ours, *(each for each in frames if "site-packages" not in each.filename)][-1]
        rows += [f"  at line {frame.lineno} of {frame.name}:", f"    {frame.line}"[:WIDTH]]
    return rows


def _origin(working: Working, replay: Replay, task: Task) -> list[str]:
    """Where the named mistake first changes a neuron's number, before any result shows it."""
    steps = [(i, working.of.net(i), replay.net[i], working.net_input) for i in replay.neurons]
    steps += [(i, working.of.signal(i), replay.y[i], working.activation) for i in replay.neurons]
    steps.sort(key=lambda step: step[0])
    if task.kind != "forward":
        for i in reversed(replay.neurons):
            steps.append(
                (i, working.of.delta(i), working.of.delta_sign * replay.delta[i], working.deltas)
            )
    for i, right, wrong, lines in steps:
        if abs(wrong - right.value) > 1e-9:
            symbol = right.symbol("text")
            return [
                f"It starts at {symbol}, which that mistake makes {wrong:.6g}. It should be:",
                *_rows(lines(i)),
            ]
    return []
