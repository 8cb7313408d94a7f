"""The error that a failed check raises, and its one screen of explanation."""

import textwrap
import traceback
from functools import cached_property
from typing import Any

from neurosim import checks
from neurosim.arrays import Floats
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
from neurosim.testing.diagnosis import Diagnosis
from neurosim.testing.reproduction import Result
from neurosim.testing.task import Task
from neurosim.testing.trials import Trial
from neurosim.trace import Trace

WIDTH = 96
UNKNOWN = (
    "no known mistake, and no two together, give these numbers on other networks too. Mend this "
    "result first, and check again."
)
CODE = 14  # lines of code that the message has room for


class Mismatch(NeurosimError, AssertionError):
    """The user's function disagrees with the message engine.

    Attributes:
        passes_with: The fewest options that must change for it to pass, or None if none would do.
        network: The smallest failing network, before the step.
        x, target, learning_rate, epochs: The rest of that case. A batch has a row for each pattern.
        trace: The right step, or the last of them, which can `explain()` itself.
        wrong: The key of each wrong weight, bias or output, in the order of the algorithm.
        quantity, expected, actual: The first of those. None after a crash, a wrong shape or a NaN.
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
    ) -> None:
        case, task = trial.case, trial.case.task
        self.network, self.learning_rate, self.epochs = case.net, case.rate, case.epochs
        self.x: Floats
        self.target: Floats
        self.x, self.target = (
            (case.x, case.target) if task.takes_a_table else (case.x[0], case.target[0])
        )
        self.trace, self.passes_with = Trace(case.steps[-1]), passes_with
        mistakes = diagnosis.mistakes if diagnosis else ()
        self.mistake = "+".join(each.name for each in mistakes) or None
        self.diagnosis = " Also: ".join(each.sentence for each in mistakes) or None
        results = _wrong_results(trial)
        self.wrong = [reproduction.key_of(case, result) for result in results]
        first = results[0] if results else None
        self.code = reproduction.code(
            name, trial, first, 2 if diagnosis and not diagnosis.run else 1
        )
        self.quantity: str | None = None
        self.expected: float | None = None
        self.actual: float | None = None

        rows = _call_that_passes(name, task, options, passes_with) if passes_with else []
        working = working_for(case.steps[-1], task.notation, 6, MOST)
        rows += (
            _trouble(name, trial)
            if first is None
            else self._first_wrong(name, trial, first, working)
        )
        if passes_with and mistakes:
            says = " Also: ".join(each.says + "." for each in mistakes)
            rows += ["", *_wrapped(f"If you did mean these options: {says}")]
        elif not passes_with:
            rows += ["", *_wrapped(f"Diagnosis: {self.diagnosis or UNKNOWN}")]
            if diagnosis and diagnosis.run and results and len(case.steps) == 1:
                rows += _origin(working, getattr(diagnosis.run, "last", None), task)
            code = self.code.splitlines()
            if len(code) <= CODE and max(map(len, code)) <= 2 * WIDTH:
                rows += ["", "To reproduce it:", *(f"  {line}" for line in code)]
        rows.append("This error also has .network, .code, .diagram and .trace.explain().")
        super().__init__("\n".join(rows))

    def _first_wrong(self, name: str, trial: Trial, first: Result, working: Working) -> list[str]:
        case, key = trial.case, self.wrong[0]
        lines = _working(working, case.task, first.link)
        self.quantity = lines[-1].subject.symbol("text")
        self.expected, self.actual = (
            float(case.expected[first.place]),
            float(trial.actual[first.place]),
        )
        array, indices, _ = reproduction.place_of(trial, first)
        own = "the output of" if case.task.kind == "forward" else "the bias of"
        delta = "δ = ∂L/∂net" if working.of.delta_sign < 0 else "δ = -∂L/∂net"
        return [
            f"{name} is wrong on {_where(trial)}.",
            f"The first wrong result is {array}{''.join(f'[{n}]' for n in indices)}: "
            + (f"{own} {key}." if isinstance(key, str) else f"from {key[0]} to {key[1]}."),
            f"Expected {self.expected + 0.0:.8g}, but got {self.actual + 0.0:.8g}. With {delta}, "
            f"{'the last update' if len(case.steps) > 1 else 'it'} should be:",
            *_rows(lines),
        ]

    @cached_property
    def diagram(self) -> Diagram:
        """The network, with what went wrong highlighted."""
        return self.network.draw(highlight=self.wrong[:40])


def _wrong_results(trial: Trial) -> list[Result]:
    plan, wrong = trial.case.steps[-1].before.plan, set(trial.wrong)
    if trial.case.task.kind == "forward":
        order = [Result(place, plan.biases[i]) for place, i in enumerate(plan.outputs)]
    else:
        order = [Result(link.parameter, link) for link in weights_backwards(plan)]
    return [result for result in order if result.place in wrong]


def _call_that_passes(
    name: str, task: Task, options: dict[str, Any], changes: dict[str, Any]
) -> list[str]:
    given = [f"{key}={value!r}" for key, value in (options | changes).items() if value is not None]
    call = f"check_{task.kind}({', '.join([name, *given])})".replace("'", '"')
    return [
        f"{name} passes with {call}",
        "Use that call, if it is what you meant. As it was checked:",
        "",
    ]


def _where(trial: Trial) -> str:
    case, plan = trial.case, trial.case.steps[-1].own_plan
    sizes = "-".join(str(len(layer)) for layer in plan.layers)
    where = f"a network of {plan.size} neurons" if case.task.graph else f"a {sizes} network"
    if case.task.kind == "training":
        epochs, rows = checks.count(case.epochs, "epoch"), checks.count(len(case.x), "row")
        return f"{where}, after {epochs} on {rows}"
    return f"{where}, with a batch of {len(case.x)}" if case.task.batch else where


def _wrapped(text: str) -> list[str]:
    return textwrap.wrap(text, WIDTH, subsequent_indent="  ", max_lines=6)


def _rows(lines: list[Line]) -> list[str]:
    return [row for line in lines for row in text_rows(line)]


def _working(working: Working, task: Task, link: Link) -> list[Line]:
    if task.kind == "forward":
        return working.net_input(link.receiver) + working.activation(link.receiver)
    updating = Updating(working)
    if task.kind == "gradients":
        return updating.penalised_gradient(link)
    return updating.change(link) + updating.update(link)


def _trouble(name: str, trial: Trial) -> list[str]:
    rows = _wrapped(f"On {_where(trial)}, {name} {trial.trouble}")
    if trial.trouble and (crash := trial.trouble.__cause__):
        ours, *frames = traceback.extract_tb(crash.__traceback__)
        frame = [ours, *(each for each in frames if "site-packages" not in each.filename)][-1]
        rows += [f"  at line {frame.lineno} of {frame.name}:", f"    {frame.line}"[:WIDTH]]
    return rows


def _origin(working: Working, replay: Replay | None, task: Task) -> list[str]:
    """Where the named mistake first changes a neuron's number, before any result shows it."""
    if replay is None or replay.plan.size != working.plan.size:
        return []
    steps = [
        (i, working.of.net(i), replay.net[i], working.net_input) for i in working.plan.computing
    ]
    steps += [
        (i, working.of.signal(i), replay.y[i], working.activation) for i in working.plan.computing
    ]
    steps.sort(key=lambda step: step[0])
    if task.kind != "forward":
        for i in reversed(working.plan.computing):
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
