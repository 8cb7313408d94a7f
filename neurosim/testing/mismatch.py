"""The error that a failed check raises, and its one screen of explanation."""

import textwrap
import traceback
from collections.abc import Callable, Iterator
from functools import cached_property, partial
from typing import Any

from neurosim import checks
from neurosim.arrays import Floats
from neurosim.drawing.diagram import Diagram
from neurosim.errors import NeurosimError
from neurosim.explain.as_text import text_rows
from neurosim.explain.lines import Line
from neurosim.explain.outline import weights_backwards
from neurosim.explain.solution import MOST, working_for
from neurosim.explain.terms import Quantity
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
DIGITS = 6  # decimals in its working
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
            rows += _call_that_passes(name, case.task, options | passes_with, is_wrong_on_batches)
        if first is None:
            rows += _trouble(name, trial)
        else:
            lines = _working(working, case.task, first.link)
            self.quantity = lines[-1].subject.symbol("text")
            self.expected = float(case.expected[first.place])
            self.actual = float(trial.actual[first.place])
            rows += _first_wrong(name, trial, first, working) + _rows(lines)
        if not passes_with:
            rows += ["", *_wrapped(f"Diagnosis: {self.diagnosis or UNKNOWN}")]
            if diagnosis and diagnosis.run and results and len(case.steps) == 1:
                rows += _origin(working, getattr(diagnosis.run, "last", None), case.task)
            rows += _to_reproduce(self.code)
        elif mistakes:
            says = " Also: ".join(each.says + "." for each in mistakes)
            rows += ["", *_wrapped(f"If you did mean these options: {says}")]
        rows.append("This error also has .network, .code, .diagram and .trace.explain().")
        super().__init__("\n".join(rows))

    @cached_property
    def diagram(self) -> Diagram:
        """The network, with what went wrong highlighted."""
        return self.network.draw(highlight=self.wrong[:MOST_HIGHLIGHTED])


def _first_wrong(name: str, trial: Trial, first: Result, working: Working) -> list[str]:
    case = trial.case
    key = reproduction.key_of(case, first)
    if not isinstance(key, str):
        which = f"from {key[0]} to {key[1]}"
    elif case.task.kind == "forward":
        which = f"the output of {key}"
    else:
        which = f"the bias of {key}"
    expected = case.expected[first.place] + 0.0  # never -0.0
    actual = trial.actual[first.place] + 0.0
    delta = "δ = ∂L/∂net" if working.of.delta_sign < 0 else "δ = -∂L/∂net"
    what = "the last update" if len(case.steps) > 1 else "it"
    return [
        f"{name} is wrong on {_where(trial)}.",
        f"The first wrong result is {reproduction.place_of(trial, first)}: {which}.",
        f"Expected {expected:.8g}, but got {actual:.8g}. With {delta}, {what} should be:",
    ]


def _to_reproduce(code: str) -> list[str]:
    lines = code.splitlines()
    if len(lines) > CODE or max(map(len, lines)) > 2 * WIDTH:
        return []
    return ["", "To reproduce it:", *(f"  {line}" for line in lines)]


def _wrong_results(trial: Trial) -> list[Result]:
    """In the order of the algorithm."""
    plan = trial.case.steps[-1].before.plan
    wrong = set(trial.wrong)
    if trial.case.task.kind == "forward":
        order = [Result(place, plan.biases[i]) for place, i in enumerate(plan.outputs)]
    else:
        order = [Result(link.parameter, link) for link in weights_backwards(plan)]
    return [result for result in order if result.place in wrong]


def _call_that_passes(
    name: str, task: Task, options: dict[str, Any], is_wrong_on_batches: bool
) -> list[str]:
    if is_wrong_on_batches:
        return [
            f"{name} passes for one pattern with {_call(name, task, options)}",
            "But it also runs on a batch, and is then wrong. If it is meant to, see why with",
            f"  {_call(name, task, options | {'batch': True})}",
            "As it was checked:",
            "",
        ]
    return [
        f"{name} passes with {_call(name, task, options)}",
        "Use that call, if it is what you meant. As it was checked:",
        "",
    ]


def _call(name: str, task: Task, options: dict[str, Any]) -> str:
    given = [f"{key}={value!r}" for key, value in options.items() if value is not None]
    return f"check_{task.kind}({', '.join([name, *given])})".replace("'", '"')


def _where(trial: Trial) -> str:
    case = trial.case
    plan = case.steps[-1].own_plan
    sizes = "-".join(str(len(layer)) for layer in plan.layers)
    where = f"a network of {plan.size} neurons" if case.task.graph else f"a {sizes} network"
    if case.task.kind == "training":
        epochs = checks.count(case.epochs, "epoch")
        rows = checks.count(len(case.x), "row")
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
    if trial.crash:
        ours, *frames = traceback.extract_tb(trial.crash.__traceback__)
        users = [frame for frame in frames if "site-packages" not in frame.filename]
        frame = users[-1] if users else ours
        rows += [f"  at line {frame.lineno} of {frame.name}:", f"    {frame.line}"[:WIDTH]]
    return rows


def _origin(working: Working, replay: Replay | None, task: Task) -> list[str]:
    """Where the named mistake first changes a neuron's number, before any result shows it."""
    if replay is None or replay.plan.size != working.plan.size:
        return []
    for right, wrong, lines in _side_by_side(working, replay, task):
        if abs(wrong - right.value) > 1e-9:
            symbol = right.symbol("text")
            return [
                f"It starts at {symbol}, which that mistake makes {wrong:.6g}. It should be:",
                *_rows(lines()),
            ]
    return []


def _side_by_side(
    working: Working, replay: Replay, task: Task
) -> Iterator[tuple[Quantity, float, Callable[[], list[Line]]]]:
    """Each neuron's quantities in the order of the step, each with the replay's value and a way to
    get its working."""
    of = working.of
    for i in working.plan.computing:
        yield of.net(i), replay.net[i], partial(working.net_input, i)
        yield of.signal(i), replay.y[i], partial(working.activation, i)
    if task.kind != "forward":
        for i in reversed(working.plan.computing):
            yield of.delta(i), of.delta_sign * replay.delta[i], partial(working.deltas, i)
